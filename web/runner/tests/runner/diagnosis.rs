use squall::{Device, Tensor};
use squall_runner::agreement::{Finished, agreement};
use squall_runner::diagnosis::{Cause, diagnose};
use squall_runner::job::{Job, Purpose};
use squall_runner::measured::Measured;
use squall_runner::offer::Offer;
use squall_runner::sources::Sources;
use squall_runner::wire::Named;

fn offer(name: &str) -> Offer {
    Offer { name: name.into(), label: name.into(), ..Offer::default() }
}

/// Why `cpu` disagrees with another device, if it does. `webgpu` stands for `cpu` with its one `f32` result changed by `fault`.
fn cause(other: &str, body: &str, fault: fn(f32) -> f32) -> Option<Cause> {
    let source =
        format!("use squall::prelude::*; #[kernel] fn f(#[input(uniform(9999))] x: &[f32]) -> f32 {{ {body} }}");
    let job = Job { sources: Sources::new(&source), purpose: Purpose::Probe, ..Job::default() };
    let run = async |job: &Job, device: &Offer| -> Measured {
        let mut measured = job.measure(Device::open(if device.is_webgpu() { "cpu" } else { &device.name })).await;
        assert_eq!(measured.failure, None);
        if device.is_webgpu() {
            let result = &mut measured.results[0].array.0.as_mut_slice::<f32>().unwrap()[0];
            *result = fault(*result);
        }
        measured
    };
    pollster::block_on(async {
        let finish = async |device: Offer| Finished { results: run(&job, &device).await.results, device };
        let pair = [&finish(offer("cpu")).await, &finish(offer(other)).await];
        if agreement(pair[0], pair[1]).agrees { None } else { Some(diagnose(&job, pair, run).await) }
    })
}

const SUM: &str = "let mut sum = 0.0; for i in parallel(0..x.len()) { sum += x[i]; } sum";

#[test]
fn a_sum_that_cancels_differs_by_its_order() {
    let body = "let mut sum = 0.0;
        for i in parallel(0..3 * TRIPLES) {
            let (a, b) = (x[i / 3] / 3.0, x[i / 3 + 1] / 7.0);
            sum += [a, b, -(a + b)][i % 3];
        }
        sum";
    // Two orders can give one sum by chance, and which do depends on the processor.
    let found = (3000..3333)
        .step_by(50)
        .find_map(|count| cause("reference", &body.replace("TRIPLES", &count.to_string()), |own| own));
    assert_eq!(found, Some(Cause::Order));
}

#[test]
fn a_fault_is_not_blamed_on_the_order_of_a_sum() {
    assert_eq!(
        cause("webgpu", SUM, |own| 1.01 * own),
        Some(Cause::Unexplained { lines: Vec::new(), has_webgpu: true })
    );
}

#[test]
fn what_devices_are_free_to_do_is_named() {
    assert_eq!(cause("webgpu", "x[0] / 0.0", |_| f32::MAX), Some(Cause::SpecialFloats));
    let Some(Cause::Unexplained { lines, .. }) = cause("webgpu", &SUM.replace("x[i]", "x[i].sin()"), |own| -own) else {
        panic!()
    };
    assert!(matches!(&lines[..], [only] if only.text.starts_with("`sin`") && only.line == 1));
}

#[test]
fn agreement_names_the_worst_element() {
    let finished = |numbers: &[f64]| Finished {
        device: offer("cpu"),
        results: vec![Named::new("x", Tensor::from_slice(numbers).unwrap())],
    };
    let against = |found: &[f64]| agreement(&finished(&[1.0, 2.0, f64::NAN]), &finished(found));
    assert!(against(&[1.0, 2.0, -f64::NAN]).worst.is_empty());
    let (near, far) = (against(&[1.0, 2.0 + 1e-15, f64::NAN]), against(&[1.5, 2.1, f64::NAN]));
    assert!(near.agrees && near.worst[0].contains("index 1"));
    assert!(!far.agrees && far.worst[0].contains("index 0, is 1.5 against 1.0"));
}
