// How a `for` loop runs over an iterator.
//
// The loop calls `drive` with its body. An iterator that can give its items by position says so, and its loop is then
// a counted one, which can also be parallel. The answers of `access` and `level` are folded while compiling.

/// The body of a `for` loop.
struct Body<T>;

impl<T> Body<T> {
    fn run(self, item: T) {
        builtin!(RunBody, self, item)
    }
}

/// The items come only from `next`.
const BY_NEXT: u32 = 0;
/// They can be had by position, if each is taken once and in order.
const IN_ORDER: u32 = 1;
/// Or each once, and backwards.
const EITHER_WAY: u32 = 2;
/// Making an item has no effect, so any may be left out.
const ANY_ORDER: u32 = 3;

const SERIAL: u32 = 0;

fn lesser(first: u32, second: u32) -> u32 {
    builtin!(min, first, second)
}
fn greater(first: u32, second: u32) -> u32 {
    builtin!(max, first, second)
}
fn shorter(first: usize, second: usize) -> usize {
    builtin!(Shorter, first, second)
}
/// Not below zero.
fn less(length: usize, amount: usize) -> usize {
    builtin!(Less, length, amount)
}
fn quotient(length: usize, size: usize) -> usize {
    builtin!(Quotient, length, size)
}
fn quotient_up(length: usize, size: usize) -> usize {
    builtin!(QuotientUp, length, size)
}
fn has_state<F>() -> bool {
    builtin!(HasState)
}
fn is_built_in<T: ?Sized>() -> bool {
    builtin!(IsBuiltIn)
}
fn is_temporary<T: ?Sized>(reference: &T) -> bool {
    builtin!(IsTemporary, reference)
}
fn level_for_all(length: usize) -> u32 {
    builtin!(LevelForAll, length)
}

/// The numbers below a length, for a `for` loop only.
struct Positions {
    length: usize,
    level: u32,
}

impl Iterator for Positions {
    type Item = usize;
    fn next(&mut self) -> Option<usize> {
        unreachable!()
    }
    fn drive(self, body: Body<usize>) {
        builtin!(CountPositions, self.length, self.level, body)
    }
}

/// Parallel in serial code, unless they are few; serial inside a parallel loop.
fn all_at_once(length: usize) -> Positions {
    Positions { length, level: level_for_all(length) }
}

fn drive_by_position<I: Iterator>(items: I, body: Body<I::Item>) {
    for position in (Positions { length: items.length(), level: I::level() }) {
        body.run(items.item(position));
    }
}

fn drive_by_next<I: Iterator>(mut items: I, body: Body<I::Item>) {
    while let Some(item) = items.next() {
        body.run(item);
    }
}
