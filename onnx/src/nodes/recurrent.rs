//! `RNN`, `GRU` and `LSTM`: one product for the inputs of all steps, and then a loop over time for each direction.

use super::activations::{elu, hard_sigmoid, leaky, softplus, softsign};
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::Dense;
use squall_tensors::{Dim, Expr, Graph, Iteration, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[
    ("GRU", |node| node.flag("linear_before_reset", false).and_then(|resets_after| recur(node, Kind::Gru { resets_after }))),
    ("LSTM", |node| node.flag("input_forget", false).and_then(|is_coupled| recur(node, Kind::Lstm { is_coupled }))),
    ("RNN", |node| recur(node, Kind::Plain)),
];

#[derive(Clone, Copy)]
enum Kind {
    Plain,
    Gru { resets_after: bool },
    Lstm { is_coupled: bool },
}

impl Kind {
    fn gates(self) -> i64 {
        match self {
            Self::Plain => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }

    fn usual_activations(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["tanh"],
            Self::Gru { .. } => &["sigmoid", "tanh"],
            Self::Lstm { .. } => &["sigmoid", "tanh", "tanh"],
        }
    }
}

type Activation = Box<dyn Fn(Value) -> Expr>;

/// Those of every direction, one after the other.
fn activations(node: &mut Node, kind: Kind, directions: usize) -> Outcome<Vec<Activation>> {
    let usual = kind.usual_activations().repeat(directions);
    let stated = node.texts("activations")?.map(|names| names.iter().map(|name| name.to_lowercase()).collect());
    let names: Vec<String> = stated.unwrap_or(usual.iter().map(|name| name.to_string()).collect());
    if names.len() < usual.len() {
        return refuse(format!("`activations` must name {}", usual.len()));
    }
    let mut alphas = node.floats("activation_alpha")?.unwrap_or_default().iter();
    let mut betas = node.floats("activation_beta")?.unwrap_or_default().iter();
    let activation = |name: &String| {
        let mut alpha = |usual: f32| f64::from(*alphas.next().unwrap_or(&usual));
        let mut beta = |usual: f32| f64::from(*betas.next().unwrap_or(&usual));
        let with = |settings: [f64; 2], function: fn(Value, [f64; 2]) -> Expr| Ok(Box::new(move |x| function(x, settings)) as Activation);
        match name.as_str() {
            "tanh" => with([0.0; 2], |x, _| x.tanh()),
            "sigmoid" => with([0.0; 2], |x, _| x.sigmoid()),
            "relu" => with([0.0; 2], |x, _| x.max(0.0)),
            "softsign" => with([0.0; 2], |x, _| softsign(x)),
            "softplus" => with([0.0; 2], |x, _| softplus(x)),
            "elu" => with([alpha(1.0), 0.0], |x, [alpha, _]| elu(x, alpha)),
            "leakyrelu" => with([alpha(0.01), 0.0], |x, [alpha, _]| leaky(x, alpha)),
            "thresholdedrelu" => with([alpha(1.0), 0.0], |x, [alpha, _]| x.above(alpha).select(x, 0.0)),
            "affine" => with([alpha(1.0), beta(0.0)], |x, [alpha, beta]| alpha * x + beta),
            "scaledtanh" => with([alpha(1.0), beta(1.0)], |x, [alpha, beta]| alpha * (beta * x).tanh()),
            "hardsigmoid" => with([alpha(0.2), beta(0.5)], hard_sigmoid),
            _ => refuse(format!("there is no activation {name:?}")),
        }
    };
    names.iter().map(activation).collect()
}

/// What one direction has for every step.
struct Cell<'c> {
    kind: Kind,
    hidden: Dim,
    /// `[gates · hidden, hidden]`
    recurrence: Value,
    recurrent_bias: Value,
    peepholes: Option<Value>,
    clip: Option<f64>,
    activations: &'c [Activation],
}

