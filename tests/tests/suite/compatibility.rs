//! Runs `tests/compatibility`.

use crate::support::simulated_cuda::Simulator;
use serde_json::Value;
use squall::{Device, Error, KernelFile, PlanOptions, TaskGraph, Tunings};

#[expect(dead_code, reason = "its `main` is for the crate that is built on the packages")]
#[path = "../../compatibility/programs/molecules.rs"]
mod molecules;
#[path = "../../compatibility/programs/plans.rs"]
mod plans;

#[test]
fn released_programs_run() {
    molecules::check(concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/data/egfr").as_ref()).unwrap();
    plans::main().unwrap();
}

#[test]
fn stored_tunings_and_choices_open_whole() {
    let field = |text: &str, name: &str| serde_json::from_str::<Value>(text).unwrap()[name].take();
    let tunings = include_str!("../../compatibility/stored/tunings-1.json");
    assert_eq!(field(&Tunings::restore(tunings).unwrap().save(), "tunings"), field(tunings, "tunings"));
    let (choices, auto) = (include_str!("../../compatibility/stored/choices-1.json"), Device::auto(&[]).unwrap());
    auto.restore_choices(choices).unwrap();
    assert_eq!(field(&auto.save_choices().unwrap(), "choices"), field(choices, "choices"));
}

#[test]
fn a_stored_tuning_is_found_under_its_key() -> Result<(), Error> {
    let kernel =
        KernelFile::new("set.rs", "#[kernel] fn set(to: u32, x: &mut [u32]) { x[0] = to; }").default_entry()?;
    let mut graph = TaskGraph::new();
    let arguments = [graph.value(100_u32).untyped(), graph.array(&[0_u32; 5]).untyped()];
    graph.task(&kernel, &arguments)?;
    // The simulator describes itself alike on every machine.
    let stored = r#"{"format":1,"tunings":{"cuda-simulated/410e00ccef30e0f120a2619ddfcbbb26":{"workgroup_size":64}}}"#;
    let options = Tunings::restore(stored)?.recall(&graph, &Simulator::default().device(), PlanOptions::default());
    assert_eq!(options.workgroup_size, Some(64));
    Ok(())
}
