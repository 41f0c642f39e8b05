//! What a kernel of the corpus is run and checked with.

use std::cell::RefCell;
use std::fmt::Debug;

use bytemuck::Pod;
use cruller_utests::cl::poison;
use cruller_utests::{check, inputs};

use super::launch::{Device, Launch};
pub(super) use super::launch::{Grid, Input, Value};
pub(super) use crate::Result;
use crate::cost::Cost;

/// Enough to fill the largest chip twice at SIMD32, and the others six times.
pub const ITEMS: usize = WIDTH * HEIGHT;
pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 128;
/// The same, as kernels take them.
pub const N: i32 = ITEMS as i32;
pub const W: i32 = WIDTH as i32;
pub const H: i32 = HEIGHT as i32;
pub const GROUP: usize = 128;

pub fn line() -> Grid {
    Grid::new([ITEMS]).local([GROUP])
}

pub fn plane() -> Grid {
    Grid::new([WIDTH, HEIGHT]).local([16, 8])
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

pub struct Trial<'a> {
    pub device: &'a dyn Device,
    pub source: &'static str,
    pub kernel: &'a str,
    /// Of the kernel's launches, without the driver's own.
    pub cost: RefCell<Cost>,
}

impl Trial<'_> {
    /// Launches the kernel on a copy of `start`, which is its first argument, and returns that.
    pub fn update<T: Pod>(&self, start: &[T], grid: Grid, rest: &[&dyn Input]) -> Result<Vec<T>> {
        let rest: Vec<_> = rest.iter().map(|input| input.value()).collect();
        let (source, kernel, start) = (self.source, self.kernel, bytemuck::cast_slice(start));
        let launch = Launch { source, kernel, grid, start, rest: &rest };
        let bytes = self.device.run(&launch, &mut self.cost.borrow_mut())?;
        Ok(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    /// The same for a kernel that only writes its `count` results.
    pub fn run<T: Pod>(&self, count: usize, grid: Grid, rest: &[&dyn Input]) -> Result<Vec<T>> {
        self.update(&vec![poison(); count], grid, rest)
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
