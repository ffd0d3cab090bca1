//! Loads and stores in 128 bits: whole ones with shuffles where the lanes' elements lie close together, and otherwise
//! one for each lane.

use super::shuffles::{BYTES, Byte, Picks, words};
use super::{Splitter, count, lanes};
use crate::back::cpu::lane::{Address, Class, Expr, Reg, Stmt, transposed};
use crate::ir::Type;

/// The most loads that one register is picked from. With more than one for two lanes, loading each lane is as quick.
const MOST_WINDOWS: usize = 4;

impl Splitter<'_> {
    /// The address of one lane.
    pub(super) fn address(&mut self, address: &Address, lane: u32) -> Address {
        let index = address.index.map(|index| self.lane(index, lane));
        Address { offset: address.offset + address.step * lane as i32, index, ..*address }
    }

    pub(super) fn load(&mut self, class: Class, ty: Type, address: &Address) -> Vec<Reg> {
        let per_part = lanes(class);
        if !class.is_vector() || ty.size() == class.lane_bytes() && self.wide.is_dense(address, ty, 1) {
            let whole = if class.is_vector() { ty.widened() } else { ty };
            return self.each_part(class, |s, part| Expr::Load(whole, s.address(address, part as u32 * per_part)));
        }
        let reach = |lanes: u32| address.step.unsigned_abs() as usize * (lanes as usize - 1) + ty.size() as usize;
        let windows = MOST_WINDOWS.min(per_part as usize / 2);
        if self.wide.is_even(address) && reach(class.lanes) >= BYTES && reach(per_part) <= windows * BYTES {
            return (0..count(class)).map(|part| self.load_close(class, ty, address, part as i32)).collect();
        }
        self.each_lane(class, |s, lane| Expr::Load(ty, s.address(address, lane)))
    }

    /// Reads nothing before the lowest lane's element or after the highest one's.
    fn load_close(&mut self, class: Class, ty: Type, address: &Address, part: i32) -> Reg {
        let size = ty.size() as i32;
        let per_part = lanes(class) as i32;
        let start_of = |lane: i32| address.step * lane;
        let last_window = start_of(class.lanes as i32 - 1).max(0) + size - BYTES as i32;
        let own = part * per_part..(part + 1) * per_part;
        let lowest = start_of(own.start).min(start_of(own.end - 1));
        let first = self.address(address, 0);
        let mut windows = [None; MOST_WINDOWS];
        let mut picks: Picks = [None; BYTES];
        for (lane, bytes) in own.zip(picks.chunks_mut(class.lane_bytes() as usize)) {
            let number = (start_of(lane) - lowest) / BYTES as i32;
            let start = (lowest + number * BYTES as i32).min(last_window);
            let window = Expr::Load(Type::U32, Address { offset: first.offset + start, ..first });
            let source = *windows[number as usize].get_or_insert_with(|| self.code.set(Type::U32, 4, window));
            // A narrow element goes to the top of its lane, and the shift below extends it.
            for (byte, position) in bytes.iter_mut().rev().zip((0..size).rev()) {
                *byte = Some(Byte { source, position: (start_of(lane) - start + position) as usize });
            }
        }
        let raised = self.picked(class.ty, picks);
        if ty.size() == class.lane_bytes() { raised } else { self.lowered(raised, ty, class.ty) }
    }

    pub(super) fn load_run(&mut self, ty: Type, address: &Address, regs: &[Reg]) {
        let class = self.class(regs[0]);
        let side = lanes(class);
        for (first, some) in (0..).step_by(side as usize).zip(regs.chunks(side as usize)) {
            if ty.size() < 4 || some.len() < side as usize {
                for (element, reg) in (first..).zip(some) {
                    self.parts[reg.index()] = self.load(class, ty, &address.past(element, ty));
                }
                continue;
            }
            for first_lane in (0..class.lanes).step_by(side as usize) {
                let row = |lane| {
                    let address = self.address(&address.past(first, ty), lane);
                    self.code.set(ty, side, Expr::Load(ty, address))
                };
                let rows: Vec<_> = (first_lane..first_lane + side).map(row).collect();
                some.iter().zip(self.transposed(&rows)).for_each(|(reg, part)| self.parts[reg.index()].push(part));
            }
        }
    }

    fn transposed(&mut self, rows: &[Reg]) -> Vec<Reg> {
        let Class { ty, lanes } = self.code.class(rows[0]);
        transposed(rows, |first, second, picks| self.code.set(ty, lanes, words(*first, *second, picks)))
    }

    /// A plain store is a run of one.
    pub(super) fn store_run(&mut self, ty: Type, address: &Address, values: &[Reg]) {
        let all_lanes = self.class(values[0]).lanes;
        let values: Vec<_> = values.iter().map(|value| self.fitted(*value, ty)).collect();
        let side = BYTES / ty.size() as usize;
        let has_squares = all_lanes > 1 && ty.size() >= 4;
        let bytes = values.len() * (all_lanes * ty.size()) as usize;
        let is_dense = self.wide.is_dense(address, ty, values.len()) && bytes.is_multiple_of(BYTES);
        if all_lanes > 1 && is_dense && !(has_squares && values.len().is_multiple_of(side)) {
            return self.store_dense(ty, address, &values, bytes);
        }
        for (first, some) in (0..).step_by(side).zip(values.chunks(side)) {
            let address = address.past(first, ty);
            if has_squares && some.len() == side {
                self.store_squares(ty, &address, some);
            } else {
                self.store_lanes(ty, &address, some, all_lanes);
            }
        }
    }

    fn store_squares(&mut self, ty: Type, address: &Address, values: &[Vec<Reg>]) {
        for part in 0..values[0].len() {
            let rows: Vec<_> = values.iter().map(|parts| parts[part]).collect();
            for (lane, column) in (part * values.len()..).zip(self.transposed(&rows)) {
                let address = self.address(address, lane as u32);
                self.code.push(Stmt::Store(ty, address, column));
            }
        }
    }

    fn store_lanes(&mut self, ty: Type, address: &Address, values: &[Vec<Reg>], all_lanes: u32) {
        let widened = |parts: &Vec<Reg>| match self.code.class(parts[0]) {
            class if class.is_vector() => self.resized(parts.clone(), class.ty.widened(), false),
            _ => parts.clone(),
        };
        let values: Vec<_> = values.iter().map(widened).collect();
        for lane in 0..all_lanes {
            let start = self.address(address, lane);
            for (element, parts) in values.iter().enumerate() {
                let scalar = self.lane_among(parts, lane);
                self.code.push(Stmt::Store(ty, start.past(element, ty), scalar));
            }
        }
    }

    fn store_dense(&mut self, ty: Type, address: &Address, values: &[Vec<Reg>], bytes: usize) {
        let size = ty.size() as usize;
        let lane_bytes = self.code.class(values[0][0]).lane_bytes() as usize;
        let first = self.address(address, 0);
        for start in (0..bytes).step_by(BYTES) {
            let picks = std::array::from_fn(|at| {
                let element = (start + at) / size;
                let place = element / values.len() * lane_bytes;
                Some(Byte {
                    source: values[element % values.len()][place / BYTES],
                    position: place % BYTES + at % size,
                })
            });
            let block = match values {
                [only] if size == lane_bytes => only[start / BYTES],
                _ => self.picked(Type::U32, picks),
            };
            self.code.push(Stmt::Store(Type::U32, Address { offset: first.offset + start as i32, ..first }, block));
        }
    }
}
