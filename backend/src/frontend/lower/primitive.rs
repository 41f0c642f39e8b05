//! The functions through which libocl reaches our IR.

use crate::ir::{Fence, Op, Type, Value};
use cruller_gen::program::Constant;

use super::{Lowering, Result, image, unsupported};
use crate::frontend::llvm;

pub const PREFIX: &str = "__gen_";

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
            return self
                .work_item_query(name)
                .map_or_else(|| unsupported(call), |value| Ok(vec![value]));
        };
        let arguments =
            arguments.iter().map(|&argument| self.scalar(argument)).collect::<Result<Vec<_>>>()?;
        Ok(self.build.emit(op, &arguments, &self.types(call)?).to_vec())
    }

    /// Answers a name such as `global_id_0`.
    fn work_item_query(&mut self, name: &str) -> Option<Value> {
        let (query, dimension) = name.rsplit_once('_')?;
        let dimension = dimension.parse().ok().filter(|&dimension: &u8| dimension < 3)?;
        self.kernel.info.queries_group |= !query.starts_with("global_");
        let build = &mut self.build;
        let required =
            self.kernel.info.signature.required_local_size.map(|size| size[usize::from(dimension)]);
        let local_size =
            required.map_or_else(|| build.input(Constant::LocalSize(dimension)), Value::from);
        let mut read = |op| build.value(op, &[], Type::I32);
        let mut local_id =
            || if required == Some(1) { Value::from(0) } else { read(Op::LocalId(dimension)) };
        let (first, within_walker): (Option<fn(_, _) -> _>, _) = match query {
            "local_id" => (None, local_id()),
            "local_size" => (None, local_size),
            "global_size" => (Some(Constant::GlobalSize), 0.into()),
            "global_offset" => (Some(Constant::GlobalOffset), 0.into()),
            "num_groups" => (Some(Constant::GroupCount), 0.into()),
            "group_id" => (Some(Constant::FirstGroup), read(Op::GroupId(dimension))),
            "global_id" => {
                let (local_id, group_id) = (local_id(), read(Op::GroupId(dimension)));
                let group_start = build.mul(group_id, local_size);
                (Some(Constant::FirstGlobalId), build.add(group_start, local_id))
            }
            _ => return None,
        };
        let within_walker = build.resize(within_walker, Type::I64);
        let Some(first) = first else { return Some(within_walker) };
        let first = build.wide_input(|half| first(dimension, half));
        Some(build.add(first, within_walker))
    }
}
