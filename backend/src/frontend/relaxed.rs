//! Giving the hardware's math to programs that ask for speed over accuracy.

use llvm_sys::LLVMFastMathApproxFunc;

use super::llvm::Module;
use super::mangling;

/// Redirects each call that may be approximate to libocl's `__relaxed_NAME`, if there is one.
///
/// The permission is on the call, so each separately compiled source keeps its own accuracy, and
/// so do the built-ins that call others.
pub fn choose_built_ins(module: &Module) {
    for function in module.functions().filter(|f| f.is_declaration()).collect::<Vec<_>>() {
        let Some(symbol) = relaxed_symbol(&function.name()) else { continue };
        let types: Vec<_> = function.parameters().iter().map(|parameter| parameter.ty()).collect();
        for call in function.users() {
            if call.callee() == Some(function) && call.has_fast_math_flag(LLVMFastMathApproxFunc) {
                call.set_callee(module.function(&symbol, function.result_type(), &types));
            }
        }
    }
}

fn relaxed_symbol(symbol: &str) -> Option<String> {
    let name = mangling::source_name(symbol);
    let (relaxed, parameters) = (format!("__relaxed_{name}"), symbol.split_once(name)?.1);
    let symbol = format!("_Z{}{relaxed}{parameters}", relaxed.len());
    let scalars = mangling::ScalarForm::of(&symbol).into_iter().flat_map(|form| form.symbols);
    let mut candidates = scalars.chain([symbol.clone()]);
    candidates.any(|name| cruller_libocl::part_defining(&name).is_some()).then_some(symbol)
}
