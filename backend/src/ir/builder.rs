//! Appending instructions, and rewriting a function instruction by instruction.

use cruller_gen::program::{Constant, Half};

use super::{
    BlockId, Comparison, Exit, Function, Inst, Limits, Op, Type, Value, Values, Var, VarMap,
};

/// Appends to one block at a time, folding constants and identities as it goes.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// The block being appended to.
    pub block: BlockId,
    definitions: VarMap<(Op, Values)>,
    /// Of what it has appended.
    pub limits: Limits,
}

macro_rules! binary_operations {
    ($($method:ident => $op:ident),*) => {$(
        pub fn $method(&mut self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
            self.binary(Op::$op, a.into(), b.into())
        }
    )*};
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Self {
            function,
            block: BlockId::ENTRY,
            definitions: VarMap::default(),
            limits: Limits::default(),
        }
    }

    /// Appends an instruction as it is, with any number of results.
    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let results = results.iter().map(|&ty| self.function.new_var(ty)).collect();
        let inst = Inst { op, args: args.into(), results };
        let values = inst.results.iter().map(|&result| result.into()).collect();
        self.push(inst);
        values
    }

    fn push(&mut self, inst: Inst) {
        if let [result] = inst.results[..] {
            self.definitions.insert(result, (inst.op, inst.args.clone()));
        }
        self.limits.note(&inst);
        self.function[self.block].insts.push(inst);
    }

    /// The result of an operation, which takes an instruction only if nothing simpler has it.
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.simplify(op, args, ty).unwrap_or_else(|| self.emit(op, args, &[ty])[0])
    }

    /// The operation that this builder appended to compute `value`.
    pub fn definition(&self, value: Value) -> Option<(Op, Values)> {
        self.definitions.of(value).cloned()
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.value(op, &[a], a.ty())
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.value(op, &[a, b], a.ty())
    }

    binary_operations!(add => Add, sub => Sub, mul => Mul, and => And, or => Or, xor => Xor);
    binary_operations!(shl => Shl, lshr => Lshr, ashr => Ashr, fadd => Fadd, fmul => Fmul);

    pub fn not(&mut self, a: Value) -> Value {
        self.xor(a, Value::constant(a.ty(), u64::MAX))
    }

    pub fn cmp(&mut self, how: Comparison, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.value(Op::Cmp(how), &[a.into(), b.into()], Type::I1)
    }

    pub fn select(&mut self, condition: Value, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        let a = a.into();
        self.value(Op::Select, &[condition, a, b.into()], a.ty())
    }

    /// A conversion to the type that the value already has is no conversion.
    pub fn convert(&mut self, op: Op, a: Value, to: Type) -> Value {
        if a.ty() == to { a } else { self.value(op, &[a], to) }
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&mut self, a: Value, to: Type) -> Value {
        self.convert(if to.bits() < a.ty().bits() { Op::Truncate } else { Op::ZeroExtend }, a, to)
    }

    pub fn pack(&mut self, low: Value, high: Value) -> Value {
        self.value(Op::Pack, &[low, high], Type::I64)
    }

    pub fn input(&mut self, constant: Constant) -> Value {
        self.value(Op::Input(constant), &[], Type::I32)
    }

    /// A 64-bit input, such as a buffer's address.
    pub fn wide_input(&mut self, constant: impl Fn(Half) -> Constant) -> Value {
        let [low, high] = [Half::Low, Half::High].map(|half| self.input(constant(half)));
        self.pack(low, high)
    }

    /// Ends the current block.
    pub fn exit(&mut self, exit: Exit) {
        self.function[self.block].exit = exit;
    }
}

/// A builder that also knows what has become of the old function's variables.
pub struct Rewriter<'a> {
    pub build: Builder<'a>,
    replacements: VarMap<Value>,
}

impl Rewriter<'_> {
    /// The value that now stands for one of the old function's.
    pub fn current(&self, value: Value) -> Value {
        self.replacements.of(value).copied().unwrap_or(value)
    }

    pub fn replace(&mut self, var: Var, value: Value) {
        self.replacements.insert(var, value);
    }

    /// Appends an instruction of the old function, or what `change` gives for its results.
    pub fn carry(
        &mut self,
        mut inst: Inst,
        change: impl FnOnce(&mut Builder, &Inst) -> Option<Values>,
    ) {
        inst.args.iter_mut().for_each(|arg| *arg = self.current(*arg));
        if let [result] = inst.results[..] {
            let length = self.build.function[self.build.block].insts.len();
            if let Some(simpler) = self.build.simplify(inst.op, &inst.args, result.ty) {
                // `change` must see an instruction that has taken this one's place.
                let insts = &mut self.build.function[self.build.block].insts;
                let is_new = insts.len() > length;
                let Some(last) = insts.pop_if(|last| is_new && simpler == last.results[0].into())
                else {
                    return self.replace(result, simpler);
                };
                inst = Inst { results: [result].into(), ..last };
            }
        }
        match change(&mut self.build, &inst) {
            Some(values) => {
                inst.results.iter().zip(values).for_each(|(&old, new)| self.replace(old, new))
            }
            None => self.build.push(inst),
        }
    }
}

impl Function {
    /// Empties each block in turn, after those that dominate it, and has `refill` append its new
    /// instructions and exit. If it moves on to a new block, the exit goes there.
    pub fn rebuild(&mut self, mut refill: impl FnMut(&mut Rewriter, Vec<Inst>, Exit) -> Exit) {
        self.sort_blocks();
        let blocks = self.block_ids();
        let mut rewriter = Rewriter { build: Builder::new(self), replacements: VarMap::default() };
        for id in blocks {
            rewriter.build.block = id;
            let block = &mut rewriter.build.function[id];
            let (insts, exit) = (std::mem::take(&mut block.insts), std::mem::take(&mut block.exit));
            let mut exit = refill(&mut rewriter, insts, exit);
            exit.uses_mut().for_each(|value| *value = rewriter.current(*value));
            rewriter.build.exit(exit);
        }
    }

    /// Replaces each instruction for which `change` gives results, and simplifies the others.
    pub fn rewrite(&mut self, mut change: impl FnMut(&mut Builder, &Inst) -> Option<Values>) {
        self.rebuild(|rewriter, insts, exit| {
            insts.into_iter().for_each(|inst| rewriter.carry(inst, &mut change));
            exit
        });
    }
}
