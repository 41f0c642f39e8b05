//! A case for each kernel in `kernels/portable/`, and for a few random ones.

use crate::portable::*;

macro_rules! portable {
    ($name:ident, $mixes:ident, $source:expr) => {
        case!(
            $name = |gpu| {
                unsafe extern "C" {
                    #[link_name = concat!("portable_", stringify!($name))]
                    safe fn host(a: u32, b: u32, trace: &mut u32) -> u32;
                }
                compare(gpu, &gpu.kernel($source, stringify!($name))?, $mixes, host)
            }
        );
    };
}

include!(concat!(env!("OUT_DIR"), "/portable.rs"));
