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
    let bindgen = tools::wasm_bindgen(sh)?.join("wasm-bindgen");
    let packages = ["--package", "squall-web", "--package", "squall-files"];
    rust.cargo(sh, "build")?.args(packages).args(["--profile", "web"]).run()?;

    let draft = sh.create_temp_dir()?;
    let draft = draft.path();
    for name in ["squall_web.wasm", "squall_files.wasm"] {
        let module = rust.target_dir.join(WASM).join("web").join(name);
        cmd!(sh, "{bindgen} {module} --target web --no-typescript --remove-name-section --out-dir {draft}").run()?;
    }
    tools::node(&tools::web(sh)?, "node")?.arg("build.mjs").arg(draft).run()?;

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

/// Cargo, told to embed whatever the site's folder holds. A build without that would have to make the binary anew.
pub fn cargo(sh: &Shell) -> Result<Cmd<'_>> {
    Ok(sh.cmd("cargo").env("SQUALL_PLAYGROUND", sh.create_dir(site_folder(sh))?))
}

pub fn binary(sh: &Shell) -> Result<PathBuf> {
    with_site(sh, |sh| Ok(cargo(sh)?.args(["build", "--locked", "--release", "--package", "squall-cli"]).run()?))?;
    Ok(tools::target_dir(sh).join("release/squall").with_extension(EXE_EXTENSION))
}

/// Everything native, in the one profile and with the one set of features that all tests share. Returns the binary,
/// beside which the workspace's other programs lie.
pub fn workspace(sh: &Shell) -> Result<PathBuf> {
    cargo(sh)?.args(["build", "--locked", "--workspace"]).args(TARGETS).run()?;
    Ok(tools::target_dir(sh).join("debug/squall").with_extension(EXE_EXTENSION))
}

/// Runs a native build while the site is built, and then again, which only puts the finished site into the binary.
pub fn with_site<T>(sh: &Shell, build: impl Fn(&Shell) -> Result<T>) -> Result<T> {
    together::run(sh, &build, |sh| site(sh).map(drop))?;
    build(sh)
}
