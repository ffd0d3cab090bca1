//! Minimises the MMFF94 energies of many molecules at once. Only the energy is written out: Squall
//! derives the forces, and each molecule has an L-BFGS optimiser of its own.
//!
//! Lengths are in ångströms, angles in radians and energies in kcal/mol. `examples/force_field.py`
//! makes the inputs from an SDF file, and folds the units into the force constants.

use squall::prelude::*;

type Point = Vec3<f64>;

/// The steps that L-BFGS remembers.
const MEMORY: usize = 12;
/// The furthest that a coordinate moves in one step.
const LONGEST_STEP: f64 = 0.25;
/// The model of the Hessian is this stiff in every direction, and is made anew so often.
const LEAST_STIFFNESS: f32 = 2.0;
const ROUNDS_PER_MODEL: usize = 12;

// The columns of `starts`. Molecule `m` has the rows from `starts[m]` to `starts[m + 1]`.
const ATOMS: usize = 0;
const BONDS: usize = 1;
const ANGLES: usize = 2;
const PLANES: usize = 3;
const TORSIONS: usize = 4;
const PAIRS: usize = 5;

pub struct Molecules<'a> {
    starts: &'a [[u32; 6]],
    /// The bonds, angles, out-of-plane bends and torsions.
    bonded_atoms: &'a [[u32; 4]],
    bonded_params: &'a [[f64; 7]],
    /// The atoms that are three or more bonds apart.
    pair_atoms: &'a [[u32; 2]],
    pair_params: &'a [[f64; 3]],
    /// The most rows that one molecule has, for each column.
    most: [usize; 6],
}

impl Molecules<'_> {
    fn rows(&self, molecule: usize, column: usize) -> std::ops::Range<usize> {
        self.starts[molecule][column] as usize..self.starts[molecule + 1][column] as usize
    }
}

fn cosine<T: Float>(u: Vec3<T>, v: Vec3<T>) -> T {
    (u.dot(v) / (u.length_squared() * v.length_squared()).sqrt()).clamp(-T::ONE, T::ONE)
}

fn bond([a, b, ..]: [Point; 4], [stiffness, rest, ..]: [f64; 7]) -> f64 {
    let longer = a.distance(b) - rest;
    stiffness * longer * longer * (1.0 + longer * (7.0 / 3.0 * longer - 2.0))
}

/// With its coupling to the two bonds' lengths.
fn angle([a, centre, b, _]: [Point; 4], params: [f64; 7]) -> f64 {
    let [stiffness, rest, is_linear, coupling_a, coupling_b, rest_a, rest_b] = params;
    let cos = cosine(a - centre, b - centre);
    if is_linear != 0.0 {
        return 2.0 * stiffness * (1.0 + cos);
    }
    let wider = cos.acos() - rest;
    let stretch =
        coupling_a * (a.distance(centre) - rest_a) + coupling_b * (b.distance(centre) - rest_b);
    wider * (stiffness * wider * (1.0 - 0.4 * wider) + stretch)
}

fn plane([a, centre, b, out]: [Point; 4], [stiffness, ..]: [f64; 7]) -> f64 {
    stiffness * cosine((a - centre).cross(b - centre), out - centre).asin().powi(2)
}

/// A cubic in the cosine of the dihedral angle.
fn torsion([a, b, c, d]: [Point; 4], [c0, c1, c2, c3, ..]: [f64; 7]) -> f64 {
    let cos = cosine((b - a).cross(c - b), (c - b).cross(d - c));
    c0 + cos * (c1 + cos * (c2 + cos * c3))
}

/// The buffered 14-7 potential, and Coulomb's.
fn pair([a, b]: [Point; 2], [inverse_radius, depth, charges]: [f64; 3]) -> f64 {
    let distance = a.distance(b);
    let scaled = distance * inverse_radius;
    let van_der_waals = (1.07 / (scaled + 0.07)).powi(7) * (1.12 / (scaled.powi(7) + 0.12) - 2.0);
    depth * van_der_waals + charges / (distance + 0.05)
}

