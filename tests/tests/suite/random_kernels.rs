//! Random kernels against rustc.
//!
//! `SQUALL_SEEDS=1000..21000` picks other seeds. `SQUALL_ANSWERS=FILE` keeps rustc's answers in a file, or takes them
//! from it if it is there, so that a machine without rustc can check its devices; `SQUALL_DEVICES=cpu,webgpu` picks those.

use crate::support::harness::{device_names, open, run, tensor};
use crate::support::random::{self, ITERATIONS};
use squall::{Device, Inputs, KernelFile};
use std::collections::HashMap;
use std::ops::Range;
use std::process::Command;
use std::sync::Mutex;

const SCALAR: u32 = 6;
/// rustc's time grows faster than the size of a file.
const KERNELS_PER_FILE: usize = 250;

fn seeds(usual: Range<u64>) -> Vec<u64> {
    let Ok(text) = std::env::var("SQUALL_SEEDS") else { return usual.collect() };
    let (first, end) = text.split_once("..").expect("SQUALL_SEEDS is a range");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}

/// Builds the kernels as plain Rust, and returns what `main` prints, or rustc's errors.
fn rustc(kernels: &[(u64, String)], main: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let module = |(seed, text): &(u64, String)| {
        format!("mod seed{seed} {{ use super::parallel;\n{}}}\n", text.replace("#[kernel]", ""))
    };
    let modules: String = kernels.iter().map(module).collect();
    let (source, program) = (folder.path().join("kernels.rs"), folder.path().join("kernels"));
    std::fs::write(&source, format!("fn parallel<I>(items: I) -> I {{ items }}\n{modules}fn main() {{ {main} }}"))
        .unwrap();
    let options = ["--edition=2024", "--cap-lints=allow", "-Coverflow-checks=off", "-Cdebug-assertions=off", "-o"];
    let built = Command::new("rustc").arg(&source).args(options).arg(&program).output().expect("the tests need rustc");
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stderr).into());
    }
    let ran = Command::new(program).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    Ok(String::from_utf8(ran.stdout).unwrap())
}

/// A line for each seed: it, then what the kernel gives.
fn answers(seeds: &[u64]) -> String {
    let data = random::data();
    let answer = |seeds: &[u64]| {
        let kernels: Vec<_> = seeds.iter().map(|seed| (*seed, random::kernel(*seed))).collect();
        let table: String = seeds.iter().map(|seed| format!("({seed}, seed{seed}::run as Run),")).collect();
        let main = format!(
            r#"type Run = fn(&[u64], &mut [u64], &mut [u8], u32) -> u32;
            for (seed, run) in [{table}] {{
                let (mut out, mut bytes) = ([0; {ITERATIONS}], [0; {ITERATIONS}]);
                let total = run(&{data:?}, &mut out, &mut bytes, {SCALAR});
                println!("{{seed}} {{out:?}} {{bytes:?}} [{{total}}]");
            }}"#
        );
        rustc(&kernels, &main).unwrap_or_else(|errors| panic!("the generator wrote invalid Rust:\n{errors}"))
    };
    seeds.chunks(KERNELS_PER_FILE).map(answer).collect()
}

fn answer_on(device: &Device, seed: u64) -> Result<String, squall::Error> {
    let kernel = KernelFile::new("random.rs", &random::kernel(seed)).default_entry()?;
    let mut inputs = Inputs::new();
    inputs.tensor("data", tensor(&random::data())).expression("scalar", &SCALAR.to_string());
    inputs.expression("out", "zeros(data.len())").expression("bytes", "zeros(data.len())");
    let (outputs, _) = pollster::block_on(run(&kernel, &inputs, device))?;
    Ok(outputs.iter().map(|output| format!("{:?}", output.to_vec::<u64>().unwrap())).collect::<Vec<_>>().join(" "))
}

#[test]
fn every_device_gives_rustcs_answer() {
    let (seeds, kept) = (seeds(0..60), std::env::var("SQUALL_ANSWERS").ok());
    let text = kept.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_else(|| {
        let text = answers(&seeds);
        kept.iter().for_each(|path| std::fs::write(path, &text).unwrap());
        text
    });
    let expected: HashMap<u64, &str> = text
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(seed, rest)| (seed.parse().unwrap(), rest))
        .collect();
    let names = std::env::var("SQUALL_DEVICES").unwrap_or(device_names().join(","));
    let devices: Vec<_> = names.split_terminator(',').map(open).collect();
    let (pending, failures) = (Mutex::new(seeds.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(seed) = { pending.lock().unwrap().next() } {
            for device in &devices {
                let found = answer_on(device, *seed).unwrap_or_else(|error| error.to_string());
                if found != expected[seed] {
                    failures.lock().unwrap().push((*seed, device.info().name.clone(), found));
                }
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work))
    });
    let failures = failures.into_inner().unwrap();
    if let Some((seed, _, found)) = failures.first() {
        let all: Vec<_> = failures.iter().map(|(seed, device, _)| format!("{seed} on {device}")).collect();
        panic!(
            "these differ: {}\n{}\nexpected {}\nfound    {found}",
            all.join(", "),
            random::kernel(*seed),
            expected[seed]
        );
    }
}

#[test]
fn whatever_squall_accepts_rustc_accepts() {
    let seeds = seeds(0..400);
    let mut accepted: Vec<_> = seeds.iter().map(|seed| (*seed, random::mutant(*seed))).collect();
    accepted.retain(|(_, text)| {
        KernelFile::new("mutant.rs", text).default_entry().and_then(|kernel| kernel.check()).is_ok()
    });
    assert!(
        (seeds.len() / 20..seeds.len() * 9 / 10).contains(&accepted.len()),
        "{} mutants are accepted",
        accepted.len()
    );
    for kernels in accepted.chunks(KERNELS_PER_FILE) {
        rustc(kernels, "").unwrap_or_else(|errors| panic!("Squall accepted this:\n{errors}"));
    }
}
