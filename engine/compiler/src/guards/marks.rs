//! Finds a race as the kernel runs, with 32-bit atomics alone and with no waiting.
//!
//! Each element has some words of marks. An access swaps its iteration's number into the first, and another's number
//! coming back shows that the element is *shared*. It ors that, and its own kind, into the second, the flags. A store
//! also ors each 16 bits of its value, beside their complement, into a further word, where an overlap shows that the
//! values have *varied*. An element races if it is shared and its kinds conflict. Whichever access completes those flags
//! sees them all in the result of its own atomic operation, so no order between threads is needed.
//!
//! If the marks do not fit the device, the kernel runs several times, each for a window of the elements.

use super::grain;
use super::helpers::{Helper, Helpers};
use super::script::{Window, Writer};
use crate::back::log::words_of;
use crate::ir::{Calc::*, *};
use crate::site::{Format, Part};
use crate::{Diagnostic, Site, Sites, Span};
use std::sync::Arc;

const READ: u32 = 1;
const WRITE: u32 = 1 << 1;
const ATOMIC_READ: u32 = 1 << 2;
const ATOMIC_WRITE: u32 = 1 << 3;
const VARIED: u32 = 1 << 4;
const SHARED: u32 = 1 << 5;
/// By iterations that do more than read it atomically.
const SHARED_BEYOND_ATOMIC_READS: u32 = 1 << 6;
/// The other flags tell which accesses have been made, for the message. Beyond so many, they are used again.
const FIRST_ACCESS_FLAG: usize = 7;
const ACCESS_FLAGS: usize = 25;

/// The bits of an iteration's number that one run tells apart. Zero is for no iteration.
const NUMBER_BITS: u64 = 31;

pub struct Marks {
    arrays: Vec<Marked>,
    scratch: u32,
    clear: Helper,
    /// The position of the parameter that says which bits of the iterations' numbers to use.
    shift: usize,
}

struct Marked {
    memory: Memory,
    grain: Type,
    /// For each element.
    words: u32,
    /// The position of the parameter for the window's first element. Its length and its first word follow.
    first_param: usize,
}

/// One run of the kernel.
#[derive(Clone)]
pub struct Run {
    shift: u64,
    /// By array.
    windows: Vec<Window>,
}

/// An access in the source.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Touch {
    span: Span,
    kinds: u32,
}

/// The access at which a race was found.
#[derive(Clone, Debug, PartialEq)]
pub struct RacingAccess {
    array: Arc<str>,
    own: Touch,
    /// All those of the array, in the order of their flags.
    touches: Arc<[Touch]>,
}

impl Marks {
    pub(super) fn add(
        function: &mut Function,
        memories: &[Memory],
        sites: &mut Sites,
        helpers: &mut Helpers,
    ) -> Option<Self> {
        if memories.is_empty() {
            return None;
        }
        let scratch = helpers.scratch("marks");
        let marks = scratch.within(function);
        let (shift, shift_position) = function.new_param(Type::U32, "shift");
        let markers: Vec<_> = memories.iter().map(|memory| Marker::new(function, *memory, marks)).collect();
        function.rebuild_grid(|b, mut grid| {
            let axes: Vec<_> = grid.regions[0].params.iter().copied().zip(grid.args.clone()).collect();
            b.rebuild_regions(&mut grid, |b, insts| {
                let number = iteration_number(b, &axes, shift);
                b.rewrite(insts, &mut |b, inst| {
                    let memory = inst.op.access().map(|(memory, _)| memory);
                    if let Some(marker) = markers.iter().find(|marker| Some(marker.array.memory) == memory) {
                        marker.mark(b, &inst, number, sites);
                    }
                    b.push(inst);
                });
            });
            b.push(grid);
        });
        let arrays = markers.into_iter().map(|marker| marker.array).collect();
        Some(Self { arrays, scratch: scratch.number, clear: helpers.clearing(&scratch), shift: shift_position })
    }

