//! Telling a forked child from its parent.
//!
//! A child shares its parent's open render node and mapped GPU memory, but has a copy of the
//! driver's state and none of its threads. Using that copy would close the parent's GEM handles,
//! submit its batches a second time, or wait for ever on a lock that one of those threads held.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use once_cell::race::OnceBox;

static FORKS: AtomicU32 = AtomicU32::new(0);

/// A process, as distinct from its ancestors. Unlike a process id, it takes no system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    pub fn current() -> Self {
        extern "C" fn after_fork_in_child() {
            FORKS.fetch_add(1, Ordering::Relaxed);
        }

        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            // SAFETY: the handler only counts, and the driver is never unloaded.
            unsafe { libc::pthread_atfork(None, None, Some(after_fork_in_child)) };
        });
        Self(FORKS.load(Ordering::Relaxed))
    }
}

/// A value that each process makes for itself, leaving its ancestors' untouched. Every lock that a
/// forked child can reach belongs in one.
#[derive(Debug)]
pub struct PerProcess<T>(OnceBox<(Process, T, PerProcess<T>)>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    pub fn get_or(&self, make: impl Fn() -> T) -> &T {
        let current = Process::current();
        let (maker, value, descendants) =
            self.0.get_or_init(|| Box::new((current, make(), Self::new())));
        if *maker == current { value } else { descendants.get_or(make) }
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        self.get_or(T::default)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn a_child_gets_past_a_lock_that_was_held_at_the_fork() {
        let shared = PerProcess::<Mutex<u32>>::new();
        let mut held = shared.get().lock().unwrap();
        *held = 1;
        let mut status = -1;
        // SAFETY: the child only allocates, which glibc allows, and exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(shared.get().try_lock().map_or(2, |value| *value as i32)),
                child => libc::waitpid(child, &raw mut status, 0),
            };
        }
        assert_eq!(status, 0);
        assert!(shared.get().try_lock().is_err());
    }
}
