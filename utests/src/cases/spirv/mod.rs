//! Programs of SPIR-V, which `spirv-as` assembles.

mod frame;
mod instructions;
mod together;

use opencl_sys::*;

use super::prelude::*;
use frame::{Frame, ITEMS, assemble_spirv, inputs, run};

const SUM: &str = "$r = OpIAdd %u32 %a %b";

fn check_results(gpu: &Gpu, program: &Program, want: impl Fn(i32, i32) -> i32) -> Outcome {
    let want: Vec<_> = inputs().into_iter().map(|[a, b]| want(a, b)).collect();
    check::same("the results", &run(gpu, program, 1, &[])?, &want)
}

case!(spirv_program, needs: "cl_khr_il_program");
fn spirv_program(gpu: &Gpu) -> Outcome {
    let common = "OpExecutionMode %k LocalSize 32 1 1";
    let module = Frame { common, ..Frame::default() }.module(&[SUM])?;
    for create in [Program::from_il, Program::from_il_by_extension] {
        let program = create(gpu, &module)?;
        program.build("-cl-kernel-arg-info")?;
        check::same("the IL", &program.il()?, &module)?;
        check::equal("the kernels", &*program.info(CL_PROGRAM_KERNEL_NAMES)?.text(), "k")?;
        let required = program.kernel("k")?.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
        check::equal("the required size", required.value()?, [32usize, 1, 1])?;
        check_results(gpu, &program, |a, b| a + b)?;
        let reloaded = Program::from_binary(gpu, &program.binary()?)?;
        reloaded.build("")?;
        check_results(gpu, &reloaded, |a, b| a + b)?;
    }
    Ok(())
}

case!(spirv_big_endian, needs: "cl_khr_il_program");
fn spirv_big_endian(gpu: &Gpu) -> Outcome {
    let mut module = Frame::default().module(&[SUM])?;
    module.chunks_mut(4).for_each(<[u8]>::reverse);
    let program = Program::from_il(gpu, &module)?;
    program.build("")?;
    check_results(gpu, &program, |a, b| a + b)
}

case!(spirv_specialisation, needs: "cl_khr_il_program");
fn spirv_specialisation(gpu: &Gpu) -> Outcome {
    let common = "%count = OpSpecConstant %u8 2; %wide = OpSpecConstant %u64 0; %scale = OpSpecConstant %f32 1;
        %adds = OpSpecConstantTrue %bool; OpDecorate %count SpecId 1; OpDecorate %wide SpecId 2;
        OpDecorate %scale SpecId 3; OpDecorate %adds SpecId 40; %length = OpSpecConstantOp %u8 IMul %count %u8_2;
        %shifted = OpSpecConstantOp %u64 ShiftRightLogical %wide %u32_32; %high = OpSpecConstantOp %u32 UConvert %shifted;
        %array = OpTypeArray %u8 %length; %arrays = OpTypePointer CrossWorkgroup %array";
    let row = "$p = OpBitcast %arrays %out; $q = OpPtrAccessChain %arrays $p %u32_1; $start = OpConvertPtrToU %u32 $p;
        $end = OpConvertPtrToU %u32 $q; $size = OpISub %u32 $end $start; $f = OpFMul %f32 %y %scale;
        $scaled = OpConvertFToS %u32 $f; $more = OpSelect %u32 %adds %a %high; $sum = OpIAdd %u32 $scaled $more;
        $r = OpIAdd %u32 $sum $size";
    let module = Frame { common, ..Frame::default() }.module(&[row])?;
    let program = Program::from_il(gpu, &module)?;
    program.build("")?;
    check_results(gpu, &program, |a, b| b + a + 4)?;

    let program = Program::from_il(gpu, &module)?;
    program.specialise(1, 9u8)?;
    program.specialise(1, 50u8)?;
    program.specialise(2, 7000u64 << 32)?;
    program.specialise(3, -3f32)?;
    program.specialise(40, 0u8)?;
    program.build("")?;
    check::same("the IL", &program.il()?, &module)?;
    check_results(gpu, &program, |_, b| -3 * b + 7000 + 100)
}

