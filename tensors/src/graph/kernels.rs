//! Nodes with loops of their own: reductions, products, and calls of the library's operators.

use super::views::inverse;
use super::{Function, Graph, Op, Operand, Value};
use crate::dim::Dim;
use crate::{Outcome, refuse};
use squall::ops::Reduction;
use squall::{DType, Tensor};

/// The columns of a panel of weights: as many as the widest tile has.
const PANEL: i64 = 64;

/// What a function of `squall::ops` is called with. Its results follow these.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// As a slice. Within a node, the number of this and of the next two is the position among its operands.
    Array(Value),
    /// As a closure that gives an element from its row-major index.
    Elements(Value),
    /// An input of the graph, as a `&mut` slice. No other node may use it.
    Changed(Value),
    Size(Dim),
    /// By its bits.
    Number(DType, u64),
    /// As in `Reduction::Sum`.
    Variant(&'static str),
    /// An array by value.
    List(Vec<Argument>),
    /// With its name, and all its fields.
    Struct(&'static str, Vec<(&'static str, Argument)>),
}

impl Argument {
    pub fn sizes(sizes: &[Dim]) -> Self {
        Self::List(sizes.iter().cloned().map(Self::Size).collect())
    }

    pub fn flag(is_set: bool) -> Self {
        Self::Number(DType::Bool, is_set.into())
    }

    /// Refused if the type cannot hold it.
    pub fn number(number: f64, dtype: DType) -> Outcome<Self> {
        Ok(Self::Number(dtype, super::bits_of(&Tensor::from_value(number)?.convert(dtype)?)))
    }

    pub fn reduction(how: Reduction) -> Self {
        Self::Variant(match how {
            Reduction::Product => "Reduction::Product",
            Reduction::Mean => "Reduction::Mean",
            Reduction::Min => "Reduction::Min",
            Reduction::Max => "Reduction::Max",
            _ => "Reduction::Sum",
        })
    }

    pub(super) fn is_constant(&self) -> bool {
        match self {
            Self::Size(size) => size.constant().is_some(),
            Self::List(items) => items.iter().all(Self::is_constant),
            Self::Struct(_, fields) => fields.iter().all(|(_, field)| field.is_constant()),
            _ => true,
        }
    }
}

pub fn combining(how: Reduction) -> Function {
    match how {
        Reduction::Product => Function::Mul,
        Reduction::Min => Function::Min,
        Reduction::Max => Function::Max,
        _ => Function::Add,
    }
}

impl Graph {
    /// The axes are in the range of `x`, and stay with a length of 1 if it `keeps` them.
    pub fn reduced(&mut self, how: Reduction, x: Value, axes: &[usize], keeps: bool) -> Outcome<Value> {
        let dtype = self.dtype(x);
        if dtype == DType::Bool && matches!(how, Reduction::Min | Reduction::Max) {
            let bytes = self.cast(x, DType::U8)?;
            let reduced = self.reduced(how, bytes, axes, keeps)?;
            return self.cast(reduced, dtype);
        }
        if matches!(dtype, DType::Bool | DType::F16) {
            return refuse(format!("`{how:?}` does not take {dtype}"));
        }
        let shape = self.shape(x);
        let order = self.memory_order(x).unwrap_or((0..shape.len()).collect());
        // The kept axes that lie inside all the reduced ones stay there, for the lanes of vectors to run along.
        let inside = order.iter().rev().take_while(|axis| !axes.contains(axis)).count();
        let (around, inner) = order.split_at(order.len() - inside);
        let (across, outer): (Vec<_>, Vec<_>) = around.iter().partition(|axis| axes.contains(axis));
        let kept = [&outer, inner].concat();
        let lengths = |axes: &[usize]| axes.iter().map(|axis| shape[*axis].clone()).collect::<Vec<_>>();
        let arranged = self.permuted(x, &[&outer, &across, inner].concat())?;
        let length = Dim::product(&lengths(&across));

        let mut result = if length.is(1) {
            self.reshaped(arranged, &lengths(&kept))?
        } else if how == Reduction::Mean && !dtype.is_float() {
            let sizes = [Dim::product(&lengths(&outer)), length.clone(), Dim::product(&lengths(inner))];
            let marks = Argument::List([false, true, false].map(Argument::flag).into());
            let arguments = [Argument::reduction(how), Argument::Array(arranged), Argument::sizes(&sizes), marks];
            self.call_for_one("reduce", arguments, dtype, &lengths(&kept))?
        } else {
            let total = if how == Reduction::Mean { Reduction::Sum } else { how };
            let op = Op::Reduce { how: total, axes: outer.len()..around.len() };
            let total = self.add(op, &[arranged], dtype, lengths(&kept))?;
            if how == Reduction::Mean { self.compute(total / length)? } else { total }
        };
        let ranks: Vec<_> = kept.iter().map(|axis| kept.iter().filter(|other| *other < axis).count()).collect();
        result = self.permuted(result, &inverse(&ranks))?;
        for axis in (0..shape.len()).filter(|axis| keeps && axes.contains(axis)) {
            result = self.with_new_axis(result, axis)?;
        }
        Ok(result)
    }

