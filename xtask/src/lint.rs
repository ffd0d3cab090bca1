//! The formatters, the linters and the type checkers.

use crate::tools::{self, WasmRust};
use crate::{build, together};
use anyhow::Result;
use xshell::{Shell, cmd};

/// Cargo does not see the kernel files in these.
const KERNEL_FOLDERS: [&str; 4] =
    ["benches/kernels", "shaders/gallery", "tests/compatibility/kernels", "tests/conformance"];
const WASM_PACKAGES: [&str; 4] = ["squall-web", "squall-files", "squall-browser-bench", "squall-tests"];
const PYTHON_FOLDERS: [&str; 5] = ["benches", "examples", "fuzz", "python", "tests"];
const TYPED_PYTHON_FOLDERS: [&str; 5] = ["benches", "examples", "fuzz", "python/squall", "tests/outside"];

pub fn all(sh: &Shell) -> Result<()> {
    formatting(sh)?;
    together::run(sh, native, |sh| [wasm, typescript, python].iter().try_for_each(|part| part(sh)))
}

fn formatting(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    let mut kernels = vec!["python/tests/classifier.rs".into()];
    for folder in KERNEL_FOLDERS {
        kernels.extend(sh.read_dir(folder)?);
    }
    // The library's root names a module that is put together while compiling, which rustfmt cannot follow.
    kernels.extend(sh.read_dir("engine/compiler/library")?.into_iter().filter(|file| !file.ends_with("lib.rs")));
    Ok(cmd!(sh, "rustfmt --check --edition 2024 {kernels...}").quiet().run()?)
}

fn native(sh: &Shell) -> Result<()> {
    let clippy = build::cargo(sh)?.args(["clippy", "--locked", "--workspace", "--features", "squall-fuzz/libfuzzer"]);
    // Nothing is linked, so a name will do for libFuzzer, whose C++ would otherwise be built.
    let clippy = clippy.env("CUSTOM_LIBFUZZER_PATH", tools::target_dir(sh).join("libfuzzer.a"));
    Ok(clippy.args(build::TARGETS).args(["--", "-D", "warnings"]).run()?)
}

fn wasm(sh: &Shell) -> Result<()> {
    let packages = WASM_PACKAGES.iter().flat_map(|name| ["--package", name]);
    Ok(WasmRust::find(sh)?
        .cargo(sh, "clippy")?
        .args(packages)
        // With the site's profile, its macros need not be built again.
        .args(["--profile", "web"])
        .args(["--lib", "--tests", "--", "-D", "warnings"])
        .run()?)
}

fn typescript(sh: &Shell) -> Result<()> {
    let web = tools::web(sh)?;
    tools::node(&web, "npm")?.args(["run", "lint"]).run()?;
    Ok(tools::node(&web, "npm")?.args(["run", "types"]).run()?)
}

fn python(sh: &Shell) -> Result<()> {
    let python = tools::python(sh)?;
    let cache = tools::target_dir(sh).join("mypy");
    cmd!(sh, "{python} -m ruff check --no-cache {PYTHON_FOLDERS...}").run()?;
    cmd!(sh, "{python} -m ruff format --no-cache --check {PYTHON_FOLDERS...}").run()?;
    let mypy = cmd!(sh, "{python} -m mypy --strict --ignore-missing-imports --cache-dir {cache}");
    Ok(mypy.args(TYPED_PYTHON_FOLDERS).run()?)
}
