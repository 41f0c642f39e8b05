//! Objects whose addresses the kernel chooses.

use cruller_gen::i915::ioctl::GEM_EXECBUFFER2;
use cruller_gen::i915::*;
use libc::{EINVAL, ENOENT, ENOSPC};

use super::Expected::{Breaks, Passes};
use super::driver::*;

/// A Gen7 batch that stores a value in the data object's second dword.
struct Store {
    node: Node,
    data: Object,
    batch: Object,
    relocation: Option<drm_i915_gem_relocation_entry>,
}

impl Store {
    fn new() -> Self {
        let node = Node::open();
        let [mut data, mut batch] = [0; 2].map(|_| node.create(0, 4096));
        (data.entry.flags, batch.entry.flags) = (0, 0);
        batch.put(0, &[0x1000_0002, 0, 0, 0, 0x0500_0000]);
        let relocation = drm_i915_gem_relocation_entry {
            target_handle: data.entry.handle,
            delta: 4,
            offset: 8,
            write_domain: I915_GEM_DOMAIN_RENDER,
            ..Default::default()
        };
        Self { node, data, batch, relocation: Some(relocation) }
    }

    fn run(&mut self, value: u32, flags: u32) -> Result<u32, i32> {
        self.batch.put(12, &[value]);
        let relocations = self.relocation.as_mut_slice();
        self.batch.entry.relocation_count = relocations.len() as u32;
        self.batch.entry.relocs_ptr = relocations.as_mut_ptr() as u64;
        let mut list = [self.data.entry, self.batch.entry];
        let arguments = drm_i915_gem_execbuffer2 {
            buffers_ptr: list.as_mut_ptr() as u64,
            buffer_count: 2,
            batch_len: 24,
            flags: flags.into(),
            ..Default::default()
        };
        self.node.call(GEM_EXECBUFFER2, arguments)?;
        [self.data.entry, self.batch.entry] = list;
        self.node.wait(&self.batch, -1)?;
        Ok(self.data.dwords(2)[1])
    }
}

scenario!(relocations_follow_their_targets on Hsw, Passes, || {
    let mut store = Store::new();
    for (value, flags) in [(1, 0), (2, I915_EXEC_NO_RELOC)] {
        assert_eq!(store.run(value, flags), Ok(value));
        assert_eq!(store.relocation.unwrap().presumed_offset, store.data.entry.offset);
    }
    store.relocation.as_mut().unwrap().target_handle = 0;
    assert_eq!(store.run(3, I915_EXEC_HANDLE_LUT), Ok(3));
});

scenario!(an_idle_object_moves on Ivb, Breaks("no object is at"), || {
    let mut store = Store::new();
    store.run(1, 0).unwrap();
    store.relocation = None;
    assert_eq!(store.run(2, 0), Ok(2));
});

scenario!(bad_relocations_are_refused on Byt, Passes, || {
    let refusal = |spoil: fn(&mut drm_i915_gem_relocation_entry)| {
        let mut store = Store::new();
        spoil(store.relocation.as_mut().unwrap());
        store.run(1, 0).err()
    };
    assert_eq!(refusal(|it| it.target_handle = 9), Some(ENOENT));
    assert_eq!(refusal(|it| it.offset = 4096), Some(EINVAL));
    assert_eq!(refusal(|it| it.offset = 6), Some(EINVAL));
    assert_eq!(refusal(|it| it.write_domain |= I915_GEM_DOMAIN_SAMPLER), Some(EINVAL));
    assert_eq!(refusal(|it| it.read_domains = I915_GEM_DOMAIN_CPU), Some(EINVAL));
});

// The first object leaves the batch in the middle of the space, with no room on either side.
scenario!(a_batchs_own_objects_make_room_for_a_large_one on Ivb, Passes, || {
    let mut store = Store::new();
    for (value, bytes) in [(1, 1 << 30), (2, 3 << 29)] {
        store.data = store.node.create(0, bytes);
        store.data.entry.flags = 0;
        store.relocation.as_mut().unwrap().target_handle = store.data.entry.handle;
        assert_eq!(store.run(value, 0), Ok(value));
    }
});

scenario!(gen7_has_two_gibibytes_less_a_page on Hsw, Passes, || {
    let node = Node::open();
    assert_eq!(node.submit(&[node.create(0, 4096).entry], 0), Err(ENOSPC));
    assert_eq!(node.submit(&[node.create(1 << 31, 4096).entry], 0), Err(EINVAL));
    let mut store = Store::new();
    store.data = store.node.create(0, 1 << 31);
    store.data.entry.flags = 0;
    assert_eq!(store.run(1, 0), Err(ENOSPC));
});
