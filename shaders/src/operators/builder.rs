//! What operators are added to: a task graph, or the source that the ONNX importer writes. Not stable.

use super::Elementwise;
use squall::{DType, Error, KernelFile, Shape, Slot, TaskGraph};
use std::fmt::Debug;

pub type Outcome<T> = Result<T, Error>;

pub enum Argument<A> {
    /// Rust.
    Literal(String),
    Read(A),
    Write(A),
}

pub trait Builder: Sized {
    type Array: Copy;

    fn form(&self, array: Self::Array) -> Outcome<(DType, Shape)>;
    /// Of zeros.
    fn fresh(&mut self, dtype: DType, shape: &[usize]) -> Outcome<Self::Array>;
    /// Adds a call of a function of `squall::ops`.
    fn apply(&mut self, function: &str, arguments: Vec<Argument<Self::Array>>) -> Outcome<()>;
}

impl Builder for TaskGraph {
    type Array = Slot;

    fn form(&self, array: Slot) -> Outcome<(DType, Shape)> {
        self.describe(array)
    }

    fn fresh(&mut self, dtype: DType, shape: &[usize]) -> Outcome<Slot> {
        self.temporary_tensor(dtype, shape)
    }

    /// The shapes are constants of a small graph function, so the code is specialised to them.
    fn apply(&mut self, function: &str, arguments: Vec<Argument<Slot>>) -> Outcome<()> {
        let (mut slots, mut parameters, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            let (slot, access) = match argument {
                Argument::Read(slot) => (slot, "&"),
                Argument::Write(slot) => (slot, "&mut "),
                Argument::Literal(text) => {
                    texts.push(text);
                    continue;
                }
            };
            parameters.push(format!("array{}: {access}[{}]", slots.len(), self.form(slot)?.0));
            texts.push(format!("array{}", slots.len()));
            slots.push(slot);
        }
        let (parameters, texts) = (parameters.join(", "), texts.join(", "));
        let source = format!(
            "use squall::ops;\n#[graph]\nfn {function}({parameters}) {{\n    ops::{function}({texts});\n}}\n"
        );
        self.task(&KernelFile::new(function, &source).entry(function)?, &slots).map(drop)
    }
}

/// An argument of an operator, with what its messages call it.
#[derive(Clone)]
pub(super) struct Operand<A> {
    pub array: A,
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub name: &'static str,
}

impl<A: Copy> Operand<A> {
    pub fn read(&self) -> Argument<A> {
        Argument::Read(self.array)
    }

    pub fn write(&self) -> Argument<A> {
        Argument::Write(self.array)
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Its shape, with leading ones up to `rank` axes and at least one.
    pub fn padded(&self, rank: usize) -> Vec<usize> {
        padded(&self.shape, rank)
    }
}

pub(super) fn padded(shape: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank.max(1).saturating_sub(shape.len())], shape].concat()
}

pub(super) fn literal<A>(value: impl Debug) -> Argument<A> {
    Argument::Literal(format!("{value:?}"))
}

/// Of an enum or a struct of `squall::ops`, whose `Debug` is Rust.
pub(super) fn named<A>(path: &str, value: impl Debug) -> Argument<A> {
    Argument::Literal(format!("ops::{path}{value:?}"))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Anything,
    Numbers,
    /// For an operator that reads `f16`s itself, and gives `f32`s for them.
    NumbersAsTheyAre,
    Floats,
}

/// One use of an operator.
pub(super) struct Site<'t, T> {
    pub builder: &'t mut T,
    pub name: &'static str,
    /// Whether its operands were `f16`, and are worked on as `f32`.
    is_half: bool,
}

impl<'t, T: Builder> Site<'t, T> {
    pub fn new(builder: &'t mut T, name: &'static str) -> Self {
        Self { builder, name, is_half: false }
    }

    pub fn refuse<R>(&self, problem: impl std::fmt::Display) -> Outcome<R> {
        Err(Error::Input(format!("`{}`: {problem}", self.name)))
    }

    pub fn operand(&self, name: &'static str, array: T::Array) -> Outcome<Operand<T::Array>> {
        let (dtype, shape) =
            self.builder.form(array).or_else(|error| self.refuse(format!("`{name}`: {error}")))?;
        Ok(Operand { array, dtype, shape: shape.to_vec(), name })
    }

    /// One of exactly this type.
    pub fn typed(
        &self,
        name: &'static str,
        array: T::Array,
        dtype: DType,
    ) -> Outcome<Operand<T::Array>> {
        match self.operand(name, array)? {
            found if found.dtype != dtype => {
                self.refuse(format!("`{name}` is {}, where {dtype} is needed", found.dtype))
            }
            found => Ok(found),
        }
    }

