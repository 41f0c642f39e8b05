//! A launch, described so that OpenCL and OpenGL can both make it.

use bytemuck::Pod;

use crate::Result;
use crate::cost::Cost;

pub struct Grid {
    pub global: Vec<usize>,
    /// If there is none, the driver chooses.
    pub local: Option<Vec<usize>>,
}

impl Grid {
    pub fn new(global: impl Into<Vec<usize>>) -> Self {
        Self { global: global.into(), local: None }
    }

    pub fn local(self, local: impl Into<Vec<usize>>) -> Self {
        Self { local: Some(local.into()), ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Buffer(&'a [u8]),
    /// Bytes of local memory.
    Local(usize),
    /// An RGBA image, with its width and height.
    Picture(&'a [u8], [usize; 2]),
    Int(i32),
    Float(f32),
    Double(f64),
}

/// A kernel's argument as the host holds it.
pub trait Input {
    fn value(&self) -> Value<'_>;
}

impl<T: Pod> Input for Vec<T> {
    fn value(&self) -> Value<'_> {
        Value::Buffer(bytemuck::cast_slice(self))
    }
}

macro_rules! inputs {
    ($($host:ty => $value:expr),*) => {$(
        impl Input for $host {
            fn value(&self) -> Value<'_> {
                $value(*self)
            }
        }
    )*};
}

inputs!(i32 => Value::Int, f32 => Value::Float, f64 => Value::Double, Value<'_> => Value::from);

pub struct Launch<'a> {
    /// In OpenCL C.
    pub source: &'a str,
    pub kernel: &'a str,
    pub grid: Grid,
    /// The contents of the first argument, which takes the results.
    pub start: &'a [u8],
    pub rest: &'a [Value<'a>],
}

pub trait Device {
    fn can_build(&self, _source: &str) -> Result<bool> {
        Ok(true)
    }

    /// Returns the first argument's new contents.
    fn run(&self, launch: &Launch, cost: &mut Cost) -> Result<Vec<u8>>;
}
