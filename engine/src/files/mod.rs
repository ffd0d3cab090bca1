//! Tensors in files. The name's ending picks the format.
//!
//! | Ending | Holds | `part` picks |
//! |---|---|---|
//! | `.npy` | One tensor | |
//! | `.npz`, `.safetensors` | Named tensors | One by name, which is needed if there are several |
//! | `.csv`, `.tsv`, `.txt`, `.dat` | Rows of numbers, as `i64` if all are whole, and otherwise `f64` | Columns by heading or by number, with commas between |
//! | `.png`, `.jpg`, `.jpeg` | Height × width, × channels unless it is grey, as `u8` or `u16` | `grey`, `rgb` or `rgba`, to convert |
//! | `.mtx` | A Matrix Market matrix, dense | Its CSR `offsets`, `columns` or `values`, or its `shape` |
//!
//! ```
//! let table = squall::files::decode("run.csv", "time;height\n0;1,5\n1;2,25\n".as_bytes(), Some("height"))?;
//! assert_eq!(table.as_slice::<f64>(), Some(&[1.5, 2.25][..]));
//! # Ok::<(), squall::Error>(())
//! ```

mod archives;
mod images;
mod market;
mod numbers;
mod table;

use crate::error::Error;
use crate::tensor::Tensor;
use std::io::{Cursor, Seek, Write};
use std::path::Path;

/// Why a file cannot be read or written, before the file's name is put in front.
struct Problem(String);

impl<E: std::fmt::Display> From<E> for Problem {
    fn from(cause: E) -> Self {
        Self(cause.to_string())
    }
}

type Outcome<T> = Result<T, Problem>;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Npz,
    Safetensors,
    Table(u8),
    Image(image::ImageFormat),
    Market,
}

impl Format {
    fn of(name: &str) -> Option<Self> {
        Some(match Path::new(name).extension()?.to_str()?.to_lowercase().as_str() {
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "safetensors" => Self::Safetensors,
            "csv" => Self::Table(b','),
            "tsv" | "tab" => Self::Table(b'\t'),
            "txt" | "dat" => Self::Table(b' '),
            "png" => Self::Image(image::ImageFormat::Png),
            "jpg" | "jpeg" => Self::Image(image::ImageFormat::Jpeg),
            "mtx" => Self::Market,
            _ => return None,
        })
    }
}

/// Whether the name ends as one of the formats does. A file with any other name is taken to be `.npy`.
pub fn is_known(name: &str) -> bool {
    Format::of(name).is_some()
}

/// Whether the format holds several tensors by name.
pub fn is_archive(name: &str) -> bool {
    matches!(Format::of(name), Some(Format::Npz | Format::Safetensors))
}

/// The tensor in a file's contents.
pub fn decode(name: &str, contents: &[u8], part: Option<&str>) -> Result<Tensor, Error> {
    let text = || encoding_rs::UTF_8.decode(contents).0;
    let tensor = match Format::of(name).unwrap_or(Format::Npy) {
        Format::Npy if part.is_some() => Err("an .npy file holds one tensor, with no parts".into()),
        Format::Npy if !is_known(name) => Tensor::from_npy(contents).map_err(|_| {
            "it is no .npy file, and its name does not end in .npz, .safetensors, .csv, .tsv, .txt, .png, .jpg or .mtx".into()
        }),
        Format::Npy => Tensor::from_npy(contents).map_err(Problem::from),
        Format::Npz => archives::read_npz(contents, part),
        Format::Safetensors => archives::read_safetensors(contents, part),
        Format::Table(_) => table::read(&text(), part),
        Format::Image(_) => images::read(contents, part),
        Format::Market => market::read(&text(), part),
    };
    tensor.map_err(|Problem(cause)| Error::Input(format!("cannot read {name}: {cause}")))
}

