//! The values that a loop carries only to combine more into them, such as a sum or a greatest element.

use crate::ir::{Calc::*, *};
use rustc_hash::FxHashSet;

/// The operation of each value that the loop carries, if every one is such a total.
pub fn totals(looping: &Inst) -> Option<Vec<Calc>> {
    let body = &looping.regions[0];
    let of_carried = |(position, carried): (usize, Carried)| {
        let mut chain = Chain { links: FxHashSet::from_iter([carried.param]), operation: None };
        chain.follow(body)?;
        let is_link = |value: &Value| chain.links.contains(value);
        let comes_back = body.yields.iter().enumerate().all(|(at, next)| is_link(next) == (at == position));
        chain.operation.filter(|_| comes_back)
    };
    looping.carried().enumerate().map(of_carried).collect()
}

/// Whether the terms of such a total may be combined in another order than the loop's.
pub fn may_regroup(kernel: &Function, looping: &Inst, calc: Calc, ty: Type) -> bool {
    let rounding = kernel.grid().origin.rounding;
    match ty {
        Type::Bool => false,
        _ if !ty.is_float() => true,
        _ if rounding == Rounding::Exact => false,
        // The order decides only the sign of a zero, which Rust leaves open for these two.
        _ if matches!(calc, Min | Max) => true,
        _ => looping.op == Op::For(Order::Any) || rounding == Rounding::Fast,
    }
}

/// A total, at each point of one trip.
struct Chain {
    links: FxHashSet<Value>,
    operation: Option<Calc>,
}

impl Chain {
    /// Fails at any use of a link but to make the next.
    fn follow(&mut self, region: &Region) -> Option<()> {
        for inst in &region.insts {
            let linked: Vec<_> = inst.args.iter().map(|arg| self.links.contains(arg)).collect();
            let operation = match (&inst.op, &linked[..]) {
                (Op::If, [false]) | (Op::For(_), [false, false, ..]) => {
                    self.follow_into(inst)?;
                    continue;
                }
                (Op::Calc(Select), [false, true, true]) => self.operation,
                (Op::Calc(Sub), [true, false]) | (Op::Calc(Fma), [false, false, true]) => Some(Add),
                (&Op::Calc(calc), [true, false] | [false, true]) => {
                    Some(matches!(calc, Add | Mul | And | Or | Xor | Min | Max | Minimum | Maximum).then_some(calc)?)
                }
                _ if inst.inputs().iter().any(|input| self.links.contains(input)) => return None,
                _ => continue,
            };
            if self.operation.is_some_and(|known| Some(known) != operation) {
                return None;
            }
            self.operation = operation;
            self.links.insert(inst.results[0]);
        }
        Some(())
    }

    /// Through a branch or an inner loop, where all the ways to a result must bring a link, or none.
    fn follow_into(&mut self, inst: &Inst) -> Option<()> {
        for carried in inst.carried() {
            if self.links.contains(&carried.initial) {
                self.links.insert(carried.param);
            }
        }
        inst.regions.iter().try_for_each(|region| self.follow(region))?;
        for (position, result) in inst.results.iter().enumerate() {
            let ways = inst.regions.iter().map(|region| &region.yields[position]).chain(inst.args.get(2 + position));
            let linked: Vec<_> = ways.map(|way| self.links.contains(way)).collect();
            match linked[..] {
                [true, true] => _ = self.links.insert(*result),
                [false, false] => {}
                _ => return None,
            }
        }
        Some(())
    }
}