case!(spirv_specialisation_refused, needs: "cl_khr_il_program");
fn spirv_specialisation_refused(gpu: &Gpu) -> Outcome {
    let row = "$r = OpSpecConstant %u32 2; OpDecorate $r SpecId 1";
    let program = Program::from_il(gpu, &Frame::default().module(&[row])?)?;
    check::refused("an unknown id", program.specialise(2, 0u32), CL_INVALID_SPEC_ID)?;
    check::refused("a wrong size", program.specialise(1, 0u64), CL_INVALID_VALUE)?;
    let source = Program::from_source(gpu, &["kernel void k() {}"])?;
    check::refused("a program of source", source.specialise(1, 0u32), CL_INVALID_PROGRAM)
}

fn object(gpu: &Gpu, module: &[u8]) -> Outcome<Program> {
    let program = Program::from_il(gpu, module)?;
    program.compile("", &[]).map(|()| program)
}

/// Its kernel calls `uint twice(uint)`.
fn caller(gpu: &Gpu) -> Outcome<Program> {
    let common = r#"OpDecorate %twice LinkageAttributes "twice" Import; %unary = OpTypeFunction %u32 %u32"#;
    let functions = "%twice = OpFunction %u32 None %unary; %n = OpFunctionParameter %u32; OpFunctionEnd";
    let frame = Frame { common, functions, ..Frame::default() };
    object(gpu, &frame.module(&["$r = OpFunctionCall %u32 %twice %a"])?)
}

fn callee(gpu: &Gpu, linkage: &str) -> Outcome<Program> {
    let extension = if linkage == "Export" { "" } else { r#"OpExtension "SPV_KHR_linkonce_odr""# };
    let text = include_str!("../../../kernels/intermediate/twice.spvasm");
    object(gpu, &assemble_spirv(0, &text.replace("{extension}", extension).replace("{linkage}", linkage))?)
}

case!(spirv_linking, needs: "cl_khr_il_program");
fn spirv_linking(gpu: &Gpu) -> Outcome {
    let (main, source) = (caller(gpu)?, Program::from_source(gpu, &["uint twice(uint n) { return 2 * n; }"])?);
    source.compile("", &[])?;
    for other in [callee(gpu, "Export")?, source] {
        check_results(gpu, &Program::link(gpu, "", &[&main, &other])?, |a, _| 2 * a)?;
    }
    check::refused("a link without the import", Program::link(gpu, "", &[&main]), CL_LINK_PROGRAM_FAILURE)
}

case!(spirv_link_once, needs: "cl_khr_spirv_linkonce_odr");
fn spirv_link_once(gpu: &Gpu) -> Outcome {
    let [first, second] = [callee(gpu, "LinkOnceODR")?, callee(gpu, "LinkOnceODR")?];
    check_results(gpu, &Program::link(gpu, "", &[&first, &second, &caller(gpu)?])?, |a, _| 2 * a)
}

case!(spirv_not_a_module, needs: "cl_khr_il_program");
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
    .try_for_each(|(what, bytes)| check::refused(what, Program::from_il(gpu, bytes), CL_INVALID_VALUE))
}

case!(spirv_invalid_modules, needs: "cl_khr_il_program", issue: "the specification leaves these undefined");
fn spirv_invalid_modules(gpu: &Gpu) -> Outcome {
    let with = |row: &str| Frame::default().text(&[row]);
    let doubling = |n| format!("$t{} = OpTypeStruct $t{n} $t{n};", n + 1);
    let vast = format!("$t0 = OpTypeStruct %u8; {} {SUM}", (0..64).map(doubling).collect::<String>());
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
    let module = Frame::default().module(&[SUM, "$f = OpExtInst %f32 %std fmax %x %y; $r = OpConvertFToS %u32 $f"])?;
    for bit in random_in(3, 2 * ITEMS, 0..8 * module.len()) {
        let mut damaged = module.clone();
        damaged[bit / 32 * 4] ^= 1 << (bit % 8);
        match Program::from_il(gpu, &damaged).and_then(|program| program.build("")) {
            Ok(()) | Err(Failure::Call { status: CL_INVALID_VALUE, .. }) => {}
            Err(Failure::Build { status: CL_BUILD_PROGRAM_FAILURE, log }) if !log.contains("compiler") => {}
            Err(other) => return Err(other),
        }
    }
    Ok(())
}
