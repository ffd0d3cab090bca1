//! What a device is, to the compiler and to the runtime.
//!
//! A device describes itself once, with a [`Target`]. Everything else asks that value for the capability that it
//! needs, and never which device or back end it has before it.

/// The kind of a device, with its capabilities and limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Interprets kernels in order, and checks what the others assume.
    Interpreter,
    Cpu(CpuTarget),
    Gpu(GpuTarget),
}

impl Target {
    /// Whether kernels are optimised, fused and specialised to a launch. If not, they run as they were lowered, with
    /// every check.
    pub fn optimises(&self) -> bool {
        !matches!(self, Self::Interpreter)
    }

    /// Whether it watches each operation, and so can name the iterations of a race, and the first NaN.
    pub fn watches_operations(&self) -> bool {
        matches!(self, Self::Interpreter)
    }

    /// Whether a launch may run in pieces. A race between two pieces would escape a target that watches for races.
    pub fn streams_launches(&self) -> bool {
        !self.watches_operations()
    }

    /// Whether iterations run in workgroups of threads, apart from the host's own threads.
    pub fn has_workgroups(&self) -> bool {
        matches!(self, Self::Gpu(_))
    }

    /// Whether kernels may work on the caller's arrays where they are, if the device can reach those.
    pub fn works_in_place(&self) -> bool {
        matches!(self, Self::Cpu(_))
    }

    /// Whether one launch can take so many of the program's buffers and so many scalars, with no copy to share a binding.
    pub fn fits_one_launch(&self, buffers: usize, scalars: usize) -> bool {
        let Self::Gpu(gpu) = self else { return true };
        // A launch also takes the status and the partial results, and its own number.
        let buffers = buffers + 2;
        let scalars = scalars + 1;
        buffers <= gpu.buffers as usize && 8 * (buffers + scalars) <= gpu.argument_bytes as usize
    }
}

/// A processor whose vector lanes run the iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CpuTarget {
    /// The width of a vector register.
    pub vector_bytes: u32,
    pub fma: bool,
    pub generator: CodeGenerator,
}

/// What makes machine code of the lane IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeGenerator {
    Llvm,
    Cranelift,
    /// A browser's, given a WebAssembly module.
    Wasm,
}

impl CpuTarget {
    /// WebAssembly with SIMD.
    pub const WASM: Self = Self { vector_bytes: 16, fma: false, generator: CodeGenerator::Wasm };
    /// AVX-512 through LLVM.
    pub const WIDEST: Self = Self { vector_bytes: 64, fma: true, generator: CodeGenerator::Llvm };

    /// Whether the code generator takes vectors of any width. If not, they are cut into 128 bits for it.
    pub fn takes_any_width(&self) -> bool {
        self.generator == CodeGenerator::Llvm
    }

    /// Whether consecutive elements can be loaded and stored under a mask.
    pub fn has_masked_accesses(&self) -> bool {
        self.generator == CodeGenerator::Llvm
    }

    /// Whether gathers and scatters can take a mask too. Short of AVX-512, LLVM makes a branch for each lane.
    pub fn has_masked_gathers(&self) -> bool {
        self.has_masked_accesses() && self.vector_bytes == 64
    }

    /// Whether a load may have its index in two parts, so that the code generator moves the first out of a loop.
    pub fn takes_split_indices(&self) -> bool {
        self.generator == CodeGenerator::Llvm
    }
}

/// A GPU with its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuTarget {
    /// It has `f64` and 64-bit integers.
    pub wide: bool,
    pub wide_atomics: bool,
    pub subgroups: Subgroups,
    /// A thread's accesses to neighbouring elements are merged into one.
    pub vector_accesses: bool,
    /// The driver ends a thread's loops after so many iterations in all.
    pub capped_loops: bool,
    /// The driver searches for branches that depend on the arguments alone, in exponential time.
    pub searches_uniforms: bool,
    /// The most buffers that one launch binds.
    pub buffers: u32,
    /// The most bytes of one launch's scalars and buffer addresses.
    pub argument_bytes: u32,
    pub workgroup_bytes: u32,
    /// The most bytes of one thread's local arrays.
    pub local_bytes: u32,
}

/// The groups of threads that can exchange values by shuffles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroups {
    None,
    /// Some may have fewer threads than their size, which only the running kernel can tell.
    MaybePartial,
    Full,
}

impl GpuTarget {
    /// What every browser with WebGPU gives.
    pub const BROWSER: Self = Self {
        wide: false,
        wide_atomics: false,
        subgroups: Subgroups::None,
        vector_accesses: false,
        capped_loops: false,
        searches_uniforms: false,
        buffers: 8,
        argument_bytes: 64 << 10,
        workgroup_bytes: 16 << 10,
        // Browsers refuse larger local arrays, or hang on them.
        local_bytes: 32 << 10,
    };

    /// What every GPU that takes Squall's PTX gives.
    pub const CUDA: Self = Self {
        wide: true,
        wide_atomics: true,
        subgroups: Subgroups::Full,
        vector_accesses: true,
        capped_loops: false,
        searches_uniforms: false,
        // A buffer is passed as its address, so only the room for arguments limits them.
        buffers: 4096 / 8,
        argument_bytes: 4096,
        workgroup_bytes: 48 << 10,
        local_bytes: 256 << 10,
    };
}
