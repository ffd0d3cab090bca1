//! Integers as polynomials in other integers, such as `row * columns + column + 1`.
//!
//! The IR's arithmetic wraps, so a polynomial gives its value only modulo 2ⁿ, for a type of n bits. That is enough to
//! show that two values are equal, or a constant apart. To show that they differ, or which is the greater, one also
//! needs their `ranges`. A symbol stands for a number, so that of a narrow polynomial may be a wider value.

use super::Definition;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A value with more terms, or with more symbols in one, is a symbol itself.
const MOST_TERMS: usize = 8;
const HIGHEST_DEGREE: usize = 4;
/// The most elements in the block of one iteration.
const LARGEST_BLOCK: i64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    /// A value that is not taken apart, such as a parameter or what a load gives.
    Value(Value),
    /// How many trips a `For` or a `Loop` has completed. The loop is named by the first parameter of its region.
    Trip(Value),
}

/// A constant factor times a product of symbols.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// In ascending order, and never none.
    pub symbols: SmallVec<[Symbol; 2]>,
    /// Never zero.
    pub factor: i64,
}

/// Its constant and its factors are the signed numbers of its width, so equal polynomials compare as equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Polynomial {
    bits: u32,
    /// In the order of their symbols.
    terms: Vec<Term>,
    constant: i64,
}

/// A place within a block of elements that belongs to one iteration: `size * index + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockPlace {
    pub size: u32,
    pub offset: u32,
}

impl Polynomial {
    pub fn of_constant(ty: Type, constant: i64) -> Self {
        Self::zero(ty.bits()).plus_constant(constant)
    }

    pub fn of_symbol(ty: Type, symbol: Symbol) -> Self {
        Self::zero(ty.bits()).plus_term(&[symbol], 1)
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The term with no symbol.
    pub fn constant(&self) -> i64 {
        self.constant
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms.iter().flat_map(|term| term.symbols.iter().copied())
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.clone().plus_product(other, &[], 1)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().plus_product(other, &[], -1)
    }

    pub fn times(&self, other: &Self) -> Self {
        let by_constant = Self::zero(self.bits).plus_product(self, &[], other.constant);
        other.terms.iter().fold(by_constant, |sum, term| sum.plus_product(self, &term.symbols, term.factor))
    }

    pub fn plus_constant(mut self, constant: i64) -> Self {
        self.constant = self.reduced(self.constant.wrapping_add(constant));
        self
    }

    /// How far this lies beyond `other`, if that is a constant.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.reduced(self.constant.wrapping_sub(other.constant)))
    }

    /// `count` is a power of two, since no other divisor survives wrapping.
    pub fn is_multiple_of(&self, count: u32) -> bool {
        let mut numbers = self.terms.iter().map(|term| term.factor).chain([self.constant]);
        numbers.all(|number| number % i64::from(count) == 0)
    }

    /// What the polynomial gains as the symbol rises by one, unless that depends on the symbol too.
    pub fn slope(&self, symbol: Symbol) -> Option<Self> {
        let mut slope = Self::zero(self.bits);
        for term in &self.terms {
            let others: SmallVec<[Symbol; 2]> = term.symbols.iter().copied().filter(|other| *other != symbol).collect();
            match term.symbols.len() - others.len() {
                0 => {}
                1 => slope = slope.plus_term(&others, term.factor),
                _ => return None,
            }
        }
        Some(slope)
    }

    /// The place that this index names, if it stays within a block that belongs to `index` alone.
    pub fn place_in_block(&self, index: Value) -> Option<BlockPlace> {
        let [Term { symbols, factor }] = &self.terms[..] else { return None };
        let is_inside = symbols[..] == [Symbol::Value(index)] && (0..*factor).contains(&self.constant);
        (is_inside && *factor < LARGEST_BLOCK)
            .then_some(BlockPlace { size: *factor as u32, offset: self.constant as u32 })
    }

    /// Puts polynomials of at least this width in place of some symbols. One that would make the whole too large is not used.
    pub fn substitute(&self, replacement: &dyn Fn(Symbol) -> Option<Polynomial>) -> Self {
        let mut sum = Self::zero(self.bits).plus_constant(self.constant);
        for term in &self.terms {
            let mut product = Self::zero(self.bits).plus_constant(term.factor);
            for &symbol in &term.symbols {
                let replaced = replacement(symbol).map(|replacement| product.times(&replacement));
                product = replaced
                    .filter(Self::is_small)
                    .unwrap_or_else(|| Self::zero(self.bits).plus_product(&product, &[symbol], 1));
            }
            sum = sum.plus(&product);
        }
        sum
    }

    fn zero(bits: u32) -> Self {
        Self { bits, terms: Vec::new(), constant: 0 }
    }

    fn is_small(&self) -> bool {
        self.terms.len() <= MOST_TERMS && self.terms.iter().all(|term| term.symbols.len() <= HIGHEST_DEGREE)
    }

