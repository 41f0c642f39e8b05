//! One lane's sample: choosing levels, fetching texels and blending them.
//!
//! Source: SNB PRM volume 4 part 1, 2.2 to 2.5.

use cruller_gen::image::Colour;
use cruller_gen::state::{AddressMode, Filter, MipFilter, SamplerState, SurfaceType};

use super::address::{Axis, STEPS};
use super::cube;
use crate::error::{Error, Result};
use crate::gpu::shared::images::{Picture, border};
use crate::gpu::shared::log::Log;
use crate::gpu::shared::port::Port;
use crate::gpu::shared::typed::position;

/// An image as one message samples it.
pub struct Texture<'a, 'walker> {
    picture: &'a mut Picture<'walker>,
    log: &'a mut Log,
    sampler: SamplerState,
    offsets: [i32; 3],
    /// Read when a sample first needs it.
    border: Option<Colour>,
    pub lane: usize,
}

/// Where a sample falls in one level.
struct Site {
    level: u32,
    axes: [Axis; 3],
    point: [f32; 3],
    /// For a cube, the layer of its first face.
    layer: u32,
    face: u32,
}

impl<'a, 'walker> Texture<'a, 'walker> {
    pub fn new(
        picture: &'a mut Picture<'walker>,
        log: &'a mut Log,
        sampler: SamplerState,
        offsets: [i32; 3],
    ) -> Self {
        Self { picture, log, sampler, offsets, border: None, lane: 0 }
    }

    /// How many coordinates are filtered.
    fn dimensions(&self) -> usize {
        match self.picture.image.kind {
            SurfaceType::Image3d => 3,
            SurfaceType::Image2d | SurfaceType::Cube => 2,
            _ => 1,
        }
    }

    fn modes(&self) -> [AddressMode; 3] {
        match self.picture.image.kind {
            SurfaceType::Cube if self.sampler.seamless_cubes => [AddressMode::Cube; 3],
            _ => [self.sampler.u_mode, self.sampler.v_mode, self.sampler.r_mode],
        }
    }

    /// Source: BXT PRM volume 2c, SAMPLER_STATE.
    pub fn check(&self, mut points: impl Iterator<Item = [f32; 4]>) -> Result<()> {
        use AddressMode::{Border, Clamp, HalfBorder};
        let (config, image) = (self.picture.window.dispatch.config, &self.picture.image);
        let SamplerState { minify, magnify, mip_filter, unnormalised, .. } = self.sampler;
        if image.kind == SurfaceType::Buffer {
            return Err(Error::Fault("a buffer can be loaded from, but not sampled".into()));
        }
        let blends = [minify, magnify] != [Filter::Nearest; 2] || mip_filter == MipFilter::Linear;
        config.rule(!blends || !image.texel.is_integer(), || {
            format!("{:?} cannot be filtered", image.format)
        })?;
        let modes = &self.modes()[..self.dimensions()];
        let clamps = modes.iter().all(|mode| matches!(mode, Border | Clamp | HalfBorder));
        // Beignet's tests break this rule on Gen7, but only within the image, where no mode applies.
        let is_inside = |point: [f32; 4]| {
            let mut axes = point.into_iter().zip(image.size(0)).take(modes.len());
            axes.all(|(coordinate, size)| (0.0..size as f32).contains(&coordinate))
        };
        let may_be_excused = config.excuses_gen7() && !blends;
        config.rule(clamps || !unnormalised || may_be_excused && points.all(is_inside), || {
            format!("coordinates that count texels must be clamped, not {modes:?}")
        })
    }

    fn texel(&mut self, level: u32, position: [u32; 3]) -> Result<Colour> {
        let Picture { image, window, .. } = &mut *self.picture;
        let mut port = Port { window, log: self.log, lane: Some(self.lane) };
        let offset = image.offset(level, position);
        let bits = offset.map_or(Ok(0), |offset| port.texel(offset, image.texel.bytes, None))?;
        let Some(chroma) = offset.and(image.chroma_offset(position)) else {
            return Ok(image.texel.decode(bits));
        };
        // The order of the channels is that of `cl_intel_planar_yuv`.
        let pair = port.texel(chroma, 2, None)?;
        let [v, y, u] = [pair >> 8, bits, pair & 0xff].map(|byte| image.texel.decode(byte)[0]);
        Ok([v, y, u, image.texel.one()])
    }

