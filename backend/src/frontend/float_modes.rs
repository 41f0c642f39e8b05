//! What build options say about floats, as it travels through LLVM.

use cruller_gen::chip::Chip;
use llvm_sys::{
    LLVMFastMathAllowContract, LLVMFastMathAllowReciprocal, LLVMFastMathApproxFunc, LLVMOpcode,
};

use super::llvm::{Block, Module, Shape, Value};

/// The attribute of functions compiled with `-cl-fp32-correctly-rounded-divide-sqrt`, as in SPIR.
const CORRECTLY_ROUNDED: &str = "correctly-rounded-divide-sqrt-fp-math";
/// The attribute that `-cl-denorms-are-zero` sets.
const DENORMAL_MODE: &str = "denormal-fp-math-f32";
const FLUSHING: &str = "preserve-sign";
/// The attribute that `-cl-mad-enable` sets, and the options that imply it.
const IMPRECISE_MAD: &str = "less-precise-fpmad";

/// What a division or a square root must achieve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// OpenCL's default for singles.
    Bounded,
    /// A product with the reciprocal will do.
    Relaxed,
}

fn is_single(value: Value) -> bool {
    matches!(value.ty().scalar().shape(), Shape::Float)
}

/// Marks the divisions and roots that may be inexact, unless any function asks for exact ones.
///
/// It comes before the optimiser, which narrows a division of doubles to one of singles where
/// that is the same if exact. The mark is a fast-math flag, since metadata does not survive.
pub fn allow_default_errors(module: &Module) {
    let asks =
        |function: Value| function.text_attribute(CORRECTLY_ROUNDED).is_some_and(|it| it == "true");
    if module.functions().any(asks) {
        return;
    }
    for inst in module.functions().flat_map(Value::blocks).flat_map(Block::instructions) {
        let is_root =
            || inst.callee().is_some_and(|callee| callee.name().starts_with("llvm.sqrt."));
        if is_single(inst) && (inst.opcode() == Some(LLVMOpcode::LLVMFDiv) || is_root()) {
            inst.add_fast_math_flag(LLVMFastMathApproxFunc);
        }
    }
}

/// Lets sums and products fuse across statements, in the functions whose options allow that. The
/// built-ins, which may rely on each rounding, are never among them.
pub fn allow_contraction(module: &Module) {
    let allows =
        |function: &Value| function.text_attribute(IMPRECISE_MAD).is_some_and(|it| it == "true");
    for inst in
        module.functions().filter(allows).flat_map(Value::blocks).flat_map(Block::instructions)
    {
        if matches!(
            inst.opcode(),
            Some(LLVMOpcode::LLVMFAdd | LLVMOpcode::LLVMFSub | LLVMOpcode::LLVMFMul)
        ) {
            inst.add_fast_math_flag(LLVMFastMathAllowContract);
        }
    }
}

/// Whether a sum may take in this operand's multiplication, which nothing else needs.
pub fn can_contract(sum: Value, operand: Value) -> bool {
    operand.opcode() == Some(LLVMOpcode::LLVMFMul)
        && [sum, operand].iter().all(|inst| inst.has_fast_math_flag(LLVMFastMathAllowContract))
        && operand.users().len() == 1
}

/// For a link that is given the option which its inputs were compiled without.
pub fn ask_for_correct_rounding(module: &Module) {
    module.functions().for_each(|function| function.set_text_attribute(CORRECTLY_ROUNDED, "true"));
}

pub fn accuracy(inst: Value) -> Accuracy {
    if !is_single(inst) {
        Accuracy::Exact
    } else if inst.has_fast_math_flag(LLVMFastMathAllowReciprocal) {
        Accuracy::Relaxed
    } else if inst.has_fast_math_flag(LLVMFastMathApproxFunc) {
        Accuracy::Bounded
    } else {
        Accuracy::Exact
    }
}

pub fn allow_flushing(function: Value) {
    function.set_text_attribute(DENORMAL_MODE, FLUSHING);
}

pub fn flushes_denormals(function: Value) -> bool {
    function.text_attribute(DENORMAL_MODE).is_some_and(|mode| mode.starts_with(FLUSHING))
}

/// A thread has one mode, so after a link denormals stay unless all the user's code lets them go.
/// On a chip that flushes them anyway, the optimiser must know that they compare equal to zero.
pub fn agree_on_denormals(module: &Module, chip: Chip) {
    let defined = || module.functions().filter(|function| !function.is_declaration());
    if !chip.facts().has_single_denormals {
        defined().for_each(allow_flushing);
    } else if !defined().all(flushes_denormals) {
        defined().for_each(|function| function.remove_text_attribute(DENORMAL_MODE));
    }
}
