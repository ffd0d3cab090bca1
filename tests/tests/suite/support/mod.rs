#[macro_use]
pub mod harness;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
pub mod oracle;
#[cfg(not(target_arch = "wasm32"))]
pub mod random;
#[cfg(not(target_arch = "wasm32"))]
pub mod random_indices;
#[cfg(not(target_arch = "wasm32"))]
pub mod random_names;
#[cfg(not(target_arch = "wasm32"))]
pub mod random_nests;
#[cfg(not(target_arch = "wasm32"))]
pub mod random_smooth;
#[cfg(not(target_arch = "wasm32"))]
pub mod simulated_cuda;
