// Iterators that are made of a value or a function.

#[derive(Clone)]
pub struct Once<T>(Option<T>);

pub type Empty<T> = Once<T>;

pub fn once<T>(item: T) -> Once<T> {
    Once(Some(item))
}
pub fn once_with<T, F: FnOnce() -> T>(make: F) -> Map<Once<F>, fn(F) -> T> {
    once(make).map((|make| make()) as fn(F) -> T)
}
pub fn empty<T>() -> Once<T> {
    Once(None)
}

impl<T> Iterator for Once<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        self.0.take()
    }
    fn drive(self, body: Body<T>) {
        if let Some(item) = self.0 {
            body.run(item)
        }
    }
}

impl<T> DoubleEndedIterator for Once<T> {
    fn next_back(&mut self) -> Option<T> {
        self.next()
    }
}
impl<T> ExactSizeIterator for Once<T> {
    fn len(&self) -> usize {
        self.0.is_some() as usize
    }
}

#[derive(Clone)]
pub struct Repeat<T>(T);

pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
    Repeat(item)
}
pub fn repeat_n<T: Copy>(item: T, count: usize) -> Take<Repeat<T>> {
    Repeat(item).take(count)
}

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;

    fn access() -> u32 {
        IN_ORDER
    }
    fn length(&self) -> usize {
        usize::MAX
    }
    fn item(&self, _: usize) -> T {
        self.0.clone()
    }
    fn next(&mut self) -> Option<T> {
        Some(self.0.clone())
    }
}

#[derive(Clone)]
pub struct RepeatWith<F>(F);

pub fn repeat_with<T, F: FnMut() -> T>(make: F) -> RepeatWith<F> {
    RepeatWith(make)
}

impl<T, F: FnMut() -> T> Iterator for RepeatWith<F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        Some((self.0)())
    }
}

#[derive(Clone)]
pub struct FromFn<F>(F);

pub fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
    FromFn(next)
}

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[derive(Clone)]
pub struct Successors<T, F> {
    next: Option<T>,
    after: F,
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, after: F) -> Successors<T, F> {
    Successors { next: first, after }
}

impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.next?;
        self.next = (self.after)(&item);
        Some(item)
    }
}
