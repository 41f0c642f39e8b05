//! Rules for single commands that flush or divide the chip's caches.

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::command::{PipeControl, PostSync, VfeState};
use cruller_gen::state::L3Control;

use crate::config::Config;
use crate::error::Result;

/// What every part's URB holds, in registers, beside local memory (IVB PRM volume 4 part 2, 2.1).
const URB_REGISTERS: u32 = 2048;
/// The URB's room for interface descriptors (IVB PRM volume 2 part 2, MEDIA_VFE_STATE).
const DESCRIPTOR_REGISTERS: u32 = 32;
/// The least in any validated partition.
const LEAST_URB_WAYS: u32 = 16;

/// Counts a batch's PIPE_CONTROLs. The rules are the manuals', quoted in Mesa's `crocus_state.c`.
#[derive(Default)]
pub struct PipeControls {
    since_stall: u32,
}

impl PipeControls {
    pub fn check(&mut self, config: &Config, control: &PipeControl) -> Result<()> {
        let generation = config.generation();
        let works = control.render_target_cache_flush
            || control.depth_cache_flush
            || control.data_cache_flush
            || control.stall_at_pixel_scoreboard
            || control.depth_stall
            || control.post_sync != PostSync::None;
        if !control.command_streamer_stall {
            self.since_stall += u32::from(works);
            return config.rule(generation != Generation::Gen7 || self.since_stall < 4, || {
                "every fourth PIPE_CONTROL must stall the command streamer".into()
            });
        }
        self.since_stall = 0;
        // Mesa's hasvk ends each batch so.
        let is_excused = config.excuses && control.indirect_state_pointers_disable;
        config.rule(generation >= Generation::Gen9 || works || is_excused, || {
            "before Gen9 a stall needs a flush, another stall or a post-sync write with it".into()
        })
    }
}

/// The totals are those of the validated partitions in Mesa's `intel_l3_config.c`.
pub fn check_partition(config: &Config, l3: &L3Control) -> Result<()> {
    let is_gen7 = config.generation() < Generation::Gen8;
    // Bay Trail counts the URB's ways from 32.
    let is_bay_trail = config.model.chip == Chip::Byt;
    let room = match (is_gen7, l3.local_memory) {
        (true, true) if is_bay_trail => 32,
        (true, true) => 48,
        (true, false) | (false, true) => 64,
        (false, false) => 96,
    };
    let cache = l3.read_only_ways + l3.data_ways + l3.shared_ways;
    config.rule(l3.urb_ways + cache <= room, || {
        format!("the L3 partition hands out {} ways of {room}", l3.urb_ways + cache)
    })?;
    // Gen7 has further ways in another register.
    let has_both = (l3.urb_ways >= LEAST_URB_WAYS || is_bay_trail) && (cache > 0 || is_gen7);
    config.rule(has_both, || "the L3 partition must give ways to the URB and to a cache".into())
}

pub fn check_front_end(config: &Config, vfe: &VfeState) -> Result<()> {
    let is_gen7 = config.generation() < Generation::Gen8;
    config.rule(is_gen7 || vfe.urb_entries > 0, || "there must be a URB entry".into())?;
    config.rule(!is_gen7 || vfe.gpgpu_mode, || "the front end must be in GPGPU mode".into())?;
    let entries = vfe.urb_entries * vfe.urb_entry_registers;
    let needed = entries + vfe.curbe_registers + DESCRIPTOR_REGISTERS;
    config.rule(needed <= URB_REGISTERS, || {
        format!("the URB is asked for {needed} registers, and may have only {URB_REGISTERS}")
    })
}