    fn reduced(&self, number: i64) -> i64 {
        number << (64 - self.bits) >> (64 - self.bits)
    }

    /// Adds `other * symbols * factor`.
    fn plus_product(self, other: &Self, symbols: &[Symbol], factor: i64) -> Self {
        let mut sum = self.plus_term(symbols, other.constant.wrapping_mul(factor));
        for term in &other.terms {
            let mut product = term.symbols.clone();
            for symbol in symbols {
                product.insert(product.partition_point(|earlier| earlier < symbol), *symbol);
            }
            sum = sum.plus_term(&product, term.factor.wrapping_mul(factor));
        }
        sum
    }

    fn plus_term(mut self, symbols: &[Symbol], factor: i64) -> Self {
        if symbols.is_empty() {
            return self.plus_constant(factor);
        }
        let position = self.terms.partition_point(|term| term.symbols[..] < *symbols);
        if self.terms.get(position).is_none_or(|term| term.symbols[..] != *symbols) {
            self.terms.insert(position, Term { symbols: symbols.into(), factor: 0 });
        }
        match self.reduced(self.terms[position].factor.wrapping_add(factor)) {
            0 => drop(self.terms.remove(position)),
            total => self.terms[position].factor = total,
        }
        self
    }
}

/// The polynomial of every integer of a function. The parameters of regions are symbols.
pub struct Polynomials {
    expanded: FxHashMap<Value, Polynomial>,
    /// The integer that each wider one was cast from.
    extended: FxHashMap<Value, Value>,
}

impl Polynomials {
    pub fn of(function: &Function) -> Self {
        let mut polynomials = Self { expanded: FxHashMap::default(), extended: FxHashMap::default() };
        polynomials.add(function, &function.body);
        polynomials
    }

    /// The narrower integer that the value was cast from, which is the same number unless it is negative.
    pub fn source_of(&self, extended: Value) -> Option<Value> {
        self.extended.get(&extended).copied()
    }

    /// The low bits of a polynomial. In those, an integer that was extended is what it was before.
    pub fn truncated(&self, function: &Function, wide: &Polynomial, ty: Type) -> Polynomial {
        Polynomial::of_constant(ty, 0).plus(wide).substitute(&|symbol| {
            let Symbol::Value(value) = symbol else { return None };
            let source = self.extended.get(&value).filter(|source| function.ty(**source).size() >= ty.size())?;
            Some(self.get(function, *source))
        })
    }

    pub fn get(&self, function: &Function, value: Value) -> Polynomial {
        let ty = function.ty(value);
        match (function.constant(value), self.expanded.get(&value)) {
            (Some(bits), _) => Polynomial::of_constant(ty, bits as i64),
            (None, Some(known)) => known.clone(),
            (None, None) => Polynomial::of_symbol(ty, Symbol::Value(value)),
        }
    }

    fn add(&mut self, function: &Function, region: &Region) {
        for inst in &region.insts {
            inst.regions.iter().for_each(|inner| self.add(function, inner));
            if let (Op::Calc(Cast), &[source], &[result]) = (&inst.op, &inst.args[..], &inst.results[..])
                && function.ty(source).is_integer()
                && function.ty(source).size() < function.ty(result).size()
            {
                self.extended.insert(result, source);
            }
            for (position, &result) in inst.results.iter().enumerate() {
                if function.ty(result).is_integer()
                    && let Some(definition) = Definition::of(inst, position)
                    && let Some(polynomial) = self.expand(function, function.ty(result), &definition)
                    && polynomial.is_small()
                {
                    self.expanded.insert(result, polynomial);
                }
            }
        }
    }

    fn expand(&self, function: &Function, ty: Type, definition: &Definition) -> Option<Polynomial> {
        let of = |value: Value| self.get(function, value);
        let (calc, operands) = match definition {
            Definition::Calc(calc, operands) => (calc, &operands[..]),
            Definition::Choice { if_true, if_false, .. } => {
                return Some(of(*if_true)).filter(|polynomial| *polynomial == of(*if_false));
            }
        };
        match (calc, operands) {
            (Cast | CastInRange | Bitcast | Low, &[operand]) => {
                let from = function.ty(operand);
                (from.is_integer() && from.size() >= ty.size()).then(|| self.truncated(function, &of(operand), ty))
            }
            (Add, &[left, right]) => Some(of(left).plus(&of(right))),
            (Sub, &[left, right]) => Some(of(left).minus(&of(right))),
            (Mul, &[left, right]) => Some(of(left).times(&of(right))),
            (Shl, &[left, count]) => {
                let power = 1 << (function.constant(count)? % u64::from(ty.bits()));
                Some(of(left).times(&Polynomial::of_constant(ty, power)))
            }
            _ => None,
        }
    }
}
