//! The command streamer: it fetches a batch's commands and carries them out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use cruller_gen::chip::Generation;
use cruller_gen::command::*;
use cruller_gen::program::REGISTER_BYTES;
use cruller_gen::state::L3Control;

use super::dispatch::Dispatcher;
use super::fetch::Commands;
use super::setup::{self, PipeControls};
use super::trace::Trace;
use super::{Memory, RenderState};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::timing::MHZ;

/// How long a semaphore is left between polls, on the host and in modelled cycles.
const POLL: Duration = Duration::from_micros(100);
const POLL_CYCLES: u64 = POLL.as_micros() as u64 * MHZ as u64;

pub struct Streamer<'a, 'engine> {
    dispatcher: &'a mut Dispatcher<'engine>,
    config: &'engine Config,
    memory: &'a Memory,
    state: &'a mut RenderState,
    /// The next command, or `None` once the batch has ended.
    next: Option<u64>,
    /// Where a second-level batch returns to.
    caller: Option<u64>,
    /// On hardware, a walker's threads would still be running. The kernel stalls between batches.
    walker_in_flight: bool,
    walker_needs_flush: bool,
    pipe_controls: PipeControls,
}

impl<'a, 'engine> Streamer<'a, 'engine> {
    pub fn new(
        dispatcher: &'a mut Dispatcher<'engine>,
        memory: &'a Memory,
        state: &'a mut RenderState,
    ) -> Self {
        let config = dispatcher.config;
        let (next, caller, walker_in_flight, walker_needs_flush) = Default::default();
        Self {
            dispatcher,
            config,
            memory,
            state,
            next,
            caller,
            walker_in_flight,
            walker_needs_flush,
            pipe_controls: PipeControls::default(),
        }
    }

    pub fn run(mut self, batch: &Commands, mut trace: Option<&mut Trace>) -> Result<()> {
        self.next = Some(batch.start);
        while let Some(address) = self.next {
            let at = |name: &str, error| Error::at(format!("{name} at {address:#x}"), error);
            let fetched = batch.fetch(self.config.generation(), self.memory, address);
            let (next, commands) = fetched.map_err(|error| at("command", error))?;
            self.next = Some(next);
            for command in commands {
                if let Some(trace) = &mut trace {
                    trace.command(address, &command, self.memory, self.state)?;
                }
                self.execute_audited(address, command)
                    .map_err(|error| at(command.name(), error))?;
            }
        }
        Ok(())
    }

    fn execute_audited(&mut self, address: u64, command: Command) -> Result<()> {
        self.memory.audit(|audit| audit.before(&command, self.state, self.config.excuses))?;
        self.execute(command)?;
        self.memory.audit(|audit| audit.after(self.memory, address))
    }

    fn execute(&mut self, command: Command) -> Result<()> {
        if !matches!(command, Command::Noop(_)) && std::mem::take(&mut self.walker_needs_flush) {
            // SKL PRM volume 16, workaround 0243; IVB PRM volume 2 part 2, 1.3.5.
            self.config.rule(matches!(command, Command::MediaStateFlush(_)), || {
                "a GPGPU_WALKER must be followed by MEDIA_STATE_FLUSH".into()
            })?;
        }
        match command {
            Command::Noop(_) | Command::ArbCheck(_) | Command::ArbOnOff(_) => {}
            Command::ColorCalcStatePointers(_)
            | Command::RenderSetup(RenderSetup { draws: false, .. })
            | Command::Primitive(Primitive { vertices: 0, indirect_parameters: false, .. }) => {}
            Command::RenderSetup(_) | Command::Primitive(_) => {
                return Err(Error::Unsupported("a draw: there is no 3D pipeline".into()));
            }
            Command::BindingTablePool(pool) => {
                self.require_stall()?;
                self.state.binding_table_pool = pool.enable.then_some(pool.base);
            }
            Command::Predicate(predicate) => self.state.registers.set_predicate(predicate),
            Command::Math(math) => self.state.registers.compute(math)?,
            Command::CopyDword(copy) => {
                self.memory.publish(copy.destination, self.memory.dword(copy.source)?.into(), 4)?
            }
            // Threads are never pre-empted and raise no exceptions.
            Command::StateSip(_) | Command::CsrBaseAddress(_) => {}
            Command::MediaStateFlush(_) => {}
            Command::BatchBufferEnd(_) => self.next = self.caller.take(),
            Command::BatchBufferStart(start) => self.jump(start)?,
            Command::LoadRegisterImm(load) => self.set_register(load.register, load.value)?,
            Command::LoadRegisterMem(load) => {
                self.set_register(load.register, self.memory.dword(load.address)?)?
            }
            Command::LoadRegisterReg(load) => {
                self.set_register(load.destination, self.register(load.source)?)?
            }
            Command::StoreRegisterMem(store) => {
                self.memory.publish(store.address, self.register(store.register)?.into(), 4)?
            }
            Command::StoreDword(store) => {
                self.memory.publish(store.address, store.value.into(), 4)?
            }
            Command::StoreQword(store) => self.memory.publish(store.address, store.value, 8)?,
            Command::SemaphoreWait(wait) => self.wait(wait)?,
            Command::PipeControl(control) => self.pipe_control(control)?,
            Command::PipelineSelect(select) => {
                self.require_stall()?;
                if self.config.generation() < Generation::Gen9 || select.mask & 3 == 3 {
                    self.state.pipeline = select.pipeline;
                }
            }
            Command::StateBaseAddress(bases) => {
                self.require_stall()?;
                self.state.set_bases(&bases);
            }
            Command::VfeState(vfe) => self.set_vfe(vfe)?,
            Command::CurbeLoad(load) => self.load_curbe(load)?,
            Command::InterfaceDescriptorLoad(load) => self.load_descriptors(load)?,
            Command::Walker(walker) => self.walk(walker)?,
        }
        Ok(())
    }

