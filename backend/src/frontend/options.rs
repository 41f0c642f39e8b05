//! Build options. None that could load a plug-in or write a file reaches clang.

use cruller_gen::compiler::{Job, Language, Request};
use cruller_gen::language::{DEFAULT_VERSION, VERSIONS};
use thiserror::Error;

/// Options that mean the same to clang.
const FORWARDED: &[&str] = &[
    "-cl-finite-math-only",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    UNIFORM_GROUPS,
    "-w",
];

/// So do these.
const RELAXING: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];

const UNIFORM_GROUPS: &str = "-cl-uniform-work-group-size";
const DENORMS_ARE_ZERO: &str = "-cl-denorms-are-zero";
const CORRECTLY_ROUNDED: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

/// Options that clang spells differently. `float_modes.rs` finds them again as attributes.
const TRANSLATED: &[(&str, &str)] = &[
    (DENORMS_ARE_ZERO, "-fdenormal-fp-math-f32=preserve-sign"),
    (CORRECTLY_ROUNDED, "-default-function-attr correctly-rounded-divide-sqrt-fp-math=true"),
];

/// Options that permit something we do not do, or ask for something we always do. Gen code cannot
/// be made without inlining and promotion to registers, so `-cl-opt-disable` is among them.
const IGNORED: &[&str] = &[
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-g",
    // Not OpenCL's, but other drivers take them.
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    // Hints to Intel's compiler, which applications give when they see Intel's vendor string.
    "-cl-intel-greater-than-4GB-buffer-required",
    "-cl-intel-no-prera-scheduling",
];

/// Options whose value is the rest of the word, or else the next word.
const WITH_VALUE: [&str; 3] = ["-D", "-U", "-I"];

#[derive(Debug, PartialEq, Eq, Error)]
pub enum InvalidOptions {
    #[error("unknown build option '{0}'")]
    Unknown(String),
    #[error("build option '{0}' needs a value")]
    MissingValue(&'static str),
    #[error("this device does not support OpenCL C version '{0}'")]
    Version(String),
    #[error("the build options have an unclosed quotation mark")]
    UnclosedQuote,
    #[error("option '{0}' is only for clLinkProgram")]
    OnlyForLinking(String),
    #[error("option '-enable-link-options' needs '-create-library'")]
    NoLibrary,
    #[error("options '-x spir' and '-spir-std=1.2' are only for a SPIR binary")]
    NotSpir,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Arguments for `clang -cc1`.
    pub clang_arguments: Vec<Vec<u8>>,
    pub describes_arguments: bool,
    pub creates_library: bool,
    pub rounds_correctly: bool,
    /// These three are for intermediate languages, which clang does not see.
    pub flushes_denormals: bool,
    pub relaxes_math: bool,
    pub needs_uniform_groups: bool,
    names_spir: bool,
}

impl Options {
    pub fn of(request: &Request) -> Result<Self, InvalidOptions> {
        let options = Self::parse(&request.options, matches!(request.job, Job::Link { .. }))?;
        match &request.job {
            Job::Build(source) | Job::Compile(source)
                if options.names_spir && source.language != Language::Spir =>
            {
                Err(InvalidOptions::NotSpir)
            }
            _ => Ok(options),
        }
    }

    /// A link takes the compiler's options too, since applications give one string to both. Those
    /// that the specification names for it are permissions, which it need not use.
    fn parse(text: &[u8], is_link: bool) -> Result<Self, InvalidOptions> {
        let spell = |(major, minor)| format!("CL{major}.{minor}");
        let (mut options, mut version) = (Self::default(), spell(DEFAULT_VERSION));
        let mut needs_library = false;
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let (arguments, name) = (&mut options.clang_arguments, String::from_utf8_lossy(&word));
            options.flushes_denormals |= name == DENORMS_ARE_ZERO;
            options.relaxes_math |= RELAXING.contains(&&*name);
            options.needs_uniform_groups |= name == UNIFORM_GROUPS;
            match &*name {
                name if let Some(option) = WITH_VALUE.into_iter().find(|o| name.starts_with(o)) => {
                    let value = match &word[option.len()..] {
                        [] => words.next().ok_or(InvalidOptions::MissingValue(option))?,
                        joined => joined.to_vec(),
                    };
                    arguments.extend([option.into(), value]);
                }
                name if let Some(wanted) = name.strip_prefix("-cl-std=") => {
                    let mut known = VERSIONS.into_iter().map(spell);
                    let known = known.find(|known| known.eq_ignore_ascii_case(wanted));
                    version = known.ok_or_else(|| InvalidOptions::Version(wanted.into()))?;
                }
                name if let Some(&(_, other)) = TRANSLATED.iter().find(|pair| pair.0 == name) => {
                    options.rounds_correctly |= name == CORRECTLY_ROUNDED;
                    arguments.extend(other.split(' ').map(Vec::from));
                }
                name if FORWARDED.contains(&name)
                    || RELAXING.contains(&name)
                    || is_warning(name) =>
                {
                    arguments.push(name.into())
                }
                name if IGNORED.contains(&name) => {}
                "-x" if words.next().is_some_and(|language| language == b"spir") => {
                    options.names_spir = true
                }
                "-spir-std=1.2" => options.names_spir = true,
                "-cl-kernel-arg-info" => options.describes_arguments = true,
                name @ ("-create-library" | "-enable-link-options") if !is_link => {
                    return Err(InvalidOptions::OnlyForLinking(name.into()));
                }
                "-create-library" => options.creates_library = true,
                "-enable-link-options" => needs_library = true,
                name => return Err(InvalidOptions::Unknown(name.into())),
            }
        }
        if needs_library && !options.creates_library {
            return Err(InvalidOptions::NoLibrary);
        }
        options.clang_arguments.push(format!("-cl-std={version}").into());
        Ok(options)
    }
}

