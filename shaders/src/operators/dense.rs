use super::builder::{Builder, Given, Outcome, Site, Takes, dims, operator};
use squall::DType;
use squall_tensors::{Argument, Dim, Graph, Value, refuse};

/// With fewer rows than this, a product does not repay a copy of its right side in the order of its columns.
const FEWEST_ROWS_TO_TURN: i64 = 8;
/// The bytes of one array that every WebGPU adapter can give a kernel.
const LARGEST_WEIGHTS: i64 = 128 << 20;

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
        operator(self, "matmul", |site| {
            let [a, b] = site.operands(Takes::NumbersAsTheyAre, [("a", a), ("b", b)])?;
            let dtype = if a.dtype == DType::F16 { DType::F32 } else { a.dtype };
            product(site, (&a, transposes_a), (&b, transposes_b), dtype)
        })
    }

    /// As [`matmul`](Self::matmul), with the products and their sums in a wider type.
    #[doc(hidden)]
    fn matmul_as(&mut self, a: Self::Array, b: Self::Array, dtype: DType) -> Outcome<Self::Array> {
        operator(self, "matmul", |site| {
            let (a, b) = (site.operand("a", a)?, site.operand("b", b)?);
            product(site, (&a, false), (&b, false), dtype)
        })
    }

    /// `XᵀX`
    fn gram(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        self.matmul_transposed(x, true, x, false)
    }

    /// Reverses the order of the axes.
    fn transpose(&mut self, x: Self::Array) -> Outcome<Self::Array> {
        operator(self, "transpose", |site| {
            let x = site.operand("x", x)?;
            site.graph().permuted(x.value, &Vec::from_iter((0..x.shape.len()).rev()))
        })
    }

    /// Makes axis `k` of the result what `order[k]` is of `x`.
    fn permute(&mut self, x: Self::Array, order: &[isize]) -> Outcome<Self::Array> {
        operator(self, "permute", |site| {
            let x = site.operand("x", x)?;
            let axes = order.iter().map(|axis| x.axis(*axis)).collect::<Outcome<Vec<_>>>()?;
            let rank = x.shape.len();
            if axes.len() != rank || (0..rank).any(|axis| !axes.contains(&axis)) {
                return refuse(format!(
                    "`order` is {order:?}, which must name each of the {rank} axes of `x` once"
                ));
            }
            site.graph().permuted(x.value, &axes)
        })
    }

    /// A copy in another shape.
    fn reshape(&mut self, x: Self::Array, shape: &[Self::Length]) -> Outcome<Self::Array> {
        operator(self, "reshape", |site| {
            let x = site.operand("x", x)?;
            site.graph().reshaped(x.value, &dims(shape))
        })
    }

    /// Joins arrays along an axis: 0 stacks the rows of matrices, and 1 sets their columns side by side.
    fn concatenate(&mut self, parts: &[Self::Array], axis: isize) -> Outcome<Self::Array> {
        operator(self, "concatenate", |site| {
            let parts = parts
                .iter()
                .map(|part| site.operand("parts", *part))
                .collect::<Outcome<Vec<_>>>()?;
            let Some(first) = parts.first() else { return refuse("`parts` is empty") };
            site.graph().concatenated(
                &Vec::from_iter(parts.iter().map(|part| part.value)),
                first.axis(axis)?,
            )
        })
    }

    /// The `x` for which `a·x` is nearest to `b`, a vector or a matrix. Columns of `a` that depend on each other fail the run.
    fn least_squares(&mut self, a: Self::Array, b: Self::Array) -> Outcome<Self::Array> {
        operator(self, "least_squares", |site| {
            let [a, b] = site.operands(Takes::Floats, [("a", a), ("b", b)])?;
            let [rows, columns] = a.lengths("a matrix")?;
            if !site.graph().may_be_at_most(&columns, &rows) {
                return a.misshapen("one with at least as many rows as columns");
            }
            if !(1..=2).contains(&b.shape.len()) || !site.graph().may_equal(&b.shape[0], &rows) {
                return b.misshapen(format!("a vector or a matrix of {rows} rows"));
            }
            let shape = [std::slice::from_ref(&columns), &b.shape[1..]].concat();
            site.call(
                "least_squares",
                [a.read(), Argument::Size(rows), Argument::Size(columns), b.read()],
                a.dtype,
                &shape,
            )
        })
    }
}

