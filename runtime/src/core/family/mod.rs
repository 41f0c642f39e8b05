//! A kernel and all that it enqueues. The host launches each child once its parent has ended.

mod nursery;

use std::sync::Arc;

use cruller_gen::batch::{Argument, Executable, Launch};
use cruller_gen::program::children::{Limits, MARKER, MOST_KERNELS};
use opencl_sys::{CL_COMMAND_NDRANGE_KERNEL, CL_COMPLETE, cl_int};

pub use nursery::Nursery;

use super::event::{Event, Moment};
use super::kernel::{self, LocalMemory};
use super::memory::{Held, HostPointer};
use super::queue::Queue;
use super::scheduler::{Command, Work};
use super::shape::{Shape, Uneven};
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::Ref;
use nursery::Child;

pub struct Family {
    queue: Ref<Queue>,
    default_queue: u64,
    /// All of the program's, which records name by position.
    executables: Vec<Arc<Executable>>,
    /// What the first kernel can reach, and so pass on.
    held: Vec<Held>,
}

/// A command that has been started, and is complete once its children are.
struct Member {
    parent: Option<usize>,
    /// As kernels number it, or 0.
    event: u64,
    /// A marker has none.
    launch: Option<Ref<Event>>,
    /// Its children that are not complete, and itself.
    unfinished: usize,
    status: cl_int,
}

struct Progress<'a> {
    family: &'a Family,
    nursery: &'a Nursery,
    members: Vec<Member>,
    /// Each with its parent.
    waiting: Vec<(usize, Child)>,
}

impl Family {
    pub fn new(
        queue: &Ref<Queue>,
        executables: Vec<Arc<Executable>>,
        held: Vec<Held>,
    ) -> Result<Self> {
        require(executables.len() <= MOST_KERNELS, Error::OutOfResources)?;
        let default_queue = queue.context.default_queue(queue.engine);
        let default_queue = default_queue.map_or(0, |queue| queue.handle().addr() as u64);
        Ok(Self { queue: queue.clone(), default_queue, executables, held })
    }

    /// Returns once every descendant of the launch has ended. `event` is the application's.
    pub fn run(self, launch: Launch, event: &Event) -> Result<()> {
        let (context, device) = (&self.queue.context, self.queue.device());
        let mut nursery = lock(&context.nurseries[self.queue.engine]);
        let new = nursery.take().map_or_else(|| Nursery::new(&device.gpu), Ok)?;
        let nursery = &*nursery.insert(new);
        let limits = |executable: &Arc<Executable>| Limits {
            simd: executable.sub_group_size(),
            group_items: device.group_limit(executable) as u32,
            local_bytes: executable.kernel.local_bytes,
            // Clang does not tell a block how its program was built.
            allows_uneven_groups: launch.kernel().signature.allows_uneven_groups.into(),
        };
        nursery.reset(self.default_queue, &Vec::from_iter(self.executables.iter().map(limits)));

        let first =
            Member { parent: None, event: 0, launch: None, unfinished: 1, status: CL_COMPLETE };
        let mut progress =
            Progress { family: &self, nursery, members: vec![first], waiting: Vec::new() };
        progress.launch(0, launch, true)?;
        event.stamp(Moment::Ended);
        progress.finish(0);
        while !progress.waiting.is_empty() {
            progress.run_ready()?;
        }
        event.stamp(Moment::Completed);
        require(progress.members[0].status == CL_COMPLETE, Error::OutOfResources)
    }

    /// Gives nothing for a command with no work-items.
    fn prepare(&self, child: &Child) -> Result<Option<(Launch, bool)>> {
        let record = &child.record;
        let mut shape =
            Shape::new(record.dimensions, record.offset, record.global, Some(record.local));
        if record.kernel == MARKER || shape.is_empty() {
            return Ok(None);
        }
        let executable =
            self.executables.get(record.kernel as usize).ok_or(Error::OutOfResources)?;
        let code = &executable.kernel;
        let is_valid = code.signature.is_block
            && code.signature.arguments.len() == 1 + child.local_sizes.len();
        require(is_valid, Error::OutOfResources)?;
        shape.local.take_if(|local| local.contains(&0));
        // `enqueue_kernel` has refused uneven groups where they are not allowed.
        let uneven = Uneven { if_given: true, if_chosen: false };
        let range = shape
            .range(self.queue.device(), executable, uneven)
            .map_err(|_| Error::OutOfResources)?;

        let mut memory = LocalMemory { bytes: code.local_bytes.into() };
        let locals = child
            .local_sizes
            .iter()
            .map(|&bytes| Argument::Local { offset: memory.add(bytes) as u32 });
        let arguments =
            [Argument::Buffer(Some(child.block.clone()))].into_iter().chain(locals).collect();
        let mut launch = kernel::prepare(&self.queue, executable, arguments, memory, range)?;
        launch.reachable.extend(self.held.iter().map(|held| held.views(self.queue.engine).0));
        Ok(Some((launch, executable.enqueues)))
    }

