//! A graph as a kernel file, for people to read and to change. The lengths of free axes come from the inputs.

use crate::dim::{Dim, Monomial};
use crate::graph::{Condition, Graph, Input, Relation, Rule};
use crate::schedule::{Allocation, Passed, Schedule, Step};
use crate::{Outcome, refuse};
use squall::internal::scripts::{Closure, Passing, Primitive, Procedure, Term, Type};
use squall::{DType, Tensor};
use std::collections::{HashMap, HashSet};

pub struct Listing {
    pub source: String,
    /// Those that take data, by their names in the source.
    pub parameters: Vec<(String, Parameter)>,
}

pub enum Parameter {
    /// With `None` for an axis of any length.
    Input(Vec<Option<usize>>),
    Weights(Tensor),
}

struct Printer<'p> {
    schedule: &'p Schedule,
    names: HashSet<String>,
    arrays: HashMap<usize, String>,
    /// The arrays that are `Vec`s.
    temporaries: HashSet<usize>,
    /// Each symbol as an `i64`.
    symbols: HashMap<usize, String>,
    /// Each symbol as an `#[input]` can work it out.
    defaults: HashMap<usize, String>,
    declarations: Vec<String>,
    parameters: Vec<(String, Parameter)>,
    body: Vec<String>,
}

impl Graph {
    /// The inputs are the first arguments, and the results, which have these names, the rest.
    pub fn listing(&self, results: &[String]) -> Outcome<Listing> {
        let schedule = Schedule::of(self, &vec![true; self.inputs.len() + results.len()]);
        let mut printer = Printer {
            schedule: &schedule,
            names: ["ops", "model"].map(String::from).into(),
            arrays: HashMap::new(),
            temporaries: HashSet::new(),
            symbols: HashMap::new(),
            defaults: HashMap::new(),
            declarations: Vec::new(),
            parameters: Vec::new(),
            body: Vec::new(),
        };
        schedule.inputs.iter().try_for_each(|input| printer.input(input))?;
        schedule.prelude.iter().try_for_each(|step| printer.step(step))?;
        for ((argument, value), name) in self.outputs.iter().zip(results) {
            let name = printer.identifier(name);
            let shape = self
                .shape(*value)
                .iter()
                .map(|length| polynomial(length, &printer.defaults))
                .collect::<Outcome<Vec<_>>>()?;
            let shape = if shape.is_empty() { "1".into() } else { shape.join(", ") };
            printer.declarations.push(format!("#[input(zeros({shape}))] {name}: &mut [{}],", self.dtype(*value)));
            printer.arrays.insert(*argument, name);
        }
        schedule.set_up.iter().chain(&schedule.steps).try_for_each(|step| printer.step(step))?;
        let indented = |lines: &[String]| {
            lines.iter().map(|line| format!("    {}\n", line.replace('\n', "\n    "))).collect::<String>()
        };
        let (declarations, body) = (indented(&printer.declarations), indented(&printer.body));
        let source = format!(
            "use squall::ops::{{self, *}};\nuse squall::prelude::*;\n\n#[graph]\npub fn model(\n{declarations}) {{\n{body}}}\n"
        );
        Ok(Listing { source, parameters: printer.parameters })
    }
}

fn depends_on_data<T>() -> Outcome<T> {
    refuse(
        "it has shapes, branches or loops that depend on data, which a kernel file cannot show; use `squall run` for it",
    )
}

fn polynomial(dim: &Dim, symbols: &HashMap<usize, String>) -> Outcome<String> {
    let monomial = |Monomial { symbols: factors, coefficient }: &Monomial| {
        let number = (*coefficient != 1 || factors.is_empty()).then(|| Some(coefficient.to_string()));
        let factors = factors.iter().map(|symbol| symbols.get(&symbol.number).cloned()).chain(number);
        factors.collect::<Option<Vec<_>>>().map(|factors| factors.join(" * "))
    };
    match dim.monomials().iter().map(monomial).collect::<Option<Vec<_>>>() {
        Some(terms) if terms.is_empty() => Ok("0".into()),
        Some(terms) => Ok(terms.join(" + ")),
        None => depends_on_data(),
    }
}

fn number(primitive: Primitive, bits: u64) -> String {
    match primitive {
        Primitive::Half => format!("f16::from_bits({bits:#x})"),
        Primitive::Scalar(Type::Bool) => (bits != 0).to_string(),
        Primitive::Scalar(ty) => match ty.show(bits).as_str() {
            "NaN" => format!("{}::NAN", ty.name()),
            "inf" => format!("{}::INFINITY", ty.name()),
            "-inf" => format!("{}::NEG_INFINITY", ty.name()),
            digits if ty == Type::Usize => digits.into(),
            digits => format!("{digits}_{}", ty.name()),
        },
    }
}

