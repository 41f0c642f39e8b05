//! Runs compute shaders with known answers through OpenGL or Vulkan, on an Intel GPU.

mod cases;
mod gl;
mod job;
mod vulkan;

use std::process::ExitCode;

use cases::{CASES, Case, Want};
use job::{Api, ITEMS, Result};

const USAGE: &str = "usage: mesa_run --list | (gl | vulkan) [--draw | CASE...]";

fn check(case: &Case, output: &[u32]) -> Result<()> {
    for item in 0..ITEMS {
        let mut column = output[item..].iter().step_by(ITEMS).copied();
        let mut word = || column.next().expect("every answer fits the buffer");
        for (index, want) in (case.answer)(item).into_iter().enumerate() {
            let (found, wanted, error) = match want {
                Want::Word(value) => (word().into(), value.into(), 0.0),
                Want::Float(value, error) => (f32::from_bits(word()).into(), value, error),
                Want::Double(value, error) => {
                    (f64::from_bits(u64::from(word()) | u64::from(word()) << 32), value, error)
                }
            };
            if found.is_nan() || (found - wanted).abs() > error * wanted.abs().max(1.0) {
                return Err(
                    format!("result {index} of item {item} is {found}, not {wanted}").into()
                );
            }
        }
        if column.any(|word| word != 0) {
            return Err(format!("item {item} wrote beyond its results").into());
        }
    }
    Ok(())
}

/// Returns whether no case failed.
fn run(arguments: &[&str]) -> Result<bool> {
    let (api, names): (Box<dyn Api>, _) = match arguments {
        ["--list"] => {
            CASES.iter().for_each(|case| println!("{}", case.name));
            return Ok(true);
        }
        ["gl", names @ ..] => (Box::new(gl::Gl::open()?), names),
        ["vulkan", names @ ..] => (Box::new(vulkan::Vulkan::open()?), names),
        _ => return Err(USAGE.into()),
    };
    let device = api.device();
    println!("device: {device}");
    if !device.contains("Intel") {
        return Err("Mesa has found no Intel GPU".into());
    }
    let find = |name: &&str| {
        CASES.iter().find(|case| case.name == *name).ok_or(format!("there is no case {name}"))
    };
    let cases = match names {
        ["--draw"] => return api.draw().map(|()| true),
        [] => CASES.iter().collect(),
        _ => names.iter().map(find).collect::<std::result::Result<Vec<_>, _>>()?,
    };
    let mut none_failed = true;
    for case in cases {
        if case.job.needs.is_some_and(|feature| !api.offers(feature)) {
            println!("{}: not offered", case.name);
        } else if let Err(error) = api.run(&case.job).and_then(|output| check(case, &output)) {
            println!("{}: FAILED: {error}", case.name);
            none_failed = false;
        } else {
            println!("{}: passed", case.name);
        }
    }
    Ok(none_failed)
}

pub fn main() -> ExitCode {
    // SAFETY: there is no other thread yet.
    unsafe {
        // Iris fills a compressed texture by drawing.
        std::env::set_var("INTEL_DEBUG", "noccs");
        std::env::set_var("VK_LOADER_DRIVERS_SELECT", "intel*");
    }
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("mesa_run: {error}");
            ExitCode::from(2)
        }
    }
}
