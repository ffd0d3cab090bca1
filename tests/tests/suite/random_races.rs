//! Random kernels whose iterations may meet. On every device each must give rustc's answer or report a race, and it may
//! report one only if `reference` does. The PTX interpreter's threads take turns at random.

use crate::support::harness::{open, run, tensor};
use crate::support::oracle::{KERNELS_PER_FILE, chosen_devices, for_each_seed, rustc, seeds};
use crate::support::random_indices::{self, ARRAYS, LENGTH, SCALAR};
use crate::support::simulated_cuda::{self, Simulator};
use squall::{Device, Inputs, KernelFile, Tensor};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// For each seed, the numbers of all the outputs, as a line of text.
fn answers(seeds: &[u64]) -> HashMap<u64, String> {
    let [repeats, distinct] = random_indices::data();
    let initial: Vec<_> = (0..LENGTH).map(random_indices::initial).collect();
    let each =
        |write: &dyn Fn(&str, &str) -> String| ARRAYS.iter().map(|(name, ty)| write(name, ty)).collect::<String>();
    let types = each(&|_, ty| format!(", &mut [{ty}]"));
    let arrays = each(&|name, ty| format!("let mut {name} = INITIAL.map(|number| number as {ty});"));
    let args = each(&|name, _| format!(", &mut {name}"));
    let prints = each(&|name, _| format!(r#"print!("{{{name}:?}} ");"#));
    let answer = |seeds: &[u64]| {
        let kernels: Vec<_> = seeds.iter().map(|seed| (*seed, random_indices::kernel(*seed))).collect();
        let table: String = seeds.iter().map(|seed| format!("seed{seed}::run as Run,")).collect();
        let main = format!(
            r#"type Run = fn(&[u32], &[u32], usize{types}) -> u64;
            const INITIAL: [u8; {LENGTH}] = {initial:?};
            for run in [{table}] {{
                {arrays}
                let total = run(&{repeats:?}, &{distinct:?}, {SCALAR}{args});
                {prints}
                println!("[{{total}}]");
            }}"#
        );
        let text =
            rustc(&kernels, &main).unwrap_or_else(|errors| panic!("the generator wrote invalid Rust:\n{errors}"));
        seeds.iter().copied().zip(text.lines().map(String::from)).collect::<Vec<_>>()
    };
    seeds.chunks(KERNELS_PER_FILE).flat_map(answer).collect()
}

fn answer_on(device: &Device, kernel: &squall::Kernel) -> Result<String, String> {
    let [repeats, distinct] = random_indices::data();
    let mut inputs = Inputs::new();
    inputs
        .tensor("repeats", tensor(&repeats))
        .tensor("distinct", tensor(&distinct))
        .expression("n", &SCALAR.to_string());
    for (name, _) in ARRAYS {
        inputs.tensor(name, tensor(&Vec::from_iter((0..LENGTH).map(random_indices::initial))));
    }
    let (outputs, _) = pollster::block_on(run(kernel, &inputs, device)).map_err(|error| error.to_string())?;
    let numbers = |output: &Tensor| {
        format!("[{}]", Vec::from_iter((0..output.len()).filter_map(|index| output.format(index))).join(", "))
    };
    Ok(outputs.iter().map(numbers).collect::<Vec<_>>().join(" "))
}

fn open_interleaved(name: &str) -> Device {
    let simulator = Simulator::default();
    simulator.gpu().interleaving = Some(7);
    if name == simulated_cuda::NAME { simulator.device() } else { open(name) }
}

#[test]
fn each_device_gives_rustcs_answer_or_reports_a_race() {
    let seeds = seeds(0..100);
    let expected = answers(&seeds);
    let reference = open("reference");
    let devices: Vec<_> = chosen_devices().iter().map(|name| open_interleaved(name)).collect();
    let racing = AtomicUsize::new(0);
    let mut failures = for_each_seed(&seeds, |seed| {
        let kernel = KernelFile::new("random.rs", &random_indices::kernel(seed)).default_entry().unwrap();
        let is_race =
            |outcome: &Result<String, String>| outcome.as_ref().is_err_and(|error| error.contains("a race on"));
        // A variable that is only indexed by constants is judged when compiling.
        if kernel.check().is_err_and(|error| ["E012", "E013"].iter().any(|code| error.to_string().contains(code))) {
            racing.fetch_add(1, Relaxed);
            return Vec::new();
        }
        let races = is_race(&answer_on(&reference, &kernel));
        racing.fetch_add(races.into(), Relaxed);
        let failure = |device: &Device| {
            let outcome = answer_on(device, &kernel);
            let is_right = outcome.as_ref() == Ok(&expected[&seed]) || races && is_race(&outcome);
            (!is_right).then(|| (seed, device.info().name.clone(), outcome))
        };
        devices.iter().filter_map(failure).collect()
    });
    failures.sort();
    if let Some((seed, _, outcome)) = failures.first() {
        let all: Vec<_> = failures.iter().map(|(seed, device, _)| format!("{seed} on {device}")).collect();
        let difference = |found: &String| {
            let pairs = expected[seed].split(' ').zip(found.split(' ')).enumerate();
            format!("{:?}", pairs.filter(|(_, (expected, found))| expected != found).take(5).collect::<Vec<_>>())
        };
        let how = outcome.as_ref().map_or_else(String::clone, difference);
        panic!("these are wrong: {}\n{}\n{how}", all.join(", "), random_indices::kernel(*seed));
    }
    let racing = racing.into_inner();
    println!("{racing} of {} kernels race", seeds.len());
    assert!(seeds.len() < 100 || (seeds.len() / 10..seeds.len() * 7 / 10).contains(&racing), "{racing} kernels race");
}
