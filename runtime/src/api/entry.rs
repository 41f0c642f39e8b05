//! Turns Rust functions into entry points.
//!
//! Each adapter gives a C function that converts the arguments, in order, stops any panic, and
//! reports the outcome as that family of calls does. The dispatch table checks the C signature.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::{CL_SUCCESS, cl_event, cl_int, cl_uint};

use super::argument::{Argument, Handles, Out};
use super::info::Info;
use super::queue::Order;
use crate::core::event::Event;
use crate::error::{Error, Result};
use crate::object::{Kind, Object, Ref};

/// A call that returns a status.
pub trait Status<Arguments, Slot> {
    fn status(self) -> Option<Slot>;
}

/// A call that returns a pointer, and puts its status in a last parameter.
pub trait Creating<Arguments, Slot> {
    fn creating(self) -> Option<Slot>;
}

/// A call that ends with the three parameters of an info query.
pub trait Query<Arguments, Slot> {
    fn query(self) -> Option<Slot>;
}

/// A call that ends with a wait list and a place for an event.
pub trait Enqueuing<Arguments, Slot> {
    fn enqueuing(self) -> Option<Slot>;
}

/// A call that is not offered, and whose first parameter is a handle.
pub trait Absent: Sized {
    fn entry<T: Kind, const CODE: cl_int>() -> Self;
}

/// Fails with `CODE` if the first argument is a `T`, and as any call would if it is not.
pub fn absent<T: Kind, const CODE: cl_int, Slot: Absent>() -> Option<Slot> {
    Some(Slot::entry::<T, CODE>())
}

/// # Safety
/// `handle` must be null or a live handle.
unsafe fn refusal<T: Kind>(handle: *mut c_void, code: cl_int) -> cl_int {
    // SAFETY: the caller's contract.
    guarded(|| unsafe { Object::<T>::from_handle(handle) }).map_or_else(Error::code, |_| code)
}

/// What a [`Creating`] call gives to the application.
pub trait Created {
    fn into_pointer(self) -> *mut c_void;

    /// A link that fails gives an object too.
    fn outcome(&self) -> Result<()> {
        Ok(())
    }
}

impl<T: Kind> Created for Ref<T> {
    fn into_pointer(self) -> *mut c_void {
        self.into_handle()
    }
}

impl Created for *mut c_void {
    fn into_pointer(self) -> *mut c_void {
        self
    }
}

/// Keeps a panic off the application's standard error, unless `RUST_BACKTRACE` asks for it. The
/// library has a copy of `std` to itself, so the hook is not the application's.
pub fn silence_panics() {
    /// Setting the hook takes a lock, which a forked child may inherit held.
    static IS_TRIED: AtomicBool = AtomicBool::new(false);
    let is_wanted = !cfg!(test) && std::env::var_os("RUST_BACKTRACE").is_none();
    if is_wanted && !IS_TRIED.swap(true, Ordering::Relaxed) {
        std::panic::set_hook(Box::new(|_| {}));
    }
}

/// The panic barrier.
pub fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::OutOfHostMemory))
}

fn code(outcome: Result<()>) -> cl_int {
    outcome.map_or_else(Error::code, |()| CL_SUCCESS)
}

/// # Safety
/// `status` must be null or writable.
unsafe fn report(status: *mut cl_int, code: cl_int) {
    // SAFETY: the caller's contract.
    if let Some(status) = unsafe { status.as_mut() } {
        *status = code;
    }
}

/// Recovers a function item from its type, since a C function can capture nothing.
///
/// # Safety
/// A value of type `F` must have existed.
unsafe fn item<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type is inhabited, has no bytes and may be copied.
    unsafe { std::mem::zeroed() }
}