    /// State that running threads use must not change under them (SKL PRM volume 16, workaround
    /// 0794; Mesa's `iris_state.c`).
    fn require_stall(&self) -> Result<()> {
        self.config.rule(!self.walker_in_flight, || {
            "a PIPE_CONTROL with a command streamer stall must come between this and the last GPGPU_WALKER".into()
        })
    }

    fn require_gpgpu(&self) -> Result<()> {
        match self.state.pipeline {
            Pipeline::Gpgpu => Ok(()),
            other => Err(Error::Fault(format!("the {other:?} pipeline is selected, not GPGPU"))),
        }
    }

    fn jump(&mut self, start: BatchBufferStart) -> Result<()> {
        if !start.per_process {
            return Err(Error::Unsupported("a batch in the global address space".into()));
        }
        if start.second_level && std::mem::replace(&mut self.caller, self.next).is_some() {
            return Err(Error::Fault("a second-level batch calls another".into()));
        }
        self.next = Some(start.address);
        self.spend(self.dispatcher.parameters.memory_latency)
    }

    /// For the commands by which a batch can go on for ever.
    fn spend(&self, cycles: u64) -> Result<()> {
        let clock = self.dispatcher.clock;
        let left = clock.cycle_limit();
        clock.count_cycles(cycles.min(left));
        if cycles < left {
            Ok(())
        } else {
            Err(Error::Hang("the batch outlasts i915's time-out".into()))
        }
    }

    fn register(&self, register: u32) -> Result<u32> {
        const TIMESTAMP_HIGH: u32 = register::TIMESTAMP + 4;
        match register {
            register::TIMESTAMP | register::CONTEXT_TIMESTAMP => {
                Ok(self.dispatcher.clock.read() as u32)
            }
            TIMESTAMP_HIGH => Ok((self.dispatcher.clock.read() >> 32) as u32),
            _ => self.state.registers.read(self.config.generation(), register),
        }
    }

    fn set_register(&mut self, register: u32, value: u32) -> Result<()> {
        use Generation::*;
        const WIDE_BINDING_TABLE_POINTERS: u32 = 1 << 10;
        match (self.config.generation(), register) {
            (generation @ (Gen7 | Gen75), register::GEN7_L3_CONTROL)
            | (generation @ (Gen8 | Gen9 | Gen11), register::L3_CONTROL) => {
                self.require_stall()?;
                self.state.l3 = L3Control::unpack(generation, &[value])?;
                setup::check_partition(self.config, &self.state.l3)?;
            }
            // The upper half says which bits of the lower one are written.
            (Gen11, register::GT_MODE) => {
                if value >> 16 & WIDE_BINDING_TABLE_POINTERS != 0 {
                    let is_wide = value & WIDE_BINDING_TABLE_POINTERS != 0;
                    self.state.binding_table_shift = if is_wide { 3 } else { 0 };
                }
            }
            (generation, _) => self.state.registers.write(generation, register, value)?,
        }
        Ok(())
    }

    /// Batches run in order, so only the application can end the wait.
    fn wait(&self, wait: SemaphoreWait) -> Result<()> {
        if !wait.polling {
            return Err(Error::Unsupported("waiting for a semaphore's signal".into()));
        }
        loop {
            let order = self.memory.dword(wait.address)?.cmp(&wait.value);
            let done = match wait.comparison {
                Comparison::Greater => order.is_gt(),
                Comparison::GreaterOrEqual => order.is_ge(),
                Comparison::Less => order.is_lt(),
                Comparison::LessOrEqual => order.is_le(),
                Comparison::Equal => order.is_eq(),
                Comparison::NotEqual => order.is_ne(),
            };
            if done {
                return Ok(());
            }
            self.spend(POLL_CYCLES)?;
            std::thread::sleep(POLL);
        }
    }

