//! What a message's offsets mean: a surface, local memory, scratch or the whole address space.

use std::marker::PhantomData;

use cruller_gen::chip::Generation;
use cruller_gen::command::Layout;
use cruller_gen::i915::plain_address;
use cruller_gen::image::Tiling;
use cruller_gen::isa::message::{Access, LOCAL_MEMORY, STATELESS, STATELESS_NON_COHERENT, Space};
use cruller_gen::state::{FORMAT_RAW, LocalSize, SurfaceState, SurfaceType};

use super::log::Miss;
use super::{THREAD_ID_MASK, dword};
use crate::error::{Error, Result};
use crate::gpu::dispatch::Dispatch;
use crate::gpu::memory::Span;

/// Higher indices have special meanings.
pub const BINDING_TABLE_ENTRIES: u8 = 240;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Surface { raw: bool },
    Local,
    Scratch,
    Stateless,
}

/// A bounded range of addresses. Beyond the bound, reads give zero and writes are dropped.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub dispatch: &'a Dispatch<'a>,
    kind: Kind,
    base: u64,
    /// In whole dwords, as hardware checks it.
    limit: u64,
    /// The bits of an offset that count.
    offset_mask: u64,
    /// The object that the last access fell in.
    span: Span,
}

impl<'a> Window<'a> {
    /// Everything from an address on.
    fn unbounded(dispatch: &'a Dispatch<'a>, kind: Kind, base: u64) -> Self {
        Self { dispatch, kind, base, limit: u64::MAX, offset_mask: u64::MAX, span: Span::default() }
    }

    /// An image's coordinates are checked, not its offsets.
    pub fn image(dispatch: &'a Dispatch<'a>, base: u64) -> Self {
        Self::unbounded(dispatch, Kind::Surface { raw: false }, base)
    }

    /// The bits of an offset that count.
    #[inline]
    pub fn significant(&self, offset: u64) -> u64 {
        offset & self.offset_mask
    }

    #[inline]
    pub fn address(&self, offset: u64) -> u64 {
        plain_address(self.base + offset)
    }

    /// The host address of a range that is in bounds and in the object of the last access.
    #[inline(always)]
    pub fn locate_nearby(&self, access: Access, offset: u64, bytes: u64) -> Option<*mut u8> {
        let is_allowed =
            offset + bytes <= self.limit && (access == Access::Read || !self.span.read_only);
        self.span.locate(self.base + offset, bytes).filter(|_| is_allowed)
    }

    /// The host address of an element, or `None` if nothing is there.
    #[cold]
    pub fn locate_afresh(
        &mut self,
        access: Access,
        offset: u64,
        bytes: u64,
        missed: impl FnOnce(Miss),
    ) -> Result<Option<*mut u8>> {
        let (config, limit) = (self.dispatch.config, self.limit);
        if offset + bytes > limit {
            missed(Miss::Beyond { offset, bytes, limit });
            config.rule(self.kind != Kind::Scratch, || {
                format!(
                    "too little scratch: offset {offset:#x} is beyond the thread's {limit} bytes"
                )
            })?;
            config.rule(self.kind != Kind::Local || access == Access::Read, || {
                format!("offset {offset:#x} is beyond the group's {limit} bytes of local memory")
            })?;
            return Ok(None);
        }
        let address = self.address(offset);
        let found = self.dispatch.memory.span(address);
        let Ok(Some(span)) = found else {
            missed(Miss::Unmapped { address });
            return found.map(|_| None);
        };
        self.span = span;
        if access == Access::Write && span.read_only {
            config.rule(false, || format!("the object at {address:#x} is read-only"))?;
            return Ok(None);
        }
        span.locate(address, bytes).map(Some).ok_or_else(|| {
            Error::Unsupported(format!(
                "an element at {address:#x} that straddles its object's end"
            ))
        })
    }

