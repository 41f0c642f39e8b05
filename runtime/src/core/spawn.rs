//! Starting threads and processes that the application does not notice.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, ptr, thread};

use cruller_gen::compiler::WHILE_LOCKED;
use cruller_gen::gem::above_standard_streams;
use memmap2::MmapOptions;

/// From Linux's `fcntl.h`: chooses the signal that O_ASYNC sends.
const F_SETSIG: c_int = 10;
/// The helper's descriptors: the standard streams, then this.
const LIFELINE: RawFd = 3;
/// Callbacks and native kernels run on our threads, and expect Linux's usual stack.
const THREAD_STACK_BYTES: usize = 8 << 20;
const GO_BETWEEN_STACK_BYTES: usize = 256 << 10;
const MAX_ERROR_OUTPUT_BYTES: usize = 16 << 10;

fn signal_set(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `fill` is `sigfillset` or `sigemptyset`, and zeros are a valid set.
    unsafe {
        fill(set.as_mut_ptr());
        set.assume_init()
    }
}

/// Whatever `start` creates inherits a mask that leaves the application's signals to its own
/// threads.
fn with_signals_blocked<T>(start: impl FnOnce() -> T) -> T {
    let (mut blocked, mut before) = (signal_set(libc::sigfillset), signal_set(libc::sigemptyset));
    // SAFETY: the sets are valid.
    unsafe {
        // A fault in a callback, or in a copy from the application's memory, is still its to
        // handle.
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&raw mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut before);
    }
    let started = start();
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut()) };
    started
}

pub fn thread(body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let builder = thread::Builder::new().name("cruller".into()).stack_size(THREAD_STACK_BYTES);
    with_signals_blocked(|| builder.spawn(body)).map(drop)
}

/// A process that is not the application's child, so it sends no SIGCHLD and `wait` never sees it.
/// It is killed when this is dropped, or when the application ends in any way or calls `exec`.
pub struct Helper {
    /// Its standard input and output. Writing to a socket, unlike a pipe, raises no SIGPIPE here.
    pub socket: UnixStream,
    /// Locked for as long as it is open here, as [`WHILE_LOCKED`] needs.
    error_output: File,
    /// When this end of a pipe closes, the kernel signals the owner of the other end.
    _lifeline: OwnedFd,
}

impl Helper {
    pub fn start(path: &Path) -> io::Result<Self> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        let (ours, theirs) = UnixStream::pair()?;
        let (reader, writer) = io::pipe()?;
        // SAFETY: the name is a string, and a new descriptor has no other owner.
        let errors = unsafe {
            OwnedFd::from_raw_fd(check(libc::memfd_create(c"cruller".as_ptr(), libc::MFD_CLOEXEC))?)
        };
        let [ours, theirs, reader, writer, errors] =
            [ours.into(), theirs.into(), reader.into(), writer.into(), errors]
                .map(above_standard_streams);
        let (ours, theirs, reader, writer, errors) = (ours?, theirs?, reader?, writer?, errors?);
        // SAFETY: the descriptor is open, and the command takes an integer.
        check(unsafe { libc::fcntl(errors.as_raw_fd(), libc::F_SETFL, libc::O_APPEND) })?;
        // SAFETY: the descriptor is open.
        check(unsafe { libc::lockf(errors.as_raw_fd(), libc::F_TLOCK, 0) })?;

        let process =
            spawn_orphan(&path, [&theirs, &theirs, &errors, &reader].map(AsRawFd::as_raw_fd))?;
        for (command, value) in
            [(libc::F_SETOWN, process), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
        {
            // SAFETY: the descriptor is open, and each command takes an integer.
            check(unsafe { libc::fcntl(reader.as_raw_fd(), command, value) })?;
        }
        Ok(Self { socket: ours.into(), error_output: errors.into(), _lifeline: writer })
    }

    pub fn clear_error_output(&self) -> io::Result<()> {
        self.error_output.set_len(0)
    }

