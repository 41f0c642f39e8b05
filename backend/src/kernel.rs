//! One kernel's way through the back end, and the choice of its SIMD width.

use cruller_gen::batch::most_group_items;
use cruller_gen::chip::{Chip, Generation};
use cruller_gen::isa;
use cruller_gen::program::{ArgumentKind, Kernel, MAX_SURFACES, Surface};

use crate::allocate::{Spills, allocate, coalesce, pressure};
use crate::ir::{Block, Function, KernelInfo, Message, Module, Op, Space};
use crate::machine::{self, GRF, GRF_COUNT, Placed, Role, emit, reserved_registers, widen};
use crate::passes::divergence::Divergence;
use crate::passes::{inline_calls, legalize, private_bytes_per_thread, sink};
use crate::select::{Linkage, Payload, Target, select};
use crate::{Error, routine};

/// Half the register file; OpenCL's 1,024 bytes of arguments take less.
const MAX_CONSTANT_BYTES: u64 = 64 * GRF as u64;
/// A word counts its registers, and that much for each of 512 threads fits a surface.
const MAX_SPILLED_BYTES: u64 = u16::MAX as u64 * GRF as u64;
/// Sixteen lanes of it for each of up to 512 threads stay within 32-bit offsets.
const MAX_PRIVATE_BYTES: u64 = 256 << 10;
/// With more registers in use, SIMD32 would leave none for scheduling.
const WIDENING_PRESSURE: u32 = 54;
/// With fewer free, an assignment is likely to fail for its holes.
const SPARE_REGISTERS: u32 = 4;
/// In instructions.
const LONG_CODE: usize = 768;

/// The most private memory that is tried in registers.
const REGISTER_FRAME_BYTES: u32 = 160;
/// A write to one of several dwords there takes two instructions for each.
const MOST_SCATTERED_ROWS: u16 = 16;

/// `simd` is the width that the user wants, if any.
pub fn compile(
    source: &Function,
    info: &KernelInfo,
    module: &Module,
    chip: Chip,
    simd: Option<u8>,
) -> Result<Kernel, Error> {
    within("bytes of private memory", info.private_bytes.into(), MAX_PRIVATE_BYTES)?;
    let mut subroutines = Vec::new();
    list_subroutines(source, module, &mut subroutines);
    subroutines.reverse();
    let mut functions = vec![source.clone()];
    for &position in &subroutines {
        let subroutine = functions.push_mut(module.functions[position].clone());
        (subroutine.kernel, subroutine.is_subroutine) = (Some(info.clone()), true);
    }
    for function in &mut functions {
        function.verify()?;
        inline_calls(function, module)?;
    }
    // Spilling costs more than halving the width, unless the work-group then needs too many threads,
    // or too many copies of its arguments.
    let group: u64 =
        info.signature.required_local_size.into_iter().flatten().map(u64::from).product();
    let must_be_wide = group > 8 * u64::from(chip.default_model().topology.max_group_threads());
    let required = info.signature.required_sub_group_size.map(|size| size as u8);
    let attempts: &[(u8, bool)] = match simd {
        _ if let Some(simd) = required => &[(simd, true)],
        _ if must_be_wide => &[(16, true)],
        _ if info.prefers_narrow => &[(8, true), (16, true)],
        Some(16) => &[(16, true)],
        None if subroutines.is_empty() => &[(16, false), (8, true), (16, true)],
        _ => &[(8, true), (16, true)],
    };
    let is_private = |op| matches!(op, Op::Load(Space::Private, _) | Op::Store(Space::Private, _));
    let has_frame = functions[0].insts().any(|inst| is_private(inst.op));
    let may_widen = simd.is_none()
        && required.is_none()
        && can_widen(&functions[0], chip, info.signature.required_local_size.map(|_| group));
    // Intel's compiler shows how to index registers from Gen8.
    let tries_registers = chip.generation() >= Generation::Gen8
        && has_frame
        && (1..=REGISTER_FRAME_BYTES).contains(&info.private_bytes)
        && subroutines.is_empty();
    let in_registers = tries_registers.then_some((attempts[0].0, false, true));
    let in_memory = attempts.iter().map(|&(simd, may_spill)| (simd, may_spill, false));
    for (simd, may_spill, has_private_registers) in in_registers.into_iter().chain(in_memory) {
        let attempt = Attempt {
            info,
            subroutines: &subroutines,
            chip,
            simd,
            may_spill,
            may_widen: may_widen
                && attempts[0] == (simd, false)
                && (has_private_registers || !has_frame),
            has_private_registers,
        };
        if let Some(kernel) = attempt.compile(functions.clone())?
            && (simd >= 16 || required.is_some() || group <= most_group_items(chip, &kernel))
        {
            return Ok(kernel);
        }
    }
    Err(Error::Unallocatable)
}

