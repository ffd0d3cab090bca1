//! The bodies of the library's functions are parsed only when a kernel reaches them. There are thousands, and every
//! thread that compiles would otherwise wait for them all.

use super::collect::{Collector, Site};
use super::*;
use crate::front::parse::name;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::VisitMut;

pub struct Unparsed {
    pub(super) macros: Rc<Vec<MacroId>>,
    pub(super) block: syn::Block,
}

/// Puts the body of each function among these items into a call of a macro, which `syn` does not look into.
pub fn wrap_bodies(items: TokenStream) -> TokenStream {
    let mut keyword = None;
    let wrap = |token: TokenTree| match token {
        TokenTree::Ident(word) => {
            keyword = keyword.or(["fn", "impl", "trait", "mod"].into_iter().find(|keyword| word == keyword));
            word.into()
        }
        TokenTree::Punct(mark) if mark.as_char() == ';' => {
            keyword = None;
            mark.into()
        }
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => match keyword.take() {
            Some("fn") => Group::new(Delimiter::Brace, quote::quote!(unparsed! #group)).into(),
            Some(_) => Group::new(Delimiter::Brace, wrap_bodies(into_stream(group))).into(),
            None => group.into(),
        },
        other => other,
    };
    items.into_iter().map(wrap).collect()
}

/// With the group gone, its tokens can be moved and need not be copied.
fn into_stream(group: Group) -> TokenStream {
    group.stream()
}

impl Items {
    pub fn block_of(&self, id: FunctionId) -> &Result<syn::Block> {
        self[id].block.get_or_init(|| {
            let Unparsed { macros, block } =
                self[id].unparsed.as_ref().expect("only a function with a body is asked for it");
            let mut block = block.clone();
            if let [syn::Stmt::Macro(call)] = &block.stmts[..]
                && call.mac.path.get_ident().is_some_and(|word| name(word) == "unparsed")
            {
                block.stmts = call.mac.parse_body_with(syn::Block::parse_within).expect("the library parses");
            }
            // These bodies hold no items, so their macros are all that they need.
            let tables = Tables { macros: self.tables.macros.clone(), ..Tables::default() };
            let mut items = Items { tables, ..Items::default() };
            let mut collector = Collector::new(
                &mut items,
                &crate::front::library::LIBRARY,
                Site { macros: macros.clone(), ..Site::default() },
            );
            collector.visit_block_mut(&mut block);
            collector.unless_refused(block)
        })
    }
}
