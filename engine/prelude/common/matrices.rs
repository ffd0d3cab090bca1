/// A square matrix, laid out like an array of its rows. `m[row][column]` is an element.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Matrix<T, const N: usize> {
    /// The rows, from the top.
    pub rows: [[T; N]; N],
}

/// A matrix of two rows and columns.
pub type Mat2<T = f32> = Matrix<T, 2>;
/// A matrix of three rows and columns.
pub type Mat3<T = f32> = Matrix<T, 3>;
/// A matrix of four rows and columns.
pub type Mat4<T = f32> = Matrix<T, 4>;

impl<T: Number, const N: usize> Matrix<T, N> {
    /// All elements zero.
    pub const ZERO: Self = Self::from_rows([[T::ZERO; N]; N]);
    /// Ones on the diagonal.
    pub const IDENTITY: Self = Self::from_diagonal([T::ONE; N]);

    /// From its rows.
    pub const fn from_rows(rows: [[T; N]; N]) -> Self {
        Self { rows }
    }

    /// From its diagonal, with zeros elsewhere.
    pub const fn from_diagonal(diagonal: [T; N]) -> Self {
        let mut matrix = Self::ZERO;
        let mut index = 0;
        while index < N {
            matrix.rows[index][index] = diagonal[index];
            index += 1;
        }
        matrix
    }

    /// From a function of the row and the column.
    pub fn from_fn(mut element: impl FnMut(usize, usize) -> T) -> Self {
        Self::from_rows(std::array::from_fn(|row| std::array::from_fn(|column| element(row, column))))
    }

    /// With rows and columns exchanged.
    pub fn transpose(self) -> Self {
        Self::from_fn(|row, column| self.rows[column][row])
    }

    /// The sum of the diagonal.
    pub fn trace(self) -> T {
        (0..N).map(|index| self.rows[index][index]).sum()
    }
}

/// The methods that expand by minors, which have one row less.
macro_rules! by_minors {
    ($($size:literal: |$minor:ident| $determinant:expr;)*) => {$(
        impl<T: Float> Matrix<T, $size> {
            /// The determinant.
            pub fn determinant(self) -> T {
                (0..$size).map(|column| self.rows[0][column] * self.cofactor(0, column)).sum()
            }

            /// The inverse, whose elements are not finite if the determinant is zero.
            pub fn inverse(self) -> Self {
                Self::from_fn(|row, column| self.cofactor(column, row)) / self.determinant()
            }

            fn cofactor(self, row: usize, column: usize) -> T {
                let skipping = |skipped: usize, index: usize| index + usize::from(index >= skipped);
                let $minor = Matrix::<T, { $size - 1 }>::from_fn(|r, c| self.rows[skipping(row, r)][skipping(column, c)]);
                if (row + column).is_multiple_of(2) { $determinant } else { -$determinant }
            }
        }
    )*};
}

by_minors! {
    2: |minor| minor.rows[0][0];
    3: |minor| minor.determinant();
    4: |minor| minor.determinant();
}

impl<T, const N: usize> Index<usize> for Matrix<T, N> {
    type Output = [T; N];

    fn index(&self, row: usize) -> &[T; N] {
        &self.rows[row]
    }
}

impl<T, const N: usize> IndexMut<usize> for Matrix<T, N> {
    fn index_mut(&mut self, row: usize) -> &mut [T; N] {
        &mut self.rows[row]
    }
}

impl<T: Float, const N: usize> Neg for Matrix<T, N> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -T::ONE
    }
}

impl<T: Number, const N: usize> Mul for Matrix<T, N> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::from_fn(|row, column| (0..N).map(|k| self.rows[row][k] * other.rows[k][column]).sum())
    }
}

impl<T: Number, const N: usize> MulAssign for Matrix<T, N> {
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

// Each element is updated in its place, so that a sum of matrices can be a reduction.
macro_rules! elementwise_operators {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident, $Other:ty: |$other:ident, $row:ident, $column:ident| $operand:expr;)*) => {$(
        impl<T: Number, const N: usize> $Assign<$Other> for Matrix<T, N> {
            fn $assign(&mut self, $other: $Other) {
                for $row in 0..N {
                    for $column in 0..N {
                        self.rows[$row][$column].$assign($operand);
                    }
                }
            }
        }

        impl<T: Number, const N: usize> $Trait<$Other> for Matrix<T, N> {
            type Output = Self;

            fn $method(mut self, other: $Other) -> Self {
                self.$assign(other);
                self
            }
        }
    )*};
}

elementwise_operators! {
    Add add AddAssign add_assign, Matrix<T, N>: |other, row, column| other.rows[row][column];
    Sub sub SubAssign sub_assign, Matrix<T, N>: |other, row, column| other.rows[row][column];
    Mul mul MulAssign mul_assign, T: |factor, row, column| factor;
    Div div DivAssign div_assign, T: |divisor, row, column| divisor;
}
