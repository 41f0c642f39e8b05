//! Makes the first inputs of the targets `binary` and `reply`, from the unit tests' kernels.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use cruller_backend::process;
use cruller_fuzz::{KERNELS, request};
use cruller_gen::compiler::{Job, Reply, Source, send};
use cruller_gen::program::binary::{Binary, Contents};
use cruller_gen::program::{Kernel, Program};

/// Machine code and constants are not parsed, and more of them would draw most mutations.
const KEPT_BYTES: usize = 64;

/// A number takes as few bytes as hold it, and mutation seldom lengthens one. Each bit of `choice`
/// gives one of them all five.
fn with_long_numbers(mut kernel: Kernel, choice: usize) -> Kernel {
    let Kernel { local_bytes, scratch_bytes, spilled_bytes, private_bytes, signature, .. } =
        &mut kernel;
    let required = signature.required_local_size.iter_mut().flatten();
    let numbers = [scratch_bytes, spilled_bytes, private_bytes, local_bytes].into_iter();
    for (bit, number) in numbers.chain(required).enumerate() {
        *number |= u32::from(choice >> bit & 1 != 0) << 28;
    }
    kernel
}

/// Two binaries for each kernel.
fn split(binary: &Binary) -> Vec<Binary> {
    let Some(program) = binary.executable() else { return Vec::new() };
    let mut data = program.data.clone();
    data.bytes.truncate(KEPT_BYTES);
    data.pointers.retain(|&offset| offset as usize + 8 <= KEPT_BYTES);
    let alone = |kernel| {
        let mut kernels: Vec<Kernel> = vec![kernel];
        kernels[0].code.truncate(KEPT_BYTES);
        let program = Program { chip: program.chip, kernels, data: data.clone() };
        Binary {
            chip: binary.chip,
            describes_arguments: true,
            contents: Contents::Executable(program),
        }
    };
    let both = |it: &Kernel| [it.clone(), with_long_numbers(it.clone(), it.code.len() / 16)];
    program.kernels.iter().flat_map(both).map(alone).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let [target, chip, folder] = &Vec::from_iter(env::args().skip(1))[..] else {
        return Err("usage: seeds binary|reply CHIP FOLDER".into());
    };
    let (chip, mut seeds) = (chip.parse()?, Vec::new());
    let optional = fs::read_dir(Path::new(KERNELS).join("optional"))?;
    for entry in fs::read_dir(KERNELS)?.chain(optional) {
        let path = entry?.path();
        if path.extension() != Some("cl".as_ref()) {
            continue;
        }
        // Including it puts a file among what the reply depends on.
        let text = format!("#include {:?}", path.strip_prefix(KERNELS)?);
        let request = request(chip, Job::Build(Source::unnamed(text.as_bytes())), b"-cl-std=CL3.0");
        let reply = process::guarded(|| process::build(&request))??;
        // A file that needs its case's macros gives a refusal, which is a seed too.
        let outcomes = match &reply.outcome {
            Ok(binary) => split(binary).into_iter().map(Ok).collect(),
            Err(refusal) => vec![Err(*refusal)],
        };
        for outcome in outcomes {
            match (&target[..], outcome) {
                ("reply", outcome) => {
                    send(seeds.push_mut(Vec::new()), &Reply { outcome, ..reply.clone() })?
                }
                (_, outcome) => seeds.extend(outcome.map(|binary| binary.to_bytes())),
            }
        }
    }
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(Path::new(folder).join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}
