//! Gives each workgroup its own copy of a small array that all iterations update, as in a histogram. Threads then
//! contend only with their own workgroup, and each element meets the other workgroups once.

use super::threads::{builtin, strided};
use crate::analysis::{Access, Polynomial, accesses};
use crate::ir::{Calc::*, *};
use crate::{Buffer, Span};
use std::collections::BTreeMap;

/// The copies that each workgroup has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copies {
    pub elements: u32,
    /// Of how many arrays the planner has seen that their updates lie among those elements.
    pub arrays: usize,
}

/// An array that a kernel only combines numbers into, by atomics with one operation.
#[derive(Clone, Copy)]
pub struct Contended {
    pub memory: Memory,
    ty: Type,
    calc: Calc,
}

pub fn contended(kernel: &Function) -> Vec<Contended> {
    if !kernel.body.any(&|inst| matches!(inst.op, Op::Atomic(.., Atomic::Update(_)))) {
        return Vec::new();
    }
    let uses = kernel.use_counts();
    let mut by_memory = BTreeMap::<Memory, Vec<Access>>::new();
    accesses(kernel).into_iter().for_each(|access| by_memory.entry(access.memory).or_default().push(access));
    let of_memory = |accesses: &Vec<Access>| {
        let op = &accesses[0].inst.op;
        let Op::Atomic(memory, ty, Atomic::Update(calc)) = *op else { return None };
        let is_alike = |access: &Access| access.inst.op == *op && uses[access.inst.results[0].index()] == 0;
        let is_fit = matches!(kernel.memory(memory).space, Space::Buffer(number) if number != Buffer::STATUS)
            && ty.size() == 4
            && accesses.iter().all(is_alike)
            && (!ty.is_float() || meets_no_element_twice(accesses));
        is_fit.then_some(Contended { memory, ty, calc })
    };
    by_memory.values().filter_map(of_memory).collect()
}

/// An element that only one iteration updates must keep rustc's order, which a copy would not for two operands.
fn meets_no_element_twice(updates: &[Access]) -> bool {
    let loops: Vec<_> = updates[0].nest.iter().filter(|axis| !matches!(axis.looping.op, Op::Parallel(..))).collect();
    match (updates, &loops[..]) {
        ([only], [axis]) => only.stride(axis).as_ref().and_then(Polynomial::as_constant) == Some(1),
        (_, []) => {
            let offset = |update: &Access| {
                update.index.distance_from(&updates[0].index).filter(|_| update.nest.len() == updates[0].nest.len())
            };
            let Some(mut offsets) = updates.iter().map(offset).collect::<Option<Vec<_>>>() else { return false };
            offsets.sort_unstable();
            offsets.dedup();
            offsets.len() == updates.len()
        }
        _ => false,
    }
}

/// For the function of a thread, in a launch whose updates all lie among the first `elements`.
pub fn privatise(function: &mut Function, arrays: &[Contended], elements: u32, threads: u32) {
    function.rebuild(|b, insts| {
        let new_copy = |array: &Contended| {
            let name = format!("own_{}", b.memory(array.memory).name);
            b.new_memory(&name, Space::Workgroup, elements * array.ty.size())
        };
        let copies: Vec<_> = arrays.iter().map(new_copy).collect();
        let for_each_element = |b: &mut Builder, visit: fn(&mut Builder, Contended, Memory, Value)| {
            let [lane, end, stride] = [builtin(b, Builtin::Lane), b.word(elements), b.word(threads)];
            strided(b, lane, end, stride, |b, index| {
                arrays.iter().zip(&copies).for_each(|(array, copy)| visit(b, *array, *copy, index));
            });
        };
        for_each_element(b, clear);
        b.effect(Op::Barrier(false), &[]);
        b.rewrite(insts, &mut |b, mut inst| {
            if let Some(memory) = inst.op.memory_mut()
                && let Some(position) = arrays.iter().position(|array| array.memory == *memory)
            {
                *memory = copies[position];
            }
            b.push(inst);
        });
        b.span = Span::default();
        b.effect(Op::Barrier(false), &[]);
        for_each_element(b, merge);
    });
}

fn clear(b: &mut Builder, Contended { ty, calc, .. }: Contended, copy: Memory, index: Value) {
    let identity = b.bits(ty, calc.identity(ty));
    b.store(copy, index, identity);
}

/// Leaves out what no thread has changed, and with it whatever lies past the array's end.
fn merge(b: &mut Builder, Contended { memory, ty, calc }: Contended, copy: Memory, index: Value) {
    let total = b.load(copy, ty, index);
    let bits = b.bitcast(total, Type::U32);
    let has_changed = b.calc_int(Ne, bits, calc.identity(ty));
    b.when(has_changed, |b| _ = b.value(Op::Atomic(memory, ty, Atomic::Update(calc)), &[index, total], ty));
}
