//! Hardware contexts, and submitting to them.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Buffer, Gpu, Span};
use crate::chip::Workaround;
use crate::i915::*;

/// The buffers that a batch uses, by handle, and whether the GPU may write to each.
#[derive(Debug, Default)]
pub struct Residency {
    buffers: BTreeMap<u32, (Arc<Buffer>, bool)>,
    bytes: u64,
}

impl Residency {
    pub fn add(&mut self, span: &Span, is_written: bool) {
        let buffer = span.buffer();
        let first_use = || {
            self.bytes += buffer.bytes();
            (buffer.clone(), false)
        };
        self.buffers.entry(buffer.handle).or_insert_with(first_use).1 |= is_written;
    }

    /// How much of the address space they take.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

/// A dword in a batch's own buffer that must hold `delta` more than where `target` lies.
pub struct Relocation {
    pub place: Span,
    pub target: Arc<Buffer>,
    pub delta: u32,
}

/// A context on the render engine. Its batches run in the order of their submission.
#[derive(Debug)]
pub struct Context {
    gpu: Arc<Gpu>,
    id: u32,
    /// Whether a batch runs only if the one before it has run to its end.
    pub(crate) stops_at_hang: bool,
}

impl Context {
    pub fn new(gpu: &Arc<Gpu>) -> io::Result<Self> {
        // SAFETY: the argument's one pointer, to extensions, is null.
        let id =
            unsafe { gpu.node.call(ioctl::GEM_CONTEXT_CREATE_EXT, Default::default()) }?.ctx_id;
        // After a hang, later batches would only compute on broken results, so have the kernel drop
        // them. If it refuses, they run, and the caller discards what they make.
        let param = I915_CONTEXT_PARAM_RECOVERABLE.into();
        let unrecoverable = drm_i915_gem_context_param { ctx_id: id, size: 0, param, value: 0 };
        // SAFETY: this parameter's value is no pointer.
        let outcome = unsafe { gpu.node.call(ioctl::GEM_CONTEXT_SETPARAM, unrecoverable) };
        Ok(Self { gpu: gpu.clone(), id, stops_at_hang: outcome.is_ok() })
    }

    /// Starts the first `bytes` of `commands`. Keep `residency` until they have ended.
    ///
    /// # Safety
    /// Nothing else may be using the places of the relocations.
    pub unsafe fn submit(
        &self,
        commands: &Span,
        bytes: u32,
        residency: &Residency,
        relocations: &[Relocation],
    ) -> io::Result<()> {
        let batch = commands.buffer();
        let others = residency.buffers.values().filter(|(buffer, _)| buffer.handle != batch.handle);
        let buffers =
            others.map(|(buffer, is_written)| (buffer, *is_written)).chain([(batch, false)]);
        let mut objects: Vec<_> =
            buffers.clone().map(|(buffer, is_written)| self.entry(buffer, is_written)).collect();
        let (own, sorted) = objects.split_last_mut().expect("the batch is listed");
        let presume = |Relocation { place, target, delta }: &Relocation| {
            // Another thread may have learnt of a move since, and the two guesses must agree.
            let listed = sorted.binary_search_by_key(&target.handle, |entry| entry.handle);
            let presumed_offset = listed.map_or(own.offset, |index| sorted[index].offset);
            // SAFETY: the caller's contract.
            unsafe { place.write(0, &[delta.wrapping_add(presumed_offset as u32)]) };
            drm_i915_gem_relocation_entry {
                target_handle: target.handle,
                delta: *delta,
                offset: place.offset(),
                presumed_offset,
                read_domains: I915_GEM_DOMAIN_RENDER,
                write_domain: 0,
            }
        };
        let mut entries: Vec<_> = relocations.iter().map(presume).collect();
        own.relocation_count = entries.len() as u32;
        own.relocs_ptr = entries.as_mut_ptr().expose_provenance() as u64;
        if self.gpu.model.chip.needs(Workaround::FlushCommands) {
            commands.flush(bytes.into());
        }
        let execution = drm_i915_gem_execbuffer2 {
            buffers_ptr: objects.as_mut_ptr().expose_provenance() as u64,
            buffer_count: objects.len() as u32,
            batch_start_offset: commands.offset() as u32,
            batch_len: bytes,
            flags: (I915_EXEC_RENDER | I915_EXEC_NO_RELOC).into(),
            rsvd1: self.id.into(),
            ..Default::default()
        };
        // SAFETY: `objects` and `entries` outlive the call.
        unsafe { self.gpu.node.call(ioctl::GEM_EXECBUFFER2, execution) }?;
        buffers
            .zip(objects)
            .for_each(|((buffer, _), entry)| buffer.last_location.store(entry.offset, Relaxed));
        Ok(())
    }

    /// Whether another's hang has reset the GPU under a batch. i915 then starts that batch again
    /// from the top, whatever it had done (`intel_ring_submission.c`, `reset_rewind`).
    pub fn has_replayed(&self) -> io::Result<bool> {
        let query = drm_i915_reset_stats { ctx_id: self.id, ..Default::default() };
        // SAFETY: the argument holds no pointer.
        Ok(unsafe { self.gpu.node.call(ioctl::GET_RESET_STATS, query) }?.batch_pending != 0)
    }

    fn entry(&self, buffer: &Buffer, is_written: bool) -> drm_i915_gem_exec_object2 {
        let (offset, placing) = match self.gpu.moves_buffers() {
            true => (buffer.last_location.load(Relaxed), 0),
            false => (
                canonical_address(buffer.address()),
                EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS,
            ),
        };
        let flags = (placing | if is_written { EXEC_OBJECT_WRITE } else { 0 }).into();
        drm_i915_gem_exec_object2 { handle: buffer.handle, offset, flags, ..Default::default() }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let destroy = drm_i915_gem_context_destroy { ctx_id: self.id, pad: 0 };
        // SAFETY: the argument holds no pointer.
        let _ = unsafe { self.gpu.node.call(ioctl::GEM_CONTEXT_DESTROY, destroy) };
    }
}
