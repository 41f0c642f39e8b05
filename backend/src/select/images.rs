//! Image accesses: reads are sends to the sampler, and writes are typed messages.

use cruller_gen::chip::Generation;
use cruller_gen::isa::message::{Access, Lengths, Message, Parameter, SamplerMode, SamplerOp};
use cruller_gen::isa::{self, Type};
use cruller_gen::program::Surface;

use super::Selector;
use crate::ir::{self, Texel, Value};
use crate::machine::{Inst, Lanes, Reg, View};

const CHANNELS: usize = 4;
/// The lanes of a typed message, and the fewest of a sampler message.
const NARROW_LANES: u8 = 8;
const WIDE_LANES: u8 = 16;

impl Selector<'_> {
    pub(super) fn image(
        &mut self,
        inst: &ir::Inst,
        image: u16,
        texel: Texel,
    ) -> Result<(), isa::Error> {
        let surface = self.payload.binding(Surface::Argument(image));
        let (op, sampler) = match (texel, self.chip.generation() >= Generation::Gen9) {
            (Texel::Write, _) => return self.typed_write(surface, &inst.args),
            (Texel::Load, true) => (SamplerOp::LoadLevelZero, None),
            (Texel::Load, false) => (SamplerOp::Load, None),
            (Texel::Sample(sampler), true) => (SamplerOp::SampleLevelZero, Some(sampler)),
            (Texel::Sample(sampler), false) => (SamplerOp::SampleLevel, Some(sampler)),
        };
        let sampler = sampler.map_or(0, |sampler| self.payload.sampler_index(sampler));
        // A uniform read goes out on eight lanes, as no other driver sends the sampler fewer.
        let home_lanes = self.lanes(inst.results[0].into());
        let lanes = if home_lanes.masked { home_lanes } else { Lanes::unmasked(NARROW_LANES) };
        let mode =
            if lanes.count == NARROW_LANES { SamplerMode::Simd8 } else { SamplerMode::Simd16 };
        let message = Message::Sample { op, surface, sampler, mode, half: false };
        let parameters = arrange(op.parameters(self.chip.generation(), mode), &inst.args);

        let results = &inst.results[..self.returned_channels(inst, mode)];
        let homes: Vec<View> = results.iter().map(|&result| self.define(result)).collect();
        for group in lanes.groups(WIDE_LANES) {
            let direct = group == home_lanes;
            let response: Vec<Reg> = homes
                .iter()
                .map(|home| if direct { home.reg } else { self.staging(group, 4).reg })
                .collect();
            self.send_rows(message, group, &response, None, &parameters)?;
            let (copied, stride) = if group.masked { (group, 1) } else { (Lanes::SCALAR, 0) };
            for (&home, &part) in homes.iter().zip(&response).filter(|_| !direct) {
                let part = View::new(part, Type::D, stride).into();
                self.copy(copied, home, part).srcs[0] = part;
            }
        }
        Ok(())
    }

    /// From Gen9 a short response drops the last channels (Mesa's `brw_fs_nir.cpp`). It may not be
    /// one register (SKL PRM volume 16, WaSamplerResponseLengthMustBeGreaterThan1).
    fn returned_channels(&self, inst: &ir::Inst, mode: SamplerMode) -> usize {
        if self.chip.generation() < Generation::Gen9 {
            return CHANNELS;
        }
        let last_used = inst.results.iter().rposition(|&result| self.use_counts.contains(result));
        last_used.unwrap_or(0).max(usize::from(mode == SamplerMode::Simd8)) + 1
    }

    fn typed_write(&mut self, surface: u8, values: &[Value]) -> Result<(), isa::Error> {
        Lanes::masked(self.function.simd).groups(NARROW_LANES).try_for_each(|group| {
            let high_slots = group.first % WIDE_LANES != 0;
            let channels = (1 << CHANNELS) - 1;
            let message = Message::Typed { access: Access::Write, surface, channels, high_slots };
            let header = (self.chip.generation() < Generation::Gen9).then(|| self.typed_header());
            self.send_rows(message, group, &[], header, values)
        })
    }

    /// It is zero but for a mask that lets every lane through (Mesa's `elk_lower_logical_sends.cpp`,
    /// `lower_surface_logical_send`).
    fn typed_header(&mut self) -> Reg {
        let header = self.whole_register(Type::D);
        self.copy(Lanes::unmasked(NARROW_LANES), header, self.operand(0.into()));
        self.copy(Lanes::SCALAR, header.at(4 * 7), self.operand(0xffff.into())).dsts[0].begins =
            false;
        header.reg
    }

    /// Sends a row of dwords for each value. Where sends are split, the first is a payload by itself.
    fn send_rows(
        &mut self,
        message: Message,
        lanes: Lanes,
        response: &[Reg],
        header: Option<Reg>,
        values: &[Value],
    ) -> Result<(), isa::Error> {
        let parts = values.iter().map(|&value| self.payload_part(lanes, value));
        let rows: Vec<Reg> = header.into_iter().chain(parts).collect();
        let (first, rest) =
            rows.split_at(if self.chip.facts().has_split_send { 1 } else { rows.len() });
        let [payload, second_payload, response_length] =
            [first, rest, response].map(|rows| rows.len() as u8 * (lanes.count / NARROW_LANES));
        let lengths = Lengths {
            header: header.is_some(),
            payload,
            second_payload,
            response: response_length,
        };
        let descriptor = message.pack_with(self.chip.generation(), lengths)?;
        self.insts.push(Inst::send_packed(message, descriptor, lanes, response, [first, rest]));
        Ok(())
    }
}

/// The coordinates in the message's order, with level 0 where that comes before the last.
fn arrange(order: &[Parameter], mut coordinates: &[Value]) -> Vec<Value> {
    let values = order.iter().map_while(|&parameter| match parameter {
        Parameter::Level => coordinates.first().map(|_| 0.into()),
        _ => coordinates.split_off_first().copied(),
    });
    values.collect()
}
