//! Two tasks on the fastest device that this machine has, and where their time went.

use squall::prelude::*;
use squall::{Device, ExecutionPlan, TaskGraph};

#[kernel]
fn square(x: &[f64], squares: &mut [f64]) {
    for i in parallel(0..x.len()) {
        squares[i] = x[i] * x[i];
    }
}

#[kernel]
fn sum(x: &[f64]) -> f64 {
    let mut sum = 0.0;
    for value in parallel(x) {
        sum += value;
    }
    sum
}

fn main() -> Result<(), squall::Error> {
    let mut graph = TaskGraph::new();
    let (x, squares) = (graph.array(&[1.0, 2.0, 3.0]), graph.temporary(3));
    square::task(&mut graph, x, squares)?;
    let total = sum::task(&mut graph, squares)?;

    let mut plan = ExecutionPlan::new(&graph, &Device::open("auto")?)?;
    plan.profile_tasks(|_| {});
    let profile = plan.execute()?;
    assert_eq!(plan.value(total)?, 14.0);
    println!("{}\n{profile}", plan.explain_choice().unwrap_or_default());
    Ok(())
}
