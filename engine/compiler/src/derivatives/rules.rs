//! The partial derivatives of each operation.

use crate::ir::{Calc::*, *};
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

/// How a result changes with one of its arguments.
#[derive(Clone, Copy)]
pub enum Partial {
    /// A float of the result's type.
    Times(Value),
    /// The result is that argument where this holds, and elsewhere has nothing to do with it.
    When(Value),
}

/// Whether a float result changes with the float at this position.
pub fn passes_on(op: &Op, position: usize) -> bool {
    match op {
        Op::Derived => position % 2 == 1,
        Op::Calc(Floor | Ceil | Trunc | RoundEven) => false,
        _ => matches!(op, Op::Calc(_)),
    }
}

pub fn real(b: &mut Builder, ty: Type, number: f64) -> Value {
    b.bits(ty, ty.round(number))
}

/// `value` where the condition holds, and otherwise zero, for a value that is then zero too but for a NaN. So a further
/// derivative passes through it either way: where a derivative vanishes, its own need not.
pub fn without_nan(b: &mut Builder, condition: Value, value: Value) -> Value {
    if b.constant(condition) == Some(1) {
        return value;
    }
    let ty = b.ty(value);
    let [zero, one] = [0.0, 1.0].map(|number| real(b, ty, number));
    let chosen = b.calc(Select, [condition, value, zero]);
    b.value(Op::Derived, &[chosen, value, one], ty)
}

pub fn is_nonzero(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let zero = real(b, ty, 0.0);
    b.calc(Ne, [value, zero])
}

/// Whether no product with it can be a NaN, unless the other factor is one.
pub fn is_harmless(function: &Function, factor: Value) -> bool {
    function.constant(factor).is_some_and(|bits| function.ty(factor).float(bits).is_finite())
}

pub fn scaled(b: &mut Builder, value: Value, factor: Value) -> Value {
    match b.constant(factor).map(|bits| b.ty(factor).float(bits)) {
        Some(1.0) => value,
        Some(-1.0) => b.calc(Neg, [value]),
        _ => b.calc(Mul, [value, factor]),
    }
}

pub fn partial(b: &mut Builder, op: &Op, args: &[Value], result: Value, position: usize) -> Partial {
    let ty = b.ty(result);
    let Op::Calc(calc) = *op else { return Partial::Times(args[position + 1]) };
    let mut formula = Formula { b, ty };
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    Partial::Times(match (calc, position) {
        (Select, 1) => return Partial::When(x),
        (Select, _) => return Partial::When(formula.b.calc(Not, [x])),
        // Of two equal numbers, the first is taken.
        (Min | Max | Minimum | Maximum, _) => return Partial::When(formula.b.calc([Eq, Ne][position], [result, x])),
        (Neg, _) | (Sub, 1) => formula.number(-1.0),
        (Mul | Fma, 0 | 1) => args[1 - position],
        (Div, 0) => formula.inverse(y),
        (Div, _) => {
            let inverse = formula.inverse(y);
            let quotient = formula.b.calc(Mul, [result, inverse]);
            formula.b.calc(Neg, [quotient])
        }
        (Rem, 1) => {
            let removed = formula.b.calc(Sub, [result, x]);
            let times = formula.b.calc(Div, [removed, y]);
            formula.b.calc(RoundEven, [times])
        }
        (Sqrt, _) => formula.over(0.5, result),
        (Abs, _) => formula.sign(x),
        (Math(math), _) => formula.of_function(math.name(), [x, y], result, position),
        _ => formula.number(1.0),
    })
}

struct Formula<'b> {
    b: &'b mut Builder,
    ty: Type,
}

