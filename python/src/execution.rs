//! One execution on the calling thread, without the GIL, which Ctrl-C can stop.

use crate::arrays::{Claims, Offer};
use crate::errors::{Outcome, refuse};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use smallvec::SmallVec;
use squall::{Device, ExecutionPlan, Profile, TaskGraph};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

/// Whether this process has its parent's plans, without the threads that they need.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
enum Watch {
    /// This thread has started no execution, or is not the one on which Python handles signals.
    Off,
    Started,
    Until(Instant),
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
    static INTERRUPT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

#[pyfunction]
pub fn note_fork() {
    IS_FORKED.store(true, Relaxed);
}

/// Whether a plan that was kept for a device can still run.
pub fn is_usable(device: &Device) -> bool {
    !IS_FORKED.load(Relaxed) && !device.is_lost()
}

/// `auto` chooses once for each plan, and another size may call for another device.
pub fn size_class(device: &Device, bytes: impl FnOnce() -> usize) -> u32 {
    if device.candidates().len() > 1 { usize::BITS - bytes().leading_zeros() } else { 0 }
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    let threading = py.import("threading")?;
    Ok(threading.call_method0("current_thread")?.is(threading.call_method0("main_thread")?))
}

fn is_interrupted() -> bool {
    let next = || Watch::Until(Instant::now() + BETWEEN_SIGNAL_CHECKS);
    match WATCH.get() {
        Watch::Started => WATCH.set(next()),
        Watch::Until(due) if Instant::now() >= due => {
            match Python::attach(|py| py.check_signals().and_then(|()| is_main_thread(py))) {
                Ok(is_main) => WATCH.set(if is_main { next() } else { Watch::Off }),
                Err(interrupt) => {
                    INTERRUPT.set(Some(interrupt));
                    WATCH.set(Watch::Off);
                    return true;
                }
            }
        }
        Watch::Off | Watch::Until(_) => {}
    }
    false
}

pub fn new_plan(py: Python, graph: &TaskGraph, device: &Device) -> Outcome<ExecutionPlan> {
    let plan = py.detach(|| ExecutionPlan::new(graph, device))?;
    plan.monitor().poll(is_interrupted);
    Ok(plan)
}

pub fn execute(py: Python, plan: &mut ExecutionPlan, offers: &[Offer]) -> Outcome<Profile> {
    let overlap = |offer: &Offer| {
        refuse(format!(
            "`{}` overlaps another array of this call or of a call on another thread, and one of them is written",
            offer.name
        ))
    };
    let mut claims = Claims::new(offers).map_err(overlap)?;
    let mut loans: SmallVec<[_; 8]> = claims.loans().collect();
    WATCH.set(Watch::Started);
    let outcome = py.detach(|| plan.execute_on_loan(&mut loans));
    WATCH.set(Watch::Off);
    let interrupt = INTERRUPT.take();
    let printed = plan.printed();
    if !printed.is_empty() {
        py.import("builtins")?.getattr("print")?.call((printed,), Some(&[("end", "")].into_py_dict(py)?))?;
    }
    let error = match (outcome, interrupt) {
        (Ok(profile), None) => return Ok(profile),
        (Err(error), None) => crate::errors::Failure::from(error).into(),
        (_, Some(interrupt)) => interrupt,
    };
    // The execution may have ended before it saw the request, which would then stop the next.
    plan.monitor().withdraw_cancel();
    let changed = offers.iter().filter(|offer| !offer.name.is_empty() && plan.changed_loans().contains(&offer.slot));
    let changed: Vec<_> = changed.map(|offer| format!("`{}`", offer.name)).collect();
    if !changed.is_empty() {
        let note = format!(
            "{}\nnote: the call has begun to write {}, which may be partly changed",
            error.value(py),
            changed.join(", ")
        );
        error.value(py).setattr("args", (note.trim_start(),))?;
    }
    Err(error.into())
}
