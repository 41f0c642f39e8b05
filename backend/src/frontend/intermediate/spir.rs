//! SPIR 1.2 is the bitcode of LLVM 3.2, which LLVM still reads. But its images are pointers, its
//! samplers are integers, its symbols are mangled in an old way and its kernels are described in
//! one list. So each kernel, and each built-in function that differs, gets a wrapper that converts.

use llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use llvm_sys::LLVMValueKind::LLVMMetadataAsValueValueKind;
use spirv::AccessQualifier::{ReadOnly, ReadWrite, WriteOnly};

use super::assembly::{self, Assembly, Description, Kernel, Passed, global, list};
use super::image::Image;
use super::{Error, symbols};
use crate::frontend::llvm::{Context, Module, Shape, Value};
use crate::frontend::lower::SAMPLER_INITIALIZER;

pub fn adapt<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, Error> {
    let mut module = with_bounded_memory(|| context.read(bitcode))?;
    check_target(&module)?;
    module.verify()?;
    module.strip_debug_information();
    module.set_target(assembly::TRIPLE, assembly::LAYOUT);

    let (mut wrappers, mut hidden) = (Assembly::default(), Vec::new());
    for function in module.functions().filter(|function| !function.name().starts_with("llvm.")) {
        let is_wrapped = if function.is_declaration() {
            define_built_in(&mut wrappers, function).is_some()
        } else {
            wrap_kernel(&mut wrappers, &module, function).is_some()
        };
        function.make_ordinary();
        hidden.extend(is_wrapped.then(|| function.name()));
    }
    module.link(context.assemble(&wrappers.to_string())?)?;
    for function in module.functions().filter(|function| hidden.contains(&function.name())) {
        function.set_linkage(LLVMInternalLinkage);
    }
    super::check_calls(&module)?;
    Ok(module)
}

/// LLVM's reader believes the lengths in damaged bitcode. Better that this process ends than that
/// it takes all of the machine's memory.
fn with_bounded_memory<T>(work: impl FnOnce() -> T) -> T {
    const MOST_BYTES: u64 = 2 << 30;
    let mut before = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: there is room for the answer.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_DATA, &raw mut before) } == 0;
    let limit = |rlim_cur| {
        // SAFETY: the call only reads the limits.
        is_known.then(|| unsafe {
            libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur, ..before })
        })
    };
    limit(before.rlim_cur.min(MOST_BYTES));
    let result = work();
    limit(before.rlim_cur);
    result
}

fn check_target(module: &Module) -> Result<(), Error> {
    let triple = module.triple();
    match triple.split('-').next() {
        Some("spir64") => {}
        Some("spir") => return Err(Error::NarrowAddresses),
        _ => return Err(Error::Target(triple)),
    }
    for node in module.named_metadata(c"opencl.spir.version") {
        let numbers = node.entries().into_iter().filter_map(Value::as_integer);
        if let [major, minor] = numbers.map(|(_, number)| number as u32).collect::<Vec<_>>()[..]
            && (major, minor) > (1, 2)
        {
            return Err(Error::Version("SPIR", (major, minor)));
        }
    }
    Ok(())
}

/// Frees the function's name for another, and gives its new one as an operand.
fn rename(function: Value) -> String {
    function.set_name(&format!("{}.spir", function.name()));
    global(&function.name())
}

/// Defines a declared function by a call of libocl's, if that has another symbol or other types.
fn define_built_in(wrappers: &mut Assembly, function: Value) -> Option<()> {
    let (old_symbol, old_result) = (function.name(), function.result_type());
    let (symbol, types, result) = if old_symbol == SAMPLER_INITIALIZER {
        (old_symbol.clone(), vec![None], Some(assembly::SAMPLER))
    } else {
        let (name, mut codes) = symbols::demangle(&old_symbol)?;
        // One half is as aligned as it can be.
        let name = if name == "vloada_half" { "vload_half" } else { name };
        // A query is the same for every access.
        let access = if name.starts_with("write_") { WriteOnly } else { ReadOnly };
        let types: Vec<_> = codes.iter_mut().map(|code| update_handle(code, access)).collect();
        let symbol = symbols::mangle(name, codes.iter().map(String::as_str));
        let result = name.starts_with("async_").then_some(assembly::EVENT);
        symbols::is_built_in(&symbol).then_some((symbol, types, result))?
    };
    let pass = |(old, new): (Value, Option<String>)| {
        Passed::new(old.ty(), new.unwrap_or_else(|| old.ty().to_string()))
    };
    let parameters: Vec<_> = function.parameters().into_iter().zip(types).map(pass).collect();
    let result = Passed::new(result.map_or(old_result.to_string(), String::from), old_result);
    if symbol == old_symbol && parameters.iter().chain([&result]).all(|it| it.from == it.to) {
        return None;
    }
    let (wrapper, callee) = (rename(function), global(&symbol));
    let types = list(parameters.iter().map(|parameter| &parameter.to));
    wrappers.declare(&result.from, &callee, format_args!("({types})"));
    let [parameters, body] = wrappers.forward(&parameters, &callee, &result);
    wrappers.add(format!("define spir_func {old_result} {wrapper}({parameters}) {body}"));
    Some(())
}

