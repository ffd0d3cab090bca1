//! Loops. Every iterator is a count and a rule for its `k`th item, so a `for` is a counted loop, or a parallel one.

use super::*;

pub struct Iter {
    /// A `u32`, or a `u64` for a range of 64-bit numbers.
    pub count: Value,
    pub level: Option<Level>,
    pub items: Items,
}

pub enum Items {
    /// From the first value; an exclusive range has its end too.
    Range(Value, Option<Value>),
    /// Of an array or slice of this type, by reference or not.
    Elements(Val, Ty, bool),
    /// Sub-slices of a length, so many elements apart, and where the whole ends if the last may be short.
    Pieces {
        first: Place,
        size: u32,
        length: Value,
        step: Value,
        end: Option<Value>,
    },
    Reversed(Rc<Iter>),
    /// Item `first + k * step` of another.
    Picked {
        inner: Rc<Iter>,
        first: Value,
        step: Value,
    },
    Enumerated(Rc<Iter>),
    Zipped(Rc<Iter>, Rc<Iter>),
    /// With the type of the references.
    Copied(Rc<Iter>, Ty),
    Same(Rc<Iter>),
}

impl Iter {
    /// Whether it is an `ExactSizeIterator`, and whether it is a `DoubleEndedIterator`.
    pub fn traits(&self, b: &Builder) -> (bool, bool) {
        let counting = |(is_exact, is_reversible)| (is_exact, is_exact && is_reversible);
        match &self.items {
            Items::Range(start, Some(_)) => (b.ty(*start).size() <= 4 || b.ty(*start) == Type::Usize, true),
            Items::Range(start, None) => (b.ty(*start).size() <= 2, true),
            Items::Elements(..) | Items::Pieces { .. } => (true, true),
            Items::Reversed(inner) | Items::Copied(inner, _) | Items::Same(inner) => inner.traits(b),
            Items::Picked { inner, .. } | Items::Enumerated(inner) => counting(inner.traits(b)),
            Items::Zipped(left, right) => counting((left.traits(b).0 && right.traits(b).0, true)),
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn iterator(&mut self, source: &Expr) -> Result<Val> {
        let val = self.value(source)?;
        let ty = self.concrete(&source.ty);
        let (count, items) = match ty.kind {
            Kind::Range { inclusive } => {
                let scalar = self.scalar_type(ty.inner())?;
                let start = self.part(&val, &ty, 0)?;
                let end = self.part(&val, &ty, 1)?;
                let start = self.scalar(&start, scalar);
                let end = self.scalar(&end, scalar);
                (self.range_length(start, end, inclusive), Items::Range(start, (!inclusive).then_some(end)))
            }
            Kind::Array => (self.b.word(ty.length().unwrap_or(0) as u32), Items::Elements(val, ty, false)),
            _ => {
                let slice @ Val::Slice(_, length) = self.pointee(&val, &ty)? else { return Err(Stop::Diverged) };
                (self.word_of(length), Items::Elements(slice, ty.inner().clone(), true))
            }
        };
        Ok(Val::Iter(Iter { count, level: None, items }.into()))
    }

    fn range_length(&mut self, start: Value, end: Value, inclusive: bool) -> Value {
        let ty = self.b.ty(start);
        if let Some(&length) = self.lengths.get(&end).filter(|_| !inclusive && self.b.constant(start) == Some(0)) {
            return length;
        }
        let counter = if ty.size() == 8 { Type::U64 } else { Type::U32 };
        let first = self.b.cast(start, counter);
        let last = self.b.cast(end, counter);
        let mut length = self.b.calc(Calc::Sub, [last, first]);
        if !inclusive && !ty.is_signed() && self.b.constant(start) == Some(0) {
            return length;
        }
        let has_items = self.b.calc(Calc::Le, [start, end]);
        let zero = self.b.int(counter, 0);
        if inclusive {
            length = self.b.calc_int(Calc::Add, length, 1);
            let is_whole = [self.b.calc_int(Calc::Eq, length, 0), has_items];
            let is_whole = self.b.calc(Calc::And, is_whole);
            let countable = self.b.calc(Calc::Not, [is_whole]);
            self.check(countable, "the range {}..={} has more items than a kernel can count", &[start, end]);
        }
        self.b.calc(Calc::Select, [has_items, length, zero])
    }

    fn item(&mut self, iter: &Iter, k: Value) -> Result<Val> {
        let uncast = k;
        let k = self.b.cast(k, self.b.ty(iter.count));
        match &iter.items {
            Items::Range(start, _) => {
                let offset = self.b.cast(uncast, self.b.ty(*start));
                Ok(Val::Scalar(self.b.calc(Calc::Add, [*start, offset])))
            }
            Items::Elements(sequence, ty, by_reference) => {
                let index = self.b.cast(k, Type::Usize);
                let element = self.element(sequence, ty, index)?;
                if *by_reference { Ok(element.reference()) } else { self.read(element, ty.inner()) }
            }
            Items::Pieces { first, size, length, step, end } => {
                let k = self.b.cast(k, Type::Usize);
                let from = self.b.calc(Calc::Mul, [k, *step]);
                let length = end.map_or(*length, |end| {
                    let left = self.b.calc(Calc::Sub, [end, from]);
                    self.b.calc(Calc::Min, [*length, left])
                });
                Ok(Val::Slice(self.advance(first, from, *size), length).reference())
            }
            Items::Reversed(inner) => {
                let last = self.b.calc_int(Calc::Sub, iter.count, 1);
                let k = self.b.calc(Calc::Sub, [last, k]);
                self.item(inner, k)
            }
            Items::Picked { inner, first, step } => {
                let offset = self.b.calc(Calc::Mul, [k, *step]);
                let k = self.b.calc(Calc::Add, [*first, offset]);
                self.item(inner, k)
            }
            Items::Enumerated(inner) => {
                Ok(Val::Parts([Val::Scalar(self.b.cast(k, Type::Usize)), self.item(inner, k)?].into()))
            }
            Items::Zipped(left, right) => Ok(Val::Parts([self.item(left, k)?, self.item(right, k)?].into())),
            Items::Copied(inner, reference) => {
                let item = self.item(inner, k)?;
                self.pointee(&item, reference).and_then(|pointee| self.read(pointee, reference.inner()))
            }
            Items::Same(inner) => self.item(inner, k),
        }
    }

    pub(super) fn looping(&mut self, looping: &Loop, ty: &Ty) -> Result<Val> {
        let iteration = match &looping.head {
            Head::For(pattern, items) => match self.value(items)? {
                Val::Iter(iter) => Some((pattern, iter)),
                _ => return Err(Stop::Diverged),
            },
            _ => None,
        };
        let on_break = self.open_target(looping.on_break, "broke", ty)?;
        match iteration {
            Some((pattern, iter)) if let Some(level) = iter.level => {
                self.parallel_loop(looping, pattern, &iter, level)?
            }
            Some((pattern, iter)) => self.for_loop(looping, pattern, &iter)?,
            None => self.while_loop(looping)?,
        }
        let breaks = self.close_target(on_break.as_ref());
        self.resume(breaks || !matches!(looping.head, Head::Forever))?;
        self.target_value(on_break, ty)
    }

    fn iteration(&mut self, looping: &Loop) -> Result<()> {
        let on_continue = self.open_target(looping.on_continue, "continued", &Ty::unit())?;
        self.contained(|this| this.value(&looping.body).map(drop))?;
        self.close_target(on_continue.as_ref());
        Ok(())
    }

    fn for_loop(&mut self, looping: &Loop, pattern: &Pattern, iter: &Iter) -> Result<()> {
        let counter = self.b.ty(iter.count);
        let (start, end) = match iter.items {
            Items::Range(start, Some(end)) => (start, end),
            _ => (self.b.int(counter, 0), iter.count),
        };
        let ty = self.b.ty(start);
        let index = self.b.new_value(ty);
        let (body, _) = self.region(&[index], |this| {
            let item =
                if let Items::Range(_, Some(_)) = iter.items { Val::Scalar(index) } else { this.item(iter, index)? };
            this.bind(pattern, item)?;
            this.iteration(looping)
        })?;
        let exits = self.jumps.pending.clone();
        if exits.is_empty() {
            self.b.emit(Op::For(Order::Sequential), &[start, end], &[], vec![body]);
            return Ok(());
        }
        let name = self.b.name_of(index).cloned().unwrap_or_default();
        let counter = self.b.variable(&name, start);
        self.b.open();
        let current = self.b.get(counter, ty);
        let go_on = [self.b.calc(Calc::Lt, [current, end]), self.none_set(&exits)];
        let go_on = self.b.calc(Calc::And, go_on);
        self.b.effect(Op::While, &[go_on]);
        let next = self.b.calc_int(Calc::Add, current, 1);
        self.b.set(counter, next);
        self.b.replace(index, current);
        self.b.extend(body.insts);
        let body = self.b.close(&[], &[]);
        self.b.emit(Op::Loop, &[], &[], vec![body]);
        Ok(())
    }

    fn while_loop(&mut self, looping: &Loop) -> Result<()> {
        self.b.open();
        let always = self.b.bits(Type::Bool, matches!(looping.head, Head::Forever).into());
        let holds = self.b.variable("", always);
        let (head, _) = self.region(&[], |this| match &looping.head {
            Head::While(condition) => this.deliver(Some(&holds.into()), condition),
            _ => Ok(()),
        })?;
        let (body, _) = self.region(&[], |this| this.iteration(looping))?;
        let exits = self.jumps.pending.clone();
        let running = self.none_set(&exits);
        if exits.is_empty() {
            self.b.extend(head.insts)
        } else {
            self.b.when(running, |b| b.extend(head.insts))
        }
        let go_on = [self.b.get(holds, Type::Bool), running];
        let go_on = self.b.calc(Calc::And, go_on);
        self.b.effect(Op::While, &[go_on]);
        self.b.extend(body.insts);
        let body = self.b.close(&[], &[]);
        self.b.emit(Op::Loop, &[], &[], vec![body]);
        Ok(())
    }

    fn parallel_loop(&mut self, looping: &Loop, pattern: &Pattern, iter: &Iter, level: Level) -> Result<()> {
        self.require_nesting(level, iter.count)?;
        if self.b.ty(iter.count) == Type::U64 {
            let fits = self.b.calc_int(Calc::Le, iter.count, u32::MAX);
            self.check(
                fits,
                "a parallel loop of {} iterations is over the limit of 4294967295; nest two",
                &[iter.count],
            );
        }
        // A loop that joins a grid has the check in its body, which must then run.
        let is_wide = self.b.ty(iter.count) == Type::U64;
        let extent = if is_wide { self.clamped(iter.count, Type::U32) } else { iter.count };
        let index = self.b.new_value(Type::U32);
        let span = self.b.span;
        let (body, _) = self.region(&[index], |this| {
            let item = this.item(iter, index)?;
            this.bind(pattern, item.clone())?;
            let first = if let Val::Parts(parts) = &item { &parts[0] } else { &item };
            let value = if let Val::Scalar(value) = first { *value } else { index };
            let name = this.b.name_of(value).cloned().unwrap_or("item".into());
            this.b.suggest_name(index, &name);
            this.parallel.push(Enclosing { level, span, label: (name, value) });
            this.mark_iteration();
            let lowered = this.iteration(looping);
            this.parallel.pop();
            lowered
        })?;
        self.b.emit(Op::Parallel(level, self.origin.clone()), &[extent], &[], vec![body]);
        Ok(())
    }

    fn require_nesting(&self, level: Level, count: Value) -> Result<()> {
        let outermost = self.parallel.first().map(|outer| outer.level);
        let (message, help) = match level {
            Level::Lanes if outermost != Some(Level::Workgroups) => {
                ("`lanes` must stand inside a `workgroups` loop", "use `parallel`, or put `workgroups` around it")
            }
            Level::Lanes if self.b.constant(count).is_none() => {
                ("the range of `lanes` must be constant", "use a `const` size, and skip the surplus lanes with `if`")
            }
            Level::Workgroups if self.parallel.iter().any(|outer| outer.level != Level::Workgroups) => {
                ("`workgroups` cannot stand inside `parallel` or `lanes`", "make the outer loop `workgroups` too")
            }
            _ => return Ok(()),
        };
        Err(self.error(Code::Misplaced, message, help))
    }
}
