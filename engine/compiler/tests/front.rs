//! What the front end promises of its library.

use squall_compiler::analysis::{Prover, hazards_among};
use squall_compiler::ir::{Function, Op, Region};
use squall_compiler::{Checked, Source, library_faults, passes};

#[test]
fn every_function_of_the_library_is_well_typed() {
    assert_eq!(library_faults(), Vec::<String>::new());
}

/// The last launch, as it runs where every length and number is 64.
fn launched(body: &str) -> Function {
    let text =
        format!("#[kernel] fn f(x: &[f32], y: &[f32], out: &mut [f32]) -> f32 {{ let mut total = 0.0; {body} total }}");
    let checked = Checked::new(&Source::new("f.rs", &text));
    let (_, program) = checked.programs[0].clone().unwrap_or_else(|| panic!("{:?}", checked.diagnostics));
    let kernel = passes::optimise(program.kernels.last().expect("there is a launch"), &program.buffers);
    let proofs = Prover::all_proofs(&kernel.function, &vec![64; kernel.function.body.params.len()]);
    passes::specialise(&kernel, &proofs).function
}

/// The operations of a region in any order, with those of each loop and branch inside brackets.
fn operations(region: &Region) -> String {
    let describe = |inst: &squall_compiler::ir::Inst| match inst.op {
        Op::Calc(calc) => calc.name().to_owned(),
        _ => {
            let name: String = format!("{:?}", inst.op).chars().take_while(|letter| letter.is_alphabetic()).collect();
            inst.regions.iter().fold(name, |text, region| format!("{text}[{}]", operations(region)))
        }
    };
    let mut all: Vec<_> = region.insts.iter().map(describe).collect();
    all.sort();
    all.join(" ")
}

#[test]
fn a_chain_or_a_closure_gives_the_code_of_the_loop() {
    let mut differing = Vec::new();
    for (chain, plain) in [
        (
            "parallel(out.iter_mut().zip(x)).for_each(|(out, x)| *out += 2.0 * x);",
            "for i in parallel(0..out.len()) { out[i] += 2.0 * x[i]; }",
        ),
        (
            "total = parallel(x.iter().zip(y)).map(|(x, y)| x * y).sum();",
            "for i in parallel(0..x.len()) { total += x[i] * y[i]; }",
        ),
        (
            "total = parallel(x).copied().filter(|x| *x > 0.5).fold(0.0, f32::max);",
            "for i in parallel(0..x.len()) { let x = x[i]; if x > 0.5 { total = f32::max(total, x); } }",
        ),
        (
            "for (out, x) in parallel(out.iter_mut().zip(x)) { let pull = |y: &f32| (x - y).abs(); *out = y.iter().map(pull).fold(0.0, |a, b| a + b); }",
            "for i in parallel(0..out.len()) { let mut sum = 0.0; for j in 0..y.len() { sum += (x[i] - y[j]).abs(); } out[i] = sum; }",
        ),
        (
            "for i in parallel(0..out.len()) { out[i] = y.iter().any(|y| *y == x[i]) as u8 as f32; }",
            "for i in parallel(0..out.len()) { let mut found = false; for j in 0..y.len() { if y[j] == x[i] { found = true; break; } } out[i] = found as u8 as f32; }",
        ),
        (
            "for i in parallel(0..out.len()) { out[i] = std::array::from_fn::<_, 3, _>(|k| x[k] * y[i]).map(f32::abs).into_iter().reduce(f32::min).unwrap(); }",
            "for i in parallel(0..out.len()) { out[i] = (x[0] * y[i]).abs().min((x[1] * y[i]).abs()).min((x[2] * y[i]).abs()); }",
        ),
        (
            "for i in parallel(0..out.len()) { out[i] = x.get(i + 1).copied().unwrap_or(0.0); }",
            "for i in parallel(0..out.len()) { out[i] = if i + 1 < x.len() { x[i + 1] } else { 0.0 }; }",
        ),
    ] {
        let [found, expected] = [chain, plain].map(|body| operations(launched(body).grid().body));
        differing.extend(
            (found != expected).then(|| format!("{chain}\n  gives {found}\n  not   {expected}\n{}", launched(chain))),
        );
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

#[test]
fn races_are_disproved_through_iterators() {
    for body in [
        "for (i, out) in parallel(out.iter_mut().enumerate().rev()) { *out = x[i]; }",
        "for (row, x) in parallel(out.chunks_exact_mut(4).zip(x)) { row.iter_mut().for_each(|out| *out = *x); }",
        "for (pair, out) in parallel(x.windows(2).zip(&mut out[1..])) { *out = pair.iter().sum(); }",
        "let mut store = |i: usize, value| out[i] = value; for i in parallel(0..x.len()) { store(i, x[i]); }",
    ] {
        let function = launched(body);
        let memories: Vec<_> = function.memories().map(|(memory, _)| memory).collect();
        let arguments = vec![64; function.body.params.len()];
        assert!(hazards_among(&function, &arguments, &memories).is_empty(), "{body}\n{function}");
    }
}
