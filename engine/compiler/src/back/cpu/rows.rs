//! Accesses to several neighbouring elements for each lane: runs, and blocks of rows on their way to or from a tile.

use super::lane::{Address, CLOSE, Expr, Reg, Stmt};
use super::vectorise::{Lanes, Vectoriser};
use crate::ir::{Calc::*, *};
use smallvec::SmallVec;

/// Rows may be a power of two apart, and so share one set of the cache. That holds so many lines.
const ROWS_AT_ONCE: u32 = 8;

/// The processor fetches ahead along one row in a page, but not along several.
const SHORT_ROW_BYTES: u32 = 3072;

type Run = SmallVec<[Reg; 4]>;

impl Vectoriser<'_> {
    pub fn load_run(&mut self, inst: &Inst, memory: Memory, ty: Type) {
        // Some lane is active and has a run, so there is room for one at the start too.
        let index = self.lanes(inst.args[0]);
        let index = self.safe_in_inactive_lanes(index);
        let address = self.address(memory, ty, index);
        let regs: Run =
            inst.results.iter().map(|result| self.code.register(self.function.ty(*result), self.width)).collect();
        if ty.size() >= 4 || self.code.is_dense(&address, ty, regs.len()) {
            self.code.push(Stmt::LoadRun(ty, address, regs.clone()));
        } else {
            let loads = regs.iter().enumerate().map(|(at, reg)| Stmt::Set(*reg, Expr::Load(ty, address.past(at, ty))));
            loads.for_each(|load| self.code.push(load));
        }
        inst.results.iter().zip(regs).for_each(|(result, reg)| self.define(*result, reg));
    }

    pub fn store_run(&mut self, inst: &Inst, memory: Memory, ty: Type) {
        let index = self.lanes(inst.args[0]);
        let values: Run = inst.args[1..].iter().map(|value| self.vector(*value)).collect();
        let whole = |v: &mut Self| {
            v.store_whole(memory, ty, index, values.len() as u32, |address| {
                Stmt::StoreRun(ty, address, values.clone())
            });
        };
        if self.mask.is_none() {
            return whole(self);
        }
        let vectors = [&[self.spread(index)], &values[..]].concat();
        self.each_active_lane(&vectors, |v, scalars, _| {
            let address = v.address(memory, ty, Lanes::Uniform(scalars[0]));
            for (position, scalar) in scalars[1..].iter().enumerate() {
                v.code.push(Stmt::Store(ty, address.past(position, ty), *scalar));
            }
        });
    }

    /// A whole block is transposed in registers, and any other is copied element by element.
    pub fn rows(&mut self, inst: &Inst, memory: Memory, ty: Type, tile: Memory) {
        let copy = RowCopy { memory, ty, tile, is_read: matches!(inst.op, Op::ReadRows(..)) };
        let index = self.lanes(inst.args[0]);
        let count = self.lanes(inst.args[1]).reg();
        if self.mask.is_some() && !copy.is_read {
            return self.copy_elements(copy, index, count);
        }
        let block = self.function.memory(tile).bytes / self.width / ty.size();
        let all = self.code.constant(Type::U32, 1, block.into());
        let is_whole = self.code.calc(Eq, &[count, all]);
        self.fork(is_whole, |v| v.copy_block(copy, index, block), |v| v.copy_elements(copy, index, count));
    }

    fn copy_block(&mut self, copy: RowCopy, index: Lanes, block: u32) {
        let RowCopy { memory, ty, tile, is_read } = copy;
        let index = self.safe_in_inactive_lanes(index);
        let indices = self.spread(index);
        self.spill(&[indices]);
        let group = self.width.min(self.target.lanes()).min(ROWS_AT_ONCE);
        let width = self.code.constant(Type::U32, 1, self.width.into());
        let ahead = self.next_rows(ty, width);
        self.count(width, group, |v, first_lane| {
            let spilled = Address { index: Some(first_lane), ..v.spill_address(0, Type::U32) };
            let indices = v.code.set(Type::U32, group, Expr::Load(Type::U32, spilled));
            let rows = v.address(memory, ty, Lanes::Varying(indices));
            let columns = v.address(tile, ty, Lanes::Linear(first_lane, 1));
            if is_read {
                v.code.push(Stmt::Prefetch(Address { advance: Some(ahead), ..rows }));
            }
            for first in (0..block as usize).step_by(CLOSE as usize) {
                let places =
                    (first..first + CLOSE as usize).map(|element| columns.past(element * v.width as usize, ty));
                let places: Vec<_> = places.collect();
                if is_read {
                    let regs: Run = places.iter().map(|_| v.code.register(ty, group)).collect();
                    v.code.push(Stmt::LoadRun(ty, rows.past(first, ty), regs.clone()));
                    places.into_iter().zip(regs).for_each(|(place, reg)| v.code.push(Stmt::Store(ty, place, reg)));
                } else {
                    let regs = places.into_iter().map(|place| v.code.set(ty, group, Expr::Load(ty, place))).collect();
                    v.code.push(Stmt::StoreRun(ty, rows.past(first, ty), regs));
                }
            }
        });
    }

    /// How far ahead the next vector's rows lie, given the spilled indices. It is zero unless the rows are short.
    fn next_rows(&mut self, ty: Type, width: Reg) -> Reg {
        let indices = self.spill_address(0, Type::U32);
        let [first, second] =
            [0, 1].map(|lane| self.code.set(Type::U32, 1, Expr::Load(Type::U32, indices.past(lane, Type::U32))));
        let stride = self.code.calc(Sub, &[second, first]);
        let [longest, zero] =
            [SHORT_ROW_BYTES / ty.size(), 0].map(|number| self.code.constant(Type::U32, 1, number.into()));
        let choices = [self.code.calc(Le, &[stride, longest]), self.code.calc(Mul, &[stride, width]), zero];
        self.code.calc(Select, &choices)
    }

    fn copy_elements(&mut self, copy: RowCopy, index: Lanes, count: Reg) {
        let RowCopy { memory, ty, tile, is_read } = copy;
        let indices = self.spread(index);
        let width = self.code.constant(Type::U32, 1, self.width.into());
        self.each_active_lane(&[indices], |v, start, lane| {
            v.count(count, 1, |v, element| {
                let in_row = v.code.calc(Add, &[start[0], element]);
                let earlier = v.code.calc(Mul, &[element, width]);
                let in_tile = v.code.calc(Add, &[earlier, lane]);
                let row = v.address(memory, ty, Lanes::Uniform(in_row));
                let column = v.address(tile, ty, Lanes::Uniform(in_tile));
                let [from, to] = if is_read { [row, column] } else { [column, row] };
                let value = v.code.set(ty, 1, Expr::Load(ty, from));
                v.code.push(Stmt::Store(ty, to, value));
            });
        });
    }
}

#[derive(Clone, Copy)]
struct RowCopy {
    memory: Memory,
    ty: Type,
    tile: Memory,
    /// Whether it goes from the rows to the tile.
    is_read: bool,
}
