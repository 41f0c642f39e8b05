//! Contexts.

use std::sync::{Arc, Mutex, Weak};

use cruller_gen::batch::Executable;
use opencl_sys::cl_context_properties;

use super::family::Nursery;
use super::known_answer;
use super::queue::Queue;
use super::scheduler::Scheduler;
use super::shared::SharedMemory;
use super::sharing::Partner;
use super::stream::Stream;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::lock;
use crate::object::{Kind, Object, Ref};

/// Tells the application what went wrong.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    pub properties: Vec<cl_context_properties>,
    pub partner: Option<Partner>,
    pub scheduler: Arc<Scheduler>,
    pub shared: SharedMemory,
    /// For each device, the queue on it that `get_default_queue` gives.
    pub default_queues: Mutex<Vec<Weak<Object<Queue>>>>,
    /// For each device, the kernels that copy and fill.
    pub(super) movers: Vec<Mutex<Vec<Arc<Executable>>>>,
    pub(super) nurseries: Vec<Mutex<Option<Nursery>>>,
}

impl Kind for Context {
    const INVALID: Error = Error::InvalidContext;
}

impl Context {
    /// A device that is listed twice counts once.
    pub fn create(
        listed: &[Ref<Device>],
        properties: &[cl_context_properties],
        partner: Option<Partner>,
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
                    None => Stream::Error.print(&(message + "\n")),
                }
                return Err(Error::DeviceNotAvailable);
            }
        }
        let scheduler = Scheduler::start(&devices, notify).map_err(|_| Error::OutOfResources)?;
        let context = Object::new(Self {
            properties: properties.to_vec(),
            partner,
            scheduler,
            shared: SharedMemory::default(),
            default_queues: Mutex::new(devices.iter().map(|_| Weak::new()).collect()),
            movers: devices.iter().map(|_| Mutex::default()).collect(),
            nurseries: devices.iter().map(|_| Mutex::default()).collect(),
            devices,
        });
        context.scheduler.belong_to(&context);
        Ok(context)
    }

    /// Whether every device takes a memory object of this size.
    pub fn can_allocate(&self, bytes: usize) -> bool {
        self.devices.iter().all(|device| bytes as u64 <= device.max_buffer_bytes)
    }

    /// Whether every device can have memory at the CPU's address.
    pub fn shares_addresses(&self) -> bool {
        self.devices.iter().all(|device| device.shares_addresses())
    }

    pub fn default_queue(&self, engine: usize) -> Option<Ref<Queue>> {
        lock(&self.default_queues)[engine].upgrade()
    }

    pub fn default_queue_or(&self, engine: usize, new: impl FnOnce() -> Ref<Queue>) -> Ref<Queue> {
        let default = &mut lock(&self.default_queues)[engine];
        let queue = default.upgrade().unwrap_or_else(new);
        *default = Arc::downgrade(&queue);
        queue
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