/// Adds each chosen molecule's energy to `energies`, and gives their sum.
#[kernel]
#[gradient(energy_and_slopes, positions)]
pub fn energy(positions: &[Point], all: &Molecules, chosen: &[u32], energies: &mut [f64]) -> f64 {
    let point = |atom: u32| positions[atom as usize];
    let mut total = 0.0;
    macro_rules! add {
        ($column:expr, $term:ident, $atoms:ident, $params:ident) => {
            for place in parallel(0..chosen.len()) {
                for number in parallel(0..all.most[$column]) {
                    let molecule = chosen[place] as usize;
                    let rows = all.rows(molecule, $column);
                    let row = rows.start + number;
                    if row < rows.end {
                        let term = $term(all.$atoms[row].map(point), all.$params[row]);
                        energies[molecule] += term;
                        total += term;
                    }
                }
            }
        };
    }
    add!(BONDS, bond, bonded_atoms, bonded_params);
    add!(ANGLES, angle, bonded_atoms, bonded_params);
    add!(PLANES, plane, bonded_atoms, bonded_params);
    add!(TORSIONS, torsion, bonded_atoms, bonded_params);
    add!(PAIRS, pair, pair_atoms, pair_params);
    total
}

/// What a bonded term depends on: a length, a cosine or the dihedral angle.
#[kernel]
#[gradient(measure_and_slopes, points)]
pub fn measure(points: [Vec3<f32>; 4], column: usize) -> f32 {
    let [a, b, c, d] = points;
    let [first, second] = [(b - a).cross(c - b), (c - b).cross(d - c)];
    match column {
        BONDS => a.distance(b),
        ANGLES => cosine(a - b, c - b),
        PLANES => cosine(first, d - b),
        _ => (b.distance(c) * (b - a).dot(second)).atan2(first.dot(second)),
    }
}

fn rounded(point: Point) -> Vec3<f32> {
    Vec3::new(point.x as f32, point.y as f32, point.z as f32)
}

/// Where block `[row][column]` lies in a lower triangle.
fn at(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// Models the Hessian by a spring for each bonded term. Bonds are a thousand times stiffer than
/// torsions, and L-BFGS would take hundreds of steps to learn that. A model needs few digits.
fn model(positions: &[Point], all: &Molecules, molecule: usize, blocks: &mut [Mat3<f32>]) {
    let atoms = all.rows(molecule, ATOMS);
    for row in 0..atoms.len() {
        for column in 0..=row {
            let stiffness = if row == column { LEAST_STIFFNESS } else { 0.0 };
            blocks[at(row, column)] = Mat3::IDENTITY * stiffness;
        }
    }
    for column in BONDS..PAIRS {
        for row in all.rows(molecule, column) {
            let (members, params) =
                (all.bonded_atoms[row], all.bonded_params[row].map(|p| p as f32));
            let mut slopes = [[Vec3::ZERO; 4]];
            measure_and_slopes(
                members.map(|atom| rounded(positions[atom as usize])),
                column,
                &mut slopes,
            );
            let stiffness = match column {
                TORSIONS => 2.0 * params[2].abs() + 2.25 * params[3].abs(),
                _ => 2.0 * params[0].abs(),
            };
            for (a, u) in members.into_iter().zip(slopes[0]) {
                for (b, v) in members.into_iter().zip(slopes[0]).filter(|(b, _)| *b <= a) {
                    let place = at(a as usize - atoms.start, b as usize - atoms.start);
                    blocks[place] +=
                        Mat3::from_fn(|i, j| stiffness * u.to_array()[i] * v.to_array()[j]);
                }
            }
        }
    }
}

/// Factorises it as `L D⁻¹ Lᵀ`, where `D` is the diagonal of `L`, which is stored inverted.
fn factorise(blocks: &mut [Mat3<f32>], atoms: usize) {
    for row in 0..atoms {
        for column in 0..=row {
            let mut rest = blocks[at(row, column)];
            for k in 0..column {
                rest -= blocks[at(row, k)] * blocks[at(k, k)] * blocks[at(column, k)].transpose();
            }
            blocks[at(row, column)] = if row == column { rest.inverse() } else { rest };
        }
    }
}

fn solve(blocks: &[Mat3<f32>], vector: &mut [Point]) {
    let block = |row, column| Mat3::from_fn(|i, j| f64::from(blocks[at(row, column)][i][j]));
    for row in 0..vector.len() {
        let known = (0..row).fold(Point::ZERO, |sum, k| sum + block(row, k) * vector[k]);
        vector[row] = block(row, row) * (vector[row] - known);
    }
    for row in (0..vector.len()).rev() {
        let later = row + 1..vector.len();
        let known = later.fold(Point::ZERO, |sum, k| sum + block(k, row).transpose() * vector[k]);
        vector[row] -= block(row, row) * known;
    }
}

fn dot(first: &[Point], second: &[Point]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a.dot(*b)).sum()
}

