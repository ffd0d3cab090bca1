//! One result for each element, written as ordinary arithmetic on values.

use super::views::inverse;
use super::{Graph, Op, Value};
use crate::dim::Dim;
use crate::{Outcome, refuse};
use squall::DType;

/// What a function takes.
#[derive(Clone, Copy, PartialEq)]
enum Domain {
    Numbers,
    Floats,
    Integers,
    Bits,
    NumbersOrBools,
}

macro_rules! functions {
    ($($domain:ident: $($variant:ident $name:literal $(| $of_integers:literal)?),*;)*) => {
        /// One of `squall::ops::scalar`. None takes `f16`s.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $($($variant,)*)*
        }

        impl Function {
            fn domain(self) -> Domain {
                match self {
                    $($(Self::$variant)|* => Domain::$domain,)*
                }
            }

            pub(super) fn name(self, dtype: DType) -> &'static str {
                match self {
                    $($(Self::$variant => if dtype.is_float() { $name } else { [$($of_integers,)? $name][0] },)*)*
                }
            }
        }
    };
}

functions! {
    Numbers: Add "add", Sub "sub", Mul "mul", Div "div", Rem "rem" | "integer_rem", Min "min", Max "max",
        Neg "neg" | "integer_neg", Abs "abs" | "integer_abs", Power "power" | "integer_power";
    Floats: Sqrt "sqrt", Exp "exp", ExpM1 "exp_m1", Log "ln", Log1p "ln_1p", Sin "sin", Cos "cos", Tan "tan", Asin "asin",
        Acos "acos", Atan "atan", Sinh "sinh", Cosh "cosh", Tanh "tanh", Asinh "asinh", Acosh "acosh", Atanh "atanh",
        Erf "error_function", Sigmoid "sigmoid", Floor "floor", Ceil "ceil", Round "round_ties_even", IsNan "is_nan",
        CopySign "copysign";
    Integers: ShiftLeft "shift_left", ShiftRight "shift_right", Within "within", Uniform "uniform", Normal "normal";
    Bits: And "and", Or "or", Xor "xor", Not "not";
    NumbersOrBools: Equal "equal", NotEqual "not_equal", Less "less", LessOrEqual "less_or_equal";
}

impl Function {
    fn result(self, operands: DType) -> DType {
        match self {
            Self::Uniform | Self::Normal => DType::F32,
            _ if self == Self::IsNan || self.domain() == Domain::NumbersOrBools => DType::Bool,
            _ => operands,
        }
    }
}

impl Domain {
    fn has(self, dtype: DType) -> bool {
        let (is_float, is_bool) = (dtype.is_float(), dtype == DType::Bool);
        match self {
            _ if dtype == DType::F16 => false,
            Self::Numbers => !is_bool,
            Self::Floats => is_float,
            Self::Integers => !is_float && !is_bool,
            Self::Bits => !is_float,
            Self::NumbersOrBools => true,
        }
    }
}

