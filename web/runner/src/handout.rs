//! Which parameters the files that come in together are for.

use crate::arguments::Parameter;
use crate::document::{Attachment, Work};

/// A data file that has come in.
pub struct Arrival {
    pub name: String,
    /// The names of an archive's tensors.
    pub tensors: Vec<String>,
}

/// Where one file goes, which may be nowhere.
pub struct Destination<'p> {
    /// Each with the archive's tensor for it, if it has one.
    pub parameters: Vec<(&'p Parameter, Option<String>)>,
    /// Whether nothing but their order led there, which the user should be told.
    pub is_guessed: bool,
}

/// The parameter of that name, or else the only one that is spelt like it, as `mask_in` is like a model's `Mask-In`.
fn named<'p>(name: &str, parameters: &[&'p Parameter]) -> Option<&'p Parameter> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut alike = parameters.iter().filter(|own| own.is_array && letters(&own.name) == letters(name));
    parameters.iter().find(|own| own.name == name).or(alike.next().filter(|_| alike.next().is_none())).copied()
}

/// Those that a file may go to without being aimed there: no weights, and no results that start blank.
fn takers<'p>(parameters: &'p [Parameter], work: &Work) -> Vec<&'p Parameter> {
    let is_model_input =
        |own: &&Parameter| work.arguments.get(&own.name).is_some_and(|argument| argument.shape.is_some());
    let is_blank_result = |own: &Parameter| own.is_output && own.default.starts_with("zeros");
    let has_input_array = parameters.iter().any(|own| own.is_array && !is_blank_result(own));
    match work.is_model() {
        true => parameters.iter().filter(is_model_input).collect(),
        false => parameters.iter().filter(|own| !has_input_array || !is_blank_result(own)).collect(),
    }
}

impl Arrival {
    fn by_name<'p>(&self, takers: &[&'p Parameter], work: &Work) -> Vec<(&'p Parameter, Option<String>)> {
        let for_tensor = |tensor: &String| {
            // An exact name goes first.
            let own = named(tensor, takers).filter(|own| own.name == *tensor || !self.tensors.contains(&own.name))?;
            Some((own, Some(tensor.clone())))
        };
        let tensors: Vec<_> = self.tensors.iter().filter_map(for_tensor).collect();
        if !tensors.is_empty() {
            return tensors;
        }
        let has_it = |own: &&Parameter| work.file_for(&own.name).is_some_and(|file| file.name == self.name);
        let mut whole: Vec<_> = takers.iter().copied().filter(has_it).collect();
        if whole.is_empty() {
            let stem = self.name.rsplit_once('.').map_or("", |(stem, _)| stem);
            whole.extend(named(stem, takers).filter(|own| own.is_array));
        }
        whole.into_iter().map(|own| (own, None)).collect()
    }

    /// The tensors that no parameter takes, of an archive that was handed out by their names.
    pub fn left_over(&self, destination: &Destination) -> Vec<&str> {
        let taken: Vec<_> = destination.parameters.iter().filter_map(|(_, tensor)| tensor.as_ref()).collect();
        self.tensors.iter().filter(|own| !taken.is_empty() && !taken.contains(own)).map(String::as_str).collect()
    }

    /// `id` is that of its contents.
    pub fn attach(&self, id: &str, destination: &Destination, parameters: &[Parameter], work: &mut Work) {
        let ending = |name: &str| name.rsplit('.').next().map(str::to_lowercase);
        for (parameter, tensor) in &destination.parameters {
            let mut file =
                Attachment { id: id.into(), name: self.name.clone(), part: String::new(), is_weights: false };
            // The next table of a series is read as the last one was.
            let earlier = work.file_for(&parameter.name).filter(|old| ending(&old.name) == ending(&self.name));
            file.part = match (tensor, earlier) {
                (Some(tensor), _) => tensor.clone(),
                (None, Some(earlier)) if self.tensors.is_empty() || self.tensors.contains(&earlier.part) => {
                    earlier.part.clone()
                }
                _ if file.is_image() => parameter.usual_conversion().into(),
                _ => String::new(),
            };
            work.argument(&parameter.name).file = Some(file);
            // These were typed for other data, and now follow the file.
            for size in parameters.iter().filter(|own| parameter.dimensions.contains(&Some(own.name.clone()))) {
                work.set_value(size, None);
            }
        }
    }
}

/// A file goes where it was aimed; or else to the parameters that its tensors are named for, that have a file of its name,
/// or that it is named for; or else to the next array that takes data, first to those with no file yet.
pub fn destinations<'p>(
    arrivals: &[Arrival],
    aimed_at: Option<&str>,
    parameters: &'p [Parameter],
    work: &Work,
) -> Vec<Destination<'p>> {
    if let ([arrival], Some(aimed_at)) = (arrivals, parameters.iter().find(|own| Some(own.name.as_str()) == aimed_at)) {
        let tensor = arrival.by_name(&[aimed_at], work).pop().and_then(|(_, tensor)| tensor);
        return vec![Destination { parameters: vec![(aimed_at, tensor)], is_guessed: false }];
    }
    let mut arrays = takers(parameters, work);
    let by_name: Vec<_> = arrivals.iter().map(|arrival| arrival.by_name(&arrays, work)).collect();
    arrays.retain(|own| own.is_array && by_name.iter().flatten().all(|(taken, _)| taken != own));
    let (empty, filled): (Vec<_>, Vec<_>) = arrays.into_iter().partition(|own| work.file_for(&own.name).is_none());
    let mut next = empty.into_iter().chain(filled);
    let destination = |named: Vec<_>| match named.is_empty() {
        true => Destination { parameters: Vec::from_iter(next.next().map(|own| (own, None))), is_guessed: true },
        false => Destination { parameters: named, is_guessed: false },
    };
    by_name.into_iter().map(destination).collect()
}
