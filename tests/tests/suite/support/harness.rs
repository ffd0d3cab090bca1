//! Runs a case on a device, and compares it with rustc.
//!
//! Results must be equal, unless a line of the entry's doc comment says otherwise:
//!
//! - `Tolerance: 1e-6`: floats may differ by that, relative to themselves and to the root mean square of their array.
//! - `Fails with: TEXT`: rustc's build panics, and every device fails with a message that holds the text.
//! - `Races: TEXT`: `reference` fails so. Every other device reports a race too, or gives rustc's answer.
//! - `Races everywhere: TEXT`: every device fails so.
//! - `Needs 64 bits: WHAT`: rustc's `usize` has 32 in a browser, so there `reference` gives the expected results.
//! - `WebGPU may refuse with: TEXT`: an adapter may lack something, but must then say so.

#[cfg(not(target_arch = "wasm32"))]
pub use super::native::{cranelift, cuda, open};
use squall::{Device, Element, Error, ExecutionPlan, Inputs, KernelFile, TaskGraph, Tensor, Tolerance};
use std::cell::RefCell;

pub use crate::cases::CASES;

thread_local!(pub static PRINTED: RefCell<String> = RefCell::default());

pub struct Case {
    pub file: &'static str,
    pub text: &'static str,
    pub entry: &'static str,
    pub notes: &'static [&'static str],
    pub rustc: fn(&[Tensor]) -> Vec<Tensor>,
}

/// Parameters' names, and an input expression for each.
type Expressions = &'static [(&'static str, &'static str)];

/// The gallery's own inputs are sized for timing, and its doc comments are for readers: its files, with smaller
/// inputs and a tolerance.
const GALLERY: &[(&str, Expressions, f64)] = &[
    ("black_scholes.rs", &[("draws", "uniform(1001)")], 1e-5),
    ("blur.rs", &[("image", "uniform(23, 37)")], 1e-6),
    ("bond_stretch.rs", &[], 1e-12),
    ("bond_stretch_f32.rs", &[], 1e-4),
    ("bfs.rs", &[("nodes", "500")], 0.0),
    ("conjugate_gradient.rs", &[("size", "3")], 1e-11),
    ("fft.rs", &[("signal", "normal(128, 2)")], 1e-5),
    ("lennard_jones.rs", &[("per_side", "6"), ("spacing", "1.3")], 1e-12),
    ("minimise.rs", &[("most_rounds", "3")], 1e-4),
    ("monte_carlo.rs", &[("throwers", "101")], 0.0),
    ("photograph.rs", &[("photograph", "integers(0, 256, 9, 13, 3)"), ("side", "5")], 1e-4),
    ("ray_tracer.rs", &[("size", "20")], 1e-3),
    ("scan.rs", &[("values", "integers(0, 10, 700)")], 0.0),
    ("sobel.rs", &[("image", "integers(0, 64, 9, 37)")], 0.0),
    ("dot.rs", &[("x", "uniform(5003)")], 1e-5),
    ("heat.rs", &[("rounds", "7"), ("rod", "uniform(301)")], 1e-6),
    ("histogram.rs", &[("samples", "uniform(5003)")], 0.0),
    ("life.rs", &[("size", "19")], 0.0),
    ("mandelbrot.rs", &[("size", "16")], 0.0),
    ("matmul.rs", &[("n", "35")], 1e-6),
    ("matmul_tiled.rs", &[("n", "35")], 1e-6),
    ("nbody.rs", &[("bodies", "uniform(101, 4)")], 1e-5),
    ("saxpy.rs", &[("x", "uniform(1003)")], 1e-6),
];

/// Every kind of device that this platform has.
pub fn device_names() -> Vec<&'static str> {
    #[cfg(target_arch = "wasm32")]
    return Device::KINDS.into();
    #[cfg(not(target_arch = "wasm32"))]
    Device::KINDS.iter().copied().filter(|kind| *kind != "cuda").chain([cranelift(), cuda()]).collect()
}

/// `reference` first.
#[cfg(not(target_arch = "wasm32"))]
pub fn devices() -> impl Iterator<Item = Device> {
    device_names().into_iter().map(|name| pollster::block_on(device(name)))
}

pub fn items<T: Element>(tensor: &Tensor) -> Vec<T> {
    tensor.to_vec().expect("the tensor was made for this parameter")
}

pub fn tensor<T: Element>(items: &[T]) -> Tensor {
    Tensor::from_slice(items).expect("the items fit a tensor")
}

