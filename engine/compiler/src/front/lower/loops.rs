//! Loops.
//!
//! A `for` loop hands its body to the iterator's `drive`, which the library defines for each. An adapter loops over what
//! it adapts, and a range or a slice counts. So a chain becomes the loop that one would write by hand. Jumps are flags, so
//! they pass through the iterator's code.

use super::*;

/// Up to so many elements, filling an array is not worth a launch.
const SHORT: u64 = 64;
/// The levels of parallelism as the library numbers them.
const LEVELS: [Option<Level>; 4] = [None, Some(Level::Grid), Some(Level::Workgroups), Some(Level::Lanes)];

pub struct LoopBody {
    looping: Rc<Loop>,
    frame: usize,
    span: Span,
    /// How many parallel loops stand around the `for`, and how many of the user's calls.
    parallel: usize,
    calls: usize,
}

impl Lowerer<'_> {
    pub(super) fn looping(&mut self, looping: &Rc<Loop>, ty: &Ty) -> Result<Val> {
        let iterator = if let Head::For(_, items) = &looping.head { Some(self.typed(items)?) } else { None };
        let on_break = self.open_target(looping.on_break, "broke", ty)?;
        let goes_on = match iterator {
            Some(iterator) => self.contained(|this| this.drive(looping, iterator))?,
            None => self.while_loop(looping).map(|()| !matches!(looping.head, Head::Forever))?,
        };
        let breaks = self.close_target(on_break.as_ref());
        self.resume(breaks || goes_on)?;
        self.target_value(on_break, ty)
    }

    fn drive(&mut self, looping: &Rc<Loop>, iterator: Typed) -> Result<()> {
        let body = LoopBody {
            looping: looping.clone(),
            frame: self.current,
            span: self.b.span,
            parallel: self.parallel.len(),
            calls: self.calls.len(),
        };
        let outer = self.is_in_loop_head;
        self.is_in_loop_head |= !self.frame().body.is_library;
        let driven =
            self.call_known(Known::Iterator, Some("drive"), &[iterator.ty], vec![iterator.val, Val::Body(body.into())]);
        self.is_in_loop_head = outer;
        driven.map(drop)
    }

    pub(super) fn run_body(&mut self, body: &LoopBody, item: Val) -> Result<Val> {
        let Head::For(pattern, _) = &body.looping.head else { unreachable!("only a `for` is driven") };
        let frame = std::mem::replace(&mut self.current, body.frame);
        let span = std::mem::replace(&mut self.b.span, body.span);
        let calls = self.calls.split_off(body.calls);
        let was_in_head = self.is_in_loop_head;
        let lowered = self.bind(pattern, item.clone()).and_then(|()| {
            if !self.frame().body.is_library {
                self.is_in_loop_head = false;
                self.name_iteration_after(&item, body.parallel);
            }
            self.iteration(&body.looping)
        });
        self.is_in_loop_head = was_in_head;
        self.calls.extend(calls);
        self.b.span = span;
        self.current = frame;
        lowered?;
        self.resume(true).map(|()| Val::unit())
    }

    /// If the `for` is a parallel loop, messages call its iterations by the user's variable.
    fn name_iteration_after(&mut self, item: &Val, outer_loops: usize) {
        let Some(own) = self.parallel.get_mut(outer_loops) else { return };
        let first = if let Val::Parts(parts) = item { parts.first() } else { Some(item) };
        if let Some(Val::Scalar(value)) = first
            && let Some(name) = self.b.name_of(*value).cloned()
        {
            self.b.suggest_name(self.words.get(&own.value).copied().unwrap_or(own.value), &name);
            own.name = name;
            own.value = *value;
        }
        self.mark_iteration();
    }

    fn iteration(&mut self, looping: &Loop) -> Result<()> {
        let on_continue = self.open_target(looping.on_continue, "continued", &Ty::unit())?;
        self.contained(|this| this.value(&looping.body).map(drop))?;
        self.close_target(on_continue.as_ref());
        Ok(())
    }

    /// `item` makes the body's item of the counter.
    pub(super) fn count_between(
        &mut self,
        [start, end]: [Value; 2],
        body: &LoopBody,
        item: fn(&mut Self, Value) -> Value,
    ) -> Result<()> {
        let ty = self.b.ty(start);
        let index = self.b.new_value(ty);
        let (region, _) = self.region(&[index], |this| {
            let item = item(this, index);
            this.run_body(body, Val::Scalar(item)).map(drop)
        })?;
        let exits = self.jumps.pending.clone();
        if exits.is_empty() {
            self.b.emit(Op::For(Order::Sequential), &[start, end], &[], vec![region]);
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
        self.b.extend(region.insts);
        let region = self.b.close(&[], &[]);
        self.b.emit(Op::Loop, &[], &[], vec![region]);
        self.resume(true)
    }

    pub(super) fn count_positions(&mut self, length: Value, level: Value, body: &LoopBody) -> Result<()> {
        let level = LEVELS[self.b.constant(level).expect("the library's levels are constants") as usize];
        let word = self.known_word(length);
        let Some(level) = level else {
            let end = word.unwrap_or(length);
            let ty = self.b.ty(end);
            let start = self.b.int(ty, 0);
            return self.count_between([start, end], body, |this, index| this.b.cast(index, Type::Usize));
        };
        self.require_nesting(level, length)?;
        if word.is_none() {
            let fits = self.b.calc_int(Calc::Le, length, u32::MAX);
            self.check(fits, "a parallel loop of {} iterations is over the limit of 4294967295; nest two", &[length]);
        }
        // A loop that joins a grid has the check in its body, which must then run.
        let extent = self.clamped(length);
        let index = self.b.new_value(Type::U32);
        let span = self.b.span;
        let (region, _) = self.region(&[index], |this| {
            this.parallel.push(Enclosing { level, span, name: "item".into(), value: index });
            if !this.is_in_loop_head {
                this.mark_iteration();
            }
            let position = this.widened(index);
            let lowered = this.run_body(body, Val::Scalar(position));
            this.parallel.pop();
            lowered.map(drop)
        })?;
        self.b.suggest_name(index, &"item".into());
        self.b.emit(Op::Parallel(level, self.origin.clone()), &[extent], &[], vec![region]);
        Ok(())
    }

    pub(super) fn level_for_all(&mut self, length: Value) -> Value {
        let is_short = self.b.constant(length).is_some_and(|length| length <= SHORT);
        self.b.word((self.parallel.is_empty() && !is_short && self.mode == Mode::Program).into())
    }

    fn while_loop(&mut self, looping: &Loop) -> Result<()> {
        self.b.open();
        let always = self.b.bits(Type::Bool, matches!(looping.head, Head::Forever).into());
        let holds = self.b.variable("", always);
        let (head, _) = self.region(&[], |this| match &looping.head {
            Head::While(condition) => this.deliver(Some(&holds.into()), &Scalar::Bool.into(), condition),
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
