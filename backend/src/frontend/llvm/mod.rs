//! A safe layer over the part of LLVM's C interface that we use.
//!
//! Handles borrow their module, and whatever can delete a value borrows it mutably.

mod bitcode;
mod builder;
mod foreign;
mod types;
mod value;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::iter::successors;
use std::marker::PhantomData;
use std::ptr;

use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::LLVMGetModuleDataLayout;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, LLVMLinkage};

pub use builder::Builder;
pub use types::{Layout, Shape, Ty};
pub use value::{Block, Value};

#[derive(Debug, thiserror::Error)]
#[error("LLVM failed: {0}")]
pub struct Error(pub String);

pub struct Context {
    raw: LLVMContextRef,
    errors: Box<RefCell<String>>,
}

pub struct Module<'c> {
    raw: LLVMModuleRef,
    context: &'c Context,
}

/// Copies a message and frees it.
///
/// # Safety
/// `message` must come from an LLVM function whose result goes to `LLVMDisposeMessage`.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: it is a C string that we own.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

extern "C" fn record_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `Context::new` gave it.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let text = take_message(LLVMGetDiagInfoDescription(diagnostic));
            (*errors.cast::<RefCell<String>>()).borrow_mut().push_str(&text);
        }
    }
}

/// Sets options of LLVM's own for the whole process. Only the first call counts.
pub fn set_options(options: &[&CStr]) {
    static SET: std::sync::Once = std::sync::Once::new();
    SET.call_once(|| {
        let words: Vec<_> = [&c""].into_iter().chain(options).map(|word| word.as_ptr()).collect();
        // SAFETY: the strings outlive the call, and the compiler has one thread that uses LLVM.
        unsafe {
            llvm_sys::support::LLVMParseCommandLineOptions(
                words.len() as i32,
                words.as_ptr(),
                c"".as_ptr(),
            )
        };
    });
}

impl Context {
    pub fn new() -> Self {
        let errors = Box::<RefCell<String>>::default();
        // SAFETY: the box lives, and stays where it is, until the context has been disposed of.
        unsafe {
            let raw = LLVMContextCreate();
            let pointer = ptr::from_ref(&*errors).cast_mut().cast();
            LLVMContextSetDiagnosticHandler(raw, Some(record_error), pointer);
            Self { raw, errors }
        }
    }

    pub fn as_raw(&self) -> LLVMContextRef {
        self.raw
    }

    /// # Safety
    /// `raw` must be null, or a module of this context that has no other owner.
    pub unsafe fn adopt(&self, raw: LLVMModuleRef) -> Option<Module<'_>> {
        (!raw.is_null()).then(|| Module { raw, context: self })
    }

    fn check(&self, failed: LLVMBool) -> Result<(), Error> {
        if failed == 0 { Ok(()) } else { Err(Error(self.errors.take())) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every module borrowed the context, so none is left.
        unsafe { LLVMContextDispose(self.raw) }
    }
}

impl Module<'_> {
    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the module is live.
        let first = unsafe { Value::from_raw(LLVMGetFirstFunction(self.raw)) };
        successors(first, |function| function.next_function())
    }

    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: the module is live, and owns its layout.
        Layout(unsafe { LLVMGetModuleDataLayout(self.raw) }, PhantomData)
    }

    /// The function with this name, which is declared with this type if it is new.
    pub fn function<'m>(&'m self, name: &str, result: Ty<'m>, parameters: &[Ty<'m>]) -> Value<'m> {
        let name = CString::new(name).expect("a function's name has no null byte");
        let mut parameters: Vec<_> = parameters.iter().map(|ty| ty.0).collect();
        // SAFETY: the module and the types are live, and the count is the array's.
        unsafe {
            Value::from_raw(LLVMGetNamedFunction(self.raw, name.as_ptr())).unwrap_or_else(|| {
                let count = parameters.len() as u32;
                let ty = LLVMFunctionType(result.0, parameters.as_mut_ptr(), count, 0);
                let function = LLVMAddFunction(self.raw, name.as_ptr(), ty);
                LLVMSetFunctionCallConv(
                    function,
                    llvm_sys::LLVMCallConv::LLVMSPIRFUNCCallConv as u32,
                );
                Value::new(function)
            })
        }
    }

    /// Brings in those functions of `bitcode` that this module declares, and what they need. The
    /// others are not even parsed.
    pub fn link_needed(&mut self, bitcode: &'static [u8]) -> Result<(), Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: the bytes are static. The new module takes the buffer, and the linker takes it.
        unsafe {
            let (start, name) = (bitcode.as_ptr().cast(), c"libocl".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0);
            self.context.check(LLVMGetBitcodeModuleInContext2(
                self.context.raw,
                buffer,
                &mut raw,
            ))?;
            let library = std::mem::ManuallyDrop::new(Module { raw, context: self.context });
            for function in library.functions().filter(|function| function.is_exported()) {
                function.set_linkage(LLVMLinkage::LLVMLinkOnceODRLinkage);
            }
            self.context.check(LLVMLinkModules2(self.raw, raw))
        }
    }

    pub fn run_passes(&mut self, passes: &CStr) -> Result<(), Error> {
        // SAFETY: the module is live and no handle borrows it; what is made here is freed here.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error = LLVMRunPasses(self.raw, passes.as_ptr(), ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            let message = LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeErrorMessage(message);
            Err(Error(text))
        }
    }
}

impl std::fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the module is live, and the text is ours to free.
        f.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.raw)) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the module, and no handle borrows it.
        unsafe { LLVMDisposeModule(self.raw) }
    }
}

/// Has LLVM call `handler`, with the reason, before it ends the process.
pub fn on_fatal_error(handler: extern "C" fn(*const c_char)) {
    // SAFETY: a function lives for ever.
    unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(handler)) }
}
