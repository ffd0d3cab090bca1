//! Separates the control flow around parallel loops from the code that works on their data.
//!
//! The *outer* stage is the host, or what all lanes of a workgroup do alike; the *inner* stage is the device, or one
//! lane. Serial code goes to the inner stage when it touches inner data, in `Parallel`s with no extents. A value
//! crosses inward as a capture, between inner sections through a variable, and outward by a fetch.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The instructions by which the two stages meet.
pub struct Boundary {
    /// Runs serial code in the inner stage, given no extents.
    pub serial: Op,
    /// Reads the inner stage's memory from the outer one.
    pub fetch: fn(Memory, Type) -> Op,
}

/// Returns the separated region, and the variables declared in it that the inner stage holds.
pub fn separate(b: &mut Builder, mut region: Region, boundary: Boundary) -> (Region, Vec<Memory>) {
    let mut stages = Stages::new(&region, boundary);
    stages.classify(b, &region);
    let yields = std::mem::take(&mut region.yields);
    b.open();
    let yields = stages.write(b, region.insts, &yields);
    let mut region = b.close(&region.params, &yields);
    let shared = stages.localise(b, &mut region);
    (region, shared)
}

struct Stages {
    boundary: Boundary,
    /// Variables declared by the region's serial code.
    declared: FxHashSet<Memory>,
    inner_variables: FxHashSet<Memory>,
    inner_values: FxHashSet<Value>,
    /// Values and variables that decide a branch, a loop or a size, and so are best computed by the outer stage.
    control_values: FxHashSet<Value>,
    control_variables: FxHashSet<Memory>,
    /// For each inner value that has left its section, the variable that carries it.
    carriers: FxHashMap<Value, Memory>,
}

/// Whether the outer stage must run it, since it launches, allocates or decides whether that is done.
fn is_control(inst: &Inst) -> bool {
    inst.op == Op::While || inst.any(&|inst| matches!(inst.op, Op::Parallel(..) | Op::Allocate(..) | Op::Swap(..)))
}

/// Visits the instructions of the serial code: its control flow, and the largest pieces that are none.
fn each_piece<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Inst, bool)) {
    for inst in &region.insts {
        visit(inst, is_control(inst));
        if is_control(inst) && !matches!(inst.op, Op::Parallel(..)) {
            inst.regions.iter().for_each(|inner| each_piece(inner, visit));
        }
    }
}

impl Stages {
    fn new(region: &Region, boundary: Boundary) -> Self {
        let mut declared = FxHashSet::default();
        each_piece(region, &mut |inst, is_control| {
            if !is_control {
                declared.extend(inst.declared());
            }
        });
        Self {
            boundary,
            declared,
            inner_variables: FxHashSet::default(),
            inner_values: FxHashSet::default(),
            control_values: region.yields.iter().copied().collect(),
            control_variables: FxHashSet::default(),
            carriers: FxHashMap::default(),
        }
    }

    fn holds(&self, function: &Function, memory: Memory) -> bool {
        match function.memory(memory).space {
            Space::Table(_) | Space::Argument(_) => false,
            Space::Local if self.declared.contains(&memory) => self.inner_variables.contains(&memory),
            _ => true,
        }
    }

    fn classify(&mut self, function: &Function, region: &Region) {
        let mut pieces = Vec::new();
        each_piece(region, &mut |inst, is_control| match inst.op {
            Op::Parallel(..) => {
                self.control_values.extend(&inst.args);
                self.claim(function, inst);
            }
            _ if is_control => self.control_values.extend(&inst.args),
            _ => pieces.push(inst),
        });
        self.until_settled(|this| {
            for piece in pieces.iter().rev() {
                if this.serves_control(function, piece) {
                    this.control_values.extend(piece.inputs());
                    piece.walk(&mut |inst| this.control_variables.extend(inst.op.access().map(|(memory, _)| memory)));
                }
            }
        });
        self.until_settled(|this| {
            for piece in &pieces {
                if this.is_inner(function, piece) {
                    this.inner_values.extend(&piece.results);
                    this.claim(function, piece);
                }
            }
        });
    }

    fn until_settled(&mut self, step: impl Fn(&mut Self)) {
        let size = |this: &Self| {
            [
                this.control_values.len(),
                this.control_variables.len(),
                this.inner_values.len(),
                this.inner_variables.len(),
            ]
        };
        loop {
            let before = size(self);
            step(self);
            if size(self) == before {
                return;
            }
        }
    }

    /// Inner code takes over the variables that it writes or indexes; the others it can capture.
    fn claim(&mut self, function: &Function, inner: &Inst) {
        inner.walk(&mut |inst| {
            if let Some((memory, _)) = inst.op.access().filter(|(memory, _)| self.declared.contains(memory))
                && (inst.op.written().is_some() || function.constant(inst.args[0]).is_none())
            {
                self.inner_variables.insert(memory);
            }
        });
    }

