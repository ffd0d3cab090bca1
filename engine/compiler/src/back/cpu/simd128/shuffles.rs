//! Makes vectors of bytes that are picked from others.

use super::Splitter;
use crate::back::cpu::lane::{Expr, Reg};
use crate::ir::{Calc, Type};

pub const BYTES: usize = 16;

/// Where each byte of a vector comes from, if it matters.
pub type Picks = [Option<Byte>; BYTES];

#[derive(Clone, Copy)]
pub struct Byte {
    pub source: Reg,
    pub position: usize,
}

/// Picks 32-bit words from the eight of two vectors.
pub fn words(first: Reg, second: Reg, words: [u8; 4]) -> Expr {
    Expr::Shuffle(first, second, std::array::from_fn(|byte| 4 * words[byte / 4] + byte as u8 % 4))
}

impl Splitter<'_> {
    /// One shuffle for each source but the first.
    pub(super) fn picked(&mut self, ty: Type, picks: Picks) -> Reg {
        let lanes = BYTES as u32 / ty.size();
        let mut sources = Vec::new();
        for byte in picks.iter().flatten() {
            sources.extend((!sources.contains(&byte.source)).then_some(byte.source));
        }
        let first = sources[0];
        let mut so_far = first;
        for &next in &sources[1.min(sources.len() - 1)..] {
            let pick = |at: usize| match picks[at] {
                Some(Byte { source, position }) if source == first && so_far == first => position,
                Some(Byte { source, position }) if source == next => BYTES + position,
                _ => at,
            };
            so_far = self.code.set(ty, lanes, Expr::Shuffle(so_far, next, std::array::from_fn(|at| pick(at) as u8)));
        }
        so_far
    }

    /// Extends the elements of a type that stand at the top of wider lanes.
    pub(super) fn lowered(&mut self, raised: Reg, element: Type, ty: Type) -> Reg {
        let lanes = self.code.class(raised).lanes;
        let shifted = if element.is_signed() { ty.mask_element() } else { ty.unsigned() };
        let raised = self.code.set(shifted, lanes, Expr::Copy(raised));
        let spare_bits = self.code.constant(Type::U32, 1, (ty.bits() - element.bits()).into());
        let extended = self.code.set(shifted, lanes, Expr::Calc(Calc::Shr, [raised, spare_bits][..].into()));
        self.code.set(ty, lanes, Expr::Copy(extended))
    }

    /// The parts of a vector of integers, as another type. A mask needs no shift, since all its bytes are alike.
    pub(super) fn resized(&mut self, parts: Vec<Reg>, ty: Type, is_mask: bool) -> Vec<Reg> {
        let old = self.code.class(parts[0]).ty;
        let [from, to] = [old, ty].map(|ty| ty.size() as usize);
        if from == to {
            let retyped =
                |part: Reg| if old == ty { part } else { self.code.set(ty, (BYTES / to) as u32, Expr::Copy(part)) };
            return parts.into_iter().map(retyped).collect();
        }
        let resize = |part: usize| {
            let picks = std::array::from_fn(|at| {
                let start = (part * BYTES + at) / to * from;
                Some(Byte { source: parts[start / BYTES], position: start % BYTES + at % to % from })
            });
            let picked = self.picked(ty, picks);
            if to < from || is_mask { picked } else { self.lowered(picked, old, ty) }
        };
        (0..parts.len() * to / from).map(resize).collect()
    }
}
