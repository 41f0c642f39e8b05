//! The one platform.

use cruller_gen::chip::Chip;
use cruller_gen::fork::Lazy;
use cruller_gen::gem::Gpu;
use cruller_gen::language;
use cruller_gen::program::binary::FORMAT_VERSION;
use once_cell::race::OnceBox;
use opencl_sys::{cl_version, make_version};

use super::compiler;
use crate::device::Device;
use crate::error::Error;
use crate::object::{Kind, Object, Ref};

pub const NAME: &str = "Cruller";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Cruller ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);
const API_EXTENSIONS: &[&str] = &[
    "cl_intel_device_attribute_query",
    "cl_intel_planar_yuv",
    "cl_intel_va_api_media_sharing",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_external_memory",
    "cl_khr_external_memory_dma_buf",
    "cl_khr_gl_event",
    "cl_khr_gl_sharing",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_pci_bus_info",
    "cl_khr_spir",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_suggested_local_work_size",
];

pub fn extensions(chip: Chip) -> Vec<&'static str> {
    API_EXTENSIONS.iter().copied().chain(language::extensions(chip)).collect()
}

/// Applications name their caches of binaries after this, so it changes whenever generated code
/// can.
pub fn driver_version() -> String {
    format!("{}.{FORMAT_VERSION}.{}", env!("CARGO_PKG_VERSION"), compiler::fingerprint())
}

pub struct Platform {
    /// Found without a lock, which a fork during the search would leave held in the child.
    devices: OnceBox<Vec<Ref<Device>>>,
}

impl Kind for Platform {
    const INVALID: Error = Error::InvalidPlatform;
    const SURVIVES_FORK: bool = true;
}

impl Platform {
    pub fn get() -> &'static Ref<Self> {
        static PLATFORM: Lazy<Ref<Platform>> = Lazy::new(|| {
            // The library's path may be relative, and the application may yet change directory.
            let _found_now = compiler::PATH.as_path();
            Object::new(Platform { devices: OnceBox::new() })
        });
        &PLATFORM
    }

    pub fn devices(&self) -> &[Ref<Device>] {
        self.devices.get_or_init(|| {
            Box::new(Gpu::find().into_iter().filter_map(Device::new).map(Object::new).collect())
        })
    }

    /// Those that every device has.
    pub fn extensions(&self) -> Vec<&'static str> {
        let lists = self.devices().iter().map(|device| extensions(device.gpu.model.chip));
        let common = lists.reduce(|mut common, list| {
            common.retain(|name| list.contains(name));
            common
        });
        common.unwrap_or_else(|| API_EXTENSIONS.to_vec())
    }
}
