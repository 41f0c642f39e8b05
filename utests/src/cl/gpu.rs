use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Receiver, Sender};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Argument, Buffer, Info, Kernel, Program, Queue, Range};
use crate::{Failure, Outcome};

/// What an output buffer holds until something is written to it.
pub fn poison<T: Pod>() -> T {
    bytemuck::pod_read_unaligned(&vec![0xcd; size_of::<T>()])
}

type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub(super) struct Context {
    pub handle: cl_context,
    pub device: cl_device_id,
}

release_with!(clReleaseContext, Context);

/// A device with a context, a queue and the programs built so far.
pub struct Gpu {
    programs: RefCell<HashMap<(String, String), Program>>,
    pub queue: Queue,
    pub(super) context: Context,
}

fn first_device() -> Option<cl_device_id> {
    let (mut platforms, mut count) = ([null_mut(); 16], 0);
    // SAFETY: there is room for as many platforms as are asked for.
    unsafe { call!(clGetPlatformIDs(16, platforms.as_mut_ptr(), &mut count)) }.ok()?;
    // SAFETY: the loader listed them.
    unsafe { first_device_of(&platforms[..platforms.len().min(count as usize)]) }
}

/// # Safety
/// The platforms must be live.
unsafe fn first_device_of(platforms: &[cl_platform_id]) -> Option<cl_device_id> {
    let find = |kind| {
        platforms.iter().find_map(|&platform| {
            let mut device = null_mut();
            // SAFETY: the caller's contract, and there is room for one device.
            unsafe { call!(clGetDeviceIDs(platform, kind, 1, &mut device, null_mut())) }.ok()?;
            Some(device)
        })
    };
    find(CL_DEVICE_TYPE_GPU).or_else(|| find(CL_DEVICE_TYPE_ALL))
}

impl Gpu {
    /// Opens the first GPU, or else the first device of any kind.
    pub fn open() -> Outcome<Self> {
        Self::open_with(first_device(), None, null_mut())
    }

    /// The same, and what the driver tells the context's callback, even as it refuses the context.
    pub fn open_with_callback() -> (Outcome<Self>, Receiver<String>) {
        Self::open_listening(first_device())
    }

    /// The same, on a platform that the loader need not know.
    ///
    /// # Safety
    /// The platform must be live.
    pub unsafe fn open_on(platform: cl_platform_id) -> (Outcome<Self>, Receiver<String>) {
        // SAFETY: the caller's contract.
        Self::open_listening(unsafe { first_device_of(&[platform]) })
    }

    fn open_listening(device: Option<cl_device_id>) -> (Outcome<Self>, Receiver<String>) {
        unsafe extern "C" fn tell(
            text: *const c_char,
            _: *const c_void,
            _: usize,
            to: *mut c_void,
        ) {
            // SAFETY: the driver gives a string, and the sender is never freed.
            let (text, to) = unsafe { (CStr::from_ptr(text), &*to.cast::<Sender<String>>()) };
            let _ = to.send(text.to_string_lossy().into());
        }
        let (sender, messages) = mpsc::channel::<String>();
        let sender = Box::into_raw(Box::new(sender)).cast();
        (Self::open_with(device, Some(tell), sender), messages)
    }

    fn open_with(
        device: Option<cl_device_id>,
        notify: Option<Notify>,
        data: *mut c_void,
    ) -> Outcome<Self> {
        let device = device.ok_or(Failure::NoDevice)?;
        // SAFETY: the list holds one device, and the data suits the callback.
        let handle = unsafe { create!(clCreateContext(null(), 1, &device, notify, data)) }?;
        let context = Context { handle, device };
        Ok(Self { programs: RefCell::default(), queue: Queue::in_context(&context, 0)?, context })
    }

    pub fn info(&self, name: cl_device_info) -> Outcome<Info> {
        // SAFETY: the context keeps the device alive.
        unsafe { info!(clGetDeviceInfo(self.context.device, name)) }
    }

    /// The answer to a query for a number, of whichever width.
    pub fn number(&self, name: cl_device_info) -> Outcome<usize> {
        let answer = self.info(name)?;
        answer.value::<u32>().map(|number| number as usize).or_else(|_| answer.value())
    }

    pub fn kernel(&self, source: &str, name: &str) -> Outcome<Kernel> {
        self.kernel_with(source, "", name)
    }

    /// A kernel in OpenCL C 3.0.
    pub fn kernel_3_0(&self, source: &str, name: &str) -> Outcome<Kernel> {
        self.kernel_with(source, "-cl-std=CL3.0", name)
    }

    /// A new kernel object. Each source is built only once with the same options.
    pub fn kernel_with(&self, source: &str, options: &str, name: &str) -> Outcome<Kernel> {
        match self.programs.borrow_mut().entry((source.to_owned(), options.to_owned())) {
            Entry::Occupied(built) => built.get().kernel(name),
            Entry::Vacant(place) => {
                let program = Program::from_source(self, &[source])?;
                program.build(options)?;
                place.insert(program).kernel(name)
            }
        }
    }

    pub fn input<T: Pod>(&self, contents: &[T]) -> Outcome<Buffer<T>> {
        Buffer::copy_of(self, CL_MEM_READ_WRITE, contents)
    }

    /// A buffer full of [`poison`].
    pub fn output<T: Pod>(&self, length: usize) -> Outcome<Buffer<T>> {
        self.input(&vec![poison(); length])
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Outcome<Vec<T>> {
        self.queue.read(buffer, 0..buffer.length)
    }

    /// Runs a kernel to its end.
    pub fn run(
        &self,
        kernel: &Kernel,
        range: impl Into<Range>,
        arguments: &[&dyn Argument],
    ) -> Outcome {
        kernel.set_all(arguments)?;
        self.queue.launch(kernel, range, &[])?.wait()
    }

    /// Runs a kernel whose first argument has one result for each work-item, and returns those.
    pub fn compute<T: Pod>(
        &self,
        kernel: &Kernel,
        range: impl Into<Range>,
        other_arguments: &[&dyn Argument],
    ) -> Outcome<Vec<T>> {
        let range = range.into();
        let results = self.output(range.items())?;
        self.run(kernel, range, &[&[&results as &dyn Argument], other_arguments].concat())?;
        self.read(&results)
    }
}
