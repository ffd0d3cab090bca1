// Numbers that carry their derivatives by every input. rustc compiles this text into each random function, as `Real`.

#[derive(Clone, Copy)]
pub struct Real {
    pub value: f64,
    pub slopes: [f64; LENGTH],
}

pub fn real(value: f64) -> Real {
    Real { value, slopes: [0.0; LENGTH] }
}

impl Real {
    fn chained(mut self, value: f64, slope: f64) -> Self {
        self.slopes.iter_mut().for_each(|own| *own *= slope);
        Self { value, ..self }
    }
    pub fn sin(self) -> Self {
        self.chained(self.value.sin(), self.value.cos())
    }
    pub fn cos(self) -> Self {
        self.chained(self.value.cos(), -self.value.sin())
    }
    pub fn tanh(self) -> Self {
        self.chained(self.value.tanh(), self.value.cosh().powi(-2))
    }
    pub fn atan(self) -> Self {
        self.chained(self.value.atan(), 1.0 / (1.0 + self.value * self.value))
    }
    pub fn sqrt(self) -> Self {
        self.chained(self.value.sqrt(), 0.5 / self.value.sqrt())
    }
    pub fn ln(self) -> Self {
        self.chained(self.value.ln(), 1.0 / self.value)
    }
    pub fn abs(self) -> Self {
        if self.value < 0.0 { -self } else { self }
    }
    pub fn min(self, other: Self) -> Self {
        if other.value < self.value { other } else { self }
    }
    pub fn max(self, other: Self) -> Self {
        if other.value > self.value { other } else { self }
    }
}

impl std::ops::Neg for Real {
    type Output = Self;
    fn neg(self) -> Self {
        self.chained(-self.value, -1.0)
    }
}

macro_rules! operator {
    ($name:ident $method:ident $assign:ident $assigns:ident $sign:tt |$a:ident, $b:ident| $partials:expr) => {
        impl std::ops::$name for Real {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.value, other.value);
                let [first, second] = $partials;
                Self { value: $a $sign $b, slopes: std::array::from_fn(|at| first * self.slopes[at] + second * other.slopes[at]) }
            }
        }
        impl std::ops::$assign for Real {
            fn $assigns(&mut self, other: Self) {
                *self = *self $sign other;
            }
        }
    };
}

operator!(Add add AddAssign add_assign + |a, b| [1.0, 1.0]);
operator!(Sub sub SubAssign sub_assign - |a, b| [1.0, -1.0]);
operator!(Mul mul MulAssign mul_assign * |a, b| [b, a]);
operator!(Div div DivAssign div_assign / |a, b| [1.0 / b, -a / (b * b)]);

impl PartialEq for Real {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialOrd for Real {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.value.partial_cmp(&other.value)
    }
}
