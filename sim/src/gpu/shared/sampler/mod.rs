//! The sampler's messages. Source: SNB PRM volume 4 part 1, 2.12, with the later changes that
//! Mesa's `brw_lower_logical_sends.cpp` shows.

mod address;
mod cube;
mod filter;

use cruller_gen::chip::Generation;
use cruller_gen::image::{Colour, Image};
use cruller_gen::isa::GRF_BYTES;
use cruller_gen::isa::message::{Parameter, SamplerMode, SamplerOp};
use cruller_gen::state::{Filter, SurfaceType};
use half::f16;

use self::filter::Texture;
use super::{Payload, SharedFunctions, dword, set_bits, set_dword};
use crate::error::{Error, Result};

const MOST_REGISTERS: usize = 11;
/// In dword 2 of the header. Without it, the code for SIMD4x2 means something else from Gen9.
const SIMD4X2: u32 = 1 << 22;

/// What a sampler message's descriptor says.
#[derive(Clone, Copy)]
pub struct Order {
    pub op: SamplerOp,
    pub surface: u8,
    pub sampler: u8,
    pub mode: SamplerMode,
    pub half: bool,
}

/// Dword 2 of the header.
#[derive(Clone, Copy)]
struct Options(u32);

impl Options {
    /// Whole texels to add to u, v and r.
    fn offsets(self) -> [i32; 3] {
        [8, 4, 0].map(|shift| (self.0 << (28 - shift)) as i32 >> 28)
    }

    fn channels(self) -> u32 {
        !self.0 >> 12 & 0xf
    }

    fn gathered_channel(self) -> usize {
        (self.0 >> 16 & 3) as usize
    }
}

/// The parameters of every lane.
struct Parameters<'a> {
    order: &'static [Parameter],
    mode: SamplerMode,
    body: &'a [u8],
}

impl Parameters<'_> {
    fn get(&self, parameter: Parameter, lane: usize) -> u32 {
        let slot =
            self.order.iter().position(|&sent| sent == parameter).map(|row| match self.mode {
                SamplerMode::Simd4x2 => row / 4 * 8 + lane * 4 + row % 4,
                SamplerMode::Simd8 => row * 8 + lane,
                SamplerMode::Simd16 => row * 16 + lane,
            });
        slot.filter(|slot| 4 * slot < self.body.len()).map_or(0, |slot| dword(self.body, slot))
    }

    fn coordinates(&self, lane: usize) -> [u32; 4] {
        [Parameter::U, Parameter::V, Parameter::R, Parameter::Cube].map(|it| self.get(it, lane))
    }

    fn point(&self, lane: usize) -> [f32; 4] {
        self.coordinates(lane).map(f32::from_bits)
    }
}

/// Where each channel of each lane goes.
struct Writeback {
    mode: SamplerMode,
    half: bool,
    /// Each channel's first register, if it is returned.
    registers: [Option<usize>; 4],
}

impl Writeback {
    /// Masked channels take no room, unless the response has it for all four. From Gen9 a short
    /// response drops the last channels.
    fn new(order: Order, generation: Generation, channels: u32, length: usize) -> Result<Self> {
        let Order { mode, half, .. } = order;
        let each = if mode == SamplerMode::Simd16 && !half { 2 } else { 1 };
        let (rows, wanted) = (length / each, channels.count_ones() as usize);
        let is_spaced = mode == SamplerMode::Simd8 && rows == 4;
        let fits = match mode {
            SamplerMode::Simd4x2 => rows == 1,
            _ => is_spaced || rows == wanted || generation >= Generation::Gen9 && rows < wanted,
        };
        if !fits || !length.is_multiple_of(each) {
            return Err(Error::Fault(format!(
                "{wanted} channels of a {mode:?} sampler message do not fill {length} registers"
            )));
        }
        let mut registers = [None; 4];
        for (row, channel) in set_bits(channels).enumerate() {
            registers[channel] = match mode {
                SamplerMode::Simd4x2 => Some(0),
                _ if is_spaced => Some(channel),
                _ => (row < rows).then_some(row * each),
            };
        }
        Ok(Self { mode, half, registers })
    }

