//! Compares what Cruller gives the GPU with what Intel's driver and Mesa give it.
//!
//! A form is one aspect of an instruction, a message, a command or a piece of state, as a line of
//! text. Each of ours must also be one of theirs on that chip, or have a source in `forms.txt`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cruller_gen::chip::{Chip, Generation};
use cruller_gen::isa::message::{Lengths, Message, Space};
use cruller_gen::isa::{self, Detail, Instruction, Place, Source, ThreadControl, Type};
use cruller_gen::simulator;
use glob::Pattern;
use tempfile::TempDir;

use crate::intel;
use crate::support::*;

/// Unit tests that pass on Intel's driver, and between them use most of what ours do.
const INTELS_CASES: &[&str] = &[
    "an_nv12_image_is_read_whole",
    "atomic_global_operations",
    "atomic_local_operations",
    "atomic_old_values",
    "atomic_reservations",
    "barrier_for_global_memory",
    "double_correct_rounding",
    "double_operators",
    "double_to_signed",
    "float_correct_rounding",
    "float_exact_functions",
    "float_operators",
    "float_to_unsigned",
    "half_arithmetic",
    "image_reads_at_float_coordinates",
    "image_reads_at_whole_coordinates",
    "image_writes",
    "int_operators",
    "integers_to_double",
    "local_buffers",
    "loop_nested_exits",
    "narrow_chains",
    "narrow_stores",
    "neighbouring_bytes",
    "pressure_spills",
    "small_private_arrays",
    "stored_pointers",
    "store_halves",
    "uchar_operators",
    "uint_functions",
    "unaligned_byte_vectors",
    "unaligned_vectors",
    "wide_atomic_operations",
];

/// Numbers that choose a behaviour. Any other only counts as being set.
const CODES: &[&str] = &[
    "mocs",
    "mask",
    "format",
    "alignment",
    "rounding",
    "urb_entries",
    "urb_entry_registers",
    "register",
    "value",
];

/// Keeps the batches and the kernels of some runs.
pub struct Witness {
    folder: TempDir,
    kernels: TempDir,
}

impl Witness {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), kernels: tempfile::tempdir().unwrap() }
    }

    /// A strict run, which still lacks its program.
    pub fn command(&self, chip: Chip, options: &[&str]) -> Command {
        let mut command = cruller(&["run", "--sim", &chip.to_string(), "--strict"]);
        command.arg(format!("--trace={}", self.trace().display())).args(options).arg("--");
        command
            .env(simulator::KERNEL_FOLDER, self.kernels())
            .env("XDG_CACHE_HOME", self.folder.path());
        command
    }

    pub fn kernels(&self) -> &Path {
        self.kernels.path()
    }

    pub fn trace(&self) -> PathBuf {
        self.folder.path().join("trace")
    }

    pub fn forms(&self, chip: Chip) -> BTreeSet<String> {
        let mut forms: BTreeSet<_> =
            fs::read_to_string(self.trace()).unwrap().lines().flat_map(of_state).collect();
        let generation = chip.generation();
        for entry in fs::read_dir(self.kernels()).unwrap() {
            let code =
                isa::disassemble(generation, &fs::read(entry.unwrap().path()).unwrap()).unwrap();
            forms.extend(
                code.iter().flat_map(|(_, instruction)| of_instruction(generation, instruction)),
            );
        }
        forms
    }
}

/// From a line of a trace: the command or structure, and each field that it sets.
fn of_state(line: &str) -> Vec<String> {
    let words: Vec<_> = line.split_whitespace().collect();
    let (name, fields) = match words[..] {
        [name @ ("surface" | "sampler"), _, "at", _, ref fields @ ..] => (name, fields),
        [name @ "INTERFACE_DESCRIPTOR_DATA", ref fields @ ..] => (name, fields),
        [_, name, ref fields @ ..] if line.starts_with("  0x") => (name, fields),
        _ => return Vec::new(),
    };
    if name == "MI_LOAD_REGISTER_IMM" {
        return vec![format!("state {name} {}", fields.join(" "))];
    }
    let of_field = |field: &&str| match field.split_once("=0x") {
        Some((key, _))
            if !CODES.iter().any(|code| key.ends_with(code)) || key.ends_with("t_mask") =>
        {
            format!("state {name} {key}")
        }
        _ => format!("state {name} {field}"),
    };
    fields.iter().map(of_field).chain([format!("state {name}")]).collect()
}

/// Signedness is one bit of a type, which every operand has.
fn class(ty: Type) -> String {
    format!("{ty:?}").trim_start_matches('U').to_lowercase()
}

