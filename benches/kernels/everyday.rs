//! Kernels of the kinds that people write every day, in several styles. None was written with the scheduler in mind.

use squall::prelude::*;

#[kernel]
pub fn softmax(columns: usize, x: &[f32], out: &mut [f32]) {
    for row in parallel(0..x.len() / columns) {
        let start = row * columns;
        let mut peak = f32::NEG_INFINITY;
        for column in 0..columns {
            peak = peak.max(x[start + column]);
        }
        let mut total = 0.0;
        for column in 0..columns {
            let weight = (x[start + column] - peak).exp();
            out[start + column] = weight;
            total += weight;
        }
        for column in 0..columns {
            out[start + column] /= total;
        }
    }
}

#[kernel]
pub fn layer_norm(x: &[f32], gains: &[f32], out: &mut [f32]) {
    let columns = gains.len();
    for row in parallel(0..x.len() / columns) {
        let values = &x[row * columns..(row + 1) * columns];
        let mean = values.iter().sum::<f32>() / columns as f32;
        let variance = values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / columns as f32;
        let scale = 1.0 / (variance + 1e-5).sqrt();
        for (column, value) in values.iter().enumerate() {
            out[row * columns + column] = (value - mean) * scale * gains[column];
        }
    }
}

#[kernel]
pub fn matvec(a: &[f64], x: &[f64], y: &mut [f64]) {
    for row in parallel(0..y.len()) {
        let mut sum = 0.0;
        for column in 0..x.len() {
            sum += a[row * x.len() + column] * x[column];
        }
        y[row] = sum;
    }
}

#[kernel]
pub fn fir(signal: &[f32], taps: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut sum = 0.0;
        for (delay, tap) in taps.iter().enumerate() {
            if i >= delay {
                sum += tap * signal[i - delay];
            }
        }
        out[i] = sum;
    }
}

/// The image is square, and its edges repeat outwards.
#[kernel]
pub fn sobel(size: usize, image: &[f32], out: &mut [f32]) {
    for y in parallel(0..size) {
        for x in parallel(0..size) {
            let at = |dy: i32, dx: i32| {
                let row = (y as i32 + dy).clamp(0, size as i32 - 1);
                let column = (x as i32 + dx).clamp(0, size as i32 - 1);
                image[row as usize * size + column as usize]
            };
            let across = at(-1, 1) + 2.0 * at(0, 1) + at(1, 1) - at(-1, -1) - 2.0 * at(0, -1) - at(1, -1);
            let down = at(1, -1) + 2.0 * at(1, 0) + at(1, 1) - at(-1, -1) - 2.0 * at(-1, 0) - at(-1, 1);
            out[y * size + x] = (across * across + down * down).sqrt();
        }
    }
}

/// Only the outermost loop is marked.
#[kernel]
pub fn heat(n: usize, old: &[f32], new: &mut [f32]) {
    for z in parallel(1..n - 1) {
        for y in 1..n - 1 {
            for x in 1..n - 1 {
                let at = (z * n + y) * n + x;
                let around = old[at - 1] + old[at + 1] + old[at - n] + old[at + n] + old[at - n * n] + old[at + n * n];
                new[at] = 0.4 * old[at] + 0.1 * around;
            }
        }
    }
}

/// Conway's game on a torus, with one index for both axes.
#[kernel]
pub fn life(size: usize, cells: &[u8], next: &mut [u8]) {
    for i in parallel(0..size * size) {
        let (y, x) = (i / size, i % size);
        let mut around = 0;
        for dy in 0..3 {
            for dx in 0..3 {
                around += cells[(y + size + dy - 1) % size * size + (x + size + dx - 1) % size];
            }
        }
        next[i] = (around == 3 || around == 4 && cells[i] == 1) as u8;
    }
}

#[kernel]
pub fn transpose(n: usize, a: &[f32], out: &mut [f32]) {
    for row in parallel(0..n) {
        for column in parallel(0..n) {
            out[column * n + row] = a[row * n + column];
        }
    }
}

#[kernel]
pub fn grey(pixels: &[[u8; 3]], out: &mut [u8]) {
    for i in parallel(0..out.len()) {
        let [red, green, blue] = pixels[i];
        out[i] = ((77 * red as u32 + 150 * green as u32 + 29 * blue as u32) >> 8) as u8;
    }
}

