//! The libc functions that the library replaces. Each passes on whatever is not about the device.
//!
//! `open` and `ioctl` are variadic in C. On x86-64 a variadic integer argument travels as a fixed
//! one does, so they are defined here with their last argument fixed.

/// The next definition of a function, which is normally libc's.
macro_rules! next {
    ($name:ident($($type:ty),*) -> $result:ty) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        static NEXT: AtomicPtr<libc::c_void> = AtomicPtr::new(std::ptr::null_mut());
        let mut next = NEXT.load(Relaxed);
        if next.is_null() {
            next = libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
            NEXT.store(next, Relaxed);
        }
        std::mem::transmute::<*mut libc::c_void, unsafe extern "C" fn($($type),*) -> $result>(next)
    }};
}

/// Defines each named function. The body returns `None` to pass the call on.
macro_rules! hook {
    ([$($name:ident),+] $arguments:tt -> $result:ty $body:block) => {
        $(hook!($name $arguments -> $result $body);)+
    };
    ($name:ident ($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the caller keeps libc's contract for this function, on which the body relies.
            unsafe {
                crate::error::without_unwinding(|| $body)
                    .unwrap_or_else(|| next!($name($($type),*) -> $result)($($argument),*))
            }
        }
    };
}

mod fences;
mod files;
mod folders;
mod links;
mod node;
mod tree;

pub use node::status;

/// Sets `errno`, and returns the value that stands for failure.
fn fail<T>(errno: libc::c_int, failure: T) -> T {
    // SAFETY: libc gives each thread a valid `errno`.
    unsafe { *libc::__errno_location() = errno };
    failure
}
