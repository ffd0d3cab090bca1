//! `operator-driver FOLDER DEVICE` runs the cases that `tests/outside/operators.py` has left in the folder.

#[path = "tests/suite/support/native.rs"]
mod native;
#[path = "tests/suite/support/simulated_cuda.rs"]
mod simulated_cuda;

use serde_json::Value;
use squall::{ExecutionPlan, Slot, TaskGraph, files};
use squall_shaders::operators::by_name;
use std::path::Path;

fn main() {
    let [_, folder, name] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("a folder and a device are needed")
    };
    let (folder, device) = (
        Path::new(folder),
        match &**name {
            "cranelift" => native::open(native::cranelift()),
            "cuda" => native::open(native::cuda()),
            other => native::open(other),
        },
    );
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    for (number, case) in cases.iter().enumerate() {
        let run = || {
            let mut graph = TaskGraph::new();
            let input = |position| {
                files::load(folder.join(format!("{number}-{position}.npy")), None).map(|own| graph.tensor(own))
            };
            let inputs = (0..case["inputs"].as_u64().unwrap()).map(input).collect::<Result<Vec<_>, _>>()?;
            let operator = case["operator"].as_str().unwrap();
            let mut outputs = by_name::apply_to_slots(&mut graph, operator, &inputs, case)?;
            outputs.extend(by_name::changed_operand(operator).map(|position| inputs[position]));
            outputs.iter().try_for_each(|slot| graph.output(*slot))?;
            let mut plan = ExecutionPlan::new(&graph, &device)?;
            // The second execution finds the first's leavings in every temporary.
            plan.warm_up()?;
            plan.execute()?;
            let save = |(position, slot): (usize, &Slot)| {
                files::save(folder.join(format!("{number}-{name}-{position}.npy")), &[("", plan.get(*slot)?)])
            };
            outputs.iter().enumerate().try_for_each(save)
        };
        if let Err(error) = run() {
            std::fs::write(folder.join(format!("{number}-{name}.txt")), error.to_string()).unwrap();
        }
    }
}
