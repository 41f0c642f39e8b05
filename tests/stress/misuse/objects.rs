//! One object of each type, and the arguments that can be made of them.

use std::ptr::{null, null_mut};

use cruller_utests::cl::{self, Gpu, Local};
use cruller_utests::{Outcome, check};
use opencl_sys::*;

use super::Argument;
use crate::{SOURCE, status};

pub const BUFFER_BYTES: usize = 1024;
/// Of a square image of four bytes a texel.
pub const SIDE: usize = 4;
pub const FORMAT: [u32; 2] = [CL_RGBA, CL_UNORM_INT8];

/// They are never released.
pub struct Objects {
    pub gpu: Gpu,
    pub platform: usize,
    pub device: usize,
    pub context: usize,
    pub queue: usize,
    pub buffer: usize,
    pub sampler: usize,
    pub program: usize,
    pub kernel: usize,
    pub event: usize,
    /// Its table is not this driver's.
    foreign: usize,
}

/// The address of a copy that lasts.
pub fn at<T>(value: T) -> usize {
    Box::into_raw(Box::new(value)).expose_provenance()
}

fn kept<T>(object: T) -> &'static T {
    Box::leak(Box::new(object))
}

impl Objects {
    pub fn new() -> Outcome<Self> {
        let gpu = Gpu::open()?;
        let buffer = kept(gpu.input(&[0u8; BUFFER_BYTES])?);
        let program = kept(cl::Program::from_source(&gpu, &[SOURCE])?);
        program.build("-cl-kernel-arg-info")?;
        let kernel = kept(program.kernel("count")?);
        kernel.set(0, buffer)?;
        let event = kept(kept(cl::Queue::new(&gpu, CL_QUEUE_PROFILING_ENABLE)?).marker(&[])?);
        event.wait()?;
        let mut code = 0;
        // SAFETY: the context is live.
        let sampler = unsafe {
            clCreateSamplerWithProperties(gpu.context(), null(), &mut code).expose_provenance()
        };
        status("clCreateSamplerWithProperties", code)?;
        Ok(Self {
            platform: gpu.info(CL_DEVICE_PLATFORM)?.value()?,
            device: gpu.device().expose_provenance(),
            context: gpu.context().expose_provenance(),
            queue: gpu.queue.handle().expose_provenance(),
            buffer: buffer.handle().expose_provenance(),
            sampler,
            program: program.handle().expose_provenance(),
            kernel: kernel.handle().expose_provenance(),
            event: event.handle().expose_provenance(),
            foreign: at(at([null_mut::<u8>(); super::SLOTS])),
            gpu,
        })
    }

    fn with_errors(&self) -> [(usize, cl_int); 9] {
        [
            (self.platform, CL_INVALID_PLATFORM),
            (self.device, CL_INVALID_DEVICE),
            (self.context, CL_INVALID_CONTEXT),
            (self.queue, CL_INVALID_COMMAND_QUEUE),
            (self.buffer, CL_INVALID_MEM_OBJECT),
            (self.sampler, CL_INVALID_SAMPLER),
            (self.program, CL_INVALID_PROGRAM),
            (self.kernel, CL_INVALID_KERNEL),
            (self.event, CL_INVALID_EVENT),
        ]
    }

    pub fn all(&self) -> Vec<usize> {
        self.with_errors().map(|(handle, _)| handle).into_iter().chain([self.foreign]).collect()
    }

    /// A handle of the same type as `like`, where null is allowed too.
    pub fn optional(&self, right: usize, like: usize) -> Argument {
        let (_, error) = self.with_errors().into_iter().find(|it| it.0 == like).expect("it is one");
        Argument::from(right).or(self.all().into_iter().filter(|&other| other != like), error)
    }

    pub fn like(&self, right: usize, like: usize) -> Argument {
        let argument = self.optional(right, like);
        let (_, error) = argument.wrong[0];
        argument.or([0], error)
    }

    pub fn handle(&self, right: usize) -> Argument {
        self.like(right, right)
    }

    /// Unset arguments and too much local memory, which no one argument of a launch shows.
    pub fn check_launches(&self) -> Outcome {
        let (gpu, out) = (&self.gpu, self.gpu.output::<u32>(1)?);
        let kernel = gpu.kernel(SOURCE, "through_local")?;
        let launch = || gpu.queue.launch(&kernel, 1, &[])?.wait();
        for (index, argument) in (0..).zip([&out as &dyn cl::Argument, &0u32, &1u32, &Local(4)]) {
            check::refused("a launch with an unset argument", launch(), CL_INVALID_KERNEL_ARGS)?;
            kernel.set(index, argument)?;
        }
        let most = gpu.number(CL_DEVICE_LOCAL_MEM_SIZE)?;
        for bytes in [most + 1, 1 << 32, (1 << 32) + 4, 1 << 63, usize::MAX] {
            kernel.set(3, &Local(bytes))?;
            check::refused("too much local memory", launch(), CL_OUT_OF_RESOURCES)?;
        }
        kernel.set(3, &Local(most))?;
        launch()
    }
}

/// A list of one handle.
pub fn list(handle: Argument) -> Argument {
    let wrong = handle.wrong.into_iter().map(|(value, error)| (at(value), error)).collect();
    Argument { right: at(handle.right), wrong }
}
