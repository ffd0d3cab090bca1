use super::builder::{Argument, Builder, Operand, Outcome, Site, Takes, literal};
use squall::{DType, Slot};

/// A sparse matrix, as compressed rows: row `r` is the entries from `offsets[r]` up to `offsets[r + 1]`.
///
/// A row's entries may be in any order, and those of one column add up. Indices may be of any integer type. In a result
/// they are sorted and `u32`, and zeros fill the room that the entries leave.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Csr<A = Slot> {
    /// The numbers of rows and columns.
    pub shape: [usize; 2],
    pub offsets: A,
    pub columns: A,
    pub values: A,
}

/// Sparse matrices. Malformed indices fail the run.
pub trait Sparse: Builder {
    /// The entries that are not zero. A run fails if there are more than `room`, and says how many.
    fn to_sparse(&mut self, x: Self::Array, room: usize) -> Outcome<Csr<Self::Array>> {
        let mut site = Site::new(self, "to_sparse");
        let [x] = site.operands(Takes::Numbers, [("x", x)])?;
        let shape = site.lengths(&x, "a matrix")?;
        produce(&mut site, "to_sparse", [x.read(), literal(shape)], x.dtype, shape, room)
    }

    /// With its zeros.
    fn to_dense(&mut self, s: Csr<Self::Array>) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "to_dense");
        let [values] = site.operands(Takes::Numbers, [("s.values", s.values)])?;
        let arguments = parts(&mut site, s, &values)?.into_iter().chain([literal(s.shape[1])]);
        site.produce("to_dense", arguments, values.dtype, &s.shape)
    }

    /// For a product with a transposed side, take this first.
    fn sparse_transpose(&mut self, s: Csr<Self::Array>) -> Outcome<Csr<Self::Array>> {
        let mut site = Site::new(self, "sparse_transpose");
        let [values] = site.operands(Takes::Numbers, [("s.values", s.values)])?;
        let arguments = parts(&mut site, s, &values)?.into_iter().chain([literal(s.shape[1])]);
        produce(
            &mut site,
            "sparse_transpose",
            arguments,
            values.dtype,
            [s.shape[1], s.shape[0]],
            values.count(),
        )
    }

    /// `s·x`, where `x` is a vector or a matrix.
    fn sparse_times_dense(&mut self, s: Csr<Self::Array>, x: Self::Array) -> Outcome<Self::Array> {
        let mut site = Site::new(self, "sparse_times_dense");
        let [values, x] = site.operands(Takes::Numbers, [("s.values", s.values), ("x", x)])?;
        if x.shape.first() != Some(&s.shape[1]) || x.shape.len() > 2 {
            return site.misshapen(&x, format!("a vector or a matrix of {} rows", s.shape[1]));
        }
        let arguments = parts(&mut site, s, &values)?
            .into_iter()
            .chain([x.read(), literal([s.shape[1], x.shape[1..].iter().product()])]);
        site.produce(
            "sparse_times_dense",
            arguments,
            x.dtype,
            &[&s.shape[..1], &x.shape[1..]].concat(),
        )
    }

    /// `x·s`, where `x` is a vector or a matrix.
    fn dense_times_sparse(&mut self, x: Self::Array, s: Csr<Self::Array>) -> Outcome<Self::Array> {
        let transposed = self.sparse_transpose(s)?;
        let mut site = Site::new(self, "dense_times_sparse");
        let [values, x] =
            site.operands(Takes::Numbers, [("s.values", transposed.values), ("x", x)])?;
        if x.shape.last() != Some(&s.shape[0]) || x.shape.len() > 2 {
            return site.misshapen(&x, format!("a vector or a matrix of {} columns", s.shape[0]));
        }
        let arguments = [x.read(), literal(x.padded(2))]
            .into_iter()
            .chain(parts(&mut site, transposed, &values)?);
        site.produce(
            "dense_times_transposed",
            arguments,
            x.dtype,
            &[&x.shape[..x.shape.len() - 1], &s.shape[1..]].concat(),
        )
    }

    /// `a·b`. A run fails if it has more entries than `room`, and says how many.
    fn sparse_times_sparse(
        &mut self,
        a: Csr<Self::Array>,
        b: Csr<Self::Array>,
        room: usize,
    ) -> Outcome<Csr<Self::Array>> {
        let mut site = Site::new(self, "sparse_times_sparse");
        if a.shape[1] != b.shape[0] {
            return site.refuse(format!(
                "`a` has {} columns, and `b` has {} rows",
                a.shape[1], b.shape[0]
            ));
        }
        let (arguments, [in_a, _]) = both(&mut site, a, b)?;
        produce(
            &mut site,
            "sparse_times_sparse",
            arguments,
            in_a.dtype,
            [a.shape[0], b.shape[1]],
            room,
        )
    }

    /// `a + b`
    fn sparse_add(
        &mut self,
        a: Csr<Self::Array>,
        b: Csr<Self::Array>,
    ) -> Outcome<Csr<Self::Array>> {
        let mut site = Site::new(self, "sparse_add");
        if a.shape != b.shape {
            return site
                .refuse(format!("`a` has the shape {:?}, and `b` has {:?}", a.shape, b.shape));
        }
        let (arguments, [in_a, in_b]) = both(&mut site, a, b)?;
        produce(
            &mut site,
            "sparse_add",
            arguments,
            in_a.dtype,
            a.shape,
            in_a.count() + in_b.count(),
        )
    }
}

