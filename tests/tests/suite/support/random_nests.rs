//! Writes loop nests of the kinds that the CPU's scheduler rearranges: rows, stencils with every sort of edge, transposes,
//! fields of pixels, and products. Floats are only added and compared, so any change of order shows in the bits.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Of every array.
pub const LENGTH: usize = 120_000;
/// The kernel reads `in_T` and writes `out_T`, for each of these.
pub const TYPES: [&str; 5] = ["u8", "i16", "u32", "f32", "f64"];
pub const SIZE_NAMES: [&str; 4] = ["rows", "columns", "depth", "radius"];

/// What each array starts with, before it is cast to its type. Floats are also divided by seven.
pub const ELEMENT: &str = "|index: usize| (index as u32).wrapping_mul(0x9e37_79b9) >> 12";

pub fn element(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9e37_79b9) >> 12
}

pub struct Nest {
    pub text: String,
    pub sizes: [usize; 4],
}

pub fn nest(seed: u64) -> Nest {
    let mut writer = Writer { random: Pcg64::seed_from_u64(seed), outputs: TYPES.into() };
    let shapes =
        [[1, 700], [3, 1400], [5, 9], [17, 33], [40, 130], [64, 64], [67, 100], [130, 37], [20, 600], [1400, 3]];
    let [rows, columns] = writer.pick(&[&shapes[..], &[[4100, 4], [4200, 2], [35, 1], [33, 257]]].concat());
    let depth = writer.pick(&[0, 1, 3, 4, 8, 16, 21, 37, 70]).min(LENGTH / rows.max(columns) - 1);
    let sizes = [rows, columns, depth, writer.pick(&[0, 1, 2, 5])];
    let params = SIZE_NAMES.map(|name| format!("{name}: usize, ")).concat();
    let arrays = |prefix: &str, kind: &str| TYPES.map(|ty| format!("{prefix}_{ty}: &{kind}[{ty}], ")).concat();
    let text = format!(
        "#[kernel]\npub fn run({params}{}{}) -> u32 {{\nlet mut total = 0_u32;\n{}\ntotal\n}}\n",
        arrays("in", ""),
        arrays("out", "mut "),
        writer.loops()
    );
    Nest { text, sizes }
}

