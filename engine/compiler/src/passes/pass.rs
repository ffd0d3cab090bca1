//! A rewrite of a function, or a pipeline of them, under a name by which tests and the verifier know it.

use crate::ir::Function;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    action: Action,
}

#[derive(Clone, Copy)]
enum Action {
    Rewrite(fn(&mut Function)),
    Pipeline(&'static [Pass]),
}

impl Pass {
    pub(crate) const fn new(name: &'static str, rewrite: fn(&mut Function)) -> Self {
        Self { name, action: Action::Rewrite(rewrite) }
    }

    pub(crate) const fn pipeline(name: &'static str, passes: &'static [Pass]) -> Self {
        Self { name, action: Action::Pipeline(passes) }
    }

    /// With debug assertions, the function is verified after each rewrite.
    pub fn run(&self, function: &mut Function) {
        match self.action {
            Action::Rewrite(rewrite) => {
                rewrite(function);
                function.verify(self.name);
            }
            Action::Pipeline(passes) => passes.iter().for_each(|pass| pass.run(function)),
        }
    }
}
