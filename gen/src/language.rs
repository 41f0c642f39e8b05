//! The OpenCL C that the compiler accepts for a chip, which is what the runtime reports.

use crate::chip::Chip;

/// A version of OpenCL C, as major and minor numbers.
pub type Version = (u32, u32);

/// The version used without `-cl-std`.
pub const DEFAULT_VERSION: Version = (1, 2);

/// What a kernel may ask for as its sub-group size. A sub-group is a hardware thread.
pub const SUB_GROUP_SIZES: [u32; 2] = [8, 16];

const EXTENSIONS: &[&str] = &[
    "cl_intel_media_block_io",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
];

const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// Every version that `-cl-std` may name.
pub const VERSIONS: [Version; 5] = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0)];

/// Those that a chip has in full. 2.0 has no optional parts.
pub fn versions(chip: Chip) -> impl Iterator<Item = Version> {
    VERSIONS.into_iter().filter(move |&version| version != (2, 0) || chip.can_enqueue())
}

/// The latest that has all of the earlier ones, for CL_DEVICE_OPENCL_C_VERSION.
pub fn compatible_version(chip: Chip) -> Version {
    if chip.can_enqueue() { (2, 0) } else { DEFAULT_VERSION }
}

/// The extensions of the language. Each has version 1.0.0, and is defined as a macro.
pub fn extensions(chip: Chip) -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().copied().chain(chip.facts().has_fp16.then_some("cl_khr_fp16"))
}

/// The optional features of OpenCL C 3.0. Each has version 3.0.0.
pub fn features(chip: Chip) -> impl Iterator<Item = &'static str> {
    FEATURES.iter().copied().chain(chip.can_enqueue().then_some("__opencl_c_device_enqueue"))
}
