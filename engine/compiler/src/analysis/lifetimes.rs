//! When each variable is in use, so that variables which are never in use together can share one slot.
//!
//! It knows no instructions. Its user goes through the code in order, and tells it of each use and of each loop.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Lifetime {
    first: u32,
    last: u32,
}

struct OpenLoop {
    start: u32,
    /// Variables from before the loop that it uses. The next trip needs them again, so they live until it ends.
    older: Vec<usize>,
}

pub struct Lifetimes {
    /// By the number of a variable.
    lifetimes: Vec<Option<Lifetime>>,
    now: u32,
    loops: Vec<OpenLoop>,
}

pub struct Slots<K> {
    /// By the number of a variable. One that is never used has slot zero.
    pub of_variable: Vec<u32>,
    /// By the number of a slot.
    pub kinds: Vec<K>,
}

impl Lifetimes {
    pub fn new(variables: usize) -> Self {
        Self { lifetimes: vec![None; variables], now: 0, loops: Vec::new() }
    }

    /// Goes on to the next instruction.
    pub fn step(&mut self) {
        self.now += 1;
    }

    pub fn touch(&mut self, variable: usize) {
        let lifetime = self.lifetimes[variable].get_or_insert(Lifetime { first: self.now, last: self.now });
        lifetime.last = self.now;
        if let Some(outermost) = self.loops.iter_mut().find(|open| lifetime.first < open.start) {
            outermost.older.push(variable);
        }
    }

    pub fn in_loop(&mut self, body: impl FnOnce(&mut Self)) {
        self.loops.push(OpenLoop { start: self.now, older: Vec::new() });
        body(self);
        self.loops.pop().into_iter().flat_map(|ended| ended.older).for_each(|variable| self.touch(variable));
    }

    /// Only variables of one kind share a slot.
    pub fn share<K: PartialEq>(&self, kind_of: impl Fn(usize) -> K) -> Slots<K> {
        let used = self.lifetimes.iter().enumerate().filter_map(|(variable, lifetime)| Some(((*lifetime)?, variable)));
        let mut by_start: Vec<(Lifetime, usize)> = used.collect();
        by_start.sort_unstable();
        let mut slots = Slots { of_variable: vec![0; self.lifetimes.len()], kinds: Vec::new() };
        let mut taken_until = Vec::new();
        for (lifetime, variable) in by_start {
            let kind = kind_of(variable);
            let is_free = |slot: &usize| slots.kinds[*slot] == kind && taken_until[*slot] < lifetime.first;
            let slot = (0..slots.kinds.len()).find(is_free).unwrap_or(slots.kinds.len());
            if slot == slots.kinds.len() {
                slots.kinds.push(kind);
                taken_until.push(0);
            }
            taken_until[slot] = lifetime.last;
            slots.of_variable[variable] = slot as u32;
        }
        slots
    }
}
