//! GPGPU_WALKER: checking a launch, and running its work-groups.

use std::sync::{Arc, Mutex, Weak};

use cruller_gen::chip::Generation;
use cruller_gen::command::{VfeState, Walker};
use cruller_gen::isa::GRF_BYTES;
use cruller_gen::state::{InterfaceDescriptor, LocalSize, ScratchSize};
use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};

use super::clock::Clock;
use super::grid::Grid;
use super::kernels::Kernels;
use super::schedule::{Executed, Resources};
use super::{Memory, RenderState};
use crate::config::Config;
use crate::error::{Error, Result, append};
use crate::eu::{Counts, Kernel};
use crate::rules::{Action, Path, Run};
use crate::timing::{Launch, Parameters, Program};

/// The most constant registers of each kind (BXT PRM volume 2c, INTERFACE_DESCRIPTOR_DATA).
const MAX_PER_THREAD_REGISTERS: u32 = 63;
const MAX_CONSTANT_REGISTERS: u32 = 127;

#[derive(Clone, Copy)]
pub struct Group {
    /// Its place in the order in which the hardware starts groups.
    pub ordinal: u64,
    pub id: [u32; 3],
}

/// One walker: everything that its work-groups share, none of which they change.
pub struct Dispatch<'a> {
    pub config: &'a Config,
    pub memory: &'a Memory,
    pub state: &'a RenderState,
    pub vfe: VfeState,
    pub walker: Walker,
    pub descriptor: InterfaceDescriptor,
    pub kernel: Arc<Kernel>,
    pub program: Arc<Program>,
    pub parameters: &'a Parameters,
    pub group_threads: u32,
    pub local_bytes: u32,
    /// For each thread.
    pub scratch_bytes: u32,
    pub groups: u64,
    /// How many groups the chip holds at once.
    pub seats: u32,
    /// Decides the order of groups and threads, and their ids.
    pub seed: u64,
    /// What registers and local memory start as in strict mode. Otherwise they keep what they had.
    pub junk: Option<&'a [u8]>,
    pub start_cycle: u64,
    /// If it takes longer than this, it has hung.
    pub cycle_limit: u64,
    /// The cross-thread block, then a block for each thread.
    constants: Vec<u8>,
}

