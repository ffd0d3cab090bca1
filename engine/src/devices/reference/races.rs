//! Finds two iterations that touch one element, one of them writing and not both atomically.
//!
//! Iterations run in order, so it is enough to remember who first touched each element in each way.

use squall_compiler::ir::{Function, Inst, Level, Memory, Op, Space};
use squall_compiler::{Diagnostic, Sites, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

use Access::*;

/// Who touched an element.
#[derive(Clone, Copy, Default)]
struct Toucher {
    /// Counting from 1.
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

/// A memory that the kernel writes.
#[derive(Clone, Copy)]
struct Watched {
    /// The size of its smallest access.
    grain: u64,
    is_workgroup_memory: bool,
}

#[derive(Clone, Copy, Default)]
struct Shadow {
    /// For each kind of access.
    first: [Toucher; 4],
    /// Whether the writes so far have stored more than one value.
    has_varied: bool,
}

/// The accesses of the iterations of one loop: the grid, or the current `lanes` loop.
#[derive(Default)]
struct Tracker {
    is_running: bool,
    /// The first iteration that counts; earlier ones belong to an earlier loop.
    since: u32,
    /// For each iteration.
    names: Vec<Name>,
    values: Vec<u64>,
    shadows: Vec<Vec<Shadow>>,
}

pub struct Race {
    level: usize,
    earlier_access: Access,
    earlier: Toucher,
    later_access: Access,
    later: Span,
}

pub struct Races {
    /// By level: the grid's, then that of a `lanes` loop.
    trackers: [Tracker; 2],
    /// By memory.
    watched: Vec<Option<Watched>>,
    spans: Vec<Span>,
}

fn level(inst: &Inst) -> usize {
    matches!(inst.op, Op::Parallel(Level::Lanes, _)).into()
}

impl Races {
    pub fn new(function: &Function) -> Self {
        let written = function.body.written();
        let mut watched = vec![None; function.memories().count()];
        function.body.walk(&mut |inst| {
            if let Some((memory, ty)) = inst.op.access().filter(|(memory, _)| written.contains(memory)) {
                let is_workgroup_memory = function.memory(memory).space == Space::Workgroup;
                let entry = watched[memory.index()].get_or_insert(Watched { grain: 8, is_workgroup_memory });
                entry.grain = entry.grain.min(ty.size().into());
            }
        });
        let tracker = || Tracker { shadows: vec![Vec::new(); watched.len()], ..Tracker::default() };
        Self { trackers: [tracker(), tracker()], watched, spans: Vec::new() }
    }

    pub fn begin(&mut self, parallel: &Inst) {
        let tracker = &mut self.trackers[level(parallel)];
        if !tracker.is_running {
            tracker.is_running = true;
            tracker.since = tracker.names.len() as u32 + 1;
        }
        tracker.names.push(Name { site: u32::MAX, start: tracker.values.len() });
    }

    pub fn end(&mut self, parallel: &Inst) {
        self.trackers[level(parallel)].is_running = false;
    }

    /// Gives the innermost running iteration the user's name for it.
    pub fn name(&mut self, site: u32, values: &[u64]) {
        if let Some(tracker) = self.trackers.iter_mut().rfind(|tracker| tracker.is_running)
            && let Some(name) = tracker.names.last_mut()
        {
            name.site = site;
            tracker.values.truncate(name.start);
            tracker.values.extend(values);
        }
    }

    pub fn current(&self, sites: &Sites) -> Option<String> {
        self.trackers
            .iter()
            .rev()
            .filter(|tracker| tracker.is_running)
            .find_map(|tracker| tracker.label(tracker.names.len() as u32, sites))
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
        let Some(watched) = self.watched[memory.index()] else { return Ok(()) };
        let place = self.spans.iter().position(|known| *known == span).unwrap_or_else(|| {
            self.spans.push(span);
            self.spans.len() - 1
        });
        let index = (offset / watched.grain) as usize;
        // Workgroups do not share their memory, so only lanes can race on it.
        let trackers = self.trackers.iter_mut().enumerate().skip(watched.is_workgroup_memory.into());
        for (level, tracker) in trackers.filter(|(_, tracker)| tracker.is_running) {
            let now = tracker.names.len() as u32;
            let shadows = &mut tracker.shadows[memory.index()];
            shadows.resize(shadows.len().max(index + 1), Shadow::default());
            let shadow = &mut shadows[index];
            if access == Write {
                let was_written = shadow.first[Write as usize].iteration >= tracker.since;
                shadow.has_varied = was_written && (shadow.has_varied || is_changing);
            }
            let conflicts: &[Access] = match access {
                Read => &[Write, AtomicWrite],
                Write if shadow.has_varied => &[Write, Read, AtomicRead, AtomicWrite],
                Write => &[Read, AtomicRead, AtomicWrite],
                AtomicRead => &[Write],
                AtomicWrite => &[Write, Read],
            };
            for &earlier_access in conflicts {
                let earlier = shadow.first[earlier_access as usize];
                if (tracker.since..now).contains(&earlier.iteration) {
                    return Err(Race { level, earlier_access, earlier, later_access: access, later: span });
                }
            }
            if shadow.first[access as usize].iteration < tracker.since {
                shadow.first[access as usize] = Toucher { iteration: now, place: place as u32 };
            }
        }
        Ok(())
    }

    pub fn describe(&self, race: &Race, array: &str, sites: &Sites) -> Diagnostic {
        let verb = |access| ["reads", "writes", "atomically reads", "atomically updates"][access as usize];
        let earlier_name = self.trackers[race.level].label(race.earlier.iteration, sites).unwrap_or_default();
        let first = format!("the iteration {earlier_name} {}", verb(race.earlier_access));
        let second = format!("the iteration {} {}", self.current(sites).unwrap_or_default(), verb(race.later_access));
        Diagnostic::fault(race.later, format!("a race on `{array}`: {first} an element that {second}"))
            .label(self.spans[race.earlier.place as usize], format!("{first} it here"))
            .label(race.later, format!("{second} it here"))
            .help("give each iteration its own element, write to a second array, or use `atomic_add` and its kin")
    }
}

impl Tracker {
    fn label(&self, iteration: u32, sites: &Sites) -> Option<String> {
        let Name { site, start } = self.names.get(iteration.checked_sub(1)? as usize)?;
        Some(sites.get(*site)?.text(&self.values[*start..]))
    }
}
