//! Lengths and other integers that may be known only as a graph runs: polynomials over symbols.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

/// No array has more elements.
pub const LONGEST: i64 = u32::MAX as i64;
/// What a length that nothing is known of is taken to be, where only speed depends on it.
const USUAL_LENGTH: i64 = 64;

/// An integer that a run works out once: an axis of an input, an element of a tensor, a quotient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub number: usize,
    pub least: i64,
    pub greatest: i64,
    /// Whether it follows from the shapes of the inputs alone.
    pub is_of_shapes: bool,
    /// Its value for the inputs that the graph was built with, if that can be told.
    pub example: Option<i64>,
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Monomial {
    /// In order.
    pub symbols: Vec<Symbol>,
    pub coefficient: i64,
}

/// Equal polynomials are equal here too. Arithmetic wraps, as that of `i64` tensors does.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Dim(Arc<[Monomial]>);

impl Dim {
    fn sum(monomials: impl IntoIterator<Item = Monomial>) -> Self {
        let mut sums = BTreeMap::<_, i64>::new();
        for Monomial { symbols, coefficient } in monomials {
            let sum = sums.entry(symbols).or_default();
            *sum = sum.wrapping_add(coefficient);
        }
        let left = sums.into_iter().filter(|(_, coefficient)| *coefficient != 0);
        Self(left.map(|(symbols, coefficient)| Monomial { symbols, coefficient }).collect())
    }

