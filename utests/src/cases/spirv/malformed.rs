//! What is not a valid module.

use opencl_sys::*;

use super::SUM;
use super::frame::{Frame, assemble_spirv};
use crate::cases::prelude::*;

case!(spirv_not_a_module, needs: "cl_khr_il_program", issue: "Intel's driver returns CL_INVALID_BINARY");
fn spirv_not_a_module(gpu: &Gpu) -> Outcome {
    let module = Frame::default().module(&[SUM])?;
    let ending_in = |last: u32| [&module[..], &last.to_le_bytes()].concat();
    [
        ("nothing", &[][..]),
        ("source", b"kernel void k() { /* text */ }  "),
        ("part of a header", &module[..12]),
        ("only a header", &module[..20]),
        ("part of a word", &module[..module.len() - 1]),
        ("an instruction of no length", &ending_in(0)),
        ("an instruction that is cut short", &ending_in(9 << 16)),
    ]
    .into_iter()
    .try_for_each(|(what, bytes)| {
        check::refused(what, Program::from_il(gpu, bytes), CL_INVALID_VALUE)
    })
}

case!(spirv_invalid_modules, needs: "cl_khr_il_program", issue: "the specification leaves these undefined");
fn spirv_invalid_modules(gpu: &Gpu) -> Outcome {
    let with = |row: &str| Frame::default().text(&[row]);
    let doubling = |n| format!("$t{} = OpTypeStruct $t{n} $t{n};", n + 1);
    let vast =
        format!("$t0 = OpTypeStruct %u8; {} {SUM}", (0..64).map(doubling).collect::<String>());
    for (minor_version, text, complaint) in [
        (0, with(SUM).replace("Physical64", "Physical32"), "32-bit"),
        (5, with(SUM), "SPIR-V 1.5"),
        (0, with(&format!("OpCapability Shader; {SUM}")), "capability Shader"),
        (0, with("$r = OpIAdd %u32 %a $nothing"), "not a value"),
        (0, with(&format!("{SUM}; {SUM}")), "defined twice"),
        (0, with("$r = OpIAdd %u32 %a %x"), "not valid"),
        (0, with("$r = OpCompositeExtract %u32 %a 0"), "composite"),
        (0, with("$r = OpExtInst %u32 %std sin %x"), "'sin' has the wrong types"),
        (0, with("$r = OpDPdx %u32 %a"), "OpDPdx"),
        (0, with(&format!("OpBranch $nowhere; $next = OpLabel; {SUM}")), "not valid"),
        (0, with(&format!("$v = OpFunctionCall %void %k %out %in; {SUM}")), "recursion"),
        (0, with(SUM).replace("OpFunctionEnd", ""), "no end"),
        (0, with(&vast), "too large"),
    ] {
        let program = Program::from_il(gpu, &assemble_spirv(minor_version, &text)?)?;
        check::refused(complaint, program.build(""), CL_BUILD_PROGRAM_FAILURE)?;
        let log = program.build_info(CL_PROGRAM_BUILD_LOG)?.text();
        check::ensure(log.contains(complaint), format_args!("the log lacks {complaint:?}: {log}"))?;
    }
    Ok(())
}

case!(spirv_damaged_modules, needs: "cl_khr_il_program", issue: "the specification leaves these undefined");
fn spirv_damaged_modules(gpu: &Gpu) -> Outcome {
    let module = Frame::default()
        .module(&[SUM, "$f = OpExtInst %f32 %std fmax %x %y; $r = OpConvertFToS %u32 $f"])?;
    for bit in random_in(3, 128, 0..8 * module.len()) {
        let mut damaged = module.clone();
        damaged[bit / 32 * 4] ^= 1 << (bit % 8);
        match Program::from_il(gpu, &damaged).and_then(|program| program.build("")) {
            Ok(()) | Err(Failure::Call { status: CL_INVALID_VALUE, .. }) => {}
            Err(Failure::Build { status: CL_BUILD_PROGRAM_FAILURE, log })
                if !log.contains("compiler") => {}
            Err(other) => return Err(other),
        }
    }
    Ok(())
}
