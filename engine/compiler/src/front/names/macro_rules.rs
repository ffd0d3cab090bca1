//! Macros by example.
//!
//! For hygiene, each name that comes from a macro's body gets a mark of its expansion. Variables and labels are told
//! apart by their marks, and all other names ignore them.

use super::MacroId;
use crate::front::Error;
use crate::front::parse::{self, name};
use proc_macro2::{Delimiter, Group, Ident, Literal, Spacing, TokenStream, TokenTree};
use rustc_hash::FxHashMap;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};

const OPERATORS: [&str; 24] = [
    "<<=", ">>=", "...", "..=", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "^=", "&=", "|=", "<<", ">>", "..",
];

pub struct Macro {
    pub name: String,
    rules: Vec<Rule>,
    pub refusal: Option<Error>,
}

struct Rule {
    matcher: Vec<Piece>,
    body: Vec<Piece>,
}

/// One token as rustc sees it: an operator or a lifetime is several token trees.
type Token = Vec<TokenTree>;

enum Piece {
    Token(Token),
    Group(Group, Vec<Piece>),
    /// In a matcher, with its kind of fragment.
    Variable(Ident, String),
    Repetition {
        pieces: Vec<Piece>,
        separator: Option<Token>,
        operator: char,
    },
}

#[derive(Clone)]
enum Capture {
    One(TokenStream),
    Repeated(Vec<Captures>),
}

type Captures = FxHashMap<String, Capture>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("no rule of this macro matches these arguments")]
    NoRule,
    #[error("the macro repeats `${0}` another number of times than it was matched")]
    Repetition(String),
    #[error("macros expand to more than the limit of {} tokens", crate::limits::MACRO_TOKENS)]
    TooLarge,
}

impl Macro {
    pub fn parse(name: String, definition: TokenStream) -> syn::Result<Self> {
        let rules = |input: ParseStream| {
            let mut rules = Vec::new();
            while !input.is_empty() {
                let matcher = pieces(&input.parse::<Group>()?, true)?;
                input.parse::<syn::Token![=>]>()?;
                rules.push(Rule { matcher, body: pieces(&input.parse::<Group>()?, false)? });
                input.parse::<Option<syn::Token![;]>>()?;
            }
            Ok(rules)
        };
        Ok(Self { name, rules: rules.parse2(definition)?, refusal: None })
    }

    pub fn refused(name: String, error: Error) -> Self {
        Self { name, rules: Vec::new(), refusal: Some(error) }
    }

    /// `budget` counts down the tokens that are read and written.
    pub fn expand(&self, args: TokenStream, mark: Mark, budget: &mut usize) -> Result<TokenStream, Failure> {
        for rule in &self.rules {
            let mut captures = Captures::default();
            if matches_all(&rule.matcher, args.clone(), &mut captures, budget) {
                let mut writer = Writer { mark: parse::mark(mark.definition.0, mark.expansion), budget };
                return writer.write(&rule.body, &[&captures]);
            }
        }
        Err(if *budget == 0 { Failure::TooLarge } else { Failure::NoRule })
    }
}

pub struct Mark {
    pub definition: MacroId,
    pub expansion: usize,
}

fn token(input: ParseStream) -> syn::Result<Token> {
    let mut token = vec![input.parse::<TokenTree>()?];
    let mut text = String::new();
    while let Some(TokenTree::Punct(last)) = token.last() {
        text.push(last.as_char());
        let goes_on = |next: char| OPERATORS.contains(&format!("{text}{next}").as_str());
        let is_joined =
            last.spacing() == Spacing::Joint && input.cursor().punct().is_some_and(|(next, _)| goes_on(next.as_char()));
        if !is_joined && text != "'" {
            break;
        }
        token.push(input.parse()?);
    }
    Ok(token)
}

fn text(token: &Token) -> String {
    let part = |tree: &TokenTree| match tree {
        TokenTree::Ident(word) => name(word),
        TokenTree::Group(_) => "()".into(),
        other => other.to_string(),
    };
    token.iter().map(part).collect()
}

fn pieces(group: &Group, is_matcher: bool) -> syn::Result<Vec<Piece>> {
    let piece = |input: ParseStream| {
        let first = token(input)?;
        let next = input.cursor().token_tree().map(|(tree, _)| tree).filter(|_| text(&first) == "$");
        Ok(match (next, &first[..]) {
            (Some(TokenTree::Ident(variable)), _) => {
                token(input)?;
                if variable == "crate" {
                    return Ok(Piece::Token(vec![variable.into()]));
                }
                let kind = || input.parse::<syn::Token![:]>().and_then(|_| token(input)).map(|kind| text(&kind));
                Piece::Variable(variable, if is_matcher { kind()? } else { String::new() })
            }
            (Some(TokenTree::Group(repeated)), _) => {
                token(input)?;
                let is_operator = |token: &Token| matches!(text(token).as_str(), "*" | "+" | "?");
                let after = token(input)?;
                let (separator, operator) =
                    if is_operator(&after) { (None, after) } else { (Some(after), token(input)?) };
                let operator = text(&operator).chars().next().filter(|_| is_operator(&operator));
                let operator = operator.ok_or_else(|| input.error("expected `*`, `+` or `?`"))?;
                Piece::Repetition { pieces: pieces(&repeated, is_matcher)?, separator, operator }
            }
            (_, [TokenTree::Group(group)]) => Piece::Group(group.clone(), pieces(group, is_matcher)?),
            _ => Piece::Token(first),
        })
    };
    let all = |input: ParseStream| std::iter::from_fn(|| (!input.is_empty()).then(|| piece(input))).collect();
    all.parse2(group.stream())
}

