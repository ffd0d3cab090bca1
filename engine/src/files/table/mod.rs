//! CSV, TSV and columns of text: rows of numbers, under any title and headings. `docs/files.md` states the rules.

mod head;
mod pick;
mod rows;

use super::numbers::{self, Marks};
use super::{Outcome, Problem};
use crate::tensor::Tensor;
use head::{Head, is_remark};
use pick::Pick;
use rows::{Layout, Row, SPACES, rows};
use squall_compiler::input::Number;
use std::borrow::Cow;
use std::io::Write;

pub fn read(text: &str, part: Option<&str>) -> Outcome<Tensor> {
    let layout = Layout::of(text);
    let text = if layout.delimiter == SPACES { Cow::Owned(text.replace('\t', " ")) } else { Cow::Borrowed(text) };
    let start = || rows(&text, layout.delimiter);
    let mut rows = start();
    let picked = part.map(|part| Vec::from_iter(part.split(',').map(str::trim)));
    let head = match &picked {
        None => Head::find(&mut rows, &layout)?,
        Some(picked) => match Pick::of(picked, &layout, start)? {
            Pick::Numbers(numbers) => Head::numbered(&mut rows, &layout, &numbers),
            Pick::Headings(names) => Head::named(&mut rows, &layout, &names),
        }
        .map_err(|Problem(cause)| {
            format!("{cause}{}", Head::find(&mut start(), &layout).map(|head| head.listed()).unwrap_or_default())
        })?,
    };
    let choices = head.listed();
    let Head { first_row, columns, width, width_line, short_headings, .. } = head;
    // Other delimiters than spaces keep each cell under its heading, so text at a row's end may be left out.
    let fewest_cells = if part.is_some() && layout.delimiter != SPACES { 0 } else { width };

    let mut numbers = Vec::new();
    let mut marks = Marks::default();
    for row in std::iter::once(Ok(first_row)).chain(rows) {
        let row = row?;
        let Row { line, cells, .. } = &row;
        if let Some(line) = row.empty_row_above {
            return Err(
                format!("line {line} has only empty cells; delete it, or write `NaN` for a missing value").into()
            );
        }
        if row.may_start_with_error(&layout) || row.is_comment() && !columns.contains(&0) && !is_remark(&row, width) {
            return Err(format!("line {line} may be a row or a comment; start a comment with `# `").into());
        }
        if row.is_comment() || width > 1 && row.is_lone_gap() {
            continue;
        }
        if !(fewest_cells..=width).contains(&cells.len()) {
            let is_by_spaces = part.is_some() && layout.delimiter == SPACES;
            let advice = if is_by_spaces { "; put quotes around a heading or a cell that holds a space" } else { "" };
            return Err(
                format!("line {line} has {} cells, and line {width_line} has {width}{advice}", cells.len()).into()
            );
        }
        for column in &columns {
            let cell = cells.get(*column).unwrap_or_default();
            let advice = "write `NaN` for a missing value, or pick the columns that you need, by heading or by number";
            let problem = || format!("line {line}, column {}: `{cell}` is not a number; {advice}{choices}", column + 1);
            numbers.push(numbers::parse(cell).ok_or_else(problem)?);
            marks.see(cell, *line);
        }
    }
    marks.check(layout.delimiter)?;
    if let Some(line) = short_headings
        && (part.is_some() || numbers.iter().step_by(width).all(|number| matches!(number, Number::Integer(_))))
    {
        return Err(format!(
            "line {line} has one cell fewer than the rows, so their first number may be a label, or the part before a \
             decimal comma; head every column, use decimal points, or leave a blank line under a title"
        )
        .into());
    }
    let shape = [numbers.len() / columns.len().max(1), columns.len()];
    let shape = &shape[..if columns.len() == 1 { 1 } else { 2 }];
    Ok(Tensor::from_numbers(numbers::type_for(&numbers), shape, |index| numbers[index])?)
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
