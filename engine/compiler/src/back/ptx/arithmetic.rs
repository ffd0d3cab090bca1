//! The instruction for each operation.

use crate::ir::{Calc, Calc::*, Type};

/// The type as arithmetic names it.
pub fn typed(ty: Type) -> String {
    match ty {
        Type::Bool => "pred".into(),
        _ if ty.is_signed() => format!("s{}", ty.bits()),
        _ => ty.name().into(),
    }
}

/// The type as a move or a bitwise operation names it.
pub fn untyped(ty: Type) -> String {
    if ty == Type::Bool { typed(ty) } else { format!("b{}", ty.bits()) }
}

pub fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 => format!("0f{bits:08X}"),
        Type::F64 => format!("0d{bits:016X}"),
        _ if ty.integer(bits).abs() <= 0xffff => ty.integer(bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// Every float operation names its rounding, which also keeps the assembler from fusing what the IR has not.
pub fn mnemonic(calc: Calc, operand: Type, result: Type) -> String {
    let ty = typed(operand);
    let bits = untyped(operand);
    let name = calc.name();
    match calc {
        Add | Sub | Mul | Div if operand.is_float() => format!("{name}.rn.{ty}"),
        Sqrt => format!("sqrt.rn.{ty}"),
        Fma => format!("fma.rn.{ty}"),
        Mul => format!("mul.lo.{ty}"),
        Add | Sub | Div | Rem | Neg | Abs | Min | Max | Shr => format!("{name}.{ty}"),
        Not | And | Or | Xor | Shl => format!("{name}.{bits}"),
        Floor => format!("cvt.rmi.{ty}.{ty}"),
        Ceil => format!("cvt.rpi.{ty}.{ty}"),
        Trunc => format!("cvt.rzi.{ty}.{ty}"),
        RoundEven => format!("cvt.rni.{ty}.{ty}"),
        LeadingZeros => format!("clz.{bits}"),
        CountOnes => format!("popc.{bits}"),
        // `ne` of floats is false for a NaN.
        Ne if operand.is_float() => format!("setp.neu.{ty}"),
        Eq | Ne | Lt | Le => format!("setp.{name}.{ty}"),
        Select => format!("selp.{}", typed(result)),
        Opaque | Bitcast => format!("mov.{bits}"),
        FromHalf => "cvt.f32.f16".into(),
        Low | High | Join => "mov.b64".into(),
        Cast | CastInRange => {
            let rounding = match (operand.is_float(), result.is_float()) {
                (true, false) => ".rzi",
                (false, true) => ".rn",
                (true, true) if result.size() < operand.size() => ".rn",
                _ => "",
            };
            format!("cvt{rounding}.{}.{ty}", typed(result))
        }
        TrailingZeros | Minimum | Maximum | Math(_) => unreachable!("{calc:?} is lowered before printing"),
    }
}
