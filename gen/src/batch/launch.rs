//! A kernel with everything that it needs to run.

use std::io;
use std::sync::Arc;

use smallvec::SmallVec;

use super::pace::{Scale, Timing};
use super::range::{Range, Slice};
use super::{Error, Executable, ImageArgument};
use crate::chip::Model;
use crate::gem::{Buffer, Gpu, Span, Zone};
use crate::program::{
    ArgumentKind, ImageAccess, Kernel, MAX_SAMPLERS, MAX_SURFACES, Sampler, Sampling, Surface,
};
use crate::state::{LocalSize, ScratchSize};

/// The largest private surface: the size of raw surface that every generation has (Mesa, `isl.c`).
const MAX_PRIVATE_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub enum Argument {
    Value(SmallVec<[u8; 16]>),
    /// A global or constant buffer, which may be null.
    Buffer(Option<Span>),
    /// A pointer that is this many bytes into a buffer.
    Pointer(Span, u32),
    Local {
        offset: u32,
    },
    Image(Box<ImageArgument>),
    Sampler(Sampling),
}

/// Memory for hardware threads, shared by launches that run one after another. It only grows.
#[derive(Default)]
pub struct Workspace {
    scratch: Option<Span>,
    private: Option<Span>,
    spills: Option<Span>,
    sink: Option<Span>,
}

/// The first `bytes` of `memory`, which is replaced if it is too small.
fn grow(memory: &mut Option<Span>, gpu: &Arc<Gpu>, bytes: u64, zone: Zone) -> Result<Span, Error> {
    let span = match memory {
        Some(span) if span.bytes() >= bytes => span,
        _ => memory.insert(Buffer::allocate(gpu, bytes, zone)?),
    };
    Ok(span.part(0, bytes))
}

pub struct Launch {
    pub(super) executable: Arc<Executable>,
    pub(super) arguments: Vec<Argument>,
    pub(super) whole: Range,
    /// The uniform part of it that is being recorded.
    pub(super) range: Range,
    later_parts: Vec<Range>,
    pub(super) local_size: LocalSize,
    pub(super) scratch: Option<(ScratchSize, Span)>,
    private: Option<Span>,
    spills: Option<Span>,
    sink: Option<Span>,
    /// The buffer of the batch that has the latest slice.
    pub(super) printf: Option<Span>,
    pub children: Option<Span>,
    /// Other buffers, which the kernel may reach by their addresses.
    pub reachable: Vec<Span>,
    /// The first group of `range` that no batch has yet.
    next_group: Option<[u64; 3]>,
    /// How many full groups the GPU holds at once.
    wave_groups: f64,
    pub(super) timing: Timing,
}

/// Each number is a magnitude, and at least 1.
fn scale(arguments: &[Argument], range: &Range) -> Scale {
    let mut scale = Scale::from_iter(range.global.map(|size| size.try_into().unwrap_or(u32::MAX)));
    for argument in arguments {
        if let Argument::Value(bytes) = argument {
            let dwords = bytes.chunks(4).map(super::payload::little_endian);
            scale.extend(dwords.map(|dword| dword.cast_signed().unsigned_abs().max(1)));
        }
    }
    scale
}

impl Launch {
    /// `arguments` follow the kernel's signature, and `local_bytes` covers the local ones too.
    pub fn new(
        gpu: &Arc<Gpu>,
        workspace: &mut Workspace,
        executable: Arc<Executable>,
        arguments: Vec<Argument>,
        local_bytes: u64,
        range: Range,
    ) -> Result<Self, Error> {
        let (kernel, generation) = (&executable.kernel, gpu.generation());
        if range.group_items() > executable.max_group_items {
            return Err(Error::TooLarge("threads in a group"));
        }
        if kernel.surfaces.len() > MAX_SURFACES {
            return Err(Error::TooLarge("buffers and images"));
        }
        if kernel.samplers.len() > MAX_SAMPLERS {
            return Err(Error::TooLarge("samplers"));
        }
        let local_size =
            u32::try_from(local_bytes).ok().and_then(|bytes| LocalSize::holding(generation, bytes));
        let local_size = local_size.ok_or(Error::TooLarge("local memory"))?;

        let Model { chip, topology, .. } = gpu.model;
        let thread_ids = topology.most_thread_ids(chip);
        let for_each =
            |memory: &mut _, ids: u32, bytes: u32, zone| match u64::from(bytes) * u64::from(ids) {
                0 => Ok(None),
                bytes @ ..=MAX_PRIVATE_BYTES => grow(memory, gpu, bytes, zone).map(Some),
                _ => Err(Error::TooLarge("private memory")),
            };
        let private =
            for_each(&mut workspace.private, thread_ids, kernel.private_bytes, Zone::Any)?;
        let spills = match kernel.spilled_bytes {
            0 => None,
            bytes => for_each(&mut workspace.spills, chip.most_thread_ids(), bytes, Zone::Any)?,
        };
        let has_sink = kernel.is_stateless && kernel.has_address(Surface::Sink);
        let sink = has_sink.then(|| grow(&mut workspace.sink, gpu, 8, Zone::Any)).transpose()?;
        let mut scratch = None;
        if kernel.scratch_bytes > 0 {
            let size = ScratchSize::holding(generation, kernel.scratch_bytes)
                .ok_or(Error::TooLarge("scratch space"))?;
            scratch = Some(size).zip(for_each(
                &mut workspace.scratch,
                thread_ids,
                size.bytes,
                Zone::Low,
            )?);
        }
        let group_threads = range.group_items().div_ceil(kernel.simd);
        let wave_groups: f64 =
            gpu.resident_groups(group_threads, local_size.bytes, kernel.uses_barrier).into();
        let waves = (range.group_count() / wave_groups).max(1.0);
        let scale = || scale(&arguments, &range);
        let timing = Timing::new(&executable.pace, generation, kernel, waves, scale);
        let mut parts = range.uniform_parts();
        let launch = Self {
            executable,
            arguments,
            whole: range,
            range: parts.next().expect("a launch has work-items"),
            later_parts: parts.collect(),
            local_size,
            scratch,
            private,
            spills,
            sink,
            printf: None,
            children: None,
            reachable: Vec::new(),
            next_group: Some([0; 3]),
            wave_groups,
            timing,
        };
        // i915 would refuse the batch, and the context would be lost. The rest of the space is for
        // the batch's earlier launches, and the display.
        if gpu.moves_buffers() && launch.bound_bytes() > gpu.address_space_bytes / 8 * 7 {
            return Err(Error::System(io::ErrorKind::OutOfMemory.into()));
        }
        Ok(launch)
    }