/// Whether no lane needs to know its place in the thread, and groups are likely to fill 32.
fn can_widen(kernel: &Function, chip: Chip, group: Option<u64>) -> bool {
    let suits = |op| {
        !matches!(
            op,
            Op::Width | Op::LaneId | Op::Ballot | Op::Shuffle | Op::ExactDiv | Op::ExactSqrt
        )
    };
    chip.facts().has_goto
        && group.is_none_or(|items| items.is_multiple_of(32))
        && !kernel.has_doubles()
        && kernel.insts().all(|inst| suits(inst.op))
}

/// Appends the position of every function that `caller` comes to invoke, each before its callers.
fn list_subroutines(caller: &Function, module: &Module, listed: &mut Vec<usize>) {
    for inst in caller.insts() {
        if let Op::Invoke(callee) = inst.op
            && !listed.contains(&callee)
        {
            list_subroutines(&module.functions[callee], module, listed);
            listed.push(callee);
        }
    }
}

struct Attempt<'a> {
    info: &'a KernelInfo,
    subroutines: &'a [usize],
    chip: Chip,
    simd: u8,
    may_spill: bool,
    /// Whether SIMD16 code may become SIMD32.
    may_widen: bool,
    has_private_registers: bool,
}

impl Attempt<'_> {
    /// `functions` are the kernel and its subroutines. Gives `None` if they do not fit the registers.
    fn compile(&self, mut functions: Vec<Function>) -> Result<Option<Kernel>, Error> {
        let Self { info, chip, simd, .. } = *self;
        functions[0]
            .kernel
            .iter_mut()
            .for_each(|it| it.has_private_registers = self.has_private_registers);
        functions.iter_mut().for_each(|function| legalize(function, chip, simd.into()));
        if functions[0].insts().any(|inst| scatters_widely(inst.op)) {
            return Ok(None);
        }
        let mut payload = Payload::of(&functions);
        let buffers = payload.surfaces.iter().filter(|&&surface| !is_image(info, surface));
        within("buffers", buffers.count() as u64, MAX_SURFACES as u64)?;
        within("bytes of arguments", 4 * payload.constants.len() as u64, MAX_CONSTANT_BYTES)?;
        if !payload.fits_tables() {
            // OpenCL has the launch fail, not the build. The kernel keeps its tables and needs no body.
            functions.truncate(1);
            functions[0].blocks = vec![Block::default()];
        }
        let surface = payload.surfaces.len() as u8;
        let mut spills = Spills { scratch_bytes: 0, surface_bytes: 0, surface };
        let Some(placed) = self.place(&mut functions, &payload, &mut spills)? else {
            return Ok(None);
        };
        within("bytes of spilled registers", spills.surface_bytes.into(), MAX_SPILLED_BYTES)?;
        payload.surfaces.extend((spills.surface_bytes > 0).then_some(Surface::Spills));
        let mut instructions = emit(chip, &placed).ok_or(Error::OutOfReach)?;
        instructions.iter().try_for_each(|instruction| isa::validate(chip, instruction))?;
        isa::compact(chip.generation(), &mut instructions);
        Ok(Some(Kernel {
            signature: info.signature.clone(),
            code: isa::assemble(chip.generation(), &instructions)?,
            simd: placed[0].function.simd.into(),
            constants: payload.constants,
            local_id_dimensions: payload.local_id_dimensions,
            surfaces: payload.surfaces,
            samplers: payload.samplers,
            local_bytes: info.local_bytes,
            scratch_bytes: spills.scratch_bytes,
            spilled_bytes: spills.surface_bytes,
            private_bytes: match self.has_private_registers {
                true => 0,
                false => private_bytes_per_thread(&functions[0], simd.into()),
            },
            uses_barrier: functions.iter().flat_map(Function::insts).any(|it| it.op == Op::Barrier),
            queries_group: info.queries_group,
            is_stateless: payload.is_stateless,
        }))
    }

    /// Gives the kernel, the routines, then the subroutines, all with their registers.
    fn place(
        &self,
        functions: &mut [Function],
        payload: &Payload,
        spills: &mut Spills,
    ) -> Result<Option<Vec<Placed>>, Error> {
        let Self { chip, simd, .. } = *self;
        let (conventions, routines) = routine::compile_called(functions, chip, simd)?;
        let unreserved = GRF_COUNT - reserved_registers(chip, simd);
        let linkage = (functions.len() > 1).then(|| Linkage {
            subroutines: self.subroutines.to_vec(),
            registers: payload.registers(simd)..unreserved,
        });
        let mut placed = Vec::new();
        for function in functions {
            let divergence = Divergence::analyze(function);
            function.verify()?;
            let registers = match &linkage {
                Some(linkage) => linkage.registers.clone(),
                None if divergence.blocks.iter().any(|it| it.awaited_from.is_some()) => {
                    0..unreserved
                }
                None => 0..GRF_COUNT,
            };
            let target =
                Target { chip, simd, payload, routines: &conventions, linkage: linkage.as_ref() };
            let (mut selected, needed) = select_coalesced(function, &divergence, target)?;
            if needed + SPARE_REGISTERS > registers.len() as u32 {
                sink(function, &divergence);
                let (sunk, fewer) = select_coalesced(function, &divergence, target)?;
                selected = if fewer < needed { sunk } else { selected };
            }
            if self.may_widen
                && routines.is_empty()
                && needed <= WIDENING_PRESSURE
                && gains_by_width(&selected)
            {
                let mut wide = selected.clone();
                widen(&mut wide, payload.local_ids(0, simd).0);
                if let Some(wide) = allocate(wide, chip, registers.clone(), None)? {
                    return Ok(Some(vec![wide]));
                }
            }
            let spills = self.may_spill.then_some(&mut *spills);
            let Some(function) = allocate(selected, chip, registers, spills)? else {
                return Ok(None);
            };
            placed.push(function);
        }
        placed.splice(1..1, routines);
        Ok(Some(placed))
    }
}

