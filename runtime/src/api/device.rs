//! Listing devices, and what they report.

use cruller_gen::language;
use cruller_gen::program::{ImageType, MAX_SAMPLERS, MAX_TYPE_ALIGNMENT, printf};
use opencl_sys::*;

use super::argument::Out;
use super::info::Info;
use super::platform::{extensions_with_version, list};
use crate::core::platform::{self, Platform};
use crate::device::{self, Device};
use crate::error::{Error, Result, require};
use crate::object::Ref;

/// The devices of a type, of which there may be none.
pub fn of_type(device_type: cl_device_type) -> Result<&'static [Ref<Device>]> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    let is_known = device_type != 0 && device_type & !KNOWN == 0;
    require(is_known || device_type == CL_DEVICE_TYPE_ALL, Error::InvalidDeviceType)?;
    let devices = Platform::get().devices();
    Ok(if device_type & CL_DEVICE_TYPE_GPU != 0 {
        devices
    } else if device_type & CL_DEVICE_TYPE_DEFAULT != 0 {
        devices.get(..1).unwrap_or_default()
    } else {
        &[]
    })
}

pub fn ids(
    _: Option<Ref<Platform>>,
    device_type: cl_device_type,
    room: cl_uint,
    handles: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    let devices = of_type(device_type)?;
    list(devices, room, handles, count)?;
    require(!devices.is_empty(), Error::DeviceNotFound)
}

/// Root devices are not counted.
pub fn retain_or_release(_: Ref<Device>) -> Result<()> {
    Ok(())
}

pub fn info(device: Ref<Device>, name: cl_device_info) -> Result<Info> {
    identity(&device, name)
        .or_else(|| language_support(name))
        .or_else(|| capability(&device, name))
        .or_else(|| image_support(&device, name))
        .or_else(|| absent_feature(name))
        .ok_or(Error::InvalidValue)
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
        CL_DEVICE_NAME => device.gpu.model.name.into(),
        CL_DEVICE_VENDOR => device::VENDOR.into(),
        CL_DEVICE_VENDOR_ID => device::VENDOR_ID.into(),
        CL_DEVICE_PLATFORM => Platform::get().into(),
        CL_DEVICE_PROFILE => platform::PROFILE.into(),
        CL_DEVICE_VERSION => platform::VERSION.into(),
        CL_DEVICE_NUMERIC_VERSION => platform::NUMERIC_VERSION.into(),
        CL_DRIVER_VERSION => platform::driver_version().into(),
        // The specification fixes the form. No version has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => true.into(),
        _ => return None,
    })
}

fn language_support(name: cl_device_info) -> Option<Info> {
    let extensions = platform::EXTENSIONS.iter().chain(language::EXTENSIONS).copied();
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => true.into(),
        CL_DEVICE_OPENCL_C_VERSION => {
            let (major, minor) = language::DEFAULT_VERSION;
            format!("OpenCL C {major}.{minor} {}", platform::NAME).into()
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => language::VERSIONS
            .iter()
            .map(|&(major, minor)| Info::name_version("OpenCL C", make_version(major, minor, 0)))
            .collect(),
        CL_DEVICE_OPENCL_C_FEATURES => language::FEATURES
            .iter()
            .map(|feature| Info::name_version(feature, make_version(3, 0, 0)))
            .collect(),
        CL_DEVICE_EXTENSIONS => extensions.collect::<Vec<_>>().join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => extensions_with_version(extensions),
        _ => return None,
    })
}

fn capability(device: &Device, name: cl_device_info) -> Option<Info> {
    let descriptor = &device.descriptor;
    let widths = &descriptor.vector_widths;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => device.gpu.eus.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => device.gpu.max_megahertz().unwrap_or(0).into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => device.max_group_size.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::from_iter([device.max_group_size; 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => descriptor.group_size_multiple.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => {
            widths.char.into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
            widths.short.into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT => {
            widths.int.into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => {
            widths.long.into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            widths.float.into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            widths.double.into()
        }
        CL_DEVICE_SINGLE_FP_CONFIG => descriptor.single_precision.into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => descriptor.double_precision.into(),
        CL_DEVICE_ADDRESS_BITS => 64u32.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => device.global_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            device.max_buffer_bytes.into()
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => descriptor.max_constant_arguments.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => (printf::BUFFER_BYTES as usize).into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => descriptor.max_parameter_bytes.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (MAX_TYPE_ALIGNMENT * 8).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => MAX_TYPE_ALIGNMENT.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => (device::CACHE_LINE_BYTES as u32).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => u64::from(device.gpu.model.data_cache_bytes()).into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => descriptor.local_bytes.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => device.clock.resolution().into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => (CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL).into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => descriptor.queue_properties.into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => descriptor.atomics.into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => descriptor.fences.into(),
        // Zero asks for the natural alignment of the type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        _ => return None,
    })
}

fn image_support(device: &Device, name: cl_device_info) -> Option<Info> {
    let limit = |image_type, axis: usize| device.max_image_size(image_type)[axis].into();
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => true.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => {
            device.descriptor.max_image_arguments.into()
        }
        CL_DEVICE_MAX_SAMPLERS => (MAX_SAMPLERS as u32).into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => limit(ImageType::Plane, 0),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => limit(ImageType::Plane, 1),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => limit(ImageType::Volume, 0),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => limit(ImageType::Volume, 1),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => limit(ImageType::Volume, 2),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => limit(ImageType::PlaneArray, 2),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => limit(ImageType::Buffer, 0),
        // A linear surface needs only whole texels (BXT PRM volume 2c, RENDER_SURFACE_STATE).
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 1u32.into(),
        _ => return None,
    })
}

/// The answers that the specification gives for a feature that is not offered.
fn absent_feature(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => false.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_NUM_SUB_GROUPS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => 0u32.into(),
        CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES => 0usize.into(),
        CL_DEVICE_BUILT_IN_KERNELS | CL_DEVICE_IL_VERSION => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION
        | CL_DEVICE_ILS_WITH_VERSION
        | CL_DEVICE_PARTITION_TYPE => Info::default(),
        _ => return None,
    })
}
