//! The commands in a batch. The source of every layout is Mesa's `src/intel/genxml`.

pub mod layout;
mod media;
mod mi;
mod pipeline;
pub mod register;
#[cfg(test)]
mod tests;

pub use layout::{Layout, LayoutError};
pub use media::*;
pub use mi::*;
pub use pipeline::*;

use crate::chip::Generation;

const CLASS_MI: u32 = 0;
const CLASS_RENDER: u32 = 3;
const SO_DECL_LIST: u32 = 0x7917_0000;

/// The bits of a first dword that say which command it starts.
pub const fn opcode(header: u32) -> u32 {
    header & if header >> 29 == CLASS_MI { 0xff80_0000 } else { 0xffff_0000 }
}

/// How many dwords a command has, from its first. Source: Mesa's `intel_decoder.c`.
pub fn length(header: u32) -> Result<usize, LayoutError> {
    let dwords = match (header >> 29, header >> 27 & 3) {
        (CLASS_MI, _) if header >> 23 < 16 => 1,
        (CLASS_RENDER, 1) => 1,
        (CLASS_RENDER, 2) if header >> 24 & 7 == 0 => (header & 0xffff) + 2,
        (CLASS_RENDER, _) if opcode(header) == SO_DECL_LIST => (header & 0x1ff) + 2,
        (CLASS_MI | CLASS_RENDER, _) => (header & 0xff) + 2,
        _ => return Err(LayoutError::UnknownCommand(header)),
    };
    Ok(dwords as usize)
}

/// The fields that are not zero or false, each after a space.
pub fn fields(value: impl std::fmt::Debug) -> String {
    let text = format!("{value:#x?}");
    let fields = text.lines().filter_map(|line| line.trim().strip_suffix(',')?.split_once(": "));
    let show = |(name, value)| match value {
        "false" | "0x0" | "None" => String::new(),
        "true" => format!(" {name}"),
        _ => format!(" {name}={value}"),
    };
    fields.map(show).collect()
}

macro_rules! commands {
    ($($type:ident),+ $(,)?) => {
        /// Any command, unpacked.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($type($type),)+
            RenderSetup(RenderSetup),
        }

        impl Command {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$type(_) => $type::NAME,)+
                    Self::RenderSetup(_) => "3DSTATE",
                }
            }

            /// Unpacks one whole command, of [`length`] dwords.
            pub fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, LayoutError> {
                let header = dwords.first().copied().unwrap_or_default();
                let mut error = LayoutError::UnknownCommand(header);
                $(if $type::HEADER == Some(opcode(header)) {
                    // Two forms of one command differ in their length.
                    match $type::unpack(generation, dwords) {
                        Err(length @ LayoutError::Length { .. }) => error = length,
                        result => return result.map(Self::$type),
                    }
                })+
                match (RenderSetup::recognize(dwords), &error) {
                    (Some(setup), LayoutError::UnknownCommand(_)) => Ok(Self::RenderSetup(setup)),
                    _ => Err(error),
                }
            }
        }

        #[cfg(test)]
        fn check_every_command() {
            $(tests::check_layout::<$type>();)+
        }
    };
}

commands! {
    Noop, ArbCheck, BatchBufferEnd, BatchBufferStart, LoadRegisterImm, LoadRegisterMem,
    LoadRegisterReg, StoreRegisterMem, StoreDword, StoreQword, SemaphoreWait, PipeControl,
    PipelineSelect, StateBaseAddress, StateSip, CsrBaseAddress, ColorCalcStatePointers, VfeState,
    CurbeLoad, InterfaceDescriptorLoad, MediaStateFlush, Walker, ArbOnOff, CopyDword, Predicate,
    Math, BindingTablePool, Primitive,
}
