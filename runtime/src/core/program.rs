//! Programs, and building, compiling and linking them for each device.

use std::sync::{Arc, Mutex, MutexGuard};

use cruller_gen::batch::{self, Executable};
use cruller_gen::compiler::{Header, Job, Language, Refusal, Source, spirv};
use cruller_gen::program::Signature;
use cruller_gen::program::binary::{Binary, Contents};
use opencl_sys::*;

use super::context::Context;
use super::{compiler, diagnostics};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::lock;
use crate::object::{Kind, Object, Ref};

/// The state of a program for one device.
#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Vec<u8>,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    /// The kernels, once there is an executable on the GPU.
    executables: Option<Vec<Arc<Executable>>>,
}

impl Build {
    fn new(status: cl_build_status, options: &[u8], binary: Option<Arc<Binary>>) -> Self {
        Self { status, options: options.to_vec(), log: String::new(), binary, executables: None }
    }

    /// Has the compiler make the binary, and loads it if it is an executable.
    fn make(&mut self, device: &Device, job: Job) -> Result<()> {
        let (invalid_options, failure) = match job {
            Job::Build(_) => (Error::InvalidBuildOptions, Error::BuildProgramFailure),
            Job::Compile(_) => (Error::InvalidCompilerOptions, Error::CompileProgramFailure),
            Job::Link { .. } => (Error::InvalidLinkerOptions, Error::LinkProgramFailure),
        };
        let reply = compiler::run(device.gpu.model.chip, job, &self.options);
        self.log = reply.log;
        let binary = reply.outcome.map_err(|refusal| match refusal {
            Refusal::InvalidOptions => invalid_options,
            Refusal::BuildFailed => failure,
        })?;
        let is_executable = binary.executable().is_some();
        self.binary = Some(Arc::new(binary));
        if is_executable { self.load(device, failure) } else { Ok(()) }
    }

    /// Puts the binary on the GPU. One that cannot be run gives the error `unfit`.
    fn load(&mut self, device: &Device, unfit: Error) -> Result<()> {
        let Some(program) = self.binary.as_ref().and_then(|binary| binary.executable()) else {
            self.log += "error: the binary is not an executable; clLinkProgram makes one of it\n";
            return Err(unfit);
        };
        diagnostics::show_assembly(program);
        self.executables = Some(Executable::load(&device.gpu, program).map_err(|error| {
            self.log += &format!("error: {error}\n");
            if matches!(error, batch::Error::Inconsistent) { unfit } else { Error::OutOfResources }
        })?);
        Ok(())
    }
}

/// The call that made a program.
pub enum Origin {
    Source(Vec<u8>),
    /// The module as it came, and with its constants specialised.
    SpirV(Vec<u8>, Mutex<spirv::Module>),
    /// One for each device.
    Binaries(Vec<Arc<Binary>>),
    Link,
}

impl Origin {
    fn binary(&self, index: usize) -> Option<Arc<Binary>> {
        if let Self::Binaries(binaries) = self { Some(binaries[index].clone()) } else { None }
    }

    /// What there is to compile for a device.
    fn source(&self, index: usize) -> Option<Source> {
        let (language, text) = match self {
            Self::Source(text) => (Language::OpenClC, text),
            Self::SpirV(_, module) => (Language::SpirV, &lock(module).to_bytes()),
            Self::Binaries(given) if let Contents::Spir(bitcode) = &given[index].contents => {
                (Language::Spir, bitcode)
            }
            Self::Binaries(_) | Self::Link => return None,
        };
        Some(Source { language, ..Source::unnamed(text) })
    }
}

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Vec<Ref<Device>>,
    pub origin: Origin,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    /// Each kernel object holds a count.
    kernels: Arc<()>,
}

impl Kind for Program {
    const INVALID: Error = Error::InvalidProgram;
}

/// A kernel's code for each of its program's devices. The program cannot be rebuilt while this
/// lives.
#[derive(Clone)]
pub struct Attachment {
    pub executables: Vec<Option<Arc<Executable>>>,
    _count: Arc<()>,
}

pub fn read_binary(bytes: &[u8], device: &Device) -> Result<Binary> {
    Binary::from_bytes(bytes, device.gpu.model.chip).map_err(|_| Error::InvalidBinary)
}

impl Program {
    fn new(context: Ref<Context>, devices: Vec<Ref<Device>>, origin: Origin) -> Ref<Self> {
        let builds =
            (0..devices.len()).map(|index| Build::new(CL_BUILD_NONE, &[], origin.binary(index)));
        let builds = Mutex::new(builds.collect());
        Object::new(Self { context, devices, origin, builds, kernels: Arc::default() })
    }

