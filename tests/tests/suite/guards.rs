//! What is proved of a launch, what guards the rest gets, and how those behave at a device's limits.

use crate::support::harness::{devices, items, open, tensor};
use squall::{Device, Error, ExecutionPlan, Inputs, KernelFile, PlanOptions, TaskGraph, Tensor};

struct Run {
    outputs: Vec<Tensor>,
    /// `LINE: MESSAGE`
    explained: Vec<String>,
}

fn run(text: &str, inputs: &Inputs, device: &Device, options: PlanOptions) -> Result<Run, Error> {
    let kernel = KernelFile::new("case.rs", &format!("use squall::prelude::*; {text}")).default_entry()?;
    let mut graph = TaskGraph::new();
    let call = graph.call(&kernel, inputs)?;
    let mut plan = ExecutionPlan::with_options(&graph, device, options)?;
    plan.execute()?;
    let outputs = call.outputs.iter().map(|(_, slot)| plan.get(*slot).cloned()).collect::<Result<_, _>>()?;
    let explained = plan.explain().iter().map(|note| format!("{}: {}", note.line, note.message)).collect();
    Ok(Run { outputs, explained })
}

fn explained(text: &str, device: &str) -> Vec<String> {
    run(text, &Inputs::new(), &open(device), PlanOptions::default()).unwrap().explained
}

const SCATTER: &str = "#[kernel] fn f(to: &[u32], x: &[u32], out: &mut [u32]) {
    for i in parallel(0..to.len()) {
        let old = out[to[i] as usize];
        out[to[i] as usize] = 2 * old + x[i];
    }
}";

fn scatter_inputs(to: &[u32]) -> Inputs {
    let mut inputs = Inputs::new();
    inputs.tensor("to", tensor(to)).expression("x", "arange(to.len())").expression("out", "full(1, to.len())");
    inputs
}

#[test]
fn each_verdict_is_given_by_its_line() {
    let text =
        "#[kernel] fn f(#[input(9)] n: usize, #[input(arange(81))] at: &[u32], #[input(zeros(81))] a: &mut [u32],
            #[input(zeros(81))] b: &mut [u32], #[input(zeros(81))] c: &mut [f64], #[input(zeros(9))] d: &mut [u64]) {
        for i in parallel(0..n) {
            a[i * n + 3] = 1; a[i * n + 4] = 2;
            b[at[i] as usize] = i as u32;
            c[i / 2] += 1.0;
            d[i] = (i * 5_000_000_000 % 7) as u64;
        }
    }";
    for (device, reduction) in
        [("cpu", "in place, by one thread"), ("webgpu-baseline", "listed by element, then applied by each one's owner")]
    {
        let found = explained(text, device);
        for wanted in [
            "4: no race on `a`: proved at the launch",
            "4: within bounds: proved at the launch",
            "5: no race on `b`: checked as it runs",
            "5: within bounds: checked as it runs",
            &format!("6: a reduction into `c`: {reduction}"),
            "7: no race on `d`: proved when compiling",
            "7: integers that may pass 32 bits: computed in 64 bits",
        ] {
            assert!(found.iter().any(|line| line == wanted), "no `{wanted}` on {device} in {found:#?}");
        }
        assert!(!found.iter().any(|line| line.starts_with("4: integers")), "{found:#?}");
    }
}

#[test]
fn only_the_attribute_turns_the_check_off() {
    let text = |attribute: &str| {
        format!(
            "{attribute} fn f(#[input(zeros(9))] a: &mut [u32]) {{ for i in parallel(0..90) {{ a[i % 9] = i as u32; }} }}"
        )
    };
    for device in ["cpu", "webgpu"] {
        assert!(run(&text("#[kernel]"), &Inputs::new(), &open(device), PlanOptions::default()).is_err());
        let found = explained(&text("#[kernel(unchecked_races)]"), device);
        assert!(found.contains(&"1: no race on `a`: not checked, because of `unchecked_races`".into()), "{found:#?}");
    }
}

#[test]
fn a_race_names_both_lines_and_leaves_the_tensors_alone() {
    for device in devices() {
        let error =
            run(SCATTER, &scatter_inputs(&[0, 1, 2, 1]), &device, PlanOptions::default()).err().unwrap().to_string();
        for wanted in ["a race on `out`", "3 |", "4 |", "write to a second"] {
            assert!(error.contains(wanted), "no `{wanted}` on {} in\n{error}", device.info().name);
        }
    }
}

