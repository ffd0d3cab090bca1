// `Hash`, for hashers of the user's own. Each type gives them what it gives in `std`, in the same calls.

macro_rules! hashed_integers {
    ($($Unsigned:ident $unsigned:ident $Signed:ident $signed:ident,)*) => {
        pub trait Hasher {
            fn finish(&self) -> u64;
            fn write(&mut self, bytes: &[u8]);
            $(
                fn $unsigned(&mut self, value: $Unsigned) { self.write(&value.to_ne_bytes()) }
                fn $signed(&mut self, value: $Signed) { self.$unsigned(value as $Unsigned) }
            )*
        }

        $(
            hashed_integer!($Unsigned $unsigned);
            hashed_integer!($Signed $signed);
        )*
    };
}

macro_rules! hashed_integer {
    ($T:ident $write:ident) => {
        impl Hash for $T {
            fn hash<H: Hasher>(&self, state: &mut H) {
                H::$write(state, *self)
            }
            fn hash_slice<H: Hasher>(items: &[$T], state: &mut H) {
                H::write(state, bytes_of(items))
            }
        }
    };
}

fn bytes_of<T: AnyInteger>(items: &[T]) -> &[u8] {
    if T::BITS == 8 {
        resized(items, items.len())
    } else {
        refuse("a kernel cannot hash an array or a slice of integers wider than a byte", "hash its elements one by one")
    }
}

pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);
    fn hash_slice<H: Hasher>(items: &[Self], state: &mut H)
    where
        Self: Sized,
    {
        items.iter().for_each(|item| Self::hash(item, state))
    }
}

hashed_integers! {
    u8 write_u8 i8 write_i8,
    u16 write_u16 i16 write_i16,
    u32 write_u32 i32 write_i32,
    u64 write_u64 i64 write_i64,
    u128 write_u128 i128 write_i128,
    usize write_usize isize write_isize,
}

impl Hash for bool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(*self as u8)
    }
}
impl Hash for char {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(*self as u32)
    }
}
impl<T: ?Sized> Hash for PhantomData<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
impl<T: Hash + ?Sized> Hash for &T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(*self, state)
    }
}
impl<T: Hash + ?Sized> Hash for &mut T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(*self, state)
    }
}
impl<T: Hash, const N: usize> Hash for [T; N] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self[..].hash(state)
    }
}

impl<T: Hash> Hash for [T] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        T::hash_slice(self, state);
    }
}

impl Hash for str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.as_bytes());
        state.write_u8(0xff);
    }
}
