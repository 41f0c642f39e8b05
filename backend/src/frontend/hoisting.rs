//! Takes calls of math functions out of loops, while they are still calls.
//!
//! Many of them branch round their rare cases, and once that is inlined LLVM cannot move it.

use super::Error;
use super::llvm::{Block, Module, Shape, Value};

fn is_float(value: &Value) -> bool {
    matches!(value.ty().scalar().shape(), Shape::Float | Shape::Double)
}

fn calls(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.users().into_iter().filter(move |user| user.callee() == Some(function))
}

/// The built-ins of floats alone that clang declares free of effects. Their bodies must be yet to
/// come, which tells them from the user's functions.
pub fn math_functions(module: &Module) -> Vec<String> {
    let is_math = |function: &Value| {
        let parameters = function.parameters();
        function.is_declaration()
            && calls(*function).all(|call| call.has_attribute("memory"))
            && !parameters.is_empty()
            && parameters.iter().all(is_float)
    };
    module.functions().filter(is_math).map(Value::name).collect()
}

fn branches(function: Value) -> bool {
    let blocks = function.blocks();
    blocks.len() > 1
        || blocks.into_iter().flat_map(Block::instructions).filter_map(Value::callee).any(branches)
}

pub fn hoist(module: &mut Module, math_functions: &[String]) -> Result<(), Error> {
    let is_stuck =
        |&function: &Value| math_functions.contains(&function.name()) && branches(function);
    let stuck: Vec<_> = module.functions().filter(is_stuck).collect();
    for &function in &stuck {
        calls(function).chain([function]).for_each(|value| value.remove_attribute("convergent"));
        function.add_attribute("speculatable");
    }
    if !stuck.is_empty() {
        module.run_passes(c"function(early-cse,loop-mssa(licm))")?;
    }
    Ok(())
}
