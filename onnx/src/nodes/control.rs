//! Branches and loops.

use super::{Node, Operators, Outputs};
use squall::DType;
use squall_tensors::{Dim, Graph, Iteration, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[("If", branch), ("Loop", repeat), ("Scan", scan)];

/// 1 or 0.
fn truth(graph: &mut Graph, condition: Value) -> Outcome<Dim> {
    let condition = graph.cast(condition, DType::Bool)?;
    let truth = graph.size(condition)?;
    Ok(graph.least(truth, 1))
}

fn branch(node: &mut Node) -> Outputs {
    let [condition] = node.inputs()?;
    let (then, otherwise, scope) = (node.subgraph("then_branch")?, node.subgraph("else_branch")?, node.scope);
    let condition = truth(node, condition)?;
    node.branch(&condition, |graph, is_true| scope.translate_inner(graph, if is_true { then } else { otherwise }, &[]))
}

fn repeat(node: &mut Node) -> Outputs {
    let (most_trips, condition, first) = (node.optional()?, node.optional()?, node.rest()?);
    let most_trips = most_trips.map(|most| node.size(most)).transpose()?;
    let starts = condition.map_or(Ok(1.into()), |condition| truth(node, condition))?;
    let (body, scope) = (node.subgraph("body")?, node.scope);
    node.repeat(most_trips, &starts, &first, |graph, trip, carried| {
        let inputs = [&[graph.dim(&trip)?, graph.number(1.0, DType::Bool)?], carried].concat();
        let outputs = scope.translate_inner(graph, body, &inputs)?;
        let Some((carried, stacked)) = outputs.get(1..).and_then(|rest| rest.split_at_checked(carried.len())) else {
            return refuse("its graph has too few outputs");
        };
        Ok(Iteration { goes_on: truth(graph, outputs[0])?, carried: carried.into(), stacked: stacked.into() })
    })
}

/// The axis of each of some tensors that a scan runs along, and whether it runs backwards.
struct Directions<'d> {
    axes: &'d [i64],
    are_reversed: &'d [i64],
}

impl<'d> Directions<'d> {
    fn of(node: &mut Node<'d>, axes: &str, directions: &str) -> Outcome<Self> {
        Ok(Self { axes: node.ints(axes)?.unwrap_or_default(), are_reversed: node.ints(directions)?.unwrap_or_default() })
    }

    fn axis(&self, node: &Node, position: usize, x: Value) -> Outcome<usize> {
        node.axis(x, self.axes.get(position).copied().unwrap_or(0))
    }

    fn oriented(&self, node: &mut Node, position: usize, x: Value) -> Outcome<Value> {
        if self.are_reversed.get(position).is_some_and(|own| *own != 0) { node.reversed(x, 0) } else { Ok(x) }
    }
}

fn scan(node: &mut Node) -> Outputs {
    if node.opset < 9 {
        return refuse("Squall takes it from opset 9 on; convert the model with `onnx.version_converter`");
    }
    let (mut states, scanned) = (node.rest()?, node.positive("num_scan_inputs")? as usize);
    let Some(state_count) = states.len().checked_sub(scanned) else { return refuse("it has too few inputs") };
    let of_inputs = Directions::of(node, "scan_input_axes", "scan_input_directions")?;
    let of_outputs = Directions::of(node, "scan_output_axes", "scan_output_directions")?;
    let mut sequences = states.split_off(state_count);
    for (position, sequence) in sequences.iter_mut().enumerate() {
        let axis = of_inputs.axis(node, position, *sequence)?;
        *sequence = node.move_axis(*sequence, axis, 0).and_then(|moved| of_inputs.oriented(node, position, moved))?;
    }
    let lengths: Vec<_> = sequences.iter().map(|sequence| node.shape(*sequence).swap_remove(0)).collect();
    if !lengths.iter().all(|length| node.may_equal(length, &lengths[0])) {
        return refuse(format!("the inputs that it scans have the lengths {lengths:?}"));
    }
    let (body, scope) = (node.subgraph("body")?, node.scope);
    let mut outputs = node.repeat(Some(lengths[0].clone()), &1.into(), &states, |graph, trip, carried| {
        let items = sequences.iter().map(|sequence| graph.at(*sequence, 0, &trip)).collect::<Outcome<Vec<_>>>()?;
        let outputs = scope.translate_inner(graph, body, &[carried, &items].concat())?;
        let Some((carried, stacked)) = outputs.split_at_checked(state_count) else { return refuse("its graph has too few outputs") };
        Ok(Iteration { goes_on: 1.into(), carried: carried.into(), stacked: stacked.into() })
    })?;
    for (position, stack) in outputs[state_count..].iter_mut().enumerate() {
        let axis = of_outputs.axis(node, position, *stack)?;
        *stack = of_outputs.oriented(node, position, *stack).and_then(|oriented| node.move_axis(oriented, 0, axis))?;
    }
    Ok(outputs)
}
