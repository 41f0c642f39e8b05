//! Reading the operands of the current instruction, from left to right.

use std::fmt::Debug;
use std::rc::Rc;

use spirv::Scope;

use super::functions::Function;
use super::{
    Entity, Id, Kind, MOST_TEXT_BYTES, Problem, Result, Translator, Ty, Value, unsupported,
};

/// The string at the start of `words`, and the words after it.
pub fn split_string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(bytes.len() / 4 + 1..).ok_or(Problem::Truncated)?;
    Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
}

impl Translator<'_> {
    pub(super) fn word(&mut self) -> Result<u32> {
        self.words.split_off_first().copied().ok_or(Problem::Truncated)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let string;
        (string, self.words) = split_string(self.words)?;
        Ok(string)
    }

    /// A number that is as wide as `ty`.
    pub(super) fn literal(&mut self, ty: &Ty) -> Result<u64> {
        let (bits, low) = (ty.bits()?, u64::from(self.word()?));
        Ok(if bits == 64 { u64::from(self.word()?) << 32 | low } else { low & ((1 << bits) - 1) })
    }

    pub(super) fn enumerant<T: Debug>(&mut self, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let (word, kind) = (self.word()?, std::any::type_name::<T>().rsplit(':').next());
        from_word(word)
            .map_or_else(|| unsupported(format!("{} {word}", kind.unwrap_or_default())), Ok)
    }

    /// Reads all the operands that are left, each in the same way.
    pub(super) fn remaining<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| (!self.words.is_empty()).then(|| read(self))).collect()
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.text_bytes += bytes;
        if self.text_bytes > MOST_TEXT_BYTES { Err(Problem::TooLarge) } else { Ok(()) }
    }

    pub(super) fn type_with(&mut self, id: Id) -> Result<Ty> {
        let Some(Entity::Type(ty)) = self.entities.get(&id).cloned() else {
            return Err(Problem::Undefined(id, "a type"));
        };
        self.spend(ty.text_bytes()).map(|()| ty)
    }

    pub(super) fn ty(&mut self) -> Result<Ty> {
        self.word().and_then(|id| self.type_with(id))
    }

    /// Reads the result's id too.
    pub(super) fn result_type(&mut self) -> Result<Ty> {
        let ty = self.ty()?;
        self.result = self.word()?;
        Ok(ty)
    }

    pub(super) fn pointee(&mut self, pointer: &Ty) -> Result<Ty> {
        let &Kind::Pointer { pointee, .. } = pointer.kind() else {
            return Err(Problem::Expected("a pointer"));
        };
        self.type_with(pointee)
    }

    pub(super) fn value_with(&mut self, id: Id) -> Result<Value> {
        let is_in_function = self.body.function.is_some();
        let value = match self.entities.get(&id).cloned() {
            Some(Entity::Value(value)) => value,
            _ if let Some(copy) = self.body.copies.get(&id) => copy.clone(),
            Some(Entity::Input(ty, which)) if is_in_function => {
                self.copy_in(id, |this| this.input(&ty, which))?
            }
            Some(Entity::Sampler(bits)) if is_in_function => {
                self.copy_in(id, |this| Ok(this.sampler(bits)))?
            }
            Some(Entity::SamplerVariable(sampler)) if is_in_function => {
                self.copy_in(id, |this| {
                    let sampler = this.value_with(sampler)?;
                    Ok(this.spill(&sampler))
                })?
            }
            _ => return Err(Problem::Undefined(id, "a value")),
        };
        if is_in_function {
            value.ty.fit_for_registers()?;
        }
        self.spend(value.ty.text_bytes() + value.text.len()).map(|()| value)
    }

    pub(super) fn value(&mut self) -> Result<Value> {
        self.word().and_then(|id| self.value_with(id))
    }

    pub(super) fn values<const COUNT: usize>(&mut self) -> Result<[Value; COUNT]> {
        let values = (0..COUNT).map(|_| self.value()).collect::<Result<Vec<_>>>()?;
        values.try_into().map_err(|_| Problem::Truncated)
    }

    pub(super) fn constant(&mut self) -> Result<u64> {
        self.value()?.as_integer().ok_or(Problem::Expected("an integer constant"))
    }

    /// The first word of the functions that have this execution scope.
    pub(super) fn scope(&mut self) -> Result<&'static str> {
        match self.constant()? {
            scope if scope == Scope::Workgroup as u64 => Ok("work_group"),
            scope if scope == Scope::Subgroup as u64 => Ok("sub_group"),
            scope => unsupported(format!("the execution scope {scope}")),
        }
    }

    pub(super) fn function(&mut self) -> Result<Rc<Function>> {
        let id = self.word()?;
        let Some(Entity::Function(function)) = self.entities.get(&id).cloned() else {
            return Err(Problem::Undefined(id, "a function"));
        };
        let types = function.parameters.iter().map(|it| it.ty.text_bytes() + it.attributes.len());
        self.spend(function.name.len() + types.sum::<usize>()).map(|()| function)
    }
}
