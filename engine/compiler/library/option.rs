// `Option`, `Result` and `ControlFlow`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Option<T> {
    None,
    Some(T),
}

impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool {
        builtin!(IsVariant, self, 1_usize)
    }
    pub fn is_none(&self) -> bool {
        !self.is_some()
    }
    pub fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }
    pub fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }
    pub fn as_ref(&self) -> Option<&T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }
    pub fn as_mut(&mut self) -> Option<&mut T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }
    pub fn unwrap(self) -> T {
        match self {
            Some(value) => value,
            None => panic!("called `unwrap` on `None`"),
        }
    }
    pub fn expect(self, message: &str) -> T {
        match self {
            Some(value) => value,
            None => panic!("{message}"),
        }
    }
    pub fn unwrap_or(self, default: T) -> T {
        match self {
            Some(value) => value,
            None => default,
        }
    }
    pub fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        match self {
            Some(value) => value,
            None => default(),
        }
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(T::default)
    }
    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        match self {
            Some(value) => Some(f(value)),
            None => None,
        }
    }
    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        match self {
            Some(value) => f(value),
            None => default,
        }
    }

    pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Some(value) => f(value),
            None => default(),
        }
    }

    pub fn inspect(self, look: impl FnOnce(&T)) -> Self {
        if let Some(value) = &self {
            look(value)
        }
        self
    }

    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        match self {
            Some(value) => Ok(value),
            None => Err(error),
        }
    }
    pub fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        match self {
            Some(value) => Ok(value),
            None => Err(error()),
        }
    }
    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }
    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        match self {
            Some(value) => f(value),
            None => None,
        }
    }
    pub fn filter(self, test: impl FnOnce(&T) -> bool) -> Self {
        self.and_then(|value| test(&value).then_some(value))
    }
    pub fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_some() { self } else { other() }
    }
    pub fn xor(self, other: Self) -> Self {
        if self.is_some() & other.is_some() { None } else { self.or(other) }
    }
    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        self.and_then(|first| other.map(|second| (first, second)))
    }
    pub fn take(&mut self) -> Self {
        replace(self, None)
    }
    pub fn take_if(&mut self, test: impl FnOnce(&mut T) -> bool) -> Self {
        if self.as_mut().is_some_and(test) { self.take() } else { None }
    }
    pub fn replace(&mut self, value: T) -> Self {
        replace(self, Some(value))
    }
    pub fn iter(&self) -> Once<&T> {
        Once(self.as_ref())
    }
    pub fn iter_mut(&mut self) -> Once<&mut T> {
        Once(self.as_mut())
    }
    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }
    pub fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(T::default)
    }

    pub fn get_or_insert_with(&mut self, value: impl FnOnce() -> T) -> &mut T {
        if self.is_none() {
            *self = Some(value());
        }
        match self {
            Some(value) => value,
            None => unreachable!(),
        }
    }

    pub fn insert(&mut self, value: T) -> &mut T {
        *self = None;
        self.get_or_insert(value)
    }
}

impl<T> Option<&T> {
    pub fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }
    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

impl<T> Option<&mut T> {
    pub fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }
    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(|value| T::clone(value))
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self.unwrap_or(None)
    }
}

impl<T, U> Option<(T, U)> {
    pub fn unzip(self) -> (Option<T>, Option<U>) {
        (self.map(|pair| pair.0), self.map(|pair| pair.1))
    }
}

impl<T, E> Option<Result<T, E>> {
    pub fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(Some))
    }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = Once<T>;
    fn into_iter(self) -> Once<T> {
        Once(self)
    }
}
impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = Once<&T>;
    fn into_iter(self) -> Once<&T> {
        self.iter()
    }
}

