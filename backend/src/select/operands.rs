//! Where IR values live, and how they become operands that an instruction accepts.

use bitflags::bitflags;
use cruller_gen::isa::{Opcode, Source, Type};

use super::Selector;
use super::pool::Pooled;
use crate::ir::{self, Value, Var};
use crate::machine::{GRF, Inst, Lanes, Operand, RegInfo, View};

bitflags! {
    /// What a source may be besides plain dwords in a register.
    #[derive(Clone, Copy)]
    pub(super) struct Accepts: u8 {
        const IMMEDIATE = 1;
        const MODIFIERS = 2;
        /// Bytes or words, which the hardware extends.
        const NARROW = 4;
    }
}

/// A boolean is all ones or zero, as `cmp` leaves it.
pub(super) fn natural_type(ty: ir::Type) -> Type {
    match ty {
        ir::Type::F32 => Type::F,
        ir::Type::F64 => Type::DF,
        _ => Type::D,
    }
}

/// Narrow types are kept in dwords.
fn lane_bytes(ty: Type) -> u32 {
    ty.bytes().max(4) as u32
}

/// The channels that fill one register.
pub(super) fn register_lanes(ty: Type) -> Lanes {
    Lanes::unmasked((GRF / lane_bytes(ty)) as u8)
}

impl Selector<'_> {
    /// The channels that compute a value.
    pub(super) fn lanes(&self, value: Value) -> Lanes {
        if self.divergence.is_varying(value) {
            Lanes::masked(self.function.simd)
        } else {
            Lanes::SCALAR
        }
    }

    /// A new register with a dword or a double for each of `lanes`.
    pub(super) fn temporary(&mut self, lanes: Lanes, ty: Type) -> View {
        let info = RegInfo {
            bytes: lane_bytes(ty) * u32::from(lanes.count),
            per_lane: lanes.masked,
            fixed: None,
        };
        View::new(self.function.new_reg(info), ty, u8::from(lanes.count > 1))
    }

    /// One whole register, the least that a message reads or writes.
    pub(super) fn whole_register(&mut self, ty: Type) -> View {
        self.temporary(register_lanes(ty), ty)
    }

    /// A scalar in each of one group of lanes, which serves every such group.
    pub(super) fn broadcast(&mut self, group: Lanes, scalar: Operand) -> View {
        let copies = View { repeats: true, ..self.temporary(group, scalar.ty()) };
        self.copy(group, copies, scalar);
        copies
    }

    /// Gives a variable a register of its own.
    pub(super) fn define(&mut self, var: Var) -> View {
        let view = match self.words.type_of(var) {
            Some(ty) => View::new(
                self.function.new_reg(RegInfo { bytes: GRF, per_lane: true, fixed: None }),
                ty,
                1,
            ),
            None => self.temporary(self.lanes(var.into()), natural_type(var.ty)),
        };
        self.views.insert(var, view);
        view
    }

    pub(super) fn define_as_copy(&mut self, var: Var, view: View) {
        self.define_as(var, view.into());
    }

    pub(super) fn define_as(&mut self, var: Var, operand: Operand) {
        let dst = self.define(var);
        self.copy(self.lanes(var.into()), dst, operand);
    }

    /// Lets a variable be another way of reading a register. A narrow view is widened here if
    /// several other blocks might have to.
    pub(super) fn alias(&mut self, var: Var, view: View) {
        if view.is_narrow()
            && self.travellers.contains(var)
            && !self.words.is_packable(var)
            && self.use_counts.get(var).is_some_and(|&uses| uses > 1)
        {
            self.define_as_copy(var, view);
        } else {
            self.views.insert(var, view);
        }
    }

    /// A value in whatever form it has.
    pub(super) fn operand(&self, value: Value) -> Operand {
        match value {
            Value::Var(var) => self.views[var].into(),
            Value::Const(ir::Type::I1, bit) => Operand::immediate(Type::D, bit.wrapping_neg()),
            Value::Const(ty, bits) => Operand::immediate(natural_type(ty), bits),
            Value::Undefined(ty) => Operand::immediate(natural_type(ty), 0),
        }
    }

    /// A value as a source of type `ty`, copied first if its form is not one that is accepted.
    pub(super) fn source(&mut self, value: Value, ty: Type, accepts: Accepts) -> Operand {
        match self.operand(value) {
            // A 64-bit immediate leaves no room for another source.
            Operand::Physical(Source::Immediate(immediate))
                if accepts.contains(Accepts::IMMEDIATE) && ty != Type::DF =>
            {
                Operand::immediate(ty, immediate.bits)
            }
            _ => self.register(value, ty, accepts).into(),
        }
    }

    pub(super) fn register(&mut self, value: Value, ty: Type, accepts: Accepts) -> View {
        let operand = self.operand(value);
        match operand.view() {
            Some(view) if view.has_modifier() && !accepts.contains(Accepts::MODIFIERS) => {}
            Some(view) if !view.is_narrow() => return view.retyped(ty),
            Some(view)
                if accepts.contains(Accepts::NARROW)
                    && (ty == Type::D || !view.ty.is_signed_integer()) =>
            {
                return view;
            }
            _ => {}
        }
        let copy = |select: &mut Self| {
            let lanes = select.lanes(value);
            let copy = select.temporary(lanes, ty);
            select.copy(lanes, copy, operand);
            copy
        };
        match operand {
            Operand::Virtual(view) => {
                let copy = copy(self);
                // Later uses in the block can have the wider form too.
                if let Some(var) = value.as_var().filter(|&it| {
                    view.is_narrow() && !self.travellers.contains(it) && !self.words.is_packable(it)
                }) {
                    self.views.insert(var, copy.retyped(natural_type(var.ty)));
                }
                copy
            }
            _ if ty == Type::DF => self.pooled(Pooled::Double(operand.bits()), copy),
            _ => self.pooled(Pooled::Dword(operand.bits()), copy).retyped(ty),
        }
    }

    /// Moves a value's bits, whatever type of that size `dst` has.
    pub(super) fn copy(&mut self, lanes: Lanes, dst: View, src: Operand) -> &mut Inst {
        let src = self.without_wide_immediate(src);
        let ty = if src.ty().is_float() { src.ty() } else { Type::D };
        self.emit(Opcode::Mov, lanes, dst.retyped(ty), &[src])
    }
}
