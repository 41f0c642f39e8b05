//! The generic address space, with pointers whose space is known only at run time.

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::prelude::*;

const SOURCE: &str = include_str!("../../../kernels/optional/generic.cl");
const NEEDS: &str = "__opencl_c_generic_address_space";
const GROUP: usize = 24;
const ITEMS: usize = 2 * GROUP;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Record {
    byte: u8,
    padding: u8,
    word: u16,
    dword: u32,
    qword: u64,
    vector: [u32; 4],
}

/// Runs a kernel with lanes that differ in their spaces, and then with all in each one. `want` takes
/// the records, the spaces and a work-item's id.
fn check<T: Pod + PartialEq + std::fmt::Debug>(
    gpu: &Gpu,
    name: &str,
    want: impl Fn(&[Record], &[u32], usize) -> T,
) -> Outcome {
    let records: Vec<Record> =
        random::<[u64; 4]>(1, ITEMS).into_iter().map(bytemuck::cast).collect();
    let (kernel, range) = (gpu.kernel_3_0(SOURCE, name)?, Range::new([ITEMS]).local([GROUP]));
    [0..3, 0..1, 1..2, 2..3].into_iter().try_for_each(|choice| {
        let spaces = random_in(2, ITEMS, choice.clone());
        let got =
            gpu.compute(&kernel, range.clone(), &[&gpu.input(&records)?, &gpu.input(&spaces)?])?;
        check::each(&format!("spaces {choice:?}"), &got, |id| want(&records, &spaces, id))
    })
}

case!(generic_loads_and_stores, needs: NEEDS);
fn generic_loads_and_stores(gpu: &Gpu) -> Outcome {
    check(gpu, "change", |records, spaces, id| {
        let old = records[id];
        let new = Record {
            vector: [1, 2, 3, 0].map(|k| old.vector[k].wrapping_add(old.byte.into())),
            byte: old.byte.wrapping_add(1),
            word: old.word ^ old.dword as u16,
            dword: old.dword.wrapping_sub((old.qword >> 32) as u32),
            qword: old.qword.wrapping_mul(3),
            ..old
        };
        [0, 1, 2].map(|space| if space == (spaces[id] + 2) % 3 { old } else { new })
    })
}

case!(generic_casts, needs: NEEDS);
fn generic_casts(gpu: &Gpu) -> Outcome {
    check(gpu, "identify", |records, spaces, id| {
        let (Record { word, dword, .. }, space) = (records[id], spaces[id]);
        [1 << space, dword, word.into(), (space == 1).into(), 16, 1, 0, 1]
    })
}

case!(generic_pointers_in_memory, needs: NEEDS);
fn generic_pointers_in_memory(gpu: &Gpu) -> Outcome {
    check(gpu, "pass_on", |records, spaces, id| {
        let other = id / GROUP * GROUP + GROUP - 1 - id % GROUP;
        if spaces[other] == 0 { records[other].dword } else { other as u32 }
    })
}

case!(generic_built_ins, needs: NEEDS);
fn generic_built_ins(gpu: &Gpu) -> Outcome {
    check(gpu, "built_ins", |records, _, id| {
        let ([_, y, z, w], real) = (records[id].vector, id as f32);
        let halves = u32::from(f16::from_f32(real).to_bits()) << 16 | 0x0807;
        [y, z, w, id as u32 + 1, real.to_bits(), (id + 1).ilog2() + 1, halves, w]
    })
}

case!(generic_atomics, needs: NEEDS);
fn generic_atomics(gpu: &Gpu) -> Outcome {
    let (spaces, range) = (random_in(1, ITEMS, 0..2u32), Range::new([ITEMS]).local([GROUP]));
    let arguments: [&dyn Argument; 2] = [&gpu.input(&[0u32; 2])?, &gpu.input(&spaces)?];
    let got = gpu.compute(&gpu.kernel_3_0(SOURCE, "count")?, range, &arguments)?;
    check::each("the sums", &got, |id| {
        let is_fellow = |&other: &usize| other / GROUP == id / GROUP && spaces[other] == spaces[id];
        [(0..ITEMS).filter(is_fellow).sum::<usize>() as u32; 2]
    })
}
