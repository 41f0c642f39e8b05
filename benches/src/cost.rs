//! What launches cost on the simulator, as `--stats` tells it.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::Result;

/// In the measuring process's folder.
pub const STATS_FILE: &str = "stats.jsonl";

/// One walker's line, or the sum of several.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    /// Of the last walker.
    pub simd: u32,
    pub instructions: u64,
    pub sends: u64,
    pub cycles: u64,
}

/// A cost, nothing if the device lacks a feature, or what went wrong.
pub type Verdict = std::result::Result<Option<Cost>, String>;

impl Cost {
    /// Adds the walkers that `work` runs. It must wait for them, and no others may be under way.
    pub fn count(&mut self, work: impl FnOnce() -> Result) -> Result {
        let earlier = fs::metadata(STATS_FILE).map_or(0, |file| file.len() as usize);
        work()?;
        self.add_walkers(&fs::read_to_string(STATS_FILE).unwrap_or_default()[earlier..])
    }

    pub fn add_walkers(&mut self, lines: &str) -> Result {
        if lines.is_empty() {
            return Err("no walker ran".into());
        }
        for line in lines.lines() {
            let walker: Self = serde_json::from_str(line)?;
            self.simd = walker.simd;
            self.instructions += walker.instructions;
            self.sends += walker.sends;
            self.cycles += walker.cycles;
        }
        Ok(())
    }
}
