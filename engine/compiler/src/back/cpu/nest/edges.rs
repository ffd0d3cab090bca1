//! Cuts a loop at the edges of its clamps, remainders and tests for borders, as it runs.
//!
//! Between two edges, `(x + 1).min(last)` is `x + 1`, `i / width` is one number, and `x > 0` is the same for all. A
//! stretch is the iterations from a given one up to the next edge. Its body has none of those operations, so its lanes
//! load whole vectors and need no mask. Scalar code before it finds its length, which may be none.

use crate::analysis::{Formulas, LONGEST_STRIDE, Slopes};
use crate::ir::{Calc::*, *};
use rustc_hash::{FxHashMap, FxHashSet};

/// With more, finding a stretch would take longer than running it, and long to compile.
const MOST_EDGES: usize = 128;

pub struct Stretch {
    /// A `u32`.
    pub length: Value,
    pub body: Region,
    pub has_edges: bool,
    pub stores: Vec<ConsecutiveStore>,
}

pub struct ConsecutiveStore {
    pub memory: Memory,
    pub ty: Type,
    /// The index for the stretch's first iteration.
    pub first: Value,
}

impl Stretch {
    /// With more iterations, the sums that place its vectors could wrap.
    pub const LONGEST: u64 = 1 << 30;

    /// That from the iteration `first` of a loop, which has `left` more.
    pub fn starting_at(b: &mut Builder, looping: &Inst, first: Value, left: Value) -> Self {
        let index = b.new_like(first);
        let mut body = b.region(&[index], |b| _ = b.splice(None, &looping.regions[0], &[index]));
        let none = b.int(Type::I64, 0);
        let left = b.calc_int(Min, left, Self::LONGEST);
        let mut cutter = Cutter {
            wanted: worth_knowing(b, &body),
            inside: body.all_definitions(),
            lines: FxHashMap::from_iter([(index, Line { slope: 1, least: first, spread: none })]),
            none,
            limit: None,
            stores: Vec::new(),
        };
        cutter.region(b, &mut body);
        let length = cutter.limit.map_or(left, |limit| {
            let left = b.cast(left, Type::I64);
            let length = b.calc(Min, [limit, left]);
            b.cast(length, Type::U32)
        });
        Self { length, body, has_edges: cutter.limit.is_some(), stores: cutter.stores }
    }
}

/// The values that decide an index, a mask over an access, or the trips of a loop; and the quotients, which vectors lack.
fn worth_knowing(function: &Function, body: &Region) -> FxHashSet<Value> {
    let slopes = Slopes::along(function, body, body.params[0], &[]);
    let is_even = |inst: &Inst| inst.op.access().is_some() && slopes.get(inst.args[0]).is_some();
    let is_moving = |inst: &Inst| is_even(inst) && slopes.get(inst.args[0]) != Some(0);
    let mut roots = Vec::new();
    body.walk(&mut |inst| match inst.op {
        Op::If if inst.any(&is_moving) => roots.push(inst.args[0]),
        Op::For(_) if !slopes.diverges(inst) => roots.extend(inst.controls()),
        Op::Calc(Div | Rem) if function.constant(inst.args[1]).is_none() => roots.push(inst.results[0]),
        _ if is_even(inst) => roots.push(inst.args[0]),
        _ => {}
    });
    let wanted = Formulas::within(body).closure(roots);
    let mut edges = 0;
    body.walk(&mut |inst| {
        let may_be_edge = matches!(inst.op, Op::Calc(Eq | Ne | Lt | Le | Min | Max | Div | Rem));
        edges += usize::from(may_be_edge && wanted.contains(&inst.results[0]));
    });
    if edges <= MOST_EDGES { wanted } else { FxHashSet::default() }
}

/// An integer that is `least + slope * k + d` in the stretch's k-th iteration, modulo 2³². `d` comes from the counters of
/// inner loops, and lies from zero to `spread`. Both values are computed before the stretch.
#[derive(Clone, Copy)]
struct Line {
    slope: i64,
    least: Value,
    /// An `i64`.
    spread: Value,
}

