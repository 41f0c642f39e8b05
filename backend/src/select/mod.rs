//! Chooses Gen instructions for legal IR. A varying value takes a dword or a double in each lane; a
//! uniform one takes just one, and is computed once for the thread.

mod arithmetic;
mod atomics;
mod calls;
mod doubles;
mod exact;
mod flags;
mod frame;
mod halves;
mod images;
mod lanes;
mod messages;
mod multiply;
mod narrow;
mod operands;
mod payload;
mod pool;
mod thread;
mod words;

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::isa::{self, Opcode};
use rustc_hash::FxHashMap;

pub use calls::{Convention, Linkage};
pub use payload::Payload;

use crate::ir::{self, BlockId, Limits, Op, Value, VarMap};
use crate::machine::{Block, Exit, Function, GRF, Inst, Lanes, Operand, Reg, RegInfo, Role, View};
use crate::passes::divergence::Divergence;
use crate::passes::loops::Loops;
use words::{Words, low_word};

/// What a function is selected for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub chip: Chip,
    pub simd: u8,
    pub payload: &'a Payload,
    /// The routines that it calls.
    pub routines: &'a [Convention],
    pub linkage: Option<&'a Linkage>,
}

pub fn select(
    source: &ir::Function,
    divergence: &Divergence,
    target: Target,
) -> Result<Function, isa::Error> {
    let Target { chip, simd, payload, routines, linkage } = target;
    let header = RegInfo { bytes: GRF, per_lane: false, fixed: Some(0) };
    let function = Function { simd, regs: vec![header], blocks: Vec::new(), header: Reg(0) };
    let mut use_counts = VarMap::default();
    let (homes, mut travellers) = (source.homes(), VarMap::default());
    for id in source.block_ids() {
        for var in source[id].uses().filter_map(Value::as_var) {
            *use_counts.slot(var).get_or_insert(0) += 1;
            *travellers.slot(var) =
                travellers.get(var).copied().or((homes[var] != id).then_some(()));
        }
    }
    let limits = Limits::of(source);
    let has_words = simd == 16 && source.kernel.is_some() && chip.generation() >= Generation::Gen8;
    let words =
        if has_words { Words::choose(source, divergence, &limits) } else { Words::default() };
    let mut selector = Selector {
        source,
        divergence,
        payload,
        routines,
        linkage,
        return_address: None,
        chip,
        function,
        insts: Vec::new(),
        views: VarMap::default(),
        param_homes: VarMap::default(),
        use_counts,
        travellers,
        limits,
        words,
        definitions: FxHashMap::default(),
        frame: None,
        fixed_registers: FxHashMap::default(),
        in_flag: None,
        relied_on: Vec::new(),
        pool: pool::Pool::default(),
    };
    selector.blocks()?;
    remove_unused(&mut selector.function, &selector.relied_on);
    Ok(selector.function)
}

struct Selector<'a> {
    source: &'a ir::Function,
    divergence: &'a Divergence,
    payload: &'a Payload,
    routines: &'a [Convention],
    linkage: Option<&'a Linkage>,
    /// Where a subroutine keeps its own while it calls others.
    return_address: Option<View>,
    chip: Chip,
    function: Function,
    /// The block under construction.
    insts: Vec<Inst>,
    views: VarMap<View>,
    /// Where edges put each parameter, though its block may go on to use a wider copy.
    param_homes: VarMap<View>,
    use_counts: VarMap<u32>,
    /// The variables that are used outside their own block.
    travellers: VarMap<()>,
    limits: Limits,
    words: Words,
    /// Of this block only: the arguments of another's may have changed since.
    definitions: FxHashMap<Value, &'a ir::Inst>,
    /// The registers of private memory.
    frame: Option<View>,
    /// By byte offset in the register file.
    fixed_registers: FxHashMap<u32, Reg>,
    /// The boolean that the flag has, and the bit that stands for its holding.
    in_flag: Option<(Value, bool)>,
    /// The results of comparisons whose flag is used too.
    relied_on: Vec<Reg>,
    pool: pool::Pool,
}

