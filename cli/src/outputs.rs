//! What becomes of a run's results: they are saved, checked against files, or summarised.

use crate::job::load_tensor;
use crate::{Error, interrupt};
use serde_json::{Value, json};
use squall::{Call, DType, Tensor, Tolerance, files};
use std::io::{self, Write};
use std::path::Path;

pub type Results<'r> = [(&'r str, &'r Tensor)];

fn require(call: &Call, name: &str) -> Result<(), Error> {
    let names: Vec<_> = call.outputs.iter().map(|(name, _)| name.as_str()).collect();
    let missing = || Error::Usage(format!("there is no result `{name}`; the results are: {}", names.join(", ")));
    names.contains(&name).then_some(()).ok_or_else(missing)
}

fn named<'r>(results: &Results<'r>, name: &str) -> Option<(&'r str, &'r Tensor)> {
    results.iter().copied().find(|(result, _)| *result == name)
}

/// Finds out before the run what would lose its results.
pub fn check_destinations(call: &Call, outs: &[(String, String)]) -> Result<(), Error> {
    for (name, path) in outs {
        require(call, name)?;
        if !files::is_archive(path) && outs.iter().any(|other| other.1 == *path && other.0 != *name) {
            return Err(Error::Usage(format!("two results would be saved to {path}; an .npz file holds several")));
        }
        check_writable(Path::new(path))?;
    }
    Ok(())
}

pub fn check_writable(path: &Path) -> Result<(), Error> {
    let attempt = || match path.canonicalize().or_else(|_| std::path::absolute(path))? {
        target if target.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        target if path.exists() && !target.is_file() => Ok(()),
        target => tempfile::tempfile_in(target.parent().unwrap_or(&target)).map(drop),
    };
    attempt().map_err(|error: io::Error| Error::Failed(format!("cannot write {}: {}", path.display(), error.kind())))
}

/// One file that cannot be written does not cost the others.
pub fn save(results: &Results, outs: &[(String, String)]) -> Result<(), Error> {
    let _uninterrupted = interrupt::hold_off();
    let mut outcome = Ok(());
    for path in outs.iter().map(|(_, path)| path).collect::<std::collections::BTreeSet<_>>() {
        let is_wanted =
            |(name, _): &(&str, _)| outs.iter().any(|(out_name, out_path)| out_name == name && out_path == path);
        outcome = outcome.and(files::save(path, &results.iter().copied().filter(is_wanted).collect::<Vec<_>>()));
    }
    Ok(outcome?)
}

/// The whole file is replaced, or none of it.
pub fn save_text(path: &Path, text: &str) -> io::Result<()> {
    let _uninterrupted = interrupt::hold_off();
    let path = std::path::absolute(path)?;
    if path.exists() && !path.is_file() {
        return std::fs::write(path, text);
    }
    let mut draft =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| std::fs::File::create_new(path))?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(path).map(drop)?)
}

pub fn load_expected<'e>(
    call: &Call,
    expects: &'e [(String, String)],
) -> Result<Vec<(&'e str, &'e str, Tensor)>, Error> {
    let load = |(name, path): &'e (String, String)| {
        require(call, name).and_then(|()| Ok((&**name, &**path, load_tensor(path, name)?)))
    };
    expects.iter().map(load).collect()
}

/// A line for each result that is not as expected.
pub fn mismatches(results: &Results, expected: &[(&str, &str, Tensor)], tolerance: Tolerance) -> Vec<String> {
    let axes = |tensor: &Tensor| tensor.shape().iter().copied().filter(|length| *length != 1).collect::<Vec<_>>();
    let mismatch = |(name, path, expected): &(&str, &str, Tensor)| {
        let (_, found) = named(results, name)?;
        // A flat list may stand for any shape; a transposed matrix may not.
        let is_flat = axes(expected).len() <= 1 || axes(found).len() <= 1;
        if expected.len() != found.len() || !is_flat && axes(expected) != axes(found) {
            return Some(format!("`{name}` has the shape {:?}, and {path} has {:?}", found.shape(), expected.shape()));
        }
        // The result's type decides the tolerance: a text file reads as `f64` whatever wrote it.
        let difference = match expected.convert(found.dtype()) {
            Ok(expected) => tolerance.compare(&expected, found)?.to_string(),
            Err(error) => error.to_string(),
        };
        Some(format!("`{name}` is not as in {path}: {difference}"))
    };
    expected.iter().filter_map(mismatch).collect()
}

/// The least, the greatest and the sum of a tensor's numbers, as text.
struct Summary {
    figures: [String; 3],
    nans: usize,
}

impl Summary {
    fn of(tensor: &Tensor, show_float: impl Fn(f64) -> String) -> Self {
        let exact = match tensor.dtype() {
            DType::I64 => {
                tensor.as_slice::<i64>().and_then(|all| Self::of_integers(all.iter().map(|own| (*own).into())))
            }
            DType::U64 => {
                tensor.as_slice::<u64>().and_then(|all| Self::of_integers(all.iter().map(|own| (*own).into())))
            }
            dtype if dtype.is_float() => None,
            _ => Self::of_integers(tensor.values().map(|value| value as i128)),
        };
        if let Some(summary) = exact {
            return summary;
        }
        let numbers = || tensor.values().filter(|value| !value.is_nan());
        let least = numbers().fold(f64::NAN, f64::min);
        let greatest = numbers().fold(f64::NAN, f64::max);
        Self { figures: [least, greatest, numbers().sum()].map(show_float), nans: tensor.len() - numbers().count() }
    }

    fn of_integers(mut integers: impl Iterator<Item = i128>) -> Option<Self> {
        let first = integers.next()?;
        let figures =
            integers.fold([first; 3], |[least, greatest, sum], next| [least.min(next), greatest.max(next), sum + next]);
        Some(Self { figures: figures.map(|figure| figure.to_string()), nans: 0 })
    }
}

pub fn summarise(name: &str, tensor: &Tensor, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{name}: {tensor}")?;
    if tensor.len() > 10 {
        let show = |value: f64| match tensor.dtype() {
            DType::F64 => format!("{value:?}"),
            _ => format!("{:?}", value as f32),
        };
        let Summary { figures: [least, greatest, sum], nans } = Summary::of(tensor, show);
        let rest = if nans > 0 { format!(", not counting {nans} NaN") } else { String::new() };
        writeln!(out, "    min {least}, max {greatest}, sum {sum}{rest}")?;
    }
    Ok(())
}

/// JSON has no NaN or infinity, so those are strings.
pub fn describe(tensor: &Tensor) -> Value {
    let Summary { figures, nans } = Summary::of(tensor, |value| format!("{value:?}"));
    let number = |text: String| text.parse().unwrap_or(Value::String(text));
    let first: Vec<_> = (0..16).filter_map(|index| tensor.format(index)).map(number).collect();
    let [least, greatest, sum] = figures.map(number);
    let dtype = tensor.dtype().to_string();
    let shape = &tensor.shape()[..];
    json!({"dtype": dtype, "shape": shape, "min": least, "max": greatest, "sum": sum, "nans": nans, "first": first})
}
