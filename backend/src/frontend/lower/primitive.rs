//! The functions through which libocl reaches our IR.

use crate::ir::{Comparison, Fence, Op, Space, Type, Value};
use cruller_gen::program::{Constant, Half, Surface};

use super::{Error, Lowering, Result, data, image, unsupported};
use crate::frontend::llvm;

pub const PREFIX: &str = "__gen_";
/// Starts the names of casts that SPIR needs, whose images are pointers and samplers integers.
pub const HANDLE_CAST: &str = "__gen_cast_handle";

fn operation(name: &str) -> Option<Op> {
    Some(match name {
        "reciprocal" => Op::Reciprocal,
        "sqrt" => Op::Sqrt,
        "residual_single" | "residual_double" => Op::Residual,
        "to_half" => Op::ToHalfBits,
        "from_half" => Op::FromHalfBits,
        "rsqrt" => Op::Rsqrt,
        "exp2" => Op::Exp2,
        "log2" => Op::Log2,
        "sin" => Op::Sin,
        "cos" => Op::Cos,
        "signed_mul_high" => Op::SmulHigh,
        "unsigned_mul_high" => Op::UmulHigh,
        "work_dim" => Op::Input(Constant::WorkDimensions),
        "fence_local" => Op::Fence(Fence::Local),
        "fence_all" => Op::Fence(Fence::All),
        "barrier" => Op::Barrier,
        "lane" => Op::LaneId,
        "width" | "narrow_width" => Op::Width,
        "ballot" => Op::Ballot,
        "shuffle" => Op::Shuffle,
        _ => return None,
    })
}

/// Whether a function is a primitive whose result depends on its arguments and the work-item alone.
pub fn is_pure(name: &str) -> bool {
    let arithmetic = name.strip_prefix(PREFIX).filter(|name| !name.starts_with(image::PREFIX));
    arithmetic.is_some_and(|name| operation(name).is_none_or(Op::is_pure))
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn primitive(
        &mut self,
        call: llvm::Value<'m>,
        name: &str,
        arguments: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        if let Some(name) = name.strip_prefix(image::PREFIX) {
            return self.image_primitive(call, name, arguments);
        }
        let Some(op) = operation(name) else {
            return Ok(vec![match name {
                "tag" => self.tag(arguments[0])?,
                "has_wide_atomics" => self.chip.facts().has_wide_atomics.into(),
                "may_swizzle" => self.chip.facts().may_swizzle.into(),
                "group_scratch" => self.group_scratch()?,
                "children" if !self.chip.can_enqueue() => return Err(Error::Enqueue),
                "children" => {
                    self.build.wide_input(|half| Constant::Address(Surface::Children, half))
                }
                // Between a handle, such as a pipe, and its bits.
                _ if name.starts_with("cast_") => {
                    let (bits, ty) = (self.scalar(arguments[0])?, self.types(call)?[0]);
                    self.build.resize(bits, ty)
                }
                _ => self.work_item_query(name).map_or_else(|| unsupported(call), Ok)?,
            }]);
        };
        self.kernel.info.queries_group |= op == Op::Width;
        self.kernel.info.prefers_narrow |= name == "narrow_width";
        let arguments =
            arguments.iter().map(|&argument| self.scalar(argument)).collect::<Result<Vec<_>>>()?;
        Ok(self.build.emit(op, &arguments, &self.types(call)?).to_vec())
    }

    fn group_scratch(&mut self) -> Result<Value> {
        /// A qword for each sub-group of the largest work-group.
        const BYTES: u64 = 256;
        if let Some(known) = self.kernel.group_scratch {
            return Ok(known);
        }
        let offset = data::allocate(&mut self.kernel.info.local_bytes, BYTES, 8, "local")?;
        Ok(*self.kernel.group_scratch.insert(Space::Local.pointer(offset)))
    }

    /// Answers a name such as `global_id_0`.
    fn work_item_query(&mut self, name: &str) -> Option<Value> {
        let (query, dimension) = name.rsplit_once('_')?;
        let dimension = dimension.parse().ok().filter(|&dimension: &u8| dimension < 3)?;
        self.kernel.info.queries_group |= !query.starts_with("global_");
        let build = &mut self.build;
        let signature = &self.kernel.info.signature;
        let required = signature.required_local_size.map(|size| size[usize::from(dimension)]);
        let mut size =
            |constant, known: Option<u32>| known.map_or_else(|| build.input(constant), Value::from);
        let enqueued_size = size(Constant::EnqueuedSize(dimension), required);
        let local_size = size(
            Constant::LocalSize(dimension),
            required.filter(|&size| size == 1 || !signature.allows_uneven_groups),
        );
        let mut read = |op| build.value(op, &[], Type::I32);
        let mut local_id =
            || if required == Some(1) { Value::from(0) } else { read(Op::LocalId(dimension)) };
        let (first, within_walker): (Option<fn(_, _) -> _>, _) = match query {
            "local_id" => (None, local_id()),
            "local_size" => (None, local_size),
            "enqueued_local_size" => (None, enqueued_size),
            "global_size" => (Some(Constant::GlobalSize), 0.into()),
            "global_offset" => (Some(Constant::GlobalOffset), 0.into()),
            "num_groups" => (Some(Constant::GroupCount), 0.into()),
            "group_id" => (Some(Constant::FirstGroup), read(Op::GroupId(dimension))),
            "global_id" => {
                let (local_id, group_id) = (local_id(), read(Op::GroupId(dimension)));
                let group_start = build.mul(group_id, local_size);
                // In this order only the last sum differs between lanes.
                let [low, high] = [Half::Low, Half::High]
                    .map(|half| build.input(Constant::FirstGlobalId(dimension, half)));
                let group_start = build.add(low, group_start);
                let id = build.add(group_start, local_id);
                let carry = build.cmp(Comparison::Ult, id, low);
                let carry = build.resize(carry, Type::I32);
                let high = build.add(high, carry);
                return Some(build.pack(id, high));
            }
            _ => return None,
        };
        let within_walker = build.resize(within_walker, Type::I64);
        let Some(first) = first else { return Some(within_walker) };
        let first = build.wide_input(|half| first(dimension, half));
        Some(build.add(first, within_walker))
    }
}
