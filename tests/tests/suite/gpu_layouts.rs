//! The shape of what a GPU is given: the code, the blocks and the waits. These are counts, and say nothing of times.

use crate::cases;
use crate::support::harness::{Case, assert_close, open, run, tensor};
use crate::support::simulated_cuda::Simulator;
use squall::internal::cuda::Architecture;
use squall::{ExecutionPlan, Inputs, KernelFile, Target, TaskGraph};

/// The PTX that a case has run.
fn modules_of(case: &Case) -> Vec<String> {
    let simulator = Simulator::default();
    pollster::block_on(run(&case.kernel(), &case.inputs(), &simulator.device())).unwrap();
    simulator.gpu().loaded.clone()
}

/// The PTX that a launch would run, which is compiled and not run.
fn compiled(case: &Case, expressions: &[(&str, &str)]) -> String {
    let (simulator, mut graph, mut inputs) = (Simulator::default(), TaskGraph::new(), Inputs::new());
    expressions.iter().for_each(|(name, text)| _ = inputs.expression(name, text));
    graph.call(&case.kernel(), &inputs).unwrap();
    ExecutionPlan::new(&graph, &simulator.device()).unwrap().precompile().unwrap();
    simulator.gpu().loaded[0].clone()
}

/// The instructions of the counted loop that has the most of some opcode.
fn loop_with_most<'p>(ptx: &'p str, opcode: &str) -> Vec<&'p str> {
    let lines: Vec<_> = ptx.lines().map(str::trim).collect();
    let starts = lines.iter().enumerate().filter(|(_, line)| line.starts_with("$for_"));
    let body = |(start, label): (usize, &&str)| {
        let back = format!("bra {};", label.trim_end_matches(':'));
        lines[start + 1..].iter().copied().take_while(|line| !line.ends_with(&back)).collect::<Vec<_>>()
    };
    starts.map(body).max_by_key(|body| count(body, opcode)).unwrap()
}

fn count(lines: &[&str], opcode: &str) -> usize {
    lines.iter().filter(|line| line.starts_with(opcode)).count()
}

#[test]
fn the_plain_product_is_nearly_all_multiply_adds() {
    for (n, products) in [("512", 256), ("1024", 512)] {
        let ptx = compiled(&cases::gallery_matmul_matmul, &[("n", n)]);
        let body = loop_with_most(&ptx, "fma");
        // The assembler makes no instruction of a move between registers, and one of an address' two.
        let instructions = body.len() - count(&body, "mov") - count(&body, "add.u64");
        assert_eq!(count(&body, "fma"), products);
        assert!(instructions * 10 <= products * 14, "{instructions} for {products}:\n{}", body.join("\n"));
        assert_eq!(count(&body, "ld.shared"), count(&body, "ld.shared.v4"));
        assert!(crate::cuda::assemble(&ptx, "sm_90").contains(" 0 bytes spill stores"));
    }
}

#[test]
fn a_thin_product_fills_the_gpu() {
    let source = "use squall::ops::{self, Product};
        #[graph] fn gram(n: usize, x: &[f32], c: &mut [f32]) {
            ops::matmul(Product { transposes_a: true, ..Product::new(n, x.len() / n, n) }, x, x, c);
        }";
    let kernel = KernelFile::new("gram.rs", source).default_entry().unwrap();
    for n in [1, 3, 9] {
        let mut inputs = Inputs::new();
        inputs
            .expression("n", &n.to_string())
            .expression("x", "integers(-3, 4, 100000, n)")
            .expression("c", "zeros(n, n)");
        let simulator = Simulator::default();
        let [found, expected] = [simulator.device(), open("cpu")]
            .map(|device| pollster::block_on(run(&kernel, &inputs, &device)).unwrap().0);
        assert_close(&expected[0], &found[0], 0.0, "the product");
        assert!(simulator.gpu().most_blocks >= 128, "{} blocks for {n}", simulator.gpu().most_blocks);
    }
}

#[test]
fn a_serial_float_sum_is_never_split() {
    let source = "#[kernel] fn sums(x: &[[f32; 2]], out: &mut [f32]) {
        for c in parallel(0..2) { let mut sum = 0.0; for row in x { sum += row[c]; } out[c] = sum; } }";
    let kernel = KernelFile::new("sums.rs", source).default_entry().unwrap();
    let x: Vec<_> = (1..=20_000).map(|i| [1.0 / i as f32, (i as f32).sqrt()]).collect();
    let mut inputs = Inputs::new();
    inputs.tensor("x", tensor(&x)).expression("out", "zeros(2)");
    let (found, _) = pollster::block_on(run(&kernel, &inputs, &Simulator::default().device())).unwrap();
    assert_eq!(found[0].to_vec::<f32>().unwrap(), [0, 1].map(|c| x.iter().map(|row| row[c]).sum::<f32>()));
}

#[test]
fn each_kind_of_kernel_gets_its_layout() {
    for (case, wanted) in [
        (cases::gpu_layouts_product_with_ragged_edges, &["of_rows", "of_columns"][..]),
        (cases::gpu_layouts_tiles_keep_the_order_of_a_sum, &["of_rows"]),
        (cases::gpu_layouts_tiles_with_several_values_and_a_reduction, &["of_rows"]),
        (cases::gpu_layouts_product_of_halves, &["mma.sync.aligned.m16n8k16.row.col.f32.f16"]),
        (cases::gpu_layouts_product_in_tf32, &["mma.sync.aligned.m16n8k8.row.col.f32.tf32"]),
        (cases::gpu_layouts_thin_product, &["_totals"]),
        (cases::gpu_layouts_thin_product_in_tiles, &["_totals", "of_rows"]),
        (cases::gpu_layouts_a_team_keeps_the_order_of_a_sum, &["terms"]),
        (cases::gpu_layouts_a_team_repeats_and_branches, &["shfl.sync", "before"]),
        (cases::gpu_layouts_a_team_follows_lists, &["shfl.sync"]),
        (cases::gpu_layouts_serial_running_total, &["shfl.sync"]),
        (cases::gpu_layouts_private_copies, &["own_counts", "own_sums", "own_least", "atom.shared.add"]),
        (cases::gpu_layouts_collectives, &["shfl.sync", "before"]),
    ] {
        let modules = modules_of(&case);
        let ptx = modules.concat();
        wanted.iter().for_each(|text| assert!(ptx.contains(text), "`{}` lacks `{text}`:\n{ptx}", case.entry));
        modules.iter().for_each(|module| _ = crate::cuda::assemble(module, "sm_90"));
    }
}

