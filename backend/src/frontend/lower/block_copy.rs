//! `memcpy`, `memmove` and `memset`.

use crate::ir::{Comparison, Edge, Exit, Op, Type, Value};

use super::bits::BitString;
use super::memory::Place;
use super::shape::Leaf;
use super::{Lowering, Result};
use crate::frontend::llvm;

/// The most that one step moves: four dwords, as one message does.
const STEP_BYTES: u64 = 16;

/// A block of a known size takes a loop if it has more steps than this.
const MAX_UNROLLED_STEPS: u64 = 8;

#[derive(Clone, Copy)]
pub enum Source {
    Memory(Place),
    /// One byte, repeated.
    Fill(Value),
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn block_copy(&mut self, call: llvm::Value<'m>, name: &str) -> Result<()> {
        let to = self.place(call.operand(0), call.argument_alignment(0))?;
        let from = if name.starts_with("memset") {
            Source::Fill(self.scalar(call.operand(1))?)
        } else {
            Source::Memory(self.place(call.operand(1), call.argument_alignment(1))?)
        };
        let length = self.scalar(call.operand(2))?;
        let length = self.build.resize(length, Type::I64);
        self.move_block(to, from, length, name.starts_with("memmove"));
        Ok(())
    }

    pub(super) fn move_block(&mut self, to: Place, from: Source, length: Value, may_overlap: bool) {
        match length.as_const() {
            Some(bytes) if !may_overlap => {
                let looped = if bytes > MAX_UNROLLED_STEPS * STEP_BYTES {
                    bytes - bytes % STEP_BYTES
                } else {
                    0
                };
                if looped > 0 {
                    self.copy_loop(
                        to,
                        from,
                        Value::Const(Type::I64, looped),
                        STEP_BYTES,
                        false.into(),
                    );
                }
                for start in (looped..bytes).step_by(STEP_BYTES as usize) {
                    self.copy_step(
                        to,
                        from,
                        Value::Const(Type::I64, start),
                        STEP_BYTES,
                        STEP_BYTES.min(bytes - start),
                    );
                }
            }
            known => {
                let step = 1 << (known.unwrap_or(1) | STEP_BYTES).trailing_zeros();
                let backwards = match from {
                    Source::Memory(from) if may_overlap => {
                        self.build.cmp(Comparison::Ult, from.pointer, to.pointer)
                    }
                    _ => false.into(),
                };
                self.copy_loop(to, from, length, step, backwards);
            }
        }
    }

    /// Moves `length` bytes, which is a multiple of `step`.
    fn copy_loop(&mut self, to: Place, from: Source, length: Value, step: u64, backwards: Value) {
        let head = self.build.function.new_block([Type::I64]);
        let [body, after] = [(); 2].map(|()| self.build.function.new_block([]));
        let repeat = |done| Exit::Jump(Edge { target: head, args: vec![done] });
        self.build.exit(repeat(Value::Const(Type::I64, 0)));

        self.build.block = head;
        let done = Value::from(self.build.function[head].params[0]);
        let has_more = self.build.cmp(Comparison::Ne, done, length);
        self.build.exit(Exit::Branch(has_more, [body, after].map(Edge::to)));

        self.build.block = body;
        let next = self.build.add(done, Value::Const(Type::I64, step));
        let from_end = self.build.sub(length, next);
        let offset = self.build.select(backwards, from_end, done);
        self.copy_step(to, from, offset, step, step);
        self.build.exit(repeat(next));
        self.build.block = after;
    }

    /// Moves `bytes` bytes at `offset`, which is a multiple of `stride`.
    fn copy_step(&mut self, to: Place, from: Source, offset: Value, stride: u64, bytes: u64) {
        let at = |this: &mut Self, place: Place| Place {
            pointer: this.build.binary(Op::PtrAdd, place.pointer, offset),
            alignment: place.alignment.min(stride as u32),
            ..place
        };
        let types =
            [vec![Type::I32; bytes as usize / 4], vec![Type::I8; bytes as usize % 4]].concat();
        let values = match from {
            Source::Memory(from) => {
                let from = at(self, from);
                self.read(from, &types)
            }
            Source::Fill(byte) => {
                let word =
                    BitString::of(&[byte; 4]).read(&mut self.build, 0, Leaf::whole(Type::I32, 0));
                types.iter().map(|&ty| if ty == Type::I8 { byte } else { word }).collect()
            }
        };
        let to = at(self, to);
        self.write(to, &values);
    }
}
