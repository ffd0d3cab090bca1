//! Compiles the LLVM IR of a kernel for this processor, and links it into this process.

use super::libllvm::{Api, Ref};
use super::{Entry, Function, cache};
use scopeguard::guard;
use squall_compiler::back::cpu::{lane, llvm};
use squall_compiler::target::CpuTarget;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;

/// The code is optimised already. LLVM's usual list takes twice as long, and packs the masks again.
const PASSES: &CStr = c"function(sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),sink,adce)";
const CODE_GENERATION_LEVEL: c_int = 1;
const POSITION_INDEPENDENT: c_int = 2;
const DEFAULT_CODE_MODEL: c_int = 0;
const OBJECT_FILE: c_int = 1;

#[derive(Clone)]
pub struct Compiler {
    api: &'static Api,
    pub target: CpuTarget,
    /// What an object depends on, besides its text.
    identity: String,
}

impl Compiler {
    /// The error is how to get one, if that would help.
    pub fn detect() -> Result<Self, Option<&'static str>> {
        let target = CpuTarget::host().ok_or(None)?;
        let advice = "for faster code, install LLVM 15 or later, or name its libLLVM in SQUALL_LLVM";
        let api = Api::get().ok_or(Some(advice))?;
        // SAFETY: Each gives a C string of its own.
        let host = [api.LLVMGetHostCPUName, api.LLVMGetHostCPUFeatures]
            .map(|get| unsafe { taken(get(), api.LLVMDisposeMessage) });
        let installed = std::fs::metadata(&api.path).and_then(|file| file.modified()).ok();
        Ok(Self { api, target, identity: format!("{:?}", (&api.path, installed, host, PASSES, CODE_GENERATION_LEVEL)) })
    }

    pub fn describe(&self) -> String {
        self.api.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn load(&self, code: &lane::Code) -> Result<Function, String> {
        let api = self.api;
        let name = CString::new(llvm::ENTRY).expect("the name has no NUL");
        let mut handle = null_mut();
        let mut address = 0;
        let text = llvm::module(code, self.target);
        let object = cache::object(&[&self.identity, &*text].concat(), || self.object(&text))?;
        // SAFETY: The JIT takes the object over, and `Jit` disposes of it. The address is that of a function that was
        // printed with `Entry`'s signature.
        unsafe {
            checked(api, (api.LLVMOrcCreateLLJIT)(&mut handle, null_mut()))?;
            let jit = Jit(api, handle);
            let object =
                (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(object.as_ptr().cast(), object.len(), name.as_ptr());
            checked(api, (api.LLVMOrcLLJITAddObjectFile)(handle, (api.LLVMOrcLLJITGetMainJITDylib)(handle), object))?;
            checked(api, (api.LLVMOrcLLJITLookup)(handle, &mut address, name.as_ptr()))?;
            let entry = std::mem::transmute::<*const u8, Entry>(std::ptr::with_exposed_provenance(address as usize));
            Ok(Function { entry, _code: Box::new(jit) })
        }
    }

    fn object(&self, text: &str) -> Result<Vec<u8>, String> {
        let api = self.api;
        let mut target = null_mut();
        let mut module = null_mut();
        let mut object = null_mut();
        let mut message = null_mut();
        // SAFETY: Every object is this call's own, and is disposed of once: by its guard, or by the context (the module)
        // or the parser (the text's buffer). A message is read only after the failure that sets it.
        unsafe {
            let [triple, processor, features] =
                [api.LLVMGetDefaultTargetTriple, api.LLVMGetHostCPUName, api.LLVMGetHostCPUFeatures]
                    .map(|get| guard(get(), |text| (api.LLVMDisposeMessage)(text)));
            if (api.LLVMGetTargetFromTriple)(*triple, &mut target, &mut message) != 0 {
                return Err(taken(message, api.LLVMDisposeMessage));
            }
            let machine = (api.LLVMCreateTargetMachine)(
                target,
                *triple,
                *processor,
                *features,
                CODE_GENERATION_LEVEL,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            );
            let owned = |object: Ref, dispose: unsafe extern "C" fn(Ref)| guard(object, move |object| dispose(object));
            let machine = owned(machine, api.LLVMDisposeTargetMachine);
            let layout = owned((api.LLVMCreateTargetDataLayout)(*machine), api.LLVMDisposeTargetData);
            let options = owned((api.LLVMCreatePassBuilderOptions)(), api.LLVMDisposePassBuilderOptions);
            let context = owned((api.LLVMContextCreate)(), api.LLVMContextDispose);
            let buffer =
                (api.LLVMCreateMemoryBufferWithMemoryRangeCopy)(text.as_ptr().cast(), text.len(), c"kernel".as_ptr());
            if (api.LLVMParseIRInContext)(*context, buffer, &mut module, &mut message) != 0 {
                return Err(taken(message, api.LLVMDisposeMessage));
            }
            (api.LLVMSetTarget)(module, *triple);
            (api.LLVMSetModuleDataLayout)(module, *layout);
            checked(api, (api.LLVMRunPasses)(module, PASSES.as_ptr(), *machine, *options))?;
            if (api.LLVMTargetMachineEmitToMemoryBuffer)(*machine, module, OBJECT_FILE, &mut message, &mut object) != 0
            {
                return Err(taken(message, api.LLVMDisposeMessage));
            }
            let object = owned(object, api.LLVMDisposeMemoryBuffer);
            Ok(std::slice::from_raw_parts((api.LLVMGetBufferStart)(*object).cast(), (api.LLVMGetBufferSize)(*object))
                .into())
        }
    }
}

/// # Safety
/// The message must be a C string that `dispose` frees.
unsafe fn taken(message: *mut c_char, dispose: unsafe extern "C" fn(*mut c_char)) -> String {
    // SAFETY: The caller vouches for it.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into();
        dispose(message);
        text
    }
}

/// # Safety
/// The reference must be null, or an error of LLVM's that nothing has consumed.
unsafe fn checked(api: &Api, error: Ref) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: Getting the message consumes the error.
    Err(unsafe { taken((api.LLVMGetErrorMessage)(error), api.LLVMDisposeErrorMessage) })
}

/// Owns the code.
struct Jit(&'static Api, Ref);

// SAFETY: An LLJIT is thread-safe, and this one is only ever disposed of.
unsafe impl Send for Jit {}
// SAFETY: As above.
unsafe impl Sync for Jit {}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: Every call of the code borrows its `Function`, so none is running.
        unsafe { checked(self.0, (self.0.LLVMOrcDisposeLLJIT)(self.1)).ok() };
    }
}
