//! Storing modules, and joining them.

use std::{mem, ptr, slice};

use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::linker::LLVMLinkModules2;

use super::{Context, Error, Module, Value};

impl Context {
    pub fn read(&self, bitcode: &[u8]) -> Result<Module<'_>, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: the bytes outlive the buffer, of which a parsed module keeps nothing.
        unsafe {
            let (start, name) = (bitcode.as_ptr().cast(), c"object".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0);
            let failed = LLVMParseBitcodeInContext2(self.raw, buffer, &mut raw);
            LLVMDisposeMemoryBuffer(buffer);
            self.check(failed).map(|()| Module { raw, context: self })
        }
    }
}

impl Module<'_> {
    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is copied before it is freed.
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let (start, length) = (LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
            let bitcode = slice::from_raw_parts(start.cast(), length).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bitcode
        }
    }

    pub fn link(&mut self, other: Self) -> Result<(), Error> {
        assert!(ptr::eq(self.context, other.context));
        let other = mem::ManuallyDrop::new(other);
        // SAFETY: no handle borrows either module, and the linker disposes of the second.
        self.context.check(unsafe { LLVMLinkModules2(self.raw, other.raw) })
    }
}

impl Value<'_> {
    /// Whether it is a function defined with `inline` alone, which defines no symbol.
    pub fn is_inline_definition(self) -> bool {
        use llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage;
        // SAFETY: the value is live, and a function has a linkage.
        unsafe {
            !LLVMIsAFunction(self.0).is_null()
                && LLVMGetLinkage(self.0) == LLVMAvailableExternallyLinkage
        }
    }

    /// Sets or replaces one of a function's attributes that is a pair of strings.
    pub fn set_text_attribute(self, name: &str, value: &str) {
        let [(name, name_length), (value, value_length)] =
            [name, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        // SAFETY: it is a live function, and the lengths are the strings'.
        unsafe {
            assert!(!LLVMIsAFunction(self.0).is_null());
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let attribute =
                LLVMCreateStringAttribute(context, name, name_length, value, value_length);
            LLVMAddAttributeAtIndex(self.0, llvm_sys::LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Whether a direct call has its callee's type and calling convention. LLVM takes one that has
    /// not for unreachable code.
    pub fn suits_callee(self) -> bool {
        let callee = self.callee().expect("it is a direct call").0;
        // SAFETY: both are live, and are a call and a function.
        unsafe {
            LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee)
                && LLVMGetInstructionCallConv(self.0) == LLVMGetFunctionCallConv(callee)
        }
    }
}
