//! Loads, stores and atomics: whole vectors where the lanes' elements lie close together, and otherwise gathers.

use super::{Operand, Printer, mangled, of, with_lanes};
use crate::back::cpu::lane::{Address, CLOSE, Class, Reg};
use crate::ir::{Atomic, Calc, Type};
use std::collections::BTreeSet;

/// See `limits::ARRAY_SCALARS`.
const SLACK: u64 = 1 << 16;

/// Tells LLVM that no two buffers or variables overlap.
pub fn alias_classes(owners: &BTreeSet<u32>) -> String {
    let class = |owner: &u32| {
        let tag = 2 * owner + 1;
        let ty = 2 * owner + 2;
        format!("!{tag} = !{{!{ty}, !{ty}, i64 0}}\n!{ty} = !{{!\"{owner}\", !0, i64 0}}\n")
    };
    format!("!0 = !{{!\"memories\"}}\n{}", owners.iter().map(class).collect::<String>())
}

/// A scalar `bool` takes a byte.
fn in_memory(ty: Type, lanes: u32) -> Class {
    Class { ty: if ty == Type::Bool { Type::U8 } else { ty }, lanes }
}

impl Printer<'_> {
    /// What ends a plain load or store.
    fn annotations(&mut self, address: &Address) -> String {
        self.owners.insert(address.owner);
        let alignment = if address.streams { "64, !nontemporal !{i32 1}" } else { "1" };
        format!("align {alignment}, !tbaa !{}", 2 * address.owner + 1)
    }

    pub(super) fn load_at(&mut self, class: Class, pointer: &str, address: &Address) -> Operand {
        let annotations = self.annotations(address);
        self.emit(class, format!("load {}, ptr {pointer}, {annotations}", of(class)))
    }

    pub(super) fn store_at(&mut self, value: &Operand, pointer: &str, address: &Address) {
        let annotations = self.annotations(address);
        self.line(format!("store {value}, ptr {pointer}, {annotations}"));
    }

    /// From the type in memory to that in a register, or back.
    pub(super) fn held_in(&mut self, value: Operand, ty: Type) -> Operand {
        if ty.is_float() { value } else { self.resize(&value, ty) }
    }

    /// The address of each lane.
    pub(super) fn lane_pointers(&mut self, address: &Address, lanes: u32) -> Vec<String> {
        let indices = address.index.filter(|_| !self.code.is_even(address));
        let first = self.pointer(&Address { index: address.index.filter(|_| indices.is_none()), ..*address }, 1);
        let indices = indices.map(|indices| self.get(indices));
        let of_lane = |lane: u32| {
            let step = lane as i32 * address.step;
            let pointer = self.value(format!("getelementptr i8, ptr {first}, i32 {step}"));
            let Some(indices) = &indices else { return pointer };
            let index = self.value(format!("extractelement {indices}, i32 {lane}"));
            let wide = self.value(format!("zext i32 {index} to i64"));
            self.value(format!("getelementptr [{} x i8], ptr {pointer}, i64 {wide}", address.scale))
        };
        (0..lanes).map(of_lane).collect()
    }

    /// How many elements apart the lanes are, if all alike.
    fn stride(&self, address: &Address, stored: Class) -> Option<i32> {
        self.code.is_even(address).then(|| if stored.is_vector() { address.step / stored.ty.size() as i32 } else { 1 })
    }

    /// That of the first lane, or with several `lanes` of each.
    pub(super) fn pointer(&mut self, address: &Address, lanes: u32) -> String {
        self.bases.extend(address.base);
        let base = address.base.map_or("%frame".into(), |slot| format!("%base{slot}"));
        let mut pointer = self.value(format!("getelementptr i8, ptr {base}, i32 {}", address.offset));
        if let Some(index) = address.index.filter(|index| self.code.class(*index).is_vector() && address.step == 0) {
            // A gather takes signed indices of 32 bits, so these count from the middle of what they can reach.
            let index = self.get(index);
            let scale = u64::from(address.scale);
            let middle = self.value(format!("getelementptr i8, ptr {pointer}, i64 {}", scale << 31));
            let signed = self.with_constant("xor", &index, 1 << 31);
            return self.value(format!("getelementptr [{scale} x i8], ptr {middle}, {signed}"));
        }
        let mut distances = Operand::constant(Class { ty: Type::I64, lanes }, &[0]);
        if let Some(index) = address.index.map(|index| self.get(index)) {
            // The first lane may be inactive, with an index that has wrapped below zero.
            let slack = if address.mask.is_some() && address.step > 0 && !index.class.is_vector() { SLACK } else { 0 };
            let raised = self.with_constant("add", &index, slack);
            let wide = self.convert("zext", &raised, Type::I64);
            let wide = self.with_constant("sub", &wide, slack);
            let distance = self.with_constant("mul", &wide, address.scale.into());
            match index.class.is_vector() {
                true => distances = distance,
                false => pointer = self.value(format!("getelementptr i8, ptr {pointer}, {distance}")),
            }
        }
        if let Some(advance) = address.advance.map(|advance| self.get(advance)) {
            let wide = self.convert("zext", &advance, Type::I64);
            pointer = self.value(format!("getelementptr [{} x i8], ptr {pointer}, {wide}", address.scale));
        }
        if lanes == 1 {
            return pointer;
        }
        let steps: Vec<_> = (0..lanes).map(|lane| (i64::from(lane) * i64::from(address.step)) as u64).collect();
        let distances = self.binary("add", &distances, &Operand::constant(distances.class, &steps));
        self.value(format!("getelementptr i8, ptr {pointer}, {distances}"))
    }

    /// The call of a masked intrinsic. `stored` is the value to store, and otherwise inactive lanes load zero.
    fn masked(&mut self, address: &Address, class: Class, stored: Option<&Operand>) -> String {
        let lanes = if self.stride(address, class) == Some(1) { 1 } else { class.lanes };
        let pointer = self.pointer(address, lanes);
        let all = Operand::constant(Class { ty: Type::Bool, ..class }, &[1]);
        let mask = address.mask.map_or(all, |mask| self.get(mask));
        let mut args = vec![(with_lanes("ptr", lanes), &*pointer), ("i32".into(), "1"), (of(mask.class), &mask.text)];
        match stored {
            Some(value) => args.insert(0, (of(class), &value.text)),
            None => args.push((of(class), "zeroinitializer")),
        }
        let name = [["load", "gather"], ["store", "scatter"]][usize::from(stored.is_some())][usize::from(lanes > 1)];
        let pointers = if lanes > 1 { format!("v{lanes}p0") } else { "p0".into() };
        let result = if stored.is_some() { "void".into() } else { of(class) };
        self.call(&result, format!("masked.{name}.{}.{pointers}", mangled(class)), &args)
    }

    pub(super) fn load(&mut self, class: Class, ty: Type, address: &Address) -> Operand {
        let stored = in_memory(ty, class.lanes);
        let loaded = match (self.stride(address, stored), address.mask) {
            (Some(stride), None) if stride != 0 && stride.abs() <= CLOSE => {
                let last = stride * (class.lanes as i32 - 1);
                let pointer = self.pointer(address, 1);
                let whole = Class { lanes: last.unsigned_abs() + 1, ..stored };
                let lowest =
                    self.value(format!("getelementptr i8, ptr {pointer}, i32 {}", last.min(0) * ty.size() as i32));
                let all = self.load_at(whole, &lowest, address);
                let picks = (0..class.lanes as i32).map(|lane| (lane * stride - last.min(0)) as u32);
                if stride == 1 { all } else { self.shuffle(&all, &all, picks) }
            }
            (_, None) if !self.target.fast_gathers => {
                let mut vector = Operand { class: stored, text: "poison".into() };
                for (lane, pointer) in self.lane_pointers(address, class.lanes).iter().enumerate() {
                    let element = self.load_at(Class { lanes: 1, ..stored }, pointer, address);
                    vector = self.emit(stored, format!("insertelement {vector}, {element}, i32 {lane}"));
                }
                vector
            }
            _ => {
                let call = self.masked(address, stored, None);
                self.emit(stored, call)
            }
        };
        self.held_in(loaded, class.ty)
    }

    pub(super) fn store(&mut self, ty: Type, address: &Address, value: Reg) {
        let value = self.get(value);
        let stored = in_memory(ty, value.class.lanes);
        let value = self.held_in(value, stored.ty);
        match (self.stride(address, stored), address.mask) {
            (Some(1), None) => {
                let pointer = self.pointer(address, 1);
                self.store_at(&value, &pointer, address);
            }
            (Some(_), None) => self.store_apart(address, &value),
            _ => {
                let call = self.masked(address, stored, Some(&value));
                self.line(call);
            }
        }
    }

    /// Into the second level of the caches, since lines a power of two apart would crowd each other out of the first.
    pub(super) fn prefetch(&mut self, address: &Address) {
        let lanes = address.index.map_or(1, |index| self.code.class(index).lanes);
        for pointer in self.lane_pointers(address, lanes) {
            let args = [("ptr", &*pointer), ("i32", "0"), ("i32", "2"), ("i32", "1")].map(|(ty, arg)| (ty.into(), arg));
            let call = self.call("void", "prefetch.p0".into(), &args);
            self.line(call);
        }
    }

    /// Evenly spaced lanes need no vector of addresses.
    fn store_apart(&mut self, address: &Address, value: &Operand) {
        for (lane, pointer) in self.lane_pointers(address, value.class.lanes).iter().enumerate() {
            let scalar = self.emit(Class { lanes: 1, ..value.class }, format!("extractelement {value}, i32 {lane}"));
            self.store_at(&scalar, pointer, address);
        }
    }

    pub(super) fn atomic(&mut self, class: Class, atomic: Atomic, address: &Address, args: &[Reg]) -> Operand {
        let pointer = self.pointer(address, 1);
        let args = args.iter().map(|arg| self.get(*arg)).collect::<Vec<_>>();
        let ty = of(class);
        let instruction = match atomic {
            Atomic::Load => format!("load atomic {ty}, ptr {pointer} seq_cst, align {}", class.ty.size()),
            Atomic::CompareSwap => {
                let pair = self.value(format!("cmpxchg ptr {pointer}, {}, {} seq_cst seq_cst", args[0], args[1]));
                format!("extractvalue {{ {ty}, i1 }} {pair}, 0")
            }
            Atomic::Swap => format!("atomicrmw xchg ptr {pointer}, {} seq_cst", args[0]),
            Atomic::Update(calc @ (Calc::And | Calc::Or)) => {
                format!("atomicrmw {} ptr {pointer}, {} seq_cst", calc.name(), args[0])
            }
            _ => format!("atomicrmw add ptr {pointer}, {} seq_cst", args[0]),
        };
        self.emit(class, instruction)
    }
}
