//! The corpus on Cruller, against Intel's driver and against Mesa.

use std::path::PathBuf;
use std::slice;

use crate::chart::{self, Panel};
use crate::corpus::{Family, Set, opengl};
use crate::cost::{STATS_FILE, Verdict};
use crate::peer_cache::PeerCache;
use crate::table::Table;
use crate::{Result, child};

const CHIPS: [&str; 3] = ["bdw", "skl", "icl"];
const LIMITS: [Option<f64>; 3] = [Some(1.0), Some(1.3), Some(1.1)];

#[derive(clap::Args)]
pub struct Selection {
    /// Simulate this chip; may be repeated
    #[arg(long = "chip", value_name = "CHIP", default_values = CHIPS)]
    chips: Vec<String>,
    /// Run only this kernel; may be repeated
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Run only this set of the corpus
    #[arg(long)]
    set: Option<Set>,
    /// Scale the model's latencies of global memory
    #[arg(long, value_name = "N", default_value_t = 100)]
    latency_percent: u32,
    /// Also draw each kernel's ratio of modelled cycles, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

/// One process runs them all. If it dies, each gets its own, so that the culprit is named.
fn run(options: &[&str], suite: &str, kernels: &[&str]) -> Vec<Verdict> {
    if kernels.is_empty() {
        return Vec::new();
    }
    let command = child::simulated(&[options, &["--stats", STATS_FILE]].concat());
    match command.and_then(|command| child::ask(command, &[&[suite], kernels].concat())) {
        Ok(verdicts) => verdicts,
        Err(error) if kernels.len() == 1 => vec![Err(error.to_string())],
        Err(_) => {
            kernels.iter().flat_map(|name| run(options, suite, slice::from_ref(name))).collect()
        }
    }
}

fn run_on_intel(
    cache: &PeerCache,
    options: &[&str],
    family: &Family,
    kernels: &[&str],
) -> Result<Vec<Verdict>> {
    let options = [options, &["--icd", child::INTEL]].concat();
    let key = |name| [&options[..], &family.definition(), &[name]].concat();
    let kept: Vec<_> = kernels.iter().map(|&name| cache.get(&key(name))).collect();
    let missing = kernels.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
    let missing: Vec<_> = missing.map(|(&name, _)| name).collect();
    let fresh = run(&options, "corpus", &missing);
    for (name, verdict) in missing.iter().zip(&fresh) {
        cache.put(&key(name), verdict)?;
    }
    let mut fresh = fresh.into_iter();
    Ok(kept.into_iter().filter_map(|kept| kept.or_else(|| fresh.next())).collect())
}

impl Selection {
    fn of(&self, family: &Family, set: Set) -> Vec<&'static str> {
        let is_named = |name| self.kernels.is_empty() || self.kernels.iter().any(|k| k == name);
        let is_in_set = self.set.is_none_or(|only| only == set);
        family.kernels().filter(|&name| is_in_set && is_named(name)).collect()
    }
}

pub fn report(selection: &Selection) -> Result<bool> {
    let sets = [(Set::Tuning, "tuning"), (Set::HeldOut, "held-out")];
    let chosen = |set: Set| set.families().iter().flat_map(move |family| selection.of(family, set));
    let all: Vec<_> = sets.iter().flat_map(|&(set, _)| chosen(set)).collect();
    if let Some(name) = selection.kernels.iter().find(|name| !all.contains(&name.as_str())) {
        return Err(format!("the chosen part of the corpus has no kernel {name}").into());
    }
    let (cache, latency) = (PeerCache::open()?, selection.latency_percent.to_string());
    let mut all_met = true;
    let mut panels = sets.map(|(_, label)| Panel::new(format!("The {label} set")));
    for (position, chip) in selection.chips.iter().enumerate() {
        let options = ["--sim", chip, "--latency-percent", &latency];
        for ((set, label), panel) in sets.into_iter().zip(&mut panels) {
            if chosen(set).next().is_none() {
                continue;
            }
            let title = format!("The {label} set on {chip}, with {latency}% latency");
            let mut table = Table::new(&title, "Intel's driver");
            for family in set.families() {
                let kernels = selection.of(family, set);
                let theirs = run_on_intel(&cache, &options, family, &kernels)?;
                for ((name, ours), theirs) in
                    kernels.iter().zip(run(&options, "corpus", &kernels)).zip(theirs)
                {
                    table.add(name, [ours, theirs]);
                }
            }
            table.ratios().for_each(|(kernel, ratio)| panel.add(kernel, position, ratio));
            all_met &= table.finish(LIMITS);
        }
    }
    if let Some(file) = &selection.chart {
        chart::write(file, &selection.chips, &panels)?;
    }
    Ok(all_met)
}

pub fn report_against_mesa(chips: &[String], latency_percent: u32) -> bool {
    let latency = latency_percent.to_string();
    let compare = |chip: &String| {
        let options = ["--sim", chip, "--latency-percent", &latency];
        let mut table =
            Table::new(&format!("Ten kernels on {chip}, with {latency}% latency"), "Mesa");
        let [ours, theirs] =
            ["corpus", "shaders"].map(|suite| run(&options, suite, &opengl::KERNELS));
        for ((name, ours), theirs) in opengl::KERNELS.iter().zip(ours).zip(theirs) {
            table.add(name, [ours, theirs]);
        }
        table.finish([Some(1.0), None, None])
    };
    chips.iter().map(compare).filter(|is_met| !is_met).count() == 0
}
