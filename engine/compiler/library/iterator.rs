// The traits of iterators, and what consumes one.

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;
    fn into_iter(self) -> I {
        self
    }
}

pub trait FromIterator<A>: Sized {
    fn from_iter<I: IntoIterator<Item = A>>(items: I) -> Self;
}
pub trait Extend<A> {
    fn extend<I: IntoIterator<Item = A>>(&mut self, items: I);
}
pub trait FusedIterator: Iterator {}

/// A method marked `#[drains]` may be given a temporary iterator that is in no variable, and must only loop over it.
pub trait Iterator {
    type Item;

    fn next(&mut self) -> Option<Self::Item>;

    #[hidden]
    fn access() -> u32 {
        BY_NEXT
    }
    #[hidden]
    fn level() -> u32 {
        SERIAL
    }
    #[hidden]
    fn length(&self) -> usize {
        unreachable!()
    }
    #[hidden]
    fn item(&self, position: usize) -> Self::Item {
        unreachable!()
    }

    #[hidden]
    fn drive(self, body: Body<Self::Item>) {
        if Self::access() != BY_NEXT { drive_by_position(self, body) } else { drive_by_next(self, body) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if is_built_in::<Self>() {
            refuse("a kernel cannot use `size_hint` of this", "use `len` or `count`")
        } else {
            (0, None)
        }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { inner: self, f }
    }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Filter<Self, P> {
        Filter { inner: self, test }
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { inner: self, f }
    }
    fn inspect<F: FnMut(&Self::Item)>(self, look: F) -> Inspect<Self, F> {
        Inspect { inner: self, look }
    }
    fn copied<T: Copy>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Copied { inner: self }
    }
    fn cloned<T: Clone>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Cloned { inner: self }
    }
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self, count: 0 }
    }
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        Rev { inner: self }
    }
    fn skip(self, count: usize) -> Skip<Self> {
        Skip { inner: self, count }
    }
    fn take(self, count: usize) -> Take<Self> {
        Take { inner: self, count }
    }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip { left: self, right: other.into_iter() }
    }
    fn fuse(self) -> Fuse<Self> {
        Fuse { inner: self, is_over: false }
    }
    fn peekable(self) -> Peekable<Self> {
        Peekable { inner: self, peeked: None }
    }
    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle { whole: self.clone(), rest: self }
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> TakeWhile<Self, P> {
        TakeWhile { inner: self, test, is_over: false }
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> SkipWhile<Self, P> {
        SkipWhile { inner: self, test, has_begun: false }
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> {
        MapWhile { inner: self, f }
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, state: S, f: F) -> Scan<Self, S, F> {
        Scan { inner: self, state, f }
    }
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten { inner: self.fuse(), front: None, back: None }
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> Flatten<Map<Self, F>> {
        self.map(f).flatten()
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { first: self.fuse(), second: other.into_iter() }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "a step or a chunk's size must not be zero");
        StepBy { inner: self, step, has_begun: false }
    }

    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        B::from_iter(self)
    }
    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }
    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }
    fn count(self) -> usize {
        if Self::access() == ANY_ORDER { self.length() } else { self.fold(0, |count, _| count + 1) }
    }
    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }

    fn unzip<A, B, Left: Default + Extend<A>, Right: Default + Extend<B>>(self) -> (Left, Right)
    where
        Self: Iterator<Item = (A, B)>,
    {
        let (mut left, mut right) = (Left::default(), Right::default());
        for (first, second) in self {
            left.extend(Some(first));
            right.extend(Some(second));
        }
        (left, right)
    }

    fn partition<B: Default + Extend<Self::Item>, P: FnMut(&Self::Item) -> bool>(self, mut test: P) -> (B, B) {
        let (mut passed, mut failed) = (B::default(), B::default());
        for item in self {
            if test(&item) { passed.extend(Some(item)) } else { failed.extend(Some(item)) }
        }
        (passed, failed)
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        for item in self {
            f(item);
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, initial: B, mut f: F) -> B {
        let mut total = initial;
        for item in self {
            total = f(total, item);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, mut f: F) -> Option<Self::Item> {
        if Self::level() != SERIAL {
            refuse("a parallel loop has no first item to start from", "use `fold`, as in `.fold(f32::MIN, f32::max)`")
        } else if Self::access() == BY_NEXT {
            self.fold(None, |so_far, item| {
                Some(match so_far {
                    Some(so_far) => f(so_far, item),
                    None => item,
                })
            })
        } else {
            (self.length() != 0)
                .then(|| (1..self.length()).fold(self.item(0), |so_far, position| f(so_far, self.item(position))))
        }
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        Ord::greatest_of(self)
    }
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        Ord::least_of(self)
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { best } else { item })
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { item } else { best })
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        self.map(move |item| (key(&item), item)).max_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        self.map(move |item| (key(&item), item)).min_by(|a, b| a.0.cmp(&b.0)).map(|(_, item)| item)
    }

    #[drains]
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        let mut found = false;
        for item in self {
            if Self::level() != SERIAL {
                found |= test(item);
            } else if test(item) {
                found = true;
                break;
            }
        }
        found
    }

    #[drains]
    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        !Self::any(self, |item| !test(item))
    }

    #[drains]
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
        first_found(self, f)
    }

    #[drains]
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        first_found(self, |item| test(&item).then_some(item))
    }

    #[drains]
    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let found = |(position, item)| test(item).then_some(position);
        if is_temporary(self) { first_found((*self).enumerate(), found) } else { first_found(self.enumerate(), found) }
    }

    #[drains]
    fn nth(&mut self, wanted: usize) -> Option<Self::Item> {
        if is_temporary(self) && Self::access() == ANY_ORDER {
            (wanted < self.length()).then(|| self.item(wanted))
        } else {
            first_found(self.enumerate(), |(position, item)| (position == wanted).then_some(item))
        }
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        let last = self.len() - 1;
        self.rev().position(test).map(|position| last - position)
    }

    #[drains]
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Attempt<Output = B>>(&mut self, initial: B, mut f: F) -> R {
        let mut total = initial;
        for item in self {
            let outcome = f(total, item);
            match outcome.output() {
                Some(next) => total = next,
                None => return outcome,
            }
        }
        R::success(total)
    }

    #[drains]
    fn try_for_each<F: FnMut(Self::Item) -> R, R: Attempt<Output = ()>>(&mut self, mut f: F) -> R {
        Self::try_fold(self, (), |(), item| f(item))
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        lexically(self, other, |a, b| if a == b { Some(Ordering::Equal) } else { None }) == Some(Ordering::Equal)
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !Iterator::eq(self, other)
    }

    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
    where
        Self::Item: PartialOrd<I::Item>,
    {
        lexically(self, other, |a, b| a.partial_cmp(&b))
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self::Item: Ord,
    {
        lexically(self, other, |a, b| Some(a.cmp(&b))).unwrap_or(Ordering::Equal)
    }

    fn lt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }
    fn le<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }
    fn gt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }
    fn ge<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }
    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(self, mut is_in_order: F) -> bool {
        let mut last = None;
        for item in self {
            if replace(&mut last, Some(item)).is_some_and(|last| !is_in_order(&last, &item)) {
                return false;
            }
        }
        true
    }
}