struct Writer {
    random: Pcg64,
    /// Those that no statement writes yet, so that none races with another.
    outputs: Vec<&'static str>,
}

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).unwrap().clone()
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.random_bool(share)
    }

    fn output(&mut self) -> &'static str {
        self.outputs.remove(self.random.random_range(..self.outputs.len()))
    }

    fn loops(&mut self) -> String {
        if self.chance(0.3) {
            return format!("for y in parallel(0..rows) {{\n{}}}", self.row());
        }
        let head = self.pick(&[
            "for y in parallel(0..rows) { for x in parallel(0..columns) {",
            "for y in parallel(0..rows) { for x in parallel(0..columns) {",
            "for x in parallel(0..columns) { for y in parallel(0..rows) {",
            "for y in parallel(0..rows) { for x in 0..columns {",
            "for y in parallel(0..rows) { for x in y % 3..columns {",
            "for y in parallel(1..rows) { for x in (0..columns).rev() {",
            "for i in parallel(0..rows * columns) { let (y, x) = (i / columns, i % columns); {",
            "for y in parallel(0..rows) { for i in y * columns..(y + 1) * columns { let x = i - y * columns;",
        ]);
        let statements: String = (0..self.pick(&[1, 1, 2])).map(|_| self.statement()).collect();
        format!("{head}\n{statements}}} }}")
    }

    /// Several loops along one row, each of which may use what the last has found.
    fn row(&mut self) -> String {
        let mut text = "let mut found = in_f32[y]; let is_odd = in_u8[y] % 2 == 1;\n".to_owned();
        for _ in 0..self.pick(&[1, 2, 3]) {
            let ty = self.output();
            let source = self.pick(&TYPES);
            let item = match self.chance(0.6) {
                true => format!("in_{source}[y * columns + x]"),
                false => self.load(source, &[]),
            };
            let own = format!("out_{ty}[y * columns + x]");
            let along = "for x in 0..columns";
            text += &self.pick(&[
                format!("{along} {{ found += {item} as f32; }}"),
                format!("{along} {{ found = found.max({item} as f32); }}"),
                format!("{along} {{ found += {item} as f32; {own} = found as {ty}; }}"),
                format!("{along} {{ let old = {own}; found -= old as f32; {own} = {item} as {ty}; }}"),
                format!("{along} {{ {own} = ({item} as f32 + found) as {ty}; }} {along} {{ {own} /= 3 as {ty}; }}"),
                format!("{along} {{ if is_odd {{ {own} = {item} as {ty}; }} }}"),
                format!("for x in 1..columns {{ {own} = out_{ty}[y * columns + x - 1] + {item} as {ty}; }}"),
                format!("for x in parallel(0..columns) {{ total += {item} as u32; }}"),
                format!("let mut n = 5_u32; {along} {{ if {item} as u32 % 3 == 1 {{ n -= x as u32; }} }} found += n as f32;"),
                format!("let mut n = 1_u32; {along} {{ n = (n + {item} as u32) ^ 5; }} found += n as f32;"),
                format!("found += in_{source}[y * columns..(y + 1) * columns].iter().map(|&v| v as f64).sum::<f64>() as f32;"),
                format!("{along} {{ out_{ty}[2 * y] += {item} as {ty}; out_{ty}[2 * y + 1] = out_{ty}[2 * y]; }}"),
                format!("let mut at = y; for _ in 0..columns {{ found += in_{source}[at] as f32; at += rows; }}"),
                format!("let mut own = [0; 20]; for j in 0..depth.min(20) {{ own[j] = in_{source}[y + j] as u32; }} total += own[y % 20];"),
            ]);
            text += "\n";
        }
        text + &format!("out_{0}[y] = found as {0};\n", self.output())
    }

    fn statement(&mut self) -> String {
        let ty = self.output();
        let cell = self.pick(&["y * columns + x", "y * columns + x", "x * rows + y", "y * columns + columns - 1 - x"]);
        let fields = self.pick(&[1, 1, 1, 1, 2, 3, 4, 5]);
        let operator = self.pick(&["=", "=", "+="]);
        let mut stores = String::new();
        for field in (0..fields).filter(|field| *field != 1 || fields != 4 || operator == "=") {
            stores +=
                &format!("out_{ty}[({cell}) * {fields} + {field}] {operator} (value + {field} as Sum) as {ty};\n");
        }
        if self.chance(0.1) {
            stores = format!(
                "for c in parallel(0..radius) {{ out_{ty}[({cell}) * radius + c] = (value + c as Sum) as {ty}; }}"
            );
        }
        if self.chance(0.15) {
            stores += "total += value as u32;";
        }
        let condition = match self.chance(0.3) {
            true => self.pick(&["x > 0 && x + 1 < columns && y > 0", "x != y", "x < y + radius", "in_u8[x + y] > 99"]),
            false => "true",
        };
        let sum_type = self.pick(&["u32", "u8", "i16", "f32", "f32", "f64"]);
        let terms: String = (0..self.pick(&[1, 1, 2, 3])).map(|_| self.term()).collect();
        format!("if {condition} {{ type Sum = {sum_type}; let mut value = 1 as Sum;\n{terms}{stores}}}\n")
    }

    fn term(&mut self) -> String {
        let ty = self.pick(&TYPES);
        let add = |load: &str| format!("value += {load} as Sum;");
        let cell = self.cell(&[]);
        let fields = self.pick(&[2, 3, 4, 5]);
        let products = ["y * depth + j", "x * depth + j", "j * columns + x", "j * rows + y", "x + j", "j"];
        let [left, right] = [(); 2].map(|()| add(&format!("in_{ty}[{}]", self.pick(&products))));
        let near = add(&format!("in_{ty}[y * columns + near]"));
        let choices = [
            add(&self.load(ty, &[])),
            add(&self.load(ty, &[])),
            (0..fields).map(|field| add(&format!("in_{ty}[({cell}) * {fields} + {field}]"))).collect(),
            format!("for j in 0..depth {{ {left} {right} }}"),
            format!("for j in 0..depth {{ {left} {right} }}"),
            format!("for _ in 0..radius + 3 {{ for j in 0..depth {{ {left} }} value /= 2 as Sum; }}"),
            format!("for j in 0..2 * radius + 1 {{ {} }}", add(&self.load(ty, &["j"]))),
            format!("for j in 0..depth {{ if x >= j {{ let near = x - j; {near} }} }}"),
            format!("for near in x.saturating_sub(radius)..(x + radius + 1).min(columns) {{ {near} }}"),
            format!("for near in x..x + radius {{ {near} }}"),
        ];
        self.pick(&choices) + "\n"
    }

    fn load(&mut self, ty: &str, counters: &[&str]) -> String {
        format!("in_{ty}[{}]", self.cell(counters))
    }

    fn cell(&mut self, counters: &[&str]) -> String {
        let y = self.coordinate("y", "rows", counters);
        let x = self.coordinate("x", "columns", counters);
        if self.chance(0.8) { format!("{y} * columns + {x}") } else { format!("{x} * rows + {y}") }
    }

    /// It is less than `extent`.
    fn coordinate(&mut self, index: &str, extent: &str, counters: &[&str]) -> String {
        let step = self.pick(&[&["1", "2", "radius"], counters, counters, counters].concat());
        if counters.is_empty() && self.chance(0.35) {
            return index.into();
        }
        let choices = [
            format!("({index} + {step}).min({extent} - 1)"),
            format!("{index}.saturating_sub({step})"),
            format!("({index} + {step}) % {extent}"),
            format!("({index} + 16 * {extent} - {step}) % {extent}"),
            format!("if {index} < {step} {{ {extent} - 1 }} else {{ {index} - {step} }}"),
            format!("({index} as i32 + {step} as i32 - radius as i32).clamp(0, {extent} as i32 - 1) as usize"),
            format!("({index} as isize - {step} as isize).rem_euclid({extent} as isize) as usize"),
            format!("({extent} as i32 - 2 * {index} as i32 - {step} as i32).max(1) as usize - 1"),
            format!("({index} as u32).wrapping_sub({step} as u32).min({extent} as u32 - 1) as usize"),
            format!("({index} + {step}) & ({extent} - 1)"),
            format!("{extent} - 1 - {index}"),
            format!("{index} / 2"),
            format!("{index} / 64 + {index} % 64"),
            format!("in_u32[{index}] as usize % {extent}"),
        ];
        format!("({})", self.pick(&choices))
    }
}
