//! `cruller compile`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cruller_gen::chip::Model;
use cruller_gen::compiler::{self, Job, Refusal, Reply, Request, Source};

use crate::error::{Context, Error};
use crate::{companion, devices};

#[derive(clap::Args)]
pub struct Options {
    /// The chip to compile for, given by name or PCI id (see `cruller devices`)
    #[arg(long, value_name = "CHIP", value_parser = devices::parse)]
    device: Model,
    /// The OpenCL C source, or a module of SPIR-V or SPIR
    file: PathBuf,
    /// Build options, as clBuildProgram takes them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<OsString>,
    /// Use this SIMD width, unless a kernel's required work-group size needs 16
    #[arg(long, value_name = "LANES", value_parser = PossibleValuesParser::new(["8", "16"]).try_map(|it| it.parse::<u8>()))]
    simd: Option<u8>,
    /// Write a binary that clCreateProgramWithBinary accepts
    #[arg(short = 'o', value_name = "BINARY")]
    output: Option<PathBuf>,
    /// Print each kernel's assembly
    #[arg(long)]
    asm: bool,
    /// Write each kernel's bare machine code to DIR/NAME.isa
    #[arg(long, value_name = "DIR")]
    isa_dir: Option<PathBuf>,
}

pub fn compile(options: &Options) -> Result<(), Error> {
    let file = &options.file;
    let text = fs::read(file).context("read", file)?;
    let reply = ask_compiler(&Request {
        chip: options.device.chip,
        simd: options.simd,
        job: Job::Build(Source::of_file(file.to_string_lossy(), text)),
        options: options.options.as_deref().unwrap_or_default().as_bytes().to_vec(),
        directory: env::current_dir().context("find", "the current directory")?.into(),
    })?;
    if !reply.log.is_empty() {
        eprintln!("{}", reply.log.trim_end());
    }
    let binary = reply.outcome.map_err(|refusal| match refusal {
        Refusal::InvalidOptions => Error::InvalidOptions,
        Refusal::BuildFailed => Error::BuildFailed(file.clone()),
    })?;
    let program = binary.executable().expect("a build gives an executable");

    if let Some(path) = &options.output {
        write_output(path, &binary.to_bytes(), file)?;
    }
    if let Some(folder) = &options.isa_dir {
        fs::create_dir_all(folder).context("make", folder)?;
        for kernel in &program.kernels {
            let path = folder.join(format!("{}.isa", kernel.signature.name));
            write_output(&path, &kernel.code, file)?;
        }
    }
    for kernel in &program.kernels {
        let text =
            if options.asm { kernel.assembly(program.chip)? } else { kernel.summary() + "\n" };
        io::stdout().write_all(text.as_bytes()).map_err(Error::Output)?;
    }
    Ok(())
}

pub fn ask_compiler(request: &Request) -> Result<Reply, Error> {
    let path = companion::beside(compiler::EXECUTABLE)?;
    let mut child = Command::new(&path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("run", &path)?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
    let reply = compiler::send(input, request).and_then(|()| compiler::receive(output));
    let status = child.wait().context("wait for", &path)?;
    reply.map_err(|_| Error::CompilerStopped(status))
}

fn write_output(path: &Path, bytes: &[u8], source: &Path) -> Result<(), Error> {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    if identity(path).is_some_and(|output| Some(output) == identity(source)) {
        return Err(Error::OutputIsSource(path.to_owned()));
    }
    fs::write(path, bytes).context("write", path)
}
