//! Catching a thread that reads what another wrote to memory before a barrier, with no fence.
//!
//! A barrier orders no messages. Mesa (the barrier intrinsics in `brw_fs_nir.cpp`) and Intel's
//! compiler both send a fence before it.

use cruller_gen::chip::Generation;
use cruller_gen::isa::message::{Access, LOCAL_MEMORY, Message};

use super::SharedFunctions;
use super::log::Cache;
use crate::error::Result;
use crate::eu::Request;
use crate::gpu::dispatch::Dispatch;
use crate::rules::ByteSet;

/// What one thread has written since its last fence.
#[derive(Default)]
struct Unfenced {
    since_barrier: ByteSet,
    before_barrier: ByteSet,
}

/// What strict mode knows of the writes of one group that has a barrier.
#[derive(Default)]
pub struct Fences {
    threads: Vec<Unfenced>,
    /// All that has been in any thread's `before_barrier`.
    doubtful: ByteSet,
}

impl Fences {
    pub fn start_group(&mut self, dispatch: &Dispatch) {
        // Applications break the rule by themselves, with a barrier for local memory only.
        if dispatch.config.strict && !dispatch.config.excuses && dispatch.descriptor.barrier {
            let threads = (0..dispatch.group_threads).map(|_| Unfenced::default()).collect();
            *self = Self { threads, doubtful: ByteSet::default() };
        }
    }

    pub fn pass_barrier(&mut self) {
        for thread in self.threads.iter_mut().filter(|it| !it.since_barrier.is_empty()) {
            let written = std::mem::take(&mut thread.since_barrier);
            thread.before_barrier.add(&written);
            self.doubtful.add(&written);
        }
    }

    #[inline]
    pub fn has_doubts(&self) -> bool {
        !self.doubtful.is_empty()
    }
}

impl SharedFunctions<'_> {
    /// Follows a message that has been served.
    pub(super) fn check_fences(&mut self, request: &Request) -> Result<()> {
        let (config, sender) = (self.dispatch.config, self.sender.index as usize);
        let Fences { threads, doubtful } = &mut self.fences;
        if threads.is_empty() {
            return Ok(());
        }
        let is_atomic = match request.message {
            // Mesa waits for a fence only from Gen11.
            Message::Fence { surface, commit, .. } => {
                if surface != LOCAL_MEMORY && (commit || config.generation() < Generation::Gen11) {
                    threads[sender] = Unfenced::default();
                }
                return Ok(());
            }
            Message::Scratch { .. } => return Ok(()),
            message => matches!(message, Message::Atomic { .. } | Message::TypedAtomic { .. }),
        };
        for touch in self.log.touches.iter().filter(|touch| touch.cache == Cache::Data) {
            let (address, bytes) = (touch.address, touch.bytes.into());
            if touch.access == Access::Write && !is_atomic {
                threads[sender].since_barrier.insert(address, bytes);
            } else if doubtful.overlaps(address, bytes) {
                let wrote = |&it: &usize| threads[it].before_barrier.overlaps(address, bytes);
                let writer = (0..threads.len()).filter(|&it| it != sender).find(wrote);
                config.rule(writer.is_none(), || {
                    let writer = writer.unwrap_or_default();
                    format!(
                        "thread {writer} wrote {address:#x}, and sent no fence before the barrier"
                    )
                })?;
            }
        }
        Ok(())
    }
}
