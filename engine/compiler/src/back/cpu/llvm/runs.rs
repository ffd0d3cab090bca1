//! Runs: one wide access and a shuffle where they lie one behind the other, and otherwise 128 bits for each lane and a
//! transposition.

use super::{Operand, Printer, of};
use crate::back::cpu::lane::{Address, Class, Reg, transposed};
use crate::ir::Type;

impl Printer<'_> {
    /// Picks from the lanes of `first`, and then those of `second`.
    pub(super) fn shuffle(&mut self, first: &Operand, second: &Operand, picks: impl Iterator<Item = u32>) -> Operand {
        let picks: Vec<_> = picks.map(|pick| format!("i32 {pick}")).collect();
        let class = Class { lanes: picks.len() as u32, ..first.class };
        self.emit(class, format!("shufflevector {first}, {second}, <{} x i32> <{}>", class.lanes, picks.join(", ")))
    }

    /// Of vectors of one length. An odd one out is taken twice.
    fn concatenated(&mut self, mut parts: Vec<Operand>) -> Operand {
        while parts.len() > 1 {
            let join = |pair: &[Operand]| self.shuffle(&pair[0], &pair[pair.len() - 1], 0..2 * pair[0].class.lanes);
            parts = parts.chunks(2).map(join).collect();
        }
        parts.remove(0)
    }

    fn transposed(&mut self, rows: &[Operand]) -> Vec<Operand> {
        let Class { ty, lanes } = rows[0].class;
        let side = rows.len() as u32;
        let words_each = ty.size() / 4;
        transposed(rows, |first, second, words| {
            let pick = |lane: u32| {
                let element = u32::from(words[(lane % side * words_each) as usize]) / words_each;
                lane - lane % side + element % side + element / side * lanes
            };
            self.shuffle(first, second, (0..lanes).map(pick))
        })
    }

    pub(super) fn load_run(&mut self, ty: Type, address: &Address, regs: &[Reg]) {
        let class = self.code.class(regs[0]);
        let count = regs.len() as u32;
        let mut elements = Vec::new();
        if self.code.is_dense(address, ty, regs.len()) {
            let pointer = self.pointer(address, 1);
            let all = self.load_at(Class { ty, lanes: count * class.lanes }, &pointer, address);
            elements
                .extend((0..count).map(|at| self.shuffle(&all, &all, (0..class.lanes).map(|lane| lane * count + at))));
        } else {
            let side = 16 / ty.size();
            for first in (0..count).step_by(side as usize) {
                let pointers = self.lane_pointers(&address.past(first as usize, ty), class.lanes);
                let piece = Class { ty, lanes: side.min(count - first) };
                let pieces: Vec<_> =
                    pointers.iter().map(|pointer| self.load_piece(piece, side, pointer, address)).collect();
                let row = |at| self.concatenated(pieces.iter().skip(at).step_by(side as usize).cloned().collect());
                let rows: Vec<_> = (0..side as usize).map(row).collect();
                elements.extend(self.transposed(&rows));
            }
        }
        for (reg, element) in regs.iter().zip(elements) {
            self.homes[reg.index()] = self.held_in(element, class.ty).text;
        }
    }

    /// A vector of `side` elements, of which only the first few may be read.
    fn load_piece(&mut self, piece: Class, side: u32, pointer: &str, address: &Address) -> Operand {
        let whole = Class { lanes: side, ..piece };
        let loaded = self.load_at(piece, pointer, address);
        match piece.lanes {
            1 => self.emit(whole, format!("insertelement {} poison, {loaded}, i32 0", of(whole))),
            lanes if lanes == side => loaded,
            _ => self.shuffle(&loaded, &Operand { class: piece, text: "poison".into() }, 0..side),
        }
    }

    pub(super) fn store_run(&mut self, ty: Type, address: &Address, regs: &[Reg]) {
        let mut elements = Vec::new();
        for reg in regs {
            let value = self.get(*reg);
            elements.push(self.held_in(value, ty));
        }
        let lanes = elements[0].class.lanes;
        let count = regs.len() as u32;
        if self.code.is_dense(address, ty, regs.len()) {
            let all = self.concatenated(elements);
            let interleaved = self.shuffle(&all, &all, (0..count * lanes).map(|at| at % count * lanes + at / count));
            let pointer = self.pointer(address, 1);
            return self.store_at(&interleaved, &pointer, address);
        }
        let side = 16 / ty.size();
        for (first, some) in (0..).step_by(side as usize).zip(elements.chunks(side as usize)) {
            let rows: Vec<_> = some.iter().cycle().take(side as usize).cloned().collect();
            let columns = self.transposed(&rows);
            for (lane, pointer) in (0..).zip(self.lane_pointers(&address.past(first, ty), lanes)) {
                let column = &columns[(lane % side) as usize];
                let start = lane - lane % side;
                let piece = match some.len() as u32 {
                    1 => self.emit(Class { ty, lanes: 1 }, format!("extractelement {column}, i32 {start}")),
                    count => self.shuffle(column, column, start..start + count),
                };
                self.store_at(&piece, &pointer, address);
            }
        }
    }
}
