//! Finds the stores that update what they overwrite, such as `a[k] += x`, `m = m.max(x)` and `found = found || test`.

use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many definitions are followed to see that two indices are the same.
const DEEPEST: usize = 12;

/// A load, some operations of one kind on what it gives, and a store of their result to the same element.
pub struct Update {
    pub memory: Memory,
    pub calc: Calc,
    pub loaded: Value,
    /// Nothing but the store uses it.
    pub stored: Value,
    /// There are none for `||` and `&&`, whose branches stay: what they store is itself the operand.
    steps: Vec<Step>,
}

struct Step {
    result: Value,
    operand: Value,
    is_subtracted: bool,
}

/// The updates of these memories inside a loop. Removes those that change nothing: `sum += 0` has been folded to a
/// load and a store, which would pass for a race.
pub fn find(b: &mut Builder, looping: &mut Inst, memories: &FxHashSet<Memory>) -> Vec<Update> {
    let (search, stores) = survey(b, looping, memories);
    let idle: FxHashSet<_> = stores.iter().filter_map(|store| search.stored_back(*store)).collect();
    if idle.is_empty() {
        return stores.into_iter().filter_map(|store| search.update(store)).collect();
    }
    let is_idle = |inst: &Inst| inst.args.iter().chain(&inst.results).any(|value| idle.contains(value));
    b.rebuild_regions(looping, |b, insts| {
        b.rewrite(insts, &mut |b, inst| {
            if !is_idle(&inst) {
                b.push(inst);
            }
        })
    });
    find(b, looping, memories)
}

/// Also gives the stores to these memories.
fn survey<'f>(function: &'f Function, looping: &'f Inst, memories: &FxHashSet<Memory>) -> (Search<'f>, Vec<Place<'f>>) {
    let mut search = Search {
        function,
        written: looping.regions[0].written(),
        uses: FxHashMap::default(),
        definitions: FxHashMap::default(),
    };
    let mut stores = Vec::new();
    looping.walk(&mut |owner| {
        owner.args.iter().for_each(|arg| *search.uses.entry(*arg).or_default() += 1);
        for region in &owner.regions {
            for (position, inst) in region.insts.iter().enumerate() {
                let place = Place { region, position };
                search.definitions.extend(inst.results.iter().map(|result| (*result, place)));
                stores.extend(matches!(inst.op, Op::Store(memory, _) if memories.contains(&memory)).then_some(place));
            }
        }
    });
    (search, stores)
}

/// Makes an `Op::Update` of each.
pub fn rewrite(b: &mut Builder, looping: &mut Inst, updates: &[Update]) {
    let by_stored: FxHashMap<_, _> = updates.iter().map(|update| (update.stored, update)).collect();
    let (peeked, mut dropped): (FxHashSet<_>, FxHashSet<_>) = updates
        .iter()
        .map(|update| update.loaded)
        .partition(|loaded| updates.iter().any(|update| update.peeks(*loaded)));
    dropped.extend(updates.iter().flat_map(|update| &update.steps).map(|step| step.result));
    let mut rule = |b: &mut Builder, inst: Inst| match inst.op {
        _ if inst.results.iter().any(|result| dropped.contains(result)) => {}
        Op::Load(memory, ty) if peeked.contains(&inst.results[0]) => b.push(Inst { op: Op::Peek(memory, ty), ..inst }),
        Op::Store(memory, ty) if let Some(update) = by_stored.get(&inst.args[1]) => {
            let operand = |step: &Step| if step.is_subtracted { b.calc(Neg, [step.operand]) } else { step.operand };
            let mut args: Values = inst.args[..1].iter().copied().chain(update.steps.iter().map(operand)).collect();
            args.extend(update.steps.is_empty().then_some(update.stored));
            b.effect(Op::Update(memory, ty, update.calc), &args);
        }
        _ => b.push(inst),
    };
    b.rebuild_regions(looping, |b, insts| b.rewrite(insts, &mut rule));
}

