//! Telling a forked child from its parent.
//!
//! A child shares its parent's open render node and mapped GPU memory, but has a copy of the
//! driver's state and none of its threads. Using that copy would close the parent's GEM handles,
//! submit its batches a second time, or wait for ever on a lock that one of those threads held.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use once_cell::race::OnceBox;

/// A function that runs in the child of each fork, at least once.
pub struct ChildHandler {
    handler: extern "C" fn(),
    is_registered: AtomicBool,
}

impl ChildHandler {
    pub const fn new(handler: extern "C" fn()) -> Self {
        Self { handler, is_registered: AtomicBool::new(false) }
    }

    /// Threads that race here each register it. With `Once`, a child that was forked meanwhile
    /// would wait for ever.
    pub fn register(&self) {
        if !self.is_registered.load(Ordering::Acquire) {
            // SAFETY: the handler is a safe function, and the driver is never unloaded.
            let error = unsafe { libc::pthread_atfork(None, None, Some(self.handler)) };
            self.is_registered.fetch_or(error == 0, Ordering::Release);
        }
    }
}

/// A process, as distinct from its ancestors, one of which may have had the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u64);

impl Process {
    /// Only a process's first use takes system calls. A fork handler would not serve: it misses
    /// `_Fork`, and any fork that had begun when it was registered.
    pub fn current() -> Self {
        #[repr(align(4096))]
        struct Page(AtomicU64);
        /// Linux gives a child zeros in its place.
        static CURRENT: Page = Page(AtomicU64::new(0));
        static ISSUED: AtomicU64 = AtomicU64::new(0);

        let known = CURRENT.0.load(Ordering::Acquire);
        if known != 0 {
            return Self(known);
        }
        let (id, page) = (u64::from(std::process::id()), (&raw const CURRENT).cast_mut().cast());
        // SAFETY: the page holds nothing else, and zero is a valid value.
        if unsafe { libc::madvise(page, size_of::<Page>(), libc::MADV_WIPEONFORK) } != 0 {
            return Self(id);
        }
        let new = (ISSUED.fetch_add(1, Ordering::Relaxed) + 1) << 32 | id;
        let raced = CURRENT.0.compare_exchange(0, new, Ordering::AcqRel, Ordering::Acquire);
        Self(raced.err().unwrap_or(new))
    }
}

/// A value that is made at its first use. Threads that race each make it, and one is kept. With
/// `LazyLock`, a child that was forked meanwhile would wait for ever.
pub struct Lazy<T> {
    value: OnceBox<T>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    pub const fn new(make: fn() -> T) -> Self {
        Self { value: OnceBox::new(), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| Box::new((self.make)()))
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
