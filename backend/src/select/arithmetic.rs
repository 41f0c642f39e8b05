//! Operations that the execution unit computes by itself.

use cruller_gen::chip::Workaround;
use cruller_gen::isa::{Condition, Detail, MathFunction, Opcode, Type};

use super::Selector;
use super::operands::{Accepts, natural_type};
use crate::ir::{self, Op, Value, Var};
use crate::machine::{Inst, Lanes, Operand, View, when};

const PLAIN: Accepts = Accepts::empty();

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, inst: &ir::Inst) {
        use Type::{D, F, UD};
        let (result, args) = (inst.results[0], &inst.args[..]);
        if let Some(view) = self.reinterpret(inst.op, args, result) {
            return self.alias(result, view);
        }
        if let Some(ty) = self.words.type_of(result) {
            return self.word_arithmetic(inst.op, ty, result, args);
        }
        if self.combine(inst.op, result, args).is_some() {
            return;
        }
        let [from, to] = [args[0].ty(), result.ty].map(natural_type);
        let args = match *args {
            [a, b] if inst.op.is_commutative() && self.is_better_second(a, b) => &[b, a],
            _ => args,
        };
        let mut simple = |opcode, ty| _ = self.simple(opcode, ty, result, args);
        match inst.op {
            Op::And => simple(Opcode::And, D),
            Op::Or => simple(Opcode::Or, D),
            Op::Xor => simple(Opcode::Xor, D),
            Op::Shl => simple(Opcode::Shl, D),
            Op::Lshr => simple(Opcode::Shr, UD),
            Op::Ashr => simple(Opcode::Asr, D),
            Op::Rotate => simple(Opcode::Rol, UD),
            Op::LeadingZeros => simple(Opcode::Lzd, UD),
            Op::CountOnes => simple(Opcode::Cbit, UD),
            Op::Fadd => simple(Opcode::Add, to),
            Op::Fmul => simple(Opcode::Mul, to),
            Op::Floor => simple(Opcode::Rndd, F),
            Op::Ceil => simple(Opcode::Rndu, F),
            Op::RoundToZero => simple(Opcode::Rndz, F),
            Op::RoundToEven => simple(Opcode::Rnde, F),
            Op::Add => self.add(result, args[0], args[1]),
            Op::Sub => self.subtract(result, args[0], args[1]),
            Op::Mul => self.multiply(result, args[0], args[1]),
            Op::UmulHigh => self.multiply_high(UD, result, args),
            Op::SmulHigh => self.multiply_high(D, result, args),
            Op::Fma | Op::MulAdd | Op::Residual if to == F => self.multiply_add(result, args),
            Op::Fma | Op::MulAdd | Op::Residual => self.multiply_add_doubles(result, args),
            Op::ExactDiv | Op::ExactSqrt => self.correctly_rounded(inst.op, result, args),
            Op::Half(op) => self.half_arithmetic(op, result, args),
            Op::ToHalfBits => self.convert_to_half(result, args[0]),
            Op::FromHalfBits => self.convert_from_half(result, args[0]),
            Op::PackNarrow => self.pack_narrow(result, args),
            Op::Distance => {
                self.subtract(result, args[0], args[1]);
                self.alias(result, View { absolute: true, ..self.views[result] });
            }
            Op::Pack => self.pack(result, args),
            Op::Unpack(half) => self.unpack(half, result, args[0]),
            Op::Umin => self.extreme(Condition::Lt, UD, result, args),
            Op::Umax => self.extreme(Condition::Ge, UD, result, args),
            Op::Smin => self.extreme(Condition::Lt, D, result, args),
            Op::Smax => self.extreme(Condition::Ge, D, result, args),
            Op::Fmin => self.extreme(Condition::Lt, to, result, args),
            Op::Fmax => self.extreme(Condition::Ge, to, result, args),
            Op::Udiv => self.math(MathFunction::Quotient, UD, result, args),
            Op::Sdiv => self.math(MathFunction::Quotient, D, result, args),
            Op::Urem => self.math(MathFunction::Remainder, UD, result, args),
            Op::Srem => self.math(MathFunction::Remainder, D, result, args),
            // Intel's conformant compiler uses it bare for OpenCL's division on Gen9.
            Op::Fdiv => self.math(MathFunction::Fdiv, F, result, args),
            Op::Reciprocal => self.math(MathFunction::Inv, F, result, args),
            Op::Sqrt => self.math(MathFunction::Sqrt, F, result, args),
            Op::Rsqrt => self.math(MathFunction::Rsqrt, F, result, args),
            Op::Exp2 => self.math(MathFunction::Exp, F, result, args),
            Op::Log2 => self.math(MathFunction::Log, F, result, args),
            Op::Sin => self.math(MathFunction::Sin, F, result, args),
            Op::Cos => self.math(MathFunction::Cos, F, result, args),
            Op::UnsignedToFloat => self.convert(UD, to, result, args[0]),
            Op::SignedToFloat => self.convert(D, to, result, args[0]),
            Op::FloatToUnsigned => self.convert(from, UD, result, args[0]),
            Op::FloatToSigned => self.convert(from, D, result, args[0]),
            Op::Copy | Op::FloatToFloat => self.convert(from, to, result, args[0]),
            Op::Cmp(how) => {
                self.compare(how, args[0], args[1], self.lanes(result.into()), Some(result))
            }
            Op::Select => self.choose(result, args[0], args[1], args[2]),
            Op::TrailingZeros => {
                self.simple(Opcode::Bfrev, UD, result, args);
                self.simple(Opcode::Lzd, UD, result, &[result.into()]);
            }
            Op::Truncate => {
                self.simple(Opcode::And, D, result, &[args[0], 1.into()]);
                self.alias(result, self.views[result].negated());
            }
            _ => unreachable!("legalising removes `{inst}`"),
        }
    }

    /// Does in one move what an operation and the one that feeds it do together.
    fn combine(&mut self, op: Op, result: Var, args: &[Value]) -> Option<()> {
        let &[a, b] = args else { return None };
        match (op, self.definition(a), self.definition(b)) {
            (Op::Fmin, Some((Op::Fmax, &[x, low])), _)
                if [low, b] == [0_f32.into(), 1_f32.into()] =>
            {
                let x = self.register(x, Type::F, Accepts::MODIFIERS);
                self.compute(Opcode::Mov, Type::F, result, &[x.into()]).template.saturate = true;
            }
            (Op::Umin, Some((Op::FloatToUnsigned, &[x])), _) if x.ty() == ir::Type::F32 => {
                self.saturate(result, x, b)?;
            }
            (Op::Smin | Op::Umin, Some((Op::Smax, &[x, Value::Const(_, 0)])), _) => {
                self.saturate(result, x, b)?
            }
            (Op::Smax, _, Some((Op::Sub, negation))) if negation == [0.into(), a] => {
                let x = View { absolute: true, ..self.register(a, Type::D, PLAIN) };
                self.define_as_copy(result, x);
            }
            _ => return None,
        }
        Some(())
    }

    /// The view that is the result, for operations that a source operand can do.
    fn reinterpret(&mut self, op: Op, args: &[Value], result: Var) -> Option<View> {
        let (arg, ty) = (args[0], natural_type(result.ty));
        Some(match op {
            Op::Bitcast | Op::SignExtend => self.register(arg, ty, PLAIN),
            Op::ZeroExtend => self.register(arg, Type::D, Accepts::MODIFIERS).negated(),
            Op::Fneg => self.register(arg, ty, Accepts::MODIFIERS).negated(),
            Op::Fabs => {
                View { negate: false, absolute: true, ..self.register(arg, ty, Accepts::MODIFIERS) }
            }
            Op::ZeroExtendLow(bits) => self.low_end(arg, bits, false),
            Op::SignExtendLow(bits) => self.low_end(arg, bits, true),
            Op::Lshr | Op::Ashr if let Some(start @ (16 | 24)) = args[1].as_const() => {
                self.field(arg, start as u32, 32 - start as u32, op == Op::Ashr)
            }
            _ => return None,
        })
    }

    pub(super) fn compute(
        &mut self,
        opcode: Opcode,
        ty: Type,
        result: Var,
        sources: &[Operand],
    ) -> &mut Inst {
        let dst = self.define(result).retyped(ty);
        self.emit(opcode, self.lanes(result.into()), dst, sources)
    }

    /// One instruction on one type. Only the second of two sources can be an immediate.
    fn simple(&mut self, opcode: Opcode, ty: Type, result: Var, args: &[Value]) -> &mut Inst {
        let modifiers = if ty.is_float() { Accepts::MODIFIERS } else { PLAIN };
        let extends = args.len() == 2 && !ty.is_float() && opcode != Opcode::Rol;
        let first = if extends { Accepts::NARROW } else { modifiers };
        let is_bitwise = matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Sel);
        let is_unsigned = |&arg: &Value| {
            self.operand(arg).view().is_none_or(|it| !it.is_narrow() || !it.ty.is_signed_integer())
        };
        let second = if extends && is_bitwise && args.iter().all(is_unsigned) {
            self.second_narrow(args[1])
        } else {
            modifiers
        };
        let accepted = args.iter().zip([first, second | Accepts::IMMEDIATE]);
        let sources: Vec<Operand> =
            accepted.map(|(&arg, accepts)| self.source(arg, ty, accepts)).collect();
        self.compute(opcode, ty, result, &sources)
    }

    fn add(&mut self, result: Var, a: Value, b: Value) {
        let a = self.source(a, Type::D, Accepts::MODIFIERS | Accepts::NARROW);
        let b = self.source(
            b,
            Type::D,
            Accepts::MODIFIERS | Accepts::IMMEDIATE | self.second_narrow(b),
        );
        self.compute(Opcode::Add, Type::D, result, &[a, b]);
    }

    fn subtract(&mut self, result: Var, a: Value, b: Value) {
        // A signed type is negated at its own width (Mesa's `brw_fs_lower_sub_sat`).
        let narrow =
            if self.operand(b).ty().is_signed_integer() { PLAIN } else { self.second_narrow(b) };
        let negative = self.register(b, Type::D, Accepts::MODIFIERS | narrow).negated();
        // Only the second source can be an immediate.
        let sources = match self.source(a, Type::D, Accepts::all()) {
            a @ Operand::Virtual(_) => [a, negative.into()],
            a => [negative.into(), a],
        };
        self.compute(Opcode::Add, Type::D, result, &sources);
    }

    fn multiply_add(&mut self, result: Var, args: &[Value]) {
        let sources =
            [args[2], args[0], args[1]].map(|arg| self.source(arg, Type::F, Accepts::MODIFIERS));
        // Three-source instructions are Align16, which cannot address a single dword.
        let lanes = self.lanes(result.into());
        let lanes = Lanes { count: lanes.count.max(8), ..lanes };
        self.write_from_register_start(Type::F, result, |select, dst| {
            _ = select.emit(Opcode::Mad, lanes, dst, &sources)
        });
    }

    /// For instructions that cannot write a uniform value's dword in the middle of a register.
    pub(super) fn write_from_register_start(
        &mut self,
        ty: Type,
        result: Var,
        write: impl FnOnce(&mut Self, View),
    ) {
        if self.divergence.is_varying(result.into()) {
            let dst = self.define(result).retyped(ty);
            write(self, dst);
        } else {
            let dst = self.whole_register(ty);
            write(self, dst);
            // A whole register is too much to keep for long.
            match self.travellers.contains(result) {
                true => self.define_as_copy(result, dst),
                false => {
                    self.alias(result, View { stride: 0, ..dst.retyped(natural_type(result.ty)) })
                }
            }
        }
    }

    /// With a condition, `sel` compares its sources and leaves the flag alone.
    fn extreme(&mut self, condition: Condition, ty: Type, result: Var, args: &[Value]) {
        self.simple(Opcode::Sel, ty, result, args).template.condition = Some(condition);
    }

    fn math(&mut self, function: MathFunction, ty: Type, result: Var, args: &[Value]) {
        // Integer division is at most SIMD8, without modifiers (IVB PRM volume 4 part 3, math).
        let widest = if ty.is_float() { 16 } else { 8 };
        let modifies = ty.is_float() && !self.chip.needs(Workaround::PlainMathSources);
        let accepts = if modifies { Accepts::MODIFIERS } else { PLAIN };
        let sources: Vec<Operand> = args.iter().map(|&arg| self.source(arg, ty, accepts)).collect();
        let dst = self.define(result).retyped(ty);
        for lanes in self.lanes(result.into()).groups(widest) {
            self.emit(Opcode::Math, lanes, dst, &sources).template.detail = Detail::Math(function);
        }
    }

    fn convert(&mut self, from: Type, to: Type, result: Var, arg: Value) {
        let modifiers = if from == Type::UD { PLAIN } else { Accepts::MODIFIERS };
        // Nothing converts a byte to a double.
        let narrow = if to == Type::DF { PLAIN } else { Accepts::NARROW };
        let mut source = self.source(arg, from, modifiers | narrow);
        if from.bytes() < to.bytes() {
            source = self.spaced_for_doubles(source);
        }
        if from.bytes() <= to.bytes() {
            self.compute(Opcode::Mov, to, result, &[source]);
        } else {
            self.write_from_doubles(to, result, |select, dst| {
                select.emit(Opcode::Mov, select.lanes(result.into()), dst, &[source]);
            });
        }
    }

    fn convert_to_half(&mut self, result: Var, single: Value) {
        let halves = self.temporary(self.lanes(result.into()), Type::D);
        let single = self.register(single, Type::F, Accepts::MODIFIERS);
        let (opcode, ty) = self.half_form(Opcode::F32to16);
        self.convert_halves(opcode, result, halves.retyped(ty), single);
        self.alias(result, halves.retyped(Type::UW));
    }

    fn convert_from_half(&mut self, result: Var, half: Value) {
        let (halves, dst) = (self.low_end(half, 16, false), self.define(result));
        let (opcode, ty) = self.half_form(Opcode::F16to32);
        self.convert_halves(opcode, result, dst, halves.retyped(ty));
    }

    /// A chip without halves has opcodes that convert them as words.
    fn half_form(&self, of_words: Opcode) -> (Opcode, Type) {
        if self.chip.facts().has_fp16 { (Opcode::Mov, Type::HF) } else { (of_words, Type::W) }
    }

    /// Halves and singles mix in at most eight lanes (Mesa's `elk_fs.cpp`, quoting the SKL PRM).
    fn convert_halves(&mut self, opcode: Opcode, result: Var, dst: View, source: View) {
        for lanes in self.lanes(result.into()).groups(8) {
            self.emit(opcode, lanes, dst, &[source.into()]);
        }
    }

    fn choose(&mut self, result: Var, condition: Value, a: Value, b: Value) {
        let swap = self.is_better_second(a, b);
        let args = if swap { [b, a] } else { [a, b] };
        let predicate = when(self.flag(condition) != swap);
        self.simple(Opcode::Sel, natural_type(result.ty), result, &args).template.predicate =
            Some(predicate);
    }
}
