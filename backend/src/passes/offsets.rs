//! Rewrites each address as a varying part, plus a uniform part, plus a constant.
//!
//! What is uniform then costs one addition in all, addresses share their varying parts, and
//! neighbours show as such. The blocks must be laid out.

use rustc_hash::FxHashMap;

use super::divergence::Divergence;
use super::loops::Loops;
use super::starts::common_divisor;
use crate::ir::cfg::Dominators;
use crate::ir::{BlockId, Builder, Function, Inst, Op, Target, Type, Value, VarMap};

/// `root` times `factor`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Term {
    root: Value,
    factor: i32,
}

const NOTHING: Term = Term { root: Value::Const(Type::I32, 0), factor: 0 };

#[derive(Clone, Copy)]
struct Sum {
    varying: Term,
    uniform: Term,
    constant: i32,
}

/// Computes the parts beside the instructions that they come from. Most turn out to be dead code.
struct Splitter<'a> {
    build: Builder<'a>,
    divergence: &'a Divergence,
    loops: Loops,
    dominators: Dominators,
    homes: VarMap<BlockId>,
    computed: FxHashMap<(Op, [Value; 2]), Value>,
    sums: VarMap<Sum>,
}

fn address(inst: &Inst) -> Option<(Target, Value)> {
    match inst.op {
        Op::Message(target, _) if target != Target::Stateless => Some((target, inst.args[0])),
        _ => None,
    }
}

/// The arguments in which an instruction is linear.
fn linear_args<'a>(inst: &'a Inst, divergence: &Divergence) -> &'a [Value] {
    let args = &inst.args[..];
    match (inst.op, args) {
        _ if inst.results.first().is_none_or(|result| result.ty != Type::I32) => &[],
        (Op::Add | Op::Sub, _) => args,
        (Op::Mul | Op::Shl, [_, Value::Const(..)]) => &args[..1],
        (Op::Mul, &[a, b]) => match [a, b].map(|factor| divergence.is_varying(factor)) {
            [true, false] => &args[..1],
            [false, true] => &args[1..],
            _ => &[],
        },
        _ => &[],
    }
}

/// The values that addresses are linear in, and those that are needed for something else.
fn classify(function: &Function, divergence: &Divergence) -> [VarMap<()>; 2] {
    let [mut feeding, mut needed] = [VarMap::default(), VarMap::default()];
    let mark =
        |set: &mut VarMap<()>, value: &Value| _ = value.as_var().map(|it| set.insert(it, ()));
    for block in function.blocks.iter().rev() {
        let passed = block.exit.edges().iter().flat_map(|edge| &edge.args);
        passed.chain(block.exit.operands()).for_each(|value| mark(&mut needed, value));
        for inst in block.insts.iter().rev() {
            let is_in = |set: &VarMap<()>| inst.results.first().is_some_and(|&it| set.contains(it));
            let (linear, is_needed) = match address(inst) {
                Some(_) => (&inst.args[..1], false),
                None if is_in(&feeding) => (linear_args(inst, divergence), is_in(&needed)),
                None => (&[][..], true),
            };
            linear.iter().for_each(|value| mark(&mut feeding, value));
            let others = inst.args.iter().filter(|arg| is_needed || !linear.contains(arg));
            others.for_each(|value| mark(&mut needed, value));
        }
    }
    [feeding, needed]
}

pub fn split_addresses(function: &mut Function, divergence: &Divergence) {
    let [feeding, needed] = classify(function, divergence);
    let mut this = Splitter {
        loops: Loops::of(function),
        dominators: Dominators::of(function),
        homes: function.homes(),
        build: Builder::new(function),
        divergence,
        computed: FxHashMap::default(),
        sums: VarMap::default(),
    };
    // The constant that goes with each base, unless there are several.
    let mut constants = FxHashMap::<_, Option<i32>>::default();
    this.for_each_inst(|this, inst| {
        if let Some((target, address)) = address(inst) {
            let Sum { varying, uniform, constant } = this.sum(address);
            let only = constants.entry((target, varying, uniform)).or_insert(Some(constant));
            *only = only.filter(|&only| only == constant);
        } else if !linear_args(inst, divergence).is_empty() && feeding.contains(inst.results[0]) {
            this.split(inst, needed.contains(inst.results[0]));
        }
    });
    this.computed.clear();
    this.for_each_inst(|this, inst| {
        if let Some((target, address)) = address(inst) {
            let Sum { varying, uniform, constant } = this.sum(address);
            let is_alone = constants[&(target, varying, uniform)].is_some();
            let [inner, outer] = if is_alone { [constant, 0] } else { [0, constant] };
            let [varying, uniform] = [varying, uniform].map(|term| this.value(term));
            let uniform = this.compute(Op::Add, uniform, number(inner));
            let base = this.compute(Op::Add, varying, uniform);
            inst.args[0] = this.build.add(base, number(outer));
        } else {
            // From here it reaches all the addresses that the instruction's result does.
            if let Some(&Sum { varying, .. }) =
                inst.results.first().and_then(|&it| this.sums.get(it))
                && matches!(inst.op, Op::Shl | Op::Mul)
            {
                this.value(varying);
            }
            this.remember(inst);
        }
    });
}

fn number(value: i32) -> Value {
    value.cast_unsigned().into()
}

fn key(op: Op, a: Value, b: Value) -> (Op, [Value; 2]) {
    (op, if op.is_commutative() { [a.min(b), a.max(b)] } else { [a, b] })
}

impl Term {
    fn times(self, factor: i32) -> Self {
        let factor = self.factor.wrapping_mul(factor);
        if factor == 0 { NOTHING } else { Self { factor, ..self } }
    }
}

