//! Ties together the registers that a send needs side by side. One that is tied elsewhere already
//! is copied.

use cruller_gen::isa::{Opcode, Type};
use rustc_hash::FxHashMap;

use crate::machine::{Def, Function, Inst, Lanes, Operand, Reg, Role, View};

/// Gives lists of registers that must be adjacent. No register is in two.
pub fn gather(function: &mut Function) -> Vec<Vec<Reg>> {
    let mut tuples = Tuples::default();
    function.expand(|function, _, mut inst, code| {
        let Role::Send { split, .. } = inst.role else { return code.push(inst) };
        let lanes = Lanes::of(&inst.template);
        let (reads, writes): (Vec<Reg>, Vec<Reg>) =
            (inst.reads().collect(), inst.writes().collect());
        // The two payloads of a split send may not overlap (Mesa's `brw_eu_validate.c`).
        let mut parts = tuples.tie(function, &reads[..split], &[]);
        parts.extend(tuples.tie(function, &reads[split..], &reads[..split]));
        for ((source, reg), part) in inst.srcs.iter_mut().zip(reads).zip(parts) {
            // An unmasked message takes whole registers, however many lanes it claims.
            let all = Lanes::unmasked((function[reg].bytes / 4) as u8);
            let lanes = if lanes.masked { lanes } else { all };
            code.extend((part != reg).then(|| copy(lanes, whole(part), reg, true)));
            *source = whole(part);
        }
        let mut unpacking = Vec::new();
        for ((def, &reg), part) in
            inst.dsts.iter_mut().zip(&writes).zip(tuples.tie(function, &writes, &[]))
        {
            if part != reg {
                unpacking.push(copy(lanes, def.operand, part, def.begins));
                *def = Def { operand: whole(part), begins: true };
            }
        }
        code.push(inst);
        code.extend(unpacking);
    });
    tuples.lists
}

fn whole(reg: Reg) -> Operand {
    View::new(reg, Type::UD, 1).into()
}

fn copy(lanes: Lanes, dst: Operand, src: Reg, begins: bool) -> Inst {
    let mut inst = Inst::new(Opcode::Mov, lanes, dst, &[]);
    inst.dsts[0] = Def { operand: dst, begins };
    inst.srcs.push(whole(src));
    inst
}

#[derive(Default)]
struct Tuples {
    lists: Vec<Vec<Reg>>,
    /// Each tied register's list and position.
    places: FxHashMap<Reg, (usize, usize)>,
}

impl Tuples {
    /// Adjacent registers for `regs`: themselves where that is possible, else new ones.
    fn tie(&mut self, function: &mut Function, regs: &[Reg], barred: &[Reg]) -> Vec<Reg> {
        let place = regs.first().and_then(|first| self.places.get(first));
        let adjacent = regs.len() < 2
            || place.is_some_and(|&(list, at)| self.lists[list][at..].starts_with(regs));
        if adjacent && !regs.iter().any(|reg| barred.contains(reg)) {
            return regs.to_vec();
        }
        let mut list = Vec::new();
        for &reg in regs {
            let taken = self.places.contains_key(&reg) || barred.contains(&reg);
            let part = if taken { function.new_reg(function[reg]) } else { reg };
            self.places.insert(part, (self.lists.len(), list.len()));
            list.push(part);
        }
        self.lists.push(list.clone());
        list
    }
}
