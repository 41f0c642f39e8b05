//! Turns loads, stores and atomics into data-port messages.
//!
//! The hardware checks bounds by whole dwords, so every piece of a load is naturally aligned:
//! one that overhangs its buffer still delivers the bytes in range. A store's pieces need not be.

use cruller_gen::chip::{AddressSpace, Chip, Generation};
use cruller_gen::program::{Constant, Surface};

use super::surfaces::{Origin, Place, locate_pointers};
use crate::ir::{Builder, Comparison, Function, Message, Op, Space, Target, Type, Value, Values};

/// An untyped surface message has four channels.
const MAX_MESSAGE_BYTES: u32 = 16;

/// An offset beyond every surface.
const NOWHERE: u32 = 1 << 31;

pub fn lower_memory(function: &mut Function, chip: Chip, simd: u32) {
    let (places, origins) = locate_pointers(function, chip.can_share_addresses());
    let buffers = buffers(function);
    let frame_bytes = private_bytes_per_thread(function, simd);
    let in_registers = function.kernel.as_ref().is_some_and(|kernel| kernel.has_private_registers);
    let mut private_base = None;
    function.rebuild(|rewriter, insts, exit| {
        let private_base =
            *private_base.get_or_insert_with(|| lane_base(&mut rewriter.build, frame_bytes));
        for inst in insts {
            let place = inst.args.first().and_then(|&pointer| places.of(pointer));
            let place =
                place.map(|&place| Place { offset: rewriter.current(place.offset), ..place });
            let candidates = match inst.args.first().and_then(|&pointer| origins.of(pointer)) {
                Some(Origin::Among(surfaces)) => &surfaces[..],
                _ => &buffers,
            };
            rewriter.carry(inst, |build, inst| {
                let (space, align) = match inst.op {
                    Op::Load(space, align) | Op::Store(space, align) => (space, align.min(4)),
                    Op::Atomic(space, _) => (space, 4),
                    _ => return None,
                };
                let (pointer, data) = (inst.args[0], &inst.args[1..]);
                if let (Op::Atomic(_, atomic), Some(Type::I64)) =
                    (inst.op, data.first().map(|it| it.ty()))
                {
                    let pointer = place.map_or(pointer, |place| bounded_qword(build, place));
                    let args: Values =
                        [pointer].iter().chain(data).flat_map(|&arg| words(build, arg)).collect();
                    let message = Op::Message(Target::Stateless, Message::WideAtomic(atomic));
                    let old = build.emit(message, &args, &[Type::I32; 2]);
                    return Some([build.pack(old[0], old[1])][..].into());
                }
                let start = match (space, place) {
                    (Space::Global, Some(place)) => {
                        Start::Offset(Target::Surface(place.surface), place.offset)
                    }
                    (Space::Global, None) => match chip.facts().address_space {
                        AddressSpace::Full => Start::Pointer(pointer),
                        AddressSpace::Aliasing => {
                            build
                                .function
                                .kernel
                                .iter_mut()
                                .for_each(|it| it.mixes_surfaces = true);
                            Start::Among(pointer, candidates)
                        }
                    },
                    (Space::Local, _) => {
                        Start::Offset(Target::Local, build.resize(pointer, Type::I32))
                    }
                    (Space::Private, _) if in_registers => {
                        Start::Registers { offset: build.resize(pointer, Type::I32), simd }
                    }
                    (Space::Private, _) => Start::Private {
                        base: private_base,
                        offset: build.resize(pointer, Type::I32),
                        simd,
                    },
                };
                let mut access = Access { build, start, align };
                Some(match inst.op {
                    Op::Load(..) => access
                        .load(&inst.results.iter().map(|result| result.ty).collect::<Vec<_>>()),
                    Op::Atomic(_, atomic) => access.send(Message::Atomic(atomic), 0, data, 1),
                    _ => access.store(data, chip),
                })
            });
        }
        exit
    });
}

/// Every buffer into which a kernel can have a pointer.
fn buffers(function: &Function) -> Vec<Surface> {
    let arguments = function.kernel.iter().flat_map(|kernel| &kernel.signature.arguments);
    let buffers = arguments.zip(0..).filter(|(argument, _)| argument.kind.is_buffer());
    buffers.map(|(_, index)| Surface::Argument(index)).chain([Surface::Data]).collect()
}