#[kernel]
pub fn interleave(channels: usize, planes: &[f32], out: &mut [f32]) {
    let pixels = planes.len() / channels;
    for pixel in parallel(0..pixels) {
        for channel in parallel(0..channels) {
            out[pixel * channels + channel] = planes[channel * pixels + pixel];
        }
    }
}

#[kernel]
pub fn brighten(a: &[u8], b: &[u8], out: &mut [u8]) {
    for i in parallel(0..out.len()) {
        out[i] = a[i].saturating_add(b[i] / 2);
    }
}

#[kernel]
pub fn quantised(weights: &[i8], x: &[i8], y: &mut [i32]) {
    for row in parallel(0..y.len()) {
        let mut sum = 0;
        for column in 0..x.len() {
            sum += weights[row * x.len() + column] as i32 * x[column] as i32;
        }
        y[row] = sum;
    }
}

#[kernel]
pub fn nearest(points: &[f32], centres: &[f32], labels: &mut [u32]) {
    let dimensions = points.len() / labels.len();
    for point in parallel(0..labels.len()) {
        let (mut least, mut label) = (f32::INFINITY, 0);
        for centre in 0..centres.len() / dimensions {
            let mut square = 0.0;
            for axis in 0..dimensions {
                let gap = points[point * dimensions + axis] - centres[centre * dimensions + axis];
                square += gap * gap;
            }
            if square < least {
                (least, label) = (square, centre as u32);
            }
        }
        labels[point] = label;
    }
}

#[kernel]
pub fn distances(n: usize, points: &[f32], out: &mut [f32]) {
    let dimensions = points.len() / n;
    for i in parallel(0..n) {
        for j in parallel(0..n) {
            let mut square = 0.0;
            for axis in 0..dimensions {
                square += (points[i * dimensions + axis] - points[j * dimensions + axis]).powi(2);
            }
            out[i * n + j] = square.sqrt();
        }
    }
}

#[kernel]
pub fn neighbours(positions: &[[f32; 3]], lists: &[u32], energies: &mut [f32]) {
    let each = lists.len() / positions.len();
    for atom in parallel(0..positions.len()) {
        let [x, y, z] = positions[atom];
        let mut energy = 0.0;
        for slot in 0..each {
            let other = positions[lists[atom * each + slot] as usize];
            let square = (other[0] - x).powi(2) + (other[1] - y).powi(2) + (other[2] - z).powi(2) + 0.5;
            let sixth = 1.0 / (square * square * square);
            energy += sixth * (sixth - 1.0);
        }
        energies[atom] = energy;
    }
}

#[kernel]
pub fn search(sorted: &[f32], wanted: &[f32], places: &mut [u32]) {
    for i in parallel(0..wanted.len()) {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < wanted[i] { low = middle + 1 } else { high = middle }
        }
        places[i] = low as u32;
    }
}

#[kernel]
pub fn collatz(steps: &mut [u32]) {
    for i in parallel(0..steps.len()) {
        let (mut value, mut count) = (i as u64 + 1, 0);
        while value != 1 {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            count += 1;
        }
        steps[i] = count;
    }
}

#[kernel]
pub fn histogram(x: &[f32], counts: &mut [u32]) {
    for i in parallel(0..x.len()) {
        counts[((x[i] * 256.0) as usize).min(255)] += 1;
    }
}

#[kernel]
pub fn group_sums(points: &[[f32; 4]], labels: &[u32], sums: &mut [[f32; 4]]) {
    for i in parallel(0..points.len()) {
        for axis in 0..4 {
            sums[labels[i] as usize][axis] += points[i][axis];
        }
    }
}

#[kernel]
pub fn logistic(rounds: u32, rates: &[f32], out: &mut [f32]) {
    for i in parallel(0..out.len()) {
        let mut x = 0.5;
        for _ in 0..rounds {
            x = rates[i] * x * (1.0 - x);
        }
        out[i] = x;
    }
}

#[kernel]
pub fn horner(coefficients: &[f64], x: &[f64], out: &mut [f64]) {
    for i in parallel(0..out.len()) {
        out[i] = coefficients.iter().rev().fold(0.0, |value, coefficient| value * x[i] + coefficient);
    }
}
