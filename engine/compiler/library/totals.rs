// What `collect`, `sum` and `product` can make.

impl<A, C: FromIterator<A>> FromIterator<Option<A>> for Option<C> {
    fn from_iter<I: IntoIterator<Item = Option<A>>>(items: I) -> Self {
        items.into_iter().map(|item| item.ok_or(())).collect::<Result<C, ()>>().ok()
    }
}

impl<A, E, C: FromIterator<A>> FromIterator<Result<A, E>> for Result<C, E> {
    fn from_iter<I: IntoIterator<Item = Result<A, E>>>(items: I) -> Self {
        let mut failure = None;
        let collected = items.into_iter().map_while(|item| item.map_err(|error| failure = Some(error)).ok()).collect();
        failure.map_or(Ok(collected), Err)
    }
}

impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(items: I) {
        items.into_iter().for_each(drop)
    }
}

pub trait Sum<A = Self>: Sized {
    fn sum<I: Iterator<Item = A>>(items: I) -> Self;
}
pub trait Product<A = Self>: Sized {
    fn product<I: Iterator<Item = A>>(items: I) -> Self;
}

macro_rules! totals {
    ($($Trait:ident $method:ident $sign:tt $neutral:literal;)*) => {$(
        impl<T: AnyNumber> $Trait<T> for T {
            fn $method<I: Iterator<Item = T>>(items: I) -> T {
                let mut $method = $neutral as T;
                for item in items {
                    $method $sign item;
                }
                $method
            }
        }

        impl<T: AnyNumber> $Trait<&T> for T {
            fn $method<I: Iterator<Item = &T>>(items: I) -> T { items.copied().$method() }
        }

        impl<T: $Trait<U>, U> $Trait<Option<U>> for Option<T> {
            fn $method<I: Iterator<Item = Option<U>>>(items: I) -> Self {
                items.map(|item| item.ok_or(())).$method::<Result<T, ()>>().ok()
            }
        }

        impl<T: $Trait<U>, U, E> $Trait<Result<U, E>> for Result<T, E> {
            fn $method<I: Iterator<Item = Result<U, E>>>(items: I) -> Self {
                let mut failure = None;
                let total = items.map_while(|item| item.map_err(|error| failure = Some(error)).ok()).$method();
                failure.map_or(Ok(total), Err)
            }
        }
    )*};
}

totals! {
    Sum sum += -0.0_f64;
    Product product *= 1.0_f64;
}