    /// Operands of one type.
    pub fn operands<const N: usize>(
        &mut self,
        takes: Takes,
        given: [(&'static str, T::Array); N],
    ) -> Outcome<[Operand<T::Array>; N]> {
        let first = self.operand(given[0].0, given[0].1)?;
        if (matches!(takes, Takes::Numbers | Takes::NumbersAsTheyAre) && first.dtype == DType::Bool)
            || (takes == Takes::Floats && !first.dtype.is_float())
        {
            let wanted = if takes == Takes::Floats { "floats" } else { "numbers" };
            return self.refuse(format!(
                "`{}` is {}, where {wanted} are needed; `cast` it",
                first.name, first.dtype
            ));
        }
        self.is_half = first.dtype == DType::F16 && takes != Takes::Anything;
        let mut operands = Vec::new();
        for (name, array) in given {
            let own = self.operand(name, array)?;
            if own.dtype != first.dtype {
                return self.refuse(format!(
                    "`{name}` is {}, and `{}` is {}; `cast` one",
                    own.dtype, first.name, first.dtype
                ));
            }
            operands.push(if self.is_half && takes != Takes::NumbersAsTheyAre {
                Operand { array: self.builder.cast(array, DType::F32)?, dtype: DType::F32, ..own }
            } else {
                own
            });
        }
        Ok(std::array::from_fn(|position| operands[position].clone()))
    }

    pub fn shaped(&self, operand: &Operand<T::Array>, shape: &[usize]) -> Outcome<()> {
        if operand.shape == shape { Ok(()) } else { self.misshapen(operand, format!("{shape:?}")) }
    }

    pub fn misshapen<R>(
        &self,
        operand: &Operand<T::Array>,
        wanted: impl std::fmt::Display,
    ) -> Outcome<R> {
        self.refuse(format!(
            "`{}` has the shape {:?}, where {wanted} is needed",
            operand.name, operand.shape
        ))
    }

    /// The lengths of an operand that has this many axes.
    pub fn lengths<const N: usize>(
        &self,
        operand: &Operand<T::Array>,
        wanted: &str,
    ) -> Outcome<[usize; N]> {
        operand.shape[..].try_into().or_else(|_| self.misshapen(operand, wanted))
    }

    /// Counts from the end if it is negative.
    pub fn axis(&self, operand: &Operand<T::Array>, axis: isize) -> Outcome<usize> {
        let rank = operand.shape.len();
        let found = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) }
            .filter(|found| *found < rank);
        found.map_or_else(
            || {
                self.refuse(format!(
                    "`{}` has the shape {:?}, with no axis {axis}",
                    operand.name, operand.shape
                ))
            },
            Ok,
        )
    }

    pub fn broadcast(&self, shapes: &[(&str, &[usize])]) -> Outcome<Vec<usize>> {
        let rank = shapes.iter().map(|(_, shape)| shape.len()).max().unwrap_or(0);
        let mut joint = vec![1; rank];
        for (_, shape) in shapes {
            for (all, own) in joint
                .iter_mut()
                .rev()
                .zip(shape.iter().rev())
                .filter(|(all, own)| **own != 1 && **all != **own)
            {
                if *all != 1 {
                    let listed: Vec<_> =
                        shapes.iter().map(|(name, shape)| format!("`{name}` {shape:?}")).collect();
                    return self
                        .refuse(format!("the shapes do not broadcast: {}", listed.join(", ")));
                }
                *all = *own;
            }
        }
        Ok(joint)
    }

    /// A number as a literal of a type, if that holds it.
    pub fn number(&self, name: &str, value: f64, dtype: DType) -> Outcome<Argument<T::Array>> {
        let text = squall::Tensor::from_value(value)
            .and_then(|number| number.convert(dtype))
            .map(|number| number.format(0));
        Ok(Argument::Literal(match text.ok().flatten().as_deref() {
            None => return self.refuse(format!("`{name}` is {value}, which {dtype} cannot hold")),
            Some("inf") => format!("{dtype}::INFINITY"),
            Some("-inf") => format!("{dtype}::NEG_INFINITY"),
            Some("NaN") => format!("{dtype}::NAN"),
            Some(digits) => format!("{digits}_{dtype}"),
        }))
    }

    pub fn fresh(&mut self, dtype: DType, shape: &[usize]) -> Outcome<T::Array> {
        self.builder.fresh(dtype, shape).or_else(|error| self.refuse(error))
    }

    /// Adds a call whose last argument is its result.
    pub fn produce(
        &mut self,
        function: &str,
        arguments: impl IntoIterator<Item = Argument<T::Array>>,
        dtype: DType,
        shape: &[usize],
    ) -> Outcome<T::Array> {
        let out = self.fresh(dtype, shape)?;
        self.builder
            .apply(function, arguments.into_iter().chain([Argument::Write(out)]).collect())?;
        self.narrowed(out)
    }

    pub fn narrowed(&mut self, result: T::Array) -> Outcome<T::Array> {
        if self.is_half && self.builder.form(result)?.0 == DType::F32 {
            self.builder.cast(result, DType::F16)
        } else {
            Ok(result)
        }
    }

    /// For what is changed in place, which cannot be worked on as another type.
    pub fn state(
        &self,
        name: &'static str,
        array: T::Array,
        takes: Takes,
    ) -> Outcome<Operand<T::Array>> {
        match self.operand(name, array)? {
            own if matches!(own.dtype, DType::F16 | DType::Bool)
                || (takes == Takes::Floats && !own.dtype.is_float()) =>
            {
                self.refuse(format!(
                    "`{name}` is changed in place, which cannot be done to {}",
                    own.dtype
                ))
            }
            own => Ok(own),
        }
    }
}
