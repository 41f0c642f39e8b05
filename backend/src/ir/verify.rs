//! Checks types, and that each definition dominates its uses.

use super::cfg::Dominators;
use super::{BlockId, Exit, Function, HalfOp, Inst, Message, Op, Texel, Type, Value, VarMap};

#[derive(Debug, thiserror::Error)]
#[error("invalid IR in {function}, {block}: {problem}: {culprit}")]
pub struct VerifyError {
    function: String,
    block: BlockId,
    problem: &'static str,
    culprit: String,
}

impl Function {
    pub fn verify(&self) -> Result<(), VerifyError> {
        let dominators = Dominators::of(self);
        let mut homes = VarMap::<BlockId>::default();
        for id in self.reverse_postorder() {
            let require = |holds: bool, problem, culprit: &dyn ToString| {
                let error = || VerifyError {
                    function: self.name.clone(),
                    block: id,
                    problem,
                    culprit: culprit.to_string(),
                };
                holds.then_some(()).ok_or_else(error)
            };
            let available = |homes: &VarMap<BlockId>, values: &[Value]| {
                let mut vars = values.iter().filter_map(|value| value.as_var());
                vars.all(|var| homes.get(var).is_some_and(|&home| dominators.dominates(home, id)))
            };
            let (block, exit) = (&self[id], &self[id].exit);
            for &param in &block.params {
                require(homes.insert(param, id).is_none(), "defined twice", &param)?;
            }
            for inst in &block.insts {
                require(available(&homes, &inst.args), "use without a definition", inst)?;
                require(is_well_typed(inst), "wrong types", inst)?;
                for &result in &inst.results {
                    require(homes.insert(result, id).is_none(), "defined twice", inst)?;
                }
            }
            require(available(&homes, exit.operands()), "use without a definition", exit)?;
            let bad_condition =
                matches!(exit, Exit::Branch(condition, _) if condition.ty() != Type::I1);
            require(!bad_condition, "wrong types", exit)?;
            for edge in exit.edges() {
                require(edge.target != BlockId::ENTRY, "edge to the entry", exit)?;
                require(available(&homes, &edge.args), "use without a definition", exit)?;
                let params = self[edge.target].params.iter().map(|param| param.ty);
                require(params.eq(edge.args.iter().map(|arg| arg.ty())), "wrong types", exit)?;
            }
        }
        Ok(())
    }
}

