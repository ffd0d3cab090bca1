//! Whether a list of columns means their headings or their numbers.

use super::head::Head;
use super::rows::{Layout, Row};
use crate::files::Outcome;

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
        let Ok(by_number) = Head::find(&mut rows(), layout) else { return Ok(headings) };
        let first_data = by_number.first_row.line;
        let are_columns = numbers.iter().all(|number| (1..=by_number.width).contains(number));
        match Head::named(&mut rows(), layout, picked).map(|head| head.width_line) {
            Ok(line) if line < first_data || !are_columns => Ok(headings),
            Ok(line) if line == first_data => {
                let column = picked[0];
                Err(format!(
                    "line {line} may be headings or data; write `@{column}` for the column of that number, or \
                     `\"{column}\"` for the one with that heading"
                )
                .into())
            }
            _ => Ok(Self::Numbers(numbers)),
        }
    }
}
