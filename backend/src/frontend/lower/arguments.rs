//! A kernel's arguments, which arrive as dword constants.

use crate::ir::{Space, Type, Value};
use cruller_gen::program::{ArgumentKind, Constant, MAX_TYPE_ALIGNMENT, Surface};
use llvm_sys::LLVMOpcode::{LLVMAddrSpaceCast, LLVMGetElementPtr, LLVMLoad};

use super::bits::BitString;
use super::memory::{Place, offset_terms};
use super::shape::{Leaf, leaves};
use super::{Lowering, Result, data, image};
use crate::frontend::llvm;

impl<'m> Lowering<'_, 'm> {
    pub(super) fn arguments(&mut self, kernel: llvm::Value<'m>) -> Result<()> {
        for (argument, parameter) in (0..).zip(kernel.parameters()) {
            let scalars = match self.kernel.info.signature.arguments[usize::from(argument)].kind {
                ArgumentKind::GlobalBuffer
                | ArgumentKind::ConstantBuffer
                | ArgumentKind::Pipe { .. } => {
                    vec![
                        self.build.wide_input(|half| {
                            Constant::Address(Surface::Argument(argument), half)
                        }),
                    ]
                }
                ArgumentKind::LocalBuffer => {
                    let offset = self.build.input(Constant::LocalOffset { argument });
                    vec![self.build.pack(offset, Space::Local.tag().into())]
                }
                ArgumentKind::Image(..) | ArgumentKind::Sampler => {
                    vec![image::name_of_argument(argument)]
                }
                ArgumentKind::Queue => {
                    self.read_argument(argument, 0, &[Leaf::whole(Type::I64, 0)])
                }
                ArgumentKind::Value { .. } if kernel.by_value_type(argument.into()).is_none() => {
                    self.read_argument(argument, 0, &leaves(self.layout, parameter.ty())?)
                }
                ArgumentKind::Value { bytes } => match self.views(parameter, 0, bytes.into()) {
                    Some(views) => {
                        self.argument_views.extend(
                            views
                                .into_iter()
                                .map(|(pointer, offset)| (pointer, (argument, offset))),
                        );
                        continue;
                    }
                    None => vec![self.private_copy(argument, bytes)?],
                },
            };
            self.kernel.values.insert(parameter, scalars);
        }
        Ok(())
    }

    /// A pointer into a struct argument and all that derive from it, with their offsets, if they
    /// serve only for loads from known places. Such a struct need not be in memory.
    fn views(
        &self,
        pointer: llvm::Value<'m>,
        offset: u64,
        size: u64,
    ) -> Option<Vec<(llvm::Value<'m>, u64)>> {
        let mut views = vec![(pointer, offset)];
        for user in pointer.users() {
            match user.opcode()? {
                LLVMLoad if offset < size => {}
                LLVMAddrSpaceCast => views.extend(self.views(user, offset, size)?),
                LLVMGetElementPtr
                    if let (step, variable) = offset_terms(self.layout, user)
                        && variable.is_empty() =>
                {
                    views.extend(self.views(user, offset.wrapping_add(step), size)?);
                }
                _ => return None,
            }
        }
        Some(views)
    }

    fn private_copy(&mut self, argument: u16, bytes: u32) -> Result<Value> {
        // A type's alignment divides its size.
        let alignment = (1 << (bytes | MAX_TYPE_ALIGNMENT).trailing_zeros()).max(4);
        let size = u64::from(bytes.next_multiple_of(4));
        let offset =
            data::allocate(&mut self.kernel.info.private_bytes, size, alignment, "private")?;
        let dwords: Vec<_> = (0..size).step_by(4).map(|at| Leaf::whole(Type::I32, at)).collect();
        let (pointer, values) =
            (Space::Private.pointer(offset), self.read_argument(argument, 0, &dwords));
        if !values.is_empty() {
            self.write(Place::within(Space::Private, pointer, alignment), &values);
        }
        Ok(pointer)
    }

    pub(super) fn read_argument(
        &mut self,
        argument: u16,
        offset: u64,
        leaves: &[Leaf],
    ) -> Vec<Value> {
        let read = |&leaf: &Leaf| {
            let start = offset + leaf.offset;
            let dwords = start / 4..(start + u64::from(leaf.bits.div_ceil(8))).div_ceil(4);
            let dwords: Vec<_> = dwords
                .map(|dword| self.build.input(Constant::Value { argument, dword: dword as u16 }))
                .collect();
            BitString::of(&dwords).read(&mut self.build, (start % 4 * 8).cast_signed(), leaf)
        };
        leaves.iter().map(read).collect()
    }
}
