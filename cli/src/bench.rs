//! `squall bench`

use crate::job::{Job, Tolerances};
use crate::run::milliseconds;
use crate::sweep::{self, Sweep};
use crate::{Error, cache, devices, interrupt, note};
use serde_json::json;
use squall::{Benchmark, Call, Device, ExecutionPlan, Measurement, Slot, Spread, TaskGraph, Tensor, Tolerance};
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    job: Job,
    /// The devices to compare; the first gives the expected results [default: cpu, and webgpu and cuda if they work]
    #[arg(long = "device", value_name = "A,B", value_delimiter = ',', value_parser = devices::name)]
    devices: Vec<String>,
    #[command(flatten)]
    tolerances: Tolerances,
    /// Time several sizes: NAME is a parameter, a const, or {NAME} in an argument; SIZES is 10,100 or 1e3..1e6
    #[arg(long, value_name = "NAME=SIZES", value_parser = sweep::parse)]
    sweep: Option<Sweep>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Row {
    /// In a sweep.
    size: Option<u64>,
    times: Measurement,
    differences: Vec<String>,
    /// Whether there are differences, which exact arithmetic does away with.
    is_rounding: bool,
}

fn differences(call: &Call, tolerance: Tolerance, expected: &[Tensor], found: &[Tensor]) -> Vec<String> {
    let difference = |(position, (name, _)): (usize, &(String, Slot))| {
        Some(format!("`{name}`: {}", tolerance.compare(&expected[position], &found[position])?))
    };
    call.outputs.iter().enumerate().filter_map(difference).collect()
}

fn exact_results(job: &Job, graph: &TaskGraph, call: &Call, device: &Device) -> Result<Vec<Tensor>, squall::Error> {
    let mut options = job.options();
    options.exact = true;
    let mut plan = ExecutionPlan::with_options(graph, device, options)?;
    let describe = || format!("running exactly on {}", device.info().name);
    interrupt::with_progress(Some(plan.monitor()), describe, |_| plan.execute())?;
    call.outputs.iter().map(|(_, slot)| plan.fetch(*slot).cloned()).collect()
}

pub fn bench(options: &Options, out: &mut impl Write) -> Result<(), Error> {
    interrupt::install();
    if options.job.gradients.iter().any(|gradient| gradient.path.is_some()) {
        return Err(Error::Usage("`bench` saves nothing; write `--gradient NAME`".into()));
    }
    let mut devices = Vec::new();
    let mut rows = Vec::<Row>::new();
    let mut benchmark = Benchmark::default();
    for size in options.sweep.as_ref().map_or(vec![None], |sweep| sweep.sizes.iter().copied().map(Some).collect()) {
        let job = options
            .sweep
            .as_ref()
            .zip(size)
            .map_or(Ok(options.job.clone()), |(sweep, size)| sweep.job(&options.job, size))?;
        let (graph, call) = job.prepare()?;
        if devices.is_empty() {
            devices = open_all(&options.devices)?;
        }
        let slots = call.outputs.iter().map(|(_, slot)| *slot).collect::<Vec<_>>();
        let mut expected = None;
        let mut expected_exactly = None;
        for device in &devices {
            benchmark.options = cache::options(&job, &graph, device)?;
            let describe =
                || format!("timing {}{}", device.info().name, size.map_or(String::new(), |size| format!(" at {size}")));
            let mut times = interrupt::with_progress(None, describe, |_| benchmark.measure(&graph, device, &slots))?;
            devices::keep_choices(device);
            let results = std::mem::take(&mut times.results);
            let expected = expected.get_or_insert_with(|| results.clone());
            let tolerance = options.tolerances.get();
            let found = differences(&call, tolerance, expected, &results);
            // One rounding can change a count, or grow past any tolerance. A tolerance that is given has the last word.
            let is_rounding = !found.is_empty() && tolerance.relative.or(tolerance.absolute).is_none() && {
                let expected = match &mut expected_exactly {
                    Some(known) => known,
                    none => none.insert(exact_results(&job, &graph, &call, &devices[0])?),
                };
                differences(&call, tolerance, expected, &exact_results(&job, &graph, &call, device)?).is_empty()
            };
            rows.push(Row { size, differences: found, is_rounding, times });
        }
    }
    if options.json { write_json(&rows, out) } else { write_table(&rows, options, out) }?;
    match rows.iter().find(|row| !row.differences.is_empty() && !row.is_rounding) {
        Some(Row { times, .. }) => {
            Err(Error::Failed(format!("{} disagrees with {}", times.device.info().name, devices[0].info().name)))
        }
        None => Ok(()),
    }
}

