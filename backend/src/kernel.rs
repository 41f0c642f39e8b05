//! One kernel's way through the back end, and the choice of its SIMD width.

use cruller_gen::chip::Chip;
use cruller_gen::isa;
use cruller_gen::program::{ArgumentKind, Kernel, MAX_SURFACES, Surface};

use crate::Error;
use crate::allocate::allocate;
use crate::ir::{Block, Function, KernelInfo, Module, Op};
use crate::machine::{GRF, emit};
use crate::passes::divergence::Divergence;
use crate::passes::{inline_calls, legalize, private_bytes_per_thread};
use crate::select::{Payload, select};

/// Half the register file; OpenCL's 1,024 bytes of arguments take less.
const MAX_CONSTANT_BYTES: u64 = 64 * GRF as u64;
/// The largest that MEDIA_VFE_STATE can describe.
const MAX_SCRATCH_BYTES: u64 = 2 << 20;
/// Sixteen lanes of it for each of up to 512 threads stay within 32-bit offsets.
const MAX_PRIVATE_BYTES: u64 = 256 << 10;

pub fn compile(
    source: &Function,
    info: &KernelInfo,
    module: &Module,
    chip: Chip,
) -> Result<Kernel, Error> {
    if !chip.is_supported() {
        return Err(Error::UnsupportedChip(chip));
    }
    within("bytes of private memory", info.private_bytes.into(), MAX_PRIVATE_BYTES)?;
    source.verify()?;
    let mut function = source.clone();
    inline_calls(&mut function, module)?;
    // Spilling costs more than halving the width, unless the work-group then needs too many threads.
    let group: u64 =
        info.signature.required_local_size.into_iter().flatten().map(u64::from).product();
    let must_be_wide = group > 8 * u64::from(chip.default_model().topology.max_group_threads());
    let attempts: &[(u8, bool)] =
        if must_be_wide { &[(16, true)] } else { &[(16, false), (8, true)] };
    for &(simd, may_spill) in attempts {
        if let Some(kernel) = compile_at(function.clone(), info, chip, simd, may_spill)? {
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
    legalize(&mut function, simd.into());
    let payload = Payload::of(&function);
    let buffers = payload.surfaces.iter().filter(|&&surface| !is_image(info, surface));
    within("buffers", buffers.count() as u64, MAX_SURFACES as u64)?;
    if !payload.fits_tables() {
        // OpenCL has the launch fail, not the build. The kernel keeps its tables and needs no body.
        function.blocks = vec![Block::default()];
    }
    let divergence = Divergence::analyze(&mut function);
    function.verify()?;
    within("bytes of arguments", 4 * payload.constants.len() as u64, MAX_CONSTANT_BYTES)?;

    let selected = select(&function, &divergence, &payload, generation, simd)?;
    let Some(allocation) = allocate(selected, generation, may_spill)? else { return Ok(None) };
    within("bytes of scratch memory", allocation.scratch_bytes.into(), MAX_SCRATCH_BYTES)?;
    let mut instructions = emit(&allocation.function, &allocation.addresses, generation);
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
        scratch_bytes: allocation.scratch_bytes,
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
