//! What the passes make of random loops, and what the analyses say of them, against what the interpreter sees them do.
//!
//! `SQUALL_SEEDS=1000..21000` picks other seeds.

mod source;
mod trace;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use squall_compiler::analysis::{Claim, Dependence, Dependences, Prover, Ranges};
use squall_compiler::ir::{Function, Op};
use squall_compiler::{Checked, Kernel, Source, passes};
use std::collections::HashMap;
use trace::{Touch, Trace};

const LAUNCHES_PER_KERNEL: usize = 4;

#[test]
fn passes_and_analyses_agree_with_the_interpreter() {
    let seeds = std::env::var("SQUALL_SEEDS").unwrap_or("0..600".into());
    let (first, end) = seeds.split_once("..").expect("SQUALL_SEEDS is a range");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let mut random = Pcg64::seed_from_u64(seed);
        let text = source::kernel(&mut random);
        check_kernel(&text, &mut random, &mut tally).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{text}"));
    }
    // An analysis that knew nothing would pass too.
    let least = seeds.count() / 10;
    let Tally { counted_loops, launches_all_proved, launches_with_no_race } = tally;
    assert!(counted_loops > least && launches_all_proved > least && launches_with_no_race > least, "{tally:?}");
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    counted_loops: usize,
    launches_all_proved: usize,
    launches_with_no_race: usize,
}

fn check_kernel(text: &str, random: &mut Pcg64, tally: &mut Tally) -> Result<(), String> {
    let source = Source::new("random.rs", text);
    let mut checked = Checked::new(&source);
    let (_, program) = checked.programs.pop().flatten().ok_or_else(|| checked.diagnostics[0].render(&source))?;
    let lowered = &program.kernels[0];
    let optimised = passes::optimise(lowered, &program.buffers);
    tally.counted_loops += count(&lowered.function, &Op::Loop).saturating_sub(count(&optimised.function, &Op::Loop));
    let mut prover = Prover::new(&optimised.function);
    for _ in 0..LAUNCHES_PER_KERNEL {
        let arguments = arguments(lowered, random);
        let Some(expected) = trace::run(&lowered.function, &arguments) else { continue };
        let explain = |fault: &str| format!("{fault} with {arguments:?}\n{}", optimised.function);
        let found = trace::run(&optimised.function, &arguments).ok_or_else(|| explain("it no longer ends"))?;
        if effects(&found) != effects(&expected)
            || found.failed.map(|check| check.site) != expected.failed.map(|check| check.site)
        {
            return Err(explain(&format!("it stores {:?}, and should {:?}", effects(&found), effects(&expected))));
        }
        if found.touches.iter().any(|touch| touch.predicted_index.is_some_and(|index| u64::from(index) != touch.index))
        {
            return Err(explain("an index is not what its polynomial says"));
        }
        let proved = prover.prove(&optimised.function, &arguments).union(&prover.always);
        if found.failed.is_some_and(|check| proved.contains(Claim::Check(check.id))) {
            return Err(explain("a check that was proved has failed"));
        }
        let remaining = passes::specialise(&optimised, &proved);
        let narrowed =
            trace::run(&remaining.function, &arguments).ok_or_else(|| explain("its variant does not end"))?;
        if effects(&narrowed) != effects(&expected) || narrowed.failed != found.failed {
            return Err(explain(&format!("its variant does otherwise:\n{}", remaining.function)));
        }
        tally.launches_all_proved += usize::from(!remaining.function.body.any(&|inst| matches!(inst.op, Op::Check(_))));
        // With no arguments, the analyses must allow for these too.
        for known in [&arguments[..], &[]] {
            check_ranges(&optimised.function, known, &found).map_err(explain)?;
            let dependences = check_dependences(&optimised.function, known, &found).map_err(explain)?;
            tally.launches_with_no_race += usize::from(!dependences.iter().any(|found| found.axis.is_parallel()));
        }
    }
    Ok(())
}

fn count(function: &Function, op: &Op) -> usize {
    let mut count = 0;
    function.body.walk(&mut |inst| count += usize::from(inst.op == *op));
    count
}

fn arguments(kernel: &Kernel, random: &mut Pcg64) -> Vec<u64> {
    let iterations = random.random_range(0..6);
    let argument = |param| match kernel.function.name_of(param).map(|name| &**name) {
        Some("extent" | "n") => iterations,
        Some("a_len") if random.random() => random.random_range(0..24),
        Some("a_len") => 4000,
        Some("x_len") => 16,
        _ => random.random_range(0..9),
    };
    kernel.function.body.params.iter().copied().map(argument).collect()
}

fn effects(trace: &Trace) -> Vec<[u64; 3]> {
    trace.touches.iter().filter_map(|touch| Some([touch.buffer.into(), touch.index, touch.stored?])).collect()
}

fn check_ranges(function: &Function, arguments: &[u64], trace: &Trace) -> Result<(), &'static str> {
    let mut ranges = HashMap::new();
    Ranges::new(function).walk(function, arguments, &mut |inst, known| {
        ranges.insert(std::ptr::from_ref(inst), inst.args.iter().map(|arg| known.range(*arg)).collect::<Vec<_>>());
    });
    for touch in &trace.touches {
        let ranges = ranges.get(&std::ptr::from_ref(touch.access.inst)).ok_or("an access counts as not reached")?;
        let operands = [touch.index].into_iter().chain(touch.stored);
        if !operands.zip(ranges).all(|(operand, range)| range.contains(operand.into())) {
            return Err("a value lies outside its range");
        }
    }
    Ok(())
}

fn check_dependences<'f>(
    function: &'f Function,
    arguments: &[u64],
    trace: &Trace<'f>,
) -> Result<Vec<Dependence<'f>>, &'static str> {
    let dependences = Dependences::of(function, arguments);
    let all = dependences.all();
    let position = |touch: &Touch| {
        dependences.accesses().iter().position(|access| std::ptr::eq(access.inst, touch.access.inst)).unwrap()
    };
    let mut by_element = HashMap::<_, Vec<&Touch>>::new();
    for later in &trace.touches {
        let before = by_element.entry((later.buffer, later.index)).or_default();
        for earlier in before.iter().rev().take(20).filter(|earlier| earlier.stored.or(later.stored).is_some()) {
            let known_depth = earlier.iteration.len().min(later.iteration.len());
            let mut common =
                (0..known_depth).take_while(|depth| earlier.access.nest[*depth] == later.access.nest[*depth]);
            let Some(depth) = common.find(|depth| earlier.iteration[*depth] != later.iteration[*depth]) else {
                continue;
            };
            let seen =
                Dependence { earlier: position(earlier), later: position(later), axis: later.access.nest[depth] };
            if !all.contains(&seen) {
                return Err("two iterations meet that were proved not to");
            }
        }
        before.push(later);
    }
    Ok(all)
}

#[test]
fn a_deep_nest_of_counted_loops_does_not_grow_exponentially() {
    let nested = |inner: String, _| format!("let mut k = 0; loop {{ if k >= n {{ break; }} {{ {inner} }} k += 1; }}");
    let nest = (0..30).fold("a[i] += 1;".to_string(), nested);
    let text = format!("#[kernel] fn run(n: usize, a: &mut [u32]) {{ for i in parallel(0..a.len()) {{ {nest} }} }}");
    let (_, program) = Checked::new(&Source::new("nest.rs", &text)).programs.pop().flatten().unwrap();
    let function = passes::optimise(&program.kernels[0], &program.buffers).function;
    assert_eq!(count(&function, &Op::Loop), 0);
    assert!(function.value_count() < 100_000, "{}", function.value_count());
}