impl Update {
    fn peeks(&self, loaded: Value) -> bool {
        self.steps.is_empty() && self.loaded == loaded
    }
}

#[derive(Clone, Copy)]
struct Place<'f> {
    region: &'f Region,
    position: usize,
}

impl<'f> Place<'f> {
    fn inst(self) -> &'f Inst {
        &self.region.insts[self.position]
    }

    /// The instructions between the two, if they stand in one region.
    fn between(self, other: Self) -> Option<&'f [Inst]> {
        let range = self.position.min(other.position) + 1..self.position.max(other.position);
        std::ptr::eq(self.region, other.region).then(|| self.region.insts.get(range).unwrap_or_default())
    }
}

struct Search<'f> {
    function: &'f Function,
    written: FxHashSet<Memory>,
    uses: FxHashMap<Value, usize>,
    definitions: FxHashMap<Value, Place<'f>>,
}

impl<'f> Search<'f> {
    /// The value of a store that only puts back what its element holds.
    fn stored_back(&self, store: Place<'f>) -> Option<Value> {
        let stored = store.inst().args[1];
        self.loads_what_is_overwritten(self.definition(store, stored, 1)?, store).then_some(stored)
    }

    fn update(&self, store: Place<'f>) -> Option<Update> {
        let (memory, ty) = store.inst().op.access()?;
        let stored = store.inst().args[1];
        let (calc, loaded, steps) = self.arithmetic(store, stored, None).or_else(|| {
            let (calc, loaded) = self.short_circuit(store, stored, 1).filter(|_| ty == Type::Bool)?;
            Some((Some(calc), loaded, Vec::new()))
        })?;
        Some(Update { memory, calc: calc?, loaded, stored, steps })
    }

