//! The engines that are listed, and contexts' maps of them.

use cruller_gen::i915::ioctl::*;
use cruller_gen::i915::*;
use libc::{EINVAL, ENOENT};

use super::Expected::{Passes, Stops};
use super::driver::*;

/// An engine is its class, with its instance in the upper half.
const RENDER: u32 = 0;
const VIDEO: u32 = 2;
const SECOND: u32 = 1 << 16;
const NONE: u32 = !0;

fn listed_engines(node: &Node, count_before: u32) -> Result<Vec<u32>, i32> {
    let mut answer = [0u32; 256];
    answer[0] = count_before;
    let mut item = drm_i915_query_item {
        query_id: DRM_I915_QUERY_ENGINE_INFO.into(),
        length: size_of_val(&answer) as i32,
        flags: 0,
        data_ptr: answer.as_mut_ptr() as u64,
    };
    node.call(QUERY, drm_i915_query { num_items: 1, flags: 0, items_ptr: &raw mut item as u64 })?;
    let engines = answer[4..].chunks(size_of::<drm_i915_engine_info>() / 4);
    let engines = engines.take(answer[0] as usize).map(|engine| engine[0]);
    if item.length < 0 { Err(-item.length) } else { Ok(engines.collect()) }
}

fn set_parameter(node: &Node, ctx_id: u32, name: u32, value: &[u32]) -> Result<(), i32> {
    let size = size_of_val(value) as u32;
    let value = if size == 0 { 0 } else { value.as_ptr() as u64 };
    let setting = drm_i915_gem_context_param { ctx_id, size, param: name.into(), value };
    node.call(GEM_CONTEXT_SETPARAM, setting).map(drop)
}

fn context(node: &Node, flags: u32) -> Result<u32, i32> {
    let create = drm_i915_gem_context_create_ext { flags, ..Default::default() };
    Ok(node.call(GEM_CONTEXT_CREATE_EXT, create)?.ctx_id)
}

/// Makes a context with these engines, whose first slot balances any `siblings`.
fn mapped(node: &Node, engines: &[u32], siblings: &[u32]) -> Result<u32, i32> {
    let balance = [&[0; 8][..], &[(siblings.len() as u32) << 16, 0, 0, 0], siblings].concat();
    let extension = if siblings.is_empty() { 0 } else { balance.as_ptr() as u64 };
    let map = [&[extension as u32, (extension >> 32) as u32], engines].concat();
    let id = context(node, 0)?;
    set_parameter(node, id, I915_CONTEXT_PARAM_ENGINES, &map).map(|()| id)
}

fn submit(node: &Node, context: u32, ring: u32) -> Result<(), i32> {
    let (flags, rsvd1) = (ring.into(), context.into());
    submit_empty(node, drm_i915_gem_execbuffer2 { flags, rsvd1, ..Default::default() })
}

scenario!(ice_lake_lists_two_video_engines on Icl, Passes, || {
    let node = Node::open();
    assert_eq!(listed_engines(&node, 0), Ok(vec![RENDER, 1, VIDEO, VIDEO | SECOND, 3]));
    assert_eq!(listed_engines(&node, 1), Err(EINVAL));
    assert_eq!(node.parameter(I915_PARAM_HAS_BSD2), Ok(1));
});

scenario!(ivy_bridge_has_no_enhancer_and_no_execlists on Ivb, Passes, || {
    let node = Node::open();
    assert_eq!(node.parameter(I915_PARAM_HAS_CONTEXT_ISOLATION), Ok(0b111));
    assert_eq!(submit(&node, 0, I915_EXEC_VEBOX), Err(EINVAL));
    assert_eq!(context(&node, I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE), Err(EINVAL));
    assert_eq!(mapped(&node, &[NONE], &[VIDEO]), Err(libc::ENODEV));
});

scenario!(a_map_may_have_gaps_and_balanced_slots, Passes, || {
    let node = Node::open();
    assert_eq!(mapped(&node, &[VIDEO | SECOND], &[]), Err(ENOENT));
    assert_eq!(mapped(&node, &[NONE], &[VIDEO | SECOND]), Err(EINVAL));
    assert_eq!(mapped(&node, &[RENDER], &[VIDEO]), Err(libc::EEXIST));
    let id = mapped(&node, &[NONE, NONE, RENDER], &[RENDER]).unwrap();
    let outcomes = [0, 1, 2, 3].map(|slot| submit(&node, id, slot).err());
    assert_eq!(outcomes, [None, Some(EINVAL), None, Some(EINVAL)]);
});

scenario!(a_used_context_takes_no_protection, Passes, || {
    let node = Node::open();
    let id = context(&node, 0).unwrap();
    assert_eq!(set_parameter(&node, id, I915_CONTEXT_PARAM_PROTECTED_CONTENT, &[]), Ok(()));
    submit(&node, id, 0).unwrap();
    assert_eq!(set_parameter(&node, id, I915_CONTEXT_PARAM_PROTECTED_CONTENT, &[]), Err(EINVAL));
});

scenario!(the_copy_engine_is_only_listed, Stops("a batch for the copy engine"), || {
    let _ = submit(&Node::open(), 0, I915_EXEC_BLT);
});

scenario!(
    so_is_a_mapped_video_engine,
    Stops("not simulated: a batch for the video engine"),
    || {
        let node = Node::open();
        let _ = submit(&node, mapped(&node, &[NONE], &[VIDEO]).unwrap(), 0);
    }
);
