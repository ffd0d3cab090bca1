//! The instructions for each operation. None gives poison, whatever an inactive lane holds.

use super::{Operand, Printer, mangled, of};
use crate::back::cpu::lane::Class;
use crate::ir::{Calc, Calc::*, Type};

impl Printer<'_> {
    pub(super) fn convert(&mut self, instruction: &str, value: &Operand, ty: Type) -> Operand {
        let class = Class { ty, ..value.class };
        self.emit(class, format!("{instruction} {value} to {}", of(class)))
    }

    pub(super) fn binary(&mut self, instruction: &str, left: &Operand, right: &Operand) -> Operand {
        let ty = if instruction.contains("cmp") { Type::Bool } else { left.class.ty };
        self.emit(Class { ty, ..left.class }, format!("{instruction} {left}, {}", right.text))
    }

    pub(super) fn with_constant(&mut self, instruction: &str, value: &Operand, bits: u64) -> Operand {
        self.binary(instruction, value, &Operand::constant(value.class, &[bits]))
    }

    /// From one integer type to another.
    pub(super) fn resize(&mut self, value: &Operand, ty: Type) -> Operand {
        let from = value.class.ty;
        let extend = if from.is_signed() { "sext" } else { "zext" };
        self.convert(["trunc", "bitcast", extend][(ty.bits().cmp(&from.bits()) as isize + 1) as usize], value, ty)
    }

    fn intrinsic(&mut self, name: &str, args: &[Operand]) -> Operand {
        let class = args[0].class;
        let args = args.iter().map(|arg| (of(arg.class), &*arg.text)).collect::<Vec<_>>();
        let call = self.call(&of(class), format!("{name}.{}", mangled(class)), &args);
        self.emit(class, call)
    }

    pub(super) fn calc(&mut self, calc: Calc, class: Class, args: &[Operand]) -> Operand {
        let x = &args[0];
        let y = &args[args.len().min(2) - 1];
        let ty = args[0].class.ty;
        let sign = if ty.is_signed() { 's' } else { 'u' };
        let pick = |float: &str, integer: String| if ty.is_float() { float.to_owned() } else { integer };
        match calc {
            Add | Sub | Mul => self.binary(&pick(&format!("f{}", calc.name()), calc.name().into()), x, y),
            Div | Rem => self.binary(&pick("fdiv", format!("{sign}{}", calc.name())), x, y),
            And | Or | Xor => self.binary(calc.name(), x, y),
            Eq => self.binary(&pick("fcmp oeq", "icmp eq".into()), x, y),
            Ne => self.binary(&pick("fcmp une", "icmp ne".into()), x, y),
            Lt | Le => {
                self.binary(&pick(&format!("fcmp o{}", calc.name()), format!("icmp {sign}{}", calc.name())), x, y)
            }
            Not => self.with_constant("xor", x, u64::MAX),
            Neg => self.emit(class, format!("fneg {x}")),
            Shl | Shr => {
                let count = self.with_constant("and", y, (ty.bits() - 1).into());
                let count = self.resize(&count, ty);
                let count = self.splat(count, class.lanes);
                self.binary(
                    if calc == Shl {
                        "shl"
                    } else if ty.is_signed() {
                        "ashr"
                    } else {
                        "lshr"
                    },
                    x,
                    &count,
                )
            }
            Min | Max => self.intrinsic(&format!("{sign}{}", calc.name()), args),
            Abs => self.intrinsic("fabs", args),
            Sqrt | Floor | Ceil | Trunc => self.intrinsic(calc.name(), args),
            RoundEven => self.intrinsic("nearbyint", args),
            Fma => self.intrinsic("fma", args),
            LeadingZeros | TrailingZeros | CountOnes => {
                let zero_is_poison = Operand::constant(Class { ty: Type::Bool, lanes: 1 }, &[0]);
                let count = match calc {
                    CountOnes => self.intrinsic("ctpop", args),
                    _ => {
                        self.intrinsic(if calc == LeadingZeros { "ctlz" } else { "cttz" }, &[x.clone(), zero_is_poison])
                    }
                };
                self.resize(&count, Type::U32)
            }
            Select => self.emit(class, format!("select {x}, {y}, {}", args[2])),
            Bitcast => self.convert("bitcast", x, class.ty),
            FromHalf => {
                let bits = self.resize(x, Type::U16);
                let halves = of(bits.class).replace("i16", "half");
                let value = self.emit(bits.class, format!("bitcast {bits} to {halves}"));
                self.emit(class, format!("fpext {halves} {} to {}", value.text, of(class)))
            }
            Low | High => {
                let bits = self.convert("bitcast", x, Type::U64);
                let lowered = self.with_constant("lshr", &bits, if calc == High { 32 } else { 0 });
                self.resize(&lowered, Type::U32)
            }
            Join => {
                let [low, high] = [x, y].map(|word| self.convert("zext", word, Type::U64));
                let raised = self.with_constant("shl", &high, 32);
                let bits = self.binary("or", &low, &raised);
                self.convert("bitcast", &bits, class.ty)
            }
            Cast => match (ty.is_float(), class.ty.is_float()) {
                (false, false) => self.resize(x, class.ty),
                (false, true) => self.convert(&format!("{sign}itofp"), x, class.ty),
                (true, true) => self.convert(if ty == Type::F32 { "fpext" } else { "fptrunc" }, x, class.ty),
                (true, false) => self.saturate(x, class),
            },
            Opaque | CastInRange | Minimum | Maximum | Math(_) => unreachable!("lane IR has no {calc:?}"),
        }
    }

    /// LLVM's own saturating conversion goes lane by lane.
    fn saturate(&mut self, x: &Operand, to: Class) -> Operand {
        let (least, greatest) = to.ty.bounds();
        let from = x.class.ty;
        let mut result = self.convert(if to.ty.is_signed() { "fptosi" } else { "fptoui" }, x, to.ty);
        for (test, bound, value) in
            [("fcmp ole", least, least), ("fcmp oge", greatest + 1, greatest), ("fcmp uno", 0, 0)]
        {
            let holds = self.with_constant(test, x, from.round(bound as f64));
            result =
                self.emit(to, format!("select {holds}, {}, {result}", Operand::constant(to, &[to.ty.wrap(value)])));
        }
        result
    }
}
