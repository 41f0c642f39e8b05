//! Images and samplers. Each is a number that names it. A message needs that as a constant, so one
//! that is chosen at run time gets a branch for each choice.

use std::collections::BTreeSet;

use crate::ir::{Comparison, Op, Texel, Type, Value};
use cruller_gen::program::{ArgumentKind, Constant, ImageFact, Sampler, Sampling, Surface};

use super::{Error, Lowering, Result, unsupported};
use crate::frontend::llvm;

/// What clang calls to make a sampler of its `CLK_` bits.
pub const SAMPLER_INITIALIZER: &str = "__translate_sampler_initializer";
/// Follows the prefix of primitives.
pub const PREFIX: &str = "image_";

/// Marks a name that is an argument's position. Any other is a sampler's `CLK_` bits, as in SPIR.
const ARGUMENT: u64 = 1 << 16;

pub fn name_of_argument(argument: u16) -> Value {
    Value::Const(Type::I64, ARGUMENT | u64::from(argument))
}

fn sampler(name: u64) -> Sampler {
    match name {
        ARGUMENT.. => Sampler::Argument(name as u16),
        bits => Sampler::Literal(Sampling(bits as u8)),
    }
}

impl<'m> Lowering<'_, 'm> {
    pub(super) fn literal_sampler(&mut self, bits: llvm::Value<'m>) -> Result<Vec<Value>> {
        let bits = self.scalar(bits)?.as_const().ok_or(Error::Unresolved)?;
        Ok(vec![Value::Const(Type::I64, u64::from(bits as u8))])
    }

    /// Every name that an image or a sampler may have.
    fn names(&mut self, value: llvm::Value<'m>) -> Result<BTreeSet<u64>> {
        let sources = self.sources(value);
        let name = |source: llvm::Value<'m>| {
            let name = match source.callee() {
                Some(callee) if callee.name() == SAMPLER_INITIALIZER => {
                    self.literal_sampler(source.operand(0))?[0]
                }
                _ if source.opcode().is_some() => return Err(Error::Unresolved),
                _ => self.scalar(source)?,
            };
            name.as_const().ok_or(Error::Unresolved)
        };
        sources.into_iter().map(name).collect()
    }

    /// Branches to a copy of what `lower` makes for each name that `value` may have.
    fn for_its_name(
        &mut self,
        value: llvm::Value<'m>,
        types: &[Type],
        lower: &dyn Fn(&mut Self, u64) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let (names, actual) = (Vec::from_iter(self.names(value)?), self.scalar(value)?);
        if names.is_empty() {
            return Err(Error::Unresolved);
        }
        let is_named = |this: &mut Self, name| {
            this.build.cmp(Comparison::Eq, actual, Value::Const(Type::I64, name))
        };
        self.by_case(&names, types, is_named, lower)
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
        let types = &self.types(call)?;
        self.for_its_name(subject, types, &|this, name| {
            let argument = name as u16;
            match (operation, rest) {
                (Some("sampling"), []) => Ok(vec![match sampler(name) {
                    Sampler::Literal(Sampling(bits)) => u32::from(bits).into(),
                    Sampler::Argument(argument) => {
                        this.build.input(Constant::Sampling { argument })
                    }
                }]),
                (Some("texels"), []) => Ok(vec![
                    this.build
                        .wide_input(|half| Constant::Address(Surface::Texels(argument), half)),
                ]),
                (Some(which @ ("facts" | "storage")), []) => {
                    let facts = match which {
                        "facts" => [ImageFact::Width, ImageFact::HeightAndDepth, ImageFact::Format],
                        _ => [ImageFact::RowPitch, ImageFact::LayerRows, ImageFact::Tiles],
                    };
                    Ok(facts
                        .map(|fact| this.build.input(Constant::Image { argument, fact }))
                        .into())
                }
                (Some("load"), [_]) => this.texel(argument, Texel::Load, rest, types),
                (Some("write"), [_, _]) => this.texel(argument, Texel::Write, rest, types),
                (Some("sample"), &[how, at]) => this.for_its_name(how, types, &|this, name| {
                    this.texel(argument, Texel::Sample(sampler(name)), &[at], types)
                }),
                _ => unsupported(call),
            }
        })
    }

    /// `operands` are the position, and for a write the colour.
    fn texel(
        &mut self,
        argument: u16,
        texel: Texel,
        operands: &[llvm::Value<'m>],
        types: &[Type],
    ) -> Result<Vec<Value>> {
        let declared = self.kernel.info.signature.arguments.get(usize::from(argument));
        let Some(ArgumentKind::Image(image_type, _)) = declared.map(|declared| declared.kind)
        else {
            return Err(Error::Unresolved);
        };
        let mut values = self.scalars(operands[0])?;
        values.truncate(image_type.surface_dimensions());
        if let Some(&colour) = operands.get(1) {
            values.extend(self.scalars(colour)?);
        }
        Ok(self.build.emit(Op::Image(argument, texel), &values, types).to_vec())
    }
}
