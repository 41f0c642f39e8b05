//! Telling the kernel when the CPU uses imported memory.

use std::io;
use std::sync::Arc;

use cruller_gen::gem::Buffer;

use crate::core::memory::Memory;
use crate::core::scheduler::Work;
use crate::error::{Error, Result};

type Notice = fn(&Buffer, bool) -> io::Result<()>;

#[derive(Clone, Default)]
pub struct CpuAccess {
    /// Absent for memory of our own.
    buffer: Option<Arc<Buffer>>,
    writes: bool,
}

impl Memory {
    pub fn cpu_access(&self, writes: bool) -> CpuAccess {
        let buffer = self.storage.import.as_ref().map(|import| import.span(0).buffer().clone());
        CpuAccess { buffer, writes }
    }
}

impl CpuAccess {
    pub fn writing(self) -> Self {
        Self { writes: true, ..self }
    }

    fn tell(&self, notice: Notice) -> Result<()> {
        let told = self.buffer.iter().try_for_each(|buffer| notice(buffer, self.writes));
        told.map_err(|_| Error::OutOfResources)
    }

    pub fn around(accesses: &[Self], body: impl FnOnce()) -> Result<()> {
        accesses.iter().try_for_each(|access| access.tell(Buffer::begin_cpu_access))?;
        body();
        accesses.iter().try_for_each(|access| access.tell(Buffer::end_cpu_access))
    }

    pub fn work<const N: usize>(accesses: [Self; N], body: impl FnOnce() + Send + 'static) -> Work {
        Work::Host(Box::new(move |_| Self::around(&accesses, body)))
    }

    /// The work of mapping the memory itself.
    pub fn begin(self) -> Work {
        self.telling(Buffer::begin_cpu_access)
    }

    pub fn end(self) -> Work {
        self.telling(Buffer::end_cpu_access)
    }

    fn telling(self, notice: Notice) -> Work {
        match self.buffer {
            Some(_) => Work::Host(Box::new(move |_| self.tell(notice))),
            None => Work::Nothing,
        }
    }
}
