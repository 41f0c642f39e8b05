//! Contexts (`i915_gem_context.c`).

use std::sync::Arc;

use cruller_gen::chip::{AddressSpace, Generation};
use cruller_gen::i915::*;
use libc::{EINVAL, ENODEV, ENOENT, EPERM};

use super::engines::{Engines, MAX_EXTENSIONS, Slot};
use super::vm::SharedVm;
use super::{File, Handles, Refusal, Reply, require, unsupported, user};
use crate::gpu::SharedStanding;

pub(super) struct Context {
    pub vm: SharedVm,
    pub engines: Engines,
    /// Set at the first use, after which the address space and engines cannot change.
    pub is_final: bool,
    pub standing: SharedStanding,
    priority: u64,
    persistent: bool,
    no_error_capture: bool,
}

impl Context {
    pub fn new() -> Self {
        Self {
            vm: SharedVm::default(),
            engines: Engines::Rings(Arc::default()),
            is_final: false,
            standing: SharedStanding::default(),
            priority: 0,
            persistent: true,
            no_error_capture: false,
        }
    }
}

impl File {
    fn require_full_address_spaces(&self) -> Reply {
        require(self.config.model.chip.facts().address_space == AddressSpace::Full, ENODEV)
    }

    pub(super) fn create_context(&self, args: &mut drm_i915_gem_context_create_ext) -> Reply {
        require(args.flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN as u32 == 0, EINVAL)?;
        require(self.engine.takes_new_contexts(), libc::EIO)?;
        // It needs execlists (`proto_context_create`).
        let has_one_timeline = args.flags & I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE != 0;
        require(!has_one_timeline || self.config.generation() >= Generation::Gen8, EINVAL)?;
        let extended = args.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS != 0;
        let mut next = if extended { args.extensions } else { 0 };
        let mut context = Context::new();
        let mut state = self.state();
        if self.config.model.chip.facts().address_space == AddressSpace::Aliasing {
            context.vm = state.contexts.get(0)?.vm.clone();
        }
        for _ in 0..MAX_EXTENSIONS {
            if next == 0 {
                args.ctx_id = state.contexts.insert(context);
                return Ok(());
            }
            // SAFETY: the ioctl's contract.
            let base: i915_user_extension = unsafe { user::read(next, 0) }?;
            require(base.name == I915_CONTEXT_CREATE_EXT_SETPARAM, EINVAL)?;
            require(base.flags == 0 && base.rsvd == [0; 4], EINVAL)?;
            // SAFETY: the ioctl's contract, for an extension of this name.
            let whole: drm_i915_gem_context_create_ext_setparam = unsafe { user::read(next, 0) }?;
            require(whole.param.ctx_id == 0, EINVAL)?;
            self.set(&mut context, &mut state.vms, &whole.param)?;
            next = base.next_extension;
        }
        Err(Refusal::Errno(libc::E2BIG))
    }

    pub(super) fn destroy_context(&self, args: &mut drm_i915_gem_context_destroy) -> Reply {
        require(args.pad == 0, EINVAL)?;
        require(args.ctx_id != 0, ENOENT)?;
        self.state().contexts.remove(args.ctx_id).map(drop)
    }

    pub(super) fn set_context_parameter(&self, args: &mut drm_i915_gem_context_param) -> Reply {
        let state = &mut *self.state();
        self.set(state.contexts.get(args.ctx_id)?, &mut state.vms, args)
    }

    fn set(
        &self,
        context: &mut Context,
        vms: &mut Handles<SharedVm>,
        args: &drm_i915_gem_context_param,
    ) -> Reply {
        let on = args.value != 0;
        let has_scheduler = self.config.generation() >= Generation::Gen8;
        match u32::try_from(args.param).unwrap_or(0) {
            I915_CONTEXT_PARAM_ENGINES => {
                require(!context.is_final && matches!(context.engines, Engines::Rings(_)), EINVAL)?;
                // SAFETY: the ioctl's contract.
                context.engines = Engines::Map(unsafe { self.read_engine_map(args) }?);
            }
            // Only Gen11 lets a context power down subslices.
            I915_CONTEXT_PARAM_SSEU if self.config.generation() == Generation::Gen11 => {
                return unsupported("setting a context's subslices");
            }
            I915_CONTEXT_PARAM_SSEU => return Err(Refusal::Errno(ENODEV)),
            _ if args.size != 0 => return Err(Refusal::Errno(EINVAL)),
            // Only a context that is still being described takes it (`ctx_setparam`).
            I915_CONTEXT_PARAM_PROTECTED_CONTENT if !context.is_final => require(!on, ENODEV)?,
            I915_CONTEXT_PARAM_BANNABLE => require(on, EPERM)?,
            I915_CONTEXT_PARAM_NO_ERROR_CAPTURE => context.no_error_capture = on,
            I915_CONTEXT_PARAM_RECOVERABLE => {
                context.standing.lock().unwrap().is_unrecoverable = !on
            }
            I915_CONTEXT_PARAM_PERSISTENCE => {
                require(on || self.can_preempt(), ENODEV)?;
                context.persistent = on;
            }
            I915_CONTEXT_PARAM_PRIORITY => {
                let priority = args.value as i64;
                require(has_scheduler, ENODEV)?;
                require(priority.unsigned_abs() <= I915_CONTEXT_MAX_USER_PRIORITY.into(), EINVAL)?;
                require(priority <= 0, EPERM)?;
                context.priority = args.value;
            }
            I915_CONTEXT_PARAM_VM => {
                require(!context.is_final, EINVAL)?;
                self.require_full_address_spaces()?;
                context.vm = vms.get(u32::try_from(args.value).unwrap_or(0))?.clone();
            }
            _ => return Err(Refusal::Errno(EINVAL)),
        }
        Ok(())
    }

