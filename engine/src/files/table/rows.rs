//! Cuts a text into rows of cells.

use crate::files::Outcome;
use crate::files::numbers::{self, is_data};
use csv::StringRecord;

pub const SPACES: u8 = b' ';
/// Of several that do equally well, the first is taken.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', SPACES];
const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub struct Row {
    pub line: usize,
    /// Without a comment after the numbers, and without the empty ones at the end.
    pub cells: StringRecord,
    /// How many there are with the empty ones.
    pub written_cells: usize,
    /// The line of a row of empty cells that was skipped just before this one.
    pub empty_row_above: Option<usize>,
    /// R puts quotes around a row's label, and none around its numbers.
    pub starts_with_label: bool,
}

impl Row {
    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#') && !numbers::is_missing(&self.cells[0])
    }

    /// Whether it is a comment that may as well start with a spreadsheet's error, such as `#NV` or `#SPILL!`.
    pub fn may_start_with_error(&self, layout: &Layout) -> bool {
        if !self.is_comment() {
            return false;
        }
        let code = &self.cells[0][1..];
        let is_code = !code.is_empty() && !code.contains(char::is_lowercase) && numbers::parse(code).is_none();
        let is_row = match self.cells.len() {
            1 => code.contains(char::is_uppercase) && !code.contains(char::is_whitespace),
            _ => layout.delimiter != SPACES && self.cells.iter().skip(1).any(is_data),
        };
        is_code && is_row && self.cells.len() == layout.width && !code.starts_with(char::is_whitespace)
    }

    /// `""`, which is how pandas writes a missing value in a table of one column.
    pub fn is_lone_gap(&self) -> bool {
        self.cells == vec![""]
    }
}

fn line_breaks(text: &str) -> usize {
    text.matches(LINE_ENDS).count() - text.matches("\r\n").count()
}

fn cells_of(record: &StringRecord, delimiter: u8) -> StringRecord {
    if *record == vec![""] {
        return record.clone();
    }
    let mut cells: Vec<&str> = Vec::new();
    for cell in record.iter().map(|cell| cell.trim().trim_matches('"')) {
        let may_be_comment = |after: &str| delimiter == SPACES && !numbers::is_missing(cell) || after.starts_with(' ');
        match cell.split_once('#') {
            // Microsoft's C once wrote infinity as `1.#INF`.
            Some((before, _)) if numbers::parse(before.trim()).is_some() && !before.ends_with('.') => {
                cells.push(before.trim());
                break;
            }
            Some(("", after)) if may_be_comment(after) && cells.last().is_some_and(|last| is_data(last)) => break,
            _ if cell.is_empty() && delimiter == SPACES => {}
            _ => cells.push(cell),
        }
    }
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells.into()
}

/// Those that are not blank. With `SPACES`, the text must have no tabs.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Outcome<Row>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    let mut start = 0;
    let mut next_line = 1;
    let mut next_row = move || {
        let mut empty_row = None;
        while reader.read_record(&mut record)? {
            // The reader's own count of lines takes no notice of blank ones. It may stop between `\r` and `\n`.
            let end = text.len() - text[reader.position().byte() as usize..].trim_start_matches(LINE_ENDS).len();
            let read = &text[std::mem::replace(&mut start, end)..end];
            let written = read.trim_start_matches(LINE_ENDS);
            let line = next_line + line_breaks(&read[..read.len() - written.len()]);
            next_line += line_breaks(read);

            // The reader lets a stray quote swallow all the lines up to the next one.
            let is_closed = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            if record.iter().any(|cell| cell.contains(LINE_ENDS) && !is_closed(cell)) {
                return Err(format!("line {line} has a quote that is not closed where its cell ends").into());
            }
            let cells = cells_of(&record, delimiter);
            if cells.is_empty() && delimiter != SPACES && record.len() > 1 {
                empty_row = Some(line);
            } else if !cells.is_empty() {
                let starts_with_label = written.starts_with('"') && !written.trim_end().ends_with('"');
                return Ok(Some(Row {
                    line,
                    cells,
                    written_cells: record.len(),
                    empty_row_above: empty_row,
                    starts_with_label,
                }));
            }
        }
        Ok(None)
    };
    std::iter::from_fn(move || next_row().transpose())
}

pub struct Layout {
    pub delimiter: u8,
    /// In cells.
    pub width: usize,
}

impl Layout {
    /// From the last line that has a number. Its delimiter is the one that leaves the fewest other cells there.
    pub fn of(text: &str) -> Self {
        let of_line = |line: &str| {
            let reading = |delimiter: u8| {
                let line = if delimiter == SPACES { line.trim().replace('\t', " ") } else { line.into() };
                // Under a comma, a line with no delimiter is one cell, and `1,5` is two.
                let is_there = line.contains(char::from(delimiter)) || delimiter == b',';
                let row = rows(&line, delimiter).next()?.ok().filter(|row| is_there && !row.is_comment())?;
                let found = row
                    .cells
                    .iter()
                    .filter(|cell| numbers::parse(cell).is_some() || delimiter == b'\t' && numbers::is_spaced(cell))
                    .count();
                let others = row.cells.iter().filter(|cell| !cell.is_empty()).count() - found;
                (found > 0).then_some((others, Self { delimiter, width: row.cells.len() }))
            };
            DELIMITERS.into_iter().filter_map(reading).min_by_key(|(others, _)| *others).map(|(_, layout)| layout)
        };
        let layout = text.rsplit(LINE_ENDS).find_map(of_line).unwrap_or(Self { delimiter: b',', width: 1 });
        // Text that was lined up by hand has a tab in one line where another has spaces.
        let is_row_by_spaces = |line: &str| {
            let mut cells = line.split('#').next().unwrap_or(line).split_whitespace();
            !line.contains('\t') && cells.clone().count() == layout.width && cells.all(is_data)
        };
        let is_lined_up = layout.delimiter == b'\t' && layout.width > 1 && text.split(LINE_ENDS).any(is_row_by_spaces);
        if is_lined_up { Self { delimiter: SPACES, ..layout } } else { layout }
    }
}
