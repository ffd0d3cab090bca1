//! What the two users of the IR's interpreter share: the `reference` device, and the host program.

use squall_compiler::ir::{Event, Function, Interpreter, Op};
use squall_compiler::{Diagnostic, Sites};

/// An interpreter looks this often for whether it is cancelled.
pub const STEPS_BETWEEN_PAUSES: u64 = 1 << 20;

/// The fault that an interpreter has stopped for.
pub fn fault_of(event: &Event, function: &Function, interpreter: &Interpreter, sites: &Sites) -> Diagnostic {
    let (Event::FailedCheck(inst) | Event::NotANumber(inst)) = event else { unreachable!("{event:?} is no fault") };
    let Op::Calc(calc) = inst.op else {
        return Diagnostic::fault(inst.span, sites.describe(&inst.op, &interpreter.get_all(&inst.args[1..])));
    };
    let operands: Vec<_> = inst.args.iter().map(|arg| function.ty(*arg).show(interpreter.get(*arg))).collect();
    Diagnostic::fault(inst.span, format!("{}({}) is NaN", calc.name(), operands.join(", ")))
}
