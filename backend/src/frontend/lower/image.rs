//! Images and samplers. Each is a constant that names it, and must still be one wherever it is used.

use cruller_backend::ir::{Op, Texel, Type, Value};
use cruller_gen::program::{ArgumentKind, Constant, ImageFact, Sampler, Sampling};

use super::{Error, Lowering, Result, unsupported};
use crate::frontend::llvm;

/// What clang calls to make a sampler of its `CLK_` bits.
pub const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";
/// Follows the prefix of primitives.
pub const PREFIX: &str = "image_";

/// Marks the name of a sampler that the source declares. Any other is an argument's position.
const LITERAL: u64 = 1 << 16;

pub fn name_of_argument(argument: u16) -> Value {
    Value::Const(Type::I64, argument.into())
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn literal_sampler(&mut self, bits: llvm::Value<'m>) -> Result<Vec<Value>> {
        let bits = self.scalar(bits)?.as_const().ok_or(Error::Unresolved("sampler"))?;
        Ok(vec![Value::Const(Type::I64, LITERAL | u64::from(bits as u8))])
    }

    fn sampler(&mut self, value: llvm::Value<'m>) -> Result<Sampler> {
        Ok(match self.scalar(value)?.as_const().ok_or(Error::Unresolved("sampler"))? {
            name @ LITERAL.. => Sampler::Literal(Sampling(name as u8)),
            argument => Sampler::Argument(argument as u16),
        })
    }

    /// Lowers a primitive such as `load_image2d_t`: what follows the first word only tells C's
    /// declarations apart. Coordinates are those of the surface, in a vector of three.
    pub(super) fn image_primitive(
        &mut self,
        call: llvm::Value<'m>,
        name: &str,
        arguments: &[llvm::Value<'m>],
    ) -> Result<Vec<Value>> {
        let (operation, Some((&subject, rest))) = (name.split('_').next(), arguments.split_first())
        else {
            return unsupported(call);
        };
        if operation == Some("sampling") {
            return Ok(vec![match self.sampler(subject)? {
                Sampler::Literal(Sampling(bits)) => u32::from(bits).into(),
                Sampler::Argument(argument) => self.build.input(Constant::Sampling { argument }),
            }]);
        }
        let argument = self.scalar(subject)?.as_const().ok_or(Error::Unresolved("image"))? as u16;
        let declared = self.info.signature.arguments.get(usize::from(argument));
        let Some(ArgumentKind::Image(image_type, _)) = declared.map(|declared| declared.kind)
        else {
            return Err(Error::Unresolved("image"));
        };
        let (texel, position, colour) = match (operation, rest) {
            (Some("facts"), []) => {
                let facts = [ImageFact::Width, ImageFact::HeightAndDepth, ImageFact::Format];
                return Ok(facts
                    .map(|fact| self.build.input(Constant::Image { argument, fact }))
                    .into());
            }
            (Some("load"), &[position]) => (Texel::Load, position, Vec::new()),
            (Some("sample"), &[sampler, position]) => {
                (Texel::Sample(self.sampler(sampler)?), position, Vec::new())
            }
            (Some("write"), &[position, colour]) => (Texel::Write, position, self.scalars(colour)?),
            _ => return unsupported(call),
        };
        let position = self.scalars(position)?;
        let coordinates = position.into_iter().take(image_type.surface_dimensions());
        let values: Vec<_> = coordinates.chain(colour).collect();
        Ok(self.build.emit(Op::Image(argument, texel), &values, &self.types(call)?).to_vec())
    }
}