fn is_well_typed(inst: &Inst) -> bool {
    use Op::*;
    use Type::{F32, F64, I1, I32, I64};
    let args: Vec<Type> = inst.args.iter().map(|arg| arg.ty()).collect();
    let results: Vec<Type> = inst.results.iter().map(|result| result.ty).collect();
    let bits = |ty: Type| !ty.is_float();
    let integer = |ty: Type| bits(ty) && ty != I1;
    let alike = |count: usize, class: &dyn Fn(Type) -> bool| matches!(results[..], [ty] if class(ty) && args.len() == count && args.iter().all(|&arg| arg == ty));
    let converts = |rule: &dyn Fn(Type, Type) -> bool| matches!((&args[..], &results[..]), (&[from], &[to]) if rule(from, to));
    let storable = |types: &[Type]| !types.is_empty() && !types.contains(&I1);
    match inst.op {
        Add | Sub | Mul | UmulHigh | SmulHigh | Udiv | Sdiv | Urem | Srem => alike(2, &integer),
        Shl | Lshr | Ashr | Umin | Umax | Smin | Smax => alike(2, &integer),
        And | Or | Xor => alike(2, &bits),
        LeadingZeros | TrailingZeros | CountOnes => alike(1, &integer),
        PtrAdd => alike(2, &|ty| ty == I64),
        Fadd | Fmul | ExactDiv | Fmin | Fmax => alike(2, &Type::is_float),
        Fma | MulAdd | Residual => alike(3, &Type::is_float),
        Fneg | Fabs | Floor | Ceil | RoundToZero | RoundToEven => alike(1, &Type::is_float),
        ExactSqrt => alike(1, &Type::is_float),
        Fdiv => alike(2, &|ty| ty == F32),
        Reciprocal | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos => alike(1, &|ty| ty == F32),
        Copy => alike(1, &|_| true),
        Cmp(how) => {
            results == [I1]
                && matches!(args[..], [a, b] if a == b && a != I1 && a.is_float() == how.is_float())
        }
        Select => matches!(args[..], [I1, a, b] if a == b && results == [a]),
        Truncate => converts(&|from, to| bits(from) && bits(to) && from.bits() > to.bits()),
        ZeroExtend | SignExtend => {
            converts(&|from, to| bits(from) && bits(to) && from.bits() < to.bits())
        }
        Bitcast => converts(&|from, to| from != to && from.bits() == to.bits()),
        UnsignedToFloat | SignedToFloat => converts(&|from, to| integer(from) && to.is_float()),
        FloatToUnsigned | FloatToSigned => converts(&|from, to| from.is_float() && integer(to)),
        FloatToFloat => converts(&|from, to| from != to && from.is_float() && to.is_float()),
        Pack => args == [I32, I32] && matches!(results[..], [I64 | F64]),
        ToHalfBits => args == [F32] && results == [I32],
        FromHalfBits => args == [I32] && results == [F32],
        Unpack(_) => args == [F64] && results == [I32],
        ZeroExtendLow(kept) | SignExtendLow(kept) => {
            matches!(kept, 8 | 16) && alike(1, &|ty| ty == I32)
        }
        LocalId(3..) | GroupId(3..) => false,
        Input(_) | LocalId(_) | GroupId(_) | ThreadId | LaneId | Width => alike(0, &|ty| ty == I32),
        Ballot => args == [I1] && results == [I32],
        Shuffle | Rotate | Distance => alike(2, &|ty| ty == I32),
        Half(op) => alike(if op == HalfOp::Fma { 3 } else { 2 }, &|ty| ty == I32),
        PackNarrow => [2, 4].into_iter().any(|count| alike(count, &|ty| ty == I32)),
        Load(_, align) => align.is_power_of_two() && args == [I64] && storable(&results),
        Store(_, align) => {
            align.is_power_of_two()
                && results.is_empty()
                && args.first() == Some(&I64)
                && storable(&args[1..])
        }
        Atomic(_, atomic) => {
            matches!(results[..], [ty @ (I32 | I64)] if args == [I64, ty, ty][..=atomic.operands()])
        }
        Image(_, texel) => {
            let ty = if let Texel::Sample(_) = texel { Type::F32 } else { I32 };
            let (sent, returned) = if texel == Texel::Write { (4, 0) } else { (0, 4) };
            (sent + 1..=sent + 3).contains(&args.len())
                && args.iter().all(|&arg| arg == ty)
                && results == [I32; 4][..returned]
        }
        Fence(_) | Barrier | Invoke(_) => args.is_empty() && results.is_empty(),
        Call(_) => true,
        Op::Message(target, message) => {
            let data = args.len().wrapping_sub(target.address_words());
            args.iter().chain(&results).all(|&ty| ty == I32)
                && has_shape(message, data, results.len())
        }
    }
}

fn has_shape(message: Message, data: usize, results: usize) -> bool {
    match message {
        Message::Atomic(atomic) => (data, results) == (atomic.operands(), 1),
        Message::WideAtomic(atomic) => (data, results) == (2 * atomic.operands(), 2),
        _ => matches!(
            (message, data, results),
            (Message::Read, 0, 1..=super::MOST_UNIFORM_DWORDS)
                | (Message::ReadEach, 0, 2..=4)
                | (Message::Write, 1..=4, 0)
                | (Message::ReadBytes(1 | 2 | 4) | Message::ReadAmong(_), 0, 1)
                | (Message::WriteBytes(1 | 2 | 4) | Message::WriteAmong(_), 1, 0)
        ),
    }
}