impl Cell<'_> {
    /// The part of the last axis that belongs to one gate.
    fn gate(&self, graph: &mut Graph, all: Value, gate: i64) -> Outcome<Value> {
        graph.slice(all, graph.rank(all) - 1, &self.hidden * gate, &self.hidden, 1)
    }

    /// What a state adds to some neighbouring gates.
    fn recurrent(&self, graph: &mut Graph, state: Value, first: i64, gates: i64) -> Outcome<Value> {
        let (start, length) = (&self.hidden * first, &self.hidden * gates);
        let (weights, bias) = (graph.slice(self.recurrence, 0, &start, &length, 1)?, graph.slice(self.recurrent_bias, 0, start, length, 1)?);
        graph.matmul_transposed(state, false, weights, true).and_then(|product| graph.compute(product + bias))
    }

    fn activated(&self, graph: &mut Graph, which: usize, sum: Expr) -> Outcome<Value> {
        let sum = graph.compute(self.clip.into_iter().fold(sum, |sum, clip| sum.max(-clip).min(clip)))?;
        graph.compute(self.activations[which](sum))
    }

    /// The next states, the hidden one first. `given` is what the step's input adds to every gate.
    fn step(&self, graph: &mut Graph, given: Value, states: &[Value]) -> Outcome<Vec<Value>> {
        let shared = if let Kind::Gru { resets_after: false } = self.kind { 2 } else { self.kind.gates() };
        let recurrent = self.recurrent(graph, states[0], 0, shared)?;
        let sum = |graph: &mut Graph, gate| Ok::<_, squall::Error>(self.gate(graph, given, gate)? + self.gate(graph, recurrent, gate)?);
        let plain = |graph: &mut Graph, gate, which| sum(graph, gate).and_then(|sum| self.activated(graph, which, sum));
        match self.kind {
            Kind::Plain => Ok(vec![plain(graph, 0, 0)?]),
            Kind::Gru { resets_after } => {
                let (update, reset) = (plain(graph, 0, 0)?, plain(graph, 1, 0)?);
                let remembered = match resets_after {
                    true => reset * self.gate(graph, recurrent, 2)?,
                    false => graph.compute(reset * states[0]).and_then(|kept| self.recurrent(graph, kept, 2, 1))?.into(),
                };
                let candidate = self.gate(graph, given, 2).and_then(|given| self.activated(graph, 1, given + remembered))?;
                Ok(vec![graph.compute((1.0 - update) * candidate + update * states[0])?])
            }
            Kind::Lstm { is_coupled } => {
                let peeping = |graph: &mut Graph, gate, cell: Value| {
                    let peephole = self.peepholes.map(|all| self.gate(graph, all, gate)).transpose()?;
                    let sum = peephole.into_iter().fold(sum(graph, gate)?, |sum, peephole| sum + peephole * cell);
                    self.activated(graph, 0, sum)
                };
                let (input, candidate) = (peeping(graph, 0, states[1])?, plain(graph, 3, 1)?);
                let forget = if is_coupled { 1.0 - input } else { peeping(graph, 2, states[1])?.into() };
                let cell = graph.compute(forget * states[1] + input * candidate)?;
                let output = peeping(graph, 1, cell)?;
                Ok(vec![graph.compute(output * self.activations[2](cell))?, cell])
            }
        }
    }

    /// Gives the last states, and then the hidden one of every step. A sequence that has ended keeps its states.
    fn run(&self, graph: &mut Graph, given: Value, first: &[Value], lengths: Option<Value>, is_reversed: bool) -> Outcome<Vec<Value>> {
        let steps = graph.shape(given).swap_remove(0);
        let mut results = graph.repeat(Some(steps.clone()), &1.into(), first, |graph, trip, states| {
            let time = if is_reversed { &steps - 1 - trip } else { trip };
            let mut next = graph.at(given, 0, &time).and_then(|given| self.step(graph, given, states))?;
            let mut shown = next[0];
            if let Some(lengths) = lengths {
                shown = graph.compute(lengths.above(&time).select(shown, 0.0))?;
                for (next, state) in next.iter_mut().zip(states) {
                    *next = graph.compute(lengths.above(&time).select(*next, *state))?;
                }
            }
            Ok(Iteration { goes_on: 1.into(), carried: next, stacked: vec![shown] })
        })?;
        if is_reversed {
            results[first.len()] = graph.reversed(results[first.len()], 0)?;
        }
        Ok(results)
    }
}

