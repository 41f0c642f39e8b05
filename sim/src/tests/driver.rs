//! The least driver that runs a kernel, with every part open to change.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};

use cruller_gen::chip::Generation::{self, Gen9};
use cruller_gen::command::*;
use cruller_gen::i915::ioctl::{self, Ioctl};
use cruller_gen::i915::*;
use cruller_gen::isa::message::{Access, Message, Space};
use cruller_gen::isa::{self, Instruction, Opcode, Register, Type};
use cruller_gen::state::*;
use memmap2::{MmapMut, MmapOptions};

pub const GENERATION: Generation = Gen9;

/// A render node, or any other descriptor that takes ioctls.
pub struct Node(pub File);

pub struct Object {
    pub entry: drm_i915_gem_exec_object2,
    pub map: MmapMut,
}

impl Object {
    pub fn put(&mut self, offset: u32, dwords: &[u32]) {
        let slots = self.map[offset as usize..].as_chunks_mut().0.iter_mut();
        slots.zip(dwords).for_each(|(slot, dword)| *slot = dword.to_le_bytes());
    }

    pub fn dwords(&self, count: usize) -> Vec<u32> {
        self.map.as_chunks().0[..count].iter().copied().map(u32::from_le_bytes).collect()
    }
}

pub fn pinned(handle: u32, address: u64) -> drm_i915_gem_exec_object2 {
    let flags = (EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS).into();
    drm_i915_gem_exec_object2 {
        handle,
        offset: canonical_address(address),
        flags,
        ..Default::default()
    }
}

impl Node {
    pub fn open() -> Self {
        Self(File::options().read(true).write(true).open("/dev/dri/renderD128").unwrap())
    }

    /// Takes a descriptor that an ioctl has just made.
    pub fn adopt(descriptor: i32) -> Self {
        // SAFETY: nothing else owns it.
        Self(unsafe { File::from_raw_fd(descriptor) })
    }

    pub fn export(&self, handle: u32, flags: u32) -> Result<Self, i32> {
        let export = drm_prime_handle { handle, flags, fd: -1 };
        Ok(Self::adopt(self.call(ioctl::PRIME_HANDLE_TO_FD, export)?.fd))
    }

    pub fn import(&self, descriptor: &impl AsRawFd) -> Result<u32, i32> {
        let import = drm_prime_handle { fd: descriptor.as_raw_fd(), ..Default::default() };
        Ok(self.call(ioctl::PRIME_FD_TO_HANDLE, import)?.handle)
    }

    /// Gives the argument back, or `errno`.
    pub fn call<T>(&self, ioctl: Ioctl<T>, mut argument: T) -> Result<T, i32> {
        // SAFETY: the argument is of the request's type, and the tests' pointers are valid or null.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), ioctl.request, &raw mut argument) } {
            0 => Ok(argument),
            _ => Err(std::io::Error::last_os_error().raw_os_error().unwrap()),
        }
    }

    pub fn parameter(&self, name: u32) -> Result<i32, i32> {
        let mut value = 0;
        let query = drm_i915_getparam { param: name as i32, value: &raw mut value };
        self.call(ioctl::GETPARAM, query).map(|_| value)
    }

    pub fn set_domain(&self, handle: u32, read_domains: u32, write_domain: u32) -> Result<(), i32> {
        let change = drm_i915_gem_set_domain { handle, read_domains, write_domain };
        self.call(ioctl::GEM_SET_DOMAIN, change).map(drop)
    }

    pub fn create(&self, address: u64, size: u64) -> Object {
        self.create_mapped(address, size, I915_MMAP_OFFSET_WC)
    }

    pub fn create_mapped(&self, address: u64, size: u64, kind: u32) -> Object {
        let create = drm_i915_gem_create { size, ..Default::default() };
        self.map(self.call(ioctl::GEM_CREATE, create).unwrap().handle, address, size, kind)
    }

    pub fn map(&self, handle: u32, address: u64, size: u64, kind: u32) -> Object {
        let map = drm_i915_gem_mmap_offset { handle, flags: kind.into(), ..Default::default() };
        let offset = self.call(ioctl::GEM_MMAP_OFFSET, map).unwrap().offset;
        // SAFETY: the tests wait for the GPU before they look at what it writes.
        let map = unsafe { MmapOptions::new().offset(offset).len(size as usize).map_mut(&self.0) };
        Object { entry: pinned(handle, address), map: map.unwrap() }
    }

    /// The last object is the batch.
    pub fn submit(&self, list: &[drm_i915_gem_exec_object2], flags: u32) -> Result<(), i32> {
        let arguments = drm_i915_gem_execbuffer2 {
            buffers_ptr: list.as_ptr() as u64,
            buffer_count: list.len() as u32,
            flags: flags.into(),
            ..Default::default()
        };
        self.call(ioctl::GEM_EXECBUFFER2, arguments).map(drop)
    }

    pub fn wait(&self, object: &Object, timeout_ns: i64) -> Result<(), i32> {
        let wait = drm_i915_gem_wait { bo_handle: object.entry.handle, flags: 0, timeout_ns };
        self.call(ioctl::GEM_WAIT, wait).map(drop)
    }
}

