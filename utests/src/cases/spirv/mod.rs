//! Programs of SPIR-V, which `spirv-as` assembles.

mod frame;
mod instructions;
mod malformed;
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

case!(spirv_uneven_groups, needs: "cl_khr_il_program non_uniform_work_groups", issue: "Intel's driver goes by -cl-std");
fn spirv_uneven_groups(gpu: &Gpu) -> Outcome {
    let launch = |common, options| {
        let program = Program::from_il(gpu, &Frame { common, ..Frame::default() }.module(&[SUM])?)?;
        program.build(options)?;
        gpu.compute::<i32>(
            &program.kernel("k")?,
            Range::from(ITEMS).local([24]),
            &[&gpu.input(&inputs())?],
        )
    };
    let sums: Vec<_> = inputs().into_iter().map(|[a, b]| a + b).collect();
    check::same("the sums", &launch("OpSource OpenCL_C 200000", "")?, &sums)?;
    check::refused(
        "the option",
        launch("", "-cl-uniform-work-group-size"),
        CL_INVALID_WORK_GROUP_SIZE,
    )?;
    check::refused(
        "OpenCL C 1.2",
        launch("OpSource OpenCL_C 102000", ""),
        CL_INVALID_WORK_GROUP_SIZE,
    )
}

case!(spirv_big_endian, needs: "SPIR-V_1.0", issue: "Intel's driver crashes");
fn spirv_big_endian(gpu: &Gpu) -> Outcome {
    let mut module = Frame::default().module(&[SUM])?;
    module.chunks_mut(4).for_each(<[u8]>::reverse);
    let program = Program::from_il(gpu, &module)?;
    program.build("")?;
    check_results(gpu, &program, |a, b| a + b)
}

case!(spirv_specialisation, needs: "cl_khr_il_program", issue: "Intel's driver crashes");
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

case!(spirv_specialised_group_size, needs: "SPIR-V_1.2", issue: "Intel's driver does not find the constant");
fn spirv_specialised_group_size(gpu: &Gpu) -> Outcome {
    let common = "%size = OpSpecConstant %u32 4; OpDecorate %size SpecId 0;
        OpExecutionModeId %k LocalSizeId %size %u32_1 %u32_1";
    let frame = Frame { minor_version: 2, common, ..Frame::default() };
    let program = Program::from_il(gpu, &frame.module(&[SUM])?)?;
    program.specialise(0, 32u32)?;
    program.build("")?;
    let required = program.kernel("k")?.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
    check::equal("the required size", required.value()?, [32usize, 1, 1])?;
    check_results(gpu, &program, |a, b| a + b)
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
    let common =
        r#"OpDecorate %twice LinkageAttributes "twice" Import; %unary = OpTypeFunction %u32 %u32"#;
    let functions =
        "%twice = OpFunction %u32 None %unary; %n = OpFunctionParameter %u32; OpFunctionEnd";
    let frame = Frame { common, functions, ..Frame::default() };
    object(gpu, &frame.module(&["$n = OpConvertFToS %u32 %x; $r = OpFunctionCall %u32 %twice $n"])?)
}

fn callee(gpu: &Gpu, linkage: &str) -> Outcome<Program> {
    let extension = if linkage == "Export" { "" } else { r#"OpExtension "SPV_KHR_linkonce_odr""# };
    let text = include_str!("../../../kernels/intermediate/twice.spvasm");
    object(
        gpu,
        &assemble_spirv(0, &text.replace("{extension}", extension).replace("{linkage}", linkage))?,
    )
}

case!(spirv_linking, needs: "cl_khr_il_program");
fn spirv_linking(gpu: &Gpu) -> Outcome {
    let (main, source) = (
        caller(gpu)?,
        Program::from_source(gpu, &["uint twice(uint n) { return (int)(2.0f * (int)n); }"])?,
    );
    source.compile("", &[])?;
    for other in [callee(gpu, "Export")?, source] {
        check_results(gpu, &Program::link(gpu, "", &[&main, &other])?, |a, _| 2 * a)?;
    }
    Ok(())
}

case!(spirv_import_missing, needs: "cl_khr_il_program", issue: "Intel's driver returns CL_INVALID_BINARY");
fn spirv_import_missing(gpu: &Gpu) -> Outcome {
    check::refused("the link", Program::link(gpu, "", &[&caller(gpu)?]), CL_LINK_PROGRAM_FAILURE)
}

case!(spirv_link_once, needs: "cl_khr_spirv_linkonce_odr");
fn spirv_link_once(gpu: &Gpu) -> Outcome {
    let [first, second] = [callee(gpu, "LinkOnceODR")?, callee(gpu, "LinkOnceODR")?];
    check_results(gpu, &Program::link(gpu, "", &[&first, &second, &caller(gpu)?])?, |a, _| 2 * a)
}
