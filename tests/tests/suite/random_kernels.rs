//! Random kernels against rustc.
//!
//! `SQUALL_ANSWERS=FILE` keeps rustc's answers in a file, or takes them from it if it is there, so that a machine without
//! rustc can check its devices.

use crate::support::harness::{open, run, tensor};
use crate::support::oracle::{KERNELS_PER_FILE, chosen_devices, for_each_seed, rustc, seeds};
use crate::support::random::{self, ITERATIONS};
use squall::{Device, Inputs, KernelFile};
use std::collections::HashMap;

const SCALAR: u32 = 6;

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
    let devices: Vec<_> = chosen_devices().iter().map(|name| open(name)).collect();
    let failures = for_each_seed(&seeds, |seed| {
        let failure = |device: &Device| {
            let found = answer_on(device, seed).unwrap_or_else(|error| error.to_string());
            (found != expected[&seed]).then(|| (seed, device.info().name.clone(), found))
        };
        devices.iter().filter_map(failure).collect()
    });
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
