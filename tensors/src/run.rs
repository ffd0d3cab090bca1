//! Carries out a schedule: works out the symbols for the inputs at hand, and calls the procedures.

use crate::dim::{Dim, Symbol};
use crate::graph::{Condition, Input, Relation, Rule};
use crate::schedule::{Allocation, Passed, Schedule, Stack, Step};
use crate::{Outcome, refuse};
use smallvec::SmallVec;
use squall::internal::scripts::{Failure, LocalFuture, Machine, Procedure, Runnable};

pub type Lengths = SmallVec<[usize; 6]>;

/// The value of each symbol.
pub struct Symbols(SmallVec<[i64; 16]>);

impl Symbols {
    /// Those that follow from the shape of each argument, if the schedule suits those.
    pub fn of_shapes<'s>(schedule: &Schedule, shape_of: impl Fn(usize) -> &'s [usize]) -> Outcome<Self> {
        let mut symbols = Self(SmallVec::from_elem(0, schedule.symbol_count));
        schedule.inputs.iter().try_for_each(|input| symbols.take(input, shape_of(input.argument)))?;
        schedule.prelude.iter().try_for_each(|step| symbols.follow(step))?;
        Ok(symbols)
    }

    fn take(&mut self, Input { name, shape, symbols, is_flat, .. }: &Input, given: &[usize]) -> Outcome<()> {
        for (symbol, length) in symbols.iter().zip(given) {
            symbol.iter().for_each(|symbol| self.set(*symbol, *length as i64));
        }
        let wanted = self.lengths(shape)?;
        if wanted[..] == *given || *is_flat && wanted.iter().product::<usize>() == given.iter().product::<usize>() {
            return Ok(());
        }
        refuse(format!("`{name}` has the shape {given:?}, where {wanted:?} is needed"))
    }

    fn set(&mut self, symbol: Symbol, value: i64) {
        self.0[symbol.number] = value;
    }

    pub fn value(&self, dim: &Dim) -> Outcome<i64> {
        dim.evaluate(|symbol| Some(self.0[symbol.number])).map_or_else(|| refuse("a length overflows"), Ok)
    }

    pub fn lengths(&self, shape: &[Dim]) -> Outcome<Lengths> {
        let length =
            |dim: &Dim| usize::try_from(self.value(dim)?).or_else(|_| refuse("a length is negative, or too large"));
        shape.iter().map(length).collect()
    }

    /// For a step that needs no device.
    fn follow(&mut self, step: &Step) -> Outcome<()> {
        match step {
            Step::Define { symbol, rule, .. } => match rule.evaluate(|dim| self.value(dim).ok()) {
                Some(value) => self.set(*symbol, value),
                None => return refuse("a length overflows"),
            },
            Step::Assign(all) => {
                let values = all.iter().map(|(_, dim)| self.value(dim)).collect::<Outcome<Vec<_>>>()?;
                all.iter().zip(values).for_each(|((symbol, _), value)| self.set(*symbol, value));
            }
            Step::Require { condition, place } => self.check(condition, place)?,
            _ => unreachable!("this step needs a device"),
        }
        Ok(())
    }

    fn check(&self, Condition { left, relation, right, is_assumption }: &Condition, place: &str) -> Outcome<()> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let problem = match relation {
            _ if relation.holds(left, right) => return Ok(()),
            _ if *is_assumption => {
                "it was added for inputs of another kind of shape, or with other axes; add it again for these".into()
            }
            Relation::Equal | Relation::Differs => format!("two lengths that must be equal are {left} and {right}"),
            Relation::AtMost => format!("a length or a position is out of range: {left} must be at most {right}"),
            Relation::Broadcasts => format!("the shapes do not broadcast: an axis of {left} meets one of {right}"),
        };
        refuse(if place.is_empty() { problem } else { format!("{place}: {problem}") })
    }
}

impl Runnable for Schedule {
    fn procedures(&self) -> &[Procedure] {
        &self.procedures
    }

