use super::builder::{Builder, Given, Outcome, Site, Takes, dims, number, operator, operator_with};
use super::{Binary, Comparison, Unary};
use squall::DType;
use squall_tensors::{Argument, Expr, Function, Operand, Value, refuse};

/// One result for each element. Shapes broadcast as NumPy's do; types must be the same.
pub trait Elementwise: Builder {
    /// Arithmetic, the NaN-propagating `Min` and `Max`, and the gradient of ReLU.
    fn binary(&mut self, op: Binary, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        operator(self, "binary", |site| {
            let [a, b] = site.operands(Takes::Numbers, [("a", a), ("b", b)])?;
            let [a, b] = broadcast(site, [a, b])?;
            site.graph().compute(arithmetic(op, a, b)?)
        })
    }

    /// Gives `bool`s.
    fn compare(&mut self, op: Comparison, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        operator(self, "compare", |site| {
            let operands = site.operands(Takes::Anything, [("a", a), ("b", b)])?;
            let [a, b] = broadcast(site, operands)?;
            let (a, b) = (site.graph().widened(a)?, site.graph().widened(b)?);
            site.graph().compute(match op {
                Comparison::Equal => a.equal(b),
                Comparison::NotEqual => a.differs(b),
                Comparison::Less => a.below(b),
                Comparison::LessOrEqual => a.at_most(b),
                Comparison::Greater => a.above(b),
                Comparison::GreaterOrEqual => a.at_least(b),
                other => return unknown(other),
            })
        })
    }

