//! Which types and modifiers each opcode takes.
//!
//! The source is each opcode's tables in the Ivy Bridge PRM. Later chips' additions are from Mesa,
//! or are forms that Intel's compiler emits for them.

use super::{Rule, Subject, is_dword};
use crate::chip::Generation::{Gen8, Gen11};
use crate::isa::Opcode::*;
use crate::isa::{Detail, Source, Type};

pub const ARITHMETIC: &[Rule] = &[
    Rule {
        name: "opcode-types",
        requirement: "the sources must be of types that the opcode takes on this chip",
        origin: "IVB, the type table of each opcode; Mesa",
        is_broken: |s| !s.instruction.sources().iter().all(|source| takes(s, source)),
    },
    Rule {
        name: "opcode-destination",
        requirement: "only moves, sums, products, selections, comparisons, logic, shifts and macros give 64 bits",
        origin: "IVB, the type table of each opcode",
        is_broken: |s| {
            let opcode = s.instruction.opcode;
            let moves = matches!(opcode, Mov | Movi | Smov | Dim | Sel | Cmp | Cmpn);
            let computes = matches!(opcode, Add | Mul | Mac | Mad | Shl | Shr | Asr);
            let may = moves || computes || opcode.is_logic() || s.instruction.is_macro();
            s.instruction.dst.ty.bytes() == 8 && !s.instruction.dst.place.is_null() && !may
        },
    },
    Rule {
        name: "opcode-modifiers",
        requirement: "the opcode must take the saturation, condition and source modifiers that it is given",
        origin: "IVB, the modifier table of each opcode",
        is_broken: |s| {
            let opcode = s.instruction.opcode;
            let on_fields = matches!(opcode, Bfe | Bfi1 | Bfi2 | Bfrev | Cbit | Fbh | Fbl);
            let carries = matches!(opcode, Addc | Subb);
            let never_saturates =
                on_fields || carries || opcode.is_logic() || matches!(opcode, Cmp | Cmpn | Frc);
            s.instruction.saturate && never_saturates
                || s.instruction.condition.is_some() && on_fields
                || s.is_modified() && (on_fields || carries)
        },
    },
    Rule {
        name: "mixed-mode",
        requirement: "Broadwell mixes halves and singles only in a move",
        origin: "IGC's hasMixMode",
        is_broken: |s| s.mixes_floats() && !s.has_mixed_mode() && s.instruction.opcode != Mov,
    },
    Rule {
        name: "half-math-size",
        requirement: "math on halves has at most 8 channels",
        origin: "Mesa's brw_fs_lower_simd_width.cpp",
        is_broken: |s| {
            s.instruction.opcode == Math
                && s.instruction.exec_size > 8
                && s.has_type(|ty| ty == Type::HF)
        },
    },
];

fn takes(subject: &Subject<'_>, source: &Source) -> bool {
    let (ty, instruction) = (source.ty(), subject.instruction);
    let is_single = matches!(ty, Type::F | Type::VF);
    let is_narrow = ty.bytes() < 8;
    let is_integer = !ty.is_float() && is_narrow;
    match instruction.opcode {
        Frc | Rndd | Rnde | Rndu | Rndz | Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Lrp => is_single,
        Csel if subject.generation < Gen11 => is_single,
        Mad if subject.generation < Gen11 => ty.is_float(),
        Bfe | Bfi1 | Bfi2 | Bfrev | Fbh | Lzd | Subb | Mach => {
            is_dword(ty) || is_integer && source.register().is_none()
        }
        // Intel's compiler gives words to `fbl` and `addc`.
        Avg | Cbit | Rol | Ror | Fbl | Addc => is_integer,
        Mac if subject.generation < Gen8 => !is_dword(ty),
        Math if !instruction.is_macro() => {
            let divides =
                matches!(instruction.detail, Detail::Math(it) if it.is_integer_division());
            is_narrow && ty.is_float() != divides
        }
        _ => true,
    }
}
