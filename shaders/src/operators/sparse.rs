use super::builder::{Builder, Given, Outcome, Site, Takes, dims, operator, operator_with};
use squall::{DType, Slot};
use squall_tensors::{Argument, Dim, Value, refuse};

/// A sparse matrix, as compressed rows: row `r` is the entries from `offsets[r]` up to `offsets[r + 1]`.
///
/// A row's entries may be in any order, and those of one column add up. Indices may be of any integer type. In a result
/// they are sorted and `u32`, and zeros fill the room that the entries leave.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Csr<A = Slot, L = usize> {
    /// The numbers of rows and columns.
    pub shape: [L; 2],
    pub offsets: A,
    pub columns: A,
    pub values: A,
}

/// Sparse matrices. Malformed indices fail the run.
pub trait Sparse: Builder {
    /// The entries that are not zero. A run fails if there are more than `room`, and says how many.
    fn to_sparse(
        &mut self,
        x: Self::Array,
        room: Self::Length,
    ) -> Outcome<Csr<Self::Array, Self::Length>> {
        sparse_operator(self, "to_sparse", |site| {
            let [x] = site.operands(Takes::Numbers, [("x", x)])?;
            let shape = x.lengths("a matrix")?;
            Ok(Making {
                arguments: vec![x.read(), Argument::sizes(&shape)],
                dtype: x.dtype,
                shape,
                room: room.into(),
            })
        })
    }

    /// With its zeros.
    fn to_dense(&mut self, s: Csr<Self::Array, Self::Length>) -> Outcome<Self::Array> {
        operator(self, "to_dense", |site| {
            let [values] = site.operands(Takes::Numbers, [("s.values", s.values)])?;
            let shape = dims(&s.shape);
            let arguments = narrow_parts(site, &s, &values)?
                .into_iter()
                .chain([Argument::Size(shape[1].clone())]);
            site.call("to_dense", arguments, values.dtype, &shape)
        })
    }

    /// For a product with a transposed side, take this first.
    fn sparse_transpose(
        &mut self,
        s: Csr<Self::Array, Self::Length>,
    ) -> Outcome<Csr<Self::Array, Self::Length>> {
        sparse_operator(self, "sparse_transpose", |site| {
            let [values] = site.operands(Takes::Numbers, [("s.values", s.values)])?;
            let [rows, width] = s.shape.clone().map(Into::into);
            let arguments = narrow_parts(site, &s, &values)?
                .into_iter()
                .chain([Argument::Size(width.clone())])
                .collect();
            Ok(Making {
                arguments,
                dtype: values.dtype,
                shape: [width, rows],
                room: values.count(),
            })
        })
    }

    /// `s·x`, where `x` is a vector or a matrix.
    fn sparse_times_dense(
        &mut self,
        s: Csr<Self::Array, Self::Length>,
        x: Self::Array,
    ) -> Outcome<Self::Array> {
        operator(self, "sparse_times_dense", |site| {
            let [values, x] = site.operands(Takes::Numbers, [("s.values", s.values), ("x", x)])?;
            let [rows, width] = s.shape.clone().map(Into::into);
            if !(1..=2).contains(&x.shape.len()) || !site.graph().may_equal(&x.shape[0], &width) {
                return x.misshapen(format!("a vector or a matrix of {width} rows"));
            }
            let sizes = Argument::sizes(&[width, Dim::product(&x.shape[1..])]);
            let arguments =
                parts(site, &s, &values)?.map(Argument::Array).into_iter().chain([x.read(), sizes]);
            site.call("sparse_times_dense", arguments, x.dtype, &[&[rows], &x.shape[1..]].concat())
        })
    }

    /// `x·s`, where `x` is a vector or a matrix.
    fn dense_times_sparse(
        &mut self,
        x: Self::Array,
        s: Csr<Self::Array, Self::Length>,
    ) -> Outcome<Self::Array> {
        operator(self, "dense_times_sparse", |site| {
            let [values, x] = site.operands(Takes::Numbers, [("s.values", s.values), ("x", x)])?;
            let ([rows, width], rank) = (s.shape.clone().map(Into::into), x.shape.len());
            if !(1..=2).contains(&rank) || !site.graph().may_equal(&x.shape[rank - 1], &rows) {
                return x.misshapen(format!("a vector or a matrix of {rows} columns"));
            }
            let (turned, lines) =
                (site.graph().move_axis(x.value, rank - 1, 0)?, &x.shape[..rank - 1]);
            let rest = [
                Argument::Size(width.clone()),
                Argument::Array(turned),
                Argument::Size(Dim::product(lines)),
            ];
            let arguments = parts(site, &s, &values)?.map(Argument::Array).into_iter().chain(rest);
            let product = site.call(
                "transposed_times_dense",
                arguments,
                x.dtype,
                &[&[width], lines].concat(),
            )?;
            site.graph().move_axis(product, 0, rank - 1)
        })
    }

