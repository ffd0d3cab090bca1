// What `Vec2`, `Vec3` and `Vec4` share. Each includes this with its own `Vector` and `N`.

impl<T: Number> Vector<T> {
    /// All components zero.
    pub const ZERO: Self = Self::splat(T::ZERO);

    /// All components equal.
    pub const fn splat(value: T) -> Self {
        Self::from_array([value; N])
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> T {
        let (own, other) = (self.to_array(), other.to_array());
        let mut sum = own[0] * other[0];
        for axis in 1..N {
            sum += own[axis] * other[axis];
        }
        sum
    }

    /// The square of the length.
    pub fn length_squared(self) -> T {
        self.dot(self)
    }

    /// The lesser of each pair of components.
    pub fn min(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Min, other)
    }

    /// The greater of each pair of components.
    pub fn max(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Max, other)
    }
}

impl<T: Float> Vector<T> {
    /// The Euclidean length.
    pub fn length(self) -> T {
        self.length_squared().sqrt()
    }

    /// The distance between two points.
    pub fn distance(self, other: Self) -> T {
        (self - other).length()
    }

    /// The same direction, with length one.
    pub fn normalize(self) -> Self {
        self / self.length()
    }

    /// Each component's nearest whole number, with halves away from zero.
    pub fn round(self) -> Self {
        let mut components = self.to_array();
        for component in &mut components {
            *component = component.round();
        }
        Self::from_array(components)
    }
}

impl<T: Float> std::ops::Neg for Vector<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -T::ONE
    }
}

impl<T: Number> std::ops::Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Add, other)
    }
}

impl<T: Number> std::ops::Sub for Vector<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Sub, other)
    }
}

impl<T: Number> std::ops::Mul for Vector<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Mul, other)
    }
}

impl<T: Number> std::ops::Div for Vector<T> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        componentwise(self, Arithmetic::Div, other)
    }
}

impl<T: Number> std::ops::Mul<T> for Vector<T> {
    type Output = Self;

    fn mul(self, scalar: T) -> Self {
        self * Self::splat(scalar)
    }
}

impl<T: Number> std::ops::MulAssign<T> for Vector<T> {
    fn mul_assign(&mut self, scalar: T) {
        *self = *self * scalar;
    }
}

impl<T: Number> std::ops::Div<T> for Vector<T> {
    type Output = Self;

    fn div(self, scalar: T) -> Self {
        self / Self::splat(scalar)
    }
}

impl<T: Number> std::ops::DivAssign<T> for Vector<T> {
    fn div_assign(&mut self, scalar: T) {
        *self = *self / scalar;
    }
}

impl std::ops::Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, vector: Vector<f32>) -> Vector<f32> {
        vector * self
    }
}

impl std::ops::Mul<Vector<f64>> for f64 {
    type Output = Vector<f64>;

    fn mul(self, vector: Vector<f64>) -> Vector<f64> {
        vector * self
    }
}

impl<T: Number> std::ops::AddAssign for Vector<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Number> std::ops::SubAssign for Vector<T> {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl<T: Number> std::iter::Sum for Vector<T> {
    fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
        vectors.fold(Self::ZERO, |sum, vector| sum + vector)
    }
}

impl<'v, T: Number> std::iter::Sum<&'v Vector<T>> for Vector<T> {
    fn sum<I: Iterator<Item = &'v Self>>(vectors: I) -> Self {
        vectors.copied().sum()
    }
}

impl<T: Number> From<[T; N]> for Vector<T> {
    fn from(components: [T; N]) -> Self {
        Self::from_array(components)
    }
}

impl<T: Number> From<Vector<T>> for [T; N] {
    fn from(vector: Vector<T>) -> Self {
        vector.to_array()
    }
}

impl<T: Number> std::ops::Mul<Vector<T>> for Matrix<T, N> {
    type Output = Vector<T>;

    fn mul(self, column: Vector<T>) -> Vector<T> {
        Vector::from_array(self.rows.map(|row| Vector::from_array(row).dot(column)))
    }
}
