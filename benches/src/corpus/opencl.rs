//! Launching the corpus through OpenCL.

use cruller_utests::cl::{Argument, Gpu, Image, Local, Range, Shape};
use opencl_sys::{CL_DEVICE_EXTENSIONS, CL_MEM_OBJECT_IMAGE2D, CL_RGBA, CL_UNORM_INT8};

use super::launch::{Device, Launch, Value};
use crate::Result;
use crate::cost::Cost;

fn upload(gpu: &Gpu, value: Value) -> Result<Box<dyn Argument>> {
    Ok(match value {
        Value::Buffer(bytes) => Box::new(gpu.input(bytes)?),
        Value::Local(bytes) => Box::new(Local(bytes)),
        Value::Picture(texels, [width, height]) => {
            let shape = Shape(CL_MEM_OBJECT_IMAGE2D, [width, height, 1]);
            Box::new(Image::copy_of(gpu, (CL_RGBA, CL_UNORM_INT8), shape, texels)?)
        }
        Value::Int(number) => Box::new(number),
        Value::Float(number) => Box::new(number),
        Value::Double(number) => Box::new(number),
    })
}

impl Device for Gpu {
    fn can_build(&self, source: &str) -> Result<bool> {
        let doubles = "cl_khr_fp64";
        Ok(!source.contains(doubles) || self.info(CL_DEVICE_EXTENSIONS)?.text().contains(doubles))
    }

    fn run(&self, launch: &Launch, cost: &mut Cost) -> Result<Vec<u8>> {
        let (kernel, output) =
            (self.kernel(launch.source, launch.kernel)?, self.input(launch.start)?);
        let rest: Vec<_> =
            launch.rest.iter().map(|&value| upload(self, value)).collect::<Result<_>>()?;
        let arguments: Vec<_> =
            [&output as &dyn Argument].into_iter().chain(rest.iter().map(Box::as_ref)).collect();
        let range = Range::new(&launch.grid.global[..]);
        let range = launch.grid.local.as_deref().into_iter().fold(range, Range::local);
        self.queue.finish()?;
        cost.count(|| Ok(Gpu::run(self, &kernel, range, &arguments)?))?;
        Ok(self.read(&output)?)
    }
}
