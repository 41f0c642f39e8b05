//! Launches of Debian's applications and libraries, on Cruller and on Intel's driver.

use std::fs;
use std::path::Path;

use clap::ValueEnum;

use crate::cost::{Cost, STATS_FILE, Verdict};
use crate::peer_cache::{PeerCache, stamp};
use crate::table::Table;
use crate::{Result, child};

const SCRIPT: &str = include_str!("../applications.py");

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Application {
    Clblast,
    Opencv,
    Ffmpeg,
    Hashcat,
    Darktable,
}

impl Application {
    /// A file of its package, and its jobs: matrix sizes, or the script's.
    fn facts(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Clblast => ("/usr/lib/x86_64-linux-gnu/libclblast.so.1", &["256", "512"]),
            Self::Opencv => (
                "/usr/lib/x86_64-linux-gnu/libopencv_imgproc.so.406",
                &["grey", "resize", "sobel", "erode", "median", "equalise", "gemm"],
            ),
            Self::Ffmpeg => {
                ("/usr/bin/ffmpeg", &["transpose", "avgblur", "erosion", "convolution"])
            }
            Self::Hashcat => ("/usr/bin/hashcat", &["md5"]),
            Self::Darktable => ("/usr/bin/darktable-cli", &["export"]),
        }
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn cost(self, options: &[&str], job: &str) -> Result<Cost> {
        let simulated = |more: &[&str]| child::simulated(&[options, more].concat());
        if self == Self::Clblast {
            return child::ask(simulated(&["--stats", STATS_FILE])?, &["clblast", job]);
        }
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("applications.py"), SCRIPT)?;
        let run = |more: &[&str], job: &str| {
            let script = ["/usr/bin/python3", "applications.py", &self.name(), job];
            child::output_in(folder.path(), simulated(more)?.args(script))
        };
        if self == Self::Darktable {
            // Its first start times large blurs, which are no part of the job.
            run(&["--no-exec"], "first-start")?;
        }
        let walkers = run(&["--stats", &folder.path().join(STATS_FILE).to_string_lossy()], job)?;
        let mut cost = Cost::default();
        cost.add_walkers(str::from_utf8(&walkers)?).map(|()| cost)
    }

    fn report(self, chip: &str, cache: &PeerCache) -> Result<bool> {
        let (name, (file, jobs)) = (self.name(), self.facts());
        let Some(version) = stamp(Path::new(file)) else {
            println!("\n{name} is not installed");
            return Ok(true);
        };
        let mut table = Table::new(&format!("{name} on {chip}"), "Intel's driver");
        let prefix = if self == Self::Clblast { "sgemm " } else { "" };
        for job in jobs {
            let [ours, intel] = child::DRIVERS.map(|driver| [&["--sim", chip], driver].concat());
            let run = |options| -> Verdict {
                self.cost(options, job).map(Some).map_err(|error| error.to_string())
            };
            let key = [chip, job, &version, SCRIPT, include_str!("clblast.rs")];
            let theirs = cache.get(&key).unwrap_or_else(|| run(&intel));
            cache.put(&key, &theirs)?;
            table.add(&format!("{prefix}{job}"), [run(&ours), theirs]);
        }
        let worst = if self == Self::Clblast { 1.0 } else { 1.3 };
        Ok(table.finish([None, Some(worst), None]))
    }
}

/// With none chosen, all run.
pub fn report(chips: &[String], chosen: &[Application]) -> Result<bool> {
    let (cache, mut all_met) = (PeerCache::open()?, true);
    for chip in chips {
        for application in if chosen.is_empty() { Application::value_variants() } else { chosen } {
            all_met &= application.report(chip, &cache)?;
        }
    }
    Ok(all_met)
}
