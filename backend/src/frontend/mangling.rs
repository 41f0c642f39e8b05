//! The little that we need of the Itanium names that clang gives to overloaded functions.

fn split_number(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// The name and the encoded parameters.
fn split(symbol: &str) -> Option<(&str, &str)> {
    let (length, rest) = split_number(symbol.strip_prefix("_Z")?);
    rest.split_at_checked(length.parse().ok()?)
}

/// What the source calls a function.
pub fn source_name(symbol: &str) -> &str {
    split(symbol).map_or(symbol, |(name, _)| name)
}

/// The function that would compute one lane of a function of vectors.
#[derive(Debug, PartialEq, Eq)]
pub struct ScalarForm {
    /// Its possible symbols, the better first.
    pub symbols: [String; 2],
    /// Whether its pointer parameter, if it has one, is to an `int` and not to the result's type.
    pub points_to_int: bool,
}

impl ScalarForm {
    pub fn of(symbol: &str) -> Option<Self> {
        let (name, mut rest) = split(symbol)?;
        // Pointers come last in element-wise functions, so every back-reference is to a vector.
        let mut elements = Vec::new();
        let mut parameters = String::new();
        while !rest.is_empty() {
            let (scalar, after) = if let Some(vector) = rest.strip_prefix("Dv") {
                let element = vector.split_once('_')?.1;
                let (element, after) =
                    element.split_at_checked(if element.starts_with("Dh") { 2 } else { 1 })?;
                elements.push(element);
                (element, after)
            } else if let Some(reference) = rest.strip_prefix('S') {
                let (number, after) = reference.split_once('_')?;
                let index = if number.is_empty() { 0 } else { number.parse::<usize>().ok()? + 1 };
                (*elements.get(index)?, after)
            } else {
                rest.split_at_checked(if rest.starts_with("U3AS") { 5 } else { 1 })?
            };
            parameters.push_str(scalar);
            rest = after;
        }
        let is_conversion = name.starts_with("convert_");
        let name: String =
            name.chars().filter(|c| !(is_conversion && c.is_ascii_digit())).collect();
        let symbols = [format!("__lane_{name}"), name]
            .map(|name| format!("_Z{}{name}{parameters}", name.len()));
        (!elements.is_empty()).then(|| Self { symbols, points_to_int: parameters.ends_with('i') })
    }
}
