//! From instructions to bits.

use super::field::{self, PlaceFields, Word, send, ternary};
use super::{
    Arf, Descriptor, Destination, Detail, Error, ErrorAt, GRF_COUNT, Immediate, Instruction,
    Opcode, Place, Region, Register, Send, Source, Swizzle, Type, compaction,
};
use crate::chip::Generation::{self, Gen8, Gen9, Gen11};

/// Encodes a kernel. Jump distances are taken as they are.
pub fn assemble(generation: Generation, instructions: &[Instruction]) -> Result<Vec<u8>, ErrorAt> {
    let mut code = Vec::with_capacity(instructions.len() * 16);
    for instruction in instructions {
        let bits = encode(generation, instruction)
            .map_err(|error| ErrorAt { offset: code.len(), error })?;
        code.extend_from_slice(&bits.to_le_bytes()[..instruction.size()]);
    }
    Ok(code)
}

/// Encodes one instruction; a compacted one fills the low 64 bits.
pub fn encode(generation: Generation, instruction: &Instruction) -> Result<u128, Error> {
    let bits = encode_full(generation, instruction)?;
    if !instruction.compacted {
        return Ok(bits);
    }
    let compacted = compaction::shrink(generation, instruction.opcode, bits);
    compacted.map(u128::from).ok_or_else(|| unencodable("this instruction in 8 bytes"))
}

/// The 16-byte form, which a compacted instruction expands to.
pub(super) fn encode_full(
    generation: Generation,
    instruction: &Instruction,
) -> Result<u128, Error> {
    let opcode = instruction.opcode;
    if !opcode.exists_on(generation) {
        return Err(Error::Unencodable(format!("the opcode {opcode}")));
    }
    let mut encoder = Encoder { word: Word::new(generation, 0), instruction: *instruction };
    if opcode.is_three_source() && generation < Gen11 && !instruction.align16 {
        encoder.instruction = to_align16(instruction)?;
    }
    encoder.header()?;
    match instruction.detail {
        Detail::Send(send) if opcode.is_split_send() => encoder.split_send(send)?,
        Detail::Send(send) if opcode.is_send() => encoder.send(send)?,
        Detail::None | Detail::Jump { .. } if opcode.is_branch() => encoder.branch()?,
        Detail::None if matches!(opcode, Opcode::Nop | Opcode::Illegal) => {}
        Detail::None if opcode.is_three_source() && generation < Gen11 => {
            encoder.ternary_align16()?
        }
        Detail::None if opcode.is_three_source() => encoder.ternary_align1()?,
        Detail::None if !opcode.is_send() && opcode != Opcode::Math => encoder.basic()?,
        Detail::Math(_) if opcode == Opcode::Math => encoder.basic()?,
        detail => return Err(Error::Unencodable(format!("{opcode} with {detail:?}"))),
    }
    Ok(encoder.word.bits ^ instruction.ignored_bits)
}

fn unencodable(what: &str) -> Error {
    Error::Unencodable(what.to_owned())
}

/// Restates a three-source instruction in Align16 mode. Like Intel's assembler, it turns a single
/// channel into a group of 16 bytes with one element enabled.
fn to_align16(instruction: &Instruction) -> Result<Instruction, Error> {
    let mut wide = Instruction { align16: true, ..*instruction };
    let single = instruction.exec_size == 1;
    for source in &mut wide.src {
        let Source::Register(register) = source else { continue };
        register.region = match (register.region.stride(instruction.exec_size), &mut register.place)
        {
            (Some(0), Place::Grf { byte, .. }) if register.ty == Type::DF && single => {
                register.swizzle =
                    Swizzle(if *byte % 16 == 0 { 0b01_00_01_00 } else { 0b11_10_11_10 });
                *byte &= !8;
                Region::new(4, 4, 1)
            }
            (Some(0), _) if register.ty != Type::DF => Region::SCALAR,
            (Some(1), Place::Grf { byte: 0 | 16, .. }) => Region::new(4, 4, 1),
            _ => return Err(unencodable("this region in a three-source instruction")),
        };
    }
    if let Place::Grf { byte, .. } = &mut wide.dst.place {
        let size = wide.dst.ty.bytes() as u8;
        let group = (4 * size).min(16);
        if single {
            let uses_channel =
                !wide.no_mask || wide.predicate.is_some() || wide.condition.is_some();
            if uses_channel && *byte % group != 0 {
                return Err(unencodable("a masked three-source scalar at this subregister"));
            }
            wide.exec_size = group / size;
            wide.dst.write_mask = (if size == 8 { 3 } else { 1 }) << (*byte % group / size.min(4));
            wide.dst.stride = 1;
            *byte -= *byte % group;
        }
        if *byte % 16 != 0 {
            return Err(unencodable("a three-source destination off a 16-byte boundary"));
        }
    }
    Ok(wide)
}

