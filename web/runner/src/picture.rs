//! From a tensor to a picture, for the screen and for a saved file alike.

use crate::numbers::{fraction, read};
use crate::output::Output;
use serde::{Deserialize, Serialize};
use squall::{DType, Error, Tensor};
use std::ops::Range;

pub type Colour = [u8; 3];

/// Neither a heat map nor a grey image has these otherwise.
pub const NAN: Colour = [255, 0, 255];
pub const INFINITY: Colour = [255, 48, 0];
pub const NEGATIVE_INFINITY: Colour = [0, 224, 255];

const FEWEST_IN_SIGHT: usize = 4;

/// How a tensor lies in a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub height: usize,
    pub width: usize,
    /// 1, 3 or 4.
    pub channels: usize,
    /// Whether each channel is a whole plane, as neural networks have them.
    is_planar: bool,
}

/// The cells in sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
}

/// How many cells one pixel stands for, each way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub rows: usize,
    pub columns: usize,
}

pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub rgba: Vec<u8>,
}

pub struct Painter<'p> {
    output: &'p Output,
    pub grid: Grid,
    /// The values at the two ends of the colours. Every finite number is between them.
    pub scale: [f64; 2],
    /// For one channel, the colour of each level.
    pub palette: Vec<Colour>,
}

/// The cell that a pixel shows.
#[derive(Clone, Copy)]
struct Shown {
    cell: Cell,
    values: [f64; 4],
    prominence: f64,
}

impl Grid {
    /// A flat array is taken for a square, if its length is one.
    pub fn of(shape: &[usize]) -> Option<Self> {
        let grid = |height, width, channels, is_planar| Some(Self { height, width, channels, is_planar });
        match *shape {
            _ if shape.contains(&0) => None,
            [length] if length >= 16 && length.isqrt().pow(2) == length => {
                grid(length.isqrt(), length.isqrt(), 1, false)
            }
            [height, width] => grid(height, width, 1, false),
            [height, width, channels @ (1 | 3 | 4)] => grid(height, width, channels, false),
            [channels @ (1 | 3), height, width] => grid(height, width, channels, true),
            [1, _, _, _, ..] => Self::of(&shape[1..]),
            _ => None,
        }
    }

    pub fn whole(self) -> Window {
        Window { rows: 0..self.height, columns: 0..self.width }
    }

    pub fn cell_of(self, index: usize) -> Cell {
        let pixel = if self.is_planar { index % (self.height * self.width) } else { index / self.channels };
        Cell { row: pixel / self.width, column: pixel % self.width }
    }

    /// The row-major index of one of a cell's numbers.
    pub fn index(self, Cell { row, column }: Cell, channel: usize) -> usize {
        match self.is_planar {
            true => (channel * self.height + row) * self.width + column,
            false => (row * self.width + column) * self.channels + channel,
        }
    }
}

impl Window {
    pub fn middle(&self) -> Cell {
        Cell { row: self.rows.start + self.rows.len() / 2, column: self.columns.start + self.columns.len() / 2 }
    }

    /// One that is so many times as large each way, and as near to being around a cell as the whole allows.
    pub fn scaled(&self, factor: f64, around: Cell, whole: &Self) -> Self {
        let scaled = |range: &Range<usize>, middle: usize, end: usize| {
            let length = ((range.len() as f64 * factor).ceil() as usize).max(FEWEST_IN_SIGHT).min(end);
            let start = middle.saturating_sub(length / 2).min(end - length);
            start..start + length
        };
        Self {
            rows: scaled(&self.rows, around.row, whole.rows.end),
            columns: scaled(&self.columns, around.column, whole.columns.end),
        }
    }

    /// A link may hold any numbers.
    pub fn is_inside(&self, whole: &Self) -> bool {
        let fits = |own: &Range<usize>, whole: &Range<usize>| !own.is_empty() && own.end <= whole.end;
        fits(&self.rows, &whole.rows) && fits(&self.columns, &whole.columns)
    }
}

/// That of a cell with a number which is not finite.
pub fn special_colour(values: &[f64]) -> Option<Colour> {
    let special = values.iter().find(|value| value.is_nan()).or(values.iter().find(|value| value.is_infinite()))?;
    Some(match *special {
        f64::INFINITY => INFINITY,
        f64::NEG_INFINITY => NEGATIVE_INFINITY,
        _ => NAN,
    })
}

