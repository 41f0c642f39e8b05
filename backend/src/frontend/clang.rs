//! From OpenCL C to an LLVM module that is not yet optimised.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cruller_gen::chip::Chip;
use cruller_gen::compiler::files::Finding;
use cruller_gen::compiler::{MOST_SOURCE_BYTES, Request, Source};
use cruller_gen::language;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::files::{EMBEDDED, Entry, Files};
use super::llvm::{Context, Module};
use super::{Error, Notes, Options};

/// The types and macros of the language. Clang itself declares the functions.
const BASE_HEADER: &[u8] = include_bytes!(concat!(env!("CLANG_INCLUDE_DIR"), "/opencl-c-base.h"));
const BASE_HEADER_NAME: &str = "cruller/opencl-c-base.h";

/// The functions that clang does not know.
const INTEL_HEADER: &[u8] = include_bytes!("intel.h");
const INTEL_HEADER_NAME: &str = "cruller/intel.h";
/// Starts the name of each of them.
const INTEL_PREFIX: &str = "intel_sub_group_";
const PRELUDE_NAME: &str = "cruller/prelude.h";

/// Sources of OpenCL C 1.2, such as the CTS's for SPIR, use this, which clang no longer declares.
const FORMER_NAMES: &str = "#define vloada_half vload_half\n";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A program that expands one of these differs from one build to the next.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

const FIXED_ARGUMENTS: &[&str] = &[
    "-triple=spir64-unknown-unknown",
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-cl-kernel-arg-info",
    "-ferror-limit",
    "20",
    // Clang's default differs between its versions.
    "-fbracket-depth",
    "256",
    // Code that is fit to optimise, which we then do ourselves.
    "-O2",
    "-disable-llvm-passes",
    "-discard-value-names",
    // With them, each `break` out of a scope goes through a switch.
    "-disable-lifetime-markers",
    "-fno-builtin",
    "-ffp-contract=on",
    // Kernels commonly read memory through a pointer to another type.
    "-relaxed-aliasing",
    // They also pass on variables that are unset on some paths, which must not delete those paths.
    "-no-enable-noundef-analysis",
    // Gen's conversions saturate, so those that the optimiser folds must too.
    "-fno-strict-float-cast-overflow",
    "-D__OPENCL_VERSION__=300",
    // Clang and the header take SPIR to mean that every optional feature is there.
    "-U__SPIR__",
];

/// The shim's `Host`.
#[repr(C)]
struct Host<'s, 'a> {
    state: *mut State<'s, 'a>,
    look: unsafe extern "C" fn(&mut State, *const c_char) -> Entry,
    log: unsafe extern "C" fn(&mut State, *const u8, usize),
    builtin_macro: unsafe extern "C" fn(&mut State, *const u8, usize),
    grown: extern "C" fn(&mut State, usize),
}

struct State<'s, 'a> {
    files: Files<'a>,
    notes: &'s mut Notes,
}

unsafe extern "C" {
    fn cruller_clang(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        argument_count: usize,
        name: *const c_char,
        source: *const u8,
        source_length: usize,
        host: *const std::ffi::c_void,
    ) -> LLVMModuleRef;
}

/// # Safety
/// `path` must be a C string.
unsafe extern "C" fn look(state: &mut State, path: *const c_char) -> Entry {
    // SAFETY: the caller's promise.
    state.files.look(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()).as_ref())
}

/// # Safety
/// `text` must point to `length` bytes.
unsafe extern "C" fn log(state: &mut State, text: *const u8, length: usize) {
    // SAFETY: the caller's promise.
    let text = unsafe { std::slice::from_raw_parts(text, length) };
    state.notes.log.push_str(&String::from_utf8_lossy(text));
}

/// # Safety
/// `name` must point to `length` bytes.
unsafe extern "C" fn builtin_macro(state: &mut State, name: *const u8, length: usize) {
    // SAFETY: the caller's promise.
    let name = unsafe { std::slice::from_raw_parts(name, length) };
    state.notes.is_unrepeatable |= CLOCK_MACROS.iter().any(|clock| clock.as_bytes() == name);
}

/// Nothing less than the end of the process stops clang in the middle of an expansion.
extern "C" fn grown(_: &mut State, bytes: usize) {
    if bytes > MOST_SOURCE_BYTES {
        crate::process::stop(&Error::SourceTooLarge.to_string());
    }
}

/// What comes before every source. Clang defines, and takes a pragma for, only some of the names.
fn prelude(chip: Chip) -> String {
    let extension = |name| {
        format!(
            "#define {name} 1\n#pragma OPENCL EXTENSION {name} : begin\n#pragma OPENCL EXTENSION {name} : end\n"
        )
    };
    let extensions: String = language::extensions(chip).map(extension).collect();
    let features: String =
        language::features(chip).map(|name| format!("#define {name} 1\n")).collect();
    format!(
        "#pragma clang system_header\n{extensions}#if __OPENCL_C_VERSION__ >= 300\n{features}#endif\n\
         #include <{BASE_HEADER_NAME}>\n{FORMER_NAMES}"
    )
}

