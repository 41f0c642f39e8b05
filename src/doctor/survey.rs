//! Finding the GPUs, and what keeps Cruller from them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::{env, fs};

use cruller_gen::chip::{Chip, Model};
use cruller_gen::gem::{Gpu, RENDER_MINORS, Unusable};
use cruller_gen::simulator;

use super::report::Report;
use crate::error::Error;
use crate::run::describe;

/// Where an integrated GPU lies, even if no driver has taken it.
const INTEGRATED: &str = "/sys/bus/pci/devices/0000:00:02.0";
const INTEL: u16 = 0x8086;
const DISPLAY_CLASS: u32 = 3;

pub struct Usable {
    pub node: u32,
    pub chip: Chip,
}

struct Card {
    vendor: u16,
    pci_id: u16,
    driver: Option<String>,
    node: Option<u32>,
}

/// The value in a file of `NAME=value` lines.
fn value<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}

/// The display adapter that a folder of sysfs describes, and its slot.
fn card(folder: &str, node: Option<u32>) -> Option<(String, Card)> {
    let text = fs::read_to_string(format!("{folder}/uevent")).ok()?;
    let class = u32::from_str_radix(value(&text, "PCI_CLASS")?, 16).ok()? >> 16;
    let (vendor, pci_id) = value(&text, "PCI_ID")?.split_once(':')?;
    let [vendor, pci_id] = [vendor, pci_id].map(|id| u16::from_str_radix(id, 16).ok());
    let driver = value(&text, "DRIVER").map(String::from);
    let card = Card { vendor: vendor?, pci_id: pci_id?, driver, node };
    (class == DISPLAY_CLASS).then_some((value(&text, "PCI_SLOT_NAME")?.into(), card))
}

pub fn describe_system(report: &mut Report) -> Result<(), Error> {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let (kernel, release) = (read("/proc/sys/kernel/osrelease"), read("/etc/os-release"));
    let system = value(&release, "PRETTY_NAME").unwrap_or("an unknown system").trim_matches('"');
    let version = env!("CARGO_PKG_VERSION");
    report.line(format_args!("Cruller {version} on {system}, Linux {}", kernel.trim()))?;
    if env::var_os(simulator::PCI_ID).is_some() {
        report.line(format_args!("The GPU is SIMULATED: this says nothing of real hardware."))?;
    }
    Ok(())
}

pub fn find_gpus(report: &mut Report) -> Result<Vec<Usable>, Error> {
    let with_nodes = RENDER_MINORS
        .filter_map(|node| card(&format!("/sys/class/drm/renderD{node}/device"), Some(node)));
    let cards: BTreeMap<_, _> = card(INTEGRATED, None).into_iter().chain(with_nodes).collect();
    let is_ours = |card: &Card| card.vendor == INTEL && Model::find(card.pci_id).is_some();
    let has_ours = cards.values().any(is_ours);

    report.line(format_args!("\nGPUs"))?;
    let mut usable = Vec::new();
    for (slot, card @ Card { vendor, pci_id, driver, .. }) in &cards {
        let name = Model::find(*pci_id).filter(|_| is_ours(card));
        let name = name.map_or(format!("PCI id {vendor:04x}:{pci_id:04x}"), describe);
        let driver = driver.as_deref().unwrap_or("none");
        report.line(format_args!("  {slot}: {name}; kernel driver {driver}"))?;
        if is_ours(card) {
            usable.extend(open(card, report)?);
        }
    }
    if has_ours {
        return Ok(usable);
    }
    match cards.values().find(|card| card.vendor == INTEL) {
        Some(Card { pci_id, .. }) => report.problem(
            format_args!("the Intel GPU {pci_id:#06x} is not a supported chip"),
            "Cruller drives Ivy Bridge to Jasper Lake, as `cruller devices` lists. Tiger Lake and \
             later, on i915 or xe, have Intel's own driver: intel-opencl-icd.",
        ),
        None => report.problem(
            format_args!("no Intel GPU was found"),
            "If the processor has one, enable it in the firmware's settings. A virtual machine \
             needs it passed through. `cruller run` works without one, on the simulator.",
        ),
    }?;
    Ok(usable)
}

fn open(card: &Card, report: &mut Report) -> Result<Option<Usable>, Error> {
    let (what, remedy) = match (card.driver.as_deref(), card.node.map(|it| (it, Gpu::open(it)))) {
        (_, Some((node, Ok(gpu)))) => {
            let Gpu { eus, subslices, address_space_bytes, .. } = gpu;
            let space = address_space_bytes >> 20;
            report.line(format_args!(
                "    {}: {eus} execution units in {subslices} subslices, {space} MiB of addresses",
                gpu.path.display()
            ))?;
            return Ok(Some(Usable { node, chip: gpu.model.chip }));
        }
        (Some(driver), _) if driver != "i915" => (
            format!("the {driver} driver has the GPU, and Cruller needs i915"),
            "Remove what gives it to that driver, such as xe.force_probe or vfio-pci.ids, from the \
             kernel's command line and from /etc/modprobe.d. Then restart.",
        ),
        (_, None) => (
            "the GPU has no render node".into(),
            "Load the kernel's driver with `modprobe i915`, and remove nomodeset or i915.modeset=0 \
             from the kernel's command line. `dmesg | grep i915` tells why it did not start.",
        ),
        (_, Some((node, Err(error)))) => {
            let remedy = match &error {
                Unusable::System(error) if error.kind() == ErrorKind::PermissionDenied => {
                    "Join the group that owns the node, as with `sudo adduser $USER render`, and \
                     log in again."
                }
                Unusable::System(error) if error.kind() == ErrorKind::NotFound => {
                    "A container needs the node passed in, as with `--device /dev/dri`."
                }
                Unusable::Kernel => "Cruller needs Linux 5.6 or later.",
                _ => "`dmesg | grep i915` may tell why.",
            };
            (format!("/dev/dri/renderD{node} is passed over, as {error}"), remedy)
        }
    };
    report.problem(format_args!("{what}"), remedy).map(|()| None)
}