/// Also gives the most registers that are in use at once.
fn select_coalesced(
    function: &Function,
    divergence: &Divergence,
    target: Target,
) -> Result<(machine::Function, u32), Error> {
    let mut selected = select(function, divergence, target)?;
    coalesce(&mut selected);
    if target.chip.facts().has_goto {
        selected.narrow_uniform_flags();
    }
    let needed = pressure(&selected);
    Ok((selected, needed))
}

/// SIMD32 shares out what a thread pays once, and hides its waits. Long arithmetic has little of
/// either.
fn gains_by_width(function: &machine::Function) -> bool {
    let insts = function.insts().count();
    let sends = function.insts().filter(|inst| matches!(inst.role, Role::Send { .. })).count();
    insts <= LONG_CODE.max(64 * sends).max(64 * function.blocks.len())
}

fn scatters_widely(op: Op) -> bool {
    matches!(op, Op::Message(_, Message::WriteAmong(rows)) if rows.count > MOST_SCATTERED_ROWS)
}

fn is_image(info: &KernelInfo, surface: Surface) -> bool {
    let Surface::Argument(index) = surface else { return false };
    let declared = info.signature.arguments.get(usize::from(index));
    declared.is_some_and(|declared| matches!(declared.kind, ArgumentKind::Image(..)))
}

fn within(what: &'static str, needed: u64, limit: u64) -> Result<(), Error> {
    if needed > limit { Err(Error::TooLarge { what, needed, limit }) } else { Ok(()) }
}
