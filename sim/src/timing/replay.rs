//! Timing a walker's traces: dispatching threads to the units, and running those in time order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::vec;

use super::cost::{Cost, Kind};
use super::memory::{Hierarchy, InstructionCache};
use super::parameters::*;
use super::trace::{GroupTrace, Target, Trace};
use super::unit::{Bid, NEVER, Player, Unit};
use super::{Launch, Program};

/// One unit cannot start or wake a thread on another sooner than this, so between its messages a
/// unit may run that far ahead of the rest.
const LOOKAHEAD: u64 =
    if SPAWN_LATENCY < BARRIER_LATENCY { SPAWN_LATENCY } else { BARRIER_LATENCY };

pub struct Replayed {
    cycles: u64,
    instructions: u64,
    last_projected: u64,
}

impl Replayed {
    /// The cycles of a walker that executed this many instructions. What its traces had no room
    /// for is taken to run as fast as the rest, but no thread faster than it did.
    pub fn cycles(&self, instructions: u64) -> u64 {
        let cycles = u128::from(self.cycles) * u128::from(instructions);
        self.last_projected.max(cycles.checked_div(self.instructions.into()).unwrap_or(0) as u64)
    }
}

/// The groups may come in any order.
pub fn replay(
    parameters: &Parameters,
    program: &Program,
    launch: &Launch,
    mut groups: impl Iterator<Item = GroupTrace>,
) -> Replayed {
    let mut early = BTreeMap::new();
    let mut in_order = (0..).map_while(|wanted| {
        while !early.contains_key(&wanted) {
            let (ordinal, traces) = groups.next()?;
            early.insert(ordinal, traces);
        }
        early.remove(&wanted)
    });
    Chip::new(parameters, &program.costs, launch, &mut in_order).run()
}

struct Subslice {
    threads: u32,
    /// Those that hold a barrier or local memory.
    groups: u32,
    /// When its dispatcher can deliver another thread's registers.
    delivers: u64,
    instructions: InstructionCache,
}

#[derive(Default)]
struct Group {
    /// Where it must run, if it is bound.
    subslice: Option<usize>,
    /// Threads that have not ended.
    threads: u32,
    arrived: u32,
    /// How many times its barrier has opened, and when it last did.
    openings: u64,
    opened: u64,
}

struct Chip<'a> {
    parameters: &'a Parameters,
    costs: &'a [Cost],
    launch: &'a Launch,
    source: &'a mut dyn Iterator<Item = Vec<Trace>>,
    /// The group that is being dispatched, and its threads yet to go.
    pending: (usize, vec::IntoIter<Trace>),
    groups: Vec<Group>,
    units: Vec<Unit>,
    /// When each unit next issues.
    wakes: Vec<u64>,
    subslices: Vec<Subslice>,
    memory: Hierarchy<'a>,
    instructions: u64,
    end: u64,
    last_projected: u64,
}

impl<'a> Chip<'a> {
    fn new(
        parameters: &'a Parameters,
        costs: &'a [Cost],
        launch: &'a Launch,
        source: &'a mut dyn Iterator<Item = Vec<Trace>>,
    ) -> Self {
        let (eus, subslices) = (launch.topology.eus(), launch.topology.subslices());
        let lines = costs.last().map_or(0, |cost| cost.line + 1);
        let subslice = |_| Subslice {
            threads: 0,
            groups: 0,
            delivers: 0,
            instructions: InstructionCache::new(lines),
        };
        Self {
            parameters,
            costs,
            launch,
            source,
            pending: Default::default(),
            groups: Vec::new(),
            units: (0..eus).map(|_| Unit::default()).collect(),
            wakes: vec![NEVER; eus as usize],
            subslices: (0..subslices).map(subslice).collect(),
            memory: Hierarchy::new(parameters, subslices as usize),
            instructions: 0,
            end: 0,
            last_projected: 0,
        }
    }

    fn run(mut self) -> Replayed {
        self.dispatch(0);
        loop {
            let (mut unit, mut first, mut second) = (0, NEVER, NEVER);
            for (index, &wake) in self.wakes.iter().enumerate() {
                second = second.min(wake.max(first));
                (unit, first) = if wake < first { (index, wake) } else { (unit, first) };
            }
            if first == NEVER {
                let cycles = self.end.max(self.memory.drained());
                let Self { instructions, last_projected, .. } = self;
                return Replayed { cycles, instructions, last_projected };
            }
            self.run_unit(unit, second);
        }
    }

    fn units_of(&self, subslice: usize) -> Range<usize> {
        let count = self.launch.topology.eus_per_subslice as usize;
        subslice * count..(subslice + 1) * count
    }

    /// Runs a unit while it is certain to be in order with the rest, whose next issue is `others`.
    fn run_unit(&mut self, unit: usize, mut others: u64) {
        let subslice = unit / self.launch.topology.eus_per_subslice as usize;
        loop {
            let (now, index) = self.units[unit].arbitrate();
            let is_outward = now != NEVER && self.units[unit].threads[index].0.is_outward;
            if now == NEVER || now > others.saturating_add(if is_outward { 0 } else { LOOKAHEAD }) {
                self.wakes[unit] = now;
                return;
            }
            self.issue(subslice, unit, index, now);
            if is_outward {
                // It may have started or woken threads elsewhere.
                others = others.min(now + LOOKAHEAD);
            }
        }
    }

