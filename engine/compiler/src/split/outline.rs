//! Makes a kernel of each parallel loop of the host's function, and a buffer of each variable on the device.

use crate::analysis::{Definition, Definitions};
use crate::ir::*;
use crate::{Buffer, Code, Diagnostic, Kernel, Program, Sites, limits};
use rustc_hash::FxHashMap;

pub fn kernels(
    mut host: Function,
    on_device: &[Memory],
    mut buffers: Vec<Buffer>,
    sites: Sites,
) -> Result<Program, Diagnostic> {
    place_variables(&mut host, on_device, &mut buffers);
    let mut kernels: Vec<Kernel> = Vec::new();
    let definitions = Definitions::of(&host);
    host.rebuild(|b, insts| launch_each(b, insts, &definitions, &mut kernels));
    host.stage = Stage::Host;
    host.verify("outlining");
    for kernel in &mut kernels {
        check_local_memory(kernel)?;
        for (memory, info) in kernel.function.clone().memories() {
            let buffer = match &info.space {
                Space::Table(bytes) => Buffer::Table(bytes.clone()),
                Space::Argument(position) => Buffer::Param(*position as usize),
                _ => continue,
            };
            if !buffers.contains(&buffer) {
                buffers.push(buffer.clone());
            }
            // A table keeps its contents in sight, so that an index that becomes constant still folds.
            if let (Buffer::Param(_), Some(number)) = (&buffer, buffers.iter().position(|known| *known == buffer)) {
                kernel.function.memory_mut(memory).space = Space::Buffer(number as u32);
            }
        }
    }
    Ok(Program { host, linked_hosts: Vec::new(), kernels, buffers, sites, warnings: Vec::new() })
}

/// Scalars share one buffer, which spares bindings and readbacks; an array that is indexed gets its own.
fn place_variables(host: &mut Function, on_device: &[Memory], buffers: &mut Vec<Buffer>) {
    let indexed = host.indexed_memories();
    let mut offsets = FxHashMap::default();
    let mut bytes = 0;
    for &memory in on_device {
        let info = host.memory_mut(memory);
        if indexed.contains(&memory) {
            info.space = Space::Buffer(buffers.len() as u32);
            buffers.push(Buffer::Variables { bytes: info.bytes });
        } else {
            offsets.insert(memory, bytes);
            bytes += info.bytes.next_multiple_of(8);
        }
    }
    if offsets.is_empty() {
        return;
    }
    let scalars = host.new_memory("scalars", Space::Buffer(buffers.len() as u32), bytes);
    buffers.push(Buffer::Variables { bytes });
    host.rewrite(|b, mut inst| {
        if let Some((memory, ty)) = inst.op.access()
            && let Some(offset) = offsets.get(&memory)
        {
            inst.args[0] = b.calc_int(Calc::Add, inst.args[0], offset / ty.size());
            inst.op.memory_mut().into_iter().for_each(|memory| *memory = scalars);
        }
        b.push(inst);
    });
}

fn launch_each(b: &mut Builder, insts: Vec<Inst>, definitions: &Definitions, kernels: &mut Vec<Kernel>) {
    for mut inst in insts {
        let Op::Parallel(_, origin) = &inst.op else {
            b.rebuild_regions(&mut inst, |b, insts| launch_each(b, insts, definitions, kernels));
            b.push(inst);
            continue;
        };
        let name = origin.name.clone();
        let span = inst.span;
        // Extents are arguments of their own, even when constant or used by the body too.
        let extent_params: Values = inst.args.iter().map(|_| b.new_named(Type::U32, "extent")).collect();
        let extents = std::mem::replace(&mut inst.args, extent_params);
        pass_as_words(b, &mut inst, definitions);
        let params: Values = inst.inputs().into_iter().filter(|value| b.constant(*value).is_none()).collect();

        let mut kernel = Builder::new(Function::new(&name, Stage::Kernel));
        let copies: Values = params.iter().map(|param| kernel.new_value(b.ty(*param))).collect();
        for (copy, name) in copies.iter().zip(&params).filter_map(|(copy, param)| Some((*copy, b.name_of(*param)?))) {
            kernel.suggest_name(copy, name);
        }
        let args = [&extents[..], &params[extents.len()..]].concat();
        kernel.splice(Some(b), &Region { params, insts: vec![inst], yields: Values::new() }, &copies);
        let function = kernel.finish(&copies, &[]);
        function.verify("outlining");
        b.span = span;
        b.effect(Op::Launch(kernels.len() as u32), &args);
        kernels.push(function.into());
    }
}

/// Passes a narrower integer as 32 bits, so that every argument is whole words. So too a wider one that was made from
/// 32 bits, as a length is, since the kernel then knows its range.
fn pass_as_words(b: &mut Builder, grid: &mut Inst, definitions: &Definitions) {
    for input in grid.inputs() {
        let ty = b.ty(input);
        let word = match definitions.get(input) {
            _ if b.constant(input).is_some() => continue,
            _ if ty.size() < 4 => b.cast(input, if ty.is_signed() { Type::I32 } else { Type::U32 }),
            Some(Definition::Calc(Calc::Cast, from)) if ty.is_wide_integer() && b.ty(from[0]) == Type::U32 => from[0],
            _ => continue,
        };
        b.open();
        let restored = if ty == Type::Bool { b.calc_int(Calc::Ne, word, 0) } else { b.cast(word, ty) };
        if let Some(name) = b.name_of(word).or(b.name_of(input)).cloned() {
            [word, restored].into_iter().for_each(|value| b.suggest_name(value, &name));
        }
        grid.walk_mut(&mut |inst| inst.args.iter_mut().filter(|arg| **arg == input).for_each(|arg| *arg = restored));
        let body = &mut grid.regions[0].insts;
        body.splice(0..0, b.close(&[], &[]).insts);
    }
}

fn check_local_memory(kernel: &Kernel) -> Result<(), Diagnostic> {
    let variables =
        kernel.function.memories().filter(|(_, info)| matches!(info.space, Space::Local | Space::Workgroup));
    let bytes: u64 = variables.map(|(_, info)| u64::from(info.bytes)).filter(|bytes| *bytes > 8).sum();
    if bytes <= limits::LOCAL_BYTES {
        return Ok(());
    }
    let message = format!("this needs {bytes} bytes of local arrays, over the limit of {}", limits::LOCAL_BYTES);
    Err(Diagnostic::new(Code::Limit, kernel.grid().span(), message)
        .help("have a `#[graph]` pass in a `vec!` to work in"))
}
