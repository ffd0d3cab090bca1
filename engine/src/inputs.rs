//! Arguments by name, with `#[input]` for the rest.

use crate::error::Error;
use crate::kernel::Kernel;
use crate::tensor::conform::{as_tensor, fit, uniform_type};
use crate::tensor::{DType, Tensor};
use rand::{Rng, SeedableRng};
use squall_compiler::input::{Formula, Generator, Input, Number, Operator};
use squall_compiler::{Layout, Param, Passing, Structure};
use std::collections::BTreeMap;
use std::path::Path;

const FIXED_LENGTH: &str = "only an array that is generated, as by `uniform(n)`, can be given another length";

type FileReader = dyn Fn(&Path) -> Result<Tensor, Error>;

/// Values for a kernel's parameters, by name. A parameter that is not named takes its `#[input]`.
///
/// ```
/// # use squall::{Inputs, Tensor};
/// let mut inputs = Inputs::new();
/// inputs.tensor("x", Tensor::from_slice(&[1.0_f32, 2.0])?).expression("y", "uniform(x.len())");
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Default)]
pub struct Inputs {
    given: BTreeMap<String, Given>,
    lengths: BTreeMap<String, usize>,
    seed: u64,
    read_file: Option<Box<FileReader>>,
}

enum Given {
    Tensor(Tensor),
    Expression(String),
    StandIn(Tensor),
}

impl Inputs {
    /// No parameter named, seed 0, and no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a parameter a tensor.
    pub fn tensor(&mut self, name: &str, tensor: Tensor) -> &mut Self {
        self.given.insert(name.into(), Given::Tensor(tensor));
        self
    }

    /// Gives a parameter a tensor of which only the shape counts, for the `#[input]`s of the others.
    pub fn stand_in(&mut self, name: &str, tensor: Tensor) -> &mut Self {
        self.given.insert(name.into(), Given::StandIn(tensor));
        self
    }

    /// Gives a parameter what an `#[input]` with this text would.
    pub fn expression(&mut self, name: &str, text: &str) -> &mut Self {
        self.given.insert(name.into(), Given::Expression(text.into()));
        self
    }

    /// Replaces the first dimension of a generated array, such as the 100 of `uniform(100, 3)`.
    pub fn length(&mut self, name: &str, length: usize) -> &mut Self {
        self.lengths.insert(name.into(), length);
        self
    }

    /// Seeds the random inputs.
    pub fn seed(&mut self, seed: u64) -> &mut Self {
        self.seed = seed;
        self
    }

    /// Says how to read `file("path")`. Without this, a kernel cannot make Squall read any file.
    pub fn files(&mut self, read: impl Fn(&Path) -> Result<Tensor, Error> + 'static) -> &mut Self {
        self.read_file = Some(Box::new(read));
        self
    }

    /// A tensor for each of the kernel's parameters, in their order and of their types.
    pub fn resolve(&self, kernel: &Kernel) -> Result<Vec<Tensor>, Error> {
        let params = &kernel.entry.params;
        let names: Vec<_> = params.iter().map(|param| param.name.as_str()).collect();
        if let Some(unknown) = self.given.keys().chain(self.lengths.keys()).find(|name| !names.contains(&name.as_str()))
        {
            return Err(Error::Input(format!(
                "`{}` has no parameter `{unknown}`; it takes ({})",
                kernel.name(),
                names.join(", ")
            )));
        }
        let missing = params.iter().filter(|param| param.input.is_none() && !self.given.contains_key(&param.name));
        let missing: Vec<_> = missing.map(|param| format!("`{}: {}`", param.name, param.type_name)).collect();
        if !missing.is_empty() {
            return Err(Error::Input(format!(
                "no value for {}; give one as an argument, or with `#[input(…)]`",
                missing.join(", ")
            )));
        }
        let mut tensors = Vec::new();
        for (position, param) in params.iter().enumerate() {
            let scope = Scope { inputs: self, params, earlier: &tensors, param };
            let tensor = match (self.given.get(&param.name), &param.input) {
                (Some(Given::StandIn(tensor)), _) => {
                    tensors.push(tensor.clone());
                    continue;
                }
                (Some(Given::Tensor(_)), _) if self.lengths.contains_key(&param.name) => refuse(FIXED_LENGTH),
                (Some(Given::Tensor(tensor)), _) => Ok(tensor.clone()),
                (Some(Given::Expression(text)), _) => match Input::parse(text, &names[..position]) {
                    Ok(input) => scope.evaluate(&input, Path::new("")),
                    Err(error) => Err(Error::Input(format!(
                        "cannot read `{text}`: {}; {}",
                        error.message,
                        error.help.unwrap_or_default()
                    ))),
                },
                (None, input) => scope.evaluate(
                    &input.as_ref().expect("checked above").0,
                    Path::new(&kernel.source.file_at(param.span.start).name).parent().unwrap_or(Path::new("")),
                ),
            };
            tensors.push(fit(tensor, param)?);
        }
        Ok(tensors)
    }
}

