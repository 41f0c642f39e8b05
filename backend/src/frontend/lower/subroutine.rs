//! Functions that stay out of line. With no recursion, each has one fixed place in private memory,
//! through which its arguments and then its results pass.

use crate::ir::{Op, Space, Type, Value};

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
        let exchange = Place { space: Space::Private, pointer, alignment: 4 };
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
        for (parameter, types) in parameters.into_iter().zip(types) {
            self.kernel.values.insert(parameter, values.by_ref().take(types.len()).collect());
        }
        self.exchange = Some(subroutine.exchange);
        Ok(())
    }

    /// Leaves the operand of a `ret`, if it has one, where the caller looks for it.
    pub(super) fn give_result(&mut self, ret: llvm::Value<'m>) -> Result<()> {
        self.exchange.map_or(Ok(()), |exchange| self.hand_over(exchange, &ret.operands()))
    }
}
