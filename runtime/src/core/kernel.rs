//! Kernels, and the values of their arguments.

use std::sync::{Arc, Mutex, Weak};

use cruller_gen::batch::{self, Argument, Executable, Launch, Range};
use cruller_gen::program::{
    self, ArgumentKind, ImageAccess, MAX_TYPE_ALIGNMENT, Sampling, Signature,
};
use smallvec::SmallVec;

use super::family::Family;
use super::memory::{Held, Memory};
use super::program::{Attachment, Program};
use super::queue::Queue;
use super::scheduler::Work;
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::{Kind, Object, Ref};

#[derive(Clone)]
pub enum Value {
    Bytes(SmallVec<[u8; 16]>),
    /// The specification does not let a kernel keep a buffer alive.
    Buffer(Option<Weak<Object<Memory>>>),
    /// An address in shared virtual memory.
    Shared(usize),
    Image(Weak<Object<Memory>>, ImageAccess),
    Sampler(Sampling),
    Local {
        bytes: u64,
    },
}

pub struct Kernel {
    pub program: Ref<Program>,
    attachment: Attachment,
    values: Mutex<Vec<Option<Value>>>,
}

impl Kind for Kernel {
    const INVALID: Error = Error::InvalidKernel;
}

/// The local memory of a work-group: what the kernel declares, then its arguments.
pub(super) struct LocalMemory {
    pub bytes: u64,
}

impl LocalMemory {
    /// Gives the offset of a new argument.
    pub fn add(&mut self, bytes: u64) -> u64 {
        let offset =
            self.bytes.checked_next_multiple_of(MAX_TYPE_ALIGNMENT.into()).unwrap_or(u64::MAX);
        self.bytes = offset.saturating_add(bytes);
        offset
    }
}

impl Kernel {
    pub fn create(program: &Ref<Program>, name: &[u8]) -> Result<Ref<Self>> {
        let kernel = Self {
            program: program.clone(),
            attachment: program.attach(name)?,
            values: Mutex::default(),
        };
        lock(&kernel.values).resize(kernel.signature().arguments.len(), None);
        Ok(Object::new(kernel))
    }

    pub fn duplicate(&self) -> Ref<Self> {
        let values = lock(&self.values).clone().into();
        Object::new(Self {
            program: self.program.clone(),
            attachment: self.attachment.clone(),
            values,
        })
    }

    pub fn signature(&self) -> &Signature {
        let mut executables = self.attachment.executables.iter().flatten();
        &executables.next().expect("a kernel is built for some device").kernel.signature
    }

    pub fn executable(&self, device: &Ref<Device>) -> Option<&Arc<Executable>> {
        self.attachment.executables[self.program.index_of(device).ok()?].as_ref()
    }

    pub fn set_argument(&self, index: usize, value: Value) {
        lock(&self.values)[index] = Some(value);
    }

    pub fn has_all_arguments(&self) -> bool {
        lock(&self.values).iter().all(Option::is_some)
    }

    /// Whether the way in which work-items are grouped can make a difference to them.
    pub fn notices_groups(&self, code: &program::Kernel) -> bool {
        code.queries_group || code.uses_barrier || self.local_bytes(code) > 0
    }

    /// The local memory that a group needs. An argument that has not been set counts its padding,
    /// so that all the rest may be given to it.
    pub fn local_bytes(&self, code: &program::Kernel) -> u64 {
        let mut local = LocalMemory { bytes: code.local_bytes.into() };
        for (argument, value) in code.signature.arguments.iter().zip(lock(&self.values).iter()) {
            if argument.kind == ArgumentKind::LocalBuffer {
                local.add(if let Some(Value::Local { bytes }) = value { *bytes } else { 0 });
            }
        }
        local.bytes
    }

    /// Captures the arguments as they are now.
    pub fn launch(
        &self,
        queue: &Ref<Queue>,
        executable: &Arc<Executable>,
        range: Range,
    ) -> Result<Work> {
        let (code, shared) = (&executable.kernel, &queue.context.shared);
        let mut local = LocalMemory { bytes: code.local_bytes.into() };
        let mut held = Vec::new();
        let capture = |value: &Option<Value>| {
            let usable = |memory: &Weak<Object<Memory>>| {
                let memory = memory.upgrade().ok_or(Error::InvalidMemObject)?;
                memory.check_acquired().map(|()| memory)
            };
            Ok(match value.as_ref().ok_or(Error::InvalidKernelArgs)? {
                Value::Bytes(bytes) => Argument::Value(bytes.clone()),
                Value::Buffer(None) => Argument::Buffer(None),
                Value::Buffer(Some(buffer)) => {
                    let (span, _) =
                        held.push_mut(Held::Object(usable(buffer)?)).views(queue.engine);
                    Argument::Buffer(Some(span))
                }
                &Value::Shared(address) => {
                    let (storage, offset) =
                        shared.find(address, 0).ok_or(Error::InvalidKernelArgs)?;
                    let (span, _) = held.push_mut(Held::Shared(storage)).views(queue.engine);
                    Argument::Pointer(span, offset as u32)
                }
                Value::Image(image, access) => {
                    let image = usable(image)?;
                    let argument = image.image_argument(queue.engine, *access)?;
                    let fits = argument.span.bytes() <= queue.device().descriptor.max_surface_bytes;
                    require(fits || !code.reads_images_as_memory(), Error::OutOfResources)?;
                    let is_known = argument.has_plain_tiles() || !code.knows_only_plain_tiles();
                    require(is_known, Error::InvalidProgramExecutable)?;
                    held.push(Held::Object(image));
                    Argument::Image(Box::new(argument))
                }
                Value::Sampler(sampling) => Argument::Sampler(*sampling),
                // An offset that does not fit fails the launch by its total.
                Value::Local { bytes } => Argument::Local { offset: local.add(*bytes) as u32 },
            })
        };
        let arguments = lock(&self.values).iter().map(capture).collect::<Result<_>>()?;
        let mut launch = prepare(queue, executable, arguments, local, range)?;
        // Programs often leave out of `clSetKernelExecInfo` some of what they point to.
        if code.is_stateless || executable.enqueues {
            for storage in shared.all() {
                launch.reachable.push(held.push_mut(Held::Shared(storage)).views(queue.engine).0);
            }
        }
        if executable.enqueues {
            let family = Family::new(queue, self.program.executables(queue.device())?, held)?;
            return Ok(Work::Native(Box::new(move |event| family.run(launch, event))));
        }
        Ok(Work::Launches(vec![launch], held))
    }
}

pub(super) fn prepare(
    queue: &Queue,
    executable: &Arc<Executable>,
    arguments: Vec<Argument>,
    local: LocalMemory,
    range: Range,
) -> Result<Launch> {
    let mut workspace = lock(&queue.context.scheduler.workspaces[queue.engine]);
    let gpu = &queue.device().gpu;
    match Launch::new(gpu, &mut workspace, executable.clone(), arguments, local.bytes, range) {
        Ok(launch) => Ok(launch),
        Err(batch::Error::System(_)) => Err(Error::MemObjectAllocationFailure),
        Err(_) => Err(Error::OutOfResources),
    }
}
