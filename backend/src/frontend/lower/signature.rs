//! What clang's metadata says about a kernel.

use cruller_gen::language::SUB_GROUP_SIZES;
use cruller_gen::program::{Argument, ArgumentKind, Signature};

use super::memory::{CONSTANT, GENERIC, GLOBAL, LOCAL};
use super::{Error, Result};
use crate::frontend::llvm::{Layout, Shape, Value};

/// More than any device takes, and few enough for a constant to name each dword.
const MAX_ARGUMENT_BYTES: u64 = 1 << 16;

/// No kernel that the host can launch takes a generic pointer.
pub fn is_block(kernel: Value) -> bool {
    kernel.parameters().first().is_some_and(|it| matches!(it.ty().shape(), Shape::Pointer(GENERIC)))
}

pub fn of<'m>(kernel: Value<'m>, layout: Layout<'m>) -> Result<Signature> {
    let texts =
        |name| kernel.metadata(name).into_iter().flatten().map(Value::as_text).collect::<Vec<_>>();
    let [names, type_names, qualifiers] =
        ["kernel_arg_name", "kernel_arg_type", "kernel_arg_type_qual"].map(texts);
    let argument = |(index, parameter): (usize, Value<'m>)| {
        let text = |list: &[String]| list.get(index).cloned().unwrap_or_default();
        let has = |qualifier| text(&qualifiers).split(' ').any(|word| word == qualifier);
        let ty = kernel.by_value_type(index).unwrap_or(parameter.ty());
        let kind = match ty.shape() {
            Shape::Pointer(GLOBAL | GENERIC) => ArgumentKind::GlobalBuffer,
            Shape::Pointer(CONSTANT) => ArgumentKind::ConstantBuffer,
            Shape::Pointer(LOCAL) => ArgumentKind::LocalBuffer,
            Shape::Image(image_type, access) => ArgumentKind::Image(image_type, access),
            Shape::Sampler => ArgumentKind::Sampler,
            Shape::Pipe { is_written } => ArgumentKind::Pipe { is_written },
            Shape::Queue => ArgumentKind::Queue,
            Shape::Pointer(_) | Shape::Other => return Err(Error::Type(text(&type_names))),
            _ if layout.size(ty) > MAX_ARGUMENT_BYTES => {
                return Err(Error::LargeArgument(text(&names)));
            }
            _ => ArgumentKind::Value { bytes: layout.size(ty) as u32 },
        };
        Ok(Argument {
            kind,
            name: text(&names),
            type_name: text(&type_names),
            is_const: has("const"),
            is_restrict: has("restrict"),
            is_volatile: has("volatile"),
        })
    };
    let sizes = ["reqd_work_group_size", "work_group_size_hint"]
        .into_iter()
        .filter_map(|name| size(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    let sub_group =
        kernel.metadata("intel_reqd_sub_group_size").and_then(|it| it.first()?.as_integer());
    let sub_group = sub_group.map(|(_, size)| size as u32);
    if let Some(size) = sub_group.filter(|size| !SUB_GROUP_SIZES.contains(size)) {
        return Err(Error::SubGroupSize(size));
    }
    let sizes = sizes.chain(sub_group.map(|size| format!("intel_reqd_sub_group_size({size})")));
    Ok(Signature {
        name: kernel.name(),
        arguments: kernel
            .parameters()
            .into_iter()
            .enumerate()
            .map(argument)
            .collect::<Result<_>>()?,
        required_local_size: size(kernel, "reqd_work_group_size"),
        required_sub_group_size: sub_group,
        allows_uneven_groups: kernel
            .text_attribute("uniform-work-group-size")
            .is_none_or(|it| it == "false"),
        is_block: is_block(kernel),
        attributes: sizes.chain(vector_type_hint(kernel)).collect::<Vec<_>>().join(" "),
    })
}

fn size(kernel: Value, attribute: &str) -> Option<[u32; 3]> {
    let numbers = kernel.metadata(attribute)?.into_iter().filter_map(Value::as_integer);
    numbers.map(|(_, number)| number as u32).collect::<Vec<_>>().try_into().ok()
}

fn vector_type_hint(kernel: Value) -> Option<String> {
    let [example, is_signed] = kernel.metadata("vec_type_hint")?[..] else { return None };
    let (ty, sign) = (example.ty(), if is_signed.is_zero() { "u" } else { "" });
    let element = match ty.scalar().shape() {
        Shape::Integer(8) => format!("{sign}char"),
        Shape::Integer(16) => format!("{sign}short"),
        Shape::Integer(32) => format!("{sign}int"),
        Shape::Integer(64) => format!("{sign}long"),
        _ => ty.scalar().to_string(),
    };
    let width =
        if let Shape::Vector(_, width) = ty.shape() { width.to_string() } else { String::new() };
    Some(format!("vec_type_hint({element}{width})"))
}
