//! Writes out the instructions with their assigned registers, and the jumps between blocks.

mod code;
mod gotos;
mod instruction;
mod jumps_as_calls;
mod nesting;
mod straddle;

use cruller_gen::chip::Chip;
use cruller_gen::isa::Instruction;

use super::{Exit, Function, Role, when};
use code::Code;

/// A function, and each of its virtual registers' byte offset in the register file.
pub struct Placed {
    pub function: Function,
    pub addresses: Vec<u32>,
}

/// How many registers at the end of the file control flow needs for itself, if lanes ever wait.
pub fn reserved_registers(chip: Chip, simd: u8) -> u32 {
    if chip.facts().has_goto { 0 } else { nesting::target_registers(simd) }
}

/// The kernel, then the functions that it calls, each after all its callers. Gives `None` if a
/// branch cannot reach.
pub fn emit(chip: Chip, functions: &[Placed]) -> Option<Vec<Instruction>> {
    let functions = functions.iter().map(|placed| (&placed.function, stretches(chip, placed)));
    let functions: Vec<_> = functions.collect();
    if !chip.facts().has_goto {
        return nesting::emit(chip, &functions);
    }
    let mut code = Code::new(chip);
    let labels = code.labels(functions.len());
    for ((function, stretches), &label) in functions.iter().zip(&labels) {
        code.place(label);
        gotos::emit(&mut code, chip, function, stretches, &labels[1..]);
    }
    code.finish()
}

/// A block, with the edges of its branch if it has one: straight code, and then its jumps.
struct Stretch {
    block: usize,
    /// The block that follows, and to which the lanes that take no jump go on.
    next: usize,
    instructions: Vec<Instruction>,
    /// The routine of each `call` among them.
    callees: Vec<usize>,
    departures: Vec<Departure>,
}

#[derive(Clone, Copy)]
struct Departure {
    target: usize,
    /// Taken by the lanes whose flag is as given, or else by all that are running.
    only_if: Option<bool>,
    /// Whether the running lanes all do the same.
    is_uniform: bool,
    waits: bool,
}

fn stretches(chip: Chip, placed: &Placed) -> Vec<Stretch> {
    let next = |last: &Stretch| {
        (last.next < placed.function.blocks.len()).then(|| stretch(chip, placed, last.next))
    };
    std::iter::successors(Some(stretch(chip, placed, 0)), next).collect()
}

fn stretch(chip: Chip, Placed { function, addresses }: &Placed, block: usize) -> Stretch {
    let (mut instructions, mut callees) = (Vec::new(), Vec::new());
    for inst in &function.blocks[block].insts {
        instruction::lower(chip, addresses, inst, None, &mut instructions);
        if let Role::Call { routine } = inst.role {
            callees.push(routine);
        }
    }
    let (next, exits) = match function.blocks[block].exit {
        Exit::Branch { first_if, uniform } => {
            let mut edges = [(block + 1, first_if), (block + 2, !first_if)];
            for (edge, flag) in edges {
                for inst in &function.blocks[edge].insts {
                    // A uniform parameter has only this edge's lanes to serve, however few they are.
                    let guarded =
                        inst.role == Role::EdgeMove && (uniform || !inst.template.no_mask);
                    let guard = guarded.then_some(when(flag));
                    instruction::lower(chip, addresses, inst, guard, &mut instructions);
                }
            }
            if function.successors(edges[0].0).start == block + 3 {
                edges.reverse();
            }
            let [(far, flag), (near, _)] = edges;
            (block + 3, vec![(far, Some(flag), uniform), (near, None, true)])
        }
        _ => (block + 1, vec![(block, None, true)]),
    };
    let departures = exits.into_iter().filter_map(|(from, only_if, is_uniform)| {
        let Exit::Jump { target, waits } = function.blocks[from].exit else { return None };
        (target != next).then_some(Departure { target, only_if, is_uniform, waits })
    });
    Stretch { block, next, instructions, callees, departures: departures.collect() }
}
