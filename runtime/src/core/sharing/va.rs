//! Surfaces of VA-API. The structures are from libva's `va_backend.h` and `va_drmcommon.h`.

use std::ffi::{c_int, c_void};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};

use cruller_gen::gem::Gpu;
use cruller_gen::program::ImageType;
use libloading::Library;
use opencl_sys::*;

use super::{Import, Origin, Placement};
use crate::core::image::Description;
use crate::core::image_format::Format;
use crate::core::memory::{Memory, Request};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub const ACQUIRE: cl_command_type = 0x409a;
pub const RELEASE: cl_command_type = 0x409b;

const DISPLAY_MAGIC: c_int = 0x5641_4430;
const MEMORY_TYPE_DRM_PRIME_2: u32 = 0x4000_0000;
const READ_WRITE_IN_SEPARATE_LAYERS: u32 = 0x3 | 0x4;
const STATUS_ALLOCATION_FAILED: c_int = 2;

/// Formats with a plane of luma, and one of chroma at half the width and height.
const FORMATS: [(&[u8; 4], cl_channel_type); 4] = [
    (b"NV12", CL_UNORM_INT8),
    (b"P010", CL_UNORM_INT16),
    (b"P012", CL_UNORM_INT16),
    (b"P016", CL_UNORM_INT16),
];

/// The start of a `VADisplayContext`.
#[repr(C)]
struct DisplayStart {
    magic: c_int,
    _next: usize,
    driver: *const DriverStart,
}

/// The start of a `VADriverContext`.
#[repr(C)]
struct DriverStart {
    _tables: [usize; 6],
    _numbers: [c_int; 9],
    _vendor: usize,
    /// Null until `vaInitialize` has loaded a driver.
    library: *const c_void,
    /// A `drm_state`, which starts with the node's descriptor.
    node: *const c_int,
}

/// A `VADRMPRIMESurfaceDescriptor`.
#[derive(Default)]
#[repr(C)]
struct Export {
    fourcc: [u8; 4],
    width: u32,
    height: u32,
    object_count: u32,
    objects: [ExportedObject; 4],
    layer_count: u32,
    layers: [Layer; 4],
}

#[derive(Default)]
#[repr(C)]
struct ExportedObject {
    dma_buf: c_int,
    _bytes: u32,
    modifier: u64,
}

#[derive(Default)]
#[repr(C)]
struct Layer {
    _format: u32,
    plane_count: u32,
    objects: [u32; 4],
    offsets: [u32; 4],
    pitches: [u32; 4],
}

/// What an image was made from.
#[derive(Clone, Copy)]
pub struct Plane {
    pub surface: u32,
    /// Where the application had that number, which it may ask for again.
    pub surface_address: usize,
    pub index: u32,
}

pub struct Display {
    handle: usize,
    /// Absent for a GPU that is not i915's. No machine has two of one model.
    pci_id: Option<u32>,
    /// Whether the application orders its own calls against ours.
    pub user_synchronises: bool,
    export: unsafe extern "C" fn(usize, u32, u32, u32, *mut Export) -> c_int,
    synchronise: unsafe extern "C" fn(usize, u32) -> c_int,
    _library: Library,
}

impl Display {
    /// Gives nothing for a display that has no driver on a DRM node.
    ///
    /// # Safety
    /// `handle` must be null, or readable. If it is a display, it must outlast its use.
    pub unsafe fn new(handle: *const c_void, user_synchronises: bool) -> Option<Self> {
        // SAFETY: the caller's contract. After the magic number, the pointers are libva's, and the
        // functions have the types of `va.h`.
        unsafe {
            handle.cast::<c_int>().as_ref().filter(|&&magic| magic == DISPLAY_MAGIC)?;
            let driver = (*handle.cast::<DisplayStart>()).driver.as_ref()?;
            let &node = driver.node.as_ref().filter(|&&it| it >= 0 && !driver.library.is_null())?;
            // By its soname, so that it is the copy which the application has loaded.
            let library = Library::new("libva.so.2").ok()?;
            Some(Self {
                handle: handle.expose_provenance(),
                pci_id: Gpu::pci_id_behind(BorrowedFd::borrow_raw(node)),
                user_synchronises,
                export: *library.get(b"vaExportSurfaceHandle\0").ok()?,
                synchronise: *library.get(b"vaSyncSurface\0").ok()?,
                _library: library,
            })
        }
    }

    pub fn runs_on(&self, device: &Device) -> bool {
        self.pci_id == Some(device.gpu.model.pci_id.into())
    }

    /// A frame that was decoded with errors gives a bad status, but is still a frame.
    pub fn await_surface(&self, plane: &Plane) {
        // SAFETY: the display is alive, and its driver checks the number.
        unsafe { (self.synchronise)(self.handle, plane.surface) };
    }

    /// Gives the descriptors too, so that they are closed.
    fn export(&self, surface: u32) -> Result<(Export, Vec<OwnedFd>)> {
        let (mut export, kind) = (Export::default(), MEMORY_TYPE_DRM_PRIME_2);
        // SAFETY: as above, and the structure is the one for this kind of memory.
        let status = unsafe {
            (self.export)(
                self.handle,
                surface,
                kind,
                READ_WRITE_IN_SEPARATE_LAYERS,
                &raw mut export,
            )
        };
        require(status != STATUS_ALLOCATION_FAILED, Error::OutOfResources)?;
        require(status == 0, Error::InvalidMediaSurface)?;
        let objects = export.objects.iter().take(export.object_count as usize);
        // SAFETY: libva gives the caller new descriptors.
        let own = |object: &ExportedObject| unsafe { OwnedFd::from_raw_fd(object.dma_buf) };
        let dma_bufs = objects.take_while(|object| object.dma_buf >= 0).map(own).collect();
        Ok((export, dma_bufs))
    }

    pub fn image(&self, request: Request, plane: Plane) -> Result<Ref<Memory>> {
        let (export, dma_bufs) = self.export(plane.surface)?;
        let known = FORMATS.into_iter().find(|&(fourcc, _)| *fourcc == export.fourcc);
        let (_, channel_type) = known.ok_or(Error::InvalidImageFormatDescriptor)?;
        let &order = [CL_R, CL_RG].get(plane.index as usize).ok_or(Error::InvalidValue)?;
        let format =
            Format::find(order, channel_type).ok_or(Error::InvalidImageFormatDescriptor)?;
        let layer = &export.layers[plane.index as usize];
        // A further plane would say how the surface is compressed.
        let is_plain = export.layer_count == 2 && layer.plane_count == 1;
        require(is_plain, Error::InvalidImageFormatDescriptor)?;
        let object = layer.objects[0] as usize;
        let dma_buf = dma_bufs.get(object).ok_or(Error::InvalidMediaSurface)?;
        let (modifier, offset) = (export.objects[object].modifier, layer.offsets[0] as usize);
        let placement = Placement::exported(modifier, offset, layer.pitches[0])?;
        let [width, height] = [export.width, export.height].map(|it| it.div_ceil(1 << plane.index));
        let size = [width as usize, height as usize, 1];
        let description = Description::exported(&request, ImageType::Plane, format, size)?;
        let import = Import::new(&request.context.devices, dma_buf.as_fd(), Origin::Va(plane))?;
        Memory::imported_image(request, import, description, placement).map_err(|error| match error
        {
            Error::InvalidImageDescriptor | Error::InvalidImageSize => Error::InvalidMediaSurface,
            other => other,
        })
    }
}
