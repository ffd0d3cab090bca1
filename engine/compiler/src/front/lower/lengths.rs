//! The lengths of slices and iterators. They are `usize`s, but most are made from `u32`s, and a loop that counts in those
//! is cheaper on a GPU and needs no check to be a grid.

use super::*;

impl Lowerer<'_> {
    pub(super) fn widened(&mut self, word: Value) -> Value {
        let length = self.b.cast(word, Type::Usize);
        self.words.insert(length, word);
        length
    }

    /// The number of elements in a buffer.
    pub(super) fn length_of(&mut self, buffer: Memory) -> Value {
        let word = self.b.value(Op::Len(buffer), &[], Type::U32);
        self.widened(word)
    }

    /// The `u32` that a `usize` is known to equal.
    pub(super) fn known_word(&mut self, length: Value) -> Option<Value> {
        let constant = self.b.constant(length).and_then(|bits| u32::try_from(bits).ok());
        constant.map(|word| self.b.word(word)).or(self.words.get(&length).copied())
    }

    /// The length of an array or a slice as a `u32`, which holds any.
    pub(super) fn word_of(&mut self, length: Value) -> Value {
        self.known_word(length).unwrap_or_else(|| self.b.cast(length, Type::U32))
    }

    /// Of a part of a slice, whose ends have been checked.
    pub(super) fn length_between(&mut self, from: Value, to: Value) -> Value {
        let Some((from, to)) = self.known_word(from).zip(self.known_word(to)) else {
            return self.b.calc(Calc::Sub, [to, from]);
        };
        let word = self.b.calc(Calc::Sub, [to, from]);
        self.widened(word)
    }

    /// A `usize` as a `u32`, or the most that this holds.
    pub(super) fn clamped(&mut self, amount: Value) -> Value {
        self.known_word(amount).unwrap_or_else(|| {
            let at_most = self.b.calc_int(Calc::Min, amount, u32::MAX);
            self.b.cast(at_most, Type::U32)
        })
    }

    pub(super) fn length_arithmetic(&mut self, builtin: Builtin, [mut length, mut amount]: [Value; 2]) -> Value {
        if builtin == Builtin::Shorter
            && (self.known_word(length).is_none() || self.b.constant(length) == Some(u64::MAX))
        {
            std::mem::swap(&mut length, &mut amount);
        }
        if builtin == Builtin::Shorter && (length == amount || self.b.constant(amount) == Some(u64::MAX)) {
            return length;
        }
        // No length is greater than the clamped amount, so that has the same effect.
        let word = self.known_word(length);
        if let Some(word) = word {
            [length, amount] = [word, self.clamped(amount)];
        }
        let result = match builtin {
            Builtin::Shorter => self.b.calc(Calc::Min, [length, amount]),
            Builtin::Less => {
                let larger = self.b.calc(Calc::Max, [length, amount]);
                self.b.calc(Calc::Sub, [larger, amount])
            }
            Builtin::Quotient => self.b.calc(Calc::Div, [length, amount]),
            _ => {
                let whole = self.b.calc(Calc::Div, [length, amount]);
                let rest = self.b.calc(Calc::Rem, [length, amount]);
                let extra = self.b.calc_int(Calc::Min, rest, 1);
                self.b.calc(Calc::Add, [whole, extra])
            }
        };
        if word.is_some() { self.widened(result) } else { result }
    }

    pub(super) fn range_length(&mut self, [start, end]: [Value; 2], inclusive: bool) -> Value {
        let ty = self.b.ty(start);
        let is_from_zero = !inclusive && !ty.is_signed() && self.b.constant(start) == Some(0);
        if is_from_zero && ty == Type::Usize {
            return end;
        }
        let counter = if ty.size() == 8 { Type::U64 } else { Type::U32 };
        let ends = [end, start].map(|end| self.b.cast(end, counter));
        let mut length = self.b.calc(Calc::Sub, ends);
        if !is_from_zero {
            let has_items = self.b.calc(Calc::Le, [start, end]);
            let zero = self.b.int(counter, 0);
            if inclusive {
                length = self.b.calc_int(Calc::Add, length, 1);
                let is_whole = [self.b.calc_int(Calc::Eq, length, 0), has_items];
                let is_whole = self.b.calc(Calc::And, is_whole);
                let countable = self.b.calc(Calc::Not, [is_whole]);
                self.check(countable, "the range {}..={} has more items than a kernel can count", &[start, end]);
            }
            length = self.b.calc(Calc::Select, [has_items, length, zero]);
        }
        if counter == Type::U32 { self.widened(length) } else { self.b.cast(length, Type::Usize) }
    }
}