    /// Outside the image, the texel's bits are zero, as Intel's compiler expects of integer formats.
    pub fn load(&mut self, level: u32, coordinates: [u32; 4]) -> Result<Colour> {
        let moved = |axis: usize| coordinates[axis].wrapping_add_signed(self.offsets[axis]);
        let position = position(&self.picture.image, [0, 1, 2].map(moved));
        let colour = self.texel(level, position)?;
        Ok(self.picture.select(colour))
    }

    /// From the points of the upper left, upper right and lower left of four lanes.
    pub fn implicit_level(&self, [origin, right, below]: [[f32; 4]; 3]) -> f32 {
        let size = if self.sampler.unnormalised { [1; 3] } else { self.picture.image.size(0) };
        let squared = |other: [f32; 4]| -> f32 {
            let step = |axis: usize| (other[axis] - origin[axis]) * size[axis] as f32;
            (0..self.dimensions()).map(|axis| step(axis).powi(2)).sum()
        };
        squared(right).max(squared(below)).log2() / 2.0
    }

    pub fn sample(&mut self, level: f32, point: [f32; 4]) -> Result<Colour> {
        let sampler = self.sampler;
        let bias = i64::from((sampler.level_bias << 19) as i32 >> 19);
        let biased = (level.clamp(-32.0, 32.0) * STEPS as f32).floor() as i64 + bias;
        let last = i64::from(self.picture.image.levels - 1) * STEPS;
        let clamp = |level: i64| level.min(sampler.max_level.into()).max(sampler.min_level.into());
        let magnifies = if sampler.clamp_level_first { clamp(biased) } else { biased } <= 0;
        let filter = if magnifies { sampler.magnify } else { sampler.minify };
        let level = match sampler.mip_filter {
            MipFilter::Linear if !magnifies || sampler.mip_filter_magnifies => clamp(biased),
            MipFilter::Nearest if !magnifies || sampler.mip_filter_magnifies => {
                (clamp(biased) + STEPS / 2) / STEPS * STEPS
            }
            _ => i64::from(sampler.min_level) / STEPS * STEPS,
        }
        .min(last);
        let least = [0, 0, STEPS / 4, 3 * STEPS / 8][sampler.trilinear_quality as usize];
        let fraction = match level % STEPS {
            fraction if fraction < least => 0,
            fraction if STEPS - fraction < least => STEPS,
            fraction => fraction,
        };
        let first = (level / STEPS) as u32;
        let mut blend = Blend::default();
        for (level, weight) in [(first, STEPS - fraction), (first + 1, fraction)] {
            if weight != 0 {
                let site = self.site(level, magnifies, point);
                self.filter(&site, filter, weight, &mut blend)?;
            }
        }
        Ok(self.picture.select(blend.colour()))
    }

    pub fn gather(&mut self, channel: usize, point: [f32; 4]) -> Result<Colour> {
        let site = self.site(0, true, point);
        let [columns, rows] = [0, 1].map(|axis| site.axes[axis].linear(site.point[axis]));
        let mut gathered = [0; 4];
        for (value, [x, y]) in gathered.iter_mut().zip([[0, 1], [1, 1], [1, 0], [0, 0]]) {
            let colour = self.tap(&site, [columns[x].0, rows[y].0, 0])?;
            *value = self.picture.select(colour)[channel];
        }
        Ok(gathered)
    }

