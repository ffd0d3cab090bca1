//! Leaves LLVM where `pyproject.toml` tells maturin to find it.

use std::env::var_os;
use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(var_os("OUT_DIR").expect("Cargo sets it")).join("llvm");
    // The toolchain's library is for the machine that builds.
    if var_os("HOST") != var_os("TARGET") || !squall_llvm::copy_into(&folder)? {
        println!("cargo::warning={}", squall_llvm::LACKING);
    }
    Ok(())
}
