//! The CTS's suites for intermediate languages. Their modules must have been made ready beside them.

use std::io;

use cruller_gen::chip::Chip;

use super::{Folders, Listing, Suite, cts};
use crate::error::{Context, Error};

const fn suite(name: &'static str) -> Suite {
    Suite { chips: &[Chip::Skl], known: "[]", ..cts::suite(name) }
}

pub const SPIRV: Suite = suite("spirv_new");
/// Intel's cache of programs takes no notice of specialisation constants.
pub const SPIRV_UNCACHED: Suite = Suite { flags: "cl_cache_dir=/dev/null", ..SPIRV };
pub const SPIR: Suite = Suite { cases: spir_cases, ..suite("spir") };

/// The parts of `spir` that do not compare each module with its source, and so run whole.
const WHOLE: [&str; 3] = ["binary_type", "compile_and_link", "enum_values"];
/// The suite ships these, and does not run them. The last two depend on who compiled the source.
const UNUSED: [&str; 3] =
    ["kernel_attributes", "test_sizeof.sizeof_sampler_t", "test.kernel_preprocessor_macros"];

fn spir_cases(suite: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let Some(cts) = &folders.cts else { return Ok(Listing::Needs("--cts")) };
    let folder = cts.join("test_conformance/spir");
    let pattern = format!("{}/*/*.bc64", glob::Pattern::escape(&folder.to_string_lossy()));
    let modules = glob::glob(&pattern).expect("the folder's name is escaped").flatten();
    let tests = modules.filter_map(|path| {
        let (part, test) = (path.parent()?.file_name()?.to_str()?, path.file_stem()?.to_str()?);
        (!WHOLE.contains(&part) && !UNUSED.contains(&test))
            .then(|| vec![part.to_owned(), test.to_owned()])
    });
    let tests: Vec<_> = tests.collect();
    if tests.is_empty() {
        return Err(io::Error::other("no archive is unpacked"))
            .context("list the tests in", folder);
    }
    let all = WHOLE.into_iter().map(|part| vec![part.to_owned()]).chain(tests);
    let cases = all.map(|words| (words.join("/"), [words, vec!["no-unzip".into()]].concat()));
    cts::cases(folders, "spir/test_spir", suite.flags, cases)
}