struct Cutter {
    wanted: FxHashSet<Value>,
    inside: FxHashSet<Value>,
    lines: FxHashMap<Value, Line>,
    /// Zero, as an `i64`.
    none: Value,
    /// The iterations for which all that has been assumed holds, as an `i64`.
    limit: Option<Value>,
    stores: Vec<ConsecutiveStore>,
}

impl Cutter {
    fn fixed(&self, value: Value) -> Line {
        Line { slope: 0, least: value, spread: self.none }
    }

    fn is_fixed(&self, line: Line) -> bool {
        line.slope == 0 && line.spread == self.none
    }

    fn line(&self, value: Value) -> Option<Line> {
        if self.inside.contains(&value) { self.lines.get(&value).copied() } else { Some(self.fixed(value)) }
    }

    fn region(&mut self, b: &mut Builder, region: &mut Region) {
        for inst in &mut region.insts {
            match inst.op {
                Op::Calc(calc) if self.wanted.contains(&inst.results[0]) => {
                    let line = self.calc(b, calc, inst).filter(|line| line.slope.abs() <= LONGEST_STRIDE);
                    self.lines.extend(line.map(|line| (inst.results[0], line)));
                }
                Op::For(_) => _ = self.counter(b, inst),
                Op::Store(memory, ty) => {
                    let line = self.line(inst.args[0]).filter(|line| line.slope == 1 && line.spread == self.none);
                    self.stores.extend(line.map(|line| ConsecutiveStore { memory, ty, first: line.least }));
                }
                _ => {}
            }
            inst.regions.iter_mut().for_each(|inner| self.region(b, inner));
        }
    }

    /// A loop whose bounds move together has the same trips in each lane, and so counts those.
    fn counter(&mut self, b: &mut Builder, looping: &mut Inst) -> Option<()> {
        let ty = b.ty(looping.args[0]);
        let [start, end] = [self.line(looping.args[0])?, self.line(looping.args[1])?];
        if !ty.is_word() || start.slope != end.slope || [start.spread, end.spread] != [self.none; 2] {
            return None;
        }
        let trips = b.distance(start.least, end.least);
        let wide_trips = b.cast(trips, Type::I64);
        let last = b.calc_int(Sub, wide_trips, 1);
        let counter = looping.regions[0].params[0];
        self.lines.insert(counter, Line { spread: b.calc(Max, [last, self.none]), ..start });
        if start.slope != 0 {
            self.exact(b, start);
            self.exact(b, end);
            let trip = b.new_value(Type::U32);
            let mut prefix = b.region(&[], |b| {
                let args = [looping.args[0], b.cast(trip, ty)][..].into();
                b.push(Inst {
                    op: Op::Calc(Add),
                    args,
                    results: [counter][..].into(),
                    regions: Vec::new(),
                    span: b.span,
                });
            });
            self.inside.extend(prefix.definitions().chain([trip]));
            looping.args[0] = b.word(0);
            looping.args[1] = trips;
            let body = &mut looping.regions[0];
            body.params[0] = trip;
            prefix.insts.append(&mut body.insts);
            body.insts = prefix.insts;
        }
        Some(())
    }

