//! `println!` as a record in the status buffer.

use crate::ir::*;
use crate::{Buffer, status};

/// The values as `u32`s, in the order that `status::values` reads.
pub fn words_of(b: &mut Builder, values: &[Value]) -> Vec<Value> {
    let mut words = Vec::new();
    for value in values {
        match b.ty(*value) {
            Type::Bool => {
                let choices = [*value, b.word(1), b.word(0)];
                words.push(b.calc(Calc::Select, choices));
            }
            ty if ty.size() == 8 => words.extend([b.calc(Calc::Low, [*value]), b.calc(Calc::High, [*value])]),
            _ => words.push(b.bitcast(*value, Type::U32)),
        }
    }
    words
}

/// Undoes `words_of` for one number.
pub fn from_words(b: &mut Builder, words: &[Value], ty: Type) -> Value {
    b.calc_as(if ty.size() == 8 { Calc::Join } else { Calc::Bitcast }, words, ty)
}

/// Lowers the prints of a kernel's grid, and gives the function one more parameter: the launch's number.
pub fn lower_prints(function: &mut Function) {
    let launch = function.new_named(Type::U32, "launch");
    function.body.params.push(launch);
    if !function.body.any(&|inst| matches!(inst.op, Op::Print(_))) {
        return;
    }
    function.rebuild(|b, insts| {
        for mut inst in insts {
            let mut key = [b.word(0); status::KEY_WORDS as usize];
            key[0] = launch;
            inst.regions.iter().for_each(|body| key[1..=body.params.len()].copy_from_slice(&body.params));
            b.rebuild_regions(&mut inst, |b, insts| {
                let phase = b.variable("phase", key[4]);
                visit_iteration(b, insts, key, phase);
            });
            b.push(inst);
        }
    });
}

type Key = [Value; status::KEY_WORDS as usize];

/// Gives what the variable held before.
fn increment(b: &mut Builder, variable: Memory) -> Value {
    let previous = b.get(variable, Type::U32);
    let next = b.calc_int(Calc::Add, previous, 1);
    b.set(variable, next);
    previous
}

fn visit_iteration(b: &mut Builder, insts: Vec<Inst>, key: Key, phase: Memory) {
    let zero = b.word(0);
    let prints = b.variable("prints", zero);
    visit(b, insts, key, phase, prints);
}

fn visit(b: &mut Builder, insts: Vec<Inst>, mut key: Key, phase: Memory, prints: Memory) {
    for mut inst in insts {
        b.span = inst.span;
        match inst.op {
            Op::Print(site) => {
                key[4] = b.get(phase, Type::U32);
                key[6] = increment(b, prints);
                let record = [vec![b.word(site + 1)], key.to_vec(), words_of(b, &inst.args)].concat();
                append(b, &key, &record);
                continue;
            }
            Op::Parallel(..) => {
                increment(b, phase);
                let axes: Vec<_> = inst.regions[0].params.iter().copied().zip(inst.args.clone()).collect();
                b.rebuild_regions(&mut inst, |b, insts| {
                    let mut key = key;
                    for (index, extent) in &axes {
                        let row = b.calc(Calc::Mul, [key[5], *extent]);
                        key[5] = b.calc(Calc::Add, [row, *index]);
                    }
                    visit_iteration(b, insts, key, phase);
                });
            }
            _ => b.rebuild_regions(&mut inst, |b, insts| visit(b, insts, key, phase, prints)),
        }
        b.push(inst);
    }
}

fn is_within_last_key(b: &mut Builder, log: Memory, key: &Key) -> Value {
    let mut is_within = b.bits(Type::Bool, 1);
    for (position, word) in (status::LAST_KEY..status::LOG).zip(&key[1..]).rev() {
        let index = b.word(position);
        let flipped = b.atomic(log, Atomic::Load, &[index]);
        let last = b.calc(Calc::Not, [flipped]);
        let choices = [b.calc(Calc::Eq, [*word, last]), is_within, b.calc(Calc::Lt, [*word, last])];
        is_within = b.calc(Calc::Select, choices);
    }
    is_within
}

fn append(b: &mut Builder, key: &Key, record: &[Value]) {
    let log = b.buffer("status", Buffer::STATUS);
    let length = b.word(status::LOG_LENGTH);
    // Once the log is full its length stops growing, so that it never wraps.
    let used = b.value(Op::Atomic(log, Type::U32, Atomic::Load), &[length], Type::U32);
    let conditions = [b.calc_int(Calc::Le, used, status::LOG_WORDS), is_within_last_key(b, log, key)];
    let is_wanted = b.calc(Calc::And, conditions);
    b.when(is_wanted, |b| {
        let size = b.word(record.len() as u32);
        let start = b.value(Op::Atomic(log, Type::U32, Atomic::Update(Calc::Add)), &[length, size], Type::U32);
        let fits = b.calc_int(Calc::Le, start, status::LOG_WORDS - record.len() as u32);
        b.when(fits, |b| {
            for (offset, word) in (status::LOG..).zip(record) {
                let index = b.calc_int(Calc::Add, start, offset);
                b.store(log, index, *word);
            }
        });
    });
}
