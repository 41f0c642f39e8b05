//! Writing LLVM assembly. Unlike LLVM's builder, its parser refuses what is ill-typed.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt::{self, Display};

use crate::frontend::lower::HANDLE_CAST;

/// Those of libocl.
pub const TRIPLE: &CStr = c"spir64-unknown-unknown";
pub const LAYOUT: &CStr =
    c"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

pub const EVENT: &str = r#"target("spirv.Event")"#;
pub const SAMPLER: &str = r#"target("spirv.Sampler")"#;

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// As LLVM prints it, so that it can be found in what LLVM prints.
pub fn global(symbol: &str) -> String {
    let is_plain = symbol.starts_with(|c: char| !c.is_ascii_digit())
        && symbol.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    format!("@{}", if is_plain { symbol.into() } else { quoted(symbol) })
}

/// A value that one function takes and passes on to another, perhaps as a type of the same meaning.
pub struct Passed {
    pub from: String,
    pub to: String,
    /// The parameter's attributes.
    pub attributes: String,
}

impl Passed {
    pub fn new(from: impl Display, to: impl Display) -> Self {
        Self { from: from.to_string(), to: to.to_string(), attributes: String::new() }
    }
}

/// What `clGetKernelArgInfo` tells.
#[derive(Default)]
pub struct Description {
    pub names: Vec<String>,
    pub types: Vec<String>,
    pub qualifiers: Vec<String>,
}

/// A kernel that only calls an ordinary function, so that others may call that too.
pub struct Kernel {
    pub name: String,
    /// The function, as an operand.
    pub body: String,
    pub parameters: Vec<Passed>,
    pub description: Description,
    /// Such as `reqd_work_group_size`, each with its list of constants.
    pub attributes: Vec<(&'static str, String)>,
    pub needs_uniform_groups: bool,
}

#[derive(Default)]
pub struct Assembly {
    definitions: Vec<String>,
    /// By each function's name as an operand. One that is defined has none.
    declarations: BTreeMap<String, String>,
}

impl Assembly {
    pub fn add(&mut self, definition: String) {
        self.definitions.push(definition);
    }

    /// `rest` is the list of parameters, and any attributes.
    pub fn declare(&mut self, result: impl Display, function: &str, rest: impl Display) {
        let convention = if function.starts_with("@llvm.") { "" } else { "spir_func" };
        let declaration = || format!("declare {convention} {result} {function}{rest}");
        self.declarations.entry(function.into()).or_insert_with(declaration);
    }

    /// Stops [`Self::declare`] from declaring a function that is added in another way. Gives
    /// whether it is new.
    pub fn reserve(&mut self, function: &str) -> bool {
        self.declarations.insert(function.into(), String::new()).is_none()
    }

    /// The instruction that converts to or from a handle, such as an image or an event.
    pub fn cast_handle(&mut self, from: impl Display, value: &str, to: impl Display) -> String {
        let function = global(&format!("{HANDLE_CAST} {from} to {to}"));
        self.declare(&to, &function, format_args!("({from}) memory(none) nounwind willreturn"));
        format!("call spir_func {to} {function}({from} {value})")
    }

    /// The parameters and the body of a function that calls `callee`.
    pub fn forward(&mut self, parameters: &[Passed], callee: &str, result: &Passed) -> [String; 2] {
        let mut body = String::new();
        let mut convert = |body: &mut String, passed: &Passed, value: String| {
            if passed.from == passed.to {
                return format!("{} {value}", passed.to);
            }
            *body +=
                &format!("{value}.cast = {}\n", self.cast_handle(&passed.from, &value, &passed.to));
            format!("{} {value}.cast", passed.to)
        };
        let numbered = || parameters.iter().zip((0..).map(|index| format!("%p{index}")));
        let arguments = list(numbered().map(|(passed, value)| convert(&mut body, passed, value)));
        let call = format!("call spir_func {} {callee}({arguments})\n", result.from);
        let returned = if result.from == "void" {
            body += &call;
            "void".into()
        } else {
            body += &format!("%result = {call}");
            convert(&mut body, result, "%result".into())
        };
        let declared =
            numbered().map(|(it, value)| format!("{} {} {value}", it.from, it.attributes));
        [list(declared), format!("{{\n{body}ret {returned}\n}}")]
    }

    pub fn kernel(&mut self, kernel: Kernel) {
        let Description { names, types, qualifiers } = kernel.description;
        let texts = [
            ("kernel_arg_name", names),
            ("kernel_arg_type", types),
            ("kernel_arg_type_qual", qualifiers),
        ]
        .map(|(name, texts)| (name, list(texts.iter().map(|text| format!("!{}", quoted(text))))));
        let metadata = texts.into_iter().chain(kernel.attributes);
        let metadata: String =
            metadata.map(|(name, items)| format!("!{name} !{{{items}}} ")).collect();
        let [parameters, body] =
            self.forward(&kernel.parameters, &kernel.body, &Passed::new("void", "void"));
        let (name, is_uniform) = (global(&kernel.name), kernel.needs_uniform_groups);
        let attributes = format!(r#""uniform-work-group-size"="{is_uniform}""#);
        self.add(format!(
            "define spir_kernel void {name}({parameters}) {attributes} {metadata}{body}"
        ));
    }
}

impl Display for Assembly {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "target triple = {TRIPLE:?}\ntarget datalayout = {LAYOUT:?}")?;
        let mut parts = self.definitions.iter().chain(self.declarations.values());
        parts.try_for_each(|part| writeln!(f, "{part}"))
    }
}
