//! Submitting a batch (`i915_gem_execbuffer.c`).

use std::ops::Range;
use std::sync::{Arc, Mutex};

use cruller_gen::chip::{AddressSpace, Generation};
use cruller_gen::fork::PerProcess;
use cruller_gen::i915::*;
use libc::EINVAL;

use super::descriptors::{self, Blank};
use super::gem::{Handle, change_domain};
use super::{File, Object, Reply, require, sync, unsupported, user};
use crate::gpu::fetch::Commands;
use crate::gpu::{Batch, Binding, Fence, Memory};
use crate::rules::{Move, note_polled_signals};

const ILLEGAL_FLAGS: u64 = !(I915_EXEC_USE_EXTENSIONS as u64 * 2 - 1)
    | (I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER) as u64;

const UNSIMULATED_FLAGS: [(u32, &str); 3] = [
    (I915_EXEC_GEN7_SOL_RESET, "I915_EXEC_GEN7_SOL_RESET"),
    (I915_EXEC_FENCE_SUBMIT, "I915_EXEC_FENCE_SUBMIT"),
    (I915_EXEC_USE_EXTENSIONS, "I915_EXEC_USE_EXTENSIONS"),
];

/// An entry of the object list, checked.
pub(super) struct Listed {
    pub entry: drm_i915_gem_exec_object2,
    pub object: Arc<Object>,
    pub address: u64,
    /// With any padding.
    pub bytes: u64,
    pub written: bool,
}

impl Listed {
    pub fn has(&self, flag: u32) -> bool {
        self.entry.flags & u64::from(flag) != 0
    }

    pub fn alignment(&self) -> u64 {
        self.entry.alignment.max(PAGE_BYTES)
    }

    pub fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.bytes)
    }
}

fn check_arguments(args: &drm_i915_gem_execbuffer2, generation: Generation) -> Reply {
    require(args.buffer_count != 0 && args.flags & ILLEGAL_FLAGS == 0, EINVAL)?;
    let flags = args.flags as u32;
    if let Some((_, name)) = UNSIMULATED_FLAGS.iter().find(|(flag, _)| flags & flag != 0) {
        return unsupported(format!("execbuffer with {name}"));
    }
    let has_fences = flags & I915_EXEC_FENCE_ARRAY != 0;
    require(has_fences || args.num_cliprects == 0 && args.cliprects_ptr == 0, EINVAL)?;
    require(args.DR1 == 0 && matches!(args.DR4, 0 | u32::MAX), EINVAL)?;
    require((args.batch_start_offset | args.batch_len).is_multiple_of(8), EINVAL)?;
    // From `i915_gem_do_execbuffer`.
    let refusal = if generation >= Generation::Gen11 { libc::ENODEV } else { libc::EPERM };
    require(flags & I915_EXEC_SECURE == 0, refusal)
}

impl File {
    fn check_entry(&self, entry: drm_i915_gem_exec_object2, handle: &Handle) -> Reply<Listed> {
        let has = |flag: u32| entry.flags & u64::from(flag) != 0;
        require(entry.flags & __EXEC_OBJECT_UNKNOWN_FLAGS as u64 == 0, EINVAL)?;
        require(entry.alignment == 0 || entry.alignment.is_power_of_two(), EINVAL)?;
        let is_aliasing = self.config.model.chip.facts().address_space == AddressSpace::Aliasing;
        require(is_aliasing || !has(EXEC_OBJECT_NEEDS_GTT), EINVAL)?;
        let is_page = entry.offset == canonical_address(entry.offset & !(PAGE_BYTES - 1));
        require(is_page || !has(EXEC_OBJECT_PINNED), EINVAL)?;
        // SAFETY: both members of the union are plain integers.
        let padded =
            has(EXEC_OBJECT_PAD_TO_SIZE).then_some(unsafe { entry.__bindgen_anon_1.pad_to_size });
        require(padded.unwrap_or(0).is_multiple_of(PAGE_BYTES), EINVAL)?;
        Ok(Listed {
            entry,
            object: handle.object.clone(),
            address: plain_address(entry.offset),
            bytes: handle.object.bytes().max(padded.unwrap_or(0)),
            written: has(EXEC_OBJECT_WRITE),
        })
    }

