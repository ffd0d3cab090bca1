//! The sample files that some examples name. A browser fetches them, so that a first visit need not wait for them.

#[cfg(target_arch = "wasm32")]
pub use fetched::{keep, missing, read};
#[cfg(not(target_arch = "wasm32"))]
pub use squall_shaders::sample as read;

#[cfg(target_arch = "wasm32")]
mod fetched {
    use crate::job::Job;
    use squall::{Error, Tensor};
    use squall_shaders::{SAMPLES, Sample};
    use std::cell::RefCell;
    use std::collections::BTreeMap;
    use std::path::Path;

    thread_local!(static FETCHED: RefCell<BTreeMap<&'static str, Vec<u8>>> = RefCell::default());

    /// Those that a job may read, and that are not here yet.
    pub fn missing(job: &Job) -> Vec<&'static str> {
        let texts = || job.expressions.values().map(String::as_str).chain(job.sources.texts());
        let is_named = |name: &&str| texts().any(|text| text.contains(name));
        let is_missing = |name: &&str| FETCHED.with_borrow(|fetched| !fetched.contains_key(name));
        SAMPLES.iter().map(|sample| sample.name).filter(is_named).filter(is_missing).collect()
    }

    pub fn keep(name: &'static str, contents: Vec<u8>) {
        FETCHED.with_borrow_mut(|fetched| fetched.insert(name, contents));
    }

    pub fn read(path: &Path) -> Result<Tensor, Error> {
        let sample @ Sample { name, .. } = &SAMPLES[Sample::position(path)?];
        FETCHED.with_borrow(|fetched| match fetched.get(name) {
            Some(contents) => sample.decode(contents),
            None => Err(Error::Input(format!("the sample file {name} could not be fetched; check the connection"))),
        })
    }
}
