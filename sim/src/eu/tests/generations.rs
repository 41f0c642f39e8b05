//! What one generation does differently.

use cruller_gen::chip::Chip;
use cruller_gen::isa::Opcode::{Add, Cmp, Mach, Mov, Mul};
use cruller_gen::isa::Type::{D, DF, F, UD, UW, W};
use cruller_gen::isa::{self, Arf, Condition, Flag, Instruction, Place, Region, Register};

use super::{Bench, r};
use crate::eu::{Cause, Error, Kernel};

#[test]
fn ivy_bridge_counts_doubles_in_dwords() {
    let mut bench = Bench::new(Chip::Ivb);
    bench.launch.mask = 0b1101_0000;
    bench.set(1, F, [1.0_f32, 2.0, 3.0, 4.0].map(|value| value.to_bits().into()));
    bench.set(2, DF, [0.5_f64.to_bits()]);
    let doubles = |number| r(number, DF).with_region(Region::new(8, 8, 1));
    let scalar = r(2, DF).with_region(Region::new(0, 2, 1));
    let program = [
        Instruction::unary(Mov, 8, r(3, DF), r(1, F).with_region(Region::new(1, 2, 0))).unmasked(),
        Instruction::binary(Add, 8, r(4, DF), doubles(3), scalar).at_channel(4),
        Instruction::unary(Mov, 8, r(5, F), doubles(4)).unmasked(),
        Instruction::binary(Cmp, 8, r(6, DF), doubles(4), doubles(3))
            .with_condition(Flag(0), Condition::Gt)
            .unmasked(),
        Instruction::unary(Mov, 1, r(7, UW), Flag(0).register()).unmasked(),
    ];
    assert_eq!(bench.load(&program).verify(Chip::Ivb), Ok(()));
    bench.run(&program);
    assert_eq!(bench.get(4, DF), [1.5, 0.0, 3.5, 4.5].map(f64::to_bits));
    let singles = bench.get::<8>(5, F).map(|bits| f32::from_bits(bits as u32));
    assert_eq!([singles[0], singles[2], singles[4], singles[6]], [1.5, 0.0, 3.5, 4.5]);
    assert_ne!(singles[1], 0.0);
    assert_eq!(bench.get(7, UW), [0b1101]);
}

#[test]
fn mach_without_accumulator_write_gives_the_low_half_on_gen11() {
    for (keeps, expected) in [(false, 0x0003_0002), (true, 1)] {
        let mut bench = Bench::new(Chip::Icl);
        bench.set(1, UD, [0x1_0001; 8]);
        bench.set(2, UD, [0x1_0002; 8]);
        let second = Instruction::binary(Mach, 8, r(3, D), r(1, D), r(2, D));
        bench.run(&[
            Instruction::binary(Mul, 8, Register::accumulator(D), r(1, D), r(2, UW).strided(2)),
            Instruction { acc_write: keeps, ..second },
        ]);
        assert_eq!(bench.get(3, UD), [expected; 8]);
    }
}

#[test]
fn a_kernel_is_verified_for_its_chip() {
    let program = [Instruction::binary(Add, 8, r(2, DF), r(4, DF), r(6, DF))];
    assert_eq!(Bench::new(Chip::Skl).load(&program).verify(Chip::Skl), Ok(()));
    let program = [Instruction::unary(Mov, 4, r(2, DF), r(4, F))];
    let fault = Bench::new(Chip::Bxt).load(&program).verify(Chip::Bxt).unwrap_err();
    assert!(matches!(fault.cause, Cause::Unit(Error::Invalid(_))), "{fault}");
}

#[test]
fn gen7_negates_the_least_word_without_wrapping() {
    let mut bench = Bench::new(Chip::Hsw);
    bench.set(1, W, [0x8000]);
    bench.run(&[Instruction::unary(Mov, 1, r(2, W), r(1, W).scalar().negated()).saturated()]);
    assert_eq!(bench.get(2, W), [0x7fff]);
}

#[test]
fn a_bit_that_decoding_loses_is_found() {
    let generation = Chip::Skl.generation();
    let source = r(4, F).with_region(Region::new(8, 8, 1));
    let sum = Instruction::binary(Add, 8, r(2, F), source, source);
    let program = [Instruction { compacted: true, ..sum }];
    let mut code = isa::assemble(generation, &program).unwrap();
    assert_eq!((code.len(), Kernel::decode(Chip::Skl, &code, 0).verify(Chip::Skl)), (8, Ok(())));
    // Bit 28 of the compacted form is reserved.
    code[3] |= 0x10;
    let fault = Kernel::decode(Chip::Skl, &code, 0).verify(Chip::Skl).unwrap_err();
    assert!(matches!(fault.cause, Cause::Unit(Error::Misread(_))), "{fault}");
}

#[test]
fn ivy_bridge_has_an_address_for_each_half_of_an_indirect_operand() {
    for (chip, ninth) in [(Chip::Ivb, 0), (Chip::Hsw, 16)] {
        let mut bench = Bench::new(chip);
        bench.set(1, UW, [96, 64]);
        bench.set(2, UD, 0..24);
        let addresses = Register::arf(Arf::Address, 0, 0, UW);
        let place = Place::Indirect { address: 0, offset: 0 };
        bench.run(&[
            Instruction::unary(Mov, 2, addresses, r(1, UW)),
            Instruction::unary(Mov, 16, r(6, UD), Register::new(place, UD, Region::new(8, 8, 1))),
        ]);
        assert_eq!(bench.get::<9>(6, UD)[7..], [15, ninth]);
    }
}

#[test]
fn a_stride_that_no_channel_uses_can_be_excused() {
    let column = r(4, UW).with_region(Region::new(4, 1, 4));
    let mut kernel = Bench::new(Chip::Skl).load(&[Instruction::unary(Mov, 8, r(2, UW), column)]);
    assert!(kernel.verify(Chip::Skl).is_err());
    kernel.excuses = true;
    assert_eq!(kernel.verify(Chip::Skl), Ok(()));
}
