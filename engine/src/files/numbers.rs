//! Numbers as people and spreadsheets write them.

use super::Outcome;
use crate::tensor::DType;
use squall_compiler::input::Number;

/// What stands for a missing value.
const MISSING: &str = "na n.a. nd n.d. n/a null none - ? #n/a #value! #div/0! #ref! #num! #name? #null!";
/// From here on, `f64` lacks some integers.
const INEXACT: u128 = 1 << f64::MANTISSA_DIGITS;

/// A comma is a decimal mark here. Whether it can be is for the whole table to say.
pub fn parse(cell: &str) -> Option<Number> {
    if let Ok(whole) = cell.parse() {
        return Some(Number::Integer(whole));
    }
    float(cell).or_else(|| match cell.to_lowercase().as_str() {
        "true" => Some(Number::Integer(1)),
        "false" => Some(Number::Integer(0)),
        // A typographic minus, and Fortran's exponent.
        lower if lower.contains('−') => parse(&lower.replace('−', "-")),
        lower if lower.ends_with(',') => None,
        lower => float(&lower.replace(',', ".").replace('d', "e")),
    })
}

fn float(text: &str) -> Option<Number> {
    let double: f64 = text.parse().ok()?;
    if double.abs() < INEXACT as f64 || !text.contains(|letter: char| letter.is_ascii_digit()) {
        return Some(Number::Float(double, text.parse().ok()?));
    }
    whole(text).map(Number::Integer).or(double.is_finite().then_some(Number::Float(double, text.parse().ok()?)))
}

/// The integer that is written with a point or an exponent, as in `1.25e2`.
fn whole(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let after = after.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(after.len().try_into().ok()?)?;
    format!("{before}{after}").parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(zeros)?)
}

/// Whether it is a number with spaces between its thousands.
pub fn is_spaced(cell: &str) -> bool {
    let is_group = |group: &str| group.split(['.', ',']).next().is_some_and(|digits| digits.len() == 3);
    cell.split(' ').skip(1).all(is_group) && parse(&cell.replace(' ', "")).is_some()
}

/// Integers if all are written so, or if all are whole and `f64` would round one.
pub fn type_for(numbers: &[Number]) -> DType {
    let is_integer = |number: &Number| matches!(number, Number::Integer(_));
    let is_large = |number: &Number| matches!(number, Number::Integer(value) if value.unsigned_abs() > INEXACT);
    let needs_integers = numbers.iter().all(is_integer) || numbers.iter().any(is_large);
    let holds_all = |dtype: &DType| needs_integers && numbers.iter().all(|number| dtype.bits(*number).is_some());
    [DType::I64, DType::U64].into_iter().find(holds_all).unwrap_or(DType::F64)
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.split(' ').any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether the cell is meant as a number, and so is no heading: also a missing one, a fraction with a slip or a unit
/// after it, a hexadecimal one, and the stars that Fortran prints for one that does not fit.
pub fn is_data(cell: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let is_numeral = cell.contains(is_digit) && !cell.contains(|letter: char| letter.is_alphabetic() && letter != 'e');
    let unsigned = cell.trim_start_matches(['-', '+', '−']);
    let is_fraction = unsigned.starts_with(is_digit) && unsigned.trim_start_matches(is_digit).starts_with('.');
    let is_stars = cell.starts_with("***") && cell.bytes().all(|byte| byte == b'*');
    let is_faulty = is_numeral && !cell.starts_with('e') || is_fraction || is_stars || unsigned.starts_with("0x");
    is_faulty || is_missing(cell) || parse(cell).is_some()
}

/// The commas and the points within a table's numbers.
#[derive(Default)]
pub struct Marks {
    /// The first cell that has one, with its line.
    comma: Option<String>,
    point: Option<String>,
    /// Whether some comma cannot separate thousands.
    is_comma_decimal: bool,
}

impl Marks {
    pub fn see(&mut self, cell: &str, line: usize) {
        for (mark, first) in [(',', &mut self.comma), ('.', &mut self.point)] {
            if first.is_none() && cell.contains(mark) {
                *first = Some(format!("`{cell}` on line {line}"));
            }
        }
        if let Some((before, after)) = cell.trim_start_matches(['-', '+', '−']).split_once(',') {
            let is_group = after.len() == 3 && after.bytes().all(|byte| byte.is_ascii_digit());
            self.is_comma_decimal |= !is_group || !(1..=3).contains(&before.len()) || before.starts_with('0');
        }
    }

    /// Semicolons go with decimal commas, and other delimiters with points.
    pub fn check(&self, delimiter: u8) -> Outcome<()> {
        let advice = "save it with no separators of thousands, and one decimal mark";
        match (&self.comma, &self.point) {
            (Some(comma), Some(point)) => Err(format!("it has both {comma} and {point}; {advice}").into()),
            (Some(comma), None) if !self.is_comma_decimal && delimiter != b';' => {
                Err(format!("{comma} may be a fraction or thousands; {advice}").into())
            }
            _ => Ok(()),
        }
    }
}
