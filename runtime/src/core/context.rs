//! Contexts.

use std::io::{self, Write};
use std::sync::Arc;

use opencl_sys::cl_context_properties;

use super::known_answer;
use super::scheduler::Scheduler;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::object::{Kind, Object, Ref};

/// Tells the application what went wrong.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    pub properties: Vec<cl_context_properties>,
    pub scheduler: Arc<Scheduler>,
}

impl Kind for Context {
    const INVALID: Error = Error::InvalidContext;
}

impl Context {
    /// A device that is listed twice counts once.
    pub fn create(
        listed: &[Ref<Device>],
        properties: &[cl_context_properties],
        notify: Option<Notify>,
    ) -> Result<Ref<Self>> {
        let mut devices = Vec::new();
        for device in listed {
            if !devices.contains(device) {
                devices.push(device.clone());
            }
        }
        for device in &devices {
            device.reopen_after_fork().map_err(|_| Error::DeviceNotAvailable)?;
            if let Err(failure) = known_answer::check(device) {
                let message = format!(
                    "Cruller will not use {}: {failure}. Run `cruller doctor` to learn more.",
                    device.gpu.model.name
                );
                match &notify {
                    Some(notify) => notify(&message),
                    // The error code alone would leave the user nothing to go on.
                    None => drop(writeln!(io::stderr(), "{message}")),
                }
                return Err(Error::DeviceNotAvailable);
            }
        }
        let scheduler = Scheduler::start(&devices, notify).map_err(|_| Error::OutOfResources)?;
        Ok(Object::new(Self { devices, properties: properties.to_vec(), scheduler }))
    }

    /// Whether every device takes a memory object of this size.
    pub fn can_allocate(&self, bytes: usize) -> bool {
        self.devices.iter().all(|device| bytes as u64 <= device.max_buffer_bytes)
    }

    pub fn index_of(&self, device: &Ref<Device>) -> Result<usize> {
        self.devices.iter().position(|ours| ours == device).ok_or(Error::InvalidDevice)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.scheduler.close();
    }
}
