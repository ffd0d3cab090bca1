// The iterators of slices. Each holds what is left of its slice.

fn positive(size: usize) -> usize {
    assert!(size != 0, "a step or a chunk's size must not be zero");
    size
}

/// An iterator whose items can be had by position, and which `next` shortens by `$front` and `next_back` to `$kept`.
macro_rules! slice_iterator {
    ($Name:ident -> $Item:ty, |$this:ident, $position:ident|
        length: $length:expr, item: $item:expr, front: $front:expr, kept: $kept:expr) => {
        pub struct $Name<T> {
            rest: &[T],
            size: usize,
        }

        impl<T> Iterator for $Name<T> {
            type Item = $Item;

            fn access() -> u32 {
                ANY_ORDER
            }
            fn length(&self) -> usize {
                let $this = self;
                $length
            }
            fn item(&self, $position: usize) -> $Item {
                let $this = self;
                $item
            }

            fn next(&mut self) -> Option<$Item> {
                let item = (self.length() != 0).then_some(self.item(0));
                let $this = *self;
                let taken = if item.is_some() { $front } else { 0 };
                self.rest = piece(self.rest, taken, self.rest.len() - taken);
                item
            }
        }

        impl<T> DoubleEndedIterator for $Name<T> {
            fn next_back(&mut self) -> Option<$Item> {
                let $position = self.length().checked_sub(1)?;
                let $this = *self;
                self.rest = piece(self.rest, 0, $kept);
                Some($this.item($position))
            }
        }

        impl<T> ExactSizeIterator for $Name<T> {}
    };
}

macro_rules! slice_iterators {
    ([$($mut:tt)?] $Iter:ident $iter:ident, $Chunks:ident $chunks:ident, $Exact:ident $exact:ident) => {
        slice_iterator!($Iter -> &$($mut)? T, |this, position|
            length: this.rest.len(),
            item: element(this.rest, position),
            front: 1,
            kept: position);

        slice_iterator!($Chunks -> &$($mut)? [T], |this, position|
            length: quotient_up(this.rest.len(), this.size),
            item: piece(this.rest, position * this.size, this.size.min(this.rest.len() - position * this.size)),
            front: this.size.min(this.rest.len()),
            kept: position * this.size);

        slice_iterator!($Exact -> &$($mut)? [T], |this, position|
            length: quotient(this.rest.len(), this.size),
            item: piece(this.rest, position * this.size, this.size),
            front: this.size,
            kept: position * this.size);

        impl<T> [T] {
            pub fn $iter(&$($mut)? self) -> $Iter<T> { $Iter { rest: self, size: 1 } }
            pub fn $chunks(&$($mut)? self, size: usize) -> $Chunks<T> { $Chunks { rest: self, size: positive(size) } }

            pub fn $exact(&$($mut)? self, size: usize) -> WithRemainder<$Exact<T>, &$($mut)? [T]> {
                let whole = quotient(self.len(), positive(size)) * size;
                WithRemainder { inner: $Exact { rest: self, size }, remainder: piece(self, whole, self.len() - whole) }
            }
        }

        impl<T> IntoIterator for &$($mut)? [T] {
            type Item = &$($mut)? T;
            type IntoIter = $Iter<T>;
            fn into_iter(self) -> $Iter<T> { self.$iter() }
        }

        impl<T, const N: usize> IntoIterator for &$($mut)? [T; N] {
            type Item = &$($mut)? T;
            type IntoIter = $Iter<T>;
            fn into_iter(self) -> $Iter<T> { self.$iter() }
        }

        impl<T> IntoIterator for &$($mut)? Vec<T> {
            type Item = &$($mut)? T;
            type IntoIter = $Iter<T>;
            fn into_iter(self) -> $Iter<T> { self.$iter() }
        }
    };
}

slice_iterators!([] Iter iter, Chunks chunks, WholeChunks chunks_exact);
slice_iterators!([mut] IterMut iter_mut, ChunksMut chunks_mut, WholeChunksMut chunks_exact_mut);

slice_iterator!(Windows -> &[T], |this, position|
    length: less(this.rest.len(), this.size - 1),
    item: piece(this.rest, position, this.size),
    front: 1,
    kept: this.rest.len() - 1);

impl<T> [T] {
    pub fn windows(&self, size: usize) -> Windows<T> {
        Windows { rest: self, size: positive(size) }
    }

    pub fn array_windows<const N: usize>(&self) -> Map<Windows<T>, fn(&[T]) -> &[T; N]> {
        self.windows(N).map((|window| first_array(window)) as fn(&[T]) -> &[T; N])
    }
}

/// Chunks that are counted from the end.
macro_rules! chunks_from_the_end {
    ([$($mut:tt)?] $Chunks:ident $chunks:ident) => {
        pub struct $Chunks<T> {
            rest: &[T],
            size: usize,
        }

        impl<T> Iterator for $Chunks<T> {
            type Item = &$($mut)? [T];
            fn access() -> u32 { ANY_ORDER }
            fn length(&self) -> usize { quotient_up(self.rest.len(), self.size) }

            fn item(&self, position: usize) -> Self::Item {
                let end = self.rest.len() - position * self.size;
                piece(self.rest, less(end, self.size), end.min(self.size))
            }

            fn next(&mut self) -> Option<Self::Item> {
                let item = (!self.rest.is_empty()).then_some(self.item(0));
                self.rest = piece(self.rest, 0, less(self.rest.len(), self.size));
                item
            }
        }

        impl<T> ExactSizeIterator for $Chunks<T> {}

        impl<T> [T] {
            pub fn $chunks(&$($mut)? self, size: usize) -> $Chunks<T> { $Chunks { rest: self, size: positive(size) } }
        }
    };
}

chunks_from_the_end!([] RChunks rchunks);
chunks_from_the_end!([mut] RChunksMut rchunks_mut);

impl<T> Iter<T> {
    pub fn as_slice(&self) -> &[T] {
        self.rest
    }
}
impl<T> Clone for Iter<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Clone for Chunks<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Clone for WholeChunks<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Clone for Windows<T> {
    fn clone(&self) -> Self {
        *self
    }
}

#[derive(Clone)]
pub struct WithRemainder<I, R> {
    inner: I,
    remainder: R,
}

pub type ChunksExact<T> = WithRemainder<WholeChunks<T>, &[T]>;
pub type ChunksExactMut<T> = WithRemainder<WholeChunksMut<T>, &mut [T]>;

impl<T> ChunksExact<T> {
    pub fn remainder(&self) -> &[T] {
        self.remainder
    }
}
impl<T> ChunksExactMut<T> {
    pub fn into_remainder(self) -> &mut [T] {
        self.remainder
    }
}

impl<I: Iterator, R> Iterator for WithRemainder<I, R> {
    type Item = I::Item;
    same_positions!(ANY_ORDER);

    fn item(&self, position: usize) -> I::Item {
        self.inner.item(position)
    }
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next()
    }
}

impl<I: DoubleEndedIterator, R> DoubleEndedIterator for WithRemainder<I, R> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }
}
impl<I: Iterator, R> ExactSizeIterator for WithRemainder<I, R> {}
