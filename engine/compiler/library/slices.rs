// The methods of slices.

// These check nothing. A shared reference may give a mutable one, so that one definition serves both kinds of method.
fn element<T>(slice: &[T], index: usize) -> &mut T {
    builtin!(Element, slice, index)
}
fn piece<T>(slice: &[T], from: usize, length: usize) -> &mut [T] {
    builtin!(Piece, slice, from, length)
}
fn first_array<T, const N: usize>(slice: &[T]) -> &mut [T; N] {
    builtin!(Reinterpret, slice)
}
fn resized<T, U>(slice: &[T], length: usize) -> &mut [U] {
    builtin!(Resize, slice, length)
}

fn sub_slice<T>(slice: &[T], from: usize, to: usize, is_inclusive: bool) -> &mut [T] {
    builtin!(SubSlice, slice, from, to, is_inclusive)
}
fn is_cloned_plainly<T>() -> bool {
    builtin!(IsClonedPlainly)
}

pub trait SliceIndex<T> {
    type Output: ?Sized;
    #[hidden]
    fn is_within(&self, length: usize) -> bool;
    #[hidden]
    fn start(&self) -> usize {
        0
    }
    #[hidden]
    fn of(self, slice: &[T]) -> &mut Self::Output;

    /// Where it is known to be within the slice.
    #[hidden]
    fn surely_of(self, slice: &[T]) -> &mut Self::Output {
        self.of(slice)
    }
}

impl<T> SliceIndex<T> for usize {
    type Output = T;

    fn is_within(&self, length: usize) -> bool {
        *self < length
    }
    fn of(self, slice: &[T]) -> &mut T {
        &mut piece(slice, 0, slice.len())[self]
    }
    fn surely_of(self, slice: &[T]) -> &mut T {
        element(slice, self)
    }
}

macro_rules! slice_ranges {
    ($($Range:ty: |$range:ident, $length:ident| $from:expr, $to:expr, $is_inclusive:literal;)*) => {$(
        impl<T> SliceIndex<T> for $Range {
            type Output = [T];

            fn start(&self) -> usize { let $range = self; $from }

            fn is_within(&self, $length: usize) -> bool {
                let $range = self;
                if $is_inclusive { ($to < $length) & ($from <= $to + 1) } else { ($to <= $length) & ($from <= $to) }
            }

            fn of(self, slice: &[T]) -> &mut [T] {
                let ($range, $length) = (self, slice.len());
                sub_slice(slice, $from, $to, $is_inclusive)
            }
        }
    )*};
}

slice_ranges! {
    Range<usize>: |range, length| range.start, range.end, false;
    RangeInclusive<usize>: |range, length| range.start + range.is_over as usize, range.end, true;
    RangeFrom<usize>: |range, length| range.start, length, false;
    RangeTo<usize>: |range, length| 0, range.end, false;
    RangeToInclusive<usize>: |range, length| 0, range.end, true;
    RangeFull: |range, length| 0, length, false;
}

impl<T, I: SliceIndex<T>> Index<I> for [T] {
    type Output = I::Output;
    fn index(&self, index: I) -> &I::Output {
        index.of(self)
    }
}

impl<T, I: SliceIndex<T>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        index.of(self)
    }
}

/// The methods that come in a shared and a mutable form.
macro_rules! views {
    ([$($mut:tt)?] $get:ident $first:ident $last:ident $split_at:ident $split_at_checked:ident $split_first:ident
        $split_last:ident $first_chunk:ident $last_chunk:ident $split_first_chunk:ident $split_last_chunk:ident
        $as_chunks:ident $as_array:ident $as_flattened:ident) => {
        impl<T> [T] {
            pub fn $first(&$($mut)? self) -> Option<&$($mut)? T> { self.$get(0) }
            pub fn $last(&$($mut)? self) -> Option<&$($mut)? T> { self.$get(self.len() - 1) }

            pub fn $get<I: SliceIndex<T>>(&$($mut)? self, index: I) -> Option<&$($mut)? I::Output> {
                if index.is_within(self.len()) { Some(index.surely_of(self)) } else { None }
            }

            pub fn $split_at(&$($mut)? self, middle: usize) -> (&$($mut)? [T], &$($mut)? [T]) {
                (sub_slice(self, 0, middle, false), piece(self, middle, self.len() - middle))
            }

            pub fn $split_at_checked(&$($mut)? self, middle: usize) -> Option<(&$($mut)? [T], &$($mut)? [T])> {
                if middle <= self.len() { Some(self.$split_at(middle)) } else { None }
            }

            pub fn $split_first(&$($mut)? self) -> Option<(&$($mut)? T, &$($mut)? [T])> {
                (!self.is_empty()).then_some((&$($mut)? *element(self, 0), &$($mut)? *piece(self, 1, self.len() - 1)))
            }

            pub fn $split_last(&$($mut)? self) -> Option<(&$($mut)? T, &$($mut)? [T])> {
                let last = self.len() - 1;
                (!self.is_empty()).then_some((&$($mut)? *element(self, last), &$($mut)? *piece(self, 0, last)))
            }

            pub fn $first_chunk<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                (N <= self.len()).then_some(&$($mut)? *first_array(self))
            }

            pub fn $last_chunk<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                (N <= self.len()).then_some(&$($mut)? *first_array(piece(self, self.len() - N, N)))
            }

            pub fn $split_first_chunk<const N: usize>(&$($mut)? self) -> Option<(&$($mut)? [T; N], &$($mut)? [T])> {
                (N <= self.len()).then_some((&$($mut)? *first_array(self), &$($mut)? *piece(self, N, self.len() - N)))
            }

            pub fn $split_last_chunk<const N: usize>(&$($mut)? self) -> Option<(&$($mut)? [T], &$($mut)? [T; N])> {
                let start = self.len() - N;
                let chunk = first_array(piece(self, start, N));
                (N <= self.len()).then_some((&$($mut)? *piece(self, 0, start), &$($mut)? *chunk))
            }

            pub fn $as_array<const N: usize>(&$($mut)? self) -> Option<&$($mut)? [T; N]> {
                (N == self.len()).then_some(&$($mut)? *first_array(self))
            }

            pub fn $as_chunks<const N: usize>(&$($mut)? self) -> (&$($mut)? [[T; N]], &$($mut)? [T]) {
                let count = quotient(self.len(), positive(N));
                (resized(self, count), piece(self, count * N, self.len() - count * N))
            }
        }

        impl<T, const N: usize> [[T; N]] {
            pub fn $as_flattened(&$($mut)? self) -> &$($mut)? [T] { resized(self, self.len() * N) }
        }
    };
}

