//! Our compute shaders, on Mesa's OpenGL and Vulkan drivers for every chip.

use std::process::Command;

use cruller_gen::chip::Chip::{self, *};

use super::{Case, Folders, Listing, Suite, Verdict};
use crate::error::{Context, Error};

pub const SUITE: Suite = Suite {
    name: "mesa",
    chips: &[Ivb, Byt, Hsw, Bdw, Chv, Skl, Kbl, Cfl, Bxt, Glk, Icl, Ehl],
    flags: "",
    long: false,
    gpus: 1,
    cases,
    judge,
    known: include_str!("../../known/mesa.ron"),
};

fn cases(_: &Suite, _: &Folders, _: Chip) -> Result<Listing, Error> {
    let program = crate::companion("mesa_run")?;
    let list = Command::new(&program).arg("--list").output().context("start", &program)?;
    let case = |api: &str, name: &str| Case {
        name: format!("{api}/{name}"),
        program: program.clone(),
        arguments: vec![api.into(), name.into()],
        environment: Vec::new(),
        folder: None,
    };
    let names = String::from_utf8_lossy(&list.stdout);
    let both = names.lines().flat_map(|name| ["gl", "vulkan"].map(|api| case(api, name)));
    Ok(Listing::Cases(both.collect()))
}

fn judge(output: &str, succeeded: bool) -> Verdict {
    match output.lines().last().and_then(|line| line.split_once(": ")) {
        Some((_, "passed")) if succeeded => Verdict::Pass,
        Some((_, "not offered")) if succeeded => Verdict::Skip,
        Some((_, symptom)) => Verdict::Fail(symptom.trim_start_matches("FAILED: ").into()),
        None => Verdict::Fail("no result".into()),
    }
}
