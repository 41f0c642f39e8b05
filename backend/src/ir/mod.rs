//! A scalar SSA IR that describes one work-item. Blocks take parameters in place of phis.

mod builder;
pub mod cfg;
mod evaluate;
mod float_bits;
pub mod interpret;
mod limits;
mod op;
mod parse;
mod print;
mod simplify;
mod value;
mod verify;

use cruller_gen::program::{Data, Signature};
use smallvec::SmallVec;

pub use builder::{Builder, Rewriter};
pub use limits::Limits;
pub use op::{
    Atomic, Comparison, Fence, HalfOp, MOST_UNIFORM_DWORDS, Message, Op, Rows, Space, Target, Texel,
};
pub use parse::ParseError;
pub use value::{Type, Value, Var, VarMap};
pub use verify::VerifyError;

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// [`Op::Call`] and [`Op::Invoke`] name a function by its position here.
    pub functions: Vec<Function>,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// Present for a kernel, which has no parameters: it reads its arguments with [`Op::Input`].
    pub kernel: Option<KernelInfo>,
    /// Whether it is invoked. The back end then gives it its kernel's `kernel`.
    pub is_subroutine: bool,
    /// The first is the entry, whose parameters are the function's. No edge leads to it.
    pub blocks: Vec<Block>,
    var_count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct KernelInfo {
    pub signature: Signature,
    /// The extent of the kernel's variables in [`Space::Local`].
    pub local_bytes: u32,
    /// The extent of each work-item's variables in [`Space::Private`].
    pub private_bytes: u32,
    /// Whether the back end has chosen to keep those in registers.
    pub has_private_registers: bool,
    /// Whether an access may go through the surface of another argument with the same buffer.
    pub mixes_surfaces: bool,
    /// Whether the source calls a work-item function other than the `get_global_*` ones.
    pub queries_group: bool,
    /// Whether it calls Intel's sub-group functions, whose users take a size of 8 for granted.
    pub prefers_narrow: bool,
    /// Whether `F32` arithmetic is to take denormals for zero. Folding need not.
    pub flushes_denormals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub usize);

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Var>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: SmallVec<[Var; 1]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    pub args: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the condition holds, else the second.
    Branch(Value, [Edge; 2]),
    Return(Vec<Value>),
    #[default]
    Unreachable,
}

impl BlockId {
    pub const ENTRY: Self = Self(0);
}

impl Inst {
    /// The result, the base and the constant, if it adds a constant to an `I32`.
    pub fn constant_sum(&self) -> Option<(Var, (Value, i32))> {
        match (self.op, &self.args[..]) {
            (Op::Add, &[base, Value::Const(_, bytes)]) => {
                Some((self.results[0], (base, bytes as i32)))
            }
            _ => None,
        }
    }
}

impl Edge {
    pub fn to(target: BlockId) -> Self {
        Self { target, args: Vec::new() }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The condition or the returned values: every use that is not on an edge.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges): (&mut [Value], &mut [Edge]) = match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Self::Return(values) => (values, &mut []),
            Self::Unreachable => (&mut [], &mut []),
        };
        operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

impl Block {
    /// The parameters, then each instruction's results.
    pub fn definitions(&self) -> impl Iterator<Item = Var> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let on_edges = self.exit.edges().iter().flat_map(|edge| &edge.args);
        let in_body = self.insts.iter().flat_map(|inst| &inst.args);
        in_body.chain(self.exit.operands()).chain(on_edges).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.exit.uses_mut())
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            kernel: None,
            is_subroutine: false,
            blocks: vec![Block::default()],
            var_count: 0,
        }
    }

    pub fn new_var(&mut self, ty: Type) -> Var {
        self.var_count += 1;
        Var { id: self.var_count - 1, ty }
    }

    pub fn new_block(&mut self, params: impl IntoIterator<Item = Type>) -> BlockId {
        let params = params.into_iter().map(|ty| self.new_var(ty)).collect();
        self.blocks.push(Block { params, ..Block::default() });
        BlockId(self.blocks.len() - 1)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// The block that defines each variable.
    pub fn homes(&self) -> VarMap<BlockId> {
        self.block_ids().flat_map(|id| self[id].definitions().map(move |var| (var, id))).collect()
    }

    pub fn has_doubles(&self) -> bool {
        self.blocks.iter().flat_map(Block::uses).any(|value| value.ty() == Type::F64)
    }
}

impl std::ops::Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0]
    }
}

impl std::ops::IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0]
    }
}
