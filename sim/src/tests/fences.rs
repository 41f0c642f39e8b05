//! The order of two open nodes' batches, and the descriptors that tell of it.

use std::os::fd::AsRawFd;
use std::time::Duration;

use cruller_gen::command::*;
use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use cruller_gen::isa::{Instruction, Opcode};
use libc::{EINVAL, ETIME, POLLIN, POLLOUT};

use super::Expected::{Breaks, Passes};
use super::driver::*;

const WHILE: Duration = Duration::from_millis(30);

/// Two nodes' launches on one object. The first stores 7, and the second adds 1.
struct Pair {
    first: Launch,
    second: Launch,
    dma_buf: Node,
}

/// The flags are those of the object in each one's list.
fn pair(first_flags: u32, second_flags: u32) -> Pair {
    let increment = Instruction::binary(Opcode::Add, 8, register(2), register(2), 1u32);
    let mut first = writer();
    let mut second = Launch::new([send(2, 1, LOAD), increment, send(0, 1, STORE)]);
    let dma_buf = first.node.export(first.data.entry.handle, 0).unwrap();
    let handle = second.node.import(&dma_buf.0).unwrap();
    second.data = second.node.map(handle, DATA, 0x1000, I915_MMAP_OFFSET_WC);
    first.data.entry.flags |= u64::from(first_flags);
    second.data.entry.flags |= u64::from(second_flags);
    Pair { first, second, dma_buf }
}

/// Holds a node's queue until the value is dropped.
struct Gate(Object);

impl Gate {
    fn new(node: &Node) -> Self {
        const ADDRESS: u64 = 0x40_0000;
        let (mut batch, address) = (node.create(ADDRESS, 4096), ADDRESS + 64);
        let wait =
            SemaphoreWait { comparison: Comparison::Equal, polling: true, value: 1, address };
        batch.put(0, &[packed(wait), packed(BatchBufferEnd {})].concat());
        node.submit(&[batch.entry], 0).unwrap();
        Self(batch)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.put(64, &[1]);
    }
}

fn poll(descriptor: &Node, events: i16, timeout: i32) -> i16 {
    let mut entry = libc::pollfd { fd: descriptor.0.as_raw_fd(), events, revents: 0 };
    // SAFETY: the pointer is to one entry.
    let ready = unsafe { libc::poll(&mut entry, 1, timeout) };
    assert_eq!(ready, i32::from(entry.revents != 0));
    entry.revents
}

impl Pair {
    fn sync_file(&self, flags: u32) -> Node {
        let export = dma_buf_export_sync_file { flags, fd: -1 };
        Node::adopt(self.dma_buf.call(DMA_BUF_EXPORT_SYNC_FILE, export).unwrap().fd)
    }

    /// Checks that the second launch waits for the first, which is held back.
    fn check_order(mut self, between: impl FnOnce(&Self)) {
        let gate = Gate::new(&self.first.node);
        self.first.submit();
        between(&self);
        self.second.submit();
        let Launch { node, heap, data, .. } = &self.second;
        assert_eq!(node.wait(heap, WHILE.as_nanos() as i64), Err(ETIME));
        drop(gate);
        node.wait(heap, -1).unwrap();
        assert_eq!(data.dwords(1), [8]);
    }

    /// Submits the second launch long after the first.
    fn run_apart(mut self, between: impl FnOnce(&Self)) {
        self.first.submit();
        std::thread::sleep(WHILE);
        between(&self);
        self.second.run(0);
        self.first.node.wait(&self.first.heap, -1).unwrap();
    }
}

/// Submits an empty batch.
fn submit_after(node: &Node, sync_file: &Node) -> Result<(), i32> {
    let (flags, rsvd2) = (I915_EXEC_FENCE_IN.into(), sync_file.0.as_raw_fd() as u64);
    submit_empty(node, drm_i915_gem_execbuffer2 { flags, rsvd2, ..Default::default() })
}

scenario!(a_batch_waits_for_a_writer, Passes, || pair(EXEC_OBJECT_WRITE, 0).check_order(|_| ()));

scenario!(a_writer_waits_for_any, Passes, || pair(0, EXEC_OBJECT_WRITE).check_order(|_| ()));

scenario!(a_batch_waits_for_a_sync_file, Passes, || {
    pair(0, EXEC_OBJECT_ASYNC).check_order(|it| {
        assert_eq!(submit_after(&it.second.node, &it.dma_buf), Err(EINVAL));
        submit_after(&it.second.node, &it.sync_file(DMA_BUF_SYNC_WRITE)).unwrap();
    })
});

scenario!(a_sync_file_becomes_an_implicit_fence, Passes, || {
    pair(0, 0).check_order(|it| {
        let sync_file = it.sync_file(DMA_BUF_SYNC_WRITE);
        let fd = sync_file.0.as_raw_fd();
        let import = dma_buf_import_sync_file { flags: DMA_BUF_SYNC_WRITE, fd };
        it.dma_buf.call(DMA_BUF_IMPORT_SYNC_FILE, import).unwrap();
    })
});

