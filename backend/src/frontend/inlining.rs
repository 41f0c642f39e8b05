//! Decides which functions stay out of line.
//!
//! A kernel is inlined whole if it can be, since a call costs every register and passes its
//! arguments through memory. Only one that would grow too large calls anything.

use rustc_hash::FxHashMap;

use super::Error;
use super::llvm::{Block, Module, Value};

/// In LLVM instructions, before any constant has been folded.
const MOST_INLINED: usize = 100_000;
/// A function is not worth a call if it is shorter than this, or if all its copies together are
/// shorter than that.
const LEAST_CALLED: usize = 200;
const LEAST_SAVED: usize = 6_000;

const INLINE: &str = "alwaysinline";

fn instructions<'m>(function: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    function.blocks().into_iter().flat_map(Block::instructions)
}

fn defined_callee(inst: Value) -> Option<Value> {
    inst.callee().filter(|callee| !callee.is_declaration())
}

/// How long `function` is once its callees are inlined, but for those that `is_called` picks by
/// their own length.
fn length<'m>(
    function: Value<'m>,
    known: &mut FxHashMap<Value<'m>, usize>,
    is_called: &impl Fn(Value<'m>, usize) -> bool,
) -> usize {
    if let Some(&length) = known.get(&function) {
        return length;
    }
    let lengths = instructions(function).map(|inst| {
        let inlined = defined_callee(inst).map(|callee| (callee, length(callee, known, is_called)));
        inlined.filter(|&(callee, length)| !is_called(callee, length)).map_or(1, |it| it.1)
    });
    let total = lengths.fold(0, usize::saturating_add);
    known.insert(function, total);
    total
}

fn is_worth_calling(function: Value, length: usize) -> bool {
    let copies = function.users().len().saturating_sub(1);
    length >= LEAST_CALLED && length.saturating_mul(copies) >= LEAST_SAVED && !function.is_kernel()
}

/// Every function must already be marked for inlining, and none be recursive.
pub fn inline(module: &mut Module) -> Result<(), Error> {
    let mut whole = FxHashMap::default();
    let kernels = module.functions().filter(|it| it.is_kernel() && !it.is_declaration());
    let (small, large): (Vec<_>, Vec<_>) =
        kernels.partition(|&kernel| length(kernel, &mut whole, &|_, _| false) <= MOST_INLINED);
    let mut lengths = FxHashMap::default();
    large.into_iter().for_each(|kernel| _ = length(kernel, &mut lengths, &is_worth_calling));
    for (function, length) in lengths {
        if is_worth_calling(function, length) {
            function.remove_attribute(INLINE);
        }
    }
    let small: Vec<_> = small.into_iter().map(Value::name).collect();
    // The small kernels inline even those, a level at a time.
    loop {
        module.run_passes(c"always-inline")?;
        let kernels = module.functions().filter(|function| small.contains(&function.name()));
        let calls = kernels.flat_map(instructions).filter(|&inst| defined_callee(inst).is_some());
        let unmarked: Vec<_> = calls.filter(|call| !call.has_attribute(INLINE)).collect();
        if unmarked.is_empty() {
            return Ok(());
        }
        unmarked.into_iter().for_each(|call| call.add_attribute(INLINE));
    }
}
