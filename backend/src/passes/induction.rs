//! Gives an address that moves by the same step in each round of a loop a parameter of its own, so
//! that one addition takes the place of its products and sums. The blocks must be laid out.

use rustc_hash::FxHashMap;

use super::clean::remove_dead_code;
use super::loops::Loops;
use crate::ir::{BlockId, Builder, Function, Inst, Op, Target, Type, Value, VarMap};

/// Each holds registers for the whole loop.
const MOST_ADDRESSES: usize = 8;
/// How deep an address's computation is followed.
const MOST_DEPTH: u32 = 12;

/// A value in the first round, and what each round adds.
#[derive(Clone, Copy)]
struct Course {
    start: Value,
    step: Value,
    /// The instructions that compute it in each round.
    cost: u32,
}

struct Loop<'a> {
    /// Appends to the block before the loop.
    build: Builder<'a>,
    /// What the loop computes. A parameter has no instruction.
    definitions: VarMap<Option<Inst>>,
    courses: FxHashMap<Value, Option<Course>>,
}

pub fn step_addresses(function: &mut Function) {
    for found in Loops::of(function).all {
        if let Some(entry) = found.entry.filter(|_| found.is_innermost) {
            step_in_loop(function, entry, found.header, found.latch);
        }
    }
    remove_dead_code(function);
}

fn arguments(function: &mut Function, source: BlockId, header: BlockId) -> &mut Vec<Value> {
    let edge = function[source].exit.edges_mut().iter_mut().find(|edge| edge.target == header);
    &mut edge.expect("it is a predecessor").args
}

fn step_in_loop(function: &mut Function, entry: BlockId, header: BlockId, latch: BlockId) {
    let body = header.0..=latch.0;
    let mut definitions = VarMap::default();
    for block in &function.blocks[body.clone()] {
        block.definitions().for_each(|var| _ = definitions.insert(var, None));
        for inst in block.insts.iter().filter(|inst| inst.op.is_pure()) {
            definitions.insert(inst.results[0], Some(inst.clone()));
        }
    }
    let params = function[header].params.clone();
    let [starts, nexts] = [entry, latch].map(|source| arguments(function, source, header).clone());
    let mut this =
        Loop { build: Builder::new(function), definitions, courses: FxHashMap::default() };
    this.build.block = entry;
    for ((param, start), next) in params.into_iter().zip(starts).zip(nexts) {
        let step = match this.definition(next).map(|inst| (inst.op, &inst.args[..])) {
            Some((Op::Add, &[a, b])) if a == param.into() => Some(b),
            Some((Op::Add, &[a, b])) if b == param.into() => Some(a),
            _ => None,
        };
        let step = step.filter(|&step| this.definitions.of(step).is_none());
        this.courses.insert(param.into(), step.map(|step| Course { start, step, cost: 0 }));
    }

    // Each base, with its parameter and its step.
    let mut stepped: Vec<[Value; 3]> = Vec::new();
    for id in body.map(BlockId) {
        for mut inst in std::mem::take(&mut this.build.function[id].insts) {
            if matches!(inst.op, Op::Message(target, _) if target != Target::Stateless) {
                let (base, constant) =
                    match this.definition(inst.args[0]).map(|it| (it.op, &it.args[..])) {
                        Some((Op::Add, &[base, constant @ Value::Const(..)])) => (base, constant),
                        _ => (inst.args[0], 0.into()),
                    };
                if stepped.len() < MOST_ADDRESSES
                    && stepped.iter().all(|known| known[0] != base)
                    && let Some(course) = this.course(base, MOST_DEPTH).filter(|it| it.cost > 1)
                {
                    let function = &mut *this.build.function;
                    let param = function.new_var(Type::I32);
                    function[header].params.push(param);
                    arguments(function, entry, header).push(course.start);
                    stepped.push([base, param.into(), course.step]);
                }
                if let Some(&[_, param, _]) = stepped.iter().find(|known| known[0] == base) {
                    this.build.block = id;
                    inst.args[0] = this.build.add(param, constant);
                    this.build.block = entry;
                }
            }
            this.build.function[id].insts.push(inst);
        }
    }
    this.build.block = latch;
    for [_, param, step] in stepped {
        let next = this.build.add(param, step);
        arguments(this.build.function, latch, header).push(next);
    }
}

impl Loop<'_> {
    fn definition(&self, value: Value) -> Option<&Inst> {
        self.definitions.of(value)?.as_ref()
    }

    fn course(&mut self, value: Value, depth: u32) -> Option<Course> {
        if self.definitions.of(value).is_none() {
            return Some(Course { start: value, step: 0.into(), cost: 0 });
        }
        if let Some(&known) = self.courses.get(&value) {
            return known;
        }
        let found = self.derive(self.definition(value)?.clone(), depth.checked_sub(1)?);
        self.courses.insert(value, found);
        found
    }

    fn derive(&mut self, inst: Inst, depth: u32) -> Option<Course> {
        if let Op::Input(constant) = inst.op {
            return Some(Course { start: self.build.input(constant), step: 0.into(), cost: 0 });
        }
        let (Op::Add | Op::Sub | Op::Mul | Op::Shl, &[a, b]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        let (a, b) = (self.course(a, depth)?, self.course(b, depth)?);
        let is_fixed = |course: Course| course.step == 0.into();
        let step = match inst.op {
            Op::Add | Op::Sub => [a.step, b.step],
            _ if is_fixed(b) => [a.step, b.start],
            Op::Mul if is_fixed(a) => [a.start, b.step],
            _ => return None,
        };
        let [start, step] =
            [[a.start, b.start], step].map(|[a, b]| self.build.binary(inst.op, a, b));
        Some(Course { start, step, cost: a.cost + b.cost + 1 })
    }
}