    pub fn from_source(context: Ref<Context>, source: Vec<u8>) -> Ref<Self> {
        let devices = context.devices.clone();
        Self::new(context, devices, Origin::Source(source))
    }

    pub fn from_spirv(context: Ref<Context>, bytes: &[u8]) -> Result<Ref<Self>> {
        let module = spirv::Module::read(bytes).map_err(|_| Error::InvalidValue)?;
        let devices = context.devices.clone();
        Ok(Self::new(context, devices, Origin::SpirV(bytes.to_vec(), Mutex::new(module))))
    }

    pub fn from_binaries(
        context: Ref<Context>,
        devices: Vec<Ref<Device>>,
        binaries: Vec<Binary>,
    ) -> Ref<Self> {
        Self::new(context, devices, Origin::Binaries(binaries.into_iter().map(Arc::new).collect()))
    }

    /// Links for each device that the inputs are compiled for. A link that fails still gives a
    /// program, for its log, and the error beside it.
    pub fn link(
        context: Ref<Context>,
        devices: Vec<Ref<Device>>,
        options: &[u8],
        inputs: &[Ref<Self>],
    ) -> Result<(Ref<Self>, Result<()>)> {
        let mut jobs = Vec::new();
        for (index, device) in devices.iter().enumerate() {
            jobs.extend(link_job(inputs, device)?.map(|job| (index, job)));
        }
        require(!jobs.is_empty(), Error::InvalidOperation)?;
        let indices: Vec<_> = jobs.iter().map(|&(index, _)| index).collect();
        let mut jobs = jobs.into_iter().map(|(_, job)| job);
        let program = Self::new(context, devices, Origin::Link);
        match program.work(&indices, options, |build, index| {
            build.make(&program.devices[index], jobs.next().expect("each device has a job"))
        }) {
            outcome @ (Ok(()) | Err(Error::LinkProgramFailure)) => Ok((program, outcome)),
            Err(error) => Err(error),
        }
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(text) = &self.origin { Some(text) } else { None }
    }

    pub fn spirv(&self) -> Option<&[u8]> {
        if let Origin::SpirV(bytes, _) = &self.origin { Some(bytes) } else { None }
    }

    /// Takes effect at the next build.
    pub fn specialise(&self, id: u32, value: Option<&[u8]>) -> Result<()> {
        let Origin::SpirV(_, module) = &self.origin else { return Err(Error::InvalidProgram) };
        lock(module).specialise(id, value.ok_or(Error::InvalidValue)?).map_err(|why| match why {
            spirv::Unsuitable::Id => Error::InvalidSpecId,
            spirv::Unsuitable::Size => Error::InvalidValue,
        })
    }

    pub fn index_of(&self, device: &Ref<Device>) -> Result<usize> {
        self.devices.iter().position(|ours| ours == device).ok_or(Error::InvalidDevice)
    }

    /// An empty list stands for all the program's devices.
    fn indices_of(&self, devices: &[Ref<Device>]) -> Result<Vec<usize>> {
        devices.iter().try_for_each(|device| self.index_of(device).map(drop))?;
        let is_listed =
            |&index: &usize| devices.is_empty() || devices.contains(&self.devices[index]);
        Ok((0..self.devices.len()).filter(is_listed).collect())
    }

    pub fn build(&self, devices: &[Ref<Device>], options: &[u8]) -> Result<()> {
        let indices = self.indices_of(devices)?;
        require(!matches!(self.origin, Origin::Link), Error::InvalidOperation)?;
        self.work(&indices, options, |build, index| match self.origin.source(index) {
            Some(source) => build.make(&self.devices[index], Job::Build(source)),
            None => build.load(&self.devices[index], Error::InvalidBinary),
        })
    }

    pub fn compile(
        &self,
        devices: &[Ref<Device>],
        options: &[u8],
        headers: Vec<Header>,
    ) -> Result<()> {
        let indices = self.indices_of(devices)?;
        let sources: Option<Vec<_>> =
            indices.iter().map(|&index| self.origin.source(index)).collect();
        let mut sources = sources.ok_or(Error::InvalidOperation)?.into_iter();
        self.work(&indices, options, |build, index| {
            let source = sources.next().expect("each device has a source");
            build.make(
                &self.devices[index],
                Job::Compile(Source { headers: headers.clone(), ..source }),
            )
        })
    }

