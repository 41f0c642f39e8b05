//! Runs a kernel that is also C, as `kernels/portable.h` describes, against its host build.

use crate::cl::{Gpu, Kernel, Range, poison};
use crate::inputs::random;
use crate::{Outcome, check};

/// Leaves a thread of 16 lanes half full.
const GROUP: usize = 24;
const ITEMS: usize = 16 * GROUP;

/// Chooses the arguments from a work-item's inputs and its group's. `None` is no call.
pub type Mix = (&'static str, fn([u32; 2], [u32; 2]) -> Option<[u32; 2]>);

pub const PORTABLE: &[Mix] = &[
    ("per-lane a, uniform b", |lane, group| Some([lane[0], group[1]])),
    ("per-lane a and b", |lane, _| Some(lane)),
    ("uniform a, per-lane b", |lane, group| Some([group[0], lane[1]])),
    ("uniform a and b", |_, group| Some(group)),
    ("uniform a and b in some lanes", |lane, [x, y]| (lane[0] & 16 != 0).then_some([y, x])),
];
pub const PORTABLE_ONCE: &[Mix] = &[PORTABLE[0]];

pub type HostBuild = extern "C" fn(a: u32, b: u32, trace: &mut u32) -> u32;

pub fn compare(gpu: &Gpu, kernel: &Kernel, mixes: &[Mix], host: HostBuild) -> Outcome {
    let mut inputs = random::<[u32; 2]>(1, ITEMS);
    inputs[..3].copy_from_slice(&[[0, u32::MAX], [u32::MAX, 0], [1 << 31, 1]]);
    let out = gpu.output::<[u32; 2]>(mixes.len() * ITEMS)?;
    gpu.run(kernel, Range::new([ITEMS]).local([GROUP]), &[&out, &gpu.input(&inputs)?])?;
    for ((name, mix), got) in mixes.iter().zip(gpu.read(&out)?.chunks(ITEMS)) {
        check::each(&format!("[result, trace] with {name}"), got, |i| {
            let [mut result, mut trace] = poison();
            if let Some([a, b]) = mix(inputs[i], inputs[i / GROUP]) {
                result = host(a, b, &mut trace);
            }
            [result, trace]
        })?;
    }
    Ok(())
}
