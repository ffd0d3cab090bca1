//! Writes functions of an array of floats, with every kind of control flow, storage and launch that a derivative must
//! pass through. They are written in a type `Real`, which is `f64` for Squall and a dual number for rustc.
//!
//! What is stored is squashed, and what is compared is held against a constant of its own. So no difference in rounding
//! grows, or changes the path.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Of `x`, of `picks` and of the function's two `Vec`s.
pub const LENGTH: usize = 20;

const HELPERS: &str = "#[derive(Clone, Copy)]
struct Pair { first: Real, count: u32, second: Real }
fn turn(pair: &mut Pair, by: Real) {
    *pair = Pair { first: (pair.second * by).sin(), count: pair.count + 1, second: pair.first };
}
fn first_above(items: &[Real], from: usize, limit: Real) -> Real {
    for k in from..items.len() { if items[k] > limit { return items[k]; } }
    limit
}
";

pub fn point() -> Vec<f64> {
    let mut random = Pcg64::seed_from_u64(1);
    (0..LENGTH).map(|_| random.random_range(-1.0..1.0)).collect()
}

/// Indices, with repeats.
pub fn picks() -> Vec<u32> {
    let mut random = Pcg64::seed_from_u64(2);
    (0..LENGTH).map(|_| random.random_range(0..LENGTH as u32)).collect()
}

pub fn function(seed: u64) -> String {
    let mut writer = Writer { random: Pcg64::seed_from_u64(seed), names: 0 };
    let launches = writer.several(1..5, |writer| writer.launch(2));
    format!(
        "{HELPERS}#[graph]\npub fn run(x: &[Real], picks: &[u32]) -> Real {{\nlet n = x.len();\n\
         let mut total = real(0.0); let mut scale = x[0]; let mut u = vec![real(0.5); n]; let mut v = vec![real(0.0); n];\n\
         for i in parallel(0..n) {{ v[i] = x[i]; }}\n{launches}\
         for i in parallel(0..n) {{ total += u[i] * x[i] + v[i].sin(); }}\ntotal + scale\n}}\n"
    )
}

/// What code may use, at one place.
#[derive(Clone, Default)]
struct Scope {
    floats: Vec<String>,
    variables: Vec<String>,
    /// Those below `LENGTH`.
    indices: Vec<String>,
    /// Those of `LENGTH` elements that no iteration writes.
    slices: Vec<&'static str>,
    /// Of four elements.
    arrays: Vec<String>,
    is_in_loop: bool,
}

struct Writer {
    random: Pcg64,
    names: u32,
}

impl Writer {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all.choose(&mut self.random).unwrap().clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn several(&mut self, counts: std::ops::Range<u32>, mut write: impl FnMut(&mut Self) -> String) -> String {
        (0..self.random.random_range(counts)).map(|_| write(self)).collect()
    }

    fn constant(&mut self) -> String {
        format!("real({:.6})", self.random.random_range(-0.8..0.8))
    }

    fn index(&mut self, scope: &Scope) -> String {
        let plain = self.pick(&scope.indices);
        self.pick(&[plain.clone(), plain.clone(), format!("picks[{plain}] as usize"), format!("({plain} + 3) % n")])
    }

    fn place(&mut self, scope: &Scope) -> String {
        if scope.arrays.is_empty() || self.random.random_bool(0.6) {
            return self.pick(&scope.variables);
        }
        let indices = [format!("({}) % 4", self.index(scope)), self.random.random_range(0..4).to_string()];
        format!("{}[{}]", self.pick(&scope.arrays), self.pick(&indices))
    }

