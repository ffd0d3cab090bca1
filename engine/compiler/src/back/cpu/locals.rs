//! Lets registers whose lives do not overlap share a wasm local.

use super::lane::{Address, Class, Code, Expr, Reg, Stmt};
use crate::analysis::{Lifetimes, Slots};

pub fn allocate<K: PartialEq>(code: &Code, kind: fn(Class) -> K) -> Slots<K> {
    let classes: Vec<_> = code.registers().collect();
    let mut lifetimes = Lifetimes::new(classes.len());
    note_uses(&mut lifetimes, &code.body);
    lifetimes.share(|register| kind(classes[register]))
}

fn note_uses(lifetimes: &mut Lifetimes, stmts: &[Stmt]) {
    for stmt in stmts {
        lifetimes.step();
        let mut touch = |reg: &Reg| lifetimes.touch(reg.index());
        match stmt {
            Stmt::Set(reg, expr) => operands(expr).iter().chain([reg]).for_each(touch),
            Stmt::Store(_, Address { index, .. }, value) => index.iter().chain([value]).for_each(touch),
            Stmt::BreakUnless(condition) => touch(condition),
            Stmt::If(condition, then, otherwise) => {
                touch(condition);
                note_uses(lifetimes, then);
                note_uses(lifetimes, otherwise);
            }
            Stmt::Loop(body) => lifetimes.in_loop(|lifetimes| note_uses(lifetimes, body)),
            Stmt::Return(_) | Stmt::From(_) => {}
            Stmt::LoadRun(..) | Stmt::StoreRun(..) | Stmt::Prefetch(_) => unreachable!("only wide code has these"),
        }
    }
}

fn operands(expr: &Expr) -> Vec<Reg> {
    match expr {
        Expr::Const(_) => Vec::new(),
        Expr::Copy(reg) | Expr::Splat(reg) | Expr::Any(reg) | Expr::Extract(reg, _) => vec![*reg],
        Expr::Insert(a, _, b) | Expr::Shuffle(a, b, _) => vec![*a, *b],
        Expr::Calc(_, args) => args.to_vec(),
        Expr::Load(_, address) => address.index.into_iter().collect(),
        Expr::Atomic(_, address, args) => address.index.iter().chain(args).copied().collect(),
    }
}
