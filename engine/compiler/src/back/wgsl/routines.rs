//! Calls of the routines that stand in for what WGSL lacks. Each is printed once, and shared by every later module.

use super::expressions::Dialect;
use super::{drivers, print};
use crate::Listing;
use crate::ir::Function;
use crate::passes::expand::{self, Arithmetic};
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

const HARDWARE_MATH: &[&str] = &["exp", "exp2", "ln", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "atan2"];

pub struct Routine {
    pub name: Arc<str>,
    pub listing: Listing,
    callees: Vec<Arc<Routine>>,
}

/// Returns the routines that the function now calls.
pub fn expand(function: &mut Function, dialect: Dialect, fast_math: bool) -> Vec<Arc<Routine>> {
    let wide = dialect.wide;
    let fast = fast_math.then_some(HARDWARE_MATH);
    drivers::prepare(function, wide);
    let arithmetic =
        Arithmetic { wide, wide_counts: false, fma: false, ieee: false, min_max: false, halves: false, fast };
    expand::call(function, &arithmetic).iter().map(|callee| printed(callee, dialect)).collect()
}

fn printed(function: &Function, dialect: Dialect) -> Arc<Routine> {
    type Cache = FxHashMap<(Arc<str>, Dialect), Arc<Routine>>;
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (function.name.clone(), dialect);
    if let Some(known) = cache().get(&key) {
        return known.clone();
    }
    let mut function = function.clone();
    let callees = expand(&mut function, dialect, false);
    let listing = print::Printer::new(dialect, &callees).routine(&function);
    cache().entry(key).or_insert(Arc::new(Routine { name: function.name, listing, callees })).clone()
}

/// Adds those that are new to `all`, each after those that it calls.
pub fn collect(called: &[Arc<Routine>], all: &mut Vec<Arc<Routine>>) {
    for routine in called {
        if all.iter().all(|known| known.name != routine.name) {
            collect(&routine.callees, all);
            all.push(routine.clone());
        }
    }
}