    fn float(&mut self, scope: &Scope, depth: u32) -> String {
        if depth == 0 {
            return match self.random.random_range(0..8) {
                0 => self.constant(),
                1 if !scope.floats.is_empty() => self.pick(&scope.floats),
                2..=5 if !scope.variables.is_empty() => self.place(scope),
                _ => format!("{}[{}]", self.pick(&scope.slices), self.index(scope)),
            };
        }
        let lower = self.random.random_range(0..depth);
        let (a, b, c) = (self.float(scope, depth - 1), self.float(scope, lower), self.constant());
        match self.random.random_range(0..14) {
            0 | 1 => format!("({a} + {b})"),
            2 => format!("({a} - {b} * {c})"),
            3..=5 => format!("({a} * {b})"),
            6 => format!("({a} / (real(2.0) + {b}.cos()))"),
            7 => format!("({a} + {c}).abs()"),
            8 => format!("{a}.{}({b} + {c})", self.pick(&["min", "max"])),
            9 => format!("(if {a} < {c} {{ {b} }} else {{ -{a} }})"),
            // The side that is not taken is a NaN, and so is its derivative.
            10 => format!(
                "{{ let t = {a} + {c}; let root = t.{}(); if t > real(0.2501) {{ root }} else {{ {b} }} }}",
                self.pick(&["sqrt", "ln"])
            ),
            11 => format!("first_above(&{}, {}, {c})", self.pick(&scope.slices), self.index(scope)),
            12 => format!("{{ let held = {b}; let f = |t: Real| (t * held).sin(); f(f({a})) }}"),
            _ => format!("{a}.{}()", self.pick(&["sin", "cos", "atan"])),
        }
    }

    fn squashed(&mut self, scope: &Scope) -> String {
        let depth = self.random.random_range(0..3);
        format!("({}).{}()", self.float(scope, depth), self.pick(&["tanh", "sin"]))
    }

    fn condition(&mut self, scope: &Scope) -> String {
        let conditions =
            [format!("({}) < {}", self.float(scope, 1), self.constant()), format!("({}) % 3 == 0", self.index(scope))];
        self.pick(&conditions)
    }

    fn block(&mut self, scope: &Scope, depth: u32) -> String {
        let mut scope = scope.clone();
        self.several(1..4, |writer| writer.statement(&mut scope, depth))
    }

    fn statement(&mut self, scope: &mut Scope, depth: u32) -> String {
        let (value, place) = (self.squashed(scope), self.place(scope));
        match self.random.random_range(0..if depth == 0 { 8 } else { 14 }) {
            0 => {
                scope.variables.push(self.name("a"));
                format!("let mut a{} = {value};\n", self.names)
            }
            1 => {
                scope.arrays.push(self.name("row"));
                format!("let mut row{} = [{value}, x[1], real(0.0), {place}];\n", self.names)
            }
            2 => format!("{{ let term = real(0.25) * {value}; {place} {} term; }}\n", self.pick(&["+=", "-="])),
            3 => format!("{{ let factor = {value}; {place} *= factor; }}\n"),
            4 if scope.is_in_loop => {
                format!("if {} {{ {}; }}\n", self.condition(scope), self.pick(&["break", "continue"]))
            }
            5 => format!(
                "{{ let mut pair = Pair {{ first: {place}, count: 0, second: {value} }};\n\
                 while pair.count < picks[{}] % 4 {{ turn(&mut pair, x[2]); }} {place} = pair.first; }}\n",
                self.index(scope)
            ),
            4..=7 => format!("{place} = {value};\n"),
            8 | 9 => {
                let [condition, first, second] =
                    [self.condition(scope), self.block(scope, depth - 1), self.block(scope, depth - 1)];
                format!("if {condition} {{\n{first}}} else {{\n{second}}}\n")
            }
            kind => {
                let counter = self.name("k");
                let ends = ["3".into(), "11".into(), format!("({}) % 7", self.index(scope))];
                let end = self.pick(&ends);
                let mut inner = Scope { is_in_loop: true, ..scope.clone() };
                inner.indices.push(counter.clone());
                let body = self.block(&inner, depth - 1);
                if kind < 13 {
                    return format!("for {counter} in 0..{end} {{\n{body}}}\n");
                }
                let condition = self.condition(&inner);
                format!("let mut {counter} = 0; while {counter} < 9 && {condition} {{ {counter} += 1;\n{body}}}\n")
            }
        }
    }

