//! What operators are added to: a task graph, or the graph of tensor operations itself. Not stable.

use squall::{DType, Error, Slot, TaskGraph};
use squall_tensors::{Argument, Dim, Graph, Operators, Value, refuse};

pub use squall_tensors::Outcome;

pub trait Builder: Sized {
    type Array: Copy;
    type Length: Clone + Into<Dim>;

    fn graph(&mut self) -> &mut Graph;
    fn value_of(&mut self, array: Self::Array, name: &str) -> Outcome<Value>;
    fn array_of(&mut self, value: Value, name: &str) -> Outcome<Self::Array>;
    fn length(length: &Dim) -> Self::Length;
    /// Before the nodes of an operator.
    fn begin(&mut self, operator: &str);
    /// Around an operator that changes an array in place.
    fn changing<R>(
        &mut self,
        array: Self::Array,
        add: impl FnOnce(&mut Self) -> Outcome<R>,
    ) -> Outcome<R>;
}

impl Builder for Graph {
    type Array = Value;
    type Length = Dim;

    fn graph(&mut self) -> &mut Graph {
        self
    }

    fn value_of(&mut self, value: Value, _: &str) -> Outcome<Value> {
        Ok(value)
    }

    fn array_of(&mut self, value: Value, _: &str) -> Outcome<Value> {
        Ok(value)
    }

    fn length(length: &Dim) -> Dim {
        length.clone()
    }

    fn begin(&mut self, _: &str) {}

    fn changing<R>(&mut self, _: Value, add: impl FnOnce(&mut Self) -> Outcome<R>) -> Outcome<R> {
        add(self)
    }
}

impl Builder for TaskGraph {
    type Array = Slot;
    type Length = usize;

    fn graph(&mut self) -> &mut Graph {
        Operators::graph(self)
    }

    fn value_of(&mut self, slot: Slot, name: &str) -> Outcome<Value> {
        Operators::value(self, slot, name)
    }

    fn array_of(&mut self, value: Value, name: &str) -> Outcome<Slot> {
        Operators::result(self, value, name)
    }

    fn length(length: &Dim) -> usize {
        length.estimate() as usize
    }

    fn begin(&mut self, operator: &str) {
        self.graph().label(&format!("`{operator}`"), operator);
    }

    /// A value never changes, so the operator is a task of its own.
    fn changing<R>(&mut self, slot: Slot, add: impl FnOnce(&mut Self) -> Outcome<R>) -> Outcome<R> {
        Operators::close(self);
        let outcome =
            add(self).and_then(|added| Operators::change(self, slot, "target").map(|()| added));
        Operators::close(self);
        outcome
    }
}

/// An argument of an operator, with what its messages call it.
#[derive(Clone)]
pub(super) struct Given {
    pub value: Value,
    pub dtype: DType,
    pub shape: Vec<Dim>,
    pub name: &'static str,
}

impl Given {
    pub fn read(&self) -> Argument {
        Argument::Array(self.value)
    }

    pub fn count(&self) -> Dim {
        Dim::product(&self.shape)
    }

    pub fn misshapen<R>(&self, wanted: impl std::fmt::Display) -> Outcome<R> {
        refuse(format!("`{}` has the shape {:?}, where {wanted} is needed", self.name, self.shape))
    }

    /// Its lengths, if it has this many axes.
    pub fn lengths<const N: usize>(&self, wanted: &str) -> Outcome<[Dim; N]> {
        self.shape.clone().try_into().or_else(|_| self.misshapen(wanted))
    }

    /// Counts from the end if it is negative.
    pub fn axis(&self, axis: isize) -> Outcome<usize> {
        let rank = self.shape.len();
        match if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) } {
            Some(found) if found < rank => Ok(found),
            _ => refuse(format!(
                "`{}` has the shape {:?}, with no axis {axis}",
                self.name, self.shape
            )),
        }
    }
}

pub(super) fn dims(lengths: &[impl Clone + Into<Dim>]) -> Vec<Dim> {
    lengths.iter().cloned().map(Into::into).collect()
}

/// Refused if the type cannot hold it.
pub(super) fn number(name: &str, value: f64, dtype: DType) -> Outcome<Argument> {
    Argument::number(value, dtype)
        .or_else(|_| refuse(format!("`{name}` is {value}, which {dtype} cannot hold")))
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
pub(super) struct Site<'b, B> {
    builder: &'b mut B,
    /// Whether its operands were `f16`, and are worked on as `f32`.
    is_half: bool,
}

/// Adds an operator with one result.
pub(super) fn operator<B: Builder>(
    builder: &mut B,
    name: &str,
    add: impl FnOnce(&mut Site<B>) -> Outcome<Value>,
) -> Outcome<B::Array> {
    operator_with(builder, name, |site| Ok([add(site)?])).map(|[result]| result)
}

/// Adds one with any number of results. Its errors get its name.
pub(super) fn operator_with<B: Builder, const N: usize>(
    builder: &mut B,
    name: &str,
    add: impl FnOnce(&mut Site<B>) -> Outcome<[Value; N]>,
) -> Outcome<[B::Array; N]> {
    builder.begin(name);
    let mut site = Site { builder, is_half: false };
    let results = add(&mut site)
        .and_then(|values| values.iter().map(|value| site.result(*value, name)).collect());
    let results: Vec<_> = results.map_err(|error| Error::Input(format!("`{name}`: {error}")))?;
    Ok(std::array::from_fn(|position| results[position]))
}

