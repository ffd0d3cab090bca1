// The iterators that cut a slice where its elements say.

macro_rules! splitters {
    ([$($mut:tt)?] $Split:ident $split:ident $splitn:ident $inclusive:ident, $ChunkBy:ident $chunk_by:ident) => {
        pub struct $Split<T, P> {
            rest: &[T],
            is_separator: P,
            /// The most pieces that may still come.
            left: usize,
            keeps_separators: bool,
        }

        impl<T, P: FnMut(&T) -> bool> Iterator for $Split<T, P> {
            type Item = &$($mut)? [T];

            fn next(&mut self) -> Option<Self::Item> {
                self.left = self.left.checked_sub(1)?;
                let whole = self.rest;
                let found = if self.left == 0 { None } else { whole.iter().position(&mut self.is_separator) };
                let taken = found.map_or(whole.len(), |position| position + 1);
                self.rest = piece(whole, taken, whole.len() - taken);
                if found.is_none() | self.keeps_separators & self.rest.is_empty() {
                    self.left = 0;
                }
                Some(piece(whole, 0, taken - (found.is_some() & !self.keeps_separators) as usize))
            }
        }

        pub struct $ChunkBy<T, P> {
            rest: &[T],
            belong_together: P,
        }

        impl<T, P: FnMut(&T, &T) -> bool> Iterator for $ChunkBy<T, P> {
            type Item = &$($mut)? [T];

            fn next(&mut self) -> Option<Self::Item> {
                let $ChunkBy { rest, belong_together } = self;
                let whole = *rest;
                let end = whole.windows(2).position(|pair| !belong_together(element(pair, 0), element(pair, 1)));
                let taken = end.map_or(whole.len(), |position| position + 1);
                *rest = piece(whole, taken, whole.len() - taken);
                (taken != 0).then_some(&$($mut)? *piece(whole, 0, taken))
            }
        }

        impl<T> [T] {
            pub fn $split<P: FnMut(&T) -> bool>(&$($mut)? self, is_separator: P) -> $Split<T, P> {
                self.$splitn(usize::MAX, is_separator)
            }

            pub fn $splitn<P: FnMut(&T) -> bool>(&$($mut)? self, most: usize, is_separator: P) -> $Split<T, P> {
                $Split { rest: self, is_separator, left: most, keeps_separators: false }
            }

            pub fn $inclusive<P: FnMut(&T) -> bool>(&$($mut)? self, is_separator: P) -> $Split<T, P> {
                let left = if self.is_empty() { 0 } else { usize::MAX };
                $Split { rest: self, is_separator, left, keeps_separators: true }
            }

            pub fn $chunk_by<P: FnMut(&T, &T) -> bool>(&$($mut)? self, belong_together: P) -> $ChunkBy<T, P> {
                $ChunkBy { rest: self, belong_together }
            }
        }
    };
}

splitters!([] Split split splitn split_inclusive, ChunkBy chunk_by);
splitters!([mut] SplitMut split_mut splitn_mut split_inclusive_mut, ChunkByMut chunk_by_mut);