    /// The start of what the process has written to its standard error.
    pub fn error_output(&self) -> String {
        let mut bytes = vec![0; MAX_ERROR_OUTPUT_BYTES];
        let length = self.error_output.read_at(&mut bytes, 0).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..length]).into_owned()
    }
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// The application's, but for the libraries that it preloads. They may hold another LLVM, or print
/// into the conversation.
fn environment() -> io::Result<Vec<CString>> {
    let kept = env::vars_os().filter(|(name, _)| name != "LD_PRELOAD");
    kept.map(|(name, value)| Ok(CString::new([name.as_bytes(), value.as_bytes()].join(&b'='))?))
        .collect()
}

/// What the go-between is to start, and how that went.
struct Errand<'a> {
    path: &'a CStr,
    environment: &'a [*mut c_char],
    actions: libc::posix_spawn_file_actions_t,
    attributes: libc::posix_spawnattr_t,
    process: libc::pid_t,
    error: c_int,
}

/// Starts a program with `descriptors` as its first four, and no others.
///
/// A child that calls `exec` always reports to its parent with SIGCHLD. So a go-between starts the
/// program and exits, leaving it to init. The go-between has no exit signal, which hides it from
/// `wait`, and like `vfork` it copies no memory and runs no fork handlers.
fn spawn_orphan(
    path: &CStr,
    descriptors: [RawFd; LIFELINE as usize + 1],
) -> io::Result<libc::pid_t> {
    extern "C" fn go_between(errand: *mut c_void) -> c_int {
        // SAFETY: the thread that owns the errand is suspended until this process exits.
        unsafe {
            let errand = &mut *errand.cast::<Errand>();
            let arguments = [errand.path.as_ptr(), WHILE_LOCKED.as_ptr(), ptr::null()]
                .map(<*const _>::cast_mut);
            errand.error = libc::posix_spawn(
                &raw mut errand.process,
                errand.path.as_ptr(),
                &raw const errand.actions,
                &raw const errand.attributes,
                arguments.as_ptr(),
                errand.environment.as_ptr(),
            );
        }
        0
    }

    let variables = environment()?;
    let pointers = variables.iter().map(|variable| variable.as_ptr().cast_mut());
    let environment = &Vec::from_iter(pointers.chain([ptr::null_mut()]));
    let mut stack = MmapOptions::new().len(GO_BETWEEN_STACK_BYTES).stack().map_anon()?;
    // SAFETY: zeros are valid for both structures, which are initialised before use and destroyed
    // after it. The stack and the errand outlive the go-between.
    let errand = unsafe {
        let (actions, attributes) = std::mem::zeroed();
        let mut errand =
            Errand { path, environment, actions, attributes, process: 0, error: libc::ECHILD };
        let (actions, attributes) = (&raw mut errand.actions, &raw mut errand.attributes);
        let mut failure =
            libc::posix_spawn_file_actions_init(actions) | libc::posix_spawnattr_init(attributes);
        for (target, source) in (0..).zip(descriptors) {
            failure |= libc::posix_spawn_file_actions_adddup2(actions, source, target);
        }
        failure |= libc::posix_spawn_file_actions_addclosefrom_np(actions, LIFELINE + 1);
        // In a session of its own, it gets no interrupt from the terminal that the application
        // survives.
        let flags = libc::POSIX_SPAWN_SETSIGMASK
            | libc::POSIX_SPAWN_SETSIGDEF
            | c_int::from(libc::POSIX_SPAWN_SETSID);
        failure |= libc::posix_spawnattr_setflags(attributes, flags as _)
            | libc::posix_spawnattr_setsigmask(attributes, &signal_set(libc::sigemptyset))
            | libc::posix_spawnattr_setsigdefault(attributes, &signal_set(libc::sigfillset));

        let outcome = with_signals_blocked(|| {
            if failure != 0 {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            let top = stack.as_mut_ptr_range().end.cast();
            let flags = libc::CLONE_VM | libc::CLONE_VFORK;
            let child = check(libc::clone(go_between, top, flags, (&raw mut errand).cast()))?;
            libc::waitpid(child, ptr::null_mut(), libc::__WCLONE);
            io::Result::Ok(())
        });
        libc::posix_spawn_file_actions_destroy(&raw mut errand.actions);
        libc::posix_spawnattr_destroy(&raw mut errand.attributes);
        outcome.map(|()| errand)?
    };
    if errand.error == 0 {
        Ok(errand.process)
    } else {
        Err(io::Error::from_raw_os_error(errand.error))
    }
}
