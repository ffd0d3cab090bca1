//! Finds that the two ends of a row lie a fixed length apart, so that all rows are seen to be alike.

use crate::analysis::{Claim, Polynomial, Polynomials, Proofs, Symbol, Term};
use crate::ir::{Calc::*, *};

/// `factor * symbol + constant`
struct Length {
    symbol: Option<Value>,
    factor: i64,
    constant: i64,
}

impl Length {
    /// `end - start`, if the two have terms in common and at most one simple term is left.
    fn between(function: &Function, polynomials: &Polynomials, start: Value, end: Value) -> Option<Self> {
        let ty = function.ty(start);
        let sides: [Polynomial; 2] = [start, end].map(|side| polynomials.get(function, side));
        let difference = sides[1].minus(&sides[0]);
        let constant = difference.constant();
        match *difference.terms() {
            _ if sides.iter().any(|side| side.terms().is_empty()) => None,
            [] => Some(Self { symbol: None, factor: 0, constant }),
            [Term { ref symbols, factor }] => match symbols[..] {
                [Symbol::Value(symbol)] if function.ty(symbol) == ty => {
                    Some(Self { symbol: Some(symbol), factor, constant })
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn emit(&self, b: &mut Builder, ty: Type) -> Value {
        let term = match self.symbol {
            Some(symbol) => b.calc_int(Mul, b.resolve(symbol), self.factor),
            None => b.int(ty, 0),
        };
        b.calc_int(Add, term, self.constant)
    }
}

/// Makes `n` of `(row + 1) * n - row * n`, which is the length of a slice.
pub fn cancel(function: &mut Function) {
    let is_difference = |function: &Function, inst: &Inst| {
        let is_variable = |arg: &Value| function.ty(*arg).is_integer() && function.constant(*arg).is_none();
        inst.op == Op::Calc(Sub) && inst.args.iter().all(is_variable)
    };
    if !function.body.any(&|inst| is_difference(function, inst)) {
        return;
    }
    let polynomials = Polynomials::of(function);
    function.rewrite(|b, inst| {
        match is_difference(b, &inst).then(|| Length::between(b, &polynomials, inst.args[1], inst.args[0])).flatten() {
            Some(length) => {
                let value = length.emit(b, b.ty(inst.results[0]));
                b.replace(inst.results[0], value);
            }
            None => b.push(inst),
        }
    });
}

/// Has a loop over `row * n..(row + 1) * n` count from zero to `n`.
///
/// A length is known only modulo 2⁶⁴. It is the true one where both ends are proved to have 32 bits, and it is too small
/// to stand for a negative number. The new counter then has 32 bits too, so it keeps the old one's name and claim.
pub fn count_from_zero(function: &mut Function, proofs: &Proofs) {
    let is_candidate = |function: &Function, inst: &Inst| {
        inst.op.is_for()
            && function.constant(inst.args[0]).is_none()
            && proofs.contains(Claim::Fits(inst.regions[0].params[0]))
    };
    if !function.body.any(&|inst| is_candidate(function, inst)) {
        return;
    }
    let polynomials = Polynomials::of(function);
    let is_small = |function: &Function, length: &Length| {
        let fits = |symbol: Value| {
            let source = polynomials.source_of(symbol);
            proofs.contains(Claim::Fits(symbol)) || source.is_some_and(|source| !function.ty(source).is_signed())
        };
        length.symbol.is_none_or(fits)
            && [length.factor, length.constant].iter().all(|part| (0..1 << 20).contains(part))
    };
    function.rewrite(|b, mut inst| {
        if is_candidate(b, &inst)
            && let Some(length) = Length::between(b, &polynomials, inst.args[0], inst.args[1])
            && is_small(b, &length)
        {
            let start = inst.args[0];
            let ty = b.ty(start);
            inst.args[0] = b.int(ty, 0);
            inst.args[1] = length.emit(b, ty);
            let counter = inst.regions[0].params[0];
            let index = b.new_value(ty);
            inst.substitute(&[(counter, index)].into_iter().collect());
            let args = [start, counter][..].into();
            let sum =
                Inst { op: Op::Calc(Add), args, results: [index][..].into(), regions: Vec::new(), span: inst.span };
            inst.regions[0].insts.insert(0, sum);
        }
        b.push(inst);
    });
}
