//! The scheduler's decisions, all made under its lock.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Weak;

use opencl_sys::{CL_COMPLETE, cl_int};

use super::command::Command;
use super::engine::Engine;
use crate::core::context::Context;
use crate::core::event::{Due, Event};
use crate::error::Error;
use crate::object::{Object, Ref};

const USUALLY_PARKED: usize = 256;

/// What must wait until the lock is released, because it is slow or can reach the application's
/// code.
#[derive(Default)]
pub struct Chores {
    pub messages: Vec<String>,
    pub callbacks: Vec<Due>,
    /// Dropping the last reference to a buffer or a context calls the application.
    pub spent_commands: Vec<Command>,
    pub spent_events: Vec<Ref<Event>>,
    /// Commands that are free to run on the host, or to fail.
    pub host: Vec<Command>,
}

#[derive(Default)]
pub struct State {
    pub context: Weak<Object<Context>>,
    pub engines: Vec<Engine>,
    pub chores: Chores,
    /// Commands to examine.
    ready: VecDeque<Command>,
    /// Commands by the address of the event that is in their way.
    parked: HashMap<usize, Vec<Command>>,
    /// The commands that have not ended.
    pub unfinished: usize,
    /// Threads that sleep until some command makes progress.
    pub sleepers: usize,
    /// A batch has failed, so no result can be trusted.
    pub is_lost: bool,
    /// A panic may have dropped commands, which will then never end.
    pub is_broken: bool,
    pub is_closed: bool,
}

impl State {
    pub fn new(engines: Vec<Engine>) -> Self {
        Self { engines, ..Self::default() }
    }

    pub fn add(&mut self, command: Command) {
        self.unfinished += 1;
        self.ready.push_back(command);
    }

    /// Moves every command on as far as it can go.
    pub fn settle(&mut self) {
        while let Some(mut command) = self.ready.pop_front() {
            if self.is_lost {
                command.fail(Error::OutOfResources);
            }
            if let Some(obstacle) = command.obstacle() {
                let (key, engine) = (obstacle.handle().addr(), obstacle.engine());
                self.parked.entry(key).or_default().push(command);
                if let Some(engine) = engine {
                    self.submit(engine);
                }
            } else if command.is_for_gpu() {
                self.record(command);
            } else if command.has_started && self.engines[command.engine].is_busy() {
                // A launch that fails half way must outlast the part that is running.
                self.submit(command.engine);
                self.engines[command.engine].backlog.push(command);
            } else {
                self.chores.host.push(command);
            }
        }
    }

    fn record(&mut self, mut command: Command) {
        let index = command.engine;
        let engine = &mut self.engines[index];
        if !engine.has_room() {
            return engine.backlog.push(command);
        }
        match engine.record(&mut command) {
            Ok(true) => {
                command.event.set_engine(index);
                self.unpark(&command.event);
                self.chores.spent_commands.push(command);
            }
            // Its slices stay together, so that its profiling times cover no other launch.
            Ok(false) => self.ready.push_front(command),
            Err(error) => {
                self.lose(format!("a batch could not be built: {error}"));
                self.ready.push_back(command);
            }
        }
        if self.engines[index].is_open_batch_full() {
            self.submit(index);
        }
    }

    pub fn submit(&mut self, engine: usize) {
        if let Err(error) = self.engines[engine].submit(&mut self.chores.callbacks) {
            self.lose(format!("a batch could not be submitted: {error}"));
        }
    }

    pub fn submit_all(&mut self) {
        (0..self.engines.len()).for_each(|engine| self.submit(engine));
    }

    /// Ends the commands of an engine's oldest batch, given how the wait for it went.
    pub fn retire(&mut self, engine: usize, wait: io::Result<()>) {
        let (events, ran_to_end) = self.engines[engine].retire();
        match wait {
            _ if ran_to_end => match self.engines[engine].has_replayed() {
                Ok(false) => {}
                Ok(true) => self.lose("the GPU was reset, and a kernel may have run twice".into()),
                Err(error) => self.lose(format!("asking i915 about resets failed: {error}")),
            },
            Ok(()) => {
                self.lose("the GPU hung, or work-groups ran for longer than i915 allows".into())
            }
            Err(error) => self.lose(format!("waiting for the GPU failed: {error}")),
        }
        let status = if self.is_lost { Error::OutOfResources.code() } else { CL_COMPLETE };
        self.ready.extend(self.engines[engine].backlog.drain(..));
        events.into_iter().for_each(|event| self.end(event, status));
    }

    pub fn end(&mut self, event: Ref<Event>, status: cl_int) {
        self.unfinished -= usize::from(event.queue.is_some());
        event.advance(status, &mut self.chores.callbacks);
        self.unpark(&event);
        self.chores.spent_events.push(event);
    }

    fn unpark(&mut self, event: &Ref<Event>) {
        if !self.parked.is_empty() {
            self.ready.extend(self.parked.remove(&event.handle().addr()).into_iter().flatten());
            // A long chain would leave megabytes behind.
            if self.parked.is_empty() {
                self.parked.shrink_to(USUALLY_PARKED);
            }
        }
    }

    fn lose(&mut self, reason: String) {
        if !std::mem::replace(&mut self.is_lost, true) {
            self.chores.messages.push(format!("Cruller has lost this context: {reason}"));
        }
    }
}
