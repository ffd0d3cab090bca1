//! CSV, TSV and columns of text: rows of numbers, under any title and headings.

use super::Outcome;
use super::numbers::{self, is_data, may_be_thousands, resembles_data};
use crate::tensor::{DType, Tensor};
use csv::StringRecord;
use squall_compiler::input::Number;
use std::io::Write;

/// The lines at the end by which the delimiter is known. Those at the start may be a title.
const SAMPLE: usize = 20;

#[derive(Clone)]
struct Row {
    line: u64,
    /// Without the empty ones at the end.
    cells: StringRecord,
}

/// The top of a table.
struct Head {
    headings: Option<Row>,
    first_row: Row,
}

fn is_comment(line: &str) -> bool {
    line.strip_prefix('#').is_some_and(|_| !is_data(line.split([',', ';', '\t']).next().unwrap_or_default()))
}

fn is_lone_gap(cells: &StringRecord) -> bool {
    cells.len() == 1 && cells[0].is_empty()
}

/// As pandas heads an array: nothing over the labels, and then 0, 1, 2 and so on.
fn numbers_columns(cells: &StringRecord) -> bool {
    cells[0].is_empty() && (0..).zip(cells.iter().skip(1)).all(|(number, cell)| cell.parse() == Ok(number))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Outcome<Row>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut counted = 0;
    let mut line = 1;
    let tidy = move |record: csv::Result<StringRecord>| {
        let record = record?;
        // The reader's own count takes no notice of blank lines, nor of a lone carriage return.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        let skipped = &text[std::mem::replace(&mut counted, start)..start];
        line += (skipped.matches(['\r', '\n']).count() - skipped.matches("\r\n").count()) as u64;
        let mut cells: Vec<_> = record.iter().map(|cell| cell.trim().trim_matches('"')).collect();
        cells.retain(|cell| delimiter != b' ' || !cell.is_empty());
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        // `""` is how pandas writes a missing value in a table of one column.
        Ok(Row { line, cells: if record == vec![""] { record } else { cells.into() } })
    };
    reader.into_records().map(tidy).filter(|row: &Outcome<Row>| row.as_ref().map_or(true, |row| !row.cells.is_empty()))
}

/// The one that makes the most of the last lines numbers. Under a comma, `1,5` is two of them.
fn delimiter(text: &str) -> u8 {
    let lines =
        text.rsplit(['\n', '\r']).filter(|line| !is_comment(line) && line.contains(|c: char| c.is_ascii_digit()));
    let sample = lines.take(SAMPLE).collect::<Vec<_>>().join("\n");
    let score = |delimiter: &u8| {
        let mut whole_rows = 0;
        let mut digits = 0;
        for Row { cells, .. } in rows(&sample, *delimiter).flatten() {
            let read = || cells.iter().filter(|cell| numbers::parse(cell).is_some());
            whole_rows += usize::from(read().count() == cells.len());
            digits += read().flat_map(str::bytes).filter(u8::is_ascii_digit).count();
        }
        (whole_rows, digits, sample.contains(char::from(*delimiter)))
    };
    // The last of equals wins.
    [b' ', b',', b'|', b';', b'\t'].into_iter().max_by_key(score).unwrap_or(b',')
}

/// Finds the first row of numbers, and the headings just above it.
fn head(rows: &mut impl Iterator<Item = Outcome<Row>>, names: &[&str]) -> Outcome<Head> {
    let mut above: Vec<Row> = Vec::new();
    for row in rows {
        let Row { line, mut cells } = row?;
        let is_headed = above.last().is_some_and(|row| {
            !names.is_empty() && names.iter().all(|name| row.cells.iter().any(|cell| cell == *name))
        });
        if is_comment(&cells[0]) {
            // As NumPy writes headings.
            let words =
                cells.iter().enumerate().map(|(column, cell)| if column == 0 { cell[1..].trim() } else { cell });
            cells = words
                .skip_while(|cell| cell.is_empty())
                .map(|cell| if resembles_data(cell) { "#" } else { cell })
                .collect();
        } else if is_lone_gap(&cells) || (above.is_empty() && numbers_columns(&cells)) {
            // Only the rows below can tell what it is.
        } else if is_headed || (cells.iter().all(|cell| cell.is_empty() || is_data(cell)) && names.is_empty()) {
            // A row as wide as the data, with numbers in it, is data with a fault and must not pass for a title.
            let is_faulty = |Row { cells: earlier, .. }: &&Row| {
                let is_data = is_lone_gap(earlier) || (!numbers_columns(earlier) && earlier.iter().any(resembles_data));
                !is_headed && earlier.len() == cells.len() && is_data
            };
            return Ok(match above.iter().find(is_faulty) {
                Some(faulty) => Head { headings: None, first_row: faulty.clone() },
                None => Head { headings: above.pop(), first_row: Row { line, cells } },
            });
        }
        above.push(Row { line, cells });
    }
    match (above.iter().position(|row| row.cells.iter().any(is_data)), names) {
        (Some(_), []) => Ok(Head { headings: None, first_row: above.swap_remove(above.len() - 1) }),
        (None, []) => Err("it holds no numbers".into()),
        _ => Err(format!("no row of headings has `{}`, with numbers below", names.join("` and `")).into()),
    }
}