    /// Sums of products, as `dtype`. `a` is `[batch…, rows…, inner…]` and `b` is `[batch…, inner…, columns…]`, with so many
    /// axes of the batch and inner ones, of lengths that the caller has checked. It gives `[batch…, rows…, columns…]`.
    pub fn contracted(&mut self, a: Value, b: Value, batch: usize, inner: usize, dtype: DType) -> Outcome<Value> {
        let (of_a, of_b) = (self.shape(a), self.shape(b));
        let rows = of_a.len() - batch - inner;
        let shape = [&of_a[..batch + rows], &of_b[batch + inner..]].concat();
        let has_one_column = Dim::product(&of_b[batch + inner..]).is(1);
        if !has_one_column && !self.expects_at_most(&Dim::product(&of_a[batch..batch + rows]), 1) {
            let b = self.in_panels(b, batch, inner)?;
            return self.add(Op::Contract { batch, rows, inner }, &[a, b], dtype, shape);
        }
        // With nothing for a tile to share, it is a reduction of products, in the order in which `b` lies.
        let (columns, all_axes) = (of_b.len() - batch - inner, shape.len() + inner);
        let is_along_inner = has_one_column || inner > 0 && self.steps(b)[batch + inner - 1].is(1);
        let (mut a, mut b) = (a, b);
        for _ in 0..columns {
            a = self.with_new_axis(a, of_a.len())?;
        }
        for _ in 0..rows {
            b = self.with_new_axis(b, batch)?;
        }
        let mut summed = batch + rows..of_a.len();
        if is_along_inner {
            let order: Vec<_> = (0..summed.start).chain(summed.end..all_axes).chain(summed).collect();
            (a, b) = (self.permuted(a, &order)?, self.permuted(b, &order)?);
            summed = shape.len()..all_axes;
        }
        let terms = self.compute(a.to(dtype) * b.to(dtype))?;
        self.reduced(Reduction::Sum, terms, &Vec::from_iter(summed), false)
    }

    /// Weights are laid out once so that a tile reads its columns in one stream. The last axis then becomes two.
    fn in_panels(&mut self, b: Value, batch: usize, inner: usize) -> Outcome<Value> {
        let (shape, last) = (self.shape(b), batch + inner);
        let columns = shape.last().and_then(Dim::constant).filter(|columns| *columns > PANEL && columns % PANEL == 0);
        let is_repeated = self.steps(b).iter().zip(&shape).any(|(step, length)| step.is(0) && !length.is(1));
        let suits = self.is_constant(b) && self.dtype(b) == DType::F32 && shape.len() == last + 1 && !is_repeated;
        let Some(columns) = columns.filter(|_| suits) else { return Ok(b) };
        let cut = self.reshaped(b, &[&shape[..last], &[(columns / PANEL).into(), PANEL.into()]].concat())?;
        let panels = self.move_axis(cut, last, batch).and_then(|panels| self.stored(panels))?;
        self.move_axis(panels, batch, last)
    }

    /// Calls a function of `squall::ops`, which must write every element of each of its results.
    pub fn call(
        &mut self,
        function: &'static str,
        arguments: impl IntoIterator<Item = Argument>,
        results: Vec<(DType, Vec<Dim>)>,
    ) -> Outcome<Vec<Value>> {
        let mut operands = Vec::new();
        let numbered = |mut argument| {
            if let Argument::Array(value) | Argument::Elements(value) | Argument::Changed(value) = &mut argument {
                operands.push(std::mem::replace(value, Value(operands.len())));
            }
            argument
        };
        let arguments: Vec<_> = arguments.into_iter().map(numbered).collect();
        let mut forms = Vec::new();
        for (dtype, shape) in results {
            forms.push((dtype, self.checked(shape)?));
        }
        let is_sized_by_run = forms.iter().flat_map(|(_, shape)| shape).any(|length| length.constant().is_none());
        let call = self.push_step(Op::Call { function, arguments, results: forms.len() }, operands, self.region());
        self.nodes[call.0].is_constant &= !is_sized_by_run;
        Ok(self.push_outputs(call, forms))
    }

    pub fn call_for_one(
        &mut self,
        function: &'static str,
        arguments: impl IntoIterator<Item = Argument>,
        dtype: DType,
        shape: &[Dim],
    ) -> Outcome<Value> {
        Ok(self.call(function, arguments, vec![(dtype, shape.into())])?[0])
    }

    /// `start`, with each of `values` combined into the element at its row-major index in `targets`, which has their shape.
    pub fn scattered(&mut self, how: Reduction, start: Value, targets: Value, values: Value) -> Outcome<Value> {
        self.of_one_type(&[start, values])?;
        if matches!(self.dtype(start), DType::Bool | DType::F16) {
            return refuse(format!("`{how:?}` does not take {}", self.dtype(start)));
        }
        let targets = self.expand(targets, &self.shape(values))?;
        let [from, to, what] = [start, targets, values].map(Argument::Elements);
        let arguments = [Argument::reduction(how), from, Argument::Size(self.count(values)), to, what];
        self.call_for_one("scatter", arguments, self.dtype(start), &self.shape(start))
    }
}
