//! Finds the buffer that each global pointer belongs to, and its offset there, so that accesses
//! can use a bounded surface and 32-bit arithmetic.

use cruller_gen::program::{Constant, Half, Surface};
use smallvec::{SmallVec, smallvec};

use super::clean::incoming_values;
use crate::ir::{Builder, Function, Inst, Op, Type, Value, Var, VarMap};

/// A pointer as a place in a surface.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub surface: Surface,
    /// An `I32`.
    pub offset: Value,
}

#[derive(Clone, PartialEq)]
pub(super) enum Origin {
    /// One of these buffers. There are none if nothing has reached it yet, or only undefined values.
    Among(SmallVec<[Surface; 2]>),
    Unknown,
}

impl Origin {
    fn open() -> Self {
        Self::Among(SmallVec::new())
    }

    fn meet(self, other: Self) -> Self {
        let (Self::Among(mut surfaces), Self::Among(others)) = (self, other) else {
            return Self::Unknown;
        };
        surfaces.extend(others);
        surfaces.sort_unstable();
        surfaces.dedup();
        Self::Among(surfaces)
    }
}

/// Computes an offset beside each pointer that has one origin. Whichever of the two nothing uses is
/// dead code afterwards. With `shares_addresses`, an argument may point into the middle of its buffer.
pub(super) fn locate_pointers(
    function: &mut Function,
    shares_addresses: bool,
) -> (VarMap<Place>, VarMap<Origin>) {
    function.sort_blocks();
    let origins = trace_origins(function);
    let surface_of = |var: Var| match origins.get(var) {
        Some(Origin::Among(surfaces)) if surfaces.len() == 1 => Some(surfaces[0]),
        _ => None,
    };
    let mut places = VarMap::default();
    let mut twinned = Vec::new();
    for id in function.block_ids() {
        let pointers = function[id]
            .params
            .iter()
            .enumerate()
            .filter_map(|(at, &param)| Some((at, param, surface_of(param)?)));
        let pointers: Vec<_> = pointers.collect();
        for &(_, param, surface) in &pointers {
            let twin = function.new_var(Type::I32);
            function[id].params.push(twin);
            places.insert(param, Place { surface, offset: twin.into() });
        }
        twinned.push(pointers);
    }
    function.rebuild(|rewriter, insts, mut exit| {
        let build = &mut rewriter.build;
        for inst in insts {
            if let Some((result, surface)) =
                inst.results.first().and_then(|&result| Some((result, surface_of(result)?)))
            {
                let offset = match (inst.op, surface) {
                    (Op::Pack, Surface::Argument(_)) if shares_addresses => {
                        build.input(Constant::Start(surface))
                    }
                    _ => compute_offset(build, &inst, &places),
                };
                places.insert(result, Place { surface, offset });
            }
            build.function[build.block].insts.push(inst);
        }
        for edge in exit.edges_mut() {
            for &(position, ..) in &twinned[edge.target.0] {
                edge.args.push(offset_of(&places, edge.args[position]));
            }
        }
        exit
    });
    (places, origins)
}

fn offset_of(places: &VarMap<Place>, pointer: Value) -> Value {
    places.of(pointer).map_or(Value::Undefined(Type::I32), |place| place.offset)
}

fn compute_offset(build: &mut Builder, inst: &Inst, places: &VarMap<Place>) -> Value {
    match (inst.op, &inst.args[..]) {
        (Op::PtrAdd, &[base, step]) => {
            let step = build.resize(step, Type::I32);
            build.add(offset_of(places, base), step)
        }
        (Op::Select, &[condition, a, b]) => {
            build.select(condition, offset_of(places, a), offset_of(places, b))
        }
        _ => 0.into(),
    }
}

fn trace_origins(function: &Function) -> VarMap<Origin> {
    let incoming = incoming_values(function);
    let input = |inst: &Inst| {
        if let Op::Input(constant) = inst.op { Some((inst.results[0], constant)) } else { None }
    };
    let inputs: VarMap<Constant> = function.insts().filter_map(input).collect();
    let mut origins = VarMap::default();
    let meet = |origins: &VarMap<Origin>, values: &[Value]| {
        let origin = |value: &Value| match *value {
            Value::Var(var) => origins.get(var).cloned().unwrap_or_else(Origin::open),
            Value::Undefined(_) => Origin::open(),
            Value::Const(..) => Origin::Unknown,
        };
        values.iter().map(origin).fold(Origin::open(), Origin::meet)
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in &function.blocks {
            for &param in &block.params {
                let origin =
                    incoming.get(param).map_or(Origin::Unknown, |values| meet(&origins, values));
                changed |= origins.insert(param, origin.clone()) != Some(origin);
            }
            for inst in &block.insts {
                let origin = match (inst.op, &inst.args[..]) {
                    (Op::PtrAdd, [base, _]) => meet(&origins, &[*base]),
                    (Op::Select, [_, choices @ ..]) => meet(&origins, choices),
                    (Op::Pack, &[low, high]) => match (inputs.of(low), inputs.of(high)) {
                        (
                            Some(&Constant::Address(a, Half::Low)),
                            Some(&Constant::Address(b, Half::High)),
                        ) if a == b => Origin::Among(smallvec![a]),
                        _ => Origin::Unknown,
                    },
                    _ => Origin::Unknown,
                };
                for &result in &inst.results {
                    changed |= origins.insert(result, origin.clone()).as_ref() != Some(&origin);
                }
            }
        }
    }
    origins
}
