//! Types.

use std::fmt::{self, Display};
use std::rc::Rc;

use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::{Entity, Id, Problem, Result, Translator, unsupported};
use crate::frontend::intermediate::assembly::{self, list};
use crate::frontend::intermediate::image::Image;
use crate::frontend::intermediate::symbols;
use crate::frontend::lower::{CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE};

/// The most scalars in any type, and in a value that is loaded, stored or computed whole.
const MOST_SCALARS: u64 = 1 << 40;
const MOST_SCALARS_IN_REGISTERS: u64 = 1 << 12;

pub enum Kind {
    Void,
    /// Of this many bits. A boolean has one.
    Integer(u32),
    Float(u32),
    Vector(Ty, u32),
    Array(Ty, u64),
    Struct {
        members: Vec<Ty>,
        is_packed: bool,
    },
    /// The pointee may be defined later.
    Pointer {
        space: u32,
        pointee: Id,
    },
    Image(Image),
    Sampler,
    Event,
    DeviceEvent,
    Reservation,
    Queue,
    Pipe(AccessQualifier),
    /// The result, and then the parameters.
    Function(Vec<Ty>),
}

/// It displays as LLVM spells it.
#[derive(Clone)]
pub struct Ty(Rc<Type>);

struct Type {
    kind: Kind,
    text: String,
    scalars: u64,
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        let text = match &kind {
            Kind::Void | Kind::Function(_) => "void".into(),
            Kind::Integer(bits) => format!("i{bits}"),
            Kind::Float(16) => "half".into(),
            Kind::Float(32) => "float".into(),
            Kind::Float(_) => "double".into(),
            Kind::Vector(element, count) => format!("<{count} x {element}>"),
            Kind::Array(element, count) => format!("[{count} x {element}]"),
            Kind::Struct { members, is_packed: false } => format!("{{{}}}", list(members)),
            Kind::Struct { members, is_packed: true } => format!("<{{{}}}>", list(members)),
            Kind::Pointer { space, .. } => format!("ptr addrspace({space})"),
            Kind::Image(image) => image.llvm_type(),
            Kind::Sampler => assembly::SAMPLER.into(),
            Kind::Event => assembly::EVENT.into(),
            Kind::DeviceEvent => r#"target("spirv.DeviceEvent")"#.into(),
            Kind::Reservation => r#"target("spirv.ReserveId")"#.into(),
            Kind::Queue => r#"target("spirv.Queue")"#.into(),
            Kind::Pipe(access) => format!(r#"target("spirv.Pipe", {})"#, *access as u32),
        };
        let scalars = match &kind {
            Kind::Vector(_, count) => u64::from(*count),
            Kind::Array(element, count) => element.0.scalars.saturating_mul(*count),
            Kind::Struct { members, .. } => members.iter().map(|member| member.0.scalars).sum(),
            _ => 1,
        };
        Self(Rc::new(Type { kind, text, scalars: scalars.max(1) }))
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

pub fn integer(bits: u32) -> Ty {
    Kind::Integer(bits).into()
}

/// To nothing in particular.
pub fn pointer(space: u32) -> Ty {
    Kind::Pointer { space, pointee: 0 }.into()
}

impl Ty {
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn text_bytes(&self) -> usize {
        self.0.text.len()
    }

    pub fn fit_for_registers(&self) -> Result<&Self> {
        if self.0.scalars > MOST_SCALARS_IN_REGISTERS { Err(Problem::TooLarge) } else { Ok(self) }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(&self) -> &Self {
        if let Kind::Vector(element, _) = self.kind() { element } else { self }
    }

    pub fn lanes(&self) -> u32 {
        if let &Kind::Vector(_, count) = self.kind() { count } else { 1 }
    }

    pub fn times(&self, lanes: u32) -> Self {
        if lanes == 1 { self.clone() } else { Kind::Vector(self.clone(), lanes).into() }
    }

    /// As many integers of that size as this has lanes.
    pub fn as_integers(&self, bits: u32) -> Self {
        integer(bits).times(self.lanes())
    }

    /// The size of each lane.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar().kind() {
            &(Kind::Integer(bits) | Kind::Float(bits)) => Ok(bits),
            _ => Err(Problem::Expected("a number")),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind(), Kind::Float(_))
    }

    pub fn space(&self) -> Result<u32> {
        if let &Kind::Pointer { space, .. } = self.kind() {
            Ok(space)
        } else {
            Err(Problem::Expected("a pointer"))
        }
    }

    /// `index` may be unknown, except for a structure.
    pub fn member(&self, index: Option<u64>) -> Result<Self> {
        let member = match self.kind() {
            Kind::Vector(element, _) | Kind::Array(element, _) => Some(element),
            Kind::Struct { members, .. } => index.and_then(|index| members.get(index as usize)),
            _ => None,
        };
        member.cloned().ok_or(Problem::Expected("a composite with that member"))
    }

    /// What follows the names of functions such as `vload`.
    pub fn width_suffix(&self) -> String {
        if self.lanes() == 1 { String::new() } else { self.lanes().to_string() }
    }

    /// The name in OpenCL C, and the code in a symbol. SPIR-V's integers have no sign of their own.
    pub fn spelling(&self, sign: Sign) -> (String, String) {
        let (name, code) = match (self.kind(), sign) {
            (Kind::Integer(bits @ 8..), _) => {
                let row = [("char", "ch"), ("short", "st"), ("int", "ij"), ("long", "lm")];
                let ((name, codes), sign) = (row[bits.ilog2() as usize - 3], sign as usize);
                return (["", "u"][sign].to_owned() + name, codes[sign..=sign].into());
            }
            (Kind::Vector(element, count), _) => {
                let (name, code) = element.spelling(sign);
                return (format!("{name}{count}"), format!("Dv{count}_{code}"));
            }
            (Kind::Image(image), _) => return (format!("{}_t", image.name), image.code()),
            (Kind::Integer(_), _) => ("bool", "b"),
            (Kind::Float(16), _) => ("half", "Dh"),
            (Kind::Float(32), _) => ("float", "f"),
            (Kind::Float(_), _) => ("double", "d"),
            (Kind::Sampler, _) => ("sampler_t", symbols::SAMPLER),
            (Kind::Event, _) => ("event_t", symbols::EVENT),
            (Kind::DeviceEvent, _) => ("clk_event_t", "12ocl_clkevent"),
            (Kind::Reservation, _) => ("reserve_id_t", "13ocl_reserveid"),
            (Kind::Queue, _) => ("queue_t", "9ocl_queue"),
            (Kind::Struct { .. }, _) => ("struct", "v"),
            _ => ("void", "v"),
        };
        (name.into(), code.into())
    }
}

impl Translator<'_> {
    /// The address space of a storage class. Each function has a private copy of an input.
    pub(super) fn space(&mut self) -> Result<u32> {
        match self.enumerant(StorageClass::from_u32)? {
            StorageClass::Function | StorageClass::Input => Ok(PRIVATE),
            StorageClass::CrossWorkgroup => Ok(GLOBAL),
            StorageClass::UniformConstant => Ok(CONSTANT),
            StorageClass::Workgroup => Ok(LOCAL),
            StorageClass::Generic => Ok(GENERIC),
            class => unsupported(format!("the storage class {class:?}")),
        }
    }

