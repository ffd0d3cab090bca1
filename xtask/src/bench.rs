//! The benchmarks. Each checks results before it times.

use crate::check;
use crate::tools::{self, WASM, WasmRust};
use anyhow::Result;
use xshell::{Shell, cmd};

/// `names` picks rows.
pub fn cpu(sh: &Shell, names: &[&str]) -> Result<()> {
    cmd!(sh, "cargo build --locked --release --package squall-cli").run()?;
    let python = tools::python(sh)?;
    let target = tools::target_dir(sh);
    let compare = cmd!(sh, "{python} -B benches/peers/race.py {target}/release/squall {target}/cpu.svg {names...}");
    Ok(compare.env("ISPC", tools::ispc(sh)?).run()?)
}

/// One of the scripts in `benches` that take the binary alone.
pub fn script(sh: &Shell, name: &str) -> Result<()> {
    cmd!(sh, "cargo build --locked --release --package squall-cli").run()?;
    let python = tools::python(sh)?;
    let target = tools::target_dir(sh);
    Ok(cmd!(sh, "{python} -B benches/{name}.py {target}/release/squall").run()?)
}

/// JAX is large, and no test needs it.
pub fn gradients(sh: &Shell) -> Result<()> {
    let python = tools::python(sh)?;
    cmd!(sh, "{python} -m pip install --quiet jax").run()?;
    script(sh, "gradients")
}

pub fn operators(sh: &Shell, names: &[&str]) -> Result<()> {
    cmd!(sh, "cargo build --locked --release --package squall-python").run()?;
    let python = tools::python(sh)?;
    let models = check::models(sh)?;
    let packages = check::python_package(sh, &tools::target_dir(sh).join("release/squall"))?;
    Ok(cmd!(sh, "{python} -B benches/python_calls.py {models} {names...}").env("PYTHONPATH", packages.path()).run()?)
}

pub fn counts(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo build --locked --release --bin launches").run()?;
    let python = tools::python(sh)?;
    let cuda = tools::cuda_tools(sh)?;
    let target = tools::target_dir(sh);
    Ok(cmd!(sh, "{python} -B benches/gpu/counts.py {target}/release/launches {cuda}").run()?)
}

pub fn wasm(sh: &Shell) -> Result<()> {
    let rust = WasmRust::find(sh)?;
    let bindgen = tools::wasm_bindgen(sh)?.join("wasm-bindgen");
    let folder = sh.create_temp_dir()?;
    let module = rust.target_dir.join(WASM).join("release/squall_browser_bench.wasm");
    let folder = folder.path();
    rust.cargo(sh, "rustc")?
        .args(["--release", "--package", "squall-browser-bench", "--", "-Ctarget-feature=+simd128"])
        .run()?;
    cmd!(sh, "{bindgen} {module} --target web --out-dir {folder} --out-name bench").run()?;
    sh.write_file(folder.join("package.json"), r#"{"type": "module"}"#)?;
    let script = "import * as bench from './bench.js'; import { readFileSync } from 'node:fs'; \
                  bench.initSync({ module: readFileSync('bench_bg.wasm') }); console.log(await bench.table());";
    let _inside = sh.push_dir(folder);
    Ok(cmd!(sh, "node --input-type=module --eval {script}").quiet().run()?)
}

/// One of the programs in `benches/`.
pub fn program(sh: &Shell, name: &str) -> Result<()> {
    tools::vulkan(sh)?;
    Ok(cmd!(sh, "cargo run --locked --release --bin {name}").run()?)
}
