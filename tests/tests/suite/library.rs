//! The library, as a host program uses it.

use crate::support::harness::{devices, run, tensor};
use squall::prelude::*;
use squall::{Device, Error, ExecutionPlan, Inputs, KernelFile, TaskGraph, Tensor};

#[kernel]
fn add(amount: f32, x: &mut [f32]) {
    for i in parallel(0..x.len()) {
        x[i] += amount;
    }
}

#[kernel]
fn sum(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in parallel(0..x.len()) {
        sum += x[i];
    }
    sum
}

#[kernel]
fn gather(indices: &[u32], from: &[f32], to: &mut [f32]) {
    for i in parallel(0..to.len()) {
        to[i] += from[indices[i] as usize];
    }
}

#[kernel]
fn dot(x: &[f32], y: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in parallel(0..x.len()) {
        sum += x[i] * y[i];
    }
    sum
}

fn run_text(source: &str, inputs: &Inputs, device: &Device) -> Result<Vec<Tensor>, Error> {
    let kernel = KernelFile::new("test.rs", source).default_entry()?;
    pollster::block_on(run(&kernel, inputs, device)).map(|(outputs, _)| outputs)
}

#[test]
fn a_kernel_stays_a_plain_function() {
    assert_eq!(sum(&[1.0, 2.5]), 3.5);
}

#[test]
fn a_returned_value_feeds_the_next_task_and_executions_feed_each_other() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let x = graph.array(&[1.0, 2.0]);
        let total = sum::task(&mut graph, x)?;
        add::task(&mut graph, total, x)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        let (first, second) = (plan.execute()?, plan.execute()?);
        assert_eq!((plan.array(x)?, plan.value(total)?), (vec![13.0, 14.0], 9.0));
        assert!(!first.compile.is_zero() && second.compile.is_zero());
        assert_eq!((second.launches, second.readbacks), (3, 1), "only the result is read back");

        plan.set(x, tensor(&[1.0_f64; 100]))?;
        assert!(plan.execute()?.compile.is_zero(), "a new length compiles nothing");
        assert_eq!(plan.array(x)?, [101.0; 100]);
    }
    Ok(())
}

#[test]
fn after_a_fault_the_data_is_as_it_was_and_the_plan_runs_again() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let (indices, from, to) = (graph.array(&[1, 0]), graph.array(&[10.0, 20.0]), graph.array(&[0.0; 2]));
        graph.once(to)?;
        gather::task(&mut graph, indices, from, to)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        plan.execute()?;
        plan.set(indices, tensor(&[0_u32, 2]))?;
        let error = plan.execute().unwrap_err();
        assert!(error.to_string().contains("the length is 2 but the index is 2, in the iteration i = 1"), "{error}");
        assert_eq!(plan.array(to)?, [20.0, 10.0]);
        plan.set(indices, tensor(&[0_u32, 0]))?;
        plan.execute()?;
        assert_eq!(plan.array(to)?, [30.0, 20.0]);
    }
    Ok(())
}

#[test]
fn a_check_that_one_launch_did_not_need_is_there_for_the_next() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let (x, y) = (graph.array(&[1.0; 100]), graph.array(&[2.0; 100]));
        dot::task(&mut graph, x, y)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        plan.execute()?;
        plan.set(y, tensor(&[2.0_f32; 99]))?;
        assert!(plan.execute().unwrap_err().to_string().contains("the length is 99 but the index is 99"));
    }
    Ok(())
}

#[test]
fn one_tensor_may_be_two_parameters_only_if_both_read() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let (indices, x) = (graph.array(&[0, 1]), graph.array(&[3.0, 4.0]));
        assert!(
            gather::task(&mut graph, indices, x, x).unwrap_err().to_string().contains("`from` and `to` are one tensor")
        );
        let square = dot::task(&mut graph, x, x)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        plan.execute()?;
        assert_eq!(plan.value(square)?, 25.0);
    }
    Ok(())
}

#[test]
fn a_long_sum_is_accurate_and_repeats_bit_for_bit() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let (hundreds, fractions) = (graph.array(&vec![100.0; 1_000_000]), graph.array(&vec![0.1; 100_003]));
        let totals = [sum::task(&mut graph, hundreds)?, sum::task(&mut graph, fractions)?];
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        plan.execute()?;
        assert!((plan.value(totals[0])? / 1e8 - 1.0).abs() < 1e-6);
        let first = plan.value(totals[1])?;
        plan.execute()?;
        assert_eq!(plan.value(totals[1])?.to_bits(), first.to_bits());
    }
    Ok(())
}

#[test]
fn more_iterations_than_one_dispatch_holds_all_run() -> Result<(), Error> {
    let source = "#[kernel] fn count(#[input(zeros(65535 * 256 + 1))] a: &mut [u8]) { for i in parallel(0..a.len()) { a[i] += 1; } }";
    for device in devices().skip(1) {
        assert!(run_text(source, &Inputs::new(), &device)?[0].bytes().iter().all(|byte| *byte == 1));
    }
    Ok(())
}

#[test]
fn a_graph_reads_back_once_for_each_branch_on_device_data() -> Result<(), Error> {
    let mut graph = TaskGraph::new();
    let call = graph.call(&crate::cases::graphs_until_converged.kernel(), &Inputs::new())?;
    let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu")?)?;
    let readbacks = plan.execute()?.readbacks;
    assert_eq!(readbacks, u64::from(plan.value(call.outputs[1].1.typed::<u32>())?));
    Ok(())
}

#[test]
fn the_checker_can_stop_at_the_first_nan() -> Result<(), Error> {
    let source =
        "#[kernel] fn roots(#[input([4, -1])] x: &mut [f64]) { for i in parallel(0..2) { x[i] = x[i].sqrt(); } }";
    let mut graph = TaskGraph::new();
    graph.call(&KernelFile::new("test.rs", source).default_entry()?, &Inputs::new())?;
    let mut plan = ExecutionPlan::new(&graph, &Device::open("reference")?)?;
    plan.stop_at_nan()?;
    assert!(plan.execute().unwrap_err().to_string().contains("sqrt(-1.0) is NaN, in the iteration i = 1"));
    Ok(())
}

#[test]
fn inputs_that_do_not_fit_are_refused_by_name() -> Result<(), Error> {
    let kernel = KernelFile::new("test.rs", "#[kernel] fn f(n: u8, points: &[[f32; 3]]) {}").default_entry()?;
    let resolve = |n, points| Inputs::new().expression("n", n).expression("points", points).resolve(&kernel);
    assert_eq!(resolve("2 + 3", "zeros(n, 2, 3)")?[1].shape(), [5, 2, 3]);
    assert_eq!(resolve("4", "zeros(n)")?[1].shape(), [4, 3]);
    for (n, points, complaint) in [
        ("256", "zeros(1)", "`n: u8`: 256 is not a value of `u8`"),
        ("1.5", "zeros(1)", "1.5 is not a value of `u8`"),
        ("[1, 2]", "zeros(1)", "takes one value"),
        ("1", "zeros(3, 2)", "`points: &[[f32; 3]]`: its shape must end in [3]"),
        ("1", "zeros(1 << 40)", "over the limit"),
        ("1", "zeros(1 / 0)", "cannot compute"),
        ("1", "file(\"points.npy\")", "files cannot be read here"),
    ] {
        let error = resolve(n, points).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    Ok(())
}

#[test]
fn the_generator_is_threefry() {
    // The known answer of Random123 for a zero key and counter.
    assert_eq!(Random::new(0, 0).next_u64(), 0x99ba_4efe_6b20_0159);
}