    /// Memory is coherent here, so flushes and invalidations matter only to the audit.
    fn pipe_control(&mut self, control: PipeControl) -> Result<()> {
        self.pipe_controls.check(self.config, &control)?;
        self.walker_in_flight &= !control.command_streamer_stall;
        if control.media_state_clear {
            self.state.vfe = None;
        }
        let value = match control.post_sync {
            PostSync::None => return Ok(()),
            PostSync::WriteImmediate => control.immediate,
            PostSync::WriteTimestamp => self.dispatcher.clock.read(),
            PostSync::WriteDepthCount => return Err(Error::Unsupported("the depth count".into())),
        };
        // SKL PRM volume 16, workaround 0673. Gen7 lacks it, and Beignet takes the time without a stall.
        let is_gen7 = self.config.generation() < Generation::Gen8;
        if !self.config.excuses_gen7() || control.post_sync != PostSync::WriteTimestamp {
            self.require_stall()?;
        }
        // Beignet sets bit 2, which chose the address space before Gen7.
        let ignored = if is_gen7 { 4 } else { 0 };
        self.memory.publish(control.address & !ignored, value, 8)
    }

    fn set_vfe(&mut self, vfe: VfeState) -> Result<()> {
        // Mesa's anv sends one whenever it selects 3D on Gen9, whatever was selected before.
        if self.config.generation() == Generation::Gen9 && self.state.pipeline == Pipeline::Render {
            self.state.vfe = None;
            return Ok(());
        }
        self.require_gpgpu()?;
        self.require_stall()?;
        setup::check_front_end(self.config, &vfe)?;
        // The URB, which holds the CURBE, is divided anew.
        self.state.curbe.clear();
        self.state.vfe = Some(vfe);
        Ok(())
    }

    /// The address of what one of the two load commands loads.
    fn locate_load(&self, what: &str, offset: u32, bytes: u32) -> Result<u64> {
        self.require_gpgpu()?;
        let generation = self.config.generation();
        let alignment = if generation >= Generation::Gen8 { 64 } else { 32 };
        if bytes == 0 || !bytes.is_multiple_of(REGISTER_BYTES) || !offset.is_multiple_of(alignment)
        {
            return Err(Error::Fault(format!(
                "{what} of {bytes} bytes at offset {offset:#x} is empty or misaligned"
            )));
        }
        self.state.dynamic.locate(generation, what, offset.into(), bytes.into())
    }

    fn load_curbe(&mut self, load: CurbeLoad) -> Result<()> {
        let address = self.locate_load("the CURBE data", load.offset, load.bytes)?;
        let room = self.state.vfe.map_or(0, |vfe| vfe.curbe_registers * REGISTER_BYTES);
        self.config.rule(load.bytes <= room, || {
            format!("{} bytes do not fit the {room} that MEDIA_VFE_STATE allocates", load.bytes)
        })?;
        let is_even = self.config.generation() < Generation::Gen8 || load.bytes.is_multiple_of(64);
        self.config.rule(is_even, || "the length must be a multiple of 64".into())?;
        self.state.curbe.resize(load.bytes as usize, 0);
        self.memory.read(address, &mut self.state.curbe)
    }

    fn load_descriptors(&mut self, load: InterfaceDescriptorLoad) -> Result<()> {
        let address = self.locate_load("the descriptor table", load.offset, load.bytes)?;
        self.state.descriptors = self.memory.dwords(address, load.bytes as usize / 4)?.to_vec();
        Ok(())
    }

    fn walk(&mut self, mut walker: Walker) -> Result<()> {
        self.require_gpgpu()?;
        if walker.predicated && !self.state.registers.predicate() {
            return Ok(());
        }
        if walker.indirect_parameters {
            let sizes = register::DISPATCH_SIZE.map(|size| self.state.registers.dword(size));
            [walker.end_x, walker.end_y, walker.end_z] = sizes;
        }
        let descriptor = self.state.descriptor(self.config.generation(), walker.descriptor)?;
        static HAS_WALKED: AtomicBool = AtomicBool::new(false);
        if !(self.config.no_exec && HAS_WALKED.swap(true, Relaxed)) {
            self.dispatcher.walk(self.memory, self.state, walker, descriptor)?;
        }
        (self.walker_in_flight, self.walker_needs_flush) = (true, true);
        Ok(())
    }
}
