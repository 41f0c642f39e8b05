//! The instruction set, checked against Intel's compiler and assembler.

mod intel;
mod messages;
mod properties;
mod rules;
mod syntax;
