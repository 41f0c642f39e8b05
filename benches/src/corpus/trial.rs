//! What a kernel of the corpus is run and checked with.

use std::cell::RefCell;
use std::fmt::Debug;
use std::fs;

use bytemuck::Pod;
use cruller_utests::cl::{Argument, Gpu, Image, Kernel, Local, Range, Shape, poison};
use cruller_utests::{check, inputs};
use opencl_sys::{CL_MEM_OBJECT_IMAGE2D, CL_RGBA, CL_UNORM_INT8};

pub(super) use crate::Result;
use crate::cost::{Cost, STATS_FILE};

/// Enough to fill the largest chip twice at SIMD32, and the others six times.
pub const ITEMS: usize = WIDTH * HEIGHT;
pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 128;
/// The same, as kernels take them.
pub const N: i32 = ITEMS as i32;
pub const W: i32 = WIDTH as i32;
pub const H: i32 = HEIGHT as i32;
pub const GROUP: usize = 128;

pub fn line() -> Range {
    Range::new([ITEMS]).local([GROUP])
}

pub fn plane() -> Range {
    Range::new([WIDTH, HEIGHT]).local([16, 8])
}

/// The index of a neighbour in the plane, whose edges repeat.
pub fn beside(index: usize, dx: i32, dy: i32) -> usize {
    let (x, y) = (index as i32 % W, index as i32 / W);
    ((y + dy).clamp(0, H - 1) * W + (x + dx).clamp(0, W - 1)) as usize
}

pub fn floats(seed: u64, count: usize) -> Vec<f32> {
    inputs::random_in(seed, count, -1.0..1.0)
}

pub fn sum(count: usize, term: impl Fn(usize) -> f32) -> f64 {
    (0..count).map(|index| f64::from(term(index))).sum()
}

/// A kernel's argument as the host holds it.
pub trait Input {
    fn upload(&self, gpu: &Gpu) -> Result<Box<dyn Argument>>;
}

impl<T: Pod> Input for Vec<T> {
    fn upload(&self, gpu: &Gpu) -> Result<Box<dyn Argument>> {
        Ok(Box::new(gpu.input(self)?))
    }
}

impl Input for Local {
    fn upload(&self, _: &Gpu) -> Result<Box<dyn Argument>> {
        Ok(Box::new(Local(self.0)))
    }
}

/// An RGBA image that covers the plane.
pub struct Picture<'a>(pub &'a [u8]);

impl Input for Picture<'_> {
    fn upload(&self, gpu: &Gpu) -> Result<Box<dyn Argument>> {
        let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [WIDTH, HEIGHT, 1]);
        Ok(Box::new(Image::copy_of(gpu, (CL_RGBA, CL_UNORM_INT8), shape, self.0)?))
    }
}

macro_rules! passed_by_value {
    ($($scalar:ty),*) => {$(
        impl Input for $scalar {
            fn upload(&self, _: &Gpu) -> Result<Box<dyn Argument>> {
                Ok(Box::new(*self))
            }
        }
    )*};
}

passed_by_value!(i32, u32, f32, f64);

pub struct Trial<'a> {
    pub gpu: &'a Gpu,
    pub kernel: Kernel,
    /// Of the kernel's launches, without the driver's own.
    pub cost: RefCell<Cost>,
}

impl Trial<'_> {
    /// Launches the kernel on a copy of `start`, which is its first argument, and returns that.
    pub fn update<T: Pod>(&self, start: &[T], range: Range, rest: &[&dyn Input]) -> Result<Vec<T>> {
        let output = self.gpu.input(start)?;
        let rest: Vec<_> =
            rest.iter().map(|input| input.upload(self.gpu)).collect::<Result<_>>()?;
        let arguments: Vec<_> =
            [&output as &dyn Argument].into_iter().chain(rest.iter().map(Box::as_ref)).collect();
        self.gpu.queue.finish()?;
        let earlier = fs::metadata(STATS_FILE).map_or(0, |file| file.len() as usize);
        self.gpu.run(&self.kernel, range, &arguments)?;
        self.cost.borrow_mut().add_walkers(&fs::read_to_string(STATS_FILE)?[earlier..])?;
        Ok(self.gpu.read(&output)?)
    }

    /// The same for a kernel that only writes its `count` results.
    pub fn run<T: Pod>(&self, count: usize, range: Range, rest: &[&dyn Input]) -> Result<Vec<T>> {
        self.update(&vec![poison(); count], range, rest)
    }
}

pub fn exact<T: Debug + PartialEq>(got: &[T], want: impl FnMut(usize) -> T) -> Result {
    Ok(check::each("result", got, want)?)
}

/// The tolerance is relative, or absolute for results below 1.
fn is_near(got: f64, want: f64, tolerance: f64) -> bool {
    (got - want).abs() <= tolerance * want.abs().max(1.0)
}

pub fn within<T: Debug + Copy + Into<f64>>(
    tolerance: f64,
    got: &[T],
    want: impl Fn(usize) -> f64,
) -> Result {
    let want: Vec<_> = (0..got.len()).map(want).collect();
    Ok(check::matching("result", got, &want, |&got, &want| is_near(got.into(), want, tolerance))?)
}

/// Allows for another order of summation, and for the errors that OpenCL grants its functions.
pub fn near(got: &[f32], want: impl Fn(usize) -> f64) -> Result {
    within(2e-5, got, want)
}

/// For a kernel whose branches turn on rounding, which may change one result in a thousand.
pub fn mostly_near<T: Copy + Into<f64>>(got: &[T], want: impl Fn(usize) -> f64) -> Result {
    let wrong = (0..got.len()).filter(|&i| !is_near(got[i].into(), want(i), 1e-3)).count();
    Ok(check::ensure(wrong * 1000 <= got.len(), format!("{wrong} results are wrong"))?)
}
