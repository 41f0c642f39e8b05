//! Kernels and their arguments.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use cruller_gen::batch::Executable;
use cruller_gen::program::{Argument, ArgumentKind, ImageAccess};
use opencl_sys::*;

use super::argument::{In, Out};
use super::info::Info;
use crate::core::kernel::{Kernel, Value};
use crate::core::memory::{Memory, NO_ACCESS};
use crate::core::program::{Origin, Program};
use crate::core::queue::Queue;
use crate::core::sampler::Sampler;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub fn create(program: Ref<Program>, name: In<c_char>) -> Result<Ref<Kernel>> {
    Kernel::create(&program, name.text().ok_or(Error::InvalidValue)?)
}

pub fn create_all(
    program: Ref<Program>,
    room: cl_uint,
    handles: Out<cl_kernel>,
    count: Out<cl_uint>,
) -> Result<()> {
    let names = program.kernel_names()?;
    // A kernel whose definition differs between devices is left out.
    let kernels: Vec<_> =
        names.iter().filter_map(|name| Kernel::create(&program, name.as_bytes()).ok()).collect();
    require(handles.is_null() || room as usize >= kernels.len(), Error::InvalidValue)?;
    count.set(|| kernels.len() as cl_uint);
    handles.set_all(kernels.into_iter().map(|kernel| kernel.into_handle()));
    Ok(())
}

pub fn clone(kernel: Ref<Kernel>) -> Result<Ref<Kernel>> {
    Ok(kernel.duplicate())
}

pub(super) fn declared(kernel: &Kernel, index: cl_uint) -> Result<&Argument> {
    kernel.signature().arguments.get(index as usize).ok_or(Error::InvalidArgIndex)
}

pub fn set_argument(
    kernel: Ref<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    let context = &kernel.program.context;
    let value = match declared(&kernel, index)?.kind {
        ArgumentKind::Value { bytes } => {
            require(size == bytes as usize, Error::InvalidArgSize)?;
            Value::Bytes(value.bytes(size).ok_or(Error::InvalidArgValue)?.into())
        }
        ArgumentKind::LocalBuffer => {
            require(value.is_null(), Error::InvalidArgValue)?;
            require(size > 0, Error::InvalidArgSize)?;
            Value::Local { bytes: size as u64 }
        }
        ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer => {
            require(size == size_of::<cl_mem>(), Error::InvalidArgSize)?;
            let buffer: Option<Ref<Memory>> = value.read().unwrap_or(Ok(None))?;
            if let Some(buffer) = &buffer {
                require(buffer.as_buffer()?.context == *context, Error::InvalidContext)?;
            }
            Value::Buffer(buffer.as_ref().map(Arc::downgrade))
        }
        ArgumentKind::Image(image_type, access) => {
            require(size == size_of::<cl_mem>(), Error::InvalidArgSize)?;
            let image: Ref<Memory> = value.read().ok_or(Error::InvalidArgValue)??;
            require(image.context == *context, Error::InvalidContext)?;
            let forbidding = match access {
                ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
                ImageAccess::WriteOnly | ImageAccess::ReadWrite => CL_MEM_READ_ONLY,
            };
            let suits = image.as_image()?.description.image_type == image_type;
            require(suits && image.flags & (forbidding | NO_ACCESS) == 0, Error::InvalidArgValue)?;
            Value::Image(Arc::downgrade(&image), access)
        }
        ArgumentKind::Pipe { .. } => {
            require(size == size_of::<cl_mem>(), Error::InvalidArgSize)?;
            let pipe: Ref<Memory> = value.read().ok_or(Error::InvalidArgValue)??;
            require(pipe.pipe.is_some(), Error::InvalidMemObject)?;
            require(pipe.context == *context, Error::InvalidContext)?;
            Value::Buffer(Some(Arc::downgrade(&pipe)))
        }
        ArgumentKind::Queue => {
            require(size == size_of::<cl_command_queue>(), Error::InvalidArgSize)?;
            let queue = value.read::<Ref<Queue>>().ok_or(Error::InvalidArgValue)?.ok();
            let queue = queue.filter(|queue| queue.is_on_device() && queue.context == *context);
            Value::Bytes(
                queue.ok_or(Error::InvalidDeviceQueue)?.handle().addr().to_ne_bytes()[..].into(),
            )
        }
        ArgumentKind::Sampler => {
            require(size == size_of::<cl_sampler>(), Error::InvalidArgSize)?;
            let sampler: Ref<Sampler> = value.read().ok_or(Error::InvalidArgValue)??;
            require(sampler.context == *context, Error::InvalidContext)?;
            Value::Sampler(sampler.sampling)
        }
    };
    kernel.set_argument(index as usize, value);
    Ok(())
}

