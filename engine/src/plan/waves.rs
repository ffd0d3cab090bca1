//! Puts the stages of one wave, which do not depend on each other, on threads.

use super::stages::Stage;
use crate::devices::backend::Failure;
#[cfg(not(target_arch = "wasm32"))]
use crate::run::Executor;
use smallvec::SmallVec;

/// Gives the bits of what each stage returns. Natively, each has a thread.
pub async fn run(stages: &mut [Stage]) -> Result<SmallVec<[Vec<u64>; 1]>, Failure> {
    #[cfg(not(target_arch = "wasm32"))]
    if stages.len() > 1 {
        return std::thread::scope(|scope| {
            let threads: Vec<_> =
                stages.iter_mut().map(|stage| scope.spawn(|| pollster::block_on(stage.executor.execute()))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
    }
    let mut returned = SmallVec::new();
    for stage in stages {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(outcome) = run_in_pool(&mut stage.executor) {
            returned.push(outcome?);
            continue;
        }
        returned.push(stage.executor.execute().await?);
    }
    Ok(returned)
}

/// From outside rayon's pool, every launch waits for two threads to wake, so work that was long is run from inside.
/// Only one execution at a time is, since each keeps a thread from the launches of other plans.
#[cfg(not(target_arch = "wasm32"))]
fn run_in_pool(executor: &mut Executor) -> Option<Result<Vec<u64>, Failure>> {
    static IN_POOL: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let was_long = executor.store.recorder.last_kernels > std::time::Duration::from_micros(500);
    if !was_long || executor.monitor.polls() || executor.target.has_workgroups() || rayon::current_num_threads() == 1 {
        return None;
    }
    let _guard = IN_POOL.try_lock().ok()?;
    Some(rayon::scope(|_| pollster::block_on(executor.execute())))
}
