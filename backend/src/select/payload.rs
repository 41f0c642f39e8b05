//! What a kernel asks of the runtime, and so where its inputs are when a thread starts.

use cruller_gen::program::{Constant, MAX_SAMPLERS, MAX_SURFACES, Sampler, Surface};

use crate::ir::{Function, Message, Op, Target, Texel};
use crate::machine::GRF;

#[derive(Default)]
pub struct Payload {
    pub constants: Vec<Constant>,
    pub local_id_dimensions: u32,
    pub surfaces: Vec<Surface>,
    pub samplers: Vec<Sampler>,
    /// These decide how a thread starts.
    pub has_doubles: bool,
    pub uses_local_memory: bool,
    pub is_stateless: bool,
    pub has_guarded_reads: bool,
}

impl Payload {
    /// For a kernel and its subroutines.
    pub fn of(functions: &[Function]) -> Self {
        let has_doubles = functions.iter().any(Function::has_doubles);
        let mut payload = Self { has_doubles, ..Self::default() };
        for inst in functions.iter().flat_map(Function::insts) {
            payload.has_guarded_reads |= matches!(inst.op, Op::Message(_, Message::ReadEach));
            match inst.op {
                Op::Input(constant) => include(&mut payload.constants, constant),
                Op::LocalId(dimension) => {
                    payload.local_id_dimensions =
                        payload.local_id_dimensions.max(u32::from(dimension) + 1);
                }
                Op::Message(Target::Surface(surface), _) => include(&mut payload.surfaces, surface),
                Op::Message(Target::Local, _) => payload.uses_local_memory = true,
                Op::Message(Target::Stateless, _) => payload.is_stateless = true,
                Op::Image(image, texel) => {
                    include(&mut payload.surfaces, Surface::Argument(image));
                    if let Texel::Sample(sampler) = texel {
                        include(&mut payload.samplers, sampler);
                    }
                }
                _ => {}
            }
        }
        payload
    }

    /// Whether messages can name every surface and sampler.
    pub fn fits_tables(&self) -> bool {
        self.surfaces.len() <= MAX_SURFACES && self.samplers.len() <= MAX_SAMPLERS
    }

    /// A constant's byte offset in the register file.
    pub(super) fn constant_address(&self, constant: Constant) -> u32 {
        GRF + 4 * position(&self.constants, &constant) as u32
    }

    /// The byte offset and size of one dimension's local ids.
    pub fn local_ids(&self, dimension: u8, simd: u8) -> (u32, u32) {
        let start = GRF + (4 * self.constants.len() as u32).next_multiple_of(GRF);
        let bytes = (2 * u32::from(simd)).next_multiple_of(GRF);
        (start + u32::from(dimension) * bytes, bytes)
    }

    /// How many registers it fills, with r0.
    pub fn registers(&self, simd: u8) -> u32 {
        self.local_ids(self.local_id_dimensions as u8, simd).0 / GRF
    }

    pub(super) fn binding(&self, surface: Surface) -> u8 {
        position(&self.surfaces, &surface) as u8
    }

    pub(super) fn sampler_index(&self, sampler: Sampler) -> u8 {
        position(&self.samplers, &sampler) as u8
    }
}

fn include<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn position<T: PartialEq>(list: &[T], wanted: &T) -> usize {
    list.iter()
        .position(|item| item == wanted)
        .expect("the payload lists all that the function uses")
}