    /// Where a value is defined, if that is beside the store, and it is used so many times.
    fn definition(&self, store: Place<'f>, value: Value, uses: usize) -> Option<Place<'f>> {
        let place = *self.definitions.get(&value).filter(|_| self.uses.get(&value) == Some(&uses))?;
        std::ptr::eq(place.region, store.region).then_some(place)
    }

    /// Follows a value back to a load of the store's element, through operations of one kind that nothing else uses.
    /// Gives that kind, what was loaded, and the operations.
    fn arithmetic(
        &self,
        store: Place<'f>,
        value: Value,
        kind: Option<Calc>,
    ) -> Option<(Option<Calc>, Value, Vec<Step>)> {
        let place = self.definition(store, value, 1)?;
        let inst = place.inst();
        let (calc, sides) = match inst.op {
            Op::Load(..) => return self.loads_what_is_overwritten(place, store).then(|| (kind, value, Vec::new())),
            Op::Calc(Sub) => (Add, 1),
            Op::Calc(calc @ (Add | Mul | And | Or | Xor | Min | Max | Minimum | Maximum)) => (calc, 2),
            _ => return None,
        };
        (0..sides).filter(|_| kind.is_none_or(|kind| kind == calc)).find_map(|side| {
            let (kind, loaded, mut steps) = self.arithmetic(store, inst.args[side], Some(calc))?;
            steps.push(Step { result: value, operand: inst.args[1 - side], is_subtracted: inst.op == Op::Calc(Sub) });
            Some((kind, loaded, steps))
        })
    }

    /// `left || right` is lowered as a variable that starts as `left`, and that a branch on it may set to `right`.
    /// Follows such a variable back to a load of the store's element. Gives the operation, and what was loaded.
    fn short_circuit(&self, store: Place<'f>, value: Value, uses: usize) -> Option<(Calc, Value)> {
        let read = self.definition(store, value, uses)?;
        let Op::Load(variable, Type::Bool) = read.inst().op else { return None };
        let earlier = &store.region.insts[..read.position];
        let start = earlier.iter().rposition(|inst| inst.op == Op::Declare(variable))?;
        let (first, calc, branch) = match &earlier[start + 1..] {
            [first, branch] if branch.args[..] == first.args[1.min(first.args.len())..] => (first, And, branch),
            [first, not, branch]
                if not.op == Op::Calc(Not)
                    && not.args[..] == first.args[1.min(first.args.len())..]
                    && branch.args == not.results
                    && self.uses.get(&not.results[0]) == Some(&1) =>
            {
                (first, Or, branch)
            }
            _ => return None,
        };
        // Whether the right side runs depends on the order of the iterations, so it must have no effects.
        let own = branch.declared();
        let has_effect = |inst: &Inst| {
            matches!(inst.op, Op::Print(_))
                || inst.op.written().is_some_and(|memory| memory != variable && !own.contains(&memory))
        };
        let is_read_again = |inst: &Inst| inst.op.read() == Some(variable) && !std::ptr::eq(inst, read.inst());
        if first.op != Op::Store(variable, Type::Bool)
            || branch.op != Op::If
            || !branch.regions[1].insts.is_empty()
            || branch.any(&has_effect)
            || store.region.any(&is_read_again)
        {
            return None;
        }
        let left = first.args[1];
        if self.loads_what_is_overwritten(self.definition(store, left, 2)?, store) {
            return Some((calc, left));
        }
        self.short_circuit(store, left, 2).filter(|(inner, _)| *inner == calc)
    }

    fn loads_what_is_overwritten(&self, load: Place<'f>, store: Place<'f>) -> bool {
        let (Op::Load(memory, ty), index) = (&load.inst().op, store.inst().args[0]) else { return false };
        let may_overwrite = |inst: &Inst| {
            inst.op.written() == Some(*memory)
                && inst.op.access() == Some((*memory, *ty))
                && !self.differ(inst.args[0], index)
        };
        store.inst().op == Op::Store(*memory, *ty)
            && self.are_same(load.inst().args[0], index, DEEPEST)
            && load.between(store).is_some_and(|between| !between.iter().any(|inst| inst.any(&may_overwrite)))
    }

    fn are_same(&self, first: Value, second: Value, depth: usize) -> bool {
        let (Some(&one), Some(&other)) = (self.definitions.get(&first), self.definitions.get(&second)) else {
            return first == second;
        };
        let is_repeatable = || match one.inst().op {
            Op::Load(memory, _) if self.written.contains(&memory) => one
                .between(other)
                .is_some_and(|between| !between.iter().any(|inst| inst.any(&|inst| inst.op.written() == Some(memory)))),
            Op::Load(..) | Op::Len(_) | Op::Calc(_) => true,
            _ => false,
        };
        let mut args = one.inst().args.iter().zip(&other.inst().args);
        first == second
            || depth > 0
                && one.inst().op == other.inst().op
                && self.function.ty(first) == self.function.ty(second)
                && is_repeatable()
                && args.all(|(first, second)| self.are_same(*first, *second, depth - 1))
    }

    /// Whether two indices are the same but for different constants, as those of an element's fields are.
    fn differ(&self, first: Value, second: Value) -> bool {
        let (first_base, first_offset) = self.without_offset(first);
        let (second_base, second_offset) = self.without_offset(second);
        let have_one_base = match (first_base, second_base) {
            (Some(first), Some(second)) => self.are_same(first, second, DEEPEST),
            (first, second) => first == second,
        };
        have_one_base && first_offset != second_offset
    }

    fn without_offset(&self, index: Value) -> (Option<Value>, u64) {
        if let Some(offset) = self.function.constant(index) {
            return (None, offset);
        }
        match self.definitions.get(&index).map(|place| (&place.inst().op, &place.inst().args[..])) {
            Some((Op::Calc(CastInRange), &[wide])) => self.without_offset(wide),
            Some((Op::Calc(Add), &[base, offset])) if let Some(offset) = self.function.constant(offset) => {
                (Some(base), offset)
            }
            _ => (Some(index), 0),
        }
    }
}
