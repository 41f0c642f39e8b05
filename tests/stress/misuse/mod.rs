//! Calls every entry point rightly, then with one wrong argument at a time.
//!
//! The calls go straight to the driver's table, since the loader would catch some mistakes itself.

mod calls;
mod objects;

use std::mem::{offset_of, transmute};

use cruller_utests::{Outcome, check};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_SUCCESS, cl_int};

use objects::Objects;

/// More than any entry point has.
const MOST_ARGUMENTS: usize = 15;
/// Where the table of OpenCL 3.0 ends.
const SLOTS: usize = offset_of!(cl_icd_dispatch, clGetKernelSuggestedLocalWorkSize) / 8;
/// Stands for the null pointer of a call that has no error code.
const NULL: cl_int = cl_int::MIN;

/// A value that is right, and those that are wrong with the error for each.
#[derive(Clone)]
struct Argument {
    right: usize,
    wrong: Vec<(usize, cl_int)>,
}

impl Argument {
    fn or(mut self, wrong: impl IntoIterator<Item = usize>, error: cl_int) -> Self {
        self.wrong.extend(wrong.into_iter().map(|value| (value, error)));
        self
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Argument {
            fn from(right: $number) -> Self {
                Self { right: right as usize, wrong: Vec::new() }
            }
        }
    )*};
}

from_numbers!(i32, u32, u64, usize);

/// How a call tells of an error.
#[derive(Clone, Copy)]
enum Returns {
    Status,
    /// Its last parameter is for the status.
    Object,
    Pointer,
    Nothing,
}

struct Caller {
    table: &'static [usize; SLOTS],
    is_tried: [bool; SLOTS],
    calls: usize,
    complaints: Vec<String>,
}

impl Caller {
    /// Spare arguments lead to the status too. The System V convention lets a callee ignore them.
    ///
    /// # Safety
    /// The words must be safe arguments for that slot.
    unsafe fn call(&mut self, slot: usize, words: &[usize]) -> (usize, cl_int) {
        #[rustfmt::skip]
        type Entry = unsafe extern "C" fn(
            usize, usize, usize, usize, usize, usize, usize, usize,
            usize, usize, usize, usize, usize, usize, usize,
        ) -> usize;
        let mut status = 1;
        let mut all = [(&raw mut status).expose_provenance(); MOST_ARGUMENTS];
        all[..words.len()].copy_from_slice(words);
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = all;
        self.calls += 1;
        // SAFETY: every parameter in OpenCL is an integer or a pointer, and the caller's contract.
        let returned = unsafe {
            transmute::<usize, Entry>(self.table[slot])(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
        };
        (returned, status)
    }

    /// The right arguments come last, and must give `expected`.
    ///
    /// # Safety
    /// They must be valid, and each wrong one must be a mistake that a driver has to catch.
    unsafe fn try_all(
        &mut self,
        (name, slot): (&str, usize),
        (returns, expected): (Returns, cl_int),
        arguments: &[Argument],
    ) -> usize {
        self.is_tried[slot] = true;
        let wrong = arguments.iter().enumerate().flat_map(|(index, argument)| {
            argument.wrong.iter().map(move |&(value, error)| (Some((index, value)), error))
        });
        let mut made = 0;
        for (change, error) in wrong.chain([(None, expected)]) {
            let mut words = Vec::from_iter(arguments.iter().map(|argument| argument.right));
            change.inspect(|&(index, value)| words[index] = value);
            // SAFETY: the caller's contract.
            let (returned, status) = unsafe { self.call(slot, &words) };
            let (got, want) = match returns {
                Returns::Status => (returned as cl_int, error),
                Returns::Object if (returned == 0) != (status < 0) => (NULL, error),
                Returns::Object => (status, error),
                Returns::Pointer => ((returned == 0).into(), (error != CL_SUCCESS).into()),
                Returns::Nothing => (0, 0),
            };
            if got != want {
                self.complaints.push(format!("{name} with {change:x?} gave {got}, not {want}"));
            }
            made = returned;
        }
        made
    }

    /// What is not listed is not offered, or needs OpenGL, and must refuse any handle.
    fn try_the_rest(&mut self, objects: &Objects) {
        for slot in Vec::from_iter((0..SLOTS).filter(|&slot| !self.is_tried[slot])) {
            for first in objects.all().into_iter().chain([0]) {
                // SAFETY: such a call looks only at its handle. Any other would be this test's fault.
                let (returned, status) = unsafe { self.call(slot, &[first]) };
                if !((returned as cl_int) < 0 || returned == 0 && status < 0) {
                    self.complaints.push(format!("slot {slot} accepts {first:#x}"));
                }
            }
        }
    }
}

pub fn run() -> Outcome {
    let objects = Objects::new()?;
    // SAFETY: every handle leads first to its driver's table.
    let table = unsafe { *std::ptr::with_exposed_provenance(objects.platform) };
    let mut caller = Caller { table, is_tried: [false; SLOTS], calls: 0, complaints: Vec::new() };
    calls::try_each(&mut caller, &objects);
    caller.try_the_rest(&objects);
    check::ensure(caller.complaints.is_empty(), caller.complaints.join("\n"))?;
    objects.check_launches()?;
    println!("{} calls of {SLOTS} entry points", caller.calls);
    Ok(())
}
