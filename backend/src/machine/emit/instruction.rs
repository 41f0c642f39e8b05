//! Gives an instruction its assigned registers, in as many parts as the chip needs.

use cruller_gen::chip::{Chip, Generation, Workaround};
use cruller_gen::isa::{
    Arf, Instruction, Opcode, Place, Predicate, Region, Register, Source, ThreadControl, Type,
};

use super::straddle;
use crate::machine::{GRF, Inst, Lanes, Operand, Role, View};

/// `addresses` has each virtual register's byte offset in the register file.
pub fn lower(
    chip: Chip,
    addresses: &[u32],
    inst: &Inst,
    guard: Option<Predicate>,
    code: &mut Vec<Instruction>,
) {
    let mut template =
        Instruction { predicate: inst.template.predicate.or(guard), ..inst.template };
    let mut sources = inst.srcs.to_vec();
    match inst.role {
        Role::Undefine => return,
        Role::Gather => return gather(addresses, inst, code),
        Role::Indexed { writes } => return indexed(addresses, inst, writes, code),
        Role::Send { split, .. } => {
            sources = [0, split].iter().filter_map(|&first| inst.srcs.get(first).copied()).collect()
        }
        Role::Call { .. } => sources.clear(),
        Role::Return => sources.truncate(1),
        Role::Plain | Role::EdgeMove => {}
    }
    let dst = inst.dsts.first().map(|def| def.operand);
    let whole = Lanes::of(&template);
    if let (Role::EdgeMove, Some(dst), &[source]) = (inst.role, dst, &sources[..])
        && locate(addresses, dst, whole.count) == locate(addresses, source, whole.count)
    {
        return;
    }
    let only_sets_flag =
        template.opcode == Opcode::Cmp && dst.is_some_and(|dst| dst.view().is_none());
    if only_sets_flag && chip.needs(Workaround::SwitchAfterCompare) {
        template.thread_control = ThreadControl::Switch;
    }
    let widest = match (inst.role, dst) {
        (Role::Plain | Role::EdgeMove, Some(dst)) => widest(chip, &template, dst, &sources),
        _ => whole.count,
    };
    for lanes in whole.groups(widest) {
        let mut instruction = lanes.apply(template);
        let locate = |operand: Operand| {
            locate(addresses, operand.starting_at(lanes.first - whole.first), lanes.count)
        };
        for (slot, &source) in instruction.src.iter_mut().zip(&sources) {
            *slot = locate(source);
            if let (Role::Return, Source::Register(link)) = (inst.role, &mut *slot) {
                link.region = Region::new(2, 2, 1);
            }
            // Align16 counts the rows of a region in 16 bytes.
            if let (true, Source::Register(register)) = (template.align16, slot) {
                register.region.vertical = Some(16 / register.ty.bytes() as u8);
            }
        }
        if let Some(Source::Register(dst)) = dst.map(locate) {
            instruction.dst = dst.into();
        }
        if chip.generation() >= Generation::Gen11 {
            move_as_floats(&mut instruction);
        }
        match (inst.role, instruction.src[0].register()) {
            (Role::Send { may_straddle: true, .. }, Some(&offsets)) => {
                straddle::guard(chip, instruction, offsets, code);
            }
            _ => code.push(instruction.in_half_doubles(chip.generation())),
        }
    }
}

/// Gen11's second pipe takes only floats, so Intel's compiler gives plain moves that type.
fn move_as_floats(instruction: &mut Instruction) {
    let is_plain = |place, ty| matches!((place, ty), (Place::Grf { .. }, Type::D | Type::UD));
    if let (Opcode::Mov, Source::Register(source)) = (instruction.opcode, &mut instruction.src[0])
        && is_plain(source.place, source.ty)
        && is_plain(instruction.dst.place, instruction.dst.ty)
        && !(source.negate || source.absolute || instruction.saturate)
    {
        (source.ty, instruction.dst.ty) = (Type::F, Type::F);
    }
}

