//! `#[cfg]`, `#[cfg_attr]` and `cfg!`.
//!
//! Unless the source says otherwise, options are as in a release build with no flags. Those that describe the host have
//! no answer, since a kernel means the same everywhere.

use super::collect::Collector;
use crate::front::parse::name;
use crate::front::{Result, unsupported};
use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;

/// The stretches of a list between its commas.
fn split(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
    tokens.split(is_comma).filter(|part| !part.is_empty()).map(<[_]>::to_vec).collect()
}

impl Collector<'_> {
    /// Applies and removes a node's conditions, and tells whether it stays. One with no answer stays, but is refused.
    pub(super) fn keeps(&mut self, attributes: &mut Vec<syn::Attribute>) -> bool {
        let mut position = 0;
        while let Some(attribute) = attributes.get(position) {
            let word = attribute.path().get_ident().map(name).filter(|word| word == "cfg" || word == "cfg_attr");
            let (Some(word), syn::Meta::List(list)) = (word, &attribute.meta) else {
                position += 1;
                continue;
            };
            let mut parts = split(list.tokens.clone()).into_iter();
            let holds = self.holds(&parts.next().unwrap_or_default(), self.span(attribute));
            let attribute = attributes.remove(position);
            match holds {
                Ok(false) if word == "cfg" => return false,
                Ok(false) => {}
                Ok(true) => {
                    let metas = parts.filter_map(|part| syn::parse2(part.into_iter().collect()).ok());
                    attributes
                        .splice(position..position, metas.map(|meta| syn::Attribute { meta, ..attribute.clone() }));
                }
                Err(error) => self.refuse(error),
            }
        }
        true
    }

    pub(super) fn condition(&mut self, call: &syn::Macro) -> Result<bool> {
        self.holds(&split(call.tokens.clone()).concat(), self.span(call))
    }

    fn holds(&mut self, predicate: &[TokenTree], span: crate::Span) -> Result<bool> {
        let malformed =
            || unsupported(span, "this condition", "write `feature = \"…\"`, `test`, `all`, `any` or `not`");
        let Some((TokenTree::Ident(word), rest)) = predicate.split_first() else { return Err(malformed()) };
        let word = name(word);
        let option = match rest {
            [TokenTree::Group(list)] => {
                let answers: Vec<_> = split(list.stream()).iter().map(|part| self.holds(part, span)).collect();
                // One answer can settle a list in which others are unknown.
                let settled_by = |wanted: bool| match answers.iter().any(|answer| answer.as_ref().ok() == Some(&wanted))
                {
                    true => Ok(wanted),
                    false => answers.iter().find(|answer| answer.is_err()).cloned().unwrap_or(Ok(!wanted)),
                };
                return match (word.as_str(), &answers[..]) {
                    ("all", _) => settled_by(false),
                    ("any", _) => settled_by(true),
                    ("not", [answer]) => answer.clone().map(|holds| !holds),
                    _ => Err(malformed()),
                };
            }
            [] if word == "true" || word == "false" => return Ok(word == "true"),
            [] => word.clone(),
            [TokenTree::Punct(_), value] => {
                let value = <syn::LitStr as syn::parse::Parse>::parse.parse2(value.clone().into());
                format!("{word} = {:?}", value.map_err(|_| malformed())?.value())
            }
            _ => return Err(malformed()),
        };
        match (self.files.option(&option), word.as_str()) {
            (_, "target_pointer_width") => Ok(option.ends_with("\"64\"")),
            (_, "target_endian") => Ok(option.ends_with("\"little\"")),
            (Some(holds), _) => Ok(holds),
            (None, word) if word.starts_with("target_") || ["unix", "windows", "panic"].contains(&word) => {
                Err(unsupported(span, &format!("`cfg({option})`, which depends on the host"), "branch on a `const`"))
            }
            (None, _) => Ok(false),
        }
    }
}
