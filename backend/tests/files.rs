//! Runs each file in `tests/ir`. Its comments say what to do with its last function:
//!
//! - `; pass: NAME` names a pass to apply;
//! - `; expect: TEXT` and `; forbid: TEXT` look in the printed result;
//! - `; count: N TEXT` demands that it is there that often;
//! - `; run: ARGUMENTS == RESULTS` is interpreted before and after the passes.

use std::path::Path;

use cruller_backend::ir::interpret::Environment;
use cruller_backend::ir::{Function, Module, Value};
use cruller_backend::passes::{self, divergence::Divergence};
use cruller_gen::chip::Chip;
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir"))? {
        let entry = entry?;
        let text = std::fs::read_to_string(entry.path())?;
        trials.push(Trial::test(entry.file_name().to_string_lossy(), move || check(&text)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(text: &str) -> Result<(), Failed> {
    let directives = |name: &'static str| {
        text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(name))
    };
    let module: Module = text.parse()?;
    let before = module.functions.last().ok_or("no function")?;
    before.verify()?;
    let mut after = before.clone();
    let mut printed = String::new();
    for pass in directives("pass: ") {
        printed += &apply(pass, &mut after, &module)?;
        after.verify()?;
    }
    printed += &after.to_string();
    for (directive, wanted) in [("expect: ", true), ("forbid: ", false)] {
        if let Some(pattern) =
            directives(directive).find(|pattern| printed.contains(pattern) != wanted)
        {
            return Err(format!("{directive}{pattern}\n{printed}").into());
        }
    }
    for directive in directives("count: ") {
        let (count, pattern) = directive.split_once(' ').ok_or("a count needs a text")?;
        if printed.matches(pattern).count() != count.parse()? {
            return Err(format!("count: {directive}\n{printed}").into());
        }
    }
    let reparsed: Module = after.to_string().parse()?;
    for run in directives("run: ") {
        let (args, expected) = run.split_once("==").ok_or("a run needs ==")?;
        for function in [before, &after, &reparsed.functions[0]] {
            let found = Environment::default().run(&module, function, &numbers(args)?)?;
            if found != numbers(expected)? {
                return Err(format!("{run} gives {found:?} in\n{function}").into());
            }
        }
    }
    Ok(())
}

/// Gives what an analysis found, as text.
fn apply(pass: &str, function: &mut Function, module: &Module) -> Result<String, Failed> {
    match pass {
        "clean" => passes::clean(function),
        "inline" => passes::inline_calls(function, module)?,
        "layout" => passes::lay_out(function),
        "legalize" => passes::legalize(function, Chip::Skl, 16),
        "divergence" => return Ok(describe_divergence(function)),
        _ => return Err(format!("no pass is called {pass}").into()),
    }
    Ok(String::new())
}

fn describe_divergence(function: &mut Function) -> String {
    let divergence = Divergence::analyze(function);
    let vars = function.blocks.iter().flat_map(|block| block.definitions());
    let varying: Vec<String> =
        vars.filter(|&var| divergence.is_varying(var.into())).map(|var| var.to_string()).collect();
    let waits = function
        .block_ids()
        .zip(&divergence.blocks)
        .filter_map(|(id, flow)| Some(format!("{id} from {}", flow.awaited_from?)));
    format!("varying [{}]\nawaited [{}]\n", varying.join(" "), waits.collect::<Vec<_>>().join(", "))
}

fn numbers(text: &str) -> Result<Vec<u64>, Failed> {
    text.split_whitespace()
        .map(|word| word.parse::<Value>()?.as_const().ok_or_else(|| "not a number".into()))
        .collect()
}