/// The next input, or zeros.
fn or_zeros(node: &mut Node, name: &str, dtype: DType, shape: &[Dim]) -> Outcome<Value> {
    match node.optional_numbers()? {
        Some(given) => node.shaped(name, given, shape),
        None => node.full(0.0, dtype, shape),
    }
}

fn recur(node: &mut Node, kind: Kind) -> Outputs {
    let ([x, weights, recurrence], is_batch_first) = (node.numbers()?, node.flag("layout", false)?);
    let x = node.lengths::<3>("X", x).and_then(|_| node.move_axis(x, usize::from(is_batch_first), 0))?;
    let ([_, batch, width], [_, _, hidden], dtype) = (node.lengths("X", x)?, node.lengths("R", recurrence)?, node.dtype(x));
    let direction = node.choice("direction", &["forward", "reverse", "bidirectional"])?;
    let directions = if direction == "bidirectional" { 2 } else { 1 };
    let (count, rows) = (Dim::from(directions), &hidden * kind.gates());
    let (weights, recurrence) = (node.shaped("W", weights, &[count.clone(), rows.clone(), width])?, node.shaped("R", recurrence, &[count.clone(), rows.clone(), hidden.clone()])?);
    let (bias, lengths) = (or_zeros(node, "B", dtype, &[count.clone(), &rows * 2])?, node.optional()?);
    let lengths = lengths.map(|all| node.shaped("sequence_lens", all, std::slice::from_ref(&batch)).and_then(|all| node.along(all, 0, 2))).transpose()?;
    let mut of_state = [count.clone(), batch, hidden.clone()];
    of_state.swap(0, usize::from(is_batch_first));
    let is_lstm = matches!(kind, Kind::Lstm { .. });
    let first = (0..=usize::from(is_lstm)).map(|_| or_zeros(node, "an initial state", dtype, &of_state)).collect::<Outcome<Vec<_>>>()?;
    let peepholes = if is_lstm { node.optional_numbers()? } else { None };
    let peepholes = peepholes.map(|all| node.shaped("P", all, &[count, &hidden * 3])).transpose()?;
    let (activations, clip) = (activations(node, kind, directions)?, node.optional_float("clip")?);
    node.int("hidden_size").and(node.int("output_sequence"))?;

    let mut results = vec![Vec::new(); first.len() + 1];
    for own in 0..directions {
        let (weights, bias) = (node.at(weights, 0, own)?, node.at(bias, 0, own)?);
        let given = node.graph.matmul_transposed(x, false, weights, true)? + node.slice(bias, 0, 0, &rows, 1)?;
        let cell = Cell {
            kind,
            hidden: hidden.clone(),
            recurrence: node.at(recurrence, 0, own)?,
            recurrent_bias: node.slice(bias, 0, &rows, &rows, 1)?,
            peepholes: peepholes.map(|all| node.at(all, 0, own)).transpose()?,
            clip,
            activations: &activations[own * kind.usual_activations().len()..],
        };
        let (given, states) = (node.compute(given)?, first.iter().map(|state| node.at(*state, usize::from(is_batch_first), own)).collect::<Outcome<Vec<_>>>()?);
        for (all, result) in results.iter_mut().zip(cell.run(node, given, &states, lengths, own == 1 || direction == "reverse")?) {
            all.push(result);
        }
    }
    results.rotate_right(1);
    let joined = |each: Vec<Value>| {
        let axis = node.rank(each[0]) - 2;
        let each = each.iter().map(|result| node.with_new_axis(*result, axis)).collect::<Outcome<Vec<_>>>()?;
        let joined = node.concatenated(&each, axis)?;
        if is_batch_first { node.move_axis(joined, axis + 1, 0) } else { Ok(joined) }
    };
    results.into_iter().map(joined).collect()
}