/// Each hardware thread's share of [`Surface::Private`].
pub fn private_bytes_per_thread(function: &Function, simd: u32) -> u32 {
    function.kernel.as_ref().map_or(0, |kernel| kernel.private_bytes.next_multiple_of(4) * simd)
}

fn lane_base(build: &mut Builder, frame_bytes: u32) -> Value {
    let [thread, lane] = [Op::ThreadId, Op::LaneId].map(|op| build.value(op, &[], Type::I32));
    let (frame, column) = (build.mul(thread, frame_bytes), build.mul(lane, 4));
    build.add(frame, column)
}

#[derive(Clone, Copy)]
enum Start<'a> {
    Offset(Target, Value),
    Pointer(Value),
    /// A pointer into one of these buffers, where an address could reach other processes' memory.
    Among(Value, &'a [Surface]),
    /// The lanes' dwords are interleaved, so that equal offsets share a cache line.
    Private {
        base: Value,
        offset: Value,
        simd: u32,
    },
    /// Laid out in the same way.
    Registers {
        offset: Value,
        simd: u32,
    },
}

/// Up to four bytes of an access, in the low end of an `I32`.
struct Piece {
    offset: u32,
    bytes: u32,
    value: Value,
}

struct Access<'a, 'f> {
    build: &'a mut Builder<'f>,
    start: Start<'a>,
    /// 1, 2 or 4.
    align: u32,
}

impl Access<'_, '_> {
    fn load(&mut self, types: &[Type]) -> Values {
        // The rest of an aligned dword is always readable.
        let size = types.iter().map(|ty| ty.bytes()).sum::<u32>().next_multiple_of(self.align);
        let pieces = match self.start {
            Start::Offset(target, offset) if self.align < 4 && size > 3 * self.align => {
                read_shifted(self.build, target, offset, size)
            }
            _ => self.read(size),
        };
        let mut end = 0;
        let element = |&ty: &Type| {
            let low = gather(self.build, &pieces, end, ty.bytes().min(4));
            end += ty.bytes();
            match ty {
                Type::I64 | Type::F64 => {
                    let high = gather(self.build, &pieces, end - 4, 4);
                    self.build.value(Op::Pack, &[low, high], ty)
                }
                Type::F32 => self.build.convert(Op::Bitcast, low, ty),
                _ => self.build.resize(low, ty),
            }
        };
        types.iter().map(element).collect()
    }

