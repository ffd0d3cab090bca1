//! Prepares a photograph for a network that was trained on ImageNet.

use squall::ops::{self, Filter};
use squall::prelude::*;

#[kernel]
pub fn brightness(pixels: &[[u8; 3]], levels: &mut [f32]) {
    for (level, &byte) in parallel(levels.iter_mut().zip(pixels.as_flattened())) {
        *level = f32::from(byte) / 255.0;
    }
}

#[graph]
pub fn prepare(
    #[input(integers(0, 256, 300, 451, 3))] photograph: &[[u8; 3]],
    #[input(dim(photograph, 1))] width: usize,
    #[input(224)] side: usize,
    #[input(zeros(1, 3, side, side))] planes: &mut [f32],
) {
    let height = photograph.len() / width;
    let mut levels = vec![0.0; 3 * photograph.len()];
    brightness(photograph, &mut levels);

    let square = width.min(height);
    let (corner, shape) = ([(height - square) / 2, (width - square) / 2], [height, width, 3]);
    let mut middle = vec![0.0; square * square * 3];
    ops::crop(&levels, shape, corner, [square, square], &mut middle);

    let (mut small, mut normalised) = (vec![0.0; planes.len()], vec![0.0; planes.len()]);
    ops::resize(Filter::Bicubic, &middle, [square, square, 3], [side, side], &mut small);
    ops::normalise(&small, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], &mut normalised);
    ops::transpose(&normalised, [side, side, 3], [2, 0, 1], planes);
}
