//! Two jobs at once. Each build or suite has stretches on one core or on the network, which the other fills.

use anyhow::Result;
use xshell::Shell;

/// Waits for both, even if one fails.
pub fn run<T>(
    sh: &Shell,
    first: impl FnOnce(&Shell) -> Result<T>,
    second: impl FnOnce(&Shell) -> Result<()> + Send,
) -> Result<T> {
    let other = sh.clone();
    std::thread::scope(|scope| {
        let second = scope.spawn(move || second(&other));
        let outcome = first(sh);
        second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
    })
}
