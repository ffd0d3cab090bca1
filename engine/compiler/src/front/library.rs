//! The code in the kernel language that ships with the compiler: the part of `std` that kernels can use, the prelude, the
//! operators, and the routines, which stand in for operations that a target lacks.

use super::lower::lower_routine;
use super::names::{Def, Files, Items, Namespace, Path, wrap_bodies};
use super::scalars::Scalar;
use super::{Front, Result};
use crate::ir::{Function, Type};
use std::cell::LazyCell;

macro_rules! files {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name)))),*]
    };
}

pub(super) const LIBRARY: Embedded = Embedded(files!("library":
    "lib.rs" "adapters.rs" "adapters_by_position.rs" "adapters_with_state.rs" "arrays.rs" "compare.rs" "convert.rs"
    "driving.rs" "erfc.rs" "floats.rs" "half.rs" "hashing.rs" "integer_wrappers.rs" "integers.rs" "iterator.rs"
    "option.rs" "overloading.rs" "prelude.rs" "ranges.rs" "slice_iterators.rs" "slice_splitting.rs" "slices.rs"
    "sorting.rs" "sources.rs" "std.rs" "text.rs" "totals.rs" "unavailable.rs" "wide.rs"
));
const ROUTINES: Embedded = Embedded(files!("routines":
    "lib.rs" "bits.rs" "wide_integers.rs" "soft_f64.rs" "exact.rs" "polynomials.rs" "exponentials.rs" "trigonometry.rs"
));

/// Files by their names, the root first.
pub(super) struct Embedded(&'static [(&'static str, &'static str)]);

fn parsed(text: &str) -> Result<syn::File> {
    let tokens = wrap_bodies(text.parse().expect("the built-in source is made of tokens"));
    Ok(syn::parse2(tokens)
        .unwrap_or_else(|error| panic!("{error} at {:?} of the built-in source", error.span().start())))
}

impl Files for Embedded {
    fn number(&self) -> u32 {
        0
    }

    fn is_library(&self) -> bool {
        true
    }

    fn root(&self) -> Result<syn::File> {
        parsed(self.0[0].1)
    }

    fn root_stem(&self) -> String {
        "lib".into()
    }

    fn module(&self, path: &str) -> Option<Result<syn::File>> {
        let found = |files: &[(&str, &'static str)], name: &str| {
            files.iter().find(|(own, _)| *own == name).map(|(_, text)| *text)
        };
        let text = match path.rsplit_once('/') {
            None if path == "operators_root.rs" => {
                let module =
                    |(name, _): &(&str, &str)| format!("#[path = \"ops/{name}\"] mod {name}; pub use self::{name}::*;");
                let modules: String = squall_operators::SOURCES.iter().map(module).collect();
                return Some(parsed(&format!("use squall::prelude::*; {modules}")));
            }
            None => found(self.0, path),
            Some(("ops", name)) => found(squall_operators::SOURCES, name),
            Some((_, name)) => found(squall_prelude::COMMON, name),
        };
        text.map(parsed)
    }

    fn option(&self, _: &str) -> Option<bool> {
        None
    }
}

fn with_crate(mut items: Items, files: &Embedded) -> Items {
    items.add_crate(files).expect("the built-in source has a root");
    items
}

// `syn`'s trees cannot cross threads, so each thread that compiles keeps its own.
thread_local! {
    static ITEMS: LazyCell<Items> = LazyCell::new(|| with_crate(Items::default(), &LIBRARY));
    static ROUTINES_FRONT: LazyCell<Front> = LazyCell::new(|| Front { items: with_crate(items(), &ROUTINES), ..Front::default() });
}

pub(super) fn items() -> Items {
    ITEMS.with(|items| (**items).clone())
}

/// Lowers the routine `source`, at these types if it is generic, and calls the result `name`.
pub fn routine(source: &str, types: &[Type], name: &str) -> Option<Function> {
    ROUTINES_FRONT.with(|front| {
        let path = Path { words: vec!["self".into(), source.into()], ..Path::default() };
        let Def::Function(id) = front.items.resolve(front.items.root, &path, Namespace::Value).ok()?.def else {
            return None;
        };
        let count = front.items[id].syntax.generics.params.len();
        let generics = types[..count].iter().map(|ty| Scalar::from(*ty).into()).collect();
        Some(
            lower_routine(front, id, generics, name)
                .unwrap_or_else(|error| panic!("the routine `{source}` is faulty: {error:?}")),
        )
    })
}

/// The errors in the library's own functions, which a kernel would otherwise meet only by calling them.
pub fn faults() -> Vec<String> {
    crate::limits::with_deep_stack(|| {
        ROUTINES_FRONT.with(|front| {
            let functions = (0..)
                .map(super::names::FunctionId)
                .zip(&front.items.tables.functions)
                .filter(|(_, item)| item.has_block);
            let errors = functions
                .filter_map(|(id, item)| Some((&item.head.name, front.body(id, crate::Span::default()).err()?)));
            errors
                .flat_map(|(name, error)| error.0.into_iter().map(move |error| format!("{name}: {}", error.message)))
                .collect()
        })
    })
}
