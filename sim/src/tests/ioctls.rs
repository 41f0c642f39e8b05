use cruller_gen::command::{BatchBufferEnd, Comparison, SemaphoreWait, StoreDword};
use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use cruller_gen::simulator::INJECT;
use libc::{EFAULT, EINVAL, ENODEV, ENOENT, ENOSPC, ETIME};
use memmap2::MmapMut;

use super::Expected::{Passes, Stops};
use super::driver::*;

fn userptr(node: &Node, user_ptr: u64, user_size: u64, flags: u32) -> Result<u32, i32> {
    let arguments = drm_i915_gem_userptr { user_ptr, user_size, flags, handle: 0 };
    node.call(GEM_USERPTR, arguments).map(|arguments| arguments.handle)
}

scenario!(objects_start_as_zero_and_outlive_their_handles, Passes, || {
    let node = Node::open();
    let create = |size| node.call(GEM_CREATE, drm_i915_gem_create { size, ..Default::default() });
    assert_eq!(create(1).unwrap().size, PAGE_BYTES);
    assert_eq!(create(0).err(), Some(EINVAL));

    // More than the machine need have: only the page that is touched takes memory.
    let mut object = node.create(0, 1 << 38);
    object.put(4, &[7]);
    let close = drm_gem_close { handle: object.entry.handle, pad: 0 };
    assert!(node.call(GEM_CLOSE, close).is_ok());
    assert_eq!(node.call(GEM_CLOSE, close).err(), Some(EINVAL));
    assert_eq!(node.wait(&object, 0), Err(ENOENT));
    assert_eq!(object.dwords(2), [0, 7]);
});

scenario!(the_gpu_writes_to_a_userptr, Passes, || {
    let node = Node::open();
    let page = MmapMut::map_anon(4096).unwrap();
    let handle = userptr(&node, page.as_ptr() as u64, 4096, I915_USERPTR_PROBE).unwrap();
    let mut batch = node.create(HEAP, 4096);
    batch.put(
        0,
        &[packed(StoreDword { address: DATA + 4, value: 9 }), packed(BatchBufferEnd {})].concat(),
    );
    node.submit(&[pinned(handle, DATA), batch.entry], 0).unwrap();
    node.wait(&batch, -1).unwrap();
    assert_eq!(page[4], 9);
    drop(page);
    assert_eq!(node.submit(&[pinned(handle, DATA), batch.entry], 0), Err(EFAULT));
});

scenario!(bad_userptrs_are_refused, Passes, || {
    let node = Node::open();
    let page = MmapMut::map_anon(4096).unwrap().make_read_only().unwrap();
    let address = page.as_ptr() as u64;
    assert_eq!(userptr(&node, address + 64, 4096, 0), Err(EINVAL));
    assert_eq!(userptr(&node, address, 0, 0), Err(EINVAL));
    assert_eq!(userptr(&node, address, 4096, I915_USERPTR_UNSYNCHRONIZED), Err(ENODEV));
    assert_eq!(userptr(&node, 0, 4096, I915_USERPTR_PROBE), Err(EFAULT));

    let mut batch = node.create(HEAP, 4096);
    batch.put(0, &packed(BatchBufferEnd {}));
    let submit = |flags| {
        node.submit(&[pinned(userptr(&node, address, 4096, flags).unwrap(), DATA), batch.entry], 0)
    };
    assert_eq!(submit(0), Err(EFAULT));
    assert_eq!(submit(I915_USERPTR_READ_ONLY), Ok(()));
});

scenario!(bad_submissions_are_refused, Passes, || {
    let node = Node::open();
    let (data, batch) = (node.create(DATA, 8192).entry, node.create(HEAP, 4096).entry);
    let at = |offset| drm_i915_gem_exec_object2 { offset, ..data };
    let flagged = |entry, flags: u32| drm_i915_gem_exec_object2 { flags: flags.into(), ..entry };
    for (list, errno) in [
        ([at(DATA), batch], EINVAL),
        ([at(64), batch], EINVAL),
        ([at(HEAP - 4096), batch], ENOSPC),
        ([batch, batch], EINVAL),
        ([pinned(99, DATA), batch], ENOENT),
        ([flagged(data, EXEC_OBJECT_PINNED), batch], EINVAL),
        ([data, flagged(batch, EXEC_OBJECT_PINNED | EXEC_OBJECT_WRITE)], EINVAL),
    ] {
        assert_eq!(node.submit(&list, 0), Err(errno));
    }
    assert_eq!(node.submit(&[], 0), Err(EINVAL));
    assert_eq!(node.submit(&[batch], I915_EXEC_VEBOX + 1), Err(EINVAL));
    assert_eq!(node.submit(&[batch], I915_EXEC_SECURE), Err(libc::EPERM));
});

