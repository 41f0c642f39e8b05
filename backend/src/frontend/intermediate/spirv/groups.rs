//! What work-groups and sub-groups do together.

use spirv::{GroupOperation, Op};

use super::emit::Argument;
use super::types::Sign::{self, Signed, Unsigned};
use super::types::integer;
use super::{Kind, Result, Translator, Ty, Value, unsupported};
use crate::frontend::intermediate::symbols;
use crate::frontend::lower::GENERIC;

/// How values are combined, and whether all of the group takes part.
fn combination(op: Op) -> Option<(&'static str, Sign, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd => ("add", Signed, true),
        Op::GroupSMin | Op::GroupFMin => ("min", Signed, true),
        Op::GroupSMax | Op::GroupFMax => ("max", Signed, true),
        Op::GroupUMin => ("min", Unsigned, true),
        Op::GroupUMax => ("max", Unsigned, true),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", Signed, false),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", Signed, false),
        Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => ("min", Signed, false),
        Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => ("max", Signed, false),
        Op::GroupNonUniformUMin => ("min", Unsigned, false),
        Op::GroupNonUniformUMax => ("max", Unsigned, false),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => ("and", Signed, false),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => ("or", Signed, false),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => ("xor", Signed, false),
        _ => return None,
    })
}

/// The function, without the name of its scope, that takes the same operands.
fn counterpart(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupBroadcast => "broadcast",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

fn is_boolean(ty: &Ty) -> bool {
    matches!(ty.scalar().kind(), Kind::Integer(1))
}

impl Translator<'_> {
    pub(super) fn group(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        use GroupOperation::*;
        Ok(Some(match op {
            _ if let Some(name) = counterpart(op) => {
                let scope = self.scope()?;
                self.collective(ty, &format!("{scope}_{name}"), 1, Unsigned)?
            }
            _ if let Some((name, sign, is_uniform)) = combination(op) => {
                let (scope, operation) = (self.scope()?, self.enumerant(GroupOperation::from_u32)?);
                let form = match operation {
                    Reduce => "reduce",
                    InclusiveScan => "scan_inclusive",
                    ExclusiveScan => "scan_exclusive",
                    ClusteredReduce => "clustered_reduce",
                    _ => return unsupported(format!("the group operation {operation:?}")),
                };
                let who =
                    if is_uniform || operation == ClusteredReduce { "" } else { "non_uniform_" };
                self.collective(ty, &format!("{scope}_{who}{form}_{name}"), 1, sign)?
            }
            Op::GroupNonUniformBallotBitCount => {
                let (scope, operation) = (self.scope()?, self.enumerant(GroupOperation::from_u32)?);
                let form = match operation {
                    InclusiveScan => "inclusive_scan",
                    ExclusiveScan => "exclusive_scan",
                    _ => "bit_count",
                };
                self.collective(ty, &format!("{scope}_ballot_{form}"), 1, Unsigned)?
            }
            Op::GroupNonUniformAllEqual => {
                let (name, (value, _)) =
                    (format!("{}_non_uniform_all_equal", self.scope()?), self.datum(Signed)?);
                let lanes: Vec<_> = self
                    .lanes(&value)
                    .into_iter()
                    .map(|it| self.test(&name, [it.signed()]))
                    .collect();
                return Ok(lanes.into_iter().reduce(|a, b| self.binary("and", &a, &b)));
            }
            Op::GroupAsyncCopy => {
                let name = format!("async_{}_strided_copy", self.scope()?);
                let [to, from, count, stride, event] = self.values()?;
                let element = self.pointee(&to.ty)?.spelling(Signed).1;
                let [count, stride] =
                    [count, stride].map(|it| self.resize(&it, 64, Unsigned).map(Value::unsigned));
                let (to, from) = (to.pointing_to("", &element)?, from.pointing_to("K", &element)?);
                self.built_in(ty, &name, [to, from, count?, stride?, event.signed()])
            }
            Op::GroupWaitEvents => {
                let [_scope, count, events] = self.values()?;
                let events = self.in_space(&events, GENERIC).pointing_to("", symbols::EVENT)?;
                self.built_in(ty, "wait_group_events", [count.signed(), events])
            }
            _ => return Ok(None),
        }))
    }

    /// The next operand, with an `int` in place of a boolean.
    fn datum(&mut self, sign: Sign) -> Result<Argument> {
        let value = self.value()?;
        Ok(if is_boolean(&value.ty) {
            self.resize(&value, 32, Unsigned)?.signed()
        } else {
            value.with_sign(sign)
        })
    }

    /// Calls a function with up to `data` values, and then any numbers of work-items.
    fn collective(&mut self, ty: &Ty, name: &str, data: usize, sign: Sign) -> Result<Value> {
        let data = (0..data.min(self.words.len())).map(|_| self.datum(sign));
        let mut arguments = data.collect::<Result<Vec<_>>>()?;
        for ids in self.remaining(Self::value)? {
            let ids =
                self.resize(&ids, if name.starts_with("work_group") { 64 } else { 32 }, Unsigned)?;
            arguments.extend(self.lanes(&ids).into_iter().map(Value::unsigned));
        }
        if !is_boolean(ty) {
            return Ok(self.built_in(ty, name, arguments));
        }
        let answer = self.built_in(&ty.as_integers(32), name, arguments);
        Ok(self.is_nonzero(&answer))
    }

    pub(super) fn intel_sub_group(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::SubgroupShuffleINTEL => {
                self.collective(ty, "intel_sub_group_shuffle", 1, Signed)?
            }
            Op::SubgroupShuffleXorINTEL => {
                self.collective(ty, "intel_sub_group_shuffle_xor", 1, Signed)?
            }
            Op::SubgroupShuffleUpINTEL => {
                self.collective(ty, "intel_sub_group_shuffle_up", 2, Signed)?
            }
            Op::SubgroupShuffleDownINTEL => {
                self.collective(ty, "intel_sub_group_shuffle_down", 2, Signed)?
            }
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                self.block_access(ty, "block_read")?
            }
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                self.block_access(ty, "block_write")?
            }
            Op::SubgroupImageMediaBlockReadINTEL => self.block_access(ty, "media_block_read")?,
            Op::SubgroupImageMediaBlockWriteINTEL => self.block_access(ty, "media_block_write")?,
            _ => return Ok(None),
        }))
    }

    /// The operands are a pointer or an image, any position and size, and any data.
    fn block_access(&mut self, ty: &Ty, name: &str) -> Result<Value> {
        let (place, mut rest) = (self.value()?, self.remaining(Self::value)?);
        let data = rest.pop_if(|_| name.ends_with("write"));
        let (moved, qualifiers) = data.as_ref().map_or((ty, "K"), |data| (&data.ty, ""));
        let (element, code) = integer(moved.bits()?).spelling(Unsigned);
        let place = if place.ty.space().is_ok() {
            place.pointing_to(qualifiers, &code)?
        } else {
            place.signed()
        };
        let function = format!("intel_sub_group_{name}_{}{}", &element[..2], moved.width_suffix());
        let mut arguments: Vec<_> =
            rest.into_iter().map(Value::signed).chain(data.map(Value::unsigned)).collect();
        arguments.insert(if name.starts_with("media") { arguments.len() } else { 0 }, place);
        Ok(self.built_in(ty, &function, arguments))
    }
}
