//! Giving the objects of an execbuffer their addresses, and patching what refers to them.

use std::ops::Range;

use cruller_gen::chip::{AddressSpace, Generation};
use cruller_gen::i915::*;
use libc::{EFAULT, EINVAL, ENOENT, ENOSPC};
use rustc_hash::FxHashMap;

use super::execbuffer::Listed;
use super::vm::Vm;
use super::{File, Refusal, Reply, require, user};
use crate::gpu::Fence;

/// The kernel keeps batches above this, for the sake of relocations with negative deltas.
const LOWEST_CHOSEN: u64 = 256 << 10;

pub(super) const GPU_DOMAINS: u32 = I915_GEM_DOMAIN_RENDER
    | I915_GEM_DOMAIN_SAMPLER
    | I915_GEM_DOMAIN_COMMAND
    | I915_GEM_DOMAIN_INSTRUCTION
    | I915_GEM_DOMAIN_VERTEX;

impl File {
    /// The addresses that an object may take. In a shared space the kernel holds the first page.
    fn limits(&self, listed: &Listed) -> Range<u64> {
        let facts = self.config.model.chip.facts();
        let start = if facts.address_space == AddressSpace::Aliasing { PAGE_BYTES } else { 0 };
        let is_wide = listed.has(EXEC_OBJECT_SUPPORTS_48B_ADDRESS);
        start..self.config.address_space_bytes().min(if is_wide {
            u64::MAX
        } else {
            (1 << 32) - PAGE_BYTES
        })
    }

    /// Another open node's use does not hold an object in place, since it has its own address spaces.
    fn last_use(&self, listed: &Listed) -> Fence {
        listed.object.reservation.before(true).on(&self.engine)
    }

    /// Sets each entry's address, and binds its object there.
    ///
    /// The kernel may move any object that is neither pinned nor busy. In strict mode it always does.
    pub(super) fn place(&self, vm: &mut Vm, list: &mut [Listed]) -> Reply {
        let mut taken = Vec::with_capacity(list.len());
        for listed in list.iter().filter(|listed| listed.has(EXEC_OBJECT_PINNED)) {
            let (range, limits) = (listed.range(), self.limits(listed));
            require(range.start.is_multiple_of(listed.alignment()), EINVAL)?;
            require(range.end <= limits.end, EINVAL)?;
            require(range.start >= limits.start, ENOSPC)?;
            taken.push(range);
        }
        taken.sort_unstable_by_key(|range| range.start);
        require(taken.windows(2).all(|pair| pair[0].end <= pair[1].start), ENOSPC)?;

        let (pinned, mut homeless) = (taken.len(), Vec::new());
        for listed in list.iter_mut().filter(|listed| !listed.has(EXEC_OBJECT_PINNED)) {
            let moves = self.config.strict && self.last_use(listed).is_signalled();
            let old = vm.address(&listed.object).filter(|_| !moves);
            listed.address = old.unwrap_or(0);
            let range = listed.range();
            if old.is_some()
                && range.start.is_multiple_of(listed.alignment())
                && range.end <= self.limits(listed).end
                && !taken.iter().any(|other| other.start < range.end && range.start < other.end)
            {
                taken.push(range);
            } else {
                homeless.push(listed);
            }
        }
        if self.find_rooms(vm, homeless, &mut taken).is_err() {
            // The kernel then empties the address space, and starts again (`eb_reserve`).
            vm.unbind_all();
            taken.truncate(pinned);
            let movable = list.iter_mut().filter(|listed| !listed.has(EXEC_OBJECT_PINNED));
            self.find_rooms(vm, movable.collect(), &mut taken)?;
        }

        for Listed { object, address, .. } in list {
            if vm.address(object) != Some(*address) {
                require(object.can_pin(), EFAULT)?;
                vm.bind(object, *address);
            } else if object.is_userptr() {
                require(object.is_mapped(), EFAULT)?;
            }
        }
        Ok(())
    }

    fn find_rooms(
        &self,
        vm: &mut Vm,
        list: Vec<&mut Listed>,
        taken: &mut Vec<Range<u64>>,
    ) -> Reply {
        for listed in list {
            self.last_use(listed).wait();
            let limits = LOWEST_CHOSEN..self.limits(listed).end;
            let room = vm.find_room(listed.bytes, listed.alignment(), limits, taken);
            listed.address = room.ok_or(Refusal::Errno(ENOSPC))?;
            taken.push(listed.range());
        }
        Ok(())
    }

    /// Patches each reference whose presumed address is wrong, and tells the caller the right ones.
    pub(super) fn relocate(&self, args: &drm_i915_gem_execbuffer2, list: &mut [Listed]) -> Reply {
        let has = |flag: u32| args.flags & u64::from(flag) != 0;
        let is_as_presumed = |listed: &Listed| plain_address(listed.entry.offset) == listed.address;
        if has(I915_EXEC_NO_RELOC) && list.iter().all(is_as_presumed) {
            return Ok(());
        }
        let name = |index: usize, listed: &Listed| {
            if has(I915_EXEC_HANDLE_LUT) { index as u32 } else { listed.entry.handle }
        };
        let targets: FxHashMap<u32, usize> =
            list.iter().enumerate().map(|(index, listed)| (name(index, listed), index)).collect();

        for holder in 0..list.len() {
            let drm_i915_gem_exec_object2 { relocs_ptr, relocation_count, .. } = list[holder].entry;
            for index in 0..relocation_count as usize {
                // SAFETY: the ioctl's contract.
                let mut relocation: drm_i915_gem_relocation_entry =
                    unsafe { user::read(relocs_ptr, index) }?;
                let target = targets.get(&relocation.target_handle);
                let target = &mut list[*target.ok_or(Refusal::Errno(ENOENT))?];
                let (reads, writes) = (relocation.read_domains, relocation.write_domain);
                require(writes.count_ones() <= 1 && (reads | writes) & !GPU_DOMAINS == 0, EINVAL)?;
                target.written |= writes != 0;
                let address = canonical_address(target.address);
                if relocation.presumed_offset != address {
                    let value = address.wrapping_add_signed((relocation.delta as i32).into());
                    self.patch(&list[holder], relocation.offset, canonical_address(value))?;
                    relocation.presumed_offset = address;
                    // SAFETY: the ioctl's contract.
                    unsafe { user::write(relocs_ptr, index, relocation) }?;
                }
            }
        }
        for (index, listed) in list.iter().enumerate().filter(|(_, it)| !is_as_presumed(it)) {
            let offset = canonical_address(listed.address);
            let entry = drm_i915_gem_exec_object2 { offset, ..listed.entry };
            // SAFETY: the ioctl's contract.
            unsafe { user::write(args.buffers_ptr, index, entry) }?;
        }
        Ok(())
    }

    fn patch(&self, holder: &Listed, offset: u64, value: u64) -> Reply {
        let object = &holder.object;
        let bytes = if self.config.generation() >= Generation::Gen8 { 8 } else { 4 };
        require(offset <= object.bytes() - bytes && offset.is_multiple_of(4), EINVAL)?;
        require(!object.is_read_only(), EFAULT)?;
        object.reservation.before(true).wait();
        let value = value.to_le_bytes();
        // SAFETY: the bytes are within a live, writable object.
        unsafe { object.host().add(offset as usize).copy_from(value.as_ptr(), bytes as usize) };
        Ok(())
    }
}
