//! Samplers.

use cruller_gen::program::Sampling;
use opencl_sys::cl_sampler_properties;

use super::context::Context;
use crate::error::Error;
use crate::object::{Kind, Ref};

pub struct Sampler {
    pub context: Ref<Context>,
    pub sampling: Sampling,
    pub properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: Error = Error::InvalidSampler;
}
