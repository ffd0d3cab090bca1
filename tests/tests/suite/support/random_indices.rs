//! Random kernels whose iterations may meet: at overlapping, shifted, strided and data-dependent indices, in slices and
//! in workgroup memory. Some race, some reduce and some do neither. None fails otherwise, and their floats are small
//! whole numbers, so that the order of a sum does not show.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// The outermost loop's iterations times those of a loop inside. It is no multiple of a vector's width.
const ITERATIONS: usize = 78;
const INNER: usize = 6;
/// Of every slice that is written.
pub const LENGTH: usize = 640;
/// The argument `n`.
pub const SCALAR: usize = 6;

/// The slices that a kernel may write, with their types.
pub const ARRAYS: [(&str, &str); 8] = [
    ("bytes", "u8"),
    ("shorts", "i16"),
    ("words", "u32"),
    ("signed", "i32"),
    ("sizes", "usize"),
    ("longs", "i64"),
    ("singles", "f32"),
    ("doubles", "f64"),
];

/// Indices with many repeats, and indices with none.
pub fn data() -> [Vec<u32>; 2] {
    let mut random = Pcg64::seed_from_u64(1);
    let mut distinct: Vec<_> = (0..LENGTH as u32 / 2).collect();
    distinct.shuffle(&mut random);
    [(0..ITERATIONS).map(|_| random.random_range(0..20)).collect(), distinct[..ITERATIONS].into()]
}

/// What every slice holds at first.
pub fn initial(position: usize) -> u8 {
    (position % 7) as u8
}

/// A file whose one kernel is `run(repeats, distinct, n, …ARRAYS) -> u64`.
pub fn kernel(seed: u64) -> String {
    let mut random = Pcg64::seed_from_u64(seed);
    let count = random.random_range(1..=2);
    let mut shuffled = ARRAYS;
    shuffled.shuffle(&mut random);
    let mut writer = Writer { random, arrays: Vec::new(), has_inner_index: false };
    for (name, ty) in shuffled.into_iter().take(count) {
        writer.add_array(name, ty);
    }
    let body = writer.nest();
    let params: String = ARRAYS.iter().map(|(name, ty)| format!(", {name}: &mut [{ty}]")).collect();
    format!(
        "#[kernel]\npub fn run(repeats: &[u32], distinct: &[u32], n: usize{params}) -> u64 {{\nlet mut total = 0;\n{body}total\n}}\n"
    )
}

#[derive(Clone)]
struct Array {
    name: &'static str,
    ty: &'static str,
    /// Most accesses use this index and this way of access, so that not nearly every kernel races.
    usual_index: String,
    usual_access: Access,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Store,
    StoreConstant,
    ReadAndStore,
    Update(&'static str),
    Atomic,
}

struct Writer {
    random: Pcg64,
    arrays: Vec<Array>,
    /// Whether `j` counts a loop here.
    has_inner_index: bool,
}

impl Writer {
    fn add_array(&mut self, name: &'static str, ty: &'static str) {
        let usual_index = self.index();
        let usual_access = self.access(ty);
        self.arrays.push(Array { name, ty, usual_index, usual_access });
    }

    /// Each form numbers its iterations by `i`, from zero.
    fn nest(&mut self) -> String {
        let outer = ITERATIONS / INNER;
        let numbered = format!("let i: usize = row * {INNER} + column;\n");
        match self.random.random_range(0..8) {
            0 => format!(
                "for row in parallel(0..{outer}) {{ for column in parallel(0..n) {{\n{numbered}{}}} }}\n",
                self.body()
            ),
            1 => {
                let body = self.body();
                format!(
                    "for row in parallel(0..{outer}) {{\ntotal += 1;\nfor column in parallel(0..n) {{\n{numbered}{body}}} }}\n"
                )
            }
            2 | 3 => {
                let ty = ARRAYS.choose(&mut self.random).unwrap().1;
                self.add_array("tile", ty);
                let phases = self.random.random_range(1..=2);
                let phase = |_| format!("for column in lanes(0..{INNER}) {{\n{numbered}{}}}\n", self.body());
                let phases: String = (0..phases).map(phase).collect();
                let digest =
                    format!("for k in lanes(0..{LENGTH}) {{ total += tile[k] as i64 as u64 * (k as u64 + 1); }}\n");
                format!(
                    "for row in workgroups(0..{outer}) {{\nlet mut tile = [1 as {ty}; {LENGTH}];\n{phases}{digest}}}\n"
                )
            }
            _ => format!("for i in parallel(0..repeats.len()) {{\n{}}}\n", self.body()),
        }
    }

    fn body(&mut self) -> String {
        let count = self.random.random_range(1..=3);
        let statements: String = (0..count).map(|_| self.statement()).collect();
        format!("let mut seen = 0_u64;\n{statements}total += seen;\n")
    }