scenario!(a_fence_passes_through_merges_and_sync_objects, Passes, || {
    pair(0, EXEC_OBJECT_ASYNC).check_order(|it| {
        let [done, busy] = [DMA_BUF_SYNC_READ, DMA_BUF_SYNC_WRITE].map(|flags| it.sync_file(flags));
        let merge = sync_merge_data { fd2: busy.0.as_raw_fd(), ..Default::default() };
        let both = Node::adopt(done.call(SYNC_FILE_MERGE, merge).unwrap().fence);
        let node = &it.second.node;
        let handle = node.call(SYNCOBJ_CREATE, Default::default()).unwrap().handle;
        let exchange = drm_syncobj_handle { handle, flags: 1, fd: both.0.as_raw_fd(), pad: 0 };
        assert_eq!(node.call(SYNCOBJ_HANDLE_TO_FD, exchange).err(), Some(EINVAL));
        node.call(SYNCOBJ_FD_TO_HANDLE, exchange).unwrap();
        let again = Node::adopt(node.call(SYNCOBJ_HANDLE_TO_FD, exchange).unwrap().fd);
        assert_eq!([&done, &both, &again].map(|it| poll(it, POLLIN, 0)), [POLLIN, 0, 0]);
        let fence = drm_i915_gem_exec_fence { handle, flags: I915_EXEC_FENCE_WAIT };
        let (cliprects_ptr, flags) = (&raw const fence as u64, I915_EXEC_FENCE_ARRAY.into());
        let arguments = drm_i915_gem_execbuffer2 {
            cliprects_ptr,
            num_cliprects: 1,
            flags,
            ..Default::default()
        };
        submit_empty(node, arguments).unwrap();
    })
});

scenario!(without_a_fence_a_batch_overtakes, Breaks("missing fence: this batch writes"), || {
    let Pair { mut first, mut second, .. } = pair(EXEC_OBJECT_WRITE, EXEC_OBJECT_ASYNC);
    let gate = Gate::new(&first.node);
    first.submit();
    assert_eq!(second.run(1), [1]);
    drop(gate);
    first.node.wait(&first.heap, -1).unwrap();
});

scenario!(luck_is_no_fence, Breaks("missing fence"), || pair(0, 0).run_apart(|_| ()));

scenario!(other_bytes_need_no_fence, Passes, || {
    let mut pair = pair(0, 0);
    pair.second.constants.iter_mut().for_each(|offset| *offset += 64);
    pair.run_apart(|_| ())
});

scenario!(the_cpu_may_wait_between, Passes, || {
    pair(0, 0).run_apart(|it| it.second.node.wait(&it.second.data, -1).unwrap());
    pair(0, 0).run_apart(|it| _ = poll(&it.dma_buf, POLLOUT, -1));
    pair(0, 0).run_apart(|it| _ = poll(&it.sync_file(DMA_BUF_SYNC_RW), POLLIN, -1));
});

fn signalling() -> Pair {
    let (mut pair, post_sync) = (pair(0, 0), PostSync::WriteImmediate);
    let signal = PipeControl { post_sync, address: SCRATCH, immediate: 1, ..flush() };
    pair.first = pair.first.then(signal);
    pair
}

scenario!(the_cpu_may_poll_a_signal_between, Passes, || {
    signalling().run_apart(|it| {
        while std::hint::black_box(&it.first.scratch).dwords(1) == [0] {
            std::thread::yield_now();
        }
    })
});

scenario!(an_unread_signal_is_no_fence, Breaks("missing fence"), || signalling().run_apart(|_| ()));

scenario!(an_ordered_write_is_not_the_cpus, Passes, || {
    pair(EXEC_OBJECT_WRITE, EXEC_OBJECT_WRITE).run_apart(|_| ())
});

scenario!(the_cpu_must_wait_for_another_node, Breaks("missing wait: the CPU wrote"), || {
    let Pair { mut first, mut second, .. } = pair(0, 0);
    first.code = vec![send(2, 1, LOAD)];
    first.submit();
    second.data.put(0, &[1]);
    second.node.wait(&second.data, -1).unwrap();
});

scenario!(an_importer_sees_readers_and_writers, Passes, || {
    for (flags, busy, ready) in [(0, 0x10000, POLLIN), (EXEC_OBJECT_WRITE, 0x10001, 0)] {
        let mut pair = pair(flags, 0);
        let gate = Gate::new(&pair.first.node);
        pair.first.submit();
        let Launch { node, data, .. } = &pair.second;
        let query = drm_i915_gem_busy { handle: data.entry.handle, busy: 0 };
        assert_eq!(node.call(GEM_BUSY, query).unwrap().busy, busy);
        assert_eq!(poll(&pair.dma_buf, POLLIN | POLLOUT, 1), ready);
        let sync_file = pair.sync_file(DMA_BUF_SYNC_WRITE);
        let status = || sync_file.call(SYNC_FILE_INFO, Default::default()).unwrap().status;
        assert_eq!(status(), 0);
        drop(gate);
        assert_eq!(poll(&pair.dma_buf, POLLOUT, -1), POLLOUT);
        assert_eq!((node.call(GEM_BUSY, query).unwrap().busy, status()), (0, 1));
    }
});
