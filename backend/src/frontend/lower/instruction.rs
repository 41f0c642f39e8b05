//! Instructions and constant expressions that compute a value.

use crate::ir::{Builder, Comparison, Fence, Op, Type, Value};
use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm_sys::LLVMOpcode::{self, *};

use super::bits::BitString;
use super::integer::{Sign, Width};
use super::shape::{lane, leaves, member_range};
use super::{Lowering, Result, SAMPLER_INITIALIZER, float, half, primitive, unsupported};
use crate::frontend::float_modes::{accuracy, can_contract};
use crate::frontend::llvm::{self, Shape};

fn integer_operation(opcode: LLVMOpcode) -> Option<Op> {
    Some(match opcode {
        LLVMAdd => Op::Add,
        LLVMSub => Op::Sub,
        LLVMMul => Op::Mul,
        LLVMUDiv => Op::Udiv,
        LLVMSDiv => Op::Sdiv,
        LLVMURem => Op::Urem,
        LLVMSRem => Op::Srem,
        LLVMShl => Op::Shl,
        LLVMLShr => Op::Lshr,
        LLVMAShr => Op::Ashr,
        _ => return None,
    })
}

fn is_wide(value: llvm::Value) -> bool {
    matches!(value.ty().shape(), Shape::Integer(65..))
}

