//! References that lie in memory, such as one that a branch chooses or a loop moves.
//!
//! No device has pointers, so such a reference is the number of a memory and an index. What is read through it is first
//! lowered as an access to an *alias*, a memory that stands for whichever that is. Once all is lowered, it is worked out
//! which memories each alias can be. Usually that is one, and the number is not used. Otherwise each access branches.

use super::*;
use crate::ir::{Inst, Region};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Offset {
    /// In bytes.
    Fixed(u32),
    Varying,
}

#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    offset: Offset,
}

/// A reference is written to a slot.
struct Write {
    slot: Address,
    pointee: Ty,
    target: Address,
}

/// A reference has been read from a slot.
struct Alias {
    slot: Address,
    pointee: Ty,
    number: Value,
    index: Value,
    /// The bytes that the index counts in.
    unit: u32,
}

#[derive(Default)]
pub struct References {
    writes: Vec<Write>,
    aliases: BTreeMap<Memory, Alias>,
}

type Targets = BTreeMap<Memory, Offset>;

impl References {
    pub fn is_alias(&self, memory: Memory) -> bool {
        self.aliases.contains_key(&memory)
    }
}

impl Offset {
    fn plus(self, other: Offset) -> Offset {
        match (self, other) {
            (Offset::Fixed(first), Offset::Fixed(second)) => {
                first.checked_add(second).map_or(Offset::Varying, Offset::Fixed)
            }
            _ => Offset::Varying,
        }
    }

    fn may_equal(self, other: Offset) -> bool {
        self == other || self == Offset::Varying || other == Offset::Varying
    }
}

impl Lowerer<'_> {
    fn address(&self, place: &Place) -> Address {
        // An alias's own index is its first term, and its targets account for that.
        let own_terms = usize::from(self.references.aliases.contains_key(&place.memory));
        let offset = if place.terms.len() == own_terms { Offset::Fixed(place.offset) } else { Offset::Varying };
        Address { memory: place.memory, offset }
    }

    fn word_at(place: &Place, position: u32) -> Place {
        Place { offset: place.offset + position * Type::Usize.size(), ..place.clone() }
    }

    fn unit_of(&self, pointee: &Ty) -> Result<u32> {
        Ok(self.layout(&if pointee.is_unsized() { pointee.element() } else { pointee.clone() })?.align)
    }

    /// What a reference of type `ty` refers to.
    pub(super) fn pointee(&mut self, val: &Val, ty: &Ty) -> Result<Val> {
        let slot = match val {
            Val::Ref(pointee) => return Ok((**pointee).clone()),
            Val::Vec(memory) => return Ok(Val::Slice((*memory).into(), self.length_of(*memory))),
            Val::Stored(slot) => slot,
            _ => return Ok(Val::Zero),
        };
        let pointee = ty.inner();
        let unit = self.unit_of(pointee)?;
        let [number, index] =
            [0, 1].map(|position| self.scalar(&Val::Stored(Self::word_at(slot, position)), Type::Usize));
        let memory = self.b.new_memory("alias", Space::Local, 0);
        self.references
            .aliases
            .insert(memory, Alias { slot: self.address(slot), pointee: pointee.clone(), number, index, unit });
        let target = Place { memory, terms: vec![(index, unit)], offset: 0 };
        if !pointee.is_unsized() {
            return Ok(Val::Stored(target));
        }
        Ok(Val::Slice(target, self.scalar(&Val::Stored(Self::word_at(slot, 2)), Type::Usize)))
    }

    pub(super) fn write_reference(&mut self, slot: &Place, val: &Val, ty: &Ty) -> Result<()> {
        let pointee = self.pointee(val, ty)?;
        let mut words = [self.b.int(Type::Usize, 0); 3];
        if !matches!(pointee, Val::Zero) || matches!(val, Val::Ref(_)) && !ty.inner().is_unsized() {
            let target = self.in_memory(&pointee, ty.inner())?;
            let write = Write { slot: self.address(slot), pointee: ty.inner().clone(), target: self.address(&target) };
            self.references.writes.push(write);
            words[0] = match self.references.aliases.get(&target.memory) {
                Some(alias) => alias.number,
                None => self.b.int(Type::Usize, target.memory.index() as u64),
            };
            words[1] = self.offset_of(&target, self.unit_of(ty.inner())?);
        }
        if let Val::Slice(_, length) = pointee {
            words[2] = length;
        }
        for (position, word) in (0..).zip(words).take(if ty.inner().is_unsized() { 3 } else { 2 }) {
            self.write(&Self::word_at(slot, position), &Val::Scalar(word), &Scalar::Usize.into())?;
        }
        Ok(())
    }
}