fn matches_all(pieces: &[Piece], tokens: TokenStream, captures: &mut Captures, budget: &mut usize) -> bool {
    let all =
        |input: ParseStream| matches(pieces, input, true, captures, budget).ok_or_else(|| input.error("no match"));
    all.parse2(tokens).is_ok()
}

/// With `to_end`, nothing may be left over.
fn matches(
    pieces: &[Piece],
    input: ParseStream,
    to_end: bool,
    captures: &mut Captures,
    budget: &mut usize,
) -> Option<()> {
    for (position, piece) in pieces.iter().enumerate() {
        *budget = budget.checked_sub(1)?;
        match piece {
            Piece::Token(wanted) => (text(&token(input).ok()?) == text(wanted)).then_some(())?,
            Piece::Group(wanted, inside) => {
                let TokenTree::Group(group) = input.parse().ok()? else { return None };
                let is_match =
                    group.delimiter() == wanted.delimiter() && matches_all(inside, group.stream(), captures, budget);
                is_match.then_some(())?
            }
            Piece::Variable(variable, kind) => {
                captures.insert(variable.to_string(), Capture::One(fragment(kind, input)?));
            }
            Piece::Repetition { pieces: repeated, separator, operator } => {
                let mut ends = vec![input.fork()];
                let mut rounds = Vec::new();
                while *operator != '?' || rounds.is_empty() {
                    let ahead = ends.last()?.fork();
                    let separator = separator.as_ref().filter(|_| !rounds.is_empty());
                    let mut round = Captures::default();
                    if separator.is_some_and(|wanted| !token(&ahead).is_ok_and(|found| text(&found) == text(wanted)))
                        || matches(repeated, &ahead, false, &mut round, budget).is_none()
                        || ahead.cursor() == ends.last()?.cursor()
                    {
                        break;
                    }
                    ends.push(ahead);
                    rounds.push(round);
                }
                // What follows may start as a round does, so the most rounds that let it match are taken.
                let least = usize::from(*operator == '+');
                let rest = &pieces[position + 1..];
                let count = (least..ends.len())
                    .rev()
                    .find(|count| matches(rest, &ends[*count], to_end, captures, budget).is_some())?;
                input.advance_to(&ends[count]);
                rounds.truncate(count);
                for variable in variables(repeated) {
                    let own = |round: &Captures| {
                        round.get_key_value(&variable).map(|(key, value)| (key.clone(), value.clone()))
                    };
                    let rounds = rounds.iter().map(|round| own(round).into_iter().collect()).collect();
                    captures.insert(variable.clone(), Capture::Repeated(rounds));
                }
                return Some(());
            }
        }
    }
    (!to_end || input.is_empty()).then_some(())
}

fn variables(pieces: &[Piece]) -> Vec<String> {
    let of = |piece: &Piece| match piece {
        Piece::Token(_) => Vec::new(),
        Piece::Variable(variable, _) => vec![variable.to_string()],
        Piece::Group(_, pieces) | Piece::Repetition { pieces, .. } => variables(pieces),
    };
    pieces.iter().flat_map(of).collect()
}

fn fragment(kind: &str, input: ParseStream) -> Option<TokenStream> {
    let mut cursor = input.cursor();
    let parsed = match kind {
        "tt" => token(input).is_ok(),
        "ident" => matches!(input.parse(), Ok(TokenTree::Ident(word)) if word != "_"),
        "lifetime" => input.parse::<syn::Lifetime>().is_ok(),
        "literal" => input.parse::<syn::Lit>().is_ok(),
        "expr" | "expr_2021" => !input.peek(syn::Token![let]) && input.parse::<syn::Expr>().is_ok(),
        "ty" => input.parse::<syn::Type>().is_ok(),
        "path" => input.parse::<syn::Path>().is_ok(),
        "pat" => syn::Pat::parse_multi_with_leading_vert(input).is_ok(),
        "pat_param" => syn::Pat::parse_single(input).is_ok(),
        "block" => input.parse::<syn::Block>().is_ok(),
        "item" => input.parse::<syn::Item>().is_ok(),
        "meta" => input.parse::<syn::Meta>().is_ok(),
        "vis" => input.parse::<syn::Visibility>().is_ok(),
        "stmt" => statement(input).is_ok(),
        _ => false,
    };
    let mut trees = Vec::new();
    while parsed && cursor < input.cursor() {
        let (tree, next) = cursor.token_tree()?;
        trees.push(tree);
        cursor = next;
    }
    // An invisible group keeps the precedence inside it.
    if matches!(kind, "expr" | "expr_2021" | "ty" | "pat" | "literal") && parsed {
        let span = trees.first()?.span().join(trees.last()?.span());
        let mut group = Group::new(Delimiter::None, trees.into_iter().collect());
        group.set_span(span.unwrap_or(group.span()));
        return Some(TokenTree::Group(group).into());
    }
    parsed.then(|| trees.into_iter().collect())
}