scenario!(gen11_has_no_secure_batches on Icl, Passes, || {
    let node = Node::open();
    assert_eq!(node.submit(&[node.create(HEAP, 4096).entry], I915_EXEC_SECURE), Err(ENODEV));
});

scenario!(a_mapping_through_the_node_cannot_be_pinned, Passes, || {
    let node = Node::open();
    let object = node.create_mapped(0, 4096, I915_MMAP_OFFSET_WB);
    let address = object.map.as_ptr() as u64;
    assert_eq!(userptr(&node, address, 4096, I915_USERPTR_PROBE), Err(EFAULT));
    let handle = userptr(&node, address, 4096, 0).unwrap();
    assert_eq!(node.set_domain(handle, I915_GEM_DOMAIN_CPU, 0), Err(EFAULT));

    let legacy =
        drm_i915_gem_mmap { handle: object.entry.handle, size: 4096, ..Default::default() };
    drop(object);
    let address = node.call(GEM_MMAP, legacy).unwrap().addr_ptr;
    assert!(userptr(&node, address, 4096, I915_USERPTR_PROBE).is_ok());
});

scenario!(
    an_old_kernel_pins_only_for_a_new_domain,
    [(INJECT, "refuse:userptr-probe")],
    Passes,
    || {
        let node = Node::open();
        assert_eq!(node.parameter(I915_PARAM_HAS_USERPTR_PROBE), Err(EINVAL));
        assert_eq!(userptr(&node, 0, 4096, I915_USERPTR_PROBE), Err(EINVAL));
        let handle = userptr(&node, 0, 4096, 0).unwrap();
        assert_eq!(node.set_domain(handle, I915_GEM_DOMAIN_CPU, 0), Ok(()));
        assert_eq!(node.set_domain(handle, I915_GEM_DOMAIN_GTT, 0), Err(EFAULT));
        assert_eq!(
            node.set_domain(handle, I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_WC, 0),
            Err(EFAULT)
        );
    }
);

scenario!(only_the_gpus_domains_are_refused, Passes, || {
    let node = Node::open();
    let handle = node.create(0, 4096).entry.handle;
    assert_eq!(node.set_domain(handle, I915_GEM_DOMAIN_RENDER, 0), Err(EINVAL));
    assert_eq!(node.set_domain(handle, 1 << 20, 0), Ok(()));
});

scenario!(a_render_node_has_no_global_names, Passes, || {
    let mut flink = GEM_CLOSE;
    flink.request += 1;
    assert_eq!(Node::open().call(flink, Default::default()).err(), Some(libc::EACCES));
});

scenario!(a_wait_for_no_sync_object_succeeds, Passes, || {
    let wait =
        |flags| Node::open().call(SYNCOBJ_WAIT, drm_syncobj_wait { flags, ..Default::default() });
    assert_eq!([0, 1 << 3, 1 << 4].map(|flags| wait(flags).err()), [None, None, Some(EINVAL)]);
});

scenario!(parameters_are_those_of_i915 on Chv, Passes, || {
    let node = Node::open();
    assert_eq!(node.parameter(I915_PARAM_NUM_FENCES_AVAIL), Ok(16));
    assert_eq!(node.parameter(I915_PARAM_HAS_GPU_RESET), Ok(2));
    assert_eq!(node.parameter(I915_PARAM_HAS_SECURE_BATCHES), Ok(0));
    assert_eq!(node.parameter(I915_PARAM_HAS_EXEC_CONSTANTS), Err(ENODEV));
    assert_eq!(node.parameter(I915_PARAM_HUC_STATUS), Err(ENODEV));
});

scenario!(a_batch_runs_while_the_application_does, Passes, || {
    let wait =
        SemaphoreWait { comparison: Comparison::Equal, polling: true, value: 1, address: DATA };
    let mut launch = Launch::new([]).then(wait);
    launch.submit();
    let Launch { node, mut data, .. } = launch;
    let query = drm_i915_gem_busy { handle: data.entry.handle, busy: 0 };
    assert_eq!(node.wait(&data, 1_000_000), Err(ETIME));
    assert_eq!(node.call(GEM_BUSY, query).unwrap().busy, 1 << 16);
    data.put(0, &[1]);
    assert_eq!(node.wait(&data, -1), Ok(()));
    assert_eq!(node.call(GEM_BUSY, query).unwrap().busy, 0);
});

scenario!(an_unknown_ioctl_is_named, Stops("not simulated: i915 ioctl 0x36"), || {
    let mut perf_open = GEM_PWRITE;
    perf_open.request += u64::from(DRM_I915_PERF_OPEN - DRM_I915_GEM_PWRITE);
    let _ = Node::open().call(perf_open, Default::default());
});

scenario!(a_fence_is_not_ignored, Stops("I915_EXEC_FENCE_SUBMIT"), || {
    let node = Node::open();
    let _ = node.submit(&[node.create(HEAP, 4096).entry], I915_EXEC_FENCE_SUBMIT);
});