    pub(super) fn passes(&self, writer: &Writer) -> Vec<Run> {
        let most_words = (writer.occasion.room / 4).max(64);
        let empty = Run { shift: 0, windows: vec![Window::default(); self.arrays.len()] };
        let mut runs = vec![empty.clone()];
        let mut words_left = most_words;
        for (position, array) in self.arrays.iter().enumerate() {
            let mut rest = writer.window(array.memory, array.grain);
            while rest.len > 0 {
                if words_left < array.words.into() {
                    runs.push(empty.clone());
                    words_left = most_words;
                }
                let len = rest.len.min(words_left / u64::from(array.words));
                let last = runs.len() - 1;
                runs[last].windows[position] = Window { len, ..rest };
                words_left -= len * u64::from(array.words);
                rest = Window { first: rest.first + len, len: rest.len - len };
            }
        }
        let extents = &writer.args[..writer.function.grid().rank()];
        let last_number = extents.iter().fold(1_u64, |total, extent| total.saturating_mul(*extent)) - 1;
        let shifts = (0..64).step_by(NUMBER_BITS as usize).filter(|shift| *shift == 0 || last_number >> shift != 0);
        shifts.flat_map(|shift| runs.iter().map(move |run| Run { shift, ..run.clone() })).collect()
    }

    pub(super) fn prepare(&self, writer: &mut Writer, run: &Run) {
        let mut words = 0;
        for (array, window) in self.arrays.iter().zip(&run.windows) {
            writer.args[array.first_param..][..3].copy_from_slice(&[window.first, window.len, words]);
            words += window.len * u64::from(array.words);
        }
        writer.args[self.shift] = run.shift;
        writer.allocate(self.scratch, 4 * words);
        writer.launch(self.clear, &[words]);
    }
}

/// `axes` are the grid's indices, each with its extent.
fn iteration_number(b: &mut Builder, axes: &[(Value, Value)], shift: Value) -> Value {
    let mut number = b.int(Type::U64, 0);
    for &(index, extent) in axes {
        let [index, extent] = [index, extent].map(|value| b.cast(value, Type::U64));
        let row = b.calc(Mul, [number, extent]);
        number = b.calc(Add, [row, index]);
    }
    let shifted = b.calc(Shr, [number, shift]);
    let low = b.cast(shifted, Type::U32);
    let bits = b.calc_int(And, low, (1_u32 << NUMBER_BITS) - 1);
    b.calc_int(Add, bits, 1)
}

/// Writes the marks of one array.
struct Marker {
    array: Marked,
    marks: Memory,
    /// The window's first element and its length, and where its marks start.
    params: [Value; 3],
    touches: Arc<[Touch]>,
    /// The kinds of all those.
    kinds: u32,
}

impl Marker {
    fn new(function: &mut Function, memory: Memory, marks: Memory) -> Self {
        let mut touches = Vec::new();
        let mut value_words = 0;
        function.body.walk(&mut |inst| {
            let Some((_, ty)) = inst.op.access().filter(|(accessed, _)| *accessed == memory) else { return };
            touches.extend(Some(Touch::of(inst)).filter(|touch| !touches.contains(touch)));
            if let Op::Store(..) = inst.op {
                value_words = value_words.max(ty.widened().size() / 2);
            }
        });
        let kinds = touches.iter().fold(0, |kinds, touch| kinds | touch.kinds);
        let first_param = function.body.params.len();
        let params = ["window_start", "window_len", "marks_start"].map(|name| function.new_param(Type::U32, name).0);
        let words = 2 + value_words + u32::from(tells_atomic_reads_apart(kinds));
        let array = Marked { memory, grain: grain(function, memory), words, first_param };
        Self { array, marks, params, touches: touches.into(), kinds }
    }

