//! What the runtime itself costs and saves: fusion, the overhead of an execution, streaming, and how they scale.

use squall::prelude::*;
use squall::{Benchmark, Device, Error, ExecutionPlan, PlanOptions, Slot, TaskGraph, Tensor};
use std::time::Instant;

#[kernel]
fn step(from: &[f32], to: &mut [f32]) {
    for i in parallel(0..to.len()) {
        to[i] = 0.5 * from[i] + 1.0;
    }
}

#[kernel]
fn add_index(x: &mut [u32]) -> u64 {
    let mut sum = 0;
    for i in parallel(0..x.len()) {
        x[i] += i as u32;
        sum += x[i] as u64;
    }
    sum
}

fn chain(tasks: usize, length: usize) -> Result<(TaskGraph, Slot), Error> {
    let mut graph = TaskGraph::new();
    let mut from = graph.array(&vec![3.0; length]);
    for task in 1..=tasks {
        let to = if task < tasks { graph.temporary(length) } else { graph.array(&vec![0.0; length]) };
        step::task(&mut graph, from, to)?;
        from = to;
    }
    Ok((graph, from.untyped()))
}

fn fusion(device: &Device) -> Result<(), Error> {
    let ((graph, result), mut apart) = (chain(5, 1 << 24)?, Benchmark::default());
    apart.options.fusion = false;
    let (fused, apart) =
        (Benchmark::default().measure(&graph, device, &[result])?, apart.measure(&graph, device, &[result])?);
    assert!(fused.results[0].bytes() == apart.results[0].bytes());
    let (fused, apart) = (fused.kernel.median, apart.kernel.median);
    println!(
        "Five element-wise tasks on 2²⁴ numbers: {apart:.2?} apart, {fused:.2?} fused, {:.1} times faster",
        apart.div_duration_f64(fused)
    );
    Ok(())
}

fn overhead(device: &Device) -> Result<(), Error> {
    let (mut plan, mut batches) = (ExecutionPlan::new(&chain(1, 16)?.0, device)?, Vec::new());
    for _ in 0..21 {
        let start = Instant::now();
        (0..1000).try_for_each(|_| plan.execute().map(drop))?;
        batches.push(start.elapsed() / 1000);
    }
    batches.sort();
    println!("A warm execution of one task on 16 numbers, copies included: {:.2?}", batches[10]);
    Ok(())
}

fn streaming(device: &Device, length: usize) -> Result<(), Error> {
    let (mut graph, mut options) = (TaskGraph::new(), PlanOptions::default());
    let x = graph.tensor(Tensor::full(1_u32, &[length])?).typed();
    let sum = add_index::task(&mut graph, x)?;
    options.workspace.maximum = Some(64 << 20);
    let mut plan = ExecutionPlan::with_options(&graph, device, options)?;
    drop(graph);
    let profile = plan.execute()?;
    assert_eq!(plan.value(sum)?, (1..=length as u64).sum::<u64>());
    assert!(plan.get(x)?.as_slice::<u32>().is_some_and(|numbers| numbers.iter().copied().eq(1..=length as u32)));
    let (time, mebibytes) = (profile.upload + profile.kernel + profile.download, |bytes: u64| bytes >> 20);
    println!(
        "{} MiB through a limit of 64: the right result in {time:.2?}, {} pieces, {} MiB on the device",
        mebibytes(4 * length as u64),
        profile.pieces,
        mebibytes(profile.workspace),
    );
    Ok(())
}

fn scaling(device: &Device) -> Result<(), Error> {
    let measure = |tasks, length| Benchmark::default().measure(&chain(tasks, length)?.0, device, &[]);
    let (usual, large) = (measure(5, 1 << 23)?, measure(5, 10 << 23)?);
    let (time, memory) = (
        large.total.median.div_duration_f64(usual.total.median),
        large.first.workspace as f64 / usual.first.workspace as f64,
    );
    println!("Ten times the 2²³ numbers: {time:.1} times the time, {memory:.1} times the memory");
    let (usual, large) = (measure(32, 1000)?, measure(320, 1000)?);
    let (time, compile) = (
        large.total.median.div_duration_f64(usual.total.median),
        large.first.compile.div_duration_f64(usual.first.compile),
    );
    println!("Ten times the 32 tasks: {time:.1} times the time, {compile:.1} times the compiling");
    Ok(())
}

fn main() -> Result<(), Error> {
    let name = std::env::args().nth(1).unwrap_or("cpu".into());
    let device = Device::open(&name)?;
    println!("{name}: {}", device.info().description);
    fusion(&device)?;
    overhead(&device)?;
    streaming(&device, (1 << 28) / 10)?;
    streaming(&device, 1 << 28)?;
    scaling(&device)
}
