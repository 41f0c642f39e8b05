//! Shared virtual memory. The CPU and the GPU see it coherently, so a map only orders commands.

use std::ffi::c_void;
use std::ptr;

use cruller_gen::i915::PAGE_BYTES;
use cruller_gen::program::ArgumentKind;
use opencl_sys::*;

use super::argument::{FreeFunction, In, Out, Pieces, UserData};
use super::entry::guarded;
use super::kernel::declared;
use super::queue::Order;
use super::transfer::{MIGRATION_FLAGS, copy_between_objects, fill_pattern, map_intent, on_host};
use crate::core::block::Block;
use crate::core::bulk;
use crate::core::context::Context;
use crate::core::kernel::{Kernel, Value};
use crate::core::memory::Held;
use crate::core::queue::Queue;
use crate::core::scheduler::Work;
use crate::core::transfer::Place;
use crate::error::{Error, Result, require};
use crate::object::{Object, Ref};

fn check_offered(context: &Context) -> Result<()> {
    require(context.shares_addresses(), Error::InvalidOperation)
}

/// # Safety
/// `context` must be null or a handle.
pub unsafe extern "C" fn allocate(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let start = guarded(|| {
        // SAFETY: the caller's contract.
        let context = unsafe { Object::<Context>::from_handle(context) }?;
        check_offered(&context)?;
        let is_valid = [0, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY].contains(&flags)
            && size > 0
            && context.can_allocate(size)
            && PAGE_BYTES.is_multiple_of(alignment.max(1).into());
        require(is_valid, Error::InvalidValue)?;
        context.shared.allocate(&context.devices, size)
    });
    start.map_or(ptr::null_mut(), |start| start.get().cast())
}

/// # Safety
/// `context` must be null or a handle.
pub unsafe extern "C" fn free(context: cl_context, pointer: *mut c_void) {
    // The call has no way to report an error.
    let _ = guarded(|| {
        // SAFETY: the caller's contract.
        unsafe { Object::<Context>::from_handle(context) }.map(|it| it.shared.free(pointer.addr()))
    });
}

pub fn enqueue_free(
    queue: Ref<Queue>,
    count: cl_uint,
    pointers: Out<*mut c_void>,
    function: Option<FreeFunction>,
    data: UserData,
    order: Order,
) -> Result<()> {
    check_offered(&queue.context)?;
    let pointers = pointers.as_input();
    let pointers = pointers.list(count, Error::InvalidValue)?.iter();
    let addresses: Vec<_> = pointers.map(|pointer| pointer.expose_provenance()).collect();
    let own = queue.clone();
    let work = Work::on_host(move || match function {
        Some(function) => {
            let mut pointers =
                Vec::from_iter(addresses.into_iter().map(ptr::with_exposed_provenance_mut));
            // SAFETY: the application gave the function for these arguments.
            unsafe { function(own.handle(), count, pointers.as_mut_ptr(), data.get()) }
        }
        None => addresses.into_iter().for_each(|address| own.context.shared.free(address)),
    });
    order.enqueue(&queue, CL_COMMAND_SVM_FREE, work)
}

/// Any of the host's memory, but none that starts in an allocation and runs past its end.
fn place(queue: &Queue, pointer: *const c_void, size: usize) -> Result<Place> {
    check_offered(&queue.context)?;
    let (shared, place) = (&queue.context.shared, on_host(pointer, Block::linear(0, size)?)?);
    require(!shared.is_overrun(pointer.addr(), size), Error::InvalidValue)?;
    Ok(match shared.find(pointer.addr(), size) {
        Some((storage, _)) => place.keeping(storage),
        None => place,
    })
}

fn position(queue: &Queue, pointer: *const c_void, size: usize) -> Option<bulk::Position> {
    let (storage, offset) = queue.context.shared.find(pointer.addr(), size)?;
    Some((Held::Shared(storage), offset))
}

