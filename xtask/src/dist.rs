//! The archive for people who have no Rust, and the proof that every way to install works.

use crate::{build, check, tools};
use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use xshell::{Cmd, Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn archive(sh: &Shell) -> Result<PathBuf> {
    let binary = build::binary(sh)?;
    let target = tools::target_dir(sh);
    let name = format!("squall-{VERSION}-{}", cmd!(sh, "rustc --print host-tuple").quiet().read()?);
    let dist = sh.create_dir(target.join("dist"))?;
    let draft = sh.create_temp_dir()?;
    let draft = draft.path();
    let archive = dist.join(format!("{name}.tar.gz"));
    let folder = sh.create_dir(draft.join(&name))?;
    sh.copy_file(&binary, &folder)?;
    for (source, name) in [(binary.with_file_name("llvm"), "llvm"), (build::site_folder(sh), "site")] {
        let copy = sh.create_dir(folder.join(name))?;
        sh.read_dir(source)?.iter().try_for_each(|file| sh.copy_file(file, &copy))?;
    }
    let wanted = ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE-*", "docs", "shaders/gallery", "shaders/data"];
    for file in cmd!(sh, "git ls-files {wanted...}").quiet().read()?.lines() {
        sh.write_file(folder.join(file), sh.read_binary_file(file)?)?;
    }
    cmd!(sh, "tar czf {archive} -C {draft} {name}").run()?;
    Ok(archive)
}

/// Installs the last commit in each way, outside the checkout, and runs the molecules.
pub fn check(sh: &Shell) -> Result<()> {
    let outside = sh.create_temp_dir()?;
    let outside = outside.path();
    let archive = archive(sh)?;
    cmd!(sh, "tar xzf {archive} -C {outside} --strip-components=1").run()?;
    ensure!(outside.join("site/index.html").is_file(), "the archive has no site");
    runs_molecules(sh, outside, &outside.join("squall"))?;
    has_own_llvm(cmd!(sh, "{outside}/squall devices"))?;
    serves_page(&outside.join("squall"))?;
    exported_project_builds(sh, outside.join("squall"))?;
    installs_with_pip(sh, outside)?;
    installs_from_git(sh, outside)?;
    builds_on_packages(sh, outside)
}

fn runs_molecules(sh: &Shell, outside: &Path, squall: &Path) -> Result<()> {
    let _outside = sh.push_dir(outside);
    let expected = "energies=shaders/data/egfr/expected.npy";
    Ok(cmd!(sh, "{squall} run shaders/gallery/bond_stretch.rs --expect {expected}").env("SQUALL_CACHE", "off").run()?)
}

/// `listing` prints the devices. Only a toolchain's LLVM has "rust" in its name, and no toolchain can be found.
fn has_own_llvm(listing: Cmd) -> Result<()> {
    let devices = listing.env("RUSTUP_HOME", "/nowhere").env_remove("SQUALL_LLVM").read()?;
    let is_own = |line: &str| line.contains("through libLLVM") && (line.contains("rust") || cfg!(target_os = "macos"));
    ensure!(cfg!(windows) || devices.lines().any(is_own), "`cpu` does not use the LLVM that came with it: {devices}");
    Ok(())
}

fn serves_page(squall: &Path) -> Result<()> {
    let mut server = Command::new(squall).args(["serve", "--no-open", "--port", "0"]).stdout(Stdio::piped()).spawn()?;
    let mut fetch = || {
        let line = BufReader::new(server.stdout.take()?).lines().next()?.ok()?;
        let host = line.split('/').nth(2)?;
        let mut stream = std::net::TcpStream::connect(host).ok()?;
        let mut reply = Vec::new();
        write!(stream, "GET /squall_web_bg.wasm HTTP/1.0\r\nHost: {host}\r\n\r\n").ok()?;
        stream.read_to_end(&mut reply).ok()?;
        reply.windows(8).any(|bytes| bytes == b"\r\n\r\n\0asm").then_some(())
    };
    let served = fetch();
    server.kill().and_then(|()| server.wait())?;
    served.with_context(|| format!("{} does not serve the playground", squall.display()))
}

fn exported_project_builds(sh: &Shell, squall: PathBuf) -> Result<()> {
    let web = tools::web(sh)?;
    let test = check::playwright(&web, sh, squall)?.args(["--grep", "@install"]);
    Ok(test.env("SQUALL_PROJECT_TARGET", tools::target_dir(sh).join("exported")).run()?)
}

/// Into a new environment, which shows that the wheel needs nothing that it does not ask for.
fn installs_with_pip(sh: &Shell, outside: &Path) -> Result<()> {
    let checkout = sh.current_dir();
    let environment = outside.join("python");
    let python = tools::python_in(&environment);
    // Unoptimised, since kernels are compiled as they run, and this build cannot share the others'.
    let _settings = [
        sh.push_env("CARGO_TARGET_DIR", tools::target_dir(sh).join("exported")),
        sh.push_env("CARGO_PROFILE_DEV_OPT_LEVEL", "0"),
        sh.push_env("MATURIN_PEP517_ARGS", "--locked --profile dev"),
    ];
    let _outside = sh.push_dir(outside);
    cmd!(sh, "python3 -m venv {environment}").run()?;
    cmd!(sh, "{python} -m pip install --quiet {checkout}/python").run()?;
    has_own_llvm(cmd!(sh, "{python} -c 'import squall; print(squall.devices()[:2])'"))?;
    Ok(cmd!(sh, "{python} {checkout}/examples/molecules.py {outside}/shaders").run()?)
}

fn installs_from_git(sh: &Shell, outside: &Path) -> Result<()> {
    let url = format!("file://{}", sh.current_dir().display());
    let target = tools::target_dir(sh);
    // The build would install its own, which takes minutes.
    let path = tools::path_with(sh, tools::wasm_bindgen(sh)?)?;
    let _outside = sh.push_dir(outside);
    let squall = outside.join("bin/squall");
    let install = || cmd!(sh, "cargo install --locked --git {url} squall-cli --root {outside} --target-dir {target}");

    install().run()?;
    runs_molecules(sh, outside, &squall)?;
    let refusal = cmd!(sh, "{squall} serve --no-open").ignore_status().read_stderr()?;
    ensure!(refusal.contains("squall-cli --features playground"), "`squall serve` says: {refusal}");

    install().args(["--features", "playground"]).env("PATH", path).run()?;
    runs_molecules(sh, outside, &squall)?;
    serves_page(&squall)
}

fn builds_on_packages(sh: &Shell, outside: &Path) -> Result<()> {
    let target = tools::target_dir(sh).join("packages");
    let _settings = [sh.push_env("CARGO_TARGET_DIR", &target), sh.push_env("CARGO_PROFILE_DEV_DEBUG", "false")];
    cmd!(sh, "cargo package --locked --workspace").run()?;
    let mut manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nsquall = '{VERSION}'\n[patch.crates-io]\n"
    );
    for name in ["squall", "squall-compiler", "squall-macros", "squall-operators", "squall-prelude"] {
        cmd!(sh, "tar xzf {target}/package/{name}-{VERSION}.crate -C {outside}").run()?;
        manifest += &format!("{name}.path = '../{name}-{VERSION}'\n");
    }
    sh.write_file(outside.join("user/Cargo.toml"), manifest)?;
    sh.write_file(outside.join("user/src/main.rs"), sh.read_file("tests/compatibility/programs/molecules.rs")?)?;
    let _outside = sh.push_dir(outside.join("user"));
    Ok(cmd!(sh, "cargo run -- {outside}/shaders/data/egfr").run()?)
}
