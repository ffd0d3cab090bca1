//! Finds two iterations that touch one element, one of them writing and not both atomically.
//!
//! Iterations run in order, so it is enough to remember who first touched each element in each way.

use squall_compiler::analysis::reduction_into;
use squall_compiler::guards::race_help;
use squall_compiler::ir::{Function, Inst, Level, Memory, Op, Space};
use squall_compiler::{Diagnostic, Sites, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    Update,
    AtomicRead,
    AtomicWrite,
}

use Access::*;

/// Who touched an element.
#[derive(Clone, Copy, Default)]
struct Toucher {
    /// Counting from 1, through all the runs of its loop.
    iteration: u32,
    /// An index into `Races::spans`.
    place: u32,
}

/// What the user calls an iteration.
struct Name {
    site: u32,
    /// Where its values start in `Tracker::values`.
    start: usize,
}

#[derive(Clone, Copy, Default)]
struct Shadow {
    /// For each kind of access.
    first: [Toucher; 5],
    /// Whether the writes so far have stored more than one value.
    has_varied: bool,
}

/// A memory that a loop writes.
struct Watched {
    memory: Memory,
    /// The size of its smallest access.
    grain: u64,
    shadows: Vec<Shadow>,
}

/// The accesses of the iterations of one parallel loop.
struct Tracker<'f> {
    looping: &'f Inst,
    /// The iterations of the loop's earlier runs, which no longer count.
    earlier: u32,
    /// For each iteration of this run.
    names: Vec<Name>,
    values: Vec<u64>,
    watched: Vec<Watched>,
}

pub struct Race {
    tracker: usize,
    earlier_access: Access,
    earlier: Toucher,
    later_access: Access,
    later: Span,
}

pub struct Races<'f> {
    function: &'f Function,
    trackers: Vec<Tracker<'f>>,
    /// The positions of those whose loops are running, the innermost last.
    running: Vec<usize>,
    spans: Vec<Span>,
}

/// The memories that the iterations of a parallel loop share and write, and that are no reduction.
pub fn at_risk(function: &Function, looping: &Inst) -> Vec<Memory> {
    let mut memories = Vec::from_iter(&looping.regions[0].written() - &looping.declared());
    let is_indexed = |memory| {
        looping.any(&|inst| {
            inst.op.memories().eq([memory])
                && inst.args.first().is_some_and(|index| function.constant(*index).is_none())
        })
    };
    memories.retain(|memory| {
        let is_shared = match function.memory(*memory).space {
            // The compiler has judged every access at a constant index.
            Space::Local => is_indexed(*memory),
            Space::Workgroup if looping.op.is_for() => is_indexed(*memory),
            Space::Workgroup => !matches!(looping.op, Op::Parallel(Level::Workgroups, _)),
            _ => true,
        };
        is_shared && reduction_into(looping, *memory).is_none()
    });
    memories
}

impl<'f> Races<'f> {
    pub fn new(function: &'f Function) -> Self {
        let mut trackers = Vec::new();
        function.body.walk(&mut |inst| trackers.extend(inst.op.is_parallel().then(|| Tracker::new(function, inst))));
        Self { function, trackers, running: Vec::new(), spans: Vec::new() }
    }

    fn is_innermost(&self, looping: &Inst) -> bool {
        self.running.last().is_some_and(|position| std::ptr::eq(self.trackers[*position].looping, looping))
    }

    pub fn begin(&mut self, looping: &Inst) {
        if !self.is_innermost(looping) {
            self.running.extend(self.trackers.iter().position(|tracker| std::ptr::eq(tracker.looping, looping)));
        }
        if let Some(tracker) = self.running.last().map(|position| &mut self.trackers[*position]) {
            tracker.names.push(Name { site: u32::MAX, start: tracker.values.len() });
        }
    }

    /// A loop with no iterations ends without having begun.
    pub fn end(&mut self, looping: &Inst) {
        if self.is_innermost(looping)
            && let Some(tracker) = self.running.pop().map(|position| &mut self.trackers[position])
        {
            tracker.earlier = tracker.now();
            tracker.names.clear();
            tracker.values.clear();
            if tracker.earlier > u32::MAX / 2 {
                *tracker = Tracker::new(self.function, tracker.looping);
            }
        }
    }

