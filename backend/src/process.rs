//! `cruller-compiler`, the process that keeps LLVM out of applications.

mod crash;
mod watchdog;

use std::any::Any;
use std::ffi::{CStr, OsString, c_char};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;
use std::sync::{LazyLock, OnceLock};
use std::{env, fs, panic, thread};

use cruller_gen::chip::Chip;
use cruller_gen::compiler::{self, Basis, Identity, Job, Refusal, Reply, Request, Source};
use cruller_gen::program::binary::{Binary, Contents};

use crate::frontend::{self, Notes, Options, Output};
pub(crate) use crash::stop;
use watchdog::{Limits, Watchdog};

const USAGE: &str = "usage: cruller-compiler [--print-ir|--print-llvm FILE [BUILD_OPTIONS]]
       cruller-compiler --time-stages CHIP COUNT FILE
Without arguments, it serves the driver's requests on standard input and output.";

/// Clang recurses as deep as the source nests. Only the pages that it touches cost anything.
const STACK_BYTES: usize = 256 << 20;

/// Where replies go.
static OUTPUT: OnceLock<File> = OnceLock::new();

/// Where [`Identity::of`] looks for the paths of LLVM's libraries.
#[used]
#[unsafe(link_section = ".cruller.libraries")]
static LIBRARIES: [u8; env!("LLVM_LIBRARIES").len()] =
    *env!("LLVM_LIBRARIES").as_bytes().first_chunk().unwrap();

static IDENTITY: LazyLock<Option<Identity>> =
    LazyLock::new(|| Identity::of("/proc/self/exe".as_ref()));

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Options(#[from] frontend::InvalidOptions),
    #[error(transparent)]
    Frontend(#[from] frontend::Error),
    #[error(transparent)]
    Backend(#[from] crate::KernelError),
}

fn failure(mut log: String, refusal: Refusal, error: &dyn std::fmt::Display) -> Reply {
    log += &format!("error: {error}\n");
    Reply::refusal(log, refusal)
}

fn make(request: &Request, notes: &mut Notes) -> Result<Binary, Error> {
    let (chip, options) = (request.chip, Options::of(request)?);
    let contents = match frontend::run(request, &options, notes)? {
        Output::Program(module) => {
            Contents::Executable(crate::generate(module, chip, request.simd)?)
        }
        Output::Object(bitcode) => Contents::Object(bitcode),
        Output::Library(bitcode) => Contents::Library(bitcode),
    };
    notes.laps.end("back end");
    let inherited = matches!(request.job, Job::Link { describes_arguments: true, .. });
    Ok(Binary { chip, describes_arguments: options.describes_arguments || inherited, contents })
}

pub fn build(request: &Request) -> Reply {
    let mut notes = Notes::default();
    let outcome = make(request, &mut notes);
    let Notes { log, files, is_unrepeatable, .. } = notes;
    match outcome {
        Ok(binary) => {
            let compiler = IDENTITY.filter(|_| !is_unrepeatable);
            let basis = compiler.map(|compiler| Basis { compiler, files });
            Reply { log, outcome: Ok(binary), basis }
        }
        Err(Error::Frontend(frontend::Error::Diagnosed)) => {
            Reply::refusal(log, Refusal::BuildFailed)
        }
        Err(error @ Error::Options(_)) => failure(log, Refusal::InvalidOptions, &error),
        Err(error) => failure(log, Refusal::BuildFailed, &error),
    }
}

fn internal_error(message: &str) -> Reply {
    failure(
        String::new(),
        Refusal::BuildFailed,
        &format_args!("internal compiler error: {message}"),
    )
}

/// LLVM ends the process when this returns.
extern "C" fn report_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reply = internal_error(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
    // If nobody is listening, there is nobody to tell.
    _ = OUTPUT.get().map(|output| compiler::send(output, &reply));
}

/// Runs `job` with a deep stack. A panic gives its message.
pub fn guarded<T: Send>(job: impl FnOnce() -> T + Send) -> io::Result<Result<T, String>> {
    let outcome = thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, job)
            .map(|thread| thread.join())
    })?;
    Ok(outcome.map_err(message_of))
}

fn message_of(panic: Box<dyn Any + Send>) -> String {
    match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().copied().unwrap_or("panic").to_owned(),
    }
}

