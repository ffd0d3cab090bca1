// Ranges, as values and as iterators.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Range<T> {
    pub start: T,
    pub end: T,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeInclusive<T> {
    start: T,
    end: T,
    is_over: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeFrom<T> {
    pub start: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeTo<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeToInclusive<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeFull;

impl<T: PartialOrd> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item < self.end)
    }
    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<T> RangeInclusive<T> {
    pub fn new(start: T, end: T) -> Self {
        start..=end
    }
    pub fn start(&self) -> &T {
        &self.start
    }
    pub fn end(&self) -> &T {
        &self.end
    }
    pub fn into_inner(self) -> (T, T) {
        (self.start, self.end)
    }
}

impl<T: PartialOrd> RangeInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        (self.start <= *item) & (*item <= self.end) & !self.is_over
    }
    pub fn is_empty(&self) -> bool {
        !(self.start <= self.end) | self.is_over
    }
}

impl<T: PartialOrd> RangeFrom<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}
impl<T: PartialOrd> RangeTo<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}
impl<T: PartialOrd> RangeToInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}

impl<T: AnyInteger> Iterator for Range<T> {
    type Item = T;

    fn access() -> u32 {
        if size_in_bits::<T>() > 64 { BY_NEXT } else { ANY_ORDER }
    }
    fn length(&self) -> usize {
        builtin!(RangeLength, self.start, self.end, false)
    }
    fn item(&self, position: usize) -> T {
        self.start + position as T
    }

    fn next(&mut self) -> Option<T> {
        let item = (self.start < self.end).then_some(self.start);
        self.start += item.is_some() as T;
        item
    }

    fn drive(self, body: Body<T>) {
        if size_in_bits::<T>() > 64 {
            drive_by_next(self, body)
        } else {
            builtin!(CountBetween, self.start, self.end, body)
        }
    }
}

impl<T: AnyInteger> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        let has_item = self.start < self.end;
        self.end -= has_item as T;
        has_item.then_some(self.end)
    }
}

impl<T: AnyInteger> RangeInclusive<T> {
    /// Takes the item at one end, which then moves by a step.
    fn take_end(&mut self, is_back: bool) -> Option<T> {
        let item = (!self.is_empty()).then_some(if is_back { self.end } else { self.start });
        let step = (item.is_some() & (self.start != self.end)) as T;
        self.is_over |= item.is_some() & (self.start == self.end);
        if is_back {
            self.end -= step
        } else {
            self.start += step
        }
        item
    }

    fn whole_length(&self) -> usize {
        builtin!(RangeLength, self.start, self.end, true)
    }
}

impl<T: AnyInteger> Iterator for RangeInclusive<T> {
    type Item = T;

    fn access() -> u32 {
        Range::<T>::access()
    }
    fn length(&self) -> usize {
        if self.is_over { 0 } else { self.whole_length() }
    }
    fn item(&self, position: usize) -> T {
        self.start + position as T
    }
    fn next(&mut self) -> Option<T> {
        self.take_end(false)
    }
}

impl<T: AnyInteger> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        self.take_end(true)
    }
}

impl<T: AnyIndexWide> ExactSizeIterator for Range<T> {}
impl<T: AnyShort> ExactSizeIterator for RangeInclusive<T> {}

impl<T: AnyInteger> Iterator for RangeFrom<T> {
    type Item = T;

    fn access() -> u32 {
        ANY_ORDER
    }
    fn length(&self) -> usize {
        usize::MAX
    }
    fn item(&self, position: usize) -> T {
        self.start + position as T
    }

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        self.start += T::ONE;
        Some(item)
    }

    fn drive(self, body: Body<T>) {
        let mut next = self.start;
        loop {
            let item = next;
            next += T::ONE;
            body.run(item);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound<T> {
    Included(T),
    Excluded(T),
    Unbounded,
}

impl<T> Bound<T> {
    pub fn as_ref(&self) -> Bound<&T> {
        match self {
            Bound::Included(end) => Bound::Included(end),
            Bound::Excluded(end) => Bound::Excluded(end),
            Bound::Unbounded => Bound::Unbounded,
        }
    }
}

pub trait RangeBounds<T> {
    fn start_bound(&self) -> Bound<&T>;
    fn end_bound(&self) -> Bound<&T>;

    fn contains(&self, item: &T) -> bool
    where
        T: PartialOrd,
    {
        let is_past_start = match self.start_bound() {
            Bound::Included(start) => start <= item,
            Bound::Excluded(start) => start < item,
            Bound::Unbounded => true,
        };
        let is_before_end = match self.end_bound() {
            Bound::Included(end) => item <= end,
            Bound::Excluded(end) => item < end,
            Bound::Unbounded => true,
        };
        is_past_start & is_before_end
    }
}

macro_rules! bounded {
    ($($Range:ty: |$range:ident| $start:expr, $end:expr;)*) => {$(
        impl<T> RangeBounds<T> for $Range {
            fn start_bound(&self) -> Bound<&T> {
                let $range = self;
                $start
            }

            fn end_bound(&self) -> Bound<&T> {
                let $range = self;
                $end
            }
        }
    )*};
}

bounded! {
    Range<T>: |range| Bound::Included(&range.start), Bound::Excluded(&range.end);
    RangeInclusive<T>: |range| Bound::Included(&range.start),
        if range.is_over { Bound::Excluded(&range.end) } else { Bound::Included(&range.end) };
    RangeFrom<T>: |range| Bound::Included(&range.start), Bound::Unbounded;
    RangeTo<T>: |range| Bound::Unbounded, Bound::Excluded(&range.end);
    RangeToInclusive<T>: |range| Bound::Unbounded, Bound::Included(&range.end);
    RangeFull: |range| Bound::Unbounded, Bound::Unbounded;
    (Bound<T>, Bound<T>): |pair| pair.0.as_ref(), pair.1.as_ref();
}
