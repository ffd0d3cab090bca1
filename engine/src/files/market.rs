//! Matrix Market. The crates that read it panic or spin on a broken file, and name no line.

use super::{Outcome, numbers};
use crate::tensor::{DType, Tensor};
use squall_compiler::input::Number;
use std::io::Write;

/// A matrix is mostly zeros that the file does not hold, so it needs a limit of its own.
const MOST_NUMBERS: usize = 1 << 28;

struct Matrix {
    shape: [usize; 2],
    /// Sorted, with no place twice.
    entries: Vec<Entry>,
    is_of_integers: bool,
}

/// What stands across the diagonal from an entry, in a file that holds only one triangle.
#[derive(Clone, Copy, PartialEq)]
enum Mirror {
    Same,
    Negated,
}

struct Entry {
    row: usize,
    column: usize,
    value: Number,
}

impl Entry {
    fn place(&self) -> [usize; 2] {
        [self.row, self.column]
    }
}

fn negated(number: Number) -> Number {
    match number {
        Number::Integer(value) => Number::Integer(value.saturating_neg()),
        Number::Float(double, single) => Number::Float(-double, -single),
    }
}

fn sum(first: Number, second: Number) -> Number {
    match (first, second) {
        (Number::Integer(first), Number::Integer(second)) => Number::Integer(first.saturating_add(second)),
        _ => (first.to_f64() + second.to_f64()).into(),
    }
}

fn parse(text: &str) -> Outcome<Matrix> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut lines = (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty());
    let banner = lines.next().map_or(String::new(), |(_, line)| line.to_lowercase());
    let ["%%matrixmarket", "matrix", layout @ ("coordinate" | "array"), field, symmetry] =
        banner.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return Err("line 1 is not like `%%MatrixMarket matrix coordinate real general`".into());
    };
    let mirror = match (field, symmetry) {
        ("real" | "double" | "integer" | "unsigned-integer" | "pattern", "general") => None,
        ("real" | "double" | "integer" | "unsigned-integer" | "pattern", "symmetric" | "hermitian") => {
            Some(Mirror::Same)
        }
        ("real" | "double" | "integer", "skew-symmetric") => Some(Mirror::Negated),
        _ => return Err(format!("line 1: a {field} {symmetry} matrix cannot be read; save real numbers").into()),
    };
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (number, sizes) = lines.next().ok_or("it ends before the matrix's size")?;
    let first_row = |column: usize| mirror.map_or(0, |mirror| column + usize::from(mirror == Mirror::Negated));
    let (shape, promised) =
        match (layout, sizes.split_whitespace().map(str::parse::<u32>).collect::<Result<Vec<_>, _>>().as_deref()) {
            ("coordinate", Ok(&[rows, columns, count])) => ([rows, columns], u64::from(count)),
            ("array", Ok(&[rows, columns])) => {
                let all = u64::from(rows) * u64::from(columns);
                (
                    [rows, columns],
                    mirror.map_or(all, |mirror| {
                        if mirror == Mirror::Negated {
                            all.saturating_sub(rows.into()) / 2
                        } else {
                            all.midpoint(rows.into())
                        }
                    }),
                )
            }
            _ => return Err(format!("line {number}: `{sizes}` is not the size of a matrix").into()),
        };
    let shape = shape.map(|length| length as usize);
    let found = lines.clone().count() as u64;
    if found != promised || (mirror.is_some() && shape[0] != shape[1]) {
        return Err(format!(
            "line {number} promises {promised} entries of a {symmetry} {shape:?} matrix, and {found} follow"
        )
        .into());
    }

    let mut places = (0..shape[1]).flat_map(|column| (first_row(column)..shape[0]).map(move |row| [row, column]));
    let mut entries = Vec::new();
    for (number, line) in lines {
        let mut words = line.split_whitespace();
        let mut index = |length| words.next()?.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < length);
        let place =
            if layout == "array" { places.next() } else { index(shape[0]).zip(index(shape[1])).map(<[_; 2]>::from) };
        let value = if field == "pattern" {
            Some(Number::Integer(1))
        } else {
            words.next().filter(|word| !word.contains(',')).and_then(numbers::parse)
        };
        let (Some([row, column]), Some(value), None) = (place, value, words.next()) else {
            return Err(format!(
                "line {number}: `{line}` is not an entry of a {field} matrix of shape {shape:?}, counted from 1"
            )
            .into());
        };
        entries.push(Entry { row, column, value });
        entries.extend(mirror.filter(|_| row != column).map(|mirror| Entry {
            row: column,
            column: row,
            value: if mirror == Mirror::Negated { negated(value) } else { value },
        }));
    }
    entries.sort_by_key(Entry::place);
    let sums = entries
        .chunk_by(|a, b| a.place() == b.place())
        .map(|same| Entry { value: same[1..].iter().map(|entry| entry.value).fold(same[0].value, sum), ..same[0] });
    Ok(Matrix { shape, entries: sums.collect(), is_of_integers: field.ends_with("integer") })
}

pub fn read(text: &str, part: Option<&str>) -> Outcome<Tensor> {
    let Matrix { shape: [rows, columns], entries, is_of_integers } = parse(text)?;
    let mut values: Vec<_> = entries.iter().map(|entry| entry.value).collect();
    // The zeros of a real matrix are floats.
    values.push(if is_of_integers { Number::Integer(0) } else { 0.0.into() });
    let dtype = numbers::type_for(&values);
    let values = Tensor::from_numbers(dtype, &[entries.len()], |index| values[index])?;
    let list = |numbers: Vec<u32>| Tensor::from_slice(&numbers);
    Ok(match part {
        None if rows.saturating_mul(columns) <= MOST_NUMBERS => {
            let mut dense = Tensor::zeros(dtype, &[rows, columns])?;
            let places = dense.bytes_mut()?.as_chunks_mut::<8>().0;
            for (entry, value) in entries.iter().zip(values.bytes().as_chunks().0) {
                places[entry.row * columns + entry.column] = *value;
            }
            dense
        }
        Some("offsets") if rows < MOST_NUMBERS => {
            list((0..=rows).map(|row| entries.partition_point(|entry| entry.row < row) as u32).collect())?
        }
        Some("columns") => list(entries.iter().map(|entry| entry.column as u32).collect())?,
        Some("values") => values,
        Some("shape") => list(vec![rows as u32, columns as u32])?,
        None | Some("offsets") => {
            let advice = "for a sparse matrix, take `#offsets`, `#columns` and `#values`";
            return Err(format!("{rows} × {columns} is over the limit of {MOST_NUMBERS} numbers; {advice}").into());
        }
        Some(other) => {
            return Err(format!("a matrix has `offsets`, `columns`, `values` and `shape`, and no `{other}`").into());
        }
    })
}

pub fn write(tensor: &Tensor, out: &mut impl Write) -> Outcome<()> {
    let [rows, columns] = tensor.shape()[..] else {
        return Err(format!("a matrix has two axes, not {:?}", tensor.shape()).into());
    };
    let (field, dtype) = match tensor.dtype() {
        DType::U64 => ("unsigned-integer", DType::U64),
        dtype if dtype.is_float() => ("real", DType::F64),
        _ => ("integer", DType::I64),
    };
    writeln!(out, "%%MatrixMarket matrix array {field} general\n{rows} {columns}")?;
    let by_columns = tensor.view().transpose().to_tensor()?.convert(dtype)?;
    Ok((0..by_columns.len())
        .filter_map(|index| by_columns.format(index))
        .try_for_each(|text| writeln!(out, "{text}"))?)
}
