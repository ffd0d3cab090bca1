//! Embeds the playground: the built site that `SQUALL_PLAYGROUND` names, or with the feature `playground` a new one.

use std::env::var_os;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(playground)");
    println!("cargo::rerun-if-env-changed=SQUALL_PLAYGROUND");
    let named = var_os("SQUALL_PLAYGROUND").map(PathBuf::from);
    named.iter().for_each(|site| println!("cargo::rerun-if-changed={}", site.display()));
    if let Some(site) = named.or_else(|| cfg!(feature = "playground").then(build_site).flatten()) {
        println!("cargo::rustc-cfg=playground");
        println!("cargo::rustc-env=SQUALL_SITE={}", site.display());
    }
}

fn build_site() -> Option<PathBuf> {
    let (workspace, target) = (Path::new(".."), PathBuf::from(var_os("OUT_DIR")?));
    if !workspace.join("xtask").is_dir() {
        println!("cargo::error=the feature `playground` needs Squall's whole repository; install with `--git`");
        return None;
    }
    for source in ["engine", "index.html", "onnx", "shaders", "tensors", "web"] {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    let mut xtask = Command::new(var_os("CARGO")?);
    xtask.current_dir(workspace).args(["xtask", "site"]).env("CARGO_TARGET_DIR", &target);
    // These are for the host's build. The flags, even if empty, would replace those of the wasm target.
    xtask.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
    if !xtask.stdout(std::io::stderr()).status().is_ok_and(|status| status.success()) {
        println!("cargo::error=the playground could not be built; `cargo xtask site` in a clone shows why");
        return None;
    }
    Some(target.join("playground"))
}
