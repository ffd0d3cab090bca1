//! Transfers, several devices, fusion, the profiler, `auto` and cancellation.

use crate::support::harness::{devices, open, tensor};
use squall::prelude::*;
use squall::{Device, Error, ExecutionPlan, Lent, Loan, Phase, PlanOptions, Slot, TaskGraph, Tensor};
use std::sync::{Arc, Barrier, Mutex};

#[kernel]
fn scale(by: f32, from: &[f32], to: &mut [f32]) {
    for i in parallel(0..to.len()) {
        to[i] = by * from[i];
    }
}

#[kernel]
fn sum(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    for i in parallel(0..x.len()) {
        sum += x[i];
    }
    sum
}

#[kernel]
fn bump(bytes: &mut [u8]) {
    for i in parallel(0..bytes.len()) {
        bytes[i] += 1;
    }
}

#[graph]
fn forever(bytes: &mut [u8]) {
    while !bytes.is_empty() {
        bump(bytes);
    }
}

fn bumping(bytes: &[u8]) -> Result<(TaskGraph, Slot<[u8]>), Error> {
    let mut graph = TaskGraph::new();
    let slot = graph.array(bytes);
    bump::task(&mut graph, slot).map(|()| (graph, slot))
}

/// Doubles twice through temporaries, and sums.
fn chain() -> Result<(TaskGraph, Slot<f32>), Error> {
    let mut graph = TaskGraph::new();
    let (two, x, [a, b]) = (graph.value(2.0), graph.array(&[1.0; 1000]), [(); 2].map(|()| graph.temporary(1000)));
    scale::task(&mut graph, two, x, a)?;
    scale::task(&mut graph, two, a, b)?;
    sum::task(&mut graph, b).map(|total| (graph, total))
}

#[test]
fn data_on_the_device_is_copied_only_on_demand_and_never_given_stale() -> Result<(), Error> {
    for device in devices() {
        let (mut graph, bytes) = bumping(&[0; 21])?;
        graph.keep_on_device(bytes)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        let [first, second] =
            [plan.execute()?, plan.execute()?].map(|profile| (profile.bytes_uploaded, profile.bytes_downloaded));
        assert!(
            [first, second] == [(21, 0), (0, 0)] && plan.get(bytes).unwrap_err().to_string().contains("`fetch` it")
        );
        plan.monitor().cancel();
        assert!(matches!(plan.execute(), Err(Error::Cancelled)), "and nothing has run, so nothing is lost");
        plan.set_range(bytes, 17, tensor(&[50_u8, 60]))?;
        plan.execute()?;
        assert_eq!(plan.fetch_range(bytes, 15..21)?.bytes(), [3, 3, 51, 61, 3, 3]);
        assert!(plan.fetch_range(bytes, 15..22).is_err() && plan.set_range(bytes, 20, tensor(&[1_u8, 2])).is_err());
        assert_eq!(plan.fetch(bytes)?.bytes()[16..19], [3, 51, 61]);
        plan.set_range(bytes, 0, tensor(&[100_u8]))?;
        plan.execute()?;
        assert_eq!(plan.fetch(bytes)?.bytes()[..2], [101, 4]);
    }
    Ok(())
}

#[test]
fn one_plan_takes_what_another_left_on_the_device() -> Result<(), Error> {
    for device in devices() {
        let ((mut first, made), (second, taken)) = (bumping(&[1, 2, 3])?, bumping(&[])?);
        first.keep_on_device(made)?;
        let (mut producer, mut consumer) =
            (ExecutionPlan::new(&first, &device)?, ExecutionPlan::new(&second, &device)?);
        let produced = producer.execute()?;
        let left = producer.leave_on_device(made)?;
        drop(producer);
        consumer.set_from_device(taken, &left)?;
        assert_eq!(
            (produced.bytes_downloaded, consumer.execute()?.bytes_uploaded, consumer.array(taken)?),
            (0, 0, vec![3, 4, 5])
        );
        assert!(ExecutionPlan::new(&second, &open("cpu"))?.set_from_device(taken, &left).is_err());
    }
    Ok(())
}