views!([] get first last split_at split_at_checked split_first split_last first_chunk last_chunk split_first_chunk
    split_last_chunk as_chunks as_array as_flattened);
views!([mut] get_mut first_mut last_mut split_at_mut split_at_mut_checked split_first_mut split_last_mut first_chunk_mut
    last_chunk_mut split_first_chunk_mut split_last_chunk_mut as_chunks_mut as_mut_array as_flattened_mut);

impl<T> [T] {
    pub fn len(&self) -> usize {
        builtin!(Length, self)
    }
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
    pub fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = (self[b], self[a])
    }
    pub fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }
    pub fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        start.len() <= self.len() && *start == *piece(self, 0, start.len())
    }

    pub fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        end.len() <= self.len() && *end == *piece(self, self.len() - end.len(), end.len())
    }

    pub fn strip_prefix<P: AsRef<[T]> + ?Sized>(&self, start: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let start = P::as_ref(start);
        self.starts_with(start).then_some(&*piece(self, start.len(), self.len() - start.len()))
    }

    pub fn strip_suffix<P: AsRef<[T]> + ?Sized>(&self, end: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let end = P::as_ref(end);
        self.ends_with(end).then_some(&*piece(self, 0, self.len() - end.len()))
    }

    pub fn split_off_first(self: &mut &[T]) -> Option<&T> {
        let (first, rest) = self.split_first()?;
        *self = rest;
        Some(first)
    }

    pub fn split_off_last(self: &mut &[T]) -> Option<&T> {
        let (last, rest) = self.split_last()?;
        *self = rest;
        Some(last)
    }

    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        indices: [usize; N],
    ) -> Result<[&mut T; N], GetDisjointMutError> {
        for position in 0..N {
            if indices[position] >= self.len() {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            }
            if indices[..position].contains(&indices[position]) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(indices.map(|index| element(self, index)))
    }

    pub fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            swap(element(self, i), element(self, self.len() - 1 - i));
        }
    }

    pub fn rotate_left(&mut self, count: usize) {
        let (front, back) = self.split_at_mut(count);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "a slice of {} elements cannot be rotated by {count}", self.len());
        self.rotate_left(self.len() - count);
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        if is_cloned_plainly::<T>() {
            for i in all_at_once(self.len()) {
                *element(self, i) = value;
            }
        } else if let Some((last, others)) = self.split_last_mut() {
            others.iter_mut().for_each(|item| item.clone_from(&value));
            *last = value;
        }
    }

    pub fn fill_with(&mut self, mut value: impl FnMut() -> T) {
        self.iter_mut().for_each(|item| *item = value())
    }

    pub fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        for i in all_at_once(common_length(self, source)) {
            *element(self, i) = *element(source, i);
        }
    }

    pub fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        let length = common_length(self, source);
        for i in if is_cloned_plainly::<T>() { all_at_once(length) } else { Positions { length, level: SERIAL } } {
            element(self, i).clone_from(element(source, i));
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        for i in all_at_once(common_length(self, other)) {
            swap(element(self, i), element(other, i));
        }
    }

    pub fn copy_within<R: SliceIndex<T, Output = [T]>>(&mut self, from: R, to: usize)
    where
        T: Copy,
    {
        let start = from.start();
        let source = from.of(self);
        let target = sub_slice(self, to, to + source.len(), false);
        // The copy starts at the end that it would otherwise overwrite.
        for step in 0..source.len() {
            let i = if to > start { source.len() - 1 - step } else { step };
            *element(target, i) = *element(source, i);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

pub fn slice_from_ref<T>(item: &T) -> &[T] {
    builtin!(Alone, item)
}
pub fn slice_from_mut<T>(item: &mut T) -> &mut [T] {
    builtin!(Alone, item)
}

fn common_length<T>(target: &[T], source: &[T]) -> usize {
    let (from, to) = (source.len(), target.len());
    assert!(from == to, "the source has {from} elements but the destination has {to}");
    to
}

impl<A: PartialEq<B>, B> PartialEq<[B]> for [A] {
    fn eq(&self, other: &[B]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| *a == *b)
    }
}

impl<T: Eq> Eq for [T] {}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        let differing = first_found(self.iter().zip(other), |(a, b)| {
            let order = T::partial_cmp(a, b);
            (order != Some(Ordering::Equal)).then_some(order)
        });
        differing.unwrap_or(Some(self.len().cmp(&other.len())))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        self.iter()
            .zip(other)
            .map(|(a, b)| T::cmp(a, b))
            .find(|order| order.is_ne())
            .unwrap_or(self.len().cmp(&other.len()))
    }
}

impl<T> Vec<T> {
    pub fn as_slice(&self) -> &[T] {
        self
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}
