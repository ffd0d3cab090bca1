//! What the CPU's scheduler chooses for each kind of kernel, and what only large launches reach.

use crate::support::harness::{cranelift, open, run, tensor};
use squall::{ExecutionPlan, Inputs, KernelFile, Lent, Loan, Target, TaskGraph};
use squall_compiler::passes::optimise;
use squall_compiler::target::CpuTarget;
use squall_compiler::{Checked, Source, notes};

const EVERYDAY: &str = include_str!("../../../benches/kernels/everyday.rs");

fn schedule(text: &str, entry: &str, target: CpuTarget) -> String {
    let mut checked = Checked::new(&Source::new("kernel", text));
    let position = checked.names.iter().position(|name| name.name == entry).unwrap();
    let (_, program) = checked.programs.swap_remove(position).unwrap();
    notes::schedule(&optimise(program.kernels.last().unwrap(), &program.buffers), target, &program.sites).text
}

#[test]
fn no_everyday_kernel_gathers_what_lies_in_order() {
    let expected = [
        ("softmax", "`out`: a row for each lane"),
        ("layer_norm", "`column` runs across"),
        ("matvec", "`a`: a row for each lane"),
        ("fir", "`signal`: consecutive"),
        ("sobel", "`image`: consecutive"),
        ("heat", "`x` runs across"),
        ("life", "`cells`: consecutive"),
        ("transpose", "`a`: a row for each lane"),
        ("grey", "`pixels`: interleaved"),
        ("quantised", "`column` runs across"),
        ("nearest", "`points`: packed"),
        ("distances", "with `i` inside in tiles of"),
        ("neighbours", "`positions`: a few neighbouring elements"),
    ];
    for target in [CpuTarget::AVX512, CpuTarget::AVX2, CpuTarget::NEON, CpuTarget::WASM] {
        for (entry, part) in expected {
            let found = schedule(EVERYDAY, entry, target);
            assert!(found.contains(part) && !found.contains("a gather"), "{entry} for {target:?}:\n{found}");
        }
    }
}

#[test]
fn a_float_sum_is_spread_over_lanes_only_where_the_source_allows() {
    let is_spread = |attribute: &str, range: &str| {
        let text = format!(
            "#[kernel{attribute}] fn sums(n: usize, x: &[f32], out: &mut [f32]) {{
                for row in parallel(0..out.len()) {{
                    let mut sum = 0.0;
                    for column in {range} {{ sum += x[row * n + column]; }}
                    out[row] = sum;
                }}
            }}"
        );
        schedule(&text, "sums", CpuTarget::AVX2).contains("`column` runs across")
    };
    assert!(is_spread("", "parallel(0..n)") && is_spread("(fast_math)", "0..n"));
    assert!(!is_spread("", "0..n") && !is_spread("(exact)", "parallel(0..n)"));
}

#[test]
fn the_report_gives_the_choice_its_rival_and_the_lines() {
    let text = KernelFile::new("everyday.rs", EVERYDAY).entry("transpose").unwrap().emit(Target::Schedule).unwrap();
    let line = 1 + EVERYDAY.lines().position(|line| line.contains("out[column * n + row]")).unwrap();
    for part in ["chosen is vectors across", "next best is", &format!("`out`: consecutive (line {line})")] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_large_output_is_right_however_it_is_aligned() {
    const COLUMNS: usize = 3001;
    const LEN: usize = COLUMNS * 2800;
    let text = "#[kernel] fn fill(columns: usize, out: &mut [u32]) {
        for row in parallel(0..out.len() / columns) {
            for column in parallel(1..columns) { out[row * columns + column] = (row * 5 + column) as u32; }
        }
    }";
    let mut graph = TaskGraph::new();
    let slots = [graph.value(COLUMNS).untyped(), graph.array::<u32>(&[]).untyped()];
    graph.task(&KernelFile::new("fill.rs", text).default_entry().unwrap(), &slots).unwrap();
    let mut plan = ExecutionPlan::new(&graph, &open("cpu")).unwrap();
    for start in [0, 1, 7] {
        let mut memory = vec![0_u8; 4 * (LEN + 8)];
        let bytes = Lent::Exclusive(&mut memory[4 * start..][..4 * LEN]);
        plan.execute_on_loan(&mut [Loan { slot: slots[1], shape: &[LEN], bytes }]).unwrap();
        let expected = |at: usize| match at.checked_sub(start).filter(|at| *at < LEN && at % COLUMNS > 0) {
            Some(at) => (at / COLUMNS * 5 + at % COLUMNS) as u32,
            None => 0,
        };
        let words = memory.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes));
        assert_eq!(words.enumerate().find(|(at, word)| *word != expected(*at)), None);
    }
}

#[test]
fn a_product_goes_on_past_the_end_of_its_panel() {
    let [rows, inner, columns] = [7, 40_000, 35];
    let text = "#[kernel] fn product(rows: usize, columns: usize, a: &[u32], b: &[u32], c: &mut [u32]) {
        let inner = a.len() / rows;
        for row in parallel(0..rows) {
            for column in parallel(0..columns) {
                let mut sum = 0;
                for k in 0..inner { sum += a[row * inner + k] ^ b[k * columns + column]; }
                c[row * columns + column] = sum;
            }
        }
    }";
    let [a, b] = [rows * inner, inner * columns].map(|len| Vec::from_iter((0..len as u32).map(|at| at % 1009)));
    let element = |at: usize| (0..inner).map(|k| a[at / columns * inner + k] ^ b[k * columns + at % columns]).sum();
    let expected: Vec<u32> = (0..rows * columns).map(element).collect();
    let mut inputs = Inputs::new();
    inputs.expression("rows", "7").expression("columns", "35").expression("c", "zeros(rows, columns)");
    inputs.tensor("a", tensor(&a)).tensor("b", tensor(&b));
    let kernel = KernelFile::new("product.rs", text).default_entry().unwrap();
    for device in ["cpu", cranelift()] {
        let (outputs, _) = pollster::block_on(run(&kernel, &inputs, &open(device))).unwrap();
        assert_eq!(outputs[0].to_vec::<u32>().unwrap(), expected, "{device}");
    }
}
