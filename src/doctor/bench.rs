//! Running kernels on the GPU, with nothing in between but the batch builder.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use cruller_gen::batch::{
    self, Argument, Batch, Executable, ImageArgument, Launch, Range, Workspace,
};
use cruller_gen::chip::Chip;
use cruller_gen::compiler::{Job, Request, Source};
use cruller_gen::gem::{Buffer, Context, Gpu, Span, Unusable, Zone};
use cruller_gen::image::{Format, Image, Tiling};
use cruller_gen::isa;
use cruller_gen::program::{ImageAccess, Kernel, Program};
use cruller_gen::state::SurfaceType;

use crate::compile::ask_compiler;

/// It comes before each batch that is printed.
pub const BATCH: &str = "\nbatch:\n";

/// Its text goes into the report, and so holds no path.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{what}[{index}] is {found}, not {expected}")]
    Wrong { what: &'static str, index: usize, found: String, expected: String },
    #[error("the GPU hung, and the kernel reset it")]
    Hung,
    #[error("the GPU is passed over, as {0}")]
    Unusable(#[from] Unusable),
    #[error("i915 refused a request: {0}")]
    System(#[from] io::Error),
    #[error(transparent)]
    Batch(#[from] batch::Error),
    #[error("the kernel could not be assembled: {0}")]
    Assembly(#[from] isa::Error),
    #[error("the kernel did not compile\n{0}")]
    Build(String),
    #[error("the compiler does not run")]
    Compiler,
    #[error("libOpenCL.so.1, the ICD loader, is missing or incomplete")]
    Loader,
    #[error("the ICD loader shows no device of Cruller's")]
    NoDevice,
    #[error("{0} returned {1}")]
    Call(&'static str, i32),
}

pub type Outcome<T = ()> = Result<T, Failure>;

/// Finds the first value that `is_right` refuses, and describes the one that it wanted.
pub fn each<T: Debug + Copy>(
    what: &'static str,
    found: &[T],
    is_right: impl Fn(usize, T) -> bool,
    expected: impl Fn(usize) -> String,
) -> Outcome {
    let Some(index) = (0..found.len()).find(|&index| !is_right(index, found[index])) else {
        return Ok(());
    };
    let (found, expected) = (format!("{:?}", found[index]), expected(index));
    Err(Failure::Wrong { what, index, found, expected })
}

/// Compares as many values as are expected.
pub fn same(what: &'static str, found: &[u32], expected: &[u32]) -> Outcome {
    let Some(index) = (0..expected.len()).find(|&index| found[index] != expected[index]) else {
        return Ok(());
    };
    let [found, expected] = [found, expected].map(|values| format!("{:#010x}", values[index]));
    Err(Failure::Wrong { what, index, found, expected })
}

pub fn dwords(span: &Span) -> Vec<u32> {
    (0..span.bytes()).step_by(4).map(|offset| span.read_dword(offset)).collect()
}

pub fn line(items: u32, group: u32) -> Range {
    Range { dimensions: 1, offset: [0; 3], global: [items.into(), 1, 1], local: [group, 1, 1] }
}

pub struct Bench {
    pub gpu: Arc<Gpu>,
    pub chip: Chip,
    context: Context,
}

impl Bench {
    pub fn open(node: u32) -> Outcome<Self> {
        let gpu = Arc::new(Gpu::open(node)?);
        Ok(Self { chip: gpu.model.chip, context: Context::new(&gpu)?, gpu })
    }

    pub fn buffer(&self, values: &[u32]) -> Outcome<Span> {
        let span = Buffer::allocate(&self.gpu, size_of_val(values) as u64, Zone::Any)?;
        // SAFETY: the memory is new.
        unsafe { span.write(0, values) };
        Ok(span)
    }

    /// A plane whose memory starts with `contents`.
    pub fn image(
        &self,
        format: Format,
        tiling: Tiling,
        [width, height]: [u32; 2],
        contents: &[u32],
    ) -> Outcome<ImageArgument> {
        let (kind, size) = (SurfaceType::Image2d, [width, height, 1]);
        let layout = Image::new(self.chip.generation(), kind, format, tiling, size);
        let mut padded = contents.to_vec();
        padded.resize(layout.bytes() as usize / 4, 0);
        let (span, access) = (self.buffer(&padded)?, ImageAccess::ReadOnly);
        Ok(ImageArgument { span, layout, access, size, channel_order: 0, channel_type: 0 })
    }

    pub fn compile(&self, source: &str, options: &str) -> Outcome<Program> {
        let job = Job::Build(Source::unnamed(source.as_bytes()));
        let (options, directory) = (options.into(), "/".into());
        let request = Request { chip: self.chip, job, simd: None, options, directory };
        let reply = ask_compiler(&request).map_err(|_| Failure::Compiler)?;
        let program = reply.outcome.as_ref().ok().and_then(|binary| binary.executable());
        program.cloned().ok_or(Failure::Build(reply.log))
    }

    /// Launches the program's first kernel with each list of arguments, all in one batch.
    pub fn launch(&self, program: &Program, range: Range, launches: &[&[Argument]]) -> Outcome {
        let executable = Executable::load(&self.gpu, program)?.remove(0);
        let (mut batch, mut workspace) = (Batch::new(&self.gpu)?, Workspace::default());
        for arguments in launches {
            let (code, local_bytes) = (executable.clone(), executable.kernel.local_bytes.into());
            let arguments = arguments.to_vec();
            batch.add(&mut Launch::new(
                &self.gpu,
                &mut workspace,
                code,
                arguments,
                local_bytes,
                range,
            )?)?;
        }
        self.finish(&mut batch, Some(&executable.kernel))
    }

    /// The batch is printed before the wait, which may never end.
    pub fn finish(&self, batch: &mut Batch, kernel: Option<&Kernel>) -> Outcome {
        let submitted = batch.submit(&self.context);
        print!("{BATCH}{}", batch.listing(kernel));
        submitted?;
        batch.fence().wait()?;
        if batch.ran_to_end() { Ok(()) } else { Err(Failure::Hung) }
    }
}
