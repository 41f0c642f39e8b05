//! Talking to `cruller-compiler`, which is started at the first cache miss and kept for later ones.

use std::ffi::{CStr, OsStr};
use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
use std::io::{self, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{env, mem, ptr};

use cruller_gen::chip::Chip;
use cruller_gen::compiler::{self, Identity, Job, Language, Refusal, Reply, Request};
use cruller_gen::fork::{ChildHandler, Lazy, PerProcess, Process};

use super::spawn::Helper;
use super::{cache, diagnostics};

/// The compiler lies beside this library.
pub static PATH: Lazy<PathBuf> =
    Lazy::new(|| library_path().unwrap_or_default().with_file_name(compiler::EXECUTABLE));

/// A compiler with nothing to do. Builds that run at the same time each have one of their own.
/// There is no lock, which a fork could leave held.
static IDLE: AtomicPtr<(Process, Helper)> = AtomicPtr::new(ptr::null_mut());

fn replace_idle(helper: Option<Helper>) -> Option<Helper> {
    let new = helper
        .map_or(ptr::null_mut(), |helper| Box::into_raw(Box::new((Process::current(), helper))));
    let old = IDLE.swap(new, Ordering::AcqRel);
    // SAFETY: only boxes are stored, and the swap gave this one to us alone.
    let (owner, helper) = (!old.is_null()).then(|| *unsafe { Box::from_raw(old) })?;
    // After a fork that ran no handler, parent and child would read each other's replies.
    (owner == Process::current()).then_some(helper)
}

fn identity() -> Option<Identity> {
    static IDENTITY: PerProcess<Option<Identity>> = PerProcess::new();
    *IDENTITY.get_or(|| Identity::of(&PATH))
}

fn start() -> io::Result<Helper> {
    /// The compiler stays the parent's, and ends with it.
    extern "C" fn after_fork_in_child() {
        unload();
    }

    static HANDLER: ChildHandler = ChildHandler::new(after_fork_in_child);
    HANDLER.register();
    Helper::start(&PATH)
}

fn library_path() -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`. On success its name is the loader's string for this
    // library.
    let name = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr((&raw const IDLE).cast(), &raw mut found) != 0;
        is_found.then(|| CStr::from_ptr(found.dli_fname))?
    };
    // A library that lies in memory has no path but the link that it was opened by.
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    path.canonicalize().or_else(|_| std::path::absolute(path)).ok()
}

/// A number that changes with the compiler's build, with LLVM's if that has not moved, and with
/// the width that the user asks for.
pub fn fingerprint() -> u32 {
    let identity = identity().or_else(|| Identity::of_files([PATH.as_path()]));
    let width = diagnostics::simd_width().ok().flatten().unwrap_or(0);
    identity.map_or(0, |Identity([a, b, c, d, ..])| u32::from_le_bytes([a, b, c, d]))
        ^ u32::from(width)
}

pub fn unload() {
    replace_idle(None);
}

pub fn run(chip: Chip, job: Job, options: &[u8]) -> Reply {
    let directory = env::current_dir().unwrap_or_default().into();
    let reply = match diagnostics::simd_width() {
        Ok(simd) => {
            let request = Request { chip, job, simd, options: options.to_vec(), directory };
            cache::reply(identity(), &request, || ask(&request))
        }
        Err(mistake) => Reply::refusal(format!("error: {mistake}\n"), Refusal::BuildFailed),
    };
    diagnostics::show_log(&reply.log);
    reply
}

/// Any trouble with the compiler itself is a failed build, with the reason in the log.
fn ask(request: &Request) -> Reply {
    let kept = replace_idle(None).map(|helper| (exchange(&helper, request), helper));
    // These errors mean that it ended without reading the request, which is then not to blame.
    let was_gone = |error: &io::Error| matches!(error.kind(), BrokenPipe | ConnectionReset);
    let attempt = match kept {
        Some(attempt) if !attempt.0.as_ref().is_err_and(was_gone) => Ok(attempt),
        _ => start().map(|helper| (exchange(&helper, request), helper)),
    };
    let log = match attempt {
        Ok((Ok(reply), helper)) => {
            replace_idle(Some(helper));
            return reply;
        }
        Ok((Err(error), helper)) => {
            let note = match &request.job {
                Job::Build(source) | Job::Compile(source) if source.language == Language::Spir => {
                    "note: the SPIR bitcode may be damaged\n"
                }
                _ => "",
            };
            let output = helper.error_output();
            let has_ended = was_gone(&error) || error.kind() == UnexpectedEof;
            let reason = match (has_ended, output.is_empty()) {
                // It explains every end that it can see coming.
                (true, true) => ": it was killed, perhaps for lack of memory".into(),
                (true, false) => String::new(),
                (false, _) => format!(": {error}"),
            };
            format!("{output}error: the compiler stopped without an answer{reason}\n{note}")
        }
        Err(error) => format!("error: cannot start {}: {error}\n", PATH.display()),
    };
    Reply::refusal(log, Refusal::BuildFailed)
}

fn exchange(helper: &Helper, request: &Request) -> io::Result<Reply> {
    helper.clear_error_output()?;
    compiler::send(BufWriter::new(&helper.socket), request)?;
    compiler::receive(&helper.socket)
}
