//! Ivy Bridge and Bay Trail count a double as a pair of dwords, in execution sizes and regions
//! (IVB PRM vol. 4 part 3, section 3.3.9, item 5; Mesa's `elk_fs_generator.cpp` for conversions).

use super::{Instruction, Region, Source, Type};
use crate::chip::Generation;

impl Instruction {
    /// Whether its execution size and regions count the halves of doubles.
    pub fn counts_half_doubles(&self, generation: Generation) -> bool {
        let computes = !self.opcode.is_send() && !self.opcode.is_branch();
        let has_double = self.dst.ty == Type::DF || self.data_types().any(|ty| ty == Type::DF);
        generation == Generation::Gen7 && computes && has_double
    }

    /// The inverse of [`Self::in_whole_doubles`], for operands that are scalar or evenly strided.
    pub fn in_half_doubles(mut self, generation: Generation) -> Self {
        if !self.counts_half_doubles(generation) {
            return self;
        }
        self.exec_size *= 2;
        if self.dst.ty != Type::DF {
            self.dst.stride = 1;
        }
        let (is_ternary, count) = (self.opcode.is_three_source(), self.sources().len());
        for source in self.src[..count].iter_mut().filter(|_| !is_ternary) {
            let Source::Register(register) = source else { continue };
            let Region { vertical, width, horizontal } = register.region;
            register.region = match register.ty {
                Type::DF => Region {
                    vertical: vertical.map(|stride| 2 * stride),
                    width: 2 * width,
                    horizontal: 1,
                },
                _ if horizontal == 0 => Region::SCALAR,
                _ => Region::new(horizontal, 2, 0),
            };
        }
        self
    }

    /// The instruction that does the same with a channel for each double, as on later chips.
    pub fn in_whole_doubles(mut self, generation: Generation) -> Self {
        if !self.counts_half_doubles(generation) {
            return self;
        }
        self.exec_size = self.exec_size.div_ceil(2);
        if self.align16 {
            return self;
        }
        // A narrower destination has an element for each half, of which the first gets the result.
        if self.dst.ty != Type::DF {
            self.dst.stride *= 2;
        }
        for source in &mut self.src {
            let Source::Register(register) = source else { continue };
            let Region { vertical, width, horizontal } = register.region;
            // Of a narrower source, every other element is ignored.
            let (vertical, horizontal) = match (register.ty, width) {
                (Type::DF, _) => (vertical.map(|stride| stride / 2), horizontal),
                (_, 1) => (vertical.map(|stride| stride * 2), 0),
                _ => (vertical, horizontal * 2),
            };
            let width = width.div_ceil(2);
            let horizontal = if width == 1 { 0 } else { horizontal };
            register.region = match self.exec_size {
                1 if vertical.is_some() => Region::SCALAR,
                _ => Region { vertical, width, horizontal },
            };
        }
        self
    }
}
