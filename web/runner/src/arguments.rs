//! From what a document gives the entry's parameters to the arguments of a job.

use crate::document::{Attachment, Work};
use crate::job::Job;
use crate::sources::has_word;
use crate::wire::Array;
use serde::{Deserialize, Serialize};
use squall::{ElementType, Item, Kernel, Tensor};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    /// The text of its `#[input]`, which is empty if it has none.
    pub default: String,
    pub is_array: bool,
    pub is_output: bool,
    /// How many numbers one element has.
    pub numbers: usize,
    /// For each dimension of a generated `#[input]`, the parameter that it is, if it is just one.
    pub dimensions: Vec<Option<String>>,
    /// Whether a sweep can vary it: an integer, or an array whose length no other parameter sets.
    pub is_size: bool,
    /// Whether an array's `#[input]` depends on it, or it is an array.
    pub sizes_data: bool,
}

/// Why a run would not use what the page shows.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("The file for `{parameter}` cannot be used; replace or remove it. {cause}")]
    Unreadable { parameter: String, cause: String },
    #[error("The weights of {0} are not in this browser. Load that model's files again.")]
    NoWeights(String),
    #[error("The model takes the shape [{wanted}] for `{parameter}`, and {file} has {given:?}.{advice}")]
    ModelShape { parameter: String, file: String, wanted: String, given: Vec<usize>, advice: &'static str },
    #[error("`{size}` would be {} for {}, and {value} for {file}.", .earlier.value, .earlier.file)]
    Conflict { size: String, earlier: Derived, file: String, value: usize },
    #[error(
        "The `#[input]` of `{parameter}` is `{default}`, and no value of `{size}` fits that to {file}, whose shape is \
         {given:?}. Give each axis a parameter of its own, or type a value for `{size}`."
    )]
    Dimensions { parameter: String, default: String, size: String, file: String, given: Vec<usize> },
}

/// An integer parameter that is a dimension in an array's `#[input]`, and so follows the file which that array is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Derived {
    pub parameter: String,
    pub value: usize,
    pub file: String,
}

/// The numbers of a file, or why it has none.
pub type Read<'r> = &'r dyn Fn(&Attachment) -> Result<Array, String>;

/// How many numbers a tensor has for each element. A record's are its bytes.
pub(crate) fn numbers_in(ElementType { item, shape, .. }: &ElementType) -> usize {
    let in_item = if let Item::Record { size, .. } = item { *size } else { 1 };
    (in_item * shape.iter().product::<usize>()).max(1)
}

impl Parameter {
    pub fn all(kernel: &Kernel) -> Vec<Self> {
        let mentions = |user: &squall::Parameter, used: &squall::Parameter| {
            has_word(user.default_input().unwrap_or_default(), used.name())
        };
        let describe = |own: squall::Parameter| {
            let is_integer =
                own.type_name().strip_prefix(['u', 'i']).is_some_and(|bits| ["32", "64", "size"].contains(&bits));
            Self {
                name: own.name().into(),
                type_name: own.type_name().into(),
                default: own.default_input().unwrap_or_default().into(),
                is_array: own.is_slice(),
                is_output: own.is_output(),
                numbers: numbers_in(&own.element_type()),
                dimensions: own.dimension_names().into_iter().map(|name| name.map(Into::into)).collect(),
                is_size: (is_integer || own.is_generated()) && !kernel.parameters().any(|other| mentions(&own, &other)),
                sizes_data: own.is_generated() || kernel.parameters().any(|other| mentions(&other, &own)),
            }
        };
        kernel.parameters().map(describe).collect()
    }

    /// What was typed for it, unless its `#[input]` has been changed since.
    pub fn typed<'w>(&self, work: &'w Work) -> Option<&'w str> {
        work.arguments.get(&self.name)?.values.iter().find(|value| value.is_for(self)).map(|value| value.text.as_str())
    }

    /// What a sweep of it varies.
    pub fn size_name(&self) -> String {
        format!("{}{}", self.name, if self.is_array { ".len()" } else { "" })
    }

    /// A colour picture given to a flat array would pass as one three times as wide.
    pub fn usual_conversion(&self) -> &'static str {
        match self.numbers {
            3 => "rgb",
            4 => "rgba",
            _ if self.dimensions.len() == 3 && self.default.ends_with(" 3)") => "rgb",
            _ => "grey",
        }
    }

    /// What each dimension of its `#[input]` would have to be, to make a tensor of this shape.
    fn lengths_in(&self, tensor: &Tensor) -> Option<Vec<usize>> {
        let shape = tensor.shape();
        match shape.split_at_checked(self.dimensions.len()) {
            _ if self.dimensions.len() == 1 => Some(vec![tensor.len() / self.numbers]),
            Some((lengths, rest)) if [1, self.numbers].contains(&rest.iter().product()) => Some(lengths.into()),
            _ => None,
        }
    }
}

