//! The OpenCL installable client driver.
//!
//! `api` checks what the application passes, `core` acts on it, and `device` says what each GPU
//! offers.

mod api;
mod core;
mod device;
mod error;
mod object;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex. A panic has already become an error code, and must not fail every later call.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
