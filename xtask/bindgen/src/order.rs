//! Puts a module's functions in the order of their names, and drops those.
//!
//! gzip finds repeats only within 32 KiB. With the instances of each generic function side by side, the page's module is
//! some 7% smaller to download.

use anyhow::Result;
use std::collections::HashMap;
use std::convert::Infallible;
use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, FunctionSectionReader, KnownCustom, Name, Parser, Payload, TypeRef,
};

type Outcome<T> = Result<T, Error<Infallible>>;

struct Order {
    /// Imports come first, and keep their indices.
    imported: u32,
    /// For each new position among the module's own functions, the old one.
    old_positions: Vec<usize>,
    new_positions: HashMap<usize, u32>,
}

pub fn by_name(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut imported = 0;
    let mut sizes = Vec::new();
    let mut names = HashMap::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => sizes.push(body.range().len()),
            Payload::CustomSection(section) => names.extend(function_names(&section)?),
            _ => {}
        }
    }
    let mut old_positions = Vec::from_iter(0..sizes.len());
    old_positions.sort_by_cached_key(|position| {
        let name = names.get(&(imported + *position as u32)).copied().unwrap_or_default();
        // The hash at the end tells instances apart.
        (name.rsplit_once("::h").map_or(name, |(path, _)| path), sizes[*position])
    });
    let new_positions = old_positions.iter().copied().zip(0..).collect();
    let mut module = Module::new();
    Order { imported, old_positions, new_positions }.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

fn function_names<'w>(section: &CustomSectionReader<'w>) -> Result<HashMap<u32, &'w str>> {
    let mut names = HashMap::new();
    let KnownCustom::Name(subsections) = section.as_known() else { return Ok(names) };
    for subsection in subsections {
        if let Name::Function(functions) = subsection? {
            for naming in functions {
                let naming = naming?;
                names.insert(naming.index, naming.name);
            }
        }
    }
    Ok(names)
}

impl Reencode for Order {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Outcome<u32> {
        Ok(old
            .checked_sub(self.imported)
            .map_or(old, |position| self.imported + self.new_positions[&(position as usize)]))
    }

    fn parse_function_section(&mut self, functions: &mut FunctionSection, old: FunctionSectionReader) -> Outcome<()> {
        let types = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.old_positions.iter().for_each(|position| _ = functions.function(types[*position]));
        Ok(())
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, old: CodeSectionReader) -> Outcome<()> {
        let bodies = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        let in_order = self.old_positions.clone();
        in_order.into_iter().try_for_each(|position| self.parse_function_body(code, bodies[position].clone()))
    }

    fn parse_custom_section(&mut self, module: &mut Module, section: CustomSectionReader) -> Outcome<()> {
        if section.name() == "name" { Ok(()) } else { utils::parse_custom_section(self, module, section) }
    }
}
