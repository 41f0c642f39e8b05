//! Correctly rounded division and square root, from Gen8's macro instructions.
//!
//! `invm` or `rsqtm` gives an estimate, or for special operands the result and a set flag. Steps of
//! `madm` refine it in the other lanes. Each keeps more exponent bits in one of eight accumulators,
//! so only the last can overflow or underflow. The iterations are those that Intel's compiler
//! emits for Skylake, in its predicated form.

use cruller_gen::isa::{Detail, MathFunction, Opcode, Predicate, Type};

use super::Selector;
use super::operands::{Accepts, natural_type, register_lanes};
use crate::ir::{Op, Value, Var};
use crate::machine::{Lanes, Operand, View};

#[derive(Clone, Copy)]
enum Term {
    /// The dividend, or what the root is of.
    A,
    MinusB,
    Constant(f64),
    /// The estimate, for 0, or the result of this step, counted from 1.
    Step(usize),
    Minus(usize),
}
use Term::{A, Constant, Minus, MinusB, Step};

const ZERO: Term = Constant(0.0);
const HALF: Term = Constant(0.5);
const ONE: Term = Constant(1.0);

/// Each step is `[x, y, z]`, for `x + y * z`.
type Iteration = &'static [[Term; 3]];

const DIVIDE_SINGLES: Iteration = &[
    [ZERO, A, Step(0)],          // 1: a quotient
    [ONE, MinusB, Step(0)],      // 2: the reciprocal's error
    [Step(0), Step(2), Step(0)], // 3: a better reciprocal
    [A, MinusB, Step(1)],        // 4: the remainder
    [Step(1), Step(4), Step(3)], // 5: a better quotient
    [A, MinusB, Step(5)],        // 6: its remainder
    [Step(5), Step(6), Step(3)],
];

const DIVIDE_DOUBLES: Iteration = &[
    [ZERO, A, Step(0)],          // 1: a quotient
    [ONE, MinusB, Step(0)],      // 2: the reciprocal's error
    [A, MinusB, Step(1)],        // 3: the remainder
    [Step(0), Step(2), Step(0)], // 4: a better reciprocal
    [ONE, MinusB, Step(4)],      // 5: its error
    [Step(0), Step(2), Step(4)], // 6: a reciprocal of the third order
    [Step(1), Step(3), Step(4)], // 7: a better quotient
    [Step(4), Step(6), Step(5)], // 8: the last reciprocal
    [A, MinusB, Step(7)],        // 9: the last remainder
    [Step(7), Step(9), Step(8)],
];

const ROOT_OF_SINGLES: Iteration = &[
    [ZERO, HALF, Step(0)],       // 1: half the inverse root
    [ZERO, A, Step(0)],          // 2: a root
    [HALF, Minus(2), Step(1)],   // 3: their error
    [Step(1), Step(3), Step(1)], // 4: a better 1
    [Step(2), Step(3), Step(2)], // 5: a better root
    [A, Minus(5), Step(5)],      // 6: the remainder
    [Step(5), Step(4), Step(6)],
];

const ROOT_OF_DOUBLES: Iteration = &[
    [ZERO, HALF, Step(0)],         // 1: half the inverse root
    [ZERO, A, Step(0)],            // 2: a root
    [HALF, Minus(2), Step(1)],     // 3: their error
    [ONE, Constant(1.5), Step(3)], // 4: the second-order factor
    [ZERO, Step(3), Step(2)],      // 5: the first-order change to 2
    [ZERO, Step(3), Step(1)],      // 6: and to 1
    [Step(2), Step(4), Step(5)],   // 7: a better root
    [Step(1), Step(4), Step(6)],   // 8: a better 1
    [A, Minus(7), Step(7)],        // 9: the remainder
    [Step(7), Step(9), Step(8)],
];

/// They are taken in turn: no step reads a result from more than this many steps before it.
const ACCUMULATORS: usize = 8;

impl Selector<'_> {
    pub(super) fn correctly_rounded(&mut self, op: Op, result: Var, args: &[Value]) {
        let ty = natural_type(result.ty);
        let (estimate, iteration) = match (op, ty) {
            (Op::ExactDiv, Type::F) => (MathFunction::Invm, DIVIDE_SINGLES),
            (Op::ExactDiv, _) => (MathFunction::Invm, DIVIDE_DOUBLES),
            (_, Type::F) => (MathFunction::Rsqtm, ROOT_OF_SINGLES),
            _ => (MathFunction::Rsqtm, ROOT_OF_DOUBLES),
        };
        // Every operand is one whole register.
        let group = register_lanes(ty);
        let mut spread = |value| match self.divergence.is_varying(value) {
            true => self.register(value, ty, Accepts::empty()),
            false => self.broadcast(group, self.operand(value)),
        };
        let args: Vec<View> = args.iter().map(|&arg| spread(arg)).collect();
        let mut constants: Vec<(f64, View)> = Vec::new();
        for term in iteration.as_flattened() {
            if let Constant(number) = *term
                && constants.iter().all(|&(known, _)| known != number)
            {
                let immediate = Operand::immediate(ty, result.ty.float_bits(number));
                constants.push((number, self.broadcast(group, immediate)));
            }
        }
        let sequence = Sequence { estimate, iteration, args, constants };

        // Like Intel's compiler, keep denormals meanwhile.
        let suspends_flushing = ty == Type::F && self.flushes_denormals();
        if suspends_flushing {
            self.toggle_single_denormals();
        }
        if self.divergence.is_varying(result.into()) {
            let dst = self.define(result);
            for lanes in self.lanes(result.into()).groups(group.count) {
                self.iterate(&sequence, lanes, dst);
            }
        } else {
            let dst = self.whole_register(ty);
            self.iterate(&sequence, group, dst);
            self.define_as_copy(result, dst);
        }
        self.in_flag = None;
        if suspends_flushing {
            self.toggle_single_denormals();
            let unflushed = self.operand(result.into());
            self.compute(Opcode::Add, ty, result, &[unflushed, self.operand((-0.0_f32).into())]);
        }
    }

    fn iterate(&mut self, sequence: &Sequence, lanes: Lanes, dst: View) {
        let Sequence { estimate, iteration, args, constants } = sequence;
        let mut steps = vec![View { extension: Some(0), ..dst }];
        let sources: Vec<Operand> = args.iter().map(|&arg| arg.into()).collect();
        let first = &mut self.emit(Opcode::Math, lanes, steps[0], &sources).template;
        (first.detail, first.align16) = (Detail::Math(*estimate), true);
        for (terms, step) in iteration.iter().zip(1..) {
            let sources = terms.map(|term| match term {
                A => args[0],
                MinusB => args[1].negated(),
                Step(earlier) => steps[earlier],
                Minus(earlier) => steps[earlier].negated(),
                Constant(number) => {
                    constants.iter().find(|(known, _)| *known == number).expect("all are made").1
                }
            });
            let is_last = step == iteration.len();
            let extension = Some((step % ACCUMULATORS) as u8);
            let home = match is_last {
                true => dst,
                false => View { repeats: true, extension, ..self.whole_register(dst.ty) },
            };
            let inst = self.emit(Opcode::Madm, lanes, home, &sources.map(Operand::from));
            inst.template.predicate = Some(Predicate::CLEAR);
            inst.dsts[0].begins = !is_last;
            steps.push(home);
        }
    }
}

/// What every group of lanes shares.
struct Sequence {
    estimate: MathFunction,
    iteration: Iteration,
    args: Vec<View>,
    constants: Vec<(f64, View)>,
}