    #[inline]
    fn issue(&mut self, subslice: usize, unit: usize, index: usize, now: u64) {
        let player = &mut self.units[unit].threads[index].1;
        let (cost, group) = (&self.costs[player.next], player.group);
        let (mut pipe_cycles, mut target) = (u64::from(cost.pipe_cycles), None);
        self.instructions += 1;
        player.issued += 1;
        player.free = now + u64::from(cost.thread_cycles);
        player.scoreboard.issue(cost, now);
        if let Kind::Send { .. } = cost.kind {
            let (visit, lines) = player.take_visit();
            let (passed, mut complete) = match visit.target {
                Target::Barrier | Target::Spawner => (now, now),
                _ => self.memory.serve(subslice, now, &visit, lines),
            };
            if visit.target == Target::Fence {
                let latency = self.parameters.local_latency;
                complete = player.settled.max(passed + latency);
            }
            player.settled = player.settled.max(complete);
            player.barriers += u64::from(visit.target == Target::Barrier);
            player.scoreboard.send(cost, visit.lengths, passed + PAYLOAD_READ, complete);
            // Assumed: a unit sends one register in a cycle.
            pipe_cycles = (visit.lengths.payload + visit.lengths.second_payload).into();
            target = Some(visit.target);
        }
        let goes_on = target != Some(Target::Spawner) && player.advance();
        if goes_on {
            let (next, cache) =
                (&self.costs[player.next], &mut self.subslices[subslice].instructions);
            player.free = cache.fetch(next.line, player.free, self.parameters.l3_latency);
            self.bid(unit, index);
        }
        self.units[unit].occupy(cost.pipe, now, pipe_cycles);
        if !goes_on {
            self.end_thread(subslice, unit, index, now);
        } else if target == Some(Target::Barrier) {
            self.groups[group].arrived += 1;
            self.open_barrier(subslice, group, now);
        }
    }

    /// Tells a unit's arbiter of a thread's next instruction.
    #[inline]
    fn bid(&mut self, unit: usize, index: usize) {
        let (bid, player) = &mut self.units[unit].threads[index];
        let cost = &self.costs[player.next];
        let ready = match cost.kind {
            Kind::Wait if self.groups[player.group].openings < player.barriers => NEVER,
            Kind::Wait => player.free.max(self.groups[player.group].opened),
            _ => player.ready(cost),
        };
        *bid = Bid::new(cost, ready);
        self.wakes[unit] = self.wakes[unit].min(ready);
    }

    fn open_barrier(&mut self, subslice: usize, index: usize, now: u64) {
        let group = &mut self.groups[index];
        if group.arrived == 0 || group.arrived < group.threads {
            return;
        }
        (group.arrived, group.opened) = (0, now + BARRIER_LATENCY);
        group.openings += 1;
        for unit in self.units_of(subslice) {
            for thread in 0..self.units[unit].threads.len() {
                if self.units[unit].threads[thread].1.group == index {
                    self.bid(unit, thread);
                }
            }
        }
    }

    fn end_thread(&mut self, subslice: usize, unit: usize, index: usize, now: u64) {
        let (_, player) = self.units[unit].threads.remove(index);
        self.end = self.end.max(player.free).max(player.settled);
        self.last_projected = self.last_projected.max(player.projected_end());
        self.subslices[subslice].threads -= 1;
        let group = &mut self.groups[player.group];
        group.threads -= 1;
        if group.threads == 0 && group.subslice.is_some() {
            self.subslices[subslice].groups -= 1;
        }
        // A thread whose trace was cut must not hold up the others.
        self.open_barrier(subslice, player.group, now);
        self.dispatch(now);
    }

    /// Starts threads, in order, for as long as the next one fits.
    fn dispatch(&mut self, now: u64) {
        while self.pending.1.len() > 0 || self.take_group() {
            let Some(subslice) = self.place() else { return };
            let (group, trace) = (self.pending.0, self.pending.1.next().expect("one is pending"));
            let unit = self.units_of(subslice).min_by_key(|&unit| self.units[unit].threads.len());
            let unit = unit.expect("a subslice has units");
            let Subslice { threads, delivers, .. } = &mut self.subslices[subslice];
            *threads += 1;
            // Assumed: a subslice takes one register of a new thread's in a cycle.
            *delivers = now.max(*delivers) + u64::from(self.launch.payload_registers);
            let player = Player::new(group, trace, *delivers + SPAWN_LATENCY);
            let index = self.units[unit].threads.len();
            self.units[unit].threads.push((Bid::new(&self.costs[0], NEVER), player));
            self.bid(unit, index);
        }
    }

    fn take_group(&mut self) -> bool {
        let Some(traces) = self.source.next() else { return false };
        let index = self.groups.iter().position(|group| group.threads == 0).unwrap_or_else(|| {
            self.groups.push(Group::default());
            self.groups.len() - 1
        });
        self.groups[index] = Group { threads: traces.len() as u32, ..Group::default() };
        self.pending = (index, traces.into_iter());
        true
    }

    /// The subslice for the next thread: the emptiest. A bound group needs room for all of itself.
    fn place(&mut self) -> Option<usize> {
        let (launch, group) = (self.launch, &mut self.groups[self.pending.0]);
        if group.subslice.is_some() {
            return group.subslice;
        }
        let needed = if launch.is_bound() { launch.group_threads } else { 1 };
        let running: u32 = self.subslices.iter().map(|subslice| subslice.threads).sum();
        let most_groups = launch.groups_in_subslice(self.parameters);
        let open = self.subslices.iter_mut().enumerate().filter(|(_, it)| it.groups < most_groups);
        let (index, subslice) = open.min_by_key(|(_, it)| (it.threads, it.delivers))?;
        let fits = subslice.threads + needed <= launch.topology.threads_per_subslice()
            && running + needed <= launch.max_threads;
        // A group that can never fit breaks a strict rule. Otherwise it runs alone.
        if !fits && running > 0 {
            return None;
        }
        if launch.is_bound() {
            subslice.groups += 1;
            group.subslice = Some(index);
        }
        Some(index)
    }
}