/// For [`Graph::compute`]. Shapes broadcast. A plain number or a length takes the type of the values beside it.
#[derive(Clone)]
pub enum Expr {
    Value(Value),
    Number(f64),
    Dim(Dim),
    Apply(Function, Vec<Expr>),
    Select(Box<[Expr; 3]>),
    Cast(DType, Box<Expr>),
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<f64> for Expr {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<Dim> for Expr {
    fn from(dim: Dim) -> Self {
        Self::Dim(dim)
    }
}

impl From<&Dim> for Expr {
    fn from(dim: &Dim) -> Self {
        Self::Dim(dim.clone())
    }
}

macro_rules! methods {
    ($($unary:ident $Unary:ident),*; $($binary:ident $Binary:ident),*) => {
        $(fn $unary(self) -> Expr {
            self.apply(Function::$Unary)
        })*

        $(fn $binary(self, other: impl Into<Expr>) -> Expr {
            self.with(Function::$Binary, other)
        })*
    };
}

/// A value, or an expression of values.
pub trait Operand: Into<Expr> {
    methods!(
        abs Abs, sqrt Sqrt, exp Exp, log Log, tanh Tanh, sigmoid Sigmoid, floor Floor, ceil Ceil, round Round;
        min Min, max Max, equal Equal, differs NotEqual, below Less, at_most LessOrEqual, power Power
    );

    fn apply(self, function: Function) -> Expr {
        Expr::Apply(function, vec![self.into()])
    }

    fn with(self, function: Function, other: impl Into<Expr>) -> Expr {
        Expr::Apply(function, vec![self.into(), other.into()])
    }

    fn above(self, other: impl Into<Expr>) -> Expr {
        other.into().below(self)
    }

    fn at_least(self, other: impl Into<Expr>) -> Expr {
        other.into().at_most(self)
    }

    /// `a` where this holds, and `b` elsewhere. Both are worked out.
    fn select(self, a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
        Expr::Select([self.into(), a.into(), b.into()].into())
    }

    fn to(self, dtype: DType) -> Expr {
        Expr::Cast(dtype, Box::new(self.into()))
    }

    /// An index that counts from the end if it is negative. One outside the axis fails the run.
    fn within(self, length: &Dim) -> Expr {
        self.to(DType::I64).with(Function::Within, length)
    }
}

impl Operand for Value {}
impl Operand for Expr {}

macro_rules! operators {
    ($Left:ty: $($Trait:ident $method:ident $Function:ident),*) => {
        $(impl<T: Into<Expr>> std::ops::$Trait<T> for $Left {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.with(Function::$Function, other)
            }
        }

        impl std::ops::$Trait<$Left> for f64 {
            type Output = Expr;

            fn $method(self, other: $Left) -> Expr {
                Expr::from(self).with(Function::$Function, other)
            }
        })*

        impl std::ops::Neg for $Left {
            type Output = Expr;

            fn neg(self) -> Expr {
                self.apply(Function::Neg)
            }
        }

        impl std::ops::Not for $Left {
            type Output = Expr;

            fn not(self) -> Expr {
                self.apply(Function::Not)
            }
        }
    };
    ($($Left:ty),*) => {
        $(operators!($Left: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem, BitAnd bitand And, BitOr bitor Or);)*
    };
}

operators!(Value, Expr);

impl Graph {
    pub fn compute(&mut self, expr: impl Into<Expr>) -> Outcome<Value> {
        let expr = expr.into();
        self.compute_as(&expr, DType::I64)
    }

    /// `None` if it is made of plain numbers.
    fn type_of(&self, expr: &Expr) -> Option<DType> {
        match expr {
            Expr::Value(value) => Some(self.dtype(*value)),
            Expr::Number(_) | Expr::Dim(_) => None,
            Expr::Apply(function, args) => self.shared_type(args).map(|dtype| function.result(dtype)),
            Expr::Select(parts) => self.shared_type(&parts[1..]),
            Expr::Cast(dtype, _) => Some(*dtype),
        }
    }

    fn shared_type(&self, exprs: &[Expr]) -> Option<DType> {
        exprs.iter().find_map(|expr| self.type_of(expr))
    }

    /// Plain numbers become `usual`, unless there are values beside them.
    fn compute_as(&mut self, expr: &Expr, usual: DType) -> Outcome<Value> {
        match expr {
            Expr::Value(value) => Ok(*value),
            Expr::Number(number) => self.number(*number, usual),
            Expr::Dim(dim) => self.dim(dim).and_then(|word| self.cast(word, usual)),
            Expr::Cast(dtype, inner) => self.compute_as(inner, *dtype).and_then(|value| self.cast(value, *dtype)),
            Expr::Select(parts) => {
                let dtype = self.shared_type(&parts[1..]).unwrap_or(usual);
                let condition = self.compute_as(&parts[0], DType::I64)?;
                let [a, b] = [self.compute_as(&parts[1], dtype)?, self.compute_as(&parts[2], dtype)?];
                if self.dtype(condition) != DType::Bool {
                    return refuse(format!("a condition is {}, where bool is needed", self.dtype(condition)));
                }
                self.of_one_type(&[a, b])?;
                self.map("select", &[condition, a, b], dtype)
            }
            Expr::Apply(function, args) => {
                let dtype = self.shared_type(args).unwrap_or(usual);
                let args = args.iter().map(|arg| self.compute_as(arg, dtype)).collect::<Outcome<Vec<_>>>()?;
                let is_integer = |arg: &Value| Domain::Integers.has(self.dtype(*arg));
                // An integer's exponent may be of another type of integer.
                if *function != Function::Power || !args.iter().all(is_integer) {
                    self.of_one_type(&args)?;
                }
                if !function.domain().has(dtype) {
                    return refuse(format!("`{function:?}` does not take {dtype}"));
                }
                self.map(function.name(dtype), &args, function.result(dtype))
            }
        }
    }

