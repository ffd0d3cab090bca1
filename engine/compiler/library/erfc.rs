// The complementary error function.

use crate::squall_prelude::Float;

// Chebyshev fits of `(1 + 2x) exp(x²) erfc(x) - 1` in `t = (x - 4) / (x + 4)`, highest power first. The one for `f32`
// holds up to x = 10.1 and the other up to 27.3, past which the result is zero.
const SINGLE: [f64; 11] = [
    8.564457804e-04,
    6.949390099e-03,
    -1.594436800e-02,
    3.643504768e-02,
    -6.661387865e-02,
    9.382031189e-02,
    -1.009939619e-01,
    6.809322130e-02,
    1.537752389e-02,
    -1.396210588e-01,
    2.329951339e-01,
];

const DOUBLE: [f64; 24] = [
    1.24950962235298858e-09,
    1.82325026506834179e-09,
    -1.40989819677351389e-08,
    -1.78871249450713958e-08,
    1.10145381072391688e-07,
    7.46078025700161276e-08,
    -8.25600306857749429e-07,
    2.93832521860260867e-07,
    5.70988261845246002e-06,
    -1.12220565675428611e-05,
    -2.43992875886113907e-05,
    1.50621695306802592e-04,
    -1.99256672392259334e-04,
    -7.57773296029746828e-04,
    5.03196997369817923e-03,
    -1.61977340562855857e-02,
    3.71675155379839542e-02,
    -6.63303658123791939e-02,
    9.37328349983178877e-02,
    -1.01039066036296060e-01,
    6.80970542546935620e-02,
    1.53796521026195836e-02,
    -1.39621116840562526e-01,
    2.32995118625552500e-01,
];

/// `1 - erf(x)`, without the loss of digits where `x` is large.
#[derivative(slope)]
pub fn erfc<T: Float>(x: T) -> T {
    let is_double = T::MANTISSA_DIGITS > 24;
    let number = T::from_f64;
    let size = x.abs().min(number(if is_double { 27.3 } else { 10.1 }));
    let t = (size - number(4.0)) / (size + number(4.0));
    let horner = |sum: T, coefficient: f64| sum * t + number(coefficient);
    let fit =
        if is_double { DOUBLE.into_iter().fold(T::ZERO, horner) } else { SINGLE.into_iter().fold(T::ZERO, horner) };
    // The square of the leading bits is exact. An error in the whole square would be magnified by its size.
    let steps = number(if is_double { 1048576.0 } else { 256.0 });
    let leading = (size * steps).floor() / steps;
    let divisor = T::ONE + (size + size);
    let lost_from_divisor = (size + size) - (divisor - T::ONE);
    let correction = ((leading - size) * (leading + size)).exp_m1() - lost_from_divisor / divisor;
    let gaussian = (-leading * leading).exp();
    let tail = (gaussian + gaussian * (fit + correction + fit * correction)) / divisor;
    if x.is_nan() {
        x
    } else if x < T::ZERO {
        number(2.0) - tail
    } else {
        tail
    }
}

fn slope<T: Float>(x: T) -> T {
    T::from_f64(-std::f64::consts::FRAC_2_SQRT_PI) * (-x * x).exp()
}