    pub(super) fn execbuffer(&self, args: &mut drm_i915_gem_execbuffer2) -> Reply {
        check_arguments(args, self.config.generation())?;
        let flags = args.flags as u32;
        let state = &mut *self.state();

        let context = state.contexts.get(args.rsvd1 as u32)?;
        context.is_final = true;
        require(self.engine.takes_work_from(&context.standing), libc::EIO)?;
        let render_state = self.select_engine(&context.engines, flags)?;

        let (mut after, to_signal) = sync::fence_array(&mut state.sync_objects, args)?;
        if flags & I915_EXEC_FENCE_IN != 0 {
            after.add(&descriptors::fence(args.rsvd2 as i32)?);
        }
        // SAFETY: the ioctl's contract.
        let entries: Vec<drm_i915_gem_exec_object2> =
            unsafe { user::read_array(args.buffers_ptr, args.buffer_count) }?;
        let mut list = (entries.iter())
            .map(|&entry| self.check_entry(entry, state.objects.get(entry.handle)?))
            .collect::<Reply<Vec<_>>>()?;
        let mut handles: Vec<u32> = entries.iter().map(|entry| entry.handle).collect();
        handles.sort_unstable();
        require(handles.windows(2).all(|pair| pair[0] != pair[1]), EINVAL)?;

        let batch = if flags & I915_EXEC_BATCH_FIRST != 0 { 0 } else { list.len() - 1 };
        let (offset, length) = (args.batch_start_offset, args.batch_len);
        let end = u64::from(offset) + u64::from(length.max(1));
        require(!list[batch].written && end <= list[batch].object.bytes(), EINVAL)?;

        let mut vm = context.vm.lock().unwrap();
        self.place(&mut vm, &mut list)?;
        list.iter().for_each(|listed| listed.object.refresh_aperture());
        self.relocate(args, &mut list)?;
        let commands = Commands {
            start: list[batch].address + u64::from(offset),
            copy: self.parse(&list[batch].object, offset, length)?,
        };

        if self.config.strict {
            note_polled_signals()?;
        }
        for &Listed { ref object, written: writes, .. } in &list {
            change_domain(&self.config, object, Move::Away { writes }, "GEM_EXECBUFFER2")?;
        }
        list.sort_unstable_by_key(|listed| listed.address);
        let bindings = vm.bindings().map(|(address, object)| Binding {
            address,
            object: object.clone(),
            listed: list.binary_search_by_key(&address, |listed| listed.address).is_ok(),
        });
        let memory = Memory::new(bindings.collect(), self.config.strict);
        let standing = context.standing.clone();
        let sync_file = (flags & I915_EXEC_FENCE_OUT != 0).then(Blank::new).transpose()?;
        let batch = Batch { commands, memory, state: render_state, standing, after };
        let fence = self.submit(batch, &list)?;
        for handle in to_signal {
            *state.sync_objects.get(handle)? = Some(fence.clone());
        }
        if let Some(blank) = sync_file {
            args.rsvd2 = args.rsvd2 & 0xffff_ffff | (blank.into_sync_file(fence) as u64) << 32;
        }
        Ok(())
    }

    /// The batch awaits its objects' implicit fences, and becomes one of them. It does that even
    /// where it waits for nothing (`eb_move_to_gpu`).
    fn submit(&self, mut batch: Batch, list: &[Listed]) -> Reply<Fence> {
        /// It stands for the locks of all reservations.
        static RESERVING: PerProcess<Mutex<()>> = PerProcess::new();
        let _held = RESERVING.get().lock().unwrap();
        for listed in list.iter().filter(|listed| !listed.has(EXEC_OBJECT_ASYNC)) {
            batch.after.add(&listed.object.reservation.before(listed.written));
        }
        let fence = self.engine.submit(batch)?;
        list.iter().for_each(|listed| listed.object.reservation.add(&fence, listed.written));
        Ok(fence)
    }
}
