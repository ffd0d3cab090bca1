// The adapters whose next item depends on those before it.

#[derive(Clone)]
pub struct Fuse<I> {
    inner: I,
    is_over: bool,
}

impl<I: Iterator> Fuse<I> {
    fn unless_over(&mut self, take: impl FnOnce(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        let item = if self.is_over { None } else { take(&mut self.inner) };
        self.is_over = item.is_none();
        item
    }
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;

    fn level() -> u32 {
        I::level()
    }
    fn next(&mut self) -> Option<I::Item> {
        self.unless_over(I::next)
    }
    fn drive(self, body: Body<I::Item>) {
        if !self.is_over {
            self.inner.drive(body)
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.unless_over(I::next_back)
    }
}

#[derive(Clone)]
pub struct Chain<A, B> {
    first: Fuse<A>,
    second: B,
}

pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(first: A, second: B) -> Chain<A::IntoIter, B::IntoIter> {
    first.into_iter().chain(second)
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn level() -> u32 {
        greater(A::level(), B::level())
    }
    fn next(&mut self) -> Option<A::Item> {
        self.first.next().or_else(|| self.second.next())
    }

    fn drive(self, body: Body<A::Item>) {
        self.first.drive(body);
        self.second.drive(body);
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator for Chain<A, B> {
    fn next_back(&mut self) -> Option<A::Item> {
        self.second.next_back().or_else(|| self.first.next_back())
    }
}

pub struct Flatten<I: Iterator>
where
    I::Item: IntoIterator,
{
    inner: Fuse<I>,
    front: Option<<I::Item as IntoIterator>::IntoIter>,
    back: Option<<I::Item as IntoIterator>::IntoIter>,
}

impl<I: Iterator + Clone> Clone for Flatten<I>
where
    I::Item: IntoIterator,
    <I::Item as IntoIterator>::IntoIter: Clone,
{
    fn clone(&self) -> Self {
        Flatten { inner: self.inner.clone(), front: self.front.clone(), back: self.back.clone() }
    }
}

/// The next item from one end of a `Flatten`.
pub type FlatMap<I, U, F> = Flatten<Map<I, F>>;

macro_rules! flattened {
    ($self:ident, $near:ident, $far:ident, $next:ident) => {
        loop {
            let item = $self.$near.as_mut().and_then(|items| items.$next());
            if item.is_some() {
                break item;
            }
            $self.$near = $self.inner.$next().map(IntoIterator::into_iter);
            if $self.$near.is_none() {
                break $self.$far.as_mut().and_then(|items| items.$next());
            }
        }
    };
}

impl<I: Iterator> Iterator for Flatten<I>
where
    I::Item: IntoIterator,
{
    type Item = <I::Item as IntoIterator>::Item;

    fn level() -> u32 {
        I::level()
    }
    fn next(&mut self) -> Option<Self::Item> {
        flattened!(self, front, back, next)
    }

    fn drive(self, body: Body<Self::Item>) {
        if let Some(items) = self.front {
            items.drive(body)
        }
        for items in self.inner {
            items.into_iter().drive(body);
        }
        if let Some(items) = self.back {
            items.drive(body)
        }
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Flatten<I>
where
    I::Item: IntoIterator,
    <I::Item as IntoIterator>::IntoIter: DoubleEndedIterator,
{
    fn next_back(&mut self) -> Option<Self::Item> {
        flattened!(self, back, front, next_back)
    }
}

pub struct Peekable<I: Iterator> {
    inner: I,
    peeked: Option<Option<I::Item>>,
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        self.peek_mut().map(|item| &*item)
    }

    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        let inner = &mut self.inner;
        self.peeked.get_or_insert_with(|| inner.next()).as_mut()
    }

    pub fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(test) { self.next() } else { None }
    }

    pub fn next_if_eq<T: ?Sized>(&mut self, wanted: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *wanted)
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| self.inner.next())
    }
}

#[derive(Clone)]
pub struct Cycle<I> {
    whole: I,
    rest: I,
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.rest.next().or_else(|| {
            self.rest = self.whole.clone();
            self.rest.next()
        })
    }
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    inner: I,
    test: P,
    is_over: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = if self.is_over { None } else { self.inner.next() }?;
        self.is_over = !(self.test)(&item);
        (!self.is_over).then_some(item)
    }

    fn drive(self, body: Body<I::Item>) {
        let mut test = self.test;
        if !self.is_over {
            self.inner.map_while(|item| test(&item).then_some(item)).drive(body);
        }
    }
}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    inner: I,
    test: P,
    has_begun: bool,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let SkipWhile { inner, test, has_begun } = self;
        inner.find(|item| {
            *has_begun = *has_begun || !test(item);
            *has_begun
        })
    }

    fn drive(self, body: Body<I::Item>) {
        let SkipWhile { inner, mut test, mut has_begun } = self;
        for item in inner {
            has_begun = has_begun || !test(&item);
            if has_begun {
                body.run(item);
            }
        }
    }
}

#[derive(Clone)]
pub struct MapWhile<I, F> {
    inner: I,
    f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        self.inner.next().and_then(&mut self.f)
    }

    fn drive(self, body: Body<B>) {
        let mut f = self.f;
        for item in self.inner {
            let Some(mapped) = f(item) else { break };
            body.run(mapped);
        }
    }
}

#[derive(Clone)]
pub struct Scan<I, S, F> {
    inner: I,
    state: S,
    f: F,
}

impl<B, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        let item = self.inner.next()?;
        (self.f)(&mut self.state, item)
    }

    fn drive(self, body: Body<B>) {
        let Scan { inner, mut state, mut f } = self;
        inner.map_while(|item| f(&mut state, item)).drive(body);
    }
}
