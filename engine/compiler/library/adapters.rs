// Iterators made of others. Each gives `next` for code that asks for items one by one, and says how a `for` loop can do
// better: by position, or by a loop over what it adapts.

/// For an adapter that neither adds nor drops items.
macro_rules! same_positions {
    ($access:expr) => {
        fn access() -> u32 {
            $access
        }
        fn level() -> u32 {
            I::level()
        }
        fn length(&self) -> usize {
            self.inner.length()
        }
    };
}

/// For an adapter that gives only a part of the items, and so would not make the others by position.
fn access_to_part(inner: u32) -> u32 {
    if inner == ANY_ORDER { ANY_ORDER } else { lesser(inner, IN_ORDER) }
}
fn access_if_free(inner: u32) -> u32 {
    if inner == ANY_ORDER { ANY_ORDER } else { BY_NEXT }
}

#[derive(Clone)]
pub struct Map<I, F> {
    inner: I,
    f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    same_positions!(if has_state::<F>() { BY_NEXT } else { lesser(I::access(), EITHER_WAY) });

    fn next(&mut self) -> Option<B> {
        self.inner.next().map(&mut self.f)
    }

    fn item(&self, position: usize) -> B {
        let mut f = self.f;
        f(self.inner.item(position))
    }

    fn drive(self, body: Body<B>) {
        let mut f = self.f;
        for item in self.inner {
            body.run(f(item));
        }
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        self.inner.next_back().map(&mut self.f)
    }
}

impl<B, I: ExactSizeIterator, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

macro_rules! copying {
    ($($Name:ident: $Bound:ident, $item:ident => $copy:expr, $access:expr;)*) => {$(
        #[derive(Clone)]
        pub struct $Name<I> {
            inner: I,
        }

        impl<T: $Bound, I: Iterator<Item = &T>> Iterator for $Name<I> {
            type Item = T;
            same_positions!($access);

            fn next(&mut self) -> Option<T> { self.inner.next().map(|$item| $copy) }

            fn item(&self, position: usize) -> T {
                let $item = self.inner.item(position);
                $copy
            }

            fn drive(self, body: Body<T>) {
                for $item in self.inner {
                    body.run($copy);
                }
            }
        }

        impl<T: $Bound, I: DoubleEndedIterator<Item = &T>> DoubleEndedIterator for $Name<I> {
            fn next_back(&mut self) -> Option<T> { self.inner.next_back().map(|$item| $copy) }
        }

        impl<T: $Bound, I: ExactSizeIterator<Item = &T>> ExactSizeIterator for $Name<I> {
            fn len(&self) -> usize { self.inner.len() }
        }
    )*};
}

copying! {
    Copied: Copy, item => *item, I::access();
    Cloned: Clone, item => T::clone(item),
        if is_cloned_plainly::<T>() { I::access() } else { lesser(I::access(), EITHER_WAY) };
}

#[derive(Clone)]
pub struct Inspect<I, F> {
    inner: I,
    look: F,
}

impl<I: Iterator, F: FnMut(&I::Item)> Iterator for Inspect<I, F> {
    type Item = I::Item;

    fn level() -> u32 {
        I::level()
    }
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next().inspect(&mut self.look)
    }

    fn drive(self, body: Body<I::Item>) {
        let mut look = self.look;
        for item in self.inner {
            look(&item);
            body.run(item);
        }
    }
}

#[derive(Clone)]
pub struct Filter<I, P> {
    inner: I,
    test: P,
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;

    fn level() -> u32 {
        I::level()
    }
    fn next(&mut self) -> Option<I::Item> {
        self.inner.find(&mut self.test)
    }

    fn drive(self, body: Body<I::Item>) {
        let mut test = self.test;
        for item in self.inner {
            if test(&item) {
                body.run(item);
            }
        }
    }
}

impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.rfind(&mut self.test)
    }
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    inner: I,
    f: F,
}

impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    fn level() -> u32 {
        I::level()
    }
    fn next(&mut self) -> Option<B> {
        self.inner.find_map(&mut self.f)
    }

    fn drive(self, body: Body<B>) {
        let mut f = self.f;
        for item in self.inner {
            if let Some(kept) = f(item) {
                body.run(kept);
            }
        }
    }
}

impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> Option<B>> DoubleEndedIterator for FilterMap<I, F> {
    fn next_back(&mut self) -> Option<B> {
        self.inner.by_ref().rev().find_map(&mut self.f)
    }
}

/// What `parallel`, `workgroups` and `lanes` give. To rustc it is the iterator itself.
#[derive(Clone)]
pub struct Spread<I, const LEVEL: u32> {
    inner: I,
}

impl<I: Iterator, const LEVEL: u32> Iterator for Spread<I, LEVEL> {
    type Item = I::Item;

    fn access() -> u32 {
        I::access()
    }
    fn level() -> u32 {
        LEVEL
    }
    fn length(&self) -> usize {
        self.inner.length()
    }
    fn item(&self, position: usize) -> I::Item {
        self.inner.item(position)
    }
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next()
    }

    fn drive(self, body: Body<I::Item>) {
        if I::access() == BY_NEXT {
            refuse(
                "the iterations of a parallel loop need items that can be had by position",
                "give it a range or a slice's iterator, and call `filter`, `flat_map` or the like on the result",
            )
        } else {
            drive_by_position(self, body)
        }
    }
}

impl<I: DoubleEndedIterator, const LEVEL: u32> DoubleEndedIterator for Spread<I, LEVEL> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }
}

impl<I: ExactSizeIterator, const LEVEL: u32> ExactSizeIterator for Spread<I, LEVEL> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}
