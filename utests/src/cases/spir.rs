//! Programs of SPIR 1.2. LLVM 14 assembles them, since every driver can read its bitcode.

use opencl_sys::*;

use super::prelude::*;

const TEXT: &str = include_str!("../../kernels/intermediate/spir.ll");
const OPTIONS: &str = "-x spir -spir-std=1.2 -cl-kernel-arg-info";
const ITEMS: usize = 32;

fn bitcode(text: &str) -> Outcome<Vec<u8>> {
    assemble(&["llvm-as-14"], text)
}

fn built(gpu: &Gpu) -> Outcome<Program> {
    let program = Program::from_binary(gpu, &bitcode(TEXT)?)?;
    program.build(OPTIONS).map(|()| program)
}

fn check_mirror(gpu: &Gpu, program: &Program) -> Outcome {
    let (values, range) = (random_in(1, ITEMS, -999..999), Range::from(ITEMS).local([ITEMS]));
    let got =
        gpu.compute(&program.kernel("mirror")?, range, &[&gpu.input(&values)?, &[1, 5000]])?;
    check::each("the mirror", &got, |i| {
        if i % 2 == 1 { -values[31 - i] - 5000 } else { values[31 - i] }
    })
}

case!(spir_program, needs: "cl_khr_spir");
fn spir_program(gpu: &Gpu) -> Outcome {
    let versions = gpu.info(CL_DEVICE_SPIR_VERSIONS)?.text();
    check::ensure(versions.split(' ').any(|version| version == "1.2"), "SPIR 1.2 is not listed")?;
    let program = built(gpu)?;
    check_mirror(gpu, &program)?;
    let kernel = program.kernel("mirror")?;
    check::equal("a name", &*kernel.argument_info(2, CL_KERNEL_ARG_NAME)?.text(), "line")?;
    check::equal(
        "the size",
        kernel.group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.value()?,
        [ITEMS, 1, 1],
    )?;
    let reloaded = Program::from_binary(gpu, &program.binary()?)?;
    reloaded.build("")?;
    check_mirror(gpu, &reloaded)
}

case!(spir_compile_and_link, needs: "cl_khr_spir");
fn spir_compile_and_link(gpu: &Gpu) -> Outcome {
    let program = Program::from_binary(gpu, &bitcode(TEXT)?)?;
    let kind = || program.build_info(CL_PROGRAM_BINARY_TYPE)?.value::<cl_program_binary_type>();
    check::equal("the first type", kind()?, CL_PROGRAM_BINARY_TYPE_INTERMEDIATE)?;
    program.compile(OPTIONS, &[])?;
    check::equal("the second type", kind()?, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)?;
    check_mirror(gpu, &Program::link(gpu, "", &[&program])?)
}

case!(spir_images, needs: "cl_khr_spir __opencl_c_images");
fn spir_images(gpu: &Gpu) -> Outcome {
    let (format, shape) = ((CL_R, CL_SIGNED_INT32), Shape(CL_MEM_OBJECT_IMAGE2D, [ITEMS, 1, 1]));
    let values = random_in(1, ITEMS, -999..999);
    let (from, to) =
        (Image::copy_of(gpu, format, shape, &values)?, Image::empty(gpu, format, shape)?);
    let border = Sampler::new(gpu, false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?;
    gpu.run(&built(gpu)?.kernel("shift")?, ITEMS, &[&to, &from, &border])?;
    let want =
        |i: usize| i.checked_sub(16).map_or(0, |left| values[left]) + values[(i + 16).min(31)];
    check::each("the image", &gpu.queue.read_image::<i32>(&to, shape.all())?, want)
}

case!(spir_invalid_modules, needs: "cl_khr_spir", issue: "the specification leaves these undefined");
fn spir_invalid_modules(gpu: &Gpu) -> Outcome {
    let (whole, with) = (bitcode(TEXT)?, |old, new| bitcode(&TEXT.replace(old, new)));
    for (module, complaint) in [
        (with("spir64-", "spir-")?, "32-bit"),
        (with("spir64-", "x86_64-")?, "target 'x86_64"),
        (with("!20 = !{i32 1, i32 2}", "!20 = !{i32 2, i32 0}")?, "SPIR 2.0"),
        (with("_Z7barrierj", "_Z7carrierj")?, "undefined function 'carrier'"),
        (whole[..whole.len() / 8 * 4].to_vec(), "not valid"),
        (whole[..4].to_vec(), "not valid"),
    ] {
        let program = Program::from_binary(gpu, &module)?;
        check::refused(complaint, program.build(OPTIONS), CL_BUILD_PROGRAM_FAILURE)?;
        let log = program.build_info(CL_PROGRAM_BUILD_LOG)?.text();
        check::ensure(log.contains(complaint), format_args!("the log lacks {complaint:?}: {log}"))?;
    }
    Ok(())
}