impl<B: Builder> Site<'_, B> {
    pub fn graph(&mut self) -> &mut Graph {
        self.builder.graph()
    }

    fn result(&mut self, value: Value, name: &str) -> Outcome<B::Array> {
        let narrows = self.is_half && self.graph().dtype(value) == DType::F32;
        let value = if narrows { self.graph().cast(value, DType::F16)? } else { value };
        self.builder.array_of(value, name)
    }

    pub fn operand(&mut self, name: &'static str, array: B::Array) -> Outcome<Given> {
        let value = self
            .builder
            .value_of(array, name)
            .or_else(|error| refuse(format!("`{name}`: {error}")))?;
        Ok(Given {
            value,
            dtype: self.graph().dtype(value),
            shape: self.graph().shape(value),
            name,
        })
    }

    /// One of exactly this type.
    pub fn typed(&mut self, name: &'static str, array: B::Array, dtype: DType) -> Outcome<Given> {
        match self.operand(name, array)? {
            found if found.dtype != dtype => {
                refuse(format!("`{name}` is {}, where {dtype} is needed", found.dtype))
            }
            found => Ok(found),
        }
    }

    /// Operands of one type.
    pub fn operands<const N: usize>(
        &mut self,
        takes: Takes,
        given: [(&'static str, B::Array); N],
    ) -> Outcome<[Given; N]> {
        let first = self.operand(given[0].0, given[0].1)?;
        if (takes != Takes::Anything && first.dtype == DType::Bool)
            || (takes == Takes::Floats && !first.dtype.is_float())
        {
            let wanted = if takes == Takes::Floats { "floats" } else { "numbers" };
            return refuse(format!(
                "`{}` is {}, where {wanted} are needed; `cast` it",
                first.name, first.dtype
            ));
        }
        self.is_half = first.dtype == DType::F16 && takes != Takes::Anything;
        let mut operands = Vec::new();
        for (name, array) in given {
            let own = self.operand(name, array)?;
            if own.dtype != first.dtype {
                return refuse(format!(
                    "`{name}` is {}, and `{}` is {}; `cast` one",
                    own.dtype, first.name, first.dtype
                ));
            }
            let widens = self.is_half && takes != Takes::NumbersAsTheyAre;
            operands.push(if widens { self.converted(own, DType::F32)? } else { own });
        }
        Ok(std::array::from_fn(|position| operands[position].clone()))
    }

    pub fn converted(&mut self, operand: Given, dtype: DType) -> Outcome<Given> {
        Ok(Given { value: self.graph().cast(operand.value, dtype)?, dtype, ..operand })
    }

    pub fn shaped(&mut self, operand: &Given, shape: &[Dim]) -> Outcome<()> {
        if self.graph().may_have_shape(operand.value, shape) {
            Ok(())
        } else {
            operand.misshapen(format!("{shape:?}"))
        }
    }

    pub fn broadcast(&mut self, shapes: &[(&str, &[Dim])]) -> Outcome<Vec<Dim>> {
        let joint = self
            .graph()
            .joint_shape(&Vec::from_iter(shapes.iter().map(|(_, shape)| shape.to_vec())));
        let listed = || {
            Vec::from_iter(shapes.iter().map(|(name, shape)| format!("`{name}` {shape:?}")))
                .join(", ")
        };
        joint.map_or_else(|| refuse(format!("the shapes do not broadcast: {}", listed())), Ok)
    }

    /// Calls a function of `squall::ops` whose last argument is its result.
    pub fn call(
        &mut self,
        function: &'static str,
        arguments: impl IntoIterator<Item = Argument>,
        dtype: DType,
        shape: &[Dim],
    ) -> Outcome<Value> {
        self.graph().call_for_one(function, arguments, dtype, shape)
    }

    /// What is changed in place, which cannot be worked on as another type, and an operand that goes with it.
    pub fn state(
        &mut self,
        takes: Takes,
        (name, array): (&'static str, B::Array),
        other: &Given,
    ) -> Outcome<Given> {
        let own = self.operand(name, array)?;
        if matches!(own.dtype, DType::F16 | DType::Bool)
            || (takes == Takes::Floats && !own.dtype.is_float())
        {
            return refuse(format!(
                "`{name}` is changed in place, which cannot be done to {}",
                own.dtype
            ));
        }
        if own.value == other.value {
            return refuse(format!(
                "`{}` and `{name}` are one tensor, which it writes; pass a copy",
                other.name
            ));
        }
        Ok(own)
    }

    /// That it has the type and the shape of another.
    pub fn alike(&mut self, operand: &Given, other: &Given) -> Outcome<()> {
        if operand.dtype != other.dtype {
            return refuse(format!(
                "`{}` is {}, where {} is needed",
                operand.name, operand.dtype, other.dtype
            ));
        }
        self.shaped(operand, &other.shape)
    }
}
