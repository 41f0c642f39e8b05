//! Images and samplers. A sampled image is a structure of the two.

use spirv::{AccessQualifier, ImageOperands, Op};

use super::emit::{Argument, int};
use super::types::{Sign, integer};
use super::{Kind, Problem, Result, Translator, Ty, Value};
use crate::frontend::intermediate::image::Image;
use crate::frontend::lower::SAMPLER_INITIALIZER;

/// SPIR-V counts from 0 what OpenCL C counts from `CLK_R` and `CLK_SNORM_INT8`.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

fn image_type(image: &Value) -> Result<Image> {
    if let &Kind::Image(image) = image.ty.kind() {
        Ok(image)
    } else {
        Err(Problem::Expected("an image"))
    }
}

/// The type of pixel that libocl has, for a texel with these components.
fn pixel_type(image: Image, texel: &Ty) -> Ty {
    texel.scalar().times(if image.is_depth { 1 } else { 4 })
}

impl Translator<'_> {
    pub(super) fn sampler(&mut self, bits: u32) -> Value {
        self.call(&Kind::Sampler.into(), SAMPLER_INITIALIZER, &[int(bits)])
    }

    pub(super) fn image(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::SampledImage => self.values::<2>().map(|parts| self.aggregate(ty, &parts))?,
            Op::Image => self.value().and_then(|sampled| self.extract(&sampled, 0))?,
            Op::ImageRead | Op::ImageFetch => {
                self.value().and_then(|image| self.read(ty, image, None))?
            }
            Op::ImageSampleExplicitLod => {
                let sampled = self.value()?;
                let (image, sampler) = (self.extract(&sampled, 0)?, self.extract(&sampled, 1)?);
                self.read(ty, image, Some(sampler))?
            }
            Op::ImageWrite => {
                let image = self.value()?;
                let kind = image_type(&image)?;
                let (at, texel) = (self.coordinates(kind)?, self.value()?);
                let pixel = self.with_lanes(&texel, pixel_type(kind, &texel.ty).lanes());
                let (suffix, sign) = self.pixel_suffix(kind, &texel.ty)?;
                self.built_in(
                    ty,
                    &format!("write_image{suffix}"),
                    [image.signed(), at, pixel.with_sign(sign)],
                )
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(ty)?,
            Op::ImageQueryFormat => {
                self.channel_fact(ty, "get_image_channel_data_type", FIRST_DATA_TYPE)?
            }
            Op::ImageQueryOrder => self.channel_fact(ty, "get_image_channel_order", FIRST_ORDER)?,
            _ => return Ok(None),
        }))
    }

    fn coordinates(&mut self, image: Image) -> Result<Argument> {
        let at = self.value()?;
        let at = if at.ty.is_float() { at } else { self.resize(&at, 32, Sign::Signed)? };
        Ok(self
            .with_lanes(&at, (image.axes() + u32::from(image.is_array)).next_power_of_two())
            .signed())
    }

    /// What follows `read_image` or `write_image`. Integers have a sign only from SPIR-V 1.4, and
    /// it matters only to an image that libocl converts for itself.
    fn pixel_suffix(&mut self, image: Image, texel: &Ty) -> Result<(&'static str, Sign)> {
        let operands = ImageOperands::from_bits_truncate(self.word().unwrap_or(0));
        Ok(match texel.bits()? {
            16 if texel.is_float() => ("h", Sign::Signed),
            _ if texel.is_float() => ("f", Sign::Signed),
            _ if operands.contains(ImageOperands::ZERO_EXTEND) => ("ui", Sign::Unsigned),
            _ if operands.contains(ImageOperands::SIGN_EXTEND) => ("i", Sign::Signed),
            _ if image.access == AccessQualifier::ReadWrite => ("_integers", Sign::Signed),
            _ => ("i", Sign::Signed),
        })
    }

    fn read(&mut self, ty: &Ty, image: Value, sampler: Option<Value>) -> Result<Value> {
        let kind = image_type(&image)?;
        let (at, (suffix, _)) = (self.coordinates(kind)?, self.pixel_suffix(kind, ty)?);
        let arguments = [Some(image.signed()), sampler.map(Value::signed), Some(at)];
        let name = format!("read_image{suffix}");
        let pixel = self.built_in(&pixel_type(kind, ty), &name, arguments.into_iter().flatten());
        Ok(self.with_lanes(&pixel, ty.lanes()))
    }

    fn image_size(&mut self, ty: &Ty) -> Result<Value> {
        let image = self.value()?;
        let kind = image_type(&image)?;
        let axes =
            [("width", 32), ("height", 32), ("depth", 32)].into_iter().take(kind.axes() as usize);
        let ask = |(name, bits)| {
            let size = self.built_in(
                &integer(bits),
                &format!("get_image_{name}"),
                [image.clone().signed()],
            );
            self.resize(&size, ty.bits()?, Sign::Unsigned)
        };
        let sizes = axes
            .chain(kind.is_array.then_some(("array_size", 64)))
            .map(ask)
            .collect::<Result<Vec<_>>>()?;
        let sizes = self.vector(&sizes);
        Ok(self.with_lanes(&sizes, ty.lanes()))
    }

    fn channel_fact(&mut self, ty: &Ty, name: &str, first: u32) -> Result<Value> {
        let answer =
            self.value().map(|image| self.built_in(&integer(32), name, [image.signed()]))?;
        let number = self.binary("sub", &answer, &int(first));
        self.resize(&number, ty.bits()?, Sign::Unsigned)
    }
}
