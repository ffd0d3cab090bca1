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

    /// Whether loops are reordered and spread over the lanes of vectors, by a schedule that depends on their sizes.
    pub fn vectorises(&self) -> bool {
        matches!(self, Self::Cpu(_))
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
    /// How many of those there are.
    pub registers: u32,
    pub fma: bool,
    /// Whether its own gather is faster than a load for each lane.
    pub fast_gathers: bool,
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
    pub const WASM: Self =
        Self { vector_bytes: 16, registers: 16, fma: false, fast_gathers: false, generator: CodeGenerator::Wasm };
    /// Through LLVM, as are the next two.
    pub const AVX512: Self =
        Self { vector_bytes: 64, registers: 32, fma: true, fast_gathers: true, generator: CodeGenerator::Llvm };
    pub const AVX2: Self = Self { vector_bytes: 32, registers: 16, fast_gathers: false, ..Self::AVX512 };
    pub const NEON: Self = Self { vector_bytes: 16, registers: 32, ..Self::AVX2 };

    /// This processor through LLVM, if that can do better with it than Cranelift.
    pub fn host() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let has_avx512 = has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq");
            // AMD's gathers are microcode.
            let is_intel = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu";
            let widest = if has_avx512 { Self { fast_gathers: is_intel, ..Self::AVX512 } } else { Self::AVX2 };
            (has!("avx2") && has!("fma") && has!("f16c") && cfg!(unix)).then_some(widest)
        }
        #[cfg(not(target_arch = "x86_64"))]
        cfg!(all(target_arch = "aarch64", unix)).then_some(Self::NEON)
    }

    /// How many numbers of 32 bits a register holds.
    pub fn lanes(&self) -> u32 {
        self.vector_bytes / 4
    }

    /// Whether the code generator takes vectors of any width. If not, they are cut into 128 bits for it.
    pub fn takes_any_width(&self) -> bool {
        self.generator == CodeGenerator::Llvm
    }

    /// Whether consecutive elements of so many bytes can be loaded and stored under a mask.
    pub fn has_masked_accesses(&self, bytes: u32) -> bool {
        self.vector_bytes == 64 || self.vector_bytes == 32 && bytes >= 4
    }

    /// Whether whole lines can be written past the caches, with no need to read them first.
    pub fn has_streaming_stores(&self) -> bool {
        self.vector_bytes > 16
    }

    /// Whether one instruction makes `f32`s of `f16`s.
    pub fn converts_halves(&self) -> bool {
        self.generator == CodeGenerator::Llvm
    }

    /// Whether a mask is a bit for each lane, and no vector.
    pub fn has_mask_registers(&self) -> bool {
        self.vector_bytes == 64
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
    /// A thread's accesses to neighbouring elements of any size are merged into one. If not, only a whole array can be
    /// made one of vectors, of four numbers with 32 bits.
    pub merges_accesses: bool,
    pub matrices: Matrices,
    /// How many registers of 32 bits a thread can spare for the sums of a tile.
    pub tile_words: u32,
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

/// The products of matrices that tensor cores do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matrices {
    None,
    Halves,
    /// With twice as many `f16`s at once.
    HalvesAndTf32,
}

impl GpuTarget {
    /// What every browser with WebGPU gives.
    pub const BROWSER: Self = Self {
        wide: false,
        wide_atomics: false,
        subgroups: Subgroups::None,
        merges_accesses: false,
        matrices: Matrices::None,
        tile_words: 16,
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
        merges_accesses: true,
        matrices: Matrices::None,
        tile_words: 64,
        capped_loops: false,
        searches_uniforms: false,
        // A buffer is passed as its address, so only the room for arguments limits them.
        buffers: 4096 / 8,
        argument_bytes: 4096,
        workgroup_bytes: 48 << 10,
        local_bytes: 256 << 10,
    };
}
