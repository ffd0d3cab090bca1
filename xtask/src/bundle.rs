//! A folder that tests and times a GPU on a machine with no Rust toolchain.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use xshell::{Shell, cmd};

const MOST_BYTES: u64 = 64 << 20;

pub fn build(sh: &Shell) -> Result<PathBuf> {
    let bundle = tools::target_dir(sh).join("gpu-bundle");
    sh.remove_path(&bundle)?;
    let gallery = sh.create_dir(bundle.join("gallery"))?;
    let data = sh.create_dir(bundle.join("data/egfr"))?;
    for (from, to) in [("benches/gpu", &bundle), ("shaders/gallery", &gallery), ("shaders/data/egfr", &data)] {
        sh.read_dir(from)?.iter().filter(|path| path.is_file()).try_for_each(|file| sh.copy_file(file, to))?;
    }
    sh.copy_file("benches/accuracy.py", &bundle)?;

    let messages =
        cmd!(sh, "cargo build --locked --release -p squall-cli -p squall-benches -p squall-tests --bins --test suite")
            .arg("--message-format=json-render-diagnostics")
            .read()?;
    let artifacts: Vec<serde_json::Value> = messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    for name in ["squall", "runtime", "suite"] {
        let mut named = artifacts.iter().filter(|artifact| artifact["target"]["name"] == name);
        let built = named
            .find_map(|artifact| artifact["executable"].as_str())
            .with_context(|| format!("no `{name}` was built"))?;
        cmd!(sh, "strip {built} -o {bundle}/{name}").run()?;
    }
    cmd!(sh, "{bundle}/suite every_device_gives_rustcs_answer")
        .envs([("SQUALL_DEVICES", PathBuf::new()), ("SQUALL_ANSWERS", bundle.join("answers.txt"))])
        .run()?;

    let files = [&bundle, &gallery, &data].map(|folder| sh.read_dir(folder)).into_iter().flatten().flatten();
    let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    ensure!(bytes < MOST_BYTES, "the bundle has {bytes} bytes, over the limit of {MOST_BYTES}");
    Ok(bundle)
}