#[test]
fn tensor_cores_are_used_only_where_the_source_and_the_gpu_allow() {
    assert!(!modules_of(&cases::gpu_layouts_product_with_ragged_edges).concat().contains("mma"));
    let halves = cases::gpu_layouts_product_of_halves;
    let expected = (halves.rustc)(&halves.inputs().resolve(&halves.kernel()).unwrap());
    for (minor, has_cores) in [(0, false), (5, true)] {
        let simulator = Simulator::default();
        simulator.gpu().architecture = Architecture::of_gpu(7, minor);
        let (found, _) = pollster::block_on(run(&halves.kernel(), &halves.inputs(), &simulator.device())).unwrap();
        assert_close(&expected[0], &found[0], 0.0, "the product");
        let ptx = simulator.gpu().loaded.concat();
        assert!(ptx.contains(&format!(".target sm_7{minor}")) && ptx.contains("m16n8k8.row.col.f32.f16") == has_cores);
    }
}

#[test]
fn threads_lie_along_memory_whichever_loop_is_innermost() {
    let source = "#[kernel] fn double(n: usize, x: &mut [f32]) {
        for column in parallel(0..n) { for row in parallel(0..n) { x[row * n + column] *= 2.0; } } }";
    let schedule = KernelFile::new("double.rs", source).default_entry().unwrap().emit(Target::Schedule).unwrap();
    assert!(schedule.contains("a thread for each iteration, side by side along `column`"), "{schedule}");
}

#[test]
fn a_warm_execution_waits_once() {
    for case in [cases::gallery_saxpy_saxpy, cases::gallery_dot_dot, cases::gallery_heat_heat] {
        let (simulator, mut graph) = (Simulator::default(), TaskGraph::new());
        graph.call(&case.kernel(), &case.inputs()).unwrap();
        let mut plan = ExecutionPlan::new(&graph, &simulator.device()).unwrap();
        plan.execute().unwrap();
        for _ in 0..2 {
            simulator.gpu().waits = 0;
            plan.execute().unwrap();
            assert_eq!(simulator.gpu().waits, 1, "in `{}`", case.entry);
        }
    }
}

#[test]
fn a_warm_execution_that_fails_leaves_the_hosts_arrays() {
    let source =
        "#[kernel] fn add(at: usize, x: &mut [u32]) { for i in parallel(0..3) { x[i] += 1; assert!(i != at); } }";
    let kernel = KernelFile::new("add.rs", source).default_entry().unwrap();
    for device in [Simulator::default().device(), open("webgpu")] {
        let mut graph = TaskGraph::new();
        let (at, x) = (graph.value(9_usize), graph.array(&[0_u32; 3]));
        graph.task(&kernel, &[at.untyped(), x.untyped()]).unwrap();
        let mut plan = ExecutionPlan::new(&graph, &device).unwrap();
        for (stop, total) in [(9, 1), (9, 2), (1, 2), (9, 3), (9, 4)] {
            plan.set(at, squall::Tensor::from_value::<usize>(stop).unwrap()).unwrap();
            assert_eq!(plan.execute().is_ok(), stop == 9);
            assert_eq!(plan.array(x).unwrap(), [total; 3]);
        }
    }
}

#[test]
fn what_follows_a_split_sum_runs_once() {
    let source = "#[kernel] fn pulls(x: &[u32], v: &mut [u32]) {
        for i in parallel(0..v.len()) { let mut sum = 0; for j in 0..x.len() { sum += x[j] ^ i as u32; } v[i] += sum; } }";
    let kernel = KernelFile::new("pulls.rs", source).default_entry().unwrap();
    let x: Vec<u32> = (0..4096).map(|j| j * j % 1000).collect();
    let mut inputs = Inputs::new();
    inputs.tensor("x", tensor(&x)).expression("v", "zeros(4100)");
    let (found, _) = pollster::block_on(run(&kernel, &inputs, &open("webgpu"))).unwrap();
    let expected: Vec<u32> = (0..4100).map(|i| x.iter().map(|x| x ^ i).sum()).collect();
    assert_eq!(found[0].to_vec::<u32>().unwrap(), expected);
}

#[test]
fn a_loop_is_not_shared_where_that_would_overfill_workgroup_memory() {
    let source = "#[kernel] fn full(out: &mut [u32]) { for g in workgroups(0..out.len()) {
        let mut v = [0_u32; 12288];
        for t in lanes(0..256) { for k in 0..48 { v[k * 256 + t] = t as u32; } }
        let mut sum = 0; for k in 0..12288 { sum += v[k]; } out[g] = sum; } }";
    let kernel = KernelFile::new("full.rs", source).default_entry().unwrap();
    let mut inputs = Inputs::new();
    inputs.expression("out", "zeros(1)");
    let (found, _) = pollster::block_on(run(&kernel, &inputs, &Simulator::default().device())).unwrap();
    assert_eq!(found[0].to_vec::<u32>().unwrap(), [48 * 255 * 128]);
}