    fn calc(&mut self, b: &mut Builder, calc: Calc, inst: &mut Inst) -> Option<Line> {
        let lines: Vec<_> = inst.args.iter().map(|arg| self.line(*arg)).collect::<Option<_>>()?;
        let ty = b.ty(inst.results[0]);
        if lines.iter().all(|line| self.is_fixed(*line)) {
            let args: Values = lines.iter().map(|line| line.least).collect();
            return Some(self.fixed(b.calc_as(calc, &args, ty)));
        }
        let last = *inst.args.last()?;
        if !b.ty(last).is_word() || !ty.is_word() && ty != Type::Bool {
            return None;
        }
        let constant = b.constant(last).map(|bits| i64::from(bits as i32));
        match (calc, &lines[..]) {
            (Cast | Bitcast, &[line]) => Some(Line { least: b.cast(line.least, ty), ..line }),
            (Add, &[left, right]) => Some(sum(b, left, right)),
            (Sub, &[left, right]) => {
                let negated = times(b, right, -1)?;
                Some(sum(b, left, negated))
            }
            (Mul, &[line, _]) => times(b, line, constant?),
            (Shl, &[line, _]) => times(b, line, 1 << (constant? & 31)),
            (Eq | Ne | Lt | Le, &[left, right]) if left.slope != right.slope => {
                let truth = self.compare(b, calc, left, right);
                become_copy(inst, truth);
                Some(self.fixed(truth))
            }
            (Min | Max, &[left, right]) if (left.slope == 0) != (right.slope == 0) => {
                let moving = usize::from(left.slope == 0);
                let [less, more] = if (calc == Min) == (moving == 0) { [left, right] } else { [right, left] };
                let holds = self.compare(b, Le, less, more);
                self.assume(b, holds);
                become_copy(inst, inst.args[moving]);
                Some(lines[moving])
            }
            (Select, &[condition, yes, no]) => self.select(b, inst, condition.least, yes, no),
            (Div | Rem | Shr | And, &[line, divisor])
                if line.slope > 0 && self.is_fixed(divisor) && Slopes::has_long_period(b, calc, last) =>
            {
                Some(self.divide(b, calc, inst, line, divisor.least))
            }
            _ => None,
        }
    }

    /// Of a side that moves and one that stands still, the latter is taken to be the edge.
    fn select(&mut self, b: &mut Builder, inst: &mut Inst, condition: Value, yes: Line, no: Line) -> Option<Line> {
        if yes.slope == no.slope {
            let least = b.calc(Select, [condition, yes.least, no.least]);
            let spread =
                if yes.spread == no.spread { yes.spread } else { b.calc(Select, [condition, yes.spread, no.spread]) };
            return Some(Line { slope: yes.slope, least, spread });
        }
        if yes.slope != 0 && no.slope != 0 || !self.inside.contains(&inst.args[0]) {
            return None;
        }
        let holds = if no.slope == 0 { condition } else { b.calc(Not, [condition]) };
        self.assume(b, holds);
        become_copy(inst, inst.args[if no.slope == 0 { 1 } else { 2 }]);
        Some(if no.slope == 0 { yes } else { no })
    }

    /// The stretch ends where the quotient changes. A shift and a mask divide by a power of two.
    fn divide(&mut self, b: &mut Builder, calc: Calc, inst: &mut Inst, line: Line, operand: Value) -> Line {
        let ty = b.ty(line.least);
        let one = b.int(ty, 1);
        let divisor = match calc {
            Shr => b.calc(Shl, [one, operand]),
            And => {
                let power = b.calc(Add, [operand, one]);
                let shared_bits = b.calc(And, [power, operand]);
                let is_power = b.calc_int(Eq, shared_bits, 0);
                self.assume(b, is_power);
                power
            }
            _ => operand,
        };
        let least = self.exact(b, line);
        self.end_before(b, least, 0);
        let quotient = b.calc(Div, [line.least, divisor]);
        let multiple = b.calc(Mul, [quotient, divisor]);
        let rest = b.calc(Sub, [line.least, multiple]);
        let [wide_rest, wide_divisor] = [rest, divisor].map(|value| b.cast(value, Type::I64));
        let is_positive = b.calc(Lt, [self.none, wide_divisor]);
        self.assume(b, is_positive);
        let greatest_rest = b.calc(Add, [wide_rest, line.spread]);
        let room = b.calc(Sub, [wide_divisor, greatest_rest]);
        let room = b.calc_int(Sub, room, 1);
        self.end_before(b, room, line.slope);
        if matches!(calc, Div | Shr) {
            become_copy(inst, quotient);
            return self.fixed(quotient);
        }
        inst.op = Op::Calc(Sub);
        inst.args[1] = multiple;
        Line { least: rest, ..line }
    }

