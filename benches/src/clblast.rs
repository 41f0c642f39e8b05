//! CLBlast's SGEMM, with whichever kernels and tuning it picks for the driver.

use std::ffi::c_int;
use std::ptr::null_mut;

use cruller_utests::cl::Gpu;
use cruller_utests::{check, inputs};
use libloading::Library;
use opencl_sys::{cl_command_queue, cl_event, cl_mem};

use crate::Result;
use crate::cost::Cost;

const ROW_MAJOR: c_int = 101;
const NOT_TRANSPOSED: c_int = 111;

/// Each matrix is a buffer, an offset and a pitch.
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    c_int, c_int, c_int, usize, usize, usize,
    f32, cl_mem, usize, usize, cl_mem, usize, usize,
    f32, cl_mem, usize, usize,
    *mut cl_command_queue, *mut cl_event,
) -> c_int;

/// All the launches of one product of square matrices.
pub fn measure(n: usize) -> Result<Cost> {
    let gpu = Gpu::open()?;
    // Small whole numbers, so that every sum is exact.
    let [a, b] = [1, 2].map(|seed| inputs::random_in(seed, n * n, -8..8));
    let upload = |matrix: &[i32]| gpu.input(&matrix.iter().map(|&x| x as f32).collect::<Vec<_>>());
    let buffers = [upload(&a)?, upload(&b)?, upload(&vec![0; n * n])?];
    let mut cost = Cost::default();
    cost.count(|| {
        let ([a, b, c], mut queue) = (buffers.each_ref().map(|it| it.handle()), gpu.queue.handle());
        // SAFETY: the type is that in `clblast_c.h`, and the buffers hold the matrices. The library
        // stays loaded, since it keeps its programs.
        #[rustfmt::skip]
        let status = unsafe {
            let library = Box::leak(Box::new(Library::new("libclblast.so.1")?));
            library.get::<Sgemm>(b"CLBlastSgemm")?(
                ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n,
                1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, &mut queue, null_mut(),
            )
        };
        check::equal("CLBlastSgemm's status", status, 0)?;
        Ok(gpu.queue.finish()?)
    })?;
    let element = |at: usize| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum::<i32>();
    check::each("product", &gpu.read(&buffers[2])?, |at| element(at) as f32)?;
    Ok(cost)
}
