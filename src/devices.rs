//! `cruller devices`, and the names by which other commands are given a chip.

use std::io::{self, Write};

use cruller_gen::chip::{Chip, Model};

use crate::error::Error;

#[derive(Debug, thiserror::Error)]
#[error("no chip has this name or PCI id; `cruller devices` lists them")]
pub struct UnknownChip;

/// Reads a chip's short name, or a PCI id in hexadecimal.
pub fn parse(text: &str) -> Result<Model, UnknownChip> {
    let text = text.to_ascii_lowercase();
    let by_id = || Model::find(u16::from_str_radix(text.trim_start_matches("0x"), 16).ok()?);
    text.parse().ok().map(Chip::default_model).or_else(by_id).ok_or(UnknownChip)
}

pub fn list() -> Result<(), Error> {
    let mut text = String::from("CHIP  PCI ID  FAMILY            EUS  NAME\n");
    for model in Model::all() {
        let Model { chip, pci_id, gt, name, topology } = model;
        let family = format!("{} GT{gt}", chip.facts().code_name);
        let note = if model == chip.default_model() { " (default)" } else { "" };
        let eus = topology.eus();
        text += &format!("{chip:<5} {pci_id:#06x}  {family:<17} {eus:>3}  {name}{note}\n");
    }
    io::stdout().write_all(text.as_bytes()).map_err(Error::Output)
}
