//! The last words of a compiler that cannot answer. The driver puts them in the build log.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{io, mem, ptr};

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGABRT, "the compiler crashed with SIGABRT"),
    (libc::SIGBUS, "the compiler crashed with SIGBUS"),
    (libc::SIGFPE, "the compiler crashed with SIGFPE"),
    (libc::SIGILL, "the compiler crashed with SIGILL"),
    (libc::SIGSEGV, "the compiler crashed with SIGSEGV"),
    (libc::SIGTRAP, "the compiler crashed with SIGTRAP"),
];
const TOO_DEEP: &str = "the program nests too deeply, and passes the limit of the compiler's stack";

const HANDLER_STACK_BYTES: usize = 64 << 10;
/// How far from the stack's reckoned end an overflow may fault.
const MARGIN_BYTES: usize = 1 << 20;

static STACK_END: OnceLock<usize> = OnceLock::new();

/// Ends the process, whatever its other threads are doing. A signal handler may call it.
pub fn stop(reason: &str) -> ! {
    // SAFETY: each pointer has its length.
    unsafe {
        for part in ["error: ", reason, "\n"] {
            libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
        }
        libc::_exit(libc::EXIT_FAILURE)
    }
}

extern "C" fn explain(signal: c_int, details: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the details are plain data, and a fault's hold its address.
    let address = unsafe { details.si_addr() }.addr();
    let is_near = |end: &usize| end.abs_diff(address) < MARGIN_BYTES;
    if signal == libc::SIGSEGV && STACK_END.get().is_some_and(is_near) {
        stop(TOO_DEEP);
    }
    if let Some((_, reason)) = CRASHES.iter().find(|crash| crash.0 == signal) {
        stop(reason);
    }
}

/// Has each crash named. The calling thread has just begun, with a stack of `stack_bytes`.
pub fn explain_signals(stack_bytes: usize) -> io::Result<()> {
    let check = |result| if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    let room = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: room.cast(), ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
    STACK_END.get_or_init(|| (&raw const stack).addr() - stack_bytes);
    // SAFETY: the handler's stack is never freed, zeros are a valid action, and the handler takes
    // what SA_SIGINFO passes.
    unsafe {
        check(libc::sigaltstack(&raw const stack, ptr::null_mut()))?;
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = (explain as *const ()).addr();
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        CRASHES.iter().try_for_each(|&(signal, _)| {
            check(libc::sigaction(signal, &raw const action, ptr::null_mut()))
        })
    }
}
