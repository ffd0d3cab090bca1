//! How each value is computed, for analyses that go from a value back to its operands.

use crate::ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub enum Definition {
    Calc(Calc, Values),
    /// A `Select`, or a result of an `If`. An arm's value may be defined inside that arm.
    Choice {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
}

impl Definition {
    /// That of one of an instruction's results. Loads, calls and loops have none.
    pub fn of(inst: &Inst, position: usize) -> Option<Self> {
        match (&inst.op, &inst.args[..]) {
            (Op::Calc(Calc::Select), &[condition, if_true, if_false]) => {
                Some(Self::Choice { condition, if_true, if_false })
            }
            (Op::Calc(calc), args) => Some(Self::Calc(*calc, args.into())),
            (Op::If, &[condition]) => {
                let [if_true, if_false] = [0, 1].map(|arm| inst.regions[arm].yields[position]);
                Some(Self::Choice { condition, if_true, if_false })
            }
            _ => None,
        }
    }
}

pub struct Definitions(FxHashMap<Value, Definition>);

impl Definitions {
    pub fn of(function: &Function) -> Self {
        let mut definitions = FxHashMap::default();
        function.body.walk(&mut |inst| {
            for (position, result) in inst.results.iter().enumerate() {
                if let Some(definition) = Definition::of(inst, position) {
                    definitions.insert(*result, definition);
                }
            }
        });
        Self(definitions)
    }

    pub fn get(&self, value: Value) -> Option<&Definition> {
        self.0.get(&value)
    }
}
