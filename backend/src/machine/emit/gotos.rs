//! Control flow from Gen8 on.
//!
//! An edge whose lanes may have to wait is a `goto`, and its target starts with a `join`. Each
//! names, as its JIP, where to go if no lane is left running. Other edges are a `jmpi`. The forms
//! are those of Intel's compiler (`FlowGraph.cpp`, `processGoto`).

use cruller_gen::chip::Chip;
use cruller_gen::isa::{self, Instruction, Opcode, Predicate, Type};

use super::code::{Code, Label};
use super::{Departure, Stretch, when};
use crate::machine::{FLAG, Function, errata};

/// `routines` has the label of each function that may be called.
pub fn emit(
    code: &mut Code,
    chip: Chip,
    function: &Function,
    stretches: &[Stretch],
    routines: &[Label],
) {
    let [starts, bodies] = [(); 2].map(|()| code.labels(function.blocks.len()));
    let mut flow = Flow { code, chip, simd: function.simd, starts, bodies };
    for stretch in stretches {
        let block = &function.blocks[stretch.block];
        let idle = block.next_awaited.map(|next| flow.starts[next]);
        flow.code.place(flow.starts[stretch.block]);
        if block.awaited_from.is_some() {
            flow.divergent(Opcode::Join, None, idle, None);
        }
        flow.code.place(flow.bodies[stretch.block]);
        let mut callees = stretch.callees.iter();
        for &instruction in &stretch.instructions {
            match (instruction.opcode == Opcode::Call).then(|| callees.next()).flatten() {
                Some(&callee) => {
                    flow.code.branch(instruction, [routines[callee]; 2]);
                    flow.code.extend(errata::after_call(chip).as_slice());
                }
                None => flow.code.push(instruction),
            }
        }
        stretch.departures.iter().for_each(|&departure| flow.leave(stretch, departure, idle));
    }
}

struct Flow<'a> {
    code: &'a mut Code,
    chip: Chip,
    simd: u8,
    starts: Vec<Label>,
    /// Past the `join`, which at a loop's header serves only the edges from outside.
    bodies: Vec<Label>,
}

impl Flow<'_> {
    fn leave(&mut self, stretch: &Stretch, departure: Departure, idle: Option<Label>) {
        let Departure { target, only_if, is_uniform, waits } = departure;
        let predicate = only_if.map(when);
        if target <= stretch.block {
            let header = self.bodies[target];
            return match is_uniform {
                true => self.code.jump(predicate, header),
                false => self.divergent(Opcode::Goto, predicate, None, Some(header)),
            };
        }
        let target = self.starts[target];
        if !waits {
            return self.code.jump(predicate, target);
        }
        if isa::goto_jumps_on_true(self.chip.generation()) {
            return self.divergent(Opcode::Goto, predicate, idle, Some(target));
        }
        if only_if.is_none() {
            let clear = match self.simd {
                32 => Instruction::unary(Opcode::Mov, 1, FLAG.register().retyped(Type::UD), 0u32),
                _ => Instruction::unary(Opcode::Mov, 1, FLAG.register(), 0u16),
            };
            self.code.push(clear.unmasked());
        }
        self.divergent(Opcode::Goto, Some(when(only_if != Some(true))), idle, Some(target));
    }

    /// A label that is absent stands for the next instruction.
    fn divergent(
        &mut self,
        opcode: Opcode,
        predicate: Option<Predicate>,
        jip: Option<Label>,
        uip: Option<Label>,
    ) {
        let next = self.code.label();
        let instruction = Instruction { predicate, ..Instruction::new(opcode, self.simd) };
        self.code.branch(instruction, [jip, uip].map(|label| label.unwrap_or(next)));
        self.code.place(next);
    }
}
