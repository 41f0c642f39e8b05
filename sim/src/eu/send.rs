//! Messages from a thread to the shared functions.

use std::ops::Range;

use cruller_gen::chip::Generation;
use cruller_gen::isa::message::{
    Access, Lengths, Message, MessageDescriptor, SharedFunction, Space,
};
use cruller_gen::isa::{Arf, Descriptor, Detail, GRF_BYTES, Instruction, Place, Send};

use super::registers::{GENERAL_BYTES, arf};
use super::{Cause, Environment, Error, Thread};

/// Two payloads of at most 15 registers each.
pub(super) const PAYLOAD_BYTES: usize = 30 * GRF_BYTES;
/// The bits of an extended descriptor that name the shared function.
const FUNCTION_BITS: u32 = 0xf;
/// Those and the end of the thread.
const ROUTING_BITS: u32 = 0x3f;

/// A dword for each lane.
pub type Row<const LANES: usize> = [[u8; 4]; LANES];

pub struct Request<'a> {
    pub message: Message,
    pub descriptor: MessageDescriptor,
    pub lengths: Lengths,
    /// Of the send, in bytes from the kernel's start.
    pub offset: u32,
    pub exec_size: u8,
    pub first_channel: u8,
    /// From sr0.1: where Haswell takes the group's local memory to start.
    pub local_block: u8,
    /// The enabled channels; bit 0 is the send's first.
    pub mask: u32,
    /// The first payload and then the second.
    pub payload: &'a [u8],
    pub end_of_thread: bool,
    /// It has no header, has the lengths that its message needs, and does not end the thread.
    pub is_regular: bool,
}

/// All that follows from a send and its descriptors.
pub(super) struct Prepared {
    message: Message,
    descriptor: MessageDescriptor,
    lengths: Lengths,
    payloads: [Range<u16>; 2],
    /// `None` if the response goes to the null register.
    response: Option<Range<u16>>,
    end_of_thread: bool,
    is_regular: bool,
    pub row_read: Option<RowRead>,
}

/// A message that [`Environment::read_row`] may serve.
#[derive(Clone, Copy)]
pub(super) struct RowRead {
    surface: u8,
    lanes: u8,
    /// Offsets into the registers.
    offsets: u16,
    row: u16,
}

impl Prepared {
    /// `None` if the descriptors are known only when the send runs.
    pub fn ahead(
        generation: Generation,
        instruction: &Instruction,
        send: Send,
    ) -> Result<Option<Self>, Error> {
        let (Descriptor::Immediate(descriptor), Descriptor::Immediate(extended)) =
            (send.descriptor, send.extended)
        else {
            return Ok(None);
        };
        Self::new(
            generation,
            instruction,
            MessageDescriptor { function: send.function, descriptor, extended },
        )
        .map(Some)
    }

    fn new(
        generation: Generation,
        instruction: &Instruction,
        descriptor: MessageDescriptor,
    ) -> Result<Self, Error> {
        let message = Message::unpack(generation, descriptor).map_err(Error::UnknownMessage)?;
        let lengths = descriptor.lengths();
        let span = |place: Place, registers: u8| match place {
            _ if registers == 0 => Ok(0..0),
            Place::Grf { number, byte: 0 } => {
                let [start, length] =
                    [number, registers].map(|count| u16::from(count) * GRF_BYTES as u16);
                let fits = usize::from(start + length) <= GENERAL_BYTES;
                fits.then_some(start..start + length).ok_or(Error::OutsideRegisters)
            }
            _ => Err(Error::Unsupported("a message anywhere but in whole general registers")),
        };
        let payload = |slot: usize, registers| {
            span(
                instruction.src[slot].register().map_or(Place::NULL, |register| register.place),
                registers,
            )
        };
        let payloads = [payload(0, lengths.payload)?, payload(1, lengths.second_payload)?];
        let dst = instruction.dst.place;
        let response = (!dst.is_null()).then(|| span(dst, lengths.response)).transpose()?;
        let end_of_thread = instruction.ends_thread();
        if instruction.predicate.is_some() && (end_of_thread || message == Message::Barrier) {
            return Err(Error::Unsupported("a predicate on an end of thread or a barrier"));
        }
        let sent = lengths.payload + lengths.second_payload;
        let joined = Lengths { payload: sent, second_payload: 0, ..lengths };
        let is_regular =
            message.lengths(false) == Some(joined) && !lengths.header && !end_of_thread;
        let row_read = match (message, &response) {
            (
                Message::Untyped {
                    access: Access::Read,
                    space: Space::Surface(surface),
                    lanes,
                    channels: 1,
                },
                Some(row),
            ) if is_regular && lengths.second_payload == 0 && lanes == instruction.exec_size => {
                Some(RowRead { surface, lanes, offsets: payloads[0].start, row: row.start })
            }
            _ => None,
        };
        Ok(Self {
            message,
            descriptor,
            lengths,
            payloads,
            response,
            end_of_thread,
            is_regular,
            row_read,
        })
    }
}

