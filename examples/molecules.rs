//! A kernel file that is read at run time, with its data from files, checked against RDKit.

use squall::{Device, ExecutionPlan, Inputs, KernelFile, TaskGraph, Tolerance, files};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shaders = concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders");
    let path = format!("{shaders}/gallery/bond_stretch.rs");
    let kernel = KernelFile::load(&path)?.default_entry()?;

    let mut graph = TaskGraph::new();
    let call = graph.call(&kernel, Inputs::new().files(|path| files::load(path, None)))?;
    let mut plan = ExecutionPlan::new(&graph, &Device::open("auto")?)?;
    plan.execute()?;

    let (energies, expected) =
        (plan.get(call.outputs[0].1)?, files::load(format!("{shaders}/data/egfr/expected.npy"), None)?);
    assert!(Tolerance::default().compare(&expected, energies).is_none());
    println!("{energies}");
    Ok(())
}