#[test]
fn tasks_on_two_devices_that_share_nothing_run_at_once() -> Result<(), Error> {
    let (mut graph, here) = bumping(&[1])?;
    let there = graph.array(&[5]);
    graph.run_on(Some(&open("webgpu")))?;
    bump::task(&mut graph, there)?;
    let (mut plan, both) = (ExecutionPlan::new(&graph, &open("cpu"))?, Barrier::new(2));
    // Neither device gets past its launch unless the other is at its own.
    plan.profile_tasks(move |step| _ = (step.phase == Phase::Kernel).then(|| both.wait()));
    let devices: Vec<_> = plan.execute()?.tasks.into_iter().map(|task| task.device).collect();
    assert_eq!(
        (devices, plan.array(here)?, plan.array(there)?),
        (vec!["cpu".into(), "webgpu".into()], vec![2], vec![6])
    );
    Ok(())
}

#[test]
fn a_fault_on_a_later_device_leaves_the_hosts_tensors_alone() -> Result<(), Error> {
    let mut graph = TaskGraph::new();
    let (two, x, y, long) = (graph.value(2.0), graph.array(&[1.0]), graph.array(&[7.0]), graph.array(&[0.0; 2]));
    scale::task(&mut graph, two, x, y)?;
    graph.run_on(Some(&open("webgpu")))?;
    scale::task(&mut graph, two, y, long)?;
    let mut plan = ExecutionPlan::new(&graph, &open("cpu"))?;
    assert!(matches!(plan.execute(), Err(Error::Fault(_))) && plan.array(y)? == [7.0]);
    plan.set(long, tensor(&[0.0_f32]))?;
    plan.execute()?;
    assert_eq!(plan.array(long)?, [4.0]);
    Ok(())
}

#[test]
fn maps_fuse_into_a_reduction_and_their_temporaries_go() -> Result<(), Error> {
    for device in devices().skip(1) {
        let ((graph, total), mut apart) = (chain()?, PlanOptions::default());
        apart.fusion = false;
        let mut plans = [ExecutionPlan::new(&graph, &device)?, ExecutionPlan::with_options(&graph, &device, apart)?];
        plans[0].profile_tasks(|_| {});
        let (fused, unfused) = (plans[0].execute()?, plans[1].execute()?);
        assert_eq!((plans[0].value(total)?, plans[1].value(total)?), (4000.0, 4000.0));
        assert_eq!([fused.launches, fused.fused, unfused.launches, unfused.fused], [2, 2, 4, 0]);
        assert!(fused.peak_memory < 5000 && unfused.peak_memory > 12_000 && unfused.bytes_uploaded == 4000);
        assert!(fused.to_string().contains("scale + scale + sum"), "{fused}");
    }
    Ok(())
}

#[test]
fn the_profiler_gives_each_task_its_own_and_tells_the_hook() -> Result<(), Error> {
    let (mut graph, heard, mut options) = (TaskGraph::new(), Arc::new(Mutex::new(Vec::new())), PlanOptions::default());
    let (two, x, y) = (graph.value(2.0), graph.array(&[1.0; 10]), graph.array(&[0.0; 5]));
    scale::task(&mut graph, two, x, y)?;
    sum::task(&mut graph, y)?;
    options.fusion = false;
    let (mut plan, steps) = (ExecutionPlan::with_options(&graph, &open("cpu"), options)?, heard.clone());
    plan.profile_tasks(move |step| steps.lock().unwrap().push((step.task.clone(), step.phase, step.bytes)));
    let profile = plan.execute()?;
    let of_scale: Vec<_> =
        heard.lock().unwrap().iter().filter(|step| step.0 == "scale").map(|step| (step.1, step.2)).collect();
    assert_eq!(of_scale, [(Phase::Upload, 40), (Phase::Compile, 0), (Phase::Kernel, 0), (Phase::Download, 20)]);

    let [report, trace] =
        [profile.to_json(), profile.to_trace()].map(|text| text.parse::<serde_json::Value>().unwrap());
    let last = report["tasks"].as_array().unwrap().last().unwrap();
    assert!(
        last["name"] == "sum"
            && last["launches"] == 1
            && last["readbacks"] == 1
            && report["total"]["bytes_uploaded"] == 40
    );
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(events.len() == 1 + profile.steps.len() && events[1]["ph"] == "X" && events[1]["dur"].is_f64());
    Ok(())
}