    fn site(&self, level: u32, magnifies: bool, [u, v, r, which_cube]: [f32; 4]) -> Site {
        let (image, modes) = (&self.picture.image, self.modes());
        let size = image.size(level);
        let axes = std::array::from_fn(|axis| Axis {
            mode: modes[axis],
            size: size[axis],
            normalised: !self.sampler.unnormalised,
            rounds: self.sampler.rounding >> (2 * (2 - axis) + usize::from(magnifies)) & 1 != 0,
            offset: self.offsets[axis],
        });
        let pick = |index: f32, count: u32| (index.round_ties_even() as u32).min(count - 1);
        let site = |layer| Site { level, axes, point: [u, v, r], layer, face: 0 };
        match image.kind {
            SurfaceType::Cube => {
                let (face, [u, v]) = cube::project([u, v, r]);
                let layer = pick(which_cube, size[2] / cube::FACES) * cube::FACES;
                Site { point: [u, v, 0.0], face, ..site(layer) }
            }
            SurfaceType::Image1d => site(pick(v, size[2])),
            SurfaceType::Image2d => site(pick(r, size[2])),
            _ => site(0),
        }
    }

    /// A message that gives its level turns the anisotropic filter into the linear one.
    fn filter(
        &mut self,
        site: &Site,
        filter: Filter,
        weight: i64,
        blend: &mut Blend,
    ) -> Result<()> {
        let [columns, rows, slices] = std::array::from_fn(|axis| match filter {
            _ if axis >= self.dimensions() => [(0, STEPS), (0, 0)],
            Filter::Nearest => [(site.axes[axis].nearest(site.point[axis]), STEPS), (0, 0)],
            Filter::Linear | Filter::Anisotropic => site.axes[axis].linear(site.point[axis]),
        });
        let weighty = |taps: [(i64, i64); 2]| taps.into_iter().filter(|tap| tap.1 != 0);
        for (z, depth_weight) in weighty(slices) {
            for (y, row_weight) in weighty(rows) {
                for (x, column_weight) in weighty(columns) {
                    let weight = weight * depth_weight * row_weight * column_weight;
                    let colour = self.tap(site, [x, y, z])?;
                    let is_float = !self.picture.image.texel.is_integer();
                    blend.add(if is_float { colour.map(flushed) } else { colour }, weight);
                }
            }
        }
        Ok(())
    }

    /// The texel or the border that some indices stand for.
    fn tap(&mut self, site: &Site, indices: [i64; 3]) -> Result<Colour> {
        let Axis { mode, size, .. } = site.axes[0];
        let is_off_face = indices[..2].iter().any(|index| !(0..size.into()).contains(index));
        if mode == AddressMode::Cube && self.picture.image.kind == SurfaceType::Cube && is_off_face
        {
            let [x, y, face] = cube::over_edge(site.face, size, [indices[0], indices[1]]);
            return self.texel(site.level, [x, y, site.layer + face]);
        }
        match std::array::from_fn(|axis| site.axes[axis].resolve(indices[axis])) {
            [Some(x), Some(y), Some(z)] => {
                self.texel(site.level, [x, y, z + site.layer + site.face])
            }
            _ => match self.border {
                Some(colour) => Ok(colour),
                None => Ok(*self.border.insert(border(self.picture, &self.sampler)?)),
            },
        }
    }
}

/// A sample loses a denormal texel, and a load keeps it. Intel's compiler makes the two agree by flushing
/// what a load returns (its `images.cl`).
fn flushed(float: u32) -> u32 {
    if f32::from_bits(float).is_subnormal() { float & 1 << 31 } else { float }
}

/// A weighted sum of texels. A texel that has all the weight keeps its bits.
#[derive(Default)]
struct Blend {
    sum: [f64; 4],
    only: Option<Colour>,
}

impl Blend {
    /// A weight is the product of one for the level and one for each axis.
    const WHOLE: i64 = STEPS.pow(4);

    fn add(&mut self, colour: Colour, weight: i64) {
        self.only = (weight == Self::WHOLE).then_some(colour);
        for (sum, channel) in self.sum.iter_mut().zip(colour) {
            *sum += f64::from(f32::from_bits(channel)) * weight as f64;
        }
    }

    fn colour(&self) -> Colour {
        let mean = |sum| ((sum / Self::WHOLE as f64) as f32).to_bits();
        self.only.unwrap_or_else(|| self.sum.map(mean))
    }
}
