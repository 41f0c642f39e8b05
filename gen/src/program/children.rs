//! The buffer in which kernels enqueue others, for the host to launch. `libocl/cl/enqueue.cl` has the
//! same layout. It holds a [`Header`], the [`Event`]s, [`Limits`] for each kernel of the program, and
//! then records.

pub const EVENTS: usize = 4096;
pub const MOST_KERNELS: usize = 1024;
/// What one launch can enqueue.
pub const RECORD_BYTES: u32 = 16 << 20;

pub const EVENTS_OFFSET: usize = size_of::<Header>();
pub const LIMITS_OFFSET: usize = EVENTS_OFFSET + EVENTS * size_of::<Event>();
pub const RECORDS_OFFSET: usize = LIMITS_OFFSET + MOST_KERNELS * size_of::<Limits>();

/// In place of a kernel's position.
pub const MARKER: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    /// The bytes of records that have been asked for, which may be more than there are.
    pub used: u32,
    /// Where the search for a free event starts.
    pub next_event: u32,
    /// Its handle, or 0.
    pub default_queue: u64,
}

/// A `clk_event_t` is its position, counted from 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Event {
    /// It is free when there are none.
    pub references: u32,
    pub status: i32,
    /// Where `times` are wanted, or 0.
    pub capture: u64,
    /// Nanoseconds from the command's start to its end, and to the end of all that it enqueued.
    pub times: [u64; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Limits {
    pub simd: u32,
    pub group_items: u32,
    /// What the kernel takes besides its arguments.
    pub local_bytes: u32,
    pub allows_uneven_groups: u32,
}

/// After it come the events to wait for and the sizes of the local arguments, each as a `u64`, and
/// then the block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record {
    /// With all that follows it. 0 ends the list.
    pub bytes: u32,
    pub kernel: u32,
    /// 0 if the command has none.
    pub event: u32,
    pub waits: u32,
    pub local_arguments: u32,
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// Zeros leave the choice to the driver.
    pub local: [u64; 3],
}