/// The file and register number of a directly addressed operand, and its byte offset.
fn direct(place: Place) -> Result<(u8, u8, u8), Error> {
    match place {
        Place::Grf { number, byte } if usize::from(number) < GRF_COUNT => {
            Ok((field::FILE_GRF, number, byte))
        }
        Place::Arf { kind, number: number @ 0..16, byte } => {
            Ok((field::FILE_ARF, (kind as u8) << 4 | number, byte))
        }
        _ => Err(Error::Unencodable(format!("the operand {place:?} here"))),
    }
}

fn general(place: Place) -> Result<(u8, u8), Error> {
    match direct(place)? {
        (field::FILE_GRF, number, byte) => Ok((number, byte)),
        _ => Err(unencodable("an architecture register here")),
    }
}

fn payload(source: &Source) -> Result<&Register, Error> {
    source.register().ok_or_else(|| unencodable("an immediate here"))
}

struct Encoder {
    word: Word,
    instruction: Instruction,
}

impl Encoder {
    fn header(&mut self) -> Result<(), Error> {
        let Self { word, instruction } = self;
        word.set(field::OPCODE, instruction.opcode.code())?;
        word.set(field::ALIGN16, instruction.align16)?;
        word.set(field::NO_MASK, instruction.no_mask)?;
        word.set(field::NO_DEPENDENCY_CLEAR, instruction.no_dependency_clear)?;
        word.set(field::NO_DEPENDENCY_CHECK, instruction.no_dependency_check)?;
        word.set_scaled(field::CHANNEL_OFFSET, instruction.channel_offset, 4)?;
        word.set(field::THREAD_CONTROL, instruction.thread_control as u8)?;
        word.set_code(field::EXEC_SIZE, field::EXEC_SIZES, instruction.exec_size)?;
        word.set(field::BREAKPOINT, instruction.breakpoint)?;
        word.set(field::SATURATE, instruction.saturate)?;
        word.set(field::flag(instruction.opcode), instruction.flag.0)?;
        if let Some(predicate) = instruction.predicate {
            word.set_code(
                field::PREDICATE,
                field::predicates(instruction.align16),
                predicate.control,
            )?;
            word.set(field::PREDICATE_INVERT, predicate.invert)?;
        }
        match (instruction.opcode.is_branch(), instruction.acc_write, instruction.branch_control) {
            (true, false, control) => word.set(field::BRANCH_CONTROL, control)?,
            (false, write, false) => word.set(field::ACC_WRITE, write)?,
            _ => return Err(unencodable("AccWrEn on a branch, or branch control elsewhere")),
        }
        match (instruction.detail, instruction.condition) {
            (Detail::Math(function), None) => word.set(field::MATH_FUNCTION, function as u8),
            (Detail::Send(send), None) => word.set(send::FUNCTION, send.function as u8),
            (Detail::Math(_) | Detail::Send(_), _) => {
                Err(unencodable("a condition on math or a send"))
            }
            (_, condition) => word.set(field::CONDITION, condition.map_or(0, |code| code as u8)),
        }
    }

    fn basic(&mut self) -> Result<(), Error> {
        let instruction = self.instruction;
        self.destination(instruction.dst)?;
        let sources = instruction.sources();
        for (slot, source) in sources.iter().enumerate() {
            match *source {
                Source::Register(register) => self.source(slot, register)?,
                Source::Immediate(immediate)
                    if slot + 1 < sources.len() || slot == 1 && immediate.ty.bytes() == 8 =>
                {
                    return Err(Error::Unencodable(format!(
                        "a :{} immediate as src{slot} of two",
                        immediate.ty
                    )));
                }
                Source::Immediate(immediate) => self.immediate(slot, immediate)?,
            }
        }
        Ok(())
    }

    fn place(
        &mut self,
        fields: &PlaceFields,
        place: Place,
        ty: Type,
        coarse: bool,
    ) -> Result<(), Error> {
        let word = &mut self.word;
        word.set_code(fields.ty, field::register_types(word.generation), ty)?;
        if let Place::Indirect { address, offset } = place {
            word.set(fields.file, field::FILE_GRF)?;
            word.set(fields.indirect, true)?;
            word.set(fields.address, address)?;
            let (field, unit) = if coarse { (fields.offset16, 16) } else { (fields.offset, 1) };
            return word.set_signed(field, offset.into(), unit);
        }
        let (file, number, byte) = direct(place)?;
        word.set(fields.file, file)?;
        word.set(fields.number, number)?;
        if coarse { word.set_scaled(fields.half, byte, 16) } else { word.set(fields.byte, byte) }
    }

