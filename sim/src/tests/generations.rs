//! What only one generation asks of a message.

use cruller_gen::chip::Generation::{self, Gen8, Gen11, Gen75};
use cruller_gen::command::*;
use cruller_gen::i915::ioctl::GEM_EXECBUFFER2;
use cruller_gen::i915::*;
use cruller_gen::image::{Format, Image, Tiling};
use cruller_gen::isa::message::Access::{self, Read, Write};
use cruller_gen::isa::message::{LOCAL_MEMORY, Lengths, Message, SamplerMode, SamplerOp, Space};
use cruller_gen::isa::{self, Arf, Instruction, Opcode, Register, Type};
use cruller_gen::state::*;

use super::Expected::{Breaks, Passes};
use super::driver::{HEAP, Node, copy, register, set};

const DESCRIPTOR: u32 = 0x400;
const CONSTANTS: u32 = 0x440;
const BINDING_TABLE: u32 = 0x4c0;
const SURFACE: u32 = 0x500;
const SAMPLER: u32 = 0x540;
const HUGE_SURFACE: u32 = 0x580;
const KERNEL: u32 = 0x800;

fn packed(generation: Generation, value: impl Layout) -> Vec<u32> {
    let mut dwords = Vec::new();
    value.pack(generation, &mut dwords).unwrap();
    dwords
}

fn send(generation: Generation, payload: u8, message: Message) -> Instruction {
    let descriptor = message.pack(generation, false).unwrap();
    let is_silent = descriptor.lengths().response == 0;
    let response = if is_silent { Register::null(Type::UD) } else { register(9) };
    Instruction::send(8, response, register(payload), None, descriptor).unmasked()
}

fn local(access: Access) -> Message {
    Message::Untyped { access, space: Space::Surface(LOCAL_MEMORY), lanes: 8, channels: 1 }
}

/// Runs two threads. Each finds offsets of its own in r1, and the other's in r2. Surface 0 is an
/// image, surface 1 a buffer of 2 GiB, and sampler 0 has a border.
fn run(generation: Generation, code: &[Instruction]) {
    run_with_bound(generation, code, 0xfffff);
}

fn run_with_bound(generation: Generation, code: &[Instruction], dynamic_pages: u32) {
    let node = Node::open();
    let mut heap = node.create(HEAP, 0x1000);
    let end = [copy(127, 0), send(generation, 127, Message::EndOfThread)];
    let code = isa::assemble(generation, &[code, &end].concat()).unwrap();
    heap.map[KERNEL as usize..][..code.len()].copy_from_slice(&code);
    heap.put(CONSTANTS, [[0; 8], [4; 8], [4; 8], [0; 8]].as_flattened());
    let descriptor = InterfaceDescriptor {
        kernel_offset: KERNEL.into(),
        binding_table_offset: BINDING_TABLE,
        sampler_offset: SAMPLER,
        per_thread_registers: 2,
        group_threads: 2,
        barrier: true,
        local_size: LocalSize::holding(generation, if generation == Gen8 { 0 } else { 8 })
            .unwrap()
            .code,
        ..Default::default()
    };
    heap.put(DESCRIPTOR, &packed(generation, descriptor));
    let image =
        Image::new(generation, SurfaceType::Image1d, Format::R8_UNORM, Tiling::Linear, [1; 3]);
    let sampler = SamplerState { u_mode: AddressMode::Border, ..Default::default() };
    heap.put(BINDING_TABLE, &[SURFACE, HUGE_SURFACE]);
    heap.put(
        HUGE_SURFACE,
        &packed(generation, SurfaceState::raw_buffer(generation, HEAP, 1 << 31, 0)),
    );
    heap.put(SURFACE, &packed(generation, image.state(HEAP, 0)));
    heap.put(SAMPLER, &packed(generation, sampler));
    let is_haswell = generation == Gen75;
    let mask = if generation == Gen11 { 3 } else { 0 };
    let l3 = LoadRegisterImm { register: register::GEN7_L3_CONTROL, value: 0x0204_00a1 };
    let bases = StateBaseAddress {
        set_general_pages: true,
        general_pages: 0xfffff,
        set_surface_base: true,
        surface_base: HEAP,
        set_dynamic_base: true,
        dynamic_base: HEAP,
        set_dynamic_pages: true,
        dynamic_pages,
        set_instruction_base: true,
        instruction_base: HEAP,
        set_instruction_pages: true,
        instruction_pages: 0xfffff,
        ..Default::default()
    };
    let vfe = VfeState {
        gpgpu_mode: is_haswell,
        urb_entries: 2,
        max_threads_minus_one: 7,
        curbe_registers: 4,
        ..Default::default()
    };
    let walker = Walker {
        thread_width_minus_one: 1,
        end_x: 1,
        end_y: 1,
        end_z: 1,
        right_mask: !0,
        bottom_mask: !0,
        ..Default::default()
    };
    let batch = [
        packed(
            generation,
            PipelineSelect { pipeline: Pipeline::Gpgpu, mask, ..Default::default() },
        ),
        if is_haswell { packed(generation, l3) } else { Vec::new() },
        packed(generation, bases),
        packed(generation, vfe),
        packed(generation, CurbeLoad { bytes: 128, offset: CONSTANTS }),
        packed(generation, InterfaceDescriptorLoad { bytes: 32, offset: DESCRIPTOR }),
        packed(generation, walker),
        packed(generation, MediaStateFlush::default()),
        packed(generation, BatchBufferEnd {}),
    ];
    heap.put(0, &batch.concat());
    let arguments = drm_i915_gem_execbuffer2 {
        buffers_ptr: &raw const heap.entry as u64,
        buffer_count: 1,
        batch_len: DESCRIPTOR,
        ..Default::default()
    };
    node.call(GEM_EXECBUFFER2, arguments).unwrap();
    node.wait(&heap, -1).unwrap();
}