    fn store(&self, response: &mut [u8], lane: usize, colour: Colour, is_integer: bool) {
        for (channel, value) in colour.into_iter().enumerate() {
            let Some(register) = self.registers[channel] else { continue };
            let row = &mut response[register * GRF_BYTES..];
            let slot = if self.mode == SamplerMode::Simd4x2 { lane * 4 + channel } else { lane };
            if self.half {
                let float = || f16::from_f32(f32::from_bits(value)).to_bits();
                row.as_chunks_mut().0[slot] =
                    if is_integer { value as u16 } else { float() }.to_le_bytes();
            } else {
                set_dword(row, slot, value);
            }
        }
    }
}

/// Width, height, depth and the count of levels.
fn size(image: &Image, level: u32) -> Colour {
    let [width, height, depth] = image.size(level);
    let layers = |count| if image.array { count } else { 0 };
    match image.kind {
        SurfaceType::Buffer => [width, 0, 0, 0],
        _ if level >= image.levels => [0, 0, 0, image.levels],
        SurfaceType::Image1d => [width, layers(depth), 0, image.levels],
        SurfaceType::Image2d => [width, height, layers(depth), image.levels],
        SurfaceType::Cube => [width, height, layers(depth / cube::FACES), image.levels],
        _ => [width, height, depth, image.levels],
    }
}

impl SharedFunctions<'_> {
    pub(super) fn sample(
        &mut self,
        order: Order,
        payload: Payload,
        response: &mut [u8],
    ) -> Result<()> {
        let (Order { op, mode, .. }, generation) = (order, self.dispatch.config.generation());
        let options = Options(payload.header.map_or(0, |header| dword(header, 2)));
        if payload.body.len() / GRF_BYTES + usize::from(payload.header.is_some()) > MOST_REGISTERS {
            return Err(Error::Fault("a sampler message has more than 11 registers".into()));
        }
        let mask = match mode {
            SamplerMode::Simd4x2 if generation >= Generation::Gen9 && options.0 & SIMD4X2 == 0 => {
                return Err(Error::Unsupported("the sampler's SIMD8D mode".into()));
            }
            SamplerMode::Simd4x2 if op == SamplerOp::Sample => {
                return Err(Error::Fault("a SIMD4x2 message must give its level".into()));
            }
            SamplerMode::Simd4x2 => {
                u32::from(payload.mask & 0xf != 0) | u32::from(payload.mask & 0xf0 != 0) << 1
            }
            SamplerMode::Simd8 => payload.mask & 0xff,
            SamplerMode::Simd16 => payload.mask & 0xffff,
        };
        let parameters =
            Parameters { order: op.parameters(generation, mode), mode, body: payload.body };
        let writeback =
            Writeback::new(order, generation, options.channels(), response.len() / GRF_BYTES)?;

        let filters = op.uses_sampler();
        let table = payload
            .header
            .map_or(self.dispatch.descriptor.sampler_offset, |header| dword(header, 3) & !0x1f);
        let sampler = match filters {
            true => self.images.sampler(table, order.sampler)?,
            false => Default::default(),
        };
        if op == SamplerOp::Sample
            && [sampler.minify, sampler.magnify].contains(&Filter::Anisotropic)
        {
            return Err(Error::Unsupported("the anisotropic filter".into()));
        }
        let Some(picture) = self.images.picture(order.surface)?.filter(|_| !sampler.disable) else {
            set_bits(mask).for_each(|lane| writeback.store(response, lane, [0; 4], true));
            return Ok(());
        };
        let image = picture.image;
        let mut texture = Texture::new(picture, &mut self.log, sampler, options.offsets());
        if filters {
            texture.check(set_bits(mask).map(|lane| parameters.point(lane)))?;
        }
        for lane in set_bits(mask) {
            let level = parameters.get(Parameter::Level, lane);
            texture.lane = lane;
            let colour = match op {
                SamplerOp::Size => size(&image, level),
                SamplerOp::Load | SamplerOp::LoadLevelZero => {
                    texture.load(level, parameters.coordinates(lane))?
                }
                SamplerOp::SampleLevel | SamplerOp::SampleLevelZero => {
                    texture.sample(f32::from_bits(level), parameters.point(lane))?
                }
                SamplerOp::Sample => {
                    let corners = [0, 1, 2].map(|corner| parameters.point(lane & !3 | corner));
                    texture.sample(texture.implicit_level(corners), parameters.point(lane))?
                }
                SamplerOp::Gather => {
                    texture.gather(options.gathered_channel(), parameters.point(lane))?
                }
            };
            let is_integer = op == SamplerOp::Size || image.texel.is_integer();
            writeback.store(response, lane, colour, is_integer);
        }
        Ok(())
    }
}
