//! Functions that stay out of line. With no recursion, each has one fixed place in private memory,
//! through which its arguments and then its results pass.

use cruller_gen::program::{Constant, MAX_TYPE_ALIGNMENT, Surface};

use crate::ir::{Op, Space, Type, Value};

use super::block_copy::Source;
use super::memory::Place;
use super::shape::leaves;
use super::{Lowering, Result, data};
use crate::frontend::llvm;

#[derive(Clone, Copy)]
pub struct Subroutine<'m> {
    pub function: llvm::Value<'m>,
    exchange: Place,
}

fn stored_type(ty: Type) -> Type {
    if ty.bits() < 32 { Type::I32 } else { ty }
}

impl<'m> Lowering<'_, 'm> {
    /// Its position among the kernel's subroutines.
    fn subroutine(&mut self, function: llvm::Value<'m>) -> Result<usize> {
        let subroutines = &self.kernel.subroutines;
        if let Some(known) = subroutines.iter().position(|it| it.function == function) {
            return Ok(known);
        }
        let bytes = |ty| {
            let sizes = leaves(self.layout, ty)?.into_iter();
            Ok(sizes.map(|leaf| u64::from(stored_type(leaf.ty).bytes())).sum())
        };
        let arguments = function.parameters().into_iter().map(|it| bytes(it.ty()));
        let size = arguments.sum::<Result<u64>>()?.max(bytes(function.result_type())?);
        let offset = data::allocate(&mut self.kernel.info.private_bytes, size, 4, "private")?;
        let pointer = Space::Private.pointer(offset);
        let exchange = Place::within(Space::Private, pointer, 4);
        self.kernel.subroutines.push(Subroutine { function, exchange });
        Ok(self.kernel.subroutines.len() - 1)
    }

    fn hand_over(&mut self, exchange: Place, values: &[llvm::Value<'m>]) -> Result<()> {
        let mut stored = Vec::new();
        for &value in values {
            let scalars = self.scalars(value)?.into_iter();
            stored
                .extend(scalars.map(|scalar| self.build.resize(scalar, stored_type(scalar.ty()))));
        }
        if !stored.is_empty() {
            self.write(exchange, &stored);
        }
        Ok(())
    }

    fn take_over(&mut self, exchange: Place, types: &[Type]) -> Vec<Value> {
        let stored: Vec<_> = types.iter().copied().map(stored_type).collect();
        let loaded = if stored.is_empty() { Vec::new() } else { self.read(exchange, &stored) };
        loaded.into_iter().zip(types).map(|(value, &ty)| self.build.resize(value, ty)).collect()
    }

    pub(super) fn invoke(
        &mut self,
        call: llvm::Value<'m>,
        callee: llvm::Value<'m>,
        arguments: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let position = self.subroutine(callee)?;
        let exchange = self.kernel.subroutines[position].exchange;
        self.hand_over(exchange, arguments)?;
        self.build.emit(Op::Invoke(self.kernel.first_subroutine + position), &[], &[]);
        Ok(self.take_over(exchange, &self.types(call)?))
    }

    pub(super) fn enter(&mut self, subroutine: Subroutine<'m>) -> Result<()> {
        let parameters = subroutine.function.parameters();
        let types = parameters.iter().map(|&it| self.types(it)).collect::<Result<Vec<_>>>()?;
        let mut values = self.take_over(subroutine.exchange, &types.concat()).into_iter();
        for (position, (parameter, types)) in parameters.into_iter().zip(types).enumerate() {
            let mut scalars: Vec<_> = values.by_ref().take(types.len()).collect();
            if let Some(ty) = subroutine.function.by_value_type(position) {
                scalars[0] = self.own_copy(scalars[0], ty)?;
            } else if let Some(surface) = self.only_buffer(parameter) {
                // As an offset from there, its accesses keep to that buffer.
                let start = self.build.wide_input(|half| Constant::Address(surface, half));
                let offset = self.build.sub(scalars[0], start);
                scalars[0] = self.build.emit(Op::PtrAdd, &[start, offset], &[Type::I64])[0];
            }
            self.kernel.values.insert(parameter, scalars);
        }
        self.exchange = Some(subroutine.exchange);
        Ok(())
    }

    /// A structure that is passed by value arrives as a pointer to the caller's.
    fn own_copy(&mut self, original: Value, ty: llvm::Ty<'m>) -> Result<Value> {
        let (bytes, alignment) = (self.layout.size(ty), self.layout.alignment(ty));
        let extent = &mut self.kernel.info.private_bytes;
        let copy =
            Space::Private.pointer(data::allocate(extent, bytes, MAX_TYPE_ALIGNMENT, "private")?);
        let [to, from] =
            [copy, original].map(|pointer| Place::within(Space::Private, pointer, alignment));
        self.move_block(to, Source::Memory(from), Value::Const(Type::I64, bytes), false);
        Ok(copy)
    }

    /// The buffer that a parameter points into, if every call agrees on it.
    fn only_buffer(&self, parameter: llvm::Value<'m>) -> Option<Surface> {
        let [source] = self.sources(parameter)[..] else { return None };
        let (_, position) = source.as_parameter()?;
        let kind = self.kernel.info.signature.arguments[position].kind;
        kind.is_buffer().then_some(Surface::Argument(position as u16))
    }

    /// Leaves the operand of a `ret`, if it has one, where the caller looks for it.
    pub(super) fn give_result(&mut self, ret: llvm::Value<'m>) -> Result<()> {
        self.exchange.map_or(Ok(()), |exchange| self.hand_over(exchange, &ret.operands()))
    }
}
