//! Generated code avoids the sequences on which Skylake fails. Running it would not show them.

use cruller_backend::generate;
use cruller_gen::chip::Chip;
use cruller_gen::isa::{self, Arf, Detail, Instruction, MathFunction, Opcode};

/// A kernel that goes from the local id, `%x:f32`, through `body` to store `%result:i32`.
fn compile(body: &str) -> Vec<Instruction> {
    let text = format!(
        "kernel k local 4 private 0
        entry():
            %id:i32 = local_id(0)
            %x:f32 = unsigned_to_float %id
            {body}
            store(local,4) 0:i64, %result
            return"
    );
    let program = generate(text.parse().unwrap(), Chip::Skl, Some(16)).unwrap();
    let decoded = isa::disassemble(Chip::Skl.generation(), &program.kernels[0].code).unwrap();
    decoded.into_iter().map(|(_, instruction)| instruction).collect()
}

#[test]
fn the_flag_is_read_before_the_thread_ends() {
    let code = compile(
        "%less:i1 = cmp(ult) %id, 5:i32
        %result:i32 = sign_extend %less",
    );
    let written = code.iter().rposition(|instruction| instruction.condition.is_some()).unwrap();
    let mut sources = code[written + 1..].iter().flat_map(Instruction::sources);
    assert!(sources.any(|source| source.register().is_some_and(|at| at.place.is_arf(Arf::Flag))));
}

#[test]
fn a_division_is_parted_from_a_write_to_two_registers() {
    let code = compile(
        "%square:f32 = fmul %x, %x
        %quotient:f32 = fdiv %x, %square
        %sum:f32 = fadd %quotient, %x
        %result:i32 = bitcast %sum",
    );
    let is_division = |found: &Instruction| found.detail == Detail::Math(MathFunction::Fdiv);
    let after = &code[code.iter().position(is_division).unwrap() + 1..];
    assert_eq!([after[0].opcode, after[1].opcode], [Opcode::Nop, Opcode::Add]);
    assert_eq!(after[1].exec_size, 16);
}