    /// The address space that its buffers take.
    fn bound_bytes(&self) -> u64 {
        let (mut seen, mut bytes) = (SmallVec::<[u64; 16]>::new(), 0);
        self.each_span(|span, _| {
            let buffer = span.buffer();
            if !seen.contains(&buffer.address()) {
                seen.push(buffer.address());
                bytes += buffer.bytes();
            }
        });
        bytes
    }

    /// Whether every work-group is in a batch.
    pub fn is_recorded(&self) -> bool {
        self.next_group.is_none() && self.later_parts.is_empty()
    }

    pub(super) fn waves(&self, groups: f64) -> f64 {
        (groups / self.wave_groups).max(1.0)
    }

    /// It has at most `waves`, and at most `items`.
    pub(super) fn next_slice(&mut self, waves: f64, items: u64) -> Option<Slice> {
        if self.next_group.is_none() {
            (self.range, self.next_group) = (self.later_parts.pop()?, Some([0; 3]));
        }
        let groups = (waves * self.wave_groups).round() as u64;
        let items = items.min(groups.saturating_mul(self.range.group_items().into()));
        let slice;
        (slice, self.next_group) = self.range.slice(self.next_group?, items);
        Some(slice)
    }

    pub fn kernel(&self) -> &Kernel {
        &self.executable.kernel
    }

    pub(super) fn group_threads(&self) -> u32 {
        self.range.group_items().div_ceil(self.kernel().simd)
    }

    pub(super) fn span(&self, surface: Surface) -> Option<&Span> {
        match surface {
            Surface::Argument(index) | Surface::Texels(index) => {
                self.arguments[usize::from(index)].span()
            }
            Surface::Data => self.executable.data.as_ref(),
            Surface::Private => self.private.as_ref(),
            Surface::Spills => self.spills.as_ref(),
            Surface::Sink => self.sink.as_ref(),
            Surface::Printf => self.printf.as_ref(),
            Surface::Children => self.children.as_ref(),
        }
    }

    pub(super) fn start(&self, surface: Surface) -> u32 {
        let Surface::Argument(index) = surface else { return 0 };
        if let Argument::Pointer(_, start) = self.arguments[usize::from(index)] { start } else { 0 }
    }

    pub(super) fn image(&self, surface: Surface) -> Option<&ImageArgument> {
        let Surface::Argument(index) = surface else { return None };
        let Argument::Image(image) = &self.arguments[usize::from(index)] else { return None };
        Some(image)
    }

    pub(super) fn sampling(&self, sampler: Sampler) -> Sampling {
        match sampler {
            Sampler::Literal(sampling) => sampling,
            Sampler::Argument(index) => match self.arguments[usize::from(index)] {
                Argument::Sampler(sampling) => sampling,
                _ => Sampling(0),
            },
        }
    }

    /// Visits all that the kernel can reach, whether by a surface or by its address, and says
    /// whether it may write there. A `const` can be cast away, so it counts for nothing.
    pub(super) fn each_span(&self, mut visit: impl FnMut(&Span, bool)) {
        let Executable { kernel, code, data, writes_data, .. } = &*self.executable;
        visit(code, false);
        data.iter().for_each(|span| visit(span, *writes_data));
        for (argument, declared) in self.arguments.iter().zip(&kernel.signature.arguments) {
            let only_reads = matches!(
                declared.kind,
                ArgumentKind::ConstantBuffer | ArgumentKind::Image(_, ImageAccess::ReadOnly)
            );
            argument.span().into_iter().for_each(|span| visit(span, !only_reads));
        }
        let scratch = self.scratch.iter().map(|(_, span)| span);
        let own = [&self.private, &self.spills, &self.sink, &self.printf, &self.children];
        let own = own.into_iter().flatten();
        scratch.chain(own).chain(&self.reachable).for_each(|span| visit(span, true));
    }
}

impl Argument {
    fn span(&self) -> Option<&Span> {
        match self {
            Self::Buffer(span) => span.as_ref(),
            Self::Pointer(span, _) => Some(span),
            Self::Image(image) => Some(&image.span),
            Self::Value(_) | Self::Local { .. } | Self::Sampler(_) => None,
        }
    }
}