pub struct Dispatcher<'a> {
    pub config: &'a Config,
    pub clock: &'a Clock,
    kernels: Kernels,
    pub parameters: Parameters,
    chip: Resources,
    junk: Option<Vec<u8>>,
    seeds: SmallRng,
    /// The context of the last batch.
    context: Weak<Mutex<RenderState>>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(config: &'a Config, clock: &'a Clock) -> Self {
        let mut seeds = SmallRng::seed_from_u64(config.seed);
        let junk = config.strict.then(|| {
            let mut junk = vec![0; LocalSize::MAX_BYTES as usize];
            seeds.fill_bytes(&mut junk);
            junk
        });
        let parameters = Parameters::new(&config.model, config.latency_percent);
        let (kernels, chip) = (Kernels::default(), Resources::new());
        Self { config, clock, kernels, parameters, chip, junk, seeds, context: Weak::new() }
    }

    /// i915 clears local memory between contexts: on Gen7 with a batch (`gen7_renderclear.c`), and
    /// on Gen8 and Gen9 by WaClearSlmSpaceAtContextSwitch. No source says that anything does on Gen11.
    pub fn switch_to(&mut self, context: &Arc<Mutex<RenderState>>) {
        let last = std::mem::replace(&mut self.context, Arc::downgrade(context));
        if !last.ptr_eq(&self.context) && self.config.generation() < Generation::Gen11 {
            self.chip.clear_local_memory();
        }
    }

    /// Gives [`Error::Hang`] for a walker that never ends, with the clock at the time-out.
    pub fn walk(
        &mut self,
        memory: &Memory,
        state: &RenderState,
        walker: Walker,
        descriptor: InterfaceDescriptor,
    ) -> Result<()> {
        let (config, generation) = (self.config, self.config.generation());
        let vfe = state.vfe.ok_or_else(|| Error::Fault("no MEDIA_VFE_STATE is in force".into()))?;
        let reserved = |what: &str, code| Error::Fault(format!("{code} is no {what} size"));
        let local = LocalSize::from_code(generation, descriptor.local_size);
        let scratch = ScratchSize::from_code(generation, vfe.scratch_size);

        let start = descriptor.kernel_offset;
        let address = state.instruction.locate(generation, "the kernel", start, 1)?;
        let (kernel, program) =
            self.kernels.get(config, &self.parameters, memory.code(address)?, start as u32)?;
        state.instruction.locate(generation, "the kernel", start, kernel.code().len() as u64)?;
        let (path, end) = (Path::Instruction, address + kernel.code().len() as u64);
        memory.record(&[Run { path, action: Action::Read, start: address, end }]);

        let mut dispatch = Dispatch {
            config,
            memory,
            state,
            vfe,
            walker,
            descriptor,
            kernel,
            program,
            parameters: &self.parameters,
            group_threads: (walker.thread_width_minus_one + 1)
                * (walker.thread_height_minus_one + 1)
                * (walker.thread_depth_minus_one + 1),
            local_bytes: local
                .ok_or_else(|| reserved("local memory", descriptor.local_size))?
                .bytes,
            scratch_bytes: scratch.ok_or_else(|| reserved("scratch", vfe.scratch_size))?.bytes,
            groups: 0,
            seats: 0,
            seed: self.seeds.next_u64(),
            junk: self.junk.as_deref(),
            start_cycle: self.clock.cycle(),
            cycle_limit: self.clock.cycle_limit(),
            constants: Vec::new(),
        };
        dispatch.check()?;
        dispatch.constants = dispatch.fetch_constants()?;
        dispatch.groups = dispatch.grid().count();
        dispatch.seats = dispatch.launch().resident_groups(&self.parameters);

        let outcome = self.chip.run(&dispatch);
        if let Err(Error::Hang(_)) = outcome {
            self.clock.count_cycles(dispatch.cycle_limit);
        }
        let Executed { counts: Counts { instructions, sends }, cycles } = outcome?;
        let groups = dispatch.groups;
        self.clock.count_cycles(cycles);
        if let Some(path) = &config.stats_file {
            let (simd, threads) = (walker.simd.lanes(), groups * u64::from(dispatch.group_threads));
            let fields = format!(
                r#""simd":{simd},"threads":{threads},"instructions":{instructions},"sends":{sends}"#
            );
            append(path, &format!("{{{fields},\"cycles\":{cycles}}}\n"))?;
        }
        Ok(())
    }
}

