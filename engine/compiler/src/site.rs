//! Messages with holes for run-time values: what a failed check or a `println!` says.

use crate::guards::RacingAccess;
use crate::ir::{Check, Op, Type};
use crate::{Diagnostic, Span};
use std::fmt::{Binary, Debug, Display, LowerExp, LowerHex, Octal};

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub span: Span,
    pub parts: Vec<Part>,
    /// For the check of a race, whose one value is the element's flags.
    pub race: Option<RacingAccess>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Value(Type, Format),
}

/// What follows the colon in `{:>8.3}`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Format {
    fill: Option<char>,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// `?`, `e`, `x` and so on.
    pub style: Option<char>,
}

#[derive(Clone, Debug, Default)]
pub struct Sites(Vec<Site>);

impl Sites {
    pub(crate) fn add(&mut self, site: Site) -> u32 {
        self.0.push(site);
        self.0.len() as u32 - 1
    }

    /// Gives the number that the other's first site has here.
    pub(crate) fn append(&mut self, other: Sites) -> u32 {
        let first = self.0.len() as u32;
        self.0.extend(other.0);
        first
    }

    pub fn get(&self, number: u32) -> Option<&Site> {
        self.0.get(number as usize)
    }

    /// The text of an instruction that names a site.
    pub fn describe(&self, op: &Op, values: &[u64]) -> String {
        match op {
            Op::Check(Check { site: number, .. }) | Op::Print(number) | Op::Iteration(number) => {
                self.0[*number as usize].text(values)
            }
            _ => String::new(),
        }
    }
}

impl Site {
    pub(crate) const OUT_OF_BOUNDS: &str = "index out of bounds: the length is {} but the index is {}";

    pub(crate) fn is_bounds_check(&self) -> bool {
        matches!(self.parts.first(), Some(Part::Text(text)) if Self::OUT_OF_BOUNDS.split('{').next() == Some(text))
    }

    /// What a check makes sure of.
    pub(crate) fn subject(&self) -> &'static str {
        let opening = if let Some(Part::Text(text)) = self.parts.first() { text } else { "" };
        let starts_with = |starts: &[&str]| starts.iter().any(|start| opening.starts_with(start));
        if self.is_bounds_check() || starts_with(&["range end index", "slice index starts"]) {
            "within bounds"
        } else if starts_with(&["attempt to divide"]) {
            "a division that is defined"
        } else if starts_with(&["a parallel loop of", "the range "]) {
            "a loop that is short enough"
        } else {
            "an assertion"
        }
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.parts.iter().filter_map(|part| if let Part::Value(ty, _) = part { Some(*ty) } else { None })
    }

    /// What a check reports that has failed with these values.
    pub fn fault(&self, values: &[u64]) -> Diagnostic {
        match &self.race {
            Some(access) => access.fault(values[0] as u32),
            None => Diagnostic::fault(self.span, self.text(values)),
        }
    }

    pub fn text(&self, values: &[u64]) -> String {
        let mut values = values.iter();
        let mut write = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Value(ty, format) => format.apply(*ty, values.next().map_or(0, |bits| bits & ty.mask())),
        };
        self.parts.iter().map(&mut write).collect()
    }
}

impl Format {
    pub const DEBUG: Format = Format {
        fill: None,
        align: None,
        plus: false,
        alternate: false,
        zeros: false,
        width: 0,
        precision: None,
        style: Some('?'),
    };

    pub(crate) fn parse(mut spec: &str) -> Option<Format> {
        fn eat(spec: &mut &str, any_of: &str) -> Option<char> {
            let next = spec.chars().next().filter(|next| any_of.contains(*next))?;
            *spec = &spec[1..];
            Some(next)
        }
        fn number(spec: &mut &str) -> Option<usize> {
            let (digits, rest) = spec.split_at(spec.find(|c: char| !c.is_ascii_digit()).unwrap_or(spec.len()));
            let value = digits.parse::<u8>().ok()?;
            *spec = rest;
            Some(value.into())
        }
        let fill = spec.chars().next().filter(|_| spec.chars().nth(1).is_some_and(|next| "<^>".contains(next)));
        spec = &spec[fill.map_or(0, char::len_utf8)..];
        let spec = &mut spec;
        let format = Format {
            fill,
            align: eat(spec, "<^>"),
            plus: eat(spec, "+").is_some(),
            alternate: eat(spec, "#").is_some(),
            zeros: eat(spec, "0").is_some(),
            width: number(spec).unwrap_or(0),
            precision: if eat(spec, ".").is_some() { Some(number(spec)?) } else { None },
            style: eat(spec, "?eExXbo"),
        };
        (spec.is_empty() && !(format.alternate && format.style == Some('?'))).then_some(format)
    }

    fn apply(&self, ty: Type, bits: u64) -> String {
        let (prefix, digits) = match (self.style, ty) {
            (Some(radix @ ('x' | 'X' | 'b' | 'o')), _) => self.in_radix(radix, bits),
            (_, Type::Bool) => (String::new(), (bits != 0).to_string()),
            (_, Type::F32) => self.decimal(f32::from_bits(bits as u32)),
            (_, Type::F64) => self.decimal(f64::from_bits(bits)),
            _ => self.decimal(ty.integer(bits)),
        };
        let missing = self.width.saturating_sub(prefix.len() + digits.len());
        if self.zeros && ty != Type::Bool {
            return format!("{prefix}{}{digits}", "0".repeat(missing));
        }
        let before = match self.align.unwrap_or(if ty == Type::Bool { '<' } else { '>' }) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| self.fill.unwrap_or(' ').to_string().repeat(count);
        format!("{}{prefix}{digits}{}", fill(before), fill(missing - before))
    }

    fn decimal(&self, value: impl Display + Debug + LowerExp) -> (String, String) {
        let text = match (self.style, self.precision) {
            (Some('e' | 'E'), Some(precision)) => format!("{value:.precision$e}"),
            (Some('e' | 'E'), None) => format!("{value:e}"),
            (_, Some(precision)) => format!("{value:.precision$}"),
            (Some('?'), None) => format!("{value:?}"),
            _ => format!("{value}"),
        };
        let text = if self.style == Some('E') { text.replace('e', "E") } else { text };
        match text.strip_prefix('-') {
            Some(digits) => ("-".into(), digits.into()),
            None => (if self.plus && text != "NaN" { "+" } else { "" }.into(), text),
        }
    }

    fn in_radix(&self, radix: char, bits: impl LowerHex + Binary + Octal) -> (String, String) {
        let digits = match radix {
            'x' => format!("{bits:x}"),
            'X' => format!("{bits:x}").to_uppercase(),
            'b' => format!("{bits:b}"),
            _ => format!("{bits:o}"),
        };
        let base = if self.alternate { format!("0{}", radix.to_ascii_lowercase()) } else { String::new() };
        (format!("{}{base}", if self.plus { "+" } else { "" }), digits)
    }
}