    /// The work of one iteration, which leaves its result in `a`.
    fn work(&mut self, scope: &Scope) -> String {
        let start = self.squashed(scope);
        let scope = Scope { variables: vec!["a".into()], ..scope.clone() };
        let depth = self.random.random_range(0..3);
        format!("let mut a = {start};\n{}", self.block(&scope, depth))
    }

    fn launch(&mut self, depth: u32) -> String {
        let [written, read] = self.pick(&[["u", "v"], ["v", "u"]]);
        let scope = Scope {
            floats: vec!["scale".into()],
            indices: vec!["i".into()],
            slices: vec!["x", read],
            ..Scope::default()
        };
        let with_float = |float: String| Scope { floats: vec![float.clone(), float, "scale".into()], ..scope.clone() };
        let each = |work: String, end: &str| format!("for i in parallel(0..n) {{\n{work}{end}\n}}\n");
        match self.random.random_range(0..if depth == 0 { 11 } else { 14 }) {
            0 => each(self.work(&with_float(format!("{written}[i]"))), &format!("{written}[i] = a;")),
            1 => each(self.work(&scope), "total += a;"),
            2 => each(self.work(&scope), &format!("{written}[picks[i] as usize] += a * real(0.25);")),
            3 => {
                let [start, step] = self.pick(&[
                    ["1.0", "found *= real(1.0) + a * real(0.125);"],
                    ["1.0", "found *= if i == 7 { x[3] - x[3] + real(0.0) * a } else { a.cos() };"],
                    ["-9.0", "found = found.max(a + x[i]);"],
                    ["9.0", "found = found.min(a + x[i]);"],
                ]);
                format!(
                    "{{ let mut found = real({start});\n{}scale = found.tanh(); }}\n",
                    each(self.work(&scope), step)
                )
            }
            4 => {
                let work = self.work(&Scope { indices: vec!["j".into()], ..scope.clone() });
                each(format!("let j = picks[i] as usize;\n{work}"), &format!("{written}[j] = a;"))
            }
            5 => {
                let work = self.work(&with_float(format!("{written}[i - 1]")));
                format!("for i in 1..n {{\n{work}{written}[i] = a * real(0.5);\n}}\n")
            }
            6 => {
                let first = self.work(&scope);
                let second = self.work(&with_float("tile[(lane + 1) % 4]".into()));
                format!(
                    "for group in workgroups(0..n / 4) {{ let mut tile = [real(0.0); 4];\n\
                     for lane in lanes(0..4) {{ let i = 4 * group + lane;\n{first}tile[lane] = a; }}\n\
                     for lane in lanes(0..4) {{ let i = 4 * group + lane;\n{second}{written}[i] = a; }} }}\n"
                )
            }
            7 => {
                let place = format!("{written}[i]");
                let scope = Scope { variables: vec![place], ..scope.clone() };
                each(self.block(&scope, 2), "")
            }
            8 => {
                let work = self.work(&Scope { indices: vec!["i".into(), "j".into()], ..scope.clone() });
                let inner = format!("let mut sum = real(0.0); for j in parallel(0..n) {{\n{work}sum += a; }}\n");
                each(inner, &format!("{written}[i] = (sum * real(0.1)).sin();"))
            }
            9 => format!("{{ let i = 5_usize;\n{}scale = a; {written}[2] = a; }}\n", self.work(&scope)),
            10 => "std::mem::swap(&mut u, &mut v);\n".into(),
            kind => {
                let body = self.several(1..3, |writer| writer.launch(depth - 1));
                match kind {
                    11 => format!("if scale < {} {{\n{body}}}\n", self.constant()),
                    12 => format!("for _ in 0..{} {{\n{body}}}\n", self.pick(&["2", "n / 4", "picks[0] % 4"])),
                    _ => format!(
                        "{{ let mut steps = 0; loop {{\n{body}steps += 1; if steps == 3 || scale > {} {{ break; }} }} }}\n",
                        self.constant()
                    ),
                }
            }
        }
    }
}
