//! MMFF94 bond-stretch energy of a set of molecules, in kcal/mol.

use squall::prelude::*;

/// Converts md/Å to kcal/(mol·Å²).
const FORCE_UNIT: f64 = 143.9325;
/// The cubic stretch constant, in 1/Å.
const CUBIC: f64 = -2.0;

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[kernel]
pub fn bond_energies(
    positions: &[[f64; 3]],
    bonds: &[[u32; 2]],
    params: &[[f64; 2]],
    energies: &mut [f64],
) {
    for b in parallel(0..bonds.len()) {
        let [from, to] = bonds[b];
        let [stiffness, rest_length] = params[b];
        let dr = distance(positions[from as usize], positions[to as usize]) - rest_length;
        let anharmonic = 1.0 + CUBIC * dr + 7.0 / 12.0 * CUBIC * CUBIC * dr * dr;
        energies[b] = 0.5 * FORCE_UNIT * stiffness * dr * dr * anharmonic;
    }
}

#[kernel]
pub fn segment_sums(values: &[f64], offsets: &[u32], sums: &mut [f64]) {
    for (s, sum) in parallel(sums.iter_mut().enumerate()) {
        *sum = values[offsets[s] as usize..offsets[s + 1] as usize].iter().sum();
    }
}

/// The bonds of molecule `m` are `offsets[m]..offsets[m + 1]`.
#[graph]
pub fn molecule_energies(
    #[input(file("../data/egfr/positions.npy"))] positions: &[[f64; 3]],
    #[once]
    #[input(file("../data/egfr/bonds.npy"))]
    bonds: &[[u32; 2]],
    #[once]
    #[input(file("../data/egfr/params.npy"))]
    params: &[[f64; 2]],
    #[once]
    #[input(file("../data/egfr/offsets.npy"))]
    offsets: &[u32],
    #[input(zeros(offsets.len() - 1))] energies: &mut [f64],
) {
    let mut per_bond = vec![0.0; bonds.len()];
    bond_energies(positions, bonds, params, &mut per_bond);
    segment_sums(&per_bond, offsets, energies);
}
