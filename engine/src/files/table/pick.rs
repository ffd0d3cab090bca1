//! Whether a list of columns means their headings or their numbers.

use super::head::Head;
use super::rows::{Layout, Row};
use crate::files::Outcome;
use crate::files::numbers::is_data;

pub enum Pick<'p> {
    Headings(Vec<&'p str>),
    /// Counting from 1.
    Numbers(Vec<usize>),
}

impl<'p> Pick<'p> {
    /// `@2` is a number and `"2"` a heading. A plain `2` is whichever of them the table has.
    pub fn of<R: Iterator<Item = Outcome<Row>>>(
        picked: &[&'p str],
        layout: &Layout,
        rows: impl Fn() -> R,
    ) -> Outcome<Self> {
        let numbers = |prefix: &str| -> Option<Vec<usize>> {
            picked.iter().map(|column| column.strip_prefix(prefix)?.parse().ok()).collect()
        };
        if let Some(numbers) = numbers("@") {
            return Ok(Self::Numbers(numbers));
        }
        let headings = Self::Headings(picked.iter().map(|column| column.trim_matches('"')).collect());
        let Some(numbers) = numbers("") else { return Ok(headings) };
        let Ok(head) = Head::find(&mut rows(), layout) else { return Ok(Self::Numbers(numbers)) };
        let could_be_columns = numbers.iter().all(|number| *number <= layout.width);
        let is_unheaded = head.headings_line.is_none();
        let doubtful_line = match Head::named(&mut rows(), layout, picked).map(|named| named.width_line) {
            Ok(line) if Some(line) == head.headings_line => return Ok(headings),
            Ok(line) if line <= head.first_row.line && !could_be_columns => return Ok(headings),
            Ok(line) if line <= head.first_row.line && is_unheaded => line,
            _ if is_unheaded && looks_like_years(&head.first_row) => head.first_row.line,
            _ => return Ok(Self::Numbers(numbers)),
        };
        Err(format!(
            "line {doubtful_line} may hold headings. If so, pick by those, in quotes if they are numbers, as in `\"2\"`; if \
             not, write each column's number after an `@`, as in `@2`"
        )
        .into())
    }
}

/// Text and then whole numbers that rise, as in `country,2019,2020`.
fn looks_like_years(row: &Row) -> bool {
    let years: Option<Vec<u64>> = row.cells.iter().skip(1).map(|cell| cell.parse().ok()).collect();
    !is_data(&row.cells[0]) && years.is_some_and(|years| years.is_sorted_by(|a, b| a < b))
}
