//! `squall-bindgen FOLDER MODULE...` does what `wasm-bindgen --target web` does. That command also holds a server and a
//! client for its tests, and takes three times as long to build.

mod order;

use anyhow::{Context, Result};
use std::path::Path;
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let mut args = std::env::args_os().skip(1);
    let folder = args.next().context("usage: squall-bindgen FOLDER MODULE...")?;
    for module in args {
        let mut bindgen = Bindgen::new();
        bindgen.input_path(module).web(true)?.omit_default_module_path(false);
        bindgen.generate(&folder)?;
        let generated = Path::new(&folder).join(format!("{}_bg.wasm", bindgen.stem()?));
        std::fs::write(&generated, order::by_name(&std::fs::read(&generated)?)?)?;
    }
    Ok(())
}
