//! The derivatives of random functions, against rustc's build of them in dual numbers.

use crate::support::harness::{open, run, tensor};
use crate::support::oracle::{KERNELS_PER_FILE, chosen_devices, for_each_seed, rustc, seeds};
use crate::support::random_smooth::{LENGTH, function, picks, point};
use squall::{Device, Error, Inputs, KernelFile};
use std::collections::HashMap;

const DUAL_NUMBERS: &str = include_str!("support/dual.rs");
const PLAIN_NUMBERS: &str = "type Real = f64;\nfn real(value: f64) -> f64 { value }\n";
/// A software adapter takes minutes to compile a long function in `f64`, so WebGPU gets those of up to so many bytes.
const LONGEST_FOR_WEBGPU: usize = 1100;

/// For each seed: the gradient, and then the value.
fn answers(seeds: &[u64]) -> HashMap<u64, Vec<f64>> {
    let answer = |seeds: &[u64]| {
        let with_numbers = |seed: &u64| {
            (*seed, format!("use crate::seed{}::*;\n{}", u64::MAX, function(*seed).replace("#[graph]", "")))
        };
        let mut modules: Vec<_> = seeds.iter().map(with_numbers).collect();
        modules.push((u64::MAX, format!("const LENGTH: usize = {LENGTH};\n{DUAL_NUMBERS}")));
        let table: String = seeds.iter().map(|seed| format!("seed{seed}::run,")).collect();
        let main = format!(
            r#"let mut x = {:?}.map(seed{}::real);
            (0..{LENGTH}).for_each(|at| x[at].slopes[at] = 1.0);
            let all: &[fn(&[_], &[u32]) -> _] = &[{table}];
            for run in all {{
                let result = run(&x, &{:?});
                println!("{{}}", result.slopes.iter().chain([&result.value]).map(|it| format!("{{it:e}} ")).collect::<String>());
            }}"#,
            point(),
            u64::MAX,
            picks()
        );
        let text =
            rustc(&modules, &main).unwrap_or_else(|errors| panic!("the generator wrote invalid Rust:\n{errors}"));
        let numbers = |line: &str| line.split_whitespace().map(|number| number.parse().unwrap()).collect();
        seeds.iter().copied().zip(text.lines().map(numbers)).collect::<Vec<_>>()
    };
    let firsts: Vec<_> = (0..seeds.len() as u64).step_by(KERNELS_PER_FILE).collect();
    for_each_seed(&firsts, |first| answer(seeds[first as usize..].chunks(KERNELS_PER_FILE).next().unwrap()))
        .into_iter()
        .collect()
}

fn direction() -> Vec<f64> {
    point().into_iter().rev().collect()
}

/// The gradient and the value, and then the value and the derivative along `direction`.
fn answer_on(device: &Device, seed: u64) -> Result<Vec<f64>, Error> {
    let kernel = KernelFile::new("random.rs", &format!("{PLAIN_NUMBERS}{}", function(seed))).default_entry()?;
    let mut inputs = Inputs::new();
    inputs.tensor("x", tensor(&point())).tensor("picks", tensor(&picks()));
    let (reverse, _) = pollster::block_on(run(&kernel.gradient(&["x"])?, &inputs, device))?;
    let (forward, _) =
        pollster::block_on(run(&kernel.tangent(&["x"])?, inputs.tensor("t_x", tensor(&direction())), device))?;
    Ok(reverse.iter().chain(&forward).flat_map(|output| output.values()).collect())
}

#[test]
fn each_device_gives_rustcs_answer_in_dual_numbers() {
    let seeds = seeds(0..12);
    let answers = answers(&seeds);
    let devices: Vec<_> = chosen_devices().iter().map(|name| open(name)).collect();
    let failures = for_each_seed(&seeds, |seed| {
        let mut expected = answers[&seed].clone();
        expected.extend([expected[LENGTH], direction().iter().zip(&expected).map(|(step, slope)| step * slope).sum()]);
        let tolerance = 1e-9 * expected.iter().fold(1.0, |most: f64, number| most.max(number.abs()));
        let failure = |device: &Device| {
            let problem = match answer_on(device, seed) {
                Ok(found) => {
                    let at = (0..expected.len())
                        .find(|at| !(0.0..tolerance).contains(&(found[*at] - expected[*at]).abs()))?;
                    format!("number {at} is {}, not {}", found[at], expected[at])
                }
                Err(error) => error.to_string(),
            };
            Some((seed, format!("{seed} on {}: {problem}\n", device.info().name)))
        };
        let takes_it =
            |device: &&Device| !device.info().name.starts_with("webgpu") || function(seed).len() <= LONGEST_FOR_WEBGPU;
        devices.iter().filter(takes_it).filter_map(failure).collect()
    });
    if let Some(shortest) = failures.iter().map(|(seed, _)| function(*seed)).min_by_key(String::len) {
        panic!("{}the shortest is:\n{shortest}", failures.iter().map(|(_, problem)| &**problem).collect::<String>());
    }
}
