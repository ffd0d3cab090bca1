//! The tests.

use crate::tools::{self, Browser, WasmRust};
use crate::{build, together};
use anyhow::{Context, Result};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::time::Instant;
use xshell::{Cmd, Shell, TempDir, cmd};

/// WebGPU on Chromium's software adapter, and no traffic of the browser's own.
const CHROMIUM_FLAGS: &str = "--enable-unsafe-webgpu --use-webgpu-adapter=swiftshader --disable-background-networking \
                              --disable-component-update --disable-sync --no-first-run --disable-quic";

const WASM_SUITE: [&str; 4] = ["--package", "squall-tests", "--test", "suite"];

type Part = fn(&Shell) -> Result<()>;

pub fn all(sh: &Shell) -> Result<()> {
    let natively: [(&str, Part); 3] = [("native", native), ("outside", outside), ("python", python)];
    let in_browsers: [(&str, Part); 2] = [("wasm", wasm), ("page", page)];
    timed(sh, &[("installing and building", prepare)])?;
    together::run(sh, |sh| timed(sh, &natively), |sh| timed(sh, &in_browsers))
}

fn timed(sh: &Shell, parts: &[(&str, Part)]) -> Result<()> {
    for (name, part) in parts {
        let start = Instant::now();
        part(sh).with_context(|| format!("{name} failed"))?;
        eprintln!("xtask: {name} took {} s", start.elapsed().as_secs());
    }
    Ok(())
}

/// Leaves the parts nothing to install or to build, so that they can run side by side.
fn prepare(sh: &Shell) -> Result<()> {
    let install_and_build_natively = |sh: &Shell| {
        tools::vulkan(sh)?;
        Browser::find(sh)?;
        tools::firefox(sh)?;
        tools::ptxas(sh)?;
        models(sh)?;
        build::workspace(sh)
    };
    let build_for_browsers = |sh: &Shell| {
        build::site(sh)?;
        tools::wasm_bindgen(sh)?;
        Ok(WasmRust::find(sh)?.cargo(sh, "test")?.args(WASM_SUITE).arg("--no-run").run()?)
    };
    together::run(sh, install_and_build_natively, build_for_browsers)?;
    build::workspace(sh).map(drop)
}

pub fn native(sh: &Shell) -> Result<()> {
    tools::vulkan(sh)?;
    let test = || anyhow::Ok(build::cargo(sh)?.args(["test", "--locked", "--workspace"]));
    let random = "device_gives_rustcs_answer";
    test()?.args(["--", "--skip", random]).env("SQUALL_PTXAS", tools::ptxas(sh)?).run()?;
    // Each random kernel runs once, and lavapipe would spend most of the time making its machine code fast.
    let unoptimised = [("GALLIVM_PERF", "nopt"), ("LP_NATIVE_VECTOR_WIDTH", "128")];
    Ok(test()?.args(["--test", "suite", random]).envs(unoptimised).run()?)
}

pub fn wasm(sh: &Shell) -> Result<()> {
    let rust = WasmRust::find(sh)?;
    let browser = Browser::find(sh)?;
    // Chromium will not start as root with its sandbox on.
    let flags: Vec<_> = CHROMIUM_FLAGS.split(' ').chain(tools::is_root(sh).then_some("--no-sandbox")).collect();
    let settings = tools::target_dir(sh).join("webdriver.json");
    sh.write_file(
        &settings,
        serde_json::json!({"goog:chromeOptions": {"binary": browser.chromium, "args": flags}}).to_string(),
    )?;
    Ok(rust
        .cargo(sh, "test")?
        .args(WASM_SUITE)
        .env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER", tools::wasm_bindgen(sh)?.join("wasm-bindgen-test-runner"))
        .env("CHROMEDRIVER", &browser.driver)
        .env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", settings)
        .env("WASM_BINDGEN_TEST_TIMEOUT", "1800")
        .run()?)
}

pub fn page(sh: &Shell) -> Result<()> {
    let binary = build::workspace_with_site(sh)?;
    Ok(playwright(&tools::web(sh)?, sh, binary)?.args(["--grep-invert", "@install|@emulated"]).run()?)
}

/// The page's tests, against a binary that holds the site. `web` is a shell in that folder.
pub fn playwright<'w>(web: &'w Shell, sh: &Shell, binary: PathBuf) -> Result<Cmd<'w>> {
    tools::vulkan(sh)?;
    let python = tools::python(sh)?;
    let models = models(sh)?;
    cmd!(sh, "{python} -B tests/outside/page_files.py {models}").run()?;
    Ok(tools::node(web, "npx")?
        .args(["playwright", "test"])
        .env("SQUALL_BINARY", binary)
        .env("SQUALL_SITE", build::site_folder(sh))
        .env("SQUALL_MODELS", models)
        .env("SQUALL_FIREFOX", tools::firefox(sh)?)
        .env("SQUALL_CHROMIUM", Browser::find(sh)?.chromium)
        .env("SQUALL_CHROMIUM_FLAGS", CHROMIUM_FLAGS))
}

