//! Putting compiled programs where the GPU can run them.

use std::sync::Arc;

use super::Error;
use super::pace::Pace;
use super::payload::Registers;
use crate::command::Simd;
use crate::gem::{Buffer, Gpu, Span, Zone};
use crate::language::SUB_GROUP_SIZES;
use crate::program::{Constant, Data, Kernel, Program, Sampler, Surface};

const CODE_ALIGNMENT: usize = 64;
/// Mapped memory after the last kernel, for the instruction prefetcher to run on into.
const PREFETCH_BYTES: usize = 512;

/// A kernel in GPU memory.
#[derive(Debug)]
pub struct Executable {
    pub kernel: Kernel,
    /// The most work-items that the GPU can give one of its groups.
    pub max_group_items: u32,
    /// [`Kernel::enqueues`], which is too slow to ask at each launch.
    pub enqueues: bool,
    pub(super) simd: Simd,
    pub(super) code: Span,
    /// [`Program::data`], which all its kernels share.
    pub data: Option<Span>,
    pub(super) writes_data: bool,
    pub(super) pace: Arc<Pace>,
}

impl Executable {
    /// Loads every kernel of a program.
    pub fn load(gpu: &Arc<Gpu>, program: &Program) -> Result<Vec<Arc<Self>>, Error> {
        let room = |kernel: &Kernel| kernel.code.len().next_multiple_of(CODE_ALIGNMENT);
        let bytes = program.kernels.iter().map(room).sum::<usize>() + PREFETCH_BYTES;
        let memory = Buffer::allocate(gpu, bytes as u64, Zone::Low)?;
        let data =
            (!program.data.bytes.is_empty()).then(|| load_data(gpu, &program.data)).transpose()?;
        let mut offset = 0;
        let load = |kernel: &Kernel| {
            let simd = Simd::with_lanes(kernel.simd).filter(|_| is_consistent(kernel));
            let simd = simd.ok_or(Error::Inconsistent)?;
            let registers = Registers::of(gpu.model.chip, kernel);
            if !registers.fit_a_thread() {
                return Err(Error::TooLarge("registers for its arguments"));
            }
            let max_group_items =
                gpu.max_group_threads().min(registers.most_threads(&gpu.model)) * kernel.simd;
            let code = memory.part(offset, kernel.code.len() as u64);
            offset += room(kernel) as u64;
            // SAFETY: the memory is new.
            unsafe { code.write(0, &kernel.code) };
            Ok(Arc::new(Self {
                kernel: kernel.clone(),
                max_group_items,
                enqueues: kernel.enqueues(),
                simd,
                code,
                data: data.clone(),
                writes_data: program.data.variable_bytes > 0,
                pace: Arc::default(),
            }))
        };
        program.kernels.iter().map(load).collect()
    }

    /// A thread that is wider than any sub-group counts as several. The compiler makes one only of
    /// a kernel that cannot tell.
    pub fn sub_group_size(&self) -> u32 {
        let [.., widest] = SUB_GROUP_SIZES;
        self.kernel.simd.min(widest)
    }
}

fn load_data(gpu: &Arc<Gpu>, data: &Data) -> Result<Span, Error> {
    let memory = Buffer::allocate(gpu, data.bytes.len() as u64, Zone::Any)?;
    let mut bytes = data.bytes.clone();
    for &offset in &data.pointers {
        let pointer = bytes.get_mut(offset as usize..).and_then(|rest| rest.first_chunk_mut());
        let pointer = pointer.ok_or(Error::Inconsistent)?;
        *pointer = u64::from_le_bytes(*pointer).wrapping_add(memory.address()).to_le_bytes();
    }
    // SAFETY: the memory is new.
    unsafe { memory.write(0, &bytes) };
    Ok(memory)
}

/// Whether everything that the kernel asks for exists. It may have come from an application's file.
fn is_consistent(kernel: &Kernel) -> bool {
    let has_argument = |index: u16| usize::from(index) < kernel.signature.arguments.len();
    let has_surface = |surface| match surface {
        Surface::Argument(index) | Surface::Texels(index) => has_argument(index),
        Surface::Data
        | Surface::Private
        | Surface::Spills
        | Surface::Printf
        | Surface::Children
        | Surface::Sink => true,
    };
    let has_sampler = |sampler| match sampler {
        Sampler::Argument(index) => has_argument(index),
        Sampler::Literal(_) => true,
    };
    let has_constant = |&constant: &Constant| match constant {
        Constant::Value { argument, .. }
        | Constant::LocalOffset { argument }
        | Constant::Image { argument, .. }
        | Constant::Sampling { argument } => has_argument(argument),
        Constant::Address(surface, _) | Constant::Start(surface) | Constant::Bytes(surface) => {
            has_surface(surface)
        }
        Constant::WorkDimensions => true,
        Constant::LocalSize(axis)
        | Constant::EnqueuedSize(axis)
        | Constant::GlobalSize(axis, _)
        | Constant::GlobalOffset(axis, _)
        | Constant::GroupCount(axis, _)
        | Constant::FirstGroup(axis, _)
        | Constant::FirstGlobalId(axis, _) => axis < 3,
    };
    !kernel.code.is_empty()
        && kernel.local_id_dimensions <= 3
        && kernel.scratch_bytes.checked_add(kernel.spilled_bytes).is_some()
        && kernel.samplers.iter().copied().all(has_sampler)
        && kernel.surfaces.iter().copied().all(has_surface)
        && kernel.constants.iter().all(has_constant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threads_spills_fit_32_bits() {
        let spilling = |spilled_bytes| Kernel {
            code: vec![0; 16],
            scratch_bytes: 1 << 10,
            spilled_bytes,
            ..Kernel::default()
        };
        assert!(is_consistent(&spilling(1 << 20)));
        assert!(!is_consistent(&spilling(u32::MAX)));
    }
}
