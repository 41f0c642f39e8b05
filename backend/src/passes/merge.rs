//! Joins a block's reads, and its writes, of neighbouring dwords or bytes into one message.

use cruller_gen::chip::Chip;

use super::divergence::Divergence;
use super::memory::has_unaligned_messages;
use super::starts::Starts;
use crate::ir::{
    BlockId, Builder, Function, Inst, KernelInfo, MOST_UNIFORM_DWORDS, Message, Op, Target, Type,
    Value, Values, VarMap,
};

/// An untyped message has four channels.
const MOST_DWORDS: i32 = 4;
/// How many accesses a partner is sought among. A farther one would hold registers for too long.
const REACH: usize = 48;

/// A message, or an instruction that no access may pass.
#[derive(Clone, Copy)]
struct Access {
    position: usize,
    /// Absent for an instruction that orders everything.
    target: Option<Target>,
    writes: bool,
    /// Of a plain read or write.
    place: Option<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    base: Value,
    /// The bytes past the base.
    span: [i32; 2],
    /// The bytes of each value that it moves.
    unit: i32,
}

struct Merger<'a> {
    kernel: Option<&'a KernelInfo>,
    divergence: Divergence,
    starts: Starts,
    merges_bytes: bool,
    /// Whether the chip can have [`Message::ReadEach`].
    guards_reads: bool,
}

pub fn merge_accesses(function: &mut Function, chip: Chip) {
    let sums: VarMap<_> = function.insts().filter_map(Inst::constant_sum).collect();
    let kernel = function.kernel.clone();
    let merger = Merger {
        kernel: kernel.as_ref(),
        divergence: Divergence::of(function),
        starts: Starts::of(function),
        merges_bytes: has_unaligned_messages(chip),
        guards_reads: chip.facts().has_goto,
    };
    for id in function.block_ids() {
        let insts = std::mem::take(&mut function[id].insts);
        let describe = |(position, inst)| Access::of(position, inst, &sums);
        let mut accesses: Vec<_> = insts.iter().enumerate().filter_map(describe).collect();
        let mut insts: Vec<_> = insts.into_iter().map(Some).collect();
        let mut is_joined = vec![false; insts.len()];
        let mut first = 0;
        while first < accesses.len() {
            let result = insts[accesses[first].position].as_ref().and_then(|it| it.results.first());
            let is_uniform = result.is_some_and(|&it| !merger.divergence.is_varying(it.into()));
            match merger.partner(&accesses[first..], is_uniform, id) {
                Some(second) => {
                    is_joined[join(&mut insts, &mut accesses, first, first + second)] = true
                }
                None => first += 1,
            }
        }
        let mut build = Builder::new(function);
        build.block = id;
        let mut accesses = accesses.into_iter().peekable();
        for (position, inst) in insts.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)))
        {
            let place = accesses.next_if(|it| it.position == position).and_then(|it| it.place);
            match place.filter(|_| is_joined[position]) {
                Some(place) => emit(&mut build, merger.guarded(inst, place, id), place),
                None => build.function[id].insts.push(inst),
            }
        }
    }
}

/// A read moves up to its partner, and a write down. Gives the position of the two.
fn join(
    insts: &mut [Option<Inst>],
    accesses: &mut Vec<Access>,
    early: usize,
    late: usize,
) -> usize {
    let mut parts = [accesses[early], accesses[late]];
    parts.sort_by_key(|part| part.place.map(|place| place.span));
    let [mut low, high] = parts.map(|part| insts[part.position].take().expect("it is still there"));
    low.results.extend(high.results);
    low.args.extend_from_slice(&high.args[1..]);
    let (kept, gone) = if parts[0].writes { (late, early) } else { (early, late) };
    let both = |(low, high): (Place, Place)| Place { span: [low.span[0], high.span[1]], ..low };
    accesses[kept].place = parts[0].place.zip(parts[1].place).map(both);
    let position = accesses[kept].position;
    insts[position] = Some(low);
    accesses.remove(gone);
    position
}

