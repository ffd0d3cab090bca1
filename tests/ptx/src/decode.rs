//! From an opcode and its operands to an operation.

use crate::error::Rejection;
use crate::lex::Operand;
use crate::matrices::{Form, Multiplication};
use crate::program::{Op, Shuffle, Slot, Space, Vector};
use crate::scope::Scope;
use crate::types::{B32, B64, F32, F64, Kind, PRED, Type, U32};
use crate::{arithmetic, float};

const MAX_VECTOR_BYTES: usize = 16;

pub fn decode(opcode: &str, operands: &[Operand], scope: &mut Scope) -> Result<Op, Rejection> {
    let mut decoder = Decoder { opcode, operands, scope };
    match opcode {
        "ret" | "exit" => return decoder.operands::<0>().map(|_| Op::Exit),
        "bar.sync" => return decoder.barrier(),
        "cvt.f32.f16" => return decoder.widen_half(),
        _ if let Some(form) = Form::named(opcode) => return decoder.multiplication(form),
        _ => {}
    }
    let (name, ty) = opcode.rsplit_once('.').ok_or_else(|| decoder.unsupported())?;
    let ty = Type::named(ty).ok_or_else(|| decoder.unsupported())?;
    match name.split('.').collect::<Vec<_>>()[..] {
        ["ld", ref modifiers @ ..] if ty != PRED => decoder.load(modifiers, ty),
        ["st", ref modifiers @ ..] if ty != PRED => decoder.store(modifiers, ty),
        ["cvt", to] => decoder.convert(None, to, ty),
        ["cvt", rounding, to] => decoder.convert(Some(rounding), to, ty),
        _ if ty.is_narrow() => Err(decoder.unsupported()),
        ["mov"] => decoder.mov(ty),
        ["setp", comparison] => decoder.compare(comparison, ty),
        ["atom", space, operation] => decoder.atomic(space, operation, ty, true),
        ["red", space, operation] if !matches!(operation, "exch" | "cas") => {
            decoder.atomic(space, operation, ty, false)
        }
        ["shfl", "sync", "bfly"] if ty == B32 => decoder.shuffle(),
        _ => decoder.compute(name, ty),
    }
}

struct Decoder<'a> {
    opcode: &'a str,
    operands: &'a [Operand<'a>],
    scope: &'a mut Scope,
}

impl<'a> Decoder<'a> {
    fn unsupported(&self) -> Rejection {
        Rejection::Unsupported(self.opcode.to_owned())
    }

    fn expect_operands(&self, expected: usize) -> Result<(), Rejection> {
        let found = self.operands.len();
        if found == expected { Ok(()) } else { Err(Rejection::OperandCount { expected, found }) }
    }

