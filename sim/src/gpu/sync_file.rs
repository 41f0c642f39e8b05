//! Sync files: descriptors that become readable when a fence signals.

use std::os::unix::net::UnixDatagram;
use std::sync::{Arc, Mutex};

use super::Fence;

pub struct SyncFile {
    pub fence: Fence,
    /// The peer of the application's descriptor, until the fence signals.
    peer: Mutex<Option<UnixDatagram>>,
}

impl SyncFile {
    pub fn new(fence: Fence, peer: UnixDatagram) -> Arc<Self> {
        let new = Arc::new(Self { fence, peer: Mutex::new(Some(peer)) });
        new.fence.requests().for_each(|request| request.engine.notify(request, &new));
        new.update();
        new
    }

    /// Comes when any of its batches has ended.
    pub(super) fn update(&self) {
        if let Some(peer) = self.peer.lock().unwrap().take_if(|_| self.fence.status() != 0) {
            // The application may have closed its end.
            let _ = peer.send(&[0]);
        }
    }
}