fn widen(range: &Range<u16>) -> Range<usize> {
    range.start.into()..range.end.into()
}

impl Thread {
    /// Returns whether the short cut served the message.
    #[inline(always)]
    pub(super) fn read_row<const WATCHES: bool>(
        &mut self,
        read: RowRead,
        mask: u32,
        environment: &mut impl Environment,
    ) -> bool {
        macro_rules! with_lanes {
            ($lanes:literal) => {{
                const REGISTERS: usize = 4 * $lanes / GRF_BYTES;
                if WATCHES && self.unwritten.of_registers(read.offsets, REGISTERS) != [0; REGISTERS]
                {
                    return false;
                }
                // A copy, which the response may overwrite.
                let offsets = self.registers.window(read.offsets).as_chunks().0;
                let offsets: Row<$lanes> = *offsets.first_chunk().expect("a window holds a row");
                let row = self.registers.window_mut(read.row).as_chunks_mut().0;
                let row = row.first_chunk_mut().expect("a window holds a row");
                let is_served = environment.read_row(read.surface, &offsets, row);
                if WATCHES && is_served {
                    self.unwritten.of_registers(read.row, REGISTERS).fill(0);
                }
                is_served
            }};
        }
        match (read.lanes, mask) {
            (8, 0xff) => with_lanes!(8),
            (16, 0xffff) => with_lanes!(16),
            _ => false,
        }
    }

    /// Returns whether the thread has ended.
    #[inline(always)]
    pub(super) fn send<E: Environment>(
        &mut self,
        generation: Generation,
        offset: u32,
        instruction: &Instruction,
        prepared: Option<&Prepared>,
        mask: u32,
        environment: &mut E,
    ) -> Result<bool, Cause<E::Error>> {
        let late;
        let prepared = match prepared {
            Some(prepared) => prepared,
            None => {
                late = Prepared::new(generation, instruction, self.descriptor(instruction)?)?;
                &late
            }
        };
        let Prepared { end_of_thread, is_regular, .. } = *prepared;
        if end_of_thread && self.channels.waiting() != 0 {
            return Err(Error::LostChannels(self.channels.waiting()).into());
        }
        if self.watches {
            let (message, payloads) = (prepared.message, prepared.payloads.each_ref().map(widen));
            let header = prepared.lengths.header;
            self.unwritten.check_message(message, header, payloads, mask, instruction.no_mask)?;
            if let Some(response) = &prepared.response {
                self.unwritten.receive(message, widen(response), mask);
            }
        }
        let local_block = self.registers.bytes[arf(Arf::State) + 5] & 0xf;
        let [first, second] = prepared.payloads.each_ref().map(widen);
        let apart = prepared.response.as_ref().filter(|_| second.is_empty());
        let apart = apart.and_then(|response| {
            self.registers.bytes.get_disjoint_mut([first.clone(), widen(response)]).ok()
        });
        let mut discarded;
        let (payload, response) = match apart {
            Some([payload, response]) => (&*payload, response),
            None => {
                let (front, back) = self.payload.split_at_mut(first.len());
                let length = first.len() + second.len();
                front.copy_from_slice(&self.registers.bytes[first]);
                back[..second.len()].copy_from_slice(&self.registers.bytes[second]);
                let response = match &prepared.response {
                    Some(range) => &mut self.registers.bytes[widen(range)],
                    None => {
                        discarded = vec![0; usize::from(prepared.lengths.response) * GRF_BYTES];
                        &mut discarded[..]
                    }
                };
                (&self.payload[..length], response)
            }
        };
        let request = Request {
            message: prepared.message,
            descriptor: prepared.descriptor,
            lengths: prepared.lengths,
            offset,
            exec_size: instruction.exec_size,
            first_channel: instruction.channel_offset,
            local_block,
            mask,
            payload,
            end_of_thread,
            is_regular,
        };
        environment.send(&request, response).map_err(Cause::Environment)?;
        Ok(end_of_thread)
    }

    fn descriptor(&self, instruction: &Instruction) -> Result<MessageDescriptor, Error> {
        let Detail::Send(send) = instruction.detail else { return Err(Error::Illegal) };
        let read = |descriptor| match descriptor {
            Descriptor::Immediate(bits) => bits,
            Descriptor::Address(dword) => {
                self.registers.dword(arf(Arf::Address) + 4 * usize::from(dword))
            }
        };
        let extended = read(send.extended);
        let function = match send.extended {
            Descriptor::Immediate(_) => send.function,
            Descriptor::Address(_) => SharedFunction::from_repr((extended & FUNCTION_BITS) as u8)
                .ok_or(Error::Unsupported("the shared function in a0"))?,
        };
        Ok(MessageDescriptor {
            function,
            descriptor: read(send.descriptor),
            extended: extended & !ROUTING_BITS,
        })
    }
}
