use super::builder::{Argument, Builder, Operand, Outcome, Site, Takes, literal, named, padded};
use super::{Binary, Comparison, Unary};
use squall::DType;

/// One result for each element. Shapes broadcast as NumPy's do; types must be the same.
pub trait Elementwise: Builder {
    /// Arithmetic, the NaN-propagating `Min` and `Max`, and the gradient of ReLU.
    fn binary(&mut self, op: Binary, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "binary");
        let [a, b] = site.operands(Takes::Numbers, [("a", a), ("b", b)])?;
        let (shape, pair) = pair(&site, &a, &b)?;
        site.produce("binary", [named("Binary::", op)].into_iter().chain(pair), a.dtype, &shape)
    }

    /// Gives `bool`s.
    fn compare(&mut self, op: Comparison, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        if self.form(a)?.0 == DType::Bool && self.form(b)?.0 == DType::Bool {
            let (a, b) = (self.cast(a, DType::U32)?, self.cast(b, DType::U32)?);
            return self.compare(op, a, b);
        }
        let mut site = Site::new(self, "compare");
        let [a, b] = site.operands(Takes::Numbers, [("a", a), ("b", b)])?;
        let (shape, pair) = pair(&site, &a, &b)?;
        site.produce(
            "compare",
            [named("Comparison::", op)].into_iter().chain(pair),
            DType::Bool,
            &shape,
        )
    }

    /// `aᵇ`, of the type of `a`. The exponent may have another.
    fn power(&mut self, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        let (base, exponent) = (self.form(a)?.0, self.form(b)?.0);
        // `f32` would round a large integer, and lose whether it is odd.
        let is_finer = if exponent.is_float() {
            !base.is_float() || exponent == DType::F64
        } else {
            base.is_float() && exponent.size() >= 4
        };
        if base != exponent && is_finer {
            let (a, b) = (self.cast(a, DType::F64)?, self.cast(b, DType::F64)?);
            return self.power(a, b).and_then(|exact| self.cast(exact, base));
        }
        let mut site = Site::new(self, "power");
        let ([a], [mut b]) = (
            site.operands(Takes::Numbers, [("a", a)])?,
            Site::new(site.builder, "power").operands(Takes::Numbers, [("b", b)])?,
        );
        if base.is_float() {
            b.array = site.builder.cast(b.array, a.dtype)?;
        }
        let (shape, pair) = pair(&site, &a, &b)?;
        site.produce(if base.is_float() { "power" } else { "integer_power" }, pair, a.dtype, &shape)
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    fn select(
        &mut self,
        condition: Self::Array,
        a: Self::Array,
        b: Self::Array,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "select");
        let [a, b] = site.operands(Takes::Anything, [("a", a), ("b", b)])?;
        let all = [site.typed("condition", condition, DType::Bool)?, a, b];
        let shape = site.broadcast(&all.each_ref().map(|own| (own.name, &own.shape[..])))?;
        site.produce(
            "select",
            all.iter().flat_map(|own| [own.read(), literal(own.padded(shape.len()))]),
            all[1].dtype,
            &shape,
        )
    }

    /// Integers have `Neg`, `Abs` and `Relu`.
    fn unary(&mut self, op: Unary, x: Self::Array) -> Outcome<Self::Array> {
        let takes = if matches!(op, Unary::Neg | Unary::Abs | Unary::Relu) {
            Takes::Numbers
        } else {
            Takes::Floats
        };
        let mut site = Site::new(self, "unary");
        let [x] = site.operands(takes, [("x", x)])?;
        site.produce(
            if x.dtype.is_float() { "unary" } else { "integer_unary" },
            [named("Unary::", op), x.read()],
            x.dtype,
            &x.shape,
        )
    }

    /// By the rules of Rust's `as`. To `bool`, any number but zero is `true`. With nothing to convert, it gives `x` itself.
    fn cast(&mut self, x: Self::Array, dtype: DType) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "cast");
        let own = site.operand("x", x)?;
        let function = match (own.dtype, dtype) {
            (from, to) if from == to => return Ok(x),
            (DType::F16, DType::Bool) | (DType::Bool, DType::F16) => {
                return self.cast(x, DType::F32).and_then(|wide| self.cast(wide, dtype));
            }
            (DType::F16, _) => "from_half",
            (DType::Bool, _) => "from_bool",
            (_, DType::F16) => "to_half",
            (_, DType::Bool) => "to_bool",
            _ => "cast",
        };
        site.produce(function, [own.read()], dtype, &own.shape)
    }

    /// `y += alpha·x`, in place.
    fn axpy(&mut self, alpha: f64, x: Self::Array, y: Self::Array) -> Outcome<()> {
        let site = Site::new(self, "axpy");
        let y = site.state("y", y, Takes::Numbers)?;
        let x = site.typed("x", x, y.dtype)?;
        site.shaped(&x, &y.shape)?;
        site.builder.apply("axpy", vec![site.number("alpha", alpha, y.dtype)?, x.read(), y.write()])
    }

    /// `alpha·a + beta·b`
    fn axpby(
        &mut self,
        alpha: f64,
        a: Self::Array,
        beta: f64,
        b: Self::Array,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "axpby");
        let [a, b] = site.operands(Takes::Numbers, [("a", a), ("b", b)])?;
        let (shape, [in_a, a_shape, in_b, b_shape]) = pair(&site, &a, &b)?;
        let (alpha, beta) =
            (site.number("alpha", alpha, a.dtype)?, site.number("beta", beta, a.dtype)?);
        site.produce("axpby", [alpha, in_a, a_shape, beta, in_b, b_shape], a.dtype, &shape)
    }

    /// [`binary`](Self::binary) of `x` and a vector that runs along one of its axes: a bias to add, or a scale.
    fn bias(
        &mut self,
        op: Binary,
        x: Self::Array,
        bias: Self::Array,
        axis: isize,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "bias");
        let [x, bias] = site.operands(Takes::Numbers, [("x", x), ("bias", bias)])?;
        let (axis, mut along) = (site.axis(&x, axis)?, vec![1; x.shape.len()]);
        site.shaped(&bias, &x.shape[axis..=axis])?;
        along[axis] = x.shape[axis];
        site.produce(
            "binary",
            [named("Binary::", op), x.read(), literal(&x.shape), bias.read(), literal(along)],
            x.dtype,
            &x.shape,
        )
    }

    /// A copy of `x`, repeated along its axes of length 1 and any new leading ones.
    fn expand(&mut self, x: Self::Array, shape: &[usize]) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "expand");
        let x = site.operand("x", x)?;
        if site.broadcast(&[("x", &x.shape), ("shape", shape)])? != shape {
            return site.misshapen(&x, format!("one within {shape:?}"));
        }
        site.produce(
            "expand",
            [x.read(), literal(x.padded(shape.len())), literal(padded(shape, 1))],
            x.dtype,
            shape,
        )
    }
}

impl<T: Builder> Elementwise for T {}

type Pair<A> = (Vec<usize>, [Argument<A>; 4]);

/// The shape of the result, and each operand with its own.
fn pair<T: Builder>(
    site: &Site<T>,
    a: &Operand<T::Array>,
    b: &Operand<T::Array>,
) -> Outcome<Pair<T::Array>> {
    let shape = site.broadcast(&[(a.name, &a.shape), (b.name, &b.shape)])?;
    let arguments =
        [a.read(), literal(a.padded(shape.len())), b.read(), literal(b.padded(shape.len()))];
    Ok((shape, arguments))
}
