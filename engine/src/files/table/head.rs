//! Where a table's numbers start, and which of its columns are read.

use super::rows::{Layout, Row, SPACES};
use crate::files::Outcome;
use crate::files::numbers::is_data;

pub struct Head {
    pub first_row: Row,
    pub columns: Vec<usize>,
    /// The cells of a whole row, and the line that has so many.
    pub width: usize,
    pub width_line: usize,
    /// The line of headings that are one fewer than the columns, where nothing shows what the first column is.
    pub short_headings: Option<usize>,
    /// The line of the headings, if it has any.
    pub headings_line: Option<usize>,
    headings: Vec<String>,
}

/// An error lists no more headings than this.
const MOST_LISTED: usize = 24;

/// As pandas heads an array: nothing over the labels, and then 0, 1, 2 and so on.
fn numbers_columns(row: &Row) -> bool {
    row.cells[0].is_empty() && (0..).zip(row.cells.iter().skip(1)).all(|(number, cell)| cell.parse() == Ok(number))
}

impl Head {
    /// For all the columns. Data starts at the first row that begins with a number, or is of full width and has one.
    pub fn find(rows: &mut impl Iterator<Item = Outcome<Row>>, layout: &Layout) -> Outcome<Self> {
        let has_data = |row: &Row| {
            let telling_cells = if row.cells.len() == layout.width { layout.width } else { 1 };
            row.cells.iter().filter(|cell| !cell.is_empty()).take(telling_cells).any(is_data)
        };
        Ok(Self::find_by(rows, layout, has_data)?.ok_or("it holds no numbers")?)
    }

    /// For the columns with these numbers, which count from 1, as errors do. Data starts where one of them has a number.
    pub fn numbered(
        rows: &mut impl Iterator<Item = Outcome<Row>>,
        layout: &Layout,
        numbers: &[usize],
    ) -> Outcome<Self> {
        if let Some(number) = numbers.iter().find(|number| !(1..=layout.width).contains(number)) {
            return Err(format!("it has no column {number}; they count from 1 to {}", layout.width).into());
        }
        let columns: Vec<_> = numbers.iter().map(|number| number - 1).collect();
        let has_data = |row: &Row| {
            columns.iter().filter_map(|column| row.cells.get(*column)).any(|cell| !cell.is_empty() && is_data(cell))
        };
        let head = Self::find_by(rows, layout, has_data)?.ok_or(format!("column {} holds no numbers", numbers[0]))?;
        // Only commas can have cut a number in two, and so moved the columns.
        let short_headings = head.short_headings.filter(|_| layout.delimiter == b',');
        Ok(Self { columns, short_headings, ..head })
    }

    fn find_by(
        rows: &mut impl Iterator<Item = Outcome<Row>>,
        layout: &Layout,
        has_data: impl Fn(&Row) -> bool,
    ) -> Outcome<Option<Self>> {
        let mut above: Vec<Row> = Vec::new();
        for row in rows {
            let row = row?;
            if row.may_start_with_error(layout) && (layout.width > 1 || !above.is_empty()) {
                return Self::below(&above, row, layout).map(Some);
            }
            if row.is_comment() || row.is_lone_gap() && layout.width > 1 {
                continue;
            }
            if row.is_lone_gap() || has_data(&row) && !(above.is_empty() && numbers_columns(&row)) {
                return Self::below(&above, row, layout).map(Some);
            }
            above.push(row);
        }
        Ok(None)
    }

