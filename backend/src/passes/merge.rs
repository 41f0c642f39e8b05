//! Joins a block's reads, and its writes, of neighbouring dwords into one message.

use cruller_gen::program::{ArgumentKind, Surface};

use super::divergence::Divergence;
use crate::ir::{
    Function, Inst, KernelInfo, MOST_UNIFORM_DWORDS, Message, Op, Target, Value, VarMap,
};

/// An untyped message has four channels.
const MOST_DWORDS: u32 = 4;
/// How many accesses a partner is sought among. A farther one would hold registers for too long.
const REACH: usize = 48;

/// A message, or an instruction that no access may pass.
#[derive(Clone, Copy)]
struct Access {
    position: usize,
    /// Absent for an instruction that orders everything.
    target: Option<Target>,
    writes: bool,
    /// The base, and the bytes past it, of a plain read or write.
    place: Option<(Value, [u32; 2])>,
}

pub fn merge_accesses(function: &mut Function) {
    let divergence = Divergence::of(function);
    let sum = |inst: &Inst| match (inst.op, &inst.args[..]) {
        (Op::Add, &[base, Value::Const(_, bytes)]) => Some((inst.results[0], (base, bytes as u32))),
        _ => None,
    };
    let sums: VarMap<(Value, u32)> = function.insts().filter_map(sum).collect();
    for id in function.block_ids() {
        let mut insts: Vec<_> =
            std::mem::take(&mut function[id].insts).into_iter().map(Some).collect();
        let describe = |(position, inst): (usize, &Inst)| Access::of(position, inst, &sums);
        let mut accesses: Vec<_> =
            insts.iter().flatten().enumerate().filter_map(describe).collect();
        let mut first = 0;
        while first < accesses.len() {
            let result = insts[accesses[first].position].as_ref().and_then(|it| it.results.first());
            let is_uniform = result.is_some_and(|&result| !divergence.is_varying(result.into()));
            let most = if is_uniform { MOST_UNIFORM_DWORDS as u32 } else { MOST_DWORDS };
            let Some(second) = partner(&accesses[first..], most, function.kernel.as_ref()) else {
                first += 1;
                continue;
            };
            // A read moves up to its partner, and a write down.
            let (early, late) = (accesses[first], accesses[first + second]);
            let (kept, gone) =
                if early.writes { (first + second, first) } else { (first, first + second) };
            let mut parts = [early, late];
            parts.sort_by_key(|part| part.place.map(|(_, [start, _])| start));
            let [mut low, high] =
                parts.map(|part| insts[part.position].take().expect("it is still there"));
            low.results.extend(high.results);
            low.args.extend_from_slice(&high.args[1..]);
            insts[accesses[kept].position] = Some(low);
            accesses[kept].place = parts[0]
                .place
                .zip(parts[1].place)
                .map(|((base, [start, _]), (_, [_, end]))| (base, [start, end]));
            accesses.remove(gone);
        }
        let mut accesses = accesses.into_iter().peekable();
        for (position, mut inst) in
            insts.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?)))
        {
            // The lower part's address may not have been computed yet.
            if let Some(Access { place: Some((base, [start, _])), writes: false, .. }) =
                accesses.next_if(|it| it.position == position)
                && base.as_var().is_some()
                && start > 0
                && inst.results.len() > 1
            {
                let address = function.new_var(base.ty());
                function[id].insts.push(Inst {
                    op: Op::Add,
                    args: [base, start.into()][..].into(),
                    results: [address].into(),
                });
                inst.args[0] = address.into();
            }
            function[id].insts.push(inst);
        }
    }
}

/// The position of an access that can join the first.
fn partner(accesses: &[Access], most_dwords: u32, kernel: Option<&KernelInfo>) -> Option<usize> {
    let first = accesses[0];
    let (base, [start, end]) = first.place?;
    let is_partner = |(position, other): &(usize, &Access)| {
        let moved = if first.writes { &first } else { *other };
        (other.target, other.writes) == (first.target, first.writes)
            && other.place.is_some_and(|(theirs, [from, to])| {
                theirs == base
                    && (from == end || to == start)
                    && end.max(to) - start.min(from) <= 4 * most_dwords
            })
            && !accesses[1..*position].iter().any(|between| between.conflicts(moved, kernel))
    };
    accesses.iter().enumerate().take(REACH).skip(1).find(is_partner).map(|(position, _)| position)
}

impl Access {
    fn of(position: usize, inst: &Inst, sums: &VarMap<(Value, u32)>) -> Option<Self> {
        let writes = inst.op.has_effect();
        let Op::Message(target, message) = inst.op else {
            // An image may be made from a buffer.
            let orders = writes || matches!(inst.op, Op::Image(..));
            return orders.then_some(Self { position, target: None, writes, place: None });
        };
        let (base, start) = match inst.args[0] {
            Value::Const(_, bytes) => (0.into(), bytes as u32),
            address => sums.of(address).copied().unwrap_or((address, 0)),
        };
        let bytes = 4 * (inst.args.len() - 1 + inst.results.len()) as u32;
        // A message that starts before its buffer may be out of bounds as a whole.
        let is_plain = matches!(message, Message::Read | Message::Write)
            && target != Target::Stateless
            && start.cast_signed() >= 0;
        let place = is_plain.then(|| (base, [start, start + bytes]));
        Some(Self { position, target: Some(target), writes, place })
    }

    fn conflicts(&self, other: &Self, kernel: Option<&KernelInfo>) -> bool {
        let is_apart = match (self.target, other.target, self.place.zip(other.place)) {
            (Some(a), Some(b), _) if a != b => {
                [a, b].into_iter().any(|it| is_alone(it, kernel))
                    && ![a, b].contains(&Target::Stateless)
            }
            // Lanes run in step, and programs that reduce in local memory rely on that.
            (Some(Target::Local), ..) => false,
            (.., Some(((a, [start, end]), (b, [from, to])))) => {
                a == b && (end <= from || to <= start)
            }
            _ => false,
        };
        (self.writes || other.writes) && !is_apart
    }
}

/// Whether no other surface can have memory of this one that either writes.
fn is_alone(target: Target, kernel: Option<&KernelInfo>) -> bool {
    match target {
        Target::Local | Target::Surface(Surface::Private | Surface::Data) => true,
        Target::Surface(Surface::Argument(index)) => kernel.is_some_and(|kernel| {
            let argument = &kernel.signature.arguments[usize::from(index)];
            argument.is_restrict || argument.kind == ArgumentKind::ConstantBuffer
        }),
        _ => false,
    }
}