impl References {
    /// Where each alias can point, whatever the order of the code.
    fn targets(&self) -> BTreeMap<Memory, Targets> {
        let mut all: BTreeMap<_, _> = self.aliases.keys().map(|alias| (*alias, Targets::new())).collect();
        loop {
            let real = |all: &BTreeMap<Memory, Targets>, Address { memory, offset }| match all.get(&memory) {
                Some(targets) => {
                    targets.iter().map(|(memory, own)| Address { memory: *memory, offset: own.plus(offset) }).collect()
                }
                None => vec![Address { memory, offset }],
            };
            let mut by_memory = FxHashMap::<Memory, Vec<(Offset, &Write)>>::default();
            for write in &self.writes {
                real(&all, write.slot)
                    .iter()
                    .for_each(|slot| by_memory.entry(slot.memory).or_default().push((slot.offset, write)));
            }
            let mut has_changed = false;
            for (memory, alias) in &self.aliases {
                let mut targets = all[memory].clone();
                for slot in real(&all, alias.slot) {
                    let writes = by_memory.get(&slot.memory).into_iter().flatten();
                    let writes = writes
                        .filter(|(offset, write)| offset.may_equal(slot.offset) && write.pointee == alias.pointee);
                    for target in writes.flat_map(|(_, write)| real(&all, write.target)) {
                        let known = targets.entry(target.memory).or_insert(target.offset);
                        *known = if *known == target.offset { *known } else { Offset::Varying };
                    }
                }
                has_changed |= all.insert(*memory, targets).as_ref() != all.get(memory);
            }
            if !has_changed {
                return all;
            }
        }
    }

    /// Replaces every access to an alias.
    pub fn resolve(&self, function: &mut Function) {
        if self.aliases.is_empty() {
            return;
        }
        let targets = self.targets();
        let mut fixed_indices = FxHashMap::default();
        for (memory, alias) in &self.aliases {
            if let Some(first @ Offset::Fixed(bytes)) = targets[memory].values().next()
                && targets[memory].values().all(|offset| offset == first)
            {
                fixed_indices.insert(alias.index, bytes / alias.unit);
            }
        }
        function.rewrite(|b, inst| {
            if let [result] = inst.results[..]
                && let Some(index) = fixed_indices.get(&result)
            {
                let index = b.int(Type::Usize, *index);
                return b.replace(result, index);
            }
            match (inst.op.access().map(|(memory, _)| memory), &inst.op) {
                (Some(alias), _) if let Some(targets) = targets.get(&alias) => {
                    let number = b.resolve(self.aliases[&alias].number);
                    access_one_of(b, inst, number, &Vec::from_iter(targets.keys().copied()))
                }
                (_, &Op::Calc(calc)) if let Some(folded) = b.fold(calc, &inst.args, b.ty(inst.results[0])) => {
                    b.replace(inst.results[0], folded)
                }
                _ => b.push(inst),
            }
        });
        let pointed_to = targets.values().flat_map(Targets::keys).copied();
        declare_early(function, pointed_to.filter(|memory| function.memory(*memory).space == Space::Local).collect());
    }
}