    fn mark(&self, b: &mut Builder, inst: &Inst, number: Value, sites: &mut Sites) {
        let own = Touch::of(inst);
        // Only a plain store conflicts with an atomic read.
        if own.kinds == 0 || own.kinds == ATOMIC_READ && self.kinds & WRITE == 0 {
            return;
        }
        let [window_start, window_len, marks_start] = self.params;
        let size = inst.op.access().map_or(0, |(_, ty)| ty.size());
        let element = b.calc_int(Mul, inst.args[0], size / self.array.grain.size());
        let within = b.calc(Sub, [element, window_start]);
        let is_within = b.calc(Lt, [within, window_len]);
        b.when(is_within, |b| {
            let offset = b.calc_int(Mul, within, self.array.words);
            let first = b.calc(Add, [marks_start, offset]);
            let words: Vec<_> = (0..self.array.words).map(|word| b.calc_int(Add, first, word)).collect();
            let is_new = self.has_news(b, inst, &words, number);
            b.when(is_new, |b| {
                let flags = self.record(b, inst, &words, number);
                let is_safe = is_safe(b, flags);
                let race = RacingAccess {
                    array: b.memory(self.array.memory).name.clone(),
                    own,
                    touches: self.touches.clone(),
                };
                let parts = vec![Part::Value(Type::U32, Format::default())];
                let check = b.new_check(sites.add(Site { span: inst.span, parts, race: Some(race) }));
                b.effect(Op::Check(check), &[is_safe, flags]);
            });
        });
    }

    /// Whether the access can add anything to the marks. Reading them is far quicker than changing them.
    fn has_news(&self, b: &mut Builder, inst: &Inst, words: &[Value], number: Value) -> Value {
        if tells_atomic_reads_apart(self.kinds) {
            return b.bits(Type::Bool, 1);
        }
        let [owner, flags] = [words[0], words[1]].map(|word| b.atomic(self.marks, Atomic::Load, &[word]));
        let own = Touch::of(inst).kinds;
        let wanted = if own & WRITE == 0 { own } else { own | VARIED };
        let lacks_kind = lacks_any(b, flags, wanted);
        let is_foreign = [b.calc(Ne, [owner, number]), lacks_any(b, flags, SHARED)];
        let lacks_sharing = b.calc(And, is_foreign);
        b.calc(Or, [lacks_kind, lacks_sharing])
    }

    /// Gives the element's flags.
    fn record(&self, b: &mut Builder, inst: &Inst, words: &[Value], number: Value) -> Value {
        let own = Touch::of(inst);
        let position = self.touches.iter().position(|touch| *touch == own).unwrap_or(0);
        let mut flags = b.word(own.kinds | access_flag(position));
        let mut set_if = |b: &mut Builder, condition: Value, flag: u32| {
            let choices = [condition, b.word(flag), b.word(0)];
            let set = b.calc(Select, choices);
            flags = b.calc(Or, [flags, set]);
        };
        let take_over = |b: &mut Builder, word: Value| {
            let previous = b.atomic(self.marks, Atomic::Swap, &[word, number]);
            let is_foreign = [b.calc_int(Ne, previous, 0), b.calc(Ne, [previous, number])];
            b.calc(And, is_foreign)
        };
        let is_shared = take_over(b, words[0]);
        if !tells_atomic_reads_apart(self.kinds) {
            set_if(b, is_shared, SHARED | SHARED_BEYOND_ATOMIC_READS);
        } else {
            set_if(b, is_shared, SHARED);
            if own.kinds != ATOMIC_READ {
                let is_shared = take_over(b, words[words.len() - 1]);
                set_if(b, is_shared, SHARED_BEYOND_ATOMIC_READS);
            }
        }
        if let Op::Store(..) = inst.op {
            let stored = words_of(b, &inst.args[1..]).into_iter();
            let halves: Vec<_> =
                stored.flat_map(|word| [b.calc_int(And, word, 0xffff), b.calc_int(Shr, word, 16)]).collect();
            for (half, word) in halves.into_iter().zip(&words[2..]) {
                let complement = b.calc(Not, [half]);
                let raised = b.calc_int(Shl, complement, 16);
                let both = b.calc(Or, [half, raised]);
                let seen = self.or_into(b, *word, both);
                let lowered = b.calc_int(Shr, seen, 16);
                let overlap = b.calc(And, [seen, lowered]);
                let has_varied = b.calc_int(Ne, overlap, 0);
                set_if(b, has_varied, VARIED);
            }
        }
        self.or_into(b, words[1], flags)
    }

