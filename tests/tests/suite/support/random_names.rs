//! Random programs of modules, imports, traits, generics, closures and casts.
//!
//! They draw on so few names that these hide and clash with each other all the time, and the writer does not know which
//! lines are valid. Each item stands on a line of its own, so that rustc can tell.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Each is a `#[kernel] fn(x: i64) -> i64`.
const PROBES: usize = 6;

const HELPERS: &str = "pub fn twice<V>(mut f: impl FnMut(V) -> V, v: V) -> V { let once = f(v); f(once) }";

pub struct Program {
    /// The items, which every probe shares.
    pub world: Vec<String>,
    /// Those in the first half stand in the root module, and the others in its module `a`.
    pub probes: Vec<String>,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let mut writer = Writer { random: Pcg64::seed_from_u64(seed), depth: 0, variables: Vec::new() };
        let mut world = vec![HELPERS.to_owned()];
        world.extend(writer.items(0));
        world.push(format!("{}mod b {{", writer.visibility(0)));
        world.extend(writer.items(1));
        world.extend(["}".into(), "pub mod a {".into(), "use super::twice;".into()]);
        world.extend(writer.items(1));
        world.push(format!("{}mod c {{", writer.visibility(1)));
        world.extend(writer.items(2));
        world.push("}".into());
        let probes = (0..PROBES).map(|number| writer.probe(number)).collect();
        Self { world, probes }
    }

    /// The last lines are the probes of `a`, its closing brace, and the other probes.
    pub fn lines(&self) -> Vec<&str> {
        let (outer, inner) = self.probes.split_at(PROBES / 2);
        let lines = self.world.iter().chain(inner).map(String::as_str);
        lines.chain(["}"]).chain(outer.iter().map(String::as_str)).collect()
    }

    /// Which probe stands on a line, counted from zero.
    pub fn probe_at(&self, line: usize) -> Option<usize> {
        let past_world = line.checked_sub(self.world.len())?;
        Some(if past_world < PROBES / 2 { PROBES / 2 + past_world } else { past_world - PROBES / 2 - 1 })
    }

    pub fn path_of(probe: usize) -> String {
        format!("{}p{probe}", if probe < PROBES / 2 { "" } else { "a::" })
    }
}

