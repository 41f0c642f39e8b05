//! Calls on Gen7, where no other driver vouches for `call` and it reaches only 256 KiB.
//!
//! The running lanes all enter a function together and all come back together, so plain jumps will
//! do. The return address is the number of the call, which the function compares with each in turn.

use cruller_gen::isa::{Condition, Instruction, Opcode, Predicate, Register, ThreadControl, Type};

use super::code::{Code, Label};
use crate::machine::FLAG;

pub struct Calls {
    /// Each function's start, and the places that it goes back to.
    functions: Vec<(Label, Vec<Label>)>,
    current: usize,
    is_long: bool,
}

impl Calls {
    pub fn new(code: &mut Code, functions: usize, is_long: bool) -> Self {
        let functions = code.labels(functions).into_iter().map(|start| (start, Vec::new()));
        Self { functions: functions.collect(), current: 0, is_long }
    }

    /// Starts the function at this position. All its callers must have been written.
    pub fn enter(&mut self, code: &mut Code, function: usize) {
        self.current = function;
        code.place(self.functions[function].0);
    }

    /// `callee` counts from the function after the kernel.
    pub fn call(&mut self, code: &mut Code, call: &Instruction, callee: usize) {
        let (back, (start, places)) = (code.label(), &mut self.functions[1 + callee]);
        code.push(Instruction::unary(Opcode::Mov, 1, call.dst, places.len() as i32).unmasked());
        places.push(back);
        code.jump_as(self.is_long, None, *start);
        code.place(back);
    }

    pub fn go_back(&self, code: &mut Code, ret: &Instruction) {
        let link = ret.src[0].register().expect("a return names a register").scalar();
        let Some((&last, others)) = self.functions[self.current].1.split_last() else { return };
        for (number, &place) in (0_i32..).zip(others) {
            let compare =
                Instruction::binary(Opcode::Cmp, 1, Register::null(Type::D), link, number);
            let compare = compare.with_condition(FLAG, Condition::Eq).unmasked();
            code.push(Instruction { thread_control: ThreadControl::Switch, ..compare });
            code.jump_as(self.is_long, Some(Predicate::SET), place);
        }
        code.jump_as(self.is_long, None, last);
    }
}