/// The process outlives its builds, and must be no burden to the application or the machine.
fn keep_out_of_the_way() -> io::Result<()> {
    // If memory runs out, the kernel is to pick this process. A sandbox may forbid saying so.
    _ = fs::write("/proc/self/oom_score_adj", "1000");
    // `#pragma clang module build` would write a temporary file, and none can be made in a device.
    // SAFETY: there is no other thread yet.
    unsafe { env::set_var("TMPDIR", "/dev/null") };
    // Or the application's directory could not be unmounted. Each request names its own.
    env::set_current_dir("/")
}

fn serve(ends_with_lock: bool) -> io::Result<()> {
    keep_out_of_the_way()?;
    // Move the conversation aside, out of reach of what LLVM prints and of `#include "/dev/stdin"`.
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let output = OUTPUT.get_or_init(|| output);
    let nothing = File::open("/dev/null")?;
    // SAFETY: the descriptors are open, and nothing else uses the two that are replaced.
    unsafe {
        libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO);
        libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
    }
    frontend::on_fatal_error(report_fatal_error);
    // Now, while the libraries on the disk are those that were loaded.
    LazyLock::force(&IDENTITY);
    if ends_with_lock {
        watchdog::end_with_lock()?;
    }
    let watchdog = Watchdog::start(Limits::from_environment().map_err(io::Error::other)?, output)?;
    // One thread serves every request, so that its stack's pages are faulted in once.
    guarded(|| answer_requests(&input, output, &watchdog))?.map_err(io::Error::other)?
}

fn answer_requests(input: &File, output: &File, watchdog: &Watchdog) -> io::Result<()> {
    crash::explain_signals(STACK_BYTES)?;
    loop {
        let request = match compiler::receive(input) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            request => request?,
        };
        let reply = watchdog.watch(|| panic::catch_unwind(|| build(&request)));
        compiler::send(output, &reply.unwrap_or_else(|panic| internal_error(&message_of(panic))))?;
    }
}

fn request_to_build(chip: Chip, file: &OsString, options: &[OsString]) -> io::Result<Request> {
    Ok(Request {
        chip,
        simd: None,
        job: Job::Build(Source::of_file(file.to_string_lossy(), fs::read(file)?)),
        options: options.join(" ".as_ref()).as_bytes().to_vec(),
        directory: env::current_dir()?.into(),
    })
}

/// Prints the seconds of each stage of `count` builds, after one that warms the process.
fn time_stages(chip: &OsString, count: &OsString, file: &OsString) -> io::Result<()> {
    let chip = chip.to_string_lossy().parse::<Chip>().map_err(|_| io::Error::other(USAGE))?;
    let count: u64 = count.to_string_lossy().parse().map_err(|_| io::Error::other(USAGE))?;
    let request = request_to_build(chip, file, &[])?;
    let build_all = || {
        let mut text = String::new();
        for turn in 0..=count {
            let mut notes = Notes::default();
            make(&request, &mut notes).map_err(|error| format!("{}{error}", notes.log))?;
            for (stage, time) in notes.laps.ended.iter().filter(|_| turn > 0) {
                text += &format!("{stage}: {}\n", time.as_secs_f64());
            }
        }
        Ok(text)
    };
    let text = guarded(build_all)?.and_then(|outcome| outcome).map_err(io::Error::other)?;
    io::Write::write_all(&mut io::stdout(), text.as_bytes())
}

type Printer = fn(&Request, &Options, &mut Notes) -> Result<String, frontend::Error>;

fn print(printer: Printer, file: &OsString, options: &[OsString]) -> io::Result<()> {
    // The front end differs only for Gen7.
    let request = request_to_build(Chip::Skl, file, options)?;
    let (options, mut notes) = (Options::of(&request).map_err(io::Error::other)?, Notes::default());
    let text = guarded(|| printer(&request, &options, &mut notes))?;
    eprint!("{}", notes.log);
    io::Write::write_all(
        &mut io::stdout(),
        text.map_err(io::Error::other)?.map_err(io::Error::other)?.as_bytes(),
    )
}

pub fn main() -> ExitCode {
    let outcome = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => serve(false),
        [flag] if flag.as_bytes() == compiler::WHILE_LOCKED.to_bytes() => serve(true),
        [flag, file, options @ ..] if flag == "--print-ir" => {
            let printer: Printer =
                |request, options, notes| Ok(frontend::ir(request, options, notes)?.to_string());
            print(printer, file, options)
        }
        [flag, file, options @ ..] if flag == "--print-llvm" => {
            print(frontend::llvm_assembly, file, options)
        }
        [flag, chip, count, file] if flag == "--time-stages" => time_stages(chip, count, file),
        _ => Err(io::Error::other(USAGE)),
    };
    outcome
        .inspect_err(|error| eprintln!("cruller-compiler: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
