//! Creating samplers, and what they report.

use cruller_gen::program::{Addressing, Sampling};
use opencl_sys::*;

use super::argument::In;
use super::context::property_pairs;
use super::info::Info;
use crate::core::context::Context;
use crate::core::sampler::Sampler;
use crate::error::{Error, Result, require};
use crate::object::{Object, Ref};

const ADDRESSING_MODES: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

fn sampling(
    normalised: bool,
    mode: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Sampling> {
    let known = ADDRESSING_MODES.into_iter().find(|&(known, _)| known == mode);
    let (_, addressing) = known.ok_or(Error::InvalidValue)?;
    require(matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR), Error::InvalidValue)?;
    Ok(Sampling::new(normalised, addressing, filter == CL_FILTER_LINEAR))
}

pub fn create(
    context: Ref<Context>,
    normalised: bool,
    mode: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    let sampling = sampling(normalised, mode, filter)?;
    Ok(Object::new(Sampler { context, sampling, properties: Vec::new() }))
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    let properties = properties.properties();
    let (mut normalised, mut mode, mut filter) = (CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    for pair in property_pairs(properties, Error::InvalidValue)? {
        match pair.map(cl_uint::try_from) {
            [Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value @ (CL_FALSE | CL_TRUE))] => {
                normalised = value
            }
            [Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)] => mode = value,
            [Ok(CL_SAMPLER_FILTER_MODE), Ok(value)] => filter = value,
            _ => return Err(Error::InvalidValue),
        }
    }
    let sampling = sampling(normalised == CL_TRUE, mode, filter)?;
    Ok(Object::new(Sampler { context, sampling, properties: properties.to_vec() }))
}

pub fn info(sampler: Ref<Sampler>, name: cl_sampler_info) -> Result<Info> {
    let sampling = sampler.sampling;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.references().into(),
        CL_SAMPLER_CONTEXT => (&sampler.context).into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampling.is_normalised().into(),
        CL_SAMPLER_ADDRESSING_MODE => {
            let modes = ADDRESSING_MODES.into_iter();
            modes.filter(|&(_, it)| it == sampling.addressing()).map(|(mode, _)| mode).collect()
        }
        CL_SAMPLER_FILTER_MODE if sampling.is_linear() => CL_FILTER_LINEAR.into(),
        CL_SAMPLER_FILTER_MODE => CL_FILTER_NEAREST.into(),
        CL_SAMPLER_PROPERTIES => sampler.properties.iter().copied().collect(),
        _ => return Err(Error::InvalidValue),
    })
}