impl<T: Builder> Sparse for T {}

type Both<A> = (Vec<Argument<A>>, [Operand<A>; 2]);

/// The arguments for two matrices, and their values.
fn both<T: Builder>(
    site: &mut Site<T>,
    a: Csr<T::Array>,
    b: Csr<T::Array>,
) -> Outcome<Both<T::Array>> {
    let [in_a, in_b] =
        site.operands(Takes::Numbers, [("a.values", a.values), ("b.values", b.values)])?;
    let arguments = [parts(site, a, &in_a)?, parts(site, b, &in_b)?].into_iter().flatten();
    Ok((arguments.chain([literal(b.shape[1])]).collect(), [in_a, in_b]))
}

fn parts<T: Builder>(
    site: &mut Site<T>,
    s: Csr<T::Array>,
    values: &Operand<T::Array>,
) -> Outcome<[Argument<T::Array>; 3]> {
    let [entries] = site.lengths(values, "a vector")?;
    let mut indices = |name, array, length: usize| {
        let own = site.operand(name, array)?;
        site.shaped(&own, &[length])?;
        let array = match own.dtype {
            DType::Bool | DType::F16 | DType::F32 | DType::F64 => {
                return site
                    .refuse(format!("`{name}` is {}, where integers are needed", own.dtype));
            }
            DType::U32 => array,
            _ => site.produce("to_indices", [own.read()], DType::U32, &own.shape)?,
        };
        Ok(Argument::Read(array))
    };
    Ok([
        indices("offsets", s.offsets, s.shape[0].saturating_add(1))?,
        indices("columns", s.columns, entries)?,
        values.read(),
    ])
}

fn produce<T: Builder>(
    site: &mut Site<T>,
    function: &str,
    arguments: impl IntoIterator<Item = Argument<T::Array>>,
    dtype: DType,
    shape: [usize; 2],
    room: usize,
) -> Outcome<Csr<T::Array>> {
    let offsets = site.fresh(DType::U32, &[shape[0].saturating_add(1)])?;
    let columns = site.fresh(DType::U32, &[room])?;
    let values = site.produce(
        function,
        arguments.into_iter().chain([offsets, columns].map(Argument::Write)),
        dtype,
        &[room],
    )?;
    Ok(Csr { shape, offsets, columns, values })
}