    fn read(&mut self, size: u32) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (offset, bytes) in self.messages(size, self.align) {
            let message = if bytes < 4 { Message::ReadBytes(bytes) } else { Message::Read };
            let words = self.send(message, offset, &[], bytes.div_ceil(4) as usize);
            let piece = |(offset, value)| Piece { offset, bytes: bytes.min(4), value };
            pieces.extend((offset..).step_by(4).zip(words).map(piece));
        }
        pieces
    }

    fn store(&mut self, values: &[Value], chip: Chip) -> Values {
        let (mut pieces, mut size) = (Vec::new(), 0);
        for &value in values {
            let bytes = value.ty().bytes().min(4);
            for value in words(self.build, value) {
                pieces.push(Piece { offset: size, bytes, value });
                size += bytes;
            }
        }
        let takes_any = matches!(self.start, Start::Offset(..)) && has_unaligned_messages(chip);
        for (offset, bytes) in self.messages(size, if takes_any { 4 } else { self.align }) {
            let is_whole = bytes >= 4 && self.align == 4;
            let message = if is_whole { Message::Write } else { Message::WriteBytes(bytes) };
            let starts = (offset..offset + bytes).step_by(4);
            let data: Values =
                starts.map(|start| gather(self.build, &pieces, start, bytes.min(4))).collect();
            self.send(message, offset, &data, 0);
        }
        Values::new()
    }

    /// The offset and size of each message that `size` bytes take, if a scattered one has up to `most`.
    fn messages(&self, size: u32, most: u32) -> Vec<(u32, u32)> {
        let contiguous = self.align == 4
            && !matches!(self.start, Start::Private { .. } | Start::Registers { .. });
        let longest = if contiguous { MAX_MESSAGE_BYTES } else { most };
        let (mut messages, mut offset) = (Vec::new(), 0);
        while offset < size {
            let bytes = match (size - offset).min(longest) {
                whole @ 4.. => whole & !3,
                part => part.min(2),
            };
            messages.push((offset, bytes));
            offset += bytes;
        }
        messages
    }

    fn send(&mut self, message: Message, at: u32, data: &[Value], results: usize) -> Values {
        let build = &mut *self.build;
        let (target, address) = match self.start {
            Start::Offset(target, offset) => (target, build.add(offset, at)),
            Start::Pointer(pointer) => {
                (Target::Stateless, build.add(pointer, Value::constant(Type::I64, at.into())))
            }
            Start::Among(pointer, candidates) => {
                let pointer = build.add(pointer, Value::constant(Type::I64, at.into()));
                return self.send_to_each(message, pointer, candidates, data, results);
            }
            Start::Private { base, offset, simd } => {
                let [row, byte] = interleave(build, offset, at, self.align, simd);
                let within = build.add(row, byte);
                (Target::Surface(Surface::Private), build.add(base, within))
            }
            Start::Registers { offset, simd } => {
                let [row, byte] = interleave(build, offset, at, self.align, simd);
                return access_registers(build, message, [row, byte], data);
            }
        };
        let mut args = words(build, address);
        args.extend_from_slice(data);
        build.emit(Op::Message(target, message), &args, &[Type::I32; 4][..results])
    }

    /// Only the first buffer that holds the message gets an offset within its bounds. If none holds
    /// all of it, that is the first that holds its start.
    fn send_to_each(
        &mut self,
        message: Message,
        pointer: Value,
        candidates: &[Surface],
        data: &[Value],
        results: usize,
    ) -> Values {
        let (mut is_open, mut found) = (true.into(), Values::from_elem(0.into(), results));
        let dwords = if matches!(message, Message::Atomic(_)) { 1 } else { data.len() + results };
        let reach = Value::constant(Type::I64, 4 * (dwords as u64 - 1));
        let last = self.build.add(pointer, reach);
        let mut is_held = false.into();
        for &surface in candidates {
            let [(_, first), (_, last)] = [pointer, last].map(|at| locate(self.build, at, surface));
            let holds_all = self.build.and(first, last);
            is_held = self.build.or(is_held, holds_all);
        }
        for &surface in candidates {
            let build = &mut *self.build;
            let [(offset, mut is_inside), (_, holds_last)] =
                [pointer, last].map(|at| locate(build, at, surface));
            if dwords > 1 {
                let is_enough = build.select(is_held, holds_last, true);
                is_inside = build.and(is_inside, is_enough);
            }
            let (is_first, offset) =
                (build.and(is_inside, is_open), build.resize(offset, Type::I32));
            is_open = build.xor(is_open, is_first);
            let start =
                Start::Offset(Target::Surface(surface), build.select(is_first, offset, NOWHERE));
            let values = Access { build, start, align: self.align }.send(message, 0, data, results);
            for (found, value) in found.iter_mut().zip(values) {
                *found = self.build.select(is_first, value, *found);
            }
        }
        found
    }
}

/// Intel's compiler gives byte-scattered messages of two and four bytes any address.
pub(super) fn has_unaligned_messages(chip: Chip) -> bool {
    chip.generation() >= Generation::Gen8
}

/// Reads the aligned dwords that hold `size` bytes, and no others.
fn read_shifted(build: &mut Builder, target: Target, offset: Value, size: u32) -> Vec<Piece> {
    let (first, last) = (build.and(offset, !3), build.add(offset, size - 1));
    let mut addresses: Vec<_> = (0..size).step_by(4).map(|at| build.add(first, at)).collect();
    addresses.push(build.and(last, !3));
    let read = |at| build.emit(Op::Message(target, Message::Read), &[at], &[Type::I32])[0];
    let dwords: Vec<_> = addresses.into_iter().map(read).collect();
    // Counts are modulo 32, and the upper dword may have to move by all of that.
    let down = build.shl(offset, 3);
    let up = build.not(down);
    let piece = |(pair, offset): (&[Value], u32)| {
        let (low, high) = (build.lshr(pair[0], down), build.add(pair[1], pair[1]));
        let high = build.shl(high, up);
        Piece { offset, bytes: 4, value: build.or(low, high) }
    };
    dwords.windows(2).zip((0..).step_by(4)).map(piece).collect()
}

