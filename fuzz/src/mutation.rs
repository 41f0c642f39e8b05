//! Changing SPIR-V by whole words and instructions. Most changes to its bytes break the framing, or
//! name an id that does not exist.

use cruller_gen::compiler::spirv::Module;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const EDGES: [u32; 9] = [0, 1, 3, 31, 64, 1 << 16, 1 << 30, 1 << 31, u32::MAX];

/// Changes the first `length` bytes of `room`, and gives their new length. It gives nothing where
/// libFuzzer's own mutations are to have a turn.
pub fn mutate_spirv(room: &mut [u8], length: usize, seed: u32) -> Option<usize> {
    let random = &mut SmallRng::seed_from_u64(seed.into());
    let module = Module::read(room.get(..length)?).ok()?;
    let mut all = Vec::from_iter(module.instructions().map(|it| (it.opcode, it.operands.to_vec())));
    let header = &module.to_bytes()[..4 * module.instructions().next()?.position];
    let (at, other) = (random.random_range(..all.len()), all.choose(random)?.clone());
    let (opcode, operands) = &mut all[at];
    let place = random.random_range(..operands.len().max(1));
    match random.random_range(0..12) {
        0..3 => *operands.get_mut(place)? = *other.1.choose(random)?,
        3 => *operands.get_mut(place)? = *EDGES.choose(random)?,
        // Related opcodes have neighbouring numbers.
        4 => *opcode = opcode.wrapping_add_signed(random.random_range(-12..=12)) & 0xffff,
        5 => operands.insert(place, *other.1.choose(random)?),
        6 => operands.truncate(place),
        7 => all[at] = other,
        8 => drop(all.remove(at)),
        9 => {
            let moved = all.remove(at);
            all.insert(random.random_range(..=all.len()), moved);
        }
        _ => return None,
    }
    let words = all.into_iter().flat_map(|(opcode, operands)| {
        [(operands.len() as u32 + 1) << 16 | opcode].into_iter().chain(operands)
    });
    let bytes = Vec::from_iter(header.iter().copied().chain(words.flat_map(u32::to_le_bytes)));
    room.get_mut(..bytes.len())?.copy_from_slice(&bytes);
    Some(bytes.len())
}
