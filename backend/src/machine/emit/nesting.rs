//! Control flow on Gen7, which has only `if`, `else`, `endif` and `while`, properly nested.
//!
//! Lanes that must wait are parked by an `if` whose `endif` is at the block that they wait for. If
//! that lies beyond the end of an enclosing construct, they note their target in a register and are
//! parked until that end; there, a comparison parks them again. So blocks run in the same order, and
//! with the same lanes, as they would with `goto`.

use std::collections::BTreeSet;
use std::ops::Range;

use cruller_gen::chip::{Chip, Workaround};
use cruller_gen::isa::{
    self, Condition, Instruction, Opcode, Predicate, Region, Register, ThreadControl, Type,
};

use super::code::{Code, Label};
use super::jumps_as_calls::Calls;
use super::{Departure, Stretch, when};
use crate::machine::{FLAG, Function, GRF, GRF_COUNT, Lanes};

/// No stretch is the cause of more instructions of control flow than this.
const MOST_ADDED: usize = 48;

/// How many registers, the last of the file, hold the lanes' targets.
pub fn target_registers(simd: u8) -> u32 {
    4 * u32::from(simd) / GRF
}

pub fn emit(chip: Chip, functions: &[(&Function, Vec<Stretch>)]) -> Option<Vec<Instruction>> {
    let attempt = |is_long: bool| {
        let mut code = Code::new(chip);
        let mut calls = Calls::new(&mut code, functions.len(), is_long);
        let mut clear = None;
        for (position, (function, stretches)) in functions.iter().enumerate() {
            let offsets = is_long.then(|| most_offsets(function, stretches));
            let [starts, bodies, latches] =
                [(); 3].map(|()| code.labels(function.blocks.len() + 1));
            calls.enter(&mut code, position);
            let mut flow = Flow {
                code: &mut code,
                calls: &mut calls,
                chip,
                simd: function.simd,
                offsets: offsets.as_deref(),
                starts,
                bodies,
                latches,
                open: Vec::new(),
                noted: BTreeSet::new(),
                notes_targets: false,
            };
            // A target that was noted in another function means nothing in this one.
            if position > 0 {
                flow.code.push(flow.note(0));
            }
            flow.run(stretches);
            clear = clear.or(flow.notes_targets.then(|| flow.note(0)));
        }
        // Every jump is relative.
        Some(clear.into_iter().chain(code.finish()?).collect())
    };
    attempt(false).or_else(|| attempt(true))
}

/// The most instructions that can lie before each block.
fn most_offsets(function: &Function, stretches: &[Stretch]) -> Vec<usize> {
    let mut offsets = vec![0; function.blocks.len() + 1];
    for Stretch { block, next, instructions, callees, .. } in stretches {
        let end = offsets[*block] + instructions.len() + 2 * callees.len() + MOST_ADDED;
        offsets[block + 1..=*next].fill(end);
    }
    offsets
}

/// A place in the code: the start of a block, or the last moment of the loop that ends before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    block: usize,
    is_start: bool,
}

impl Place {
    const fn start(block: usize) -> Self {
        Self { block, is_start: true }
    }

    const fn loop_end(block: usize) -> Self {
        Self { block, is_start: false }
    }
}

struct Construct {
    end: Place,
    kind: Kind,
    /// The targets that lanes may have noted when they reach its end.
    noted: BTreeSet<usize>,
    /// Whether a jump from within goes to its end.
    is_jumped_to: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    /// The labels are where the lanes that failed go, and the `endif`.
    If([Label; 2]),
    /// The same after its `else`.
    Else([Label; 2]),
    /// One whose body is too long for it, and so lies outside it, behind long jumps. The labels
    /// are its `endif` and the code after its body.
    Far([Label; 2]),
    /// One that lanes leave at different times.
    Loop,
}

struct Flow<'a> {
    code: &'a mut Code,
    calls: &'a mut Calls,
    chip: Chip,
    simd: u8,
    /// If some branch is too short: the most instructions that can lie before each block.
    offsets: Option<&'a [usize]>,
    /// Labels by block: before its `endif`s, after them, and at the end of the loop before it.
    starts: Vec<Label>,
    bodies: Vec<Label>,
    latches: Vec<Label>,
    open: Vec<Construct>,
    /// The targets that running lanes may have noted.
    noted: BTreeSet<usize>,
    notes_targets: bool,
}