impl<'m> Lowering<'_, 'm> {
    /// The width of each lane of a value.
    pub(super) fn width(&self, value: llvm::Value<'m>) -> Result<Width> {
        Ok(Width(lane(self.layout, value.ty())?.bits))
    }

    pub(super) fn plain(&mut self, op: Op, operands: &[llvm::Value<'m>]) -> Result<Vec<Value>> {
        self.by_lane(operands, |build, x| build.value(op, x, x[x.len() - 1].ty()))
    }

    pub(super) fn instruction(&mut self, inst: llvm::Value<'m>) -> Result<Vec<Value>> {
        let Some(opcode) = inst.opcode() else { return unsupported(inst) };
        let operands = &inst.operands()[..];
        if (is_wide(inst) || operands.first().is_some_and(|&first| is_wide(first)))
            && let Some(result) = self.wide_integer(inst, opcode, operands)?
        {
            return Ok(result);
        }
        if let Some(op) = integer_operation(opcode) {
            let width = self.width(inst)?;
            return self.by_lane(operands, |build, x| width.binary(build, op, x[0], x[1]));
        }
        match opcode {
            LLVMAnd => self.plain(Op::And, operands),
            // LLVM makes these of sums, and only a sum can be part of an address's offset.
            LLVMOr
                if let Some((_, bits @ ..=0xffff)) = operands[1].as_integer()
                    && inst.is_disjoint()
                    && matches!(self.width(inst)?.0, 32 | 64) =>
            {
                self.by_lane(&operands[..1], |build, x| add_to_low_dword(build, x[0], bits as u32))
            }
            LLVMOr => self.plain(Op::Or, operands),
            LLVMXor => self.plain(Op::Xor, operands),
            LLVMSelect => self.plain(Op::Select, operands),
            LLVMFNeg => self.float_operation(Op::Fneg, operands),
            LLVMFAdd if self.has_own_arithmetic(inst) => self.float_operation(Op::Fadd, operands),
            LLVMFSub if self.has_own_arithmetic(inst) => self.half_difference(operands),
            LLVMFAdd | LLVMFSub => {
                let fuses = [0, 1].map(|slot| can_contract(inst, operands[slot]));
                self.by_float_lane(operands, |build, x| {
                    float::sum(build, [x[0], x[1]], opcode == LLVMFSub, fuses)
                })
            }
            LLVMFMul => self.float_operation(Op::Fmul, operands),
            LLVMFDiv => self.by_float_lane(operands, |build, x| {
                float::divide(build, accuracy(inst), x[0], x[1])
            }),
            LLVMICmp => {
                let (width, how) = (self.width(operands[0])?, inst.integer_predicate());
                self.by_lane(operands, |build, x| width.compare(build, how, x[0], x[1]))
            }
            LLVMFCmp => self.by_float_lane(operands, |build, x| {
                float::compare(build, inst.float_predicate(), x[0], x[1])
            }),
            LLVMFreeze => {
                let defined = |value| {
                    if let Value::Undefined(ty) = value { Value::Const(ty, 0) } else { value }
                };
                Ok(self.scalars(operands[0])?.into_iter().map(defined).collect())
            }
            LLVMAddrSpaceCast => self.scalars(operands[0]),
            LLVMBitCast => self.recut(operands[0], 0, inst),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMPtrToInt | LLVMIntToPtr | LLVMFPToUI
            | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPExt | LLVMFPTrunc => {
                self.conversion(opcode, operands[0], inst)
            }
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue
            | LLVMInsertValue => self.rearrange(inst, opcode, operands),
            LLVMAlloca => Ok(vec![self.private_variable(inst)?]),
            LLVMGetElementPtr => self.element_pointer(inst),
            LLVMLoad => self.load(inst),
            LLVMStore => self.store(inst).map(|()| Vec::new()),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(inst),
            LLVMFence if inst.is_single_thread() => Ok(Vec::new()),
            LLVMFence => Ok(self.build.emit(Op::Fence(Fence::All), &[], &[]).to_vec()),
            LLVMCall => {
                let name = inst.callee().map(llvm::Value::name).unwrap_or_default();
                let arguments = &operands[..operands.len() - 1];
                match (name.strip_prefix("llvm."), name.strip_prefix(primitive::PREFIX)) {
                    (Some(name), _) => self.intrinsic(inst, name, arguments),
                    (_, Some(name)) => self.primitive(inst, name, arguments),
                    _ if name == SAMPLER_INITIALIZER => self.literal_sampler(operands[0]),
                    _ if name == super::printf::NAME => self.printf(arguments),
                    _ if let Some(callee) = inst.callee() => self.invoke(inst, callee, arguments),
                    _ => unsupported(inst),
                }
            }
            _ => unsupported(inst),
        }
    }

    /// The bits of `source` from `start` on, in the shape of `result`.
    fn recut(
        &mut self,
        source: llvm::Value<'m>,
        start: i64,
        result: llvm::Value<'m>,
    ) -> Result<Vec<Value>> {
        let bits = BitString::new(&self.scalars(source)?, &leaves(self.layout, source.ty())?);
        Ok(bits.cut(&mut self.build, start, &leaves(self.layout, result.ty())?))
    }

    /// The optimiser uses integers of more than 64 bits to take vectors apart and put them together.
    fn wide_integer(
        &mut self,
        inst: llvm::Value<'m>,
        opcode: LLVMOpcode,
        operands: &[llvm::Value<'m>],
    ) -> Result<Option<Vec<Value>>> {
        Ok(Some(match opcode {
            LLVMTrunc | LLVMZExt => self.recut(operands[0], 0, inst)?,
            LLVMShl | LLVMLShr => {
                let Some(count) = self
                    .scalars(operands[1])?
                    .iter()
                    .rev()
                    .try_fold(0, |_, digit| digit.as_const())
                else {
                    return unsupported(inst);
                };
                let count = count.cast_signed();
                self.recut(operands[0], if opcode == LLVMShl { -count } else { count }, inst)?
            }
            LLVMICmp if matches!(inst.integer_predicate(), LLVMIntEQ | LLVMIntNE) => {
                let differences = self.by_lane(operands, |build, x| {
                    Width(x[0].ty().bits()).compare(build, LLVMIntNE, x[0], x[1])
                })?;
                let differs =
                    differences.into_iter().fold(false.into(), |any, one| self.build.or(one, any));
                vec![self.build.xor(differs, inst.integer_predicate() == LLVMIntEQ)]
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn conversion(
        &mut self,
        opcode: LLVMOpcode,
        source: llvm::Value<'m>,
        result: llvm::Value<'m>,
    ) -> Result<Vec<Value>> {
        let (from, to) = (self.width(source)?, self.width(result)?);
        let (from_half, to_half) = (half::is_half(source), half::is_half(result));
        let float = match lane(self.layout, result.ty())?.ty {
            // An integer that a single must round is beyond the halves anyway.
            _ if to_half && opcode != LLVMFPTrunc => Type::F32,
            _ if to_half => lane(self.layout, source.ty())?.ty,
            ty => ty,
        };
        let to_float = |build: &mut Builder, op, value, sign| {
            let value = from.widen(build, value, sign);
            build.convert(op, value, float)
        };
        let from_float = |build: &mut Builder, op, value| {
            let value = build.convert(op, value, to.working_type());
            to.narrow(build, value)
        };
        self.by_lane(&[source], |build, x| {
            let x = if from_half { half::widen(build, x[0]) } else { x[0] };
            let converted = match opcode {
                LLVMSExt => from.sign_extend(build, x, to),
                LLVMUIToFP => to_float(build, Op::UnsignedToFloat, x, Sign::Unsigned),
                LLVMSIToFP => to_float(build, Op::SignedToFloat, x, Sign::Signed),
                LLVMFPExt | LLVMFPTrunc => build.convert(Op::FloatToFloat, x, float),
                LLVMFPToUI => from_float(build, Op::FloatToUnsigned, x),
                LLVMFPToSI => from_float(build, Op::FloatToSigned, x),
                _ => to.narrow(build, x),
            };
            if to_half { half::narrow(build, converted) } else { converted }
        })
    }

    /// Whether the element index `index` names each of `count` lanes.
    fn lane_tests(&mut self, index: llvm::Value<'m>, count: usize) -> Result<Vec<Value>> {
        let index = self.scalar(index)?;
        let index = self.build.resize(index, Type::I32);
        Ok((0..count as u32).map(|lane| self.build.cmp(Comparison::Eq, index, lane)).collect())
    }

    fn rearrange(
        &mut self,
        inst: llvm::Value<'m>,
        opcode: LLVMOpcode,
        operands: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let mut whole = self.scalars(operands[0])?;
        Ok(match opcode {
            LLVMExtractElement => {
                let lanes =
                    self.lane_tests(operands[1], whole.len())?.into_iter().zip(&whole).skip(1);
                vec![
                    lanes.fold(whole[0], |other, (is_it, &lane)| {
                        self.build.select(is_it, lane, other)
                    }),
                ]
            }
            LLVMInsertElement => {
                let new = self.scalar(operands[1])?;
                let lanes = self.lane_tests(operands[2], whole.len())?.into_iter().zip(whole);
                lanes.map(|(is_it, old)| self.build.select(is_it, new, old)).collect()
            }
            LLVMShuffleVector => {
                whole.extend(self.scalars(operands[1])?);
                let undefined = lane(self.layout, inst.ty())?.undefined();
                inst.shuffle_mask()
                    .into_iter()
                    .map(|from| from.map_or(undefined, |from| whole[from]))
                    .collect()
            }
            _ => {
                let range = member_range(self.layout, operands[0].ty(), &inst.indices())?;
                if opcode == LLVMExtractValue {
                    return Ok(whole[range].to_vec());
                }
                whole[range].copy_from_slice(&self.scalars(operands[1])?);
                whole
            }
        })
    }
}

/// For a sum that carries nothing into the upper half.
fn add_to_low_dword(build: &mut Builder, value: Value, addend: u32) -> Value {
    let low = build.resize(value, Type::I32);
    let low = build.add(low, addend);
    if value.ty() == Type::I32 {
        return low;
    }
    let high = build.lshr(value, Value::Const(Type::I64, 32));
    let high = build.resize(high, Type::I32);
    build.pack(low, high)
}
