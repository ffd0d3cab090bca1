//! Coverage-guided fuzzing. The corpus, and any input that fails, stay in `target/fuzz`.

use crate::tools;
use anyhow::Result;
use xshell::{Shell, cmd};

const TARGETS: [&str; 4] = ["front_end", "inputs", "onnx", "share_link"];

pub fn run(sh: &Shell, seconds: &str, targets: &[&str]) -> Result<()> {
    let fuzz = tools::cargo_fuzz(sh)?;
    let python = tools::python(sh)?;
    let folder = tools::target_dir(sh).join("fuzz");
    cmd!(sh, "{python} -B fuzz/seeds.py {folder}").run()?;
    // A sanitizer needs nightly Rust, and the readers have no `unsafe`.
    cmd!(sh, "{fuzz} build --dev --debug-assertions --sanitizer=none --codegen-units=16 --features=libfuzzer").run()?;
    let programs = tools::target_dir(sh).join(cmd!(sh, "rustc --print host-tuple").quiet().read()?).join("debug");
    // An input may ask for a huge array. Under this cap it must get an error, and does not spend minutes filling it.
    let capped = r#"ulimit -v 600000 && exec "$@""#;
    for target in if targets.is_empty() { &TARGETS } else { targets } {
        let fuzzer =
            cmd!(sh, "sh -c {capped} sh {programs}/{target} {folder}/{target} -artifact_prefix={folder}/{target}-");
        fuzzer.args(["-timeout=60", "-max_len=4096", &format!("-max_total_time={seconds}")]).run()?;
    }
    Ok(())
}
