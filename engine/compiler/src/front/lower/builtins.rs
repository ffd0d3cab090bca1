//! What the library writes as `builtin!(…)`.

use super::*;
use crate::front::scalars::Scalars;
use crate::ir::Atomic;

impl Lowerer<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, operands: &[Expr], result: &Ty) -> Result<Val> {
        use Builtin as B;
        let args = operands.iter().map(|operand| self.typed(operand)).collect::<Result<Vec<_>>>()?;
        let atomic = |this: &mut Self, atomic| this.atomic(atomic, &args, result);
        let value = match (builtin, &args[..]) {
            (B::Calc(calc), _) => return self.calculation(calc, &args, result),
            (
                B::Bits
                | B::Least
                | B::Greatest
                | B::SizeOf
                | B::AlignOf
                | B::HasState
                | B::IsBuiltIn
                | B::IsClonedPlainly,
                _,
            ) => return self.about_type(builtin),
            (B::Cast, [number]) => return self.cast(number.clone(), result.scalar().expect("a `Number` is a scalar")),
            (B::IsVariant, [reference, variant]) => {
                let pointee = self.pointee(&reference.val, &reference.ty)?;
                let variant = self.scalar_of(variant).map(|variant| self.b.constant(variant).unwrap_or(0))?;
                self.is_variant(&pointee, reference.ty.inner(), variant as usize)?
            }
            (B::Tag, [reference]) => {
                let pointee = self.pointee(&reference.val, &reference.ty)?;
                return match self.tag(&pointee, reference.ty.inner())? {
                    Some(tag) => self.cast(tag, Scalar::I64),
                    None => Ok(self.integer(Scalar::I64, 0)),
                };
            }
            (B::WithTag, [tag, Typed { val: Val::Parts(parts), .. }]) => {
                return Ok(Val::Parts([&tag.val].into_iter().chain(&parts[1..]).cloned().collect()));
            }
            (B::ArrayElement, [reference, index]) => {
                let array = self.pointee(&reference.val, &reference.ty)?;
                let index = self.scalar_of(index)?;
                return self.element(&array, reference.ty.inner(), index);
            }
            (B::Length | B::Element | B::Piece | B::SubSlice | B::Reinterpret | B::Resize, [slice, rest @ ..]) => {
                return self.about_slice(builtin, slice, rest, result);
            }
            (B::Alone, [reference]) => {
                let pointee = self.pointee(&reference.val, &reference.ty)?;
                let place = self.in_memory(&pointee, reference.ty.inner())?;
                return Ok(Val::Slice(place, self.b.int(Type::Usize, 1)).reference());
            }
            (B::Unset, _) => return Ok(Val::Unset),
            (B::Swap, [first, second]) => return self.swap(first, second),
            (B::IsTemporary, [reference]) => {
                let pointee = self.pointee(&reference.val, &reference.ty)?;
                let is_temporary = !self.is_writable(&pointee);
                self.b.bits(Type::Bool, is_temporary.into())
            }

            (B::AtomicAdd, _) => return atomic(self, Atomic::Update(Calc::Add)),
            (B::AtomicMin, _) => return atomic(self, Atomic::Update(Calc::Min)),
            (B::AtomicMax, _) => return atomic(self, Atomic::Update(Calc::Max)),
            (B::AtomicAnd, _) => return atomic(self, Atomic::Update(Calc::And)),
            (B::AtomicOr, _) => return atomic(self, Atomic::Update(Calc::Or)),
            (B::AtomicSwap, _) => return atomic(self, Atomic::Swap),
            (B::AtomicLoad, _) => return atomic(self, Atomic::Load),
            (B::AtomicCompareSwap, _) => return atomic(self, Atomic::CompareSwap),

            (B::RangeLength, [start, end, inclusive]) => {
                let ends = [self.scalar_of(start)?, self.scalar_of(end)?];
                let inclusive = self.flag(inclusive)?;
                self.range_length(ends, inclusive)
            }
            (B::Shorter | B::Less | B::Quotient | B::QuotientUp, [length, amount]) => {
                let operands = [self.scalar_of(length)?, self.scalar_of(amount)?];
                self.length_arithmetic(builtin, operands)
            }
            (B::RunBody, [Typed { val: Val::Body(body), .. }, item]) => return self.run_body(body, item.val.clone()),
            (B::CountBetween | B::CountPositions, [first, second, Typed { val: Val::Body(body), .. }]) => {
                let operands = [self.scalar_of(first)?, self.scalar_of(second)?];
                match builtin {
                    B::CountBetween => self.count_between(operands, body, |_, index| index)?,
                    _ => self.count_positions(operands[0], operands[1], body)?,
                }
                return Ok(Val::unit());
            }
            (B::LevelForAll, [length]) => self.scalar_of(length).map(|length| self.level_for_all(length))?,
            (B::Refuse, [message, help]) => {
                let [message, help] = [message, help].map(|text| self.text_of(&text.val).unwrap_or_default());
                return Err(self.error(Code::Unsupported, message, &help));
            }
            _ => unreachable!("the library gives each builtin its operands"),
        };
        Ok(Val::Scalar(value))
    }

    fn flag(&mut self, flag: &Typed) -> Result<bool> {
        self.scalar_of(flag).map(|value| self.b.constant(value) == Some(1))
    }

    fn about_type(&mut self, builtin: Builtin) -> Result<Val> {
        let ty = self.frame().generics[0].clone();
        Ok(match (builtin, ty.scalar()) {
            (Builtin::HasState, _) => self.has_state(&ty).map(|answer| self.integer(Scalar::Bool, answer.into()))?,
            (Builtin::IsClonedPlainly, _) => {
                self.is_plain(Known::Clone, &ty).map(|answer| self.integer(Scalar::Bool, answer.into()))?
            }
            (Builtin::IsBuiltIn, _) => {
                let is_users =
                    matches!(ty.kind, Kind::Adt(id) if !self.front.items.is_library(self.front.items[id].head.scope));
                self.integer(Scalar::Bool, (!is_users).into())
            }
            (Builtin::Bits, Some(ty)) => Val::Scalar(self.b.word(if ty.is_wide() { 128 } else { ty.in_ir().bits() })),
            (Builtin::Least, Some(ty)) => self.integer(ty, ty.bounds().0),
            (Builtin::Greatest, Some(ty)) => {
                self.integer(ty, if ty.is_in(Scalars::UNSIGNED) { -1 } else { ty.bounds().1 })
            }
            (_, Some(ty)) if ty.is_wide() => self.integer(Scalar::Usize, 16),
            _ if self.front.has_rustcs_layout(&ty)? => {
                let layout = self.layout(&ty)?;
                self.integer(Scalar::Usize, if builtin == Builtin::SizeOf { layout.size } else { layout.align }.into())
            }
            _ => {
                let message = format!("rustc is free to choose the layout of `{}`", self.front.show(&ty, &[]));
                return Err(self.error(Code::Unsupported, message, "give it a `#[repr]`"));
            }
        })
    }

    fn about_slice(&mut self, builtin: Builtin, slice: &Typed, rest: &[Typed], result: &Ty) -> Result<Val> {
        let (first, length) = match self.pointee(&slice.val, &slice.ty)? {
            Val::Slice(first, length) => (first, length),
            // It is the payload of a variant that is not there.
            _ => (self.table("nothing", Arc::default()), self.b.int(Type::Usize, 0)),
        };
        let stride = self.layout(&slice.ty.inner().element())?.size;
        let numbers = rest.iter().map(|number| self.scalar_of(number)).collect::<Result<Vec<_>>>()?;
        let pointee = match (builtin, &numbers[..]) {
            (Builtin::Length, _) => return Ok(Val::Scalar(length)),
            (Builtin::Element, &[index]) => Val::Stored(self.advance(&first, index, stride)),
            (Builtin::Piece, &[from, length]) => Val::Slice(self.advance(&first, from, stride), length),
            (Builtin::SubSlice, &[from, to, _]) => {
                let inclusive = self.flag(&rest[2])?;
                let to = self.checked_end([from, to], inclusive, length);
                Val::Slice(self.advance(&first, from, stride), self.length_between(from, to))
            }
            (Builtin::Resize, &[length]) => Val::Slice(first, length),
            _ if result.inner().is_unsized() => Val::Slice(first, length),
            _ => Val::Stored(first),
        };
        Ok(pointee.reference())
    }

    /// Gives the index past the last element.
    fn checked_end(&mut self, [from, mut to]: [Value; 2], inclusive: bool, length: Value) -> Value {
        if to != length || inclusive {
            let inside = self.b.calc(if inclusive { Calc::Lt } else { Calc::Le }, [to, length]);
            self.check(inside, "range end index {} is out of range for a slice of length {}", &[to, length]);
            to = self.b.calc_int(Calc::Add, to, inclusive);
        }
        if self.b.constant(from) != Some(0) {
            let ordered = self.b.calc(Calc::Le, [from, to]);
            self.check(ordered, "slice index starts at {} but ends at {}", &[from, to]);
        }
        to
    }

    fn atomic(&mut self, atomic: Atomic, args: &[Typed], result: &Ty) -> Result<Val> {
        let Some(ty) = self.front.as_scalar(result)?.filter(|ty| ty.size() >= 4) else {
            let message = format!("this needs a number of 32 or 64 bits, not `{}`", self.front.show(result, &[]));
            return Err(self.error(
                Code::TypeMismatch,
                message,
                "use a wider type, or a plain `+=`, which is a reduction",
            ));
        };
        let pointee = self.pointee(&args[0].val, &args[0].ty)?;
        let (Val::Stored(place), true) = (&pointee, self.is_writable(&pointee)) else {
            return self.read(pointee, result);
        };
        let mut operands = vec![self.index_of(place, ty.size())];
        operands.extend(args[1..].iter().map(|arg| self.scalar(&arg.val, ty)));
        Ok(Val::Scalar(self.b.value(Op::Atomic(place.memory, ty, atomic), &operands, ty)))
    }

    fn swap(&mut self, first: &Typed, second: &Typed) -> Result<Val> {
        let ty = first.ty.inner();
        match [self.pointee(&first.val, &first.ty)?, self.pointee(&second.val, &second.ty)?] {
            [Val::Vec(first), Val::Vec(second)] if self.parallel.is_empty() => {
                self.b.effect(Op::Swap(first, second), &[])
            }
            [Val::Vec(_), _] => {
                return Err(self.error(
                    Code::Misplaced,
                    "two `Vec`s cannot be swapped inside a parallel loop",
                    "swap them after it",
                ));
            }
            [first, second] => {
                let old = [self.read(first.clone(), ty)?, self.read(second.clone(), ty)?];
                self.assign(&first, &old[1], ty)?;
                self.assign(&second, &old[0], ty)?;
            }
        }
        Ok(Val::unit())
    }
}
