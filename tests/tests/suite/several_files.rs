//! A kernel in a crate, with a module in a file of its own and a struct of slices.

mod terms;

use squall::prelude::*;
use squall::{Device, ExecutionPlan, TaskGraph};

#[cfg(test)]
const SIGN: f64 = 1.0;
#[cfg(not(test))]
const SIGN: f64 = -1.0;

#[kernel]
fn stretch_energy(molecule: &terms::Molecule, scale: f64) -> f64 {
    SIGN * scale * parallel(molecule.bonds).map(|bond| molecule.stretch(*bond)).sum::<f64>()
}

#[test]
fn a_task_takes_the_fields_and_has_rustcs_configuration() {
    let molecule = terms::Molecule { positions: &[0.0, 2.0, 5.0], bonds: &[[0, 1], [1, 2]] };
    let mut graph = TaskGraph::new();
    let positions = graph.array(molecule.positions);
    let bonds = graph.array(molecule.bonds);
    let scale = graph.value(0.5);
    let energy = stretch_energy::task(&mut graph, positions, bonds, scale).unwrap();
    let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu").unwrap()).unwrap();
    plan.execute().unwrap();
    assert_eq!(plan.get(energy).unwrap().to_vec::<f64>().unwrap(), [stretch_energy(&molecule, 0.5)]);
}
