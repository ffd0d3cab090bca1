//! Finds a `libLLVM` at run time, and the functions of its C API that Squall calls.

use libloading::Library;
use std::ffi::{c_char, c_int, c_void};
use std::fs::DirEntry;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The first that reads `ptr`.
const OLDEST: u32 = 15;
const NEWEST_SOUGHT: u32 = 30;
const BACK_END: &str = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };

static OWN_FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Has the `cpu` device try a `libLLVM` in this folder before those of the machine, for a program that carries its own.
/// Only the first call counts, and only before a device is opened.
pub fn find_llvm_in(folder: impl Into<PathBuf>) {
    OWN_FOLDER.get_or_init(|| folder.into());
}

/// Any of LLVM's opaque references.
pub type Ref = *mut c_void;

macro_rules! api {
    ($($name:ident($($arg:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($arg),*) $(-> $result)?,)*
            pub path: PathBuf,
            library: Library,
        }

        impl Api {
            fn load(path: PathBuf) -> Option<Self> {
                // SAFETY: The library is LLVM by its name, and these are the signatures of its stable C API.
                unsafe {
                    let library = Library::new(&path).ok()?;
                    Some(Self { $($name: *library.get(stringify!($name).as_bytes()).ok()?,)* path, library })
                }
            }
        }
    };
}

api! {
    LLVMGetDefaultTargetTriple() -> *mut c_char;
    LLVMGetHostCPUName() -> *mut c_char;
    LLVMGetHostCPUFeatures() -> *mut c_char;
    LLVMDisposeMessage(*mut c_char);
    LLVMGetErrorMessage(Ref) -> *mut c_char;
    LLVMDisposeErrorMessage(*mut c_char);
    LLVMGetTargetFromTriple(*const c_char, *mut Ref, *mut *mut c_char) -> c_int;
    LLVMCreateTargetMachine(Ref, *const c_char, *const c_char, *const c_char, c_int, c_int, c_int) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMDisposeTargetData(Ref);
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMDisposeMemoryBuffer(Ref);
    LLVMGetBufferStart(Ref) -> *const c_char;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const c_char, usize, *const c_char) -> Ref;
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut *mut c_char) -> c_int;
    LLVMSetTarget(Ref, *const c_char);
    LLVMSetModuleDataLayout(Ref, Ref);
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, *const c_char, Ref, Ref) -> Ref;
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut *mut c_char, *mut Ref) -> c_int;
    LLVMOrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    LLVMOrcDisposeLLJIT(Ref) -> Ref;
    LLVMOrcLLJITGetMainJITDylib(Ref) -> Ref;
    LLVMOrcLLJITAddObjectFile(Ref, Ref, Ref) -> Ref;
    LLVMOrcLLJITLookup(Ref, *mut u64, *const c_char) -> Ref;
}

impl Api {
    /// `SQUALL_LLVM` names the one library to try, or is `off`.
    pub fn get() -> Option<&'static Api> {
        static API: OnceLock<Option<Api>> = OnceLock::new();
        let paths = || match std::env::var_os("SQUALL_LLVM") {
            Some(word) if word == "off" => Vec::new(),
            Some(path) => vec![path.into()],
            None => usual_paths(),
        };
        API.get_or_init(|| paths().into_iter().find_map(|path| Self::load(path)?.initialised())).as_ref()
    }

    fn initialised(self) -> Option<Self> {
        // SAFETY: The first is only looked up, as a mark of LLVM 15; the others take nothing and run once.
        unsafe {
            self.library.get::<Ref>(b"LLVMPointerTypeIsOpaque").ok()?;
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                let name = format!("LLVMInitialize{BACK_END}{part}");
                self.library.get::<unsafe extern "C" fn()>(name.as_bytes()).ok()?();
            }
        }
        Some(self)
    }
}

/// The program's own, then those of rustup's toolchains, then the system's; the newest first.
fn usual_paths() -> Vec<PathBuf> {
    let rustup =
        std::env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    let toolchains = rustup.into_iter().flat_map(|home| inside(home.join("toolchains")));
    let versions = (OLDEST..=NEWEST_SOUGHT).rev();
    let system = versions.flat_map(|major| [format!("libLLVM.so.{major}.1"), format!("libLLVM-{major}.so.1")]);
    let homebrew = ["/opt/homebrew", "/usr/local"].map(|prefix| format!("{prefix}/opt/llvm/lib/libLLVM.dylib"));

    let mut paths = libraries_in(OWN_FOLDER.get().cloned().into_iter());
    paths.extend(libraries_in(toolchains.map(|toolchain| toolchain.path().join("lib"))));
    paths.extend(system.chain(homebrew).map(PathBuf::from));
    paths
}

fn libraries_in(folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut files: Vec<_> = folders.flat_map(inside).collect();
    files.retain(|file| file.file_name().to_string_lossy().starts_with("libLLVM"));
    files.sort_by_key(|file| std::cmp::Reverse(file.file_name()));
    files.iter().map(DirEntry::path).collect()
}

fn inside(folder: PathBuf) -> impl Iterator<Item = DirEntry> {
    folder.read_dir().into_iter().flatten().flatten()
}