    /// Whether control flow needs the piece, and the outer stage can run it with a few fetches.
    fn serves_control(&self, function: &Function, piece: &Inst) -> bool {
        let touches_inner = |inst: &Inst| inst.op.access().is_some_and(|(memory, _)| self.holds(function, memory));
        let needs_inner = |inst: &Inst| match inst.op {
            Op::Print(_) | Op::Reduce(..) | Op::Update(..) | Op::Peek(..) | Op::Atomic(..) => true,
            Op::Store(..) => touches_inner(inst),
            _ => inst.op.is_loop() && inst.any(&touches_inner),
        };
        let sets_control =
            |inst: &Inst| inst.op.written().is_some_and(|memory| self.control_variables.contains(&memory));
        (piece.results.iter().any(|result| self.control_values.contains(result)) || piece.any(&sets_control))
            && !piece.any(&needs_inner)
    }

    fn is_inner(&self, function: &Function, piece: &Inst) -> bool {
        let works_on_inner = |inst: &Inst| match inst.op {
            Op::Print(_) | Op::Atomic(..) => true,
            _ => inst.op.access().is_some_and(|(memory, _)| self.holds(function, memory)),
        };
        !self.serves_control(function, piece)
            && (piece.any(&works_on_inner) || piece.inputs().iter().any(|value| self.inner_values.contains(value)))
    }

    /// Writes out a region's instructions, and returns `yields` as outer values.
    fn write(&mut self, b: &mut Builder, insts: Vec<Inst>, yields: &[Value]) -> Values {
        let mut section = Vec::new();
        for mut inst in insts {
            b.span = inst.span;
            if matches!(inst.op, Op::Parallel(..)) || (!is_control(&inst) && self.is_inner(b, &inst)) {
                if let Op::Parallel(..) = inst.op {
                    self.flush(b, &mut section);
                    inst.args = self.fetch_values(b, &inst.args);
                }
                let mut inst = self.capture(b, inst);
                if let Op::Parallel(..) = inst.op {
                    inst.regions[0].insts = self.import(b, std::mem::take(&mut inst.regions[0].insts));
                    b.push(inst);
                } else {
                    section.push(inst);
                }
            } else if is_control(&inst) {
                self.flush(b, &mut section);
                inst.args = self.fetch_values(b, &inst.args);
                b.rebuild_regions(&mut inst, |b, insts| drop(self.write(b, insts, &[])));
                b.push(inst);
            } else if matches!(inst.op, Op::Check(_)) && !section.is_empty() {
                section.push(inst);
            } else {
                self.write_outer(b, inst, &mut section);
            }
        }
        self.flush(b, &mut section);
        self.fetch_values(b, yields)
    }

    /// Pure outer code may run ahead of the open section; code that reads inner data or may fail must wait for it.
    fn write_outer(&mut self, b: &mut Builder, mut inst: Inst, section: &mut Vec<Inst>) {
        let inner: Vec<_> = inst.inputs().into_iter().filter(|value| self.inner_values.contains(value)).collect();
        let mut waits = !inner.is_empty();
        inst.walk_mut(&mut |inst| match inst.op {
            Op::Load(memory, ty) if self.holds(b, memory) => {
                inst.op = (self.boundary.fetch)(memory, ty);
                waits = true;
            }
            Op::Check(_) | Op::Loop => waits = true,
            _ => {}
        });
        if waits {
            self.flush(b, section);
        }
        let fetched: FxHashMap<_, _> = inner.iter().copied().zip(self.fetch_values(b, &inner)).collect();
        substitute(&mut inst, &fetched);
        b.push(inst);
    }

    fn fetch_values(&mut self, b: &mut Builder, values: &[Value]) -> Values {
        let fetch = |value: &Value| match self.inner_values.contains(value) {
            true => {
                let carrier = self.carrier(b, *value);
                let ty = b.ty(*value);
                let first = b.word(0);
                b.value((self.boundary.fetch)(carrier, ty), &[first], ty)
            }
            false => *value,
        };
        values.iter().map(fetch).collect()
    }

    fn carrier(&mut self, b: &mut Builder, value: Value) -> Memory {
        *self.carriers.entry(value).or_insert_with(|| {
            let name = b.name_of(value).cloned().unwrap_or("value".into());
            let size = b.ty(value).size();
            b.new_memory(&name, Space::Local, size)
        })
    }

    /// Has the outer stage read, just before inner code, the outer variables and lengths that it reads.
    fn capture(&mut self, b: &mut Builder, inst: Inst) -> Inst {
        let mut captured = Vec::new();
        b.open();
        b.rewrite(vec![inst], &mut |b, inst| match inst.op {
            Op::Load(memory, ty) | Op::Broadcast(memory, ty)
                if !self.holds(b, memory) && b.constant(inst.args[0]).is_some() =>
            {
                captured.push(Inst { op: Op::Load(memory, ty), ..inst });
            }
            Op::Len(_) => captured.push(inst),
            _ => b.push(inst),
        });
        let mut kept = b.close(&[], &[]).insts;
        let mut known: FxHashMap<_, Value> = FxHashMap::default();
        let mut same = FxHashMap::default();
        for inst in captured {
            let first = *known.entry((inst.op.clone(), inst.args.clone())).or_insert(inst.results[0]);
            if let Some((memory, _)) = inst.op.access() {
                let name = b.memory(memory).name.clone();
                b.suggest_name(first, &name);
            }
            if first == inst.results[0] { b.push(inst) } else { _ = same.insert(inst.results[0], first) }
        }
        substitute(&mut kept[0], &same);
        kept.remove(0)
    }

