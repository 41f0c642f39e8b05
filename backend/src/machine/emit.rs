//! Writes out the instructions with their assigned registers, and the jumps between blocks.
//!
//! An edge whose lanes may have to wait is a `goto`, and its target starts with a `join`. Each
//! names, as its JIP, where to go if no lane is left running. Other edges are a `jmpi`. The forms
//! are those of Intel's compiler (`FlowGraph.cpp`, `processGoto`).

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Flag, Instruction, Opcode, Predicate, Region, Register, Source};

use super::{Exit, Function, GRF, Inst, Lanes, Operand, Role, View, errata};

/// Selection keeps no flag from one IR instruction to the next, so one is enough.
const FLAG: Flag = Flag(0);

/// `addresses` has each virtual register's byte offset in the register file.
pub fn emit(function: &Function, addresses: &[u32], generation: Generation) -> Vec<Instruction> {
    let mut emitter =
        Emitter { function, addresses, generation, code: Vec::new(), jumps: Vec::new() };
    let mut starts = vec![0; function.blocks.len()];
    let mut index = 0;
    while index < function.blocks.len() {
        starts[index] = emitter.code.len();
        index = emitter.block(index);
    }
    for &(at, opcode, [jip, uip]) in &emitter.jumps {
        let distance = |label: Label| {
            let position = match label {
                Label::Next => at + 1,
                Label::Block(block) => starts[block],
                Label::Loop(header) => {
                    starts[header] + usize::from(function.blocks[header].awaited_from.is_some())
                }
            };
            (position as i32 - at as i32) * emitter.code[at].size() as i32
        };
        let uip = if opcode == Opcode::Goto { distance(uip) } else { 0 };
        let Instruction { exec_size, predicate, .. } = emitter.code[at];
        emitter.code[at] =
            Instruction { predicate, ..Instruction::jump(opcode, exec_size, distance(jip), uip) };
    }
    emitter.code
}

#[derive(Clone, Copy)]
enum Label {
    Next,
    Block(usize),
    /// A header, past the `join` that serves the edges from outside.
    Loop(usize),
}

struct Emitter<'a> {
    function: &'a Function,
    addresses: &'a [u32],
    generation: Generation,
    code: Vec<Instruction>,
    /// The position of each jump, and its JIP and UIP.
    jumps: Vec<(usize, Opcode, [Label; 2])>,
}

fn when(flag: bool) -> Predicate {
    if flag { Predicate::SET } else { Predicate::CLEAR }
}

impl Emitter<'_> {
    /// Emits a block with its edges, and gives the next block.
    fn block(&mut self, index: usize) -> usize {
        let block = &self.function.blocks[index];
        let idle = block.next_awaited.map_or(Label::Next, Label::Block);
        if block.awaited_from.is_some() {
            self.jump(Opcode::Join, None, [idle, idle]);
        }
        block.insts.iter().for_each(|inst| self.instruction(inst, None));
        let Exit::Branch { first_if, uniform } = block.exit else {
            self.leave(index, index + 1, None, idle);
            return index + 1;
        };
        let mut edges = [(index + 1, first_if), (index + 2, !first_if)];
        for (edge, flag) in edges {
            for inst in &self.function.blocks[edge].insts {
                // A uniform parameter has only this edge's lanes to serve, however few they are.
                let guarded = inst.role == Role::EdgeMove && (uniform || !inst.template.no_mask);
                self.instruction(inst, guarded.then_some(when(flag)));
            }
        }
        let next = index + 3;
        if self.function.successors(edges[0].0).start == next {
            edges.reverse();
        }
        let [(far, flag), (near, _)] = edges;
        match self.function.blocks[far].exit {
            Exit::Jump { target, .. } if target <= index && !uniform => {
                self.jump(
                    Opcode::Goto,
                    Some(when(flag)),
                    [Label::Block(next), Label::Loop(target)],
                );
            }
            _ => self.leave(far, next, Some(flag), idle),
        }
        self.leave(near, next, None, idle);
        next
    }

    /// Takes a block's jump, for all running lanes or for those whose flag is as given.
    fn leave(&mut self, from: usize, next: usize, only_if: Option<bool>, idle: Label) {
        let Exit::Jump { target, waits } = self.function.blocks[from].exit else { return };
        if target == next {
            return;
        }
        let label = if target <= from { Label::Loop(target) } else { Label::Block(target) };
        if !waits {
            return self.jump(Opcode::Jmpi, only_if.map(when), [label, label]);
        }
        if only_if.is_none() {
            self.code.push(Instruction::unary(Opcode::Mov, 1, FLAG.register(), 0u16).unmasked());
        }
        // A forward goto takes the lanes whose predicate is false.
        self.jump(Opcode::Goto, Some(when(only_if != Some(true))), [idle, label]);
    }

    fn jump(&mut self, opcode: Opcode, predicate: Option<Predicate>, labels: [Label; 2]) {
        self.jumps.push((self.code.len(), opcode, labels));
        let exec_size = if opcode == Opcode::Jmpi { 1 } else { self.function.simd };
        self.code.push(Instruction { predicate, ..Instruction::new(opcode, exec_size) });
    }

    fn instruction(&mut self, inst: &Inst, guard: Option<Predicate>) {
        let template =
            Instruction { predicate: inst.template.predicate.or(guard), ..inst.template };
        let mut sources = inst.srcs.to_vec();
        match inst.role {
            Role::Undefine => return,
            Role::Send { split } => {
                sources =
                    [0, split].iter().filter_map(|&first| inst.srcs.get(first).copied()).collect()
            }
            Role::Plain | Role::EdgeMove => {}
        }
        let dst = inst.dsts.first().map(|def| def.operand);
        let lane_bytes = sources.iter().chain(&dst).map(Operand::lane_bytes).max().unwrap_or(1);
        let whole = Lanes::of(&template);
        for lanes in whole.groups((2 * GRF / lane_bytes) as u8) {
            let mut instruction = lanes.apply(template);
            let locate = |operand: Operand| {
                self.locate(operand.starting_at(lanes.first - whole.first), lanes.count)
            };
            for (slot, &source) in instruction.src.iter_mut().zip(&sources) {
                *slot = locate(source);
                // Align16 counts the rows of a region in 16 bytes.
                if let (true, Source::Register(register)) = (template.align16, slot) {
                    register.region.vertical = Some(16 / register.ty.bytes() as u8);
                }
            }
            if let Some(Source::Register(dst)) = dst.map(locate) {
                instruction.dst = dst.into();
            }
            self.append(instruction);
        }
    }

    fn append(&mut self, instruction: Instruction) {
        let remedy = |previous| errata::between(self.generation, FLAG, previous, &instruction);
        self.code.extend(self.code.last().and_then(remedy));
        self.code.push(instruction);
    }

    fn locate(&self, operand: Operand, exec_size: u8) -> Source {
        let view = match operand {
            Operand::Physical(source) => return source,
            Operand::Virtual(view) => view,
        };
        let region = match (exec_size, view.stride) {
            (1, _) | (_, 0) => Region::SCALAR,
            (4.., 1) if view.ty.bytes() == 8 => Region::new(4, 4, 1),
            (8.., 1) => Region::new(8, 8, 1),
            (_, stride) => Region::strided(stride),
        };
        let register = Register::grf_at((self.addresses[view.reg.0] + view.offset) as u16, view.ty);
        let View { negate, absolute, extension, .. } = view;
        Register { region, negate, absolute, extension, ..register }.into()
    }
}
