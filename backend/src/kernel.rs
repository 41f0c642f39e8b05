//! One kernel's way through the back end, and the choice of its SIMD width.

use cruller_gen::batch::most_group_items;
use cruller_gen::chip::Chip;
use cruller_gen::isa;
use cruller_gen::program::{ArgumentKind, Kernel, MAX_SURFACES, Surface};

use crate::allocate::{Allocation, Spilling, allocate};
use crate::ir::{Block, Function, KernelInfo, Module, Op};
use crate::machine::{GRF, emit};
use crate::passes::divergence::Divergence;
use crate::passes::{inline_calls, legalize, private_bytes_per_thread};
use crate::select::{Payload, Target, select};
use crate::{Error, routine};

/// Half the register file; OpenCL's 1,024 bytes of arguments take less.
const MAX_CONSTANT_BYTES: u64 = 64 * GRF as u64;
/// A word counts its registers, and that much for each of 512 threads fits a surface.
const MAX_SPILLED_BYTES: u64 = u16::MAX as u64 * GRF as u64;
/// Sixteen lanes of it for each of up to 512 threads stay within 32-bit offsets.
const MAX_PRIVATE_BYTES: u64 = 256 << 10;

pub fn compile(
    source: &Function,
    info: &KernelInfo,
    module: &Module,
    chip: Chip,
) -> Result<Kernel, Error> {
    within("bytes of private memory", info.private_bytes.into(), MAX_PRIVATE_BYTES)?;
    source.verify()?;
    let mut function = source.clone();
    inline_calls(&mut function, module)?;
    // Spilling costs more than halving the width, unless the work-group then needs too many threads,
    // or too many copies of its arguments.
    let group: u64 =
        info.signature.required_local_size.into_iter().flatten().map(u64::from).product();
    let must_be_wide = group > 8 * u64::from(chip.default_model().topology.max_group_threads());
    let attempts: &[(u8, bool)] =
        if must_be_wide { &[(16, true)] } else { &[(16, false), (8, true), (16, true)] };
    for &(simd, may_spill) in attempts {
        if let Some(kernel) = compile_at(function.clone(), info, chip, simd, may_spill)?
            && (simd == 16 || group <= most_group_items(chip, &kernel))
        {
            return Ok(kernel);
        }
    }
    Err(Error::Unallocatable)
}

fn compile_at(
    mut function: Function,
    info: &KernelInfo,
    chip: Chip,
    simd: u8,
    may_spill: bool,
) -> Result<Option<Kernel>, Error> {
    let generation = chip.generation();
    legalize(&mut function, chip, simd.into());
    let mut payload = Payload::of(&function);
    let buffers = payload.surfaces.iter().filter(|&&surface| !is_image(info, surface));
    within("buffers", buffers.count() as u64, MAX_SURFACES as u64)?;
    if !payload.fits_tables() {
        // OpenCL has the launch fail, not the build. The kernel keeps its tables and needs no body.
        function.blocks = vec![Block::default()];
    }
    let divergence = Divergence::analyze(&mut function);
    function.verify()?;
    within("bytes of arguments", 4 * payload.constants.len() as u64, MAX_CONSTANT_BYTES)?;

    let (conventions, routines) = routine::compile_called(&function, chip, simd)?;
    let selected = select(
        &function,
        &divergence,
        Target { chip, simd, payload: &payload, routines: &conventions },
    )?;
    let surface = payload.surfaces.len() as u8;
    let spilling = if may_spill { Spilling::Allowed { surface } } else { Spilling::Never };
    let Some(Allocation { placed, spills }) = allocate(selected, chip, spilling)? else {
        return Ok(None);
    };
    within("bytes of spilled registers", spills.bytes.into(), MAX_SPILLED_BYTES)?;
    payload.surfaces.extend(spills.use_surface.then_some(Surface::Spills));
    let mut instructions = emit(chip, &placed, &routines).ok_or(Error::OutOfReach)?;
    instructions.iter().try_for_each(|instruction| isa::validate(chip, instruction))?;
    isa::compact(generation, &mut instructions);
    Ok(Some(Kernel {
        signature: info.signature.clone(),
        code: isa::assemble(generation, &instructions)?,
        simd: simd.into(),
        constants: payload.constants,
        local_id_dimensions: payload.local_id_dimensions,
        surfaces: payload.surfaces,
        samplers: payload.samplers,
        local_bytes: info.local_bytes,
        scratch_bytes: spills.bytes,
        private_bytes: private_bytes_per_thread(&function, simd.into()),
        uses_barrier: function.insts().any(|inst| inst.op == Op::Barrier),
        queries_group: info.queries_group,
    }))
}

fn is_image(info: &KernelInfo, surface: Surface) -> bool {
    let Surface::Argument(index) = surface else { return false };
    let declared = info.signature.arguments.get(usize::from(index));
    declared.is_some_and(|declared| matches!(declared.kind, ArgumentKind::Image(..)))
}

fn within(what: &'static str, needed: u64, limit: u64) -> Result<(), Error> {
    if needed > limit { Err(Error::TooLarge { what, needed, limit }) } else { Ok(()) }
}
