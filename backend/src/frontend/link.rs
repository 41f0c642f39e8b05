//! Making a whole program of the user's module and libocl.

use cruller_gen::chip::{Chip, Generation};
use llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use rustc_hash::FxHashSet;

use super::llvm::{Block, Builder, Module, Shape, Value};
use super::lower::{SAMPLER_INITIALIZER, is_primitive, is_pure_primitive};
use super::{Error, mangling};

/// Drops what no kernel reaches, and refuses recursion in the rest.
pub fn keep_only_kernels(module: &mut Module) -> Result<(), Error> {
    for function in module.functions().filter(|f| !f.is_declaration() && !f.is_kernel()) {
        // This also keeps the user's functions apart from libocl's of the same name.
        function.set_linkage(LLVMInternalLinkage);
    }
    module.run_passes(c"globaldce")?;
    let mut cleared = FxHashSet::default();
    module
        .functions()
        .try_for_each(|function| refuse_recursion(function, &mut Vec::new(), &mut cleared))
}

fn refuse_recursion<'m>(
    function: Value<'m>,
    callers: &mut Vec<Value<'m>>,
    cleared: &mut FxHashSet<Value<'m>>,
) -> Result<(), Error> {
    if let Some(start) = callers.iter().position(|&caller| caller == function) {
        let cycle = callers[start..].iter().chain([&function]);
        return Err(Error::Recursion(
            cycle.map(|f| format!("'{}'", mangling::source_name(&f.name()))).collect(),
        ));
    }
    if cleared.insert(function) {
        callers.push(function);
        let instructions = function.blocks().into_iter().flat_map(Block::instructions);
        instructions
            .filter_map(Value::callee)
            .try_for_each(|callee| refuse_recursion(callee, callers, cleared))?;
        callers.pop();
    }
    Ok(())
}

fn undefined<'m>(module: &'m Module) -> impl Iterator<Item = Value<'m>> {
    module
        .functions()
        .filter(|function| function.is_declaration() && !is_primitive(&function.name()))
}

/// Defines every function that libocl has, or has the scalar form of.
pub fn add_built_ins(module: &mut Module, chip: Chip) -> Result<(), Error> {
    super::relaxed::choose_built_ins(module);
    let mut tried = FxHashSet::default();
    loop {
        for function in undefined(module).collect::<Vec<_>>() {
            if cruller_libocl::part_defining(&function.name()).is_none() {
                define_lane_by_lane(module, function);
            }
        }
        let untried = undefined(module).map(Value::name).filter(|name| tried.insert(name.clone()));
        let mut parts: Vec<&[u8]> = Vec::new();
        for part in untried.filter_map(|name| cruller_libocl::part_defining(&name)) {
            if !parts.iter().any(|&other| std::ptr::eq(other, part)) {
                parts.push(part);
            }
        }
        if parts.is_empty() {
            answer_questions(module, chip);
            return Ok(());
        }
        parts.into_iter().try_for_each(|part| module.link_needed(part))?;
    }
}

/// Answers what `libocl.h` asks the compiler. The optimiser then drops the paths not taken.
fn answer_questions(module: &Module, chip: Chip) {
    for function in undefined(module).collect::<Vec<_>>() {
        let calls = || function.users().into_iter().filter(|user| user.callee() == Some(function));
        match function.name().as_str() {
            "__has_proven_math" => {
                let is_proven = chip.generation() >= Generation::Gen8;
                calls().for_each(|call| call.replace_result(is_proven.into()));
            }
            // libocl cannot call the intrinsic, which its own optimisation would answer.
            "__is_constant" => {
                let types: Vec<_> = function.parameters().into_iter().map(Value::ty).collect();
                let intrinsic =
                    module.function("llvm.is.constant.f32", function.result_type(), &types);
                calls().for_each(|call| call.set_callee(intrinsic));
            }
            _ => {}
        }
    }
}

/// Defines the vector form of an element-wise function, if that is what `function` is.
fn define_lane_by_lane<'m>(module: &'m Module, function: Value<'m>) -> Option<()> {
    let Shape::Vector(element, width) = function.result_type().shape() else { return None };
    let form = mangling::ScalarForm::of(&function.name())?;
    let name = form.symbols.iter().find(|name| cruller_libocl::part_defining(name).is_some())?;
    let parameters = function.parameters();
    let types: Vec<_> = parameters.iter().map(|parameter| parameter.ty().scalar()).collect();
    let scalar = module.function(name, element, &types);

    let build = Builder::define(function);
    let pointee = if form.points_to_int { build.int_type() } else { element };
    let call = |lane| {
        let arguments: Vec<_> =
            parameters.iter().map(|&value| build.lane(value, lane, pointee)).collect();
        build.call(scalar, &arguments)
    };
    let lanes: Vec<_> = (0..width).map(call).collect();
    build.return_vector(function.result_type(), &lanes);
    function.set_linkage(LLVMInternalLinkage);
    Some(())
}

/// Marks every function for inlining, and frees the optimiser to move the primitives that are arithmetic.
pub fn set_attributes(module: &Module) {
    for function in module.functions() {
        let (removed, added) = if !function.is_declaration() {
            // Or masking a float's bits would become `fabs`, which may flush a denormal.
            function.add_attribute("noimplicitfloat");
            (&["noinline", "optnone"][..], &["alwaysinline"][..])
        } else if is_pure_primitive(&function.name()) {
            // Clang takes every function for convergent, as a barrier is.
            (&["convergent"][..], &["speculatable"][..])
        } else if function.name() == SAMPLER_INITIALIZER {
            // Clang says nothing of it. With no value, `memory` means that it touches none.
            (&[][..], &["speculatable", "memory", "nounwind", "willreturn"][..])
        } else {
            continue;
        };
        let calls = function.users().into_iter().filter(|user| user.callee() == Some(function));
        for value in calls.chain([function]) {
            removed.iter().for_each(|attribute| value.remove_attribute(attribute));
        }
        added.iter().for_each(|attribute| function.add_attribute(attribute));
    }
}

pub fn check_defined(module: &Module) -> Result<(), Error> {
    let mut names: Vec<_> =
        undefined(module).map(|f| mangling::source_name(&f.name()).to_owned()).collect();
    names.sort();
    names.dedup();
    if names.is_empty() { Ok(()) } else { Err(Error::Undefined(names)) }
}
