//! Brings the constant part of an address to the outside, where several accesses differ in nothing
//! else. They then share the rest, which saves registers and shows which are neighbours.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, Function, Inst, Op, Target, Type, Value, VarMap};

/// An `I32` as a sum.
#[derive(Clone, Copy)]
struct Sum {
    base: Value,
    /// The first value that was computed as `base` is. It may be out of reach.
    name: Value,
    constant: u32,
}

#[derive(Default)]
struct Sums {
    of_vars: VarMap<Sum>,
    names: FxHashMap<(Op, [Value; 2]), Value>,
}

fn address(inst: &Inst) -> Option<(Target, Value)> {
    match inst.op {
        Op::Message(target, _) if target != Target::Stateless => Some((target, inst.args[0])),
        _ => None,
    }
}

fn is_linear(inst: &Inst) -> bool {
    match (inst.op, &inst.args[..]) {
        (Op::Add | Op::Sub, _) | (Op::Mul | Op::Shl, [_, Value::Const(..)]) => {
            inst.results[0].ty == Type::I32
        }
        _ => false,
    }
}

pub fn expose_offsets(function: &mut Function) {
    function.sort_blocks();
    let mut feeds_address = VarMap::default();
    for inst in function.blocks.iter().rev().flat_map(|block| block.insts.iter().rev()) {
        let inputs = match address(inst) {
            Some(_) => &inst.args[..1],
            None if is_linear(inst) && feeds_address.contains(inst.results[0]) => &inst.args[..],
            None => &[],
        };
        inputs
            .iter()
            .filter_map(|input| input.as_var())
            .for_each(|var| _ = feeds_address.insert(var, ()));
    }

    let mut sums = Sums::default();
    let mut constants = FxHashMap::<_, FxHashSet<u32>>::default();
    function.rebuild(|rewriter, insts, exit| {
        let build = &mut rewriter.build;
        for inst in insts {
            build.function[build.block].insts.push(inst.clone());
            if let Some((target, address)) = address(&inst) {
                let sum = sums.of(address);
                constants.entry((target, sum.name)).or_default().insert(sum.constant);
            } else if is_linear(&inst) && feeds_address.contains(inst.results[0]) {
                sums.add(build, &inst);
            }
        }
        exit
    });

    function.rebuild(|rewriter, insts, exit| {
        for mut inst in insts {
            if let Some((target, sum)) = address(&inst).map(|(target, it)| (target, sums.of(it)))
                && constants[&(target, sum.name)].len() > 1
            {
                inst.args[0] = rewriter.build.add(rewriter.current(sum.base), sum.constant);
            }
            rewriter.carry(inst, |_, _| None);
        }
        exit
    });
}

impl Sums {
    fn of(&self, value: Value) -> Sum {
        let (base, constant) = value.as_const().map_or((value, 0), |bits| (0.into(), bits as u32));
        self.of_vars.of(value).copied().unwrap_or(Sum { base, name: base, constant })
    }

    /// Computes the base of an instruction's result beside it. It is dead code unless it is wanted.
    fn add(&mut self, build: &mut Builder, inst: &Inst) {
        let (result, [a, mut b]) = (inst.results[0], [0, 1].map(|at| self.of(inst.args[at])));
        let constant = match inst.op {
            Op::Add => a.constant.wrapping_add(b.constant),
            Op::Sub => a.constant.wrapping_sub(b.constant),
            Op::Mul => a.constant.wrapping_mul(b.constant),
            _ => a.constant.wrapping_shl(b.constant),
        };
        if matches!(inst.op, Op::Mul | Op::Shl) {
            (b.base, b.name) = (inst.args[1], inst.args[1]);
        }
        let base = match [a.base, b.base] {
            bases if bases == inst.args[..] => result.into(),
            [a, b] => build.binary(inst.op, a, b),
        };
        let name = match [a, b].into_iter().find(|part| part.base == base) {
            Some(part) => part.name,
            None => {
                let mirrored =
                    self.names.get(&(Op::Add, [b.name, a.name])).filter(|_| inst.op == Op::Add);
                mirrored.copied().unwrap_or_else(|| {
                    *self.names.entry((inst.op, [a.name, b.name])).or_insert(base)
                })
            }
        };
        self.of_vars.insert(result, Sum { base, name, constant });
    }
}
