//! Kernels whose iterations may meet, each beside the forms that an expert would write instead.

use squall::prelude::*;

const BINS: usize = 256;
const PARTS: usize = 2;

#[kernel]
pub fn permute(to: &[u32], x: &[f32], out: &mut [f32]) {
    for i in parallel(0..x.len()) {
        out[to[i] as usize] = x[i];
    }
}

#[kernel(unchecked_races)]
pub fn permute_unchecked(to: &[u32], x: &[f32], out: &mut [f32]) {
    for i in parallel(0..x.len()) {
        out[to[i] as usize] = x[i];
    }
}

fn bin(sample: f32) -> usize {
    ((sample * BINS as f32) as usize).min(BINS - 1)
}

#[kernel]
pub fn histogram(samples: &[f32], counts: &mut [u32]) {
    for i in parallel(0..samples.len()) {
        counts[bin(samples[i])] += 1;
    }
}

#[kernel]
pub fn histogram_by_atomics(samples: &[f32], counts: &mut [u32]) {
    for i in parallel(0..samples.len()) {
        atomic_add(&mut counts[bin(samples[i])], 1);
    }
}

#[kernel]
pub fn histogram_in_parts(samples: &[f32], counts: &mut [u32]) {
    let share = samples.len().div_ceil(64);
    for part in workgroups(0..64) {
        let mut own = [0; BINS];
        for i in part * share..(part * share + share).min(samples.len()) {
            own[bin(samples[i])] += 1;
        }
        for k in 0..BINS {
            atomic_add(&mut counts[k], own[k]);
        }
    }
}

/// That of a spring of length one, on the first of its ends.
fn pull(first: Vec3<f64>, second: Vec3<f64>) -> Vec3<f64> {
    let apart = second - first;
    apart * (1.0 - 1.0 / apart.length())
}

#[kernel]
pub fn forces(positions: &[Vec3<f64>], pairs: &[[u32; 2]], forces: &mut [Vec3<f64>]) {
    for i in parallel(0..pairs.len()) {
        let [a, b] = [pairs[i][0] as usize, pairs[i][1] as usize];
        let force = pull(positions[a], positions[b]);
        forces[a] += force;
        forces[b] -= force;
    }
}

#[graph]
pub fn forces_in_parts(positions: &[Vec3<f64>], pairs: &[[u32; 2]], forces: &mut [Vec3<f64>]) {
    let atoms = positions.len();
    let share = pairs.len().div_ceil(PARTS);
    let mut copies = vec![Vec3::ZERO; PARTS * atoms];
    for part in workgroups(0..PARTS) {
        for i in part * share..(part * share + share).min(pairs.len()) {
            let [a, b] = [pairs[i][0] as usize, pairs[i][1] as usize];
            let force = pull(positions[a], positions[b]);
            copies[part * atoms + a] += force;
            copies[part * atoms + b] -= force;
        }
    }
    for atom in parallel(0..atoms) {
        for part in 0..PARTS {
            forces[atom] += copies[part * atoms + atom];
        }
    }
}

/// The neighbours of an atom lie from its start to the next one's, so each pair is there twice.
#[kernel]
pub fn forces_by_atom(positions: &[Vec3<f64>], starts: &[u32], neighbours: &[u32], forces: &mut [Vec3<f64>]) {
    for atom in parallel(0..positions.len()) {
        let mut sum = Vec3::ZERO;
        for k in starts[atom] as usize..starts[atom + 1] as usize {
            sum += pull(positions[atom], positions[neighbours[k] as usize]);
        }
        forces[atom] += sum;
    }
}