impl<T: Builder> Dense for T {}

fn as_stack(graph: &mut Graph, (side, is_transposed): (&Given, bool)) -> Outcome<Value> {
    match side.shape.len() {
        0 => side.misshapen("a vector or a matrix"),
        rank @ 2.. if is_transposed => graph.move_axis(side.value, rank - 1, rank - 2),
        _ => Ok(side.value),
    }
}

/// Each side comes with whether it is transposed.
fn product<B: Builder>(
    site: &mut Site<B>,
    left: (&Given, bool),
    right: (&Given, bool),
    dtype: DType,
) -> Outcome<Value> {
    let graph = site.graph();
    let (a, mut b) = (as_stack(graph, left)?, as_stack(graph, right)?);
    let (of_a, of_b) = (graph.shape(a), graph.shape(b));
    let (a_batch, a_matrix) = of_a.split_at(of_a.len().saturating_sub(2));
    let (b_batch, b_matrix) = of_b.split_at(of_b.len().saturating_sub(2));
    let inner = &of_a[of_a.len() - 1];
    if !graph.may_equal(inner, &b_matrix[0]) {
        let (a, b) = (&left.0.shape, &right.0.shape);
        return refuse(format!(
            "`a` {a:?} has {inner} columns, and `b` {b:?} has {} rows",
            b_matrix[0]
        ));
    }
    let bytes = graph.count(b).estimate().saturating_mul(graph.dtype(b).size() as i64);
    if of_b.len() == 2 && graph.is_constant(b) && bytes > LARGEST_WEIGHTS {
        return product_in_parts(graph, a, b, bytes / LARGEST_WEIGHTS + 1, dtype);
    }
    // Neighbouring lanes read neighbouring columns. Weights are put in that order once.
    let rows = Dim::product(&of_a[..of_a.len() - 1]);
    let repays_a_copy = graph.is_constant(b) || rows.estimate() >= FEWEST_ROWS_TO_TURN;
    if b_matrix.len() == 2
        && !b_matrix[1].is(1)
        && !graph.steps(b)[of_b.len() - 1].is(1)
        && repays_a_copy
    {
        b = graph.stored(b)?;
    }
    // With one matrix on the right, the whole stack on the left is one matrix of many rows.
    if b_batch.is_empty() {
        return graph.contracted(a, b, 0, 1, dtype);
    }
    let batch = site.broadcast(&[("a", a_batch), ("b", b_batch)])?;
    let graph = site.graph();
    let (a, b) = (
        graph.expand(a, &[&batch, a_matrix].concat())?,
        graph.expand(b, &[&batch, b_matrix].concat())?,
    );
    graph.contracted(a, b, batch.len(), 1, dtype)
}

/// Cuts a constant matrix into about so many parts, each of which is one stretch of its memory.
fn product_in_parts(
    graph: &mut Graph,
    a: Value,
    b: Value,
    parts: i64,
    dtype: DType,
) -> Outcome<Value> {
    let (last, cuts_rows) = (graph.rank(a) - 1, graph.steps(b)[1].is(1));
    let axis = usize::from(!cuts_rows);
    let length = graph.shape(b)[axis].estimate();
    let step = (length + parts - 1) / parts;
    let mut products = Vec::new();
    for start in (0..length).step_by(step as usize) {
        let count = step.min(length - start);
        let right = graph.slice(b, axis, start, count, 1).and_then(|part| graph.stored(part))?;
        let left = if cuts_rows { graph.slice(a, last, start, count, 1)? } else { a };
        products.push(graph.contracted(left, right, 0, 1, dtype)?);
    }
    if cuts_rows {
        products[1..].iter().try_fold(products[0], |sum, part| graph.compute(sum + *part))
    } else {
        graph.concatenated(&products, last)
    }
}