/// Goes through `a0`, which has eight words on Gen7. Those of idle lanes must be valid too (Mesa's
/// `generate_shuffle`).
fn gather(addresses: &[u32], inst: &Inst, code: &mut Vec<Instruction>) {
    let ([dst], [Operand::Virtual(values), Operand::Virtual(offsets)]) =
        (&inst.dsts[..], &inst.srcs[..])
    else {
        unreachable!("a gather has one destination and two registers");
    };
    let start = (addresses[values.reg.0] + values.offset) as u16;
    let pointers = Register::arf(Arf::Address, 0, 0, Type::UW).strided(1);
    let whole = Lanes::of(&inst.template);
    for lanes in whole.groups(8) {
        let locate = |operand: Operand| {
            locate(addresses, operand.starting_at(lanes.first - whole.first), lanes.count)
        };
        if lanes.masked {
            code.push(Instruction::unary(Opcode::Mov, lanes.count, pointers, start).unmasked());
        }
        let offsets = locate(offsets.retyped(Type::UW).into());
        code.push(lanes.apply(Instruction::binary(Opcode::Add, 1, pointers, offsets, start)));
        let region = if lanes.masked { Region::PER_CHANNEL } else { Region::SCALAR };
        let chosen = Register::new(Place::Indirect { address: 0, offset: 0 }, Type::D, region);
        let dst = *locate(dst.operand).register().expect("a destination is a register");
        code.push(lanes.apply(Instruction::unary(Opcode::Mov, 1, dst, chosen)));
    }
}

/// Goes through `a0.0`, as Intel's compiler does from Gen8.
fn indexed(addresses: &[u32], inst: &Inst, writes: bool, code: &mut Vec<Instruction>) {
    let lanes = Lanes::of(&inst.template);
    let register =
        |operand| *locate(addresses, operand, lanes.count).register().expect("it is no immediate");
    let (mut ends, offset) =
        ([inst.srcs[0], inst.dsts[0].operand].map(register), register(inst.srcs[1]));
    let moved = &mut ends[usize::from(writes)];
    let Place::Grf { number, .. } = moved.place else { unreachable!("it is a general register") };
    let (pointer, start) =
        (Register::arf(Arf::Address, 0, 0, Type::UW), u16::from(number) * GRF as u16);
    code.push(
        Instruction::binary(Opcode::Add, 1, pointer, offset.retyped(Type::UW), start).unmasked(),
    );
    *moved =
        Register::new(Place::Indirect { address: 0, offset: 0 }, moved.ty, Region::new(1, 1, 0));
    code.push(lanes.apply(Instruction::unary(Opcode::Mov, 1, ends[1], ends[0])));
}

/// The most lanes that one instruction can have. No operand may pass two registers; the further
/// limits of Gen7 are those of Mesa's `get_fpu_lowered_simd_width`, in `elk_fs.cpp`.
fn widest(chip: Chip, template: &Instruction, dst: Operand, sources: &[Operand]) -> u8 {
    let lane_bytes = sources.iter().chain([&dst]).map(Operand::lane_bytes).max().unwrap_or(1);
    let (generation, most) = (chip.generation(), 2 * GRF / lane_bytes);
    if generation >= Generation::Gen8 {
        return most as u8;
    }
    let reads_doubles = sources.iter().any(|source| source.ty() == Type::DF);
    // Ivy Bridge would give both halves of a write of doubles the same channel enables.
    let is_limited = generation == Generation::Gen7
        && (reads_doubles || dst.ty() == Type::DF || template.opcode.is_three_source());
    let masks_unevenly = !template.no_mask && dst.lane_bytes() != if reads_doubles { 8 } else { 4 };
    let is_short = |(slot, source): (usize, &Operand)| {
        source.view().is_some_and(|view| {
            let widens = slot == 0 && source.lane_bytes() == 2 && dst.lane_bytes() == 4;
            view.stride != 0 && source.lane_bytes() < dst.lane_bytes() && !widens
        })
    };
    let writes_one_register = is_limited
        || masks_unevenly
        || sources.iter().enumerate().any(is_short)
        || template.opcode == Opcode::Cmp && chip.needs(Workaround::NarrowCompare);
    (if writes_one_register { most.min(GRF / dst.lane_bytes()) } else { most }) as u8
}

fn locate(addresses: &[u32], operand: Operand, exec_size: u8) -> Source {
    let view = match operand {
        Operand::Physical(source) => return source,
        Operand::Virtual(view) => view,
    };
    let region = match (exec_size, view.stride) {
        (1, _) | (_, 0) => Region::SCALAR,
        (_, stride) => {
            // A row may not leave its register.
            let width = exec_size.min(8).min((GRF / operand.lane_bytes()) as u8);
            Region::new(width * stride, width, stride)
        }
    };
    let register = Register::grf_at((addresses[view.reg.0] + view.offset) as u16, view.ty);
    let View { negate, absolute, extension, .. } = view;
    Register { region, negate, absolute, extension, ..register }.into()
}