fn first_found<I: Iterator, B>(items: I, mut f: impl FnMut(I::Item) -> Option<B>) -> Option<B> {
    let mut found = None;
    for item in items {
        let outcome = f(item);
        if outcome.is_some() {
            found = outcome;
            break;
        }
    }
    found
}

fn lexically<A: Iterator, B: IntoIterator>(
    left: A,
    right: B,
    compare: impl Fn(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    let mut right = right.into_iter();
    for item in left {
        let order = right.next().map_or(Some(Ordering::Greater), |other| compare(item, other));
        if order != Some(Ordering::Equal) {
            return order;
        }
    }
    Some(ordering(right.next().is_some(), false))
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, wanted: usize) -> Option<Self::Item> {
        self.rev().nth(wanted)
    }
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, initial: B, f: F) -> B {
        self.rev().fold(initial, f)
    }
    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
        self.rev().find(test)
    }
    fn try_rfold<B, F: FnMut(B, Self::Item) -> R, R: Attempt<Output = B>>(&mut self, initial: B, f: F) -> R {
        self.rev().try_fold(initial, f)
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        if Self::access() != BY_NEXT { self.length() } else { self.size_hint().0 }
    }
}

impl<I: Iterator + ?Sized> Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }
    // A method that is called on `&mut self` arrives here first.
    fn length(&self) -> usize {
        I::length(*self)
    }
    fn item(&self, position: usize) -> I::Item {
        I::item(*self, position)
    }

    fn drive(self, body: Body<I::Item>) {
        if is_temporary(self) {
            I::drive(*self, body)
        } else {
            while let Some(item) = I::next(self) {
                body.run(item);
            }
        }
    }
}

impl<I: DoubleEndedIterator + ?Sized> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }
}
impl<I: ExactSizeIterator + ?Sized> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(*self)
    }
}
