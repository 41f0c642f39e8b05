//! Makes a module of a few instructions. Each *row* of them computes one `uint`, `$r`.
//!
//! Instructions end in a semicolon, and are moved to the section where they belong. An id that
//! starts with `$` is the row's own, and one such as `%u32_7` or `%f32_2_5` is that constant, 7 or 2.5. `%a` and
//! `%b` are the work-item's inputs, `%x` and `%y` those as floats, and `%i` its id.

use std::collections::{BTreeMap, BTreeSet};

use crate::cases::prelude::*;

const FRAME: &str = include_str!("../../../kernels/intermediate/frame.spvasm");

pub const ITEMS: usize = 64;
pub const GROUP: usize = 32;

/// A row, and what it makes of the two inputs.
pub type Row = (&'static str, fn(i32, i32) -> i32);

/// They are small enough to be exact as floats, and the second is never zero.
pub fn inputs() -> Vec<[i32; 2]> {
    let pairs =
        random_in(1, ITEMS, -70_000..70_000).into_iter().zip(random_in(2, ITEMS, -150..150));
    pairs.map(|(a, b)| [a, 2 * b + 1]).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Frame<'a> {
    /// Of SPIR-V 1.
    pub minor_version: u32,
    /// The types of the kernel's further parameters, `%p0` and on.
    pub parameters: &'a [&'a str],
    /// What comes before the rows.
    pub common: &'a str,
    /// These are not moved.
    pub functions: &'a str,
}

fn section(instruction: &str) -> &'static str {
    match instruction.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or_default() {
        "OpCapability" => "capabilities",
        "OpExtension" => "extensions",
        "OpSource" | "OpExecutionMode" | "OpExecutionModeId" => "modes",
        "OpDecorate" => "decorations",
        "OpVariable" if instruction.contains(" Function") => "variables",
        op if ["OpType", "OpConstant", "OpSpec", "OpVariable"]
            .iter()
            .any(|it| op.starts_with(it)) =>
        {
            "declarations"
        }
        _ => "body",
    }
}

impl Frame<'_> {
    pub fn text(self, rows: &[&str]) -> String {
        let rows = rows.iter().enumerate().map(|(index, row)| {
            let start = index * ITEMS;
            let store = format!(
                "$at = OpIAdd %u32 %i %u32_{start}; $to = OpPtrAccessChain %global_u32 %out $at"
            );
            format!(";{row}; {store}; OpStore $to $r").replace('$', &format!("%row{index}_"))
        });
        let all = self.common.to_owned() + &rows.collect::<String>();
        let mut sections = BTreeMap::<_, Vec<String>>::new();
        for instruction in all.split(';') {
            sections.entry(section(instruction)).or_default().push(instruction.into());
        }
        let words = all.split([' ', ';', '\n']).chain(self.functions.split([' ', ';', '\n']));
        let numbers = BTreeSet::from_iter(words).into_iter().filter_map(|id| {
            let (ty, number) =
                id.split_once('_').filter(|(ty, _)| ty.starts_with("%u") || *ty == "%f32")?;
            Some(format!("{id} = OpConstant {ty} {}", number.replace('_', ".")))
        });
        let inputs =
            all.split(';').filter(|it| it.contains("OpVariable") && it.ends_with(" Input"));
        let interface = inputs.filter_map(|variable| variable.split_whitespace().next());
        let parameters = self.parameters.iter().enumerate();
        let parameters =
            parameters.map(|(index, ty)| format!("%p{index} = OpFunctionParameter {ty}"));
        sections.extend([
            ("interface", interface.map(String::from).collect()),
            ("numbers", numbers.collect()),
            ("types", vec![self.parameters.join(" ")]),
            ("parameters", parameters.collect()),
            ("functions", self.functions.split(';').map(String::from).collect()),
        ]);
        let fill = |(index, part): (usize, &str)| match index % 2 {
            0 => part.into(),
            _ => sections.get(part).map(|lines| lines.join("\n")).unwrap_or_default(),
        };
        FRAME.split(['{', '}']).enumerate().map(fill).collect()
    }

    pub fn module(self, rows: &[&str]) -> Outcome<Vec<u8>> {
        assemble_spirv(self.minor_version, &self.text(rows))
    }

    pub fn build(self, gpu: &Gpu, rows: &[&str]) -> Outcome<Program> {
        let program = Program::from_il(gpu, &self.module(rows)?)?;
        program.build("").map(|()| program)
    }

    /// Checks each row's result for each work-item, given its id.
    pub fn check_items(
        self,
        gpu: &Gpu,
        arguments: &[&dyn Argument],
        rows: &[(&str, &dyn Fn(usize) -> i32)],
    ) -> Outcome {
        let program = self.build(gpu, &Vec::from_iter(rows.iter().map(|row| row.0)))?;
        let results = run(gpu, &program, rows.len(), arguments)?;
        rows.iter()
            .zip(results.chunks(ITEMS))
            .try_for_each(|((text, want), got)| check::each(text, got, want))
    }

    pub fn check(self, gpu: &Gpu, rows: &[Row]) -> Outcome {
        let inputs = &inputs();
        let wanted = Vec::from_iter(
            rows.iter().map(|(_, want)| move |i: usize| want(inputs[i][0], inputs[i][1])),
        );
        let rows = rows.iter().zip(&wanted).map(|(row, want)| (row.0, want as &dyn Fn(_) -> _));
        self.check_items(gpu, &[], &Vec::from_iter(rows))
    }
}

pub fn assemble_spirv(minor_version: u32, text: &str) -> Outcome<Vec<u8>> {
    assemble(&["spirv-as", "--target-env", &format!("spv1.{minor_version}"), "-o", "-", "-"], text)
}

/// Each row's results, one row after another.
pub fn run(
    gpu: &Gpu,
    program: &Program,
    rows: usize,
    arguments: &[&dyn Argument],
) -> Outcome<Vec<i32>> {
    let (results, inputs) = (gpu.output(rows * ITEMS)?, gpu.input(&inputs())?);
    let arguments = [&[&results as &dyn Argument, &inputs], arguments].concat();
    gpu.run(&program.kernel("k")?, Range::from(ITEMS).local([GROUP]), &arguments)?;
    gpu.read(&results)
}
