//! Derivatives through the library: each function's rule, long loops, real molecules, and what is refused.

use crate::support::harness::{assert_close, devices, open, run, tensor};
use squall::{Device, Error, Inputs, Kernel, KernelFile, Target, Tensor};
use squall_shaders::{GALLERY, sample};

fn gradient_of(text: &str) -> Result<Kernel, Error> {
    KernelFile::new("f.rs", &format!("use squall::prelude::*;\n#[graph] fn f(x: &[f64]) -> f64 {{\n{text}\n}}"))
        .entry("f")?
        .gradient(&["x"])
}

fn slopes(text: &str, x: &[f64], device: &Device) -> Result<Vec<f64>, Error> {
    let (outputs, _) = pollster::block_on(run(&gradient_of(text)?, Inputs::new().tensor("x", tensor(x)), device))?;
    outputs[0].to_vec()
}

#[test]
fn every_function_has_the_slope_of_rustcs() {
    macro_rules! check {
        ($x:ident $y:ident: $($formula:expr,)*) => {$(
            for [a, b] in [[0.3, 0.8], [-0.6, 1.7]] {
                let plain = |$x: f64, $y: f64| $formula + 0.0 * ($x + $y);
                let text = format!("let (x, y) = (x[0], x[1]); {}", stringify!($formula));
                let step = 1e-6;
                let expected = [plain(a + step, b) - plain(a - step, b), plain(a, b + step) - plain(a, b - step)];
                let found = slopes(&text, &[a, b], &open("reference")).unwrap();
                assert_close(&tensor(&expected.map(|rise| rise / (2.0 * step))), &tensor(&found), 1e-7, &text);
            }
        )*};
    }
    use squall::prelude::{erf, erfc, maximum, minimum};
    check!(x y:
        x.exp() + y.exp2(), x.exp_m1() + y.ln(), y.log2() + x.ln_1p(), y.log10() * x, y.log(x + 3.0), y.powf(x),
        x.powi(-3) + y.powi(4), x.cbrt() + y.sqrt(), x.hypot(y), x.sin() * y.cos(), x.tan() + y.recip(), x.asin() * y,
        x.acos() + y.atan(), x.atan2(y), y.atan2(x), x.sinh() + y.cosh(), x.tanh() + y.asinh(), x.atanh() + (y + 1.0).acosh(),
        erf(x) + erfc(y), erfc(x), y % x, y.rem_euclid(x), x.mul_add(y, x), x.abs() * y.fract(), y.copysign(x),
        x.signum() * y + x.floor() + y.round(), x.clamp(-0.5, y), minimum(x, y) - 2.0 * maximum(x, y), x.to_degrees() + y.to_radians(),
    );
}

#[test]
fn loops_of_many_trips_are_right_with_few_checkpoints() {
    let trips = 100_000;
    let serial = format!("let mut y = x[0]; for _ in 0..{trips} {{ y *= x[1]; }} y");
    let launches = "let mut u = vec![x[0]; 300]; let mut v = vec![0.0; 300];
        for _ in 0..2000 { for i in parallel(0..300) { v[i] = u[(i + 1) % 300] * x[1]; } std::mem::swap(&mut u, &mut v); }
        u[7]";
    for (text, trips) in [(&*serial, trips), (launches, 2000)] {
        let rate = 1.00001_f64;
        let expected = [rate.powi(trips), 3.0 * f64::from(trips) * rate.powi(trips - 1)];
        let found = slopes(text, &[3.0, rate], &open("cpu")).unwrap();
        (0..2).for_each(|at| assert!((found[at] / expected[at] - 1.0).abs() < 1e-9, "{found:?} in {text}"));
    }
}

