//! Taking vectors, arrays and structures apart, and putting them together.

use spirv::Op;

use super::emit::int;
use super::{Kind, Problem, Result, Translator, Ty, Value};

/// The most indices that SPIR-V allows in one instruction.
const MOST_INDICES: usize = 255;

impl Translator<'_> {
    pub(super) fn composite(&mut self, op: Op, ty: &Ty) -> Result<Option<Value>> {
        Ok(Some(match op {
            Op::Undef => Value::undefined(ty),
            Op::CopyObject => self.value()?,
            Op::CopyLogical => self.value().and_then(|value| self.copy_as(&value, ty))?,
            Op::CompositeConstruct => match self.remaining(Self::value)? {
                parts if parts.is_empty() || ty.lanes() == 1 => self.aggregate(ty, &parts),
                parts => {
                    let lanes: Vec<_> = parts.iter().flat_map(|part| self.lanes(part)).collect();
                    self.vector(&lanes)
                }
            },
            Op::CompositeExtract => {
                let whole = self.value()?;
                self.words.iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert if self.words.len() > MOST_INDICES + 2 => {
                return Err(Problem::TooLarge);
            }
            Op::CompositeInsert => {
                let [part, whole] = self.values()?;
                self.replace(&whole, self.words, part)?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.values()?;
                // An index out of range gives any value, which is less than LLVM's poison.
                let lane = self.emit(ty, format_args!("extractelement {vector}, {index}"));
                self.emit(ty, format_args!("freeze {lane}"))
            }
            Op::VectorInsertDynamic => {
                let [vector, lane, index] = self.values()?;
                self.emit(ty, format_args!("insertelement {vector}, {lane}, {index}"))
            }
            Op::VectorShuffle => {
                let (lanes, undefined) = (
                    self.values::<2>()?.map(|it| self.lanes(&it)).concat(),
                    Value::undefined(ty.scalar()),
                );
                let choose = |&index: &u32| match index {
                    u32::MAX => Ok(undefined.clone()),
                    _ => lanes.get(index as usize).cloned().ok_or(Problem::Expected("a component")),
                };
                let chosen = self.words.get(..ty.lanes() as usize).ok_or(Problem::Truncated)?;
                self.vector(&chosen.iter().map(choose).collect::<Result<Vec<_>>>()?)
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(Some(index.into()))?;
        Ok(match whole.ty.kind() {
            Kind::Vector(..) => {
                self.emit(&ty, format_args!("extractelement {whole}, {}", int(index)))
            }
            _ => self.emit(&ty, format_args!("extractvalue {whole}, {index}")),
        })
    }

    fn insert(&mut self, whole: &Value, index: u32, part: &Value) -> Value {
        match whole.ty.kind() {
            Kind::Vector(..) => {
                self.emit(&whole.ty, format_args!("insertelement {whole}, {part}, {}", int(index)))
            }
            _ => self.emit(&whole.ty, format_args!("insertvalue {whole}, {part}, {index}")),
        }
    }

    pub(super) fn replace(&mut self, whole: &Value, path: &[u32], part: Value) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(part) };
        let member = self.extract(whole, index)?;
        let member = self.replace(&member, rest, part)?;
        Ok(self.insert(whole, index, &member))
    }

    pub(super) fn aggregate(&mut self, ty: &Ty, members: &[Value]) -> Value {
        (0..)
            .zip(members)
            .fold(Value::undefined(ty), |whole, (index, part)| self.insert(&whole, index, part))
    }

    /// The same members, in a type that may be laid out differently.
    fn copy_as(&mut self, value: &Value, ty: &Ty) -> Result<Value> {
        let count = match ty.kind() {
            Kind::Struct { members, .. } if value.ty != *ty => members.len() as u32,
            &Kind::Array(_, count) if value.ty != *ty => count as u32,
            _ => return Ok(value.clone()),
        };
        let copy = |index| {
            let member = self.extract(value, index)?;
            self.copy_as(&member, &ty.member(Some(index.into()))?)
        };
        let members = (0..count).map(copy).collect::<Result<Vec<_>>>()?;
        Ok(self.aggregate(ty, &members))
    }

    /// A scalar is its own only lane.
    pub(super) fn lanes(&mut self, value: &Value) -> Vec<Value> {
        let Kind::Vector(element, count) = value.ty.kind() else { return vec![value.clone()] };
        (0..*count)
            .map(|lane| self.emit(element, format_args!("extractelement {value}, {}", int(lane))))
            .collect()
    }

    pub(super) fn vector(&mut self, lanes: &[Value]) -> Value {
        match lanes {
            [only] => only.clone(),
            _ => self.aggregate(&lanes[0].ty.times(lanes.len() as u32), lanes),
        }
    }

    /// Drops lanes, or repeats them.
    pub(super) fn with_lanes(&mut self, value: &Value, count: u32) -> Value {
        if value.ty.lanes() == count {
            return value.clone();
        }
        let lanes: Vec<_> = self.lanes(value).into_iter().cycle().take(count as usize).collect();
        self.vector(&lanes)
    }
}
