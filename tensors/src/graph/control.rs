//! Branches and loops. The host decides them, so a condition that comes from data costs a readback.

use super::{Graph, Op, Operation, Value};
use crate::dim::{Dim, LONGEST, Symbol};
use crate::{Outcome, refuse};
use squall::DType;

/// Branches and loops within each other.
const DEEPEST: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub region: usize,
    pub results: Vec<Value>,
    /// The lengths of results in which the branches differ.
    pub lengths: Vec<(Symbol, Dim)>,
}

/// Its operands are the first values of what it carries. Its outputs are the last, and then the stacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Looping {
    /// Its results are the next values of what it carries, and then the items of the stacks.
    pub body: Branch,
    pub carried: Vec<Value>,
    /// The trip, and afterwards how many there were.
    pub counter: Symbol,
    pub most_trips: Option<Dim>,
    /// Whether there is to be another trip. The body sets it with its lengths.
    pub goes_on: Symbol,
    /// What those symbols are before the first trip.
    pub first_lengths: Vec<(Symbol, Dim)>,
}

/// What one trip of a loop gives.
pub struct Iteration {
    /// 1 or 0.
    pub goes_on: Dim,
    pub carried: Vec<Value>,
    /// Each is stacked with those of the other trips, along a new first axis.
    pub stacked: Vec<Value>,
}

