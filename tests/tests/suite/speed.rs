//! The shape of the code that makes it fast, and the options that change it.

use crate::{cases, support::harness};
use squall::{Benchmark, Inputs, KernelFile, PlanOptions, Target, TaskGraph, Tunings};
use squall_compiler::analysis::Prover;
use squall_compiler::back::cpu;
use squall_compiler::passes::{optimise, specialise};
use squall_compiler::target::CpuTarget;
use squall_compiler::{Checked, Source};

/// The LLVM IR of the file's last launch, for AVX-512, with every argument 4,096 but the lengths, which are ample.
fn wide_code(text: &str) -> String {
    let (_, program) = Checked::new(&Source::new("kernel", text)).programs.pop().flatten().unwrap();
    let kernel = optimise(program.kernels.last().unwrap(), &program.buffers);
    let argument =
        |param| if kernel.function.name_of(param).is_some_and(|name| name.ends_with("_len")) { 1 << 30 } else { 4096 };
    let args: Vec<_> = kernel.function.body.params.iter().copied().map(argument).collect();
    let proved = Prover::all_proofs(&kernel.function, &args);
    cpu::llvm::module(&cpu::compile(&specialise(&kernel, &proved), CpuTarget::AVX512).code, CpuTarget::AVX512)
}

fn count(code: &str, wanted: &str) -> usize {
    code.lines().filter(|line| !line.starts_with("declare") && line.contains(wanted)).count()
}

#[test]
fn a_plain_product_is_tiled_and_fused_with_no_gather_and_no_check() {
    let code = wide_code(cases::gallery_matmul_matmul.text);
    // Six rows share each load, in whole vectors and in the masked one, from the panel and past its end.
    assert_eq!(count(&code, "@llvm.fma.v64f32"), 24);
    assert_eq!([count(&code, "gather"), count(&code, "ret i32")], [0, 1]);
}

#[test]
fn a_sine_and_a_cosine_of_one_angle_share_their_work() {
    let size = |sum| {
        let text = format!("#[kernel] fn wave(x: &mut [f32]) {{ for i in parallel(0..x.len()) {{ x[i] = {sum}; }} }}");
        wide_code(&text).lines().count() as f64
    };
    assert!(size("x[i].sin()") * 1.2 > size("{ let angle = x[i]; angle.sin() + angle.cos() }"));
}

#[test]
fn a_gpu_thread_takes_four_rows_where_nested_loops_share_loads() {
    let source = "#[kernel] fn sums(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        for row in parallel(0..n) { for col in parallel(0..n) {
            let mut sum = 0.0;
            for j in 0..n { for k in 0..n { sum += a[row * n + j + k] * b[k * n + col + j]; } }
            c[row * n + col] = sum;
        } } }";
    let text = squall::KernelFile::new("sums.rs", source).default_entry().unwrap().emit(Target::Wgsl).unwrap();
    assert_eq!([text.matches(" a[").count() + text.matches("(a[").count(), text.matches("b[").count()], [4, 1]);
}

#[test]
fn a_histogram_counts_without_atomics_first() {
    let code = wide_code(
        "#[kernel] fn count(bins: &[u32], counts: &mut [u32]) {
            for bin in parallel(bins) { atomic_add(&mut counts[*bin as usize], 1); }
        }",
    );
    // For far bins, and for adding up the private copy.
    assert_eq!(count(&code, "atomicrmw"), 2);
}

#[test]
fn an_operators_constant_shapes_reach_its_code() {
    let source = "#[graph] fn pool(x: &[f32], y: &mut [f32]) { squall::ops::max_pool(squall::ops::Window::new([9, 9], [3, 3]), x, y); }";
    let text = KernelFile::new("pool", source).default_entry().unwrap().emit(Target::Wgsl).unwrap();
    assert!(text.contains("% 7u") && text.contains("groups.y") && !text.contains("% args"), "{text}");
}

#[test]
fn every_tile_and_width_gives_the_same() {
    for (device, case) in harness::devices()
        .flat_map(|own| [(own.clone(), &cases::tiling_product_onto_itself), (own, &cases::tiling_rows_that_part_ways)])
    {
        let mut graph = TaskGraph::new();
        let output = graph.call(&case.kernel(), &Inputs::new()).unwrap().outputs[0].1;
        let result = |(tile_rows, vectors)| {
            let mut benchmark = Benchmark::default();
            (benchmark.duration, benchmark.options.tile_rows, benchmark.options.vectors) =
                (Default::default(), Some(tile_rows), Some(vectors));
            benchmark.measure(&graph, &device, &[output]).unwrap().results[0].bytes().to_vec()
        };
        assert!([(2, 8), (3, 2), (7, 1)].map(result).iter().all(|own| *own == result((1, 1))), "{device:?}");
    }
}

#[test]
fn tunings_are_remembered_for_their_own_device() {
    let (mut graph, device, mut tunings) = (TaskGraph::new(), harness::open("cpu"), Tunings::default());
    graph.call(&cases::tiling_one_row.kernel(), &Inputs::new()).unwrap();
    let mut given = PlanOptions::default();
    given.vectors = Some(2);
    assert_eq!(tunings.tune(&graph, &device, given).unwrap().vectors, Some(2));
    // Which tile wins is a matter of timing, so the record is given one.
    let mut saved: serde_json::Value = tunings.save().parse().unwrap();
    saved["tunings"].as_object_mut().unwrap().values_mut().for_each(|own| own["tile_rows"] = 5.into());
    let restored = Tunings::restore(&saved.to_string()).unwrap();
    assert_eq!(restored.recall(&graph, &device, given).tile_rows, Some(5));
    assert_eq!(restored.recall(&graph, &harness::open("webgpu"), given).tile_rows, None);
    assert!(
        Tunings::restore(
            r#"{"format": 1, "tunings": {"cpu/0": {"workgroup_size": null, "tile_rows": 3, "vectors": 2}}}"#
        )
        .is_ok()
    );
    assert!(Tunings::restore(r#"{"format": 2, "tunings": {}}"#).is_err());
}
