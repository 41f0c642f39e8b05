//! Separate compilation. An object or a library is clang's bitcode, which is not yet optimised.

use llvm_sys::LLVMLinkage::LLVMInternalLinkage;

use super::llvm::{Context, Module, Value};
use super::lower::is_block;
use super::{Error, intermediate, mangling};

pub fn make(module: &Module) -> Vec<u8> {
    // Left alone, one object's `inline` function would stand in for another's of the same name.
    // The names of blocks, too, are unique only within a source.
    let is_own = |f: &Value| if f.is_kernel() { is_block(*f) } else { f.is_inline_definition() };
    for function in module.functions().filter(is_own) {
        function.set_linkage(LLVMInternalLinkage);
    }
    module.to_bitcode()
}

pub fn combine<'c>(context: &'c Context, objects: &[Vec<u8>]) -> Result<Module<'c>, Error> {
    let (first, rest) = objects.split_first().ok_or(Error::NothingToLink)?;
    let mut module = context.read(first)?;
    for object in rest {
        let other = context.read(object)?;
        module.link(other).map_err(|error| Error::Link(error.0))?;
    }
    intermediate::check_calls(&module)?;
    for function in module.functions() {
        let mut calls = function.users().into_iter().filter(|user| user.callee() == Some(function));
        if !calls.all(|call| call.suits_callee()) {
            return Err(Error::Conflict(mangling::source_name(&function.name()).into()));
        }
    }
    Ok(module)
}
