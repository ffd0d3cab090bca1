//! Generated text, with the place in the source that each of its lines comes from.

use crate::Span;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub text: String,
    pub lines: Vec<Span>,
}

impl Listing {
    pub fn line(&mut self, depth: usize, span: Span, text: &str) {
        self.text.extend(std::iter::repeat_n("    ", depth).chain([text, "\n"]));
        self.lines.push(span);
    }

    pub fn append(&mut self, other: Listing) {
        self.text += &other.text;
        self.lines.extend(other.lines);
    }
}
