//! Conway's Game of Life, on a grid whose edges wrap around.

use squall::prelude::*;

#[kernel]
pub fn step(size: usize, cells: &[u32], next: &mut [u32]) {
    for row in parallel(0..size) {
        for col in parallel(0..size) {
            let near = |at: usize| [at + size - 1, at, at + 1].into_iter().map(move |at| at % size);
            let around: u32 =
                near(row).flat_map(|r| near(col).map(move |c| cells[r * size + c])).sum();
            let own = cells[row * size + col];
            next[row * size + col] = (around == 3 || around == 3 + own) as u32;
        }
    }
}

#[graph]
pub fn life(#[input(192)] size: usize, #[input(integers(0, 2, size, size))] cells: &mut [u32]) {
    let mut between = vec![0; cells.len()];
    step(size, cells, &mut between);
    step(size, &between, cells);
}
