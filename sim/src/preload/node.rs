//! Open render nodes. Each is an empty memfd, known by its inode, so `dup` and `fcntl` just work.

use std::ffi::{c_int, c_ulong, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use cruller_gen::i915::{DMA_BUF_BASE, DRM_IOCTL_BASE, SYNC_IOC_MAGIC};
use once_cell::race::OnceBox;

use super::fail;
use crate::config::Config;
use crate::error::{Error, stop, without_unwinding};
use crate::kernel::descriptors::{self, Described};
use crate::kernel::{self, DmaBuf, File, MapCall, Refusal, sync_file_ioctl};

type Inode = (libc::dev_t, libc::ino_t);

struct Opened {
    inode: Inode,
    file: Arc<File>,
    next: OnceBox<Opened>,
}

/// Oldest first. It has no lock, which a forked child could find held for ever.
static OPENED: OnceBox<Opened> = OnceBox::new();

pub fn status(descriptor: c_int) -> Option<libc::stat> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: the call fills `status` if it succeeds. It goes past libc, whose `fstat` we replace.
    unsafe {
        (libc::syscall(libc::SYS_fstat, descriptor, status.as_mut_ptr()) == 0)
            .then(|| status.assume_init())
    }
}

/// Makes a new memfd stand for the render node.
pub fn adopt(memfd: &std::fs::File, config: &Config) {
    let status = status(memfd.as_raw_fd()).expect("the memfd is open");
    let file = Arc::new(File::new(config.clone()));
    let mut new =
        Box::new(Opened { inode: (status.st_dev, status.st_ino), file, next: OnceBox::new() });
    let mut link = &OPENED;
    while let Err(refused) = link.set(new) {
        (link, new) = (&link.get().expect("it was taken").next, refused);
    }
}

pub fn file(descriptor: c_int) -> Option<Arc<File>> {
    if descriptor < 0 || OPENED.get().is_none() {
        return None;
    }
    let status = status(descriptor).filter(|status| status.st_nlink == 0 && status.st_size == 0)?;
    let all = std::iter::successors(OPENED.get(), |opened| opened.next.get());
    let newest = all.filter(|opened| opened.inode == (status.st_dev, status.st_ino)).last()?;
    Some(newest.file.clone())
}

pub fn dma_buf(descriptor: c_int) -> Option<DmaBuf> {
    match descriptors::is_in_use().then(|| descriptors::find(descriptor))?? {
        Ok(Described::DmaBuf(dma_buf)) => Some(dma_buf),
        _ => None,
    }
}

pub fn refuse<T>(refusal: Refusal, failure: T) -> T {
    match refusal {
        Refusal::Errno(errno) => fail(errno, failure),
        Refusal::Stop(error) => stop(&error),
    }
}

hook!([ioctl] (descriptor: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let result = match (request >> 8) as u8 {
        DRM_IOCTL_BASE => file(descriptor)?.ioctl(request as u32, argument as u64),
        SYNC_IOC_MAGIC | DMA_BUF_BASE => descriptors::find(descriptor)?.and_then(|it| match it {
            Described::SyncFile(it) => sync_file_ioctl(&it.fence, request as u32, argument as u64),
            Described::DmaBuf(it) => it.ioctl(request as u32, argument as u64),
        }),
        _ => return None,
    };
    Some(result.map_or_else(|refusal| refuse(refusal, -1), |()| 0))
});

fn before_unmapping(address: *mut c_void, bytes: usize) {
    if OPENED.get().is_some()
        && let Err(error) =
            kernel::before_unmapping(address.addr()..address.addr().saturating_add(bytes))
    {
        stop(&Error::at("before munmap".into(), error));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(address: *mut c_void, bytes: usize) -> c_int {
    without_unwinding(|| before_unmapping(address, bytes));
    // SAFETY: the caller keeps `munmap`'s contract.
    unsafe { libc::syscall(libc::SYS_munmap, address, bytes) as c_int }
}

/// Allocators call this before `dlsym` can run, so other mappings go straight to the kernel.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    address: *mut c_void,
    bytes: usize,
    protection: c_int,
    flags: c_int,
    descriptor: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    // SAFETY: the caller keeps `mmap`'s contract.
    without_unwinding(|| unsafe {
        if flags & libc::MAP_FIXED != 0 {
            before_unmapping(address, bytes);
        }
        let call = MapCall { address, bytes, protection, flags, offset: offset as u64 };
        let map = || match file(descriptor) {
            Some(file) => Some(file.map(call)),
            None => Some(dma_buf(descriptor)?.map(call)),
        };
        match (flags & libc::MAP_ANONYMOUS == 0).then(map).flatten() {
            Some(reply) => reply.unwrap_or_else(|refusal| refuse(refusal, libc::MAP_FAILED)),
            None => {
                let [protection, flags, descriptor] =
                    [protection, flags, descriptor].map(i64::from);
                libc::syscall(libc::SYS_mmap, address, bytes, protection, flags, descriptor, offset)
                    as *mut c_void
            }
        }
    })
}

hook!([mmap64] (address: *mut c_void, bytes: usize, protection: c_int, flags: c_int, descriptor: c_int, offset: i64) -> *mut c_void {
    Some(mmap(address, bytes, protection, flags, descriptor, offset))
});
