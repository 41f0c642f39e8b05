//! Makes SIMD32 code of SIMD16 code. What concerns lanes is done twice, the second time for the
//! upper sixteen and in registers of their own. What is uniform is still done once.

use cruller_gen::isa::{Arf, Source};

use super::{Function, GRF, Inst, Operand, Reg, RegInfo, Role};

const HALF: u8 = 16;

/// The local ids start at this byte of the register file, and end the payload.
pub fn widen(function: &mut Function, local_ids: u32) {
    let is_twinned = twinned_registers(function, local_ids);
    let twin = |(reg, is_twinned): (Reg, &bool)| {
        let info = &mut function.regs[reg.0];
        // Each dimension now takes two registers.
        info.fixed =
            info.fixed.map(|address| if *is_twinned { 2 * address - local_ids } else { address });
        let twin = RegInfo { fixed: info.fixed.map(|address| address + GRF), ..*info };
        if *is_twinned { function.new_reg(twin) } else { reg }
    };
    let twins: Vec<Reg> = (0..).map(Reg).zip(&is_twinned).map(twin).collect();
    for block in 0..function.blocks.len() {
        let end_of_flags = function.end_of_lane_flags(block);
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let (mut widened, mut pending) = (Vec::new(), Vec::new());
        for (position, inst) in insts.into_iter().enumerate() {
            let fills_flag =
                inst.sets_flag() && inst.template.exec_size == HALF && position < end_of_flags;
            if fills_flag || is_repeated(&inst, &is_twinned) {
                let second = pending.push_mut(inst.clone());
                second.rename(|reg| twins[reg.0]);
                if fills_flag || !inst.template.no_mask {
                    second.template.channel_offset += HALF;
                }
            }
            // The accumulator holds one half's product until the next instruction has used it.
            let is_unfinished = writes_accumulator(&inst);
            widened.push(inst);
            if !is_unfinished {
                widened.append(&mut pending);
            }
        }
        function.blocks[block].insts = widened;
    }
    function.simd = 2 * HALF;
}

fn writes_accumulator(inst: &Inst) -> bool {
    inst.dsts.iter().any(|def| matches!(def.operand, Operand::Physical(Source::Register(it)) if it.place.is_arf(Arf::Accumulator)))
}

fn is_repeated(inst: &Inst, is_twinned: &[bool]) -> bool {
    !inst.template.no_mask || inst.reads().chain(inst.writes()).any(|reg| is_twinned[reg.0])
}

fn twinned_registers(function: &Function, local_ids: u32) -> Vec<bool> {
    let is_local_id = |info: &RegInfo| {
        info.fixed.is_some_and(|address| (local_ids..local_ids + 3 * GRF).contains(&address))
    };
    let mut is_twinned: Vec<bool> = function.regs.iter().map(is_local_id).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for inst in function.insts() {
            if is_repeated(inst, &is_twinned) {
                // A message's header must lie beside the rest of it.
                let payload = inst.reads().filter(|_| matches!(inst.role, Role::Send { .. }));
                for reg in inst.writes().chain(payload) {
                    changed |= !std::mem::replace(&mut is_twinned[reg.0], true);
                }
            }
        }
    }
    is_twinned
}