/// The names of the tensors in the contents of an `.npz` or `.safetensors` file.
pub fn names(name: &str, contents: &[u8]) -> Result<Vec<String>, Error> {
    let names = match Format::of(name) {
        Some(Format::Npz) => archives::names_in_npz(contents),
        Some(Format::Safetensors) => archives::names_in_safetensors(contents),
        _ => Err("only an .npz or .safetensors file has tensors with names".into()),
    };
    names.map_err(|Problem(cause)| Error::Input(format!("cannot read {name}: {cause}")))
}

/// Those of an archive's tensors that have one of these names, of which there must be at least one.
#[cfg(not(target_arch = "wasm32"))]
pub fn load_named(path: impl AsRef<Path>, wanted: &[&str]) -> Result<Vec<(String, Tensor)>, Error> {
    let name = path.as_ref().to_string_lossy();
    let contents = read(path.as_ref())?;
    let all = names(&name, &contents)?;
    if !all.iter().any(|own| wanted.contains(&own.as_str())) {
        return Err(Error::Input(format!("{name} holds ({}), and none of ({})", all.join(", "), wanted.join(", "))));
    }
    let named = |own: String| decode(&name, &contents, Some(&own)).map(|tensor| (own, tensor));
    all.into_iter().filter(|own| wanted.contains(&own.as_str())).map(named).collect()
}

#[cfg(not(target_arch = "wasm32"))]
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::Input(format!("cannot read {}: {error}", path.display())))
}

/// The contents of a file with these tensors. Only an archive takes more than one, or keeps their names.
pub fn encode(name: &str, tensors: &[(&str, &Tensor)]) -> Result<Vec<u8>, Error> {
    let mut contents = Cursor::new(Vec::new());
    write(name, tensors, &mut contents).map(|()| contents.into_inner())
}

fn write(name: &str, tensors: &[(&str, &Tensor)], out: &mut (impl Write + Seek)) -> Result<(), Error> {
    let written = match (Format::of(name).unwrap_or(Format::Npy), tensors) {
        (Format::Npz, _) => archives::write_npz(tensors, out),
        (Format::Safetensors, _) => archives::write_safetensors(tensors, out),
        (Format::Npy, [(_, tensor)]) => tensor.write_npy(out).map_err(Problem::from),
        (Format::Table(delimiter), [(_, tensor)]) => table::write(tensor, delimiter, out),
        (Format::Image(format), [(_, tensor)]) => images::write(tensor, format, out),
        (Format::Market, [(_, tensor)]) => market::write(tensor, out),
        _ => Err("it holds one tensor; for several, use .npz or .safetensors".into()),
    };
    written.map_err(|Problem(cause)| Error::Input(format!("cannot write {name}: {cause}")))
}

/// As [`decode`], from the disk.
#[cfg(not(target_arch = "wasm32"))]
pub fn load(path: impl AsRef<Path>, part: Option<&str>) -> Result<Tensor, Error> {
    decode(&path.as_ref().to_string_lossy(), &read(path.as_ref())?, part)
}

/// As [`encode`], to the disk. A file that is there is replaced only by a whole new one.
#[cfg(not(target_arch = "wasm32"))]
pub fn save(path: impl AsRef<Path>, tensors: &[(&str, &Tensor)]) -> Result<(), Error> {
    let path = path.as_ref();
    let name = path.to_string_lossy();
    let failed = |error: std::io::Error| Error::Input(format!("cannot write {name}: {}", error.kind()));
    if path.exists() && !path.is_file() {
        // A device or a pipe cannot be replaced.
        return std::fs::write(path, encode(&name, tensors)?).map_err(failed);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let draft =
        tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), |path| std::fs::File::create_new(path));
    let mut draft = std::io::BufWriter::new(draft.map_err(failed)?);
    write(&name, tensors, &mut draft)?;
    let draft = draft.into_inner().map_err(|error| failed(error.into_error()))?;
    target.metadata().map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions())).map_err(failed)?;
    draft.persist(target).map(drop).map_err(|error| failed(error.error))
}
