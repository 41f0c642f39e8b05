//! The shared functions, which serve the messages of one work-group's threads.

mod atomic;
mod block;
mod check;
mod fences;
mod footprint;
mod images;
mod local;
mod log;
mod port;
mod sampler;
mod scattered;
mod typed;
mod window;

use cruller_gen::chip::Generation;
use cruller_gen::isa::GRF_BYTES;
use cruller_gen::isa::message::{Access, Message, SamplerMode, Space};
use rustc_hash::FxHashSet;

use self::fences::Fences;
use self::footprint::Recorder;
use self::images::Images;
use self::local::Visibility;
pub use self::local::local_block;
use self::log::Log;
pub use self::log::surface_index;
pub use self::log::{Cache, Touch};
use self::sampler::Order;
pub use self::window::BINDING_TABLE_ENTRIES;
use self::window::Windows;
use super::dispatch::Dispatch;
use crate::error::{Error, Result};
use crate::eu::Request;

/// Bits of dword 5 of r0, and of a message header copied from it.
const THREAD_ID_MASK: u32 = 0x3ff;
/// What strict mode puts in the bytes of a response that nothing defines.
const JUNK: u8 = 0xa5;

/// What the hardware gave a thread when it started it.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub thread_id: u32,
    pub barrier: u32,
    pub group: [u32; 3],
    /// Within the group.
    pub index: u32,
    /// See [`local_block`].
    pub local_block: u32,
}

pub struct SharedFunctions<'a> {
    dispatch: &'a Dispatch<'a>,
    windows: Windows<'a>,
    images: Images<'a>,
    log: Log,
    recorder: Recorder<'a>,
    visibility: Visibility,
    fences: Fences,
    /// The offsets of the instructions that have been out of bounds.
    strayed_at: FxHashSet<u32>,
    /// The thread that is running.
    pub sender: Identity,
    /// How many threads have reached the barrier.
    arrived: u32,
}

/// A message's registers.
#[derive(Clone, Copy)]
struct Payload<'a> {
    header: Option<&'a [u8]>,
    body: &'a [u8],
    /// The enabled channels.
    mask: u32,
}

#[inline]
fn element<const BYTES: usize>(registers: &[u8], index: usize) -> [u8; BYTES] {
    registers.as_chunks().0[index]
}

#[inline]
fn dword(registers: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(element(registers, index))
}

#[inline]
fn qword(registers: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(element(registers, index))
}

#[inline]
fn set_dword(registers: &mut [u8], index: usize, value: u32) {
    registers.as_chunks_mut().0[index] = value.to_le_bytes();
}

/// The positions of a mask's set bits, lowest first.
#[inline]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

#[inline]
fn check_lengths(request: &Request) -> Result<()> {
    let Some(usual) = request.message.lengths(false) else { return Ok(()) };
    let given = request.lengths;
    let is_control = matches!(request.message, Message::Barrier | Message::EndOfThread);
    let optional_header = given.header && !usual.header && !is_control;
    let needed = (usual.payload + u8::from(optional_header), usual.response);
    let given = (given.payload + given.second_payload, given.response);
    if given == needed {
        return Ok(());
    }
    Err(Error::Fault(format!(
        "{:?} (descriptor {:#x}) sends {} registers and receives {}, not {} and {}",
        request.message, request.descriptor.descriptor, needed.0, needed.1, given.0, given.1
    )))
}

