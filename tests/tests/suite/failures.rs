//! What is reported when a kernel fails, prints too much, or its device gives up.

use crate::support::harness::{devices, run};
use squall::internal::Mishaps;
use squall::{Device, Error, ExecutionPlan, Inputs, KernelFile, TaskGraph, Tensor};

fn plan(source: &str, device: &Device) -> Result<(ExecutionPlan, squall::Call), Error> {
    let mut graph = TaskGraph::new();
    let call = graph.call(&KernelFile::new("test.rs", source).default_entry()?, &Inputs::new())?;
    Ok((ExecutionPlan::new(&graph, device)?, call))
}

#[test]
fn nothing_after_a_failed_assertion_hangs_prints_or_takes_its_place() -> Result<(), Error> {
    let endless = "let mut n = x[999]; while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; out[0] += 1; }";
    for later in [
        // It could be fused with the assertion, and fails in an earlier iteration.
        "for i in parallel(0..x.len()) { out[i] = 7 / (x[i] - 999); }",
        "for i in parallel(0..x.len()) { for k in 0..x[999] as u64 - 1 { out[i] = out[i] * 3 + k as u32; } }",
        r#"for i in parallel(0..x.len()) { println!("{i}"); }"#,
        "out[0] = 7 / x[999];",
        endless,
        "let mut left = zero; while left != 1 { left /= 2; } out[0] = left;",
    ] {
        let source = format!(
            r#"#[kernel] fn fill(x: &mut [u32]) {{ for i in parallel(0..x.len()) {{ x[i] = 999 - i as u32; }} }}
            #[kernel] fn check(x: &[u32]) {{ for i in parallel(0..x.len()) {{ assert!(x[i] > 0, "no zeros"); }} }}
            #[kernel] fn later(zero: u32, x: &[u32], out: &mut [u32]) {{ {later} }}
            #[graph] fn all(
                #[input(0)] zero: u32, #[input(zeros(1000))] x: &mut [u32], #[input(zeros(1000))] out: &mut [u32],
            ) {{ fill(x); check(x); later(zero, x, out); }}"#
        );
        for device in devices() {
            let (mut plan, _) = plan(&source, &device)?;
            let error = plan.execute().unwrap_err().to_string();
            assert!(error.contains("no zeros") && plan.printed().is_empty(), "{device:?}: {later}\n{error}");
        }
    }
    Ok(())
}

#[test]
fn of_too_many_prints_the_first_are_kept() -> Result<(), Error> {
    let source = r#"#[kernel] fn chatter(#[input(zeros(90000))] runs: &mut [u32]) {
        for i in parallel(0..runs.len() as u32) {
            runs[i as usize] += 1;
            if i >= 20_000 { for k in 0..2 { println!("{}", 2 * i + k); } }
        }
        println!("{}", 0);
    }"#;
    let kernel = KernelFile::new("test.rs", source).default_entry()?;
    for device in devices() {
        let (outputs, printed) = pollster::block_on(run(&kernel, &Inputs::new(), &device))?;
        let numbers = printed.lines().map_while(|line| line.parse::<u32>().ok());
        assert!(numbers.eq((40_000..).take(36_408)), "{device:?}");
        assert!(printed.ends_with("only the first 36408 prints are kept\n"), "{device:?}");
        assert!(outputs[0].values().all(|runs| runs == 1.0), "{device:?}");
    }
    Ok(())
}

const INCREMENT: &str =
    "#[kernel] fn f(#[input([1, 2, 3])] x: &mut [u32]) { for i in parallel(0..x.len()) { x[i] += 1; } }";

#[test]
fn work_that_the_system_has_dropped_is_no_success() -> Result<(), Error> {
    let mishaps = pollster::block_on(Mishaps::open())?;
    let (mut plan, call) = plan(INCREMENT, &mishaps.device())?;
    plan.execute()?;
    mishaps.drop_next_submission();
    assert!(plan.execute().unwrap_err().to_string().contains("ended a launch early"));
    plan.execute()?;
    assert_eq!(plan.get(call.outputs[0].1)?.to_vec::<u32>()?, [3, 4, 5]);
    Ok(())
}

#[test]
fn a_lost_device_says_so() -> Result<(), Error> {
    let mishaps = pollster::block_on(Mishaps::open())?;
    let device = mishaps.device();
    let (mut plan, _) = plan(INCREMENT, &device)?;
    plan.execute()?;
    assert!(!device.is_lost());
    mishaps.lose_device();
    assert!(matches!(plan.execute(), Err(Error::Device(_))) && device.is_lost());
    Ok(())
}

#[test]
fn an_array_larger_than_one_copy_arrives_whole() -> Result<(), Error> {
    let numbers = Vec::from_iter(0..(17 << 20) + 3_u32);
    let source = "#[kernel] fn f(x: &mut [u32]) { x[0] = x[x.len() - 1]; }";
    let mut inputs = Inputs::new();
    inputs.tensor("x", Tensor::from_vec(numbers.clone(), &[numbers.len()])?);
    let kernel = KernelFile::new("test.rs", source).default_entry()?;
    let (outputs, _) = pollster::block_on(run(&kernel, &inputs, &Device::open("webgpu-baseline")?))?;
    let found = outputs[0].as_slice::<u32>().unwrap();
    assert!(found[0] == numbers[numbers.len() - 1] && found[1..] == numbers[1..]);
    Ok(())
}
