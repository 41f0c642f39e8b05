//! The variables with which Beignet's users look into builds.

use std::env;

use cruller_gen::program::Program;

use super::stream::Stream;

const SIMD_WIDTH: &str = "OCL_SIMD_WIDTH";
const OUTPUT_BUILD_LOG: &str = "OCL_OUTPUT_BUILD_LOG";
const OUTPUT_ASM: &str = "OCL_OUTPUT_ASM";

#[derive(Debug, thiserror::Error)]
#[error("{SIMD_WIDTH} is {0:?}, and must be 8 or 16")]
pub struct BadWidth(String);

fn setting(name: &str) -> String {
    env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned()
}

pub fn simd_width() -> Result<Option<u8>, BadWidth> {
    match &setting(SIMD_WIDTH)[..] {
        // Beignet's default, which leaves the choice to the compiler.
        "" | "15" => Ok(None),
        "8" => Ok(Some(8)),
        "16" => Ok(Some(16)),
        other => Err(BadWidth(other.into())),
    }
}

fn is_on(name: &str) -> bool {
    !matches!(&setting(name)[..], "" | "0")
}

/// These two print on request, on the streams that Beignet uses.
pub fn show_log(log: &str) {
    if is_on(OUTPUT_BUILD_LOG) {
        Stream::Error.print(log);
    }
}

pub fn show_assembly(program: &Program) {
    if is_on(OUTPUT_ASM) {
        for kernel in &program.kernels {
            let text = kernel.assembly(program.chip).unwrap_or_else(|error| format!("{error}\n"));
            Stream::Output.print(&text);
        }
    }
}