impl<'a> SharedFunctions<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, local_memory: &'a mut [u8]) -> Self {
        let visibility = Visibility::new(dispatch);
        Self {
            dispatch,
            windows: Windows::new(dispatch, local_memory),
            images: Images::new(dispatch),
            log: Log::new(dispatch.config.strict),
            recorder: Recorder::new(dispatch),
            visibility,
            fences: Fences::default(),
            strayed_at: FxHashSet::default(),
            sender: Identity::default(),
            arrived: 0,
        }
    }

    /// Turns on [`touches`](Self::touches).
    pub fn record_touches(&mut self) {
        self.log.recording = true;
    }

    /// What the last message read or wrote, lane by lane.
    pub fn touches(&self) -> &[Touch] {
        &self.log.touches
    }

    pub fn start_group(&mut self, junk: Option<&[u8]>) {
        self.arrived = 0;
        self.visibility.forget();
        self.fences.start_group(self.dispatch);
        if let Some(junk) = junk {
            self.windows.fill_local_memory(junk);
        }
    }

    /// Whether every thread has reached the barrier, which then starts over.
    pub fn open_barrier(&mut self) -> bool {
        let open = self.arrived >= self.dispatch.group_threads;
        if open {
            self.arrived -= self.dispatch.group_threads;
            self.visibility.barriers += 1;
            self.fences.pass_barrier();
        }
        open
    }

    /// The channels that a message has no room for would silently do nothing.
    fn check_width(&self, request: &Request) -> Result<()> {
        let lanes = match request.message {
            Message::Untyped { lanes, .. }
            | Message::Atomic { lanes, .. }
            | Message::ByteScattered { lanes, .. }
            | Message::DwordScattered { lanes, .. }
            | Message::A64Scattered { lanes, .. } => lanes,
            Message::Typed { .. }
            | Message::TypedAtomic { .. }
            | Message::Sample { mode: SamplerMode::Simd8, .. } => 8,
            _ => return Ok(()),
        };
        // Source: `get_lowered_simd_width` in Mesa's `elk_fs.cpp`.
        let config = self.dispatch.config;
        let is_a64 = || matches!(log::space(request.message), Some(Space::A64(_)));
        config.rule(config.generation() != Generation::Gen8 || lanes == 8 || !is_a64(), || {
            "on Gen8 an A64 message has 8 lanes".into()
        })?;
        config.rule(request.exec_size <= lanes, || {
            format!("a send of {} channels carries a message of {lanes}", request.exec_size)
        })
    }

    /// The id's bits are from Mesa's `emit_barrier`.
    fn arrive(&mut self, registers: &[u8]) -> Result<()> {
        if !self.dispatch.descriptor.barrier {
            return Err(Error::Fault("the interface descriptor enables no barrier".into()));
        }
        let id_bits = match self.dispatch.config.generation() {
            Generation::Gen9 => 0x8f,
            Generation::Gen11 => 0x7f,
            _ => 0x0f,
        };
        if dword(registers, 2) >> 24 & id_bits != self.sender.barrier {
            return Err(Error::Fault("the barrier id is not the one in r0.2".into()));
        }
        self.arrived += 1;
        Ok(())
    }

    #[inline(never)]
    fn serve(&mut self, request: &Request<'_>, response: &mut [u8]) -> Result<()> {
        if !request.is_regular {
            check_lengths(request)?;
        }
        if request.end_of_thread != (request.message == Message::EndOfThread) {
            return Err(Error::Fault(
                "a thread must end with its message to the thread spawner".into(),
            ));
        }
        let split = request.payload.split_at_checked(GRF_BYTES).filter(|_| request.lengths.header);
        let (header, body) = split.unzip();
        let payload = Payload { header, body: body.unwrap_or(request.payload), mask: request.mask };
        match request.message {
            Message::Untyped { access, space, lanes, channels } => {
                self.lanes(space, lanes, payload, true)?.untyped(access, channels, response)
            }
            Message::Atomic { op, space, lanes, wide, .. } => {
                self.lanes(space, lanes, payload, true)?.atomic(op, wide, response)
            }
            Message::ByteScattered { access, space, lanes, bytes } => {
                self.lanes(space, lanes, payload, false)?.bytes(access, bytes, response)
            }
            Message::DwordScattered { access, surface, lanes, .. } => {
                self.lanes(Space::Surface(surface), lanes, payload, false)?.dwords(access, response)
            }
            Message::A64Scattered { access, index, lanes, element_bytes, count } => {
                let lanes = self.lanes(Space::A64(index), lanes, payload, false)?;
                lanes.elements(access, element_bytes, count, response)
            }
            Message::Block { access, space, size, aligned, .. } => {
                self.block(access, space, size, aligned, payload, response)
            }
            Message::Scratch { access, offset, dword_channels, .. } => {
                self.scratch(access, offset, dword_channels, payload, response)
            }
            // Each access is complete before the next instruction runs.
            Message::Fence { .. } | Message::FlushSampler => Ok(()),
            Message::Barrier => self.arrive(request.payload),
            // The spawner frees the thread that the payload names.
            Message::EndOfThread => {
                self.dispatch.config.rule(
                    dword(request.payload, 5) & THREAD_ID_MASK == self.sender.thread_id,
                    || "the end-of-thread payload is not a copy of r0".into(),
                )
            }
            Message::Typed { access: Access::Read, surface, channels, high_slots } => {
                self.typed_read(surface, channels, high_slots, payload, response)
            }
            Message::Typed { access: Access::Write, surface, channels, high_slots } => {
                self.typed_write(surface, channels, high_slots, payload, response)
            }
            Message::TypedAtomic { op, surface, high_slots, returns } => {
                self.typed_atomic(op, surface, [high_slots, returns], payload, response)
            }
            Message::Sample { op, surface, sampler, mode, half } => {
                self.sample(Order { op, surface, sampler, mode, half }, payload, response)
            }
        }
    }
}

impl SharedFunctions<'_> {
    /// `response` is the thread's own registers, so what is not written there keeps its value.
    #[inline(always)]
    pub fn send(&mut self, request: &Request<'_>, response: &mut [u8]) -> Result<()> {
        let config = self.dispatch.config;
        if self.log.recording {
            self.log.start(request);
        }
        if self.serve_directly(request, response).is_none() {
            let served = self.serve(request, response);
            if config.check
                && let Some(stray) = self.log.stray.take()
            {
                self.report(request, stray);
            }
            served?;
        }
        if config.strict {
            self.check_width(request)?;
            self.check_local_memory(request)?;
            self.check_fences(request)?;
            self.recorder.add(request, &self.log.touches)?;
        }
        Ok(())
    }
}
