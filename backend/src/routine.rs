//! Compiles the software floating-point routines that a kernel calls.

use cruller_gen::chip::Chip;

use crate::allocate::{allocate, coalesce};
use crate::ir::{Function, Op};
use crate::machine::{GRF, GRF_COUNT, Operand, Placed};
use crate::passes::divergence::Divergence;
use crate::select::{Convention, Payload, Target, select};
use crate::{Error, soft};

/// Moving a routine's registers by multiples of this keeps them aligned.
const ALIGNMENT: u32 = 4 * GRF;

pub fn compile_called(
    callers: &[Function],
    chip: Chip,
    simd: u8,
) -> Result<(Vec<Convention>, Vec<Placed>), Error> {
    let callee = |op| if let Op::Call(function) = op { Some(function) } else { None };
    let called: std::collections::BTreeSet<_> =
        callers.iter().flat_map(Function::insts).filter_map(|inst| callee(inst.op)).collect();
    called.into_iter().map(|function| compile(function, chip, simd)).collect()
}

fn compile(index: usize, chip: Chip, simd: u8) -> Result<(Convention, Placed), Error> {
    let mut source = soft::LIBRARY.functions[index].clone();
    let divergence = Divergence::analyze(&mut source);
    let target = Target { chip, simd, payload: &Payload::default(), routines: &[], linkage: None };
    let mut selected = select(&source, &divergence, target)?;
    coalesce(&mut selected);
    let placed = allocate(selected, chip, 0..GRF_COUNT, None)?;
    let Placed { function, mut addresses } = placed.ok_or(Error::Unallocatable)?;

    let ends = function.reg_ids().map(|reg| addresses[reg.0] + function[reg].bytes);
    let link = GRF_COUNT * GRF - ends.max().unwrap_or(0).next_multiple_of(ALIGNMENT);
    addresses.iter_mut().for_each(|address| *address += link);
    let (Some(first), Some(last)) = (function.insts().next(), function.insts().last()) else {
        unreachable!("a routine has a start and an end")
    };
    let arguments = first.writes().map(|reg| addresses[reg.0]).collect();
    let results =
        last.srcs[1..].iter().filter_map(Operand::reg).map(|reg| addresses[reg.0]).collect();
    Ok((Convention { function: index, link, arguments, results }, Placed { function, addresses }))
}