pub fn read(text: &str, part: Option<&str>) -> Outcome<Tensor> {
    let delimiter = delimiter(text);
    let names = part.map_or(Vec::new(), |names| names.split(',').map(str::trim).collect());
    let mut rows = rows(text, delimiter);
    let Head { headings, first_row } = head(&mut rows, &names)?;
    let first_line = first_row.line;
    let headings = headings.map(|row| row.cells).unwrap_or_default();
    let is_labelled = headings.len() == first_row.cells.len() && headings.get(0) == Some("");
    let named = names.iter().filter_map(|name| headings.iter().position(|cell| cell == *name));
    // pandas and R put the rows' labels in a first column with no heading.
    let columns: Vec<_> =
        if names.is_empty() { (usize::from(is_labelled)..first_row.cells.len()).collect() } else { named.collect() };
    let width = if names.is_empty() { first_row.cells.len() } else { headings.len() };

    let mut numbers = Vec::new();
    let mut marks = Marks::default();
    let mut may_be_decimals = headings.len() == 1 && width == 2 && delimiter == b',';
    for row in std::iter::once(Ok(first_row)).chain(rows) {
        let Row { line, cells } = row?;
        if is_comment(&cells[0]) || (width > 1 && is_lone_gap(&cells)) {
            continue;
        }
        if cells.len() > width || (names.is_empty() && cells.len() < width) {
            return Err(format!("line {line} has {} cells, and line {first_line} has {width}", cells.len()).into());
        }
        for (column, cell) in columns.iter().map(|column| (column + 1, cells.get(*column).unwrap_or_default())) {
            let advice = "write `NaN` for a missing value, or pick columns by their headings, as in `FILE#x,y`";
            numbers.push(
                numbers::parse(cell)
                    .ok_or_else(|| format!("line {line}, column {column}: `{cell}` is not a number; {advice}"))?,
            );
            marks.see(cell, line);
        }
        may_be_decimals &= cells.iter().all(|cell| !cell.contains('.')) && !cells[cells.len() - 1].starts_with('-');
    }
    if may_be_decimals {
        return Err(format!(
            "line {first_line} may be two numbers or one with a decimal comma; head both columns, or use decimal points"
        )
        .into());
    }
    marks.check(delimiter)?;
    let shape = [numbers.len() / columns.len().max(1), columns.len()];
    let holds = |dtype: &DType| {
        numbers.iter().all(|number| matches!(number, Number::Integer(_)) && dtype.bits(*number).is_some())
    };
    let dtype = [DType::I64, DType::U64].into_iter().find(holds).unwrap_or(DType::F64);
    Ok(Tensor::from_numbers(dtype, &shape[..if shape[1] == 1 { 1 } else { 2 }], |index| numbers[index])?)
}

/// The commas and the points within cells.
#[derive(Default)]
struct Marks {
    comma: Option<Sighting>,
    point: Option<Sighting>,
}

struct Sighting {
    /// The first cell that has the mark, with its line.
    first: String,
    /// Whether it could separate thousands in every cell that has it.
    may_be_thousands: bool,
}

impl Marks {
    fn see(&mut self, cell: &str, line: u64) {
        for (mark, seen) in [(',', &mut self.comma), ('.', &mut self.point)] {
            if cell.contains(mark) {
                let first_sighting = || Sighting { first: format!("`{cell}` on line {line}"), may_be_thousands: true };
                seen.get_or_insert_with(first_sighting).may_be_thousands &= may_be_thousands(cell, mark);
            }
        }
    }

    /// Semicolons go with decimal commas, and other delimiters with points.
    fn check(&self, delimiter: u8) -> Outcome<()> {
        let advice = "save it with no separators of thousands, and one decimal mark";
        match (&self.comma, &self.point) {
            (Some(comma), Some(point)) => {
                Err(format!("it has both {} and {}; {advice}", comma.first, point.first).into())
            }
            (Some(comma), None) if comma.may_be_thousands && delimiter != b';' => {
                Err(format!("{} may be a fraction or thousands; {advice}", comma.first).into())
            }
            _ => Ok(()),
        }
    }
}

/// A row for each index along the first axis.
pub fn write(tensor: &Tensor, delimiter: u8, out: &mut impl Write) -> Outcome<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
    let width = tensor.shape().iter().skip(1).product::<usize>();
    for start in (0..tensor.len()).step_by(width.max(1)) {
        writer.write_record((start..start + width).filter_map(|index| tensor.format(index)))?;
    }
    Ok(writer.flush()?)
}
