//! `bench --sweep`: one job for each of several sizes.

use crate::Error;
use crate::job::{Job, pair};

#[derive(Clone)]
pub struct Sweep {
    pub name: String,
    pub sizes: Vec<u64>,
}

pub fn parse(text: &str) -> Result<Sweep, String> {
    let (name, sizes) = pair(text)?;
    let size = |text: &str| {
        text.trim()
            .replace('_', "")
            .parse::<f64>()
            .ok()
            .filter(|size| size.fract() == 0.0 && (1.0..1e18).contains(size))
    };
    let sizes: Option<Vec<f64>> = match sizes.split_once("..") {
        Some((first, last)) => size(last).map(|last| {
            std::iter::successors(size(first), |size| Some(2.0 * size)).take_while(|size| *size <= last).collect()
        }),
        None => sizes.split(',').map(size).collect(),
    };
    let sizes = sizes
        .filter(|sizes| !sizes.is_empty())
        .ok_or("write sizes as 100,1000 or, to double from one to the other, as 100..1e6")?;
    Ok(Sweep { name, sizes: sizes.into_iter().map(|size| size as u64).collect() })
}

impl Sweep {
    /// The name is a `{NAME}` in the job's values, or else a parameter, or else a `const`.
    pub fn job(&self, job: &Job, size: u64) -> Result<Job, Error> {
        let mut job = job.clone();
        let hole = format!("{{{}}}", self.name);
        let size = size.to_string();
        let has_hole = job.values_mut().any(|value| value.contains(&hole));
        job.values_mut().for_each(|value| *value = value.replace(&hole, &size));
        if has_hole {
            return Ok(job);
        }
        match job.kernel()?.parameters().find(|param| param.name() == self.name) {
            Some(param) if param.type_name().starts_with('&') => {
                let name = &self.name;
                return Err(Error::Usage(format!(
                    "`{name}` is an array; write `--sweep n=… --arg '{name}=uniform({{n}})'`"
                )));
            }
            Some(_) => job.args.push(crate::job::Argument { name: Some(self.name.clone()), value: size }),
            None => job.constants.push((self.name.clone(), size)),
        }
        Ok(job)
    }
}
