//! The structures and statuses of Mesa's interop interface, version 2 (its `mesa_glinterop.h`).

use std::ffi::c_int;

use crate::error::{Error, Result};

/// The first with strides, modifiers and fences.
pub const VERSION: u32 = 2;

/// Version 1, which has all that we need.
#[derive(Default)]
#[repr(C)]
pub struct DeviceInfo {
    pub version: u32,
    pub pci_address: [u32; 4],
    pub vendor_id: u32,
    pub device_id: u32,
}

#[derive(Default)]
#[repr(C)]
pub struct Request {
    pub version: u32,
    pub target: u32,
    pub object: u32,
    pub level: u32,
    /// Zero is for reading and writing.
    pub access: u32,
    pub driver_data_bytes: u32,
    pub driver_data: usize,
}

#[derive(Default)]
#[repr(C)]
pub struct Export {
    pub version: u32,
    pub dma_buf: c_int,
    pub internal_format: u32,
    pub buffer_offset: usize,
    pub buffer_bytes: usize,
    pub first_level: u32,
    /// Zero unless the texture is immutable.
    pub levels: u32,
    pub first_layer: u32,
    pub layers: u32,
    pub driver_data_bytes: u32,
    pub size: [u32; 3],
    pub stride: u32,
    pub modifier: u64,
}

#[repr(C)]
pub struct Flush {
    pub version: u32,
    pub sync: usize,
    pub fence: *mut c_int,
}

// Each takes a display and a context first.
pub type QueryDevice = unsafe extern "C" fn(usize, usize, *mut DeviceInfo) -> c_int;
pub type ExportObject = unsafe extern "C" fn(usize, usize, *mut Request, *mut Export) -> c_int;
pub type FlushObjects = unsafe extern "C" fn(usize, usize, u32, *mut Request, *mut Flush) -> c_int;

pub fn outcome(status: c_int) -> Result<()> {
    Err(match status {
        0 => return Ok(()),
        1 => Error::OutOfResources,
        2 => Error::OutOfHostMemory,
        5 | 6 => Error::InvalidContext,
        7 => Error::InvalidValue,
        8 => Error::InvalidGlObject,
        9 => Error::InvalidMipLevel,
        _ => Error::InvalidOperation,
    })
}
