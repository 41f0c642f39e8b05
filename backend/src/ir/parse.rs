//! Reads the text that `print` writes. Names are free, and `;` starts a comment.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::{Block, BlockId, Edge, Exit, Function, Inst, KernelInfo, Module, Type, Value, Var};

#[derive(Debug, thiserror::Error)]
#[error("cannot make sense of `{0}`")]
pub struct ParseError(String);

type Result<T> = std::result::Result<T, ParseError>;

fn understood<T>(text: &str, meaning: Option<T>) -> Result<T> {
    meaning.ok_or_else(|| ParseError(text.to_owned()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',', '(', ')']).filter(|word| !word.is_empty())
}

/// Reads a constant or an undefined value.
impl FromStr for Value {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let literal = |(number, ty): (&str, &str)| {
            let ty: Type = ty.parse().ok()?;
            Some(match number.strip_prefix("0x") {
                _ if number == "undefined" => Self::Undefined(ty),
                Some(digits) => Self::constant(ty, u64::from_str_radix(digits, 16).ok()?),
                None if ty == Type::F32 => number.parse::<f32>().ok()?.into(),
                None if ty == Type::F64 => number.parse::<f64>().ok()?.into(),
                None => Self::constant(ty, number.parse::<i128>().ok()? as u64),
            })
        };
        understood(text, text.split_once(':').and_then(literal))
    }
}

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let code = text.lines().filter_map(|line| line.split(';').next()).map(str::trim);
        let lines: Vec<&str> = code.filter(|line| !line.is_empty()).collect();
        let continues =
            |_: &&str, line: &&str| !matches!(words(line).next(), Some("function" | "kernel"));
        let functions =
            lines.chunk_by(continues).map(|lines| parse_function(lines[0], &lines[1..]));
        Ok(Self { functions: functions.collect::<Result<_>>()?, ..Self::default() })
    }
}

fn parse_heading(heading: &str) -> Option<Function> {
    match words(heading).collect::<Vec<_>>()[..] {
        ["function", name] => Some(Function::new(name)),
        ["kernel", name, "local", local, "private", private] => {
            let (local_bytes, private_bytes) = (local.parse().ok()?, private.parse().ok()?);
            let mut info = KernelInfo { local_bytes, private_bytes, ..KernelInfo::default() };
            info.signature.name = name.to_owned();
            Some(Function { kernel: Some(info), ..Function::new(name) })
        }
        _ => None,
    }
}

fn parse_function(heading: &str, lines: &[&str]) -> Result<Function> {
    let mut function = understood(heading, parse_heading(heading))?;
    let names = Names::declare(&mut function, lines)?;
    function.blocks.clear();
    for &line in lines {
        if let Some(label) = line.strip_suffix(':') {
            let params = words(label).skip(1).map(|word| names.var(word)).collect::<Result<_>>()?;
            function.blocks.push(Block { params, ..Block::default() });
            continue;
        }
        let block = understood(line, function.blocks.last_mut())?;
        match names.exit(line)? {
            Some(exit) => block.exit = exit,
            None => block.insts.push(names.inst(line)?),
        }
    }
    understood(heading, (!function.blocks.is_empty()).then_some(function))
}

#[derive(Default)]
struct Names<'a> {
    vars: FxHashMap<&'a str, Var>,
    blocks: FxHashMap<&'a str, BlockId>,
}

impl<'a> Names<'a> {
    /// Finds every label and declaration, since a use may come first.
    fn declare(function: &mut Function, lines: &[&'a str]) -> Result<Self> {
        let mut names = Self::default();
        for line in lines {
            if line.ends_with(':') {
                let label = understood(line, words(line).next())?;
                let earlier = names.blocks.insert(label, BlockId(names.blocks.len()));
                understood(line, earlier.is_none().then_some(()))?;
            }
            for (name, ty) in words(line)
                .filter(|word| word.starts_with('%'))
                .filter_map(|word| word.split_once(':'))
            {
                let var = function.new_var(understood(ty, ty.parse().ok())?);
                understood(line, names.vars.insert(name, var).is_none().then_some(()))?;
            }
        }
        Ok(names)
    }

    fn var(&self, word: &str) -> Result<Var> {
        let name = word.split_once(':').map_or(word, |(name, _)| name);
        understood(word, self.vars.get(name).copied())
    }

    fn value(&self, word: &str) -> Result<Value> {
        if word.starts_with('%') { self.var(word).map(Value::Var) } else { word.parse() }
    }

    fn inst(&self, line: &str) -> Result<Inst> {
        let (results, rest) = line.split_once(" = ").unwrap_or(("", line));
        let (op, args) = rest.split_once(' ').unwrap_or((rest, ""));
        Ok(Inst {
            op: understood(op, ron::from_str(op).ok())?,
            args: words(args).map(|word| self.value(word)).collect::<Result<_>>()?,
            results: words(results).map(|word| self.var(word)).collect::<Result<_>>()?,
        })
    }

    fn exit(&self, line: &str) -> Result<Option<Exit>> {
        let mut words = words(line);
        let Some(kind @ ("jump" | "branch" | "return" | "unreachable")) = words.next() else {
            return Ok(None);
        };
        let (mut operands, mut edges) = (Vec::new(), Vec::<Edge>::new());
        for word in words {
            match self.blocks.get(word) {
                Some(&target) => edges.push(Edge::to(target)),
                None => edges
                    .last_mut()
                    .map_or(&mut operands, |edge| &mut edge.args)
                    .push(self.value(word)?),
            }
        }
        Ok(Some(match (kind, &operands[..], &edges[..]) {
            ("jump", [], [edge]) => Exit::Jump(edge.clone()),
            ("branch", [condition], [a, b]) => Exit::Branch(*condition, [a.clone(), b.clone()]),
            ("return", _, []) => Exit::Return(operands),
            ("unreachable", [], []) => Exit::Unreachable,
            _ => return Err(ParseError(line.to_owned())),
        }))
    }
}
