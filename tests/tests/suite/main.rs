//! The tests that span Squall's crates. They are one program, so that they link once and travel as one file.

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);

#[macro_use]
mod support;
#[macro_use]
mod cases;

mod arithmetic;
#[cfg(not(target_arch = "wasm32"))]
mod compatibility;
mod conformance;
#[cfg(not(target_arch = "wasm32"))]
mod cuda;
#[cfg(not(target_arch = "wasm32"))]
mod diagnostics;
#[cfg(not(target_arch = "wasm32"))]
mod failures;
#[cfg(not(target_arch = "wasm32"))]
mod files;
mod generated_code;
#[cfg(not(target_arch = "wasm32"))]
mod gpu_layouts;
#[cfg(not(target_arch = "wasm32"))]
mod gradients;
#[cfg(not(target_arch = "wasm32"))]
mod guard_pages;
#[cfg(not(target_arch = "wasm32"))]
mod guards;
#[cfg(not(target_arch = "wasm32"))]
mod layers;
#[cfg(not(target_arch = "wasm32"))]
mod library;
#[cfg(not(target_arch = "wasm32"))]
mod memory;
mod molecules;
#[cfg(not(target_arch = "wasm32"))]
mod plans;
#[cfg(not(target_arch = "wasm32"))]
mod random_gradients;
mod random_graphs;
#[cfg(not(target_arch = "wasm32"))]
mod random_kernels;
#[cfg(not(target_arch = "wasm32"))]
mod random_nests;
#[cfg(not(target_arch = "wasm32"))]
mod random_programs;
#[cfg(not(target_arch = "wasm32"))]
mod random_races;
#[cfg(not(target_arch = "wasm32"))]
mod schedules;
#[cfg(not(target_arch = "wasm32"))]
mod several_files;
#[cfg(not(target_arch = "wasm32"))]
mod speed;
#[cfg(not(target_arch = "wasm32"))]
mod tensors;
#[cfg(not(target_arch = "wasm32"))]
mod variants;
