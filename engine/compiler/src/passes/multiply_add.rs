//! Contracts a float product and the one sum that uses it into a multiply-add.

use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Product {
    factors: [Value; 2],
    /// That of the region in which it stands.
    depth: usize,
}

pub fn contract(function: &mut Function) {
    let uses = function.use_counts();
    let mut products: FxHashMap<Value, Product> = FxHashMap::default();
    function.rewrite(|b, mut inst| {
        match inst.op {
            Op::Calc(Mul) if b.ty(inst.args[0]).is_float() && uses[inst.results[0].index()] == 1 => {
                products.insert(inst.results[0], Product { factors: [inst.args[0], inst.args[1]], depth: b.depth() });
            }
            Op::Calc(calc @ (Add | Sub)) => {
                // A product from outside the region may have been hoisted out of a loop.
                let product = |side: usize| products.get(&inst.args[side]).filter(|product| product.depth == b.depth());
                if let Some((side, product)) = [1, 0].into_iter().find_map(|side| Some((side, *product(side)?))) {
                    let [mut x, y] = product.factors;
                    let mut addend = inst.args[1 - side];
                    if calc == Sub {
                        let negated = if side == 0 { &mut addend } else { &mut x };
                        *negated = b.calc(Neg, [*negated]);
                    }
                    inst.op = Op::Calc(Fma);
                    inst.args = [x, y, addend][..].into();
                }
            }
            _ => {}
        }
        b.push(inst);
    });
}