fn check_allocated(context: &Context, pointer: *const c_void, size: usize) -> Result<()> {
    check_offered(context)?;
    require(context.shared.find(pointer.addr(), size).is_some(), Error::InvalidValue)
}

pub fn copy(
    queue: Ref<Queue>,
    blocking: bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    order: Order,
) -> Result<()> {
    let on_cpu = copy_between_objects(place(&queue, source, size)?, place(&queue, target, size)?)?;
    let ends = position(&queue, source, size).zip(position(&queue, target, size));
    let work = ends.and_then(|(from, to)| bulk::copy(&queue, from, to, size)).unwrap_or(on_cpu);
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_SVM_MEMCPY, work)
}

pub fn fill(
    queue: Ref<Queue>,
    target: *mut c_void,
    pattern: In<c_void>,
    pattern_size: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    let place = place(&queue, target, size)?;
    let pattern = fill_pattern(&pattern, pattern_size, target.addr(), size)?;
    let on_gpu =
        position(&queue, target, size).and_then(|to| bulk::fill(&queue, to, size, pattern));
    order.enqueue(&queue, CL_COMMAND_SVM_MEMFILL, on_gpu.unwrap_or_else(|| place.fill(pattern)))
}

pub fn map(
    queue: Ref<Queue>,
    blocking: bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    order: Order,
) -> Result<()> {
    check_allocated(&queue.context, pointer, size)?;
    require(size > 0 && map_intent(flags).is_ok(), Error::InvalidValue)?;
    order.blocking(blocking).enqueue(&queue, CL_COMMAND_SVM_MAP, Work::Nothing)
}

pub fn unmap(queue: Ref<Queue>, pointer: *mut c_void, order: Order) -> Result<()> {
    check_allocated(&queue.context, pointer, 1)?;
    order.enqueue(&queue, CL_COMMAND_SVM_UNMAP, Work::Nothing)
}

pub fn migrate(
    queue: Ref<Queue>,
    count: cl_uint,
    pointers: Pieces<c_void>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    check_offered(&queue.context)?;
    require(count > 0 && flags & !MIGRATION_FLAGS == 0, Error::InvalidValue)?;
    let sizes = sizes.slice(count as usize).unwrap_or_default().iter().chain(std::iter::repeat(&0));
    for (address, &size) in pointers.offsets_from(ptr::null(), count)?.into_iter().zip(sizes) {
        check_allocated(&queue.context, ptr::without_provenance(address), size.max(1))?;
    }
    order.enqueue(&queue, CL_COMMAND_SVM_MIGRATE_MEM, Work::Nothing)
}

pub fn set_argument(kernel: Ref<Kernel>, index: cl_uint, pointer: *const c_void) -> Result<()> {
    let context = &kernel.program.context;
    check_offered(context)?;
    let kind = declared(&kernel, index)?.kind;
    let is_valid = matches!(kind, ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer)
        && (pointer.is_null() || context.shared.find(pointer.addr(), 0).is_some());
    require(is_valid, Error::InvalidArgValue)?;
    let value = if pointer.is_null() { Value::Buffer(None) } else { Value::Shared(pointer.addr()) };
    kernel.set_argument(index as usize, value);
    Ok(())
}

/// A kernel that follows pointers is given every allocation, so the list is only checked.
pub fn set_execution_info(
    kernel: Ref<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    check_offered(&kernel.program.context)?;
    let is_valid = match (name, value.bytes(size)) {
        (CL_KERNEL_EXEC_INFO_SVM_PTRS, None) => size == 0,
        (CL_KERNEL_EXEC_INFO_SVM_PTRS, Some(_)) => size.is_multiple_of(size_of::<usize>()),
        (CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, Some(bytes))
            if size == size_of::<cl_bool>() =>
        {
            return require(bytes == CL_FALSE.to_ne_bytes(), Error::InvalidOperation);
        }
        _ => false,
    };
    require(is_valid, Error::InvalidValue)
}
