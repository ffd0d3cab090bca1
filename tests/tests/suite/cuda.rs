//! What is particular to PTX and the CUDA device. `SQUALL_PTXAS` names the assembler, if it is not on the path.

use crate::cases;
use crate::support::harness::{CASES, cuda, device, run, tensor};
use crate::support::simulated_cuda::Simulator;
use squall::{ExecutionPlan, Inputs, KernelFile, Target, TaskGraph};
use std::process::Command;

/// What the assembler reports.
pub fn assemble(ptx: &str, architecture: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.ptx"), ptx).unwrap();
    let mut ptxas = Command::new(std::env::var_os("SQUALL_PTXAS").unwrap_or("ptxas".into()));
    ptxas.current_dir(folder.path()).args(["module.ptx", "--verbose", "--warning-as-error", "-arch", architecture]);
    let done = ptxas.output().expect("the tests need ptxas, which `cargo xtask test` installs");
    let report = String::from_utf8_lossy(&done.stderr).into_owned();
    assert!(done.status.success(), "{report}");
    report
}

fn every_case_assembles_for(architecture: &str) {
    for case in CASES {
        let ptx = case.kernel().emit(Target::Ptx).unwrap();
        if architecture == "sm_75" && ptx.contains(".target sm_80") {
            assert!(case.entry.contains("tf32"), "only TF32 needs a newer GPU, not `{}`", case.entry);
            continue;
        }
        let report = assemble(&ptx, architecture);
        let mut frames = report.lines().filter(|line| line.contains("spill"));
        let has_no_spills = frames.all(|line| line.contains(" 0 bytes spill stores, 0 bytes spill loads"));
        assert!(has_no_spills || !case.is_in_gallery(), "{}: {report}", case.entry);
    }
}

#[test]
fn ptxas_assembles_every_case_for_sm_75() {
    every_case_assembles_for("sm_75");
}

#[test]
fn ptxas_assembles_every_case_for_sm_90() {
    every_case_assembles_for("sm_90");
}

#[test]
fn ptxas_takes_names_that_ptx_has_a_use_for() {
    let source = "#[kernel] fn add(tid: &[u32], r1: u32, f0: f32, WARP_SZ: &mut [f32], größe: u32, clock64: u32) {
        for laneid in parallel(0..tid.len()) { let p0 = tid[laneid] < r1; WARP_SZ[laneid] = if p0 { f0 } else { (größe + clock64) as f32 }; } }";
    let ptx = KernelFile::new("names.rs", source).default_entry().unwrap().emit(Target::Ptx).unwrap();
    assert!(assemble(&ptx, "sm_75").contains("'add'"));
}

#[test]
fn loads_are_vectors_where_aligned_and_read_only_where_safe() {
    let nbody = cases::gallery_nbody_nbody.kernel().emit(Target::Ptx).unwrap();
    assert!(nbody.contains("ld.global.nc.v4.f32") && nbody.contains("fma.rn.f32"), "{nbody}");
    let source = "#[kernel] fn double(x: &mut [f32]) { for i in parallel(0..x.len()) { x[i] *= 2.0; } }";
    let double = KernelFile::new("double.rs", source).default_entry().unwrap().emit(Target::Ptx).unwrap();
    assert!(double.contains("ld.global.f32") && !double.contains(".nc"), "{double}");
    assert!(cases::gallery_dot_dot.kernel().emit(Target::Ptx).unwrap().contains("shfl.sync"));
}

#[test]
fn a_warm_plan_is_replayed_until_its_arguments_change() {
    let (simulator, mut graph) = (Simulator::default(), TaskGraph::new());
    let source = "#[kernel] fn add(by: u32, x: &mut [u32]) { for i in parallel(0..x.len()) { x[8 - i] += by; } }";
    let kernel = KernelFile::new("add.rs", source).default_entry().unwrap();
    let (by, x) = (graph.value(1_u32), graph.array(&[0_u32; 9]));
    (0..10).for_each(|_| _ = graph.task(&kernel, &[by.untyped(), x.untyped()]).unwrap());
    let mut plan = ExecutionPlan::new(&graph, &simulator.device()).unwrap();
    (0..4).for_each(|_| _ = plan.execute().unwrap());
    let replays = simulator.gpu().replays;
    plan.set(by, squall::Tensor::from_value(100_u32).unwrap()).unwrap();
    plan.execute().unwrap();
    assert_eq!((plan.array(x).unwrap(), replays, simulator.gpu().replays), (vec![1040; 9], 2, 2));
}

#[test]
fn arrays_larger_than_the_pinned_memory_arrive_whole() {
    let source = "#[kernel] fn touch(a: &mut [u64], b: &mut [u8], c: &mut [u64]) { a[0] = 7; b[0] = 7; c[0] = 7; }";
    let kernel = KernelFile::new("touch.rs", source).default_entry().unwrap();
    let (a, b, c): (Vec<u64>, _, Vec<u64>) = ((7..9_000_000).collect(), [7_u8, 8, 9], (7..1_200_001).collect());
    let mut inputs = Inputs::new();
    inputs.tensor("a", tensor(&a)).tensor("b", tensor(&b)).tensor("c", tensor(&c));
    let (outputs, _) = pollster::block_on(async { run(&kernel, &inputs, &device(cuda()).await).await }).unwrap();
    assert!(outputs[0].as_slice() == Some(&a[..]) && outputs[1].bytes() == b && outputs[2].as_slice() == Some(&c[..]));
}