impl Formula<'_> {
    fn number(&mut self, number: f64) -> Value {
        real(self.b, self.ty, number)
    }

    fn with(&mut self, calc: Calc, x: Value, number: f64) -> Value {
        let number = self.number(number);
        self.b.calc(calc, [x, number])
    }

    fn over(&mut self, number: f64, x: Value) -> Value {
        let number = self.number(number);
        self.b.calc(Div, [number, x])
    }

    fn inverse(&mut self, x: Value) -> Value {
        self.over(1.0, x)
    }

    fn call(&mut self, name: &str, args: &[Value]) -> Value {
        self.b.calc_as(Calc::from_name(name).expect("it is a math function"), args, self.ty)
    }

    fn zero_where(&mut self, argument: Value, otherwise: Value) -> Value {
        let choices = [self.with(Eq, argument, 0.0), self.number(0.0), otherwise];
        self.b.calc(Select, choices)
    }

    fn sign(&mut self, x: Value) -> Value {
        let choices = [self.with(Lt, x, 0.0), self.number(-1.0), self.number(1.0)];
        let sign = self.b.calc(Select, choices);
        self.zero_where(x, sign)
    }

    /// 1 − x², which keeps its digits near 1.
    fn one_less_square(&mut self, x: Value) -> Value {
        let one = self.number(1.0);
        let factors = [self.b.calc(Sub, [one, x]), self.b.calc(Add, [one, x])];
        self.b.calc(Mul, factors)
    }

    fn of_function(&mut self, name: &str, [x, y]: [Value; 2], result: Value, position: usize) -> Value {
        match (name, position) {
            ("exp", _) => result,
            ("exp2", _) => self.with(Mul, result, LN_2),
            ("exp_m1", _) => self.call("exp", &[x]),
            ("ln", _) => self.inverse(x),
            ("log2", _) => self.over(LOG2_E, x),
            ("log10", _) => self.over(LOG10_E, x),
            ("ln_1p", _) => {
                let sum = self.with(Add, x, 1.0);
                self.inverse(sum)
            }
            ("powf", 0) => {
                let lower = self.with(Sub, y, 1.0);
                let power = self.call("powf", &[x, lower]);
                let slope = self.b.calc(Mul, [y, power]);
                self.zero_where(y, slope)
            }
            ("powf", _) => {
                let logarithm = self.call("ln", &[x]);
                let slope = self.b.calc(Mul, [result, logarithm]);
                self.zero_where(x, slope)
            }
            ("cbrt", _) => {
                let square = self.b.calc(Mul, [result, result]);
                self.over(1.0 / 3.0, square)
            }
            ("hypot", _) => self.b.calc(Div, [[x, y][position], result]),
            ("sin", _) => self.call("cos", &[x]),
            ("cos", _) => {
                let sine = self.call("sin", &[x]);
                self.b.calc(Neg, [sine])
            }
            ("tan", _) => {
                let square = self.b.calc(Mul, [result, result]);
                self.with(Add, square, 1.0)
            }
            ("asin" | "acos", _) => {
                let rest = self.one_less_square(x);
                let root = self.b.calc(Sqrt, [rest]);
                self.over(if name == "asin" { 1.0 } else { -1.0 }, root)
            }
            ("atan", _) => {
                let square = self.b.calc(Mul, [x, x]);
                let sum = self.with(Add, square, 1.0);
                self.inverse(sum)
            }
            ("atan2", _) => {
                // Dividing twice keeps the square of the radius from overflowing.
                let radius = self.call("hypot", &[x, y]);
                let side = if position == 0 { y } else { self.b.calc(Neg, [x]) };
                let share = self.b.calc(Div, [side, radius]);
                self.b.calc(Div, [share, radius])
            }
            ("sinh", _) => self.call("cosh", &[x]),
            ("cosh", _) => self.call("sinh", &[x]),
            ("tanh", _) => self.one_less_square(result),
            ("asinh", _) => {
                let one = self.number(1.0);
                let root = self.call("hypot", &[x, one]);
                self.inverse(root)
            }
            ("acosh", _) => {
                let roots = [Sub, Add].map(|calc| {
                    let side = self.with(calc, x, 1.0);
                    self.b.calc(Sqrt, [side])
                });
                let product = self.b.calc(Mul, roots);
                self.inverse(product)
            }
            ("atanh", _) => {
                let rest = self.one_less_square(x);
                self.inverse(rest)
            }
            ("erf", _) => {
                let square = self.b.calc(Mul, [x, x]);
                let exponent = self.b.calc(Neg, [square]);
                let bell = self.call("exp", &[exponent]);
                self.with(Mul, bell, FRAC_2_SQRT_PI)
            }
            _ => unreachable!("`{name}` has no derivative"),
        }
    }
}
