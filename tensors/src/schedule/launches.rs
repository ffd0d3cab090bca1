//! The calls that give a stored value its contents.

use super::draft::Draft;
use super::formula::Formula;
use super::{Scheduler, Step};
use crate::dim::Dim;
use crate::graph::{Argument, Op, Value};
use squall::DType;
use squall::internal::scripts::{Procedure, Term};

/// A profile's name for a kernel lists so many of its functions.
const MOST_NAMED: usize = 4;

fn name<'f>(kernel: Option<&'static str>, formulas: impl IntoIterator<Item = &'f Formula>) -> String {
    let mut names = Vec::from_iter(kernel);
    for function in formulas.into_iter().flat_map(Formula::functions) {
        names.extend((!names.contains(&function)).then_some(function));
    }
    match names.len() {
        0 => "copy".into(),
        1..=MOST_NAMED => names.join(" + "),
        _ => format!("{} + …", names[..MOST_NAMED].join(" + ")),
    }
}

impl Scheduler<'_> {
    /// The position of a procedure among those of the schedule.
    fn procedure(&mut self, procedure: Procedure) -> usize {
        let next = self.procedures.len();
        *self.procedures.entry(procedure).or_insert(next)
    }

    fn launch(&mut self, node: Value, name: String, function: &'static str, args: Vec<Term>, draft: Draft) -> Step {
        let procedure = self.procedure(Procedure { name, params: draft.params, function, args });
        Step::Call { procedure, passed: draft.passed, place: self.graph[node].label.place.clone() }
    }

    /// The procedure that copies its first array into its second, from the index that its third parameter gives.
    pub(super) fn stacking(&mut self, dtype: DType) -> usize {
        let mut draft = Draft::default();
        let (item, stack) = (draft.array(0, dtype, false), draft.array(1, dtype, true));
        let start = draft.size(&self.any_symbol());
        let args = vec![item, draft.size(&1.into()), start, stack];
        self.procedure(Procedure { name: "stack".into(), params: draft.params, function: "place_columns", args })
    }

    /// Copies a stored value, or with `is_own` works it out.
    pub(super) fn fill(&mut self, value: Value, is_own: bool, array: usize) -> Step {
        let formula = Formula::of(self, value, is_own, None);
        let rank = self.graph.rank(value);
        let stretches = formula.merged(0..rank);
        let cuts = stretches.iter().skip(stretches.len().saturating_sub(2).max(1)).map(|stretch| stretch.start);
        let cuts: Vec<_> = [0].into_iter().chain(cuts).chain([rank]).collect();
        let loops: Vec<_> = cuts.windows(2).map(|ends| ends[0]..ends[1]).collect();

        let mut draft = Draft::default();
        let mut args: Vec<_> = loops.iter().map(|axes| draft.size(&formula.length(axes.clone()))).collect();
        args.extend([formula.closure(&loops, &mut draft), draft.array(array, self.graph.dtype(value), true)]);
        self.launch(value, name(None, [&formula]), ["fill", "fill_rows", "fill_planes"][loops.len() - 1], args, draft)
    }

    pub(super) fn compute(&mut self, value: Value, array: usize) -> Vec<Step> {
        let graph = self.graph;
        let core = self.fusion.cores.get(&value).copied().unwrap_or(value);
        let node = &graph[core];
        let rank = node.shape.len();
        let mut draft = Draft::default();
        let (name, function, mut args) = match node.op {
            Op::Concatenate { axis } => return self.concatenate(value, axis, array),
            Op::Contract { batch, rows, inner } => {
                let [a, b] = [0, 1].map(|side| Formula::of(self, node.operands[side], false, None).to(node.dtype));
                let finish = Formula::of(self, value, true, Some(core));
                let (of_a, of_b) = (batch + rows, batch + inner);
                let sizes =
                    [a.length(0..batch), a.length(batch..of_a), b.length(batch..of_b), finish.length(of_a..rank)];
                let args = vec![
                    draft.sizes(&sizes),
                    a.closure(&[0..batch, batch..of_a, of_a..of_a + inner], &mut draft),
                    b.closure(&[0..batch, batch..of_b, of_b..graph.rank(node.operands[1])], &mut draft),
                    finish.closure(&[0..batch, batch..of_a, of_a..rank], &mut draft),
                ];
                (name(Some("matmul"), [&finish]), "contract", args)
            }
            Op::Reduce { how, ref axes } => {
                let (terms, finish) =
                    (Formula::of(self, node.operands[0], false, None), Formula::of(self, value, true, Some(core)));
                let mut loops = vec![0..axes.start, axes.clone(), axes.end..rank + axes.len()];
                let mut kept = vec![0..axes.start, axes.start..rank];
                if finish.length(axes.start..rank).is(1) {
                    loops.pop();
                    kept.pop();
                }
                let sizes: Vec<_> = loops.iter().map(|axes| terms.length(axes.clone())).collect();
                let how = self.term(&Argument::reduction(how), &[], &mut draft);
                let args = vec![
                    how,
                    draft.sizes(&sizes),
                    terms.closure(&loops, &mut draft),
                    finish.closure(&kept, &mut draft),
                ];
                (
                    name(Some("reduce"), [&terms, &finish]),
                    if kept.len() == 1 { "reduce_rows" } else { "reduce_columns" },
                    args,
                )
            }
            _ => return vec![self.fill(value, true, array)],
        };
        args.push(draft.array(array, graph.dtype(value), true));
        vec![self.launch(core, name, function, args, draft)]
    }

    fn concatenate(&mut self, value: Value, axis: usize, array: usize) -> Vec<Step> {
        let graph = self.graph;
        let (rank, width) = (graph.rank(value), Dim::product(&graph.shape(value)[axis..]));
        let mut start = Dim::default();
        let place = |part: &Value| {
            let (formula, mut draft) = (Formula::of(self, *part, false, None), Draft::default());
            let columns = formula.length(axis..rank);
            let mut args = Vec::from([&formula.length(0..axis), &columns, &start, &width].map(|size| draft.size(size)));
            args.extend([
                formula.closure(&[0..axis, axis..rank], &mut draft),
                draft.array(array, graph.dtype(value), true),
            ]);
            start = &start + columns;
            self.launch(value, name(Some("concatenate"), [&formula]), "place", args, draft)
        };
        graph[value].operands.iter().map(place).collect()
    }

    /// Its results have been allocated.
    pub(super) fn call(
        &mut self,
        node: Value,
        function: &'static str,
        arguments: &[Argument],
        results: &[Value],
    ) -> Step {
        let (graph, mut draft) = (self.graph, Draft::default());
        let mut args: Vec<_> =
            arguments.iter().map(|argument| self.term(argument, &graph[node].operands, &mut draft)).collect();
        args.extend(results.iter().map(|result| draft.array(self.array(*result), graph.dtype(*result), true)));
        self.launch(node, function.into(), function, args, draft)
    }

    fn term(&mut self, argument: &Argument, operands: &[Value], draft: &mut Draft) -> Term {
        match argument {
            Argument::Array(Value(position)) | Argument::Changed(Value(position)) => {
                let operand = operands[*position];
                draft.array(self.array(operand), self.graph.dtype(operand), matches!(argument, Argument::Changed(_)))
            }
            Argument::Elements(Value(position)) => {
                let all_axes = 0..self.graph.rank(operands[*position]);
                Formula::of(self, operands[*position], false, None).closure(&[all_axes], draft)
            }
            Argument::Size(size) => draft.size(&self.graph.simplified(size)),
            Argument::Number(dtype, bits) => Term::Number(dtype.primitive(), *bits),
            Argument::Variant(name) => Term::Variant(name),
            Argument::List(items) => Term::Array(items.iter().map(|item| self.term(item, operands, draft)).collect()),
            Argument::Struct(name, fields) => Term::Struct(
                name,
                fields.iter().map(|(field, value)| (*field, self.term(value, operands, draft))).collect(),
            ),
        }
    }
}
