//! Floating-point opcodes.

use cruller_gen::chip::Generation;
use cruller_gen::isa::{Condition, Detail, MathFunction, Opcode, Source, Type};

use super::rounding::{Format, Scaled};
use super::{Context, Outcome, Value, holds};
use crate::eu::{Error, math};

impl Context<'_> {
    pub(super) fn compute_float(&self, channel: usize) -> Result<Outcome, Error> {
        let (format, control) = (Format(self.ty), self.registers.control());
        let mut values = [0.0; 3];
        for (slot, value) in values.iter_mut().enumerate().take(self.sources.len()) {
            *value = self.float(slot, channel)?;
        }
        if self.instruction.is_macro() {
            return self.macro_step(values, channel);
        }
        let [a, b, c] = values;
        let fused = |a, b, c| format.flush(format.multiply_add(a, b, c, control), control);
        let add = |a, b| fused(a, 1.0, b);
        // Adding a zero of the product's own sign changes nothing in any rounding mode.
        let multiply = |a: f64, b: f64| fused(a, b, 0_f64.copysign(a * b));
        let dot = |terms: usize, start: f64| {
            (channel & !3..)
                .take(terms)
                .try_fold(start, |sum, at| Ok(fused(self.float(0, at)?, self.float(1, at)?, sum)))
        };
        let value = match (self.instruction.opcode, self.instruction.detail) {
            (Opcode::Add, _) => add(a, b),
            (Opcode::Mul, _) => multiply(a, b),
            (Opcode::Mad, _) if self.generation < Generation::Gen8 => {
                add(format.multiply_add(b, c, 0_f64.copysign(b * c), control), a)
            }
            (Opcode::Mad, _) => fused(b, c, a),
            (Opcode::Mac, _) => {
                let accumulator =
                    self.registers.read(self.implicit_accumulator(channel)?, self.ty.bytes());
                fused(a, b, format.flush(format.decode(accumulator), control))
            }
            (Opcode::Lrp, _) => fused(a, b, multiply(c, add(1.0, -a))),
            (Opcode::Frc, _) => add(a, -a.floor()),
            (Opcode::Rndd, _) => a.floor(),
            (Opcode::Rndu, _) => a.ceil(),
            (Opcode::Rnde, _) => a.round_ties_even(),
            (Opcode::Rndz, _) => a.trunc(),
            (Opcode::Dp2, _) => dot(2, -0.0)?,
            (Opcode::Dp3, _) => dot(3, -0.0)?,
            (Opcode::Dp4, _) => dot(4, -0.0)?,
            (Opcode::Dph, _) => dot(3, self.float(1, channel | 3)?)?,
            (Opcode::Cmp, _) => {
                return Ok(Outcome::of_comparison(holds(self.condition()?, a.partial_cmp(&b))?));
            }
            (Opcode::Cmpn, _) => return Ok(Outcome::of_comparison(self.prefers_first(a, b)?)),
            (Opcode::Sel, _) => {
                if self.prefers_first(a, b)? {
                    a
                } else {
                    b
                }
            }
            // The math unit always rounds to nearest (section 6.41, "math").
            (_, Detail::Math(function)) if self.ty != Type::DF => {
                let single = math::evaluate(function, a as f32, b as f32)
                    .ok_or(Error::Unsupported("this math function on floats"))?;
                format.flush(format.decode(format.encode(single.into())), control)
            }
            _ => return Err(Error::Unsupported("this opcode on floats")),
        };
        Ok(Value::Float(value).into())
    }

    /// The comparison of `cmpn` and `sel`, under which a minimum or maximum avoids a NaN.
    fn prefers_first(&self, a: f64, b: f64) -> Result<bool, Error> {
        let condition = self.condition()?;
        if b.is_nan() {
            Ok(condition != Condition::Ne)
        } else {
            holds(condition, a.partial_cmp(&b))
        }
    }

    /// `invm`, `rsqtm` and `madm`. Their intermediate values cannot overflow or underflow, as the
    /// macro accumulators widen the exponent. The first two set the flag where the operands are
    /// special, and then give the final result at once.
    fn macro_step(&self, values: [f64; 3], channel: usize) -> Result<Outcome, Error> {
        let (format, control) = (Format(self.ty), self.registers.control());
        let [a, b, c] = [0, 1, 2].map(|slot| {
            let extension = self
                .sources
                .get(slot)
                .and_then(Source::register)
                .and_then(|register| register.extension);
            let exponent = extension
                .map_or(0, |index| self.registers.macro_exponents[usize::from(index)][channel]);
            Scaled { value: values[slot], exponent }
        });
        // The host can do the usual step.
        if self.instruction.opcode == Opcode::Madm && [a, b, c].iter().all(|it| it.exponent == 0) {
            let value = format.multiply_add(b.value, c.value, a.value, control);
            if format.is_well_in_range(value) {
                return Ok(Outcome { flag: Some(false), ..Value::Float(value).into() });
            }
        }
        let is_ordinary = |operand: Scaled| operand.value.is_finite() && operand.value != 0.0;
        let early = |value| Ok(Outcome { flag: Some(true), ..Value::Float(value).into() });
        let exact = match self.instruction.detail {
            Detail::Math(MathFunction::Invm) if !is_ordinary(a) || !is_ordinary(b) => {
                return early(a.value / b.value);
            }
            Detail::Math(MathFunction::Invm) => b.reciprocal(),
            Detail::Math(_) if !is_ordinary(a) || a.value < 0.0 => return early(a.value.sqrt()),
            Detail::Math(_) => a.reciprocal_root(),
            _ => Scaled::multiply_add(b, c, a, control),
        };
        let control =
            if self.instruction.opcode == Opcode::Math { control.to_nearest() } else { control };
        let Scaled { value, exponent } = match self.instruction.dst.extension {
            Some(_) => format.round_unbounded(exact, control),
            None => format.flush(format.decode(format.round_exact(exact, control)), control).into(),
        };
        Ok(Outcome { exponent, flag: Some(false), ..Value::Float(value).into() })
    }
}