    /// Replaces the builds at `indices` with those that `step` makes, and gives the first error.
    fn work(
        &self,
        indices: &[usize],
        options: &[u8],
        mut step: impl FnMut(&mut Build, usize) -> Result<()>,
    ) -> Result<()> {
        let mut builds = lock(&self.builds);
        let is_idle = indices.iter().all(|&index| builds[index].status != CL_BUILD_IN_PROGRESS);
        require(is_idle && Arc::strong_count(&self.kernels) == 1, Error::InvalidOperation)?;
        let start = |&index: &usize| {
            builds[index] = Build::new(CL_BUILD_IN_PROGRESS, options, self.origin.binary(index));
            (index, builds[index].clone())
        };
        let started: Vec<_> = indices.iter().map(start).collect();
        drop(builds);

        let mut outcome = Ok(());
        for (index, mut build) in started {
            let built = step(&mut build, index);
            build.status = if built.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
            lock(&self.builds)[index] = build;
            outcome = outcome.and(built);
        }
        outcome
    }

    pub fn last_build(&self, device: &Ref<Device>) -> Result<Build> {
        Ok(lock(&self.builds)[self.index_of(device)?].clone())
    }

    /// Each device's binary, which is empty if there is none.
    pub fn binaries(&self) -> Vec<Vec<u8>> {
        let stored = |build: &Build| build.binary.as_ref().map(|binary| binary.to_bytes());
        lock(&self.builds).iter().map(|build| stored(build).unwrap_or_default()).collect()
    }

    /// Applications take kernels from an executable binary without building it, as Mesa lets them.
    fn loaded_builds(&self) -> Result<MutexGuard<'_, Vec<Build>>> {
        let mut builds = lock(&self.builds);
        for (build, device) in builds.iter_mut().zip(&self.devices) {
            let is_executable = build.binary.as_ref().is_some_and(|b| b.executable().is_some());
            if is_executable && build.status == CL_BUILD_NONE && build.executables.is_none() {
                build.load(device, Error::InvalidProgramExecutable)?;
            }
        }
        Ok(builds)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let builds = self.loaded_builds()?;
        let names = first_executables(&builds)?.iter();
        let signatures = names.map(|executable| &executable.kernel.signature);
        Ok(signatures.filter(|it| !it.is_block).map(|it| it.name.clone()).collect())
    }

    /// Every kernel that is built for a device, blocks included.
    pub fn executables(&self, device: &Ref<Device>) -> Result<Vec<Arc<Executable>>> {
        let executables = self.loaded_builds()?[self.index_of(device)?].executables.clone();
        executables.ok_or(Error::InvalidProgramExecutable)
    }

    pub fn offers_argument_info(&self) -> bool {
        let builds = lock(&self.builds);
        builds.iter().filter_map(|build| build.binary.as_ref()).any(|b| b.describes_arguments)
    }

    /// Finds a kernel, which must have one signature on all devices that the program is built for.
    pub fn attach(&self, name: &[u8]) -> Result<Attachment> {
        let builds = self.loaded_builds()?;
        first_executables(&builds)?;
        let find = |build: &Build| {
            let mut kernels = build.executables.iter().flatten();
            let is_wanted = |it: &Signature| !it.is_block && it.name.as_bytes() == name;
            kernels.find(|found| is_wanted(&found.kernel.signature)).cloned()
        };
        let executables: Vec<_> = builds.iter().map(find).collect();
        let first = executables.iter().flatten().next().ok_or(Error::InvalidKernelName)?;
        let agrees = |(build, executable): (&Build, &Option<Arc<Executable>>)| match executable {
            Some(executable) => executable.kernel.signature == first.kernel.signature,
            None => build.executables.is_none(),
        };
        require(builds.iter().zip(&executables).all(agrees), Error::InvalidKernelDefinition)?;
        Ok(Attachment { executables, _count: self.kernels.clone() })
    }
}

fn first_executables(builds: &[Build]) -> Result<&[Arc<Executable>]> {
    let found = builds.iter().find_map(|build| build.executables.as_deref());
    found.ok_or(Error::InvalidProgramExecutable)
}

/// Either all the inputs must have an object or a library for the device, or none.
fn link_job(inputs: &[Ref<Program>], device: &Ref<Device>) -> Result<Option<Job>> {
    let (mut objects, mut describes_arguments) = (Vec::new(), false);
    for build in inputs.iter().filter_map(|input| input.last_build(device).ok()) {
        require(build.status != CL_BUILD_IN_PROGRESS, Error::InvalidOperation)?;
        if let Some(binary) = &build.binary
            && let Contents::Object(bitcode) | Contents::Library(bitcode) = &binary.contents
        {
            objects.push(bitcode.clone());
            describes_arguments |= binary.describes_arguments;
        }
    }
    require(objects.is_empty() || objects.len() == inputs.len(), Error::InvalidOperation)?;
    Ok((!objects.is_empty()).then_some(Job::Link { objects, describes_arguments }))
}