#[test]
fn after_precompiling_or_warming_up_nothing_compiles_and_nothing_has_changed() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let (by, x, y) = (graph.value(2.0), graph.array(&[1.0; 8]), graph.array(&[0.0; 8]));
        scale::task(&mut graph, by, x, y)?;
        let (mut precompiled, mut warm) = (ExecutionPlan::new(&graph, &device)?, ExecutionPlan::new(&graph, &device)?);
        assert!(!precompiled.precompile()?.is_zero() && !warm.warm_up()?.compile.is_zero());
        for plan in [&mut precompiled, &mut warm] {
            assert!(plan.array(y)? == [0.0; 8] && plan.execute()?.compile.is_zero());
            plan.set(by, Tensor::from_value(3.0_f32)?)?;
            plan.set(y, tensor(&[0.0_f32; 3]))?;
            assert!(plan.execute()?.compile.is_zero() && plan.array(y)? == [3.0; 3]);
        }
    }
    Ok(())
}

#[test]
fn warming_up_puts_returned_values_back_too() -> Result<(), Error> {
    let mut graph = TaskGraph::new();
    let (two, x, y) = (graph.value(2.0), graph.array(&[1.0]), graph.array(&[0.0]));
    scale::task(&mut graph, two, x, y)?;
    scale::task(&mut graph, two, y, x)?;
    let total = sum::task(&mut graph, x)?;
    let mut plan = ExecutionPlan::new(&graph, &open("cpu"))?;
    plan.execute()?;
    plan.warm_up()?;
    assert_eq!((plan.array(x)?, plan.value(total)?), (vec![4.0], 4.0));
    Ok(())
}

#[test]
fn any_workgroup_size_gives_the_same() -> Result<(), Error> {
    let ((graph, total), mut options) = (chain()?, PlanOptions::default());
    for (device, size) in devices().flat_map(|device| [32, 128].map(|size| (device.clone(), size))) {
        options.workgroup_size = Some(size);
        let mut plan = ExecutionPlan::with_options(&graph, &device, options)?;
        plan.execute()?;
        assert_eq!(plan.value(total)?, 4000.0);
    }
    options.workgroup_size = Some(1024);
    let error = ExecutionPlan::with_options(&graph, &open("webgpu-baseline"), options)?.execute().unwrap_err();
    options.workgroup_size = Some(100);
    assert!(
        error.to_string().contains("at most 256 threads")
            && ExecutionPlan::with_options(&graph, &open("cpu"), options).is_err()
    );
    Ok(())
}

#[test]
fn an_endless_graph_is_cancelled_from_another_thread_and_runs_again() -> Result<(), Error> {
    for device in devices() {
        let mut graph = TaskGraph::new();
        let bytes = graph.array(&[0; 3]);
        forever::task(&mut graph, bytes)?;
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        let monitor = plan.monitor();
        let running = std::thread::spawn(move || (plan.execute(), plan));
        while monitor.launches() < 5 {
            std::thread::yield_now();
        }
        monitor.cancel();
        let (outcome, mut plan) = running.join().unwrap();
        assert!(matches!(outcome, Err(Error::Cancelled)) && plan.array(bytes)? == [0; 3]);
        plan.set(bytes, tensor::<u8>(&[]))?;
        plan.execute()?;
    }
    Ok(())
}

