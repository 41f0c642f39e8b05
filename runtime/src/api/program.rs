//! Programs.

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

use cruller_gen::compiler::Header;
use cruller_gen::program::binary::Contents;
use opencl_sys::*;

use super::argument::{Handles, In, ObjectFunction, Out, Pieces, UserData};
use super::entry::Created;
use super::info::Info;
use crate::core::context::Context;
use crate::core::program::{self, Program};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::object::Ref;

pub fn create_with_source(
    context: Ref<Context>,
    count: cl_uint,
    strings: Pieces<c_char>,
    lengths: In<usize>,
) -> Result<Ref<Program>> {
    let mut source = Vec::new();
    for (index, piece) in strings.each(count)?.iter().enumerate() {
        let string = piece.as_string();
        let text = match lengths.slice(count as usize).map_or(0, |lengths| lengths[index]) {
            0 => string.text(),
            length => piece.bytes(length),
        };
        let mut text = text.ok_or(Error::InvalidValue)?;
        // Applications often count the terminator in the length.
        while let [rest @ .., 0] = text {
            text = rest;
        }
        source.extend_from_slice(text);
    }
    Ok(Program::from_source(context, source))
}

pub fn create_with_il(
    context: Ref<Context>,
    il: In<c_void>,
    length: usize,
) -> Result<Ref<Program>> {
    Program::from_spirv(context, il.bytes(length).ok_or(Error::InvalidValue)?)
}

