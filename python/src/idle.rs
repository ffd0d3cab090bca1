//! Plans that wait for another call. A call has its plan to itself, so calls on several threads run at once.

use std::sync::{Mutex, PoisonError};

pub struct Idle<T> {
    capacity: usize,
    /// The one that was used last comes last.
    plans: Mutex<Vec<T>>,
}

impl<T> Idle<T> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, plans: Mutex::default() }
    }

    /// Takes the most recent plan for which `suits` gives something, and gives that too.
    pub fn take<R>(&self, suits: impl Fn(&T) -> Option<R>) -> Option<(T, R)> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        let (position, found) =
            plans.iter().enumerate().rev().find_map(|(position, plan)| Some((position, suits(plan)?)))?;
        Some((plans.remove(position), found))
    }

    /// When there is no room, the plan that has waited longest is dropped.
    pub fn keep(&self, plan: T) {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        plans.push(plan);
        if plans.len() > self.capacity {
            plans.remove(0);
        }
    }
}
