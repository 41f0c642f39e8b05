//! Using a binary as an application would, through a driver that is linked into the fuzzer.
//!
//! Any call may fail. The simulator must be running with `--no-exec`, since the code is random.

use std::cell::LazyCell;
use std::mem::ManuallyDrop;
use std::sync::mpsc::Receiver;
use std::{panic, ptr};

use cruller_gen::program::binary::Binary;
use cruller_gen::program::{self, ArgumentKind, ImageType};
use cruller_utests::Outcome;
use cruller_utests::cl::{
    Argument, Buffer, Gpu, Image, Kernel, Local, Pipe, Program, Queue, Range, Sampler, Shape,
};
use opencl_sys::*;

// It is reached only through the symbol below.
use cruller as _;

unsafe extern "C" {
    fn clIcdGetPlatformIDsKHR(
        room: cl_uint,
        platforms: *mut cl_platform_id,
        count: *mut cl_uint,
    ) -> cl_int;
}

/// Larger values are given as none, which is refused.
const MOST_VALUE_BYTES: u32 = 1 << 20;

thread_local! {
    /// The simulator may be gone by the time that the thread's variables are dropped.
    static APPLICATION: ManuallyDrop<LazyCell<Application>> = const {
        ManuallyDrop::new(LazyCell::new(|| Application::start().expect("the simulator is running")))
    };
}

pub fn use_binary(bytes: &[u8]) {
    _ = APPLICATION.with(|application| application.use_binary(bytes));
}

struct Value(Vec<u8>);

impl Argument for Value {
    fn size_and_value(&self) -> (usize, *const u8) {
        (self.0.len(), self.0.as_ptr())
    }
}

/// It has one argument of each kind.
struct Application {
    gpu: Gpu,
    messages: Receiver<String>,
    chip: cruller_gen::chip::Chip,
    buffer: Buffer<u8>,
    images: Vec<(ImageType, Image)>,
    sampler: Sampler,
    /// Gen7 lacks these two.
    pipe: Option<Pipe>,
    queue: Option<Queue>,
}

impl Application {
    fn start() -> Outcome<Self> {
        // The driver replaces the hook through which libFuzzer hears of a panic that is caught.
        let (hook, mut platform) = (panic::take_hook(), ptr::null_mut());
        // SAFETY: there is room for one platform.
        let status = unsafe { clIcdGetPlatformIDsKHR(1, &raw mut platform, ptr::null_mut()) };
        panic::set_hook(hook);
        assert_eq!(status, CL_SUCCESS);
        // SAFETY: the driver gave the platform.
        let (gpu, messages) = unsafe { Gpu::open_on(platform) };
        let gpu = gpu?;
        let image = |(kind, code, size)| {
            Ok((kind, Image::empty(&gpu, (CL_RGBA, CL_UNORM_INT8), Shape(code, size))?))
        };
        let images = [
            (ImageType::Line, CL_MEM_OBJECT_IMAGE1D, [8, 1, 1]),
            (ImageType::LineArray, CL_MEM_OBJECT_IMAGE1D_ARRAY, [8, 2, 1]),
            (ImageType::Plane, CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]),
            (ImageType::PlaneArray, CL_MEM_OBJECT_IMAGE2D_ARRAY, [8, 8, 2]),
            (ImageType::Volume, CL_MEM_OBJECT_IMAGE3D, [8, 8, 8]),
        ];
        Ok(Self {
            chip: cruller_gen::gem::Gpu::find()[0].model.chip,
            buffer: gpu.output(4096)?,
            images: images.into_iter().map(image).collect::<Outcome<_>>()?,
            sampler: Sampler::new(&gpu, true, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR)?,
            pipe: Pipe::new(&gpu, 4, 16).ok(),
            queue: Queue::on_device(&gpu, 0, None).ok(),
            gpu,
            messages,
        })
    }

    fn use_binary(&self, bytes: &[u8]) -> Outcome {
        let program = Program::from_binary(&self.gpu, bytes)?;
        let binary = Binary::from_bytes(bytes, self.chip).expect("the driver read it");
        assert_eq!(Binary::from_bytes(&program.binary()?, self.chip).as_ref(), Ok(&binary));
        program.build("")?;
        program.info(CL_PROGRAM_KERNEL_NAMES)?;
        program.build_info(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)?;
        for code in &binary.executable().expect("it was built").kernels {
            // `OCL_OUTPUT_ASM` prints this.
            _ = code.assembly(self.chip);
            let name = code.signature.name.split('\0').next().unwrap_or_default();
            if let Ok(kernel) = program.kernel(name) {
                query(&kernel, &code.signature);
                _ = self.launch(&kernel, &code.signature);
            }
        }
        // Otherwise every later input would be refused, and find nothing.
        let (read, messages) =
            (self.gpu.read(&self.buffer), Vec::from_iter(self.messages.try_iter()));
        assert!(read.is_ok(), "the context is lost: {messages:?}");
        Ok(())
    }

    fn set(&self, kernel: &Kernel, index: cl_uint, kind: ArgumentKind) -> Outcome {
        let argument: &dyn Argument = match kind {
            ArgumentKind::Value { bytes: bytes @ ..=MOST_VALUE_BYTES } => {
                &Value(vec![0x81; bytes as usize])
            }
            ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer => &self.buffer,
            ArgumentKind::LocalBuffer => &Local(100),
            ArgumentKind::Image(kind, _)
                if let Some((_, image)) = self.images.iter().find(|it| it.0 == kind) =>
            {
                image
            }
            ArgumentKind::Sampler => &self.sampler,
            ArgumentKind::Pipe { .. } if let Some(pipe) = &self.pipe => pipe,
            ArgumentKind::Queue if let Some(queue) = &self.queue => queue,
            _ => &Value(Vec::new()),
        };
        kernel.set(index, argument)
    }

    fn launch(&self, kernel: &Kernel, signature: &program::Signature) -> Outcome {
        (0..).zip(&signature.arguments).try_for_each(|(at, it)| self.set(kernel, at, it.kind))?;
        let largest = kernel.group_info(CL_KERNEL_WORK_GROUP_SIZE)?.value()?;
        let required = signature.required_local_size.map(|sizes| sizes.map(|size| size as usize));
        let group = required.unwrap_or([largest, 1, 1]);
        for range in [Range::new([259, 3, 2]).offset([1, 2, 3]), Range::new(group).local(group)] {
            _ = self.gpu.queue.launch(kernel, range, &[]);
        }
        self.gpu.queue.finish()
    }
}

fn query(kernel: &Kernel, signature: &program::Signature) {
    for name in CL_KERNEL_FUNCTION_NAME..=CL_KERNEL_ATTRIBUTES {
        _ = kernel.info(name);
    }
    let names = CL_KERNEL_WORK_GROUP_SIZE..=CL_KERNEL_PRIVATE_MEM_SIZE;
    for name in names.chain([CL_KERNEL_SPILL_MEM_SIZE_INTEL]) {
        _ = kernel.group_info(name);
    }
    for index in 0..signature.arguments.len() as cl_uint {
        for name in CL_KERNEL_ARG_ADDRESS_QUALIFIER..=CL_KERNEL_ARG_NAME {
            _ = kernel.argument_info(index, name);
        }
    }
    for name in [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE] {
        _ = kernel.sub_group_info::<usize>(name, &[24, 2]);
    }
    for name in [CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_NUM_SUB_GROUPS] {
        _ = kernel.sub_group_info::<usize>(name, &[]);
    }
    _ = kernel.sub_group_info::<[usize; 3]>(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[2]);
}