/// `-Werror`, `-Wall`, `-Wno-unused-value` and the like. `-Wl,` and `-Wp,` are something else.
fn is_warning(option: &str) -> bool {
    let is_name =
        |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-+=#".contains(c));
    option.strip_prefix("-W").is_some_and(is_name)
}

/// Splits at white space outside quotes. These are not a shell's rules: `-DC='x'` defines a
/// character, and an apostrophe or a backslash within a path is itself.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, InvalidOptions> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut rest = text.split(|&byte| byte == 0).next().unwrap_or_default();
    while let Some(&byte) = rest.split_off_first() {
        if byte.is_ascii_whitespace() && quote.is_none() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        let starts_value = word.is_empty() || WITH_VALUE.iter().any(|o| o.as_bytes() == *word);
        match (byte, quote, rest) {
            (b'\\', _, [b'"' | b' ', ..]) => word.extend(rest.split_off_first()),
            _ if quote == Some(byte) => quote = None,
            (b'"', None, _) => quote = Some(byte),
            (b'\'', None, _) if starts_value => quote = Some(byte),
            (b'\'', None, [b'"' | b' ', b'\'', ..]) => {
                word.push(byte);
                word.extend(rest.split_off(..2).unwrap_or_default());
            }
            _ => word.push(byte),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(InvalidOptions::UnclosedQuote) } else { Ok(words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, InvalidOptions> {
        let arguments = Options::parse(text.as_bytes(), false)?.clang_arguments;
        Ok(String::from_utf8(arguments.join(&b'|')).unwrap())
    }

    #[test]
    fn accepts_what_applications_write() {
        for (text, expected) in [
            ("", ""),
            (" -w  -g\t-cl-mad-enable\r\n", "-w|-cl-mad-enable|"),
            (r#"-I"/a b" -I '/c d' -I /o'brien -I/e\ f"#, "-I|/a b|-I|/c d|-I|/o'brien|-I|/e f|"),
            ("-D XM2S(x)=#x -DK=DIG(0.5f)DIG(1)", "-D|XM2S(x)=#x|-D|K=DIG(0.5f)DIG(1)|"),
            (r#"-DC='\n' -DS=\"s\" -DT="long long""#, r#"-D|C='\n'|-D|S="s"|-D|T=long long|"#),
            (r#"-DA=' ' -DB='"' -D 'C=1 + 2'"#, r#"-D|A=' '|-D|B='"'|-D|C=1 + 2|"#),
            ("-O3 -Wall -Wno-error=format -cl-std=cl1.2", "-Wall|-Wno-error=format|"),
        ] {
            assert_eq!(parse(text), Ok(format!("{expected}-cl-std=CL1.2")));
        }
        assert_eq!(parse("-cl-std=CL1.1 -cl-std=CL3.0").unwrap(), "-cl-std=CL3.0");
    }

    #[test]
    fn only_a_link_makes_a_library() {
        let link = |text: &str| Options::parse(text.as_bytes(), true).map(|o| o.creates_library);
        assert_eq!(link("-enable-link-options -create-library"), Ok(true));
        assert_eq!(link("-cl-fast-relaxed-math -D X"), Ok(false));
        assert_eq!(link("-enable-link-options"), Err(InvalidOptions::NoLibrary));
        let refusal = InvalidOptions::OnlyForLinking("-create-library".into());
        assert_eq!(parse("-create-library"), Err(refusal));
    }

    #[test]
    fn refuses_the_rest() {
        for option in ["-load", "-o", "-Xclang", "@file", "other.cl", "-include", "-Wp,-MD,x"] {
            assert_eq!(parse(option), Err(InvalidOptions::Unknown(option.into())));
        }
        assert_eq!(parse("-x c++"), Err(InvalidOptions::Unknown("-x".into())));
        assert_eq!(parse("-w -D"), Err(InvalidOptions::MissingValue("-D")));
        assert_eq!(parse("-cl-std=CL2.1"), Err(InvalidOptions::Version("CL2.1".into())));
        assert_eq!(parse("-I\"a"), Err(InvalidOptions::UnclosedQuote));
    }
}
