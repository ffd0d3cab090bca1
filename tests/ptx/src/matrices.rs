//! `mma`, with the fragment layouts of the ISA's section "Matrix multiply-accumulate operation using mma instruction".

use crate::program::Vector;
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `m16n8k8` of `f16`.
    EightHalves,
    /// `m16n8k16` of `f16`.
    SixteenHalves,
    /// `m16n8k8` of `tf32`.
    EightTf32,
}

/// `d = a·b + c`, each by the registers that hold a thread's fragment of it.
#[derive(Clone, Copy, Debug)]
pub struct Multiplication {
    pub form: Form,
    pub d: Vector,
    pub a: Vector,
    pub b: Vector,
    pub c: Vector,
}

impl Form {
    pub fn named(opcode: &str) -> Option<Self> {
        match opcode.strip_prefix("mma.sync.aligned.")? {
            "m16n8k8.row.col.f32.f16.f16.f32" => Some(Self::EightHalves),
            "m16n8k16.row.col.f32.f16.f16.f32" => Some(Self::SixteenHalves),
            "m16n8k8.row.col.f32.tf32.tf32.f32" => Some(Self::EightTf32),
            _ => None,
        }
    }

    /// Those of `b`. `a` has twice as many.
    pub fn registers(self) -> usize {
        if self == Self::EightHalves { 1 } else { 2 }
    }

    fn elements(self, registers: &[u32]) -> Vec<f32> {
        let halves = |word: &u32| [*word as u16, (word >> 16) as u16].map(|bits| f16::from_bits(bits).to_f32());
        match self {
            Self::EightTf32 => registers.iter().map(|word| f32::from_bits(word & !0x1fff)).collect(),
            _ => registers.iter().flat_map(halves).collect(),
        }
    }

    /// The row and the column of a lane's element `i` of `a`.
    fn in_a(self, lane: usize, i: usize) -> (usize, usize) {
        let (group, member) = (lane >> 2, lane % 4);
        match self {
            Self::EightTf32 => (group + if i == 1 || i == 3 { 8 } else { 0 }, member + if i >= 2 { 4 } else { 0 }),
            _ => (
                group + if matches!(i, 2 | 3 | 6 | 7) { 8 } else { 0 },
                2 * member + (i & 1) + if i >= 4 { 8 } else { 0 },
            ),
        }
    }

    fn in_b(self, lane: usize, i: usize) -> (usize, usize) {
        let (group, member) = (lane >> 2, lane % 4);
        match self {
            Self::EightTf32 => (member + 4 * i, group),
            _ => (2 * member + (i & 1) + if i >= 2 { 8 } else { 0 }, group),
        }
    }
}

impl Multiplication {
    /// Each lane's four elements of `d`, given how to read a lane's registers.
    pub fn evaluate(&self, read: impl Fn(usize, &Vector) -> Vec<u32>) -> [[f32; 4]; 32] {
        let mut a = [[0.0; 16]; 16];
        let mut b = [[0.0; 8]; 16];
        for lane in 0..32 {
            for (i, element) in self.form.elements(&read(lane, &self.a)).into_iter().enumerate() {
                let (row, column) = self.form.in_a(lane, i);
                a[row][column] = element;
            }
            for (i, element) in self.form.elements(&read(lane, &self.b)).into_iter().enumerate() {
                let (row, column) = self.form.in_b(lane, i);
                b[row][column] = element;
            }
        }
        std::array::from_fn(|lane| {
            let c = read(lane, &self.c);
            std::array::from_fn(|i| {
                let (row, column) = ((lane >> 2) + if i >= 2 { 8 } else { 0 }, 2 * (lane % 4) + (i & 1));
                // The ISA leaves the order and the rounding of the sum open.
                let products: f64 = (0..16).map(|k| f64::from(a[row][k]) * f64::from(b[k][column])).sum();
                (f64::from(f32::from_bits(c[i])) + products) as f32
            })
        })
    }
}