impl Printer<'_> {
    /// A new one, as near to a model's name as Rust allows.
    fn identifier(&mut self, name: &str) -> String {
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let plain = words.join("_").to_lowercase();
        let plain = &plain[plain.len().saturating_sub(48)..];
        // The closures call their own variables `i0`, `v0` and so on.
        let is_local = plain.strip_prefix(['i', 'v']).is_some_and(|rest| rest.parse::<usize>().is_ok());
        let plain =
            if syn::parse_str::<syn::Ident>(plain).is_ok() && !is_local { plain.into() } else { format!("t_{plain}") };
        let numbered = (self.names.len()..).map(|number| format!("{plain}_{number}"));
        [plain.clone()].into_iter().chain(numbered).find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    fn input(&mut self, Input { argument, name, dtype, shape, symbols, .. }: &Input) -> Outcome<()> {
        let name = self.identifier(name);
        // An axis that an earlier input has too is as long as it is there.
        let usual = |length: &Dim| polynomial(length, &self.defaults).unwrap_or("1".into());
        let lengths = if shape.is_empty() { "1".into() } else { Vec::from_iter(shape.iter().map(usual)).join(", ") };
        let generator = if dtype.is_float() { "uniform" } else { "zeros" };
        self.declarations.push(format!("#[input({generator}({lengths}))] {name}: &[{dtype}],"));
        for (axis, own) in shape.iter().enumerate().filter(|(_, own)| own.constant().is_none()) {
            let length = self.identifier(&format!("{name}_axis{axis}"));
            self.declarations.push(format!("#[input(dim({name}, {axis}))] {length}: i64,"));
            if let Some(symbol) = symbols[axis] {
                self.defaults.insert(symbol.number, length.clone());
                self.symbols.insert(symbol.number, length);
            } else {
                let earlier = self.integer(own)?;
                let message = format!("axis {axis} of `{name}` must be as long as `{earlier}`");
                self.body.push(format!("assert_eq!({length}, {earlier}, {message:?});"));
            }
        }
        let message = format!("`{name}` does not have the shape that the model takes");
        self.body.push(format!("assert_eq!({name}.len(), {}, {message:?});", self.length(&Dim::product(shape))?));
        self.arrays.insert(*argument, name.clone());
        let fixed = shape.iter().map(|length| length.constant().map(|length| length as usize)).collect();
        self.parameters.push((name, Parameter::Input(fixed)));
        Ok(())
    }

    fn integer(&self, dim: &Dim) -> Outcome<String> {
        let text = polynomial(dim, &self.symbols)?;
        Ok(match dim.constant() {
            Some(number) => format!("{number}_i64"),
            None if dim.as_symbol().is_some() => text,
            None => format!("({text})"),
        })
    }

    fn length(&self, dim: &Dim) -> Outcome<String> {
        Ok(dim.constant().map_or(format!("{} as usize", self.integer(dim)?), |length| length.to_string()))
    }

    fn step(&mut self, step: &Step) -> Outcome<()> {
        let line = match step {
            Step::Define { symbol, rule, .. } => {
                let (Rule::Least(a, b) | Rule::Greatest(a, b) | Rule::Quotient(a, b) | Rule::Broadcast(a, b)) = rule
                else {
                    return depends_on_data();
                };
                let [first, second] = [a, b].map(|dim| polynomial(dim, &self.defaults));
                let (a, b, name) = (self.integer(a)?, self.integer(b)?, self.identifier("length"));
                let (value, default) = match rule {
                    Rule::Least(..) => (format!("{a}.min({b})"), format!("({}).min({})", first?, second?)),
                    Rule::Greatest(..) => (format!("{a}.max({b})"), format!("({}).max({})", first?, second?)),
                    Rule::Quotient(..) => {
                        (format!("{a}.checked_div({b}).unwrap_or(0)"), format!("(({}) / ({}))", first?, second?))
                    }
                    _ => (format!("if {a} == 1 {{ {b} }} else {{ {a} }}"), format!("({}).max({})", first?, second?)),
                };
                self.defaults.insert(symbol.number, default);
                self.symbols.insert(symbol.number, name.clone());
                format!("let {name} = {value};")
            }
            Step::Require { condition: Condition { left, relation, right, .. }, place } => {
                let (a, b) = (self.integer(left)?, self.integer(right)?);
                let test = match relation {
                    Relation::Equal => format!("{a} == {b}"),
                    Relation::Differs => format!("{a} != {b}"),
                    Relation::AtMost => format!("{a} <= {b}"),
                    Relation::Broadcasts => format!("{a} == {b} || {a} == 1"),
                };
                let message = format!("{}: the lengths {{}} and {{}} do not fit", place.replace(['{', '}'], ""));
                format!("assert!({test}, {message:?}, {a}, {b});")
            }
            Step::Upload { array, tensor, name } => {
                let name = self.identifier(name);
                self.declarations.push(format!("#[once] {name}: &[{}],", tensor.dtype()));
                self.arrays.insert(*array, name.clone());
                self.parameters.push((name, Parameter::Weights(tensor.clone())));
                return Ok(());
            }
            Step::Allocate(Allocation { array, dtype, shape, name }) => {
                let count = self.length(&Dim::product(shape))?;
                match self.arrays.get(array) {
                    Some(_) if self.temporaries.contains(array) => return Ok(()),
                    Some(name) => format!("assert_eq!({name}.len(), {count});"),
                    None => {
                        let (name, zero) = (self.identifier(name), number(DType::primitive(*dtype), 0));
                        self.temporaries.insert(*array);
                        self.arrays.insert(*array, name.clone());
                        format!("let mut {name} = vec![{zero}; {count}];")
                    }
                }
            }
            Step::Call { procedure, passed, .. } => self.call(&self.schedule.procedures[*procedure], passed)?,
            Step::Release(_) => return Ok(()),
            Step::Assign(_) | Step::Swap(..) | Step::If { .. } | Step::Loop { .. } => return depends_on_data(),
        };
        self.body.push(line);
        Ok(())
    }

    fn call(&self, Procedure { params, function, args, .. }: &Procedure, passed: &[Passed]) -> Outcome<String> {
        let mut texts = Vec::new();
        for (param, passed) in params.iter().zip(passed) {
            texts.push(match passed {
                Passed::Size(size) if param.primitive == Primitive::INDEX => format!("({})", self.length(size)?),
                Passed::Size(integer) => self.integer(integer)?,
                Passed::Array(array) if !self.temporaries.contains(array) => self.arrays[array].clone(),
                Passed::Array(array) if param.passing == Passing::MutSlice => format!("&mut {}", self.arrays[array]),
                Passed::Array(array) => format!("&{}", self.arrays[array]),
            });
        }
        let args: Vec<_> = args.iter().map(|arg| Scope { parameters: &texts, locals: Vec::new() }.term(arg)).collect();
        Ok(format!("ops::{function}({});", args.join(", ")))
    }
}

