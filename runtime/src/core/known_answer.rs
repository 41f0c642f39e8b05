//! Checks a GPU before trusting it, with a kernel that needs no compiler.
//!
//! Each work-item puts a value in local memory, meets the others at a barrier, and writes out the
//! value of its mirror image in the group. A group is two and a half threads.

use cruller_gen::batch::{self, Argument, Batch, Executable, Launch, Range, Workspace};
use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::gem::{Buffer, Context, Zone};
use cruller_gen::isa::message::{Access, LOCAL_MEMORY, Message, Space};
use cruller_gen::isa::{self, Arf, Instruction, Opcode, Register, ThreadControl, Type};
use cruller_gen::program::{ArgumentKind, Constant, Kernel, Program, Surface};

use super::assembly::{dword, dwords, end_thread, send, signature};
use crate::device::Device;
use crate::lock;

const SIMD: u8 = 16;
const GROUP_ITEMS: u32 = 40;
const ITEMS: u32 = 2 * GROUP_ITEMS;
/// A work-item's value is this plus its global id.
const SEED: u32 = 0x1357_9bdf;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("its test kernel could not be assembled: {0}")]
    Assembly(#[from] isa::Error),
    #[error("its test kernel could not be run: {0}")]
    Batch(#[from] batch::Error),
    #[error("its test kernel hung")]
    Hung,
    #[error("its test kernel gave {found:#x} in place of {expected:#x} for work-item {item}")]
    Wrong { item: u32, found: u32, expected: u32 },
}

/// Runs the kernel, unless the device has already passed in this process.
pub fn check(device: &Device) -> Result<(), Failure> {
    let mut is_trusted = lock(device.is_trusted.get());
    if !*is_trusted {
        let kernel = kernel(device.gpu.model.chip)?;
        judge(&run(device, kernel)?.ok_or(Failure::Hung)?)?;
        *is_trusted = true;
    }
    Ok(())
}

fn judge(output: &[u32]) -> Result<(), Failure> {
    (0..).zip(output).try_for_each(|(item, &found)| {
        let local = item % GROUP_ITEMS;
        let mirror = item - local + (GROUP_ITEMS - 1 - local);
        let expected = if item < ITEMS { SEED + mirror } else { 0 };
        if found == expected { Ok(()) } else { Err(Failure::Wrong { item, found, expected }) }
    })
}

/// Gives the output, and some more that the idle lanes must have left alone; or nothing after a
/// hang.
fn run(device: &Device, kernel: Kernel) -> Result<Option<Vec<u32>>, batch::Error> {
    let gpu = &device.gpu;
    let local_bytes = kernel.local_bytes.into();
    let program = Program { chip: gpu.model.chip, kernels: vec![kernel], data: Default::default() };
    let executable = Executable::load(gpu, &program)?.remove(0);
    let output = Buffer::allocate(gpu, u64::from(ITEMS + u32::from(SIMD)) * 4, Zone::Any)?;
    let arguments = vec![
        Argument::Buffer(Some(output.clone())),
        Argument::Value(SEED.to_le_bytes()[..].into()),
    ];
    let range = Range {
        dimensions: 1,
        offset: [0; 3],
        global: [ITEMS.into(), 1, 1],
        local: [GROUP_ITEMS, 1, 1],
    };
    let mut launch =
        Launch::new(gpu, &mut Workspace::default(), executable, arguments, local_bytes, range)?;

    let (context, mut batch) = (Context::new(gpu)?, Batch::new(gpu)?);
    batch.add(&mut launch)?;
    batch.submit(&context)?;
    batch.fence().wait()?;
    let values = (0..output.bytes()).step_by(4).map(|offset| output.read_dword(offset));
    Ok(batch.ran_to_end().then(|| values.collect()))
}

fn kernel(chip: Chip) -> Result<Kernel, isa::Error> {
    Ok(Kernel {
        signature: signature(&[ArgumentKind::GlobalBuffer, ArgumentKind::Value { bytes: 4 }]),
        code: isa::assemble(chip.generation(), &instructions(chip)?).map_err(|at| at.error)?,
        simd: SIMD.into(),
        constants: vec![Constant::Value { argument: 1, dword: 0 }],
        local_id_dimensions: 1,
        surfaces: vec![Surface::Argument(0)],
        // Room for the idle lanes too, so that a wrong mask shows in the output.
        local_bytes: GROUP_ITEMS.next_multiple_of(SIMD.into()) * 4,
        uses_barrier: true,
        queries_group: true,
        ..Kernel::default()
    })
}

/// The barrier follows `emit_barrier` in Mesa's `brw` compiler.
fn instructions(chip: Chip) -> Result<Vec<Instruction>, isa::Error> {
    use Opcode::{Add, And, Mov, Mul, Shl};

    let (header, group, barrier_id, seed) = (dwords(0), dword(0, 1), dword(0, 2), dword(1, 0));
    let (local_id_words, first_id, null) =
        (Register::grf(2, Type::UW), dwords(3), Register::null(Type::UD));
    // The data of a write follows its addresses.
    let [local_id, global_id, own_place, own_value, mirror_place, output_place, output] =
        [4, 6, 8, 10, 12, 14, 16].map(dwords);
    let [fence, barrier] = [18, 19].map(dwords);
    let barrier_id_mask = chip.facts().barrier_id_mask;
    let surface = if chip.needs(Workaround::FenceLocalMemory) { LOCAL_MEMORY } else { 0 };

    let send = |lanes, response, payload, message| send(chip, lanes, response, payload, message);
    let untyped = |access, surface| Message::Untyped {
        access,
        space: Space::Surface(surface),
        lanes: SIMD,
        channels: 1,
    };
    let signed = |register: Register| register.retyped(Type::D);
    let local_offset = Register::grf_at(2, Type::UW).scalar();
    let start = Instruction::unary(Mov, 1, Register::arf(Arf::State, 0, 2, Type::UW), local_offset)
        .unmasked();
    let notification = Register::arf(Arf::Notification, 0, 0, Type::UD);
    let reset = Instruction::unary(Mov, 1, notification, 0u32).unmasked();
    let reset = Instruction { thread_control: ThreadControl::Switch, ..reset };
    let before_barrier = [
        Instruction::unary(Mov, SIMD, local_id, local_id_words),
        Instruction::binary(Mul, 1, first_id, group, GROUP_ITEMS as u16).unmasked(),
        Instruction::binary(Add, SIMD, global_id, local_id, first_id.scalar()),
        Instruction::binary(Shl, SIMD, own_place, local_id, 2u32),
        Instruction::binary(Add, SIMD, own_value, global_id, seed),
        send(SIMD, null, own_place, untyped(Access::Write, LOCAL_MEMORY))?,
        send(1, fence, header, Message::Fence { commit: true, flushes: 0, surface })?.unmasked(),
        Instruction::unary(Mov, 8, null, fence).unmasked(),
        Instruction::unary(Mov, 8, barrier, 0u32).unmasked(),
        Instruction::binary(And, 1, dword(19, 2), barrier_id, barrier_id_mask).unmasked(),
    ];
    let rest = [
        send(8, null, barrier, Message::Barrier)?.unmasked(),
        Instruction::wait(),
        Instruction::binary(
            Add,
            SIMD,
            signed(mirror_place),
            signed(own_place).negated(),
            (GROUP_ITEMS as i32 - 1) * 4,
        ),
        Instruction::binary(Shl, SIMD, output_place, global_id, 2u32),
        send(SIMD, output, mirror_place, untyped(Access::Read, LOCAL_MEMORY))?,
        send(SIMD, null, output_place, untyped(Access::Write, 0))?,
    ];
    let [start, reset] =
        [(Workaround::CopyLocalOffset, start), (Workaround::ResetNotification, reset)]
            .map(|(workaround, instruction)| chip.needs(workaround).then_some(instruction));
    Ok(start
        .into_iter()
        .chain(before_barrier)
        .chain(reset)
        .chain(rest)
        .chain(end_thread(chip)?)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mirrored_groups_pass() {
        let mut output: Vec<_> = (0..40).rev().chain((40..80).rev()).map(|id| SEED + id).collect();
        output.push(0);
        assert!(judge(&output).is_ok());
        for item in 0..output.len() {
            let mut wrong = output.clone();
            wrong[item] ^= 1;
            assert!(
                matches!(judge(&wrong), Err(Failure::Wrong { item: found, .. }) if found as usize == item)
            );
        }
    }
}