pub fn packed(value: impl Layout) -> Vec<u32> {
    let mut dwords = Vec::new();
    value.pack(GENERATION, &mut dwords).unwrap();
    dwords
}

pub fn register(number: u8) -> Register {
    Register::grf(number, Type::UD)
}

pub fn set(number: u8, value: u32) -> Instruction {
    Instruction::unary(Opcode::Mov, 8, register(number), value).unmasked()
}

pub fn copy(to: u8, from: u8) -> Instruction {
    Instruction::unary(Opcode::Mov, 8, register(to), register(from)).unmasked()
}

/// A SIMD8 send from one register on, with its response, if any, at another.
pub fn send(response: u8, payload: u8, message: Message) -> Instruction {
    let descriptor = message.pack(GENERATION, false).unwrap();
    let is_silent = descriptor.lengths().response == 0;
    let response = if is_silent { Register::null(Type::UD) } else { register(response) };
    Instruction::send(8, response, register(payload), None, descriptor)
}

pub const LOAD: Message =
    Message::Untyped { access: Access::Read, space: Space::Surface(0), lanes: 8, channels: 1 };
pub const STORE: Message =
    Message::Untyped { access: Access::Write, space: Space::Surface(0), lanes: 8, channels: 1 };

pub fn stall() -> PipeControl {
    PipeControl { command_streamer_stall: true, ..Default::default() }
}

pub fn flush() -> PipeControl {
    PipeControl { data_cache_flush: true, ..stall() }
}

/// Holds the batch, then all state and the kernel.
pub const HEAP: u64 = 0x10_0000;
/// Beyond bit 47's boundary, so that its canonical form differs.
pub const DATA: u64 = 0x8000_0000_0000;
pub const SCRATCH: u64 = 0x20_0000;
pub const DESCRIPTOR: u32 = 0x1000;
const BINDING_TABLE: u32 = 0x1040;
pub const SURFACE: u32 = 0x1080;
pub const CONSTANTS: u32 = 0x2000;
pub const KERNEL: u32 = 0x4000;

/// One SIMD8 thread. It finds each lane's dword offset in r1, and the data object as surface 0.
pub struct Launch {
    pub node: Node,
    pub heap: Object,
    pub data: Object,
    pub scratch: Object,
    pub bases: StateBaseAddress,
    pub l3: L3Control,
    pub vfe: VfeState,
    pub constants: Vec<u32>,
    pub descriptor: InterfaceDescriptor,
    pub surface: SurfaceState,
    pub walker: Walker,
    /// The end of the thread is added.
    pub code: Vec<Instruction>,
    /// What follows the walker. The end of the batch is added.
    pub tail: Vec<u32>,
    pub lists_data: bool,
}

fn assemble(code: &[Instruction]) -> Vec<u8> {
    let end = [copy(127, 0), send(0, 127, Message::EndOfThread).unmasked()];
    isa::assemble(GENERATION, &[code, &end].concat()).unwrap()
}

/// Stores 7 in the first eight dwords of the data object.
pub fn writer() -> Launch {
    Launch::new([set(2, 7), send(0, 1, STORE)])
}

