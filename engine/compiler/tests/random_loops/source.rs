//! Kernels of one parallel loop around serial ones, in every spelling, whose indices are sums of their counters.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

/// Counters near the ends of their types, which wrap unless the loop ends first.
const EXTREMES: [[&str; 3]; 4] = [
    ["u32", "4294967290", "4294967295"],
    ["i32", "2147483642", "2147483647"],
    ["u8", "250", "255"],
    ["i64", "9223372036854775802", "9223372036854775807"],
];

pub fn kernel(random: &mut Pcg64) -> String {
    let mut writer = Writer { random, integers: vec!["i".into()], loops: 0, depth: 0 };
    let body = writer.block();
    format!(
        "#[kernel] fn run(n: usize, m: usize, s: usize, a: &mut [u32], x: &[u32]) {{
            for i in parallel(0..n) {{ let mut p = i * s; let mut q = 0usize;\n{body} a[i] += q as u32; }}
        }}"
    )
}

struct Writer<'r> {
    random: &'r mut Pcg64,
    /// Expressions of type `usize` that are in scope.
    integers: Vec<String>,
    loops: u32,
    depth: u32,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices.choose(self.random).unwrap().to_string()
    }

    fn integer(&mut self) -> String {
        self.integers.choose(self.random).unwrap().clone()
    }

    fn size(&mut self) -> String {
        let outer = self.integer();
        self.pick(&[
            "0",
            "1",
            "3",
            "7",
            "40",
            "m",
            "m",
            "s",
            "n",
            "(m + 1)",
            &outer,
            "(x[i] as usize)",
            "(x[2] as usize)",
        ])
    }

    fn index(&mut self) -> String {
        let [first, second] = [self.integer(), self.integer()];
        let size = self.size();
        match self.random.random_range(0..12) {
            0 => first,
            1 => format!("{first} + {size}"),
            2 | 3 => format!("i * {size} + {second}"),
            4 => format!("{first} * {size} + {second}"),
            5 => format!("{size} + 9 - {first}"),
            6 => format!("2 * {first} + 1"),
            7 => format!("({first} + {second}) % 8"),
            8 => format!("{first}.wrapping_mul(1 << 31).wrapping_add({second})"),
            9 => format!("x[{first} % 16] as usize"),
            _ => self.pick(&["p", "q"]),
        }
    }

    fn condition(&mut self) -> String {
        let [left, right] = [self.integer(), self.size()];
        format!("{left} {} {right}", self.pick(&["<", "<=", "==", "!=", ">"]))
    }

    fn block(&mut self) -> String {
        (0..self.random.random_range(1..4)).map(|_| self.statement() + "\n").collect()
    }

    fn statement(&mut self) -> String {
        match self.random.random_range(0..12) {
            0..4 if self.depth < 2 => self.looping(),
            4 if self.depth > 0 => format!("if {} {{ break; }}", self.condition()),
            5 => format!("if {} {{ {} }}", self.condition(), self.statement()),
            6 => format!("p += {};", self.size()),
            7 => format!("q = {};", self.integer()),
            8 => format!("q += (a[{}] & 1) as usize;", self.index()),
            _ => format!("a[{}] = {} as u32;", self.index(), self.integer()),
        }
    }

    fn looping(&mut self) -> String {
        self.loops += 1;
        let k = format!("k{}", self.loops);
        let mut ty = self.pick(&["usize", "usize", "u32", "i32", "i64", "u8"]);
        let mut low = format!("({} as {ty})", self.size());
        let mut high = format!("({} as {ty})", self.size());
        let mut as_index = format!("({k} as usize)");
        if self.random.random_ratio(1, 6) {
            [ty, low, high] = EXTREMES.choose(self.random).unwrap().map(String::from);
            as_index = format!("(({k} & 15) as usize)");
        } else if self.random.random() {
            low = "0".into();
        }
        let step = self.pick(&["1", "1", "1", "2", "3", &format!("(s as {ty})")]);
        self.integers.push(as_index);
        self.depth += 1;
        let body = self.block();
        self.depth -= 1;
        self.integers.pop();

        let [below, above] = [self.pick(&["<", "<", "<=", "!="]), self.pick(&[">", ">", ">=", "!="])];
        let rising = format!("let mut {k}: {ty} = {low};");
        let falling = format!("let mut {k}: {ty} = {high};");
        let condition = self.condition();
        let looping = match self.random.random_range(0..12) {
            0 => return format!("for {k} in ({low} as {ty})..{high} {{ {body} }}"),
            1 => return format!("for {k} in (({low} as {ty})..{high}).rev() {{ {body} }}"),
            2 => format!("{rising} while {k} {below} {high} {{ {body} {k} += {step}; }}"),
            3 => format!("{rising} while {k} + 2 {below} {high} {{ {k} += {step}; {body} }}"),
            4 => format!("{rising} loop {{ if !({k} {below} {high}) {{ break; }} {body} {k} += {step}; }}"),
            5 => format!("{rising} loop {{ {body} {k} += {step}; if !({k} {below} {high}) {{ break; }} }}"),
            6 => format!("{falling} while {k} {above} {low} {{ {k} -= {step}; {body} }}"),
            7 => format!("{rising} while {k} {below} {high} && x[{k} as usize % 16] != 0 {{ {body} {k} += {step}; }}"),
            // These leave for a second reason, through the test of the counter.
            8 => format!(
                "{rising} while (if x[{k} as usize % 16] != 3 {{ {k} }} else {{ 99 }}) < 9 {{ {body} {k} += 1; }}"
            ),
            9 => format!(
                "{rising} loop {{ {body} {k} = if {condition} {{ 8 }} else {{ {k} + 1 }}; if {k} >= 8 {{ break; }} }}"
            ),
            10 => format!(
                "{rising} let mut last = false; while (if last {{ 0 }} else {{ {k} }}) < {high} {{
                    {body} if last {{ break; }} last = {k} + 1 == {high}; {k} += 1;
                }}"
            ),
            _ => format!(
                "{rising} loop {{
                    let next = if {k} < {high} {{ {k} += 1; Some({k} - 1) }} else {{ None }};
                    let Some({k}) = next else {{ break }};
                    {body}
                }}"
            ),
        };
        format!("{looping} q ^= ({k} & 3) as usize;")
    }
}
