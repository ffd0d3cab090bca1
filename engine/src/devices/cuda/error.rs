//! What can go wrong, and what to do about it.

#![allow(missing_docs)]

use crate::devices::backend::Failure;
use crate::error::Error;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CudaError {
    #[error(
        "CUDA is not available: NVIDIA's driver was not found; install it (no toolkit is needed), or use `cpu` or `webgpu`"
    )]
    NoDriver,
    #[error("CUDA is not available: NVIDIA's driver lacks {0}; update it to one for CUDA 11.4 or later (470 or later)")]
    OldDriver(&'static str),
    #[error(
        "CUDA is not available: the driver cannot start ({0}); see what `nvidia-smi` says, and restart if the driver was just updated"
    )]
    BrokenDriver(String),
    #[error(
        "CUDA is not available: the driver finds no GPU; see what `nvidia-smi` lists, and whether CUDA_VISIBLE_DEVICES hides it"
    )]
    NoGpu,
    #[error("there is no CUDA device {number}; they go up to {last}")]
    NoSuchGpu { number: usize, last: usize },
    #[error("{name} has compute capability {major}.{minor}, and CUDA kernels need 6.0; use `webgpu`")]
    OldGpu { name: String, major: i32, minor: i32 },
    #[error(
        "CUDA has not enough free memory {0}; use less data and smaller local arrays, end other programs on the GPU (`nvidia-smi` lists them), or use `cpu`"
    )]
    NoMemory(String),
    #[error("the driver refused Squall's PTX, which is a bug in Squall; use `webgpu` meanwhile:\n{0}")]
    Refused(String),
    #[error(
        "a kernel ran longer than the GPU's display allows; split the work into shorter launches, and start the program again"
    )]
    Timeout,
    #[error("CUDA failed {doing}: {cause}; start the program again, and check the kernel with the `reference` device")]
    Failed { doing: &'static str, cause: String },
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        Self::Device(error.to_string())
    }
}

impl From<CudaError> for Failure {
    fn from(error: CudaError) -> Self {
        Self::Device(error.to_string())
    }
}
