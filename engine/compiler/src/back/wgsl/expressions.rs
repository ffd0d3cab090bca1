//! The text of types, constants and operations. Without `wide`, a 64-bit value is a `vec2<u32>`, low word first.

use crate::ir::{Calc, Calc::*, Type};

/// An expression, and whether it needs parentheses to be an operand.
#[derive(Clone)]
pub struct Text {
    pub text: String,
    pub compound: bool,
}

impl Text {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), compound: false }
    }

    fn compound(text: String) -> Self {
        Self { text, compound: true }
    }

    pub fn operand(&self) -> String {
        if self.compound { format!("({})", self.text) } else { self.text.clone() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub wide: bool,
    pub searches_uniforms: bool,
}

impl Dialect {
    fn is_pair(self, ty: Type) -> bool {
        ty.size() == 8 && !self.wide
    }

    pub fn ty(self, ty: Type) -> &'static str {
        if self.is_pair(ty) { "vec2<u32>" } else { ty.name() }
    }

    pub fn constant(self, ty: Type, bits: u64) -> Text {
        let (number, suffix) = match ty {
            Type::Bool => return Text::atom((bits != 0).to_string()),
            _ if self.is_pair(ty) => return Text::atom(format!("vec2({:#x}u, {:#x}u)", bits as u32, bits >> 32)),
            // A constant infinity or NaN is an error, and a driver may lose the sign of a constant zero.
            Type::F32 | Type::F64 if bits != 0 && !Self::is_normal(ty, bits) => {
                return self.hidden(ty, self.constant(ty.unsigned(), bits).text);
            }
            _ if ty.is_signed() && ty.integer(bits) == ty.bounds().0 => {
                return Text::atom(format!("{ty}({} - 1)", ty.bounds().0 + 1));
            }
            Type::U32 if bits > 0xffff && bits.count_ones() > 1 => (format!("{bits:#x}"), "u"),
            Type::U32 => (ty.show(bits), "u"),
            Type::I32 => (ty.show(bits), "i"),
            // The shortest digits of the largest `f32` lie above it, which WGSL refuses.
            Type::F32 if ty.float(bits).abs() > 1e38 => (format!("{:e}", ty.float(bits)), "f"),
            Type::F32 => (ty.show(bits), "f"),
            Type::U64 => (ty.show(bits), "lu"),
            Type::I64 => (ty.show(bits), "li"),
            _ => (ty.show(bits), "lf"),
        };
        Text { compound: number.starts_with('-'), text: number + suffix }
    }

    fn is_normal(ty: Type, bits: u64) -> bool {
        if ty == Type::F32 { f32::from_bits(bits as u32).is_normal() } else { f64::from_bits(bits).is_normal() }
    }

    /// Not by XOR: a driver would cancel two of those, and so see through a value that is hidden twice.
    fn hidden(self, ty: Type, bits: String) -> Text {
        // A driver that searches for uniforms may put their values in the code, but only those at a fixed place.
        let zero = if self.searches_uniforms { "zero[zero[0].x].x" } else { "zero" };
        let zero = if ty.size() == 8 { format!("u64({zero})") } else { zero.into() };
        Text::atom(format!("bitcast<{ty}>({bits} | {zero})"))
    }

    pub fn calc(self, calc: Calc, operand: Type, result: Type, args: &[Text]) -> Text {
        let call = |name: &str| {
            Text::atom(format!("{name}({})", args.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join(", ")))
        };
        let infix = |sign: &str| Text::compound(format!("{} {sign} {}", args[0].operand(), args[1].operand()));
        let bits = || if operand == Type::U64 { args[0].operand() } else { call("bitcast<u64>").text };
        match calc {
            Neg => Text::compound(format!("-{}", args[0].operand())),
            Not => Text::compound(format!("{}{}", if operand == Type::Bool { '!' } else { '~' }, args[0].operand())),
            Abs | Sqrt | Floor | Ceil | Trunc | Min | Max => call(calc.name()),
            RoundEven => call("round"),
            Fma => call("fma"),
            Math(math) => call(if math.name() == "ln" { "log" } else { math.name() }),
            LeadingZeros | TrailingZeros | CountOnes => {
                let name = if calc == CountOnes {
                    "countOneBits"
                } else if calc == LeadingZeros {
                    "countLeadingZeros"
                } else {
                    "countTrailingZeros"
                };
                if operand == Type::U32 { call(name) } else { Text::atom(format!("{name}({})", call("u32").text)) }
            }
            Opaque | Bitcast if self.is_pair(operand) => args[0].clone(),
            Opaque => self.hidden(operand, call(&format!("bitcast<{}>", operand.unsigned())).text),
            Bitcast => call(&format!("bitcast<{result}>")),
            Low | High if self.is_pair(operand) => {
                Text::atom(format!("{}.{}", args[0].operand(), if calc == Low { 'x' } else { 'y' }))
            }
            Low => Text::atom(format!("u32({})", bits())),
            High => Text::atom(format!("u32({} >> 32u)", bits())),
            Join if self.is_pair(result) => call("vec2"),
            Join => Text::atom(format!("bitcast<{result}>(u64({}) | (u64({}) << 32u))", args[0].text, args[1].text)),
            // A conversion that changes width and sign at once is not defined alike by all drivers.
            Cast if operand.is_integer()
                && result.is_integer()
                && operand.size() != result.size()
                && operand.is_signed() != result.is_signed() =>
            {
                let resized = format!("{}{}", if operand.is_signed() { 'i' } else { 'u' }, result.bits());
                Text::atom(format!("bitcast<{result}>({})", call(&resized).text))
            }
            Cast | CastInRange => call(result.name()),
            Select => Text::atom(format!("select({}, {}, {})", args[2].text, args[1].text, args[0].text)),
            Xor if operand == Type::Bool => infix("!="),
            Add => infix("+"),
            Sub => infix("-"),
            Mul => infix("*"),
            Div => infix("/"),
            Rem => infix("%"),
            And => infix("&"),
            Or => infix("|"),
            Xor => infix("^"),
            Shl | Shr if operand.size() == 8 => Text::compound(format!(
                "{} {} ({} & 63u)",
                args[0].operand(),
                if calc == Shl { "<<" } else { ">>" },
                args[1].operand()
            )),
            // naga leaves a count past the width to the driver.
            Shl | Shr if !args[1].text.starts_with(|c: char| c.is_ascii_digit()) || args[1].compound => {
                Text::compound(format!(
                    "{} {} ({} & 31u)",
                    args[0].operand(),
                    if calc == Shl { "<<" } else { ">>" },
                    args[1].operand()
                ))
            }
            Shl => infix("<<"),
            Shr => infix(">>"),
            Eq => infix("=="),
            Ne => infix("!="),
            // In parentheses, since `a < b, c > d` among arguments would read as a template.
            Lt => Text::atom(infix("<").operand()),
            Le => infix("<="),
            Minimum | Maximum | FromHalf => unreachable!("a routine stands for {calc:?}"),
        }
    }
}