/// Opens each device once.
pub async fn device(name: &'static str) -> Device {
    #[cfg(target_arch = "wasm32")]
    {
        thread_local!(static OPEN: RefCell<std::collections::HashMap<&'static str, Device>> = RefCell::default());
        let device = match OPEN.with_borrow(|open| open.get(name).cloned()) {
            Some(device) => device,
            None => Device::open_async(name).await.expect("the tests need every device"),
        };
        OPEN.with_borrow_mut(|open| open.entry(name).or_insert(device).clone())
    }
    #[cfg(not(target_arch = "wasm32"))]
    {
        static OPEN: std::sync::Mutex<std::collections::BTreeMap<&str, Device>> =
            std::sync::Mutex::new(std::collections::BTreeMap::new());
        let mut open = OPEN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        open.entry(name).or_insert_with(|| self::open(name)).clone()
    }
}

/// Declares async tests that run natively and in the browser.
macro_rules! everywhere {
    ($(async fn $name:ident() $body:block)*) => {$(
        #[cfg(not(target_arch = "wasm32"))]
        #[test]
        fn $name() {
            pollster::block_on(async $body)
        }

        #[cfg(target_arch = "wasm32")]
        #[wasm_bindgen_test::wasm_bindgen_test]
        async fn $name() $body
    )*};
}

/// The outputs of one execution, and what it printed.
pub async fn run(kernel: &squall::Kernel, inputs: &Inputs, device: &Device) -> Result<(Vec<Tensor>, String), Error> {
    let mut graph = TaskGraph::new();
    let call = graph.call(kernel, inputs)?;
    let mut plan = ExecutionPlan::new(&graph, device)?;
    plan.execute_async().await?;
    Ok((call.outputs.iter().map(|(_, slot)| plan.get(*slot).cloned()).collect::<Result<_, _>>()?, plan.printed()))
}

pub fn assert_close(expected: &Tensor, found: &Tensor, relative: f64, what: &str) {
    let mut tolerance = Tolerance::default();
    tolerance.relative = Some(relative);
    if let Some(difference) = tolerance.compare(expected, found) {
        panic!("{what}: {difference}");
    }
}

impl Case {
    fn note(&self, start: &str) -> Option<&'static str> {
        self.notes.iter().find_map(|note| note.strip_prefix(start)?.strip_prefix(": "))
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn is_in_gallery(&self) -> bool {
        GALLERY.iter().any(|row| row.0 == self.file)
    }

    pub fn kernel(&self) -> squall::Kernel {
        KernelFile::new(self.file, self.text).entry(self.entry).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn inputs(&self) -> Inputs {
        let (mut inputs, rows) = (Inputs::new(), GALLERY.iter().filter(|row| row.0 == self.file));
        rows.flat_map(|row| row.1).for_each(|(name, text)| _ = inputs.expression(name, text));
        inputs.files(squall_shaders::sample);
        inputs
    }

    pub async fn check(&self, device_name: &'static str) {
        // A software adapter takes minutes to compile all of the minimiser in emulated `f64`. `gradients` checks its forces.
        let is_emulated = device_name == if cfg!(target_arch = "wasm32") { "webgpu" } else { "webgpu-baseline" };
        if self.file == "minimise.rs" && is_emulated {
            return assert!(self.kernel().emit(squall::Target::Wgsl).is_ok());
        }
        let (kernel, inputs) = (self.kernel(), self.inputs());
        let gallery = GALLERY.iter().find(|row| row.0 == self.file);
        let args = inputs.resolve(&kernel).unwrap_or_else(|error| panic!("{error}"));
        let outcome = run(&kernel, &inputs, &device(device_name).await).await;

        let is_race = outcome.as_ref().is_err_and(|error| error.to_string().contains("a race on"));
        if is_race && self.note("Races").is_some() && device_name != "reference" {
            return;
        }
        let reported = self.note("Races").filter(|_| device_name == "reference").or(self.note("Races everywhere"));
        let refusal =
            self.note("WebGPU may refuse with").filter(|_| outcome.is_err() && device_name.starts_with("webgpu"));
        if let Some(text) = self.note("Fails with").or(refusal).or(reported) {
            let error = outcome.expect_err("the run must fail").to_string();
            assert!(error.contains(text), "expected `{text}` in:\n{error}");
            #[cfg(not(target_arch = "wasm32"))]
            if self.note("Fails with").is_some() {
                assert!(std::panic::catch_unwind(|| (self.rustc)(&args)).is_err(), "rustc's build must panic too");
            }
            return;
        }
        let (found, printed) = outcome.unwrap_or_else(|error| panic!("{error}"));
        PRINTED.take();
        let expected = if usize::BITS < 64 && self.note("Needs 64 bits").is_some() {
            run(&kernel, &inputs, &device("reference").await).await.unwrap_or_else(|error| panic!("{error}")).0
        } else {
            (self.rustc)(&args)
        };
        let tolerance = self
            .note("Tolerance")
            .map(|text| text.parse().expect("a tolerance is a number"))
            .or(gallery.map(|row| row.2));
        assert_eq!(printed, PRINTED.take());
        assert_eq!(expected.len(), found.len());
        for (position, (expected, found)) in expected.iter().zip(&found).enumerate() {
            assert_close(expected, found, tolerance.unwrap_or(0.0), &format!("output {position}"));
        }
    }
}