    fn operands<const N: usize>(&self) -> Result<&'a [Operand<'a>; N], Rejection> {
        self.operands.try_into().map_err(|_| Rejection::OperandCount { expected: N, found: self.operands.len() })
    }

    fn compute(&mut self, name: &str, ty: Type) -> Result<Op, Rejection> {
        let operation = arithmetic::operation(name, ty).ok_or_else(|| self.unsupported())?;
        self.expect_operands(1 + operation.sources.len())?;
        let destination = self.scope.register(&self.operands[0], operation.result)?;
        let mut sources = [0; 3];
        for ((slot, operand), ty) in sources.iter_mut().zip(&self.operands[1..]).zip(operation.sources) {
            *slot = self.scope.source(operand, ty)?;
        }
        Ok(Op::Compute { function: operation.function, destination, sources })
    }

    fn mov(&mut self, ty: Type) -> Result<Op, Rejection> {
        Ok(match self.operands()? {
            [halves @ Operand::Vector(_), source] if ty == B64 => {
                let [low, high, ..] = self.destinations(halves, 2, B32)?.slots;
                Op::Unpack { low, high, source: self.scope.source(source, ty)? }
            }
            [destination, halves @ Operand::Vector(_)] if ty == B64 => {
                let [low, high, ..] = self.sources(halves, 2, B32)?.slots;
                let destination = self.scope.register(destination, ty)?;
                Op::Compute { function: |low, high, _| low | high << 32, destination, sources: [low, high, 0] }
            }
            [destination, source] => Op::Compute {
                function: |value, _, _| value,
                destination: self.scope.register(destination, ty)?,
                sources: [self.scope.move_source(source, ty)?, 0, 0],
            },
        })
    }

    fn compare(&mut self, comparison: &str, ty: Type) -> Result<Op, Rejection> {
        let true_for = arithmetic::outcomes(comparison, ty).ok_or_else(|| self.unsupported())?;
        let [destination, a, b] = self.operands()?;
        let destination = self.scope.register(destination, PRED)?;
        Ok(Op::Compare { ty, true_for, destination, sources: [self.scope.source(a, ty)?, self.scope.source(b, ty)?] })
    }

    fn convert(&mut self, rounding: Option<&str>, to: &str, from: Type) -> Result<Op, Rejection> {
        let to = Type::named(to).ok_or_else(|| self.unsupported())?;
        let supported = match (rounding, to, from) {
            (Some(rounding @ ("rni" | "rzi" | "rmi" | "rpi")), F32 | F64, _) if to == from => {
                return self.compute(&format!("cvt.{rounding}"), to);
            }
            (None, F64, F32) | (Some("rn"), F32, F64) => true,
            (None, ..) => to.is_integer() && from.is_integer(),
            (Some("rn"), F32 | F64, _) => from.is_integer(),
            (Some("rzi"), _, F32 | F64) => to.is_integer(),
            _ => false,
        };
        if !supported {
            return Err(self.unsupported());
        }
        let [destination, source] = self.operands()?;
        let destination = self.scope.register(destination, to.carrier())?;
        Ok(Op::Convert { to, from, destination, source: self.scope.source_or_special(source, from.carrier())? })
    }

    fn load(&mut self, modifiers: &[&str], ty: Type) -> Result<Op, Rejection> {
        let (modifiers, len) = self.vector_len(modifiers, ty)?;
        let (space, non_coherent) = match modifiers {
            ["param"] => (Space::Param, false),
            ["global", "nc"] => (Space::Global, true),
            _ => (self.writable_space(modifiers)?, false),
        };
        let [destinations, address] = self.operands()?;
        let destinations = self.destinations(destinations, len, ty.carrier())?;
        Ok(Op::Load { ty, address: self.scope.address(address, space, len * ty.bytes())?, non_coherent, destinations })
    }

    fn store(&mut self, modifiers: &[&str], ty: Type) -> Result<Op, Rejection> {
        let (modifiers, len) = self.vector_len(modifiers, ty)?;
        let space = self.writable_space(modifiers)?;
        let [address, sources] = self.operands()?;
        let address = self.scope.address(address, space, len * ty.bytes())?;
        Ok(Op::Store { ty, address, sources: self.sources(sources, len, ty.carrier())? })
    }

    fn atomic(&mut self, space: &str, operation: &str, ty: Type, has_result: bool) -> Result<Op, Rejection> {
        let space = match space {
            "global" => Space::Global,
            "shared" => Space::Shared,
            _ => return Err(self.unsupported()),
        };
        let update = arithmetic::atomic_update(operation, ty, space).ok_or_else(|| self.unsupported())?;
        let address_index = usize::from(has_result);
        self.expect_operands(address_index + if operation == "cas" { 3 } else { 2 })?;
        let destination = has_result.then(|| self.scope.register(&self.operands[0], ty)).transpose()?;
        let address = self.scope.address(&self.operands[address_index], space, ty.bytes())?;
        let mut sources = [0; 2];
        for (slot, operand) in sources.iter_mut().zip(&self.operands[address_index + 1..]) {
            *slot = self.scope.source(operand, ty)?;
        }
        Ok(Op::Atomic { ty, address, update, destination, sources })
    }

    fn shuffle(&mut self) -> Result<Op, Rejection> {
        let [destination, value, lane_xor, segment_and_clamp, members] = self.operands()?;
        Ok(Op::Shuffle(Shuffle {
            destination: self.scope.register(destination, B32)?,
            value: self.scope.source(value, B32)?,
            lane_xor: self.scope.source(lane_xor, U32)?,
            segment_and_clamp: self.scope.source(segment_and_clamp, U32)?,
            members: self.scope.source(members, U32)?,
        }))
    }

    /// The source may be a wider register of untyped bits, whose low ones count.
    fn widen_half(&mut self) -> Result<Op, Rejection> {
        let [destination, source] = self.operands()?;
        Ok(Op::Compute {
            function: |bits, _, _| float::single_result(half::f16::from_bits(bits as u16).to_f32()),
            destination: self.scope.register(destination, F32)?,
            sources: [self.scope.register(source, U32)?, 0, 0],
        })
    }

    fn multiplication(&mut self, form: Form) -> Result<Op, Rejection> {
        let [d, a, b, c] = self.operands()?;
        // Unlike an access, it has braces around a single register too.
        let b = match b {
            Operand::Vector(only) if only.len() == 1 => &only[0],
            _ => b,
        };
        Ok(Op::Multiply(Multiplication {
            form,
            d: self.destinations(d, 4, F32)?,
            a: self.sources(a, 2 * form.registers(), U32)?,
            b: self.sources(b, form.registers(), U32)?,
            c: self.sources(c, 4, F32)?,
        }))
    }

    fn barrier(&self) -> Result<Op, Rejection> {
        match self.operands()? {
            [Operand::Integer(0..16)] => Ok(Op::Barrier),
            [other] => Err(other.is_not("a barrier number from 0 to 15")),
        }
    }

    fn writable_space(&self, modifiers: &[&str]) -> Result<Space, Rejection> {
        match modifiers {
            ["global"] | ["volatile", "global"] => Ok(Space::Global),
            ["shared"] | ["volatile", "shared"] => Ok(Space::Shared),
            ["local"] => Ok(Space::Local),
            _ => Err(self.unsupported()),
        }
    }

    /// Splits the number of elements off the end of an access's modifiers.
    fn vector_len<'m>(&self, modifiers: &'m [&'m str], ty: Type) -> Result<(&'m [&'m str], usize), Rejection> {
        let (rest, len) = match modifiers {
            [rest @ .., "v2"] => (rest, 2),
            [rest @ .., "v4"] => (rest, 4),
            _ => (modifiers, 1),
        };
        if len * ty.bytes() <= MAX_VECTOR_BYTES { Ok((rest, len)) } else { Err(self.unsupported()) }
    }

    fn destinations(&mut self, operand: &Operand, len: usize, ty: Type) -> Result<Vector, Rejection> {
        let vector = vector(elements(operand, len)?, |element| self.scope.register(element, ty))?;
        if (1..len).any(|index| vector.slots[..index].contains(&vector.slots[index])) {
            return Err(operand.is_not("distinct registers"));
        }
        Ok(vector)
    }

    fn sources(&mut self, operand: &Operand, len: usize, ty: Type) -> Result<Vector, Rejection> {
        let elements = elements(operand, len)?;
        let has_integer = elements.iter().any(|element| matches!(element, Operand::Integer(_)));
        if ty.kind == Kind::Bits && has_integer && elements.iter().any(|element| self.scope.is_float(element)) {
            return Err(operand.is_not("a vector that does not mix integers with floats"));
        }
        vector(elements, |element| self.scope.source(element, ty))
    }
}

fn elements<'a>(operand: &'a Operand<'a>, len: usize) -> Result<&'a [Operand<'a>], Rejection> {
    match operand {
        _ if len == 1 => Ok(std::slice::from_ref(operand)),
        Operand::Vector(elements) if elements.len() == len => Ok(elements),
        _ => Err(operand.is_not(format!("a vector of {len}"))),
    }
}

fn vector(
    elements: &[Operand],
    mut resolve: impl FnMut(&Operand) -> Result<Slot, Rejection>,
) -> Result<Vector, Rejection> {
    let mut slots = [0; 4];
    for (slot, element) in slots.iter_mut().zip(elements) {
        *slot = resolve(element)?;
    }
    Ok(Vector { slots, len: elements.len() as u8 })
}
