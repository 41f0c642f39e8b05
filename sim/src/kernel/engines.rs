//! The engines that i915 lists (`i915_pci.c`), and how a context names them. Only one is simulated.

use std::sync::{Arc, Mutex};

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::i915::*;
use libc::{E2BIG, EEXIST, EINVAL, ENODEV, ENOENT};

use super::{File, Refusal, Reply, require, unsupported, user};
use crate::gpu::RenderState;

/// The kernel follows no longer chain of extensions.
pub(super) const MAX_EXTENSIONS: usize = 512;

/// In the order of i915's numbers.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::FromRepr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Class {
    Render,
    Copy,
    Video,
    #[strum(serialize = "video enhancement")]
    Enhancement,
}

pub(super) const CLASSES: [Class; 4] =
    [Class::Render, Class::Copy, Class::Video, Class::Enhancement];

/// An entry of a context's engine map.
#[derive(Clone)]
pub(super) enum Slot {
    Empty,
    Render(Arc<Mutex<RenderState>>),
    Other(Class),
}

impl Slot {
    fn of(class: Class) -> Self {
        if class == Class::Render { Self::Render(Arc::default()) } else { Self::Other(class) }
    }
}

pub(super) enum Engines {
    /// Execbuffer's flags name an engine. This is the state of the render engine.
    Rings(Arc<Mutex<RenderState>>),
    Map(Vec<Slot>),
}

impl File {
    pub(super) fn engine_count(&self, class: Class) -> u16 {
        let model = self.config.model;
        match class {
            Class::Video if model.chip == Chip::Icl => 2,
            Class::Video if model.gt >= 3 && self.config.generation() >= Generation::Gen8 => 2,
            Class::Enhancement if self.config.generation() == Generation::Gen7 => 0,
            _ => 1,
        }
    }

    pub(super) fn find_engine(&self, engine: i915_engine_class_instance) -> Option<Class> {
        Class::from_repr(engine.engine_class.into())
            .filter(|&class| engine.engine_instance < self.engine_count(class))
    }

    /// The capabilities are from `__setup_engine_capabilities`.
    pub(super) fn engine_list(&self) -> Vec<drm_i915_engine_info> {
        let generation = self.config.generation();
        let describe = |class: Class, instance: u16| {
            let is_full =
                generation >= Generation::Gen11 || generation == Generation::Gen9 && instance == 0;
            let scaler = I915_VIDEO_AND_ENHANCE_CLASS_CAPABILITY_SFC;
            let capabilities = match class {
                Class::Video if is_full => I915_VIDEO_CLASS_CAPABILITY_HEVC | scaler,
                Class::Enhancement if is_full => scaler,
                _ => 0,
            };
            drm_i915_engine_info {
                engine: i915_engine_class_instance {
                    engine_class: class as u16,
                    engine_instance: instance,
                },
                flags: I915_ENGINE_INFO_HAS_LOGICAL_INSTANCE.into(),
                capabilities: capabilities.into(),
                logical_instance: instance,
                ..Default::default()
            }
        };
        let of_class = |class| (0..self.engine_count(class)).map(move |it| describe(class, it));
        CLASSES.into_iter().flat_map(of_class).collect()
    }

    /// Follows `set_proto_ctx_engines`.
    ///
    /// # Safety
    /// The parameter's value is a valid pointer, as are those that it leads to.
    pub(super) unsafe fn read_engine_map(
        &self,
        args: &drm_i915_gem_context_param,
    ) -> Reply<Vec<Slot>> {
        const HEADER_BYTES: u32 = 8;
        let entry_bytes = size_of::<i915_engine_class_instance>() as u32;
        require(args.size >= HEADER_BYTES && args.size.is_multiple_of(entry_bytes), EINVAL)?;
        let count = (args.size - HEADER_BYTES) / entry_bytes;
        require(count <= I915_EXEC_RING_MASK + 1, EINVAL)?;
        // SAFETY: the caller's contract.
        let (mut next, engines) = unsafe {
            (
                user::read(args.value, 0)?,
                user::read_array(args.value + u64::from(HEADER_BYTES), count)?,
            )
        };
        let slot = |engine: i915_engine_class_instance| match engine {
            i915_engine_class_instance { engine_class: u16::MAX, engine_instance: u16::MAX } => {
                Ok(Slot::Empty)
            }
            _ => self.find_engine(engine).map(Slot::of).ok_or(Refusal::Errno(ENOENT)),
        };
        let mut slots = engines.into_iter().map(slot).collect::<Reply<Vec<_>>>()?;
        for _ in 0..MAX_EXTENSIONS {
            if next == 0 {
                return Ok(slots);
            }
            // SAFETY: the caller's contract.
            next = unsafe { self.extend_engine_map(&mut slots, next) }?;
        }
        Err(Refusal::Errno(E2BIG))
    }

    /// Gives the address of the next extension. Follows `set_proto_ctx_engines_balance`.
    ///
    /// # Safety
    /// An extension lies at `address`.
    unsafe fn extend_engine_map(&self, slots: &mut [Slot], address: u64) -> Reply<u64> {
        type Balance = i915_context_engines_load_balance;
        // SAFETY: the caller's contract.
        let base: i915_user_extension = unsafe { user::read(address, 0) }?;
        require(base.flags == 0 && base.rsvd == [0; 4], EINVAL)?;
        if base.name != I915_CONTEXT_ENGINES_EXT_LOAD_BALANCE {
            return unsupported("bonded or parallel engines");
        }
        require(self.config.generation() >= Generation::Gen8, ENODEV)?;
        // SAFETY: the caller's contract, for an extension of this name.
        let Balance { engine_index, num_siblings, flags, mbz64, .. } =
            unsafe { user::read(address, 0) }?;
        let slot = slots.get_mut(usize::from(engine_index)).ok_or(Refusal::Errno(EINVAL))?;
        require(matches!(slot, Slot::Empty), EEXIST)?;
        require(flags == 0 && mbz64 == 0, EINVAL)?;
        let list = address + size_of::<Balance>() as u64;
        // SAFETY: as above.
        for sibling in unsafe { user::read_array(list, num_siblings.into()) }? {
            *slot = Slot::of(self.find_engine(sibling).ok_or(Refusal::Errno(EINVAL))?);
        }
        Ok(base.next_extension)
    }

    /// The engine that execbuffer's flags select (`eb_select_legacy_ring`).
    pub(super) fn select_engine(
        &self,
        engines: &Engines,
        flags: u32,
    ) -> Reply<Arc<Mutex<RenderState>>> {
        let ring = flags & I915_EXEC_RING_MASK;
        let other = |class| (self.engine_count(class) > 0).then_some(Slot::Other(class));
        let slot = match (engines, ring) {
            (Engines::Map(slots), _) => slots.get(ring as usize).cloned(),
            (_, I915_EXEC_BSD) => other(Class::Video),
            _ if flags & I915_EXEC_BSD_MASK != 0 => None,
            (Engines::Rings(state), I915_EXEC_DEFAULT | I915_EXEC_RENDER) => {
                return Ok(state.clone());
            }
            (_, I915_EXEC_BLT) => other(Class::Copy),
            (_, I915_EXEC_VEBOX) => other(Class::Enhancement),
            _ => None,
        };
        match slot {
            Some(Slot::Render(state)) => Ok(state),
            Some(Slot::Other(class)) => unsupported(format!("a batch for the {class} engine")),
            Some(Slot::Empty) | None => Err(Refusal::Errno(EINVAL)),
        }
    }
}