    fn destination(&mut self, dst: Destination) -> Result<(), Error> {
        let (align16, is_macro) = (self.instruction.align16, self.instruction.is_macro());
        self.place(&field::DST, dst.place, dst.ty, align16 || is_macro)?;
        if is_macro {
            self.word.set_code(field::DST.extension, field::EXTENSIONS, dst.extension)?;
        } else if align16 {
            self.word.set(field::DST_WRITE_MASK, dst.write_mask)?;
        }
        self.word.set_code(field::DST_STRIDE, field::HORIZONTAL_STRIDES, dst.stride)
    }

    fn source(&mut self, slot: usize, register: Register) -> Result<(), Error> {
        let (align16, is_macro) = (self.instruction.align16, self.instruction.is_macro());
        let fields = &field::SRC[slot];
        self.place(&fields.place, register.place, register.ty, align16 || is_macro)?;
        let word = &mut self.word;
        word.set(fields.absolute, register.absolute)?;
        word.set(fields.negate, register.negate)?;
        word.set_code(fields.vertical, field::VERTICAL_STRIDES, register.region.vertical)?;
        if !align16 {
            word.set_code(fields.width, field::WIDTHS, register.region.width)?;
            word.set_code(
                fields.horizontal,
                field::HORIZONTAL_STRIDES,
                register.region.horizontal,
            )?;
        }
        if is_macro {
            word.set_code(fields.place.extension, field::EXTENSIONS, register.extension)?;
        } else if align16 {
            word.set(fields.swizzle, register.swizzle.0)?;
        }
        Ok(())
    }

    fn immediate(&mut self, slot: usize, Immediate { ty, bits }: Immediate) -> Result<(), Error> {
        let (word, fields) = (&mut self.word, &field::SRC[slot].place);
        word.set(fields.file, field::FILE_IMMEDIATE)?;
        word.set_code(
            fields.ty,
            field::immediate_types(word.generation, self.instruction.opcode),
            ty,
        )?;
        match ty.immediate_bits() {
            64 => word.set(field::IMMEDIATE64, bits),
            32 => word.set(field::IMMEDIATE32, bits),
            // A word is repeated in both halves (IVB PRM vol. 4 part 3, "Immediate").
            _ => word.set(field::IMMEDIATE32, bits << 16 | bits),
        }
    }

    /// The operands that a branch does not use are filled as Intel's assembler fills them, or on
    /// Gen7 as Mesa does.
    fn branch(&mut self) -> Result<(), Error> {
        let Instruction { opcode, detail, dst, src, .. } = self.instruction;
        let generation = self.word.generation;
        let ip = Register::arf(Arf::InstructionPointer, 0, 0, Type::UD);
        match opcode {
            Opcode::Jmpi => {
                self.destination(ip.into())?;
                self.source(0, ip)?;
            }
            Opcode::Brd | Opcode::Brc => self.destination(ip.retyped(Type::D).into())?,
            Opcode::Call | Opcode::Calla => {
                self.destination(dst)?;
                // IGC's `iga/IGALibrary/Backend/GED/Encoder.cpp` says that Gen11 needs the wider.
                let region = Region::new(2, if generation < Gen11 { 2 } else { 4 }, 1);
                self.source(0, Register::null(Type::UD).with_region(region))?;
            }
            _ if generation < Gen8 => {
                self.destination(Register::null(Type::D).into())?;
                self.source(0, Register::null(Type::D))?;
            }
            _ => self.destination(Destination::NULL)?,
        }
        let register_slot = field::target_slot(generation, opcode);
        let Detail::Jump { jip, uip } = detail else {
            let slot =
                register_slot.ok_or_else(|| unencodable("this branch without a distance"))?;
            return self.source(slot, *payload(&src[0])?);
        };
        if opcode == Opcode::Ret {
            return Err(unencodable("a return with a distance"));
        }
        let has_uip = opcode.has_uip(generation);
        let slot = register_slot.unwrap_or(usize::from(generation < Gen8 || !has_uip));
        let (jip_field, unit) = field::jip(generation, opcode);
        let narrow = generation < Gen8 && register_slot.is_none();
        self.immediate(slot, Immediate::new(if narrow { Type::W } else { Type::D }, 0))?;
        // The hardware counts a `jmpi` from the instruction after it.
        let origin = if opcode == Opcode::Jmpi { self.instruction.size() as i64 } else { 0 };
        self.word.set_signed(jip_field, i64::from(jip) - origin, unit.into())?;
        if has_uip {
            self.word.set_signed(field::UIP, uip.into(), unit.into())?;
        }
        Ok(())
    }

