//! Whether a sum of bounded integers, each with a constant factor, can come out in a given range.
//!
//! The indices of arrays are sums with factors of very different sizes, as in `row * 4096 + column`. Taking the largest
//! factor first therefore leaves few values to try for each unknown.

use super::Interval;

/// After so many values have been tried, a solution is taken to be possible.
const MOST_STEPS: u32 = 4096;
/// Beyond this, the sums might overflow. It is far more than an index times a factor can be.
const LARGEST_PRODUCT: i128 = 1 << 100;

#[derive(Clone, Copy)]
struct Unknown {
    /// Positive.
    factor: i128,
    range: Interval,
}

#[derive(Clone, Default)]
pub struct Sum {
    /// In descending order of their factors, which all differ.
    unknowns: Vec<Unknown>,
    is_unbounded: bool,
    is_contradictory: bool,
}

impl Sum {
    /// Adds an unknown that is independent of all others. `None` is a range with no bounds.
    pub fn add(&mut self, factor: i128, range: Option<Interval>) {
        self.is_contradictory |= range.is_some_and(Interval::is_empty);
        if factor == 0 {
            return;
        }
        let limits = Interval::new(-LARGEST_PRODUCT, LARGEST_PRODUCT);
        let is_small =
            |range: &Interval| range.times(Interval::point(factor)).is_some_and(|all| all.lies_within(limits));
        let Some(range) = range.filter(is_small) else {
            self.is_unbounded = true;
            return;
        };
        let range = if factor > 0 { range } else { Interval::new(-range.greatest, -range.least) };
        let position = self.unknowns.partition_point(|unknown| unknown.factor > factor.abs());
        match self.unknowns.get_mut(position) {
            Some(like) if like.factor == factor.abs() => {
                like.range = Interval::new(like.range.least + range.least, like.range.greatest + range.greatest);
            }
            _ => self.unknowns.insert(position, Unknown { factor: factor.abs(), range }),
        }
    }

    /// `false` is a proof; `true` may also mean that the search gave up.
    pub fn may_lie_in(&self, target: Interval) -> bool {
        let mut steps_left = MOST_STEPS;
        !self.is_contradictory && (self.is_unbounded || search(&self.unknowns, target, &mut steps_left))
    }
}

fn search(unknowns: &[Unknown], target: Interval, steps_left: &mut u32) -> bool {
    let Some((first, others)) = unknowns.split_first() else { return target.contains(0) };
    if !has_multiple_in(unknowns, target) {
        return false;
    }
    let least_of_others: i128 = others.iter().map(|unknown| unknown.factor * unknown.range.least).sum();
    let greatest_of_others: i128 = others.iter().map(|unknown| unknown.factor * unknown.range.greatest).sum();
    let least = -(greatest_of_others - target.least).div_euclid(first.factor);
    let greatest = (target.greatest - least_of_others).div_euclid(first.factor);
    let candidates = first.range.intersection(Interval::new(least, greatest));
    (candidates.least..=candidates.greatest).any(|candidate| {
        *steps_left = steps_left.saturating_sub(1);
        let taken = first.factor * candidate;
        *steps_left == 0 || search(others, Interval::new(target.least - taken, target.greatest - taken), steps_left)
    })
}

/// The unknowns that are free can move the sum only by multiples of their factors' greatest common divisor.
fn has_multiple_in(unknowns: &[Unknown], target: Interval) -> bool {
    let start: i128 = unknowns.iter().map(|unknown| unknown.factor * unknown.range.least).sum();
    let free = unknowns.iter().filter(|unknown| unknown.range.as_point().is_none());
    match free.map(|unknown| unknown.factor).reduce(greatest_common_divisor) {
        Some(divisor) => (start - target.least).rem_euclid(divisor) <= target.greatest - target.least,
        None => target.contains(start),
    }
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