    fn run<'r>(&'r self, machine: Machine<'r>) -> LocalFuture<'r, ()> {
        Box::pin(async move {
            let symbols = Symbols::of_shapes(self, |argument| machine.shape(argument))?;
            let mut run = Run { machine, symbols, first_spare: self.array_count };
            if !run.machine.is_warm {
                run.steps(&self.set_up).await?;
            }
            run.steps(&self.steps).await
        })
    }
}

struct Run<'r> {
    machine: Machine<'r>,
    symbols: Symbols,
    /// The arrays from here on hold nothing. Those before it, and past the schedule's own, hold the items of stacks.
    first_spare: usize,
}

impl Run<'_> {
    fn allocate(&mut self, Allocation { array, dtype, shape, .. }: &Allocation) -> Result<(), Failure> {
        self.machine.allocate(*array, *dtype, &self.symbols.lengths(shape)?)
    }

    async fn steps(&mut self, steps: &[Step]) -> Result<(), Failure> {
        for step in steps {
            match step {
                Step::Define { symbol, rule: Rule::Element(index), source: Some(source) } => {
                    self.symbols.set(*symbol, self.machine.read(*source, *index).await?);
                }
                Step::Define { symbol, rule: Rule::Draw, .. } => self.symbols.set(*symbol, self.machine.draw() as i64),
                Step::Define { .. } | Step::Assign(_) | Step::Require { .. } => self.symbols.follow(step)?,
                Step::Upload { array, tensor, .. } => self.machine.upload(*array, tensor),
                Step::Allocate(allocation) => self.allocate(allocation)?,
                Step::Release(array) => self.machine.release(*array),
                Step::Swap(first, second) => self.machine.swap(*first, *second),
                Step::Call { procedure, passed, place } => {
                    let (mut arrays, mut sizes) =
                        (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 16]>::from_elem(0, passed.len()));
                    for (passed, size) in passed.iter().zip(&mut sizes) {
                        match passed {
                            Passed::Array(array) => arrays.push(*array),
                            Passed::Size(dim) => *size = self.symbols.value(dim)? as u64,
                        }
                    }
                    self.machine.call(*procedure, &arrays, &sizes, place).await?;
                }
                Step::If { condition, branches } => {
                    Box::pin(self.steps(&branches[usize::from(self.symbols.value(condition)? == 0)])).await?;
                }
                Step::Loop { counter, most_trips, goes_on, body, stacks } => {
                    let most_trips = most_trips.as_ref().map_or(Ok(i64::MAX), |most| self.symbols.value(most))?;
                    Box::pin(self.repeat(*counter, most_trips, *goes_on, body, stacks)).await?;
                }
            }
        }
        Ok(())
    }

    async fn repeat(
        &mut self,
        counter: Symbol,
        most_trips: i64,
        goes_on: Symbol,
        body: &[Step],
        stacks: &[Stack],
    ) -> Result<(), Failure> {
        let first_item = self.first_spare;
        let mut item_shapes = Vec::new();
        let mut trips = 0;
        while trips < most_trips && self.symbols.value(&goes_on.into())? != 0 {
            self.machine.check_cancelled()?;
            self.symbols.set(counter, trips);
            self.steps(body).await?;
            let shapes =
                stacks.iter().map(|stack| self.symbols.lengths(&stack.item_shape)).collect::<Outcome<Vec<_>>>()?;
            if trips > 0 && shapes != item_shapes {
                return Ok(refuse(format!(
                    "the trips of a loop give the shapes {item_shapes:?} and {shapes:?} to stack"
                ))?);
            }
            item_shapes = shapes;
            for stack in stacks {
                self.machine.swap(stack.item, self.first_spare);
                self.first_spare += 1;
            }
            trips += 1;
        }
        self.symbols.set(counter, trips);
        for (position, stack) in stacks.iter().enumerate() {
            self.allocate(&stack.result)?;
            let count: usize = self.symbols.lengths(&stack.item_shape)?.iter().product();
            for (trip, item) in (first_item + position..self.first_spare).step_by(stacks.len()).enumerate() {
                self.machine
                    .call(stack.procedure, &[item, stack.result.array], &[0, 0, trip as u64 * count as u64], "")
                    .await?;
            }
        }
        self.first_spare = first_item;
        Ok(())
    }
}
