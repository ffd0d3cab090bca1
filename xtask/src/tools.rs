//! Finds or installs what the build and the tests need. What belongs to this checkout alone goes in `target/tools`.

use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

pub const WASM: &str = "wasm32-unknown-unknown";
/// conda-forge's oldest Rust that is new enough and has the wasm target.
const CONDA_RUST: &str = "1.96.0";

pub fn target_dir(sh: &Shell) -> PathBuf {
    sh.current_dir().join(sh.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn tools_dir(sh: &Shell) -> PathBuf {
    target_dir(sh).join("tools")
}

/// `PATH`, with a folder before the others.
pub fn path_with(sh: &Shell, folder: PathBuf) -> Result<OsString> {
    let others = sh.var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&others)))?)
}

fn announce(what: &str) {
    eprintln!("xtask: installing {what}");
}

/// A Rust toolchain that can build for wasm. It has its own target folder, since it may be another version.
pub struct WasmRust {
    /// The programs of a toolchain other than the user's.
    bin: Option<PathBuf>,
    pub target_dir: PathBuf,
}

impl WasmRust {
    pub fn find(sh: &Shell) -> Result<Self> {
        let prefix = tools_dir(sh).join("rust");
        let target_dir = target_dir(sh).join("wasm");
        let has_target = || {
            cmd!(sh, "rustc --print target-libdir --target {WASM}")
                .read()
                .is_ok_and(|folder| Path::new(&folder).is_dir())
        };
        if has_target() {
            return Ok(Self { bin: None, target_dir });
        }
        if !prefix.join("lib/rustlib").join(WASM).is_dir() {
            announce("Rust's wasm target");
            if cmd!(sh, "rustup target add {WASM}").run().is_ok() && has_target() {
                return Ok(Self { bin: None, target_dir });
            }
            announce("a Rust toolchain with the wasm target from conda-forge, since rustup could not add it");
            cmd!(
                sh,
                "micromamba create -y -q -p {prefix} -c conda-forge rust={CONDA_RUST} rust-std-{WASM}={CONDA_RUST}"
            )
            .run()
            .with_context(|| format!("cannot get Rust's wasm target; run `rustup target add {WASM}`"))?;
        }
        Ok(Self { bin: Some(prefix.join("bin")), target_dir })
    }

    pub fn cargo<'s>(&self, sh: &'s Shell, subcommand: &str) -> Result<Cmd<'s>> {
        let command = match &self.bin {
            None => sh.cmd("cargo"),
            Some(bin) => sh
                .cmd(bin.join("cargo"))
                .env("PATH", path_with(sh, bin.clone())?)
                .env("RUSTC", bin.join("rustc"))
                .env_remove("LD_LIBRARY_PATH"),
        };
        Ok(command.args([subcommand, "--locked", "--target", WASM]).env("CARGO_TARGET_DIR", &self.target_dir))
    }
}

/// The folder with `wasm-bindgen` and its test runner, at the version in `Cargo.lock`.
pub fn wasm_bindgen(sh: &Shell) -> Result<PathBuf> {
    let id = cmd!(sh, "cargo pkgid wasm-bindgen").quiet().read()?;
    let version = id.rsplit('@').next().context("wasm-bindgen has no version")?;
    let root = tools_dir(sh).join("wasm-bindgen");
    let is_right = |program: &PathBuf| {
        cmd!(sh, "{program} --version").quiet().read().is_ok_and(|text| text.split(' ').nth(1) == Some(version))
    };
    let found = [root.join("bin/wasm-bindgen")].into_iter().chain(which::which("wasm-bindgen")).find(is_right);
    if let Some(folder) = found.as_deref().and_then(Path::parent) {
        return Ok(folder.into());
    }
    announce(&format!("wasm-bindgen {version}"));
    // Unoptimised: it takes seconds to run even so, and optimising it would take minutes.
    cmd!(sh, "cargo install wasm-bindgen-cli --debug --no-default-features --version {version} --root {root}")
        .env_remove("CARGO_TARGET_DIR")
        .envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("CARGO_INCREMENTAL", "0")])
        .run()
        .context("cannot install wasm-bindgen-cli")?;
    Ok(root.join("bin"))
}

pub fn cargo_fuzz(sh: &Shell) -> Result<PathBuf> {
    let root = tools_dir(sh).join("cargo-fuzz");
    let program = which::which("cargo-fuzz").unwrap_or(root.join("bin/cargo-fuzz"));
    if !program.is_file() {
        announce("cargo-fuzz");
        cmd!(sh, "cargo install cargo-fuzz --locked --debug --root {root}")
            .run()
            .context("cannot install cargo-fuzz")?;
    }
    Ok(program)
}

/// `npm` or `npx`, in `web/`, with the packages of its lock file installed.
pub fn node<'s>(sh: &'s Shell, program: &str) -> Result<Cmd<'s>> {
    let find =
        |program| which::which(program).with_context(|| format!("`{program}` is missing; install Node.js 20 or later"));
    let lock = sh.read_file("package-lock.json")?;
    let stamp = "node_modules/.installed-lock";
    if sh.read_file(stamp).ok() != Some(lock.clone()) {
        announce("the playground's npm packages");
        sh.cmd(find("npm")?).args(["ci", "--no-audit", "--no-fund"]).run()?;
        sh.write_file(stamp, lock)?;
    }
    Ok(sh.cmd(find(program)?))
}

/// A shell in `web/`.
pub fn web(sh: &Shell) -> Result<Shell> {
    let web = Shell::new()?;
    web.change_dir(sh.current_dir().join("web"));
    Ok(web)
}

pub fn python_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" })
}