#[test]
fn a_gradient_has_a_gradient() {
    let text = "#[kernel] #[gradient(slopes, x, k)]
        fn inner(x: &[f64], k: f64) -> f64 { parallel(0..2).map(|i| k * x[i / 2] * x[i / 2]).sum() }
        #[graph] fn f(#[input([1, 3])] x: &[f64]) -> f64 {
            let (mut by_x, mut by_k) = (vec![0.0; 2], vec![0.0; 1]);
            slopes(x, x[1], &mut by_x, &mut by_k);
            by_x[0] + 10.0 * by_k[0]
        }";
    let kernel = KernelFile::new("f.rs", text).entry("f").unwrap().gradient(&["x"]).unwrap();
    for device in devices() {
        let (outputs, _) = pollster::block_on(run(&kernel, &Inputs::new(), &device)).unwrap();
        assert_eq!(outputs[0].to_vec::<f64>().unwrap(), [52.0, 4.0], "{}", device.info().name);
    }
}

#[test]
fn operators_are_smooth_where_their_code_branches() {
    let text = "let mut out = vec![0.0; 1]; squall::ops::log_sum_exp(x, [4], [true], &mut out); out[0]";
    assert_eq!(slopes(text, &[0.0; 4], &open("reference")).unwrap(), [0.25; 4]);
    let text = "let mut out = vec![0.0; 1]; squall::ops::unary(squall::ops::Unary::Sigmoid, x, &mut out); out[0]";
    assert_eq!(slopes(text, &[0.0], &open("reference")).unwrap(), [0.25]);
}

#[test]
fn what_has_no_derivative_is_refused_with_its_line() {
    for text in [
        "f64::from_bits(x[0].to_bits() + 1)",
        "let mut t = vec![0.0; 2]; for i in parallel(0..2) { t[1] += atomic_add(&mut t[0], x[i]); } t[1]",
    ] {
        let error = gradient_of(text).unwrap().check().unwrap_err().to_string();
        assert!(error.contains("E022") && error.contains("f.rs:3:"), "{error}");
    }
    let file = KernelFile::new("f.rs", "#[kernel] fn f(n: u32, x: f64) -> f64 { x } #[kernel] fn g(x: f64) {}");
    for (entry, by, words) in [
        ("f", &["n"][..], "no `f32` or `f64`"),
        ("f", &["y"], "no parameter `y`"),
        ("f", &["x", "x"], "twice"),
        ("g", &["x"], "must return one"),
    ] {
        let error = file.entry(entry).unwrap().gradient(by).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_derivatives_code_belongs_to_the_lines_that_it_comes_from() {
    let kernel =
        gradient_of("let mut sum = 0.0;\nfor i in parallel(0..x.len()) {\nsum += x[i].sqrt();\n}\nsum").unwrap();
    let listing = kernel.listing(Target::Ir).unwrap();
    let division = listing.text.lines().position(|line| line.contains("div 0.5")).unwrap();
    assert_eq!(listing.source_lines[division], Some(5));
}

#[test]
fn every_device_gives_rdkits_forces() {
    let source = GALLERY.iter().find(|example| example.name == "minimise").unwrap().source;
    let kernel = KernelFile::new("minimise.rs", source).entry("energy").unwrap().gradient(&["positions"]).unwrap();
    let data = |name: &str| -> Tensor { sample(format!("egfr/mmff94_{name}.npy").as_ref()).unwrap() };
    let mut inputs = Inputs::new();
    for name in ["positions", "starts", "bonded_atoms", "bonded_params", "pair_atoms", "pair_params"] {
        inputs.tensor(name, data(name));
    }
    inputs
        .expression("chosen", "[0, 1, 2]")
        .expression("energies", "zeros(3)")
        .expression("most", "[40, 99, 99, 99, 99, 500]");
    for device in devices() {
        let (outputs, _) = pollster::block_on(run(&kernel, &inputs, &device)).unwrap();
        for (expected, found) in data("gradient").values().zip(outputs[1].values()) {
            assert!((found - expected).abs() < 1e-7, "{} gives {found}, not {expected}", device.info().name);
        }
    }
}
