//! Pipes, and kernels that enqueue others.

use spirv::{AccessQualifier, Op};

use super::emit::int;
use super::types::{Sign, integer, pointer};
use super::{Kind, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::assembly::{global, list};
use crate::frontend::lower::{GENERIC, GLOBAL, PRIVATE};

/// libocl takes a block's size from its start, as clang lays it out. SPIR-V gives the size apart,
/// so the block is copied behind a header of this many bytes.
const HEADER_BYTES: u64 = 8;

impl Translator<'_> {
    pub(super) fn pipe(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        let name = match op {
            Op::IsValidReserveId => return self.forward(ty, "is_valid_reserve_id").map(Some),
            Op::ReadPipe => "read_pipe_2".into(),
            Op::WritePipe => "write_pipe_2".into(),
            Op::ReservedReadPipe => "read_pipe_4".into(),
            Op::ReservedWritePipe => "write_pipe_4".into(),
            Op::ReserveReadPipePackets => "reserve_read_pipe".into(),
            Op::ReserveWritePipePackets => "reserve_write_pipe".into(),
            Op::CommitReadPipe => "commit_read_pipe".into(),
            Op::CommitWritePipe => "commit_write_pipe".into(),
            Op::GroupReserveReadPipePackets => format!("{}_reserve_read_pipe", self.scope()?),
            Op::GroupReserveWritePipePackets => format!("{}_reserve_write_pipe", self.scope()?),
            Op::GroupCommitReadPipe => format!("{}_commit_read_pipe", self.scope()?),
            Op::GroupCommitWritePipe => format!("{}_commit_write_pipe", self.scope()?),
            Op::GetNumPipePackets => "get_pipe_num_packets".into(),
            Op::GetMaxPipePackets => "get_pipe_max_packets".into(),
            _ => return Ok(None),
        };
        let arguments = self.remaining(|this| {
            let value = this.value()?;
            Ok(if value.ty.space().is_ok() { this.in_space(&value, GENERIC) } else { value })
        })?;
        let end = match arguments.first().map(|pipe| pipe.ty.kind()) {
            _ if !name.starts_with("get_") => "",
            Some(Kind::Pipe(AccessQualifier::WriteOnly)) => "_wo",
            _ => "_ro",
        };
        Ok(Some(self.call(ty, &format!("__{name}{end}"), &arguments)))
    }

    /// Calls a function that takes the instruction's operands as they are.
    fn forward(&mut self, ty: &Ty, name: &str) -> Result<Value> {
        let arguments = self.remaining(Self::value)?;
        Ok(self.built_in(ty, name, arguments.into_iter().map(Value::signed)))
    }

    pub(super) fn enqueue(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::GetDefaultQueue => self.forward(ty, "get_default_queue")?,
            Op::CreateUserEvent => self.forward(ty, "create_user_event")?,
            Op::IsValidEvent => self.forward(ty, "is_valid_event")?,
            Op::RetainEvent => self.forward(ty, "retain_event")?,
            Op::ReleaseEvent => self.forward(ty, "release_event")?,
            Op::SetUserEventStatus => self.forward(ty, "set_user_event_status")?,
            Op::CaptureEventProfilingInfo => {
                let [event, name, place] = self.values()?;
                let place = self.in_space(&place, GLOBAL).pointing_to("", "v")?;
                self.built_in(
                    ty,
                    "capture_event_profiling_info",
                    [event.signed(), name.signed(), place],
                )
            }
            Op::EnqueueMarker => {
                let (queue, [count, awaited, result]) = (self.value()?, self.events()?);
                let event = Ty::from(Kind::DeviceEvent).spelling(Sign::Signed).1;
                let (awaited, result) =
                    (awaited.pointing_to("K", &event)?, result.pointing_to("", &event)?);
                self.built_in(
                    ty,
                    "enqueue_marker",
                    [queue.signed(), count.unsigned(), awaited, result],
                )
            }
            Op::EnqueueKernel => self.enqueue_kernel(ty)?,
            Op::BuildNDRange => self.build_range(ty)?,
            Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => {
                let what = if op == Op::GetKernelNDrangeSubGroupCount {
                    "sub_group_count"
                } else {
                    "max_sub_group_size"
                };
                let (range, [kernel, block]) = (self.range()?, self.block()?);
                self.call(
                    ty,
                    &format!("__get_kernel_{what}_for_ndrange_impl"),
                    &[range, kernel, block],
                )
            }
            Op::GetKernelWorkGroupSize => self.kernel_sizes()?.0,
            Op::GetKernelPreferredWorkGroupSizeMultiple => self.kernel_sizes()?.1,
            Op::GetKernelMaxNumSubgroups => {
                let (most_items, width) = self.kernel_sizes()?;
                self.binary("udiv", &most_items, &width)
            }
            Op::GetKernelLocalSizeForSubgroupCount => {
                let (count, (_, width)) = (self.value()?, self.kernel_sizes()?);
                self.binary("mul", &count, &width)
            }
            _ => return Ok(None),
        }))
    }

    /// The largest work-group of a block, and the size of its sub-groups.
    fn kernel_sizes(&mut self) -> Result<(Value, Value)> {
        let block = self.block()?;
        let mut ask = |what| self.call(&integer(32), &format!("__get_kernel_{what}_impl"), &block);
        Ok((ask("work_group_size"), ask("preferred_work_group_size_multiple")))
    }

    /// How many events are awaited, their list, and the place for the new one.
    fn events(&mut self) -> Result<[Value; 3]> {
        let [count, awaited, result] = self.values()?;
        Ok([count, self.in_space(&awaited, GENERIC), self.in_space(&result, GENERIC)])
    }

    /// A pointer to the range. The specification passes the structure, and Khronos's translator a pointer.
    fn range(&mut self) -> Result<Value> {
        let range = self.value()?;
        Ok(if range.ty.space().is_ok() {
            self.in_space(&range, PRIVATE)
        } else {
            self.spill(&range)
        })
    }

    /// The structure is `ndrange_t`: the dimensions, the offset, and the global and local sizes.
    fn build_range(&mut self, ty: &Ty) -> Result<Value> {
        let [all, group, offset] = self.values()?;
        let dimensions = if let &Kind::Array(_, count) = all.ty.kind() { count as u32 } else { 1 };
        let mut range = self.replace(&Value::zero(ty), &[0], int(dimensions))?;
        for (field, sizes) in (1..).zip([offset, all, group]) {
            for axis in 0..dimensions {
                let size = if sizes.ty.bits().is_ok() {
                    sizes.clone()
                } else {
                    self.extract(&sizes, axis)?
                };
                let size = self.resize(&size, 64, Sign::Unsigned)?;
                range = self.replace(&range, &[field, axis], size)?;
            }
        }
        Ok(range)
    }

    /// Generic pointers to a kernel that calls the function, and to what it is passed.
    fn block(&mut self) -> Result<[Value; 2]> {
        let (function, literal, size, _alignment) =
            (self.function()?, self.value()?, self.constant()?, self.value()?);
        let [_, locals @ ..] = &function.parameters[..] else {
            return Err(Problem::Expected("a block"));
        };
        let (generic, kernel) =
            (pointer(GENERIC), global(&format!("block.{}.kernel", function.id)));
        if self.assembly.reserve(&kernel) {
            let with = |first| {
                list(
                    [format!("{generic} {first}")]
                        .into_iter()
                        .chain(locals.iter().map(|it| format!("{} %v{}", it.ty, it.id))),
                )
            };
            self.assembly.add(format!(
                "define internal spir_kernel void {kernel}({}) {{\n\
                 %literal = getelementptr i8, {generic} %header, i64 {HEADER_BYTES}\n\
                 call spir_func void {}({})\nret void\n}}",
                with("%header"),
                function.name,
                with("%literal"),
            ));
        }
        let bytes = size
            .checked_add(HEADER_BYTES)
            .and_then(|bytes| u32::try_from(bytes).ok())
            .ok_or(Problem::TooLarge)?;
        let header = self.allocate(&Kind::Array(integer(64), bytes.div_ceil(8).into()).into(), "");
        self.perform(format_args!("store {}, {header}", int(bytes)));
        let copy =
            self.emit(&header.ty, format_args!("getelementptr i8, {header}, i64 {HEADER_BYTES}"));
        let name = format!("llvm.memcpy.p0.p{}.i64", literal.ty.space()?);
        let (size, is_volatile) = (Value::new(&integer(64), size), Value::zero(&integer(1)));
        self.call(&Kind::Void.into(), &name, &[copy, literal, size, is_volatile]);
        Ok([Value::new(&pointer(PRIVATE), kernel), header].map(|it| self.in_space(&it, GENERIC)))
    }

    fn enqueue_kernel(&mut self, ty: &Ty) -> Result<Value> {
        let [queue, flags] = self.values()?;
        let start = [&[queue, flags, self.range()?][..], &self.events()?, &self.block()?].concat();
        // Khronos's translator passes a pointer to each size of local memory.
        let sizes = self.remaining(|this| match this.value()? {
            size if size.ty.space().is_err() => this.resize(&size, 64, Sign::Unsigned),
            pointer => {
                let ty = this.pointee(&pointer.ty)?;
                let size = this.emit(&ty, format_args!("load {ty}, {pointer}"));
                this.resize(&size, 64, Sign::Unsigned)
            }
        })?;
        let list = self.aggregate(&Kind::Array(integer(64), sizes.len() as u64).into(), &sizes);
        let arguments = [start, vec![int(sizes.len() as u32), self.spill(&list)]].concat();
        Ok(self.call(ty, "__enqueue_kernel_events_varargs", &arguments))
    }
}
