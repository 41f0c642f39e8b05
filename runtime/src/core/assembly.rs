//! What the driver's own kernels share. They are assembled here, so that they need no compiler.

use cruller_gen::chip::Chip;
use cruller_gen::isa::message::Message;
use cruller_gen::isa::{self, Instruction, Opcode, Register, Type};
use cruller_gen::program::{Argument, ArgumentKind, Signature};

pub fn signature(kinds: &[ArgumentKind]) -> Signature {
    let argument = |&kind| Argument {
        kind,
        name: String::new(),
        type_name: String::new(),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    };
    Signature { arguments: kinds.iter().map(argument).collect(), ..Signature::default() }
}

/// A dword for each lane.
pub fn dwords(register: u16) -> Register {
    Register::grf_at(register * 32, Type::UD)
}

/// One dword for all lanes.
pub fn dword(register: u16, index: u16) -> Register {
    Register::grf_at(register * 32 + index * 4, Type::UD).scalar()
}

pub fn send(
    chip: Chip,
    lanes: u8,
    response: Register,
    payload: Register,
    message: Message,
) -> Result<Instruction, isa::Error> {
    Ok(Instruction::send(lanes, response, payload, None, message.pack(chip.generation(), false)?))
}

/// As `emit_cs_terminate` in Mesa's `brw` compiler.
pub fn end_thread(chip: Chip) -> Result<[Instruction; 2], isa::Error> {
    let [header, last] = [0, 127].map(dwords);
    Ok([
        Instruction::unary(Opcode::Mov, 8, last, header).unmasked(),
        send(chip, 8, Register::null(Type::UD), last, Message::EndOfThread)?.unmasked(),
    ])
}
