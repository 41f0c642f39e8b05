//! Hangs, injected faults, and the other settings that change what a driver sees.

use std::os::fd::FromRawFd;

use cruller_gen::command::{BatchBufferStart, Comparison, SemaphoreWait};
use cruller_gen::i915::*;
use cruller_gen::isa::{Instruction, Opcode};
use cruller_gen::simulator::{CLOCK_DIVIDE, INJECT, NO_EXEC, TRACE_FILE};
use libc::{EINTR, EINVAL, EIO, ENOMEM};

use super::Expected::{Passes, Says, Stops};
use super::driver::*;

const SLOW: (&str, &str) = (CLOCK_DIVIDE, "1000000");

fn endless() -> Launch {
    Launch::new([set(2, 0), Instruction::jump(Opcode::Jmpi, 1, -16, 0)])
}

/// The default context's guilty and innocent counts.
fn resets(node: &Node) -> [u32; 2] {
    let stats = node.call(ioctl::GET_RESET_STATS, Default::default()).unwrap();
    [stats.batch_active, stats.batch_pending]
}

fn new_context(node: &Node) -> Result<u32, i32> {
    Ok(node.call(ioctl::GEM_CONTEXT_CREATE_EXT, Default::default())?.ctx_id)
}

fn make_unrecoverable(node: &Node, ctx_id: u32) -> Result<(), i32> {
    let param = I915_CONTEXT_PARAM_RECOVERABLE.into();
    let setting = drm_i915_gem_context_param { ctx_id, param, ..Default::default() };
    node.call(ioctl::GEM_CONTEXT_SETPARAM, setting).map(drop)
}

/// Submits the launch's last batch again, and gives a sync object that it signals.
fn resubmit(launch: &Launch, context: u32) -> Result<u32, i32> {
    let handle = launch.node.call(ioctl::SYNCOBJ_CREATE, Default::default())?.handle;
    let fence = drm_i915_gem_exec_fence { handle, flags: I915_EXEC_FENCE_SIGNAL };
    let list = [launch.data.entry, launch.heap.entry];
    let arguments = drm_i915_gem_execbuffer2 {
        buffers_ptr: list.as_ptr() as u64,
        buffer_count: 2,
        cliprects_ptr: &raw const fence as u64,
        num_cliprects: 1,
        flags: I915_EXEC_FENCE_ARRAY.into(),
        rsvd1: context.into(),
        ..Default::default()
    };
    launch.node.call(ioctl::GEM_EXECBUFFER2, arguments).map(|_| handle)
}

fn await_fence(node: &Node, handle: u32) {
    let (handles, timeout_nsec) = (&raw const handle as u64, i64::MAX);
    let wait = drm_syncobj_wait { handles, timeout_nsec, count_handles: 1, ..Default::default() };
    node.call(ioctl::SYNCOBJ_WAIT, wait).unwrap();
}

scenario!(an_endless_kernel_is_reset, [SLOW], Says("reset, and the context goes on"), || {
    let mut launch = endless().then(cruller_gen::command::StoreDword { address: DATA, value: 1 });
    assert_eq!(launch.run(1), [0]);
    assert_eq!(resets(&launch.node), [1, 0]);
    launch.code.clear();
    assert_eq!(launch.run(1), [1]);
});

scenario!(the_third_hang_bans_a_context, [SLOW], Says("the context is banned"), || {
    let mut launch = endless();
    (0..3).for_each(|_| _ = launch.run(0));
    assert_eq!(launch.try_submit(), Err(EIO));
    assert_eq!(resets(&launch.node), [3, 0]);
});

scenario!(three_bans_ban_the_client, [SLOW], Passes, || {
    let mut launch = endless();
    launch.run(0);
    for _ in 0..3 {
        let context = new_context(&launch.node).unwrap();
        make_unrecoverable(&launch.node, context).unwrap();
        await_fence(&launch.node, resubmit(&launch, context).unwrap());
        assert_eq!(resubmit(&launch, context), Err(EIO));
    }
    assert_eq!(new_context(&launch.node), Err(EIO));
    assert_eq!(new_context(&Node::open()), Ok(1));
});

scenario!(a_ban_drops_what_is_queued, [(INJECT, "hang:1")], Says("injecting hang:1"), || {
    let mut launch = writer();
    make_unrecoverable(&launch.node, 0).unwrap();
    launch.submit();
    match resubmit(&launch, 0) {
        Ok(fence) => await_fence(&launch.node, fence),
        Err(errno) => assert_eq!(errno, EIO),
    }
    launch.node.wait(&launch.data, -1).unwrap();
    assert_eq!((launch.data.dwords(1)[0], resets(&launch.node)), (0, [1, 0]));
});

