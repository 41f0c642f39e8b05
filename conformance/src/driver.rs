//! Whose driver the suites run on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cruller_gen::simulator;

use crate::error::{Context, Error};

const INTEL_ICD: &str = "/etc/OpenCL/vendors/intel.icd";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Driver {
    /// Intel's driver, Mesa and Beignet, which judge the simulator
    Others,
    /// The Cruller that is beside this program
    Cruller,
}

impl Driver {
    /// The folder of this driver's suites.
    pub fn results(self, all: &Path) -> PathBuf {
        match self {
            Self::Others => all.into(),
            Self::Cruller => all.join("cruller"),
        }
    }

    /// Cruller's is below a suite's limit, so that a hang fails, and is not taken for a long case.
    pub fn default_timeout_seconds(self) -> u64 {
        match self {
            Self::Others => 1800,
            Self::Cruller => 900,
        }
    }

    /// Makes this the only OpenCL driver that a program finds.
    pub fn opencl_environment(self) -> Result<Vec<(OsString, OsString)>, Error> {
        let driver = match self {
            Self::Others => INTEL_ICD.into(),
            Self::Cruller => crate::companion("libcruller.so")?,
        };
        driver.metadata().context("find", &driver)?;
        let mut environment = vec![("OCL_ICD_VENDORS".into(), driver.into())];
        if self == Self::Cruller {
            environment.push((simulator::NO_EXCUSES.into(), "1".into()));
        }
        Ok(environment)
    }
}
