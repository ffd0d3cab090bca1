//! Squall's operators for graphs that a host builds, and its gallery of example kernels with their sample data.
#![warn(missing_docs)]

pub mod operators;

use squall::{DType, Error, Tensor};
use std::path::Path;

/// A kernel file that runs as it is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Example {
    /// The file's name, without `.rs`.
    pub name: &'static str,
    /// What a menu calls it.
    pub title: &'static str,
    /// A sentence on what to notice.
    pub notice: &'static str,
    /// Its text. Read the files that it names with [`sample`].
    pub source: &'static str,
}

macro_rules! gallery {
    ($($name:ident $title:literal $notice:literal,)*) => {
        /// The examples, in an order to learn from.
        pub const GALLERY: &[Example] = &[$(Example {
            name: stringify!($name),
            title: $title,
            notice: $notice,
            source: include_str!(concat!("../gallery/", stringify!($name), ".rs")),
        }),*];
    };
}

gallery! {
    saxpy "saxpy" "Two operations for every twelve bytes moved: on a GPU, the copies take far longer than the kernel.",
    dot "Dot product" "A plain += on an outer variable is a reduction, so only one number comes back.",
    black_scholes "Black-Scholes" "There is much arithmetic for each element, and an ordinary helper function does some of it.",
    mandelbrot "Mandelbrot" "Nested parallel loops make a grid, and neighbours leave the inner loop at different steps.",
    blur "Box blur" "Each pixel reads its neighbours, so the result needs an array of its own. Drop a photograph on the image parameter.",
    sobel "Sobel edges" "WebGPU has no bytes, yet u8 pixels work. Drop a photograph on the image parameter.",
    ray_tracer "Ray tracer" "Structs, operators and Option are all part of the kernel language.",
    histogram "Histogram" "Many iterations add to one bin, and no count is lost.",
    matmul "Matrix product" "The work grows faster than the data. Sweep n to see how the devices part.",
    nbody "N-body" "Every body meets every other: little to copy and much to compute.",
    monte_carlo "Monte Carlo π" "A browser's GPU has no 64-bit integers, so they are emulated, and the timings say so.",
    heat "Heat along a rod" "A graph joins kernels, and its arrays stay on the device between them. See the Graph tab.",
    photograph "Preparing a photograph" "Operators from the library work beside a kernel of your own. Read them under Ops.",
    life "Game of Life" "Press Play: each frame starts from the results of the one before.",
    fft "Fourier transform" "A plain loop around a parallel one launches it again for each stage.",
    bfs "Breadth-first search" "The graph loops until a kernel reports that nothing has changed.",
    conjugate_gradient "Conjugate gradients" "Each test for convergence waits for the device, which a small problem cannot hide.",
    matmul_tiled "Tiled matrix product" "The lanes of a workgroup share tiles in fast memory.",
    scan "Running total" "A running total looks sequential, but blocks of it can be summed apart and then joined.",
    lennard_jones "Lennard-Jones energy" "Sorting atoms into cells turns all pairs into near pairs only.",
    bond_stretch_f32 "Molecules: bond stretch (f32)" "The MMFF94 stretch energies of 365 real molecules, in single precision.",
    bond_stretch "Molecules: bond stretch (f64)" "For 365 real molecules, every device matches RDKit to ten digits, a browser's GPU too.",
    minimise "Molecules: minimising MMFF94" "Only the energy is written out. Point at one of its lines to see the code of its forces.",
}

/// An `.npy` file whose header is known, which spares the page a parser for it.
#[doc(hidden)]
pub struct Sample {
    /// How its path ends.
    pub name: &'static str,
    dtype: DType,
    shape: &'static [usize],
}

impl Sample {
    /// Its position among the [`SAMPLES`].
    pub fn position(path: &Path) -> Result<usize, Error> {
        let found = SAMPLES.iter().position(|sample| path.ends_with(sample.name));
        found.ok_or_else(|| {
            Error::Input(format!("{} is not among the sample files", path.display()))
        })
    }

    pub fn decode(&self, contents: &[u8]) -> Result<Tensor, Error> {
        const HEADER_BYTES: usize = 128;
        Tensor::from_bytes(self.dtype, self.shape, contents.get(HEADER_BYTES..).unwrap_or_default())
    }
}

macro_rules! samples {
    ($($name:literal $dtype:ident $shape:expr,)*) => {
        #[doc(hidden)]
        pub const SAMPLES: &[Sample] = &[$(Sample { name: $name, dtype: DType::$dtype, shape: &$shape }),*];
        const CONTENTS: &[&[u8]] = &[$(include_bytes!(concat!("../data/", $name))),*];
    };
}

samples! {
    "egfr/positions.npy" F64 [14958, 3],
    "egfr/bonds.npy" U32 [15843, 2],
    "egfr/params.npy" F64 [15843, 2],
    "egfr/offsets.npy" U32 [366],
    "egfr/expected.npy" F64 [365],
    "egfr/mmff94_positions.npy" F64 [82, 3],
    "egfr/mmff94_starts.npy" U32 [4, 6],
    "egfr/mmff94_bonded_atoms.npy" U32 [532, 4],
    "egfr/mmff94_bonded_params.npy" F64 [532, 7],
    "egfr/mmff94_pair_atoms.npy" U32 [868, 2],
    "egfr/mmff94_pair_params.npy" F64 [868, 3],
    "egfr/mmff94_gradient.npy" F64 [82, 3],
}

/// Reads one of the sample files that the examples name, for `Inputs::files`.
pub fn sample(path: &Path) -> Result<Tensor, Error> {
    let position = Sample::position(path)?;
    SAMPLES[position].decode(CONTENTS[position])
}
