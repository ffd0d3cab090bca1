//! The values of a region that are plain arithmetic, and so can be computed again elsewhere, or for another iteration.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Formulas {
    calcs: FxHashMap<Value, Inst>,
    inside: FxHashSet<Value>,
}

impl Formulas {
    pub fn within(region: &Region) -> Self {
        let mut calcs = FxHashMap::default();
        region.walk(&mut |inst| {
            if inst.op.is_pure() {
                calcs.insert(inst.results[0], inst.clone());
            }
        });
        Self { calcs, inside: region.all_definitions() }
    }

    /// These values, and all that arithmetic makes them from.
    pub fn closure(&self, roots: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let mut pending = Vec::from_iter(roots);
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if found.insert(value) {
                pending.extend(self.calcs.get(&value).iter().flat_map(|inst| &inst.args));
            }
        }
        found
    }

    /// Whether the value is arithmetic on nothing but `given` and values from outside the region.
    pub fn is_made_of(&self, value: Value, given: &[Value]) -> bool {
        let is_at_hand =
            |part: &Value| self.calcs.contains_key(part) || given.contains(part) || !self.inside.contains(part);
        self.closure([value]).iter().all(is_at_hand)
    }

    /// Computes the value again, with `known` in place of some that it is made of. Each step is added to those.
    pub fn emit(&self, b: &mut Builder, value: Value, known: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(copy) = known.get(&value) {
            return *copy;
        }
        let Some(Inst { op: Op::Calc(calc), args, .. }) = self.calcs.get(&value) else { return value };
        let args: Values = args.iter().map(|arg| self.emit(b, *arg, known)).collect();
        let copy = b.calc_as(*calc, &args, b.ty(value));
        known.insert(value, copy);
        copy
    }
}
