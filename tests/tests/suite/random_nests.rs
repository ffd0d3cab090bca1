//! Random loop nests against rustc, on each way that a device has to run them.

use crate::support::harness::{cranelift, cuda, open, run, tensor};
use crate::support::oracle::{KERNELS_PER_FILE, chosen_devices, for_each_seed, rustc, seeds};
use crate::support::random_nests::{ELEMENT, LENGTH, SIZE_NAMES, TYPES, element, nest};
use squall::{Device, Inputs, KernelFile, Tensor};
use std::collections::HashMap;

const DIGEST: &str = "|sum: u64, byte: u8| sum.wrapping_mul(1_000_003).wrapping_add(byte.into())";

fn digest(tensor: &Tensor) -> u64 {
    tensor.bytes().iter().fold(0, |sum: u64, byte| sum.wrapping_mul(1_000_003).wrapping_add((*byte).into()))
}

/// For each seed, a digest of each output.
fn answers(seeds: &[u64]) -> HashMap<u64, String> {
    let each = |write: &dyn Fn(&str) -> String| TYPES.map(write).concat();
    let scale = |ty: &str| if ty.starts_with('f') { "/ 7.0" } else { "" };
    let inputs =
        each(&|ty| format!("let in_{ty} = Vec::from_iter((0..{LENGTH}).map(|i| element(i) as {ty} {}));", scale(ty)));
    let outputs = each(&|ty| format!("let mut out_{ty} = in_{ty}.clone();"));
    let args = each(&|ty| format!("&in_{ty}, ")) + &each(&|ty| format!("&mut out_{ty}, "));
    let types = each(&|ty| format!("&[{ty}], ")) + &each(&|ty| format!("&mut [{ty}], "));
    let digests = each(&|ty| format!("out_{ty}.iter().flat_map(|x| x.to_le_bytes()).fold(0, digest), "));
    let answer = |seeds: &[u64]| {
        let kernels: Vec<_> = seeds.iter().map(|seed| (*seed, nest(*seed).text)).collect();
        let table: String =
            seeds.iter().map(|seed| format!("(seed{seed}::run as Run, {:?}),", nest(*seed).sizes)).collect();
        let main = format!(
            r#"type Run = fn(usize, usize, usize, usize, {types}) -> u32;
            let (element, digest) = ({ELEMENT}, {DIGEST});
            {inputs}
            for (run, [rows, columns, depth, radius]) in [{table}] {{
                {outputs}
                let total = run(rows, columns, depth, radius, {args});
                println!("{{:?}}", [{digests} total.to_le_bytes().into_iter().fold(0, digest)]);
            }}"#
        );
        let text =
            rustc(&kernels, &main).unwrap_or_else(|errors| panic!("the generator wrote invalid Rust:\n{errors}"));
        seeds.iter().copied().zip(text.lines().map(String::from)).collect::<Vec<_>>()
    };
    seeds.chunks(KERNELS_PER_FILE).flat_map(answer).collect()
}

fn arrays() -> [Tensor; 5] {
    fn of<T: squall::Element>(cast: fn(u32) -> T) -> Tensor {
        tensor(&Vec::from_iter((0..LENGTH).map(element).map(cast)))
    }
    [of(|x| x as u8), of(|x| x as i16), of(|x| x), of(|x| x as f32 / 7.0), of(|x| f64::from(x) / 7.0)]
}

fn answer_on(device: &Device, seed: u64, arrays: &[Tensor]) -> Result<String, squall::Error> {
    let nest = nest(seed);
    let mut inputs = Inputs::new();
    for (name, size) in SIZE_NAMES.into_iter().zip(nest.sizes) {
        inputs.expression(name, &size.to_string());
    }
    for (ty, array) in TYPES.into_iter().zip(arrays) {
        inputs.tensor(&format!("in_{ty}"), array.clone()).tensor(&format!("out_{ty}"), array.clone());
    }
    let kernel = KernelFile::new("random.rs", &nest.text).default_entry()?;
    let (outputs, _) = pollster::block_on(run(&kernel, &inputs, device))?;
    Ok(format!("{:?}", Vec::from_iter(outputs.iter().map(digest))))
}

#[test]
fn every_schedule_gives_rustcs_bits() {
    check(seeds(0..150), &["cpu", cranelift()]);
}

#[test]
fn every_layout_on_a_gpu_gives_rustcs_bits() {
    check(seeds(0..60), &[cuda(), "webgpu"]);
}

fn check(seeds: Vec<u64>, wanted: &[&str]) {
    let expected = answers(&seeds);
    let arrays = arrays();
    let names = chosen_devices().into_iter().filter(|name| wanted.contains(&name.as_str()));
    let devices: Vec<_> = names.map(|name| open(&name)).collect();
    let mut failures = for_each_seed(&seeds, |seed| {
        let failure = |device: &Device| {
            let found = answer_on(device, seed, &arrays).unwrap_or_else(|error| error.to_string());
            let meets_the_drivers_cap = device.info().is_software && found.contains("limit of 65,535 iterations");
            (found != expected[&seed] && !meets_the_drivers_cap).then(|| (seed, device.info().name.clone(), found))
        };
        devices.iter().filter_map(failure).collect()
    });
    failures.sort();
    if let Some((seed, _, found)) = failures.first() {
        let all: Vec<_> = failures.iter().map(|(seed, device, _)| format!("{seed} on {device}")).collect();
        let nest = nest(*seed);
        panic!(
            "these differ: {}\n{}{:?}\nexpected {}\nfound    {found}",
            all.join(", "),
            nest.text,
            nest.sizes,
            expected[seed]
        );
    }
}