    pub fn product<'d>(factors: impl IntoIterator<Item = &'d Dim>) -> Self {
        factors.into_iter().fold(1.into(), |product: Dim, factor| product * factor)
    }

    pub fn list(lengths: &[usize]) -> Vec<Dim> {
        lengths.iter().map(|length| (*length).into()).collect()
    }

    /// How far apart neighbours along each axis of a shape are, in row-major order.
    pub fn strides(shape: &[Dim]) -> Vec<Dim> {
        (1..=shape.len()).map(|after| Self::product(&shape[after..])).collect()
    }

    pub(crate) fn monomials(&self) -> &[Monomial] {
        &self.0
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.0.iter().flat_map(|monomial| &monomial.symbols)
    }

    pub(crate) fn as_symbol(&self) -> Option<Symbol> {
        match &self.0[..] {
            [Monomial { symbols, coefficient: 1 }] if symbols.len() == 1 => Some(symbols[0]),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<i64> {
        self.evaluate(|_| None)
    }

    pub fn is(&self, number: i64) -> bool {
        self.constant() == Some(number)
    }

    /// Its value for the inputs that the graph was built with.
    pub fn example(&self) -> Option<i64> {
        self.evaluate(|symbol| symbol.example)
    }

    /// Good enough for a choice that changes only the speed.
    pub fn estimate(&self) -> i64 {
        self.evaluate(|symbol| symbol.example.or(Some(USUAL_LENGTH))).unwrap_or(i64::MAX)
    }

    /// Whether it follows from the shapes of the inputs alone.
    pub fn is_of_shapes(&self) -> bool {
        self.symbols().all(|symbol| symbol.is_of_shapes)
    }

    /// `None` if a symbol has no value, or on overflow.
    pub(crate) fn evaluate(&self, value: impl Fn(&Symbol) -> Option<i64>) -> Option<i64> {
        self.0.iter().try_fold(0_i64, |sum, Monomial { symbols, coefficient }| {
            sum.checked_add(symbols.iter().try_fold(*coefficient, |all, symbol| all.checked_mul(value(symbol)?))?)
        })
    }

    /// The least and the greatest that it may be. One that overflows fails the run, and so need not be covered.
    pub fn bounds(&self) -> [i64; 2] {
        let times = |[low, high]: [i128; 2], symbol: &Symbol| {
            let ends = [symbol.least, symbol.greatest].map(i128::from);
            let corners = ends.map(|end| [low.saturating_mul(end), high.saturating_mul(end)]);
            let corners = corners.as_flattened().iter().copied();
            [corners.clone().fold(i128::MAX, i128::min), corners.fold(i128::MIN, i128::max)]
        };
        let ranges =
            self.0.iter().map(|monomial| monomial.symbols.iter().fold([monomial.coefficient.into(); 2], times));
        let sum = ranges.fold([0_i128; 2], |sum, range| [0, 1].map(|end| sum[end].saturating_add(range[end])));
        sum.map(|end| end.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// The quotient, if the divisor is one monomial that divides each of this one's.
    pub(crate) fn divided_exactly(&self, divisor: &Dim) -> Option<Dim> {
        let [divisor] = &divisor.0[..] else { return (self == divisor && !self.is(0)).then(|| 1.into()) };
        let divide = |monomial: &Monomial| {
            let mut symbols = monomial.symbols.clone();
            for symbol in &divisor.symbols {
                symbols.remove(symbols.iter().position(|own| own == symbol)?);
            }
            let is_whole = monomial.coefficient.checked_rem(divisor.coefficient)? == 0;
            is_whole.then(|| Monomial { symbols, coefficient: monomial.coefficient / divisor.coefficient })
        };
        self.0.iter().map(divide).collect::<Option<Vec<_>>>().map(Self::sum)
    }

    pub(crate) fn substitute(&self, replace: &impl Fn(&Symbol) -> Option<Dim>) -> Dim {
        if self.symbols().all(|symbol| replace(symbol).is_none()) {
            return self.clone();
        }
        let factor = |symbol: &Symbol| replace(symbol).map_or((*symbol).into(), |new| new.substitute(replace));
        let term = |monomial: &Monomial| {
            monomial.symbols.iter().fold(Dim::from(monomial.coefficient), |product, symbol| product * factor(symbol))
        };
        self.0.iter().map(term).fold(Dim::default(), Add::add)
    }
}

impl From<i64> for Dim {
    fn from(coefficient: i64) -> Self {
        Self::sum([Monomial { symbols: Vec::new(), coefficient }])
    }
}

impl From<i32> for Dim {
    fn from(number: i32) -> Self {
        i64::from(number).into()
    }
}

/// One that does not fit stays too long for any shape.
impl From<usize> for Dim {
    fn from(length: usize) -> Self {
        i64::try_from(length).unwrap_or(i64::MAX).into()
    }
}

impl From<&Dim> for Dim {
    fn from(dim: &Dim) -> Self {
        dim.clone()
    }
}

impl From<Symbol> for Dim {
    fn from(symbol: Symbol) -> Self {
        Self([Monomial { symbols: vec![symbol], coefficient: 1 }].into())
    }
}

macro_rules! arithmetic {
    ($($Left:ty),*) => {$(
        impl<T: Into<Dim>> Add<T> for $Left {
            type Output = Dim;

            fn add(self, other: T) -> Dim {
                Dim::sum(self.0.iter().chain(other.into().0.iter()).cloned())
            }
        }

        impl<T: Into<Dim>> Mul<T> for $Left {
            type Output = Dim;

            fn mul(self, other: T) -> Dim {
                let other = other.into();
                let times = |a: &Monomial, b: &Monomial| {
                    let mut symbols = [&a.symbols[..], &b.symbols].concat();
                    symbols.sort();
                    Monomial { symbols, coefficient: a.coefficient.wrapping_mul(b.coefficient) }
                };
                Dim::sum(self.0.iter().flat_map(|a| other.0.iter().map(move |b| times(a, b))))
            }
        }

        impl<T: Into<Dim>> Sub<T> for $Left {
            type Output = Dim;

            fn sub(self, other: T) -> Dim {
                self.add(other.into().neg())
            }
        }

        impl Neg for $Left {
            type Output = Dim;

            fn neg(self) -> Dim {
                self * -1
            }
        }
    )*};
}

arithmetic!(Dim, &Dim);

/// For messages about the inputs that the graph is being built with.
impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.example() {
            Some(example) => write!(f, "{example}"),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
