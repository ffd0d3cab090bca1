//! What the random tests share: their seeds and devices, and rustc as the judge.
//!
//! `SQUALL_SEEDS=1000..21000` picks other seeds, and `SQUALL_DEVICES=cpu,webgpu` other devices.

use super::harness::device_names;
use std::ops::Range;
use std::process::Command;
use std::sync::Mutex;

/// rustc's time grows faster than the size of a file.
pub const KERNELS_PER_FILE: usize = 250;

const PRELUDE: &str = "
    fn parallel<I>(items: I) -> I { items }
    fn workgroups<I>(items: I) -> I { items }
    fn lanes<I>(items: I) -> I { items }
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

/// Builds the kernels as plain Rust, each in a module `seedN`, and returns what `main` prints, or rustc's errors.
pub fn rustc(kernels: &[(u64, String)], main: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let module = |(seed, text): &(u64, String)| {
        format!(
            "mod seed{seed} {{ use super::{{parallel, workgroups, lanes, atomic_add}};\n{}}}\n",
            text.replace("#[kernel]", "")
        )
    };
    let modules: String = kernels.iter().map(module).collect();
    let source = folder.path().join("kernels.rs");
    let program = folder.path().join("kernels");
    std::fs::write(&source, format!("{PRELUDE}{modules}fn main() {{ {main} }}")).unwrap();
    let options = ["--edition=2024", "--cap-lints=allow", "-Coverflow-checks=off", "-Cdebug-assertions=off", "-o"];
    let built = Command::new("rustc").arg(&source).args(options).arg(&program).output().expect("the tests need rustc");
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stderr).into());
    }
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
