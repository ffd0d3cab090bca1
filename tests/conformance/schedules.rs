//! Nests that the CPU's scheduler rearranges, on arrays with no room to spare. Floats are only added, so the order of a
//! sum shows in its bits.

use squall::prelude::*;

#[kernel]
pub fn rows_in_three_passes(
    #[input(37)] columns: usize,
    #[input(uniform(21, columns))] x: &[f32],
    #[input(zeros(21, columns))] out: &mut [f32],
    #[input(zeros(21))] sums: &mut [f64],
) {
    for row in parallel(0..sums.len()) {
        let values = &x[row * columns..(row + 1) * columns];
        let peak = values.iter().fold(0.0_f32, |peak, value| peak.max(*value));
        let mut sum = 0.0;
        for column in 0..columns {
            sum += values[column] - peak;
            out[row * columns + column] = sum;
        }
        for at in row * columns..(row + 1) * columns {
            out[at] -= sum;
        }
        sums[row] = values.iter().map(|value| *value as f64).sum();
    }
}

#[kernel]
pub fn every_kind_of_edge(
    #[input(150)] width: usize,
    #[input(2)] radius: usize,
    #[input(integers(0, 256, 3, width))] image: &[u8],
    #[input(zeros(3, width))] out: &mut [u16],
) {
    for i in parallel(0..out.len()) {
        let (start, x) = (i / width * width, i % width);
        let mut sum = image[start + (x + width - 1) % width] as u16;
        sum += image[start + if x + 1 == width { 0 } else { x + 1 }] as u16;
        for near in x.saturating_sub(radius)..(x + radius + 1).min(width) {
            sum += image[start + near] as u16;
        }
        for step in 0..radius {
            if x >= step {
                sum += image[start + x - step] as u16;
            }
            sum += image[start + (x as i32 - step as i32).clamp(0, width as i32 - 1) as usize] as u16;
        }
        out[i] = sum;
    }
}

#[kernel]
pub fn transposes(
    #[input(45)] rows: usize,
    #[input(uniform(rows, 35))] a: &[f32],
    #[input(uniform(rows, 35))] b: &[f64],
    #[input(zeros(35, rows))] a_turned: &mut [f32],
    #[input(zeros(35, rows))] b_turned: &mut [f64],
) {
    let columns = a.len() / rows;
    for row in parallel(0..rows) {
        for column in parallel(0..columns) {
            a_turned[column * rows + row] = a[row * columns + column];
            b_turned[column * rows + row] = b[row * columns + column];
        }
    }
}

#[kernel]
pub fn pixels_in_narrow_lanes(
    #[input(integers(0, 256, 131, 3))] pixels: &[[u8; 3]],
    #[input(integers(-32768, 32768, 131))] samples: &[i16],
    #[input(integers(-128, 128, 131))] signed: &[i8],
    #[input(zeros(131, 4))] out: &mut [[u8; 4]],
    #[input(zeros(131, 2))] mixed: &mut [[i16; 2]],
) {
    for i in parallel(0..out.len()) {
        let [red, green, blue] = pixels[i];
        let grey = (77 * red as u32 + 150 * green as u32 + 29 * blue as u32) >> 8;
        let mean = (red as u16 + green as u16 + blue as u16) / 3;
        out[i] = [grey as u8, mean as u8, red.saturating_add(green).min(blue << 1), red.abs_diff(blue) * green % 7];
        let gain = signed[i];
        let louder = samples[i].saturating_add(gain as i16 * 200);
        mixed[i] = [louder, if gain > -3 && red != 0 { (gain >> 2).max(gain * 3) as i16 } else { samples[i] >> 9 }];
    }
}

#[kernel]
pub fn fields_through_a_list(
    #[input(uniform(50, 3))] single: &[[f32; 3]],
    #[input(uniform(50, 3))] double: &[[f64; 3]],
    #[input(20)] each: usize,
    #[input(integers(45, 50, 50, each))] lists: &[u32],
    #[input(zeros(50, 7))] out: &mut [[f32; 7]],
) {
    for atom in parallel(0..out.len()) {
        let mut sums = [0.0; 7];
        for slot in 0..each {
            let other = lists[atom * each + slot] as usize;
            for axis in 0..3 {
                sums[axis] += single[other][axis];
                sums[4 + axis] -= double[other][axis] as f32;
            }
        }
        out[atom] = sums;
    }
}

#[kernel]
pub fn product_with_one_marked_loop(
    #[input(37)] n: usize,
    #[input(integers(0, 99, n, n))] a: &[u32],
    #[input(integers(0, 99, n, n))] b: &[u32],
    #[input(zeros(n, n))] c: &mut [u32],
) {
    for row in parallel(0..n) {
        for column in 0..n {
            let mut sum = 0;
            for k in 0..n {
                sum += a[row * n + k] * (b[k * n + column] + b[column * n + k]);
            }
            c[row * n + column] = sum;
        }
    }
}

#[kernel]
pub fn quotients_by_constants(
    #[input(integers(0, 4294967296, 100))] x: &[u32],
    #[input(zeros(100, 8))] out: &mut [[u32; 8]],
) {
    for i in parallel(0..x.len()) {
        let large = if i < 9 { u32::MAX - i as u32 } else { x[i] };
        let small = large & 0xffff;
        let signed = (large as i32 / 5) as u32;
        out[i] =
            [large / 3, large / 7, large % 10, large / 0x7fff_ffff, small / 255, small % 9, (small >> 8) / 3, signed];
    }
}

#[kernel]
pub fn quotients_by_data(
    #[input(integers(1, 4294967296, 101))] x: &[u32],
    #[input(zeros(100, 4))] out: &mut [[u32; 4]],
) {
    for i in parallel(0..out.len()) {
        let divisor = (x[i + 1] >> (i % 32)).max(1);
        let dividend = if i % 3 == 0 { u32::MAX / divisor * divisor - i as u32 % 2 } else { x[i] };
        let signed = [dividend as i32, if i % 2 == 0 { divisor as i32 } else { !(divisor as i32) | 2 }];
        let signed_divisor = if signed[1] == -1 { -2 } else { signed[1] };
        out[i] = [
            dividend / divisor,
            dividend % divisor,
            (signed[0] / signed_divisor) as u32,
            (signed[0] % signed_divisor) as u32,
        ];
    }
}

/// The lanes would meet the load's fault, two trips later, first.
///
/// Fails with: the index is 40
#[kernel]
pub fn the_first_fault_of_a_serial_loop(#[input(zeros(42))] x: &[u32], #[input(zeros(40))] out: &mut [u32]) {
    for _ in parallel(0..1) {
        for j in 0..2 * out.len() {
            out[j] = x[j] + 1;
        }
    }
}

/// The second trip would never end.
///
/// Fails with: the index is 5
#[kernel]
pub fn a_fault_before_an_endless_trip(#[input(zeros(3))] table: &[u32], #[input(zeros(64))] out: &mut [u32]) {
    for j in 0..out.len() {
        let (mut value, mut steps) = (if j == 0 { 32 } else { 0_u32 }, 0_u32);
        while value != 1 {
            value /= 2;
            steps += 1;
        }
        out[j] = table[steps as usize];
    }
}

#[kernel]
pub fn maximum_keeps_the_first_zero(
    #[input(full(-1.0, 300))] x: &mut [f32],
    #[input(zeros(1))] is_negative: &mut [u32],
) {
    (x[1], x[128]) = (0.0, -0.0);
    let mut greatest = -2.0;
    for j in 0..x.len() {
        greatest = maximum(greatest, x[j]);
    }
    is_negative[0] = greatest.is_sign_negative() as u32;
}