    /// An offset as a message that needs it aligned uses it: without its low bits.
    #[inline]
    pub fn align(&self, offset: u64, alignment: u64) -> Result<u64> {
        let excess = offset & (alignment - 1);
        self.dispatch
            .config
            .rule(excess == 0 || offset & self.offset_mask >= self.limit, || {
                format!("offset {offset:#x} is not a multiple of {alignment}")
            })?;
        Ok(offset - excess)
    }

    /// Whether an element starts within the bound and ends beyond it.
    pub fn is_cut(&self, offset: u64, bytes: u8) -> bool {
        let offset = offset & self.offset_mask;
        offset < self.limit && self.limit - offset < bytes.into()
    }

    pub fn require_raw(&self) -> Result<()> {
        self.dispatch.config.rule(self.kind != Kind::Surface { raw: false }, || {
            "an untyped message needs a surface of format RAW".into()
        })
    }
}

/// The windows of one walker. Each surface's state is read at its first use.
pub struct Windows<'a> {
    dispatch: &'a Dispatch<'a>,
    surfaces: Vec<Option<Window<'a>>>,
    local: Window<'a>,
    a64: Window<'a>,
    /// For scratch and 32-bit stateless messages, each of which brings its own base.
    general: Window<'a>,
    local_memory: PhantomData<&'a mut [u8]>,
}

fn base_in(header: &[u8]) -> u64 {
    (dword(header, 5) & !THREAD_ID_MASK).into()
}

impl<'a> Windows<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, local_memory: &'a mut [u8]) -> Self {
        let a64 = Window::unbounded(dispatch, Kind::Stateless, 0);
        let limit = local_memory.len() as u64;
        // Intel's compiler tags offsets into local memory with bit 28, and sends them as they are.
        let offset_mask = u64::from(LocalSize::MAX_BYTES - 1);
        let local =
            Window { kind: Kind::Local, limit, offset_mask, span: Span::over(local_memory), ..a64 };
        Self { dispatch, surfaces: Vec::new(), local, a64, general: a64, local_memory: PhantomData }
    }

    pub fn fill_local_memory(&mut self, contents: &[u8]) {
        let contents = &contents[..self.local.limit as usize];
        if let Some(host) = self.local.span.locate(0, self.local.limit) {
            // SAFETY: we hold the only borrow of local memory, which is that long.
            unsafe { host.copy_from(contents.as_ptr(), contents.len()) };
        }
    }

    /// The window of an untyped message with no header, if it needs no setting up.
    #[inline(always)]
    pub fn ready(&mut self, space: Space) -> Option<&mut Window<'a>> {
        match space {
            Space::Surface(LOCAL_MEMORY) => Some(&mut self.local),
            Space::Surface(index) => {
                let window = self.surfaces.get_mut(usize::from(index))?.as_mut();
                window.filter(|window| window.kind == Kind::Surface { raw: true })
            }
            Space::A64(STATELESS | STATELESS_NON_COHERENT) => Some(&mut self.a64),
            Space::A64(_) => None,
        }
    }

    #[inline]
    pub fn get(
        &mut self,
        space: Space,
        header: Option<&[u8]>,
        thread_id: u32,
    ) -> Result<&mut Window<'a>> {
        match space {
            Space::A64(STATELESS | STATELESS_NON_COHERENT) => Ok(&mut self.a64),
            Space::Surface(STATELESS | STATELESS_NON_COHERENT) => {
                match (header, header.map_or(0, base_in)) {
                    // A message that brings the thread's scratch pointer is bounded as scratch is.
                    (Some(header), base @ 1..)
                        if base == self.dispatch.scratch_offset(thread_id) =>
                    {
                        self.scratch(header, thread_id)
                    }
                    (_, base) => Ok(self.general(Kind::Stateless, base, u64::MAX)),
                }
            }
            Space::Surface(LOCAL_MEMORY) => Ok(&mut self.local),
            Space::Surface(index) if index < BINDING_TABLE_ENTRIES => {
                let slot = usize::from(index);
                if self.surfaces.len() <= slot {
                    self.surfaces.resize(slot + 1, None);
                }
                match &mut self.surfaces[slot] {
                    Some(window) => Ok(window),
                    empty => {
                        let at = |error| Error::at(format!("surface {index}"), error);
                        Ok(empty.insert(surface(self.dispatch, index).map_err(at)?))
                    }
                }
            }
            _ => Err(Error::Unsupported(format!("the address space {space:?}"))),
        }
    }

    /// The scratch space that a header copied from r0 names.
    pub fn scratch(&mut self, header: &[u8], thread_id: u32) -> Result<&mut Window<'a>> {
        let Dispatch { config, vfe, memory, state, scratch_bytes, .. } = self.dispatch;
        let base = base_in(header);
        let is_r0 = base == self.dispatch.scratch_offset(thread_id)
            && dword(header, 3) & 0xf == vfe.scratch_size;
        config.rule(is_r0, || "a scratch message's header must hold r0.3 and r0.5".into())?;
        if config.strict && self.general.kind != Kind::Scratch {
            let ids = self.dispatch.thread_ids();
            let needed = u64::from(ids) * u64::from(*scratch_bytes);
            let start =
                state.general.locate(config.generation(), "scratch", vfe.scratch_offset, needed)?;
            let room = memory.room(start).map_err(|error| Error::at("scratch".into(), error))?;
            config.rule(room >= needed, || {
                format!("too little scratch: {ids} thread ids need {needed} bytes, and its object has {room}")
            })?;
        }
        Ok(self.general(Kind::Scratch, base, (*scratch_bytes).into()))
    }

    fn general(&mut self, kind: Kind, offset: u64, bytes: u64) -> &mut Window<'a> {
        let heap = self.dispatch.state.general;
        let limit = bytes.min(heap.limit(self.dispatch.config.generation()).saturating_sub(offset));
        self.general = Window { kind, base: heap.base + offset, limit, ..self.general };
        &mut self.general
    }
}

