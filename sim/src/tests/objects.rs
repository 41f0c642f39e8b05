//! Tiling, caching, copying and sync objects.

use cruller_gen::command::{BatchBufferEnd, Comparison, SemaphoreWait};
use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use libc::{EINVAL, ETIME};
use memmap2::MmapOptions;

use super::Expected::Passes;
use super::driver::*;

fn caching(node: &Node, handle: u32) -> u32 {
    node.call(GEM_GET_CACHING, drm_i915_gem_caching { handle, caching: 9 }).unwrap().caching
}

scenario!(objects_are_cached_with_a_shared_cache, Passes, || {
    let node = Node::open();
    assert_eq!(caching(&node, node.create(0, 4096).entry.handle), I915_CACHING_CACHED);
});

scenario!(without_one_they_must_ask_for_snooping on Bxt, Passes, || {
    let node = Node::open();
    let mut has_llc = 1;
    let query = drm_i915_getparam { param: I915_PARAM_HAS_LLC as i32, value: &raw mut has_llc };
    node.call(GETPARAM, query).unwrap();
    let handle = node.create(0, 4096).entry.handle;
    assert_eq!((has_llc, caching(&node, handle)), (0, I915_CACHING_NONE));
    let snoop = drm_i915_gem_caching { handle, caching: I915_CACHING_CACHED };
    node.call(GEM_SET_CACHING, snoop).unwrap();
    assert_eq!(caching(&node, handle), I915_CACHING_CACHED);
});

scenario!(the_aperture_shows_a_tiled_object_as_linear, Passes, || {
    let node = Node::open();
    let mut object = node.create(0, 8192);
    let handle = object.entry.handle;
    let tile = |stride| {
        let tiling_mode = I915_TILING_Y;
        node.call(
            GEM_SET_TILING,
            drm_i915_gem_set_tiling { handle, tiling_mode, stride, swizzle_mode: 0 },
        )
    };
    assert_eq!(tile(100).err(), Some(EINVAL));
    tile(256).unwrap();
    let map = drm_i915_gem_mmap_offset { handle, ..Default::default() };
    let offset = node.call(GEM_MMAP_OFFSET, map).unwrap().offset;
    // SAFETY: nothing else runs.
    let mut view = unsafe { MmapOptions::new().offset(offset).len(8192).map_mut(&node.0) }.unwrap();
    view[256 + 128 + 17] = 1;
    object.map[16 * 3] = 2;
    node.wait(&object, -1).unwrap();
    assert_eq!((object.map[4096 + 512 + 16 + 1], view[256 * 3]), (1, 2));
});

scenario!(the_kernel_copies_to_and_from_objects, Passes, || {
    let node = Node::open();
    let (handle, sent, mut got) = (node.create(0, 4096).entry.handle, [1u8, 2], [9u8; 3]);
    let data_ptr = sent.as_ptr() as u64;
    let write = |offset| {
        node.call(GEM_PWRITE, drm_i915_gem_pwrite { handle, pad: 0, offset, size: 2, data_ptr })
    };
    assert_eq!(write(4095).err(), Some(EINVAL));
    write(8).unwrap();
    let data_ptr = got.as_mut_ptr() as u64;
    node.call(GEM_PREAD, drm_i915_gem_pread { handle, pad: 0, offset: 7, size: 3, data_ptr })
        .unwrap();
    assert_eq!(got, [0, 1, 2]);
});

scenario!(a_sync_object_follows_its_batch, Passes, || {
    let node = Node::open();
    let handle = node.call(SYNCOBJ_CREATE, Default::default()).unwrap().handle;
    let wait = |flags, timeout_nsec| {
        let handles = &raw const handle as u64;
        let wait = drm_syncobj_wait {
            handles,
            count_handles: 1,
            flags,
            timeout_nsec,
            ..Default::default()
        };
        node.call(SYNCOBJ_WAIT, wait).err()
    };
    let wait_for_fence = || {
        let (handles, flags) = (&raw const handle as u64, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
        let wait =
            drm_syncobj_timeline_wait { handles, count_handles: 1, flags, ..Default::default() };
        node.call(SYNCOBJ_TIMELINE_WAIT, wait).err()
    };
    assert_eq!((wait(0, 0), wait_for_fence()), (Some(EINVAL), Some(ETIME)));
    assert_eq!(wait(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT, 0), Some(ETIME));

    let mut batch = node.create(HEAP, 4096);
    let address = HEAP + 64;
    let block = SemaphoreWait { comparison: Comparison::Equal, polling: true, value: 1, address };
    batch.put(0, &[packed(block), packed(BatchBufferEnd {})].concat());
    let fence = drm_i915_gem_exec_fence { handle, flags: I915_EXEC_FENCE_SIGNAL };
    let arguments = drm_i915_gem_execbuffer2 {
        buffers_ptr: &raw const batch.entry as u64,
        buffer_count: 1,
        cliprects_ptr: &raw const fence as u64,
        num_cliprects: 1,
        flags: I915_EXEC_FENCE_ARRAY.into(),
        ..Default::default()
    };
    node.call(GEM_EXECBUFFER2, arguments).unwrap();
    assert_eq!((wait(0, 0), wait_for_fence()), (Some(ETIME), None));
    batch.put(64, &[1]);
    assert_eq!(wait(0, i64::MAX), None);
});
