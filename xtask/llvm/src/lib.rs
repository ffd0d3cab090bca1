//! A Rust toolchain for Linux or macOS has LLVM as a shared library that needs only the system's own. The binary and the
//! wheel carry that one, so building them downloads nothing more.

use std::fs::DirEntry;
use std::io;
use std::path::Path;
use std::process::Command;

/// What to tell whoever builds with a toolchain that has none.
pub const LACKING: &str = "this toolchain has no libLLVM to carry along, so `cpu` will look for the system's";

const NOTICE: &str = "\
This is the LLVM of the Rust toolchain that built Squall, unchanged. It is the work of the LLVM Project, under the
Apache License 2.0 with LLVM Exceptions: https://llvm.org/LICENSE.txt
";

/// Makes `folder` anew, with the library and its licence. Returns whether the toolchain has one.
pub fn copy_into(folder: &Path) -> io::Result<bool> {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let printed = Command::new(rustc).args(["--print", "sysroot"]).output()?.stdout;
    let sysroot = String::from_utf8_lossy(&printed);
    let sysroot = Path::new(sysroot.trim());
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    std::fs::create_dir_all(folder)?;

    // Beside the library lie links and linker scripts with like names.
    let files = sysroot.join("lib").read_dir()?.flatten();
    let libraries = files.filter(|file| file.file_name().to_string_lossy().starts_with("libLLVM"));
    let size = |file: &DirEntry| file.metadata().map_or(0, |metadata| metadata.len());
    let Some(library) = libraries.max_by_key(size) else { return Ok(false) };
    std::fs::copy(library.path(), folder.join(library.file_name()))?;

    let licences = ["Apache-2.0.txt", "LLVM-exception.txt"]
        .map(|name| std::fs::read_to_string(sysroot.join("share/doc/rust/licenses").join(name)).unwrap_or_default());
    std::fs::write(folder.join("LICENSE.txt"), format!("{NOTICE}\n{}", licences.join("\n")))?;
    Ok(true)
}