/// Where the row of lanes with a private dword starts, and the byte within that dword.
fn interleave(build: &mut Builder, offset: Value, at: u32, align: u32, simd: u32) -> [Value; 2] {
    let (dword, byte) = if align == 4 {
        (build.add(offset, at & !3), (at & 3).into())
    } else {
        let offset = build.add(offset, at);
        (build.and(offset, !3), build.and(offset, 3))
    };
    [build.mul(dword, simd), byte]
}

fn access_registers(
    build: &mut Builder,
    message: Message,
    [row, byte]: [Value; 2],
    data: &[Value],
) -> Values {
    let (mut new, shift) = (data.first().copied(), build.shl(byte, 3));
    if message != Message::Write {
        let old =
            build.emit(Op::Message(Target::Registers, Message::Read), &[row], &[Type::I32])[0];
        let (Message::WriteBytes(bytes), Some(part)) = (message, new) else {
            return [build.lshr(old, shift)][..].into();
        };
        let [part, mask] = [part, ((1 << (8 * bytes)) - 1).into()].map(|it| build.shl(it, shift));
        let changes = build.xor(old, part);
        let changes = build.and(changes, mask);
        new = Some(build.xor(old, changes));
    }
    let args: Values = [row].into_iter().chain(new).collect();
    build.emit(Op::Message(Target::Registers, Message::Write), &args, &[])
}

/// A pointer's offset in a surface, and whether that lies within it.
fn locate(build: &mut Builder, pointer: Value, surface: Surface) -> (Value, Value) {
    let start = build.wide_input(|half| Constant::Address(surface, half));
    let (offset, bytes) = (build.sub(pointer, start), build.input(Constant::Bytes(surface)));
    let bytes = build.resize(bytes, Type::I64);
    (offset, build.cmp(Comparison::Ult, offset, bytes))
}

/// The address of a qword of a buffer, or if that is out of bounds, of [`Surface::Sink`].
fn bounded_qword(build: &mut Builder, Place { surface, offset }: Place) -> Value {
    let [given, sink] =
        [surface, Surface::Sink].map(|it| build.wide_input(|half| Constant::Address(it, half)));
    let [start, bytes] = [Constant::Start, Constant::Bytes].map(|it| build.input(it(surface)));
    let end = build.and(bytes, !7);
    let is_inside = build.cmp(Comparison::Ult, offset, end);
    let [start, offset] = [start, offset].map(|it| build.resize(it, Type::I64));
    let base = build.sub(given, start);
    let address = build.add(base, offset);
    build.select(is_inside, address, sink)
}

/// A value's bits as `I32`s, lowest first.
fn words(build: &mut Builder, value: Value) -> Values {
    match value.ty() {
        Type::I64 => {
            let high = build.lshr(value, Value::constant(Type::I64, 32));
            [value, high].into_iter().map(|half| build.resize(half, Type::I32)).collect()
        }
        Type::F64 => Values::from_slice(&build.unpack(value)),
        Type::F32 => Values::from_slice(&[build.convert(Op::Bitcast, value, Type::I32)]),
        _ => Values::from_slice(&[build.resize(value, Type::I32)]),
    }
}

/// Up to four consecutive bytes of `pieces`, in the low end of an `I32`.
fn gather(build: &mut Builder, pieces: &[Piece], offset: u32, bytes: u32) -> Value {
    let end = offset + bytes;
    let first = pieces.partition_point(|piece| piece.offset + piece.bytes <= offset);
    let parts = &pieces[first..pieces.partition_point(|piece| piece.offset < end)];
    let is_even = parts.iter().all(|part| part.bytes * parts.len() as u32 == 4);
    if bytes == 4 && parts.len() > 1 && is_even {
        let parts: Values = parts.iter().map(|part| part.value).collect();
        return build.value(Op::PackNarrow, &parts, Type::I32);
    }
    parts.iter().fold(0.into(), |gathered, piece| {
        let (from, to) = (piece.offset.max(offset), end.min(piece.offset + piece.bytes));
        let mut part = build.lshr(piece.value, 8 * (from - piece.offset));
        if to < end {
            part = build.and(part, (1 << (8 * (to - from))) - 1);
        }
        let part = build.shl(part, 8 * (from - offset));
        build.or(gathered, part)
    })
}
