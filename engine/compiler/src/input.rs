//! The language of `#[input(…)]` and of `--arg`.

use crate::front::parse::{self, ends};
use crate::ir::Type;
use crate::{Code, Diagnostic, limits};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Number(Formula),
    /// An array or tuple literal.
    List(Vec<Input>),
    Repeat(Box<Input>, Formula),
    Generated(Generator, Vec<Formula>),
    File(String),
    /// Zeros in the shape of the parameter at this position, for its derivative.
    ZerosLike(usize),
}

/// What fills a tensor of given dimensions.
#[derive(Clone, Debug, PartialEq)]
pub enum Generator {
    Zeros,
    Full(Formula),
    Arange,
    Uniform,
    Normal,
    Integers(Formula, Formula),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Literal(Number),
    Param(String),
    Len(String),
    Dim(String, Box<Formula>),
    Negated(Box<Formula>),
    Cast(Box<Formula>, Type),
    Binary(Operator, Box<[Formula; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Min,
    Max,
    DivCeil,
    Pow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    /// As `f64`, and as `f32`: a literal is rounded once, straight to the type that it is for.
    Float(f64, f32),
}

impl Number {
    pub fn of(ty: Type, bits: u64) -> Self {
        if ty.is_float() { ty.float(bits).into() } else { Number::Integer(ty.integer(bits)) }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value, _) => value,
        }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Number::Float(value, value as f32)
    }
}

type Constants<'c> = &'c mut dyn FnMut(&syn::Path) -> Option<Number>;

struct Reader<'r> {
    file: u32,
    params: &'r [&'r str],
    constants: Constants<'r>,
}

const FORMS: &str = "write a literal, `zeros(dims…)`, `full(value, dims…)`, `arange(n)`, `uniform(dims…)`, \
                     `normal(dims…)`, `integers(low, high, dims…)` or `file(\"path\")`";

/// With numbers such as `.5`, `+1` and `1.e3` written as Rust needs them.
fn as_rust(text: &str) -> String {
    // A path is the only thing in quotes, and no number comes after it.
    let (numbers, path) = text.split_at(text.find('"').unwrap_or(text.len()));
    let mut rust = String::new();
    for (position, letter) in numbers.char_indices() {
        let starts_operand = rust.trim_end().chars().next_back().is_none_or(|last| "([,;+-*/%".contains(last));
        let after = &numbers[position + letter.len_utf8()..];
        let starts_with_digit = |text: &str| text.starts_with(|next: char| next.is_ascii_digit());
        let exponent = after.strip_prefix(['e', 'E']).map(|rest| rest.trim_start_matches(['+', '-']));
        match letter {
            '+' if starts_operand => {}
            '.' if starts_operand && starts_with_digit(after) => rust += "0.",
            '.' if exponent.is_some_and(starts_with_digit) => rust += ".0",
            _ => rust.push(letter),
        }
    }
    rust + path
}

impl Input {
    /// `params` are the names that the text may mention.
    pub fn parse(text: &str, params: &[&str]) -> Result<Input, Diagnostic> {
        limits::with_deep_stack(|| match parse::parse(&as_rust(text), 0) {
            Ok(expr) => Self::from_syntax(&expr, 0, params, &mut |_| None),
            Err(error) if error.code == Some(Code::Syntax) => {
                Err(error.help("write a number as `0.5` or `-2`, and a list as `[1, 2]`"))
            }
            Err(error) => Err(error),
        })
    }

    pub(crate) fn from_syntax(
        expr: &syn::Expr,
        file: u32,
        params: &[&str],
        constants: Constants,
    ) -> Result<Input, Diagnostic> {
        Reader { file, params, constants }.input(expr)
    }
}

