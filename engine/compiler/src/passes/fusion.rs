//! Makes one kernel of several whose footprints fuse, and keeps in registers what one hands to the next.

use super::TIDY;
use crate::analysis::{BlockPlace, Polynomials, read_memories};
use crate::ir::*;
use crate::{Kernel, limits};
use rustc_hash::{FxHashMap, FxHashSet};

/// The kernel takes one extent, and then each part's own arguments. `private` are the buffers that nothing else reads.
pub fn fuse(parts: &[&Kernel], private: &[u32]) -> Kernel {
    limits::with_deep_stack(|| {
        let mut function = concatenate(parts);
        function.verify("fusion");
        forward_stores(&mut function);
        drop_unread_stores(&mut function, private);
        TIDY.run(&mut function);
        Kernel { function, choices: parts[0].choices }
    })
}

fn concatenate(parts: &[&Kernel]) -> Function {
    let names: Vec<_> = parts.iter().map(|part| &*part.function.name).collect();
    let mut b = Builder::new(Function::new(&names.join("_"), Stage::Widened));
    let extent = b.new_named(Type::U32, "extent");
    let index = b.new_value(Type::U32);
    let mut params = vec![extent];
    let mut body = Vec::new();
    for Kernel { function, .. } in parts {
        let copy = |param: &Value| b.new_named(function.ty(*param), function.name_of(*param).map_or("", |name| name));
        let args: Vec<_> = function.body.params.iter().map(copy).collect();
        b.open();
        b.splice(Some(function), &function.body, &args);
        let copied = b.close(&[], &[]).insts;
        let iteration = b.extend_to_grid(copied).regions.remove(0);
        b.replace(iteration.params[0], index);
        body.extend(iteration.insts);
        params.extend(args);
    }
    let region = b.region(&[index], |b| b.rewrite(body, &mut share_buffers));
    let first_grid = parts[0].grid().inst;
    b.span = first_grid.span;
    b.emit(first_grid.op.clone(), &[extent], &[], vec![region]);
    b.finish(&params, &[])
}

/// Each part has brought its own memory for a buffer.
fn share_buffers(b: &mut Builder, mut inst: Inst) {
    if let Some(memory) = inst.op.memory_mut()
        && let Space::Buffer(number) = b.memory(*memory).space
    {
        *memory = b.buffer("", number);
    }
    b.push(inst);
}

/// A scalar in the block of a memory that belongs to the iteration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    memory: Memory,
    ty: Type,
    in_block: BlockPlace,
}

impl Place {
    /// Two places in blocks of one size are the same or apart, which their offsets tell. Any others may overlap.
    fn may_overlap_partly(&self, other: &Place) -> bool {
        let block_bytes = |place: &Place| place.in_block.size * place.ty.size();
        self.memory == other.memory && block_bytes(self) != block_bytes(other)
    }
}

/// What the iteration has stored in a place.
struct Stored {
    value: Value,
    /// The position of the store, if nothing has read it from memory.
    unread_at: Option<usize>,
}

#[derive(Default)]
struct Forwarding {
    /// The positions in the grid's body of stores that another overwrites unread.
    overwritten: FxHashSet<usize>,
    /// For the result of a load, the value that has just been stored there.
    forwarded: FxHashMap<Value, Value>,
}

impl Forwarding {
    fn of(function: &Function) -> Self {
        let polynomials = Polynomials::of(function);
        let body = function.grid().body;
        let place_of = |inst: &Inst| {
            let (memory, ty) = inst.op.access()?;
            let in_block = polynomials.get(function, inst.args[0]).place_in_block(body.params[0])?;
            Some(Place { memory, ty, in_block })
        };
        let mut found = Self::default();
        let mut stored = FxHashMap::<Place, Stored>::default();
        for (position, inst) in body.insts.iter().enumerate() {
            if let (Op::Store(..), Some(place)) = (&inst.op, place_of(inst)) {
                stored.retain(|other, _| !other.may_overlap_partly(&place));
                let previous = stored.insert(place, Stored { value: inst.args[1], unread_at: Some(position) });
                found.overwritten.extend(previous.and_then(|previous| previous.unread_at));
                continue;
            }
            inst.walk(&mut |inner| stored.retain(|place, _| inner.op.written() != Some(place.memory)));
            inst.walk(&mut |inner| match place_of(inner).and_then(|place| stored.get(&place)) {
                Some(known) if matches!(inner.op, Op::Load(..)) => {
                    found.forwarded.insert(inner.results[0], known.value);
                }
                _ => {
                    let read = stored.iter_mut().filter(|(place, _)| inner.op.read() == Some(place.memory));
                    read.for_each(|(_, known)| known.unread_at = None);
                }
            });
        }
        found
    }
}

/// Has a load take what the iteration has just stored, and drops a store that another overwrites unread.
fn forward_stores(function: &mut Function) {
    let Forwarding { overwritten, forwarded } = Forwarding::of(function);
    function.rebuild_grid(|b, mut grid| {
        let mut positions = 0..;
        grid.regions[0].insts.retain(|_| !positions.next().is_some_and(|position| overwritten.contains(&position)));
        b.rewrite(vec![grid], &mut |b, inst| match inst.results.first().and_then(|result| forwarded.get(result)) {
            // A float is hidden, so that a product in one task does not fuse with a sum in the next and change it.
            Some(value) if b.ty(*value).is_float() => {
                b.push(Inst { op: Op::Calc(Calc::Opaque), args: [b.resolve(*value)][..].into(), ..inst });
            }
            Some(value) => b.replace(inst.results[0], b.resolve(*value)),
            None => b.push(inst),
        });
    });
}

fn drop_unread_stores(function: &mut Function, private: &[u32]) {
    let read = read_memories(function);
    function.rewrite(|b, inst| {
        let is_private = |memory| matches!(b.memory(memory).space, Space::Buffer(number) if private.contains(&number));
        if !inst.op.written().is_some_and(|memory| is_private(memory) && !read.contains(&memory)) {
            b.push(inst);
        }
    });
}
