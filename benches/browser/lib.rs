//! Times the WebAssembly that Squall generates, on one thread, beside rustc's of the same files with `simd128`.
#![cfg(target_arch = "wasm32")]

use squall::{Benchmark, Device, Error, Inputs, Kernel, TaskGraph, Tensor};
use std::hint::black_box;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use web_time::Instant;

const TURN: Duration = Duration::from_millis(400);

/// `plain` calls rustc's build on the same inputs, and gives its result. Returns the least times: rustc's and Squall's.
async fn race(kernel: Kernel, prepare: impl Fn(&[Tensor]) -> Result<Plain, Error>) -> Result<[f64; 2], Error> {
    let (mut graph, device, mut benchmark) = (TaskGraph::new(), Device::open_async("cpu").await?, Benchmark::default());
    let (call, mut least) = (graph.call(&kernel, &Inputs::new())?, [Duration::MAX; 2]);
    benchmark.duration = TURN;
    for _ in 0..3 {
        let ours = benchmark.measure_async(&graph, &device, &[call.outputs[0].1]).await?;
        let mut plain = prepare(&Inputs::new().resolve(&kernel)?)?;
        let (expected, found) = (plain(true), ours.results[0].values().sum::<f64>());
        assert!(
            (found - expected).abs() < 1e-3 * expected.abs().max(1e3),
            "{}: {found} against {expected}",
            kernel.name()
        );
        let start = Instant::now();
        while start.elapsed() < TURN {
            let begun = Instant::now();
            black_box(plain(false));
            least[0] = least[0].min(begun.elapsed());
        }
        least[1] = least[1].min(ours.kernel.min);
    }
    Ok(least.map(|time| time.as_secs_f64() * 1e3))
}

/// Runs once, and if asked adds up its result.
type Plain = Box<dyn FnMut(bool) -> f64>;

#[rustfmt::skip]
#[path = "../../shaders/gallery"]
mod gallery {
    pub mod black_scholes;
    pub mod blur;
    pub mod dot;
    pub mod mandelbrot;
    pub mod matmul;
    pub mod nbody;
    pub mod saxpy;
}

/// Names each parameter, the last of which is the result, and then calls the function.
macro_rules! race {
    ($name:ident($($input:ident),*; $result:ident: $ty:ty) $call:expr) => {{
        use gallery::$name::$name;
        let prepare = |tensors: &[Tensor]| {
            let mut tensors = tensors.iter();
            $(let $input = tensors.next().expect("it is a parameter").to_vec()?;)*
            let mut $result: Vec<$ty> = tensors.next().map_or(Ok(vec![Default::default()]), Tensor::to_vec)?;
            Ok(Box::new(move |adds_up| {
                $call;
                let total = || Tensor::from_slice(&$result).map_or(f64::NAN, |own| own.values().sum());
                if black_box(adds_up) { total() } else { 0.0 }
            }) as Plain)
        };
        (stringify!($name), race($name::kernel()?, prepare).await?)
    }};
}

#[wasm_bindgen]
pub async fn table() -> Result<String, JsError> {
    let rows = [
        race!(saxpy(a, x; y: f32) saxpy(a[0], &x, &mut y)),
        race!(dot(x, y; total: f32) total[0] = dot(&x, &y)),
        race!(black_scholes(draws; calls: f32) black_scholes(&draws, &mut calls)),
        race!(mandelbrot(size; steps: u32) mandelbrot(size[0], &mut steps)),
        race!(nbody(bodies; pulls: squall::prelude::Vec3) nbody(&bodies, &mut pulls)),
        race!(matmul(n, a, b; c: f32) matmul(n[0], &a, &b, &mut c)),
        race!(blur(image, width; blurred: f32) blur(&image, width[0], &mut blurred)),
    ];
    let mean = (rows.iter().map(|(_, [theirs, ours])| (theirs / ours).ln()).sum::<f64>() / rows.len() as f64).exp();
    let lines =
        rows.map(|(name, [theirs, ours])| format!("| {name} | {theirs:.2} | {ours:.2} | {:.2} |\n", theirs / ours));
    Ok(format!(
        "| Kernel | rustc, ms | Squall, ms | Ratio |\n|---|--:|--:|--:|\n{}| Geometric mean | | | {mean:.2} |",
        lines.concat()
    ))
}
