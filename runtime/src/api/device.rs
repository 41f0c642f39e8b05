//! Listing devices, and what they report.

use cruller_gen::chip::Generation;
use cruller_gen::compiler::spirv;
use cruller_gen::language::{self, SUB_GROUP_SIZES};
use cruller_gen::program::{ImageType, MAX_SAMPLERS, MAX_TYPE_ALIGNMENT, children, printf};
use opencl_sys::*;

use super::argument::Out;
use super::external;
use super::info::Info;
use super::platform::{extensions_with_version, list};
use crate::core::planar;
use crate::core::platform::{self, Platform};
use crate::device::{self, Device, clock};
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

pub fn both_times(
    device: Ref<Device>,
    on_device: Out<cl_ulong>,
    on_host: Out<cl_ulong>,
) -> Result<()> {
    require(!on_device.is_null() && !on_host.is_null(), Error::InvalidValue)?;
    let now = device.clock.now().ok_or(Error::OutOfResources)?;
    on_device.set(|| now);
    host_time(device, on_host)
}

pub fn host_time(_: Ref<Device>, time: Out<cl_ulong>) -> Result<()> {
    require(!time.is_null(), Error::InvalidValue).map(|()| time.set(clock::host_time))
}

pub fn info(device: Ref<Device>, name: cl_device_info) -> Result<Info> {
    identity(&device, name)
        .or_else(|| hardware(&device, name))
        .or_else(|| language_support(&device, name))
        .or_else(|| capability(&device, name))
        .or_else(|| image_support(&device, name))
        .or_else(|| optional_feature(&device, name))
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

fn hardware(device: &Device, name: cl_device_info) -> Option<Info> {
    let (gpu, topology) = (&device.gpu, device.gpu.model.topology);
    let pci_id = u32::from(gpu.model.pci_id);
    Some(match name {
        CL_DEVICE_PCI_BUS_INFO_KHR => Info::from_iter(gpu.pci_address()?),
        CL_DEVICE_UUID_KHR => {
            let [domain, bus, slot, function] = gpu.pci_address().unwrap_or_default();
            Info::from_iter([device::VENDOR_ID | pci_id << 16, domain, bus, slot << 8 | function])
        }
        CL_DRIVER_UUID_KHR => {
            let digest = blake3::hash(platform::driver_version().as_bytes());
            digest.as_bytes()[..CL_UUID_SIZE_KHR].iter().copied().collect()
        }
        CL_DEVICE_IP_VERSION_INTEL => Info::from(match gpu.generation() {
            Generation::Gen7 => make_version(7, 0, 0),
            Generation::Gen75 => make_version(7, 5, 0),
            Generation::Gen8 => make_version(8, 0, 0),
            Generation::Gen9 => make_version(9, 0, 0),
            Generation::Gen11 => make_version(11, 0, 0),
        }),
        CL_DEVICE_ID_INTEL => pci_id.into(),
        CL_DEVICE_NUM_SLICES_INTEL => topology.slices.into(),
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => gpu.subslices.div_ceil(topology.slices).into(),
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => gpu.eus.div_ceil(gpu.subslices).into(),
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL => topology.threads_per_eu.into(),
        _ => return None,
    })
}

fn language_support(device: &Device, name: cl_device_info) -> Option<Info> {
    let chip = device.gpu.model.chip;
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => true.into(),
        CL_DEVICE_IL_VERSION => {
            spirv::VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" ").into()
        }
        CL_DEVICE_ILS_WITH_VERSION => spirv::VERSIONS
            .into_iter()
            .map(|(major, minor)| Info::name_version("SPIR-V", make_version(major, minor, 0)))
            .collect(),
        CL_DEVICE_SPIR_VERSIONS => "1.2".into(),
        CL_DEVICE_OPENCL_C_VERSION => {
            let (major, minor) = language::compatible_version(chip);
            format!("OpenCL C {major}.{minor} {}", platform::NAME).into()
        }
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
            let (major, minor) = language::compatible_version(chip);
            make_version(major, minor, 0).into()
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => language::versions(chip)
            .map(|(major, minor)| Info::name_version("OpenCL C", make_version(major, minor, 0)))
            .collect(),
        CL_DEVICE_OPENCL_C_FEATURES => language::features(chip)
            .map(|feature| Info::name_version(feature, make_version(3, 0, 0)))
            .collect(),
        CL_DEVICE_EXTENSIONS => platform::extensions(chip).join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => extensions_with_version(platform::extensions(chip)),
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
        CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL => limit(ImageType::Plane, 0),
        CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL => {
            planar::MAX_HEIGHT.min(device.max_image_size(ImageType::Plane)[1]).into()
        }
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => external::handle_types(),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => Info::default(),
        // A linear surface needs only whole texels (BXT PRM volume 2c, RENDER_SURFACE_STATE).
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 1u32.into(),
        _ => return None,
    })
}

/// Where the chip lacks a feature, the specification asks for zeros.
fn optional_feature(device: &Device, name: cl_device_info) -> Option<Info> {
    let descriptor = &device.descriptor;
    let enqueues = device.gpu.model.chip.can_enqueue();
    let if_enqueues = |value: u32| Info::from(if enqueues { value } else { 0 });
    let bits = |is_offered, bits: cl_bitfield| Info::from(if is_offered { bits } else { 0 });
    Some(match name {
        CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        // A group's threads are all on the GPU at once, and take turns.
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => true.into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => (device.max_group_size as u32 / SUB_GROUP_SIZES[0]).into(),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => SUB_GROUP_SIZES.into_iter().map(|size| size as usize).collect(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => descriptor.vector_widths.half.into(),
        CL_DEVICE_HALF_FP_CONFIG if descriptor.half_precision != 0 => descriptor.half_precision.into(),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => descriptor.max_read_write_images.into(),
        CL_DEVICE_MAX_PIPE_ARGS => descriptor.max_pipe_arguments.into(),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => descriptor.max_pipe_reservations.into(),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => descriptor.max_packet_bytes.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => descriptor.max_variable_bytes.into(),
        CL_DEVICE_SVM_CAPABILITIES => bits(device.shares_addresses(), CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => if_enqueues(descriptor.preferred_queue_bytes),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => if_enqueues(children::RECORD_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => if_enqueues(descriptor.max_device_queues),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => if_enqueues(children::EVENTS as u32),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => bits(enqueues, descriptor.queue_properties),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => bits(enqueues, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
        _ => return None,
    })
}

/// The answers that the specification gives for a feature that is not offered.
fn absent_feature(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_LUID_VALID_KHR => false.into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES | CL_DEVICE_NODE_MASK_KHR => 0u32.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_LUID_KHR
        | CL_DEVICE_FEATURE_CAPABILITIES_INTEL => 0u64.into(),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => 0usize.into(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::default(),
        _ => return None,
    })
}
