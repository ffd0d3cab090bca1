//! Has a loop carry an element that all its trips update, as in `c[i * n + j] += …`, and store it once at the end.

use crate::analysis::Polynomials;
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Each is compared with all the others.
const MOST_ELEMENTS: usize = 16;

/// The indices must have been hoisted.
pub fn carry_elements(function: &mut Function) {
    let polynomials = Polynomials::of(function);
    function.rewrite(|b, mut inst| {
        let written = if inst.op.is_for() { inst.regions[0].written() } else { FxHashSet::default() };
        let mut memories = Vec::from_iter(written);
        memories.sort();
        let elements: Vec<_> = memories
            .into_iter()
            .filter_map(|memory| fixed_elements(b, &polynomials, &inst, memory))
            .flatten()
            .collect();
        if elements.is_empty() {
            return b.push(inst);
        }
        let has_trips = b.calc(Calc::Lt, [inst.args[0], inst.args[1]]);
        let ends: Vec<_> = elements.iter().map(|element| carry(b, &mut inst, element, has_trips)).collect();
        // The iterations met in the element, so only their own order is sure to give rustc's answer.
        inst.op = Op::For(Order::Sequential);
        b.push(inst);
        b.when(has_trips, |b| {
            elements.iter().zip(ends).for_each(|(element, end)| b.store(element.memory, element.index, end))
        });
    });
}

#[derive(Clone, Copy, PartialEq)]
struct Element {
    memory: Memory,
    ty: Type,
    index: Value,
}

impl Element {
    /// That of a load or a store. A narrow one is left alone, since its store also drops bits.
    fn of(inst: &Inst) -> Option<Self> {
        let (Op::Load(memory, ty) | Op::Store(memory, ty)) = inst.op else { return None };
        (ty.size() >= 4).then(|| Self { memory, ty, index: inst.args[0] })
    }
}

/// All that a loop touches of a buffer, if those are a few distinct elements that every trip reaches before any check.
fn fixed_elements(
    function: &Function,
    polynomials: &Polynomials,
    looping: &Inst,
    memory: Memory,
) -> Option<Vec<Element>> {
    let body = &looping.regions[0];
    let inside: FxHashSet<_> = body.definitions().collect();
    let mut elements = Vec::<Element>::new();
    let mut is_checked = false;
    for inst in &body.insts {
        is_checked |= inst.has_check();
        if !inst.any(&|inner| inner.op.memories().any(|other| other == memory)) {
            continue;
        }
        let element = Element::of(inst).filter(|element| !inside.contains(&element.index))?;
        let index = polynomials.get(function, element.index);
        let is_distinct = |other: &Element| {
            other.ty == element.ty
                && polynomials.get(function, other.index).distance_from(&index).is_some_and(|apart| apart != 0)
        };
        if !elements.contains(&element) {
            (!is_checked && elements.len() < MOST_ELEMENTS && elements.iter().all(is_distinct)).then_some(())?;
            elements.push(element);
        }
    }
    // One that is only read may be another iteration's to read too.
    elements.retain(|element| {
        body.insts.iter().any(|inst| inst.op.written().is_some() && Element::of(inst) == Some(*element))
    });
    matches!(function.memory(memory).space, Space::Buffer(_)).then_some(elements)
}

/// Pushes the element's load, and returns the loop's result that holds it in the end.
fn carry(b: &mut Builder, looping: &mut Inst, element: &Element, has_trips: Value) -> Value {
    let Element { memory, ty, index } = *element;
    b.open();
    let loaded = b.load(memory, ty, index);
    let arms = vec![b.close(&[], &[loaded]), Region { yields: [b.bits(ty, 0)][..].into(), ..Region::default() }];
    looping.args.extend(b.emit(Op::If, &[has_trips], &[ty], arms));

    let body = &mut looping.regions[0];
    let mut current = b.new_value(ty);
    body.params.push(current);
    let mut known = FxHashMap::default();
    for access in body.insts.extract_if(.., |inst| Element::of(inst) == Some(*element)) {
        match access.results[..] {
            [result] => _ = known.insert(result, current),
            _ => current = *known.get(&access.args[1]).unwrap_or(&access.args[1]),
        }
    }
    body.yields.push(current);
    looping.substitute(&known);
    let end = b.new_value(ty);
    looping.results.push(end);
    end
}
