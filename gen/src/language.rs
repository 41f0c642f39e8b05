//! The OpenCL C that the compiler accepts, which is what the runtime reports.

/// A version of OpenCL C, as major and minor numbers.
pub type Version = (u32, u32);

/// Every version that `-cl-std` may name.
pub const VERSIONS: &[Version] = &[(1, 0), (1, 1), (1, 2), (3, 0)];

/// The version used without `-cl-std`, which is also the one in CL_DEVICE_OPENCL_C_VERSION.
pub const DEFAULT_VERSION: Version = (1, 2);

/// The extensions of the language. Each has version 1.0.0, and is defined as a macro.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// The optional features of OpenCL C 3.0. Each has version 3.0.0.
pub const FEATURES: &[&str] =
    &["__opencl_c_3d_image_writes", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"];
