//! Files of named tensors: NumPy's `.npz`, and safetensors.

use super::Outcome;
use crate::tensor::{DType, Tensor};
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use std::io::{Cursor, Read, Seek, Write};

const TYPES: [(Dtype, DType); 12] = [
    (Dtype::BOOL, DType::Bool),
    (Dtype::U8, DType::U8),
    (Dtype::I8, DType::I8),
    (Dtype::U16, DType::U16),
    (Dtype::I16, DType::I16),
    (Dtype::U32, DType::U32),
    (Dtype::I32, DType::I32),
    (Dtype::U64, DType::U64),
    (Dtype::I64, DType::I64),
    (Dtype::F16, DType::F16),
    (Dtype::F32, DType::F32),
    (Dtype::F64, DType::F64),
];
/// Deflate cannot do better.
const BEST_COMPRESSION: u64 = 1032;

/// The position of the tensor asked for, or of the only one.
fn pick(names: &[&str], wanted: Option<&str>) -> Outcome<usize> {
    let found = match wanted {
        Some(wanted) => names.iter().position(|name| *name == wanted),
        None => (names.len() == 1).then_some(0),
    };
    let mut listed: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    listed.sort();
    listed.truncate(20);
    let asked = wanted.map_or("pick a tensor by its name".into(), |name| format!("it has no tensor `{name}`"));
    found.ok_or_else(|| format!("{asked}; it holds {}: {}", names.len(), listed.join(", ")).into())
}

pub fn names_in_npz(contents: &[u8]) -> Outcome<Vec<String>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(contents))?;
    let count = archive.len();
    let name = |index| {
        let member = archive.by_index_raw(index)?.name()?.to_string();
        Ok(member.strip_suffix(".npy").unwrap_or(&member).into())
    };
    (0..count).map(name).collect()
}

pub fn names_in_safetensors(contents: &[u8]) -> Outcome<Vec<String>> {
    Ok(SafeTensors::deserialize(contents)?.names().into_iter().map(Into::into).collect())
}

pub fn read_npz(contents: &[u8], part: Option<&str>) -> Outcome<Tensor> {
    let mut archive = zip::ZipArchive::new(Cursor::new(contents))?;
    let names = names_in_npz(contents)?;
    let position = pick(&Vec::from_iter(names.iter().map(String::as_str)), part)?;
    let member = archive.by_index(position)?;
    let name = &names[position];
    let size = member.size();
    if size > (contents.len() as u64).saturating_mul(BEST_COMPRESSION) {
        return Err(format!("`{name}` promises {size} bytes, more than the file can hold").into());
    }
    // The memory grows with what really comes out, and one byte more reaches the checksum.
    let mut npy = Vec::new();
    member.take(size + 1).read_to_end(&mut npy).map_err(|error| format!("`{name}`: {error}"))?;
    Ok(Tensor::from_npy(&npy).map_err(|error| format!("`{name}`: {error}"))?)
}

pub fn write_npz(tensors: &[(&str, &Tensor)], out: &mut (impl Write + Seek)) -> Outcome<()> {
    let mut archive = zip::ZipWriter::new(out);
    for (name, tensor) in tensors {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(format!("{name}.npy"), options.large_file(true))?;
        tensor.write_npy(&mut archive)?;
    }
    Ok(archive.finish().map(drop)?)
}

pub fn read_safetensors(contents: &[u8], part: Option<&str>) -> Outcome<Tensor> {
    let file = SafeTensors::deserialize(contents)?;
    let names = file.names();
    let name = names[pick(&names, part)?];
    let view = file.tensor(name)?;
    if view.dtype() == Dtype::BF16 {
        let widened = view.data().as_chunks().0.iter().map(|bytes| half::bf16::from_le_bytes(*bytes).to_f32());
        return Ok(Tensor::from_vec(widened.collect(), view.shape())?);
    }
    let known = TYPES.iter().find(|(theirs, _)| *theirs == view.dtype());
    let (_, dtype) = known.ok_or_else(|| format!("`{name}` is of type {}; save it as F16 or F32", view.dtype()))?;
    Ok(Tensor::from_bytes(*dtype, view.shape(), view.data())?)
}

pub fn write_safetensors(tensors: &[(&str, &Tensor)], out: &mut impl Write) -> Outcome<()> {
    let mut views = Vec::new();
    for (name, tensor) in tensors {
        let (dtype, _) = TYPES.iter().find(|(_, ours)| *ours == tensor.dtype()).ok_or("safetensors lacks this type")?;
        views.push((*name, TensorView::new(*dtype, tensor.shape().to_vec(), tensor.bytes())?));
    }
    Ok(out.write_all(&safetensors::serialize(views, None)?)?)
}