    pub fn of_one_type(&self, values: &[Value]) -> Outcome<()> {
        match values.windows(2).find(|pair| self.dtype(pair[0]) != self.dtype(pair[1])) {
            Some(pair) => refuse(format!(
                "the operands are {} and {}, and must be of one type",
                self.dtype(pair[0]),
                self.dtype(pair[1])
            )),
            None => Ok(()),
        }
    }

    fn map(&mut self, function: &'static str, operands: &[Value], dtype: DType) -> Outcome<Value> {
        let shapes: Vec<_> = operands.iter().map(|operand| self.shape(*operand)).collect();
        let Some(shape) = self.joint_shape(&shapes) else {
            let listed: Vec<_> = shapes.iter().map(|shape| format!("{shape:?}")).collect();
            return refuse(format!("the shapes do not broadcast: {}", listed.join(", ")));
        };
        let operands = operands.iter().map(|operand| self.expand(*operand, &shape)).collect::<Outcome<Vec<_>>>()?;
        // Work is done in the order of its operand's memory, so that it can fuse with the kernel that made that.
        let mut varying = operands.iter().filter(|operand| !self.is_constant(**operand));
        let Some(order) = varying.find_map(|operand| self.memory_order(*operand)) else {
            return self.add(Op::Map(function), &operands, dtype, shape);
        };
        let operands = operands.iter().map(|operand| self.permuted(*operand, &order)).collect::<Outcome<Vec<_>>>()?;
        let result = self.add(Op::Map(function), &operands, dtype, self.shape(operands[0]))?;
        self.permuted(result, &inverse(&order))
    }

    /// By the rules of Rust's `as`. To `bool`, any number but zero is `true`.
    pub fn cast(&mut self, x: Value, dtype: DType) -> Outcome<Value> {
        match conversion(self.dtype(x), dtype) {
            _ if self.dtype(x) == dtype => Ok(x),
            Some(function) => self.map(function, &[x], dtype),
            None => self.cast(x, DType::F32).and_then(|wide| self.cast(wide, dtype)),
        }
    }

    /// An `f16` as an `f32`, and any other as it is.
    pub fn widened(&mut self, x: Value) -> Outcome<Value> {
        if self.dtype(x) == DType::F16 { self.cast(x, DType::F32) } else { Ok(x) }
    }

    /// The same bits as another type of the same size.
    pub fn reinterpreted(&mut self, x: Value, dtype: DType) -> Outcome<Value> {
        let own = self.dtype(x);
        if own.size() != dtype.size() {
            return refuse(format!("{own} and {dtype} differ in size"));
        }
        let (bits, to_bits, from_bits) = match own.size() {
            2 => (DType::U16, "f16_to_bits", "f16_from_bits"),
            4 => (DType::U32, "f32_to_bits", "f32_from_bits"),
            8 => (DType::U64, "f64_to_bits", "f64_from_bits"),
            _ => return self.cast(x, dtype),
        };
        let x = if own.is_float() { self.map(to_bits, &[x], bits)? } else { self.cast(x, bits)? };
        if dtype.is_float() { self.map(from_bits, &[x], dtype) } else { self.cast(x, dtype) }
    }
}

/// The function that casts in one step, if there is one.
pub fn conversion(from: DType, to: DType) -> Option<&'static str> {
    Some(match (from, to) {
        (DType::F16, DType::Bool) | (DType::Bool, DType::F16) => return None,
        (DType::F16, _) => "from_half",
        (DType::Bool, _) => "from_bool",
        (_, DType::F16) => "to_half",
        (_, DType::Bool) => "to_bool",
        _ => "cast",
    })
}
