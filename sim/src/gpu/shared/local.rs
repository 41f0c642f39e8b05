//! What Haswell and Gen11 ask of a kernel that uses local memory.

use cruller_gen::chip::Generation;
use cruller_gen::isa::message::{Access, LOCAL_MEMORY, Message, Space};
use cruller_gen::state::LocalSize;

use super::SharedFunctions;
use super::log::space;
use crate::error::Result;
use crate::eu::Request;
use crate::gpu::dispatch::Dispatch;

const BLOCK_BYTES: u32 = 4096;

/// Which 4 KiB block a group's local memory starts at, for r0.0 on Gen7 (IVB PRM volume 2 part 2,
/// 1.5.1.10.2). It is never the first if another will do, since a kernel that forgets it gets that.
pub fn local_block(dispatch: &Dispatch, ordinal: u64) -> u32 {
    let bytes = dispatch.local_bytes;
    if dispatch.config.generation() >= Generation::Gen8
        || bytes.is_multiple_of(LocalSize::MAX_BYTES)
    {
        return 0;
    }
    let others = LocalSize::MAX_BYTES / bytes - 1;
    (1 + (ordinal % u64::from(others)) as u32) * bytes / BLOCK_BYTES
}

/// The last plain write to a dword.
#[derive(Clone, Copy)]
struct Written {
    thread: u32,
    /// How many fences that thread had sent, and how many barriers the group had passed.
    fences: u32,
    barriers: u32,
}

/// What strict mode knows of one group's local memory.
#[derive(Default)]
pub struct Visibility {
    dwords: Vec<Option<Written>>,
    /// For each thread.
    fences: Vec<u32>,
    pub barriers: u32,
}

impl Visibility {
    pub fn new(dispatch: &Dispatch) -> Self {
        if !dispatch.config.strict || dispatch.config.generation() < Generation::Gen11 {
            return Self::default();
        }
        let dwords = vec![None; dispatch.local_bytes as usize / 4];
        Self { dwords, fences: vec![0; dispatch.group_threads as usize], barriers: 0 }
    }

    pub fn forget(&mut self) {
        self.dwords.fill(None);
    }

    pub fn is_tracked(&self) -> bool {
        !self.dwords.is_empty()
    }
}

impl SharedFunctions<'_> {
    /// Follows a message that has been served.
    pub(super) fn check_local_memory(&mut self, request: &Request) -> Result<()> {
        let (config, thread) = (self.dispatch.config, self.sender.index);
        if let Message::Fence { surface, commit, .. } = request.message {
            // Source: `brw_set_memory_fence_message` in Mesa.
            let is_local = surface == LOCAL_MEMORY && config.generation() >= Generation::Gen11;
            if is_local && commit && self.visibility.is_tracked() {
                self.visibility.fences[thread as usize] += 1;
            }
            return config.rule(is_local || surface == 0, || {
                format!("a fence cannot name surface {surface} on {:?}", config.generation())
            });
        }
        if space(request.message) != Some(Space::Surface(LOCAL_MEMORY)) {
            return Ok(());
        }
        // Sources: `run_cs` in Mesa's `elk_fs.cpp`, and Beignet's `gen75_context.cpp`.
        let is_own = u32::from(request.local_block) == self.sender.local_block;
        config.rule(is_own || config.generation() != Generation::Gen75, || {
            "sr0.1 does not hold r0.0's index into local memory, so this reaches another group's".into()
        })?;
        if !self.visibility.is_tracked() {
            return Ok(());
        }
        // From Gen11 local memory is outside the L3 cache, and an ordinary fence does not cover it
        // (the barrier intrinsics in Mesa's `brw_fs_nir.cpp`).
        let Visibility { dwords, fences, barriers } = &mut self.visibility;
        let is_atomic = matches!(request.message, Message::Atomic { .. });
        let now = Written { thread, fences: fences[thread as usize], barriers: *barriers };
        for touch in &self.log.touches {
            let end = (touch.address + u64::from(touch.bytes)).div_ceil(4);
            for last in &mut dwords[touch.address as usize / 4..end as usize] {
                if touch.access == Access::Write && !is_atomic {
                    *last = Some(now);
                } else if let Some(last) = last.filter(|last| last.thread != thread) {
                    let is_fenced = fences[last.thread as usize] != last.fences;
                    config.rule(is_fenced || last.barriers == *barriers, || {
                        format!(
                            "thread {} wrote offset {:#x} of local memory, and sent no local fence before the barrier",
                            last.thread, touch.address
                        )
                    })?;
                }
            }
        }
        Ok(())
    }
}
