//! Calls of `printf`, each of which adds a record to a buffer. Only the host reads the format.

use crate::ir::{Atomic, Comparison, Edge, Exit, Op, Space, Type, Value};
use cruller_gen::program::printf::{CAPACITY, RECORDS_OFFSET, Shape};
use cruller_gen::program::{Constant, Surface};

use super::bits::BitString;
use super::half::is_half;
use super::memory::Place;
use super::shape::{Leaf, lane};
use super::{Lowering, Result};
use crate::frontend::llvm;

pub const NAME: &str = "printf";

impl<'m> Lowering<'_, 'm> {
    pub(super) fn printf(&mut self, arguments: &[llvm::Value<'m>]) -> Result<Vec<Value>> {
        let record = self.record(arguments)?;
        let build = &mut self.build;
        let [fits, is_full, after] = [(); 3].map(|()| build.function.new_block([]));
        let (bytes, capacity) = (Value::from(4 * record.len() as u32), Value::from(CAPACITY));
        let buffer = build.wide_input(|half| Constant::Address(Surface::Printf, half));
        let update = |how| Op::Atomic(Space::Global, how);
        let start = build.value(update(Atomic::Add), &[buffer, bytes], Type::I32);
        let end = build.add(start, bytes);
        let has_room = build.cmp(Comparison::Ult, end, capacity);
        build.exit(Exit::Branch(has_room, [fits, is_full].map(Edge::to)));

        // However many calls fail, the count must not wrap round.
        build.block = is_full;
        build.value(update(Atomic::Umin), &[buffer, capacity], Type::I32);
        build.exit(Exit::Jump(Edge::to(after)));

        build.block = fits;
        let offset = build.add(start, RECORDS_OFFSET);
        let offset = build.resize(offset, Type::I64);
        let pointer = build.binary(Op::PtrAdd, buffer, offset);
        self.write(Place::within(Space::Global, pointer, 4), &record);
        self.build.exit(Exit::Jump(Edge::to(after)));

        self.build.block = after;
        Ok(vec![self.build.select(has_room, 0, u32::MAX)])
    }

    fn record(&mut self, arguments: &[llvm::Value<'m>]) -> Result<Vec<Value>> {
        let mut dwords = Vec::new();
        for &argument in arguments {
            let (leaf, scalars) = (lane(self.layout, argument.ty())?, self.scalars(argument)?);
            let (Ok(lanes), bits) = (scalars.len().try_into(), leaf.bits as u8) else {
                return super::unsupported(argument);
            };
            let shape = Shape { is_float: leaf.ty.is_float() || is_half(argument), bits, lanes };
            dwords.push(shape.pack().into());
            let form = vec![Leaf::whole(Type::I32, 0); shape.lane_dwords()];
            for scalar in scalars {
                dwords.extend(BitString::new(&[scalar], &[leaf]).cut(&mut self.build, 0, &form));
            }
        }
        dwords.insert(0, Value::from(dwords.len() as u32 + 1));
        Ok(dwords)
    }
}