impl Dispatch<'_> {
    fn check(&mut self) -> Result<()> {
        let (config, descriptor, threads) = (self.config, self.descriptor, self.group_threads);
        for (set, name) in [
            (descriptor.alternate_float_mode, "the alternate floating-point mode"),
            (descriptor.curbe_offset_registers != 0, "a CURBE read offset"),
        ] {
            if set {
                return Err(Error::Unsupported(name.into()));
            }
        }
        let registers = descriptor.per_thread_registers + descriptor.cross_thread_registers;
        if descriptor.per_thread_registers > MAX_PER_THREAD_REGISTERS
            || registers > MAX_CONSTANT_REGISTERS
        {
            return Err(Error::Fault(format!("{registers} registers of constants are too many")));
        }
        // On Gen7 the count serves only the barrier, and Beignet leaves it out when it has none.
        let is_plain_gen7 = config.excuses_gen7() && !descriptor.barrier;
        config.rule(descriptor.group_threads == threads || is_plain_gen7, || {
            format!(
                "the walker starts {threads} threads in a group, but the descriptor says {}",
                descriptor.group_threads
            )
        })?;
        let most =
            config.model.topology.max_group_threads().min(self.vfe.max_threads_minus_one + 1);
        config.rule(threads <= most, || {
            format!("too many threads in a group: {threads}, where {most} fit")
        })?;
        let machine = config.model.topology.thread_ids(config.model.chip);
        config.rule(self.vfe.max_threads_minus_one < machine, || {
            format!("MEDIA_VFE_STATE allows more threads than the {machine} that can exist")
        })?;
        if !self.state.l3.local_memory && config.generation() < Generation::Gen11 {
            // Beignet always asks Gen7 for some. Without the L3 set-up a group gets none.
            config.rule(std::mem::take(&mut self.local_bytes) == 0 || is_plain_gen7, || {
                "local memory is used, but the L3 cache has no part set aside for it".into()
            })?;
        }
        Ok(())
    }

    fn fetch_constants(&self) -> Result<Vec<u8>> {
        let InterfaceDescriptor { cross_thread_registers, per_thread_registers, .. } =
            self.descriptor;
        let bytes = (cross_thread_registers + per_thread_registers * self.group_threads) as usize
            * GRF_BYTES;
        let short = |source: &str, given| {
            Error::Fault(format!(
                "a group needs {bytes} bytes of constants, but {source} has {given}"
            ))
        };
        let Walker { indirect_bytes, indirect_offset, .. } = self.walker;
        if indirect_bytes == 0 {
            let curbe = &self.state.curbe;
            return curbe
                .get(..bytes)
                .map(Vec::from)
                .ok_or_else(|| short("the CURBE", curbe.len()));
        }
        if (indirect_bytes as usize) < bytes {
            return Err(short("the indirect data", indirect_bytes as usize));
        }
        let (generation, what) = (self.config.generation(), "the indirect data");
        let address =
            self.state.indirect.locate(generation, what, indirect_offset.into(), bytes as u64)?;
        let mut constants = vec![0; bytes];
        self.memory.read(address, &mut constants)?;
        Ok(constants)
    }

    /// What a thread finds in its registers after r0, in order.
    pub fn constants(&self, thread: u32) -> [&[u8]; 2] {
        let (shared, rest) =
            self.constants.split_at(self.descriptor.cross_thread_registers as usize * GRF_BYTES);
        let bytes = self.descriptor.per_thread_registers as usize * GRF_BYTES;
        let own = &rest[thread as usize * bytes..][..bytes];
        // Mesa's code expects the first order, and Intel's the second.
        if self.walker.indirect_bytes == 0 { [shared, own] } else { [own, shared] }
    }

    /// Where a thread's scratch space lies in the general state heap.
    pub fn scratch_offset(&self, thread_id: u32) -> u64 {
        self.vfe.scratch_offset + u64::from(thread_id) * u64::from(self.scratch_bytes)
    }

    /// A thread's live channels (IVB PRM volume 2 part 2, 1.4.2.4.3).
    pub fn mask(&self, thread: u32) -> u32 {
        let walker = &self.walker;
        let (width, height) =
            (walker.thread_width_minus_one + 1, walker.thread_height_minus_one + 1);
        let edge = |is_last: bool, mask| if is_last { mask } else { u32::MAX };
        edge(thread % width == width - 1, walker.right_mask)
            & edge(thread / width % height == height - 1, walker.bottom_mask)
            & u32::MAX >> (32 - walker.simd.lanes())
    }

    pub fn group(&self, ordinal: u64) -> Group {
        Group { ordinal, id: self.grid().id(ordinal) }
    }

    fn grid(&self) -> Grid {
        Grid::new(self.config.generation(), &self.walker)
    }

    pub fn thread_id(&self, ordinal: u64, thread: u32) -> u32 {
        let seat = (ordinal % u64::from(self.seats)) as u32;
        super::thread_id::of_resident(
            self.thread_ids(),
            self.seed,
            seat * self.group_threads + thread,
        )
    }

    /// How many ids there are. Mesa gives Ivy Bridge scratch space only for the threads that
    /// MEDIA_VFE_STATE allows, which on GT2 is half of them.
    pub fn thread_ids(&self) -> u32 {
        let all = self.config.model.topology.thread_ids(self.config.model.chip);
        let is_dense = self.config.generation() == Generation::Gen7;
        if is_dense { all.min(self.vfe.max_threads_minus_one + 1) } else { all }
    }

    pub fn launch(&self) -> Launch {
        let InterfaceDescriptor { cross_thread_registers, per_thread_registers, .. } =
            self.descriptor;
        Launch {
            topology: self.config.model.topology,
            groups: self.groups,
            group_threads: self.group_threads,
            local_bytes: self.local_bytes,
            has_barrier: self.descriptor.barrier,
            max_threads: self.vfe.max_threads_minus_one + 1,
            payload_registers: 1 + cross_thread_registers + per_thread_registers,
        }
    }
}
