//! Modules that clang did not make for us: reading assembly, checking it, and adapting it.

use std::ffi::CStr;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::{LLVMCallConv, LLVMValueKind};

use super::{Context, Error, Module, Value, take_message};

impl Context {
    pub fn assemble(&self, text: &str) -> Result<Module<'_>, Error> {
        let (mut raw, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer is a copy, which the parser takes. It gives a module or a message.
        unsafe {
            let (start, name) = (text.as_ptr().cast(), c"".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, text.len(), name);
            match LLVMParseIRInContext(self.raw, buffer, &mut raw, &mut message) {
                0 => Ok(Module { raw, context: self }),
                _ => Err(Error(take_message(message))),
            }
        }
    }
}

impl Module<'_> {
    pub fn verify(&self) -> Result<(), Error> {
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, null_mut());
        // SAFETY: the module is live, and there is always a message for us to free.
        unsafe {
            let failed = LLVMVerifyModule(self.raw, action, &mut message);
            let message = take_message(message);
            if failed == 0 { Ok(()) } else { Err(Error(message)) }
        }
    }

    pub fn triple(&self) -> String {
        // SAFETY: the module is live, and owns the string.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    pub fn set_target(&mut self, triple: &CStr, layout: &CStr) {
        // SAFETY: the module is live, and copies the strings.
        unsafe {
            LLVMSetTarget(self.raw, triple.as_ptr());
            LLVMSetDataLayout(self.raw, layout.as_ptr());
        }
    }

    pub fn strip_debug_information(&mut self) {
        // SAFETY: the module is live, and no handle borrows it.
        unsafe { LLVMStripModuleDebugInfo(self.raw) };
    }

    /// The nodes in the module's list of this name.
    pub fn named_metadata(&self, name: &CStr) -> Vec<Value<'_>> {
        // SAFETY: the module is live, and there is room for as many nodes as it has.
        unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr());
            let mut nodes = vec![null_mut(); count as usize];
            LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().filter_map(|node| Value::from_raw(node)).collect()
        }
    }
}

impl Value<'_> {
    pub fn set_name(self, name: &str) {
        // SAFETY: the value is live, and the length is the string's.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// What a metadata node holds, without its gaps. Anything else holds nothing.
    pub fn entries(self) -> Vec<Self> {
        // SAFETY: the value is live, and the queries suit a node.
        unsafe {
            let count =
                if LLVMIsAMDNode(self.0).is_null() { 0 } else { LLVMGetNumOperands(self.0) };
            (0..count as u32).filter_map(|i| Self::from_raw(LLVMGetOperand(self.0, i))).collect()
        }
    }

    /// The text of a metadata string.
    pub fn text(self) -> Option<String> {
        // SAFETY: the value is live.
        (!unsafe { LLVMIsAMDString(self.0) }.is_null()).then(|| self.as_text())
    }

    /// Gives a function the calling convention of those that are not kernels.
    pub fn make_ordinary(self) {
        assert_eq!(self.kind(), LLVMValueKind::LLVMFunctionValueKind);
        // SAFETY: it is a live function.
        unsafe { LLVMSetFunctionCallConv(self.0, LLVMCallConv::LLVMSPIRFUNCCallConv as u32) }
    }

    /// Gives a direct call its callee's calling convention.
    pub fn adopt_convention(self) {
        let callee = self.callee().expect("it is a direct call");
        // SAFETY: both are live, and are a call and a function.
        unsafe { LLVMSetInstructionCallConv(self.0, LLVMGetFunctionCallConv(callee.0)) }
    }
}