impl Launch {
    pub fn new(code: impl Into<Vec<Instruction>>) -> Self {
        let node = Node::open();
        Self {
            heap: node.create(HEAP, 0x8000),
            data: node.create(DATA, 0x1000),
            scratch: node.create(SCRATCH, 224 * 1024),
            node,
            bases: StateBaseAddress {
                set_general_pages: true,
                general_pages: 0xfffff,
                set_surface_base: true,
                surface_base: HEAP,
                set_dynamic_base: true,
                dynamic_base: HEAP,
                set_dynamic_pages: true,
                dynamic_pages: 8,
                set_indirect_base: true,
                indirect_base: HEAP + u64::from(CONSTANTS),
                set_indirect_pages: true,
                indirect_pages: 1,
                set_instruction_base: true,
                instruction_base: HEAP,
                set_instruction_pages: true,
                instruction_pages: 8,
                ..Default::default()
            },
            l3: L3Control {
                local_memory: true,
                urb_ways: 16,
                shared_ways: 48,
                ..Default::default()
            },
            vfe: VfeState {
                scratch_offset: SCRATCH,
                urb_entries: 2,
                max_threads_minus_one: 167,
                curbe_registers: 64,
                ..Default::default()
            },
            constants: (0..512).map(|lane| 4 * lane).collect(),
            descriptor: InterfaceDescriptor {
                kernel_offset: KERNEL.into(),
                binding_table_offset: BINDING_TABLE,
                per_thread_registers: 1,
                group_threads: 1,
                ..Default::default()
            },
            surface: SurfaceState::raw_buffer(GENERATION, DATA, 0x1000, mocs::GEN9_CACHED),
            walker: Walker {
                end_x: 1,
                end_y: 1,
                end_z: 1,
                right_mask: !0,
                bottom_mask: !0,
                ..Default::default()
            },
            code: code.into(),
            tail: packed(MediaStateFlush::default()),
            lists_data: true,
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn threads(mut self, count: u32) -> Self {
        (self.descriptor.group_threads, self.walker.thread_width_minus_one) = (count, count - 1);
        self
    }

    pub fn then(mut self, command: impl Layout) -> Self {
        self.tail.extend(packed(command));
        self
    }

    /// Adds a walker like the first, with other code.
    pub fn then_walk(mut self, code: &[Instruction]) -> Self {
        // The tail's length makes each one's place differ.
        let place = 64 * (self.tail.len() as u32 / 2);
        let (kernel, table) = (KERNEL + 0x1000 + place, DESCRIPTOR + 0x100 + place);
        let code = assemble(code);
        self.heap.map[kernel as usize..][..code.len()].copy_from_slice(&code);
        let descriptor = InterfaceDescriptor { kernel_offset: kernel.into(), ..self.descriptor };
        self.heap.put(table, &packed(descriptor));
        let (load, walker) = (InterfaceDescriptorLoad { bytes: 32, offset: table }, self.walker);
        self.then(load).then(walker).then(MediaStateFlush::default())
    }

    pub fn machine_code(&self) -> Vec<u8> {
        assemble(&self.code)
    }

    pub fn submit(&mut self) {
        self.try_submit().unwrap();
    }

    pub fn try_submit(&mut self) -> Result<(), i32> {
        let code = self.machine_code();
        self.heap.map[KERNEL as usize..][..code.len()].copy_from_slice(&code);
        self.heap.put(DESCRIPTOR, &packed(self.descriptor));
        self.heap.put(BINDING_TABLE, &[SURFACE]);
        self.heap.put(SURFACE, &packed(self.surface));
        self.heap.put(CONSTANTS, &self.constants);
        let batch = [
            packed(PipelineSelect { pipeline: Pipeline::Gpgpu, mask: 3, ..Default::default() }),
            packed(LoadRegisterImm { register: register::L3_CONTROL, value: packed(self.l3)[0] }),
            packed(self.bases),
            packed(self.vfe),
            packed(CurbeLoad { bytes: 4 * self.constants.len() as u32, offset: CONSTANTS }),
            packed(InterfaceDescriptorLoad { bytes: 32, offset: DESCRIPTOR }),
            packed(self.walker),
            self.tail.clone(),
            packed(BatchBufferEnd {}),
        ];
        self.heap.put(0, &batch.concat());
        let list = [self.data.entry, self.scratch.entry, self.heap.entry];
        self.node.submit(&list[usize::from(!self.lists_data)..], I915_EXEC_RENDER)
    }

    /// Gives the first dwords of the data object afterwards.
    pub fn run(&mut self, dwords: usize) -> Vec<u32> {
        self.submit();
        self.node.wait(&self.heap, -1).unwrap();
        self.data.dwords(dwords)
    }

    pub fn finish(mut self) {
        self.run(0);
    }
}

/// Submits a batch that does nothing.
pub fn submit_empty(node: &Node, arguments: drm_i915_gem_execbuffer2) -> Result<(), i32> {
    let mut batch = node.create(0x50_0000, 4096);
    batch.put(0, &packed(BatchBufferEnd {}));
    let buffers_ptr = &raw const batch.entry as u64;
    let arguments = drm_i915_gem_execbuffer2 { buffers_ptr, buffer_count: 1, ..arguments };
    node.call(ioctl::GEM_EXECBUFFER2, arguments).map(drop)
}
