//! Whether a stretch of memory can lie across the start of its buffer. A message that does is out of
//! bounds as a whole, so accesses may only share one that cannot.
//!
//! An offset is taken not to overflow: one that does has wrapped in any case.

use cruller_gen::program::Constant;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::cfg::Dominators;
use crate::ir::{BlockId, Comparison, Exit, Function, Limits, Op, Value, Values, VarMap};

/// How many values one question may look at.
const EFFORT: usize = 96;

pub fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

enum Definition {
    Computed(Op, Values),
    /// Each value that reaches a parameter, and the block that it comes from.
    Passed(Vec<(Value, BlockId)>),
}

pub struct Starts {
    definitions: VarMap<Definition>,
    limits: Limits,
    dominators: Dominators,
    /// Where a branch has shown that a value is not negative, unless the other one is.
    checks: FxHashMap<Value, Vec<(BlockId, Value)>>,
}

impl Starts {
    pub fn of(function: &Function) -> Self {
        let mut definitions: VarMap<_> = (function.insts().filter(|inst| inst.op.is_pure()))
            .map(|inst| (inst.results[0], Definition::Computed(inst.op, inst.args.clone())))
            .collect();
        for id in function.block_ids() {
            for edge in function[id].exit.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let passed = definitions.slot(param).get_or_insert(Definition::Passed(vec![]));
                    if let Definition::Passed(values) = passed {
                        values.push((arg, id));
                    }
                }
            }
        }
        let mut this = Self {
            definitions,
            limits: Limits::of(function),
            dominators: Dominators::of(function),
            checks: FxHashMap::default(),
        };
        for (id, sources) in function.block_ids().zip(function.predecessors()) {
            if let [source] = sources[..sources.partition_point(|&source| source < id)]
                && let Exit::Branch(condition, edges) = &function[source].exit
            {
                this.learn(*condition, edges[0].target == id, id, &mut { EFFORT });
            }
        }
        this
    }

    /// Whether the bytes from `start` to `end` past `base` are on one side of offset 0.
    pub fn is_one_sided(&self, base: Value, [start, end]: [i32; 2], block: BlockId) -> bool {
        self.share_a_period(base, [start, end], 0)
            || start >= 0
                && self.is_natural(base, block, &mut FxHashSet::default(), &mut { EFFORT })
    }

    /// Whether the base is a multiple of something that no two of the bytes differ in. With a
    /// `unit`, that must divide it.
    pub fn share_a_period(&self, base: Value, [start, end]: [i32; 2], unit: u32) -> bool {
        let period = common_divisor(self.period_of(base), unit);
        let index = |byte: i32| i64::from(byte).checked_div_euclid(period.into());
        if period == 0 { start >= 0 || end <= 0 } else { index(start) == index(end - 1) }
    }

    fn learn(&mut self, condition: Value, holds: bool, block: BlockId, effort: &mut usize) {
        use Comparison::{Sle, Slt, Ule, Ult};
        let (Some(Definition::Computed(op, args)), 1..) = (self.definitions.of(condition), *effort)
        else {
            return;
        };
        *effort -= 1;
        match (*op, &args.clone()[..], holds) {
            (Op::And, both, true) | (Op::Or, both, false) => {
                both.iter().for_each(|&part| self.learn(part, holds, block, effort));
            }
            (Op::Xor, &[negated, Value::Const(_, 1)], _) => {
                self.learn(negated, !holds, block, effort)
            }
            (Op::Cmp(how @ (Slt | Sle | Ult | Ule)), &[a, b], _) => {
                let [lesser, greater] = if holds { [a, b] } else { [b, a] };
                let is_strict = holds == matches!(how, Slt | Ult);
                let (value, proviso) = match how {
                    Slt | Sle if is_strict && lesser == u32::MAX.into() => (greater, 0.into()),
                    Slt | Sle => (greater, lesser),
                    _ => (lesser, greater),
                };
                self.checks.entry(value).or_default().push((block, proviso));
            }
            _ => {}
        }
    }

    /// A parameter that is `open` is taken to be so, which makes the proof one by induction.
    fn is_natural(
        &self,
        value: Value,
        block: BlockId,
        open: &mut FxHashSet<Value>,
        effort: &mut usize,
    ) -> bool {
        if self.limits.is_natural(value) || open.contains(&value) {
            return true;
        }
        let (Some(definition), 1..) = (self.definitions.of(value), *effort) else {
            return self.is_checked(value, block, effort);
        };
        *effort -= 1;
        let mut prove = |&value: &Value| self.is_natural(value, block, open, effort);
        let follows = match definition {
            Definition::Computed(op, args) => match (op, &args[..]) {
                (Op::Add | Op::Mul | Op::Or | Op::Smin, both) | (Op::Select, [_, both @ ..]) => {
                    both.iter().all(prove)
                }
                (Op::And | Op::Smax | Op::Umin, either) => either.iter().any(prove),
                // Not the signed forms, which also serve to extend a bit-field's sign.
                (Op::Shl | Op::Lshr | Op::Udiv | Op::Urem, [first, _]) => prove(first),
                (Op::Input(constant), _) => {
                    !matches!(constant, Constant::Address(..) | Constant::Value { .. })
                }
                (op, _) => matches!(op, Op::GroupId(_) | Op::ThreadId),
            },
            Definition::Passed(values) => {
                open.insert(value);
                let all = values.iter().all(|&(it, from)| self.is_natural(it, from, open, effort));
                open.remove(&value);
                all
            }
        };
        follows || self.is_checked(value, block, effort)
    }

    /// A proviso is proved with no parameter open, since it may depend on the value.
    fn is_checked(&self, value: Value, block: BlockId, effort: &mut usize) -> bool {
        self.checks.get(&value).into_iter().flatten().any(|&(from, proviso)| {
            *effort = effort.saturating_sub(1);
            *effort > 0
                && self.dominators.dominates(from, block)
                && self.is_natural(proviso, from, &mut FxHashSet::default(), effort)
        })
    }

    /// A number that the value is a multiple of; 0 for zero.
    pub fn period_of(&self, value: Value) -> u32 {
        self.period(value, &mut FxHashSet::default(), &mut { EFFORT })
    }

    fn period(&self, value: Value, open: &mut FxHashSet<Value>, effort: &mut usize) -> u32 {
        let definition = match (value, self.definitions.of(value)) {
            (Value::Const(_, bits), _) => return (bits as i32).unsigned_abs(),
            _ if open.contains(&value) => return 0,
            (_, Some(definition)) if *effort > 0 => definition,
            _ => return 1,
        };
        *effort -= 1;
        let mut period = |&value: &Value| self.period(value, open, effort);
        match definition {
            Definition::Computed(op, args) => match (op, &args[..]) {
                (Op::Add | Op::Sub, both) | (Op::Select, [_, both @ ..]) => {
                    both.iter().map(period).fold(0, common_divisor)
                }
                (Op::Mul, [a, b]) => period(a).checked_mul(period(b)).unwrap_or(1),
                (Op::Shl, [a, count]) => {
                    let factor = 1 << (count.as_const().unwrap_or(0) % 32);
                    period(a).checked_mul(factor).unwrap_or(1)
                }
                (Op::And, &[_, Value::Const(_, mask @ 1..)]) => 1 << mask.trailing_zeros(),
                // Offsets count from the pointer that the kernel was given.
                (Op::Input(Constant::Start(_) | Constant::LocalOffset { .. }), _) => 0,
                _ => 1,
            },
            Definition::Passed(values) => {
                open.insert(value);
                let periods = values.iter().map(|&(passed, _)| self.period(passed, open, effort));
                let common = periods.fold(0, common_divisor);
                open.remove(&value);
                common
            }
        }
    }
}
