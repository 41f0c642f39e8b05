//! Objects that open nodes share through dma-bufs.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::os::fd::AsRawFd;

use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use cruller_gen::simulator::PCI_ID;
use libc::{EACCES, EBADF, EINVAL, ENOENT};
use memmap2::{MmapMut, MmapOptions};

use super::Expected::{Breaks, Passes, Stops};
use super::driver::*;

fn create(node: &Node, size: u64) -> u32 {
    node.call(GEM_CREATE, drm_i915_gem_create { size, ..Default::default() }).unwrap().handle
}

fn close(node: &Node, handle: u32) -> Result<(), i32> {
    node.call(GEM_CLOSE, drm_gem_close { handle, pad: 0 }).map(drop)
}

fn map(dma_buf: &Node, offset: u64, bytes: usize) -> Result<MmapMut, i32> {
    // SAFETY: the tests wait for the GPU before they look at what it writes.
    let map = unsafe { MmapOptions::new().offset(offset).len(bytes).map_mut(&dma_buf.0) };
    map.map_err(|error| error.raw_os_error().unwrap())
}

fn sync(dma_buf: &Node, flags: u32) -> Result<(), i32> {
    dma_buf.call(DMA_BUF_SYNC, dma_buf_sync { flags: flags.into() }).map(drop)
}

fn status(file: &File) -> libc::stat {
    let mut status = std::mem::MaybeUninit::uninit();
    // SAFETY: the call fills it in.
    unsafe {
        assert_eq!(libc::fstat(file.as_raw_fd(), status.as_mut_ptr()), 0);
        status.assume_init()
    }
}

scenario!(a_file_has_one_handle_for_an_object, Passes, || {
    let (node, other) = (Node::open(), Node::open());
    let capability = drm_get_cap { capability: DRM_CAP_PRIME.into(), value: 0 };
    assert_eq!(node.call(GET_CAP, capability).unwrap().value, 3);
    let handle = create(&node, 4096);
    let [first, second] = [0, DRM_CLOEXEC].map(|flags| node.export(handle, flags).unwrap().0);
    // SAFETY: it only reads a flag.
    let flags = |file: &File| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFD) };
    assert_eq!([flags(&first), flags(&second)], [0, libc::FD_CLOEXEC]);
    assert_eq!(status(&first).st_ino, status(&second).st_ino);
    assert_eq!(node.import(&first), Ok(handle));
    let imported = other.import(&first).unwrap();
    assert_eq!(other.import(&second.try_clone().unwrap()), Ok(imported));
    assert_eq!([(); 2].map(|()| close(&other, imported)), [Ok(()), Err(EINVAL)]);
    assert_eq!(create(&other, 4096), imported);
    assert_ne!(other.import(&first), Ok(imported));
});

scenario!(bad_exchanges_are_refused, Passes, || {
    let node = Node::open();
    let handle = create(&node, 4096);
    assert_eq!(node.export(handle + 1, 0).err(), Some(ENOENT));
    assert_eq!(node.export(handle, libc::O_WRONLY as u32).err(), Some(EINVAL));
    let page = MmapMut::map_anon(4096).unwrap();
    let user_ptr = page.as_ptr() as u64;
    let wrap = drm_i915_gem_userptr { user_ptr, user_size: 4096, ..Default::default() };
    assert_eq!(node.export(node.call(GEM_USERPTR, wrap).unwrap().handle, 0).err(), Some(EINVAL));

    let closed = node.export(handle, 0).unwrap().0.as_raw_fd();
    assert_eq!([closed, -1].map(|descriptor| node.import(&descriptor)), [Err(EBADF); 2]);
    assert_eq!(node.import(&tempfile::tempfile().unwrap()), Err(EINVAL));
    assert_eq!(node.import(&node.0), Err(EINVAL));
    let dma_buf = node.export(handle, 0).unwrap();
    assert_eq!([0, DMA_BUF_SYNC_END, 9].map(|flags| sync(&dma_buf, flags)), [Err(EINVAL); 3]);
});

scenario!(a_dma_buf_tells_its_size_and_maps_its_pages, Passes, || {
    let node = Node::open();
    let mut object = node.create(0, 8192);
    let mut dma_buf = node.export(object.entry.handle, DRM_RDWR).unwrap();
    let seeks = [SeekFrom::End(0), SeekFrom::Start(0), SeekFrom::Start(1), SeekFrom::End(-1)];
    assert_eq!(seeks.map(|to| dma_buf.0.seek(to).ok()), [Some(8192), Some(0), None, None]);
    assert_eq!(status(&dma_buf.0).st_size, 8192);
    object.map[4096] = 5;
    assert_eq!(map(&dma_buf, 4096, 4096).unwrap()[0], 5);
    assert_eq!(map(&dma_buf, 4096, 4097).err(), Some(EINVAL));
});

scenario!(the_first_export_decides_on_writing, Passes, || {
    let node = Node::open();
    let handle = create(&node, 4096);
    for flags in [0, DRM_RDWR] {
        assert_eq!(map(&node.export(handle, flags).unwrap(), 0, 4096).err(), Some(EACCES));
    }
});