    fn below(above: &[Row], mut first_row: Row, layout: &Layout) -> Outcome<Self> {
        // An empty cell under a heading is a missing value, even at a row's end.
        let headed = above.last().filter(|_| layout.delimiter != SPACES).map_or(0, |row| row.cells.len());
        (first_row.cells.len()..headed.min(first_row.written_cells)).for_each(|_| first_row.cells.push_field(""));
        let width = first_row.cells.len();
        // A title is told from headings by its width, or by a blank line after it.
        let is_headings_over_words =
            |[upper, lower]: &&[Row; 2]| upper.cells.len() == width && lower.line == upper.line + 1;
        if let Some([upper, lower]) = above.array_windows().find(is_headings_over_words) {
            let (upper, lower) = (upper.line, lower.line);
            return Err(format!(
                "line {lower} has no number, and may be headings or a row under those of line {upper}; write `NaN` for \
                 a missing value, or start a line that is no data with `#`"
            )
            .into());
        }
        let headings = above.last();
        // A spreadsheet writes the blank line under a title as a row of empty cells.
        first_row.empty_row_above.take_if(|_| headings.is_none_or(|row| row.cells.len() < width));
        let has_empty_corner = headings.is_some_and(|row| row.cells.len() == width && row.cells[0].is_empty());
        let short_headings = headings.filter(|row| row.cells.len() + 1 == width);
        let is_labelled = has_empty_corner || short_headings.is_some() && first_row.starts_with_label;
        let short_headings =
            short_headings.map(|row| row.line).filter(|line| !is_labelled && line + 1 == first_row.line);
        let columns = (usize::from(is_labelled)..width).collect();
        let headings = headings.filter(|row| row.cells.len() + 1 >= width);
        let headings_line = headings.map(|row| row.line);
        let headings = headings.iter().flat_map(|row| &row.cells).map(String::from).collect();
        Ok(Self { columns, width, width_line: first_row.line, short_headings, first_row, headings_line, headings })
    }

    /// The headings, for the end of an error.
    pub fn listed(&self) -> String {
        let named = self.headings.iter().filter(|heading| !heading.is_empty());
        let listed: Vec<_> = named.take(MOST_LISTED).map(|heading| format!("`{heading}`")).collect();
        let rest = if self.headings.len() > MOST_LISTED { " and more" } else { "" };
        if listed.is_empty() { String::new() } else { format!("; its headings are {}{rest}", listed.join(", ")) }
    }

    /// For the columns with these headings. Every row under those is data.
    pub fn named(rows: &mut impl Iterator<Item = Outcome<Row>>, layout: &Layout, names: &[&str]) -> Outcome<Self> {
        let mut hint = None;
        while let Some(row) = rows.next().transpose()? {
            let mut headings: Vec<_> = row.cells.iter().collect();
            if row.is_comment() {
                // As NumPy writes headings.
                headings[0] = headings[0][1..].trim();
                headings.retain(|heading| !heading.is_empty() || layout.delimiter != SPACES);
            }
            if let Some(missing) = names.iter().find(|name| !headings.contains(name)) {
                // `t` and `T` are often two quantities, so one never stands in for the other.
                let alike = headings.iter().find(|heading| heading.eq_ignore_ascii_case(missing));
                hint = hint.or(alike.map(|heading| format!("; line {} has `{heading}`, and capitals count", row.line)));
                continue;
            }
            let is_data = |row: &Outcome<Row>| !row.as_ref().is_ok_and(|row| is_remark(row, headings.len()));
            let Some(first_row) = rows.find(is_data).transpose()? else { break };
            if first_row.starts_with_label && first_row.cells.len() == headings.len() + 1 {
                headings.insert(0, "");
            }
            let position = |name: &&str| match headings.iter().filter(|heading| *heading == name).count() {
                1 => Ok(headings.iter().position(|heading| heading == name).unwrap_or_default()),
                count => Err(format!("line {} has the heading `{name}` {count} times; rename the others", row.line)),
            };
            let columns = names.iter().map(position).collect::<Result<_, _>>()?;
            let headings: Vec<_> = headings.into_iter().map(String::from).collect();
            let width = headings.len();
            return Ok(Self {
                first_row,
                columns,
                width,
                width_line: row.line,
                short_headings: None,
                headings_line: Some(row.line),
                headings,
            });
        }
        let hint = hint.unwrap_or_default();
        Err(format!("no row of headings has `{}`, with numbers below{hint}", names.join("` and `")).into())
    }
}

/// A comment, unless it may be a row whose first cell is a name such as `#12`.
pub fn is_remark(row: &Row, width: usize) -> bool {
    let is_name = |cell: &str| cell[1..].starts_with(|letter: char| !letter.is_whitespace());
    row.is_comment() && !(width > 1 && row.cells.len() == width && is_name(&row.cells[0]))
}
