//! The structure of a module: its header, entries, declarations and statements.

use crate::decode::decode;
use crate::error::{Error, Line, Rejection};
use crate::lex::{Operand, Tokens};
use crate::memory::{MAX_VARIABLE_ALIGN, MAX_VARIABLE_BYTES};
use crate::program::{BlockRule, Guard, Instruction, Kernel, Op, Space};
use crate::scope::Scope;
use crate::types::{B32, B64, F32, F64, PRED, S32, S64, U32, U64};

const MAX_REGISTER_RANGE: u32 = 1 << 20;

pub fn kernels(source: &str) -> Result<Vec<Kernel>, Error> {
    if let Some(index) = source.lines().position(|line| !line.is_ascii()) {
        return Err(Error::Parse { line: Line::of(source, index + 1), rejection: Rejection::NotAscii });
    }
    let mut tokens = Tokens::new(source);
    module(&mut tokens).map_err(|rejection| Error::Parse { line: Line::of(source, tokens.line), rejection })
}

fn module(tokens: &mut Tokens) -> Result<Vec<Kernel>, Rejection> {
    header(tokens)?;
    let mut kernels: Vec<Kernel> = Vec::new();
    while !tokens.peek(0).is_empty() {
        let kernel = entry(tokens)?;
        if kernels.iter().any(|earlier| earlier.name == kernel.name) {
            tokens.line = kernel.line;
            return Err(Rejection::Redeclared(kernel.name));
        }
        kernels.push(kernel);
    }
    Ok(kernels)
}

fn header(tokens: &mut Tokens) -> Result<(), Rejection> {
    let is_number = |text: &str| text.parse::<u8>().is_ok();
    tokens.expect(".version")?;
    tokens.read("a version", |token| token.split_once('.').filter(|&(a, b)| is_number(a) && is_number(b)))?;
    tokens.expect(".target")?;
    tokens.read("a target", |token| {
        token.strip_prefix("sm_").filter(|rest| is_number(rest.strip_suffix(['a', 'f']).unwrap_or(rest)))
    })?;
    tokens.expect(".address_size")?;
    tokens.expect("64")
}

fn entry(tokens: &mut Tokens) -> Result<Kernel, Rejection> {
    tokens.expect(".visible")?;
    tokens.expect(".entry")?;
    let name = tokens.identifier()?.to_owned();
    let line = tokens.line;
    let mut scope = Scope::new();
    params(tokens, &mut scope)?;
    let block_rule = block_rule(tokens)?;
    let (code, lines) = body(tokens, &mut scope)?;
    let Scope { param_bytes, shared, local, initial_registers, .. } = scope;
    Ok(Kernel { name, line, param_bytes, block_rule, shared, local, initial_registers, code, lines })
}

fn params(tokens: &mut Tokens, scope: &mut Scope) -> Result<(), Rejection> {
    tokens.expect("(")?;
    if tokens.peek(0) != ")" {
        tokens.list(|tokens| {
            tokens.expect(".param")?;
            let ty = tokens.one_of_types("a parameter type", |ty| matches!(ty, U32 | S32 | U64 | S64 | F32 | F64))?;
            scope.declare_param(tokens.identifier()?, ty)
        })?;
    }
    tokens.expect(")")
}

fn block_rule(tokens: &mut Tokens) -> Result<Option<BlockRule>, Rejection> {
    let rule = if tokens.eat(".maxntid") {
        BlockRule::AtMost
    } else if tokens.eat(".reqntid") {
        BlockRule::Exactly
    } else {
        return Ok(None);
    };
    let mut extents = [1; 3];
    for (axis, extent) in extents.iter_mut().enumerate() {
        if axis == 0 || tokens.eat(",") {
            *extent = tokens.number("a positive extent", |extent| extent > 0)?;
        }
    }
    // A hint for the allocation of registers, which changes no result.
    if tokens.eat(".minnctapersm") {
        let _: u32 = tokens.number("a positive number of blocks", |blocks| blocks > 0)?;
    }
    Ok(Some(rule(extents)))
}

/// The instructions, and the line of each.
fn body(tokens: &mut Tokens, scope: &mut Scope) -> Result<(Vec<Instruction>, Vec<usize>), Rejection> {
    let (mut code, mut lines, mut branches) = (Vec::new(), Vec::new(), Vec::new());
    tokens.expect("{")?;
    while !tokens.eat("}") {
        if tokens.eat(".reg") {
            registers(tokens, scope)?;
        } else if tokens.eat(".shared") {
            variable(tokens, scope, Space::Shared)?;
        } else if tokens.eat(".local") {
            variable(tokens, scope, Space::Local)?;
        } else if tokens.peek(1) == ":" {
            scope.declare_label(tokens.identifier()?, code.len())?;
            tokens.expect(":")?;
        } else {
            let guard = guard(tokens, scope)?;
            let op = if tokens.eat("bra") || tokens.eat("bra.uni") {
                branches.push((code.len(), tokens.identifier()?));
                tokens.expect(";")?;
                Op::Branch { target: 0 }
            } else {
                operation(tokens, scope)?
            };
            code.push(Instruction { guard, op });
            lines.push(tokens.line);
        }
    }
    code.push(Instruction { guard: None, op: Op::Exit });
    lines.push(tokens.line);
    // Labels are the only names that may be used before they are declared.
    for (index, label) in branches {
        code[index].op = Op::Branch { target: scope.label(label).inspect_err(|_| tokens.line = lines[index])? };
    }
    Ok((code, lines))
}

fn registers(tokens: &mut Tokens, scope: &mut Scope) -> Result<(), Rejection> {
    let ty = tokens.one_of_types("a register type", |ty| matches!(ty, PRED | B32 | B64 | F32 | F64))?;
    tokens.list(|tokens| {
        let name = tokens.identifier()?;
        if !tokens.eat("<") {
            return scope.declare_register(name, ty);
        }
        let count = tokens.number("a register count", |count| count <= MAX_REGISTER_RANGE)?;
        tokens.expect(">")?;
        (0..count).try_for_each(|index| scope.declare_register(&format!("{name}{index}"), ty))
    })?;
    tokens.expect(";")
}

fn variable(tokens: &mut Tokens, scope: &mut Scope, space: Space) -> Result<(), Rejection> {
    tokens.expect(".align")?;
    let align = tokens.number("an alignment", |align| align.is_power_of_two() && align <= MAX_VARIABLE_ALIGN)?;
    tokens.expect(".b8")?;
    let name = tokens.identifier()?;
    tokens.expect("[")?;
    let bytes =
        tokens.number("a size that is neither zero nor huge", |bytes| (1..=MAX_VARIABLE_BYTES).contains(&bytes))?;
    tokens.expect("]")?;
    tokens.expect(";")?;
    scope.declare_variable(name, space, align, bytes)
}

fn guard(tokens: &mut Tokens, scope: &mut Scope) -> Result<Option<Guard>, Rejection> {
    if !tokens.eat("@") {
        return Ok(None);
    }
    let negated = tokens.eat("!");
    Ok(Some(Guard { predicate: scope.register(&Operand::Name(tokens.identifier()?), PRED)?, negated }))
}

fn operation(tokens: &mut Tokens, scope: &mut Scope) -> Result<Op, Rejection> {
    let opcode =
        tokens.read("a statement", |token| token.starts_with(|c: char| c.is_ascii_lowercase()).then_some(token))?;
    let operands = if tokens.peek(0) == ";" { Vec::new() } else { tokens.list(Tokens::operand)? };
    tokens.expect(";")?;
    decode(opcode, &operands, scope)
}