macro_rules! basic_adapters {
    ($($A:ident $a:ident)*) => {
        impl<Function, $($A: Argument),*> Status<($($A,)*), unsafe extern "C" fn($($A::Raw),*) -> cl_int>
            for Function
        where
            Function: Fn($($A),*) -> Result<()> + Copy,
        {
            fn status(self) -> Option<unsafe extern "C" fn($($A::Raw),*) -> cl_int> {
                unsafe extern "C" fn entry<Function, $($A: Argument),*>($($a: $A::Raw),*) -> cl_int
                where
                    Function: Fn($($A),*) -> Result<()> + Copy,
                {
                    // SAFETY: `self` was the function, and the application vouches for the
                    // arguments.
                    code(guarded(|| unsafe { item::<Function>()($($A::from_raw($a)?),*) }))
                }
                Some(entry::<Function, $($A),*>)
            }
        }

        impl<Function, Made: Created, $($A: Argument),*>
            Creating<($($A,)*), unsafe extern "C" fn($($A::Raw,)* *mut cl_int) -> *mut c_void> for Function
        where
            Function: Fn($($A),*) -> Result<Made> + Copy,
        {
            fn creating(self) -> Option<unsafe extern "C" fn($($A::Raw,)* *mut cl_int) -> *mut c_void> {
                unsafe extern "C" fn entry<Function, Made: Created, $($A: Argument),*>(
                    $($a: $A::Raw,)*
                    status: *mut cl_int,
                ) -> *mut c_void
                where
                    Function: Fn($($A),*) -> Result<Made> + Copy,
                {
                    // SAFETY: `self` was the function, and the application vouches for the
                    // arguments.
                    unsafe {
                        let made = guarded(|| item::<Function>()($($A::from_raw($a)?),*));
                        report(status, code(made.as_ref().map_or_else(|&e| Err(e), Made::outcome)));
                        made.map_or(ptr::null_mut(), Made::into_pointer)
                    }
                }
                Some(entry::<Function, Made, $($A),*>)
            }
        }

        impl<$($A),*> Absent for unsafe extern "C" fn(*mut c_void, $($A),*) -> cl_int {
            fn entry<T: Kind, const CODE: cl_int>() -> Self {
                unsafe extern "C" fn entry<T: Kind, const CODE: cl_int, $($A),*>(
                    handle: *mut c_void,
                    $(_: $A),*
                ) -> cl_int {
                    // SAFETY: the application vouches for the argument.
                    unsafe { refusal::<T>(handle, CODE) }
                }
                entry::<T, CODE, $($A),*>
            }
        }

        impl<$($A),*> Absent for unsafe extern "C" fn(*mut c_void, $($A,)* *mut cl_int) -> *mut c_void {
            fn entry<T: Kind, const CODE: cl_int>() -> Self {
                unsafe extern "C" fn entry<T: Kind, const CODE: cl_int, $($A),*>(
                    handle: *mut c_void,
                    $(_: $A,)*
                    status: *mut cl_int,
                ) -> *mut c_void {
                    // SAFETY: the application vouches for the arguments.
                    unsafe { report(status, refusal::<T>(handle, CODE)) };
                    ptr::null_mut()
                }
                entry::<T, CODE, $($A),*>
            }
        }
    };
}

/// Adapters that add three parameters to those of a [`Status`] call.
macro_rules! suffix_adapters {
    ($($A:ident $a:ident)*) => {
        impl<Function, $($A: Argument),*>
            Query<($($A,)*), unsafe extern "C" fn($($A::Raw,)* usize, *mut c_void, *mut usize) -> cl_int>
            for Function
        where
            Function: Fn($($A),*) -> Result<Info> + Copy,
        {
            fn query(
                self,
            ) -> Option<unsafe extern "C" fn($($A::Raw,)* usize, *mut c_void, *mut usize) -> cl_int> {
                (move |$($a: $A,)* room: usize, value: Out<c_void>, size: Out<usize>| {
                    self($($a),*)?.answer(room, &value, &size)
                })
                .status()
            }
        }

        impl<Function, $($A: Argument),*>
            Enqueuing<
                ($($A,)*),
                unsafe extern "C" fn($($A::Raw,)* cl_uint, *const cl_event, *mut cl_event) -> cl_int,
            > for Function
        where
            Function: Fn($($A,)* Order) -> Result<()> + Copy,
        {
            fn enqueuing(
                self,
            ) -> Option<unsafe extern "C" fn($($A::Raw,)* cl_uint, *const cl_event, *mut cl_event) -> cl_int>
            {
                (move |$($a: $A,)* count: cl_uint, list: Handles<Event>, event: Out<cl_event>| {
                    self($($a,)* Order::new(count, list, event)?)
                })
                .status()
            }
        }
    };
}

/// Applies a macro to a list of parameters, and to each of its tails.
macro_rules! for_each_arity {
    ($apply:ident) => { $apply!(); };
    ($apply:ident $First:ident $first:ident $($rest:ident)*) => {
        $apply!($First $first $($rest)*);
        for_each_arity!($apply $($rest)*);
    };
}

for_each_arity!(basic_adapters A a B b C c D d E e F f G g H h I i J j K k L l M m N n);
for_each_arity!(suffix_adapters A a B b C c D d E e F f G g H h I i J j K k);