/// One environment for the tests, the linters and the benchmarks, so that none depends on which has run before.
pub fn python(sh: &Shell) -> Result<PathBuf> {
    let root = tools_dir(sh).join("python");
    let wanted = sh.read_file("xtask/requirements.txt")?;
    let python = python_in(&root);
    let stamp = root.join("installed.txt");
    if sh.read_file(&stamp).ok().as_ref() != Some(&wanted) {
        announce("a Python environment");
        cmd!(sh, "python3 -m venv --clear {root}")
            .run()
            .context("cannot make a Python environment; install Python 3.11 or later with venv")?;
        cmd!(sh, "{python} -m pip install --quiet --no-compile --requirement xtask/requirements.txt").run()?;
        sh.write_file(stamp, wanted)?;
    }
    Ok(python)
}

/// NVIDIA's assembler, from its own Python package unless it is on the path.
pub fn ptxas(sh: &Shell) -> Result<PathBuf> {
    if let Some(found) = sh.var_os("SQUALL_PTXAS").map(PathBuf::from).or(which::which("ptxas").ok()) {
        return Ok(found);
    }
    let root = tools_dir(sh).join("cuda");
    let program = root.join("nvidia/cuda_nvcc/bin/ptxas").with_extension(std::env::consts::EXE_EXTENSION);
    if !program.is_file() {
        announce("ptxas");
        let python = python(sh)?;
        cmd!(sh, "{python} -m pip install --quiet --target {root} nvidia-cuda-nvcc-cu12")
            .run()
            .context("cannot install ptxas, which NVIDIA offers for Linux and Windows; set SQUALL_PTXAS")?;
    }
    Ok(program)
}

/// A folder with NVIDIA's assembler, disassembler and compiler of CUDA C, from conda-forge. Counts depend on their version.
pub fn cuda_tools(sh: &Shell) -> Result<PathBuf> {
    let root = tools_dir(sh).join("cuda-tools");
    if !root.join("bin/nvdisasm").is_file() {
        announce("NVIDIA's tools");
        let packages = ["cuda-version=13.2", "cuda-nvcc-tools", "cuda-nvdisasm", "cuda-nvrtc"];
        cmd!(sh, "micromamba create -y -q -p {root} -c conda-forge {packages...}")
            .run()
            .context("cannot install NVIDIA's tools, which needs `micromamba`")?;
    }
    Ok(root)
}

/// Intel's compiler, from conda-forge unless it is on the path.
pub fn ispc(sh: &Shell) -> Result<PathBuf> {
    let root = tools_dir(sh).join("ispc");
    let program = which::which("ispc").unwrap_or(root.join("bin/ispc"));
    if !program.is_file() {
        announce("ISPC");
        cmd!(sh, "micromamba create -y -q -p {root} -c conda-forge ispc")
            .run()
            .context("cannot install ISPC; put `ispc` on the path")?;
    }
    Ok(program)
}

pub fn is_root(sh: &Shell) -> bool {
    cmd!(sh, "id -u").quiet().read().is_ok_and(|id| id == "0")
}

pub fn install_debian(sh: &Shell, packages: &[&str], what: &str) -> Result<()> {
    if which::which("apt-get").is_err() {
        bail!("the tests need {what}, which can be installed from here only with apt; install it, and run them again");
    }
    announce(&format!("{what} ({})", packages.join(", ")));
    let apt = || if is_root(sh) { cmd!(sh, "apt-get -q") } else { cmd!(sh, "sudo apt-get -q") };
    let installed = apt()
        .arg("update")
        .run()
        .and_then(|()| apt().args(["install", "-y"]).args(packages).env("DEBIAN_FRONTEND", "noninteractive").run());
    installed.with_context(|| format!("cannot install {what}; install {} yourself", packages.join(" and ")))
}

/// Other systems come with a driver that wgpu can use.
pub fn vulkan(sh: &Shell) -> Result<()> {
    let has_driver = ["/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d"]
        .iter()
        .any(|folder| sh.read_dir(folder).is_ok_and(|files| !files.is_empty()));
    if cfg!(target_os = "linux") && !has_driver {
        install_debian(sh, &["mesa-vulkan-drivers", "libvulkan1"], "a software Vulkan driver")?;
    }
    Ok(())
}

/// `FIREFOX` overrides the search.
pub fn firefox(sh: &Shell) -> Result<PathBuf> {
    let search = || {
        sh.var_os("FIREFOX")
            .map(PathBuf::from)
            .or(["firefox", "firefox-esr"].iter().find_map(|name| which::which(name).ok()))
    };
    if search().is_none() {
        install_debian(sh, &["firefox-esr"], "Firefox")?;
    }
    search().context("cannot find Firefox; set FIREFOX")
}

pub struct Browser {
    pub chromium: PathBuf,
    pub driver: PathBuf,
}

impl Browser {
    /// `CHROMIUM` and `CHROMEDRIVER` override the search.
    pub fn find(sh: &Shell) -> Result<Self> {
        let locate = |variable, names: &[&str]| {
            sh.var_os(variable).map(PathBuf::from).or_else(|| names.iter().find_map(|name| which::which(name).ok()))
        };
        let search = || {
            let chromium = locate("CHROMIUM", &["chromium", "chromium-browser", "google-chrome"])?;
            Some(Self { chromium, driver: locate("CHROMEDRIVER", &["chromedriver"])? })
        };
        if search().is_none() {
            install_debian(sh, &["chromium", "chromium-driver"], "Chromium and its driver")?;
        }
        search().context("cannot find Chromium and chromedriver; set CHROMIUM and CHROMEDRIVER")
    }
}
