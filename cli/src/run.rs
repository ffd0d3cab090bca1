//! `squall run`

use crate::job::{Job, Tolerances, pair, split_part, with_longest_name};
use crate::{Error, cache, devices, interrupt, note, outputs, watch};
use serde_json::{Value, json};
use squall::{ExecutionPlan, Note, Profile};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: Job,
    /// auto, reference, cpu, webgpu, webgpu-baseline or cuda; `:N` picks an adapter
    #[arg(long, default_value = "auto", value_parser = devices::name)]
    device: String,
    /// Save a `&mut` parameter, or `return` (`return.0` for a tuple); the path's ending picks the format
    #[arg(long = "out", value_name = "NAME=PATH", value_parser = pair)]
    outs: Vec<(String, String)>,
    /// Fail unless a result agrees with a file
    #[arg(long = "expect", value_name = "NAME=PATH", value_parser = pair)]
    expects: Vec<(String, String)>,
    #[command(flatten)]
    tolerances: Tolerances,
    /// Execute this many times, each from the results of the last
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    repeat: u64,
    /// Fail at the first operation that gives a NaN (needs `--device reference`)
    #[arg(long)]
    stop_at_nan: bool,
    /// Show each task's times, bytes and launches in the last execution
    #[arg(long)]
    profile: bool,
    /// Show, line by line, which checks were proved and which were made as it ran
    #[arg(long)]
    explain: bool,
    /// Save the last execution's steps as a trace that Perfetto opens
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// Run again whenever the kernel file or a data file changes
    #[arg(long)]
    watch: bool,
    /// Print JSON; what the kernel prints is then part of it
    #[arg(long)]
    json: bool,
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<(), Error> {
    let saved = options.job.gradients.iter().filter_map(|it| Some((format!("d_{}", it.by), it.path.clone()?)));
    let outs: Vec<_> = options.outs.iter().cloned().chain(saved).collect();
    if options.watch {
        let values =
            options.job.args.iter().map(|arg| &arg.value).chain(options.expects.iter().map(|(_, value)| value));
        let data =
            values.map(|value| split_part(value).0).filter(|path| outs.iter().all(|(_, written)| written != path));
        return watch::watch(&options.job.file, &Vec::from_iter(data.map(Path::new)));
    }
    interrupt::install();
    let (graph, call) = options.job.prepare()?;
    let names: Vec<_> = call.outputs.iter().map(|(name, _)| name.as_str()).collect();
    let [outs, expects] = [&outs, &options.expects]
        .map(|pairs| Vec::from_iter(pairs.iter().map(|(name, path)| with_longest_name(name, path, &names))));
    outputs::check_destinations(&call, &outs)?;
    options.trace.as_deref().map_or(Ok(()), outputs::check_writable)?;
    let expected = outputs::load_expected(&call, &expects)?;
    let device = devices::open(&options.device)?;
    let mut plan = ExecutionPlan::with_options(&graph, &device, cache::options(&options.job, &graph, &device)?)?;
    // The plan is now the only holder of the tensors, and can change them in place.
    drop(graph);
    if options.stop_at_nan {
        plan.stop_at_nan().map_err(|error| Error::Usage(error.to_string()))?;
    }
    if options.profile || options.trace.is_some() {
        plan.profile_tasks(|_| {});
    }
    let (compile, profile, printed) = execute(options, &mut plan, out)?;
    devices::keep_choices(&device);

    let results =
        call.outputs.iter().map(|(name, slot)| Ok((&**name, plan.get(*slot)?))).collect::<Result<Vec<_>, Error>>()?;
    outputs::save(&results, &outs)?;
    if let Some(path) = &options.trace {
        outputs::save_text(path, &profile.to_trace())
            .map_err(|error| Error::Failed(format!("cannot write {}: {error}", path.display())))?;
    }
    let mismatches = outputs::mismatches(&results, &expected, options.tolerances.get());
    let [compile, upload, kernel, download] =
        [compile, profile.upload, profile.kernel, profile.download].map(milliseconds);
    let name = &plan.device().info().name;
    if options.json {
        let described: Value = results.iter().map(|(name, tensor)| (*name, outputs::describe(tensor))).collect();
        let tasks = options.profile.then(|| profile.to_json().parse::<Value>().ok());
        let explained = |note: &Note| json!({"file": note.file, "line": note.line, "message": note.message});
        let verdicts = options.explain.then(|| plan.explain().iter().map(explained).collect::<Value>());
        let report = json!({
            "device": name, "choice": plan.explain_choice(), "outputs": described, "printed": printed, "mismatches": mismatches,
            "compile_ms": compile, "upload_ms": upload, "kernel_ms": kernel, "download_ms": download,
            "launches": profile.launches, "readbacks": profile.readbacks, "emulated": profile.emulated, "profile": tasks,
            "explain": verdicts,
        });
        writeln!(out, "{report:#}")?;
    } else {
        let mut unsaved = results.iter().filter(|(name, _)| outs.iter().all(|(saved, _)| saved != name));
        unsaved.try_for_each(|(name, tensor)| outputs::summarise(name, tensor, out))?;
        note(format!(
            "{name}: compile {compile:.2} ms, upload {upload:.3} ms, kernel {kernel:.3} ms, download {download:.3} ms"
        ));
        devices::caveats(plan.device(), profile.emulated).iter().for_each(note);
        if options.explain {
            for Note { file, line, message, .. } in plan.explain() {
                writeln!(out, "{file}:{line}: {message}")?;
            }
        }
        if options.profile {
            plan.explain_choice().iter().for_each(|reason| note(format!("auto: {reason}.")));
            note(&profile);
        }
    }
    if mismatches.is_empty() { Ok(()) } else { Err(Error::Failed(mismatches.join("\nerror: "))) }
}

/// Returns the time spent compiling, the last execution's profile, and for JSON what was printed.
fn execute(
    options: &Options,
    plan: &mut ExecutionPlan,
    out: &mut impl Write,
) -> Result<(Duration, Profile, String), Error> {
    let monitor = plan.monitor();
    let round = AtomicU64::new(0);
    let describe =
        || format!("execution {} of {}, {} launches", round.load(Relaxed), options.repeat, monitor.launches());
    interrupt::with_progress(Some(plan.monitor()), describe, |bar| {
        let mut compile = Duration::ZERO;
        let mut profile = Profile::default();
        let mut printed = String::new();
        while round.fetch_add(1, Relaxed) < options.repeat {
            let outcome = plan.execute();
            if options.json && outcome.is_ok() {
                printed += &plan.printed();
            } else if !plan.printed().is_empty() {
                bar.suspend(|| out.write_all(plan.printed().as_bytes()))?;
            }
            profile = outcome?;
            compile += profile.compile;
        }
        Ok((compile, profile, printed))
    })
}