    /// Prefixes inner code with loads of the values that it uses from earlier sections.
    fn import(&mut self, b: &mut Builder, mut insts: Vec<Inst>) -> Vec<Inst> {
        let defined: FxHashSet<_> = insts.iter().flat_map(|inst| inst.results.clone()).collect();
        let mut loaded = FxHashMap::default();
        b.open();
        for inst in &mut insts {
            for value in inst.inputs() {
                if self.inner_values.contains(&value) && !defined.contains(&value) && !loaded.contains_key(&value) {
                    let carrier = self.carrier(b, value);
                    let ty = b.ty(value);
                    loaded.insert(value, b.get(carrier, ty));
                }
            }
            substitute(inst, &loaded);
        }
        insts.into_iter().for_each(|inst| b.push(inst));
        b.close(&[], &[]).insts
    }

    fn flush(&mut self, b: &mut Builder, section: &mut Vec<Inst>) {
        if let Some(span) = section.first().map(|first| first.span) {
            let insts = self.import(b, std::mem::take(section));
            let regions = vec![Region { insts, ..Region::default() }];
            b.push(Inst {
                op: self.boundary.serial.clone(),
                args: Values::new(),
                results: Values::new(),
                regions,
                span,
            });
        }
    }

    /// Stores the values that leave their sections, and gives a variable that one section alone uses to that section.
    /// Returns the variables that remain shared.
    fn localise(&self, b: &mut Builder, region: &mut Region) -> Vec<Memory> {
        // For each inner variable, the number of the section that uses it, if just one does.
        let mut sole_users: FxHashMap<Memory, Option<usize>> = FxHashMap::default();
        let mut number = 0;
        each_piece(region, &mut |piece, is_control| {
            let is_section = matches!(piece.op, Op::Parallel(..)) && piece.args.is_empty();
            number += usize::from(is_section);
            let here = is_section.then_some(number);
            if !is_control || matches!(piece.op, Op::Parallel(..)) {
                piece.walk(&mut |inst| {
                    let memory = inst.op.access().map(|(memory, _)| memory);
                    if let Some(memory) = memory.filter(|memory| self.inner_variables.contains(memory)) {
                        sole_users
                            .entry(memory)
                            .and_modify(|user| *user = user.filter(|_| *user == here))
                            .or_insert(here);
                    }
                });
            }
        });
        // A section inside a loop of the outer stage runs many times, so its variable must be declared in the same iteration.
        let mut private: FxHashMap<usize, Vec<Memory>> = FxHashMap::default();
        self.find_private_variables(region, &sole_users, &mut 0, &mut private);
        let local: FxHashSet<_> = private.values().flatten().copied().collect();
        let mut number = 0;
        b.open();
        b.rewrite(std::mem::take(&mut region.insts), &mut |b, mut inst| {
            if matches!(inst.op, Op::Declare(memory) if self.inner_variables.contains(&memory)) {
                return;
            }
            if inst.op == self.boundary.serial && inst.args.is_empty() {
                number += 1;
                b.rebuild_regions(&mut inst, |b, insts| {
                    private.get(&number).into_iter().flatten().for_each(|memory| b.effect(Op::Declare(*memory), &[]));
                    b.extend(insts);
                });
            }
            let leaving = inst.results.iter().find_map(|value| Some((*self.carriers.get(value)?, *value)));
            b.push(inst);
            leaving.into_iter().for_each(|(carrier, value)| b.set(carrier, value));
        });
        *region = b.close(&region.params, &region.yields);
        let mut shared: Vec<_> =
            self.inner_variables.difference(&local).chain(self.carriers.values()).copied().collect();
        shared.sort();
        shared
    }

    fn find_private_variables(
        &self,
        region: &Region,
        sole_users: &FxHashMap<Memory, Option<usize>>,
        number: &mut usize,
        private: &mut FxHashMap<usize, Vec<Memory>>,
    ) {
        let mut declared = Vec::new();
        for inst in &region.insts {
            match inst.op {
                Op::Declare(memory) => declared.push(memory),
                Op::Parallel(..) if inst.args.is_empty() => {
                    *number += 1;
                    let mut nested: Vec<_> = inst.declared().into_iter().collect();
                    nested.sort();
                    let used_only_here =
                        declared.iter().chain(&nested).filter(|memory| sole_users.get(memory) == Some(&Some(*number)));
                    private.insert(*number, used_only_here.copied().collect());
                }
                Op::Parallel(..) => {}
                _ => inst
                    .regions
                    .iter()
                    .for_each(|inner| self.find_private_variables(inner, sole_users, number, private)),
            }
        }
    }
}

fn substitute(inst: &mut Inst, replacements: &FxHashMap<Value, Value>) {
    inst.walk_mut(&mut |inst| inst.args.iter_mut().for_each(|arg| *arg = *replacements.get(arg).unwrap_or(arg)));
}
