//! The GPU's address space, as it was when a batch was submitted.
//!
//! The application may write to this memory at any time, so it is reached by raw pointers.

use std::sync::{Arc, Mutex};

use cruller_gen::i915::plain_address;

use crate::error::{Error, Result};
use crate::kernel::Object;
use crate::rules::{Audit, Run};

pub struct Binding {
    pub address: u64,
    pub object: Arc<Object>,
    /// In this batch's execbuffer list. The kernel may evict any other object.
    pub listed: bool,
}

pub struct Memory {
    /// In order of address.
    bindings: Vec<Binding>,
    /// Only in strict mode.
    audit: Option<Mutex<Audit>>,
}

/// One object's addresses, and where they lie in this process.
#[derive(Clone, Copy, Default)]
pub struct Span {
    address: u64,
    bytes: u64,
    host: *mut u8,
    pub read_only: bool,
}

impl Span {
    /// Memory outside the address space, addressed from 0.
    pub fn over(memory: &mut [u8]) -> Self {
        Self { address: 0, bytes: memory.len() as u64, host: memory.as_mut_ptr(), read_only: false }
    }

    /// The host address of a range, if all of it is in the span.
    #[inline(always)]
    pub fn locate(&self, address: u64, bytes: u64) -> Option<*mut u8> {
        let offset = address.wrapping_sub(self.address);
        (offset < self.bytes && bytes <= self.bytes - offset)
            .then(|| self.host.wrapping_add(offset as usize))
    }
}

impl Memory {
    pub fn new(bindings: Vec<Binding>, strict: bool) -> Self {
        Self { bindings, audit: strict.then(Mutex::default) }
    }

    /// Does nothing outside strict mode.
    pub fn audit(&self, work: impl FnOnce(&mut Audit) -> Result<()>) -> Result<()> {
        self.audit.as_ref().map_or(Ok(()), |audit| work(&mut audit.lock().unwrap()))
    }

    /// The same, for what cannot break a rule.
    pub fn tell_audit(&self, work: impl FnOnce(&mut Audit)) {
        if let Some(audit) = &self.audit {
            work(&mut audit.lock().unwrap());
        }
    }

    /// Tells the audit what the running walker has used.
    pub fn record(&self, runs: &[Run]) {
        let Some(audit) = self.audit.as_ref().filter(|_| !runs.is_empty()) else { return };
        let mut share = std::mem::take(audit.lock().unwrap().share());
        share.add(runs);
        *audit.lock().unwrap().share() = share;
    }

    pub fn listed(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().filter(|binding| binding.listed)
    }

    pub fn binding(&self, address: u64) -> Option<&Binding> {
        let after = self.bindings.partition_point(|binding| binding.address <= address);
        let found = self.bindings[..after].last();
        found.filter(|binding| address - binding.address < binding.object.bytes())
    }

    /// The size of the objects in the execbuffer list.
    pub fn listed_bytes(&self) -> u64 {
        self.bindings.iter().filter(|it| it.listed).map(|it| it.object.bytes()).sum()
    }

    /// The object at an address. Where there is none, hardware reads and writes a dummy page.
    pub fn span(&self, address: u64) -> Result<Option<Span>> {
        let (found, strict) = (self.binding(address), self.audit.is_some());
        match found {
            None if strict => Err(Error::Rule(format!("no object is at {address:#x}"))),
            Some(Binding { listed: false, .. }) if strict => Err(Error::Rule(format!(
                "the object at {address:#x} is absent from the execbuffer list"
            ))),
            _ => Ok(found.map(|Binding { address, object, .. }| Span {
                address: *address,
                bytes: object.bytes(),
                host: object.host(),
                read_only: object.is_read_only(),
            })),
        }
    }

    /// From an address that must be mapped to the end of its object.
    fn rest(&self, address: u64) -> Result<(Span, *mut u8, usize)> {
        let address = plain_address(address);
        let span = self.span(address)?;
        let span = span.ok_or_else(|| Error::Fault(format!("no object is at {address:#x}")))?;
        let offset = address - span.address;
        Ok((span, span.host.wrapping_add(offset as usize), (span.bytes - offset) as usize))
    }

    /// How many bytes there are from an address to the end of its object.
    pub fn room(&self, address: u64) -> Result<u64> {
        Ok(self.rest(address)?.2 as u64)
    }

    /// Machine code, from an address to the end of its object.
    pub fn code(&self, address: u64) -> Result<&[u8]> {
        let (_, host, bytes) = self.rest(address)?;
        // SAFETY: the binding keeps the object alive. Only the kernel's own bytes are read, and a
        // driver does not change those while it runs.
        Ok(unsafe { std::slice::from_raw_parts(host, bytes) })
    }

    /// Reads commands or state.
    pub fn read(&self, address: u64, out: &mut [u8]) -> Result<()> {
        self.copy_out(address, out)?;
        self.audit(|audit| audit.read(self, plain_address(address), out.len() as u64))
    }

    /// A read that the GPU does not make.
    pub fn peek(&self, address: u64, dwords: usize) -> Result<Vec<u32>> {
        let mut out = vec![[0; 4]; dwords];
        self.copy_out(address, out.as_flattened_mut())?;
        Ok(out.into_iter().map(u32::from_le_bytes).collect())
    }

    fn copy_out(&self, mut address: u64, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let (_, host, room) = self.rest(address)?;
            let bytes = room.min(out.len());
            // SAFETY: the range is within a live object.
            unsafe { host.copy_to(out.as_mut_ptr(), bytes) };
            (address, out) = (address + bytes as u64, &mut out[bytes..]);
        }
        Ok(())
    }

    pub fn dword(&self, address: u64) -> Result<u32> {
        let mut bytes = [0; 4];
        self.read(address, &mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    pub fn dwords(&self, address: u64, count: usize) -> Result<smallvec::SmallVec<[u32; 24]>> {
        let mut out = smallvec::SmallVec::from_buf([0; 24]);
        out.resize(count, 0);
        self.read(address, bytemuck::cast_slice_mut(&mut out))?;
        Ok(out)
    }

    /// A write by the command streamer, of an aligned dword or qword. The application may poll for
    /// it, so it is seen whole and after everything before it.
    pub fn publish(&self, address: u64, value: u64, bytes: u64) -> Result<()> {
        use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
        let (span, host, _) = self.rest(address)?;
        if span.read_only || !address.is_multiple_of(bytes) {
            return Err(Error::Fault(format!("cannot write {bytes} bytes at {address:#x}")));
        }
        // SAFETY: objects are whole pages, so an aligned value is within one, and aligned on the host.
        let store = || unsafe {
            match bytes {
                4 => AtomicU32::from_ptr(host.cast()).store(value as u32, SeqCst),
                _ => AtomicU64::from_ptr(host.cast()).store(value, SeqCst),
            }
        };
        match &self.audit {
            Some(audit) => {
                audit.lock().unwrap().write(self, plain_address(address), bytes, store)?
            }
            None => store(),
        }
        Ok(())
    }
}