/// Each thread writes a dword, sends a fence and passes a barrier, then reads the other's.
fn exchange(fenced_surface: u8, commit: bool) {
    let fence = Message::Fence { commit, flushes: 0, surface: fenced_surface };
    let code = [
        send(Gen11, 1, local(Write)),
        send(Gen11, 0, fence),
        send(Gen11, 0, Message::Barrier),
        Instruction::wait(),
        send(Gen11, 2, local(Read)),
    ];
    run(Gen11, &code);
}

scenario!(a_local_fence_publishes_local_memory on Icl, Passes, || exchange(LOCAL_MEMORY, true));

scenario!(an_ordinary_fence_does_not on Icl, Breaks("no local fence"), || exchange(0, true));

scenario!(nor_one_that_is_not_awaited on Icl, Breaks("no local fence"), || exchange(LOCAL_MEMORY, false));

scenario!(broadwell_s_buffers_are_smaller on Bdw, Breaks("at most 1 GiB"), || {
    let load = Message::Untyped { access: Read, space: Space::Surface(1), lanes: 8, channels: 1 };
    run(Gen8, &[send(Gen8, 1, load)]);
});

scenario!(its_a64_messages_are_narrower on Bdw, Breaks("an A64 message has 8 lanes"), || {
    let load = Message::Untyped { access: Read, space: Space::A64(255), lanes: 16, channels: 1 };
    let address = |number| Instruction::unary(Opcode::Mov, 4, Register::grf(number, Type::UQ), HEAP as u32);
    run(Gen8, &[address(3), address(4), send(Gen8, 3, load)]);
});

scenario!(haswell_takes_its_index_from_sr0 on Hsw, Passes, || {
    let index = Register::arf(Arf::State, 0, 1, Type::UD);
    let shift = Instruction::binary(Opcode::Shr, 1, index, register(0).scalar(), 16u32).unmasked();
    run(Gen75, &[shift, send(Gen75, 1, local(Write))]);
});

scenario!(haswell_needs_that_index on Hsw, Breaks("sr0.1 does not hold"), || {
    run(Gen75, &[send(Gen75, 1, local(Write))]);
});

fn sample_the_border(dynamic_pages: u32) {
    let (op, mode) = (SamplerOp::Sample, SamplerMode::Simd8);
    let message = Message::Sample { op, surface: 0, sampler: 0, mode, half: false };
    let lengths = Lengths { payload: 1, response: 4, ..Default::default() };
    let descriptor = message.pack_with(Gen75, lengths).unwrap();
    let sample = Instruction::send(8, register(9), register(1), None, descriptor);
    run_with_bound(Gen75, &[set(1, 2f32.to_bits()), sample], dynamic_pages);
}

scenario!(haswell_reads_a_border_in_bounded_state on Hsw, Passes, || sample_the_border(0xfffff));

scenario!(haswell_needs_that_bound on Hsw, Breaks("colour is ignored"), || sample_the_border(0));