    /// Does what `capture_event_profiling_info` asked for, if the address is one that kernels have.
    fn capture(&self, address: u64, times: [u64; 2]) {
        let data = self.executables[0].data.iter();
        let data =
            data.filter_map(|span| Some((span.clone(), HostPointer::new(span.pointer().cast())?)));
        for (span, start) in self.held.iter().map(|held| held.views(self.queue.engine)).chain(data)
        {
            let offset = address.wrapping_sub(span.address());
            if offset.saturating_add(size_of_val(&times) as u64) <= span.bytes() {
                // SAFETY: the bytes lie in memory that the family holds, and a kernel gave them up.
                unsafe {
                    start.offset(offset as usize).get().cast::<[u64; 2]>().write_unaligned(times)
                };
            }
        }
    }
}

impl Progress<'_> {
    /// A kernel that `enqueues` runs alone, so that every new record is known to be its own.
    fn launch(&mut self, index: usize, mut launch: Launch, enqueues: bool) -> Result<()> {
        let (queue, member) = (&self.family.queue, &mut self.members[index]);
        launch.children = enqueues.then(|| self.nursery.0.clone());
        let event = Event::of(queue, CL_COMMAND_NDRANGE_KERNEL, member.event != 0);
        member.launch = Some(event.clone());
        let work = Work::Launches(vec![launch], self.family.held.clone());
        let scheduler = &queue.context.scheduler;
        scheduler.run(Command::new(event, queue.engine, work, Vec::new(), Vec::new()), enqueues);
        scheduler.check_alive()?;
        if enqueues {
            let children = self.nursery.collect(&queue.device().gpu)?;
            member.unfinished += children.len();
            self.waiting.extend(children.into_iter().map(|child| (index, child)));
        }
        Ok(())
    }

    /// Runs every command whose events have ended, and waits for those.
    fn run_ready(&mut self) -> Result<()> {
        let (nursery, scheduler) = (self.nursery, &self.family.queue.context.scheduler);
        let statuses =
            |child: &Child| Vec::from_iter(child.waits.iter().map(|&it| nursery.event(it).status));
        let is_ready =
            |(_, child): &mut _| statuses(child).iter().all(|&status| status <= CL_COMPLETE);
        let ready: Vec<_> = self.waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() {
            scheduler
                .tell("a kernel enqueued a command that waits for an event which nothing can end");
            return Err(Error::OutOfResources);
        }
        let first = self.members.len();
        let outcome = ready.into_iter().try_for_each(|(parent, child)| {
            let status = statuses(&child).into_iter().min().unwrap_or(CL_COMPLETE);
            child.waits.iter().for_each(|&event| nursery.release(event));
            let (index, event) = (self.members.len(), child.record.event.into());
            self.members.push(Member {
                parent: Some(parent),
                event,
                launch: None,
                unfinished: 1,
                status,
            });
            match (status == CL_COMPLETE).then(|| self.family.prepare(&child)) {
                Some(Ok(Some((launch, enqueues)))) => self.launch(index, launch, enqueues)?,
                Some(Err(error)) => self.members[index].status = error.code(),
                Some(Ok(None)) | None => {}
            }
            Ok(())
        });
        scheduler
            .wait(&Vec::from_iter(self.members[first..].iter().filter_map(|it| it.launch.clone())));
        outcome.and_then(|()| scheduler.check_alive())?;
        (first..self.members.len()).for_each(|index| self.finish(index));
        Ok(())
    }

    /// Notes that a command has ended, which may complete it and its ancestors.
    fn finish(&mut self, index: usize) {
        let (mut next, mut status) = (Some(index), CL_COMPLETE);
        while let Some(index) = next {
            let member = &mut self.members[index];
            member.status = member.status.min(status);
            member.unfinished -= 1;
            if member.unfinished > 0 {
                return;
            }
            (next, status) = (member.parent, member.status);
            let launch = member.launch.take();
            if member.event != 0 {
                let times = launch.and_then(|launch| durations(&launch)).unwrap_or_default();
                self.family.capture(self.nursery.event(member.event).capture, times);
                self.nursery.end(member.event, status, times);
            }
        }
    }
}

/// From a launch's start to its end, and to now.
fn durations(launch: &Event) -> Option<[u64; 2]> {
    launch.stamp(Moment::Completed);
    let start = launch.time(Moment::Started)?;
    Some(
        [launch.time(Moment::Ended)?, launch.time(Moment::Completed)?]
            .map(|it| it.saturating_sub(start)),
    )
}
