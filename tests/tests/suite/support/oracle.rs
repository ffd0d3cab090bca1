//! What the random tests share: their seeds and devices, and rustc as the judge.
//!
//! `SQUALL_SEEDS=1000..21000` picks other seeds, and `SQUALL_DEVICES=cpu,webgpu` other devices.

use super::harness::device_names;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

/// rustc's time grows faster than the size of a file.
pub const KERNELS_PER_FILE: usize = 250;

const PRELUDE: &str = "
    fn parallel<I: IntoIterator>(items: I) -> I::IntoIter { items.into_iter() }
    fn workgroups<I: IntoIterator>(items: I) -> I::IntoIter { items.into_iter() }
    fn lanes<I: IntoIterator>(items: I) -> I::IntoIter { items.into_iter() }
    fn atomic_add<T: Copy + std::ops::AddAssign>(place: &mut T, value: T) -> T { let old = *place; *place += value; old }
";

pub fn seeds(usual: Range<u64>) -> Vec<u64> {
    let Ok(text) = std::env::var("SQUALL_SEEDS") else { return usual.collect() };
    let (first, end) = text.split_once("..").expect("SQUALL_SEEDS is a range");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

pub fn chosen_devices() -> Vec<String> {
    let names = std::env::var("SQUALL_DEVICES").unwrap_or(device_names().join(","));
    names.split_terminator(',').map(String::from).collect()
}

/// What rustc refuses, in one of several kernels.
pub struct Refusal {
    pub kernel: usize,
    /// From zero.
    pub line: usize,
    /// Empty for a lint.
    pub code: String,
}

/// Each kernel is a module `seedN`, whose text starts on the line after its head.
fn compile(folder: &Path, kernels: &[(u64, String)], main: &str, options: &[&str]) -> Result<PathBuf, String> {
    let module = |(seed, text): &(u64, String)| {
        format!(
            "mod seed{seed} {{ use super::{{parallel, workgroups, lanes, atomic_add}};\n{}}}\n",
            text.replace("#[kernel]", "")
        )
    };
    let modules: String = kernels.iter().map(module).collect();
    let source = folder.join("kernels.rs");
    let program = folder.join("kernels");
    std::fs::write(&source, format!("{PRELUDE}{modules}fn main() {{ {main} }}")).unwrap();
    let usual = ["--edition=2024", "-Coverflow-checks=off", "-Cdebug-assertions=off", "-o"];
    let built = Command::new("rustc")
        .arg(&source)
        .args(options)
        .args(usual)
        .arg(&program)
        .output()
        .expect("the tests need rustc");
    if built.status.success() { Ok(program) } else { Err(String::from_utf8_lossy(&built.stderr).into()) }
}

pub fn rustc_errors(kernels: &[(u64, String)]) -> Vec<Refusal> {
    let folder = tempfile::tempdir().unwrap();
    // The Reference makes these ambiguities errors. rustc only warns of them for now, and picks either side.
    let lints = ["-Awarnings", "-Dambiguous_glob_imported_traits", "-Dambiguous_glob_imports"];
    let options = [&["--emit=metadata", "--error-format=short"][..], &lints].concat();
    let Err(report) = compile(folder.path(), kernels, "", &options) else { return Vec::new() };
    let mut starts = vec![PRELUDE.lines().count() + 2];
    kernels.iter().for_each(|(_, text)| starts.push(starts[starts.len() - 1] + text.lines().count() + 2));
    let refusal = |message: &str| {
        let line: usize = message.split_once("kernels.rs:")?.1.split(':').next()?.parse().ok()?;
        let code = message.split_once(": error")?.1.split([']', ':']).next()?.trim_start_matches('[');
        let kernel = starts.partition_point(|start| *start <= line) - 1;
        Some(Refusal { kernel, line: line - starts[kernel], code: code.into() })
    };
    let refusals: Vec<_> = report.lines().filter_map(refusal).collect();
    assert!(!refusals.is_empty(), "{report}");
    refusals
}

/// Builds the kernels as plain Rust, and returns what `main` prints, or rustc's errors.
pub fn rustc(kernels: &[(u64, String)], main: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let program = compile(folder.path(), kernels, main, &["--cap-lints=allow"])?;
    let ran = Command::new(program).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    Ok(String::from_utf8(ran.stdout).unwrap())
}

/// All that `work` gives for the seeds, on every core and in no order.
pub fn for_each_seed<T: Send>(seeds: &[u64], work: impl Fn(u64) -> Vec<T> + Sync) -> Vec<T> {
    let pending = Mutex::new(seeds.iter());
    let found = Mutex::new(Vec::new());
    let take_turns = || {
        while let Some(seed) = { pending.lock().unwrap().next() } {
            let new = work(*seed);
            found.lock().unwrap().extend(new);
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(take_turns))
    });
    found.into_inner().unwrap()
}
