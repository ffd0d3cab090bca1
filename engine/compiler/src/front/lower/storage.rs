//! Reading and writing values of any type at places in memory.

use super::*;
use crate::Structure;

/// Up to this many scalars, a value is read into separate IR values and filled without a loop.
const SMALL: u32 = 16;

fn is_small(layout: &Layout) -> bool {
    fn scalars(layout: &Layout) -> u32 {
        match &layout.structure {
            Structure::Array(element, length) => scalars(element).max(1).saturating_mul(*length),
            Structure::Fields(fields) => fields.iter().fold(0, |sum, (_, field)| sum.saturating_add(scalars(field))),
            _ => 1,
        }
    }
    scalars(layout) <= SMALL
}

impl Val {
    pub fn unit() -> Val {
        Val::Parts(Rc::default())
    }

    pub fn reference(self) -> Val {
        Val::Ref(self.into())
    }
}

impl Lowerer<'_> {
    /// The index for an access of `size` bytes to a place. Its checks have passed, so it has at most 32 bits.
    pub(super) fn index_of(&mut self, place: &Place, size: u32) -> Value {
        let offset = self.offset_of(place, size);
        self.b.calc_as(Calc::CastInRange, &[offset], Type::U32)
    }

    /// How many units of `size` bytes lie before a place in its memory.
    pub(super) fn offset_of(&mut self, place: &Place, size: u32) -> Value {
        let mut index = self.b.int(Type::Usize, 0);
        for (term, stride) in &place.terms {
            let scaled = self.b.calc_int(Calc::Mul, *term, stride / size);
            index = self.b.calc(Calc::Add, [index, scaled]);
        }
        self.b.calc_int(Calc::Add, index, place.offset / size)
    }

    pub(super) fn advance(&mut self, place: &Place, index: Value, stride: u32) -> Place {
        let mut place = place.clone();
        let fixed = self
            .b
            .constant(index)
            .and_then(|index| u32::try_from(index).ok()?.checked_mul(stride)?.checked_add(place.offset));
        match fixed {
            Some(offset) => place.offset = offset,
            None => place.terms.push((index, stride)),
        }
        place
    }

    pub(super) fn scalar(&mut self, val: &Val, ty: Type) -> Value {
        match val {
            Val::Scalar(value) => *value,
            Val::Stored(place) => {
                let index = self.index_of(place, ty.size());
                self.b.load(place.memory, ty, index)
            }
            _ => self.b.bits(ty, 0),
        }
    }

    pub(super) fn scalar_of(&mut self, Typed { val, ty }: &Typed) -> Result<Value> {
        Ok(self.scalar(val, self.scalar_type(ty)?))
    }

    /// The number of parts of an aggregate, and the type of each.
    pub(super) fn parts_of(&mut self, ty: &Ty) -> Result<(usize, impl Fn(usize) -> Ty + use<>)> {
        let types = self.front.parts(ty)?;
        let count = ty.length().map_or(types.len(), |length| length as usize);
        Ok((count, move |position: usize| types[position.min(types.len() - 1)].clone()))
    }

    pub(super) fn part(&mut self, val: &Val, ty: &Ty, position: usize) -> Result<Val> {
        Ok(match val {
            Val::Parts(parts) => parts.get(position).cloned().unwrap_or(Val::Zero),
            Val::Repeat(element) => (**element).clone(),
            Val::Stored(place) => {
                Val::Stored(Place { offset: place.offset + self.layout(ty)?.part(position).0, ..place.clone() })
            }
            _ => Val::Zero,
        })
    }

    pub(super) fn is_writable(&self, val: &Val) -> bool {
        matches!(val, Val::Stored(place) if !self.frozen.contains(&place.memory))
    }

    /// The value's own place, or if it is a temporary, a new variable.
    pub(super) fn writable(&mut self, val: Val, ty: &Ty) -> Result<Val> {
        if self.is_writable(&val) || ty.is_unsized() || ty.kind == Kind::Vec {
            return Ok(val);
        }
        let place = self.variable("temporary", ty)?;
        self.write(&place, &val, ty)?;
        Ok(Val::Stored(place))
    }

    pub(super) fn reference_to(&mut self, val: Val, ty: &Ty, mutable: bool) -> Result<Val> {
        Ok(if mutable { self.writable(val, ty)? } else { val }.reference())
    }

    pub(super) fn assign(&mut self, target: &Val, val: &Val, ty: &Ty) -> Result<Val> {
        let size = self.layout(ty)?.size;
        match target {
            Val::Stored(place) if self.is_writable(target) => self.write(place, val, ty)?,
            // It is inside a variant that is not there.
            Val::Zero => {}
            _ if size == 0 => {}
            _ => {
                return Err(self.error(
                    Code::Immutable,
                    "this cannot be changed here",
                    "copy it to a `mut` variable first",
                ));
            }
        }
        Ok(Val::unit())
    }

    /// The value as it is now, safe from later writes.
    pub(super) fn read(&mut self, val: Val, ty: &Ty) -> Result<Val> {
        let Val::Stored(place) = &val else { return Ok(val) };
        let is_frozen = self.frozen.contains(&place.memory);
        match ty.kind {
            _ if let Some(ty) = self.front.as_scalar(ty)? => Ok(Val::Scalar(self.scalar(&val, ty))),
            Kind::Ref { .. } => Ok(self.pointee(&val, ty)?.reference()),
            _ if ty.kind != Kind::Array && !is_frozen || is_small(&*self.layout(ty)?) => {
                let (count, types) = self.parts_of(ty)?;
                let parts = (0..count)
                    .map(|position| self.part(&val, ty, position).and_then(|part| self.read(part, &types(position))));
                Ok(Val::Parts(parts.collect::<Result<_>>()?))
            }
            _ if is_frozen => Ok(val),
            _ => self.frozen_copy(&val, ty).map(Val::Stored),
        }
    }

    pub(super) fn variable(&mut self, name: &str, ty: &Ty) -> Result<Place> {
        let bytes = self.layout(ty)?.size;
        Ok(self.b.declare(name, Space::Local, bytes).into())
    }

    fn frozen_copy(&mut self, val: &Val, ty: &Ty) -> Result<Place> {
        let copy = self.variable("", ty)?;
        self.write(&copy, val, ty)?;
        self.frozen.insert(copy.memory);
        Ok(copy)
    }

    /// Where the value lies, putting it in memory if it is not there. Only for reading.
    pub(super) fn in_memory(&mut self, val: &Val, ty: &Ty) -> Result<Place> {
        if let Val::Stored(place) | Val::Slice(place, _) = val {
            return Ok(place.clone());
        }
        if ty.is_unsized() {
            return Err(Stop::Diverged);
        }
        let layout = self.layout(ty)?;
        let mut bytes = vec![0; layout.size as usize];
        match self.constant_bytes(val, &layout, &mut bytes) {
            Some(()) => Ok(self.table("table", bytes.into())),
            None => self.frozen_copy(val, ty),
        }
    }

    fn constant_bytes(&self, val: &Val, layout: &Layout, bytes: &mut [u8]) -> Option<()> {
        match val {
            Val::Scalar(value) => self.b.ty(*value).write(bytes, 0, self.b.constant(*value)?),
            Val::Parts(parts) => parts.iter().enumerate().try_for_each(|(position, part)| {
                let (offset, layout) = layout.part(position);
                self.constant_bytes(part, layout, &mut bytes[offset as usize..])
            }),
            _ => None,
        }
    }

    pub(super) fn table(&mut self, name: &str, bytes: Arc<[u8]>) -> Place {
        let size = bytes.len() as u32;
        let space = Space::Table(bytes);
        let known = self.frozen.iter().copied().find(|memory| self.b.memory(*memory).space == space);
        let memory = known.unwrap_or_else(|| self.b.new_memory(name, space, size));
        self.frozen.insert(memory);
        memory.into()
    }

    pub(super) fn write(&mut self, place: &Place, val: &Val, ty: &Ty) -> Result<()> {
        let layout = self.layout(ty)?;
        let whole = Val::Stored(place.clone());
        match (ty.kind, val) {
            _ if layout.size == 0 || matches!(val, Val::Unset) => {}
            _ if let Some(ty) = self.front.as_scalar(ty)? => {
                let value = self.scalar(val, ty);
                let index = self.index_of(place, ty.size());
                self.b.store(place.memory, index, value);
            }
            (Kind::Ref { .. }, _) => self.write_reference(place, val, ty)?,
            (Kind::Array, Val::Stored(_) | Val::Repeat(_) | Val::Zero) if !is_small(&layout) => {
                let length = self.b.int(Type::Usize, ty.length().unwrap_or(0));
                let stride = layout.part(0).1.size;
                let by_lanes = self.parallel.iter().any(|outer| outer.level == Level::Workgroups);
                let level =
                    (by_lanes && self.parallel.iter().all(|outer| outer.level != Level::Lanes)).then_some(Level::Lanes);
                self.each_index(length, level.filter(|_| matches!(val, Val::Repeat(_))), |this, index| {
                    let element = match val {
                        Val::Stored(source) => Val::Stored(this.advance(source, index, stride)),
                        _ => this.part(val, ty, 0)?,
                    };
                    let target = this.advance(place, index, stride);
                    this.write(&target, &element, ty.inner())
                })?;
            }
            _ => {
                let (count, types) = self.parts_of(ty)?;
                for position in 0..count {
                    if let (Val::Stored(target), part) =
                        (self.part(&whole, ty, position)?, self.part(val, ty, position)?)
                    {
                        self.write(&target, &part, &types(position))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A loop over `0..length`, parallel if it has a level.
    pub(super) fn each_index(
        &mut self,
        length: Value,
        level: Option<Level>,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let index = self.b.new_named(Type::U32, "i");
        let zero = self.b.word(0);
        let length = self.word_of(length);
        let (region, _) = self.region(&[index], |this| {
            let index = this.b.cast(index, Type::Usize);
            body(this, index)
        })?;
        match level {
            Some(level) => self.b.emit(Op::Parallel(level, self.origin.clone()), &[length], &[], vec![region]),
            None => self.b.emit(Op::For(Order::Sequential), &[zero, length], &[], vec![region]),
        };
        Ok(())
    }
}