fn access_one_of(b: &mut Builder, inst: Inst, number: Value, memories: &[Memory]) {
    let result = inst.results.first().map(|result| (*result, b.ty(*result)));
    let emit = |b: &mut Builder, memory: Memory| {
        let mut op = inst.op.clone();
        *op.memory_mut().expect("it is an access") = memory;
        match op {
            Op::Load(memory, ty) => Some(b.load(memory, ty, inst.args[0])),
            // What no one may write needs no atomics.
            Op::Atomic(memory, ty, _) if matches!(b.memory(memory).space, Space::Table(_) | Space::Argument(_)) => {
                Some(b.load(memory, ty, inst.args[0]))
            }
            // A shared reference of the same type may have stood in the slot.
            _ if matches!(b.memory(memory).space, Space::Table(_) | Space::Argument(_)) => None,
            _ => b.emit(op, &inst.args, &Vec::from_iter(result.map(|(_, ty)| ty)), Vec::new()).first().copied(),
        }
    };
    let value = if let [only] = memories {
        emit(b, *only)
    } else {
        let zero = result.map(|(_, ty)| b.bits(ty, 0));
        let variable = zero.map(|zero| b.variable("", zero));
        for memory in memories {
            let is_chosen = b.calc_int(Calc::Eq, number, memory.index() as u64);
            b.when(is_chosen, |b| {
                emit(b, *memory).zip(variable).into_iter().for_each(|(value, variable)| b.set(variable, value))
            });
        }
        variable.zip(result).map(|(variable, (_, ty))| b.get(variable, ty))
    };
    if let Some(((old, _), new)) = result.zip(value) {
        b.replace(old, new);
    }
}

/// A reference can lead out of the branch that made its temporary, so each of these is declared before all its uses.
fn declare_early(function: &mut Function, memories: FxHashSet<Memory>) {
    let mut uses = FxHashMap::default();
    function.body.walk(&mut |inst| {
        inst.op
            .memories()
            .filter(|memory| memories.contains(memory))
            .for_each(|memory| *uses.entry(memory).or_insert(0) += 1)
    });
    let mut declarations = FxHashMap::default();
    function.body.walk(&mut |inst| match inst.op {
        Op::Declare(memory) if memories.contains(&memory) => _ = declarations.insert(memory, inst.clone()),
        _ => {}
    });
    place_declarations(&mut function.body, &uses, &declarations);
}

/// Puts each declaration in the innermost region that holds all its memory's uses. Gives the uses of the others.
fn place_declarations(
    region: &mut Region,
    uses: &FxHashMap<Memory, usize>,
    declarations: &FxHashMap<Memory, Inst>,
) -> BTreeMap<Memory, usize> {
    let mut counts = BTreeMap::new();
    let mut firsts = FxHashMap::default();
    for (position, inst) in region.insts.iter_mut().enumerate() {
        let own = Vec::from_iter(
            inst.op.memories().filter(|memory| declarations.contains_key(memory)).map(|memory| (memory, 1)),
        );
        let inner = inst.regions.iter_mut().flat_map(|inner| place_declarations(inner, uses, declarations));
        for (memory, count) in inner.chain(own) {
            *counts.entry(memory).or_insert(0) += count;
            firsts.entry(memory).or_insert(position);
        }
    }
    let mut complete: Vec<_> =
        counts.extract_if(.., |memory, count| uses[memory] == *count).map(|(memory, _)| memory).collect();
    let is_first = |memory: &Memory| region.insts[firsts[memory]].op == Op::Declare(*memory);
    complete.retain(|memory| !is_first(memory));
    complete.sort_by_key(|memory| std::cmp::Reverse(firsts[memory]));
    for memory in complete {
        remove_declaration(region, memory);
        region.insts.insert(firsts[&memory], declarations[&memory].clone());
    }
    counts
}

fn remove_declaration(region: &mut Region, memory: Memory) {
    region.insts.retain(|inst| inst.op != Op::Declare(memory));
    region.insts.iter_mut().flat_map(|inst| &mut inst.regions).for_each(|inner| remove_declaration(inner, memory));
}
