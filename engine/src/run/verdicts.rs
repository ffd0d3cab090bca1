//! What became of each check in the launches that have run last.

use super::Executor;
use squall_compiler::Span;
use squall_compiler::notes::{self, Slowness};
use squall_compiler::verdicts::{self, Verdict};

impl Executor {
    /// The bounds checks that each kernel's last launch ran with.
    pub fn checks_left(&self) -> impl Iterator<Item = (Span, Slowness)> {
        let variants = self.launchers.iter().filter_map(|launcher| launcher.last_variant());
        variants.flat_map(|variant| notes::checks_left(&variant, &self.sites))
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut found = Vec::new();
        for launcher in &self.launchers {
            if let Some((proved, variant)) = launcher.last_proofs().zip(launcher.last_variant()) {
                found.extend(verdicts::of_checks(&launcher.kernel, &launcher.prover.always, proved, &self.sites));
                found.extend(verdicts::of_widths(&variant));
            }
        }
        for launcher in self.launchers.iter().take(self.program.kernels.len()).filter(|_| self.target.optimises()) {
            match &launcher.guarding {
                None => found.extend(verdicts::of_writes(&launcher.kernel, &[], &[], &Default::default())),
                Some(guarding) => {
                    if let Some((hazards, plan)) = &guarding.last {
                        found.extend(verdicts::of_writes(&launcher.kernel, &guarding.possible, hazards, plan));
                    }
                }
            }
        }
        found
    }
}
