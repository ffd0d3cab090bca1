//! Random programs of names, traits and inference, with rustc as the judge both ways. What it accepts must give its
//! numbers, and what it refuses for names, privacy or types must be refused.

use crate::support::harness::{open, run};
use crate::support::oracle::{KERNELS_PER_FILE, for_each_seed, rustc, rustc_errors, seeds};
use crate::support::random_names::Program;
use squall::{Inputs, KernelFile};

const ARGUMENT: i64 = 11;

#[derive(Clone, PartialEq, Debug)]
enum Verdict {
    Gives(String),
    Refused(String),
    /// Only a lint or the borrow checker refuses it.
    Unjudged,
}

struct Case {
    seed: u64,
    program: Program,
    /// For each probe.
    verdicts: Vec<Option<Verdict>>,
}

struct Outcome {
    is_valid: bool,
    /// Where two globs bring one name, rustc sometimes takes whichever it has met first. Squall refuses to choose.
    is_ambiguous: bool,
    failure: Option<String>,
}

impl Case {
    /// With a blank line for each probe that is left out.
    fn text(&self, keeps: impl Fn(usize) -> bool) -> String {
        let lines = self.program.lines().into_iter().enumerate();
        let kept =
            |(number, line)| if line == "}" || self.program.probe_at(number).is_none_or(&keeps) { line } else { "" };
        lines.map(kept).map(|line| format!("{line}\n")).collect()
    }

    fn open_probes(&self) -> (u64, String) {
        (self.seed, self.text(|probe| self.verdicts[probe].is_none()))
    }
}

fn is_of_borrow_checker(code: &str) -> bool {
    ["E038", "E0499", "E050", "E0515", "E0596", "E0597", "E0716"].iter().any(|start| code.starts_with(start))
}

/// One error can hide another, and dropping a line can break others, so rustc is asked until it is content.
fn judged(seeds: &[u64]) -> Vec<Case> {
    let case = |seed: &u64| {
        let program = Program::new(*seed);
        Case { seed: *seed, verdicts: vec![None; program.probes.len()], program }
    };
    let mut cases: Vec<_> = seeds.iter().map(case).collect();
    for has_probes in [false, true] {
        loop {
            let texts: Vec<_> = cases
                .iter()
                .map(|case| if has_probes { case.open_probes() } else { (case.seed, case.text(|_| false)) })
                .collect();
            let errors = rustc_errors(&texts);
            assert!(
                errors.iter().all(|error| texts[error.kernel]
                    .1
                    .lines()
                    .nth(error.line)
                    .is_some_and(|line| line.len() > 1))
            );
            for error in &errors {
                let case = &mut cases[error.kernel];
                match case.program.probe_at(error.line) {
                    None => case.program.world[error.line].clear(),
                    Some(probe) if error.code.is_empty() || is_of_borrow_checker(&error.code) => {
                        _ = case.verdicts[probe].get_or_insert(Verdict::Unjudged)
                    }
                    Some(probe) => case.verdicts[probe] = Some(Verdict::Refused(error.code.clone())),
                }
            }
            if errors.is_empty() {
                break;
            }
        }
    }
    let calls = cases.iter().flat_map(|case| {
        let open = (0..case.verdicts.len()).filter(|probe| case.verdicts[*probe].is_none());
        open.map(|probe| format!("seed{}::{} as fn(i64) -> i64,", case.seed, Program::path_of(probe)))
    });
    let main = format!(r#"for probe in [{}] {{ println!("{{}}", probe({ARGUMENT})); }}"#, calls.collect::<String>());
    let printed =
        rustc(&Vec::from_iter(cases.iter().map(Case::open_probes)), &main).unwrap_or_else(|errors| panic!("{errors}"));
    let open = cases.iter_mut().flat_map(|case| &mut case.verdicts).filter(|verdict| verdict.is_none());
    open.zip(printed.lines()).for_each(|(verdict, number)| *verdict = Some(Verdict::Gives(number.into())));
    cases
}

#[test]
fn squall_and_rustc_agree_on_what_a_program_means() {
    let seeds = seeds(0..150);
    let device = open("reference");
    let firsts: Vec<_> = (0..seeds.len() as u64).step_by(KERNELS_PER_FILE).collect();
    let outcomes = for_each_seed(&firsts, |first| {
        let mut outcomes = Vec::new();
        for case in judged(seeds[first as usize..].chunks(KERNELS_PER_FILE).next().unwrap()) {
            for (probe, verdict) in case.verdicts.iter().flatten().enumerate() {
                let text = case.text(|other| other == probe);
                let answer = KernelFile::new("random.rs", &text).default_entry().and_then(|kernel| {
                    pollster::block_on(run(&kernel, Inputs::new().expression("x", &ARGUMENT.to_string()), &device))
                });
                let answer = answer.map(|(outputs, _)| outputs[0].format(0).unwrap());
                let agrees = match verdict {
                    // To rustc, that gives the function's address.
                    _ if answer.as_ref().is_err_and(|error| error.to_string().contains("cannot cast `fn ")) => true,
                    Verdict::Gives(number) => answer.as_ref().ok() == Some(number),
                    Verdict::Refused(_) => matches!(answer, Err(squall::Error::Compile(_))),
                    Verdict::Unjudged => true,
                };
                let found = answer.unwrap_or_else(|error| error.to_string());
                let is_ambiguous = !agrees && found.contains("is ambiguous, since two globs import it");
                let report = || {
                    format!("seed {}\n{}\nrustc: {verdict:?}\nSquall: {found}\n", case.seed, text.replace("\n\n", "\n"))
                };
                let failure = (!agrees && !is_ambiguous).then(report);
                outcomes.push(Outcome { is_valid: matches!(verdict, Verdict::Gives(_)), is_ambiguous, failure });
            }
        }
        outcomes
    });
    let valid = outcomes.iter().filter(|outcome| outcome.is_valid).count();
    let ambiguous = outcomes.iter().filter(|outcome| outcome.is_ambiguous).count();
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.failure.as_deref()).collect();
    println!("{valid} of {} kernels are valid, and {ambiguous} of those are refused as ambiguous", outcomes.len());
    assert!(ambiguous <= outcomes.len().div_ceil(500));
    assert!(failures.is_empty(), "{} differ:\n{}", failures.len(), failures[..failures.len().min(40)].join("\n"));
    assert!((outcomes.len() / 8..outcomes.len() * 7 / 8).contains(&valid), "{valid} kernels are valid");
}