    /// The outcome of a comparison in the first iteration. The stretch ends where it may change, and before any
    /// iteration whose sides may be equal.
    fn compare(&mut self, b: &mut Builder, calc: Calc, left: Line, right: Line) -> Value {
        let [left_least, right_least] = [left, right].map(|line| self.exact(b, line));
        let gap = b.calc(Sub, [right_least, left_least]);
        let least_gap = b.calc(Sub, [gap, left.spread]);
        let greatest_gap = b.calc(Add, [gap, right.spread]);
        let slope = right.slope - left.slope;
        // The right side is above the left while this is not negative, and below it while the next is not.
        let above = b.calc_int(Sub, least_gap, i32::from(calc != Le));
        let below = b.calc(Sub, [self.none, greatest_gap]);
        let below = b.calc_int(Sub, below, i32::from(calc != Lt));
        let is_above = b.calc(Le, [self.none, above]);
        let choices = [is_above, self.lasting(b, above, -slope), self.lasting(b, below, slope)];
        let length = b.calc(Select, choices);
        self.shorten(b, length);
        if matches!(calc, Lt | Le) { is_above } else { b.bits(Type::Bool, (calc == Ne).into()) }
    }

    /// The line's least as an `i64`. The stretch ends before it wraps.
    fn exact(&mut self, b: &mut Builder, line: Line) -> Value {
        let (lowest, highest) = b.ty(line.least).bounds();
        let least = b.cast(line.least, Type::I64);
        if !self.is_fixed(line) {
            let greatest = b.calc(Add, [least, line.spread]);
            let highest = b.int(Type::I64, highest);
            let room = b.calc(Sub, [highest, greatest]);
            self.end_before(b, room, line.slope);
        }
        if line.slope < 0 {
            let room = b.calc_int(Sub, least, lowest);
            self.end_before(b, room, -line.slope);
        }
        least
    }

    /// For how many iterations `room` is not negative, if each takes `fall` from it.
    fn lasting(&self, b: &mut Builder, room: Value, fall: i64) -> Value {
        let iterations = if fall > 0 {
            let steps = b.calc_int(Div, room, fall);
            b.calc_int(Add, steps, 1)
        } else {
            b.int(Type::I64, Stretch::LONGEST)
        };
        let is_negative = b.calc(Lt, [room, self.none]);
        b.calc(Select, [is_negative, self.none, iterations])
    }

    fn end_before(&mut self, b: &mut Builder, room: Value, fall: i64) {
        let length = self.lasting(b, room, fall);
        self.shorten(b, length);
    }

    fn assume(&mut self, b: &mut Builder, condition: Value) {
        let choices = [condition, b.int(Type::I64, Stretch::LONGEST), self.none];
        let length = b.calc(Select, choices);
        self.shorten(b, length);
    }

    fn shorten(&mut self, b: &mut Builder, length: Value) {
        self.limit = Some(self.limit.map_or(length, |limit| b.calc(Min, [limit, length])));
    }
}

fn become_copy(inst: &mut Inst, value: Value) {
    inst.op = Op::Calc(Cast);
    inst.args = [value][..].into();
}

/// A spread of 2³² ends every stretch that depends on it, so no greater one is needed, and none overflows.
fn bounded(b: &mut Builder, spread: Value) -> Value {
    b.calc_int(Min, spread, 1_i64 << 32)
}

fn sum(b: &mut Builder, left: Line, right: Line) -> Line {
    let spread = b.calc(Add, [left.spread, right.spread]);
    Line { slope: left.slope + right.slope, least: b.calc(Add, [left.least, right.least]), spread: bounded(b, spread) }
}

fn times(b: &mut Builder, line: Line, factor: i64) -> Option<Line> {
    if factor.abs() > LONGEST_STRIDE {
        return None;
    }
    let spread = b.cast(line.spread, b.ty(line.least));
    let end = if factor < 0 { b.calc(Add, [line.least, spread]) } else { line.least };
    let spread = b.calc_int(Mul, line.spread, factor.abs());
    Some(Line { slope: line.slope * factor, least: b.calc_int(Mul, end, factor), spread: bounded(b, spread) })
}
