//! The arguments of entry points, as Rust sees them.
//!
//! This is where safety ends. A wrapper can only come from a pointer that the application passed to
//! the call in progress, and it trusts the pointer as far as the specification obliges the
//! application. So a length given to one must be the length that the application gave with it.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::slice;

use opencl_sys::{cl_bool, cl_buffer_region, cl_int, cl_uint};

use crate::error::{Error, Result, require};
use crate::object::{Kind, Object, Ref};

pub type ObjectFunction = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub type NativeFunction = unsafe extern "C" fn(*mut c_void);
pub type EventFunction = unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void);
pub type FreeFunction = unsafe extern "C" fn(*mut c_void, cl_uint, *mut *mut c_void, *mut c_void);
pub type NotifyFunction = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

/// A type that stands for a C parameter.
pub trait Argument: Sized {
    type Raw;

    /// # Safety
    /// `raw` must be what the specification requires of the parameter.
    unsafe fn from_raw(raw: Self::Raw) -> Result<Self>;
}

macro_rules! passed_unchanged {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Raw = Self;

            unsafe fn from_raw(raw: Self) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

passed_unchanged!(i32, u32, u64, usize, *mut c_void, *const c_void, cl_buffer_region);
passed_unchanged!(Option<NativeFunction>, Option<FreeFunction>);
passed_unchanged!(Option<ObjectFunction>, Option<EventFunction>, Option<NotifyFunction>);

impl Argument for bool {
    type Raw = cl_bool;

    unsafe fn from_raw(raw: Self::Raw) -> Result<Self> {
        Ok(raw != 0)
    }
}

impl<T: Kind> Argument for Ref<T> {
    type Raw = *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Result<Self> {
        // SAFETY: the caller's contract.
        unsafe { Object::from_handle(raw) }
    }
}

impl<T: Kind> Argument for Option<Ref<T>> {
    type Raw = *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Result<Self> {
        // SAFETY: the caller's contract.
        (!raw.is_null()).then(|| unsafe { Object::from_handle(raw) }).transpose()
    }
}

/// An object to retain or release. A forked child may do that to its parent's, to no effect.
pub struct Counted<T: Kind>(pub Option<Ref<T>>);

impl<T: Kind> Argument for Counted<T> {
    type Raw = *mut c_void;

    unsafe fn from_raw(raw: Self::Raw) -> Result<Self> {
        // SAFETY: the caller's contract.
        unsafe { Object::unless_inherited(raw) }.map(Self)
    }
}

/// Declares a wrapper that is made from one raw pointer.
macro_rules! pointer_argument {
    ($name:ident $(<$($parameter:ident $(: $bound:path)?),*>)?, $raw:ty, $($rest:expr)?) => {
        impl $(<$($parameter $(: $bound)?),*>)? Argument for $name $(<$($parameter),*>)? {
            type Raw = $raw;

            unsafe fn from_raw(raw: $raw) -> Result<Self> {
                Ok(Self(raw $(, $rest)?))
            }
        }
    };
}

/// The pointer that the application wants back in a callback.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);
pointer_argument!(UserData, *mut c_void,);

// SAFETY: the driver only hands the pointer back, and callbacks must be thread-safe.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn get(self) -> *mut c_void {
        self.0
    }

    /// Refuses data that comes without a callback.
    pub fn check_with<F>(self, function: &Option<F>) -> Result<()> {
        require(function.is_some() || self.0.is_null(), Error::InvalidValue)
    }
}

/// An array to read, or null.
pub struct In<T>(*const T);
pointer_argument!(In<T>, *const T,);

impl<T> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn slice(&self, length: usize) -> Option<&[T]> {
        // SAFETY: see the module's documentation.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, length) })
    }

    pub fn first(&self) -> Option<&T> {
        self.slice(1)?.first()
    }

    /// A list that must be null exactly if it is empty.
    pub fn list(&self, length: cl_uint, error: Error) -> Result<&[T]> {
        require(self.is_null() == (length == 0), error)?;
        Ok(self.slice(length as usize).unwrap_or_default())
    }

    /// A list of names and values, with the zero that ends it. Null gives an empty one.
    pub fn properties(&self) -> &[T]
    where
        T: Default + PartialEq,
    {
        let mut length = 1;
        while self.slice(length).is_some_and(|list| list[length - 1] != T::default()) {
            length += 2;
        }
        self.slice(length).unwrap_or_default()
    }
}

