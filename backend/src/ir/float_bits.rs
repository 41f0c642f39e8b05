//! Working on the bits of floats. The sign and the exponent are in the top dword.

use cruller_gen::program::Half;

use super::{Builder, Op, Type, Value};

const SIGN: u32 = 1 << 31;

impl Builder<'_> {
    /// The low and high dwords of an `F64`.
    pub fn unpack(&mut self, double: Value) -> [Value; 2] {
        [Half::Low, Half::High].map(|half| self.value(Op::Unpack(half), &[double], Type::I32))
    }

    pub fn top_dword(&mut self, float: Value) -> Value {
        let op = if float.ty() == Type::F64 { Op::Unpack(Half::High) } else { Op::Bitcast };
        self.value(op, &[float], Type::I32)
    }

    pub fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Value {
        let [kept, taken] = [(magnitude, !SIGN), (sign, SIGN)].map(|(value, mask)| {
            let bits = self.top_dword(value);
            self.and(bits, mask)
        });
        let top = self.or(kept, taken);
        if magnitude.ty() == Type::F32 {
            return self.convert(Op::Bitcast, top, Type::F32);
        }
        let [low, _] = self.unpack(magnitude);
        self.value(Op::Pack, &[low, top], Type::F64)
    }
}
