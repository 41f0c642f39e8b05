//! The suites, one to a file.

mod beignet;
mod conversions;
mod cts;
mod half;
mod il;
mod images;
mod math;
mod mesa;
mod optional;
mod piglit;
mod random;

use std::ffi::OsString;
use std::path::PathBuf;

use cruller_gen::chip::Chip;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::driver::Driver;
use crate::error::{Context, Error};

const CRULLER_CHIPS: &[Chip] = Chip::VARIANTS;
const CRULLER_KNOWN: &str = include_str!("../../known/cruller.ron");

pub fn of(driver: Driver) -> &'static [Suite] {
    match driver {
        Driver::Others => OTHERS,
        Driver::Cruller => CRULLER,
    }
}

const OTHERS: &[Suite] = &[
    piglit::EXECUTE,
    mesa::SUITE,
    beignet::SUITE,
    math::SCALARS,
    half::SUITE,
    conversions::SCALARS,
    images::KERNELS,
    images::LOADS,
    images::METHODS,
    images::TRANSFERS,
    images::COPIES,
    images::FILLS,
    images::QUERIES,
    images::OPTIONS,
    optional::TIMER,
    optional::SVM,
    optional::GENERIC,
    optional::PIPES,
    optional::NON_UNIFORM,
    optional::COLLECTIVES,
    optional::SUB_GROUPS,
    optional::ATOMICS,
    il::SPIRV_UNCACHED,
    il::SPIR,
];

/// The long ones come last, and share the time that the others leave.
const CRULLER: &[Suite] = &[
    piglit::PROFILE,
    random::SUITE,
    beignet::ON_CRULLER,
    cts::suite("computeinfo"),
    cts::suite("api"),
    cts::suite("basic"),
    cts::suite("compiler"),
    Suite { gpus: 2, ..cts::suite("buffers") },
    cts::suite("events"),
    cts::suite("profiling"),
    cts::suite("atomics"),
    cts::suite("commonfns"),
    cts::suite("geometrics"),
    cts::suite("relationals"),
    cts::suite("vectors"),
    cts::suite("printf"),
    cts::suite("contractions"),
    cts::suite("mem_host_flags"),
    Suite { gpus: 2, ..cts::suite("multiple_device_context") },
    Suite { flags: "-w -[4096]", ..cts::suite("select") },
    optional::TIMER.on_cruller(),
    optional::SVM.on_cruller(),
    optional::GENERIC.on_cruller(),
    optional::PIPES.on_cruller(),
    il::SPIRV.on_cruller(),
    images::QUERIES.on_cruller(),
    images::METHODS.on_cruller(),
    images::TRANSFERS.on_cruller(),
    images::LOADS.on_cruller(),
    images::FILLS.on_cruller(),
    // Unless told to read and write only, these end in a skip on a device without read-write
    // images, whatever went before.
    Suite { flags: "read write", ..images::OPTIONS }.on_cruller().long(),
    Suite { flags: "read write small_images", ..images::KERNELS }.on_cruller().long(),
    images::COPIES.on_cruller().long(),
    Suite { flags: "CL_WIMPY_MODE=1", ..cts::suite("integer_ops") }.long(),
    Suite { flags: "CL_WIMPY_MODE=1", ..cts::suite("thread_dimensions") }.long(),
    optional::ENQUEUE.on_cruller().long(),
    optional::NON_UNIFORM.on_cruller().long(),
    optional::COLLECTIVES.on_cruller().long(),
    optional::SUB_GROUPS.on_cruller().long(),
    optional::ATOMICS.on_cruller().long(),
    il::SPIR.on_cruller().long(),
    half::SUITE.on_cruller().long(),
    conversions::SCALARS.on_cruller().long(),
    conversions::VECTORS.on_cruller().long(),
    math::SCALARS.on_cruller().long(),
    math::VECTORS.on_cruller().long(),
];

/// Where the suites are, and what they run on. Paths are absolute by the time a suite sees them.
#[derive(clap::Args)]
pub struct Folders {
    /// Whose driver to run the suites on
    #[arg(long, default_value = "others")]
    pub driver: Driver,
    /// Where piglit is installed
    #[arg(long, value_name = "FOLDER", default_value = "/usr/lib/x86_64-linux-gnu/piglit")]
    pub piglit: PathBuf,
    /// Where the Khronos OpenCL-CTS was built
    #[arg(long, value_name = "FOLDER")]
    pub cts: Option<PathBuf>,
    /// Where Beignet was built
    #[arg(long, value_name = "FOLDER")]
    pub beignet: Option<PathBuf>,
    /// For a suite that lists its cases only once it has a device.
    #[arg(skip)]
    pub simulator: PathBuf,
}

type Lister = fn(&Suite, &Folders, Chip) -> Result<Listing, Error>;

pub struct Suite {
    pub name: &'static str,
    pub chips: &'static [Chip],
    /// What every case is given, such as the reduction.
    pub flags: &'static str,
    /// Whether it may outlast its share of the time, and so be sampled.
    pub long: bool,
    /// How many GPUs are simulated.
    pub gpus: usize,
    pub cases: Lister,
    /// Reads what a case printed, given whether it exited with status 0. It is not asked about a
    /// case that timed out, or in which the simulator reported an error.
    pub judge: fn(&str, bool) -> Verdict,
    /// The text of the suite's file in `known/`.
    pub known: &'static str,
}

impl Suite {
    /// One of the others' suites, without their known failures.
    const fn on_cruller(self) -> Self {
        Self { chips: CRULLER_CHIPS, known: CRULLER_KNOWN, ..self }
    }

    const fn long(self) -> Self {
        Self { long: true, ..self }
    }
}

pub enum Listing {
    Cases(Vec<Case>),
    /// The suite cannot run without this option.
    Needs(&'static str),
}

/// One process, which runs on the strict simulator.
pub struct Case {
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    /// Where it runs, if not among its logs.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Pass,
    Skip,
    /// The symptom, in one line that is the same from run to run.
    Fail(String),
}

impl Case {
    /// A case for Cruller, or for Intel's OpenCL driver.
    fn opencl(
        folders: &Folders,
        name: impl Into<String>,
        program: PathBuf,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Self, Error> {
        program.metadata().context("find", &program)?;
        Ok(Self {
            name: name.into(),
            program,
            arguments: arguments.into_iter().map(Into::into).collect(),
            environment: folders.driver.opencl_environment()?,
            folder: None,
        })
    }
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter == '_' || letter.is_alphanumeric())
}
