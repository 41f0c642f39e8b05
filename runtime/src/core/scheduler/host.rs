//! Commands that the CPU runs.

use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use opencl_sys::{CL_COMPLETE, CL_RUNNING, cl_int};

use super::command::{Command, Work};
use super::watchdog::Watchdog;
use crate::core::event::{self, Event, Moment};
use crate::core::spawn;
use crate::error::{Error, Result};
use crate::lock;
use crate::object::Ref;

/// Does a command's work, unless it has failed, and gives the status with which it is to end.
pub fn run(command: Command) -> (Ref<Event>, cl_int) {
    let Command { event, work, failure, .. } = command;
    if let Some(error) = failure {
        return (event, error.code());
    }
    event.stamp(Moment::Submitted);
    let mut due = Vec::new();
    event.advance(CL_RUNNING, &mut due);
    event::call_back(due);
    event.stamp(Moment::Started);
    let mut status = CL_COMPLETE;
    match work {
        Work::Host(job) | Work::Native(job) | Work::Waiting(job) => {
            status = job(&event).map_or_else(Error::code, |()| CL_COMPLETE)
        }
        Work::Nothing | Work::Launches(..) => {}
    }
    event.stamp(Moment::Ended);
    (event, status)
}

fn run_and_end(command: Command) {
    let scheduler = command.event.context.scheduler.clone();
    let _watchdog = Watchdog(&scheduler);
    let (event, status) = run(command);
    scheduler.end(event, status);
}

/// Gives the command back if there is no thread to be had.
pub fn run_on_new_thread(command: Command) -> Option<Command> {
    let (sender, receiver) = mpsc::channel();
    _ = spawn::thread(move || receiver.into_iter().for_each(run_and_end));
    sender.send(command).err().map(|unsent| unsent.0)
}

/// The thread that runs a context's native kernels, one at a time. They cannot run on whichever
/// thread frees them, since one may wait for something that this thread has yet to do.
#[derive(Default)]
pub struct NativeThread(Mutex<Option<Sender<Command>>>);

impl NativeThread {
    /// Starts the thread, unless it is running. It ends when this is dropped.
    pub fn start(&self) -> Result<()> {
        let mut sender = lock(&self.0);
        if sender.is_none() {
            let (new, commands) = mpsc::channel::<Command>();
            let serve = move || commands.into_iter().for_each(run_and_end);
            spawn::thread(serve).map_err(|_| Error::OutOfResources)?;
            *sender = Some(new);
        }
        Ok(())
    }

    pub fn send(&self, command: Command) {
        let sent = lock(&self.0).as_ref().is_some_and(|sender| sender.send(command).is_ok());
        assert!(sent, "the thread is started before a native kernel is enqueued");
    }
}
