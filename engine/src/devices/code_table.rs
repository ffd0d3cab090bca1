//! Where a session keeps what it has compiled.

use super::backend::Code;

/// The place of code that is released is used again, so the table is no longer than the most that was ever kept.
pub struct CodeTable<T>(Vec<Option<T>>);

impl<T> Default for CodeTable<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> CodeTable<T> {
    /// Returns the index for its [`Code`].
    pub fn insert(&mut self, compiled: T) -> usize {
        let index = self.0.iter().position(Option::is_none).unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[index] = Some(compiled);
        index
    }

    pub fn remove(&mut self, code: Code) {
        self.0[code.index] = None;
    }
}

impl<T> std::ops::Index<Code> for CodeTable<T> {
    type Output = T;

    fn index(&self, code: Code) -> &T {
        self.0[code.index].as_ref().expect("released code is not launched")
    }
}
