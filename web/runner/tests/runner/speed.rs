use squall_runner::measured::Timing;
use squall_runner::offer::Offer;
use squall_runner::speed::{Point, crossover, sweep_verdict, verdicts};

fn offer(name: &str, is_software: bool) -> Offer {
    Offer { name: name.into(), label: name.to_uppercase(), is_software, ..Offer::default() }
}

fn timing(compile: f64, copies: f64, kernel: f64) -> Timing {
    let total = copies + kernel;
    let first = [compile, copies, kernel, 0.0];
    Timing { first, warm: [copies, kernel, 0.0], total, quartiles: [total; 2], ..Timing::default() }
}

#[test]
fn a_verdict_counts_copies_compilation_and_noise_and_is_only_for_a_real_gpu() {
    let (cpu, cpu_time) = (offer("cpu", false), timing(1.0, 0.0, 10.0));
    let verdict = |is_software, time| verdicts(&[(&cpu, &cpu_time), (&offer("cuda", is_software), &time)]).concat();
    assert_eq!(
        verdict(false, timing(81.0, 1.0, 1.0)),
        "CUDA is 5.0× as fast as CPU, copies included. Counting compilation, it is ahead from run 10 on."
    );
    assert!(verdict(false, timing(1.0, 19.0, 1.0)).starts_with("CPU is 2.0× as fast as CUDA. The kernel alone"));
    assert!(verdict(false, timing(1.0, 5.0, 5.5)).contains("too close to call"));
    assert!(verdict(false, Timing { quartiles: [4.0, 11.0], ..timing(1.0, 1.0, 5.0) }).contains("too close to call"));
    assert_eq!(verdict(true, timing(1.0, 1.0, 1.0)), "");
}

#[test]
fn a_sweep_tells_the_standing_at_every_size_and_marks_only_a_lead_that_lasts() {
    let sweep = |is_software, times: &[f64]| {
        let gpu = offer("webgpu", is_software);
        let point = |device: &Offer, size, time| Point {
            device: device.clone(),
            size,
            timing: timing(0.0, 0.0, time),
            agrees: true,
        };
        let pair = |(size, time): (usize, &f64)| [point(&offer("cpu", false), size, 1.0), point(&gpu, size, *time)];
        let points: Vec<_> = (1..).zip(times).flat_map(pair).collect();
        let verdict = sweep_verdict(&gpu, "n", &points).unwrap_or_default();
        (verdict.replace("Against the fastest CPU device, WEBGPU is ", ""), crossover(&gpu, &points))
    };
    assert_eq!(
        sweep(false, &[2.0, 0.999, 0.5, 0.2]),
        ("slower at n = 1; too close to call at n = 2; faster from n = 3 to 4.".into(), Some(3))
    );
    assert_eq!(sweep(false, &[2.0, 0.5, 2.0]), ("slower at n = 1; faster at n = 2; slower at n = 3.".into(), None));
    assert_eq!(sweep(false, &[2.0, 0.999]), ("slower at n = 1; too close to call at n = 2.".into(), None));
    assert_eq!(sweep(false, &[0.5, 0.5]), ("faster from n = 1 to 2.".into(), None));
    assert_eq!(sweep(true, &[2.0, 0.5]), (String::new(), None));
}
