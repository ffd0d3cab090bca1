//! Replaces the operations that a target lacks by routines.

use crate::front;
use crate::ir::{Calc::*, *};
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// What a target can do by itself.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// 64-bit integers and `f64`.
    pub wide: bool,
    /// Counting the bits of a 64-bit integer.
    pub wide_counts: bool,
    /// A multiply-add that rounds once.
    pub fma: bool,
    /// Comparisons and conversions that treat NaN and overflow as Rust does.
    pub ieee: bool,
    /// A `min` and a `max` of floats that ignore a NaN.
    pub min_max: bool,
    /// Conversion from `f16`.
    pub halves: bool,
    /// The `f32` math functions to take from the hardware, with its rules for NaN: `#[kernel(fast_math)]`.
    pub fast: Option<&'static [&'static str]>,
}

impl Arithmetic {
    /// The routine for an operation, by its name in `routines/`.
    fn routine(&self, calc: Calc, operand: Type, result: Type) -> Option<String> {
        let emulated = |ty: Type| !self.wide && ty.size() == 8;
        let fast = self.fast.filter(|_| operand == Type::F32 && result.size() <= 4);
        let family = match (calc, operand.is_float(), result.is_float()) {
            (Select | Bitcast | Opaque | Low | High | Join | Not | And | Or | Xor, ..) => return None,
            (FromHalf, ..) => return (!self.halves).then(|| "from_half".into()),
            (Math(math), ..) => {
                return fast.is_none_or(|names| !names.contains(&math.name())).then(|| math.name().into());
            }
            (Rem, true, _) => "exact",
            (Fma, ..) if !self.fma && fast.is_none() => "exact",
            (Min | Max, true, _) if self.min_max || fast.is_some() => return None,
            (Min | Max | Minimum | Maximum, true, _) => "float",
            (Cast, true, false) if !self.ieee => "saturating",
            (Cast, true, true) if !self.wide => return Some("soft_float_cast".into()),
            (Cast, false, true) if emulated(operand) || emulated(result) => return Some("soft_from_integer".into()),
            (CastInRange, ..) if emulated(operand) || emulated(result) => return Some("soft_to_integer".into()),
            (Eq | Ne, true, _) if !self.ieee && fast.is_none() => "guarded",
            (_, true, _) if emulated(operand) => "soft",
            (Lt | Le, true, _) if !self.ieee && fast.is_none() => "guarded",
            (_, false, _) if emulated(operand) || emulated(result) => "wide",
            (LeadingZeros | TrailingZeros | CountOnes, ..) if !self.wide_counts && operand.size() == 8 => "wide",
            _ => return None,
        };
        Some(format!("{family}_{}", calc.name()))
    }

    fn routine_for(&self, function: &Function, inst: &Inst) -> Option<Arc<Function>> {
        let Op::Calc(calc) = inst.op else { return None };
        let operand = function.ty(inst.args[0]);
        let result = function.ty(inst.results[0]);
        let source = self.routine(calc, operand, result)?;
        let name = match calc {
            Cast => format!("{operand}_as_{result}"),
            CastInRange => format!("{operand}_in_range_as_{result}"),
            _ => format!("{operand}_{}", calc.name()),
        };
        // A routine that guards an operation uses the target's own.
        (*function.name != name || function.stage != Stage::Routine).then(|| optimised(source, [operand, result], name))
    }
}

fn optimised(source: String, types: [Type; 2], name: String) -> Arc<Function> {
    type Cache = FxHashMap<(String, String), Arc<Function>>;
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let lower = |(source, name): &(String, String)| {
        let mut function = front::routine(source, &types, name).unwrap_or_else(|| panic!("no routine `{source}`"));
        super::OPTIMISE.run(&mut function);
        super::NARROW.run(&mut function);
        Arc::new(function)
    };
    cache.entry((source, name)).or_insert_with_key(lower).clone()
}

/// Expands in place. `arithmetic` must not need a routine that guards its own operation.
pub fn inline(function: &mut Function, arithmetic: &Arithmetic) {
    fn splice(b: &mut Builder, routine: &Function, args: &[Value], results: &[Value], arithmetic: &Arithmetic) {
        b.open();
        let yields = b.splice(Some(routine), &routine.body, args);
        let copy = b.close(&[], &yields);
        b.rewrite(copy.insts, &mut |b, inst| rule(b, inst, arithmetic));
        results.iter().zip(copy.yields).for_each(|(result, value)| b.replace(*result, value));
    }
    fn rule(b: &mut Builder, inst: Inst, arithmetic: &Arithmetic) {
        match arithmetic.routine_for(b, &inst) {
            Some(routine) => splice(b, &routine, &inst.args, &inst.results, arithmetic),
            None => b.push(inst),
        }
    }
    let pairs = if arithmetic.fast.is_none() { sines_with_cosines(function) } else { FxHashMap::default() };
    function.rewrite(|b, inst| match inst.results.first().and_then(|result| pairs.get(result)) {
        Some(pair) if b.resolve(pair[0]) == pair[0] => {
            let ty = b.ty(pair[0]);
            let routine = optimised("sin_with_cos".into(), [ty; 2], format!("{ty}_sin_with_cos"));
            splice(b, &routine, &inst.args, pair, arithmetic);
        }
        Some(_) => {}
        None => rule(b, inst, arithmetic),
    });
}

/// The sine and the cosine of one angle in one region, under each of the two. They share most of their work.
fn sines_with_cosines(function: &Function) -> FxHashMap<Value, [Value; 2]> {
    let mut pairs = FxHashMap::default();
    let mut search = |region: &Region| {
        let calls = |name| {
            let is_call = move |inst: &&Inst| matches!(inst.op, Op::Calc(Math(math)) if math.name() == name);
            region.insts.iter().filter(is_call).map(|inst| (inst.args[0], inst.results[0]))
        };
        let mut sines: FxHashMap<_, _> = calls("sin").collect();
        for pair in calls("cos").filter_map(|(angle, cosine)| Some([sines.remove(&angle)?, cosine])) {
            pairs.extend(pair.map(|result| (result, pair)));
        }
    };
    function.body.walk(&mut |inst| inst.regions.iter().for_each(&mut search));
    pairs
}

/// Expands into calls, and returns the routines called, which are yet to be expanded themselves.
pub fn call(function: &mut Function, arithmetic: &Arithmetic) -> Vec<Arc<Function>> {
    let mut routines = Vec::<Arc<Function>>::new();
    let mut computed = rustc_hash::FxHashSet::default();
    function.rewrite(|b, mut inst| {
        // WebGPU's own `f32` arithmetic need not make NaN, so ordering its results needs no guard.
        let is_plain = |arg: &Value| {
            computed.contains(arg) || b.constant(*arg).is_some_and(|bits| Type::F32.float(bits).is_finite())
        };
        let is_single = inst.args.first().is_some_and(|arg| b.ty(*arg) == Type::F32);
        match inst.op {
            Op::Calc(Lt | Le) if is_single && inst.args.iter().all(is_plain) => {}
            Op::Calc(Add | Sub | Mul | Div | Sqrt) if is_single => drop(computed.insert(inst.results[0])),
            _ if let Some(routine) = arithmetic.routine_for(b, &inst) => {
                inst.op = Op::Call(routine.name.clone());
                if routines.iter().all(|known| known.name != routine.name) {
                    routines.push(routine);
                }
            }
            _ => {}
        }
        b.push(inst);
    });
    routines
}