#[test]
fn marks_that_do_not_fit_are_checked_a_window_at_a_time() {
    let count = 20_000;
    let mut to: Vec<u32> = (0..count).map(|i| i * 7 % count).collect();
    let mut expected = vec![0; count as usize];
    to.iter().zip(0..).for_each(|(to, x)| expected[*to as usize] = 2 + x);
    let mut options = PlanOptions::default();
    options.workspace.maximum = Some(512 << 10);
    for device in devices() {
        assert_eq!(items::<u32>(&run(SCATTER, &scatter_inputs(&to), &device, options).unwrap().outputs[0]), expected);
    }
    // Both go to the last element, which is in the last window.
    to[5] = count - 1;
    for device in devices() {
        let error = run(SCATTER, &scatter_inputs(&to), &device, options).err().unwrap().to_string();
        assert!(error.contains("a race on `out`"), "{error}");
    }
}

#[test]
fn a_sum_of_floats_in_private_copies_repeats_and_is_right() {
    let text = "#[kernel] fn f(at: &[u32], x: &[f32], #[input(full(0.5, 64))] sums: &mut [f32]) {
        for i in parallel(0..at.len()) { sums[at[i] as usize] += x[i]; sums[63 - at[i] as usize] -= x[i] * 0.25; }
    }";
    let at: Vec<u32> = (0..1_000_000_u32).map(|i| i.wrapping_mul(2_654_435_761) >> 26).collect();
    let x: Vec<f32> = (0..at.len()).map(|i| (i % 1000) as f32 / 999.0).collect();
    let mut expected = [0.5; 64];
    for (at, x) in at.iter().zip(&x) {
        expected[*at as usize] += f64::from(*x);
        expected[63 - *at as usize] -= f64::from(*x) * 0.25;
    }
    let mut inputs = Inputs::new();
    inputs.tensor("at", tensor(&at)).tensor("x", tensor(&x));
    let sums = || run(text, &inputs, &open("cpu"), PlanOptions::default()).unwrap();
    let first = sums();
    assert!(first.explained.iter().any(|line| line.contains("private copies")), "{:#?}", first.explained);
    for (found, expected) in items::<f32>(&first.outputs[0]).into_iter().zip(expected) {
        assert!((f64::from(found) / expected - 1.0).abs() < 1e-5, "{found} for {expected}");
    }
    (0..5).for_each(|_| assert_eq!(sums().outputs[0].bytes(), first.outputs[0].bytes()));
}

#[test]
fn the_plans_option_makes_every_kernel_exact() {
    let text =
        "#[kernel] fn f(x: &[f32], y: &mut [f32]) { for i in parallel(0..x.len()) { y[i] = x[i] * x[i] - y[i]; } }";
    let x: Vec<f32> = (1..100).map(|i| 1.0 + i as f32 / 4099.0).collect();
    let mut inputs = Inputs::new();
    inputs.tensor("x", tensor(&x)).tensor("y", tensor(&Vec::from_iter(x.iter().map(|x| x * x))));
    let mut options = PlanOptions::default();
    options.exact = true;
    for device in devices() {
        assert_eq!(
            items::<f32>(&run(text, &inputs, &device, options).unwrap().outputs[0]),
            [0.0; 99],
            "{}",
            device.info().name
        );
    }
}

#[test]
fn local_arrays_that_together_pass_a_browsers_limit_share_their_memory() {
    let text = "fn scratch(k: usize) -> u32 { let mut table = [0; 2048]; table[k % 2048] += 1; table[k / 2 % 2048] }
        #[kernel] fn f(x: &mut [u32]) {
            for i in parallel(0..x.len()) { x[i] = scratch(i) + scratch(i + 1) + scratch(i + 2) + scratch(i + 3) + scratch(i + 4); }
        }";
    let file = KernelFile::new("case.rs", &format!("use squall::prelude::*; {text}"));
    let wgsl = file.default_entry().unwrap().emit(squall::Target::Wgsl).unwrap();
    assert_eq!(wgsl.matches(", 2048>").count(), 1, "{wgsl}");
}
