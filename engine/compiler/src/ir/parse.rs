//! Reads the text that `print` writes, so that a pass can be tested on IR alone.
//!
//! A value or a memory is known by its whole text, so one that is written by hand needs no number: `i%` and `x@` will
//! do. `//` starts a comment. A table whose contents are left out holds zeros.

use super::*;
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("line {line}: expected {expected} in `{text}`")]
    Unexpected { line: usize, expected: &'static str, text: String },
    #[error("the text ends inside the function")]
    CutShort,
}

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lines = (1..).zip(text.lines()).map(|(number, text)| Line::new(number, text));
        let lines: Vec<_> = lines.filter(|line| !line.text.is_empty()).collect();
        let mut parser = Parser { lines: lines.into_iter(), ..Parser::default() };
        let header = parser.next_line()?;
        let (head, params) = header.opening().ok_or_else(|| header.expected("`{`"))?;
        let (stage, name) = head.split_once(" fn ").ok_or_else(|| header.expected("`STAGE fn NAME`"))?;
        let stage = Stage::ALL.into_iter().find(|known| known.name() == stage);
        parser.function.stage = stage.ok_or_else(|| header.expected("a stage"))?;
        parser.function.name = name.into();
        let params = parser.definitions(header, params)?;
        parser.function.body = parser.region(params)?.0;
        parser.lines.next().map_or(Ok(parser.function), |extra| Err(extra.expected("the end")))
    }
}

#[derive(Clone, Copy)]
struct Line<'t> {
    number: usize,
    text: &'t str,
}

impl<'t> Line<'t> {
    fn new(number: usize, text: &'t str) -> Self {
        Self { number, text: text.split_once("//").map_or(text, |(code, _)| code).trim() }
    }

    fn expected(self, expected: &'static str) -> ParseError {
        ParseError::Unexpected { line: self.number, expected, text: self.text.into() }
    }

    /// If the line opens a region: what stands before that, and the region's parameters.
    fn opening(self) -> Option<(&'t str, &'t str)> {
        let head = self.text.strip_suffix('{')?.trim_end();
        let with_params = head.strip_suffix('|').and_then(|head| head.split_once(" |"));
        Some(with_params.unwrap_or((head, "")))
    }
}

#[derive(PartialEq)]
enum Closing {
    End,
    Else,
}

#[derive(Default)]
struct Parser<'t> {
    lines: std::vec::IntoIter<Line<'t>>,
    function: Function,
    values: FxHashMap<&'t str, Value>,
    memories: FxHashMap<&'t str, Memory>,
}

