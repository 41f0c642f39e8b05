//! EGL and GLX: finding functions, and having a context to call GL's with.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Mutex;

use libloading::Library;

use crate::error::{Error, Result, require};
use crate::lock;

const EGL_NONE: i32 = 0x3038;
const EGL_CONTEXT_CLIENT_TYPE: i32 = 0x3097;
const EGL_CONTEXT_CLIENT_VERSION: i32 = 0x3098;

/// Calls a function of GL or EGL. Each argument is followed by its parameter's type.
macro_rules! call {
    ($binding:expr, $name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        $binding.function::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name))
            .map(|function| function($($argument),*))
    };
}
pub(super) use call;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Egl,
    Glx,
}

impl System {
    /// The library, its way to find other functions, and how their names start.
    fn names(self) -> (&'static str, &'static CStr, &'static str) {
        match self {
            Self::Egl => ("libEGL.so.1", c"eglGetProcAddress", "egl"),
            Self::Glx => ("libGL.so.1", c"glXGetProcAddressARB", "glX"),
        }
    }
}

/// A context of the application's.
pub struct Binding {
    system: System,
    pub display: usize,
    pub context: usize,
    /// One of ours in the same share group, once a thread with no current context has needed it.
    spare: Mutex<usize>,
    find: unsafe extern "C" fn(*const c_char) -> *const c_void,
    current: unsafe extern "C" fn() -> usize,
    _library: Library,
}

impl Binding {
    pub fn new(system: System, display: usize, context: usize) -> Option<Self> {
        let (file, finder, prefix) = system.names();
        // SAFETY: the application has a context, so the library is loaded already or only a front
        // for one that is. The functions have these types in its header.
        unsafe {
            let library = Library::new(file).ok()?;
            let find = *library.get(finder.to_bytes_with_nul()).ok()?;
            let current = *library.get(format!("{prefix}GetCurrentContext").as_bytes()).ok()?;
            Some(Self {
                system,
                display,
                context,
                spare: 0.into(),
                find,
                current,
                _library: library,
            })
        }
    }

    /// # Safety
    /// `F` must be a pointer to a function of the right type.
    pub unsafe fn function<F>(&self, name: &str) -> Result<F> {
        let name = CString::new(name).map_err(|_| Error::InvalidOperation)?;
        // SAFETY: it takes a string.
        let address = unsafe { (self.find)(name.as_ptr()) };
        require(!address.is_null(), Error::InvalidOperation)?;
        // SAFETY: the caller's contract.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    /// # Safety
    /// As for [`Self::function`].
    pub unsafe fn interop<F>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's contract.
        unsafe { self.function(&format!("{}GLInterop{name}MESA", self.system.names().2)) }.ok()
    }

    /// The calling thread's context, if it has one.
    pub fn current(&self) -> Option<usize> {
        // SAFETY: it takes nothing, and may be called at any time.
        Some(unsafe { (self.current)() }).filter(|&context| context != 0)
    }

    /// Where an object starts in its dma-buf, which Mesa's interop interface leaves out. It is 0
    /// unless the object was made of an EGL image, and EGL can describe any that was.
    pub fn image_offset(&self, target: u32, object: u32) -> Result<usize> {
        if self.system != System::Egl {
            return Ok(0);
        }
        let (Self { display, context, .. }, mut offsets) = (self, [0u32; 4]);
        // SAFETY: the types are those of `eglext.h`. An image has at most four planes, and the
        // answers that are not wanted may be null.
        unsafe {
            let image = call!(self, eglCreateImageKHR(
                *display => usize, *context => usize, target => u32, object as _ => usize, 0 => usize
            ) -> usize)?;
            if image != 0 {
                call!(self, eglExportDMABUFImageMESA(
                    *display => usize, image => usize, 0 => usize, 0 => usize, &mut offsets => &mut [u32; 4]
                ) -> u32)?;
                call!(self, eglDestroyImageKHR(*display => usize, image => usize) -> u32)?;
            }
        }
        Ok(offsets[0] as usize)
    }

    /// Under GLX the thread must have a context: a failure to make one would go to Xlib's handler,
    /// which ends the application.
    pub fn with_context<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.current().is_some() {
            return body();
        }
        require(self.system == System::Egl, Error::InvalidOperation)?;
        let (display, mut spare) = (self.display, lock(&self.spare));
        // SAFETY: the types are those of `egl.h`, and EGL checks its handles.
        unsafe {
            let query = |name, value: &mut i32| {
                call!(self, eglQueryContext(
                    display => usize, self.context => usize, name => i32, value => *mut i32
                ) -> u32)
            };
            let bind = |api| call!(self, eglBindAPI(api => i32) -> u32);
            let enter = |context| {
                call!(self, eglMakeCurrent(
                    display => usize, 0 => usize, 0 => usize, context => usize
                ) -> u32)
            };
            let (mut api, mut version) = (0, 0);
            query(EGL_CONTEXT_CLIENT_TYPE, &mut api)?;
            query(EGL_CONTEXT_CLIENT_VERSION, &mut version)?;
            let threads_api = call!(self, eglQueryAPI() -> i32)?;
            bind(api)?;
            if *spare == 0 {
                let attributes = [EGL_CONTEXT_CLIENT_VERSION, version, EGL_NONE];
                *spare = call!(self, eglCreateContext(
                    display => usize, 0 => usize, self.context => usize, &attributes => &[i32; 3]
                ) -> usize)?;
            }
            let has_entered = *spare != 0 && enter(*spare)? != 0;
            let result = require(has_entered, Error::InvalidOperation).and_then(|()| body());
            enter(0)?;
            bind(threads_api)?;
            result
        }
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        let spare = *lock(&self.spare);
        if spare != 0 {
            // SAFETY: the types are those of `egl.h`, and EGL checks its handles.
            _ = unsafe {
                call!(self, eglDestroyContext(self.display => usize, spare => usize) -> u32)
            };
        }
    }
}
