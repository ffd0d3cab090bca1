//! What each analysis finds, as text: mostly the function itself, with a comment on the lines that it is about.

use squall_compiler::analysis::*;
use squall_compiler::ir::{Function, Inst, Op, Printer, Value};
use std::collections::HashMap;
use std::fmt::Write;

type Report = fn(&Function, &[u64]) -> String;

pub const ALL: [(&str, Report); 13] = [
    ("accesses", accesses_with_strides),
    ("checks", checks),
    ("dependences", dependences),
    ("footprint", footprint),
    ("free_loops", free_loops),
    ("hazards", hazards_found),
    ("induction", induction),
    ("liveness", liveness),
    ("ranges", ranges),
    ("slopes", slopes),
    ("uniformity", uniformity),
    ("verifier", verifier),
    ("widths", narrowed),
];

fn annotated(function: &Function, mut note: impl FnMut(&Inst) -> Option<String>) -> String {
    Printer::new(function).listing(&mut note).text
}

fn symbol(printer: &Printer, symbol: Symbol) -> String {
    match symbol {
        Symbol::Value(value) => printer.value(value),
        Symbol::Trip(looping) => format!("trip({})", printer.value(looping)),
    }
}

fn polynomial(printer: &Printer, polynomial: &Polynomial) -> String {
    let term = |term: &Term| {
        let factor = (term.factor != 1).then(|| term.factor.to_string());
        let symbols = term.symbols.iter().map(|factor| symbol(printer, *factor));
        factor.into_iter().chain(symbols).collect::<Vec<_>>().join("*")
    };
    let constant =
        (polynomial.constant() != 0 || polynomial.terms().is_empty()).then(|| polynomial.constant().to_string());
    polynomial.terms().iter().map(term).chain(constant).collect::<Vec<_>>().join(" + ")
}

fn axis(printer: &Printer, axis: &Axis) -> String {
    let name = axis.symbol().map_or("a loop".into(), |number| symbol(printer, number));
    format!("{}{name}", if axis.is_parallel() { "parallel " } else { "" })
}

fn access(printer: &Printer, access: &Access) -> String {
    format!("{}[{}]", printer.op(&access.inst.op), polynomial(printer, &access.index))
}

fn accesses_with_strides(function: &Function, _: &[u64]) -> String {
    let printer = Printer::new(function);
    let mut text = String::new();
    for found in accesses(function) {
        writeln!(text, "{}{}", access(&printer, &found), if found.guards.is_empty() { "" } else { ", on a condition" })
            .unwrap();
        for along in &found.nest {
            let stride = found.stride(along).map_or("uneven".into(), |stride| polynomial(&printer, &stride));
            writeln!(text, "    along {}: {stride}", axis(&printer, along)).unwrap();
        }
    }
    text
}

fn checks(function: &Function, arguments: &[u64]) -> String {
    let proved = Prover::all_proofs(function, arguments);
    let definitions = Definitions::of(function);
    let printer = Printer::new(function);
    let mut text = with_arguments(function, arguments);
    function.body.walk(&mut |inst| {
        if let Op::Check(check) = inst.op {
            let verdict = if proved.contains(Claim::Check(check.id)) { "proved" } else { "remains" };
            let Some(Definition::Calc(_, compared)) = definitions.get(inst.args[0]) else { return };
            let shown: Vec<_> = compared.iter().map(|value| printer.value(*value)).collect();
            writeln!(text, "the check of {}: {verdict}", shown.join(" and ")).unwrap();
        }
    });
    text
}

/// A line that says which parameter each argument is for.
fn with_arguments(function: &Function, arguments: &[u64]) -> String {
    let printer = Printer::new(function);
    let describe = |(position, param): (usize, &Value)| {
        format!("{} = {}", printer.value(*param), arguments.get(position).map_or("?".into(), u64::to_string))
    };
    format!("with {}\n", function.body.params.iter().enumerate().map(describe).collect::<Vec<_>>().join(", "))
}

fn dependences(function: &Function, arguments: &[u64]) -> String {
    let printer = Printer::new(function);
    let dependences = Dependences::of(function, arguments);
    let describe = |found: &Dependence| {
        let [earlier, later] =
            [found.earlier, found.later].map(|position| access(&printer, &dependences.accesses()[position]));
        format!("along {}: {earlier}, then {later}\n", axis(&printer, &found.axis))
    };
    let lines: String = dependences.all().iter().map(describe).collect();
    with_arguments(function, arguments) + if lines.is_empty() { "none\n" } else { &lines }
}

fn footprint(function: &Function, _: &[u64]) -> String {
    let footprint = Footprint::of(&function.clone().into());
    let uses: String = footprint.uses.iter().map(|usage| format!("{usage:?}\n")).collect();
    format!("{uses}can fuse: {}\n", footprint.can_fuse)
}

