//! The discrete Fourier transform. A complex number is two neighbours: its real part, and its imaginary part.

use crate::*;

fn complex<T: Float>(x: &[T], index: usize) -> Complex<T> {
    Complex::new(x[2 * index], x[2 * index + 1])
}

fn fill_complex<T: Float>(rows: usize, length: usize, value: impl Fn(usize, usize) -> Complex<T>, out: &mut [T]) {
    for row in parallel(0..rows) {
        for i in parallel(0..length) {
            let (at, value) = (row * length + i, value(row, i));
            (out[2 * at], out[2 * at + 1]) = (value.re, value.im);
        }
    }
}

/// `exp(−2πi · part / whole)`. The angle is first brought into an eighth of a turn exactly, so a quarter turn is exact.
fn root_of_unity<T: Float>(part: usize, whole: usize) -> Complex<T> {
    let quarter = (8 * part + whole) / (2 * whole);
    let rest = (4 * part) as i64 - (quarter * whole) as i64;
    let angle = T::from_f64(std::f64::consts::FRAC_PI_2) * (rest.cast::<T>() / T::from_usize(whole));
    let (sine, cosine) = angle.sin_cos();
    let turned = if quarter % 2 == 1 { Complex::new(-sine, -cosine) } else { Complex::new(cosine, -sine) };
    if quarter % 4 >= 2 { -turned } else { turned }
}

/// Stockham's algorithm, for a length that is a power of two. Each pass doubles the length of the transforms.
fn by_doubling<T: Float>(rows: usize, length: usize, value: impl Fn(usize, usize) -> Complex<T>, out: &mut [T]) {
    let half = length / 2;
    let (mut from, mut to, mut roots) = (vec![T::ZERO; out.len()], vec![T::ZERO; out.len()], vec![T::ZERO; 2 * half]);
    fill_complex(1, half, |_, k| root_of_unity(k, length), &mut roots);
    fill_complex(rows, length, value, &mut from);
    let mut span = 1;
    while span < length {
        let (within, apart) = (span - 1, half / span);
        let butterfly = |row: usize, i: usize| {
            let source = row * length + (((i >> 1) & !within) | (i & within));
            let odd = complex(&from, source + half) * complex(&roots, (i & within) * apart);
            complex(&from, source) + if i & span == 0 { odd } else { -odd }
        };
        fill_complex(rows, length, butterfly, &mut to);
        std::mem::swap(&mut from, &mut to);
        span *= 2;
    }
    copy(&from, out);
}

/// Transforms rows of `length` complex numbers, as NumPy's `fft` does, or with `inverse` its `ifft`. Any length takes
/// time in proportion to `length · log(length)`, and a power of two takes least.
pub fn fft<T: Float>(x: &[T], length: usize, inverse: bool, out: &mut [T]) {
    assert!(length > 0 && x.len().is_multiple_of(2 * length), "`x` has {} elements, which are not rows of {} pairs", x.len(), length);
    assert!(out.len() == x.len(), "`out` has {} elements, and `x` has {}", out.len(), x.len());
    let rows = x.len() / (2 * length);
    // The inverse is the conjugate of the transform of the conjugate.
    let given = |row: usize, i: usize| if inverse { complex(x, row * length + i).conj() } else { complex(x, row * length + i) };
    let finish = |z: Complex<T>| if inverse { Complex::new(z.re / T::from_usize(length), -z.im / T::from_usize(length)) } else { z };
    if length.is_power_of_two() {
        let mut spectrum = vec![T::ZERO; x.len()];
        by_doubling(rows, length, given, &mut spectrum);
        return fill_complex(rows, length, |row, i| finish(complex(&spectrum, row * length + i)), out);
    }
    // Bluestein's algorithm: the transform is a convolution with a chirp, which a longer transform can do.
    let padded = (2 * length - 1).next_power_of_two();
    let mut chirp = vec![T::ZERO; 2 * length];
    fill_complex(1, length, |_, k| root_of_unity(k * k % (2 * length), 2 * length), &mut chirp);
    // The chirp's own spectrum is one more row.
    let chirped = |row: usize, i: usize| {
        let mirrored = i.min(padded - i);
        if row == rows && mirrored < length {
            complex(&chirp, mirrored).conj()
        } else if row < rows && i < length {
            given(row, i) * complex(&chirp, i)
        } else {
            Complex::ZERO
        }
    };
    let (mut spectra, mut convolved) = (vec![T::ZERO; 2 * (rows + 1) * padded], vec![T::ZERO; 2 * rows * padded]);
    by_doubling(rows + 1, padded, chirped, &mut spectra);
    let product = |row: usize, i: usize| (complex(&spectra, row * padded + i) * complex(&spectra, rows * padded + i)).conj();
    by_doubling(rows, padded, product, &mut convolved);
    let scale = Complex::new(T::ONE / T::from_usize(padded), T::ZERO);
    fill_complex(rows, length, |row, i| finish(complex(&convolved, row * padded + i).conj() * scale * complex(&chirp, i)), out);
}