impl In<c_void> {
    pub fn as_string(&self) -> In<c_char> {
        In(self.0.cast())
    }

    pub fn bytes(&self, length: usize) -> Option<&[u8]> {
        // SAFETY: see the module's documentation.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0.cast(), length) })
    }

    /// The value of type `T` that the pointer leads to.
    pub fn read<T: Argument>(&self) -> Option<Result<T>> {
        // SAFETY: see the module's documentation.
        (!self.is_null()).then(|| unsafe { T::from_raw(self.0.cast::<T::Raw>().read_unaligned()) })
    }
}

impl In<c_char> {
    /// A string, without its terminator.
    pub fn text(&self) -> Option<&[u8]> {
        // SAFETY: see the module's documentation.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

/// An array of handles, or null.
pub struct Handles<T>(*const *mut c_void, PhantomData<T>);
pointer_argument!(Handles<T: Kind>, *const *mut c_void, PhantomData);

impl<T: Kind> Handles<T> {
    /// The objects in a list that must be null exactly if it is empty.
    pub fn list(&self, length: cl_uint) -> Result<Vec<Ref<T>>> {
        self.read(length)
    }

    /// The same for a list that may hold null handles.
    pub fn list_with_nulls(&self, length: cl_uint) -> Result<Vec<Option<Ref<T>>>> {
        self.read(length)
    }

    fn read<Entry: Argument<Raw = *mut c_void>>(&self, length: cl_uint) -> Result<Vec<Entry>> {
        let handles = In(self.0);
        let handles = handles.list(length, Error::InvalidValue)?.iter();
        // SAFETY: see the module's documentation.
        handles.map(|&handle| unsafe { Entry::from_raw(handle) }).collect()
    }

    pub fn nonempty_list(&self, length: cl_uint) -> Result<Vec<Ref<T>>> {
        require(length > 0, Error::InvalidValue)?;
        self.list(length)
    }
}

/// An array of pointers, or null.
pub struct Pieces<T>(*mut *const T);
pointer_argument!(Pieces<T>, *mut *const T,);

impl<T> Pieces<T> {
    /// How far past `start` each points. One that points before it gives a vast offset.
    pub fn offsets_from(&self, start: *const u8, count: cl_uint) -> Result<Vec<usize>> {
        let pieces = In(self.0.cast_const());
        let pieces = pieces.list(count, Error::InvalidValue)?.iter();
        Ok(pieces.map(|piece| piece.addr().wrapping_sub(start.addr())).collect())
    }

    pub fn each(&self, count: cl_uint) -> Result<Vec<In<c_void>>> {
        require(count > 0, Error::InvalidValue)?;
        self.list(count)
    }

    /// A list that must be null exactly if it is empty.
    pub fn list(&self, count: cl_uint) -> Result<Vec<In<c_void>>> {
        let pieces = In(self.0.cast_const());
        Ok(pieces.list(count, Error::InvalidValue)?.iter().map(|piece| In(piece.cast())).collect())
    }
}

/// Somewhere to put a result, or null if it is not wanted.
pub struct Out<T>(*mut T);
pointer_argument!(Out<T>, *mut T,);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Makes the value only if it is wanted.
    pub fn set(&self, value: impl FnOnce() -> T) {
        self.set_all(std::iter::once_with(value));
    }

    /// Takes from `values` only if they are wanted.
    pub fn set_all(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: see the module's documentation.
                unsafe { self.0.add(index).write_unaligned(value) };
            }
        }
    }

    /// For a parameter that is only read, though C does not declare it `const`.
    pub fn as_input(&self) -> In<T> {
        In(self.0.cast_const())
    }
}

impl Out<c_void> {
    pub fn set_bytes(&self, bytes: &[u8]) {
        if !self.is_null() {
            // SAFETY: see the module's documentation.
            unsafe { self.0.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        }
    }

    /// The places that an array of pointers names.
    pub fn places(&self, count: usize) -> Vec<Self> {
        let pointers = In(self.0.cast_const().cast::<*mut c_void>());
        pointers.slice(count).unwrap_or_default().iter().map(|&place| Self(place)).collect()
    }
}
