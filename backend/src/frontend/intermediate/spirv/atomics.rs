//! Atomic instructions and barriers. libocl heeds no memory scope, so none is passed on.

use spirv::{MemorySemantics, Op};

use super::emit::{Argument, int};
use super::types::Sign::{self, Signed, Unsigned};
use super::types::integer;
use super::{Kind, Result, Translator, Ty, Value};
use crate::frontend::intermediate::symbols;
use crate::frontend::lower::{GENERIC, PRIVATE};

/// From `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` to the same bits of memory semantics.
pub const MEMORY_SHIFT: u32 = 8;

/// The `memory_order` of memory semantics. Those that are not a constant get the strongest.
fn order(semantics: &Value) -> Argument {
    let semantics =
        MemorySemantics::from_bits_truncate(semantics.as_integer().unwrap_or(!0) as u32);
    let orders = [
        (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
        (MemorySemantics::ACQUIRE_RELEASE, 4),
        (MemorySemantics::RELEASE, 3),
        (MemorySemantics::ACQUIRE, 2),
    ];
    let order = orders.into_iter().find(|&(bit, _)| semantics.contains(bit)).map_or(0, |it| it.1);
    (int(order), symbols::named("memory_order"))
}

impl Translator<'_> {
    pub(super) fn atomic(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        let (name, sign) = match op {
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.scope()?);
                return self.fence(&name).map(Some);
            }
            Op::MemoryBarrier => return self.fence("mem_fence").map(Some),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                return self.compare_exchange(ty).map(Some);
            }
            Op::AtomicLoad => ("load", Signed),
            Op::AtomicStore | Op::AtomicFlagClear => ("store", Signed),
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => ("exchange", Signed),
            Op::AtomicIAdd | Op::AtomicIIncrement => ("fetch_add", Signed),
            Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", Signed),
            Op::AtomicSMin => ("fetch_min", Signed),
            Op::AtomicUMin => ("fetch_min", Unsigned),
            Op::AtomicSMax => ("fetch_max", Signed),
            Op::AtomicUMax => ("fetch_max", Unsigned),
            Op::AtomicAnd => ("fetch_and", Signed),
            Op::AtomicOr => ("fetch_or", Signed),
            Op::AtomicXor => ("fetch_xor", Signed),
            _ => return Ok(None),
        };
        let [pointer, _scope, semantics] = self.values()?;
        let operand = match op {
            Op::AtomicLoad => None,
            Op::AtomicIIncrement | Op::AtomicIDecrement => Some(Value::new(ty, 1)),
            Op::AtomicFlagTestAndSet => Some(int(1)),
            Op::AtomicFlagClear => Some(int(0)),
            _ => Some(self.value()?),
        };
        let object =
            self.atomic_object(&pointer, operand.as_ref().map_or(ty, |it| &it.ty), sign)?;
        let arguments =
            [Some(object), operand.map(|it| it.with_sign(sign)), Some(order(&semantics))];
        let (name, arguments) =
            (format!("atomic_{name}_explicit"), arguments.into_iter().flatten());
        Ok(Some(match op {
            Op::AtomicFlagTestAndSet => self.test(&name, arguments),
            _ => self.built_in(ty, &name, arguments),
        }))
    }

    /// libocl reaches private memory only through generic pointers.
    fn atomic_object(&mut self, pointer: &Value, ty: &Ty, sign: Sign) -> Result<Argument> {
        let space = pointer.ty.space()?;
        let pointer = self.in_space(pointer, if space == PRIVATE { GENERIC } else { space });
        pointer.pointing_to("V", &format!("U7_Atomic{}", ty.spelling(sign).1))
    }

    fn compare_exchange(&mut self, ty: &Ty) -> Result<Value> {
        let [pointer, _scope, if_equal, if_unequal, new, comparator] = self.values()?;
        let (object, old) = (self.atomic_object(&pointer, ty, Signed)?, self.spill(&comparator));
        let expected = old.clone().pointing_to("", &ty.spelling(Signed).1)?;
        let arguments = [object, expected, new.signed(), order(&if_equal), order(&if_unequal)];
        self.built_in(&integer(1), "atomic_compare_exchange_strong_explicit", arguments);
        Ok(self.emit(ty, format_args!("load {ty}, {old}")))
    }

    /// Calls a function that takes `cl_mem_fence_flags`. Images count as global memory.
    fn fence(&mut self, name: &str) -> Result<Value> {
        let [_scope, semantics] = self.values()?;
        let wide = MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
        let wide = self.binary("and", &semantics, &int(wide.bits()));
        let is_wide = self.is_nonzero(&wide);
        let flags = self.select(&is_wide, &int(0b11), &int(0b01));
        Ok(self.built_in(&Kind::Void.into(), name, [flags.unsigned()]))
    }
}
