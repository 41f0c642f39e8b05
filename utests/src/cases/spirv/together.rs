//! The instructions by which work-items meet, and those that use images, pipes and queues.

use opencl_sys::*;

use super::frame::{Frame, GROUP, ITEMS, inputs, run};
use crate::cases::prelude::*;

/// The first input of each work-item.
fn firsts() -> Vec<i32> {
    inputs().into_iter().map(|[a, _]| a).collect()
}

/// The values of the group of this size that work-item `i` is in.
fn around(values: &[i32], size: usize, i: usize) -> impl Iterator<Item = i32> {
    values[i / size * size..][..size].iter().copied()
}

/// A work-group's array, and `%mine`, the work-item's element of it.
const SHARED: &str = "%row = OpTypeArray %u32 %u32_32; %local_row = OpTypePointer Workgroup %row;
    %shared = OpVariable %local_row Workgroup; %local_id = OpVariable %input_u64x3 Input;
    OpDecorate %local_id BuiltIn LocalInvocationId; %local_ids = OpLoad %u64x3 %local_id;
    %l = OpCompositeExtract %u64 %local_ids 0; %mine = OpAccessChain %local_u32 %shared %l;
    %first = OpAccessChain %local_u32 %shared %u32_0";

case!(spirv_barriers_and_atomics, needs: "cl_khr_il_program");
#[rustfmt::skip]
fn spirv_barriers_and_atomics(gpu: &Gpu) -> Outcome {
    let (a, all) = (&firsts(), inputs().concat());
    let wait = "OpControlBarrier %u32_2 %u32_2 %u32_0x110";
    let update = |op| format!("{wait}; OpStore %mine %u32_0; {wait}; $old = {op} %u32 %first %u32_2 %u32_0x100 %a; {wait};
        $r = OpAtomicLoad %u32 %first %u32_2 %u32_0x100");
    Frame { common: SHARED, ..Frame::default() }.check_items(gpu, &[], &[
        (&format!("OpStore %mine %a; {wait}; $m = OpISub %u64 %u64_31 %l; $p = OpAccessChain %local_u32 %shared $m; $r = OpLoad %u32 $p"),
         &|i| a[i ^ 31]),
        (&update("OpAtomicIAdd"), &|i| around(a, GROUP, i).sum()),
        (&update("OpAtomicSMin"), &|i| around(a, GROUP, i).fold(0, i32::min)),
        (&update("OpAtomicUMax"), &|i| around(a, GROUP, i).fold(0, |x, y| (x as u32).max(y as u32) as i32)),
        (&format!("{wait}; OpAtomicStore %mine %u32_2 %u32_0x104 %a; $was = OpAtomicIDecrement %u32 %mine %u32_2 %u32_0x108;
          $odd = OpBitwiseOr %u32 $was %u32_1; $even = OpISub %u32 $odd %u32_1;
          $old = OpAtomicCompareExchange %u32 %mine %u32_2 %u32_0x110 %u32_0x100 %u32_7 $even; $new = OpLoad %u32 %mine;
          $r = OpIAdd %u32 $old $new"), &|i| a[i] - 1 + if a[i] & 1 == 1 { 7 } else { a[i] - 1 }),
        (&format!("{wait}; $event = OpTypeEvent; $pointer = OpTypePointer Function $event; $none = OpConstantNull $event;
          $list = OpVariable $pointer Function; $from = OpBitcast %global_u32 %in;
          $e = OpGroupAsyncCopy $event %u32_2 %first $from %u64_32 %u64_3 $none; OpStore $list $e;
          OpGroupWaitEvents %u32_2 %u32_1 $list; $r = OpLoad %u32 %mine"), &|i| all[i % GROUP * 3]),
    ])
}

case!(spirv_generic_pointers, needs: "cl_khr_il_program __opencl_c_generic_address_space", issue: "Intel's driver takes only pointers to bytes there");
#[rustfmt::skip]
fn spirv_generic_pointers(gpu: &Gpu) -> Outcome {
    let common = &format!("OpCapability GenericPointer; {SHARED}; %generic_u32 = OpTypePointer Generic %u32; OpStore %mine %b;
        %near = OpPtrCastToGeneric %generic_u32 %mine; %own_a = OpBitcast %global_u32 %own; %far = OpPtrCastToGeneric %generic_u32 %own_a;
        %is_near = OpSLessThan %bool %a %b; %any = OpSelect %generic_u32 %is_near %near %far");
    Frame { common, ..Frame::default() }.check(gpu, &[
        ("$r = OpLoad %u32 %any", i32::max),
        ("$p = OpGenericCastToPtrExplicit %local_u32 %any Workgroup; $n = OpConvertPtrToU %u64 $p; $c = OpIEqual %bool $n %u64_0;
          $r = OpSelect %u32 $c %u32_0 %u32_1", |a, b| (a < b).into()),
        ("$s = OpGenericPtrMemSemantics %u32 %any; $r = OpBitwiseAnd %u32 $s %u32_0x300", |a, b| if a < b { 0x100 } else { 0x200 }),
    ])
}

case!(spirv_work_groups, needs: "cl_khr_il_program __opencl_c_work_group_collective_functions");
#[rustfmt::skip]
fn spirv_work_groups(gpu: &Gpu) -> Outcome {
    let a = &firsts();
    Frame { common: "OpCapability Groups", ..Frame::default() }.check_items(gpu, &[], &[
        ("$r = OpGroupIAdd %u32 %u32_2 ExclusiveScan %a", &|i| around(a, GROUP, i).take(i % GROUP).sum()),
        ("$f = OpGroupFMax %f32 %u32_2 Reduce %x; $r = OpConvertFToS %u32 $f", &|i| around(a, GROUP, i).fold(i32::MIN, i32::max)),
        ("$r = OpGroupBroadcast %u32 %u32_2 %a %u64_19", &|i| a[i / GROUP * GROUP + 19]),
        ("$c = OpIEqual %bool %i %u32_40; $any = OpGroupAny %bool %u32_2 $c; $r = OpSelect %u32 $any %u32_1 %u32_0", &|i| (i >= GROUP).into()),
    ])
}

const SUB_GROUPS_OF_8: &str =
    "OpCapability Groups; OpCapability SubgroupDispatch; OpExecutionMode %k SubgroupSize 8";

case!(spirv_sub_groups, needs: "SPIR-V_1.2 cl_intel_subgroups cl_intel_required_subgroup_size");
#[rustfmt::skip]
fn spirv_sub_groups(gpu: &Gpu) -> Outcome {
    let (a, all) = (&firsts(), inputs().concat());
    let common = &format!(r#"{SUB_GROUPS_OF_8}; OpCapability SubgroupShuffleINTEL; OpCapability SubgroupBufferBlockIOINTEL;
        OpExtension "SPV_INTEL_subgroups""#);
    Frame { minor_version: 2, common, ..Frame::default() }.check_items(gpu, &[], &[
        ("$t = OpTypePointer Input %u32; $v = OpVariable $t Input; OpDecorate $v BuiltIn SubgroupId; $r = OpLoad %u32 $v",
         &|i| (i % GROUP / 8) as i32),
        ("$r = OpGroupSMin %u32 %u32_3 InclusiveScan %a", &|i| around(a, 8, i).take(i % 8 + 1).fold(i32::MAX, i32::min)),
        ("$r = OpSubgroupShuffleXorINTEL %u32 %a %u32_5", &|i| a[i ^ 5]),
        ("$r = OpSubgroupShuffleDownINTEL %u32 %a %u32_77 %u32_3", &|i| if i % 8 < 5 { a[i + 3] } else { 77 }),
        ("$p = OpBitcast %global_u32 %in; $v = OpSubgroupBlockReadINTEL %u32x2 $p; $r = OpCompositeExtract %u32 $v 1", &|i| all[8 + i % 8]),
    ])
}

case!(spirv_non_uniform_sub_groups, needs: "SPIR-V_1.3 cl_intel_required_subgroup_size cl_khr_subgroup_ballot \
    cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce cl_khr_subgroup_shuffle");
#[rustfmt::skip]
fn spirv_non_uniform_sub_groups(gpu: &Gpu) -> Outcome {
    let a = &firsts();
    let common = &format!("{SUB_GROUPS_OF_8}; OpCapability GroupNonUniformVote; OpCapability GroupNonUniformBallot;
        OpCapability GroupNonUniformArithmetic; OpCapability GroupNonUniformClustered; OpCapability GroupNonUniformShuffle;
        %below = OpSLessThan %bool %a %u32_0; %votes = OpGroupNonUniformBallot %u32x4 %u32_3 %below");
    let negatives = |i, count| around(a, 8, i).take(count).filter(|&a| a < 0).count() as i32;
    Frame { minor_version: 3, common, ..Frame::default() }.check_items(gpu, &[], &[
        ("$c = OpGroupNonUniformElect %bool %u32_3; $r = OpSelect %u32 $c %u32_1 %u32_0", &|i| (i % 8 == 0).into()),
        ("$r = OpGroupNonUniformBallotBitCount %u32 %u32_3 ExclusiveScan %votes", &|i| negatives(i, i % 8)),
        ("$c = OpGroupNonUniformLogicalXor %bool %u32_3 Reduce %below; $r = OpSelect %u32 $c %u32_1 %u32_0", &|i| negatives(i, 8) & 1),
        ("$r = OpGroupNonUniformIAdd %u32 %u32_3 ClusteredReduce %a %u32_4", &|i| around(a, 4, i).sum()),
        ("$v = OpGroupNonUniformShuffle %u32x2 %u32_3 %ab %u32_6; $r = OpCompositeExtract %u32 $v 0", &|i| a[i / 8 * 8 + 6]),
        ("$n = OpUDiv %u32 %i %u32_12; $c = OpGroupNonUniformAllEqual %bool %u32_3 $n; $r = OpSelect %u32 $c %u32_1 %u32_0",
         &|i| (i / 8 % 3 != 1).into()),
    ])
}

const PLANE: Shape = Shape(CL_MEM_OBJECT_IMAGE2D, [ITEMS, 2, 1]);

case!(spirv_images, needs: "cl_khr_il_program __opencl_c_images");
#[rustfmt::skip]
fn spirv_images(gpu: &Gpu) -> Outcome {
    let (all, format) = (inputs().concat(), (CL_R, CL_SIGNED_INT32));
    let (source, target) = (Image::copy_of(gpu, format, PLANE, &all)?, Image::copy_of(gpu, format, PLANE, &all)?);
    let repeating = Sampler::new(gpu, true, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST)?;
    let common = "OpCapability ImageBasic; OpCapability LiteralSampler; %read = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly;
        %written = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly; %sampler = OpTypeSampler; %sampled = OpTypeSampledImage %read;
        %at = OpCompositeConstruct %u32x2 %i %u32_1; %texel = OpCompositeConstruct %u32x4 %i %i %i %i; OpImageWrite %p1 %at %texel";
    let sample = "$v = OpImageSampleExplicitLod %u32x4 $s $where Lod %f32_0; $r = OpCompositeExtract %u32 $v 0";
    let frame = Frame { parameters: &["%read", "%written", "%sampler"], common, ..Frame::default() };
    frame.check_items(gpu, &[&source, &target, &repeating], &[
        ("$v = OpImageRead %u32x4 %p0 %at; $r = OpCompositeExtract %u32 $v 0", &|i| all[ITEMS + i]),
        (&format!("$c = OpConstantSampler %sampler ClampToEdge 0 Nearest; $s = OpSampledImage %sampled %p0 $c;
          $where = OpCompositeConstruct %u32x2 %b %u32_0; {sample}"), &|i| all[all[2 * i + 1].clamp(0, 63) as usize]),
        (&format!("$s = OpSampledImage %sampled %p0 %p2; $where = OpConstantComposite %f32x2 %f32_1_26 %f32_0_1; {sample}"), &|_| all[16]),
        ("$v = OpImageQuerySizeLod %u32x2 %p0 %u32_0; $r = OpCompositeExtract %u32 $v 1", &|_| 2),
        ("$r = OpImageQueryFormat %u32 %p1", &|_| (CL_SIGNED_INT32 - CL_SNORM_INT8) as i32),
    ])?;
    let written: Vec<i32> = gpu.queue.read_image(&target, PLANE.all())?;
    check::each("the image", &written, |i| if i < ITEMS { all[i] } else { (i - ITEMS) as i32 })
}

case!(spirv_texels_have_their_image_s_sign, needs: "cl_khr_il_program __opencl_c_read_write_images");
fn spirv_texels_have_their_image_s_sign(gpu: &Gpu) -> Outcome {
    let common = "OpCapability ImageBasic; OpCapability ImageReadWrite;
        %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadWrite; %at = OpCompositeConstruct %u32x2 %i %u32_0";
    let row = "$v = OpImageRead %u32x4 %p0 %at; $r = OpCompositeExtract %u32 $v 0;
        $next = OpIAdd %u32x4 $v $v; OpImageWrite %p0 %at $next";
    for (data_type, read, written) in [(CL_SIGNED_INT8, -100, 128u8), (CL_UNSIGNED_INT8, 156, 255)]
    {
        let image = Image::copy_of(gpu, (CL_R, data_type), PLANE, &[156u8; 2 * ITEMS])?;
        let frame = Frame { parameters: &["%image"], common, ..Frame::default() };
        frame.check_items(gpu, &[&image], &[(row, &|_| read)])?;
        let texels: Vec<u8> = gpu.queue.read_image(&image, PLANE.all())?;
        check::each("the saturated texels", &texels[..ITEMS], |_| written)?;
    }
    Ok(())
}

case!(spirv_pipes, needs: "cl_khr_il_program __opencl_c_pipes", issue: "Intel's driver takes only pointers to bytes there");
#[rustfmt::skip]
fn spirv_pipes(gpu: &Gpu) -> Outcome {
    let pipe = Pipe::new(gpu, 4, ITEMS)?;
    let common = "OpCapability Pipes; OpCapability GenericPointer; %generic_u32 = OpTypePointer Generic %u32; %id_type = OpTypeReserveId;
        %packet = OpVariable %private_u32 Function; %any = OpPtrCastToGeneric %generic_u32 %packet; OpStore %packet %a";
    let [writing, reading] = ["WriteOnly", "ReadOnly"].map(|end| format!("{common}; %pipe = OpTypePipe {end}"));
    let frame = |common| Frame { parameters: &["%pipe"], common, ..Frame::default() };
    frame(&writing).check_items(gpu, &[&pipe], &[
        ("$id = OpGroupReserveWritePipePackets %id_type %u32_2 %p0 %u32_32 %u32_4 %u32_4; $n = OpBitwiseAnd %u32 %i %u32_31;
          $s = OpReservedWritePipe %u32 %p0 $id $n %any %u32_4 %u32_4; OpGroupCommitWritePipe %u32_2 %p0 $id %u32_4 %u32_4;
          $ok = OpIsValidReserveId %bool $id; $r = OpSelect %u32 $ok $s %u32_1", &|_| 0),
    ])?;
    let read = "OpStore %packet %u32_0; $s = OpReadPipe %u32 %p0 %any %u32_4 %u32_4; $r = OpLoad %u32 %packet";
    let (mut got, mut want) = (run(gpu, &frame(&reading).build(gpu, &[read])?, 1, &[&pipe])?, firsts());
    got.sort();
    want.sort();
    check::same("the packets", &got, &want)
}

case!(spirv_enqueue, needs: "cl_khr_il_program __opencl_c_device_enqueue");
#[rustfmt::skip]
fn spirv_enqueue(gpu: &Gpu) -> Outcome {
    let _queue = Queue::on_device(gpu, CL_QUEUE_ON_DEVICE_DEFAULT, None)?;
    let common = "OpCapability DeviceEnqueue; OpCapability GenericPointer; %queue = OpTypeQueue; %event = OpTypeDeviceEvent;
        %events = OpTypePointer Generic %event; %none = OpConstantNull %events; %sizes = OpTypeArray %u64 %u32_3;
        %range = OpTypeStruct %u32 %sizes %sizes %sizes; %block = OpTypeStruct %global_u32 %u32;
        %private_block = OpTypePointer Function %block; %generic_block = OpTypePointer Generic %block;
        %generic_u8 = OpTypePointer Generic %u8; %invoked = OpTypeFunction %void %generic_u8 %local_u32";
    let functions = "%child = OpFunction %void None %invoked; %bytes = OpFunctionParameter %generic_u8;
        %scratch = OpFunctionParameter %local_u32; %start = OpLabel; %literal = OpBitcast %generic_block %bytes;
        %captured = OpLoad %block %literal; %place = OpCompositeExtract %global_u32 %captured 0;
        %step = OpCompositeExtract %u32 %captured 1; OpStore %scratch %step Volatile; %again = OpLoad %u32 %scratch Volatile;
        %old = OpAtomicIAdd %u32 %place %u32_1 %u32_0 %again; OpReturn; OpFunctionEnd";
    Frame { common, functions, ..Frame::default() }.check(gpu, &[
        ("$place = OpPtrAccessChain %global_u32 %out %i; $captured = OpCompositeConstruct %block $place %a;
          $literal = OpVariable %private_block Function; OpStore $literal $captured; $any = OpPtrCastToGeneric %generic_block $literal;
          $bytes = OpBitcast %generic_u8 $any; $queue = OpGetDefaultQueue %queue; $range = OpBuildNDRange %range %u64_3 %u64_1 %u64_0;
          $r = OpEnqueueKernel %u32 $queue %u32_1 $range %u32_0 %none %none %child $bytes %u32_16 %u32_8 %u32_4", |a, _| 3 * a),
    ])
}