impl Sum {
    fn times(self, factor: i32) -> Self {
        let [varying, uniform] = [self.varying, self.uniform].map(|term| term.times(factor));
        Self { varying, uniform, constant: self.constant.wrapping_mul(factor) }
    }
}

impl Splitter<'_> {
    /// What `visit` computes goes before the instruction.
    fn for_each_inst(&mut self, mut visit: impl FnMut(&mut Self, &mut Inst)) {
        for id in self.build.function.block_ids() {
            self.build.block = id;
            for mut inst in std::mem::take(&mut self.build.function[id].insts) {
                visit(self, &mut inst);
                self.build.function[id].insts.push(inst);
            }
        }
    }

    fn remember(&mut self, inst: &Inst) {
        if let (Op::Add | Op::Sub | Op::Mul | Op::Shl, &[a, b]) = (inst.op, &inst.args[..]) {
            let known = self.computed.get(&key(inst.op, a, b)).and_then(|&it| self.homes.of(it));
            if known.is_none_or(|&home| !self.dominators.dominates(home, self.build.block)) {
                self.computed.insert(key(inst.op, a, b), inst.results[0].into());
            }
        }
    }

    /// Takes an earlier result if there is one, and else computes it before the loops that it can.
    fn compute(&mut self, op: Op, a: Value, b: Value) -> Value {
        let here = self.build.block;
        let home = |value| self.homes.of(value).copied().unwrap_or(BlockId::ENTRY);
        let known = self.computed.get(&key(op, a, b));
        if let Some(&known) = known.filter(|&&it| self.dominators.dominates(home(it), here)) {
            return known;
        }
        let loops = self.loops.around(here).map(|index| self.loops.all[index]);
        let entries = loops.take_while(|it| home(a).max(home(b)) < it.header);
        self.build.block = entries.filter_map(|it| it.entry).last().unwrap_or(here);
        let value = self.build.binary(op, a, b);
        value.as_var().map(|var| self.homes.slot(var).get_or_insert(self.build.block));
        self.computed.insert(key(op, a, b), value);
        self.build.block = here;
        value
    }

    fn value(&mut self, Term { root, factor }: Term) -> Value {
        match factor {
            -1 => self.compute(Op::Sub, 0.into(), root),
            _ if factor.count_ones() == 1 => {
                self.compute(Op::Shl, root, factor.trailing_zeros().into())
            }
            _ => self.compute(Op::Mul, root, number(factor)),
        }
    }

    fn sum(&self, value: Value) -> Sum {
        let (nothing, whole) = (
            Sum { varying: NOTHING, uniform: NOTHING, constant: 0 },
            Term { root: value, factor: 1 },
        );
        match value {
            _ if let Some(&sum) = self.sums.of(value) => sum,
            Value::Var(_) if self.divergence.is_varying(value) => Sum { varying: whole, ..nothing },
            Value::Var(_) => Sum { uniform: whole, ..nothing },
            _ => Sum { constant: value.as_const().unwrap_or(0) as i32, ..nothing },
        }
    }

    fn add(&mut self, a: Term, b: Term) -> Term {
        if a == NOTHING || b == NOTHING {
            return if a == NOTHING { b } else { a };
        }
        if a.root == b.root {
            return Term { factor: 1, ..a }.times(a.factor.wrapping_add(b.factor));
        }
        let [a, b] = if a.factor < 0 { [b, a] } else { [a, b] };
        let common = common_divisor(a.factor.unsigned_abs(), b.factor.unsigned_abs()).cast_signed();
        let factor = if a.factor < 0 { common.wrapping_neg() } else { common };
        let [first, second] = [a, b].map(|term| term.factor.wrapping_div(factor));
        let [a, b] = [Term { factor: first, ..a }, Term { factor: second.wrapping_abs(), ..b }];
        let [a, b] = [a, b].map(|term| self.value(term));
        Term { root: self.compute(if second < 0 { Op::Sub } else { Op::Add }, a, b), factor }
    }

    fn split(&mut self, inst: &Inst, is_needed: bool) {
        let [a, b] = [inst.args[0], inst.args[1]];
        let sum = match (inst.op, b) {
            (Op::Shl, _) => self.sum(a).times(1_i32.wrapping_shl(self.sum(b).constant as u32)),
            (Op::Mul, Value::Const(_, factor)) => self.sum(a).times(factor as i32),
            (Op::Mul, _) => {
                let [a, b] = if self.divergence.is_varying(a) { [a, b] } else { [b, a] };
                self.product(self.sum(a), b)
            }
            (op, _) => {
                let [a, b] = [self.sum(a), self.sum(b).times(if op == Op::Sub { -1 } else { 1 })];
                Sum {
                    varying: self.add(a.varying, b.varying),
                    uniform: self.add(a.uniform, b.uniform),
                    constant: a.constant.wrapping_add(b.constant),
                }
            }
        };
        // A sum that is there anyway is better used as it is.
        if !is_needed || sum.constant != 0 || [sum.varying, sum.uniform].contains(&NOTHING) {
            self.sums.insert(inst.results[0], sum);
        }
    }

    fn product(&mut self, Sum { varying, uniform, constant }: Sum, by: Value) -> Sum {
        let [varying, uniform] = [varying, uniform].map(|term| match term {
            NOTHING => term,
            _ => Term { root: self.compute(Op::Mul, term.root, by), ..term },
        });
        let uniform = self.add(uniform, Term { root: by, factor: 1 }.times(constant));
        Sum { varying, uniform, constant: 0 }
    }
}
