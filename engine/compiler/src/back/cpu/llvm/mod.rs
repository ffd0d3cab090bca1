//! Prints lane IR of any width as LLVM IR with explicit vectors, in a form that LLVM 15 and later read.

mod arithmetic;
mod masks;
mod memory;
mod runs;

use super::lane::{Class, Code, Expr, Reg, Stmt};
use crate::ir::Type;
use crate::target::CpuTarget;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// The name of the module's one function.
pub const ENTRY: &str = "run";

/// No call may appear, since nothing is linked; and LLVM would otherwise halve 512-bit vectors on some processors.
const ATTRIBUTES: &str = r#"nounwind "no-builtins" "prefer-vector-width"="512" "min-legal-vector-width"="512""#;

const UNLIKELY: &str = r#", !prof !{!"branch_weights", i32 1, i32 100000}"#;
/// LLVM's time for a block grows with the square of its length, so none has many more instructions than this.
const LONGEST_BLOCK: u32 = 600;

pub fn module(code: &Code, target: CpuTarget) -> String {
    let is_variable = code.reassigned();
    let homes = vec![String::new(); is_variable.len()];
    let mut streams = false;
    code.walk(&mut |stmt| streams |= matches!(stmt, Stmt::Store(_, to, _) | Stmt::StoreRun(_, to, _) if to.streams));
    let mut printer = Printer {
        code,
        is_variable,
        homes,
        text: String::new(),
        declarations: BTreeMap::new(),
        bases: BTreeSet::new(),
        owners: BTreeSet::new(),
        streams,
        names: 0,
        block_start: 0,
        elements: masks::elements(code, target),
        target,
    };
    printer.block(&code.body, "");

    let mut text = format!("define i32 @{ENTRY}(ptr noalias %frame) {ATTRIBUTES} {{\n");
    for (index, class) in code.registers().enumerate().filter(|(index, _)| printer.is_variable[*index]) {
        _ = writeln!(text, "%variable{index} = alloca {}", of(Class { ty: printer.elements[index], ..class }));
    }
    for slot in &printer.bases {
        _ = writeln!(
            text,
            "%slot{slot} = getelementptr i64, ptr %frame, i32 {slot}\n%base{slot} = load ptr, ptr %slot{slot}"
        );
    }
    text += &printer.text;
    text += "unreachable\n}\n";
    printer.declarations.values().for_each(|declaration| _ = writeln!(text, "{declaration}"));
    text + &memory::alias_classes(&printer.owners)
}

/// Whether the statements report a failed check, or look into one that is in doubt.
fn is_failure(stmts: &[Stmt]) -> bool {
    match stmts.last() {
        Some(Stmt::If(_, then, otherwise)) => {
            otherwise.is_empty() && matches!(then.last(), Some(Stmt::Return(_))) && stmts.len() <= 4
        }
        last => matches!(last, Some(Stmt::Return(_))),
    }
}

fn scalar(ty: Type) -> String {
    match ty {
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        _ => format!("i{}", ty.bits()),
    }
}

fn with_lanes(element: &str, lanes: u32) -> String {
    if lanes > 1 { format!("<{lanes} x {element}>") } else { element.into() }
}

fn of(class: Class) -> String {
    with_lanes(&scalar(class.ty), class.lanes)
}

/// The type as the name of an intrinsic has it.
fn mangled(class: Class) -> String {
    let element = format!("{}{}", if class.ty.is_float() { 'f' } else { 'i' }, class.ty.bits());
    if class.is_vector() { format!("v{}{element}", class.lanes) } else { element }
}

#[derive(Clone)]
struct Operand {
    class: Class,
    text: String,
}

impl Operand {
    /// From the bits of each lane, or of all.
    fn constant(class: Class, bits: &[u64]) -> Self {
        let ty = class.ty;
        let element = scalar(class.ty);
        let number = |bits: u64| match ty {
            // A literal `float` is written as a `double`, which would change a signalling NaN.
            Type::F32 => format!("bitcast (i32 {bits} to float)"),
            Type::F64 => format!("0x{bits:016X}"),
            _ => (bits & ty.mask()).to_string(),
        };
        let lanes = bits.iter().cycle().take(class.lanes as usize).map(|bits| format!("{element} {}", number(*bits)));
        let text =
            if class.is_vector() { format!("<{}>", lanes.collect::<Vec<_>>().join(", ")) } else { number(bits[0]) };
        Self { class, text }
    }
}

/// With its type in front, as most places want it.
impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", of(self.class), self.text)
    }
}

struct Printer<'c> {
    code: &'c Code,
    is_variable: Vec<bool>,
    /// The value of each register that is set once.
    homes: Vec<String>,
    text: String,
    declarations: BTreeMap<String, String>,
    /// The slots of the frame whose addresses are used.
    bases: BTreeSet<u32>,
    /// Those of the addresses that are used.
    owners: BTreeSet<u32>,
    /// Whether some store goes past the caches.
    streams: bool,
    names: u32,
    /// How many there were when the current block began.
    block_start: u32,
    /// What each lane of a register is held as.
    elements: Vec<Type>,
    target: CpuTarget,
}

