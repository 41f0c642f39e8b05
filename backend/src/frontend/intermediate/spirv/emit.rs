//! Values, and adding LLVM instructions to the current block.

use std::fmt::{self, Display};
use std::rc::Rc;

use spirv::{Decoration, FPFastMathMode};

use super::types::{Sign, integer, pointer};
use super::{Kind, Result, Translator, Ty};
use crate::frontend::intermediate::assembly::{global, list};
use crate::frontend::intermediate::symbols;
use crate::frontend::lower::PRIVATE;

/// It displays as an operand with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    pub text: Rc<str>,
}

/// A value that is passed to a built-in function, and its code in the function's symbol.
pub type Argument = (Value, String);

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

pub fn int(number: u32) -> Value {
    Value::new(&integer(32), number)
}

impl Value {
    pub fn new(ty: &Ty, text: impl ToString) -> Self {
        Self { ty: ty.clone(), text: text.to_string().into() }
    }

    pub fn zero(ty: &Ty) -> Self {
        Self::new(ty, if matches!(ty.kind(), Kind::Integer(_)) { "0" } else { "zeroinitializer" })
    }

    pub fn undefined(ty: &Ty) -> Self {
        Self::new(ty, "undef")
    }

    pub fn as_integer(&self) -> Option<u64> {
        let &Kind::Integer(bits) = self.ty.kind() else { return None };
        Some(self.text.parse::<i128>().ok()? as u64 & u64::MAX >> (64 - bits))
    }

    pub fn with_sign(self, sign: Sign) -> Argument {
        let code = self.ty.spelling(sign).1;
        (self, code)
    }

    /// This and the next also serve for what is not an integer.
    pub fn signed(self) -> Argument {
        self.with_sign(Sign::Signed)
    }

    pub fn unsigned(self) -> Argument {
        self.with_sign(Sign::Unsigned)
    }

    pub fn pointing_to(self, qualifiers: &str, pointee: &str) -> Result<Argument> {
        let code = symbols::pointer(self.ty.space()?, qualifiers, pointee);
        Ok((self, code))
    }
}

/// How the name of an intrinsic spells a type.
pub fn overload(ty: &Ty) -> String {
    match ty.kind() {
        Kind::Vector(element, count) => format!("v{count}{}", overload(element)),
        Kind::Float(bits) => format!("f{bits}"),
        Kind::Pointer { space, .. } => format!("p{space}"),
        _ => ty.to_string(),
    }
}

impl Translator<'_> {
    pub(super) fn temporary(&mut self, ty: &Ty) -> Value {
        self.body.temporaries += 1;
        Value::new(ty, format_args!("%t{}", self.body.temporaries))
    }

    pub(super) fn emit(&mut self, ty: &Ty, instruction: impl Display) -> Value {
        if let Kind::Void = ty.kind() {
            return self.perform(instruction);
        }
        let value = self.temporary(ty);
        self.perform(format_args!("{} = {instruction}", value.text));
        value
    }

    /// An instruction without a result.
    pub(super) fn perform(&mut self, instruction: impl Display) -> Value {
        // Once there is too much text, the current instruction of SPIR-V is going to fail.
        if self.spend(0).is_ok() {
            self.text_bytes += self.body.lines.push_mut(instruction.to_string()).len();
        }
        Value::undefined(&Kind::Void.into())
    }

    pub(super) fn binary(&mut self, operator: &str, a: &Value, b: &Value) -> Value {
        self.emit(&a.ty, format_args!("{operator} {a}, {}", b.text))
    }

    pub(super) fn compare(&mut self, operator: &str, a: &Value, b: &Value) -> Value {
        self.emit(&a.ty.as_integers(1), format_args!("{operator} {a}, {}", b.text))
    }

    pub(super) fn is_nonzero(&mut self, value: &Value) -> Value {
        self.compare("icmp ne", value, &Value::zero(&value.ty))
    }

    pub(super) fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.emit(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    /// Does nothing to a value that already has the type.
    pub(super) fn cast(&mut self, operator: &str, value: &Value, ty: &Ty) -> Value {
        if value.ty == *ty {
            value.clone()
        } else {
            self.emit(ty, format_args!("{operator} {value} to {ty}"))
        }
    }

    pub(super) fn resize(&mut self, value: &Value, bits: u32, sign: Sign) -> Result<Value> {
        let extension = if sign == Sign::Signed { "sext" } else { "zext" };
        let operator = if bits < value.ty.bits()? { "trunc" } else { extension };
        Ok(self.cast(operator, value, &value.ty.as_integers(bits)))
    }

    pub(super) fn in_space(&mut self, value: &Value, space: u32) -> Value {
        self.cast("addrspacecast", value, &pointer(space))
    }

    /// A private variable. `alignment` is empty, or starts with a comma.
    pub(super) fn allocate(&mut self, ty: &Ty, alignment: &str) -> Value {
        let variable = self.temporary(&pointer(PRIVATE));
        self.body.prologue.push(format!("{} = alloca {ty}{alignment}", variable.text));
        variable
    }

    /// A pointer to a private copy.
    pub(super) fn spill(&mut self, value: &Value) -> Value {
        let variable = self.allocate(&value.ty, "");
        self.perform(format_args!("store {value}, {variable}"));
        variable
    }

    /// The fast-math flags of the current instruction.
    pub(super) fn permissions(&self) -> String {
        let mode = self.annotations.number(self.result, Decoration::FPFastMathMode);
        let mode = FPFastMathMode::from_bits_truncate(mode.unwrap_or(0));
        let flags = [
            (FPFastMathMode::NOT_NAN, " nnan"),
            (FPFastMathMode::NOT_INF, " ninf"),
            (FPFastMathMode::NSZ, " nsz"),
            (FPFastMathMode::ALLOW_RECIP, " arcp"),
            (FPFastMathMode::FAST, " fast"),
        ];
        flags.into_iter().filter_map(|(bit, flag)| mode.contains(bit).then_some(flag)).collect()
    }

    pub(super) fn call(&mut self, ty: &Ty, symbol: &str, arguments: &[Value]) -> Value {
        let (function, types) = (global(symbol), list(arguments.iter().map(|it| &it.ty)));
        self.assembly.declare(ty, &function, format_args!("({types})"));
        let flags = if ty.is_float() { self.permissions() } else { String::new() };
        self.emit(ty, format_args!("call{flags} spir_func {ty} {function}({})", list(arguments)))
    }

    pub(super) fn built_in(
        &mut self,
        ty: &Ty,
        name: &str,
        arguments: impl IntoIterator<Item = Argument>,
    ) -> Value {
        let (values, codes): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        self.call(ty, &symbols::mangle(name, codes.iter().map(String::as_str)), &values)
    }

    /// Calls a function that gives an `int` for a boolean.
    pub(super) fn test(
        &mut self,
        name: &str,
        arguments: impl IntoIterator<Item = Argument>,
    ) -> Value {
        let answer = self.built_in(&integer(32), name, arguments);
        self.is_nonzero(&answer)
    }
}