impl Flow<'_> {
    fn run(&mut self, stretches: &[Stretch]) {
        let mut loops = loops(stretches).into_iter().peekable();
        let mut last_loop_end = 0;
        for stretch in stretches {
            let here = stretch.block;
            self.code.place(self.starts[here]);
            self.close(Place::start(here));
            let wakes = self.noted.remove(&here);
            if let Some(&nearest) = self.noted.first() {
                self.compare_targets(here);
                self.park(here, Predicate::SET, Place::start(nearest));
                let parked = std::mem::take(&mut self.noted);
                self.innermost().noted = parked;
            }
            // In the next turn of a loop, the lane would seem to be waiting still.
            if wakes && here < last_loop_end {
                self.code.push(self.note(0));
            }
            self.code.place(self.bodies[here]);
            if let Some((blocks, is_divergent)) = loops.next_if(|(blocks, _)| blocks.start == here)
            {
                last_loop_end = last_loop_end.max(blocks.end);
                if is_divergent {
                    self.begin(Place::loop_end(blocks.end), Kind::Loop);
                }
            }
            let mut callees = stretch.callees.iter();
            for instruction in &stretch.instructions {
                match instruction.opcode {
                    Opcode::Call if let Some(&callee) = callees.next() => {
                        self.calls.call(self.code, instruction, callee);
                        self.code.push(self.note(0));
                    }
                    Opcode::Ret => self.calls.go_back(self.code, instruction),
                    _ => self.code.push(*instruction),
                }
            }
            stretch.departures.iter().for_each(|&departure| self.leave(stretch, departure));
        }
    }

    fn leave(&mut self, stretch: &Stretch, departure: Departure) {
        let Departure { target, only_if, is_uniform, .. } = departure;
        let (here, predicate) = (stretch.block, only_if.map(when));
        if target <= here {
            return self.repeat(stretch, target, only_if);
        }
        if only_if.is_none() && self.turn_to_else(stretch, target) {
            return;
        }
        let end = self.within_innermost(Place::start(target));
        let stops_short = end != Place::start(target);
        if stops_short {
            self.code.push(Instruction { predicate, ..self.note(target) });
        }
        match only_if {
            Some(flag) if !is_uniform => self.park(here, when(!flag), end),
            None if end == Place::start(stretch.next) => {}
            _ => {
                let labels = if end.is_start { &self.starts } else { &self.latches };
                self.jump(predicate, labels[end.block], here..end.block);
                self.open
                    .iter_mut()
                    .rev()
                    .take_while(|it| it.end == end)
                    .for_each(|it| it.is_jumped_to = true);
            }
        }
        if stops_short {
            self.send_on(target);
        }
    }

    /// Where a body ends by jumping over the lanes that wait after it, lets them swap places.
    fn turn_to_else(&mut self, stretch: &Stretch, target: usize) -> bool {
        let here = Place::start(stretch.next);
        let Some((innermost, outer)) = self.open.split_last() else { return false };
        let end = outer.last().map_or(Place::start(target), |it| it.end.min(Place::start(target)));
        let is_plain =
            innermost.end == here && innermost.noted.is_empty() && !innermost.is_jumped_to;
        // With long bodies, the `if` might not reach the new end.
        let (Kind::If(labels @ [failed, endif]), true, None) =
            (innermost.kind, is_plain && end > here, self.offsets)
        else {
            return false;
        };
        self.open.pop();
        self.begin(end, Kind::Else(labels));
        if end != Place::start(target) {
            self.code.push(self.note(target));
            self.send_on(target);
        }
        self.code.branch(Instruction::new(Opcode::Else, self.simd), [endif; 2]);
        self.code.place(failed);
        true
    }

    /// Takes a loop's back edge.
    fn repeat(&mut self, stretch: &Stretch, header: usize, only_if: Option<bool>) {
        let (end, blocks) = (Place::loop_end(stretch.next), header..stretch.next);
        let mut predicate = only_if.map(when);
        if self.open.last().is_none_or(|innermost| innermost.end != end) {
            return self.jump(predicate, self.bodies[header], blocks);
        }
        // Lanes that have left come by here, with no flag of their own.
        let mut ending = self.open.iter().rev().take_while(|it| it.end == end);
        let has_passers = ending.any(|it| !it.noted.is_empty());
        if let (true, Some(flag)) = (has_passers, only_if) {
            self.code.push(self.note(end.block).predicated(FLAG, when(!flag)));
            self.send_on(end.block);
        }
        self.code.place(self.latches[end.block]);
        self.close(end);
        if has_passers {
            self.compare_targets(stretch.block);
            predicate = Some(Predicate::SET);
        }
        let mut back = self.bodies[header];
        if self.is_far(Opcode::While, &blocks) {
            let [step, over] = [(); 2].map(|()| self.code.label());
            self.code.jump(None, over);
            self.code.place(step);
            self.jump(None, std::mem::replace(&mut back, step), blocks);
            self.code.place(over);
        }
        self.code.branch(
            Instruction { predicate, ..Instruction::new(Opcode::While, self.simd) },
            [back; 2],
        );
    }

    /// Parks the lanes that fail `goes_on` until `end`, or the end of the innermost construct.
    fn park(&mut self, here: usize, goes_on: Predicate, end: Place) {
        let end = self.within_innermost(end);
        let [first, second, body] = [(); 3].map(|()| self.code.label());
        let instruction = Instruction::new(Opcode::If, self.simd).predicated(FLAG, goes_on);
        if !self.is_far(Opcode::If, &(here..end.block)) {
            self.code.branch(instruction, [first, second]);
            return self.begin(end, Kind::If([first, second]));
        }
        self.code.branch(instruction, [first; 2]);
        self.code.jump(None, body);
        self.end_if(first);
        self.jump(None, second, here..end.block);
        self.code.place(body);
        self.begin(end, Kind::Far([first, second]));
    }

    fn begin(&mut self, end: Place, kind: Kind) {
        self.open.push(Construct { end, kind, noted: BTreeSet::new(), is_jumped_to: false });
    }

    /// Ends every construct that ends at `place`.
    fn close(&mut self, place: Place) {
        while let Some(mut construct) = self.open.pop_if(|it| it.end == place) {
            self.noted.append(&mut construct.noted);
            match construct.kind {
                Kind::If([failed, endif]) => {
                    self.code.place(failed);
                    self.end_if(endif);
                }
                Kind::Else([_, endif]) => self.end_if(endif),
                Kind::Far([endif, after]) => {
                    self.jump(None, endif, 0..place.block);
                    self.code.place(after);
                }
                Kind::Loop => {}
            }
        }
    }

    /// The lanes that ran the `if` all come back here, so it never has to jump.
    fn end_if(&mut self, label: Label) {
        let next = self.code.label();
        self.code.place(label);
        self.code.branch(Instruction::new(Opcode::Endif, self.simd), [next; 2]);
        self.code.place(next);
    }

    fn within_innermost(&self, place: Place) -> Place {
        self.open.last().map_or(place, |innermost| innermost.end.min(place))
    }

    fn innermost(&mut self) -> &mut Construct {
        self.open.last_mut().expect("lanes stop short only within a construct")
    }

    /// Has the end of the innermost construct look for lanes that noted `target`.
    fn send_on(&mut self, target: usize) {
        self.innermost().noted.insert(target);
        self.notes_targets = true;
    }

    fn note(&self, target: usize) -> Instruction {
        Instruction::unary(Opcode::Mov, self.simd, self.targets(0), target as i32)
    }

    /// Sets the flag of the lanes that wait for nothing after `block`.
    fn compare_targets(&mut self, block: usize) {
        let widest = if self.chip.needs(Workaround::NarrowCompare) { 8 } else { self.simd };
        for lanes in Lanes::masked(self.simd).groups(widest) {
            let (nowhere, targets) = (Register::null(Type::D), self.targets(lanes.first));
            let compare =
                Instruction::binary(Opcode::Cmp, lanes.count, nowhere, targets, block as i32);
            let compare = lanes.apply(compare.with_condition(FLAG, Condition::Le));
            self.code.push(Instruction { thread_control: ThreadControl::Switch, ..compare });
        }
    }

    fn targets(&self, first_lane: u8) -> Register {
        let start = GRF_COUNT * GRF - 4 * u32::from(self.simd - first_lane);
        Register::grf_at(start as u16, Type::D).with_region(Region::new(8, 8, 1))
    }

    fn is_far(&self, opcode: Opcode, blocks: &Range<usize>) -> bool {
        let reach = isa::jump_reach(self.chip.generation(), opcode) as usize;
        let size = Instruction::new(opcode, 1).size();
        self.offsets
            .is_some_and(|at| (at[blocks.end] - at[blocks.start] + MOST_ADDED) * size > reach)
    }

    /// A jump that passes no more than `blocks`.
    fn jump(&mut self, predicate: Option<Predicate>, label: Label, blocks: Range<usize>) {
        self.code.jump_as(self.is_far(Opcode::Jmpi, &blocks), predicate, label);
    }
}

/// Each loop's blocks, in the order of their headers, and whether lanes leave it at different times.
fn loops(stretches: &[Stretch]) -> Vec<(Range<usize>, bool)> {
    let mut loops = Vec::new();
    for (index, latch) in stretches.iter().enumerate() {
        for back in latch.departures.iter().filter(|it| it.target <= latch.block) {
            let body = stretches[..=index].iter().rev().take_while(|it| it.block >= back.target);
            let mut departures = body.flat_map(|it| &it.departures);
            let has_early_exit = departures.any(|it| it.waits && it.target >= latch.next);
            loops.push((back.target..latch.next, !back.is_uniform || has_early_exit));
        }
    }
    loops.sort_by_key(|(blocks, _)| blocks.start);
    loops
}
