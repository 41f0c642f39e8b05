//! Values and basic blocks.

use std::iter::successors;
use std::marker::PhantomData;
use std::slice;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::*;

use super::{Shape, Ty, take_message};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(pub(super) LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(LLVMBasicBlockRef, PhantomData<&'m ()>);

/// Defines methods that call LLVM once they have checked that the value is of a class it expects.
macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($raw:ident: $($class:ident)|+ $(, $arg:ident: $ty:ty)*) -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $arg: $ty)*) -> $result {
            let $raw = self.0;
            // SAFETY: the value is live, and the assertion admits only the classes that the body suits.
            unsafe {
                assert!($(!$class($raw).is_null())||+, "{self} has no {}", stringify!($name));
                $body
            }
        }
    )*};
}

#[cfg(since_llvm_22)]
unsafe extern "C" {
    #[link_name = "LLVMGetSwitchCaseValue"]
    fn case_value(switch: LLVMValueRef, successor: u32) -> LLVMValueRef;
}

/// # Safety
/// `switch` must have that successor.
#[cfg(not(since_llvm_22))]
unsafe fn case_value(switch: LLVMValueRef, successor: u32) -> LLVMValueRef {
    // SAFETY: until LLVM 22, each successor follows its value among the operands.
    unsafe { LLVMGetOperand(switch, 2 * successor) }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the length is the string's.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// # Safety
/// `start` must be null or point to `length` bytes.
unsafe fn text(start: *const std::ffi::c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into_owned()
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` must be null, or a value that lives for `'m`.
    pub(super) unsafe fn from_raw(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// # Safety
    /// As for [`Self::from_raw`].
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_raw(raw) }.expect("LLVM gives a value")
    }

    pub fn kind(self) -> LLVMValueKind {
        // SAFETY: the value is live.
        unsafe { LLVMGetValueKind(self.0) }
    }

    pub fn ty(self) -> Ty<'m> {
        // SAFETY: the value is live.
        Ty::new(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: the value is live, and LLVM gives its name's length.
        unsafe { text(LLVMGetValueName2(self.0, &mut length), length) }
    }

    /// Whether it is a constant with no bit set.
    pub fn is_zero(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        // SAFETY: the value is live.
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    pub fn users(self) -> Vec<Self> {
        let present = |edge: LLVMUseRef| (!edge.is_null()).then_some(edge);
        // SAFETY: the value is live, and so are its uses and their users.
        unsafe {
            let uses =
                successors(present(LLVMGetFirstUse(self.0)), |&at| present(LLVMGetNextUse(at)));
            uses.map(|edge| Self::new(LLVMGetUser(edge))).collect()
        }
    }

    /// What an instruction or a constant expression does.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: the value is live, and each query suits its kind.
        unsafe {
            match self.kind() {
                LLVMValueKind::LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.0)),
                LLVMValueKind::LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.0)),
                _ => None,
            }
        }
    }

    /// The value of an integer constant of up to 64 bits, with and without its sign extended.
    pub fn as_integer(self) -> Option<(i64, u64)> {
        // SAFETY: the value is live, and each query suits its kind.
        unsafe {
            let is_integer = self.kind() == LLVMValueKind::LLVMConstantIntValueKind;
            (is_integer && LLVMGetIntTypeWidth(self.ty().0) <= 64)
                .then(|| (LLVMConstIntGetSExtValue(self.0), LLVMConstIntGetZExtValue(self.0)))
        }
    }

    pub fn operand(self, index: usize) -> Self {
        self.operands()[index]
    }

    /// The function whose parameter it is, and its position.
    pub fn as_parameter(self) -> Option<(Self, usize)> {
        // SAFETY: the value is live, and the query suits its kind.
        let function = (self.kind() == LLVMValueKind::LLVMArgumentValueKind)
            .then(|| unsafe { Self::new(LLVMGetParamParent(self.0)) })?;
        Some((function, function.parameters().iter().position(|&parameter| parameter == self)?))
    }

    /// The function that this instruction calls, if it is a direct call.
    pub fn callee(self) -> Option<Self> {
        let target = (self.opcode()? == LLVMOpcode::LLVMCall).then(|| self.operands().pop())??;
        (target.kind() == LLVMValueKind::LLVMFunctionValueKind).then_some(target)
    }

    methods! {
        fn operands(raw: LLVMIsAUser | LLVMIsAMDNode) -> Vec<Self> {
            (0..LLVMGetNumOperands(raw) as u32).map(|i| Self::new(LLVMGetOperand(raw, i))).collect()
        }
        fn element(raw: LLVMIsAConstant, index: usize) -> Option<Self> {
            Self::from_raw(LLVMGetAggregateElement(raw, index as u32))
        }
        /// The bits of a float. Going through a double would change a signalling NaN.
        fn float_bits(raw: LLVMIsAConstantFP) -> u64 {
            let bits = match Self::new(raw).ty().shape() { Shape::Half => 16, Shape::Double => 64, _ => 32 };
            let word = LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(raw)), bits);
            LLVMConstIntGetZExtValue(LLVMConstBitCast(raw, word))
        }
        fn as_text(raw: LLVMIsAMDString) -> String {
            let mut length = 0;
            text(LLVMGetMDString(raw, &mut length), length as usize)
        }

        fn is_declaration(raw: LLVMIsAGlobalValue) -> bool { LLVMIsDeclaration(raw) != 0 }
        /// Whether it is a definition that other modules can use.
        fn is_exported(raw: LLVMIsAGlobalValue) -> bool {
            LLVMIsDeclaration(raw) == 0 && LLVMGetLinkage(raw) == LLVMLinkage::LLVMExternalLinkage
        }
        fn set_linkage(raw: LLVMIsAGlobalValue, linkage: LLVMLinkage) -> () { LLVMSetLinkage(raw, linkage) }
        fn set_callee(raw: LLVMIsACallInst, function: Self) -> () {
            LLVMSetOperand(raw, LLVMGetNumOperands(raw) as u32 - 1, function.0)
        }
        /// Gives the users of a call that returns an integer this constant instead.
        fn replace_result(raw: LLVMIsACallInst, constant: u64) -> () {
            assert!(LLVMGetTypeKind(LLVMTypeOf(raw)) == LLVMTypeKind::LLVMIntegerTypeKind);
            LLVMReplaceAllUsesWith(raw, LLVMConstInt(LLVMTypeOf(raw), constant, 0))
        }
        fn initializer(raw: LLVMIsAGlobalVariable) -> Option<Self> { Self::from_raw(LLVMGetInitializer(raw)) }
        /// The type of what a variable holds.
        fn stored_type(raw: LLVMIsAGlobalVariable | LLVMIsAAllocaInst) -> Ty<'m> {
            let is_global = LLVMIsAAllocaInst(raw).is_null();
            Ty::new(if is_global { LLVMGlobalGetValueType(raw) } else { LLVMGetAllocatedType(raw) })
        }
        /// Zero if none is stated.
        fn alignment(raw: LLVMIsAGlobalVariable | LLVMIsAAllocaInst | LLVMIsALoadInst | LLVMIsAStoreInst) -> u32 {
            LLVMGetAlignment(raw)
        }

        fn next_function(raw: LLVMIsAFunction) -> Option<Self> { Self::from_raw(LLVMGetNextFunction(raw)) }
        fn is_kernel(raw: LLVMIsAFunction) -> bool {
            LLVMGetFunctionCallConv(raw) == LLVMCallConv::LLVMSPIRKERNELCallConv as u32
        }
        fn result_type(raw: LLVMIsAFunction) -> Ty<'m> { Ty::new(LLVMGetReturnType(LLVMGlobalGetValueType(raw))) }
        fn parameters(raw: LLVMIsAFunction) -> Vec<Self> {
            (0..LLVMCountParams(raw)).map(|i| Self::new(LLVMGetParam(raw, i))).collect()
        }
        /// The type that a parameter points to, if the pointer stands for a copy of it.
        fn by_value_type(raw: LLVMIsAFunction, parameter: usize) -> Option<Ty<'m>> {
            let attribute = LLVMGetEnumAttributeAtIndex(raw, parameter as u32 + 1, attribute_kind("byval"));
            (!attribute.is_null()).then(|| Ty::new(LLVMGetTypeAttributeValue(attribute)))
        }
        /// The entry comes first.
        fn blocks(raw: LLVMIsAFunction) -> Vec<Block<'m>> {
            let present = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Block(block, PhantomData));
            successors(present(LLVMGetFirstBasicBlock(raw)), |at| present(LLVMGetNextBasicBlock(at.0))).collect()
        }
        /// The operands of the node that is attached under this name.
        fn metadata(raw: LLVMIsAFunction, name: &str) -> Option<Vec<Self>> {
            let context = LLVMGetTypeContext(LLVMTypeOf(raw));
            let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(raw, &mut count);
            let found = (0..count as u32).find(|&i| LLVMValueMetadataEntriesGetKind(entries, i) == kind);
            let node = found.map(|i| LLVMValueMetadataEntriesGetMetadata(entries, i));
            LLVMDisposeValueMetadataEntries(entries);
            Some(Self::new(LLVMMetadataAsValue(context, node?)).operands())
        }
        /// The value of an attribute that is a pair of strings.
        fn text_attribute(raw: LLVMIsAFunction, name: &str) -> Option<String> {
            let (index, mut length) = (LLVMAttributeFunctionIndex, 0);
            let found = LLVMGetStringAttributeAtIndex(raw, index, name.as_ptr().cast(), name.len() as u32);
            (!found.is_null()).then(|| text(LLVMGetStringAttributeValue(found, &mut length), length as usize))
        }
        fn remove_text_attribute(raw: LLVMIsAFunction, name: &str) -> () {
            LLVMRemoveStringAttributeAtIndex(raw, LLVMAttributeFunctionIndex, name.as_ptr().cast(), name.len() as u32)
        }
        fn has_attribute(raw: LLVMIsACallInst, name: &str) -> bool {
            !LLVMGetCallSiteEnumAttribute(raw, LLVMAttributeFunctionIndex, attribute_kind(name)).is_null()
        }
        fn add_attribute(raw: LLVMIsAFunction | LLVMIsACallInst, name: &str) -> () {
            let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(raw)), attribute_kind(name), 0);
            let add = if LLVMIsAFunction(raw).is_null() { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
            add(raw, LLVMAttributeFunctionIndex, attribute)
        }
        fn remove_attribute(raw: LLVMIsAFunction | LLVMIsACallInst, name: &str) -> () {
            let remove = if LLVMIsAFunction(raw).is_null() { LLVMRemoveCallSiteEnumAttribute } else { LLVMRemoveEnumAttributeAtIndex };
            remove(raw, LLVMAttributeFunctionIndex, attribute_kind(name))
        }

        /// The alignment that a call promises for one of its pointer arguments.
        fn argument_alignment(raw: LLVMIsACallInst, argument: u32) -> u32 {
            let attribute = LLVMGetCallSiteEnumAttribute(raw, argument + 1, attribute_kind("align"));
            if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) as u32 }
        }
        /// For a switch, the default and then each case.
        fn successors(raw: LLVMIsATerminatorInst) -> Vec<Block<'m>> {
            (0..LLVMGetNumSuccessors(raw)).map(|i| Block(LLVMGetSuccessor(raw, i), PhantomData)).collect()
        }
        fn case_values(raw: LLVMIsASwitchInst) -> Vec<Self> {
            (1..LLVMGetNumSuccessors(raw)).map(|case| Self::new(case_value(raw, case))).collect()
        }
        fn incoming(raw: LLVMIsAPHINode, from: Block<'m>) -> Option<Self> {
            let index = (0..LLVMCountIncoming(raw)).find(|&i| LLVMGetIncomingBlock(raw, i) == from.0)?;
            Self::from_raw(LLVMGetIncomingValue(raw, index))
        }
        fn integer_predicate(raw: LLVMIsAICmpInst) -> LLVMIntPredicate { LLVMGetICmpPredicate(raw) }
        fn float_predicate(raw: LLVMIsAFCmpInst) -> LLVMRealPredicate { LLVMGetFCmpPredicate(raw) }
        /// For an `or`: whether its operands have no set bit in common.
        fn is_disjoint(raw: LLVMIsAInstruction) -> bool {
            LLVMGetIsDisjoint(raw) != 0
        }
        fn has_fast_math_flag(raw: LLVMIsAInstruction, flag: LLVMFastMathFlags) -> bool {
            LLVMCanValueUseFastMathFlags(raw) != 0 && LLVMGetFastMathFlags(raw) & flag != 0
        }
        fn add_fast_math_flag(raw: LLVMIsAInstruction, flag: LLVMFastMathFlags) -> () {
            assert!(LLVMCanValueUseFastMathFlags(raw) != 0);
            LLVMSetFastMathFlags(raw, LLVMGetFastMathFlags(raw) | flag)
        }
        fn atomic_operation(raw: LLVMIsAAtomicRMWInst) -> LLVMAtomicRMWBinOp { LLVMGetAtomicRMWBinOp(raw) }
        /// Whether a fence binds only the compiler.
        fn is_single_thread(raw: LLVMIsAFenceInst) -> bool { LLVMIsAtomicSingleThread(raw) != 0 }
        /// The type that the first index of a `getelementptr` steps over.
        fn indexed_type(raw: LLVMIsAUser) -> Ty<'m> {
            assert_eq!(Self::new(raw).opcode(), Some(LLVMOpcode::LLVMGetElementPtr));
            Ty::new(LLVMGetGEPSourceElementType(raw))
        }
        fn indices(raw: LLVMIsAExtractValueInst | LLVMIsAInsertValueInst) -> Vec<u32> {
            slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize).to_vec()
        }
        /// The source of each element, if it has one.
        fn shuffle_mask(raw: LLVMIsAShuffleVectorInst) -> Vec<Option<usize>> {
            (0..LLVMGetNumMaskElements(raw)).map(|i| LLVMGetMaskValue(raw, i).try_into().ok()).collect()
        }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // SAFETY: the value is live, and the text is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim())
    }
}

impl<'m> Block<'m> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the block is live, and so are its instructions.
        unsafe {
            let first = Value::from_raw(LLVMGetFirstInstruction(self.0));
            successors(first, |at| Value::from_raw(LLVMGetNextInstruction(at.0)))
        }
    }

    pub fn terminator(self) -> Value<'m> {
        // SAFETY: the block is live.
        unsafe { Value::new(LLVMGetBasicBlockTerminator(self.0)) }
    }
}