fn of_instruction(generation: Generation, encoded: &Instruction) -> Vec<String> {
    let instruction = encoded.in_whole_doubles(generation);
    let Instruction { opcode, exec_size, dst, .. } = instruction;
    let name = match instruction.detail {
        Detail::Math(function) => format!("math.{function}"),
        _ => opcode.to_string(),
    };
    let mut forms = vec![format!("size {name} {exec_size}")];
    let options = [
        (instruction.predicate.is_some(), "predicate"),
        (instruction.condition.is_some(), "condition"),
        (instruction.saturate, "saturate"),
        (instruction.acc_write, "accumulator"),
        (instruction.align16, "align16"),
        (instruction.branch_control, "backward"),
        (instruction.thread_control == ThreadControl::Switch, "switch"),
    ];
    forms.extend(
        options
            .iter()
            .filter(|option| option.0)
            .map(|(_, option)| format!("option {name} {option}")),
    );
    if let Some(descriptor) = instruction.message() {
        let message = anonymous(Message::unpack(generation, descriptor).unwrap());
        forms.extend(of_message(generation, message, descriptor.lengths()));
        return forms;
    }
    if opcode.is_branch() {
        return forms;
    }
    let types: Vec<_> = instruction.sources().iter().map(|source| class(source.ty())).collect();
    forms.push(format!("types {name} {} <- {}", class(dst.ty), types.join(" ")));
    let architectural = |place| match place {
        Place::Arf { kind, .. } => Some(format!("operand {name} {kind:?}")),
        _ => None,
    };
    forms.extend(architectural(dst.place));
    for (slot, source) in instruction.sources().iter().enumerate() {
        let Source::Register(register) = source else {
            forms.push(format!("operand {name} immediate {slot}"));
            continue;
        };
        forms.extend(architectural(register.place));
        forms.extend(
            (register.negate || register.absolute).then(|| format!("option {name} modifier")),
        );
        let stride =
            register.region.stride(exec_size).map_or("irregular".into(), |it| it.to_string());
        let [to, from] = [dst.ty, register.ty].map(Type::bytes);
        forms.extend(
            (exec_size > 1).then(|| format!("region {to}x{} <- {from}x{stride}", dst.stride)),
        );
    }
    forms
}

/// Its shared function with its type code, and each of its fields. The simulator checks its lengths.
fn of_message(generation: Generation, message: Message, lengths: Lengths) -> Vec<String> {
    let bits = message.pack_with(generation, lengths).unwrap();
    let text = format!("{message:?}");
    let (kind, fields) = text.trim_end_matches(" }").split_once(" { ").unwrap_or((&text, ""));
    let type_bits = match message {
        Message::Sample { .. } => 0x1f << 12,
        Message::Scratch { .. } => 0x3 << 17,
        _ => 0x1f << 14,
    };
    let (function, code) = (bits.function as u8, bits.descriptor & type_bits);
    let header = bits.descriptor >> 19 & 1;
    let route = format!("function {function:#x}, type {code:#x}, header {header}");
    let aspects = fields.split(", ").filter(|field| !field.is_empty()).chain([&route[..]]);
    aspects.map(|aspect| format!("message {kind} {aspect}")).collect()
}

/// Without the indices and offsets that differ from kernel to kernel.
fn anonymous(mut message: Message) -> Message {
    match &mut message {
        Message::Untyped { space: Space::Surface(index @ ..240), .. }
        | Message::Atomic { space: Space::Surface(index @ ..240), .. }
        | Message::ByteScattered { space: Space::Surface(index @ ..240), .. }
        | Message::Block { space: Space::Surface(index @ ..240), .. }
        | Message::Typed { surface: index, .. } => *index = 0,
        Message::Sample { surface, sampler, .. } => (*surface, *sampler) = (0, 0),
        Message::Scratch { offset, .. } => *offset = 0,
        _ => {}
    }
    message
}

fn of_other_drivers(chip: Chip) -> BTreeSet<String> {
    let witness = Witness::new();
    for api in ["gl", "vulkan"] {
        // It passes over the shaders that the driver has no features for.
        let mut run = witness.command(chip, &[]);
        run.arg(built("mesa_run"))
            .arg(api)
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .output()
            .unwrap();
    }
    if chip.generation() >= Generation::Gen8 {
        let mut run = witness.command(chip, &["--icd", intel::ICD]);
        let has_doubles = chip.facts().has_fp64;
        let cases = INTELS_CASES.iter().filter(|case| has_doubles || !case.contains("double"));
        run.arg(built("utest_run")).args(cases).succeeds();
    }
    witness.forms(chip)
}

#[track_caller]
pub fn assert_vouched_for(chip: Chip, ours: &Witness) {
    let (ours, theirs) = (ours.forms(chip), of_other_drivers(chip));
    let mut unseen: BTreeSet<_> = ours.difference(&theirs).collect();
    println!("{chip}: {} forms, of which {} are only ours", ours.len(), unseen.len());
    let mut idle = Vec::new();
    for entry in include_str!("forms.txt").split("\n\n").skip(1) {
        let (source, lines): (Vec<_>, Vec<_>) =
            entry.lines().partition(|line| line.starts_with("# "));
        assert!(!source.is_empty(), "this has no source: {entry}");
        for (chips, pattern) in lines.iter().map(|line| line.split_once(": ").unwrap()) {
            if chips.split(' ').any(|name| name == chip.to_string()) {
                let (matcher, before) = (Pattern::new(pattern).unwrap(), unseen.len());
                unseen.retain(|form| !matcher.matches(form));
                idle.extend((unseen.len() == before).then_some(pattern));
            }
        }
    }
    assert!(
        unseen.is_empty() && idle.is_empty(),
        "on {chip}, no source for {unseen:#?}\nand no need of {idle:#?}"
    );
}
