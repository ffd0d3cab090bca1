//! The tensors inside a model, and beside it.

use crate::proto;
use squall::{DType, Error, Tensor};
use squall_tensors::refuse;
use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

/// Where the files are in which a model may keep its weights.
#[derive(Debug)]
pub enum Companions {
    /// Beside the model, whose path this is.
    Beside(PathBuf),
    /// Their contents, by name.
    Given(BTreeMap<String, Vec<u8>>),
}

pub fn dtype(element: i32) -> Result<DType, Error> {
    Ok(match element {
        1 => DType::F32,
        2 => DType::U8,
        3 => DType::I8,
        4 => DType::U16,
        5 => DType::I16,
        6 => DType::I32,
        7 => DType::I64,
        9 => DType::Bool,
        10 => DType::F16,
        11 => DType::F64,
        12 => DType::U32,
        13 => DType::U64,
        8 => return refuse("Squall has no strings"),
        16 => return refuse("Squall has no bfloat16"),
        _ => return refuse(format!("Squall has no type for ONNX's element type {element}")),
    })
}

pub fn read(stored: &proto::Tensor, companions: &Companions) -> Result<Tensor, Error> {
    let dtype = dtype(stored.element)?;
    let shape = stored.dims.iter().map(|length| usize::try_from(*length)).collect::<Result<Vec<_>, _>>();
    let shape = squall::Shape::new(&shape.or_else(|_| refuse(format!("{:?} is no shape", stored.dims)))?)?;
    let wanted = shape.count() as u64 * dtype.size() as u64;
    let bytes = if stored.is_external {
        &external(stored, companions, wanted)?
    } else if stored.raw.is_empty() {
        &listed(stored, dtype)
    } else {
        &stored.raw[..]
    };
    if bytes.len() as u64 != wanted {
        return refuse(format!("{dtype} of the shape {shape:?} takes {wanted} bytes, and there are {}", bytes.len()));
    }
    Tensor::from_bytes(dtype, &shape, bytes)
}

fn listed(stored: &proto::Tensor, dtype: DType) -> Vec<u8> {
    let low = |bits: u64| bits.to_le_bytes().into_iter().take(dtype.size());
    match dtype {
        DType::F32 => stored.floats.iter().flat_map(|number| number.to_le_bytes()).collect(),
        DType::F64 => stored.doubles.iter().flat_map(|number| number.to_le_bytes()).collect(),
        DType::I64 => stored.int64s.iter().flat_map(|number| number.to_le_bytes()).collect(),
        DType::U32 | DType::U64 => stored.uint64s.iter().copied().flat_map(low).collect(),
        _ => stored.int32s.iter().flat_map(|number| low(*number as u64)).collect(),
    }
}

/// A model must not be able to read whatever file it likes into its results. A link may lead only within its folder, or
/// into the one that its own file resolves to, as in the cache of a model hub.
fn beside(model: &Path, location: &str) -> std::io::Result<Option<PathBuf>> {
    if !Path::new(location).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(None);
    }
    let folder = std::path::absolute(model)?.with_file_name("").canonicalize()?;
    let real_folder = model.canonicalize()?.with_file_name("");
    Ok(Some(folder.join(location).canonicalize()?)
        .filter(|path| path.starts_with(folder) || path.starts_with(real_folder)))
}

fn external(stored: &proto::Tensor, companions: &Companions, bytes: u64) -> Result<Vec<u8>, Error> {
    let entry = |key: &str| stored.external.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_str());
    let location = entry("location").unwrap_or_default();
    let offset: u64 = entry("offset")
        .map_or(Ok(0), str::parse)
        .or_else(|error| refuse(format!("its offset is no number: {error}")))?;
    let model = match companions {
        Companions::Beside(model) => model,
        Companions::Given(files) => {
            let Some(file) = files.get(location) else {
                return refuse(format!(
                    "it is kept in {location:?}; give that file too, or save the model as one file"
                ));
            };
            let within = |position: u64| position.min(file.len() as u64) as usize;
            return Ok(file[within(offset)..within(offset.saturating_add(bytes))].to_vec());
        }
    };
    let path = beside(model, location).or_else(|error| refuse(format!("cannot read {location}: {error}")))?;
    let Some(path) = path else {
        return refuse(format!("it is kept in {location:?}, which is outside the model's folder"));
    };
    let mut contents = Vec::new();
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return refuse(format!("{} is not a plain file", path.display()));
    }
    let read = std::fs::File::open(&path).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(bytes).read_to_end(&mut contents))
    });
    read.map_or_else(|error| refuse(format!("cannot read {}: {error}", path.display())), |_| Ok(contents))
}

/// Those of a graph, by name.
pub fn weights(graph: &proto::Graph, companions: &Companions) -> Result<Vec<(String, Tensor)>, Error> {
    if !graph.sparse_initializers.is_empty() {
        return refuse("it has sparse weights; save them as dense ones");
    }
    let weight = |stored: &proto::Tensor| {
        Ok((stored.name.clone(), read(stored, companions).map_err(crate::about(format!("`{}`", stored.name)))?))
    };
    graph.initializers.iter().map(weight).collect()
}
