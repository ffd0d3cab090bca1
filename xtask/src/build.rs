//! The playground's site, and the binary that holds it.

use crate::together;
use crate::tools::{self, WASM, WasmRust};
use anyhow::Result;
use std::env::consts::EXE_EXTENSION;
use std::path::PathBuf;
use xshell::{Cmd, Shell, cmd};

/// What the native tests need. `--all-targets` would also build each library as a benchmark.
pub const TARGETS: [&str; 4] = ["--lib", "--bins", "--tests", "--examples"];

pub fn site_folder(sh: &Shell) -> PathBuf {
    tools::target_dir(sh).join("playground")
}

pub fn site(sh: &Shell) -> Result<PathBuf> {
    let rust = WasmRust::find(sh)?;
    let bindgen = bindgen(sh)?;
    let web = tools::web(sh)?;
    let packages = ["--package", "squall-web", "--package", "squall-files"];
    rust.cargo(sh, "build")?.args(packages).args(["--profile", "web"]).run()?;

    let draft = sh.create_temp_dir()?;
    let draft = draft.path();
    for name in ["squall_web.wasm", "squall_files.wasm"] {
        let module = rust.target_dir.join(WASM).join("web").join(name);
        cmd!(sh, "{bindgen} {draft} {module}").run()?;
    }
    tools::node(&web, "node")?.arg("build.mjs").arg(draft).run()?;

    // A file that has not changed keeps its date, so that the binary is not built again for it.
    let site = site_folder(sh);
    for file in sh.read_dir(draft)? {
        let contents = sh.read_binary_file(&file)?;
        let published = site.join(file.strip_prefix(draft)?);
        if sh.read_binary_file(&published).ok().as_ref() != Some(&contents) {
            sh.write_file(published, contents)?;
        }
    }
    Ok(site)
}

/// The program that gives a wasm module its JavaScript. It has a folder of its own, since Cargo locks one that it builds in.
pub fn bindgen(sh: &Shell) -> Result<PathBuf> {
    let folder = tools::target_dir(sh).join("bindgen");
    cmd!(sh, "cargo build --locked --package squall-bindgen --profile tool --target-dir {folder}").run()?;
    Ok(folder.join("tool/squall-bindgen").with_extension(EXE_EXTENSION))
}

/// Cargo, told to embed whatever the site's folder holds. A build without that would have to make the binary anew.
pub fn cargo(sh: &Shell) -> Result<Cmd<'_>> {
    Ok(sh.cmd("cargo").env("SQUALL_PLAYGROUND", sh.create_dir(site_folder(sh))?))
}

/// With the LLVM that it uses in a folder beside it.
pub fn binary(sh: &Shell) -> Result<PathBuf> {
    let build = ["build", "--locked", "--release", "--package", "squall-cli"];
    // The binary must wait for the site, but the libraries beneath it need not.
    let libraries = ["--package", "squall-onnx", "--package", "squall-runner", "--lib"];
    together::run(sh, |sh| Ok(cargo(sh)?.args(build).args(libraries).run()?), |sh| site(sh).map(drop))?;
    cargo(sh)?.args(build).run()?;
    let binary = tools::target_dir(sh).join("release/squall").with_extension(EXE_EXTENSION);
    if !squall_llvm::copy_into(&binary.with_file_name("llvm"))? {
        eprintln!("xtask: {}", squall_llvm::LACKING);
    }
    Ok(binary)
}

/// Everything native, in the one profile and with the one set of features that all tests share. Returns the binary,
/// beside which the workspace's other programs lie.
pub fn workspace(sh: &Shell) -> Result<PathBuf> {
    cargo(sh)?.args(["build", "--locked", "--workspace"]).args(TARGETS).run()?;
    Ok(tools::target_dir(sh).join("debug/squall").with_extension(EXE_EXTENSION))
}

/// As `workspace`, with the finished site in the binary.
pub fn workspace_with_site(sh: &Shell) -> Result<PathBuf> {
    together::run(sh, workspace, |sh| site(sh).map(drop))?;
    workspace(sh)
}
