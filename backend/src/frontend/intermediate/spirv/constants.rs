//! Constants. The driver has already made each specialisation the default of its constant.

use std::mem;

use spirv::Op;

use super::{Entity, Kind, Problem, Result, Translator, Ty, Value, unsupported};
use crate::frontend::intermediate::assembly::list;
use crate::frontend::llvm::{Block, Module};

/// The `CLK_` bits of the two filters. An addressing mode's are twice its number.
const FILTERS: [u32; 2] = [0x10, 0x20];

impl Translator<'_> {
    pub(super) fn declare_constant(&mut self, op: Op) -> Result<()> {
        if !op.is_constant() && op != Op::Undef {
            return Err(Problem::Misplaced);
        }
        let ty = self.result_type()?;
        let value = match op {
            Op::Undef => Value::undefined(&ty),
            Op::ConstantNull => Value::zero(&ty),
            Op::ConstantTrue | Op::SpecConstantTrue => Value::new(&ty, true),
            Op::ConstantFalse | Op::SpecConstantFalse => Value::new(&ty, false),
            Op::Constant | Op::SpecConstant => match self.literal(&ty)? {
                bits if ty.is_float() => {
                    Value::new(&ty, format_args!("bitcast (i{} {bits} to {ty})", ty.bits()?))
                }
                bits => Value::new(&ty, bits),
            },
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let (open, close) = match ty.kind() {
                    Kind::Vector(..) => ("<", ">"),
                    Kind::Array(..) => ("[", "]"),
                    Kind::Struct { is_packed: true, .. } => ("<{", "}>"),
                    _ => ("{", "}"),
                };
                Value::new(&ty, format_args!("{open}{}{close}", list(self.remaining(Self::value)?)))
            }
            Op::ConstantSampler => {
                let [addressing @ 0..5, is_normalized @ 0..2, filter @ 0..2] = *self.words else {
                    return Err(Problem::Expected("a sampler's mode"));
                };
                let bits = addressing << 1 | is_normalized | FILTERS[filter as usize];
                return self.define(self.result, Entity::Sampler(bits));
            }
            Op::SpecConstantOp => self.fold(&ty)?,
            _ => return unsupported("it"),
        };
        self.define(self.result, Entity::Value(value))
    }

    /// Translates the operation as any other, and has LLVM work it out in a module of its own.
    fn fold(&mut self, ty: &Ty) -> Result<Value> {
        let op = self.enumerant(Op::from_u32)?;
        let outer = mem::take(&mut self.assembly);
        let value = self.operation(op, ty);
        let mut assembly = mem::replace(&mut self.assembly, outer);
        let (lines, value) = (mem::take(&mut self.body).lines.join("\n"), value?);
        let function = format!("define {ty} @0() {{\n{lines}\nret {value}\n}}");
        for (_, declaration) in self.variables.iter().filter(|(name, _)| function.contains(name)) {
            assembly.add(declaration.clone());
        }
        assembly.add(function);
        let module = self.context.assemble(&assembly.to_string()).ok();
        let text = module.and_then(returned_constant);
        Ok(Value::new(ty, text.ok_or(Problem::Expected("a constant of the right type"))?))
    }
}

fn returned_constant(mut module: Module) -> Option<String> {
    module.verify().and_then(|()| module.run_passes(c"function(instsimplify,dce)")).ok()?;
    let blocks = module.functions().flat_map(|function| function.blocks());
    let [only] = blocks.flat_map(Block::instructions).collect::<Vec<_>>()[..] else { return None };
    let start = format!("ret {} ", only.operands().first()?.ty());
    only.to_string().strip_prefix(&start).map(String::from)
}
