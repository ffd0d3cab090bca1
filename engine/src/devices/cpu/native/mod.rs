//! Machine code: through LLVM where there is one to load, since it has the widest vectors, and otherwise Cranelift.

mod cache;
mod clif;
mod cranelift;
mod libllvm;
mod llvm;
mod threads;

pub use cache::cache_code_in;
pub use libllvm::find_llvm_in;

use crate::devices::backend::{Failure, Session};
use crate::devices::code_table::CodeTable;
use crate::devices::host_memory::InProcess;
use squall_compiler::back::cpu::lane;
use squall_compiler::target::{CodeGenerator, CpuTarget};
use std::any::Any;

#[derive(Clone)]
pub enum Machine {
    Llvm(llvm::Compiler),
    /// With why LLVM is not used, if it could be faster.
    Cranelift(cranelift::Compiler, Option<&'static str>),
}

pub struct Function {
    entry: Entry,
    _code: Box<dyn Any + Send + Sync>,
}

type Entry = unsafe extern "C" fn(*mut u8) -> u32;

impl Machine {
    /// The fastest first.
    pub fn all() -> Result<Vec<Self>, String> {
        let wide = llvm::Compiler::detect();
        let narrow = Self::Cranelift(cranelift::Compiler::detect()?, wide.as_ref().err().copied().flatten());
        Ok(wide.ok().map(Self::Llvm).into_iter().chain([narrow]).collect())
    }

    pub fn target(&self) -> CpuTarget {
        match self {
            Self::Llvm(compiler) => compiler.target,
            Self::Cranelift(compiler, _) => CpuTarget {
                vector_bytes: 16,
                registers: if cfg!(target_arch = "x86_64") { 16 } else { 32 },
                fma: compiler.has_fma(),
                fast_gathers: false,
                generator: CodeGenerator::Cranelift,
            },
        }
    }

    pub fn describe(&self) -> String {
        let through = match self {
            Self::Llvm(compiler) => compiler.describe(),
            Self::Cranelift(_, None) => "Cranelift".into(),
            Self::Cranelift(_, Some(advice)) => format!("Cranelift ({advice})"),
        };
        let bits = 8 * self.target().vector_bytes;
        let threads = rayon::current_num_threads();
        format!("{}, {threads} threads, {bits}-bit vectors through {through}", std::env::consts::ARCH)
    }

    pub fn session(&self) -> Box<dyn Session> {
        Box::new(InProcess(threads::Kernels { machine: self.clone(), loaded: CodeTable::default() }))
    }

    fn load(&self, code: &lane::Code) -> Result<Function, Failure> {
        let loaded = match self {
            Self::Llvm(compiler) => compiler.load(code),
            Self::Cranelift(compiler, _) => compiler.load(code),
        };
        loaded.map_err(|cause| Failure::Device(format!("cannot generate machine code: {cause}")))
    }
}