    fn send(&mut self, send: Send) -> Result<(), Error> {
        self.destination(self.instruction.dst)?;
        let source = *payload(&self.instruction.src[0])?;
        self.place(&field::SRC[0].place, source.place, source.ty, true)?;
        match send.descriptor {
            Descriptor::Immediate(bits) => {
                self.immediate(1, Immediate::new(Type::UD, 0))?;
                self.word.set(send::DESCRIPTOR, bits)?;
            }
            Descriptor::Address(0) => {
                self.source(1, Register::arf(Arf::Address, 0, 0, Type::UD))?
            }
            Descriptor::Address(_) => return Err(unencodable("a descriptor outside a0.0")),
        }
        match send.extended {
            Descriptor::Immediate(0) => {}
            Descriptor::Immediate(bits) if self.word.generation >= Gen9 && bits & 0xffff == 0 => {
                self.word.set(send::EXTENDED, bits >> 16)?;
            }
            _ => return Err(unencodable("this extended descriptor without a split send")),
        }
        self.word.set(send::END_OF_THREAD, send.end_of_thread)
    }

    fn split_send(&mut self, send: Send) -> Result<(), Error> {
        let Self { word, instruction: Instruction { dst, src, .. } } = self;
        let (file, number, byte) = direct(dst.place)?;
        word.set(send::SPLIT_DST_IS_GRF, file)?;
        word.set(field::DST.number, number)?;
        word.set_scaled(field::DST.half, byte, 16)?;
        word.set_code(field::DST.ty, field::register_types(word.generation), dst.ty)?;
        let (number, byte) = general(payload(&src[0])?.place)?;
        word.set(field::SRC[0].place.number, number)?;
        word.set_scaled(field::SRC[0].place.half, byte, 16)?;
        let (file, number, 0) = direct(payload(&src[1])?.place)? else {
            return Err(unencodable("a second payload inside a register"));
        };
        word.set(send::SPLIT_SRC1_IS_GRF, file)?;
        word.set(send::SPLIT_SRC1_NUMBER, number)?;
        match send.descriptor {
            Descriptor::Immediate(bits) => word.set(send::DESCRIPTOR, bits)?,
            Descriptor::Address(0) => word.set(send::SPLIT_DESCRIPTOR_IN_A0, true)?,
            Descriptor::Address(_) => return Err(unencodable("a descriptor outside a0.0")),
        }
        match send.extended {
            Descriptor::Immediate(bits) if bits & 0xfc3f == 0 => {
                word.set(send::SPLIT_LENGTH, bits >> 6 & 0xf)?;
                word.set(send::SPLIT_EXTENDED, bits >> 16)?;
            }
            Descriptor::Immediate(bits) => {
                return Err(Error::Overflow {
                    field: send::SPLIT_EXTENDED.name,
                    value: bits.into(),
                });
            }
            Descriptor::Address(dword) => {
                word.set(send::SPLIT_EXTENDED_IN_A0, true)?;
                word.set(send::SPLIT_EXTENDED_ADDRESS, dword)?;
            }
        }
        word.set(send::END_OF_THREAD, send.end_of_thread)
    }