/// If `code` is a handle's, brings it up to date and gives the handle's LLVM type.
fn update_handle(code: &mut String, access: spirv::AccessQualifier) -> Option<String> {
    let is_old = |it: &Image| *code == symbols::named(&format!("ocl_{}", it.name.replace('_', "")));
    let mut all = [ReadOnly, WriteOnly, ReadWrite].into_iter().flat_map(Image::all);
    if let Some(image) =
        Image::all(access).find(is_old).or_else(|| all.find(|it| it.code() == *code))
    {
        *code = image.code();
        return Some(image.llvm_type());
    }
    match &**code {
        symbols::SAMPLER => Some(assembly::SAMPLER.into()),
        symbols::EVENT => Some(assembly::EVENT.into()),
        _ => None,
    }
}

/// The entries of a kernel's metadata of this name, which later versions of clang attach to it.
fn metadata<'m>(listing: &[Value<'m>], kernel: Value<'m>, name: &str) -> Option<Vec<Value<'m>>> {
    let listed = listing.iter().find_map(|node| {
        let entries = node.entries();
        (entries.first()?.text()? == name).then(|| entries[1..].to_vec())
    });
    listed.or_else(|| kernel.metadata(name))
}

fn wrap_kernel<'m>(wrappers: &mut Assembly, module: &'m Module, function: Value<'m>) -> Option<()> {
    let mut listings = module.named_metadata(c"opencl.kernels").into_iter().map(Value::entries);
    let listing = listings.find(|listing| listing.first() == Some(&function));
    let listing = listing.or_else(|| function.is_kernel().then(Vec::new))?;
    let metadata = |name| metadata(&listing, function, name);
    let texts = |name| metadata(name).into_iter().flatten().filter_map(Value::text).collect();
    let [names, types, base_types, accesses, qualifiers]: [Vec<_>; 5] = [
        "kernel_arg_name",
        "kernel_arg_type",
        "kernel_arg_base_type",
        "kernel_arg_access_qual",
        "kernel_arg_type_qual",
    ]
    .map(texts);
    let pass = |(index, parameter): (usize, Value)| {
        let access = match accesses.get(index).map(String::as_str) {
            Some("write_only") => WriteOnly,
            Some("read_write") => ReadWrite,
            _ => ReadOnly,
        };
        let name = base_types.get(index).or(types.get(index)).and_then(|it| it.strip_suffix("_t"));
        let ty = match Image::all(access).find(|image| Some(image.name) == name) {
            Some(image) => image.llvm_type(),
            None if name == Some("sampler") => assembly::SAMPLER.into(),
            None => parameter.ty().to_string(),
        };
        // The wrapper's module does not know the names of this one's structures.
        let attributes = function.by_value_type(index).map(|ty| {
            let (size, alignment) = (module.layout().size(ty), module.layout().alignment(ty));
            format!("byval([{size} x i8]) align {alignment}")
        });
        Passed { attributes: attributes.unwrap_or_default(), ..Passed::new(ty, parameter.ty()) }
    };
    let parameters: Vec<_> = function.parameters().into_iter().enumerate().map(pass).collect();
    let is_constant = |entry: &Value| {
        entry.kind() != LLVMMetadataAsValueValueKind
            && !matches!(entry.ty().shape(), Shape::Pointer(_))
    };
    let attributes = [
        "reqd_work_group_size",
        "work_group_size_hint",
        "vec_type_hint",
        "intel_reqd_sub_group_size",
    ]
    .into_iter()
    .filter_map(|name| Some((name, list(metadata(name)?.into_iter().filter(is_constant)))))
    .collect();
    let (name, body) = (function.name(), rename(function));
    wrappers.declare("void", &body, format_args!("({})", list(parameters.iter().map(|it| &it.to))));
    let description = Description { names, types, qualifiers };
    wrappers.kernel(Kernel {
        name,
        body,
        parameters,
        description,
        attributes,
        needs_uniform_groups: true,
    });
    Some(())
}