fn arguments(
    source: &Source,
    chip: Chip,
    options: &Options,
    preludes: &[&str],
) -> Result<Vec<CString>, Error> {
    let offered = language::extensions(chip).chain(language::features(chip));
    let offered =
        format!("-cl-ext=-all{}", offered.map(|name| format!(",+{name}")).collect::<String>());
    let preludes: Vec<_> = preludes.iter().map(|name| format!("{EMBEDDED}/{name}")).collect();
    let includes: Vec<_> = preludes.iter().flat_map(|path| ["-include", path]).collect();
    let beside_source = Path::new(".").join(&source.name).with_file_name("");
    // Embedded headers come first, for both forms of `#include`.
    let search = ["-iquote", EMBEDDED, "-I", EMBEDDED, "-iquote"];
    let ours = [FIXED_ARGUMENTS, &[&offered], &includes, &search].concat();
    let ours = ours.into_iter().map(str::as_bytes).chain([beside_source.as_os_str().as_bytes()]);
    let all = ours.chain(options.clang_arguments.iter().map(Vec::as_slice));
    Ok(all.map(CString::new).collect::<Result<_, _>>()?)
}

/// Removes what comes of making a source from files: their byte-order marks, which clang allows
/// only at the very start, and a terminator that was counted in the length.
fn tidy(source: &[u8]) -> Vec<u8> {
    let length = source.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let (mut text, mut may_be_in_string) = (Vec::with_capacity(length), false);
    for &byte in &source[..length] {
        text.push(byte);
        match byte {
            b'"' => may_be_in_string ^= !text.ends_with(b"\\\""),
            b'\n' => may_be_in_string = false,
            _ if !may_be_in_string && text.ends_with(BYTE_ORDER_MARK) => {
                text.truncate(text.len() - BYTE_ORDER_MARK.len());
            }
            _ => {}
        }
    }
    text
}

fn run<'c>(
    context: &'c Context,
    arguments: &[CString],
    name: &CStr,
    text: &[u8],
    state: &mut State,
) -> Option<Module<'c>> {
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let host = Host { state, look, log, builtin_macro, grown };
    // SAFETY: every pointer outlives the call, which gives us a new module of this context or null.
    unsafe {
        context.adopt(cruller_clang(
            context.as_raw(),
            pointers.as_ptr(),
            pointers.len(),
            name.as_ptr(),
            text.as_ptr(),
            text.len(),
            (&raw const host).cast(),
        ))
    }
}

/// Whether a compilation without Intel's functions met one: in a header, say, or pasted together.
fn met_intel_function(module: Option<&Module>, log: &str) -> bool {
    log.contains(INTEL_PREFIX)
        || module.is_some_and(|it| it.functions().any(|it| it.name().contains(INTEL_PREFIX)))
}

pub fn compile<'c>(
    context: &'c Context,
    source: &Source,
    request: &Request,
    options: &Options,
    notes: &mut Notes,
) -> Result<Module<'c>, Error> {
    if source.text.len() > MOST_SOURCE_BYTES {
        return Err(Error::SourceTooLarge);
    }
    let (name, text) = (CString::new(&*source.name)?, tidy(&source.text));
    let headers = source.headers.iter().map(|header| (header.name.as_ref(), &header.text[..]));
    let prelude = prelude(request.chip);
    let ours = [
        (BASE_HEADER_NAME.as_ref(), BASE_HEADER),
        (INTEL_HEADER_NAME.as_ref(), INTEL_HEADER),
        (PRELUDE_NAME.as_ref(), prelude.as_bytes()),
    ];
    let headers = ours.into_iter().chain(headers);
    let mut state = State { files: Files::new(request.directory.as_ref(), headers), notes };
    let attempt = |preludes: &[&str], state: &mut State| {
        let arguments = arguments(source, request.chip, options, preludes)?;
        Ok::<_, Error>(run(context, &arguments, &name, &text, state))
    };
    // Declaring Intel's functions takes longer than compiling a small kernel, and few call them.
    let mut needs_intel = String::from_utf8_lossy(&text).contains(INTEL_PREFIX);
    let (mut module, log_start) = (None, state.notes.log.len());
    if !needs_intel {
        module = attempt(&[PRELUDE_NAME], &mut state)?;
        needs_intel = met_intel_function(module.as_ref(), &state.notes.log[log_start..]);
    }
    if needs_intel {
        state.notes.log.truncate(log_start);
        module = attempt(&[PRELUDE_NAME, INTEL_HEADER_NAME], &mut state)?;
    }
    let State { files, notes } = state;
    notes.files = files.observations;
    notes.is_unrepeatable |=
        notes.files.iter().any(|seen| matches!(seen.finding, Finding::Special { .. }));
    module.ok_or(Error::Diagnosed)
}
