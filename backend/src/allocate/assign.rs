//! Gives each virtual register one place in the register file for its whole life: the first that
//! is free, in the best bank that has one.

use std::cmp::Reverse;
use std::ops::Range;

use super::banks::{BANKS, Rivals, bank};
use super::liveness::{Life, Liveness};
use super::occupancy::Occupancy;
use crate::machine::{Function, GRF, GRF_COUNT, Reg};

const DWORDS_PER_GRF: usize = GRF as usize / 4;

/// Gives each register's byte offset, or `None` if they do not fit those `available`.
pub fn assign(
    function: &Function,
    liveness: &Liveness,
    tuples: &[Vec<Reg>],
    available: Range<u32>,
) -> Option<Vec<u32>> {
    let mut file = RegisterFile {
        function,
        lives: &liveness.any,
        first: available.start,
        registers: vec![Occupancy::default(); GRF_COUNT as usize],
        addresses: vec![None; function.regs.len()],
    };
    let mut tied = vec![false; function.regs.len()];
    tuples.iter().flatten().for_each(|reg| tied[reg.0] = true);
    let mut loose: Vec<Reg> = function
        .reg_ids()
        .filter(|reg| !tied[reg.0] && liveness.any[reg.0].start().is_some())
        .collect();
    loose.sort_by_key(|&reg| (function[reg].fixed.is_none(), liveness.any[reg.0].start()));
    let (scalars, vectors): (Vec<Reg>, Vec<Reg>) =
        loose.into_iter().partition(|&reg| function[reg].bytes < GRF);
    let (fixed, vectors) =
        vectors.split_at(vectors.partition_point(|&reg| function[reg].fixed.is_some()));
    for &reg in fixed {
        file.put(&[reg], function[reg].fixed? / GRF);
    }
    file.registers.truncate(available.end as usize);
    file.place_scalars(&scalars)?;

    // Large groups first leaves fewer holes; code order is exact when all have one size.
    let mut groups: Vec<&[Reg]> =
        tuples.iter().map(Vec::as_slice).chain(vectors.chunks(1)).collect();
    let start = |group: &[Reg]| group.iter().filter_map(|reg| liveness.any[reg.0].start()).min();
    groups.sort_by_cached_key(|group| (Reverse(size(function, group)), start(group)));
    let by_size = |rivals| file.clone().place_groups(&groups, rivals);
    by_size(Some(&Rivals::of(function))).or_else(|| by_size(None)).or_else(|| {
        groups.sort_by_key(|group| start(group));
        file.place_groups(&groups, None)
    })
}

#[derive(Clone)]
struct RegisterFile<'a> {
    function: &'a Function,
    lives: &'a [Life],
    /// Those before it are only for what is fixed there.
    first: u32,
    registers: Vec<Occupancy>,
    addresses: Vec<Option<u32>>,
}

impl RegisterFile<'_> {
    /// Packs dwords and doubles into registers. A register that holds any is closed to vectors meanwhile.
    fn place_scalars(&mut self, scalars: &[Reg]) -> Option<()> {
        let mut dwords = vec![Occupancy::default(); self.registers.len() * DWORDS_PER_GRF];
        let mut tenancies = vec![Vec::new(); self.registers.len()];
        for &reg in scalars {
            let (life, size) = (&self.lives[reg.0], self.function[reg].bytes as usize / 4);
            let is_free = |&dword: &usize| {
                dwords[dword..dword + size].iter().all(|dword| dword.is_free(life))
                    && self.registers[dword / DWORDS_PER_GRF].is_free(life)
            };
            let fixed = self.function[reg].fixed.map(|address| address as usize / 4);
            let first = self.first.max(1) as usize * DWORDS_PER_GRF;
            let dword = fixed.or_else(|| (first..dwords.len()).step_by(size).find(is_free))?;
            dwords[dword..dword + size].iter_mut().for_each(|dword| dword.occupy(life));
            tenancies[dword / DWORDS_PER_GRF].extend_from_slice(life.ranges());
            self.addresses[reg.0] = Some(4 * dword as u32);
        }
        for (register, tenancy) in self.registers.iter_mut().zip(tenancies) {
            register.occupy(&Life::from_pieces(tenancy));
        }
        Some(())
    }

    fn place_groups(mut self, groups: &[&[Reg]], rivals: Option<&Rivals>) -> Option<Vec<u32>> {
        for group in groups {
            // Pairs and fours are aligned, so that two either coincide or do not overlap. Members
            // of another size than the last only serve the message.
            let (head, last) = group.split_at(group.len() - 1);
            let alignment = 1 << size(self.function, last).trailing_zeros().min(2);
            let first = size(self.function, head).wrapping_neg() % alignment;
            let end = self.registers.len() as u32 - size(self.function, group);
            let starts = (first..=end).step_by(alignment as usize);
            let mut costs = [0.0; BANKS];
            for (position, &reg) in group.iter().enumerate() {
                let offset = size(self.function, &group[..position]);
                rivals.inspect(|it| it.add_costs(reg, offset, &self.addresses, &mut costs));
            }
            let mut levels = costs.to_vec();
            levels.sort_by(f32::total_cmp);
            levels.dedup();
            let fits = |&start: &u32| {
                footprint(self.function, group, start)
                    .all(|(reg, register)| self.registers[register].is_free(&self.lives[reg.0]))
            };
            let start = levels.into_iter().find_map(|level| {
                starts.clone().find(|start| {
                    costs[bank(*start)] == level && *start >= self.first && fits(start)
                })
            })?;
            self.put(group, start);
        }
        Some(self.addresses.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn put(&mut self, group: &[Reg], start: u32) {
        for (reg, register) in footprint(self.function, group, start) {
            self.registers[register].occupy(&self.lives[reg.0]);
        }
        for (position, reg) in group.iter().enumerate() {
            self.addresses[reg.0] = Some((start + size(self.function, &group[..position])) * GRF);
        }
    }
}

/// In hardware registers.
fn size(function: &Function, group: &[Reg]) -> u32 {
    group.iter().map(|&reg| function[reg].bytes / GRF).sum()
}

/// Each hardware register of a group that starts at `start`, with the member that has it.
fn footprint(function: &Function, group: &[Reg], start: u32) -> impl Iterator<Item = (Reg, usize)> {
    let members = group
        .iter()
        .flat_map(|&reg| std::iter::repeat_n(reg, (function[reg].bytes / GRF) as usize));
    members.zip(start as usize..)
}
