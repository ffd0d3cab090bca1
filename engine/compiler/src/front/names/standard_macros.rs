//! The macros of `std`. Their arguments are parsed here, so that macros and items within them are seen. The checker then
//! finds a call whose function is the macro.

use super::collect::Collector;
use crate::front::parse::name;
use crate::front::{Result, unsupported};
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

const WITH_ARGUMENTS: [&str; 15] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "panic",
    "unreachable",
    "todo",
    "unimplemented",
    "print",
    "println",
    "eprint",
    "eprintln",
    "builtin",
];

/// The macro that a call stands for.
pub fn standard_macro(call: &syn::ExprCall) -> Option<String> {
    let syn::Expr::Macro(function) = &*call.func else { return None };
    function.mac.path.segments.last().map(|last| name(&last.ident))
}

impl Collector<'_> {
    pub(super) fn standard(&mut self, call: &syn::Macro) -> Result<syn::Expr> {
        let words: Vec<_> = call.path.segments.iter().map(|segment| name(&segment.ident)).collect();
        let span = self.span(call);
        let word = match &words[..] {
            [word] => word.as_str(),
            [owner, word] if owner == "std" || owner == "core" => word.as_str(),
            _ => "",
        };
        let place = call.delimiter.span().join();
        let args = match word {
            "cfg" => {
                return Ok(syn::Expr::Lit(literal(syn::Lit::Bool(syn::LitBool::new(self.condition(call)?, place)))));
            }
            "stringify" => return Ok(syn::Expr::Lit(literal(syn::Lit::Str(syn::LitStr::new(&words_of(call), place))))),
            "matches" => {
                return call
                    .parse_body_with(|input: ParseStream| matches(input, place))
                    .map_err(|error| self.malformed(error));
            }
            "vec" => call.parse_body_with(vec),
            _ if WITH_ARGUMENTS.contains(&word) && (word != "builtin" || self.is_library()) => {
                call.parse_body_with(Punctuated::parse_terminated)
            }
            _ => {
                let help =
                    "the macros are your own `macro_rules!`, `assert!`, `panic!`, `println!`, `matches!` and their kin";
                return Err(unsupported(span, &format!("`{}!`", words.join("::")), help));
            }
        };
        let function =
            syn::ExprMacro { attrs: Vec::new(), mac: syn::Macro { tokens: TokenStream::new(), ..call.clone() } };
        Ok(syn::Expr::Call(syn::ExprCall {
            attrs: Vec::new(),
            func: Box::new(syn::Expr::Macro(function)),
            paren_token: syn::token::Paren(place),
            args: args.map_err(|error| self.malformed(error))?,
        }))
    }
}

fn literal(lit: syn::Lit) -> syn::ExprLit {
    syn::ExprLit { attrs: Vec::new(), lit }
}

fn words_of(call: &syn::Macro) -> String {
    call.tokens.to_string().split(' ').map(crate::front::parse::unmarked).collect::<Vec<_>>().join(" ")
}

/// Gives one argument, which is an array.
fn vec(input: ParseStream) -> syn::Result<Punctuated<syn::Expr, syn::Token![,]>> {
    let span = input.span();
    let items: TokenStream = input.parse()?;
    Ok([syn::parse2::<syn::Expr>(quote_spanned!(span=> [#items]))?].into_iter().collect())
}

fn matches(input: ParseStream, span: proc_macro2::Span) -> syn::Result<syn::Expr> {
    let value: syn::Expr = input.parse()?;
    input.parse::<syn::Token![,]>()?;
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<syn::Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?.into_iter();
    input.parse::<Option<syn::Token![,]>>()?;
    syn::parse2(quote_spanned!(span=> match (#value) { #pattern #(if #guard)* => true, _ => false }))
}
