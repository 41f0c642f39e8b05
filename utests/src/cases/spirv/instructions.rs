//! The instructions that a work-item runs by itself.

use super::frame::Frame;
use crate::cases::prelude::*;

fn floored_remainder(a: i32, b: i32) -> i32 {
    (a % b + b) % b
}

case!(spirv_integers, needs: "cl_khr_il_program", issue: "Intel's driver ends the process");
#[rustfmt::skip]
fn spirv_integers(gpu: &Gpu) -> Outcome {
    Frame { common: "%pair = OpTypeStruct %u32 %u32", ..Frame::default() }.check(gpu, &[
        ("$r = OpISub %u32 %a %b", |a, b| a - b),
        ("$r = OpSDiv %u32 %a %b", |a, b| a / b),
        ("$r = OpUDiv %u32 %a %b", |a, b| (a as u32 / b as u32) as i32),
        ("$r = OpSRem %u32 %a %b", |a, b| a % b),
        ("$r = OpSMod %u32 %a %b", floored_remainder),
        ("$r = OpUMod %u32 %a %b", |a, b| (a as u32 % b as u32) as i32),
        ("$n = OpNot %u32x2 %ab; $s = OpSNegate %u32x2 $n; $r = OpCompositeExtract %u32 $s 1", |_, b| b + 1),
        ("$r = OpShiftRightArithmetic %u32 %a %u8_3", |a, _| a >> 3),
        ("$r = OpShiftRightLogical %u32 %a %u64_3", |a, _| (a as u32 >> 3) as i32),
        ("$r = OpBitCount %u32 %a", |a, _| a.count_ones() as i32),
        ("$s = OpIAddCarry %pair %a %b; $r = OpCompositeExtract %u32 $s 1", |a, b| (a as u32).overflowing_add(b as u32).1.into()),
        ("$s = OpISubBorrow %pair %a %b; $r = OpCompositeExtract %u32 $s 1", |a, b| ((a as u32) < b as u32).into()),
        ("$c = OpSLessThan %bool %a %b; $r = OpSelect %u32 $c %a %b", i32::min),
        ("$c = OpUGreaterThanEqual %bool %a %b; $r = OpSelect %u32 $c %a %b", |a, b| (a as u32).max(b as u32) as i32),
        ("$z = OpConstantNull %u32x2; $c = OpSLessThan %boolx2 %ab $z; $all = OpAll %bool $c; $any = OpAny %bool $c;
          $one = OpLogicalNotEqual %bool $all $any; $r = OpSelect %u32 $one %u32_1 %u32_0", |a, b| ((a < 0) != (b < 0)).into()),
        ("$r = OpExtInst %u32 %std s_max %a %b", i32::max),
        ("$r = OpExtInst %u32 %std u_min %a %b", |a, b| (a as u32).min(b as u32) as i32),
        ("$v = OpExtInst %u32x2 %std s_abs %ab; $r = OpCompositeExtract %u32 $v 0", |a, _| a.abs()),
        ("$h = OpUConvert %u16 %b; $r = OpExtInst %u32 %std s_upsample $h %u16_9", |_, b| b << 16 | 9),
        ("$m = OpConstantComposite %u32x2 %u32_1 %u32_0; $v = OpExtInst %u32x2 %std shuffle %ab $m;
          $r = OpCompositeExtract %u32 $v 0", |_, b| b),
    ])
}

case!(spirv_floats, needs: "cl_khr_il_program", issue: "Intel's OpFMod gives other results");
#[rustfmt::skip]
fn spirv_floats(gpu: &Gpu) -> Outcome {
    Frame { common: "%xy = OpConvertSToF %f32x2 %ab", ..Frame::default() }.check(gpu, &[
        ("$n = OpFNegate %f32 %y; $f = OpFSub %f32 %x $n; $r = OpConvertFToS %u32 $f", |a, b| a + b),
        ("$f = OpFRem %f32 %x %y; $r = OpConvertFToS %u32 $f", |a, b| a % b),
        ("$f = OpFMod %f32 %x %y; $r = OpConvertFToS %u32 $f", floored_remainder),
        ("$c = OpConstantComposite %f32x2 %f32_2 %f32_3; $f = OpDot %f32 %xy $c; $r = OpConvertFToS %u32 $f", |a, b| 2 * a + 3 * b),
        ("$v = OpVectorTimesScalar %f32x2 %xy %f32_3; $f = OpCompositeExtract %f32 $v 1; $r = OpConvertFToS %u32 $f", |_, b| 3 * b),
        ("$n = OpBitcast %f32 %u32_0x7fc00000; $c = OpFUnordLessThan %bool $n %x; $d = OpFOrdLessThan %bool %x %y;
          $e = OpLogicalAnd %bool $c $d; $r = OpSelect %u32 $e %u32_1 %u32_0", |a, b| (a < b).into()),
        ("$s = OpSignBitSet %boolx2 %xy; $c = OpCompositeExtract %bool $s 1; $r = OpSelect %u32 $c %u32_1 %u32_0", |_, b| (b < 0).into()),
        ("$f = OpExtInst %f32 %std fclamp %x %f32_9 %f32_500; $r = OpConvertFToS %u32 $f", |a, _| a.clamp(9, 500)),
        ("$f = OpExtInst %f32 %std ldexp %y %u32_4; $r = OpConvertFToS %u32 $f", |_, b| 16 * b),
        ("$e = OpVariable %private_u32 Function; $f = OpExtInst %f32 %std frexp %y $e; $r = OpLoad %u32 $e", |_, b| b.abs().ilog2() as i32 + 1),
    ])
}

case!(spirv_conversions, needs: "cl_khr_il_program");
#[rustfmt::skip]
fn spirv_conversions(gpu: &Gpu) -> Outcome {
    Frame { common: "%quarter = OpFMul %f32 %x %f32_0_25", ..Frame::default() }.check(gpu, &[
        ("$r = OpConvertFToS %u32 %quarter", |a, _| a / 4),
        ("$r = OpConvertFToS %u32 %quarter; OpDecorate $r FPRoundingMode RTN", |a, _| a >> 2),
        ("$r = OpConvertFToS %u32 %quarter; OpDecorate $r FPRoundingMode RTP", |a, _| (a + 3) >> 2),
        ("$r = OpConvertFToS %u32 %quarter; OpDecorate $r FPRoundingMode RTE", |a, _| (a as f32 / 4.0).round_ties_even() as i32),
        ("$f = OpConvertUToF %f32 %a; OpDecorate $f FPRoundingMode RTZ; $r = OpConvertFToU %u32 $f", |a, _| if a < 0 { a & !255 } else { a }),
        ("$n = OpSConvert %u8 %b; $r = OpSConvert %u32 $n", |_, b| (b as i8).into()),
        ("$n = OpSConvert %u8 %b; OpDecorate $n SaturatedConversion; $r = OpSConvert %u32 $n", |_, b| b.clamp(-128, 127)),
        ("$n = OpSatConvertSToU %u16 %a; $r = OpUConvert %u32 $n", |a, _| a.clamp(0, 65535)),
        ("$n = OpSatConvertUToS %u16 %a; $r = OpUConvert %u32 $n", |a, _| (a as u32).min(32767) as i32),
        ("$v = OpBitcast %u8x4 %a; $w = OpUConvert %u32x4 $v; $r = OpCompositeExtract %u32 $w 1", |a, _| a >> 8 & 255),
        ("$n = OpConvertPtrToU %u64 %own; $m = OpIAdd %u64 $n %u64_4; $p = OpConvertUToPtr %global_u32 $m; $r = OpLoad %u32 $p", |_, b| b),
    ])
}

case!(spirv_doubles, needs: "cl_khr_il_program cl_khr_fp64");
#[rustfmt::skip]
fn spirv_doubles(gpu: &Gpu) -> Outcome {
    let common = "OpCapability Float64; %f64 = OpTypeFloat 64; %big = OpConstant %f64 1e12; %d = OpFConvert %f64 %x";
    Frame { common, ..Frame::default() }.check(gpu, &[
        ("$s = OpFAdd %f64 %d %big; $l = OpConvertFToS %u64 $s; $r = OpUConvert %u32 $l", |a, _| (i64::from(a) + 10i64.pow(12)) as i32),
        ("$m = OpExtInst %f64 %std fabs %d; $r = OpConvertFToU %u32 $m", |a, _| a.abs()),
    ])
}

case!(spirv_halves, needs: "cl_khr_il_program cl_khr_fp16");
#[rustfmt::skip]
fn spirv_halves(gpu: &Gpu) -> Outcome {
    let common = "OpCapability Float16; %f16 = OpTypeFloat 16; %three = OpConstant %f16 3; %h = OpFConvert %f16 %y";
    Frame { common, ..Frame::default() }.check(gpu, &[
        ("$p = OpFMul %f16 %h %three; $r = OpConvertFToS %u32 $p", |_, b| 3 * b),
        ("$m = OpExtInst %f16 %std fmax %h %three; $r = OpConvertFToS %u32 $m", |_, b| b.max(3)),
    ])
}

case!(spirv_memory, needs: "cl_khr_il_program", issue: "Intel's driver ends the process");
#[rustfmt::skip]
fn spirv_memory(gpu: &Gpu) -> Outcome {
    let common = "OpCapability Float16Buffer; %f16 = OpTypeFloat 16; %private_f16 = OpTypePointer Function %f16;
        %four = OpTypeArray %u32 %u32_4; %record = OpTypeStruct %u8 %four; OpDecorate %record CPacked;
        %private_record = OpTypePointer Function %record; %constant_record = OpTypePointer UniformConstant %record;
        %constant_u32 = OpTypePointer UniformConstant %u32; %private_u8 = OpTypePointer Function %u8;
        %squares = OpConstantComposite %four %u32_0 %u32_1 %u32_4 %u32_9; %whole = OpConstantComposite %record %u8_7 %squares;
        %table = OpVariable %constant_record UniformConstant %whole; %index = OpBitwiseAnd %u32 %a %u32_3";
    Frame { common, ..Frame::default() }.check(gpu, &[
        ("$p = OpAccessChain %constant_u32 %table %u32_1 %index; $r = OpLoad %u32 $p Aligned 1", |a, _| (a & 3).pow(2)),
        ("$q = OpSpecConstantOp %constant_u32 InBoundsPtrAccessChain %table %u32_0 %u32_1 %u32_1;
          $p = OpSpecConstantOp %constant_u32 PtrAccessChain $q %u32_2; $r = OpLoad %u32 $p Aligned 1", |_, _| 9),
        ("$v = OpVariable %private_record Function; OpCopyMemory $v %table; $p = OpBitcast %private_u8 $v;
          $q = OpPtrAccessChain %private_u8 $p %u32_9; $byte = OpLoad %u8 $q; $r = OpUConvert %u32 $byte", |_, _| 4),
        ("$v = OpVariable %private_u32 Function %u32_0; OpCopyMemorySized $v %own %u64_2; $r = OpLoad %u32 $v Volatile", |a, _| a & 0xffff),
        ("$w = OpCompositeInsert %record %a %whole 1 2; $e = OpCompositeExtract %u32 $w 1 2; $f = OpCompositeExtract %u32 $w 1 3;
          $r = OpIAdd %u32 $e $f", |a, _| a + 9),
        ("$v = OpCompositeConstruct %u32x4 %u32_5 %ab %u32_6; $w = OpVectorShuffle %u32x4 $v %ab 5 0 1 3;
          $r = OpVectorExtractDynamic %u32 $w %index", |a, b| [b, 5, a, 6][a as usize & 3]),
        ("$p = OpBitcast %global_u32 %in; $v = OpExtInst %u32x2 %std vloadn %id $p 2; $r = OpCompositeExtract %u32 $v 1", |_, b| b),
        ("$v = OpVariable %private_u32 Function; $p = OpBitcast %private_f16 $v; $f = OpFAdd %f32 %y %f32_4096;
          $s = OpExtInst %void %std vstore_half_r $f %u64_1 $p RTZ; $g = OpExtInst %f32 %std vload_half %u64_1 $p;
          $r = OpConvertFToS %u32 $g", |_, b| (b + 4096) & if b < 0 { !1 } else { !3 }),
    ])
}

case!(spirv_control_flow, needs: "cl_khr_il_program", issue: "Intel's driver crashes");
#[rustfmt::skip]
fn spirv_control_flow(gpu: &Gpu) -> Outcome {
    let common = "%pair = OpTypeStruct %u32 %u32; %private_pair = OpTypePointer Function %pair;
        %takes_pointer = OpTypeFunction %u32 %private_pair; OpDecorate %copy FuncParamAttr ByVal";
    let functions = "%spoil = OpFunction %u32 DontInline %takes_pointer; %copy = OpFunctionParameter %private_pair; %start = OpLabel;
        %field = OpAccessChain %private_u32 %copy %u32_1; %old = OpLoad %u32 %field; OpStore %field %u32_0; OpReturnValue %old; OpFunctionEnd";
    Frame { common, functions, ..Frame::default() }.check(gpu, &[
        ("OpBranch $before; $before = OpLabel; $count = OpBitwiseAnd %u32 %a %u32_7; OpBranch $loop; $loop = OpLabel;
          $n = OpPhi %u32 %u32_0 $before $next $loop; $sum = OpPhi %u32 %b $before $r $loop; $r = OpIAdd %u32 $sum $n;
          $next = OpIAdd %u32 $n %u32_1; $more = OpULessThan %bool $n $count; OpLoopMerge $after $loop DontUnroll;
          OpBranchConditional $more $loop $after; $after = OpLabel", |a, b| b + (0..=a & 7).sum::<i32>()),
        ("OpBranch $head; $head = OpLabel; $low = OpBitwiseAnd %u32 %a %u32_3; $key = OpUConvert %u64 $low;
          OpSwitch $key $other 0 $end 2 $end 0x100000001 $end; $other = OpLabel; OpBranch $end; $end = OpLabel;
          $r = OpPhi %u32 %a $head %b $other", |a, b| if a & 1 == 0 { a } else { b }),
        ("$v = OpVariable %private_pair Function; $s = OpCompositeConstruct %pair %a %b; OpStore $v $s;
          $first = OpFunctionCall %u32 %spoil $v; $second = OpFunctionCall %u32 %spoil $v; $r = OpIAdd %u32 $first $second", |_, b| 2 * b),
    ])
}

case!(spirv_blocks_out_of_order, needs: "cl_khr_il_program", issue: "it is not valid, though llvm-spirv 15 emits it");
#[rustfmt::skip]
fn spirv_blocks_out_of_order(gpu: &Gpu) -> Outcome {
    Frame::default().check(gpu, &[
        ("OpBranch $first; $second = OpLabel; $r = OpIAdd %u32 $twice %b; OpBranch $end; $first = OpLabel;
          $twice = OpIAdd %u32 %a %a; OpBranch $second; $dead = OpLabel; OpUnreachable; $end = OpLabel", |a, b| 2 * a + b),
    ])
}

case!(spirv_without_wrapping, needs: "cl_khr_spirv_no_integer_wrap_decoration");
#[rustfmt::skip]
fn spirv_without_wrapping(gpu: &Gpu) -> Outcome {
    Frame { common: r#"OpExtension "SPV_KHR_no_integer_wrap_decoration""#, ..Frame::default() }.check(gpu, &[
        ("$r = OpIMul %u32 %a %b; OpDecorate $r NoSignedWrap", |a, b| a * b),
        ("$r = OpSNegate %u32 %a; OpDecorate $r NoSignedWrap", |a, _| -a),
        ("$low = OpBitwiseAnd %u32 %a %u32_255; $r = OpShiftLeftLogical %u32 $low %u32_24; OpDecorate $r NoUnsignedWrap", |a, _| a << 24),
    ])
}

case!(spirv_version_1_1, needs: "SPIR-V_1.1");
fn spirv_version_1_1(gpu: &Gpu) -> Outcome {
    let row =
        "$t = OpTypePointer Function %u64x3; $v = OpVariable $t Function; $r = OpSizeOf %u32 $v";
    Frame { minor_version: 1, ..Frame::default() }.check(gpu, &[(row, |_, _| 32)])
}

case!(spirv_version_1_4, needs: "SPIR-V_1.4");
#[rustfmt::skip]
fn spirv_version_1_4(gpu: &Gpu) -> Outcome {
    let common = "%pair = OpTypeStruct %u8 %u32; %packed = OpTypeStruct %u8 %u32; OpDecorate %packed CPacked;
        %has_a = OpCompositeConstruct %pair %u8_1 %a; %has_b = OpCompositeConstruct %pair %u8_1 %b;
        %step = OpBitwiseAnd %u32 %a %u32_1; %near = OpPtrAccessChain %global_u32x2 %own %step";
    Frame { minor_version: 4, common, ..Frame::default() }.check(gpu, &[
        ("$r = OpPtrDiff %u32 %own %near", |a, _| -(a & 1)),
        ("$c = OpPtrEqual %bool %own %near; $s = OpSelect %pair $c %has_a %has_b; $r = OpCompositeExtract %u32 $s 1", |a, b| if a & 1 == 0 { a } else { b }),
        ("$s = OpCopyLogical %packed %has_b; $r = OpCompositeExtract %u32 $s 1", |_, b| b),
        ("$v = OpVariable %private_u32 Function; $p = OpBitcast %global_u32 %own; OpCopyMemory $v $p Aligned 4 Aligned|Volatile 8;
          $r = OpLoad %u32 $v", |a, _| a),
    ])
}
