//! Built-in variables.

use spirv::BuiltIn::{self, *};

use super::emit::int;
use super::types::{Sign, integer};
use super::{Result, Translator, Ty, Value, unsupported};

impl Translator<'_> {
    /// A pointer to a private copy of the variable. The optimiser drops the parts that are not used.
    pub(super) fn input(&mut self, pointer: &Ty, which: BuiltIn) -> Result<Value> {
        let ty = self.pointee(pointer)?;
        let (size, uint, mask) = (integer(64), integer(32), integer(32).times(4));
        let (name, answer) = match which {
            GlobalInvocationId => ("get_global_id", None),
            GlobalSize => ("get_global_size", None),
            GlobalOffset => ("get_global_offset", None),
            LocalInvocationId => ("get_local_id", None),
            WorkgroupSize => ("get_local_size", None),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", None),
            WorkgroupId => ("get_group_id", None),
            NumWorkgroups => ("get_num_groups", None),
            GlobalLinearId => ("get_global_linear_id", Some(&size)),
            LocalInvocationIndex => ("get_local_linear_id", Some(&size)),
            WorkDim => ("get_work_dim", Some(&uint)),
            SubgroupSize => ("get_sub_group_size", Some(&uint)),
            SubgroupMaxSize => ("get_max_sub_group_size", Some(&uint)),
            NumSubgroups => ("get_num_sub_groups", Some(&uint)),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", Some(&uint)),
            SubgroupId => ("get_sub_group_id", Some(&uint)),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", Some(&uint)),
            SubgroupEqMask => ("get_sub_group_eq_mask", Some(&mask)),
            SubgroupGeMask => ("get_sub_group_ge_mask", Some(&mask)),
            SubgroupGtMask => ("get_sub_group_gt_mask", Some(&mask)),
            SubgroupLeMask => ("get_sub_group_le_mask", Some(&mask)),
            SubgroupLtMask => ("get_sub_group_lt_mask", Some(&mask)),
            _ => return unsupported(format!("the built-in variable {which:?}")),
        };
        let value = match answer {
            Some(answer) => self.built_in(answer, name, []),
            None => {
                let axis = |axis| self.built_in(&size, name, [int(axis).unsigned()]);
                let axes: Vec<_> = (0..ty.lanes()).map(axis).collect();
                self.vector(&axes)
            }
        };
        let value = self.resize(&value, ty.bits()?, Sign::Unsigned)?;
        Ok(Value { ty: pointer.clone(), ..self.spill(&value) })
    }
}
