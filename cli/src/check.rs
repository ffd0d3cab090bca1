//! `squall check`

use crate::job::load_file;
use crate::{Error, note};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The kernel file
    file: PathBuf,
    /// Print JSON, for an editor
    #[arg(long)]
    json: bool,
}

pub fn check(options: &Options, out: &mut impl Write) -> Result<(), Error> {
    let file = load_file(&options.file, &[])?;
    let diagnostics = file.check();
    let is_valid = diagnostics.iter().all(squall::Diagnostic::is_warning);
    if options.json {
        let described = diagnostics.iter().map(|diagnostic| {
            let (line, column) = diagnostic.start();
            let (end_line, end_column) = diagnostic.end();
            json!({
                "severity": if diagnostic.is_warning() { "warning" } else { "error" }, "code": diagnostic.code(),
                "message": diagnostic.message(), "help": diagnostic.help(), "file": diagnostic.file(), "line": line,
                "column": column, "end_line": end_line, "end_column": end_column, "rendered": diagnostic.to_string(),
            })
        });
        writeln!(out, "{:#}", json!({"diagnostics": described.collect::<Vec<_>>()}))?;
    }
    diagnostics.iter().for_each(|diagnostic| note(format!("{diagnostic}\n")));
    if !is_valid {
        return Err(Error::Reported);
    }
    let entries = file.entries()?;
    if entries.is_empty() {
        file.default_entry()?;
    }
    if !options.json {
        writeln!(out, "{}: no errors in {}", options.file.display(), entries.join(", "))?;
    }
    Ok(())
}