#[test]
fn threads_share_a_snapshot_and_a_device() -> Result<(), Error> {
    let (mut graph, bytes) = bumping(&[0; 100])?;
    let snapshot = graph.snapshot();
    bump::task(&mut graph, bytes)?;
    for device in devices() {
        let work = || {
            let mut plan = ExecutionPlan::new(&snapshot, &device).unwrap();
            (0..20).for_each(|_| _ = plan.execute().unwrap());
            assert_eq!(plan.array(bytes).unwrap(), [20; 100]);
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    }
    Ok(())
}

#[test]
fn auto_measures_explains_remembers_and_passes_over_software_adapters() -> Result<(), Error> {
    let (graph, bytes) = bumping(&[0; 200_000])?;
    let explain = |auto: &Device| {
        let mut plan = ExecutionPlan::new(&graph, auto).unwrap();
        plan.execute().unwrap();
        assert!(plan.device().info().name == "cpu" && plan.array(bytes).unwrap() == [1; 200_000]);
        plan.explain_choice().unwrap().to_owned()
    };
    let others = [open("reference"), crate::support::simulated_cuda::Simulator::default().device()];
    let (auto, restored) = (Device::auto(&others)?, Device::auto(&others)?);
    let reason = explain(&auto);
    assert!(
        reason.contains("`reference` took") && !reason.contains("cuda") && !reason.contains("last measured"),
        "{reason}"
    );
    restored.restore_choices(&auto.save_choices().unwrap())?;
    assert!([&auto, &restored].map(explain) == [(); 2].map(|()| format!("{reason}, when last measured")));
    assert!(restored.restore_choices("{").is_err());
    // The stored form, which every later version must read.
    restored.restore_choices(r#"{"format":1,"choices":[["00",{"device":"cuda","reason":"it won"}]]}"#)?;
    assert!(restored.save_choices().unwrap().contains("it won"));
    Ok(())
}

#[test]
fn auto_chooses_among_the_real_gpus_that_the_registry_lists() -> Result<(), Error> {
    let listed = Device::list();
    assert!(Device::KINDS.contains(&"cuda"));
    assert!(Device::KINDS.iter().all(|kind| listed.iter().any(|entry| entry.name == *kind)));
    let is_real = |name: &&str| {
        listed.iter().any(|entry| entry.name == *name && entry.device.as_ref().is_ok_and(|gpu| !gpu.info().is_software))
    };
    let expected: Vec<_> = ["cpu", "webgpu", "cuda"].into_iter().filter(is_real).collect();
    let auto = Device::open("auto")?;
    assert_eq!(auto.candidates().iter().map(|device| &*device.info().name).collect::<Vec<_>>(), expected);
    Ok(())
}

#[test]
fn a_name_opens_that_device_or_says_why_not() {
    match Device::open("cuda") {
        Ok(device) => assert_eq!(device.info().name, "cuda"),
        Err(error) => assert!(error.to_string().contains("CUDA") && !error.to_string().contains("feature"), "{error}"),
    }
    for name in ["gpu", "cpu:", "cuda:-1", "webgpu:x", ""] {
        assert!(Device::check_name(name).unwrap_err().to_string().contains("the devices are auto"), "{name}");
    }
    for name in ["auto:1", "reference:1", "cpu:9", "cuda:999"] {
        assert!(Device::check_name(name).is_ok() && matches!(Device::open(name), Err(Error::Device(_))), "{name}");
    }
}

#[test]
fn only_a_devices_own_limit_on_bindings_ends_a_fusion() -> Result<(), Error> {
    let mut graph = TaskGraph::new();
    let two = graph.value(2.0);
    let arrays: Vec<_> = (0..13).map(|_| graph.array(&[1.0; 100])).collect();
    arrays.windows(2).try_for_each(|pair| scale::task(&mut graph, two, pair[0], pair[1]))?;
    for device in devices() {
        let expected = match &*device.info().name {
            // Six arrays at a time, beside the status and the partial results.
            "webgpu-baseline" => 3,
            name if name.starts_with("cpu") || name.starts_with("cuda") => 1,
            _ => continue,
        };
        let mut plan = ExecutionPlan::new(&graph, &device)?;
        assert_eq!(plan.execute()?.launches, expected, "{device:?}");
        assert_eq!(plan.array(arrays[12])?, [4096.0; 100]);
    }
    Ok(())
}

#[test]
fn a_loan_that_does_not_fit_is_refused_before_anything_runs() -> Result<(), Error> {
    let (graph, slot) = bumping(&[0])?;
    let slot = slot.untyped();
    let mut plan = ExecutionPlan::new(&graph, &open("cpu"))?;
    let [mut first, mut second] = [[1, 2], [3, 4]];
    let twice = [&mut first, &mut second].map(|bytes| Loan { slot, shape: &[2], bytes: Lent::Exclusive(bytes) });
    assert!(plan.execute_on_loan(&mut { twice }).unwrap_err().to_string().contains("lent twice"));
    let read_only = Loan { slot, shape: &[2], bytes: Lent::Shared(&first) };
    assert!(plan.execute_on_loan(&mut [read_only]).unwrap_err().to_string().contains("read-only"));
    let too_short = Loan { slot, shape: &[3], bytes: Lent::Exclusive(&mut second) };
    assert!(plan.execute_on_loan(&mut [too_short]).unwrap_err().to_string().contains("of shape [3]"));
    assert_eq!([first, second], [[1, 2], [3, 4]]);
    Ok(())
}
