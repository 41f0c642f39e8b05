//! The rules for flushes, the L3 partition and the URB.

use cruller_gen::chip::Generation::{self, Gen7, Gen8};
use cruller_gen::command::*;
use cruller_gen::i915::drm_i915_gem_execbuffer2;
use cruller_gen::i915::ioctl::GEM_EXECBUFFER2;
use cruller_gen::simulator::NO_EXCUSES;

use super::Expected::{Breaks, Passes};
use super::driver::*;

fn run(generation: Generation, commands: &[impl Layout + Copy]) {
    let (node, mut dwords) = (Node::open(), Vec::new());
    let select = PipelineSelect { pipeline: Pipeline::Gpgpu, ..Default::default() };
    select.pack(generation, &mut dwords).unwrap();
    commands.iter().for_each(|command| command.pack(generation, &mut dwords).unwrap());
    BatchBufferEnd {}.pack(generation, &mut dwords).unwrap();
    let mut batch = node.create(HEAP, 0x1000);
    batch.put(0, &dwords);
    let arguments = drm_i915_gem_execbuffer2 {
        buffers_ptr: &raw const batch.entry as u64,
        buffer_count: 1,
        batch_len: 0x1000,
        ..Default::default()
    };
    node.call(GEM_EXECBUFFER2, arguments).unwrap();
    node.wait(&batch, -1).unwrap();
}

fn hasty_flush() -> PipeControl {
    PipeControl { command_streamer_stall: false, ..flush() }
}

fn end_of_a_vulkan_batch() {
    run(Gen8, &[PipeControl { indirect_state_pointers_disable: true, ..stall() }]);
}

scenario!(a_stall_needs_company on Bdw, Breaks("a stall needs a flush"), || run(Gen8, &[stall()]));

scenario!(mesa_is_excused_that on Bdw, Passes, end_of_a_vulkan_batch);

scenario!(
    unless_there_are_no_excuses on Bdw,
    [(NO_EXCUSES, "1")],
    Breaks("a stall needs a flush"),
    end_of_a_vulkan_batch
);

scenario!(ivy_bridge_may_skip_three_stalls on Ivb, Passes, || {
    run(Gen7, &[hasty_flush(), hasty_flush(), hasty_flush(), flush(), hasty_flush()])
});

scenario!(but_not_four on Ivb, Breaks("every fourth"), || run(Gen7, &[hasty_flush(); 4]));

scenario!(gen7_must_ask_for_gpgpu_mode on Ivb, Breaks("GPGPU mode"), || {
    run(Gen7, &[VfeState::default()])
});

scenario!(local_memory_takes_ways, Breaks("hands out 80 ways of 64"), || {
    Launch::new([]).with(|it| it.l3.shared_ways = 64).finish()
});

scenario!(the_urb_needs_ways, Breaks("must give ways to the URB"), || {
    Launch::new([]).with(|it| it.l3.urb_ways = 0).finish()
});

scenario!(the_urb_must_hold_its_entries, Breaks("asked for 2096 registers"), || {
    Launch::new([]).with(|it| it.vfe.urb_entry_registers = 1000).finish()
});
