//! Tests that compile OpenCL C, and run the IR in the interpreter.

mod built_ins;
mod diagnostics;
mod float_modes;
mod lowering;
mod relaxed;

use crate::ir;
use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Job, Request, Source};

use super::{Notes, Options};

fn request(source: impl Into<Vec<u8>>, options: &str) -> Request {
    Request {
        simd: None,
        chip: Chip::Skl,
        job: Job::Build(Source::named("test.cl", source)),
        options: options.into(),
        directory: env!("CARGO_MANIFEST_DIR").into(),
    }
}

fn compile(request: &Request) -> ir::Module {
    let (options, mut notes) = (Options::of(request).unwrap(), Notes::default());
    let module = super::ir(request, &options, &mut notes)
        .unwrap_or_else(|error| panic!("{}{error}", notes.log));
    assert_eq!(notes.log, "");
    module
}