impl<'a> Selector<'a> {
    fn blocks(&mut self) -> Result<(), isa::Error> {
        let source = self.source;
        let mut positions = vec![0];
        for block in &source.blocks {
            let edge_blocks = if let ir::Exit::Branch(..) = block.exit { 2 } else { 0 };
            positions.push(positions[positions.len() - 1] + 1 + edge_blocks);
            for &param in &block.params {
                let home = self.define(param);
                self.param_homes.insert(param, home);
            }
        }
        match source.kernel {
            Some(_) if source.is_subroutine => self.start_subroutine(),
            Some(_) => self.start_thread(),
            None => self.start_routine(),
        }
        let (loops, started) = (Loops::of(source), self.insts.len());
        self.start_frame();
        for id in source.block_ids() {
            self.pool.enter_block(loops.around(id).next().is_some());
            self.definitions.clear();
            self.in_flag = None;
            let (steps, body): (Vec<_>, Vec<_>) =
                source[id].insts.iter().partition(|it| self.is_step(id, it));
            body.into_iter().try_for_each(|inst| self.instruction(inst))?;
            if let ir::Exit::Branch(condition, _) = source[id].exit {
                self.flag(condition);
            }
            steps.into_iter().try_for_each(|inst| self.instruction(inst))?;
            self.exit(id, &positions)?;
        }
        self.function.blocks[0].insts.splice(started..started, self.pool.prologue.drain(..));
        Ok(())
    }

    /// Whether it is a sum that only goes round a loop. After the loop's test, which may read the old
    /// value, it can take that value's place.
    fn is_step(&self, block: BlockId, inst: &ir::Inst) -> bool {
        let mut back = self.source[block].exit.edges().iter().filter(|edge| edge.target <= block);
        inst.op == Op::Add
            && self.use_counts.get(inst.results[0]) == Some(&1)
            && back.any(|edge| edge.args.contains(&inst.results[0].into()))
    }

    fn instruction(&mut self, inst: &'a ir::Inst) -> Result<(), isa::Error> {
        match inst.op {
            Op::Message(_, ir::Message::WideAtomic(atomic)) => {
                return self.wide_atomic(inst, atomic);
            }
            Op::Message(target, ir::Message::Atomic(atomic))
                if let Some(combiner) = self.combiner(inst, target, atomic) =>
            {
                return self.combined_atomic(inst, (target, atomic), combiner);
            }
            Op::Message(ir::Target::Registers, _) => self.access_frame(inst),
            Op::Message(target, message) => return self.access(inst, target, message),
            Op::Image(image, texel) => return self.image(inst, image, texel),
            Op::Fence(fence) => return self.fence(fence),
            Op::Barrier => return self.barrier(),
            Op::Ballot => self.ballot(inst.results[0], inst.args[0]),
            Op::Shuffle => self.shuffle(inst.results[0], inst.args[0], inst.args[1]),
            Op::Call(function) => self.call(inst, function),
            Op::Invoke(function) => self.invoke(function),
            Op::Input(_) | Op::LocalId(_) | Op::GroupId(_) | Op::ThreadId | Op::LaneId => {
                self.input(inst)
            }
            _ => self.arithmetic(inst),
        }
        self.definitions.extend(inst.results.first().map(|&result| (result.into(), inst)));
        Ok(())
    }

    /// The operation of this block that gave a value, and its arguments.
    fn definition(&self, value: Value) -> Option<(Op, &'a [Value])> {
        self.definitions.get(&value).map(|&inst| (inst.op, &inst.args[..]))
    }

    /// The same, if nothing else uses the value.
    fn sole_definition(&self, value: Value) -> Option<(Op, &'a [Value])> {
        self.definition(value).filter(|_| self.use_counts.of(value) == Some(&1))
    }