fn add_to(vector: &mut [Point], factor: f64, other: &[Point]) {
    vector.iter_mut().zip(other).for_each(|(own, other)| *own += *other * factor);
}

/// One molecule's optimiser.
#[derive(Clone, Copy, Default)]
pub struct Search {
    /// At the last point that was accepted.
    energy: f64,
    /// The part of the direction that is being tried, and the energy's slope along the whole.
    part: f64,
    slope: f64,
    /// How many steps have entered the history.
    steps: usize,
    is_done: bool,
}

/// One molecule's last steps and the changes in its gradient, each a row of `atoms` vectors.
struct History<'a> {
    rows: &'a mut [Point],
    /// The dot product of each step and its change.
    curvatures: &'a mut [f64; MEMORY],
    atoms: usize,
}

impl History<'_> {
    fn row(&mut self, step: usize, is_change: bool) -> &mut [Point] {
        &mut self.rows[(2 * (step % MEMORY) + is_change as usize) * self.atoms..][..self.atoms]
    }

    /// Multiplies a vector by the estimate of the inverse Hessian.
    fn apply(&mut self, steps: usize, blocks: &[Mat3<f32>], vector: &mut [Point]) {
        let remembered = steps.saturating_sub(MEMORY)..steps;
        let mut shares = [0.0; MEMORY];
        for step in remembered.clone().rev() {
            let share = dot(self.row(step, false), vector) / self.curvatures[step % MEMORY];
            add_to(vector, -share, self.row(step, true));
            shares[step % MEMORY] = share;
        }
        solve(blocks, vector);
        for step in remembered {
            let excess = dot(self.row(step, true), vector) / self.curvatures[step % MEMORY];
            add_to(vector, shares[step % MEMORY] - excess, self.row(step, false));
        }
    }
}

/// RDKit's test, with its default `forceTol` of 1e-4 as `tolerance`.
fn has_converged(positions: &[Point], slopes: &[Point], energy: f64, tolerance: f64) -> bool {
    let limit = tolerance * energy.max(10.0);
    let is_flat = |(x, slope): (f64, f64)| slope.abs() * x.abs().max(1.0) < limit;
    positions
        .iter()
        .zip(slopes)
        .all(|(x, slope)| x.to_array().into_iter().zip(slope.to_array()).all(is_flat))
}

