//! Generates the raw i915 bindings from libdrm's copy of the kernel headers.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    bindgen::builder()
        .header("src/i915/bindings.h")
        .allowlist_item("(drm_)?i915_.*|(DRM_)?I915_.*|_*EXEC_OBJECT_.*")
        .allowlist_item("drm_(version|gem_close|get_cap)|DRM_(COMMAND|IOCTL)_BASE|DRM_CAP_.*")
        .allowlist_item("drm_syncobj_.*|DRM_SYNCOBJ_.*|sync_(file_info|merge_data)|SYNC_IOC_MAGIC")
        .allowlist_item("drm_prime_handle|DRM_PRIME_CAP_.*|dma_buf_.*|DMA_BUF_.*")
        .derive_default(true)
        .generate_comments(false)
        .prepend_enum_name(false)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?
        .write_to_file(out.join("i915.rs"))?;
    Ok(())
}
