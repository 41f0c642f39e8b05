//! Which batches are sure to have ended before another starts, across a process's open nodes.
//!
//! One precedes another in its own queue, through a fence, or because the CPU knew of its end when
//! it submitted the other. When the simulator happens to run them counts for nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use cruller_gen::fork::PerProcess;
use cruller_gen::i915::PAGE_BYTES;

use crate::error::Result;
use crate::kernel::Object;

/// A batch's number in its queue, from 1.
pub type Ticket = u64;

/// The last batch of each queue that is sure to have ended.
#[derive(Clone, Default)]
struct Past(BTreeMap<u32, Ticket>);

impl Past {
    fn add(&mut self, other: &Self) {
        for (&queue, &ticket) in &other.0 {
            let ours = self.0.entry(queue).or_default();
            *ours = ticket.max(*ours);
        }
    }

    fn has(&self, place: &Place) -> bool {
        self.0.get(&place.queue) >= Some(&place.ticket)
    }
}

/// A batch's place in that order. The default is the start of a new queue.
#[derive(Clone)]
pub struct Place {
    pub(super) queue: u32,
    pub ticket: Ticket,
    /// As it is once the batch has ended. Only in strict mode.
    past: Option<Arc<Past>>,
}

impl Default for Place {
    fn default() -> Self {
        static QUEUES: AtomicU32 = AtomicU32::new(0);
        Self { queue: QUEUES.fetch_add(1, Relaxed), ticket: 0, past: None }
    }
}

/// A page to which the command streamer has written, and which the CPU may poll.
struct Signal {
    object: Weak<Object>,
    page: u64,
    writer: Place,
}

#[derive(Default)]
struct Knowledge {
    past: Past,
    unseen: Vec<Signal>,
}

/// What the CPU knows.
fn knowledge() -> MutexGuard<'static, Knowledge> {
    static KNOWLEDGE: PerProcess<Mutex<Knowledge>> = PerProcess::new();
    KNOWLEDGE.get().lock().unwrap()
}

impl Place {
    /// That of the queue's next batch, which is submitted now.
    pub fn next<'a>(&self, awaited: impl Iterator<Item = &'a Self>, is_strict: bool) -> Self {
        let (queue, ticket) = (self.queue, self.ticket + 1);
        let past = is_strict.then(|| {
            let mut past = knowledge().past.clone();
            let earlier = awaited.map(|place| &place.past);
            earlier.flatten().for_each(|other| past.add(other));
            self.past.iter().for_each(|other| past.add(other));
            past.0.insert(queue, ticket);
            Arc::new(past)
        });
        Self { queue, ticket, past }
    }

    pub(super) fn follows(&self, other: &Self) -> bool {
        self.past.as_ref().is_some_and(|past| past.has(other))
    }

    /// Comes when the CPU learns that the batch has ended.
    pub fn tell_the_cpu(&self) {
        if let Some(past) = &self.past {
            knowledge().past.add(past);
        }
    }

    /// Comes before the batch writes a signal, which is taken to tell of its end.
    pub(super) fn signal(&self, object: &Arc<Object>, offset: u64) {
        let (object, page) = (Arc::downgrade(object), offset - offset % PAGE_BYTES);
        let is_same = |old: &Signal| {
            old.writer.queue == self.queue && old.object.ptr_eq(&object) && old.page == page
        };
        let unseen = &mut knowledge().unseen;
        unseen.retain(|old| !is_same(old));
        unseen.push(Signal { object, page, writer: self.clone() });
    }
}

/// Comes before a submission, which resets the views that show what the CPU has polled.
pub fn note_polled_signals() -> Result<()> {
    let Knowledge { past, unseen } = &mut *knowledge();
    for signal in std::mem::take(unseen) {
        if past.has(&signal.writer) {
            continue;
        }
        match signal.object.upgrade() {
            Some(object) if !object.is_userptr() && !object.views.may_have_seen(signal.page)? => {
                unseen.push(signal)
            }
            _ => signal.writer.past.iter().for_each(|other| past.add(other)),
        }
    }
    Ok(())
}
