//! Launching some of the corpus as compute shaders, through Mesa's surfaceless EGL.

use std::ptr::{NonNull, null, null_mut};
use std::slice;

use glow::*;
use khronos_egl::{self as egl, DynamicInstance, EGL1_5};

use super::launch::{Device, Launch, Value};
use crate::Result;
use crate::cost::Cost;

/// All are of the tuning set.
pub const KERNELS: [&str; 10] = [
    "sgemm_naive",
    "nbody",
    "spmv_csr",
    "convolve",
    "reduce_sum",
    "sgemm_tiled",
    "transpose",
    "heat3d",
    "philox",
    "collatz",
];
const SHADERS: &str = include_str!("../../kernels/corpus/shaders.comp");
/// Ivy Bridge's OpenGL 4.2 has these only as extensions.
const EXTENSIONS: [&str; 4] = [
    "arrays_of_arrays",
    "compute_shader",
    "explicit_uniform_location",
    "shader_storage_buffer_object",
];
const SURFACELESS: egl::Enum = 0x31dd;

/// Its objects last until the process ends.
pub struct OpenGl(Context);

fn source(kernel: &str, [x, y]: [usize; 2]) -> String {
    let extensions =
        EXTENSIONS.map(|name| format!("#extension GL_ARB_{name} : require\n")).concat();
    let (name, group) = (kernel.to_uppercase(), format!("local_size_x = {x}, local_size_y = {y}"));
    format!("#version 420\n{extensions}#define {name}\nlayout({group}) in;\n{SHADERS}")
}

impl OpenGl {
    pub fn open() -> Result<Self> {
        // SAFETY: the system's EGL stays loaded and its context current. Mesa needs neither a
        // native display nor a configuration.
        unsafe {
            let egl = Box::leak(Box::new(DynamicInstance::<EGL1_5>::load_required()?));
            let display = egl.get_platform_display(SURFACELESS, null_mut(), &[egl::ATTRIB_NONE])?;
            egl.initialize(display).and_then(|_| egl.bind_api(egl::OPENGL_API))?;
            let core = [egl::CONTEXT_MAJOR_VERSION, 4, egl::NONE];
            let context =
                egl.create_context(display, egl::Config::from_ptr(null_mut()), None, &core)?;
            egl.make_current(display, None, None, Some(context))?;
            let address =
                |name: &str| egl.get_proc_address(name).map_or(null(), |found| found as _);
            Ok(Self(Context::from_loader_function(address)))
        }
    }

    /// The buffer stays mapped, since Mesa would copy it by drawing.
    fn bind(&self, index: u32, bytes: &[u8]) -> Result<*const u8> {
        let (gl, target, length) = (&self.0, SHADER_STORAGE_BUFFER, bytes.len() as i32);
        let access = MAP_PERSISTENT_BIT | MAP_COHERENT_BIT | MAP_READ_BIT | MAP_WRITE_BIT;
        // SAFETY: the buffer has room for the bytes.
        unsafe {
            gl.bind_buffer_base(target, index, Some(gl.create_buffer()?));
            gl.buffer_storage(target, length, None, access);
            let start = NonNull::new(gl.map_buffer_range(target, 0, length, access));
            let start = start.ok_or("a buffer cannot be mapped")?.as_ptr();
            start.copy_from(bytes.as_ptr(), bytes.len());
            Ok(start)
        }
    }
}

impl Device for OpenGl {
    fn run(&self, launch: &Launch, cost: &mut Cost) -> Result<Vec<u8>> {
        let gl = &self.0;
        let padded = |sizes: &[usize]| [0, 1].map(|axis| sizes.get(axis).copied().unwrap_or(1));
        let local = padded(launch.grid.local.as_ref().ok_or("a shader needs a group size")?);
        let [x, y] = [0, 1].map(|axis| (padded(&launch.grid.global)[axis] / local[axis]) as u32);
        let output = self.bind(0, launch.start)?;
        // SAFETY: the output is as long as `start`, and is read once the GPU is done.
        unsafe {
            let (shader, program) = (gl.create_shader(COMPUTE_SHADER)?, gl.create_program()?);
            gl.attach_shader(program, shader);
            gl.shader_source(shader, &source(launch.kernel, local));
            gl.compile_shader(shader);
            gl.link_program(program);
            gl.use_program(Some(program));
            if gl.get_error() != NO_ERROR {
                return Err(format!("the build failed: {}", gl.get_shader_info_log(shader)).into());
            }
            for (index, &value) in (1..).zip(launch.rest) {
                let location = Some(&NativeUniformLocation(index));
                match value {
                    Value::Buffer(bytes) => _ = self.bind(index, bytes)?,
                    Value::Int(number) => gl.uniform_1_i32(location, number),
                    Value::Float(number) => gl.uniform_1_f32(location, number),
                    // The shader declares it.
                    Value::Local(_) => {}
                    Value::Picture(..) | Value::Double(_) => {
                        return Err("no shader takes this argument".into());
                    }
                }
            }
            cost.count(|| {
                gl.dispatch_compute(x, y, 1);
                gl.memory_barrier(CLIENT_MAPPED_BUFFER_BARRIER_BIT);
                gl.finish();
                Ok(())
            })?;
            Ok(slice::from_raw_parts(output, launch.start.len()).to_vec())
        }
    }
}