pub fn specialise(
    program: Ref<Program>,
    id: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result<()> {
    program.specialise(id, value.bytes(size))
}

fn in_context(context: &Context, devices: Vec<Ref<Device>>) -> Result<Vec<Ref<Device>>> {
    devices.iter().try_for_each(|device| context.index_of(device).map(drop))?;
    Ok(devices)
}

pub fn create_with_binary(
    context: Ref<Context>,
    count: cl_uint,
    devices: Handles<Device>,
    lengths: In<usize>,
    binaries: Pieces<u8>,
    statuses: Out<cl_int>,
) -> Result<Ref<Program>> {
    let devices = in_context(&context, devices.nonempty_list(count)?)?;
    let (lengths, binaries) = (lengths.list(count, Error::InvalidValue)?, binaries.each(count)?);
    let read = |index: usize| {
        let bytes = binaries[index].bytes(lengths[index]).filter(|bytes| !bytes.is_empty());
        program::read_binary(bytes.ok_or(Error::InvalidValue)?, &devices[index])
    };
    let binaries: Vec<_> = (0..devices.len()).map(read).collect();
    statuses.set_all(
        binaries.iter().map(|read| read.as_ref().map_or_else(|e| e.code(), |_| CL_SUCCESS)),
    );
    Ok(Program::from_binaries(context, devices, binaries.into_iter().collect::<Result<_>>()?))
}

/// No device has a built-in kernel, so every name is wrong.
pub fn create_with_built_in_kernels(
    context: Ref<Context>,
    count: cl_uint,
    devices: Handles<Device>,
    _names: In<c_char>,
) -> Result<Ref<Program>> {
    in_context(&context, devices.nonempty_list(count)?)?;
    Err(Error::InvalidValue)
}

/// Calls the application back if the work ran to its end, well or badly.
fn notify(
    program: cl_program,
    outcome: Result<()>,
    function: Option<ObjectFunction>,
    data: UserData,
) -> Result<()> {
    use Error::{BuildProgramFailure, CompileProgramFailure, LinkProgramFailure};
    if let Some(function) = function
        && let Ok(()) | Err(BuildProgramFailure | CompileProgramFailure | LinkProgramFailure) =
            outcome
    {
        // SAFETY: the application registered the function for these arguments.
        unsafe { function(program, data.get()) };
    }
    outcome
}

pub fn build(
    program: Ref<Program>,
    count: cl_uint,
    devices: Handles<Device>,
    options: In<c_char>,
    function: Option<ObjectFunction>,
    data: UserData,
) -> Result<()> {
    data.check_with(&function)?;
    let outcome = program.build(&devices.list(count)?, options.text().unwrap_or_default());
    notify(program.handle(), outcome, function, data)
}

fn embedded(
    context: &Ref<Context>,
    count: cl_uint,
    headers: &Handles<Program>,
    names: &Pieces<c_char>,
) -> Result<Vec<Header>> {
    let names = names.list(count)?;
    let embed = |(header, name): (Ref<Program>, In<c_void>)| {
        require(header.context == *context, Error::InvalidContext)?;
        Ok(Header {
            name: OsStr::from_bytes(name.as_string().text().ok_or(Error::InvalidValue)?).into(),
            text: header.source().ok_or(Error::InvalidProgram)?.to_vec(),
        })
    };
    headers.list(count)?.into_iter().zip(names).map(embed).collect()
}

pub fn compile(
    program: Ref<Program>,
    count: cl_uint,
    devices: Handles<Device>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: Handles<Program>,
    names: Pieces<c_char>,
    function: Option<ObjectFunction>,
    data: UserData,
) -> Result<()> {
    data.check_with(&function)?;
    let devices = devices.list(count)?;
    let headers = match program.spirv() {
        Some(_) => Vec::new(),
        None => embedded(&program.context, header_count, &headers, &names)?,
    };
    let outcome = program.compile(&devices, options.text().unwrap_or_default(), headers);
    notify(program.handle(), outcome, function, data)
}

pub struct Linked(cl_program, Result<()>);

impl Created for Linked {
    fn into_pointer(self) -> *mut c_void {
        self.0
    }

    fn outcome(&self) -> Result<()> {
        self.1
    }
}

pub fn link(
    context: Ref<Context>,
    count: cl_uint,
    devices: Handles<Device>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: Handles<Program>,
    function: Option<ObjectFunction>,
    data: UserData,
) -> Result<Linked> {
    data.check_with(&function)?;
    let devices = in_context(&context, devices.list(count)?)?;
    let devices = if devices.is_empty() { context.devices.clone() } else { devices };
    let inputs = inputs.nonempty_list(input_count)?;
    require(inputs.iter().all(|input| input.context == context), Error::InvalidContext)?;
    let (program, outcome) =
        Program::link(context, devices, options.text().unwrap_or_default(), &inputs)?;
    // The callback may already use the application's reference.
    let handle = program.into_handle();
    Ok(Linked(handle, notify(handle, outcome, function, data)))
}

pub fn info(
    program: Ref<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<c_void>,
    size: Out<usize>,
) -> Result<()> {
    let answer: Info = match name {
        CL_PROGRAM_REFERENCE_COUNT => program.references().into(),
        CL_PROGRAM_CONTEXT => (&program.context).into(),
        CL_PROGRAM_NUM_DEVICES => (program.devices.len() as cl_uint).into(),
        CL_PROGRAM_DEVICES => program.devices.iter().collect(),
        CL_PROGRAM_SOURCE => {
            let source = program.source().unwrap_or_default().iter().copied();
            Info::text(&source.filter(|&byte| byte != 0).collect::<Vec<_>>())
        }
        CL_PROGRAM_IL => program.spirv().unwrap_or_default().iter().copied().collect(),
        CL_PROGRAM_BINARY_SIZES => program.binaries().iter().map(Vec::len).collect(),
        CL_PROGRAM_BINARIES => return copy_binaries(&program.binaries(), room, &value, &size),
        CL_PROGRAM_NUM_KERNELS => program.kernel_names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => program.kernel_names()?.join(";").into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.kernel_names().map(|_| false)?.into()
        }
        _ => return Err(Error::InvalidValue),
    };
    answer.answer(room, &value, &size)
}

/// The one query whose value is read: it says where each binary is to go.
fn copy_binaries(
    binaries: &[Vec<u8>],
    room: usize,
    value: &Out<c_void>,
    size: &Out<usize>,
) -> Result<()> {
    let needed = binaries.len() * size_of::<*mut u8>();
    require(value.is_null() || room >= needed, Error::InvalidValue)?;
    for (place, binary) in value.places(binaries.len()).iter().zip(binaries) {
        place.set_bytes(binary);
    }
    size.set(|| needed);
    Ok(())
}

pub fn build_info(
    program: Ref<Program>,
    device: Ref<Device>,
    name: cl_program_build_info,
) -> Result<Info> {
    let build = program.last_build(&device)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => build.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        CL_PROGRAM_BUILD_LOG => build.log.into(),
        CL_PROGRAM_BINARY_TYPE => Info::from(match build.binary.as_ref().map(|b| &b.contents) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(Contents::Executable(_)) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            Some(Contents::Object(_)) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(Contents::Library(_)) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(Contents::Spir(_)) => CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let program = build.binary.as_ref().and_then(|binary| binary.executable());
            program.map_or(0, |program| program.data.variable_bytes as usize).into()
        }
        _ => return Err(Error::InvalidValue),
    })
}