scenario!(tiling_caching_and_the_aperture_belong_to_the_object on Glk, Passes, || {
    let (node, other) = (Node::open(), Node::open());
    let handle = create(&node, 8192);
    let dma_buf = node.export(handle, DRM_RDWR).unwrap();
    let imported = other.import(&dma_buf.0).unwrap();
    let (tiling_mode, caching) = (I915_TILING_Y, I915_CACHING_CACHED);
    let tiling = drm_i915_gem_set_tiling { handle, tiling_mode, stride: 256, swizzle_mode: 0 };
    node.call(GEM_SET_TILING, tiling).unwrap();
    node.call(GEM_SET_CACHING, drm_i915_gem_caching { handle, caching }).unwrap();
    let query = drm_i915_gem_get_tiling { handle: imported, ..Default::default() };
    assert_eq!(other.call(GEM_GET_TILING, query).unwrap().tiling_mode, tiling_mode);
    let query = drm_i915_gem_caching { handle: imported, caching: 0 };
    assert_eq!(other.call(GEM_GET_CACHING, query).unwrap().caching, caching);

    let pages = map(&dma_buf, 0, 8192).unwrap();
    node.map(handle, 0, 8192, I915_MMAP_OFFSET_GTT).map[256 + 128 + 17] = 1;
    sync(&dma_buf, DMA_BUF_SYNC_READ).unwrap();
    assert_eq!(pages[4096 + 512 + 16 + 1], 1);
});

fn objects_in_memory() -> usize {
    fs::read_to_string("/proc/self/maps").unwrap().matches("memfd:cruller-sim").count()
}

scenario!(an_object_lasts_as_long_as_a_descriptor_or_handle, Passes, || {
    let (node, other) = (Node::open(), Node::open());
    let churn = || (0..8).for_each(|_| close(&node, create(&node, 4096)).unwrap());
    let handle = create(&node, 4096);
    node.map(handle, 0, 4096, I915_MMAP_OFFSET_WB).map[0] = 5;
    let copy = node.export(handle, 0).unwrap().0.try_clone().unwrap();
    close(&node, handle).unwrap();
    churn();
    let imported = other.import(&copy).unwrap();
    drop(copy);
    churn();
    assert_eq!(other.map(imported, 0, 4096, I915_MMAP_OFFSET_WB).map[0], 5);
    assert_eq!(objects_in_memory(), 1);
    close(&other, imported).unwrap();
    assert_eq!(objects_in_memory(), 0);
});

scenario!(shared_objects_hold_no_descriptors, Passes, || {
    let (node, other) = (Node::open(), Node::open());
    let descriptors = || fs::read_dir("/proc/self/fd").unwrap().count();
    let before = descriptors();
    for _ in 0..3000 {
        let dma_buf = node.export(create(&node, 4096), 0).unwrap();
        other.import(&dma_buf.0).unwrap();
        let fence = dma_buf_export_sync_file { flags: DMA_BUF_SYNC_RW, fd: -1 };
        Node::adopt(dma_buf.call(DMA_BUF_EXPORT_SYNC_FILE, fence).unwrap().fd);
    }
    assert_eq!(descriptors(), before);
});

scenario!(gpus_do_not_share, [(PCI_ID, "0x1912,0x0412")], Stops("dma-buf of another GPU"), || {
    let (node, other) = (Node::open(), Node(File::open("/dev/dri/renderD129").unwrap()));
    let _ = other.import(&node.export(create(&node, 4096), 0).unwrap().0);
});

/// The GPU writes an object of another node, and the CPU reads it through its caches.
fn read_back(between: impl FnOnce(&Node)) {
    let node = Node::open();
    let dma_buf = node.export(create(&node, 4096), DRM_RDWR).unwrap();
    let pages = map(&dma_buf, 0, 4096).unwrap();
    let mut launch = writer().with(|it| it.vfe.max_threads_minus_one = 71);
    launch.data.entry.handle = launch.node.import(&dma_buf.0).unwrap();
    launch.data.entry.flags |= u64::from(EXEC_OBJECT_WRITE);
    launch.run(0);
    between(&dma_buf);
    assert_eq!(pages[0], 7);
}

scenario!(with_no_llc_a_mapping_needs_the_ioctl on Glk, Breaks("the CPU used an object"), || {
    read_back(|_| ())
});

scenario!(the_ioctl_drops_old_lines on Glk, Passes, || {
    read_back(|dma_buf| sync(dma_buf, DMA_BUF_SYNC_READ).unwrap())
});

scenario!(the_ioctl_ends_a_write on Glk, Breaks("the CPU wrote to an object"), || {
    let node = Node::open();
    let dma_buf = node.export(create(&node, 4096), DRM_RDWR).unwrap();
    let mut pages = map(&dma_buf, 0, 4096).unwrap();
    sync(&dma_buf, DMA_BUF_SYNC_WRITE).unwrap();
    pages[0] = 1;
    sync(&dma_buf, DMA_BUF_SYNC_WRITE | DMA_BUF_SYNC_END).unwrap();
    pages[0] = 2;
});
