//! `cargo xtask`: every command fetches what it lacks, and says so.

mod bench;
mod build;
mod bundle;
mod check;
mod dist;
mod fuzz;
mod lint;
mod portability;
mod together;
mod tools;

use anyhow::Result;
use std::path::Path;
use std::process::ExitCode;
use xshell::{Shell, cmd};

const USAGE: &str = "\
cargo xtask serve [--port N] [--no-open]   build the playground, and open it
cargo xtask build                          leave target/release/squall, with the playground inside and LLVM beside it
cargo xtask site                           leave target/playground, the playground as static files
cargo xtask dist                           leave an archive of the binary, LLVM and the site in target/dist
cargo xtask test [PART]                    run every test, or one part: native, wasm, page, outside or python
cargo xtask test emulated|install|portability   slower checks: models on WebGPU, ways to install, or other systems
cargo xtask fuzz SECONDS [TARGET]...       fuzz front_end, inputs, onnx and share_link, each for that long
cargo xtask bench [PART]                   run every benchmark, or one part: cpu [ROW]..., operators [ROW]..., wasm, scaling, guards, gradients, counts, shaders or runtime
cargo xtask gpu-bundle                     leave target/gpu-bundle, which tests and times a GPU without Rust
cargo xtask lint                           check formatting, lints and types";

fn main() -> Result<ExitCode> {
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace"));
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build"] => println!("Built {}", build::binary(&sh)?.display()),
        ["site"] => println!("Built {}", build::site(&sh)?.display()),
        ["dist"] => println!("Built {}", dist::archive(&sh)?.display()),
        ["serve", ref options @ ..] => {
            let binary = build::binary(&sh)?;
            cmd!(sh, "{binary} serve {options...}").run()?;
        }
        ["test"] => check::all(&sh)?,
        ["test", "native"] => check::native(&sh)?,
        ["test", "wasm"] => check::wasm(&sh)?,
        ["test", "page"] => check::page(&sh)?,
        ["test", "outside"] => check::outside(&sh)?,
        ["test", "python"] => check::python(&sh)?,
        ["test", "emulated"] => check::emulated(&sh)?,
        ["test", "install"] => dist::check(&sh)?,
        ["test", "portability"] => portability::check(&sh)?,
        ["fuzz", seconds, ref targets @ ..] => fuzz::run(&sh, seconds, targets)?,
        ["bench"] => {
            bench::gradients(&sh)?;
            bench::operators(&sh, &[])?;
            bench::cpu(&sh, &[]).and_then(|()| bench::wasm(&sh)).and_then(|()| bench::counts(&sh))?;
            ["scaling", "guards"].iter().try_for_each(|name| bench::script(&sh, name))?;
            ["shaders", "runtime"].iter().try_for_each(|name| bench::program(&sh, name))?;
        }
        ["bench", "cpu", ref rows @ ..] => bench::cpu(&sh, rows)?,
        ["bench", name @ ("scaling" | "guards")] => bench::script(&sh, name)?,
        ["bench", "operators", ref rows @ ..] => bench::operators(&sh, rows)?,
        ["bench", "gradients"] => bench::gradients(&sh)?,
        ["bench", "counts"] => bench::counts(&sh)?,
        ["bench", "wasm"] => bench::wasm(&sh)?,
        ["bench", name @ ("shaders" | "runtime")] => bench::program(&sh, name)?,
        ["gpu-bundle"] => println!("Copy {} to the GPU's machine, and run its run.sh", bundle::build(&sh)?.display()),
        ["lint"] => lint::all(&sh)?,
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}
