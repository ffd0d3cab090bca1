//! Runs lane IR as machine code, through Cranelift.

use super::{Entry, Function, clif};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;
use squall_compiler::back::cpu::lane;
use std::sync::Mutex;

#[derive(Clone)]
pub struct Compiler(OwnedTargetIsa);

/// Owns the code. The lock is only there to make it `Sync`.
struct Loaded(Mutex<Option<JITModule>>);

impl Compiler {
    pub fn detect() -> Result<Self, String> {
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let choices = [
            // The code is optimised already. Cranelift would move whatever depends on a constant back into its loop.
            ("opt_level", "none"),
            ("enable_verifier", verify),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        choices.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|error| error.to_string())?;
        let isa = cranelift_native::builder().map_err(|error| format!("the `cpu` device cannot run here: {error}"))?;
        isa.finish(settings::Flags::new(flags)).map(Self).map_err(|error| error.to_string())
    }

    pub fn has_fma(&self) -> bool {
        self.0.has_native_fma()
    }

    pub fn load(&self, code: &lane::Code) -> Result<Function, String> {
        let mut module =
            JITModule::new(JITBuilder::with_isa(self.0.clone(), cranelift_module::default_libcall_names()));
        let mut context = module.make_context();
        clif::translate(code, &mut context.func, self.0.frontend_config());
        let failed = |error| format!("{error:?}");
        let id = module.declare_anonymous_function(&context.func.signature).map_err(failed)?;
        module.define_function(id, &mut context).map_err(failed)?;
        module.finalize_definitions().map_err(failed)?;
        // SAFETY: `translate` gave the function this signature, in the platform's own calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Function { entry, _code: Box::new(Loaded(Mutex::new(Some(module)))) })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Ok(Some(module)) = self.0.get_mut().map(Option::take) {
            // SAFETY: Every call of the code borrows its `Function`, so none is running.
            unsafe { module.free_memory() };
        }
    }
}
