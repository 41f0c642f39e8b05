//! What an OpenCL handle points to.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use cruller_gen::fork::Process;
use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::api::DISPATCH;
use crate::error::{Error, Result, require};
use crate::lock;

/// A type that the application holds by handle.
pub trait Kind: Send + Sync + Sized {
    /// The error for a handle that is not of this type. No two types share one, so it is the tag.
    const INVALID: Error;
    /// Whether a forked child may use its parent's objects of this type.
    const SURVIVES_FORK: bool = false;
}

pub type Ref<T> = Arc<Object<T>>;

/// Called with the handle just before the object is destroyed.
pub type Destructor = Box<dyn FnOnce(*mut c_void) + Send>;

/// The start of every object. The ICD loader reads the first field.
#[repr(C)]
struct Header {
    dispatch: &'static cl_icd_dispatch,
    tag: i32,
}

#[repr(C)]
pub struct Object<T: Kind> {
    header: Header,
    maker: Process,
    /// The application's references. Each owns one count of the `Arc`; the rest are the driver's.
    references: AtomicU32,
    destructors: Mutex<Vec<Destructor>>,
    value: T,
}

impl<T: Kind> Object<T> {
    /// Makes an object to which the application has no reference yet.
    pub fn new(value: T) -> Ref<T> {
        Arc::new(Self {
            header: Header { dispatch: &DISPATCH, tag: T::INVALID.code() },
            maker: Process::current(),
            references: AtomicU32::new(0),
            destructors: Mutex::default(),
            value,
        })
    }

    /// # Safety
    /// `handle` must be null, or a live handle of any type from any driver.
    pub unsafe fn from_handle(handle: *mut c_void) -> Result<Ref<T>> {
        // SAFETY: the caller's contract.
        unsafe { Self::unless_inherited(handle) }?.ok_or(T::INVALID)
    }

    /// Gives nothing for an object that belongs to the process that forked this one.
    ///
    /// # Safety
    /// As for [`Self::from_handle`].
    pub unsafe fn unless_inherited(handle: *mut c_void) -> Result<Option<Ref<T>>> {
        require(!handle.is_null(), T::INVALID)?;
        // SAFETY: every driver's objects start with a dispatch pointer, and ours with a `Header`.
        // The tag then gives the type, and `new` puts every object in an `Arc`.
        unsafe {
            require(ptr::eq(*handle.cast::<*const cl_icd_dispatch>(), &*DISPATCH), T::INVALID)?;
            require((*handle.cast::<Header>()).tag == T::INVALID.code(), T::INVALID)?;
            let object = handle.cast::<Self>();
            Ok((T::SURVIVES_FORK || (*object).maker == Process::current()).then(|| {
                Arc::increment_strong_count(object);
                Arc::from_raw(object)
            }))
        }
    }

    pub fn handle(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// Gives this reference to the application.
    pub fn into_handle(self: Arc<Self>) -> *mut c_void {
        self.references.fetch_add(1, Ordering::AcqRel);
        Arc::into_raw(self).cast_mut().cast()
    }

    /// Takes one reference back from the application.
    pub fn release(self: Arc<Self>) -> Result<()> {
        self.references
            .try_update(Ordering::AcqRel, Ordering::Acquire, |count| count.checked_sub(1))
            .map_err(|_| T::INVALID)?;
        // SAFETY: `into_handle` leaked a count for the reference that was just removed.
        unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self)) };
        Ok(())
    }

    pub fn references(&self) -> u32 {
        self.references.load(Ordering::Acquire)
    }

    pub fn on_destroy(&self, destructor: Destructor) {
        lock(&self.destructors).push(destructor);
    }
}

impl<T: Kind> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Objects are equal if their handles are.
impl<T: Kind> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl<T: Kind> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: the field is ours. The write is volatile so that it is kept, and a handle used
        // just after its release is likely to be refused.
        unsafe { ptr::write_volatile(&raw mut self.header.tag, 0) };
        let destructors = std::mem::take(&mut *lock(&self.destructors));
        for destructor in destructors.into_iter().rev() {
            destructor(self.handle());
        }
    }
}
