//! What was proved of a launch and what is left to do as it runs, for people to read.

use crate::analysis::{Claim, Hazard, Proofs, shared_writes};
use crate::guards::{Guard, Plan};
use crate::ir::{Calc, Op};
use crate::{Kernel, Sites, Span};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Verdict {
    pub span: Span,
    /// What is in question.
    pub subject: String,
    pub outcome: Outcome,
}

/// From the cheapest to the dearest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    ProvedAlways,
    ProvedAtLaunch,
    /// With how.
    Handled(String),
    Checked,
    /// Because of `unchecked_races`.
    Unchecked,
}

impl Outcome {
    pub fn text(&self) -> &str {
        match self {
            Self::ProvedAlways => "proved when compiling",
            Self::ProvedAtLaunch => "proved at the launch",
            Self::Handled(how) => how,
            Self::Checked => "checked as it runs",
            Self::Unchecked => "not checked, because of `unchecked_races`",
        }
    }
}

/// Those of bounds, divisions and assertions. `proved` are the launch's own proofs.
pub fn of_checks(kernel: &Kernel, always: &Proofs, proved: &Proofs, sites: &Sites) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    kernel.function.body.walk(&mut |inst| {
        let Op::Check(check) = inst.op else { return };
        let Some(site) = sites.get(check.site).filter(|site| site.race.is_none()) else { return };
        let outcome = match Claim::Check(check.id) {
            claim if always.contains(claim) => Outcome::ProvedAlways,
            claim if proved.contains(claim) => Outcome::ProvedAtLaunch,
            _ => Outcome::Checked,
        };
        verdicts.push(Verdict { span: site.span, subject: site.subject().into(), outcome });
    });
    verdicts
}

/// The arithmetic on integers that a variant still does in 64 bits.
pub fn of_widths(variant: &Kernel) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    variant.function.body.walk(&mut |inst| {
        let is_wide = || inst.args.iter().any(|arg| variant.function.ty(*arg).is_wide_integer());
        if matches!(inst.op, Op::Calc(calc) if !matches!(calc, Calc::Low | Calc::High)) && is_wide() {
            let outcome = Outcome::Handled("computed in 64 bits".into());
            verdicts.push(Verdict { span: inst.span, subject: "integers that may pass 32 bits".into(), outcome });
        }
    });
    verdicts
}

/// Those of the arrays that a parallel loop writes. `possible` are the hazards of any launch, and `found` this one's.
pub fn of_writes(kernel: &Kernel, possible: &[Hazard], found: &[Hazard], plan: &Plan) -> Vec<Verdict> {
    let name = |memory| &kernel.function.memory(memory).name;
    let mut verdicts = Vec::new();
    for (memory, span) in shared_writes(&kernel.function) {
        if found.iter().all(|hazard| hazard.memory != memory) {
            let was_in_doubt = possible.iter().any(|hazard| hazard.memory == memory);
            let outcome = if was_in_doubt { Outcome::ProvedAtLaunch } else { Outcome::ProvedAlways };
            verdicts.push(Verdict { span, subject: format!("no race on `{}`", name(memory)), outcome });
        }
    }
    for hazard in found {
        let measure =
            plan.measures.iter().find(|measure| (measure.memory, measure.lanes) == (hazard.memory, hazard.lanes));
        let handled = |how: &str| Outcome::Handled(how.into());
        let outcome = match measure.map(|measure| measure.guard) {
            None if hazard.reduction.is_some() => continue,
            None => Outcome::Unchecked,
            Some(Guard::Marks | Guard::Claims) => Outcome::Checked,
            Some(Guard::InOrder) => handled("not proved, so the lanes run one after another"),
            Some(Guard::Tree) => handled("as a tree"),
            Some(Guard::Copies) => Outcome::Handled(format!("in {} private copies", plan.parts.unwrap_or(1))),
            Some(Guard::InPlace) => handled("in place, by one thread"),
            Some(Guard::Atomics) => handled("by atomics"),
            Some(Guard::Log) => handled("listed by element, then applied by each one's owner"),
        };
        let subject = if hazard.reduction.is_some() { "a reduction into" } else { "no race on" };
        verdicts.push(Verdict { span: hazard.span, subject: format!("{subject} `{}`", name(hazard.memory)), outcome });
    }
    verdicts
}
