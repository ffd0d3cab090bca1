//! The fast Fourier transform, in place: a serial loop of stages, each a parallel loop of butterflies.

use squall::prelude::*;
use std::f32::consts::PI;

#[kernel]
pub fn fft(
    #[input(normal(1 << 16, 2))] signal: &[Complex],
    #[input(zeros(signal.len(), 2))] spectrum: &mut [Complex],
) {
    let n = signal.len() as u32;
    assert!(n.is_power_of_two() && n > 1, "the length must be a power of two, not {n}");
    for i in parallel(0..n) {
        spectrum[(i.reverse_bits() >> (32 - n.ilog2())) as usize] = signal[i as usize];
    }
    for stage in 0..n.ilog2() {
        let half = 1 << stage;
        for butterfly in parallel(0..signal.len() / 2) {
            let k = butterfly & (half - 1);
            let first = 2 * (butterfly - k) + k;
            let even = spectrum[first];
            let odd = spectrum[first + half] * Complex::cis(-PI * k as f32 / half as f32);
            spectrum[first] = even + odd;
            spectrum[first + half] = even - odd;
        }
    }
}
