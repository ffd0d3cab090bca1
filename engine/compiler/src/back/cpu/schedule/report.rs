//! A schedule in words, with its reasons.

use super::{Candidate, Pattern, Schedule, VectorLoop};
use crate::ir::*;
use crate::{Listing, Span};

impl Pattern {
    fn describe(self) -> &'static str {
        match self {
            Self::Same => "one element for all lanes",
            Self::Consecutive => "consecutive",
            Self::Interleaved => "interleaved, and sorted by shuffles",
            Self::Run => "a few neighbouring elements for each lane",
            Self::Transposed => "a row for each lane, transposed in blocks",
            Self::Packed => "packed once, and used again and again",
            Self::Scattered => "a gather or a scatter",
        }
    }
}

pub fn report(kernel: &Function, schedule: &Schedule) -> Listing {
    let Schedule { chosen, runner_up } = schedule;
    let mut listing = Listing::default();
    let priced = |candidate: &Candidate| format!("{}: {:.1} cycles", summary(kernel, candidate), candidate.plan.cycles);
    listing.line(1, kernel.grid().span(), &format!("chosen is {}", priced(chosen)));
    if let Some(other) = runner_up {
        listing.line(1, Span::default(), &format!("next best is {}", priced(other)));
    }
    for VectorLoop { counter, span, width, apart, accesses, .. } in &chosen.plan.vectors {
        let leaving = if apart.is_empty() { "" } else { ", but for the loops below, which each lane runs in turn" };
        listing.line(1, *span, &format!("{} runs across {width} lanes{leaving}", name(kernel, *counter)));
        let firsts = accesses.iter().enumerate().filter(|(position, access)| !accesses[..*position].contains(access));
        for (_, access) in firsts {
            let array = match &*kernel.memory(access.memory).name {
                "" => "an array without a name".into(),
                name => format!("`{name}`"),
            };
            listing.line(2, access.span, &format!("{array}: {}", access.pattern.describe()));
        }
    }
    listing
}

fn summary(kernel: &Function, candidate: &Candidate) -> String {
    let axis = |position: usize| name(kernel, kernel.grid().body.params[position]);
    match (candidate.across, candidate.inside, candidate.rows) {
        (None, ..) if candidate.plan.vectors.is_empty() => "one iteration at a time".into(),
        (None, ..) => "one iteration at a time, with vectors along inner loops".into(),
        (Some(across), None, _) => format!("vectors across {}", axis(across)),
        (Some(across), Some(inside), 1) => format!("vectors across {}, with {} inside", axis(across), axis(inside)),
        (Some(across), Some(inside), rows) => {
            format!("vectors across {}, with {} inside in tiles of {rows}", axis(across), axis(inside))
        }
    }
}

fn name(kernel: &Function, counter: Value) -> String {
    kernel.name_of(counter).map_or("the loop".into(), |name| format!("`{name}`"))
}
