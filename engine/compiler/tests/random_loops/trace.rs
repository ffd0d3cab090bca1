//! Runs a kernel on the interpreter, and records what it does.

use squall_compiler::analysis::{Access, Symbol, accesses};
use squall_compiler::ir::{Check, Event, Function, Interpreter, Op, Space};
use std::collections::HashMap;

/// Some of the loops never end.
const MOST_STEPS: u64 = 30_000;

pub struct Trace<'f> {
    pub touches: Vec<Touch<'f>>,
    pub failed: Option<Check>,
}

/// One execution of a load or a store.
pub struct Touch<'f> {
    pub access: Access<'f>,
    pub buffer: u32,
    pub index: u64,
    pub stored: Option<u64>,
    /// The iteration's number along each axis of the nest, as far in as the first `Loop`.
    pub iteration: Vec<u64>,
    /// What the access's polynomial comes to, unless it counts the trips of a `Loop`.
    pub predicted_index: Option<u32>,
}

/// `None` if it does not end soon.
pub fn run<'f>(function: &'f Function, arguments: &[u64]) -> Option<Trace<'f>> {
    let accesses = accesses(function);
    let mut interpreter = Interpreter::new(function, arguments);
    interpreter.steps = MOST_STEPS;
    let mut contents = HashMap::new();
    let mut touches = Vec::new();
    loop {
        let inst = match interpreter.run() {
            Event::Request(inst) => inst,
            Event::FailedCheck(inst) if let Op::Check(check) = inst.op => {
                return Some(Trace { touches, failed: Some(check) });
            }
            Event::Finished => return Some(Trace { touches, failed: None }),
            Event::Paused => return None,
            _ => continue,
        };
        let Some(access) = accesses.iter().find(|access| std::ptr::eq(access.inst, inst)) else { continue };
        let Space::Buffer(buffer) = function.memory(access.memory).space else { unreachable!("the rest is held") };
        let index = interpreter.get(inst.args[0]);
        let element = contents.entry((buffer, index)).or_insert(index * 7 % 11);
        let stored = access.writes().then(|| match inst.op {
            Op::Update(_, ty, calc) => inst.args[1..]
                .iter()
                .fold(*element, |total, operand| calc.evaluate(ty, ty, [total, interpreter.get(*operand), 0])),
            _ => interpreter.get(inst.args[1]),
        });
        match stored {
            Some(value) => *element = value,
            None => interpreter.set(inst.results[0], *element),
        }
        let value_of = |symbol| value_of(&interpreter, access, symbol);
        let iteration = access.nest.iter().map_while(|axis| value_of(axis.symbol()?)).collect();
        let predicted_index = access.index.terms().iter().try_fold(access.index.constant() as u32, |sum, term| {
            let times = |product: u32, symbol: &Symbol| Some(product.wrapping_mul(value_of(*symbol)? as u32));
            Some(sum.wrapping_add(term.symbols.iter().try_fold(term.factor as u32, times)?))
        });
        touches.push(Touch { access: access.clone(), buffer, index, stored, iteration, predicted_index });
    }
}

fn value_of(interpreter: &Interpreter, access: &Access, symbol: Symbol) -> Option<u64> {
    match symbol {
        Symbol::Value(value) => Some(interpreter.get(value)),
        Symbol::Trip(index) => {
            let looping = access.nest.iter().find(|axis| axis.symbol() == Some(symbol))?.looping;
            let trips = interpreter.get(index).wrapping_sub(interpreter.get(looping.args[0])) as u32;
            looping.op.is_for().then_some(trips.into())
        }
    }
}