/// Appends a joined access. The address of its lowest part may not have been computed yet.
fn emit(build: &mut Builder, mut inst: Inst, Place { base, span: [start, end], unit }: Place) {
    inst.args[0] = build.add(base, start.cast_unsigned());
    let (bytes, bits) = ((end - start).cast_unsigned(), 8 * unit.cast_unsigned());
    match inst.op {
        Op::Message(target, Message::ReadBytes(_)) => {
            let read = Op::Message(target, Message::ReadBytes(bytes.next_power_of_two()));
            let whole = build.emit(read, &inst.args, &[Type::I32])[0];
            for (result, index) in inst.results.into_iter().zip(0..) {
                let args = [whole, (index * bits).into()][..].into();
                build.function[build.block].insts.push(Inst {
                    op: Op::Lshr,
                    args,
                    results: [result].into(),
                });
            }
        }
        Op::Message(target, Message::WriteBytes(_)) => {
            let mut rest = (0, &inst.args[1..]);
            // Three bytes take two messages.
            while let (offset, parts @ [first, ..]) = rest {
                let (now, later) = parts.split_at(1 << parts.len().ilog2());
                let size = now.len() as u32 * bits / 8;
                let data = match *now {
                    [only] => only,
                    [_, second] if size == 2 => {
                        let [low, high] = [build.and(*first, 0xFF), build.shl(second, 8)];
                        build.or(low, high)
                    }
                    _ => build.value(Op::PackNarrow, now, Type::I32),
                };
                let args: Values = [build.add(inst.args[0], offset), data][..].into();
                build.emit(Op::Message(target, Message::WriteBytes(size)), &args, &[]);
                rest = (offset + size, later);
            }
        }
        _ => build.function[build.block].insts.push(inst),
    }
}

impl Merger<'_> {
    fn guarded(&self, inst: Inst, Place { base, span, .. }: Place, block: BlockId) -> Inst {
        match inst.op {
            Op::Message(target, Message::Read)
                if self.divergence.is_varying(inst.results[0].into())
                    && !self.starts.is_one_sided(base, span, block) =>
            {
                Inst { op: Op::Message(target, Message::ReadEach), ..inst }
            }
            _ => inst,
        }
    }

    /// The position of an access that can join the first.
    fn partner(&self, accesses: &[Access], is_uniform: bool, block: BlockId) -> Option<usize> {
        let first = accesses[0];
        let Place { base, span: [start, end], unit } = first.place?;
        let fits = |span @ [start, end]: [i32; 2]| match unit {
            // Each dword of a uniform read has its own address.
            4 if is_uniform => end - start <= 4 * MOST_UNIFORM_DWORDS as i32,
            4 => {
                end - start <= 4 * MOST_DWORDS
                    && (self.guards_reads && !first.writes
                        || self.starts.is_one_sided(base, span, block))
            }
            // Bounds go by dwords, so these must share one. Three bytes are read as all four.
            _ => {
                self.merges_bytes
                    && (end - start != 3 || start % 4 == 0)
                    && self.starts.share_a_period(base, span, 4)
            }
        };
        let is_partner = |(position, other): &(usize, &Access)| {
            let moved = if first.writes { &first } else { *other };
            (other.target, other.writes) == (first.target, first.writes)
                && other.place.is_some_and(|theirs @ Place { span: [from, to], .. }| {
                    (theirs.base, theirs.unit) == (base, unit)
                        && (from == end || to == start)
                        && fits([start.min(from), end.max(to)])
                })
                && !accesses[1..*position]
                    .iter()
                    .any(|between| between.conflicts(moved, self.kernel))
        };
        accesses
            .iter()
            .enumerate()
            .take(REACH)
            .skip(1)
            .find(is_partner)
            .map(|(position, _)| position)
    }
}

impl Access {
    fn of(position: usize, inst: &Inst, sums: &VarMap<(Value, i32)>) -> Option<Self> {
        let writes = inst.op.has_effect();
        let Op::Message(target, message) = inst.op else {
            // An image may be made from a buffer.
            let orders = writes || matches!(inst.op, Op::Image(..));
            return orders.then_some(Self { position, target: None, writes, place: None });
        };
        let (base, start) = match inst.args[0] {
            Value::Const(_, bytes) => (0.into(), bytes as i32),
            address => sums.of(address).copied().unwrap_or((address, 0)),
        };
        let unit = match message {
            _ if matches!(target, Target::Stateless | Target::Registers) => None,
            Message::Read | Message::Write => Some(4),
            Message::ReadBytes(bytes @ ..4) | Message::WriteBytes(bytes @ ..4) => {
                Some(bytes as i32)
            }
            _ => None,
        };
        let place = unit.and_then(|unit| {
            let end =
                start.checked_add(unit * (inst.args.len() - 1 + inst.results.len()) as i32)?;
            Some(Place { base, span: [start, end], unit })
        });
        Some(Self { position, target: Some(target), writes, place })
    }

    fn conflicts(&self, other: &Self, kernel: Option<&KernelInfo>) -> bool {
        let is_apart = match (self.target, other.target, self.place.zip(other.place)) {
            (Some(a), Some(b), _) if a != b => {
                [a, b].into_iter().any(|it| it.is_alone(kernel))
                    && ![a, b].contains(&Target::Stateless)
            }
            // Lanes run in step, and programs that reduce in local memory rely on that.
            (Some(Target::Local), ..) => false,
            (.., Some((a, b))) => {
                a.base == b.base && (a.span[1] <= b.span[0] || b.span[1] <= a.span[0])
            }
            _ => false,
        };
        (self.writes || other.writes) && !is_apart
    }
}