    /// Gives the new contents.
    fn or_into(&self, b: &mut Builder, word: Value, bits: Value) -> Value {
        let old = b.atomic(self.marks, Atomic::Update(Or), &[word, bits]);
        b.calc(Or, [old, bits])
    }
}

/// A read conflicts with an atomic write, but an atomic read with neither. With all three, sharing has two degrees.
fn tells_atomic_reads_apart(kinds: u32) -> bool {
    let all = READ | WRITE | ATOMIC_READ | ATOMIC_WRITE;
    kinds & all == all
}

fn access_flag(position: usize) -> u32 {
    1 << (FIRST_ACCESS_FLAG + position % ACCESS_FLAGS)
}

fn lacks_any(b: &mut Builder, flags: Value, wanted: u32) -> Value {
    let present = b.calc_int(And, flags, wanted);
    b.calc_int(Ne, present, wanted)
}

fn is_safe(b: &mut Builder, flags: Value) -> Value {
    let others = b.calc_int(And, flags, READ | ATOMIC_READ | ATOMIC_WRITE | VARIED);
    let writes_are_safe = [lacks_any(b, flags, SHARED | WRITE), b.calc_int(Eq, others, 0)];
    let both = [b.calc(Or, writes_are_safe), lacks_any(b, flags, SHARED_BEYOND_ATOMIC_READS | READ | ATOMIC_WRITE)];
    b.calc(And, both)
}

impl Touch {
    fn of(inst: &Inst) -> Self {
        let kinds = match inst.op {
            Op::Reduce(..) => 0,
            Op::Store(..) => WRITE,
            Op::Update(..) => READ | WRITE | VARIED,
            Op::Atomic(.., Atomic::Load) => ATOMIC_READ,
            Op::Atomic(..) => ATOMIC_WRITE,
            _ => READ,
        };
        Self { span: inst.span, kinds }
    }

    fn conflicts_with(self, other: Self) -> bool {
        let both = self.kinds | other.kinds;
        both & WRITE != 0 || both == READ | ATOMIC_WRITE
    }

    fn verb(self) -> &'static str {
        match self.kinds {
            READ => "reads",
            WRITE => "writes",
            ATOMIC_READ => "atomically reads",
            ATOMIC_WRITE => "atomically updates",
            _ => "updates",
        }
    }
}

impl RacingAccess {
    /// `flags` are the element's.
    pub fn fault(&self, flags: u32) -> Diagnostic {
        let Self { array, own, touches } = self;
        let made = touches.iter().enumerate().filter(|(position, _)| flags & access_flag(*position) != 0);
        let mut others: Vec<_> = made.map(|(_, touch)| *touch).filter(|touch| own.conflicts_with(*touch)).collect();
        if others.len() > 1 {
            others.retain(|other| other != own);
        }
        let other_verb = others.first().map_or("touches", |other| other.verb());
        let message = format!("a race on `{array}`: one iteration {} an element that another {other_verb}", own.verb());
        let mut fault =
            Diagnostic::fault(own.span, message).label(own.span, format!("one iteration {} it here", own.verb()));
        for other in others.iter().filter(|other| other.span != own.span) {
            fault = fault.label(other.span, format!("another {} it here", other.verb()));
        }
        fault.help(race_help(array, flags & READ != 0) + "; the `reference` device names both iterations")
    }
}

/// What to write instead of a race. `is_read` tells whether the array is read too.
pub fn race_help(array: &str, is_read: bool) -> String {
    let reduce =
        format!("to combine what the iterations bring, only update `{array}`, with one of `+=`, `min` and the like");
    match is_read {
        true => format!("read from one array and write to a second; {reduce}, or use `atomic_add` and its kin"),
        false => format!("give each iteration an element of its own; {reduce}; if any one will do, use `atomic_swap`"),
    }
}
