//! Catching the batches of two open nodes at the same bytes of a shared object, in no sure order.
//! Whichever runs second finds what the first has done.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::footprint::{Action, Footprint};
use super::{ByteSet, Place};
use crate::error::{Error, Result};
use crate::gpu::{Binding, Memory};

/// How many batches of each queue an object remembers.
const REMEMBERED: usize = 4;

static HAS_EXPORTED: AtomicBool = AtomicBool::new(false);

/// By offset in the object.
struct Use {
    batch: Place,
    read: ByteSet,
    written: ByteSet,
}

/// What batches have done to an object since it was first exported, oldest first.
#[derive(Default)]
pub struct History(Mutex<Option<Vec<Use>>>);

impl History {
    pub fn start(&self) {
        HAS_EXPORTED.store(true, Relaxed);
        self.0.lock().unwrap().get_or_insert_default();
    }

    pub(super) fn has_started(&self) -> bool {
        self.0.lock().unwrap().is_some()
    }
}

/// Whether the process has any object to follow.
pub(super) fn is_in_use() -> bool {
    HAS_EXPORTED.load(Relaxed)
}

pub(super) fn access(batch: &Place, memory: &Memory, footprint: &Footprint) -> Result<()> {
    for Binding { address, object, .. } in memory.listed() {
        let Some(uses) = &mut *object.history.0.lock().unwrap() else { continue };
        for (_, action, bytes) in footprint.parts() {
            let bytes = bytes.part(*address, object.bytes());
            if !bytes.is_empty() {
                check(uses, batch, action, &bytes, *address)?;
                let ours = record(uses, batch);
                if action == Action::Read { &mut ours.read } else { &mut ours.written }.add(&bytes);
            }
        }
    }
    Ok(())
}

fn check(uses: &[Use], batch: &Place, action: Action, bytes: &ByteSet, base: u64) -> Result<()> {
    let unordered = uses.iter().filter(|other| !batch.follows(&other.batch));
    let theirs = unordered.flat_map(|it| [(Action::Write, &it.written), (Action::Read, &it.read)]);
    for (other, theirs) in theirs.filter(|(other, _)| action.conflicts_with(*other)) {
        if let Some(offset) = bytes.common(theirs).first() {
            return Err(Error::Rule(format!(
                "missing fence: this batch {action} {:#x}, in a shared object, and a batch of \
                 another open node {other} that byte, but neither waits for the other; a writer \
                 needs EXEC_OBJECT_WRITE, and EXEC_OBJECT_ASYNC waits for nothing",
                base + offset
            )));
        }
    }
    Ok(())
}

fn record<'a>(uses: &'a mut Vec<Use>, batch: &Place) -> &'a mut Use {
    let ours: Vec<_> = (0..uses.len()).filter(|&it| uses[it].batch.queue == batch.queue).collect();
    if let Some(&last) = ours.last().filter(|&&last| uses[last].batch.ticket == batch.ticket) {
        return &mut uses[last];
    }
    if ours.len() == REMEMBERED {
        uses.remove(ours[0]);
    }
    let (read, written) = Default::default();
    uses.push(Use { batch: batch.clone(), read, written });
    uses.last_mut().expect("it was just added")
}
