//! The instructions. Each variant lists its `[arguments]` and, where it has them, its regions. `stage` says where in the
//! pipeline each may stand.

use super::{Calc, Derivative, Memory, Type};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Calc(Calc),
    /// `[arguments…]` of a pure routine.
    Call(Arc<str>),

    /// Begins the life of a variable, whose contents are unspecified.
    Declare(Memory),
    /// `[index]`. Every index is a `u32` that counts in units of the type accessed, and is in bounds unless a check has failed.
    Load(Memory, Type),
    /// `[index, value]`
    Store(Memory, Type),
    /// `[index, operands…]`, giving the old value.
    Atomic(Memory, Type, Atomic),
    /// `[constant index, value]`. Combines the value into the element, which shows it once the parallel loop ends.
    Reduce(Memory, Type, Calc),
    /// `[index, operands…]`. Combines each operand in turn into the element. Where a parallel loop does nothing else to
    /// the memory, and with one operation, its iterations may update one element. `guards` sees to that, and leaves
    /// only those that the CPU does lane by lane.
    Update(Memory, Type, Calc),
    /// `[index]`. A load of a flag that a parallel loop reduces into, which only decides whether an `||` or an `&&` goes
    /// on. It may give what the flag held at any time so far.
    Peek(Memory, Type),
    /// `[index]`. A load by a whole workgroup, which gives all its lanes the same value.
    Broadcast(Memory, Type),

    /// `[condition, values…]`. Fails the run unless the condition holds.
    Check(Check),
    /// `[values…]`. The number is that of a `Site`.
    Print(u32),
    /// `[values…]`: what the user calls the current iteration, for the report of a race.
    Iteration(u32),
    /// In constants only: `[left, right]` of an operation that must not overflow.
    NoOverflow(Calc),

    /// `[condition]`, with two regions that yield the results.
    If,
    /// `[start, end, initial values…]`. The region takes the index and the carried values, and yields the next.
    For(Order),
    /// `[initial values…]`. The region takes the carried values, yields the next, and holds one `While`.
    Loop,
    /// `[condition, results…]`. Unless the condition holds, ends the loop whose region it stands in.
    While,
    /// `[extents…]`, outermost first. The region takes indices from zero. With no extents it runs once.
    Parallel(Level, Arc<Origin>),

    /// Its region is a call, and yields its float if it has one. The results are that, and in forward mode its tangent.
    Derivative(Arc<Derivative>),
    /// `[length, start in units of 1, 2, 4 and 8 bytes]`. In the next `Derivative`, the second memory stands for that part
    /// of the first.
    View(Memory, Memory),
    /// `[value, (argument, partial derivative)…]`. It is the value, but a derivative passes by the pairs.
    Derived,

    /// Host only: the number of elements in a buffer, as a `u32`.
    Len(Memory),
    /// Host only: `[elements]` of so many bytes each.
    Allocate(Memory, u32),
    /// Host only.
    Swap(Memory, Memory),
    /// Host only: `[index]`. Waits for the device, and reads an element from it.
    Readback(Memory, Type),
    /// Host only: `[arguments…]` of a kernel, its extents first.
    Launch(u32),

    /// For the CPU: a number that no other running chunk has. Those with one number run in order.
    Part,

    /// After scheduling: where the thread or lane is.
    Builtin(Builtin),
    /// For LLVM: `[first, advance]`. A load at their sum, which does not wrap.
    LoadAdvanced(Memory, Type),
    /// For the CPU: `[index, count]`. Each lane copies so many elements, from its index on, into its column of the last
    /// memory, which has a row of all the lanes for each element. The count is the same in all, and at most a cache line.
    ReadRows(Memory, Type, Memory),
    /// For the CPU: `[index, count]`, the other way round.
    WriteRows(Memory, Type, Memory),
    /// For the CPU: the low 32 bits of a buffer's address.
    Address(Memory),
    /// For the CPU: `[condition]`. Unless it holds, the rest of this vector's stores go through the caches.
    MayStream,
    /// After scheduling for the CPU: the caller reads the variable once the function has returned.
    Export(Memory),
    /// After scheduling for a GPU. With `true`, it orders accesses to buffers too.
    Barrier(bool),
    /// After scheduling for a GPU: `[value, distance]`, giving the value of the thread whose number in the
    /// subgroup differs in the bits of `distance`.
    ShuffleXor,
    /// For PTX: `[left words…, right words…, four sums]`, giving the next sums. A whole warp multiplies 16 rows by 8
    /// columns, of which each thread has the parts that `mma` assigns to it.
    MultiplyMatrices(Factors),
    /// After scheduling for a GPU: ends the thread.
    Exit,
    /// `[index]`, giving up to four elements that start so many past it. On a GPU they are aligned, and for WGSL four.
    LoadRun(Memory, Type, i32),
    /// `[index, values…]`
    StoreRun(Memory, Type, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// The number of the `Site` with its message, which the copies of an unrolled check share.
    pub site: u32,
    pub id: CheckId,
}

/// Tells a check from all others of its function, wherever a pass moves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CheckId(pub(super) u32);

/// What a tensor core takes of each row and column at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factors {
    EightHalves,
    SixteenHalves,
    EightTf32,
}

impl Factors {
    pub const ALL: [Self; 3] = [Self::EightHalves, Self::SixteenHalves, Self::EightTf32];