fn open_all(names: &[String]) -> Result<Vec<Device>, squall::Error> {
    if !names.is_empty() {
        return names.iter().map(|name| devices::open(name)).collect();
    }
    let webgpu = devices::open("webgpu").inspect_err(|error| note(format!("note: {error}")));
    Ok([devices::open("cpu")?].into_iter().chain(webgpu).chain(devices::open("cuda")).collect())
}

fn write_json(rows: &[Row], out: &mut impl Write) -> Result<(), Error> {
    let spread = |times: Spread| json!({"min": milliseconds(times.min), "median": milliseconds(times.median), "max": milliseconds(times.max)});
    let results = rows.iter().map(|Row { size, times, differences, is_rounding }| {
        let device = &times.device;
        json!({
            "device": device.info().name, "size": size,
            "compile_ms": milliseconds(times.first.compile), "upload_ms": spread(times.upload),
            "kernel_ms": spread(times.kernel), "on_device_ms": times.on_device.map(spread),
            "download_ms": spread(times.download), "total_ms": spread(times.total),
            "agrees": differences.is_empty(), "differences": differences, "rounding": is_rounding,
            "executions": times.executions,
            "software": device.info().is_software, "emulated": times.first.emulated,
        })
    });
    Ok(writeln!(out, "{:#}", json!({"results": results.collect::<Vec<_>>()}))?)
}

fn write_table(rows: &[Row], options: &Options, out: &mut impl Write) -> Result<(), Error> {
    let lead = |text: String| if options.sweep.is_some() { format!("{text:>12}  ") } else { String::new() };
    write!(out, "{}{:18}", lead(options.sweep.as_ref().map_or(String::new(), |sweep| sweep.name.clone())), "ms")?;
    ["compile", "upload", "kernel", "download", "total"].iter().try_for_each(|heading| write!(out, "{heading:>10}"))?;
    writeln!(out, "   kernel, min to max   agrees")?;
    let mut notes = Vec::new();
    for Row { size, times, differences, is_rounding } in rows {
        let name = &times.device.info().name;
        let size = size.unwrap_or_default();
        write!(out, "{}{name:18}{:>10.1}", lead(size.to_string()), milliseconds(times.first.compile))?;
        for phase in [times.upload, times.kernel, times.download, times.total] {
            write!(out, "{:>10.3}", milliseconds(phase.median))?;
        }
        let range = format!("{:.3} to {:.3}", milliseconds(times.kernel.min), milliseconds(times.kernel.max));
        writeln!(out, "   {range:21}{}", if differences.is_empty() { "yes" } else { "no" })?;
        notes.extend(
            devices::caveats(&times.device, times.first.emulated)
                .into_iter()
                .filter(|caveat| !notes.contains(caveat))
                .collect::<Vec<_>>(),
        );
        let at = options.sweep.as_ref().map_or(String::new(), |_| format!(" at {size}"));
        notes.extend(differences.iter().map(|difference| format!("{name} disagrees{at} on {difference}")));
        notes.extend(is_rounding.then(|| format!("That is rounding: with `--exact`, {name} agrees{at}.")));
    }
    let Tolerances { rtol, atol } = options.tolerances;
    let relative = rtol.map_or("1e-4 for f32, 1e-10 for f64".into(), |value| format!("{value:e}"));
    let absolute = atol.map_or("that times the array's root mean square".into(), |value| format!("{value:e}"));
    writeln!(out, "\nMedians of warm executions, each from the same inputs; compiling is not in the total.")?;
    writeln!(out, "Integers must equal the first device's. Floats: relative {relative}; absolute {absolute}.")?;
    Ok(notes.iter().try_for_each(|note| writeln!(out, "{note}"))?)
}