    /// `aᵇ`, of the type of `a`. The exponent may have another.
    fn power(&mut self, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        operator(self, "power", |site| {
            let ([b], [a]) = (
                site.operands(Takes::Numbers, [("b", b)])?,
                site.operands(Takes::NumbersAsTheyAre, [("a", a)])?,
            );
            let (base, exponent) = (a.dtype, b.dtype);
            // `f32` would round a large integer, and lose whether it is odd.
            let is_finer = if exponent.is_float() {
                !base.is_float() || exponent == DType::F64
            } else {
                base.is_float() && exponent.size() >= 4
            };
            let working = match base {
                _ if is_finer => DType::F64,
                DType::F16 => DType::F32,
                _ => base,
            };
            let [a, b] = broadcast(site, [a, b])?;
            let b = if working.is_float() { b.to(working) } else { b.into() };
            site.graph().compute(a.to(working).power(b).to(base))
        })
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    fn select(
        &mut self,
        condition: Self::Array,
        a: Self::Array,
        b: Self::Array,
    ) -> Outcome<Self::Array> {
        operator(self, "select", |site| {
            let [a, b] = site.operands(Takes::Anything, [("a", a), ("b", b)])?;
            let condition = site.typed("condition", condition, DType::Bool)?;
            let [condition, a, b] = broadcast(site, [condition, a, b])?;
            site.graph().compute(condition.select(a, b))
        })
    }

    /// Integers have `Neg`, `Abs` and `Relu`.
    fn unary(&mut self, op: Unary, x: Self::Array) -> Outcome<Self::Array> {
        operator(self, "unary", |site| {
            let has_integers = matches!(op, Unary::Neg | Unary::Abs | Unary::Relu);
            let [x] = site
                .operands(if has_integers { Takes::Numbers } else { Takes::Floats }, [("x", x)])?;
            let function = match op {
                Unary::Relu => return site.graph().compute(x.value.max(0.0)),
                Unary::Neg => Function::Neg,
                Unary::Abs => Function::Abs,
                Unary::Sqrt => Function::Sqrt,
                Unary::Exp => Function::Exp,
                Unary::Log => Function::Log,
                Unary::Sin => Function::Sin,
                Unary::Cos => Function::Cos,
                Unary::Tanh => Function::Tanh,
                Unary::Erf => Function::Erf,
                Unary::Sigmoid => Function::Sigmoid,
                Unary::Floor => Function::Floor,
                Unary::Ceil => Function::Ceil,
                Unary::Round => Function::Round,
                other => return unknown(other),
            };
            site.graph().compute(x.value.apply(function))
        })
    }

    /// By the rules of Rust's `as`. To `bool`, any number but zero is `true`. With nothing to convert, it gives `x` itself.
    fn cast(&mut self, x: Self::Array, dtype: DType) -> Outcome<Self::Array> {
        let value =
            self.value_of(x, "x").or_else(|error| refuse(format!("`cast`: `x`: {error}")))?;
        if self.graph().dtype(value) == dtype {
            return Ok(x);
        }
        operator(self, "cast", |site| site.graph().cast(value, dtype))
    }

    /// `y += alpha·x`, in place.
    fn axpy(&mut self, alpha: f64, x: Self::Array, y: Self::Array) -> Outcome<()> {
        let add = |site: &mut Site<Self>| {
            let x = site.operand("x", x)?;
            let y = site.state(Takes::Numbers, ("y", y), &x)?;
            site.alike(&x, &y)?;
            let arguments =
                [number("alpha", alpha, y.dtype)?, x.read(), Argument::Changed(y.value)];
            site.graph().call("axpy", arguments, Vec::new()).map(|_| [])
        };
        self.changing(y, |builder| operator_with(builder, "axpy", add).map(drop))
    }

    /// `alpha·a + beta·b`
    fn axpby(
        &mut self,
        alpha: f64,
        a: Self::Array,
        beta: f64,
        b: Self::Array,
    ) -> Outcome<Self::Array> {
        operator(self, "axpby", |site| {
            let [a, b] = site.operands(Takes::Numbers, [("a", a), ("b", b)])?;
            number("alpha", alpha, a.dtype).and(number("beta", beta, a.dtype))?;
            let [a, b] = broadcast(site, [a, b])?;
            site.graph().compute(alpha * a + beta * b)
        })
    }

    /// [`binary`](Self::binary) of `x` and a vector that runs along one of its axes: a bias to add, or a scale.
    fn bias(
        &mut self,
        op: Binary,
        x: Self::Array,
        bias: Self::Array,
        axis: isize,
    ) -> Outcome<Self::Array> {
        operator(self, "bias", |site| {
            let [x, bias] = site.operands(Takes::Numbers, [("x", x), ("bias", bias)])?;
            let axis = x.axis(axis)?;
            site.shaped(&bias, &x.shape[axis..=axis])?;
            let along = site.graph().along(bias.value, axis, x.shape.len())?;
            site.graph().compute(arithmetic(op, x.value, along)?)
        })
    }

    /// A copy of `x`, repeated along its axes of length 1 and any new leading ones.
    fn expand(&mut self, x: Self::Array, shape: &[Self::Length]) -> Outcome<Self::Array> {
        operator(self, "expand", |site| {
            let (x, shape) = (site.operand("x", x)?, dims(shape));
            site.graph()
                .expand(x.value, &shape)
                .or_else(|_| x.misshapen(format!("one within {shape:?}")))
        })
    }
}

impl<T: Builder> Elementwise for T {}

/// For a variant that `squall::ops` has gained, and this crate has not.
fn unknown<R>(op: impl std::fmt::Debug) -> Outcome<R> {
    refuse(format!("there is no `{op:?}` for a graph that a host builds"))
}

fn arithmetic(op: Binary, a: Value, b: Value) -> Outcome<Expr> {
    Ok(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::ReluGradient => a.above(0.0).select(b, 0.0),
        other => return unknown(other),
    })
}

/// The operands' values, if their shapes broadcast.
fn broadcast<B: Builder, const N: usize>(
    site: &mut Site<B>,
    operands: [Given; N],
) -> Outcome<[Value; N]> {
    site.broadcast(&operands.each_ref().map(|own| (own.name, &own.shape[..])))?;
    Ok(operands.map(|own| own.value))
}
