//! Proves, for the arguments of one launch, which checks cannot fail and where 32 bits will do.
//!
//! Little can be proved while compiling, since nothing relates `a.len()` to `n`. At a launch both are numbers, so
//! following the range of every integer through the kernel, in arithmetic too wide to overflow, settles most claims.

use super::Ranges;
use super::widths::Widths;
use crate::ir::*;
use crate::limits;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Something that makes a kernel's code better if it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It cannot fail.
    Check(CheckId),
    /// A 64-bit parameter, or a result of a branch or a loop, is less than 2³².
    Fits(Value),
    /// The operation that gives the value, whose operands have 64 bits, can work on them as this type of 32.
    Narrow(Value, Type),
    /// The parameter at this position is this number.
    Equals(usize, u64),
}

/// A size up to this gets code of its own.
const SMALL_SIZE: u64 = 32;
/// A launch of fewer iterations would not repay the time to compile that.
const FEWEST_ITERATIONS: u64 = 4096;

/// Some claims about one kernel, which hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proofs(
    /// In ascending order.
    Vec<Claim>,
);

impl Proofs {
    pub fn contains(&self, claim: Claim) -> bool {
        self.0.binary_search(&claim).is_ok()
    }

    pub fn within(&self, other: &Proofs) -> bool {
        let mut others = other.0.iter();
        self.0.iter().all(|claim| others.any(|other| other == claim))
    }

    pub fn intersection(&self, other: &Proofs) -> Proofs {
        Proofs(self.0.iter().copied().filter(|claim| other.contains(*claim)).collect())
    }

    /// The parameters whose numbers are known, by position.
    pub fn known_params(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().filter_map(|claim| if let Claim::Equals(at, bits) = *claim { Some((at, bits)) } else { None })
    }

    pub fn without_checks(mut self) -> Proofs {
        self.0.retain(|claim| !matches!(claim, Claim::Check(_)));
        self
    }

    pub fn union(&self, other: &Proofs) -> Proofs {
        let mut claims = [&self.0[..], &other.0[..]].concat();
        claims.sort_unstable();
        claims.dedup();
        Proofs(claims)
    }
}

/// The parameters of a kernel that are worth knowing where they are small.
#[derive(Default)]
pub struct SmallSizes(Vec<usize>);

impl SmallSizes {
    pub fn of(kernel: &Function) -> Self {
        Self(super::sizes::shaping_params(kernel))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The claims that these arguments bear out, whose first `rank` are the extents.
    pub fn among(&self, arguments: &[u64], rank: usize) -> Proofs {
        let iterations = arguments[..rank].iter().fold(1_u64, |product, extent| product.saturating_mul(*extent));
        let small = self.0.iter().filter(|at| iterations >= FEWEST_ITERATIONS && arguments[**at] <= SMALL_SIZE);
        Proofs(small.map(|at| Claim::Equals(*at, arguments[*at])).collect())
    }
}

/// It is made for one function, which each of its methods must be given.
pub struct Prover {
    ranges: Ranges,
    widths: Widths,
    /// What holds whatever the arguments are.
    pub always: Proofs,
    /// The other claims, in ascending order.
    open: Vec<Claim>,
}

impl Prover {
    pub fn new(function: &Function) -> Self {
        limits::with_deep_stack(|| {
            let widths = Widths::new(function);
            let mut open = widths.claims(function);
            function.body.walk(&mut |inst| {
                if let Op::Check(check) = inst.op {
                    open.push(Claim::Check(check.id));
                }
            });
            open.sort_unstable();
            let mut prover = Self { ranges: Ranges::new(function), widths, always: Proofs::default(), open };
            prover.always = prover.prove(function, &[]);
            prover.open.retain(|claim| !prover.always.contains(*claim));
            prover
        })
    }

    /// The claims that hold for these arguments, beyond those that always do. One about code that is not reached holds.
    pub fn prove(&mut self, function: &Function, arguments: &[u64]) -> Proofs {
        if self.open.is_empty() {
            return Proofs::default();
        }
        let mut holds = vec![true; self.open.len()];
        let mut refute = |claim: Claim| {
            if let Ok(position) = self.open.binary_search(&claim) {
                holds[position] = false;
            }
        };
        self.widths.start(function, arguments, &mut refute);
        self.ranges.walk(function, arguments, &mut |inst, known| match inst.op {
            Op::Check(check) if known.range(inst.args[0]).as_point() != Some(1) => refute(Claim::Check(check.id)),
            _ => self.widths.observe(function, inst, known, &mut refute),
        });
        Proofs(self.open.iter().zip(holds).filter_map(|(claim, holds)| holds.then_some(*claim)).collect())
    }

    /// Whether some check may fail, given these arguments.
    pub fn may_fail(&mut self, function: &Function, arguments: &[u64]) -> bool {
        let is_check = |claim: &&Claim| matches!(claim, Claim::Check(_));
        self.open.iter().any(|claim| is_check(&claim)) && {
            let proved = self.prove(function, arguments);
            self.open.iter().filter(is_check).any(|claim| !proved.contains(*claim))
        }
    }

    /// All that holds for these arguments.
    pub fn all_proofs(function: &Function, arguments: &[u64]) -> Proofs {
        let mut prover = Self::new(function);
        prover.prove(function, arguments).union(&prover.always)
    }

    /// The bytes of each buffer that the launch may touch, which may reach past its end if a check would fail.
    pub fn touched(&mut self, function: &Function, arguments: &[u64]) -> FxHashMap<u32, Range<u64>> {
        let mut touched = FxHashMap::<u32, Range<u64>>::default();
        self.ranges.walk(function, arguments, &mut |inst, known| {
            if let Some((memory, ty)) = inst.op.access()
                && let Space::Buffer(buffer) = function.memory(memory).space
            {
                let indices = known.range(inst.args[0]);
                let size = u64::from(ty.size());
                let bytes = indices.least as u64 * size..(indices.greatest as u64 + 1) * size;
                let all = touched.entry(buffer).or_insert(bytes.clone());
                *all = all.start.min(bytes.start)..all.end.max(bytes.end);
            }
        });
        touched
    }
}
