#include <libdrm/i915_drm.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