    fn statement(&mut self) -> String {
        match self.random.random_range(0..10) {
            0 | 1 => format!("if {} {{ {} }}\n", self.condition(), self.touch()),
            2 if !self.has_inner_index => {
                let end = *["3", "n", "n + 1", "repeats[i] as usize % 4", "i % 5"].choose(&mut self.random).unwrap();
                self.has_inner_index = true;
                let body = self.statement();
                self.has_inner_index = false;
                format!("for j in 0..{end} {{ {body} }}\n")
            }
            _ => self.touch() + "\n",
        }
    }

    fn condition(&mut self) -> String {
        let number = self.random.random_range(0..ITERATIONS);
        match self.random.random_range(0..6) {
            0 => format!("i == {number}"),
            1 => format!("i < {number}"),
            2 => format!("i % 2 == {}", number % 2),
            3 => "i < n".into(),
            4 => format!("distinct[i] < {number}"),
            _ => "repeats[i] % 3 == 0".into(),
        }
    }

    /// It is below `LENGTH`.
    fn index(&mut self) -> String {
        let small = self.random.random_range(0..8);
        let step = self.random.random_range(2..8);
        if self.has_inner_index && self.random.random_bool(0.7) {
            return ["i * n + j", "i * 7 + j", "j", "i + j", "j * 80 + i", "distinct[i] as usize + j"]
                .choose(&mut self.random)
                .unwrap()
                .to_string();
        }
        match self.random.random_range(0..20) {
            0 | 1 => "i".into(),
            2 => format!("i + {small}"),
            3 => format!("i * {step} + {small}"),
            4 => format!("{} - i", ITERATIONS + small),
            5 => format!("i / {step}"),
            6 => format!("i % {step}"),
            7 => small.to_string(),
            8 => "n".into(),
            9 => format!("i + n * {}", 2 * small),
            10 => format!("i * (n - {})", small % (SCALAR + 1)),
            11 | 12 => "repeats[i] as usize".into(),
            13 | 14 => "distinct[i] as usize".into(),
            15 => format!("i ^ {}", 1 << (small % 4)),
            16 => format!("i % n * {} + i / n", 10 + small),
            17 => format!("(i + 70000) * (i + 70000) * 2654435761 % {}", LENGTH - small),
            18 => format!("((i << 32) + {small}) as u32 as usize + (i * 0x1_0000_0001 >> 32) * {}", small % 2),
            _ => format!("i.wrapping_sub({small}).min({})", ITERATIONS + step),
        }
    }

    fn access(&mut self, ty: &str) -> Access {
        let operators: &[_] = if ty.starts_with('f') {
            &["+", "+", "-", "*", "min", "max"]
        } else {
            &["+", "+", "-", "*", "&", "|", "^", "min", "max"]
        };
        match self.random.random_range(0..12) {
            0 => Access::Read,
            1..=3 => Access::Store,
            4 => Access::StoreConstant,
            5 => Access::ReadAndStore,
            6 if matches!(ty, "u32" | "i32" | "f32") => Access::Atomic,
            _ => Access::Update(operators.choose(&mut self.random).unwrap()),
        }
    }

    fn touch(&mut self) -> String {
        let Array { name, ty, usual_index, usual_access } = self.arrays.choose(&mut self.random).unwrap().clone();
        let index = if self.random.random_bool(0.6) && !self.has_inner_index { usual_index } else { self.index() };
        let access = if self.random.random_bool(0.75) { usual_access } else { self.access(ty) };
        let place = format!("{name}[{index}]");
        let value = self.value(ty);
        match access {
            Access::Read => format!("seen = seen * 3 + {place} as i64 as u64;"),
            Access::Store => format!("{place} = {value};"),
            Access::StoreConstant => format!("{place} = 5 as {ty};"),
            Access::ReadAndStore => {
                format!("{{ let old = {place}; if old < {value} {{ {place} = old + 1 as {ty}; }} }}")
            }
            // Zero times a negative number would make the sign of a zero show.
            Access::Update("*") if ty.starts_with('f') => format!("{place} *= (1 + (i == 9) as u8) as {ty};"),
            Access::Update(method @ ("min" | "max")) => format!("{place} = {place}.{method}({value});"),
            Access::Update(operator) => format!("{place} {operator}= {value};"),
            Access::Atomic => format!("atomic_add(&mut {place}, {value});"),
        }
    }

    fn value(&mut self, ty: &str) -> String {
        let forms = [
            "i",
            "i / 8",
            "repeats[i] as usize",
            "n",
            "seen as usize",
            "i * i * 2654435761 * n",
            "(i << 33) % 1000003",
        ];
        let number = forms.choose(&mut self.random).unwrap();
        if ty.starts_with('f') { format!("((({number}) % 16 + 1) as {ty})") } else { format!("(({number}) as {ty})") }
    }
}