struct Scope<'s> {
    inputs: &'s Inputs,
    params: &'s [Param],
    earlier: &'s [Tensor],
    param: &'s Param,
}

fn refuse<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Input(message.into()))
}

impl Scope<'_> {
    fn evaluate(&self, input: &Input, directory: &Path) -> Result<Tensor, Error> {
        let layout = &self.param.layout;
        let length = self.inputs.lengths.get(&self.param.name);
        match (input, uniform_type(layout)) {
            _ if length.is_some() && !matches!(input, Input::Generated(..)) => refuse(FIXED_LENGTH),
            (Input::Number(_), _) if self.param.passing != Passing::Value => {
                refuse("it takes an array, but one number is given; write a list, or `zeros(n)`")
            }
            (Input::ZerosLike(position), _) => {
                let like = &self.earlier[*position];
                Tensor::zeros(like.dtype(), like.shape())
            }
            (Input::File(path), _) => match &self.inputs.read_file {
                Some(read) => read(&directory.join(path)),
                None => refuse(format!("files cannot be read here, so give a tensor in place of {path:?}")),
            },
            (Input::Generated(generator, dims), dtype) => {
                let mut shape = dims.iter().map(|dim| self.length(dim)).collect::<Result<Vec<_>, _>>()?;
                shape.iter_mut().zip(length).for_each(|(first, length)| *first = *length);
                // `zeros(n)` of `[f32; 3]` can only mean `n` elements.
                let trailing = as_tensor(layout).1;
                let is_count = shape.len() == 1 && self.param.passing != Passing::Value;
                match dtype {
                    Some(dtype) if is_count => self.generate(generator, dtype, &[shape, trailing].concat()),
                    Some(dtype) => self.generate(generator, dtype, &shape),
                    None if *generator == Generator::Zeros => Tensor::of_elements(layout, &shape),
                    None => refuse("its fields have several types, so it takes `zeros(n)` or a list of tuples"),
                }
            }
            (_, Some(dtype)) => self.literal(input, dtype),
            (_, None) => {
                let is_value = self.param.passing == Passing::Value;
                let count = if is_value { Vec::new() } else { vec![self.count(input)?] };
                let mut tensor = Tensor::of_elements(layout, &count)?;
                let whole = count.first().map_or(layout.clone(), |count| Layout::array(layout.clone(), *count as u32));
                self.fill_record(input, &whole, tensor.bytes_mut()?)?;
                Ok(tensor)
            }
        }
    }

    fn count(&self, input: &Input) -> Result<usize, Error> {
        match input {
            Input::List(items) => Ok(items.len()),
            Input::Repeat(_, length) => self.length(length),
            _ => refuse("a list is needed here"),
        }
    }

    fn literal(&self, input: &Input, dtype: DType) -> Result<Tensor, Error> {
        let (items, count) = match input {
            Input::Number(formula) => {
                return self.value(formula, dtype).and_then(|number| Tensor::from_numbers(dtype, &[], |_| number));
            }
            Input::List(items) => (&items[..], items.len()),
            Input::Repeat(item, length) => (std::slice::from_ref(&**item), self.length(length)?),
            _ => return refuse("a list holds only numbers and lists"),
        };
        let rows = items.iter().map(|item| self.literal(item, dtype)).collect::<Result<Vec<_>, _>>()?;
        let shape = rows.first().map_or(&[][..], |row| row.shape());
        if rows.iter().any(|row| **row.shape() != *shape) {
            return refuse("the rows of the list differ in length");
        }
        let mut tensor = Tensor::zeros(dtype, &[&[count], shape].concat())?;
        let size = rows.first().map_or(0, |row| row.bytes().len());
        tensor
            .bytes_mut()?
            .chunks_exact_mut(size.max(1))
            .zip(rows.iter().cycle())
            .for_each(|(to, row)| to.copy_from_slice(row.bytes()));
        Ok(tensor)
    }

    fn fill_record(&self, input: &Input, layout: &Layout, bytes: &mut [u8]) -> Result<(), Error> {
        let wanted = match &layout.structure {
            Structure::Array(_, length) => *length as usize,
            Structure::Fields(fields) => fields.len(),
            _ => {
                let number = self.literal(input, DType::of(layout))?;
                if !number.shape().is_empty() {
                    return refuse("a number is needed here");
                }
                bytes[..layout.size as usize].copy_from_slice(number.bytes());
                return Ok(());
            }
        };
        if self.count(input)? != wanted {
            return refuse(format!("a list of {wanted} is needed here"));
        }
        (0..wanted).try_for_each(|position| {
            let (offset, part) = layout.part(position);
            let item = match input {
                Input::List(items) => &items[position],
                Input::Repeat(item, _) => item,
                _ => input,
            };
            self.fill_record(item, part, &mut bytes[offset as usize..])
        })
    }

    fn generate(&self, generator: &Generator, dtype: DType, shape: &[usize]) -> Result<Tensor, Error> {
        let mut random =
            rand_pcg::Pcg64::seed_from_u64(self.inputs.seed.wrapping_mul(1 << 16) ^ self.earlier.len() as u64);
        match generator {
            Generator::Zeros => Tensor::zeros(dtype, shape),
            Generator::Full(value) => {
                self.value(value, dtype).and_then(|value| Tensor::from_numbers(dtype, shape, |_| value))
            }
            Generator::Arange => Tensor::from_numbers(dtype, shape, |index| Number::Integer(index as i128)),
            Generator::Uniform | Generator::Normal if !dtype.is_float() => refuse(format!(
                "`uniform` and `normal` make fractions; for `{dtype}`, write `integers(low, high, dims…)`"
            )),
            Generator::Uniform => {
                // No more digits than the type has, so that nothing rounds up to one.
                let digits = [11, 24, 53][dtype.size().ilog2() as usize - 1];
                Tensor::from_numbers(dtype, shape, |_| {
                    ((random.random::<u64>() >> (64 - digits)) as f64 / (1_u64 << digits) as f64).into()
                })
            }
            Generator::Normal => {
                Tensor::from_numbers(dtype, shape, |_| random.sample::<f64, _>(rand_distr::StandardNormal).into())
            }
            Generator::Integers(low, high) => match self.integer(low)?..self.integer(high)? {
                range if range.is_empty() => {
                    refuse(format!("there are no integers from {} up to {}", range.start, range.end))
                }
                range => Tensor::from_numbers(dtype, shape, |_| Number::Integer(random.random_range(range.clone()))),
            },
        }
    }

    /// Rust would not take `1 / 2` for a float, and whoever writes it does not mean 0.
    fn value(&self, formula: &Formula, dtype: DType) -> Result<Number, Error> {
        let mut pending = Vec::from_iter(dtype.is_float().then_some(formula));
        while let Some(part) = pending.pop() {
            match part {
                Formula::Negated(inner) => pending.push(inner),
                Formula::Binary(operator, operands) => {
                    if *operator == Operator::Div
                        && let (Number::Integer(a), Number::Integer(b)) =
                            (self.number(&operands[0])?, self.number(&operands[1])?)
                        && a.checked_rem(b).is_some_and(|rest| rest != 0)
                    {
                        return refuse(format!("{a} / {b} divides integers; for the fraction, write `{a} / {b}.0`"));
                    }
                    pending.extend(&**operands);
                }
                _ => {}
            }
        }
        self.number(formula)
    }

    fn integer(&self, formula: &Formula) -> Result<i128, Error> {
        match self.number(formula)? {
            Number::Integer(value) => Ok(value),
            fraction => refuse(format!("an integer is needed, not {fraction}")),
        }
    }

    fn length(&self, formula: &Formula) -> Result<usize, Error> {
        let value = self.integer(formula)?;
        usize::try_from(value).or_else(|_| refuse(format!("{value} cannot be a length")))
    }

    fn named(&self, name: &str) -> (&Param, &Tensor) {
        self.params.iter().zip(self.earlier).rfind(|(param, _)| param.name == name).expect("the parser knows the names")
    }

    fn number(&self, formula: &Formula) -> Result<Number, Error> {
        Ok(match formula {
            Formula::Literal(number) => *number,
            Formula::Param(name) => match self.named(name) {
                (param, tensor) if param.passing == Passing::Value && tensor.len() == 1 => tensor.number(0),
                _ => return refuse(format!("`{name}` is not a number; its length is `{name}.len()`")),
            },
            Formula::Len(name) => Number::Integer(match self.named(name) {
                (
                    Param {
                        passing: Passing::Value,
                        layout: Layout { structure: Structure::Array(_, length), .. },
                        ..
                    },
                    _,
                ) => (*length).into(),
                (param, tensor) => (tensor.bytes().len() / param.layout.size as usize) as i128,
            }),
            Formula::Dim(name, axis) => match (self.named(name).1.shape(), self.length(axis)?) {
                (shape, axis) if axis < shape.len() => Number::Integer(shape[axis] as i128),
                (shape, axis) => return refuse(format!("`{name}` has the shape {shape:?}, with no axis {axis}")),
            },
            Formula::Negated(inner) => match self.number(inner)? {
                Number::Integer(value) => Number::Integer(value.saturating_neg()),
                Number::Float(double, single) => Number::Float(-double, -single),
            },
            Formula::Cast(inner, ty) => match self.number(inner)? {
                number if ty.is_float() => Number::of(*ty, ty.round(number.to_f64())),
                Number::Integer(value) => Number::of(*ty, ty.wrap(value)),
                Number::Float(value, _) => Number::Integer((value as i128).clamp(ty.bounds().0, ty.bounds().1)),
            },
            Formula::Binary(operator, operands) => {
                let a = self.number(&operands[0])?;
                let b = self.number(&operands[1])?;
                return apply(*operator, a, b)
                    .map_or_else(|| refuse(format!("cannot compute {operator:?}({a}, {b})")), Ok);
            }
        })
    }
}

fn apply(operator: Operator, a: Number, b: Number) -> Option<Number> {
    use Operator::*;
    if let (Number::Integer(a), Number::Integer(b)) = (a, b) {
        return Some(Number::Integer(match operator {
            Add => a.checked_add(b)?,
            Sub => a.checked_sub(b)?,
            Mul => a.checked_mul(b)?,
            Div => a.checked_div(b)?,
            Rem => a.checked_rem(b)?,
            Shl => a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?)?,
            Shr => a.checked_shr(b.try_into().ok()?)?,
            Min => a.min(b),
            Max => a.max(b),
            DivCeil => a.checked_div(b)? + i128::from(a % b > 0),
            Pow => a.checked_pow(b.try_into().ok()?)?,
        }));
    }
    let a = a.to_f64();
    let b = b.to_f64();
    Some(Number::from(match operator {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        Rem => a % b,
        Min => a.min(b),
        Max => a.max(b),
        Shl | Shr | DivCeil | Pow => return None,
    }))
}