struct Writer {
    random: Pcg64,
    /// How many modules stand around what is being written.
    depth: usize,
    variables: Vec<&'static str>,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn number(&mut self) -> u32 {
        self.random.random_range(1..100)
    }

    fn visibility(&mut self, depth: usize) -> &'static str {
        self.pick(&["pub ", "pub ", "pub ", "pub(crate) ", "", if depth > 0 { "pub(super) " } else { "" }])
    }

    /// Empty, or a module's path and `::`.
    fn owner(&mut self, is_needed: bool) -> &'static str {
        let owners: &[_] = match self.depth {
            0 => &["a::", "b::", "a::c::", "self::", "d::"],
            1 => &["super::", "super::", "super::b::", "super::a::", "c::", "self::"],
            _ => &["super::", "super::super::", "super::super::b::"],
        };
        if is_needed || self.random.random_bool(0.3) { self.pick(owners) } else { "" }
    }

    fn path(&mut self, names: &[&'static str]) -> String {
        format!("{}{}", self.owner(false), self.pick(names))
    }

    fn items(&mut self, depth: usize) -> Vec<String> {
        self.depth = depth;
        (0..14)
            .flat_map(|kind| (0..if kind < 9 { 1 } else { 2 }).map(move |_| kind))
            .filter_map(|kind| self.item(kind))
            .collect()
    }

    fn item(&mut self, kind: usize) -> Option<String> {
        let visibility = self.visibility(self.depth);
        let number = self.number();
        let receiver = self.pick(&["self", "&self", "&self"]);
        let item = match kind {
            0 => format!("{visibility}const A: i64 = {number};"),
            1 => format!("{visibility}const B: i64 = {} + {number};", self.path(&["A"])),
            2 => format!("{visibility}fn f(x: i64) -> i64 {{ x * {number} + {} }}", self.path(&["A", "B"])),
            3 => format!("{visibility}fn g<V: {}>(v: V) -> i64 {{ v.m() + V::K }}", self.path(&["T", "U"])),
            4 => copyable(visibility, "S", &format!("struct S({}i64);", self.visibility(self.depth))),
            5 => copyable(visibility, "E", &format!("enum E {{ {}, P(i64) }}", self.pick(&["A", "Q", "Q"]))),
            6 | 7 => {
                let name = ["T", "U"][kind - 6];
                let receiver = if kind == 6 { "&self" } else { "self" };
                format!(
                    "{visibility}trait {name}: Sized {{ const K: i64 = {number}; fn m({receiver}) -> i64 {{ Self::K * 3 }} }}"
                )
            }
            8 => format!("impl {} {{ {visibility}fn m({receiver}) -> i64 {{ {number} }} }}", self.path(&["S", "E"])),
            9 | 10 => self.implementation(),
            11 if self.random.random_bool(0.3) => {
                format!(
                    "impl std::ops::Deref for {} {{ type Target = i64; fn deref(&self) -> &i64 {{ &{number} }} }}",
                    self.path(&["S"])
                )
            }
            _ => format!("{visibility}{}", self.import()),
        };
        let condition = self.pick(&["", "", "", "", "", "", "#[cfg(all())] ", "#[cfg(not(any(test, all())))] "]);
        self.random.random_bool(if self.depth == 0 { 0.8 } else { 0.6 }).then(|| format!("{condition}{item}"))
    }

    fn implementation(&mut self) -> String {
        let (name, receiver) = [("T", "&self"), ("U", "self")][self.random.random_range(0..2)];
        let implemented = self.path(&[name]);
        let head = match self.random.random_range(0..8) {
            0 => format!("impl<V: Copy> {implemented} for V"),
            1 => format!("impl<V: {implemented}> {implemented} for [V; 2]"),
            2 => format!("impl {implemented} for &{}", self.path(&["S"])),
            3 | 4 => format!("impl {implemented} for {}", self.pick(&["i64", "i64", "u8", "&i64"])),
            _ => format!("impl {implemented} for {}", self.path(&["S", "S", "E"])),
        };
        let members =
            [format!("const K: i64 = {};", self.number()), format!("fn m({receiver}) -> i64 {{ {} }}", self.number())];
        format!("{head} {{ {} }}", members.into_iter().filter(|_| self.random.random_bool(0.6)).collect::<String>())
    }

    fn import(&mut self) -> String {
        let owner = self.owner(true);
        let leaf =
            self.pick(&["*", "*", "*", "*", "A", "f", "S", "T", "U", "T as _", "A as B", "E::*", "c as d", "{E, g}"]);
        format!("use {owner}{leaf};")
    }

    fn probe(&mut self, number: usize) -> String {
        self.depth = usize::from(number >= PROBES / 2);
        self.variables = vec!["x"];
        format!("#[kernel] pub fn p{number}(x: i64) -> i64 {}", self.block(2))
    }

    fn block(&mut self, budget: usize) -> String {
        let outer = self.variables.len();
        let statements: String = (0..self.random.random_range(0..2)).map(|_| self.statement(budget)).collect();
        let text = format!("{{ {statements}{} }}", self.value(budget));
        self.variables.truncate(outer);
        text
    }

    fn statement(&mut self, budget: usize) -> String {
        let name = self.pick(&["x", "y", "y", "f", "z"]);
        match self.random.random_range(0..8) {
            0 | 1 => self.import() + " ",
            2 => format!("const {}: i64 = {}; ", self.pick(&["A", "B", "z"]), self.number()),
            3 => format!("fn {name}(x: i64) -> i64 {{ x + {} }} ", self.number()),
            _ => {
                let text = format!("let {name} = {}; ", self.value(budget.saturating_sub(1)));
                self.variables.push(name);
                text
            }
        }
    }

    /// It is meant to be an `i64`.
    fn value(&mut self, budget: usize) -> String {
        let variable = *self.variables.choose(&mut self.random).unwrap();
        let Some(budget) = budget.checked_sub(1) else {
            return match self.random.random_range(0..6) {
                0 => self.path(&["A", "B"]),
                1 => self.number().to_string(),
                _ => variable.into(),
            };
        };
        let first = self.value(budget);
        let second = self.value(budget.saturating_sub(1));
        let narrow = self.pick(&["u8", "i8", "u16", "i32", "f32", "isize", "u128"]);
        match self.random.random_range(0..17) {
            0 => format!("({first} * 7 + {second})"),
            1 => format!("{}({first})", self.path(&["f"])),
            2 => format!("{}({})", self.path(&["g"]), self.receiver(&first)),
            3..=5 => format!("({}).m()", self.receiver(&first)),
            6 => format!("{}::{}", self.path(&["S", "E", "S"]), self.pick(&["K", "K", "m(&x)"])),
            7 => format!("<_ as {}>::m({})", self.path(&["T", "U"]), self.receiver(&first)),
            8 => format!(
                "(match {first} % 100 {{ {} => 5, 3..20 => {second}, _ => 6 }})",
                self.path(&["A", "B", "y", "z"])
            ),
            9 => format!(
                "(match {} {{ {} => 1, _ => 2 }})",
                self.enumerated(&first),
                self.path(&["A", "Q", "E::Q", "E::P(_)", "P(7)"])
            ),
            10 => format!(
                "((if {first} > 9 {{ 200 + 100 }} else {{ {} }}) as {narrow} as i64)",
                self.pick(&["1", "x", "1.5", "-1"])
            ),
            11 => format!(
                "{{ let mut n = 100; for _ in 0..3 {{ n *= 5; }} (n as {narrow} as i64) + {} }}",
                self.pick(&["n", "1", "n as i64"])
            ),
            12 => {
                let capture = self.pick(&["", "move "]);
                format!(
                    "{{ let mut count = {first}; let r = twice({capture}|v| {{ count += 1; v * count }}, {second}); r + count }}"
                )
            }
            13 => {
                let adapter = self.pick(&[
                    "rev()",
                    "skip(1)",
                    "filter(|v| v % 2 == 0)",
                    "map(|v| v * x)",
                    "chain([x])",
                    "zip(3..).map(|(a, b)| a * b)",
                ]);
                let consumer = self.pick(&[
                    "sum::<i64>()",
                    "fold(1, |a, v| a * 3 + v)",
                    "max().unwrap_or(0)",
                    "sum()",
                    "last().map_or(0, i64::from)",
                ]);
                format!("[{first}, 4, {second}].into_iter().{adapter}.{consumer}")
            }
            14 => format!("({}({first}).0)", self.path(&["S"])),
            15 => format!(
                "i64::{}({first} as {narrow}){}",
                self.pick(&["from", "try_from"]),
                self.pick(&["", ".unwrap_or(3)"])
            ),
            _ => format!("({})", self.block(budget)),
        }
    }

    fn enumerated(&mut self, value: &str) -> String {
        if self.random.random_bool(0.5) {
            format!("{}::P({value})", self.path(&["E"]))
        } else {
            self.path(&["E::Q", "E::A", "Q"])
        }
    }

    fn receiver(&mut self, value: &str) -> String {
        let borrows = self.pick(&["", "", "", "&", "&&", "&mut "]);
        match self.random.random_range(0..7) {
            0 => format!("{borrows}({value})"),
            1 => format!("{borrows}[{value}; 2]"),
            2 => format!("{borrows}{}", self.enumerated(value)),
            _ => format!("{borrows}{}({value})", self.path(&["S"])),
        }
    }
}

/// rustc defines a derived type only after some of the globs, so whether a private one hides theirs depends on its luck.
fn copyable(visibility: &str, name: &str, definition: &str) -> String {
    if visibility == "pub " {
        return format!("#[derive(Clone, Copy)] pub {definition}");
    }
    let clone = "fn clone(&self) -> Self { *self }";
    format!("{visibility}{definition} impl Copy for {name} {{}} impl Clone for {name} {{ {clone} }}")
}