impl<'t> Parser<'t> {
    fn next_line(&mut self) -> Result<Line<'t>, ParseError> {
        self.lines.next().ok_or(ParseError::CutShort)
    }

    fn region(&mut self, params: Values) -> Result<(Region, Closing), ParseError> {
        let mut region = Region { params, ..Region::default() };
        loop {
            let line = self.next_line()?;
            match line.text.split_once(' ').unwrap_or((line.text, "")) {
                ("}", "") => return Ok((region, Closing::End)),
                ("}", "else {") => return Ok((region, Closing::Else)),
                ("memory", rest) => self.memory(rest).ok_or_else(|| line.expected("`memory NAME@: SPACE BYTES`"))?,
                ("yield", rest) => region.yields = self.uses(line, words(rest))?,
                _ => region.insts.push(self.inst(line)?),
            }
        }
    }

    fn memory(&mut self, text: &'t str) -> Option<()> {
        let (label, description) = text.split_once(": ")?;
        let (space, bytes) = description.split_once(' ').unwrap_or((description, "0"));
        let bytes = bytes.parse().ok()?;
        let space = match space.split_once('.').unwrap_or((space, "")) {
            ("local", "") => Space::Local,
            ("workgroup", "") => Space::Workgroup,
            ("buffer", number) => Space::Buffer(number.parse().ok()?),
            ("argument", position) => Space::Argument(position.parse().ok()?),
            ("table", "") => Space::Table(vec![0; bytes as usize].into()),
            ("table", digits) => {
                let byte = |start| u8::from_str_radix(digits.get(start..start + 2)?, 16).ok();
                Space::Table((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        self.memories.insert(label, self.function.new_memory(label.rsplit_once('@')?.0, space, bytes));
        Some(())
    }

    fn inst(&mut self, line: Line<'t>) -> Result<Inst, ParseError> {
        let opening = line.opening();
        let head = opening.map_or(line.text, |(head, _)| head);
        let (results, operation) = head.split_once(" = ").unwrap_or(("", head));
        let mut operands = words(operation);
        let mnemonic = operands.next().ok_or_else(|| line.expected("an instruction"))?;
        let (memories, args): (Vec<_>, Vec<_>) = operands.partition(|word| word.contains('@'));
        let memories: Option<Vec<_>> = memories.iter().map(|label| self.memories.get(label).copied()).collect();
        let memories = memories.ok_or_else(|| line.expected("a declared memory"))?;
        let op = self.op(mnemonic, &memories).ok_or_else(|| line.expected("an instruction"))?;
        let args = self.uses(line, args)?;

        let mut regions = Vec::new();
        if let Some((_, params)) = opening {
            let params = self.definitions(line, params)?;
            let (first, closing) = self.region(params)?;
            regions.push(first);
            if closing == Closing::Else {
                regions.push(self.region(Values::new())?.0);
            } else if op == Op::If {
                regions.push(Region::default());
            }
        }
        // The place is that of the line's number, since an instruction with no place counts as a scheduler's own.
        let span = Span { file: 0, start: line.number as u32, end: line.number as u32 + 1 };
        Ok(Inst { op, args, results: self.definitions(line, results)?, regions, span })
    }

    fn definitions(&mut self, line: Line, text: &'t str) -> Result<Values, ParseError> {
        let mut define = |definition: &'t str| {
            let (label, ty) = definition.trim().split_once(": ")?;
            let value = self.function.new_named(Type::from_name(ty)?, label.rsplit_once('%')?.0);
            self.values.insert(label, value);
            Some(value)
        };
        let values: Option<Values> = text.split_terminator(',').map(&mut define).collect();
        values.ok_or_else(|| line.expected("`NAME%: TYPE`"))
    }

    fn uses(&mut self, line: Line, words: impl IntoIterator<Item = &'t str>) -> Result<Values, ParseError> {
        let value = |word: &str| self.values.get(word).copied().or_else(|| self.constant(word));
        let values: Option<Values> = words.into_iter().map(value).collect();
        values.ok_or_else(|| line.expected("a constant or a defined value"))
    }

    fn constant(&mut self, word: &str) -> Option<Value> {
        if let Ok(truth) = word.parse::<bool>() {
            return Some(self.function.bits(Type::Bool, truth.into()));
        }
        let (number, ty) = word.rsplit_once('_').unwrap_or((word, "u32"));
        let ty = Type::from_name(ty)?;
        let bits = match ty {
            _ if let Some(bits) = number.strip_prefix("nan.") => u64::from_str_radix(bits, 16).ok()?,
            Type::F32 => number.parse::<f32>().ok()?.to_bits().into(),
            Type::F64 => number.parse::<f64>().ok()?.to_bits(),
            _ => ty.wrap(number.parse().ok().filter(|number| ty.holds(*number))?),
        };
        Some(self.function.bits(ty, bits))
    }

    fn op(&mut self, mnemonic: &str, memories: &[Memory]) -> Option<Op> {
        if let Some(routine) = mnemonic.strip_prefix("call.") {
            return Some(Op::Call(routine.into()));
        }
        let parts: Vec<_> = mnemonic.split('.').collect();
        match *memories {
            [] => self.op_without_memory(&parts),
            [memory] => op_on_memory(&parts, memory),
            [first, second] => match parts[..] {
                ["swap"] => Some(Op::Swap(first, second)),
                ["read_rows", name] => Some(Op::ReadRows(first, Type::from_name(name)?, second)),
                ["write_rows", name] => Some(Op::WriteRows(first, Type::from_name(name)?, second)),
                _ => None,
            },
            _ => None,
        }
    }

    fn op_without_memory(&mut self, parts: &[&str]) -> Option<Op> {
        let level = [Level::Grid, Level::Workgroups, Level::Lanes].into_iter().find(|level| level.name() == parts[0]);
        Some(match *parts {
            ["check", site] => Op::Check(self.function.new_check(site.parse().ok()?)),
            ["print", site] => Op::Print(site.parse().ok()?),
            ["iteration", site] => Op::Iteration(site.parse().ok()?),
            ["no_overflow", calc] => Op::NoOverflow(Calc::from_name(calc)?),
            ["if"] => Op::If,
            ["for"] => Op::For(Order::Sequential),
            ["for", "parallel"] => Op::For(Order::Any),
            ["loop"] => Op::Loop,
            ["while"] => Op::While,
            [_, ref options @ ..] if let Some(level) = level => {
                let rounding = options.first().map_or(Some(Rounding::Usual), |option| Rounding::from_option(option))?;
                let origin = Origin { name: self.function.name.to_string(), rounding, ..Origin::default() };
                Op::Parallel(level, origin.into())
            }
            ["vector", width] => Op::Parallel(Level::Vector(width.parse().ok()?), Origin::default().into()),
            ["launch", kernel] => Op::Launch(kernel.parse().ok()?),
            ["may_stream"] => Op::MayStream,
            ["part"] => Op::Part,
            ["lane"] => Op::Builtin(Builtin::Lane),
            ["group", axis] => Op::Builtin(Builtin::Group(axis.parse().ok()?)),
            ["groups", axis] => Op::Builtin(Builtin::Groups(axis.parse().ok()?)),
            ["subgroup"] => Op::Builtin(Builtin::Subgroup),
            ["subgroup_lane"] => Op::Builtin(Builtin::SubgroupLane),
            ["subgroups"] => Op::Builtin(Builtin::Subgroups),
            ["subgroup_size"] => Op::Builtin(Builtin::SubgroupSize),
            ["barrier"] => Op::Barrier(false),
            ["barrier", "buffers"] => Op::Barrier(true),
            ["multiply_matrices", name] => Op::MultiplyMatrices(Factors::ALL.into_iter().find(|it| it.name() == name)?),
            ["shuffle_xor"] => Op::ShuffleXor,
            ["exit"] => Op::Exit,
            [calc] => Op::Calc(Calc::from_name(calc)?),
            _ => return None,
        })
    }
}

fn op_on_memory(parts: &[&str], memory: Memory) -> Option<Op> {
    let ty = Type::from_name;
    Some(match *parts {
        ["declare"] => Op::Declare(memory),
        ["len"] => Op::Len(memory),
        ["export"] => Op::Export(memory),
        ["address"] => Op::Address(memory),
        ["allocate", size] => Op::Allocate(memory, size.parse().ok()?),
        ["load", name] => Op::Load(memory, ty(name)?),
        ["store", name] => Op::Store(memory, ty(name)?),
        ["broadcast", name] => Op::Broadcast(memory, ty(name)?),
        ["readback", name] => Op::Readback(memory, ty(name)?),
        ["load_advanced", name] => Op::LoadAdvanced(memory, ty(name)?),
        ["load_run", name, offset] => Op::LoadRun(memory, ty(name)?, offset.parse().ok()?),
        ["store_run", name, offset] => Op::StoreRun(memory, ty(name)?, offset.parse().ok()?),
        ["reduce", calc, name] => Op::Reduce(memory, ty(name)?, Calc::from_name(calc)?),
        ["update", calc, name] => Op::Update(memory, ty(name)?, Calc::from_name(calc)?),
        ["peek", name] => Op::Peek(memory, ty(name)?),
        ["atomic", kind, name] => {
            let plain = [Atomic::Load, Atomic::Swap, Atomic::CompareSwap, Atomic::FlushingAdd];
            let plain = plain.into_iter().find(|atomic| atomic.name() == kind);
            Op::Atomic(memory, ty(name)?, plain.or(Calc::from_name(kind).map(Atomic::Update))?)
        }
        _ => return None,
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',']).filter(|word| !word.is_empty())
}
