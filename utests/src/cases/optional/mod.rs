//! Cases for what a device need not offer. Each names what it needs.

mod block_io;
mod collectives;
mod device_queries;
mod enqueue;
mod generic;
mod halves;
mod non_uniform;
mod ordered_atomics;
mod pipes;
mod planar_yuv;
mod read_write_images;
mod refusals;
mod sharing;
mod sub_group_shapes;
mod svm;
mod variables;

use super::prelude;