pub fn surface_state(dispatch: &Dispatch, index: u8) -> Result<SurfaceState> {
    if index >= BINDING_TABLE_ENTRIES {
        return Err(Error::Unsupported("an image that is not in the binding table".into()));
    }
    let Dispatch { config, memory, state, descriptor, .. } = dispatch;
    let generation = config.generation();
    let table = state.binding_table(descriptor.binding_table_offset);
    let offset = memory.dword(table + 4 * u64::from(index))?;
    if !offset.is_multiple_of(SurfaceState::alignment(generation)) {
        return Err(Error::Fault(format!("its state, at offset {offset:#x}, is misaligned")));
    }
    let packed =
        memory.dwords(state.surface_base + u64::from(offset), SurfaceState::dwords(generation)?)?;
    Ok(SurfaceState::unpack(generation, &packed)?)
}

fn surface<'a>(dispatch: &'a Dispatch<'a>, index: u8) -> Result<Window<'a>> {
    let surface = surface_state(dispatch, index)?;
    let (raw, limit) = match (surface.kind, surface.tiling) {
        (SurfaceType::Null, _) => (true, 0),
        (SurfaceType::Buffer, Tiling::Linear) => {
            // Beignet gives its constants another format on Gen7, but still a pitch of one byte.
            let is_bytes = dispatch.config.excuses_gen7() && surface.pitch_minus_one == 0;
            // Source: `max_buffer_size` in Mesa's `isl.c`.
            let fits = surface.buffer_bytes() <= 1 << 30;
            dispatch
                .config
                .rule(fits || dispatch.config.generation() >= Generation::Gen9, || {
                    "before Gen9 a buffer has at most 1 GiB".into()
                })?;
            (surface.format == FORMAT_RAW || is_bytes, surface.buffer_bytes() & !3)
        }
        (kind, tiling) => {
            return Err(Error::Unsupported(format!(
                "an untyped message to a surface of type {kind:?} with tiling {tiling:?}"
            )));
        }
    };
    let base = surface.address;
    if !base.is_multiple_of(4) {
        return Err(Error::Fault(format!("its address, {base:#x}, is not a multiple of 4")));
    }
    Ok(Window { limit, ..Window::unbounded(dispatch, Kind::Surface { raw }, base) })
}