/// The text of what terms refer to.
struct Scope<'s> {
    parameters: &'s [String],
    locals: Vec<String>,
}

impl Scope<'_> {
    fn term(&self, term: &Term) -> String {
        match term {
            Term::Parameter(position) => self.parameters[*position].clone(),
            Term::Local(position) => self.locals[*position].clone(),
            Term::Number(primitive, bits) => number(*primitive, *bits),
            Term::Variant(name) => (*name).into(),
            Term::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|item| self.term(item))).join(", ")),
            Term::Struct(name, fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(field, value)| format!("{field}: {}", self.term(value))).collect();
                format!("{name} {{ {} }}", fields.join(", "))
            }
            Term::Closure(closure) => Scope { parameters: self.parameters, locals: Vec::new() }.closure(closure),
        }
    }

    fn closure(mut self, Closure { params, steps, result, .. }: &Closure) -> String {
        self.locals.extend((0..params.len()).map(|position| format!("i{position}")));
        let head: Vec<_> = params.iter().zip(&self.locals).map(|(ty, name)| format!("{name}: {}", ty.name())).collect();
        let mut lines = String::new();
        for step in steps {
            let args: Vec<_> = step.args.iter().map(|arg| self.term(arg)).collect();
            let operator = [("add", '+'), ("sub", '-'), ("mul", '*'), ("div", '/'), ("rem", '%')]
                .into_iter()
                .find(|(name, _)| *name == step.function);
            let text = match operator {
                Some((_, operator)) => format!("{} {operator} {}", args[0], args[1]),
                None if step.function == "load" => format!("{}[{}]", args[0].trim_start_matches('&'), args[1]),
                None => format!("scalar::{}({})", step.function, args.join(", ")),
            };
            // An address reads best in one piece.
            if step.result_type == Primitive::INDEX && operator.is_some() {
                self.locals.push(format!("({text})"));
            } else {
                self.locals.push(format!("v{}", self.locals.len()));
                lines +=
                    &format!("\n    let {}: {} = {text};", self.locals[self.locals.len() - 1], step.result_type.name());
            }
        }
        format!("|{}| {{{lines}\n    {}\n}}", head.join(", "), self.term(result))
    }
}