pub fn info(kernel: Ref<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let signature = kernel.signature();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => signature.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (signature.arguments.len() as cl_uint).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.references().into(),
        CL_KERNEL_CONTEXT => (&kernel.program.context).into(),
        CL_KERNEL_PROGRAM => (&kernel.program).into(),
        CL_KERNEL_ATTRIBUTES
            if matches!(kernel.program.origin, Origin::Source(_) | Origin::Link) =>
        {
            signature.attributes.as_str().into()
        }
        CL_KERNEL_ATTRIBUTES => "".into(),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn argument_info(
    kernel: Ref<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
) -> Result<Info> {
    let argument = declared(&kernel, index)?;
    require(kernel.program.offers_argument_info(), Error::KernelArgInfoNotAvailable)?;
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::from(match argument.kind {
            ArgumentKind::Value { .. } | ArgumentKind::Sampler | ArgumentKind::Queue => {
                CL_KERNEL_ARG_ADDRESS_PRIVATE
            }
            ArgumentKind::GlobalBuffer | ArgumentKind::Image(..) | ArgumentKind::Pipe { .. } => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
            ArgumentKind::ConstantBuffer => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::LocalBuffer => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::from(match argument.kind {
            ArgumentKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            ArgumentKind::Pipe { is_written: false } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Pipe { is_written: true } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => argument.type_name.as_str().into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            // The answer is a `cl_bitfield`, though `opencl-sys` gives these constants 32 bits.
            let bit = |is_set, bit: u32| if is_set { cl_bitfield::from(bit) } else { 0 };
            Info::from(
                bit(argument.is_const, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE)
                    | bit(
                        matches!(argument.kind, ArgumentKind::Pipe { .. }),
                        CL_KERNEL_ARG_TYPE_PIPE,
                    ),
            )
        }
        CL_KERNEL_ARG_NAME => argument.name.as_str().into(),
        _ => return Err(Error::InvalidValue),
    })
}

/// The device need not be named if the kernel has only one.
pub(super) fn built_for<'a>(
    kernel: &'a Kernel,
    device: &'a Option<Ref<Device>>,
) -> Result<(&'a Ref<Device>, &'a Arc<Executable>)> {
    let device = match (device, &kernel.program.devices[..]) {
        (Some(device), _) | (None, [device]) => device,
        (None, _) => return Err(Error::InvalidDevice),
    };
    Ok((device, kernel.executable(device).ok_or(Error::InvalidDevice)?))
}

/// The most work-items that a group may have.
pub(super) fn group_size(device: &Device, executable: &Executable) -> usize {
    let required = executable.kernel.signature.required_local_size.map(|sizes| {
        sizes.into_iter().fold(1, |items: usize, size| items.saturating_mul(size as usize))
    });
    required.unwrap_or(usize::MAX).min(device.group_limit(executable))
}

pub fn work_group_info(
    kernel: Ref<Kernel>,
    device: Option<Ref<Device>>,
    name: cl_kernel_work_group_info,
) -> Result<Info> {
    let (device, executable) = built_for(&kernel, &device)?;
    let code = &executable.kernel;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => group_size(device, executable).into(),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => {
            (u64::from(code.scratch_bytes) + u64::from(code.spilled_bytes)).into()
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let sizes = code.signature.required_local_size.unwrap_or_default();
            sizes.into_iter().map(|size| size as usize).collect()
        }
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes(code).into(),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (code.simd as usize).into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => {
            let parts = [code.scratch_bytes, code.spilled_bytes, code.private_bytes];
            let thread_bytes: u64 = parts.into_iter().map(u64::from).sum();
            thread_bytes.div_ceil(code.simd.into()).into()
        }
        _ => return Err(Error::InvalidValue),
    })
}