    /// Ends the block. `positions` has each IR block's index among the machine blocks.
    fn exit(&mut self, id: BlockId, positions: &[usize]) -> Result<(), isa::Error> {
        let (exit, flow) = (&self.source[id].exit, &self.divergence.blocks[id.0]);
        let jump = |edge: usize| Exit::Jump {
            target: positions[exit.edges()[edge].target.0],
            waits: flow.waits[edge],
        };
        let first = self.function.blocks.len();
        match exit {
            ir::Exit::Jump(edge) => {
                self.pass_arguments(edge);
                self.end_block(jump(0));
            }
            ir::Exit::Branch(condition, edges) => {
                // A back edge goes last, so that the other can still read the header's parameters.
                let swap = edges[0].target <= id;
                let first_if = self.flag(*condition) != swap;
                self.end_block(Exit::Branch {
                    first_if,
                    uniform: !self.divergence.is_varying(*condition),
                });
                for edge in [usize::from(swap), usize::from(!swap)] {
                    self.pass_arguments(&edges[edge]);
                    self.end_block(jump(edge));
                }
            }
            ir::Exit::Return(_) | ir::Exit::Unreachable => {
                match self.source.kernel {
                    Some(_) if self.source.is_subroutine => self.end_subroutine(),
                    Some(_) => self.end_thread()?,
                    None => self.end_routine(exit.operands()),
                }
                self.end_block(Exit::End);
            }
        }
        let block = &mut self.function.blocks[first];
        block.awaited_from = flow.awaited_from.map(|from| positions[from.0]);
        block.next_awaited = flow.next_awaited.map(|next| positions[next.0]);
        Ok(())
    }

    fn end_block(&mut self, exit: Exit) {
        let insts = std::mem::take(&mut self.insts);
        self.function.blocks.push(Block { insts, exit, awaited_from: None, next_awaited: None });
    }

    /// Reads every argument before writing any parameter. Coalescing removes most of the moves.
    fn pass_arguments(&mut self, edge: &ir::Edge) {
        let mut arrivals = Vec::new();
        for (&param, &arg) in self.source[edge.target].params.iter().zip(&edge.args) {
            let (lanes, home) = (self.lanes(param.into()), self.param_homes[param]);
            let mut arrival = Inst::new(Opcode::Mov, lanes, home.into(), &[]);
            arrival.role = Role::Undefine;
            if !matches!(arg, Value::Undefined(_)) {
                let source = match self.operand(arg).view() {
                    Some(view) if home.is_narrow() && view.has_modifier() => {
                        self.field(arg, 0, 16, false).into()
                    }
                    _ => self.operand(arg),
                };
                let carrier = View { reg: self.function.new_reg(self.function[home.reg]), ..home };
                let depart = match home.is_narrow() {
                    true => self.emit(Opcode::Mov, lanes, carrier, &[low_word(source)]),
                    false => self.copy(lanes, carrier, source),
                };
                depart.role = Role::EdgeMove;
                arrival.srcs.push(carrier.into());
                arrival.role = Role::EdgeMove;
            }
            arrivals.push(arrival);
        }
        self.insts.extend(arrivals);
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        lanes: Lanes,
        dst: impl Into<Operand>,
        srcs: &[Operand],
    ) -> &mut Inst {
        self.insts.push_mut(Inst::new(opcode, lanes, dst.into(), srcs))
    }
}

/// Drops instructions whose work each user has done for itself, as with most comparisons.
fn remove_unused(function: &mut Function, kept: &[Reg]) {
    let mut reads = vec![0_u32; function.regs.len()];
    function
        .insts()
        .flat_map(Inst::reads)
        .chain(kept.iter().copied())
        .for_each(|reg| reads[reg.0] += 1);
    for block in function.blocks.iter_mut().rev() {
        block.insts.reverse();
        block.insts.retain(|inst| {
            let unused = inst.role == Role::Plain && inst.writes().any(|reg| reads[reg.0] == 0);
            if unused {
                inst.reads().for_each(|reg| reads[reg.0] -= 1);
            }
            !unused
        });
        block.insts.reverse();
    }
}
