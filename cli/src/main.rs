//! The `squall` command.

mod bench;
mod cache;
mod check;
mod devices;
mod interrupt;
mod job;
mod model;
mod outputs;
mod run;
mod serve;
mod sweep;
mod watch;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs Rust functions with parallel loops on WebGPU, on CUDA and on the CPU's vector units.
///
/// With no command, it serves the playground.
#[derive(Parser)]
#[command(name = "squall", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a kernel file, and show or save its results
    Run(run::Options),
    /// Time a kernel file on several devices, and compare their results
    Bench(bench::Options),
    /// Report a kernel file's errors and warnings
    Check(check::Options),
    /// Print the generated code
    Emit {
        /// The kernel file
        file: PathBuf,
        /// The function to compile [default: the only graph, or else the only kernel]
        #[arg(long, value_name = "NAME")]
        entry: Option<String>,
        /// The kind of code
        #[arg(long)]
        target: Language,
        /// Another value for a `const` of the file
        #[arg(long = "const", value_name = "NAME=VALUE", value_parser = job::pair)]
        constants: Vec<(String, String)>,
        /// Print the code that also gives the derivative by this parameter
        #[arg(long = "gradient", value_name = "NAME")]
        gradients: Vec<String>,
    },
    /// List the devices, and why any is unavailable
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Serve the playground on this machine
    Serve(serve::Options),
    #[command(name = serve::native::COMMAND, hide = true)]
    ServeOne { length: usize },
    /// Print a shell's completions for this command
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Wgsl,
    Ptx,
    Wasm,
    Ir,
    Schedule,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Squall(#[from] squall::Error),
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    /// The command has said what is wrong.
    #[error("")]
    Reported,
}

/// Standard output. A reader may stop early, as `head` does, and the command then goes on to its real exit status.
struct Output(io::StdoutLock<'static>);

fn unless_closed<T>(outcome: io::Result<T>, if_closed: T) -> io::Result<T> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(if_closed) } else { Err(error) })
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn main() -> ExitCode {
    if let Some(folder) = cache::folder() {
        squall::cache_code_in(folder.join("code"));
    }
    if let Ok(program) = std::env::current_exe().and_then(std::fs::canonicalize) {
        squall::find_llvm_in(program.with_file_name("llvm"));
    }
    let out = &mut Output(io::stdout().lock());
    let outcome = match Cli::parse().command.unwrap_or(Command::Serve(serve::Options::default())) {
        Command::Run(options) => run::run(&options, out),
        Command::Bench(options) => bench::bench(&options, out),
        Command::Check(options) => check::check(&options, out),
        Command::Emit { file, entry, target, constants, gradients } => job::load_file(&file, &constants)
            .and_then(|file| job::with_gradients(job::pick_entry(&file, entry.as_deref())?, &gradients))
            .and_then(|kernel| emit(&kernel, target, out)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "squall", &mut script);
            out.write_all(&script).map_err(Error::from)
        }
        Command::Devices { json } => devices::list(json, out),
        Command::Serve(options) => serve::serve(&options, out),
        Command::ServeOne { length } => serve::native::answer(length, out),
    };
    let Err(error) = outcome.and_then(|()| Ok(out.flush()?)) else { return ExitCode::SUCCESS };
    match &error {
        Error::Squall(squall::Error::Cancelled) => {
            note("\nInterrupted.");
            return ExitCode::from(interrupt::STATUS);
        }
        Error::Reported => {}
        Error::Squall(cause) if !cause.diagnostics().is_empty() => note(cause),
        _ => note(format!("error: {error}")),
    }
    ExitCode::from(if let Error::Usage(_) = error { 2 } else { 1 })
}

/// A line on standard error, which unlike `eprintln!` does not panic when that is closed.
fn note(text: impl std::fmt::Display) {
    writeln!(io::stderr(), "{text}").ok();
}

fn emit(kernel: &squall::Kernel, target: Language, out: &mut impl Write) -> Result<(), Error> {
    let target = match target {
        Language::Wgsl => squall::Target::Wgsl,
        Language::Wasm => squall::Target::Wasm,
        Language::Ir => squall::Target::Ir,
        Language::Schedule => squall::Target::Schedule,
        Language::Ptx => squall::Target::Ptx,
    };
    Ok(out.write_all(kernel.emit(target)?.as_bytes())?)
}