fn hazards_found(function: &Function, arguments: &[u64]) -> String {
    let printer = Printer::new(function);
    let memories: Vec<_> = shared_writes(function).into_iter().map(|(memory, _)| memory).collect();
    let describe = |hazard: &Hazard| {
        let kind = hazard.reduction.map_or("a race".into(), |calc| format!("a reduction by {}", calc.name()));
        let between = if hazard.lanes.is_some() { "lanes" } else { "iterations" };
        format!("{}: {kind} between {between}\n", printer.memory(hazard.memory))
    };
    let lines: String = hazards_among(function, arguments, &memories).iter().map(describe).collect();
    with_arguments(function, arguments) + if lines.is_empty() { "none\n" } else { &lines }
}

/// The variant that the proofs allow.
fn narrowed(function: &Function, arguments: &[u64]) -> String {
    let variant =
        squall_compiler::passes::specialise(&function.clone().into(), &Prover::all_proofs(function, arguments));
    with_arguments(function, arguments) + &variant.function.to_string()
}

fn induction(function: &Function, _: &[u64]) -> String {
    let printer = Printer::new(function);
    let inductions = Inductions::of(function, &Definitions::of(function), &Polynomials::of(function));
    let mut text = String::new();
    function.body.walk(&mut |inst| {
        let Some(induction) = inductions.get(inst) else { return };
        writeln!(text, "{}", printer.op(&inst.op)).unwrap();
        for Variable { param, initial, step } in &induction.variables {
            let [param, initial] = [param, initial].map(|value| printer.value(*value));
            writeln!(text, "    {param} goes from {initial} in steps of {}", polynomial(&printer, step)).unwrap();
        }
        let Some(counter) = &induction.counter else { return writeln!(text, "    no counter").unwrap() };
        let [param, bound] = [counter.variable.param, counter.bound].map(|value| printer.value(value));
        let offset = polynomial(&printer, &counter.offset);
        let when = if counter.is_tested_first { "before" } else { "during" };
        let early = if counter.exits_early { ", and may end early" } else { "" };
        writeln!(text, "    tests {param} + {offset} {:?} {bound} {when} each trip{early}", counter.relation).unwrap();
    });
    text
}

fn liveness(function: &Function, _: &[u64]) -> String {
    let liveness = Liveness::of(function);
    annotated(function, |inst| (!liveness.is_needed(inst)).then(|| "dead".into()))
}

fn ranges(function: &Function, arguments: &[u64]) -> String {
    let mut notes = HashMap::new();
    Ranges::new(function).walk(function, arguments, &mut |inst, known| {
        let index = inst.op.access().map(|_| ("index ", inst.args[0]));
        let results =
            inst.results.iter().filter(|result| !function.ty(**result).is_float()).map(|result| ("", *result));
        let describe = |(label, value): (&str, Value)| match known.range(value) {
            range if range == Interval::of_type(function.ty(value)) => format!("{label}any"),
            Interval { least, greatest } => format!("{label}{least}..={greatest}"),
        };
        notes.insert(
            std::ptr::from_ref(inst),
            index.into_iter().chain(results).map(describe).collect::<Vec<_>>().join(", "),
        );
    });
    annotated(function, |inst| match notes.remove(&std::ptr::from_ref(inst)) {
        None if inst.op != Op::While => Some("not reached".into()),
        note => note.filter(|note| !note.is_empty()),
    })
}

/// Between the iterations of a kernel's grid.
fn uniformity(function: &Function, _: &[u64]) -> String {
    let printer = Printer::new(function);
    let uniformity = Uniformity::across_iterations(function.grid().inst);
    annotated(function, |inst| {
        let defined = inst.results.iter().chain(inst.regions.iter().flat_map(|region| &region.params));
        let varying: Vec<_> =
            defined.filter(|value| uniformity.varies(**value)).map(|value| printer.value(*value)).collect();
        (!varying.is_empty()).then(|| format!("varies: {}", varying.join(", ")))
    })
}

fn verifier(function: &Function, _: &[u64]) -> String {
    function.well_formed().map_or_else(|problem| format!("{problem}\n"), |()| "well formed\n".into())
}

fn slopes(function: &Function, _: &[u64]) -> String {
    let body = function.grid().body;
    let slopes = Slopes::along(function, body, body.params[0], &[]);
    annotated(function, |inst| {
        Some(slopes.get(*inst.results.first()?).map_or("uneven".into(), |slope| slope.to_string()))
    })
}

/// A line for each `For`.
fn free_loops(function: &Function, _: &[u64]) -> String {
    let independent = independent_loops(function, |_| true);
    let mut text = String::new();
    function.body.walk(&mut |inst| {
        if inst.op.is_for() {
            let is_independent = independent.contains(&inst.regions[0].params[0]);
            _ = writeln!(text, "independent in memory: {is_independent}; totals: {:?}", totals(inst));
        }
    });
    text
}