    /// `a·b`. A run fails if it has more entries than `room`, and says how many.
    fn sparse_times_sparse(
        &mut self,
        a: Csr<Self::Array, Self::Length>,
        b: Csr<Self::Array, Self::Length>,
        room: Self::Length,
    ) -> Outcome<Csr<Self::Array, Self::Length>> {
        sparse_operator(self, "sparse_times_sparse", |site| {
            let ([rows, inner], [of_b, width]) =
                (a.shape.clone().map(Into::into), b.shape.clone().map(Into::into));
            if !site.graph().may_equal(&inner, &of_b) {
                return refuse(format!("`a` has {inner} columns, and `b` has {of_b} rows"));
            }
            let (arguments, [in_a, _]) = both(site, &a, &b)?;
            Ok(Making { arguments, dtype: in_a.dtype, shape: [rows, width], room: room.into() })
        })
    }

    /// `a + b`
    fn sparse_add(
        &mut self,
        a: Csr<Self::Array, Self::Length>,
        b: Csr<Self::Array, Self::Length>,
    ) -> Outcome<Csr<Self::Array, Self::Length>> {
        sparse_operator(self, "sparse_add", |site| {
            let [shape, other]: [[Dim; 2]; 2] =
                [&a, &b].map(|side| side.shape.clone().map(Into::into));
            if !(0..2).all(|axis| site.graph().may_equal(&shape[axis], &other[axis])) {
                return refuse(format!("`a` has the shape {shape:?}, and `b` has {other:?}"));
            }
            let (arguments, [in_a, in_b]) = both(site, &a, &b)?;
            Ok(Making { arguments, dtype: in_a.dtype, shape, room: in_a.count() + in_b.count() })
        })
    }
}

impl<T: Builder> Sparse for T {}

type Matrix<B> = Csr<<B as Builder>::Array, <B as Builder>::Length>;

/// The call that makes a sparse matrix.
struct Making {
    arguments: Vec<Argument>,
    dtype: DType,
    shape: [Dim; 2],
    room: Dim,
}

fn sparse_operator<B: Builder>(
    builder: &mut B,
    function: &'static str,
    plan: impl FnOnce(&mut Site<B>) -> Outcome<Making>,
) -> Outcome<Matrix<B>> {
    let mut lengths = <[Dim; 2]>::default();
    let [offsets, columns, values] = operator_with(builder, function, |site| {
        let Making { arguments, dtype, shape, room } = plan(site)?;
        let forms = vec![
            (DType::U32, vec![&shape[0] + 1]),
            (DType::U32, vec![room.clone()]),
            (dtype, vec![room]),
        ];
        lengths = shape;
        site.graph().call(function, arguments, forms).map(|parts| [parts[0], parts[1], parts[2]])
    })?;
    Ok(Csr { shape: lengths.each_ref().map(B::length), offsets, columns, values })
}

/// The arguments for two matrices, and their values.
fn both<B: Builder>(
    site: &mut Site<B>,
    a: &Matrix<B>,
    b: &Matrix<B>,
) -> Outcome<(Vec<Argument>, [Given; 2])> {
    let [in_a, in_b] =
        site.operands(Takes::Numbers, [("a.values", a.values), ("b.values", b.values)])?;
    let arguments =
        [narrow_parts(site, a, &in_a)?, narrow_parts(site, b, &in_b)?].into_iter().flatten();
    Ok((arguments.chain([Argument::Size(b.shape[1].clone().into())]).collect(), [in_a, in_b]))
}

fn parts<B: Builder>(site: &mut Site<B>, s: &Matrix<B>, values: &Given) -> Outcome<[Value; 3]> {
    let [entries] = values.lengths("a vector")?;
    let mut indices = |name, array, length: Dim| {
        let own = site.operand(name, array)?;
        site.shaped(&own, &[length])?;
        match own.dtype == DType::Bool || own.dtype.is_float() {
            true => refuse(format!("`{name}` is {}, where integers are needed", own.dtype)),
            false => Ok(own.value),
        }
    };
    Ok([
        indices("offsets", s.offsets, s.shape[0].clone().into() + 1)?,
        indices("columns", s.columns, entries)?,
        values.value,
    ])
}

/// With the indices as `u32`s.
fn narrow_parts<B: Builder>(
    site: &mut Site<B>,
    s: &Matrix<B>,
    values: &Given,
) -> Outcome<[Argument; 3]> {
    let mut parts = parts(site, s, values)?;
    for indices in &mut parts[..2] {
        if site.graph().dtype(*indices) != DType::U32 {
            let shape = site.graph().shape(*indices);
            *indices = site.call("to_indices", [Argument::Array(*indices)], DType::U32, &shape)?;
        }
    }
    Ok(parts.map(Argument::Array))
}
