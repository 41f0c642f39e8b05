//! What to simulate, and what to record.

use std::env::var_os;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cruller_gen::chip::{Generation, Model};
use cruller_gen::simulator::{self, Fault, Feature, NodeFault};

use crate::error::{Error, Result, notify, stop};

const TIGER_LAKE: u16 = 0x9a49;

#[derive(Clone, Debug)]
pub struct Config {
    /// Which of the process's GPUs this is.
    pub index: usize,
    pub model: Model,
    pub strict: bool,
    /// Whether to report accesses that are out of bounds.
    pub check: bool,
    pub stats_file: Option<PathBuf>,
    pub kernel_folder: Option<PathBuf>,
    pub trace_file: Option<PathBuf>,
    /// Whether walkers after the process's first start no threads.
    pub no_exec: bool,
    /// By how much the modelled clock is slowed.
    pub clock_divide: NonZeroU32,
    /// What the cycle model scales the latencies of global memory by.
    pub latency_percent: u16,
    /// Whether the driver is trusted to manage the CPU's caches.
    pub trusts_caching: bool,
    /// Whether the breaches with which other drivers run on real parts are allowed.
    pub excuses: bool,
    pub seed: u64,
    pub faults: Vec<Fault>,
}

impl Config {
    /// The configuration of each simulated GPU that the process is to see.
    pub fn all() -> &'static [Self] {
        static CONFIGS: OnceLock<Vec<Config>> = OnceLock::new();
        CONFIGS.get_or_init(|| {
            let Some(list) = var_os(simulator::PCI_ID) else { return Vec::new() };
            list.to_string_lossy().split(',').enumerate().map(Self::from_environment).collect()
        })
    }

    fn from_environment((index, part): (usize, &str)) -> Self {
        let pci_id = u16::from_str_radix(part.trim_start_matches("0x"), 16).ok();
        let mut model =
            pci_id.and_then(Model::find).unwrap_or_else(|| stop(&Error::UnknownPart(part.into())));
        let faults = values(simulator::INJECT);
        for fault in &faults {
            if let Fault::Fuse(count) = fault {
                let eus = &mut model.topology.eus_per_subslice;
                *eus = eus.saturating_sub(count.get()).max(1);
            }
        }
        Self {
            index,
            model,
            strict: var_os(simulator::STRICT).is_some(),
            check: var_os(simulator::CHECK).is_some(),
            stats_file: var_os(simulator::STATS_FILE).map(PathBuf::from),
            kernel_folder: var_os(simulator::KERNEL_FOLDER).map(PathBuf::from),
            trace_file: var_os(simulator::TRACE_FILE).map(PathBuf::from),
            no_exec: var_os(simulator::NO_EXEC).is_some(),
            clock_divide: values(simulator::CLOCK_DIVIDE).pop().unwrap_or(NonZeroU32::MIN),
            latency_percent: values(simulator::LATENCY_PERCENT).pop().unwrap_or(100),
            trusts_caching: var_os(simulator::TRUST_CACHING).is_some(),
            excuses: var_os(simulator::NO_EXCUSES).is_none(),
            seed: values(simulator::SEED).pop().unwrap_or(0),
            faults,
        }
    }

    pub fn generation(&self) -> Generation {
        self.model.chip.generation()
    }

    pub fn address_space_bytes(&self) -> u64 {
        let limit = |fault: &Fault| match fault {
            Fault::Space(mebibytes) => u64::from(mebibytes.get()) << 20,
            _ => u64::MAX,
        };
        self.faults.iter().map(limit).fold(1 << self.model.chip.facts().address_bits, u64::min)
    }

    pub fn node_is(&self, fault: NodeFault) -> bool {
        self.faults.contains(&Fault::Node(fault))
    }

    pub fn swizzles(&self) -> bool {
        self.model.chip.facts().may_swizzle && self.injects(Fault::Swizzle)
    }

    pub fn refuses(&self, feature: Feature) -> bool {
        self.faults.contains(&Fault::Refuse(feature))
    }

    /// The id that the kernel reports.
    pub fn pci_id(&self) -> u16 {
        if self.node_is(NodeFault::UnknownChip) { TIGER_LAKE } else { self.model.pci_id }
    }

    pub fn kernel_driver(&self) -> &'static str {
        if self.node_is(NodeFault::Xe) { "xe" } else { "i915" }
    }

    pub fn excuses_gen7(&self) -> bool {
        self.excuses && self.generation() < Generation::Gen8
    }

    /// Whether this fault is to happen. If so, it says that it does.
    pub fn injects(&self, fault: Fault) -> bool {
        let is_asked_for = self.faults.contains(&fault);
        if is_asked_for {
            notify(format_args!("injecting {fault}"));
        }
        is_asked_for
    }

    /// Whether to follow the CPU's caches, as well as the GPU's.
    pub fn checks_cpu_caches(&self) -> bool {
        self.strict && !self.model.chip.facts().has_llc && !self.trusts_caching
    }

    /// Checks a rule whose breach the simulator can run past, as hardware sometimes does.
    pub fn rule(&self, holds: bool, breach: impl FnOnce() -> String) -> Result<()> {
        if holds || !self.strict { Ok(()) } else { Err(Error::Rule(breach())) }
    }
}

/// What a variable lists, with commas between.
fn values<T: FromStr>(name: &'static str) -> Vec<T> {
    let list = var_os(name).unwrap_or_default().to_string_lossy().into_owned();
    let parse =
        |text: &str| text.parse().unwrap_or_else(|_| stop(&Error::Setting(name, text.into())));
    list.split_terminator(',').map(parse).collect()
}

/// Numbers an event for a [`Fault`], from 1.
pub fn count(counter: &AtomicU32) -> NonZeroU32 {
    NonZeroU32::MIN.saturating_add(counter.fetch_add(1, Relaxed))
}