    pub(super) fn get_context_parameter(&self, args: &mut drm_i915_gem_context_param) -> Reply {
        let state = &mut *self.state();
        let context = state.contexts.get(args.ctx_id)?;
        context.is_final = true;
        args.value = match u32::try_from(args.param).unwrap_or(0) {
            I915_CONTEXT_PARAM_GTT_SIZE => self.config.address_space_bytes(),
            I915_CONTEXT_PARAM_BANNABLE => 1,
            I915_CONTEXT_PARAM_PROTECTED_CONTENT => 0,
            I915_CONTEXT_PARAM_NO_ERROR_CAPTURE => context.no_error_capture.into(),
            I915_CONTEXT_PARAM_RECOVERABLE => {
                (!context.standing.lock().unwrap().is_unrecoverable).into()
            }
            I915_CONTEXT_PARAM_PERSISTENCE => context.persistent.into(),
            I915_CONTEXT_PARAM_PRIORITY => context.priority,
            I915_CONTEXT_PARAM_VM => {
                self.require_full_address_spaces()?;
                state.vms.insert(context.vm.clone()).into()
            }
            I915_CONTEXT_PARAM_SSEU => return self.get_subslices(&context.engines, args),
            _ => return Err(Refusal::Errno(EINVAL)),
        };
        args.size = 0;
        Ok(())
    }

    fn get_subslices(&self, engines: &Engines, args: &mut drm_i915_gem_context_param) -> Reply {
        let bytes = size_of::<drm_i915_gem_context_param_sseu>() as u32;
        if args.size != 0 {
            require(args.size >= bytes, EINVAL)?;
            // SAFETY: the ioctl's contract.
            let mut sseu: drm_i915_gem_context_param_sseu = unsafe { user::read(args.value, 0) }?;
            require(sseu.rsvd == 0 && sseu.flags <= I915_CONTEXT_SSEU_FLAG_ENGINE_INDEX, EINVAL)?;
            let is_index = sseu.flags == I915_CONTEXT_SSEU_FLAG_ENGINE_INDEX;
            // The engine is named as the context names them (`lookup_user_engine`).
            let exists = match engines {
                Engines::Map(slots) => {
                    let slot = slots.get(usize::from(sseu.engine.engine_instance));
                    is_index && !matches!(slot, None | Some(Slot::Empty))
                }
                Engines::Rings(_) => !is_index && self.find_engine(sseu.engine).is_some(),
            };
            require(exists, EINVAL)?;
            let topology = self.config.model.topology;
            sseu.slice_mask = (1 << topology.slices) - 1;
            sseu.subslice_mask = (1 << topology.subslices_per_slice) - 1;
            sseu.min_eus_per_subslice = topology.eus_per_subslice as u16;
            sseu.max_eus_per_subslice = topology.eus_per_subslice as u16;
            // SAFETY: the ioctl's contract.
            unsafe { user::write(args.value, 0, sseu) }?;
        }
        args.size = bytes;
        Ok(())
    }

    /// The count of all resets is only for the administrator.
    pub(super) fn reset_stats(&self, args: &mut drm_i915_reset_stats) -> Reply {
        require(args.flags == 0 && args.pad == 0, EINVAL)?;
        let state = &mut *self.state();
        let context = state.contexts.get(args.ctx_id)?;
        context.is_final = true;
        let standing = context.standing.lock().unwrap();
        args.reset_count = 0;
        (args.batch_active, args.batch_pending) = (standing.guilty, standing.innocent);
        Ok(())
    }

    pub(super) fn create_vm(&self, args: &mut drm_i915_gem_vm_control) -> Reply {
        self.require_full_address_spaces()?;
        require(args.flags == 0 && args.extensions == 0, EINVAL)?;
        args.vm_id = self.state().vms.insert(SharedVm::default());
        Ok(())
    }

    pub(super) fn destroy_vm(&self, args: &mut drm_i915_gem_vm_control) -> Reply {
        require(args.flags == 0 && args.extensions == 0, EINVAL)?;
        self.state().vms.remove(args.vm_id).map(drop)
    }
}