    fn ternary_align16(&mut self) -> Result<(), Error> {
        let is_macro = self.instruction.is_macro();
        let Self { word, instruction: Instruction { dst, src, .. } } = self;
        let (number, byte) = general(dst.place)?;
        if dst.stride != 1 {
            return Err(unencodable("a strided three-source destination"));
        }
        word.set(ternary::DST_NUMBER, number)?;
        word.set_scaled(ternary::DST_DWORD, byte, 4)?;
        word.set_code(ternary::DST_TYPE, ternary::ALIGN16_TYPES, dst.ty)?;
        word.set_code(ternary::SOURCE_TYPE, ternary::ALIGN16_TYPES, src[0].ty())?;
        if is_macro {
            word.set_code(ternary::DST_WRITE_MASK, field::EXTENSIONS, dst.extension)?;
        } else {
            word.set(ternary::DST_WRITE_MASK, dst.write_mask)?;
        }
        for (slot, source) in src.iter().enumerate() {
            let register = payload(source)?;
            match (src[0].ty(), register.ty) {
                (Type::F | Type::HF, ty @ (Type::F | Type::HF)) if slot > 0 => {
                    word.set(ternary::IS_HALF[slot - 1], ty == Type::HF)?;
                }
                (first, ty) if first == ty => {}
                _ => return Err(unencodable("three sources of different types")),
            }
            let (number, byte) = general(register.place)?;
            word.set(ternary::NUMBER[slot], number)?;
            word.set(ternary::DWORD[slot], byte / 4)?;
            word.set_scaled(ternary::ODD_WORD[slot], byte % 4, 2)?;
            word.set(ternary::ABSOLUTE[slot], register.absolute)?;
            word.set(ternary::NEGATE[slot], register.negate)?;
            word.set(ternary::REPLICATE[slot], register.region == Region::SCALAR)?;
            if is_macro {
                word.set_code(ternary::SWIZZLE[slot], field::EXTENSIONS, register.extension)?;
            } else {
                word.set(ternary::SWIZZLE[slot], register.swizzle.0)?;
            }
        }
        Ok(())
    }

    fn ternary_align1(&mut self) -> Result<(), Error> {
        let is_macro = self.instruction.is_macro();
        let Self { word, instruction: Instruction { dst, src, exec_size, align16, .. } } = self;
        if *align16 {
            return Err(unencodable("Align16 mode"));
        }
        let general_or_accumulator = |place: Place| {
            if place.is_arf(Arf::Accumulator) || place.is_null() {
                direct(place).map(|(_, number, byte)| (true, number, byte))
            } else {
                general(place).map(|(number, byte)| (false, number, byte))
            }
        };
        let types = ternary::align1_types(dst.ty.is_float());
        word.set(ternary::IS_FLOAT, dst.ty.is_float())?;
        word.set_code(ternary::DST_TYPE, types, dst.ty)?;
        let (is_accumulator, number, byte) = general_or_accumulator(dst.place)?;
        word.set(ternary::DST_IS_ACCUMULATOR, is_accumulator)?;
        word.set(ternary::DST_NUMBER, number)?;
        word.set_code(ternary::DST_STRIDE, ternary::DST_STRIDES, dst.stride)?;
        word.set_scaled(ternary::DST_QWORD, byte, if is_macro { 32 } else { 8 })?;
        if is_macro {
            word.set_code(ternary::DST_EXTENSION, field::EXTENSIONS, dst.extension)?;
        }
        for (slot, source) in src.iter().enumerate() {
            word.set_code(ternary::TYPE[slot], types, source.ty())?;
            let register = match source {
                Source::Immediate(immediate)
                    if slot != 1 && immediate.ty.immediate_bits() == 16 =>
                {
                    word.set(ternary::NOT_GRF[slot], true)?;
                    word.set(ternary::IMMEDIATE[slot], immediate.bits)?;
                    continue;
                }
                _ => payload(source)?,
            };
            let (is_accumulator, number, byte) = general_or_accumulator(register.place)?;
            if is_accumulator && slot != 1 {
                return Err(unencodable("an accumulator as src0 or src2 of three"));
            }
            word.set(ternary::NOT_GRF[slot], is_accumulator)?;
            word.set(ternary::NUMBER[slot], number)?;
            word.set(ternary::ABSOLUTE[slot], register.absolute)?;
            word.set(ternary::NEGATE[slot], register.negate)?;
            word.set_scaled(ternary::BYTE[slot], byte, if is_macro { 32 } else { 1 })?;
            if is_macro {
                word.set_code(ternary::EXTENSION[slot], field::EXTENSIONS, register.extension)?;
            }
            // There is no width field: it follows from the strides.
            let (vertical, horizontal) = match (register.region, register.region.stride(*exec_size))
            {
                (Region { vertical: Some(vertical), horizontal, .. }, _)
                    if slot < 2
                        && register.region
                            == super::decode::implied_region(slot, vertical, horizontal) =>
                {
                    (vertical, horizontal)
                }
                (_, Some(0)) => (0, 0),
                (_, Some(stride)) => (8, stride),
                (_, None) => return Err(unencodable("this region in a three-source instruction")),
            };
            word.set_code(ternary::HORIZONTAL[slot], field::HORIZONTAL_STRIDES, horizontal)?;
            if slot < 2 {
                word.set_code(ternary::VERTICAL[slot], ternary::VERTICAL_STRIDES, vertical)?;
            }
        }
        Ok(())
    }
}
