//! Ends the process if a job takes too much time or memory, or if nobody is left to answer.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::os::fd::AsRawFd;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, io, thread};

use super::stop;

const SECONDS: &str = "CRULLER_BUILD_SECONDS";
const MEBIBYTES: &str = "CRULLER_BUILD_MIB";
const DEFAULT_SECONDS: u32 = 600;
const DEFAULT_MEBIBYTES: u32 = 4096;

/// A job can touch about 100 MiB of new memory in this time.
const TICK: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
#[error("{0} is {1:?}, and must be a whole number above 0")]
pub struct BadLimit(&'static str, String);

#[derive(Clone, Copy)]
pub struct Limits {
    seconds: u32,
    mebibytes: u32,
}

impl Limits {
    pub fn from_environment() -> Result<Self, BadLimit> {
        let read =
            |name, default| match env::var_os(name).unwrap_or_default().to_string_lossy().trim() {
                "" => Ok(default),
                text => text.parse().map(NonZeroU32::get).map_err(|_| BadLimit(name, text.into())),
            };
        Ok(Self {
            seconds: read(SECONDS, DEFAULT_SECONDS)?,
            mebibytes: read(MEBIBYTES, DEFAULT_MEBIBYTES)?,
        })
    }

    fn enforce(self, elapsed: Duration) {
        let Self { seconds, mebibytes } = self;
        if elapsed.as_secs() >= seconds.into() {
            stop(&format!("the build passed its time limit of {seconds} s, which {SECONDS} sets"));
        }
        if resident_kibibytes().is_some_and(|used| used >> 10 >= mebibytes.into()) {
            stop(&format!(
                "the build passed its memory limit of {mebibytes} MiB, which {MEBIBYTES} sets"
            ));
        }
    }
}

/// The peak that `getrusage` gives will not do, since it starts at the application's.
fn resident_kibibytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

fn has_no_reader(output: &File) -> bool {
    let mut request = libc::pollfd { fd: output.as_raw_fd(), events: 0, revents: 0 };
    // SAFETY: there is one request. Asking for no event leaves errors and hang-ups.
    unsafe { libc::poll(&raw mut request, 1, 0) > 0 }
}

/// Its thread is told when each job starts and ends, and sleeps between jobs.
pub struct Watchdog(Sender<()>);

impl Watchdog {
    pub fn start(limits: Limits, output: &'static File) -> io::Result<Self> {
        let (sender, changes) = mpsc::channel();
        thread::Builder::new().spawn(move || patrol(&changes, limits, output))?;
        Ok(Self(sender))
    }

    pub fn watch<T>(&self, job: impl FnOnce() -> T) -> T {
        let tell = || self.0.send(()).expect("the thread lives as long as the sender");
        tell();
        let outcome = job();
        tell();
        outcome
    }
}

fn patrol(changes: &Receiver<()>, limits: Limits, output: &File) {
    while changes.recv().is_ok() {
        // Adding up ticks leaves out the time for which the process was frozen.
        let mut elapsed = Duration::ZERO;
        while changes.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            elapsed += TICK;
            limits.enforce(elapsed);
            if has_no_reader(output) {
                stop("the build was abandoned");
            }
        }
    }
}

/// Keeps the promise of [`cruller_gen::compiler::WHILE_LOCKED`].
pub fn end_with_lock() -> io::Result<()> {
    let wait = || {
        // SAFETY: the call takes only integers.
        if unsafe { libc::lockf(libc::STDERR_FILENO, libc::F_LOCK, 0) } == 0 {
            stop("the application has ended");
        }
    };
    thread::Builder::new().spawn(wait).map(drop)
}
