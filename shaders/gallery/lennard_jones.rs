//! The Lennard-Jones energy of atoms in a periodic box. A cell list keeps each atom from visiting all the others.

use squall::prelude::*;

/// In units of σ. A cell is at least this wide, so every neighbour is in one of the 27 cells around.
const CUTOFF: f64 = 2.5;
const CELL_CAPACITY: usize = 64;

fn cell_of(position: Vec3<f64>, side: f64, cells: i32) -> [i32; 3] {
    (position * (cells as f64 / side)).to_array().map(|scaled| scaled as i32 % cells)
}

fn flat([x, y, z]: [i32; 3], cells: i32) -> usize {
    ((z.rem_euclid(cells) * cells + y.rem_euclid(cells)) * cells + x.rem_euclid(cells)) as usize
}

/// A cubic lattice, with each atom moved a little.
#[kernel]
pub fn place(per_side: usize, spacing: f64, jitter: &[Vec3<f64>], positions: &mut [Vec3<f64>]) {
    for i in parallel(0..positions.len()) {
        let site = Vec3::new(
            (i % per_side) as f64,
            (i / per_side % per_side) as f64,
            (i / per_side / per_side) as f64,
        );
        positions[i] = (site + jitter[i] * 0.2) * spacing;
    }
}

#[kernel]
pub fn sort_into_cells(
    positions: &[Vec3<f64>],
    side: f64,
    cells: i32,
    counts: &mut [u32],
    members: &mut [[u32; CELL_CAPACITY]],
) {
    for (i, &position) in parallel(positions.iter().enumerate()) {
        let cell = flat(cell_of(position, side, cells), cells);
        let slot = atomic_add(&mut counts[cell], 1);
        members[cell][slot as usize] = i as u32;
    }
}

#[kernel]
pub fn energy(
    positions: &[Vec3<f64>],
    side: f64,
    cells: i32,
    counts: &[u32],
    members: &[[u32; CELL_CAPACITY]],
) -> f64 {
    let mut total = 0.0;
    for i in parallel(0..positions.len()) {
        let [x, y, z] = cell_of(positions[i], side, cells);
        for around in 0..27 {
            let cell =
                flat([x + around % 3 - 1, y + around / 3 % 3 - 1, z + around / 9 - 1], cells);
            for &j in &members[cell][..counts[cell] as usize] {
                let d = positions[j as usize] - positions[i];
                let squared = (d - (d / side).round() * side).length_squared();
                if j as usize > i && squared < CUTOFF * CUTOFF {
                    let sixth = squared.powi(-3);
                    total += 4.0 * sixth * (sixth - 1.0);
                }
            }
        }
    }
    total
}

#[graph]
pub fn lennard_jones(
    #[input(16)] per_side: usize,
    #[input(1.1)] spacing: f64,
    #[input(uniform(per_side.pow(3), 3))] jitter: &[Vec3<f64>],
    #[input(zeros(jitter.len(), 3))] positions: &mut [Vec3<f64>],
) -> f64 {
    let side = per_side as f64 * spacing;
    let cells = (side / CUTOFF) as i32;
    assert!(cells >= 3, "the box must be three cutoffs wide, but is {side}");
    let mut counts = vec![0; cells.pow(3) as usize];
    let mut members = vec![[0; CELL_CAPACITY]; counts.len()];
    place(per_side, spacing, jitter, positions);
    sort_into_cells(positions, side, cells, &mut counts, &mut members);
    energy(positions, side, cells, &counts, &members)
}
