//! Chooses Gen instructions for legal IR. A varying value takes a dword or a double in each lane; a
//! uniform one takes just one, and is computed once for the thread.

mod arithmetic;
mod calls;
mod doubles;
mod exact;
mod flags;
mod images;
mod lanes;
mod messages;
mod multiply;
mod operands;
mod payload;
mod pool;
mod thread;

use cruller_gen::chip::Chip;
use cruller_gen::isa::{self, Opcode};
use rustc_hash::FxHashMap;

pub use calls::{Convention, Linkage};
pub use payload::Payload;

use crate::ir::{self, BlockId, Op, Value, VarMap};
use crate::machine::{Block, Exit, Function, GRF, Inst, Lanes, Operand, Reg, RegInfo, Role, View};
use crate::passes::divergence::Divergence;

/// What a function is selected for.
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
    for var in source.blocks.iter().flat_map(|block| block.uses()).filter_map(Value::as_var) {
        *use_counts.slot(var).get_or_insert(0) += 1;
    }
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
        use_counts,
        fixed_registers: FxHashMap::default(),
        conditions: flags::Conditions::default(),
        pool: pool::Pool::default(),
    };
    selector.blocks()?;
    remove_unused(&mut selector.function);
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
    use_counts: VarMap<u32>,
    /// By byte offset in the register file.
    fixed_registers: FxHashMap<u32, Reg>,
    conditions: flags::Conditions<'a>,
    pool: pool::Pool,
}

impl<'a> Selector<'a> {
    fn blocks(&mut self) -> Result<(), isa::Error> {
        let source = self.source;
        let mut positions = vec![0];
        for block in &source.blocks {
            let edge_blocks = if let ir::Exit::Branch(..) = block.exit { 2 } else { 0 };
            positions.push(positions[positions.len() - 1] + 1 + edge_blocks);
            block.params.iter().for_each(|&param| _ = self.define(param));
        }
        match source.kernel {
            Some(_) if source.is_subroutine => self.start_subroutine(),
            Some(_) => self.start_thread(),
            None => self.start_routine(),
        }
        let (latches, started) = (pool::latches(source), self.insts.len());
        for id in source.block_ids() {
            self.pool.enter(id, &latches);
            self.conditions = flags::Conditions::default();
            source[id].insts.iter().try_for_each(|inst| self.instruction(inst))?;
            self.exit(id, &positions)?;
        }
        self.function.blocks[0].insts.splice(started..started, self.pool.prologue.drain(..));
        Ok(())
    }

    fn instruction(&mut self, inst: &'a ir::Inst) -> Result<(), isa::Error> {
        match inst.op {
            Op::Message(_, ir::Message::WideAtomic(atomic)) => {
                return self.wide_atomic(inst, atomic);
            }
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
        self.conditions.note(inst);
        Ok(())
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
            let (lanes, home) = (self.lanes(param.into()), self.views[param]);
            let mut arrival = Inst::new(Opcode::Mov, lanes, home.into(), &[]);
            arrival.role = Role::Undefine;
            if !matches!(arg, Value::Undefined(_)) {
                let carrier = self.temporary(lanes, home.ty);
                self.copy(lanes, carrier, self.operand(arg)).role = Role::EdgeMove;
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
fn remove_unused(function: &mut Function) {
    let mut reads = vec![0_u32; function.regs.len()];
    function.insts().flat_map(Inst::reads).for_each(|reg| reads[reg.0] += 1);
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
