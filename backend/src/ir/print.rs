//! The IR as text, which `parse` reads back. A kernel's signature, its denormal mode and the
//! module's data are left out.

use std::fmt::{self, Display, Formatter};

use super::{BlockId, Edge, Exit, Function, Inst, Module, Op, Type, Value, Var};

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn declarations(vars: &[Var]) -> String {
    list(vars.iter().map(|var| format!("{var}:{}", var.ty)))
}

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "%{}", self.id)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Var(var) => var.fmt(f),
            Self::Undefined(ty) => write!(f, "undefined:{ty}"),
            Self::Const(Type::F32, bits) if f32::from_bits(bits as u32).is_finite() => {
                write!(f, "{:?}:f32", f32::from_bits(bits as u32))
            }
            Self::Const(Type::F64, bits) if f64::from_bits(bits).is_finite() => {
                write!(f, "{:?}:f64", f64::from_bits(bits))
            }
            Self::Const(ty, bits @ 0..=9999) => write!(f, "{bits}:{ty}"),
            Self::Const(ty, bits) => write!(f, "{bits:#x}:{ty}"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&ron::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if !self.results.is_empty() {
            write!(f, "{} = ", declarations(&self.results))?;
        }
        f.write_str(format!("{} {}", self.op, list(&self.args)).trim_end())
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}({})", self.target, list(&self.args))
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Jump(edge) => write!(f, "jump {edge}"),
            Self::Branch(condition, edges) => write!(f, "branch {condition}, {}", list(edges)),
            Self::Return(values) => f.write_str(format!("return {}", list(values)).trim_end()),
            Self::Unreachable => f.write_str("unreachable"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kernel {
            Some(info) => writeln!(
                f,
                "kernel {} local {} private {}",
                self.name, info.local_bytes, info.private_bytes
            )?,
            None => writeln!(f, "function {}", self.name)?,
        }
        for id in self.block_ids() {
            writeln!(f, "{id}({}):", declarations(&self[id].params))?;
            self[id].insts.iter().try_for_each(|inst| writeln!(f, "    {inst}"))?;
            writeln!(f, "    {}", self[id].exit)?;
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.functions.iter().try_for_each(|function| writeln!(f, "{function}"))
    }
}