impl Graph {
    fn in_region<T>(&mut self, build: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<(usize, T)> {
        if self.open_regions.len() >= DEEPEST {
            return refuse(format!("branches and loops nest deeper than the limit of {DEEPEST}"));
        }
        self.region_count += 1;
        let (region, label) = (self.region_count, self.label.clone());
        self.open_regions.push(region);
        let outcome = build(self);
        self.open_regions.pop();
        self.label = label;
        Ok((region, outcome?))
    }

    fn new_length(&mut self) -> Symbol {
        self.symbols.add([0, LONGEST], false, None)
    }

    /// `build` is told which branch to give the results of. The condition is 1 or 0.
    pub fn branch(
        &mut self,
        condition: &Dim,
        mut build: impl FnMut(&mut Self, bool) -> Outcome<Vec<Value>>,
    ) -> Outcome<Vec<Value>> {
        if let Some(is_false) = self.assume_equal(condition, 0) {
            return build(self, !is_false);
        }
        // Branches that do not fit together can still run, one for each graph.
        self.both_branches(condition, &mut build).or_else(|error| match self.fixed(condition) {
            Some(example) => build(self, example != 0),
            None => Err(error),
        })
    }

    fn both_branches(
        &mut self,
        condition: &Dim,
        build: &mut impl FnMut(&mut Self, bool) -> Outcome<Vec<Value>>,
    ) -> Outcome<Vec<Value>> {
        let first_inner = self.symbols.count;
        let mut branch = |is_true| {
            let (region, results) = self.in_region(|graph| build(graph, is_true))?;
            Ok::<_, squall::Error>(Branch { region, results, lengths: Vec::new() })
        };
        let mut branches = [branch(true)?, branch(false)?];
        if branches[0].results.len() != branches[1].results.len() {
            return refuse("its branches differ in the number of their results");
        }
        let mut forms = Vec::new();
        for (a, b) in branches[0].results.clone().into_iter().zip(branches[1].results.clone()) {
            let shapes = [self.shape(a), self.shape(b)];
            if self.dtype(a) != self.dtype(b) || shapes[0].len() != shapes[1].len() {
                let (first, second) = (self.dtype(a), self.dtype(b));
                return refuse(format!(
                    "its branches give {first}{:?} and {second}{:?}, which must be of one type and rank",
                    shapes[0], shapes[1]
                ));
            }
            let joint = |axis: usize| {
                if shapes[0][axis] == shapes[1][axis] && is_from_outside(&shapes[0][axis], first_inner) {
                    return shapes[0][axis].clone();
                }
                let symbol = self.new_length();
                branches
                    .iter_mut()
                    .zip(&shapes)
                    .for_each(|(branch, shape)| branch.lengths.push((symbol, shape[axis].clone())));
                symbol.into()
            };
            let shape = (0..shapes[0].len()).map(joint).collect();
            forms.push((self.dtype(a), shape));
        }
        let node = self.push_step(Op::If { condition: condition.clone(), branches }, Vec::new(), self.region());
        Ok(self.push_outputs(node, forms))
    }

    /// Gives the last values of what it carries, and then the stacks. `body` takes the number of the trip and what is
    /// carried. It is asked again whenever one of those turns out to change its length from trip to trip.
    pub fn repeat(
        &mut self,
        most_trips: Option<Dim>,
        starts: &Dim,
        first: &[Value],
        mut body: impl FnMut(&mut Self, Dim, &[Value]) -> Outcome<Iteration>,
    ) -> Outcome<Vec<Value>> {
        let first_inner = self.symbols.count;
        let counter = self.symbols.add([0, i64::MAX - 1], false, None);
        let goes_on = self.symbols.add([0, 1], false, None);
        let mut first_lengths = vec![(goes_on, starts.clone())];
        let mut forms: Vec<(DType, Vec<Dim>)> =
            first.iter().map(|value| (self.dtype(*value), self.shape(*value))).collect();
        loop {
            let mut carried = Vec::new();
            let (region, trip) = self.in_region(|graph| {
                for (dtype, shape) in forms.iter().cloned() {
                    carried.push(
                        graph.push(Operation { op: Op::Carried, operands: Vec::new(), dtype, shape }, graph.region()),
                    );
                }
                body(graph, counter.into(), &carried)
            })?;
            let fits = |(next, (dtype, shape)): (&Value, &(DType, Vec<Dim>))| {
                self.dtype(*next) == *dtype && self.rank(*next) == shape.len()
            };
            if trip.carried.len() != forms.len() || !trip.carried.iter().zip(&forms).all(fits) {
                return refuse("what a loop carries must keep its type and its rank");
            }
            let mut lengths = vec![(goes_on, trip.goes_on)];
            let changing_before = first_lengths.len();
            for (next, (_, shape)) in trip.carried.iter().zip(&mut forms) {
                for (next, length) in self.shape(*next).into_iter().zip(shape) {
                    if let Some(symbol) = length.as_symbol().filter(|symbol| symbol.number >= first_inner) {
                        lengths.push((symbol, next));
                    } else if next != self.simplified(length) && self.assume_equal(&next, &*length) != Some(true) {
                        let symbol = self.new_length();
                        first_lengths.push((symbol, std::mem::replace(length, symbol.into())));
                    }
                }
            }
            if first_lengths.len() > changing_before {
                continue;
            }

            let runs_to_the_end = starts.is(1) && lengths[0].1.is(1);
            let trips =
                most_trips.as_ref().filter(|_| runs_to_the_end).map_or(counter.into(), |most| self.greatest(most, 0));
            for item in &trip.stacked {
                let mut shape = vec![trips.clone()];
                for length in self.shape(*item) {
                    let symbol = (!is_from_outside(&length, first_inner)).then(|| self.new_length());
                    first_lengths.extend(symbol.map(|symbol| (symbol, Dim::default())));
                    lengths.extend(symbol.map(|symbol| (symbol, length.clone())));
                    shape.push(symbol.map_or(length, Dim::from));
                }
                forms.push((self.dtype(*item), shape));
            }
            let body = Branch { region, results: [trip.carried, trip.stacked].concat(), lengths };
            let looping = Looping { body, carried, counter, most_trips, goes_on, first_lengths };
            let node = self.push_step(Op::Loop(looping), first.into(), self.region());
            return Ok(self.push_outputs(node, forms));
        }
    }
}

/// Whether it has a value without the region whose symbols start at this number.
fn is_from_outside(length: &Dim, first_inner: usize) -> bool {
    length.symbols().all(|symbol| symbol.is_of_shapes || symbol.number < first_inner)
}