/// A statement without its semicolon.
fn statement(input: ParseStream) -> syn::Result<()> {
    if input.parse::<Option<syn::Token![let]>>()?.is_none() {
        let is_item = input.fork().parse::<syn::Item>().is_ok_and(|item| !matches!(item, syn::Item::Macro(_)));
        return if is_item { input.parse::<syn::Item>().map(drop) } else { input.parse::<syn::Expr>().map(drop) };
    }
    syn::Pat::parse_single(input)?;
    if input.parse::<Option<syn::Token![:]>>()?.is_some() {
        input.parse::<syn::Type>()?;
    }
    if input.parse::<Option<syn::Token![=]>>()?.is_some() {
        input.parse::<syn::Expr>()?;
    }
    Ok(())
}

struct Writer<'w> {
    mark: String,
    budget: &'w mut usize,
}

impl Writer<'_> {
    /// `rounds` holds the captures of the whole match, and then those of each repetition around the pieces.
    fn write(&mut self, pieces: &[Piece], rounds: &[&Captures]) -> Result<TokenStream, Failure> {
        let captured = |variable: &str| rounds.iter().rev().find_map(|captures| captures.get(variable));
        let mut output = TokenStream::new();
        for piece in pieces {
            self.spend(1)?;
            match piece {
                Piece::Token(token) => output.extend(self.marked(token)),
                Piece::Group(original, inside) => {
                    let mut group = Group::new(original.delimiter(), self.write(inside, rounds)?);
                    group.set_span(original.span());
                    output.extend([TokenTree::Group(group)]);
                }
                Piece::Variable(variable, _) => match captured(&variable.to_string()) {
                    Some(Capture::One(tokens)) => {
                        self.spend(size(tokens.clone()))?;
                        output.extend(tokens.clone());
                    }
                    Some(Capture::Repeated(_)) => return Err(Failure::Repetition(name(variable))),
                    // It belongs to a macro that this one defines.
                    None => {
                        let dollar = proc_macro2::Punct::new('$', Spacing::Alone);
                        output.extend(self.marked(&vec![dollar.into(), variable.clone().into()]));
                    }
                },
                Piece::Repetition { pieces, separator, .. } => {
                    let variables = variables(pieces);
                    let repeated = variables.iter().filter_map(|variable| match captured(variable) {
                        Some(Capture::Repeated(each)) => Some(each),
                        _ => None,
                    });
                    let repeated: Vec<_> = repeated.collect();
                    let count = repeated.first().map(|each| each.len());
                    let count = count.filter(|count| repeated.iter().all(|each| each.len() == *count));
                    for round in 0..count.ok_or_else(|| Failure::Repetition(variables.join("`, `$")))? {
                        output.extend(separator.iter().filter(|_| round > 0).flat_map(|token| self.marked(token)));
                        let inner: Vec<_> =
                            rounds.iter().copied().chain(repeated.iter().map(|each| &each[round])).collect();
                        output.extend(self.write(pieces, &inner)?);
                    }
                }
            }
        }
        Ok(output)
    }

    fn spend(&mut self, tokens: usize) -> Result<(), Failure> {
        *self.budget = self.budget.saturating_sub(tokens);
        if *self.budget == 0 { Err(Failure::TooLarge) } else { Ok(()) }
    }

    fn marked(&self, token: &Token) -> Token {
        let mark = |tree: &TokenTree| match tree {
            TokenTree::Ident(word) if !parse::is_keyword(&word.to_string()) => {
                Ident::new(&format!("{}{}", parse::marked_name(word), self.mark), word.span()).into()
            }
            // A format may name variables, so it takes the mark as a suffix.
            TokenTree::Literal(literal) if is_format(literal) => {
                let mut marked: Literal = format!("{literal}_{}", self.mark).parse().unwrap_or(literal.clone());
                marked.set_span(literal.span());
                marked.into()
            }
            _ => tree.clone(),
        };
        let mut marked: Token = token.iter().map(mark).collect();
        // What follows an operator in the output is no part of it.
        if let Some(TokenTree::Punct(last)) = marked.last_mut() {
            let span = last.span();
            *last = proc_macro2::Punct::new(last.as_char(), Spacing::Alone);
            last.set_span(span);
        }
        marked
    }
}

fn is_format(literal: &Literal) -> bool {
    let text = literal.to_string();
    text.starts_with(['"', 'r']) && text.contains('{')
}

fn size(tokens: TokenStream) -> usize {
    tokens.into_iter().map(|tree| if let TokenTree::Group(group) = tree { 1 + size(group.stream()) } else { 1 }).sum()
}
