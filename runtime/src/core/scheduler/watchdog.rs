//! Ends every wait if a bug makes the scheduler panic, on whichever thread.

use super::Scheduler;
use crate::lock;

/// It must be made before the scheduler's lock is taken.
pub struct Watchdog<'a>(pub &'a Scheduler);

impl Drop for Watchdog<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut state = lock(&self.0.state);
            (state.is_lost, state.is_broken) = (true, true);
            self.0.progress.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use crate::core::context::Context;
    use crate::core::event::Event;
    use crate::core::scheduler::{Command, Work};
    use crate::error::Error;

    #[test]
    fn a_panic_on_the_drivers_thread_ends_a_wait_with_an_error() {
        let context = Context::create(&[], &[], None, None).unwrap();
        let event = Event::user(context.clone());
        let work = Work::Native(Box::new(|_| panic!("a bug")));
        context.scheduler.native_thread.start().unwrap();
        context.scheduler.native_thread.send(Command::new(event.clone(), 0, work, vec![], vec![]));
        let (sender, outcome) = mpsc::channel();
        thread::spawn(move || {
            context.scheduler.wait(&[event]);
            sender.send(context.scheduler.check_alive())
        });
        assert_eq!(outcome.recv_timeout(Duration::from_secs(60)), Ok(Err(Error::OutOfResources)));
    }
}