/// Moves the atoms to a minimum, and gives the number of molecules that have not reached one.
/// Each iteration works in its own molecule's rows, which the compiler cannot prove.
#[graph(unchecked_races)]
pub fn minimise(
    #[input(file("../data/egfr/mmff94_positions.npy"))] positions: &mut [Point],
    #[input(file("../data/egfr/mmff94_starts.npy"))] starts: &[[u32; 6]],
    #[input(file("../data/egfr/mmff94_bonded_atoms.npy"))] bonded_atoms: &[[u32; 4]],
    #[input(file("../data/egfr/mmff94_bonded_params.npy"))] bonded_params: &[[f64; 7]],
    #[input(file("../data/egfr/mmff94_pair_atoms.npy"))] pair_atoms: &[[u32; 2]],
    #[input(file("../data/egfr/mmff94_pair_params.npy"))] pair_params: &[[f64; 3]],
    #[input(zeros(starts.len() - 1))] energies: &mut [f64],
    #[input(1e-4)] tolerance: f64,
    #[input(1000)] most_rounds: usize,
) -> usize {
    let (count, atoms) = (energies.len(), positions.len());
    let mut most = [0; 6];
    let mut moving = vec![0; count];
    for molecule in parallel(0..count) {
        for column in 0..6 {
            let rows = starts[molecule + 1][column] - starts[molecule][column];
            most[column] = most[column].max(rows as usize);
        }
        moving[molecule] = molecule as u32;
    }
    let all = Molecules { starts, bonded_atoms, bonded_params, pair_atoms, pair_params, most };
    let triangle = at(most[ATOMS], 0);
    let mut models = vec![Mat3::ZERO; count * triangle];
    let mut searches = vec![Search::default(); count];
    let mut histories = vec![Point::ZERO; 2 * MEMORY * atoms];
    let mut curvatures = vec![[0.0; MEMORY]; count];
    let mut slopes = vec![Point::ZERO; atoms];
    let mut directions = vec![Point::ZERO; atoms];
    let mut trials = vec![Point::ZERO; atoms];
    let mut trial_slopes = vec![Point::ZERO; atoms];
    let mut trial_energies = vec![0.0; count];
    trials.copy_from_slice(positions);

    let mut left = count;
    for round in 0..most_rounds {
        energy_and_slopes(&trials, &all, &moving[..left], &mut trial_energies, &mut trial_slopes);
        if round % ROUNDS_PER_MODEL == 0 {
            for place in parallel(0..left) {
                let molecule = moving[place] as usize;
                let blocks = &mut models[molecule * triangle..][..triangle];
                model(positions, &all, molecule, blocks);
                factorise(blocks, all.rows(molecule, ATOMS).len());
            }
        }
        for place in parallel(0..left) {
            let molecule = moving[place] as usize;
            let own = all.rows(molecule, ATOMS);
            let (position, slope) = (&mut positions[own.clone()], &mut slopes[own.clone()]);
            let (trial, trial_slope) = (&mut trials[own.clone()], &trial_slopes[own.clone()]);
            let direction = &mut directions[own.clone()];
            let energy = std::mem::take(&mut trial_energies[molecule]);
            let mut search = searches[molecule];
            // Near the minimum, the gain is lost in the rounding of the energy.
            let allowed = 1e-4 * search.part * search.slope + 1e-11;
            if round == 0 || energy - search.energy <= allowed {
                let rows = &mut histories[2 * MEMORY * own.start..2 * MEMORY * own.end];
                let mut history =
                    History { rows, curvatures: &mut curvatures[molecule], atoms: own.len() };
                let curvature = search.part * (dot(direction, trial_slope) - search.slope);
                if curvature > 0.0 {
                    for atom in 0..own.len() {
                        history.row(search.steps, false)[atom] = direction[atom] * search.part;
                        history.row(search.steps, true)[atom] = trial_slope[atom] - slope[atom];
                    }
                    history.curvatures[search.steps % MEMORY] = curvature;
                    search.steps += 1;
                }
                for atom in 0..own.len() {
                    position[atom] = trial[atom];
                    slope[atom] = trial_slope[atom];
                    direction[atom] = -slope[atom];
                }
                history.apply(search.steps, &models[molecule * triangle..][..triangle], direction);
                let longest =
                    direction.iter().fold(0.0, |most: f64, step| most.max(step.length_squared()));
                search.part = (LONGEST_STEP / longest.sqrt()).min(1.0);
                search.slope = dot(direction, slope);
                search.energy = energy;
                search.is_done = has_converged(position, slope, energy, tolerance);
                energies[molecule] = energy;
            } else {
                search.part *= 0.3;
            }
            for atom in 0..own.len() {
                trial[atom] = position[atom] + direction[atom] * search.part;
            }
            searches[molecule] = search;
        }
        for place in 0..std::mem::take(&mut left) {
            moving[left] = moving[place];
            left += !searches[moving[place] as usize].is_done as usize;
        }
        if left == 0 {
            break;
        }
    }
    left
}
