//! Kernels as people ordinarily write them, each with a check of its results on the host.

mod launch;
mod opencl;
pub mod opengl;
mod trial;

use cruller_utests::cl::Gpu;

use crate::Result;
use crate::cost::{Cost, Verdict};
use launch::Device;
use trial::Trial;

type Case = (&'static str, fn(&Trial) -> Result);

/// Names each function after its kernel.
macro_rules! cases {
    ($($kernel:ident),*) => {
        pub const CASES: &[crate::corpus::Case] = &[$((stringify!($kernel), $kernel)),*];
    };
}

/// Lists modules that lie beside the caller, with their sources in a folder of `kernels`.
macro_rules! families {
    ($folder:literal: $($name:ident),*) => {
        &[$(crate::corpus::Family {
            source: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"), "/kernels/", $folder, "/", stringify!($name), ".cl"
            )),
            host_source: include_str!(concat!(stringify!($name), ".rs")),
            cases: $name::CASES,
        }),*]
    };
}

mod dense;
mod divergent;
mod doubles;
mod fft;
mod hashes;
mod held_out;
mod math;
mod pixels;
mod reductions;
mod sparse;
mod stencils;

/// One program.
pub struct Family {
    source: &'static str,
    /// The code that chooses the sizes and the inputs.
    host_source: &'static str,
    cases: &'static [Case],
}

const TUNING: &[Family] = families!["corpus":
    dense, sparse, fft, stencils, reductions, hashes, math, pixels, divergent, doubles
];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Set {
    /// The kernels whose code is studied to improve the compiler
    Tuning,
    /// Those that are only measured
    HeldOut,
}

impl Set {
    pub fn families(self) -> &'static [Family] {
        match self {
            Self::Tuning => TUNING,
            Self::HeldOut => held_out::FAMILIES,
        }
    }
}

impl Family {
    pub fn kernels(&self) -> impl Iterator<Item = &'static str> {
        self.cases.iter().map(|case| case.0)
    }

    /// All the text that its launches depend on.
    pub fn definition(&self) -> [&'static str; 4] {
        [self.source, self.host_source, include_str!("trial.rs"), include_str!("opencl.rs")]
    }
}

fn cost_of(device: &dyn Device, kernel: &str) -> Result<Option<Cost>> {
    let families = TUNING.iter().chain(held_out::FAMILIES);
    let mut all = families.flat_map(|family| family.cases.iter().map(move |c| (family, c)));
    let (family, (_, case)) = all.find(|(_, case)| case.0 == kernel).ok_or("no such kernel")?;
    if !device.can_build(family.source)? {
        return Ok(None);
    }
    let trial = Trial { device, source: family.source, kernel, cost: Default::default() };
    case(&trial)?;
    Ok(Some(trial.cost.into_inner()))
}

pub fn measure(kernels: &[String], on_mesa: bool) -> Result<Vec<Verdict>> {
    let device: &dyn Device = if on_mesa { &opengl::OpenGl::open()? } else { &Gpu::open()? };
    Ok(kernels
        .iter()
        .map(|name| cost_of(device, name).map_err(|error| error.to_string()))
        .collect())
}