impl Printer<'_> {
    fn line(&mut self, line: String) {
        self.text.extend([&*line, "\n"]);
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn emit(&mut self, class: Class, instruction: String) -> Operand {
        Operand { class, text: self.value(instruction) }
    }

    /// The text of a call. Each argument is a type and a value.
    fn call(&mut self, result: &str, intrinsic: String, args: &[(String, &str)]) -> String {
        let list = |items: Vec<String>| format!("{result} @llvm.{intrinsic}({})", items.join(", "));
        let declaration = format!("declare {}", list(args.iter().map(|(ty, _)| ty.clone()).collect()));
        self.declarations.insert(intrinsic.clone(), declaration);
        format!("call {}", list(args.iter().map(|(ty, value)| format!("{ty} {value}")).collect()))
    }

    /// A register's value, as it is held.
    fn held(&mut self, reg: Reg) -> Operand {
        let class = self.held_as(reg);
        let index = reg.index();
        match self.is_variable[index] {
            true => self.emit(class, format!("load {}, ptr %variable{index}", of(class))),
            false => Operand { class, text: self.homes[index].clone() },
        }
    }

    fn splat(&mut self, value: Operand, lanes: u32) -> Operand {
        if value.class.lanes == lanes {
            return value;
        }
        let class = Class { lanes, ..value.class };
        let first = self.emit(class, format!("insertelement {} poison, {value}, i32 0", of(class)));
        self.emit(class, format!("shufflevector {first}, {} poison, <{lanes} x i32> zeroinitializer", of(class)))
    }

    /// A branch that is never taken, since the frame's address is even. LLVM cannot tell, and so keeps the blocks apart.
    fn end_block(&mut self) {
        let address = self.value("ptrtoint ptr %frame to i64".into());
        let is_odd_one = self.value(format!("icmp eq i64 {address}, {}", 2 * u64::from(self.names) + 1));
        let [never, next] = [(); 2].map(|()| self.name());
        self.line(format!("br i1 {is_odd_one}, label %{never}, label %{next}{UNLIKELY}\n{never}:\nret i32 0\n{next}:"));
        self.block_start = self.names;
    }

    /// `exit` is the label after the loop that the statements are the body of.
    fn block(&mut self, stmts: &[Stmt], exit: &str) {
        for stmt in stmts {
            if self.names - self.block_start > LONGEST_BLOCK {
                self.end_block();
            }
            if !matches!(stmt, Stmt::Set(..) | Stmt::Store(..) | Stmt::LoadRun(..) | Stmt::StoreRun(..) | Stmt::From(_))
            {
                self.block_start = self.names;
            }
            match stmt {
                Stmt::Set(reg, expr) => match (self.compute(*reg, expr), reg.index()) {
                    (value, index) if self.is_variable[index] => {
                        self.line(format!("store {value}, ptr %variable{index}"))
                    }
                    (value, index) => self.homes[index] = value.text,
                },
                Stmt::Store(ty, address, value) => self.store(*ty, address, *value),
                Stmt::Prefetch(address) => self.prefetch(address),
                Stmt::LoadRun(ty, address, regs) => self.load_run(*ty, address, regs),
                Stmt::StoreRun(ty, address, regs) => self.store_run(*ty, address, regs),
                Stmt::If(condition, then, otherwise) => {
                    let condition = self.get(*condition);
                    let [yes, no, after] = [(); 3].map(|()| self.name());
                    // Registers are for the way on which nothing fails.
                    let odds = if is_failure(then) { UNLIKELY } else { "" };
                    self.line(format!("br {condition}, label %{yes}, label %{no}{odds}\n{yes}:"));
                    self.block(then, exit);
                    self.line(format!("br label %{after}\n{no}:"));
                    self.block(otherwise, exit);
                    self.line(format!("br label %{after}\n{after}:"));
                }
                Stmt::Loop(body) => {
                    let [head, after] = [(); 2].map(|()| self.name());
                    self.line(format!("br label %{head}\n{head}:"));
                    self.block(body, &after);
                    self.line(format!("br label %{head}\n{after}:"));
                }
                Stmt::BreakUnless(condition) => {
                    let condition = self.get(*condition);
                    let next = self.name();
                    self.line(format!("br {condition}, label %{next}, label %{exit}\n{next}:"));
                }
                Stmt::From(_) => {}
                Stmt::Return(code) => {
                    // Such stores are in no order with the signal that tells other threads that the chunk is done.
                    if self.streams {
                        let fence = self.call("void", "x86.sse.sfence".into(), &[]);
                        self.line(fence);
                    }
                    let unreached = self.name();
                    self.line(format!("ret i32 {code}\n{unreached}:"));
                }
            }
        }
    }

    fn expr(&mut self, class: Class, expr: &Expr) -> Operand {
        match expr {
            Expr::Const(bits) => Operand::constant(class, bits),
            Expr::Copy(from) => self.get(*from),
            Expr::Splat(scalar) => {
                let scalar = self.get(*scalar);
                self.splat(scalar, class.lanes)
            }
            Expr::Any(mask) => self.any(*mask),
            Expr::Calc(calc, args) => {
                let args: Vec<_> = args.iter().map(|arg| self.get(*arg)).collect();
                self.calc(*calc, class, &args)
            }
            Expr::Load(ty, address) => self.load(class, *ty, address),
            Expr::Atomic(atomic, address, args) => self.atomic(class, *atomic, address, args),
            Expr::Extract(..) | Expr::Insert(..) | Expr::Shuffle(..) => unreachable!("only 128-bit code has these"),
        }
    }
}