/// The same numbers with their axes in another order would run, and give nonsense.
fn for_model(tensor: &Tensor, wanted: &[Option<usize>]) -> Option<Tensor> {
    let given = &tensor.shape()[..];
    let least: Vec<_> = wanted.iter().map(|length| length.unwrap_or(1)).collect();
    let long_axes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|length| *length != 1));
    // A file may lack axes of length 1, such as that of a batch of one, or of a single column.
    let ones = vec![1; wanted.len().saturating_sub(given.len())];
    let squeezed = (long_axes(given) == long_axes(&least)).then_some(least);
    let fits = |shape: &Vec<usize>| {
        shape.len() == wanted.len()
            && wanted.iter().zip(shape).all(|(wanted, own)| wanted.is_none_or(|wanted| wanted == *own))
    };
    let shapes = [[&ones, given].concat(), [given, &ones].concat()];
    let shape = shapes.into_iter().chain(squeezed.filter(|_| given.len() != wanted.len())).find(fits)?;
    tensor.reshape(&shape).ok()
}

/// The numbers of a parameter's file, as a run takes them. `None` if it has no file.
pub fn array_for(work: &Work, parameter: &str, read: Read) -> Option<Result<Array, Obstacle>> {
    let argument = work.arguments.get(parameter)?;
    let file = argument.file.as_ref()?;
    Some(match (read(file), &argument.shape) {
        (Err(_), _) if file.is_weights => Err(Obstacle::NoWeights(file.shown_name().into())),
        (Err(cause), _) => Err(Obstacle::Unreadable { parameter: parameter.into(), cause }),
        (Ok(array), None) => Ok(array),
        (Ok(Array(tensor)), Some(wanted)) => for_model(&tensor, wanted).map(Array).ok_or_else(|| {
            let axis = |length: &Option<usize>| length.map_or("any".into(), |length| length.to_string());
            let wanted = wanted.iter().map(axis).collect::<Vec<_>>().join(", ");
            let given = tensor.shape().to_vec();
            let advice = match file.is_image() {
                true => " The example “Preparing a photograph” scales one and makes planes of it, to save as .npy.",
                false => "",
            };
            Obstacle::ModelShape { parameter: parameter.into(), file: file.name.clone(), wanted, given, advice }
        }),
    })
}

/// Without these, a photograph for `uniform(size, size)` would be cut into rows of the example's size.
pub fn derived(work: &Work, parameters: &[Parameter], read: Read) -> Result<Vec<Derived>, Obstacle> {
    let is_free = |name: &String| {
        parameters
            .iter()
            .any(|own| own.name == *name && own.is_size && own.typed(work).is_none() && work.file_for(name).is_none())
    };
    let mut found: Vec<Derived> = Vec::new();
    for array in parameters {
        let Some((file, Ok(Array(tensor)))) = work.file_for(&array.name).zip(array_for(work, &array.name, read)) else {
            continue;
        };
        let lengths = array.lengths_in(&tensor);
        for (axis, size) in array.dimensions.iter().enumerate() {
            let Some(size) = size.as_ref().filter(|size| is_free(size)) else { continue };
            let earlier = found.iter().find(|known| known.parameter == *size).cloned();
            match (lengths.as_ref().map(|lengths| lengths[axis]), earlier) {
                (Some(value), None) => found.push(Derived { parameter: size.clone(), value, file: file.name.clone() }),
                (Some(value), Some(earlier)) if earlier.value == value => {}
                (Some(value), Some(earlier)) if earlier.file != file.name => {
                    return Err(Obstacle::Conflict { size: size.clone(), earlier, file: file.name.clone(), value });
                }
                _ => {
                    return Err(Obstacle::Dimensions {
                        parameter: array.name.clone(),
                        default: array.default.clone(),
                        size: size.clone(),
                        file: file.name.clone(),
                        given: tensor.shape().to_vec(),
                    });
                }
            }
        }
    }
    Ok(found)
}

pub fn job(work: &Work, parameters: &[Parameter], read: Read) -> Result<Job, Obstacle> {
    let mut job = Job { sources: work.sources.clone(), entry: work.entry.clone(), exact: work.exact, ..Job::default() };
    for parameter in parameters {
        let name = parameter.name.clone();
        if let Some(array) = array_for(work, &name, read) {
            job.arrays.insert(name, array?);
        } else if let Some(text) = parameter.typed(work) {
            job.expressions.insert(name, text.into());
        }
    }
    for Derived { parameter, value, .. } in derived(work, parameters, read)? {
        job.expressions.insert(parameter, value.to_string());
    }
    Ok(job)
}