/// Submits the launch's last batch again, and gives the status in its sync file.
fn status_after(launch: &Launch) -> i32 {
    let list = [launch.data.entry, launch.heap.entry];
    let (buffers_ptr, flags) = (list.as_ptr() as u64, I915_EXEC_FENCE_OUT.into());
    let call =
        drm_i915_gem_execbuffer2 { buffers_ptr, buffer_count: 2, flags, ..Default::default() };
    let fd = (launch.node.call(ioctl::GEM_EXECBUFFER2_WR, call).unwrap().rsvd2 >> 32) as i32;
    // SAFETY: the descriptor is new, and the pointer is to one entry.
    let sync_file = unsafe {
        assert_eq!(
            libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, -1),
            1
        );
        Node(FromRawFd::from_raw_fd(fd))
    };
    sync_file.call(ioctl::SYNC_FILE_INFO, Default::default()).unwrap().status
}

scenario!(a_fence_tells_how_its_batch_ended, [(INJECT, "hang:3,reset:4")], Passes, || {
    let mut launch = writer();
    launch.run(0);
    assert_eq!([(); 4].map(|()| status_after(&launch)), [1, -EIO, -libc::EAGAIN, 1]);
});

scenario!(an_innocent_batch_is_replayed, [(INJECT, "reset:1")], Passes, || {
    let increment = Instruction::binary(Opcode::Add, 8, register(2), register(2), 1u32);
    let mut launch = Launch::new([send(2, 1, LOAD), increment, send(0, 1, STORE)]);
    assert_eq!((launch.run(1)[0], resets(&launch.node)), (2, [0, 1]));
});

scenario!(a_wedged_gpu_takes_nothing, [(INJECT, "wedge:1")], Passes, || {
    let mut launch = writer();
    assert_eq!(launch.run(1), [0]);
    assert_eq!((launch.try_submit(), new_context(&Node::open())), (Err(EIO), Err(EIO)));
});

scenario!(the_chosen_calls_fail, [(INJECT, "alloc:2,ioctl:4")], Says("injecting alloc:2"), || {
    let (node, create) = (Node::open(), drm_i915_gem_create { size: 1, ..Default::default() });
    let errors = [(); 5].map(|()| node.call(ioctl::GEM_CREATE, create).err());
    assert_eq!(errors, [None, Some(ENOMEM), None, Some(ENOMEM), None]);
});

scenario!(each_wait_is_interrupted_once, [(INJECT, "interrupt")], Passes, || {
    let Launch { node, data, .. } = writer();
    assert_eq!(
        [(); 4].map(|()| node.wait(&data, -1).err()),
        [Some(EINTR), None, Some(EINTR), None]
    );
});

scenario!(only_the_chosen_feature_is_refused, [(INJECT, "refuse:recoverable")], Passes, || {
    let mut launch = writer();
    assert_eq!(make_unrecoverable(&launch.node, 0), Err(EINVAL));
    assert_eq!(launch.run(1), [7]);
});

scenario!(an_unknown_fault_is_named, [(INJECT, "flood")], Stops("cannot be `flood`"), || {
    Node::open();
});

scenario!(only_the_first_walker_need_run, [(NO_EXEC, "1")], Passes, || {
    let mut launch = writer().then(cruller_gen::command::StoreDword { address: SCRATCH, value: 1 });
    assert_eq!(launch.run(1), [7]);
    launch.code[0] = set(2, 8);
    launch.scratch.put(0, &[0]);
    assert_eq!((launch.run(1)[0], launch.scratch.dwords(1)[0]), (7, 1));
});

scenario!(a_trace_shows_surfaces, [(TRACE_FILE, "-")], Says("surface 0 at 0x101080: "), || {
    writer().finish()
});

scenario!(an_endless_batch_is_reset, [SLOW], Says("the batch outlasts"), || {
    let jump = BatchBufferStart { per_process: true, second_level: false, address: SCRATCH };
    let mut launch = Launch::new([]).then(jump);
    launch.scratch.put(0, &packed(jump));
    launch.run(0);
    assert_eq!(resets(&launch.node), [1, 0]);
});

scenario!(so_is_an_endless_wait, [SLOW], Says("the batch outlasts"), || {
    let comparison = Comparison::Equal;
    Launch::new([])
        .then(SemaphoreWait { comparison, polling: true, value: 1, address: DATA })
        .finish()
});