impl bool {
    pub fn then_some<T>(self, value: T) -> Option<T> {
        builtin!(WithTag, self, Some(value))
    }
    pub fn then<T, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Result<T, E> {
    pub fn is_ok(&self) -> bool {
        !self.is_err()
    }
    pub fn is_err(&self) -> bool {
        builtin!(IsVariant, self, 1_usize)
    }
    pub fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().is_some_and(test)
    }
    pub fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }
    pub fn ok(self) -> Option<T> {
        match self {
            Ok(value) => Some(value),
            Err(_) => None,
        }
    }
    pub fn err(self) -> Option<E> {
        match self {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }
    pub fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn unwrap(self) -> T
    where
        E: Debug,
    {
        self.expect("called `unwrap` on an `Err`")
    }
    pub fn unwrap_err(self) -> E
    where
        T: Debug,
    {
        self.expect_err("called `unwrap_err` on an `Ok`")
    }
    pub fn expect(self, message: &str) -> T
    where
        E: Debug,
    {
        match self {
            Ok(value) => value,
            Err(_) => panic!("{message}"),
        }
    }
    pub fn expect_err(self, message: &str) -> E
    where
        T: Debug,
    {
        self.err().expect(message)
    }
    pub fn unwrap_or(self, default: T) -> T {
        self.unwrap_or_else(|_| default)
    }
    pub fn unwrap_or_else(self, default: impl FnOnce(E) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }
    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        self.and_then(|value| Ok(f(value)))
    }
    pub fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> {
        self.or_else(|error| Err(f(error)))
    }
    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.ok().map_or(default, f)
    }

    pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }
    pub fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        self.or_else(|_| other)
    }

    pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        match self {
            Ok(value) => f(value),
            Err(error) => Err(error),
        }
    }

    pub fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => f(error),
        }
    }

    pub fn iter(&self) -> Once<&T> {
        Once(self.as_ref().ok())
    }

    pub fn inspect(self, look: impl FnOnce(&T)) -> Self {
        self.as_ref().map(look);
        self
    }

    pub fn inspect_err(self, look: impl FnOnce(&E)) -> Self {
        self.as_ref().map_err(look);
        self
    }
}

impl<T, E> Result<&T, E> {
    pub fn copied(self) -> Result<T, E>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }
    pub fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

impl<T, E> Result<Option<T>, E> {
    pub fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(|error| Some(Err(error)), |value| value.map(Ok))
    }
}

impl<T, E> Result<Result<T, E>, E> {
    pub fn flatten(self) -> Result<T, E> {
        self.and_then(identity)
    }
}

impl<T, E> IntoIterator for Result<T, E> {
    type Item = T;
    type IntoIter = Once<T>;
    fn into_iter(self) -> Once<T> {
        Once(self.ok())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ControlFlow<B, C = ()> {
    Continue(C),
    Break(B),
}

impl<B, C> ControlFlow<B, C> {
    pub fn is_break(&self) -> bool {
        builtin!(IsVariant, self, 1_usize)
    }
    pub fn is_continue(&self) -> bool {
        !self.is_break()
    }
    pub fn break_value(self) -> Option<B> {
        if let ControlFlow::Break(value) = self { Some(value) } else { None }
    }
    pub fn map_break<T, F: FnOnce(B) -> T>(self, f: F) -> ControlFlow<T, C> {
        match self {
            ControlFlow::Continue(value) => ControlFlow::Continue(value),
            ControlFlow::Break(value) => ControlFlow::Break(f(value)),
        }
    }

    pub fn map_continue<T, F: FnOnce(C) -> T>(self, f: F) -> ControlFlow<B, T> {
        match self {
            ControlFlow::Continue(value) => ControlFlow::Continue(f(value)),
            ControlFlow::Break(value) => ControlFlow::Break(value),
        }
    }

    pub fn continue_value(self) -> Option<C> {
        if let ControlFlow::Continue(value) = self { Some(value) } else { None }
    }
}

/// What the steps of `try_fold` give.
pub trait Attempt {
    type Output;
    #[hidden]
    fn success(value: Self::Output) -> Self;
    #[hidden]
    fn output(self) -> Option<Self::Output>;
}

impl<T> Attempt for Option<T> {
    type Output = T;
    fn success(value: T) -> Self {
        Some(value)
    }
    fn output(self) -> Option<T> {
        self
    }
}

impl<T, E> Attempt for Result<T, E> {
    type Output = T;
    fn success(value: T) -> Self {
        Ok(value)
    }
    fn output(self) -> Option<T> {
        self.ok()
    }
}

impl<B, C> Attempt for ControlFlow<B, C> {
    type Output = C;
    fn success(value: C) -> Self {
        ControlFlow::Continue(value)
    }
    fn output(self) -> Option<C> {
        self.continue_value()
    }
}