    pub fn name(self) -> &'static str {
        ["8_f16", "16_f16", "8_tf32"][self as usize]
    }

    /// How many words a thread holds of one row or column.
    pub fn words(self) -> u32 {
        if self == Self::EightHalves { 1 } else { 2 }
    }
}

/// The order in which the iterations of a `For` may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Sequential,
    /// It is a parallel loop of the source that is not part of a grid. Its iterations must not race, and whatever they
    /// hand on to each other is a reduction.
    Any,
}

/// The user's kernel that a parallel loop comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub name: String,
    pub rounding: Rounding,
    /// `#[kernel(unchecked_races)]`
    pub ignores_races: bool,
    /// Tells the calls of one kernel apart.
    pub call: usize,
}

/// How far floats may depart from what rustc computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// Nothing is fused or reassociated.
    Exact,
    #[default]
    Usual,
    /// A GPU's own `f32` functions are used.
    Fast,
    /// Tensor cores may sum products of `f32`s, whose factors they round to 11 bits.
    Tf32,
}

impl Rounding {
    pub const OPTIONS: [(&str, Rounding); 3] =
        [("exact", Self::Exact), ("fast_math", Self::Fast), ("tf32", Self::Tf32)];

    /// The one that an option of `#[kernel]` asks for.
    pub fn from_option(option: &str) -> Option<Self> {
        Self::OPTIONS.into_iter().find_map(|(name, rounding)| (name == option).then_some(rounding))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Grid,
    Workgroups,
    Lanes,
    /// For the CPU: one vector of so many lanes. Its extent, from one up to that number, says how many are active.
    Vector(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Swap,
    /// `[expected, new]`, compared on the bits.
    CompareSwap,
    Update(Calc),
    /// For PTX: the sum of `f32`s, with subnormals flushed to zero.
    FlushingAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The thread's number in its workgroup, or the lane's in its vector.
    Lane,
    /// The workgroup's place along an axis; axis 0 is innermost.
    Group(u8),
    Groups(u8),
    Subgroup,
    SubgroupLane,
    SubgroupSize,
    /// How many the workgroup has.
    Subgroups,
}

impl Op {
    /// The memory whose contents the instruction touches, and the type of the access.
    pub fn access(&self) -> Option<(Memory, Type)> {
        match *self {
            Op::Load(memory, ty)
            | Op::Store(memory, ty)
            | Op::Atomic(memory, ty, _)
            | Op::Reduce(memory, ty, _)
            | Op::Update(memory, ty, _)
            | Op::Peek(memory, ty)
            | Op::Broadcast(memory, ty)
            | Op::Readback(memory, ty)
            | Op::LoadAdvanced(memory, ty)
            | Op::ReadRows(memory, ty, _)
            | Op::WriteRows(memory, ty, _)
            | Op::LoadRun(memory, ty, _)
            | Op::StoreRun(memory, ty, _) => Some((memory, ty)),
            _ => None,
        }
    }

    /// The memory whose old contents matter to the instruction.
    pub fn read(&self) -> Option<Memory> {
        match *self {
            Op::Store(..) | Op::StoreRun(..) => None,
            Op::Export(memory) | Op::WriteRows(.., memory) => Some(memory),
            _ => self.access().map(|(memory, _)| memory),
        }
    }

    pub fn written(&self) -> Option<Memory> {
        match *self {
            Op::Store(memory, _) | Op::StoreRun(memory, ..) => Some(memory),
            Op::ReadRows(.., memory) | Op::WriteRows(memory, ..) => Some(memory),
            Op::Atomic(memory, ..) | Op::Reduce(memory, ..) | Op::Update(memory, ..) => Some(memory),
            _ => None,
        }
    }

    /// Every memory that the instruction names.
    pub fn memories(&self) -> impl Iterator<Item = Memory> {
        let named = match *self {
            Op::Swap(first, second) | Op::View(first, second) => [Some(first), Some(second)],
            Op::ReadRows(first, _, second) | Op::WriteRows(first, _, second) => [Some(first), Some(second)],
            Op::Address(memory) => [Some(memory), None],
            Op::Declare(memory) | Op::Len(memory) | Op::Allocate(memory, _) | Op::Export(memory) => {
                [Some(memory), None]
            }
            _ => [self.access().map(|(memory, _)| memory), None],
        };
        named.into_iter().flatten()
    }

    /// The memory that the instruction declares or accesses.
    pub fn memory_mut(&mut self) -> Option<&mut Memory> {
        match self {
            Op::Declare(memory)
            | Op::View(memory, _)
            | Op::Load(memory, _)
            | Op::Store(memory, _)
            | Op::Atomic(memory, ..)
            | Op::Reduce(memory, ..)
            | Op::Update(memory, ..)
            | Op::Peek(memory, _)
            | Op::Broadcast(memory, _)
            | Op::Readback(memory, _) => Some(memory),
            _ => None,
        }
    }

    /// Whether the result depends on the arguments alone, so that the instruction may move or merge freely.
    pub fn is_pure(&self) -> bool {
        matches!(self, Op::Calc(_) | Op::Call(_))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Op::For(_) | Op::Loop | Op::Parallel(..))
    }

    /// Whether it is a loop whose iterations must not race.
    pub fn is_parallel(&self) -> bool {
        matches!(self, Op::Parallel(..) | Op::For(Order::Any))
    }

    pub fn is_for(&self) -> bool {
        matches!(self, Op::For(_))
    }
}