impl Reader<'_> {
    fn refuse(&self, expr: &syn::Expr, message: impl Into<String>) -> Diagnostic {
        let (first, last) = ends(expr);
        Diagnostic::new(Code::Entry, parse::convert(first, self.file).to(parse::convert(last, self.file)), message)
            .help(FORMS)
    }

    fn input(&mut self, expr: &syn::Expr) -> Result<Input, Diagnostic> {
        use syn::Expr as E;
        let call = match expr {
            E::Array(syn::ExprArray { elems, .. }) | E::Tuple(syn::ExprTuple { elems, .. }) => {
                return elems.iter().map(|item| self.input(item)).collect::<Result<_, _>>().map(Input::List);
            }
            E::Repeat(repeat) => {
                return Ok(Input::Repeat(self.input(&repeat.expr)?.into(), self.formula(&repeat.len, 0)?));
            }
            E::Reference(reference) => return self.input(&reference.expr),
            E::Lit(syn::ExprLit { lit: syn::Lit::ByteStr(text), .. }) => {
                let byte = |byte: u8| Input::Number(Formula::Literal(Number::Integer(byte.into())));
                return Ok(Input::List(text.value().into_iter().map(byte).collect()));
            }
            E::Call(call) if word(&call.func).is_some_and(|name| name != "dim") => call,
            _ => return self.formula(expr, 0).map(Input::Number),
        };
        let name = word(&call.func).unwrap_or_default();
        let args = call.args.iter().collect::<Vec<_>>();
        let (generator, dims) = match (name.as_str(), &args[..]) {
            ("file", [E::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. })]) => return Ok(Input::File(path.value())),
            ("zeros", dims) => (Generator::Zeros, dims),
            ("full", [value, dims @ ..]) => (Generator::Full(self.formula(value, 0)?), dims),
            ("arange", dims @ [_]) => (Generator::Arange, dims),
            ("uniform", dims) => (Generator::Uniform, dims),
            ("normal", dims) => (Generator::Normal, dims),
            ("integers", [low, high, dims @ ..]) => {
                (Generator::Integers(self.formula(low, 0)?, self.formula(high, 0)?), dims)
            }
            _ => return Err(self.refuse(expr, format!("`{name}` with these arguments is not an input"))),
        };
        Ok(Input::Generated(generator, dims.iter().map(|dim| self.formula(dim, 0)).collect::<Result<_, _>>()?))
    }

    fn formula(&mut self, expr: &syn::Expr, depth: usize) -> Result<Formula, Diagnostic> {
        use syn::{BinOp as B, Expr as E};
        if depth > limits::NESTING {
            return Err(self.refuse(expr, format!("an input nests deeper than the limit of {}", limits::NESTING)));
        }
        let depth = depth + 1;
        let unknown = |reader: &Self| reader.refuse(expr, "an input cannot hold this");
        Ok(match expr {
            E::Paren(inner) => self.formula(&inner.expr, depth)?,
            E::Lit(literal) => Formula::Literal(number(&literal.lit).ok_or_else(|| unknown(self))?),
            E::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => {
                Formula::Negated(self.formula(&unary.expr, depth)?.into())
            }
            E::Cast(cast)
                if let syn::Type::Path(ty) = &*cast.ty
                    && let Some(ty) = Type::from_name(&parse::segments(&ty.path).concat()) =>
            {
                Formula::Cast(self.formula(&cast.expr, depth)?.into(), ty)
            }
            E::Binary(binary) => {
                let operator = match binary.op {
                    B::Add(_) => Operator::Add,
                    B::Sub(_) => Operator::Sub,
                    B::Mul(_) => Operator::Mul,
                    B::Div(_) => Operator::Div,
                    B::Rem(_) => Operator::Rem,
                    B::Shl(_) => Operator::Shl,
                    B::Shr(_) => Operator::Shr,
                    _ => return Err(unknown(self)),
                };
                Formula::Binary(
                    operator,
                    [self.formula(&binary.left, depth)?, self.formula(&binary.right, depth)?].into(),
                )
            }
            E::MethodCall(call) if call.method == "len" && call.args.is_empty() => {
                Formula::Len(self.param(&call.receiver)?)
            }
            E::MethodCall(call) if call.args.len() == 1 => {
                let [a, b] = [self.formula(&call.receiver, depth)?, self.formula(&call.args[0], depth)?];
                let binary = |operator, a, b| Formula::Binary(operator, [a, b].into());
                match call.method.to_string().as_str() {
                    "min" => binary(Operator::Min, a, b),
                    "max" => binary(Operator::Max, a, b),
                    "div_ceil" => binary(Operator::DivCeil, a, b),
                    "pow" => binary(Operator::Pow, a, b),
                    _ => return Err(unknown(self)),
                }
            }
            E::Call(call) if word(&call.func).as_deref() == Some("dim") && call.args.len() == 2 => {
                Formula::Dim(self.param(&call.args[0])?, self.formula(&call.args[1], depth)?.into())
            }
            E::Path(_) if word(expr).is_some_and(|name| self.params.contains(&name.as_str())) => {
                Formula::Param(self.param(expr)?)
            }
            E::Path(path) => match (self.constants)(&path.path).or_else(|| standard_constant(&path.path)) {
                Some(value) => Formula::Literal(value),
                None => Formula::Param(self.param(expr)?),
            },
            _ => return Err(unknown(self)),
        })
    }

    fn param(&self, expr: &syn::Expr) -> Result<String, Diagnostic> {
        let name = word(expr).unwrap_or_default();
        if self.params.contains(&name.as_str()) {
            return Ok(name);
        }
        Err(self.refuse(expr, "this is not an earlier parameter").suggest(&name, self.params))
    }
}

fn word(expr: &syn::Expr) -> Option<String> {
    if let syn::Expr::Path(path) = expr { path.path.get_ident().map(parse::name) } else { None }
}

fn number(literal: &syn::Lit) -> Option<Number> {
    Some(match literal {
        syn::Lit::Bool(flag) => Number::Integer(flag.value.into()),
        syn::Lit::Byte(byte) => Number::Integer(byte.value().into()),
        syn::Lit::Int(number) => Number::Integer(number.base10_parse().ok()?),
        syn::Lit::Float(number) => Number::Float(number.base10_parse().ok()?, number.base10_parse().ok()?),
        _ => return None,
    })
}

/// `f32::NAN`, `u32::MAX` and their like.
fn standard_constant(path: &syn::Path) -> Option<Number> {
    let [.., ty, name] = &parse::segments(path)[..] else { return None };
    let ty = Type::from_name(ty)?;
    let greatest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
    Some(match (name.as_str(), ty.is_float()) {
        ("MIN", false) => Number::Integer(ty.bounds().0),
        ("MAX", false) => Number::Integer(ty.bounds().1),
        ("MIN", true) => (-greatest).into(),
        ("MAX", true) => greatest.into(),
        ("NAN", true) => f64::NAN.into(),
        ("INFINITY", true) => f64::INFINITY.into(),
        ("NEG_INFINITY", true) => f64::NEG_INFINITY.into(),
        _ => return None,
    })
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Number::Integer(value) => write!(f, "{value}"),
            Number::Float(value, _) => write!(f, "{value:?}"),
        }
    }
}
