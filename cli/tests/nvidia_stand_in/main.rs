//! How the command finds and calls NVIDIA's driver, with a library that stands in for it.
#![cfg(target_os = "linux")]

use std::process::Command;

#[test]
fn the_driver_is_preferred_to_a_stub_and_called_in_a_context_that_is_given_back() {
    let folder = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nvidia_stand_in/driver.rs");
    for (name, option) in [("libcuda.so", "stub"), ("libcuda.so.1", "driver")] {
        let options = ["--edition=2024", "--crate-type=cdylib", "-Awarnings", "--cfg", option, "-o"];
        assert!(
            Command::new("rustc").arg(source).args(options).arg(folder.path().join(name)).status().unwrap().success()
        );
    }
    let kernel = concat!(env!("CARGO_MANIFEST_DIR"), "/../shaders/gallery/saxpy.rs");
    let mut command = Command::new(env!("CARGO_BIN_EXE_squall"));
    let done =
        command.env("LD_LIBRARY_PATH", folder.path()).args(["run", kernel, "--device", "cuda"]).output().unwrap();
    let said = String::from_utf8(done.stderr).unwrap();
    // The GPU is of compute capability 8.6, and its launch fails with a code that no driver has yet.
    for expected in [".target sm_86", "to launch a kernel: unknown, error 4321", "\n0 contexts are left current"] {
        assert!(said.contains(expected), "{expected}\n{said}");
    }
    assert!(done.status.code() == Some(1) && !said.contains("has no context"), "{said}");
}
