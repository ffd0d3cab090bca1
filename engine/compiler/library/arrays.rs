// What arrays have besides the methods of slices.

fn unset<T>() -> T {
    builtin!(Unset)
}

pub fn array_from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    let mut array: [T; N] = unset();
    for index in 0..N {
        array[index] = make(index);
    }
    array
}

pub fn array_repeat<T: Copy, const N: usize>(value: T) -> [T; N] {
    [value; N]
}

impl<T, const N: usize> [T; N] {
    pub fn as_slice(&self) -> &[T] {
        self
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
    pub fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        array_from_fn(|index| f(self[index]))
    }
    pub fn each_ref(&self) -> [&T; N] {
        array_from_fn(|index| &self[index])
    }
    pub fn each_mut(&mut self) -> [&mut T; N] {
        array_from_fn(|index| &mut self[index])
    }
}

#[derive(Clone)]
pub struct ArrayIntoIter<T, const N: usize> {
    items: [T; N],
    left: Range<usize>,
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = ArrayIntoIter<T, N>;
    fn into_iter(self) -> ArrayIntoIter<T, N> {
        ArrayIntoIter { items: self, left: 0..N }
    }
}

impl<T, const N: usize> Iterator for ArrayIntoIter<T, N> {
    type Item = T;

    fn access() -> u32 {
        ANY_ORDER
    }
    fn length(&self) -> usize {
        self.left.length()
    }
    fn item(&self, position: usize) -> T {
        builtin!(ArrayElement, &self.items, self.left.item(position))
    }
    fn next(&mut self) -> Option<T> {
        self.left.next().map(|index| *element(&self.items, index))
    }
}

impl<T, const N: usize> DoubleEndedIterator for ArrayIntoIter<T, N> {
    fn next_back(&mut self) -> Option<T> {
        self.left.next_back().map(|index| *element(&self.items, index))
    }
}

impl<T, const N: usize> ExactSizeIterator for ArrayIntoIter<T, N> {}

macro_rules! equal_as_slices {
    ($($Left:ty, $Right:ty;)*) => {$(
        impl<A: PartialEq<B>, B, const N: usize> PartialEq<$Right> for $Left {
            fn eq(&self, other: &$Right) -> bool { self[..] == other[..] }
        }
    )*};
}

equal_as_slices! {
    [A; N], [B; N];
    [A; N], [B];
    [A], [B; N];
    [A; N], &[B];
    &[A], [B; N];
    [A; N], &mut [B];
    &mut [A], [B; N];
}

impl<T: Eq, const N: usize> Eq for [T; N] {}
impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self[..].partial_cmp(&other[..])
    }
}
impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        self[..].cmp(&other[..])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TryFromSliceError(());

macro_rules! arrays_of_slices {
    ($($Slice:ty => $Array:ty, $array:ident => $result:expr;)*) => {$(
        impl<T, const N: usize> TryFrom<$Slice> for $Array {
            type Error = TryFromSliceError;

            fn try_from(slice: $Slice) -> Result<$Array, TryFromSliceError> {
                let $array: &mut [T; N] = first_array(slice);
                if slice.len() == N { Ok($result) } else { Err(TryFromSliceError(())) }
            }
        }
    )*};
}

arrays_of_slices! {
    &[T] => [T; N], array => *array;
    &mut [T] => [T; N], array => *array;
    &[T] => &[T; N], array => array;
    &mut [T] => &mut [T; N], array => array;
}

macro_rules! tuples {
    ($($length:literal: $Tuple:ty, $($part:ident)*;)*) => {$(
        impl<T> From<[T; $length]> for $Tuple { fn from([$($part),*]: [T; $length]) -> Self { ($($part),*) } }
        impl<T> From<$Tuple> for [T; $length] { fn from(($($part),*): $Tuple) -> Self { [$($part),*] } }
    )*};
}

tuples! {
    2: (T, T), a b;
    3: (T, T, T), a b c;
    4: (T, T, T, T), a b c d;
}
