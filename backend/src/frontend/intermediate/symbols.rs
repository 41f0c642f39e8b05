//! The symbols of built-in functions. A parameter's *code* is its type as Itanium's mangling
//! spells it, but in full: `PU3AS1KDv4_f` for `const global float4 *`.

use crate::frontend::mangling::ScalarForm;

pub const EVENT: &str = "9ocl_event";
pub const SAMPLER: &str = "11ocl_sampler";

/// The code of a type that goes by its name.
pub fn named(name: &str) -> String {
    format!("{}{name}", name.len())
}

pub fn pointer(space: u32, qualifiers: &str, pointee: &str) -> String {
    let space = if space == 0 { String::new() } else { format!("U3AS{space}") };
    format!("P{space}{qualifiers}{pointee}")
}

pub fn mangle<'a>(name: &str, codes: impl IntoIterator<Item = &'a str>) -> String {
    let mut seen = Vec::new();
    let parameters: String = codes.into_iter().map(|code| abbreviate(code, &mut seen)).collect();
    format!("_Z{}{}", named(name), if parameters.is_empty() { "v" } else { &parameters })
}

/// Refers back to each type, other than a scalar, that has been spelled before.
fn abbreviate<'a>(code: &'a str, seen: &mut Vec<&'a str>) -> String {
    if let Some(position) = seen.iter().position(|&earlier| earlier == code) {
        return position.checked_sub(1).map_or("S_".into(), |number| format!("S{number:X}_"));
    }
    let inner = code.strip_prefix('P').unwrap_or_else(|| split_qualifiers(code).2);
    let spelling = match &code[..code.len() - inner.len()] {
        "" if code.len() == 1 || code == "Dh" => return code.into(),
        "" => code.into(),
        prefix => prefix.to_owned() + &abbreviate(inner, seen),
    };
    // Being private is a qualifier too, though it is not spelled.
    if code.starts_with('P') && split_qualifiers(inner).2 == inner {
        seen.push("");
    }
    seen.push(code);
    spelling
}

/// The address space, the other qualifiers and the rest. SPIR has the first two in the other order.
fn split_qualifiers(mut code: &str) -> (u32, String, &str) {
    let (mut space, mut qualifiers) = (0, String::new());
    loop {
        code = match *code.as_bytes() {
            [letter @ (b'V' | b'K'), ..] => {
                qualifiers.push(letter.into());
                &code[1..]
            }
            [b'U', b'3', b'A', b'S', digit @ b'0'..=b'4', ..] => {
                space = (digit - b'0').into();
                &code[5..]
            }
            _ => return (space, qualifiers, code),
        };
    }
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The name and the codes of a built-in function of OpenCL C 1.2, whichever clang mangled it.
pub fn demangle(symbol: &str) -> Option<(&str, Vec<String>)> {
    let (name, mut rest) = split_name(symbol.strip_prefix("_Z")?)?;
    // Versions of clang count differently, but these functions refer back only to their first vector.
    let (mut codes, mut first_vector) = (Vec::new(), None);
    while !rest.is_empty() {
        let pointee = rest.strip_prefix('P').map(split_qualifiers);
        let text = pointee.as_ref().map_or(rest, |&(.., text)| text);
        let scalar_length = |text: &str| if text.starts_with("Dh") { 2 } else { 1 };
        let after = match text.as_bytes() {
            [b'S', ..] => text.split_once('_')?.1,
            [b'D', b'v', ..] => {
                text.split_once('_').and_then(|(_, it)| it.get(scalar_length(it)..))?
            }
            [b'0'..=b'9', ..] => split_name(text)?.1,
            _ => text.get(scalar_length(text)..)?,
        };
        let code =
            if text.starts_with('S') { first_vector? } else { &text[..text.len() - after.len()] };
        first_vector = first_vector.or(code.starts_with("Dv").then_some(code));
        codes.push(
            pointee.map_or(code.into(), |(space, qualifiers, _)| pointer(space, &qualifiers, code)),
        );
        rest = after;
    }
    Some((name, codes))
}

/// Whether libocl has the function, or its scalar form.
pub fn is_built_in(symbol: &str) -> bool {
    let scalars = ScalarForm::of(symbol).into_iter().flat_map(|form| form.symbols);
    scalars.chain([symbol.into()]).any(|symbol| cruller_libocl::part_defining(&symbol).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_symbols_become_those_of_libocl() {
        for old in [
            "_Z10atomic_addPVU3AS3ii",
            "_Z11vload_half3mPKU3AS1Dh",
            "_Z6remquoDv16_dS_PU3AS1Dv16_i",
            "_Z21async_work_group_copyPU3AS1Dv8_fPKU3AS3S_m9ocl_event",
            "_Z12get_work_dimv",
        ] {
            let (name, codes) = demangle(old).unwrap();
            assert!(is_built_in(&mangle(name, codes.iter().map(String::as_str))), "{old}");
        }
    }

    #[test]
    fn a_broken_symbol_has_no_parts() {
        for symbol in ["main", "_Z", "_Z9f", "_Z1fP", "_Z1fS_", "_Z1fDv4_", "_Z1f9x", "_Z1f\u{e9}"]
        {
            assert_eq!(demangle(symbol), None, "{symbol}");
        }
    }
}