    pub(super) fn declare_type(&mut self, op: Op) -> Result<()> {
        let id = self.word()?;
        let kind = match op {
            Op::TypeVoid => Kind::Void,
            Op::TypeBool => Kind::Integer(1),
            Op::TypeInt | Op::TypeFloat => match self.word()? {
                bits @ (8 | 16 | 32 | 64) if op == Op::TypeInt => Kind::Integer(bits),
                bits @ (16 | 32 | 64) => Kind::Float(bits),
                bits => return unsupported(format!("numbers of {bits} bits")),
            },
            Op::TypeVector => match (self.ty()?, self.word()?) {
                (element, _) if element.lanes() > 1 || element.bits().is_err() => {
                    return Err(Problem::Expected("a scalar"));
                }
                (element, count @ (2 | 3 | 4 | 8 | 16)) => Kind::Vector(element, count),
                (_, count) => return unsupported(format!("vectors of {count} elements")),
            },
            Op::TypeArray => Kind::Array(self.ty()?, self.constant()?),
            Op::TypeOpaque => Kind::Struct { members: Vec::new(), is_packed: false },
            Op::TypeStruct => Kind::Struct {
                members: self.remaining(Self::ty)?,
                is_packed: self.annotations.find(id, Decoration::CPacked).is_some(),
            },
            Op::TypeForwardPointer => Kind::Pointer { space: self.space()?, pointee: 0 },
            Op::TypePointer => Kind::Pointer { space: self.space()?, pointee: self.word()? },
            Op::TypeFunction => Kind::Function(self.remaining(Self::ty)?),
            Op::TypeImage => Kind::Image(self.image_type()?),
            Op::TypeSampledImage => {
                Kind::Struct { members: vec![self.ty()?, Kind::Sampler.into()], is_packed: false }
            }
            Op::TypeSampler => Kind::Sampler,
            Op::TypeEvent => Kind::Event,
            Op::TypeDeviceEvent => Kind::DeviceEvent,
            Op::TypeReserveId => Kind::Reservation,
            Op::TypeQueue => Kind::Queue,
            Op::TypePipe => Kind::Pipe(self.enumerant(AccessQualifier::from_u32)?),
            _ => return unsupported("it"),
        };
        let ty = Ty::from(kind);
        if ty.0.scalars > MOST_SCALARS {
            return Err(Problem::TooLarge);
        }
        if let Some(Entity::Type(earlier)) = self.entities.get(&id)
            && matches!(earlier.kind(), Kind::Pointer { pointee: 0, .. })
        {
            self.entities.remove(&id);
        }
        self.define(id, Entity::Type(ty))
    }

    fn image_type(&mut self) -> Result<Image> {
        let (_, dimensions) = (self.ty()?, self.enumerant(Dim::from_u32)?);
        let [depth, arrayed, multisampled, _sampled, _format, ref access @ ..] = *self.words else {
            return Err(Problem::Truncated);
        };
        let wanted = (dimensions, depth == 1, arrayed == 1, 0);
        let found =
            AccessQualifier::from_u32(access.first().copied().unwrap_or(0)).and_then(|access| {
                Image::all(access)
                    .find(|it| (it.dimensions, it.is_depth, it.is_array, multisampled) == wanted)
            });
        found.map_or_else(|| unsupported("this type of image"), Ok)
    }
}
