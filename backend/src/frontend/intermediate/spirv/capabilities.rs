//! Which modules a chip takes.

use cruller_gen::chip::Chip;
use cruller_gen::language;
use spirv::Capability::{self, *};

pub fn is_offered(capability: Capability, chip: Chip) -> bool {
    let needed = match capability {
        Addresses | Kernel | Linkage | Int8 | Int16 | Int64 | Vector16 | Float16Buffer
        | ImageBasic | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => {
            return true;
        }
        Float16 => "cl_khr_fp16",
        Float64 => "cl_khr_fp64",
        Int64Atomics => "cl_khr_int64_base_atomics",
        ImageReadWrite => "__opencl_c_read_write_images",
        GenericPointer => "__opencl_c_generic_address_space",
        Pipes => "__opencl_c_pipes",
        DeviceEnqueue => "__opencl_c_device_enqueue",
        Groups | SubgroupDispatch => "cl_khr_subgroups",
        GroupNonUniform | GroupNonUniformVote => "cl_khr_subgroup_non_uniform_vote",
        GroupNonUniformArithmetic => "cl_khr_subgroup_non_uniform_arithmetic",
        GroupNonUniformBallot => "cl_khr_subgroup_ballot",
        GroupNonUniformShuffle => "cl_khr_subgroup_shuffle",
        GroupNonUniformShuffleRelative => "cl_khr_subgroup_shuffle_relative",
        GroupNonUniformClustered => "cl_khr_subgroup_clustered_reduce",
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => {
            "cl_intel_subgroups"
        }
        SubgroupImageMediaBlockIOINTEL => "cl_intel_media_block_io",
        _ => return false,
    };
    language::extensions(chip).chain(language::features(chip)).any(|name| name == needed)
}