/// Against what other people's libraries compute.
pub fn outside(sh: &Shell) -> Result<()> {
    tools::vulkan(sh)?;
    let binary = build::workspace(sh)?;
    let python = tools::python(sh)?;
    let _separate_cache = sh.push_env("SQUALL_CACHE", tools::target_dir(sh).join("cache"));
    let devices = ["reference", "cpu", "webgpu", "webgpu-baseline"];
    cmd!(sh, "{python} -B tests/outside/gallery.py {binary} {devices...}").run()?;
    cmd!(sh, "{python} -B tests/outside/files.py {binary}").run()?;
    cmd!(sh, "{python} -B benches/accuracy.py {binary} cpu webgpu").run()?;

    let driver = binary.with_file_name("examples").join("operator-driver");
    cmd!(sh, "{python} -B tests/outside/operators.py {driver} {devices...} cranelift cuda").run()?;
    cmd!(sh, "{python} -B tests/outside/onnx_models.py {binary}").run()?;
    onnx_on(sh, &binary, "cpu")
}

/// ONNX's own cases for each node, and whole models.
fn onnx_on(sh: &Shell, binary: &Path, device: &str) -> Result<()> {
    let python = tools::python(sh)?;
    let models = models(sh)?;
    let hand_off = binary.with_file_name("hand_off");
    let packages = python_package(sh, binary)?;
    let _path = sh.push_env("PYTHONPATH", packages.path());
    cmd!(sh, "{python} -B tests/outside/onnx_nodes.py {device}").run()?;
    cmd!(sh, "{python} -B tests/outside/published.py {device}").run()?;
    Ok(cmd!(sh, "{python} -B tests/outside/networks.py {binary} {hand_off} {models} {device}").run()?)
}

/// Models on WebGPU, natively and in the page. A software adapter takes minutes over them.
pub fn emulated(sh: &Shell) -> Result<()> {
    tools::vulkan(sh)?;
    let binary = build::workspace_with_site(sh)?;
    let _separate_cache = sh.push_env("SQUALL_CACHE", tools::target_dir(sh).join("cache"));
    onnx_on(sh, &binary, "webgpu-baseline")?;
    Ok(playwright(&tools::web(sh)?, sh, binary)?.args(["--grep", "@emulated"]).run()?)
}

/// A folder with the Python package, put together from its sources and the library that was built beside `binary`.
pub fn python_package(sh: &Shell, binary: &Path) -> Result<TempDir> {
    let library = binary.with_file_name(format!("{DLL_PREFIX}_native{DLL_SUFFIX}"));
    let folder = sh.create_temp_dir()?;
    let packages = folder.path();
    for file in cmd!(sh, "git ls-files --cached --others --exclude-standard python/squall").quiet().read()?.lines() {
        sh.write_file(packages.join(file.trim_start_matches("python/")), sh.read_binary_file(file)?)?;
    }
    sh.copy_file(library, packages.join(if cfg!(windows) { "squall/_native.pyd" } else { "squall/_native.so" }))?;
    Ok(folder)
}

pub fn python(sh: &Shell) -> Result<()> {
    tools::vulkan(sh)?;
    let packages = python_package(sh, &build::workspace(sh)?)?;
    let packages = packages.path();
    let python = tools::python(sh)?;
    let _settings = [sh.push_env("PYTHONPATH", packages), sh.push_env("SQUALL_MODELS", models(sh)?)];
    cmd!(sh, "{python} -B examples/molecules.py shaders").run()?;
    // Outside the checkout, so that no test leaves a file in it.
    let tests = sh.current_dir().join("python/tests");
    let _inside = sh.push_dir(packages);
    Ok(cmd!(sh, "{python} -B -m pytest -p no:cacheprovider --import-mode=importlib --timeout=600 {tests}").run()?)
}

/// The folder with real networks, and what ONNX Runtime makes of them.
pub fn models(sh: &Shell) -> Result<PathBuf> {
    let python = tools::python(sh)?;
    let folder = tools::target_dir(sh).join("models");
    cmd!(sh, "{python} -B tests/outside/models.py {folder}")
        .run()
        .context("cannot get the models from Hugging Face")?;
    Ok(folder)
}
