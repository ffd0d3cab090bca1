use super::builder::{Argument, Builder, Outcome, Site, Takes, literal, named, padded};
use squall::DType;
use squall::ops::Product;

/// Matrices.
pub trait Dense: Builder {
    /// As NumPy's `matmul`: either side may be a vector, or a stack of matrices whose leading axes broadcast.
    fn matmul(&mut self, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        self.matmul_transposed(a, false, b, false)
    }

    /// The same, with the last two axes of either side exchanged first.
    fn matmul_transposed(
        &mut self,
        a: Self::Array,
        transposes_a: bool,
        b: Self::Array,
        transposes_b: bool,
    ) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "matmul");
        let [a, b] = site.operands(Takes::NumbersAsTheyAre, [("a", a), ("b", b)])?;
        let (a_batch, rows, inner) = match a.shape[..] {
            [] => return site.misshapen(&a, "a vector or a matrix"),
            [inner] => (&[][..], None, inner),
            [ref batch @ .., inner, rows] if transposes_a => (batch, Some(rows), inner),
            [ref batch @ .., rows, inner] => (batch, Some(rows), inner),
        };
        let (b_batch, b_inner, columns) = match b.shape[..] {
            [] => return site.misshapen(&b, "a vector or a matrix"),
            [inner] => (&[][..], inner, None),
            [ref batch @ .., columns, inner] if transposes_b => (batch, inner, Some(columns)),
            [ref batch @ .., inner, columns] => (batch, inner, Some(columns)),
        };
        if b_inner != inner {
            return site.refuse(format!(
                "`a` {:?} has {inner} columns, and `b` {:?} has {b_inner} rows",
                a.shape, b.shape
            ));
        }
        let batch = site.broadcast(&[("a", a_batch), ("b", b_batch)])?;
        let sizes = Product {
            rows: rows.unwrap_or(1),
            inner,
            columns: columns.unwrap_or(1),
            transposes_a,
            transposes_b,
        };
        let arguments = [
            named("", sizes),
            a.read(),
            literal(padded(a_batch, batch.len())),
            b.read(),
            literal(padded(b_batch, batch.len())),
        ];
        let shape: Vec<_> = batch.into_iter().chain(rows).chain(columns).collect();
        match a.dtype {
            DType::F16 => site.produce("half_matmul", arguments, DType::F32, &shape),
            dtype => site.produce("batched_matmul", arguments, dtype, &shape),
        }
    }

    /// `XᵀX`
    fn gram(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        self.matmul_transposed(x, true, x, false)
    }

    /// Reverses the order of the axes.
    fn transpose(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        self.permute(x, &(0..self.form(x)?.1.len() as isize).rev().collect::<Vec<_>>())
    }

    /// Makes axis `k` of the result what `order[k]` is of `x`.
    fn permute(&mut self, x: Self::Array, order: &[isize]) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "permute");
        let x = site.operand("x", x)?;
        let axes = order.iter().map(|axis| site.axis(&x, *axis)).collect::<Outcome<Vec<_>>>()?;
        if axes.len() != x.shape.len() || (0..axes.len()).any(|axis| !axes.contains(&axis)) {
            return site.refuse(format!(
                "`order` is {order:?}, which must name each of the {} axes of `x` once",
                x.shape.len()
            ));
        }
        let shape: Vec<_> = axes.iter().map(|axis| x.shape[*axis]).collect();
        match axes.is_sorted() {
            true => site.produce("copy", [x.read()], x.dtype, &shape),
            false => site.produce(
                "transpose",
                [x.read(), literal(&x.shape), literal(axes)],
                x.dtype,
                &shape,
            ),
        }
    }

    /// A copy in another shape.
    fn reshape(&mut self, x: Self::Array, shape: &[usize]) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "reshape");
        let x = site.operand("x", x)?;
        if squall::Shape::new(shape).or_else(|error| site.refuse(error))?.count() != x.count() {
            return site.misshapen(&x, format!("one with as many elements as {shape:?}"));
        }
        site.produce("copy", [x.read()], x.dtype, shape)
    }

    /// Joins arrays along an axis: 0 stacks the rows of matrices, and 1 sets their columns side by side.
    fn concatenate(&mut self, parts: &[Self::Array], axis: isize) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "concatenate");
        let parts =
            parts.iter().map(|part| site.operand("parts", *part)).collect::<Outcome<Vec<_>>>()?;
        let Some(first) = parts.first() else { return site.refuse("`parts` is empty") };
        let (axis, mut shape) = (site.axis(first, axis)?, first.shape.clone());
        shape[axis] = 0;
        for (position, part) in parts.iter().enumerate() {
            let fits = part.shape.len() == shape.len()
                && (0..shape.len()).all(|own| own == axis || part.shape[own] == shape[own]);
            if !fits || part.dtype != first.dtype {
                return site.refuse(format!(
                    "part {position} is {}{:?}, and part 0 is {}{:?}",
                    part.dtype, part.shape, first.dtype, first.shape
                ));
            }
            shape[axis] = shape[axis].saturating_add(part.shape[axis]);
        }
        let (out, rows, mut start) =
            (site.fresh(first.dtype, &shape)?, shape[..axis].iter().product::<usize>(), 0);
        for part in parts.iter().filter(|part| part.count() > 0) {
            site.builder.apply(
                "place_columns",
                vec![part.read(), literal(rows), literal(start), Argument::Write(out)],
            )?;
            start += part.count() / rows;
        }
        Ok(out)
    }

    /// The `x` for which `a·x` is nearest to `b`, a vector or a matrix. Columns of `a` that depend on each other fail the run.
    fn least_squares(&mut self, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "least_squares");
        let [a, b] = site.operands(Takes::Floats, [("a", a), ("b", b)])?;
        let [rows, columns] = site.lengths(&a, "a matrix")?;
        if rows < columns {
            return site.misshapen(&a, "one with at least as many rows as columns");
        }
        if b.shape.first() != Some(&rows) || b.shape.len() > 2 {
            return site.misshapen(&b, format!("a vector or a matrix of {rows} rows"));
        }
        site.produce(
            "least_squares",
            [a.read(), literal(rows), literal(columns), b.read()],
            a.dtype,
            &[&[columns], &b.shape[1..]].concat(),
        )
    }
}

impl<T: Builder> Dense for T {}