    /// Gives the innermost running iteration the user's name for it.
    pub fn name(&mut self, site: u32, values: &[u64]) {
        if let Some(tracker) = self.running.last().map(|position| &mut self.trackers[*position])
            && let Some(name) = tracker.names.last_mut()
        {
            name.site = site;
            tracker.values.truncate(name.start);
            tracker.values.extend(values);
        }
    }

    pub fn current(&self, sites: &Sites) -> Option<String> {
        let mut running = self.running.iter().rev().map(|position| &self.trackers[*position]);
        running.find_map(|tracker| tracker.label(tracker.now(), sites))
    }

    /// `is_changing` is whether the access leaves another value in the element.
    pub fn touch(
        &mut self,
        memory: Memory,
        offset: u64,
        access: Access,
        span: Span,
        is_changing: bool,
    ) -> Result<(), Race> {
        for &position in &self.running {
            let tracker = &mut self.trackers[position];
            let now = tracker.now();
            let Some(Watched { grain, shadows, .. }) =
                tracker.watched.iter_mut().find(|watched| watched.memory == memory)
            else {
                continue;
            };
            let index = (offset / *grain) as usize;
            shadows.resize(shadows.len().max(index + 1), Shadow::default());
            let shadow = &mut shadows[index];
            if access == Write {
                let was_written = shadow.first[Write as usize].iteration > tracker.earlier;
                shadow.has_varied = was_written && (shadow.has_varied || is_changing);
            }
            let conflicts: &[Access] = match access {
                Read => &[Write, Update, AtomicWrite],
                Write if !shadow.has_varied => &[Update, Read, AtomicRead, AtomicWrite],
                Write | Update => &[Write, Update, Read, AtomicRead, AtomicWrite],
                AtomicRead => &[Write, Update],
                AtomicWrite => &[Write, Update, Read],
            };
            for &earlier_access in conflicts {
                let earlier = shadow.first[earlier_access as usize];
                if (tracker.earlier + 1..now).contains(&earlier.iteration) {
                    return Err(Race { tracker: position, earlier_access, earlier, later_access: access, later: span });
                }
            }
            if shadow.first[access as usize].iteration <= tracker.earlier {
                let place = self.spans.iter().position(|known| *known == span).unwrap_or_else(|| {
                    self.spans.push(span);
                    self.spans.len() - 1
                });
                shadow.first[access as usize] = Toucher { iteration: now, place: place as u32 };
            }
        }
        Ok(())
    }

    pub fn describe(&self, race: &Race, array: &str, sites: &Sites) -> Diagnostic {
        let verb = |access| ["reads", "writes", "updates", "atomically reads", "atomically updates"][access as usize];
        let earlier_name = self.trackers[race.tracker].label(race.earlier.iteration, sites).unwrap_or_default();
        let first = format!("the iteration {earlier_name} {}", verb(race.earlier_access));
        let second = format!("the iteration {} {}", self.current(sites).unwrap_or_default(), verb(race.later_access));
        Diagnostic::fault(race.later, format!("a race on `{array}`: {first} an element that {second}"))
            .label(self.spans[race.earlier.place as usize], format!("{first} it here"))
            .label(race.later, format!("{second} it here"))
            .help(race_help(array, [race.earlier_access, race.later_access].contains(&Read)))
    }
}

impl<'f> Tracker<'f> {
    fn new(function: &Function, looping: &'f Inst) -> Self {
        let watch = |memory: Memory| {
            let mut grain = 8;
            looping.walk(&mut |inst| match inst.op.access() {
                Some((accessed, ty)) if accessed == memory => grain = grain.min(ty.size().into()),
                _ => {}
            });
            Watched { memory, grain, shadows: Vec::new() }
        };
        let watched = at_risk(function, looping).into_iter().map(watch).collect();
        Self { looping, earlier: 0, names: Vec::new(), values: Vec::new(), watched }
    }

    fn now(&self) -> u32 {
        self.earlier + self.names.len() as u32
    }

    fn label(&self, iteration: u32, sites: &Sites) -> Option<String> {
        let Name { site, start } = self.names.get(iteration.checked_sub(self.earlier + 1)? as usize)?;
        Some(sites.get(*site)?.text(&self.values[*start..]))
    }
}
