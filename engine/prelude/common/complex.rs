/// A complex number, laid out like an array of two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T = f32> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

impl<T: Float> Complex<T> {
    /// Zero.
    pub const ZERO: Self = Self::new(T::ZERO, T::ZERO);
    /// One.
    pub const ONE: Self = Self::new(T::ONE, T::ZERO);
    /// The imaginary unit.
    pub const I: Self = Self::new(T::ZERO, T::ONE);

    /// From its real and imaginary parts.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    /// From its distance from zero and its angle in radians.
    pub fn from_polar(radius: T, angle: T) -> Self {
        Self::cis(angle) * radius
    }

    /// The point of the unit circle at an angle in radians.
    pub fn cis(angle: T) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    /// The conjugate.
    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// The square of the distance from zero.
    pub fn norm_sqr(self) -> T {
        self.re * self.re + self.im * self.im
    }

    /// The distance from zero.
    pub fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    /// The angle in radians, from −π to π.
    pub fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    /// One over the number.
    pub fn inv(self) -> Self {
        Self::ONE / self
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        Self::from_polar(self.re.exp(), self.im)
    }

    /// The principal logarithm.
    pub fn ln(self) -> Self {
        Self::new(self.norm().ln(), self.arg())
    }

    /// The square root whose real part is not negative.
    pub fn sqrt(self) -> Self {
        // Of the two parts, the larger comes from a sum in which nothing cancels.
        let half = T::from_f64(0.5);
        let larger = (half * self.norm() + half * self.re.abs()).sqrt();
        let smaller = if larger == T::ZERO { T::ZERO } else { half * self.im.abs() / larger };
        if self.re < T::ZERO { Self::new(smaller, larger.copysign(self.im)) } else { Self::new(larger, smaller.copysign(self.im)) }
    }

    /// A whole power.
    pub fn powi(self, exponent: i32) -> Self {
        let mut result = Self::ONE;
        let mut square = if exponent < 0 { self.inv() } else { self };
        for bit in 0..32 - exponent.unsigned_abs().leading_zeros() {
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                result *= square;
            }
            square *= square;
        }
        result
    }
}

impl<T: Float> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self::new(re, T::ZERO)
    }
}

impl<T: Float> Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

macro_rules! complex_operators {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident, $Other:ty: |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl<T: Float> $Trait<$Other> for Complex<T> {
            type Output = Self;

            fn $method(self, $b: $Other) -> Self {
                let $a = self;
                $result
            }
        }

        impl<T: Float> $Assign<$Other> for Complex<T> {
            fn $assign(&mut self, other: $Other) {
                *self = $Trait::$method(*self, other);
            }
        }
    )*};
}

complex_operators! {
    Add add AddAssign add_assign, Complex<T>: |a, b| Self::new(a.re + b.re, a.im + b.im);
    Sub sub SubAssign sub_assign, Complex<T>: |a, b| Self::new(a.re - b.re, a.im - b.im);
    Mul mul MulAssign mul_assign, Complex<T>: |a, b| Self::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div div DivAssign div_assign, Complex<T>: |a, b| {
        // Scaled first, so that the squares neither overflow nor vanish.
        let scale = b.re.abs().max(b.im.abs());
        let unit = b / scale;
        a / scale * unit.conj() / unit.norm_sqr()
    };
    Add add AddAssign add_assign, T: |a, b| Self::new(a.re + b, a.im);
    Sub sub SubAssign sub_assign, T: |a, b| Self::new(a.re - b, a.im);
    Mul mul MulAssign mul_assign, T: |a, b| Self::new(a.re * b, a.im * b);
    Div div DivAssign div_assign, T: |a, b| Self::new(a.re / b, a.im / b);
}

macro_rules! real_operators {
    ($($Real:ident)*) => {$(
        real_operators!(@each $Real: Add add |real, other| Complex::new(real + other.re, other.im));
        real_operators!(@each $Real: Sub sub |real, other| Complex::new(real - other.re, -other.im));
        real_operators!(@each $Real: Mul mul |real, other| Complex::new(real * other.re, real * other.im));
        real_operators!(@each $Real: Div div |real, other| Div::div(Complex::from(real), other));
    )*};
    (@each $Real:ident: $Trait:ident $method:ident |$real:ident, $other:ident| $result:expr) => {
        impl $Trait<Complex<$Real>> for $Real {
            type Output = Complex<$Real>;

            fn $method(self, $other: Complex<$Real>) -> Complex<$Real> {
                let $real = self;
                $result
            }
        }
    };
}

real_operators!(f32 f64);

impl<T: Float> std::iter::Sum for Complex<T> {
    fn sum<I: Iterator<Item = Self>>(numbers: I) -> Self {
        numbers.fold(Self::ZERO, |sum, number| sum + number)
    }
}

impl<'c, T: Float> std::iter::Sum<&'c Complex<T>> for Complex<T> {
    fn sum<I: Iterator<Item = &'c Self>>(numbers: I) -> Self {
        numbers.copied().sum()
    }
}
