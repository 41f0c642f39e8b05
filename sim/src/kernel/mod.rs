//! What i915 does with an open render node. The checks and their errors follow Linux 6.12's.

mod aperture;
mod context;
pub mod descriptors;
mod dma_buf;
mod engines;
mod execbuffer;
mod gem;
mod inject;
mod mappings;
mod object;
mod parser;
mod poll;
mod prime;
mod query;
mod relocation;
mod reservation;
mod sync;
mod tiling;
mod user;
mod vm;

use std::ffi::c_int;
use std::io;
use std::sync::{Mutex, MutexGuard};

use cruller_gen::i915::{DRM_COMMAND_BASE, ioctl};
use rustc_hash::FxHashMap;

pub use dma_buf::DmaBuf;
pub use mappings::{MapCall, before_unmapping};
pub use object::{Object, memory_file};
pub use poll::{poll, polls_a_fence};
pub use query::REVISION;
pub use sync::sync_file_ioctl;

use crate::config::Config;
use crate::error::Error;
use crate::gpu::{Engine, Fence};

/// Those for bus ids, authentication, versions, global names and client options (`drm_ioctl_permit`).
const NOT_FOR_RENDER_NODES: [u32; 8] = [0x01, 0x02, 0x05, 0x07, 0x0a, 0x0b, 0x0d, 0x11];

/// Why a call did not succeed.
#[derive(Debug)]
pub enum Refusal {
    /// The real kernel would fail in this way.
    Errno(c_int),
    /// The simulator cannot tell what the real kernel would do.
    Stop(Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Errno(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Stop(error)
    }
}

type Reply<T = ()> = Result<T, Refusal>;

fn require(condition: bool, errno: c_int) -> Reply {
    if condition { Ok(()) } else { Err(Refusal::Errno(errno)) }
}

fn unsupported<T>(what: impl Into<String>) -> Reply<T> {
    Err(Refusal::Stop(Error::Unsupported(what.into())))
}

/// Things that a client names by number. The lowest free number is used first, as in the kernel.
struct Handles<T>(Vec<Option<T>>);

impl<T> Handles<T> {
    /// `zero` is what 0 names.
    fn new(zero: Option<T>) -> Self {
        Self(vec![zero])
    }

    fn insert(&mut self, item: T) -> u32 {
        let free = (1..self.0.len()).find(|&index| self.0[index].is_none());
        let index = free.unwrap_or(self.0.len());
        self.0.resize_with(self.0.len().max(index + 1), || None);
        self.0[index] = Some(item);
        index as u32
    }

    fn slot(&mut self, handle: u32) -> Reply<&mut Option<T>> {
        self.0.get_mut(handle as usize).ok_or(Refusal::Errno(libc::ENOENT))
    }

    fn get(&mut self, handle: u32) -> Reply<&mut T> {
        self.slot(handle)?.as_mut().ok_or(Refusal::Errno(libc::ENOENT))
    }

    fn remove(&mut self, handle: u32) -> Reply<T> {
        self.slot(handle)?.take().ok_or(Refusal::Errno(libc::ENOENT))
    }

    fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }
}

struct State {
    objects: Handles<gem::Handle>,
    /// Those that were exported or imported, by their objects' identities.
    shared_handles: FxHashMap<usize, u32>,
    /// Where the next object's mmap offset lies.
    next_map_offset: u64,
    contexts: Handles<context::Context>,
    vms: Handles<vm::SharedVm>,
    /// The last fence that each sync object was given, if any.
    sync_objects: Handles<Option<Fence>>,
}

/// One open render node.
pub struct File {
    pub config: Config,
    engine: Engine,
    /// Held while waiting for the GPU only by an execbuffer that must patch a busy object.
    state: Mutex<State>,
}

impl File {
    pub fn new(config: Config) -> Self {
        let state = State {
            objects: Handles::new(None),
            shared_handles: FxHashMap::default(),
            next_map_offset: 1 << 32,
            contexts: Handles::new(Some(context::Context::new())),
            vms: Handles::new(None),
            sync_objects: Handles::new(None),
        };
        Self { engine: Engine::new(config.clone()), config, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// # Safety
    /// `argument`, and every pointer that it leads to, is null or valid as the ioctl requires.
    pub unsafe fn ioctl(&self, request: u32, argument: u64) -> Reply {
        // SAFETY: the caller's contract.
        unsafe { inject::before(&self.config, request, argument) }?;
        macro_rules! dispatch {
            ($($ioctl:ident => $handler:ident,)+) => {$(
                if request as u8 == ioctl::$ioctl.number() {
                    // SAFETY: the caller's contract, which the handlers rely on too.
                    return unsafe {
                        user::call(ioctl::$ioctl, request, argument, |args| self.$handler(args))
                    };
                }
            )+};
        }
        dispatch! {
            GEM_EXECBUFFER2_WR => execbuffer,
            GEM_WAIT => wait,
            GEM_BUSY => busy,
            GEM_CREATE => create,
            GEM_CREATE_EXT => create_extended,
            GEM_USERPTR => userptr,
            GEM_CLOSE => close,
            GEM_MMAP => map_legacy,
            GEM_MMAP_OFFSET => map_offset,
            GEM_SET_DOMAIN => set_domain,
            GEM_SET_CACHING => set_caching,
            GEM_GET_CACHING => get_caching,
            GEM_SET_TILING => set_tiling,
            GEM_GET_TILING => get_tiling,
            GEM_PREAD => read,
            GEM_PWRITE => write,
            GEM_SW_FINISH => finish_writing,
            GEM_MADVISE => advise,
            SYNCOBJ_CREATE => create_sync_object,
            SYNCOBJ_DESTROY => destroy_sync_object,
            SYNCOBJ_WAIT => wait_for_sync_objects,
            SYNCOBJ_TIMELINE_WAIT => wait_for_points,
            SYNCOBJ_RESET => reset_sync_objects,
            SYNCOBJ_SIGNAL => signal_sync_objects,
            SYNCOBJ_HANDLE_TO_FD => export_sync_object,
            SYNCOBJ_FD_TO_HANDLE => import_sync_object,
            PRIME_HANDLE_TO_FD => export,
            PRIME_FD_TO_HANDLE => import,
            GET_CAP => capability,
            GEM_CONTEXT_CREATE_EXT => create_context,
            GEM_CONTEXT_DESTROY => destroy_context,
            GEM_CONTEXT_GETPARAM => get_context_parameter,
            GEM_CONTEXT_SETPARAM => set_context_parameter,
            GET_RESET_STATS => reset_stats,
            GEM_VM_CREATE => create_vm,
            GEM_VM_DESTROY => destroy_vm,
            VERSION => version,
            GETPARAM => get_parameter,
            QUERY => query,
            GEM_GET_APERTURE => aperture,
            REG_READ => read_register,
        }
        match u32::from(request as u8) {
            number @ DRM_COMMAND_BASE..0xa0 => {
                unsupported(format!("i915 ioctl {:#04x}", number - DRM_COMMAND_BASE))
            }
            number if NOT_FOR_RENDER_NODES.contains(&number) => Err(Refusal::Errno(libc::EACCES)),
            number => unsupported(format!("DRM ioctl {number:#04x}")),
        }
    }
}
