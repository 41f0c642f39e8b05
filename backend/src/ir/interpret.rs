//! Runs IR for one work-item, so that tests can compare a function before and after a pass.

use cruller_gen::program::{Constant, Half, Surface};
use rustc_hash::FxHashMap;

use super::evaluate::{evaluate, update};
use super::{BlockId, Exit, Function, Inst, Message, Module, Op, Space, Target, Value, VarMap};

/// The work-item's surroundings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// Everything but addresses. A constant that is absent is 0.
    pub inputs: FxHashMap<Constant, u32>,
    pub local_id: [u32; 3],
    pub group_id: [u32; 3],
    pub buffers: Vec<(Surface, Vec<u8>)>,
    pub local: Vec<u8>,
    pub private: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trap {
    #[error("`{0}` is out of bounds")]
    OutOfBounds(String),
    #[error("`{0}` is misaligned")]
    Misaligned(String),
    #[error("the interpreter has no images")]
    Image,
    #[error("reached unreachable code")]
    Unreachable,
    #[error("still running after {MAX_BLOCKS} blocks")]
    Endless,
}

const MAX_BLOCKS: usize = 10_000_000;

/// Stands in for bits that are undefined.
const JUNK: u64 = 0xA5A5_A5A5_A5A5_A5A5;

/// Buffers start just below a 4 GiB boundary, so that a lost carry shows.
fn buffer_address(position: usize) -> u64 {
    ((position as u64 + 1) << 33) - 128
}

impl Environment {
    /// Runs one of `module`'s functions, and gives what it returns.
    pub fn run(
        &mut self,
        module: &Module,
        function: &Function,
        args: &[u64],
    ) -> Result<Vec<u64>, Trap> {
        let mut values = VarMap::<u64>::default();
        let (mut block, mut args) = (&function[BlockId::ENTRY], args.to_vec());
        for _ in 0..MAX_BLOCKS {
            block.params.iter().zip(args).for_each(|(&param, arg)| _ = values.insert(param, arg));
            for inst in &block.insts {
                let results = self.execute(module, inst, &read(&values, &inst.args))?;
                inst.results
                    .iter()
                    .zip(results)
                    .for_each(|(&var, bits)| _ = values.insert(var, bits & var.ty.ones()));
            }
            let operands = read(&values, block.exit.operands());
            let edge = match &block.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch(_, edges) => &edges[usize::from(operands[0] == 0)],
                Exit::Return(_) => return Ok(operands),
                Exit::Unreachable => return Err(Trap::Unreachable),
            };
            (block, args) = (&function[edge.target], read(&values, &edge.args));
        }
        Err(Trap::Endless)
    }

    fn execute(&mut self, module: &Module, inst: &Inst, args: &[u64]) -> Result<Vec<u64>, Trap> {
        Ok(vec![match inst.op {
            Op::Input(Constant::Address(surface, half)) => {
                self.address_of(surface) >> if half == Half::High { 32 } else { 0 }
            }
            Op::Input(constant) => self.inputs.get(&constant).copied().unwrap_or(0).into(),
            Op::LocalId(dimension) => self.local_id[usize::from(dimension)].into(),
            Op::GroupId(dimension) => self.group_id[usize::from(dimension)].into(),
            // The work-item has a thread to itself.
            Op::ThreadId | Op::LaneId => 0,
            Op::Width => 1,
            Op::Ballot | Op::Shuffle => args[0],
            Op::Fence(_) | Op::Barrier => return Ok(Vec::new()),
            Op::Image(..) => return Err(Trap::Image),
            Op::Call(callee) | Op::Invoke(callee) => {
                return self.run(module, &module.functions[callee], args);
            }
            Op::Load(..) | Op::Store(..) | Op::Atomic(..) | Op::Message(..) => {
                return self.access(inst, args);
            }
            op => evaluate(op, inst.args[0].ty(), inst.results[0].ty, args)
                .expect("the rest is arithmetic"),
        }])
    }

    fn address_of(&self, surface: Surface) -> u64 {
        self.buffers.iter().position(|(bound, _)| *bound == surface).map_or(0, buffer_address)
    }

    fn access(&mut self, inst: &Inst, args: &[u64]) -> Result<Vec<u64>, Trap> {
        let (space, mut address, words) = match inst.op {
            Op::Load(space, _) | Op::Store(space, _) | Op::Atomic(space, _) => (space, args[0], 1),
            Op::Message(Target::Surface(surface), _) => {
                (Space::Global, self.address_of(surface) + args[0], 1)
            }
            Op::Message(Target::Registers, _) => {
                (Space::Global, self.address_of(Surface::Private) + args[0], 1)
            }
            Op::Message(Target::Local, _) => {
                (Space::Local, u64::from(Space::Local.tag()) << 32 | args[0], 1)
            }
            _ => (Space::Global, args[1] << 32 | args[0], 2),
        };
        let (align, part) = match inst.op {
            Op::Load(_, align) | Op::Store(_, align) => (align, None),
            Op::Message(_, Message::ReadBytes(bytes) | Message::WriteBytes(bytes)) => {
                (1, Some(bytes))
            }
            _ => (4, None),
        };
        if !address.is_multiple_of(align.into()) {
            return Err(Trap::Misaligned(inst.to_string()));
        }
        let mut exchange = |bytes: u32, change: &dyn Fn(u64) -> u64| {
            let bytes = part.unwrap_or(bytes) as usize;
            let memory = self.memory(space, address).and_then(|memory| memory.get_mut(..bytes));
            let memory = memory.ok_or_else(|| Trap::OutOfBounds(inst.to_string()))?;
            let mut old = JUNK.to_le_bytes();
            old[..bytes].copy_from_slice(memory);
            memory.copy_from_slice(&change(u64::from_le_bytes(old)).to_le_bytes()[..bytes]);
            address += bytes as u64;
            Ok(u64::from_le_bytes(old))
        };
        if let Op::Atomic(_, atomic) | Op::Message(_, Message::Atomic(atomic)) = inst.op {
            return Ok(vec![exchange(4, &|old| {
                update(atomic, old as u32, &args[words..]).into()
            })?]);
        }
        for (arg, &bits) in inst.args.iter().zip(args).skip(words) {
            exchange(arg.ty().bytes(), &|_| bits)?;
        }
        inst.results.iter().map(|result| exchange(result.ty.bytes(), &|old| old)).collect()
    }

    /// The bytes from `address` to the end of its object.
    fn memory(&mut self, space: Space, address: u64) -> Option<&mut [u8]> {
        let offset = address.wrapping_sub(u64::from(space.tag()) << 32) as usize;
        match space {
            Space::Local => self.local.get_mut(offset..),
            Space::Private => self.private.get_mut(offset..),
            Space::Global => {
                self.buffers.iter_mut().enumerate().find_map(|(position, (_, bytes))| {
                    bytes.get_mut(address.checked_sub(buffer_address(position))? as usize..)
                })
            }
        }
    }
}

fn read(values: &VarMap<u64>, list: &[Value]) -> Vec<u64> {
    let bits = |value: &Value| match *value {
        Value::Var(var) => values[var],
        Value::Const(_, bits) => bits,
        Value::Undefined(ty) => JUNK & ty.ones(),
    };
    list.iter().map(bits).collect()
}