/// An image runs from black at 0 to white at 1 or 255, if either suits it, and further where its numbers do.
fn image_scale([least, greatest]: [f64; 2], dtype: DType) -> [f64; 2] {
    let suits = |white: &f64| (white / 16.0..=white * 2.0).contains(&greatest);
    let white = match dtype {
        DType::U8 if greatest > 1.0 => 255.0,
        _ => [1.0, 255.0].into_iter().find(suits).unwrap_or(greatest),
    };
    [least.min(0.0), white.max(greatest)]
}

impl<'p> Painter<'p> {
    pub fn new(output: &'p Output, is_heat_map: bool) -> Option<Self> {
        let tensor = &output.array.0;
        let range = output.range().unwrap_or_default();
        let colour = |level| match is_heat_map {
            true => colorous::VIRIDIS.eval_rational(level, 256).as_array(),
            false => [level as u8; 3],
        };
        Some(Self {
            output,
            grid: Grid::of(tensor.shape())?,
            scale: if is_heat_map { range } else { image_scale(range, tensor.dtype()) },
            palette: (0..256).map(colour).collect(),
        })
    }

    /// Where a pixel stands for several cells, it shows a NaN or an infinity among them, or else the one that is furthest
    /// from the tensor's mean. An average would hide it.
    fn band(&self, rows: Range<usize>, columns: &Range<usize>, columns_in_block: usize) -> Vec<Shown> {
        let Grid { channels, is_planar, .. } = self.grid;
        let nothing = Shown { cell: Cell::default(), values: [0.0; 4], prominence: -1.0 };
        let mut band = vec![nothing; columns.len().div_ceil(columns_in_block)];
        let mut planes = vec![Vec::new(); if is_planar { channels } else { 1 }];
        let numbers_in_plane = columns.len() * channels / planes.len();
        for row in rows {
            for (channel, plane) in planes.iter_mut().enumerate() {
                let start = self.grid.index(Cell { row, column: columns.start }, channel);
                read(&self.output.array.0, start..start + numbers_in_plane, plane);
            }
            for offset in 0..columns.len() {
                let mut values = [0.0; 4];
                let mut prominence = 0.0;
                for channel in 0..channels {
                    let value =
                        if is_planar { planes[channel][offset] } else { planes[0][offset * channels + channel] };
                    values[channel] = value;
                    prominence += (value / 8.0 - self.output.mean / 8.0).abs();
                }
                let shown = &mut band[offset / columns_in_block];
                if prominence > shown.prominence || prominence.is_nan() && !shown.prominence.is_nan() {
                    *shown = Shown { cell: Cell { row, column: columns.start + offset }, values, prominence };
                }
            }
        }
        band
    }

    fn colour(&self, values: &[f64]) -> [u8; 4] {
        let level = |value: f64| (255.0 * fraction(value, self.scale) + 0.5) as u8;
        let [red, green, blue] = match *values {
            [value] if value.is_finite() => self.palette[usize::from(level(value))],
            _ if let Some(colour) = special_colour(values) => colour,
            [red, green, blue, alpha] => return [red, green, blue, alpha].map(level),
            _ => [level(values[0]), level(values[1]), level(values[2])],
        };
        [red, green, blue, u8::MAX]
    }

    pub fn paint(&self, Window { rows, columns }: &Window, block: Block) -> Picture {
        let width = columns.len().div_ceil(block.columns);
        let height = rows.len().div_ceil(block.rows);
        let mut rgba = Vec::with_capacity(4 * width * height);
        for first in rows.clone().step_by(block.rows) {
            for shown in self.band(first..rows.end.min(first + block.rows), columns, block.columns) {
                rgba.extend_from_slice(&self.colour(&shown.values[..self.grid.channels]));
            }
        }
        Picture { width, height, rgba }
    }

    /// The cell that the pixel of [`paint`](Self::paint) in this row and column shows.
    pub fn cell_at(&self, Window { rows, columns }: &Window, block: Block, pixel: Cell) -> Cell {
        let covered = |range: &Range<usize>, pixel: usize, length: usize| {
            let start = range.start + pixel.min((range.len() - 1) / length) * length;
            start..range.end.min(start + length)
        };
        let columns = covered(columns, pixel.column, block.columns);
        self.band(covered(rows, pixel.row, block.rows), &columns, block.columns)[0].cell
    }

    /// The whole picture with a pixel for each cell, as bytes with only the channels that it needs.
    pub fn for_file(&self) -> Result<Tensor, Error> {
        let Picture { width, height, rgba } = self.paint(&self.grid.whole(), Block { rows: 1, columns: 1 });
        let is_grey = || rgba.chunks_exact(4).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        let channels = if self.grid.channels == 1 && !is_grey() { 3 } else { self.grid.channels };
        let bytes = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..channels]).copied().collect();
        Tensor::from_vec::<u8>(bytes, &[height, width, channels])
    }
}
