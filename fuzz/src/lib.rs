//! The fuzz targets. Each takes any bytes, and panics at a finding. `fuzz/run` gives them to libFuzzer.

mod application;
mod compiler;
mod mutation;

use std::path::{Component, Path};

use cruller_gen::chip::Chip;
use cruller_gen::compiler::files::{Observation, Survey};
use cruller_gen::compiler::{Job, Language, Reply, Source, receive, spirv};

pub use compiler::request;
pub use mutation::mutate_spirv;

/// The project's own kernels, of which the seeds are made.
pub const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../utests/kernels");

/// A program binary, whose checksum is put right.
pub fn binary(input: &[u8]) {
    const CHECKSUM_OFFSET: usize = 12;
    // Only LLVM reads SPIR, in a process that is allowed to crash.
    if Language::of(input) == Language::Spir {
        return;
    }
    let mut binary = input.to_vec();
    let rest = binary.get_mut(CHECKSUM_OFFSET..).and_then(<[u8]>::split_first_chunk_mut);
    if let Some((checksum, body)) = rest {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
    application::use_binary(&binary);
}

/// A reply, as it comes from the compiler or, once its checksum has passed, from the cache.
pub fn reply(input: &[u8]) {
    let Ok(reply) = receive::<Reply>(input) else { return };
    // The fuzzer is not to roam the disk.
    let stays_inside = |seen: &Observation| {
        let mut parts = Path::new(&seen.path).components();
        parts.all(|part| matches!(part, Component::CurDir | Component::Normal(_)))
    };
    let files = reply.basis.into_iter().flat_map(|basis| basis.files).filter(stays_inside);
    Survey::new(KERNELS).confirms(&Vec::from_iter(files));
    if let Ok(contents) = reply.outcome {
        binary(&contents.to_bytes());
    }
}

/// Build options, for a build and for a link.
pub fn options(input: &[u8]) {
    const SOURCE: &[u8] = b"kernel void k(global float *p) { *p = sqrt(p[1]) / 1.5 + p[2]; }";
    let link = Job::Link { objects: Vec::new(), describes_arguments: false };
    for job in [Job::Build(Source::unnamed(SOURCE)), link] {
        compiler::check(&request(Chip::Skl, job, input));
    }
}

/// A module of SPIR-V, which is specialised and then built all the way to machine code.
pub fn spirv(input: &[u8]) {
    let Ok(mut module) = spirv::Module::read(input) else { return };
    for (id, value) in [(0, &[32, 0, 0, 0][..]), (1, &[3]), (2, &[0xff; 8]), (40, &[0])] {
        _ = module.specialise(id, value);
    }
    // Nothing else reads the header's word for the module's generator.
    let chip = [Chip::Skl, Chip::Ivb, Chip::Chv, Chip::Icl][usize::from(input[8] % 4)];
    let source = Source { language: Language::SpirV, ..Source::unnamed(&module.to_bytes()) };
    compiler::check(&request(chip, Job::Build(source), b""));
}
