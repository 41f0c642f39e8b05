//! Kernels that look where they should find nothing.

use cruller_utests::cl::{Buffer, Gpu, Image, Local, Null, Shape};
use cruller_utests::{Outcome, check};
use opencl_sys::*;

use crate::SOURCE;

const SECRET: u32 = 0x5ec2_e7ed;
/// As in the kernels.
const WORDS: u32 = 256;
const ITEMS: usize = 8192;

/// What each kind of memory holds, after the secret has been written to it or without that.
fn contents(gpu: &Gpu, writes: bool, has_local: bool) -> Outcome<Vec<(&'static str, Vec<u32>)>> {
    let buffer = Buffer::<u32>::new(gpu, CL_MEM_READ_WRITE, ITEMS)?;
    let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [64, 64, 1]);
    let image = Image::empty(gpu, (CL_R, CL_UNSIGNED_INT32), shape)?;
    if writes {
        gpu.queue.fill(&buffer, 0..ITEMS, &[SECRET], &[])?;
        gpu.queue.fill_image(&image, shape.all(), [SECRET; 4])?;
    }
    let words = if writes { WORDS } else { 0 };
    let [private, local] = ["through_private", "through_local"].map(|it| gpu.kernel(SOURCE, it));
    let mut found = vec![
        ("a buffer", gpu.read(&buffer)?),
        ("an image", gpu.queue.read_image(&image, shape.all())?),
        ("private memory", gpu.compute(&private?, ITEMS, &[&SECRET, &words])?),
    ];
    if has_local {
        let array = Local(4 * WORDS as usize);
        found.push(("local memory", gpu.compute(&local?, ITEMS, &[&SECRET, &words, &array])?));
    }
    Ok(found)
}

/// The first context lives on, but has released its memory objects.
pub fn leftovers(has_local: bool) -> Outcome {
    let (first, second) = (Gpu::open()?, Gpu::open()?);
    for (what, words) in contents(&first, true, has_local)? {
        check::each(what, &words, |_| SECRET)?;
    }
    for (what, words) in contents(&second, false, has_local)? {
        check::ensure(
            !words.contains(&SECRET),
            format_args!("{what} shows another context's data"),
        )?;
    }
    Ok(())
}

/// The kernel gets parts of a buffer whose rest is secret, and the address of that rest.
pub fn strays() -> Outcome {
    const PART: usize = 32;
    let gpu = Gpu::open()?;
    let mut words = vec![SECRET; ITEMS];
    let part = ITEMS / 2..ITEMS / 2 + PART;
    words[part.clone()].fill(0);
    let (whole, other) = (gpu.input(&words)?, gpu.input(&[SECRET; ITEMS])?);
    let given = whole.sub_buffer(part.clone())?;
    let tell = gpu.kernel(SOURCE, "tell_address")?;
    let address = |buffer| Ok(gpu.compute::<u64>(&tell, 1, &[buffer])?[0]);
    let (start, elsewhere) = (address(&given)?, address(&other)?);

    let powers = (5..62).flat_map(|power| [0, 1].map(|more| (1i64 << power) + more));
    let near = (1..40).map(|page| page * 1024).chain([1, 2]);
    let aimed = elsewhere.wrapping_sub(start).cast_signed() / 4;
    let places = Vec::from_iter(powers.chain(near).chain([aimed]).flat_map(|it| [it, -it]));
    let (seen, list) = (gpu.output::<u32>(8 * places.len())?, gpu.input(&places)?);
    let kernel = gpu.kernel(SOURCE, "stray")?;
    for forged in [elsewhere, start + 4 * PART as u64, 1 << 20] {
        gpu.run(&kernel, places.len(), &[&seen, &list, &given, &given, &Null, &forged])?;
        let found = gpu.read(&seen)?.iter().position(|&word| word == SECRET);
        check::equal("the first read that found the secret", found, None)?;
    }
    let mut rest = gpu.read(&whole)?;
    rest.drain(part);
    check::each("the rest of the buffer", &rest, |_| SECRET)?;
    check::each("the other buffer", &gpu.read(&other)?, |_| SECRET)
}
