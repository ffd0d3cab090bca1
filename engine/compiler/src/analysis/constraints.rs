//! Whether linear equations and inequalities have a solution in integers.
//!
//! Equations are solved by substitution. Then the unknowns are eliminated one by one, by Fourier and Motzkin's method,
//! with each inequality rounded to what integers allow. Array indices have factors of very different sizes, as in
//! `row * 4096 + column`. Eliminating the smallest factors first leaves multiples of the large ones, which round well.

/// With more inequalities than this, a solution is taken to be possible.
const MOST_ROWS: usize = 300;

/// A constant, and a factor for each unknown. Factors that are left out at the end are zero.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub constant: i128,
    pub factors: Vec<i128>,
}

impl Linear {
    pub fn of_constant(constant: i128) -> Self {
        Self { constant, factors: Vec::new() }
    }

    pub fn of_unknown(unknown: usize) -> Self {
        let mut factors = vec![0; unknown + 1];
        factors[unknown] = 1;
        Self { constant: 0, factors }
    }

    /// Adds `times` another. `None`, here and below, is an overflow.
    pub fn plus(mut self, times: i128, other: &Linear) -> Option<Self> {
        self.factors.resize(self.factors.len().max(other.factors.len()), 0);
        let own = self.factors.iter_mut().zip(&other.factors).chain([(&mut self.constant, &other.constant)]);
        for (sum, number) in own.filter(|(_, number)| **number != 0) {
            *sum = sum.checked_add(number.checked_mul(times)?)?;
        }
        Some(self)
    }

    pub fn offset(self, constant: i128) -> Option<Self> {
        Some(Self { constant: self.constant.checked_add(constant)?, ..self })
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    /// Whether a divisor of all the factors shows that it is never zero.
    pub fn skips_zero(&self) -> bool {
        self.constant.checked_rem(self.divisor()).unwrap_or(self.constant) != 0
    }

    fn factor(&self, unknown: usize) -> i128 {
        self.factors.get(unknown).copied().unwrap_or(0)
    }

    /// Zero if it has no unknown.
    fn divisor(&self) -> i128 {
        self.factors.iter().fold(0, |divisor, factor| greatest_common_divisor(divisor, *factor))
    }

    /// With the factors as small as they can be, and the constant rounded down.
    fn reduced(mut self) -> Self {
        let divisor = self.divisor();
        if divisor > 1 {
            self.factors.iter_mut().for_each(|factor| *factor /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        while self.factors.pop_if(|factor| *factor == 0).is_some() {}
        self
    }
}

#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub zero: Vec<Linear>,
    pub not_zero: Vec<Linear>,
    pub not_negative: Vec<Linear>,
}

impl Constraints {
    /// `false` is a proof; `true` may also mean that the search gave up.
    pub fn may_hold(mut self) -> bool {
        let Some(not_zero) = self.not_zero.pop() else { return self.solve().unwrap_or(true) };
        [1, -1].into_iter().any(|sign| {
            let mut side = self.clone();
            side.not_negative.extend(not_zero.times(sign).and_then(|positive| positive.offset(-1)));
            side.may_hold()
        })
    }

    fn solve(mut self) -> Option<bool> {
        loop {
            while let Some(equation) = self.zero.pop() {
                if equation.skips_zero() {
                    return Some(false);
                }
                self.use_equation(equation.reduced())?;
            }
            if !self.tidy_inequalities()? {
                return Some(false);
            }
            if self.zero.is_empty() {
                let Some(unknown) = self.best_to_eliminate() else { return Some(true) };
                self.eliminate(unknown)?;
            }
        }
    }

    /// Removes an unknown whose factor is one. Failing that, changes the unknowns as Euclid would, so that the equation
    /// comes back with smaller factors.
    fn use_equation(&mut self, equation: Linear) -> Option<()> {
        let present = (0..equation.factors.len()).filter(|unknown| equation.factor(*unknown) != 0);
        let Some(unknown) = present.min_by_key(|unknown| equation.factor(*unknown).unsigned_abs()) else {
            return Some(());
        };
        let least = equation.factor(unknown);
        let factors = equation.factors.iter().map(|factor| factor / least).collect();
        let mut change = Linear { constant: equation.constant / least, factors };
        if least.abs() != 1 {
            change.factors[unknown] = 0;
            self.zero.push(equation);
        }
        for row in self.zero.iter_mut().chain(&mut self.not_negative).filter(|row| row.factor(unknown) != 0) {
            let times = row.factor(unknown).checked_neg()?;
            *row = std::mem::take(row).plus(times, &change)?;
        }
        Some(())
    }

    /// Keeps the tightest of parallel inequalities, and makes an equation of two that leave one value between them.
    /// Gives `false` for a contradiction.
    fn tidy_inequalities(&mut self) -> Option<bool> {
        let mut rows: Vec<Linear> = Vec::new();
        for row in self.not_negative.drain(..).map(Linear::reduced) {
            match rows.iter_mut().find(|known| known.factors == row.factors) {
                Some(parallel) => parallel.constant = parallel.constant.min(row.constant),
                None => rows.push(row),
            }
        }
        for (position, row) in rows.iter().enumerate() {
            let is_opposite = |other: &&Linear| {
                other.factors.iter().copied().eq(row.factors.iter().map(|factor| factor.wrapping_neg()))
            };
            // A row with no unknown is its own opposite.
            match rows[..=position].iter().find(is_opposite).map(|other| other.constant.saturating_add(row.constant)) {
                Some(..0) => return Some(false),
                Some(0) if !row.factors.is_empty() => self.zero.push(row.clone()),
                _ => {}
            }
        }
        self.not_negative = rows;
        (self.not_negative.len() <= MOST_ROWS).then_some(true)
    }

    fn best_to_eliminate(&self) -> Option<usize> {
        let unknowns = self.not_negative.iter().map(|row| row.factors.len()).max()?;
        let cost = |unknown: usize| {
            let factors = || self.not_negative.iter().map(|row| row.factor(unknown));
            let pairs = factors().filter(|factor| *factor > 0).count() * factors().filter(|factor| *factor < 0).count();
            let largest = factors().map(i128::unsigned_abs).max().filter(|largest| *largest > 0)?;
            Some((if pairs == 0 { 0 } else { largest }, pairs, unknown))
        };
        (0..unknowns).filter_map(cost).min().map(|(.., unknown)| unknown)
    }

    /// Each of its lower bounds must be at most each of its upper bounds.
    fn eliminate(&mut self, unknown: usize) -> Option<()> {
        let bounds: Vec<_> = self.not_negative.extract_if(.., |row| row.factor(unknown) != 0).collect();
        for lower in bounds.iter().filter(|row| row.factor(unknown) > 0) {
            for upper in bounds.iter().filter(|row| row.factor(unknown) < 0) {
                let divisor = greatest_common_divisor(lower.factor(unknown), upper.factor(unknown));
                let scaled = lower.times((upper.factor(unknown) / divisor).checked_neg()?);
                // Leaving out one that overflows only allows more solutions.
                self.not_negative.extend(scaled.and_then(|scaled| scaled.plus(lower.factor(unknown) / divisor, upper)));
            }
        }
        (self.not_negative.len() <= 4 * MOST_ROWS).then_some(())
    }
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    match b {
        _ if a == 1 => 1,
        0 => a.saturating_abs(),
        _ => greatest_common_divisor(b, a.wrapping_rem(b)),
    }
}
