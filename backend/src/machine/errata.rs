//! Instructions that do nothing but keep the hardware clear of its faults.

use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::isa::{Detail, Instruction, MathFunction, Opcode, Register, ThreadControl, Type};

use super::{FLAG, GRF};

/// What must come between two instructions.
pub(super) fn between(
    chip: Chip,
    previous: &Instruction,
    next: &Instruction,
) -> Option<Instruction> {
    if next.ends_thread() && chip.needs(Workaround::ReadFlagBeforeEnd) {
        let whole = Register { ty: Type::UD, ..FLAG.register() };
        return Some(
            Instruction::unary(Opcode::Mov, 1, Register::null(Type::UD), whole).unmasked(),
        );
    }
    let divides = matches!(previous.detail, Detail::Math(MathFunction::Fdiv | MathFunction::Pow));
    (divides && chip.needs(Workaround::PauseAfterDivision) && writes_two_registers(next))
        .then(|| Instruction::new(Opcode::Nop, 1))
}

pub(super) fn after_call(chip: Chip) -> Option<Instruction> {
    let nothing = Instruction::unary(Opcode::Mov, 1, Register::null(Type::UD), 0u32).unmasked();
    let switch = Instruction { thread_control: ThreadControl::Switch, ..nothing };
    chip.needs(Workaround::SwitchAfterCall).then_some(switch)
}

fn writes_two_registers(instruction: &Instruction) -> bool {
    let Instruction { opcode, exec_size, dst, .. } = *instruction;
    let last = usize::from(exec_size - 1) * usize::from(dst.stride) * dst.ty.bytes();
    !opcode.is_send()
        && !opcode.is_branch()
        && dst.place.byte().is_none_or(|first| usize::from(first) + last >= GRF as usize)
}
