//! What all Gen devices offer, and what each generation changes.

use cruller_gen::chip::Generation;
use cruller_gen::state::LocalSize;
use opencl_sys::*;

pub const GIB: u64 = 1 << 30;

const ROUNDING: cl_device_fp_config =
    CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
const IEEE_754: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_FMA | ROUNDING;

const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

pub struct VectorWidths {
    pub char: u32,
    pub short: u32,
    pub int: u32,
    pub long: u32,
    pub float: u32,
    pub double: u32,
    pub half: u32,
}

/// In texels. Sources: RENDER_SURFACE_STATE in the BYT PRM, volume 2d, and the BXT PRM, volume 2c.
pub struct ImageLimits {
    /// The width and height of 1D and 2D images.
    pub side: usize,
    pub volume_side: usize,
    /// Slices or layers.
    pub depth: usize,
    pub buffer: usize,
}

pub struct Descriptor {
    pub max_group_size: usize,
    pub group_size_multiple: usize,
    pub vector_widths: VectorWidths,
    pub single_precision: cl_device_fp_config,
    pub double_precision: cl_device_fp_config,
    pub half_precision: cl_device_fp_config,
    pub max_global_bytes: u64,
    /// The largest raw surface, and so the largest buffer.
    pub max_surface_bytes: u64,
    pub local_bytes: u64,
    pub max_parameter_bytes: usize,
    pub max_constant_arguments: u32,
    /// Of those that a kernel reads, and of those that it writes.
    pub max_image_arguments: u32,
    /// Each takes more of a thread's payload.
    pub max_read_write_images: u32,
    pub images: ImageLimits,
    pub max_variable_bytes: usize,
    pub max_pipe_arguments: u32,
    pub max_pipe_reservations: u32,
    pub max_packet_bytes: u32,
    pub max_device_queues: u32,
    pub preferred_queue_bytes: u32,
    pub queue_properties: cl_command_queue_properties,
    pub atomics: cl_device_atomic_capabilities,
    pub fences: cl_device_atomic_capabilities,
}

const COMMON: Descriptor = Descriptor {
    max_group_size: 256,
    group_size_multiple: 16,
    // A work-item is one lane, so vectors gain nothing but in narrow types, which they move by
    // dwords.
    vector_widths: VectorWidths {
        char: 4,
        short: 2,
        int: 1,
        long: 1,
        float: 1,
        double: 1,
        half: 0,
    },
    // Gen7's `fma` is right, but in software. For doubles, OpenCL demands the flag even so.
    single_precision: CL_FP_INF_NAN | ROUNDING | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    double_precision: IEEE_754,
    half_precision: 0,
    max_global_bytes: 2 * GIB,
    max_surface_bytes: GIB,
    local_bytes: LocalSize::MAX_BYTES as u64,
    // Room for 128 images and 16 other arguments.
    max_parameter_bytes: 1152,
    max_constant_arguments: 16,
    max_image_arguments: 128,
    max_read_write_images: 64,
    max_variable_bytes: 1 << 20,
    max_pipe_arguments: 16,
    max_pipe_reservations: 16,
    max_packet_bytes: 1024,
    max_device_queues: 4,
    preferred_queue_bytes: 128 << 10,
    images: ImageLimits { side: 16384, volume_side: 2048, depth: 2048, buffer: 1 << 27 },
    queue_properties: CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    atomics: ATOMICS,
    fences: ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
};

const GEN8: Descriptor = Descriptor {
    single_precision: COMMON.single_precision | IEEE_754,
    group_size_multiple: 32,
    half_precision: IEEE_754,
    vector_widths: VectorWidths { half: 2, ..COMMON.vector_widths },
    // A buffer must be able to take a quarter.
    max_global_bytes: 4 * GIB,
    ..COMMON
};

const GEN9: Descriptor = Descriptor {
    max_global_bytes: 8 * GIB,
    // A surface can have 4 GiB (Mesa, `isl.c`). With half that, no negative offset wraps into one.
    max_surface_bytes: 2 * GIB,
    images: ImageLimits { volume_side: 16384, ..COMMON.images },
    ..GEN8
};

const GEN11: Descriptor = Descriptor { double_precision: IEEE_754 | CL_FP_SOFT_FLOAT, ..GEN9 };

impl Descriptor {
    pub fn of(generation: Generation) -> Self {
        match generation {
            Generation::Gen7 | Generation::Gen75 => COMMON,
            Generation::Gen8 => GEN8,
            Generation::Gen9 => GEN9,
            Generation::Gen11 => GEN11,
        }
    }
}
