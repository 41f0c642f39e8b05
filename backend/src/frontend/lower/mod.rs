//! From LLVM's IR to ours. A vector, an aggregate or a very wide integer becomes a list of scalars.

mod arguments;
mod bits;
mod block_copy;
mod control;
mod data;
mod float;
mod half;
mod image;
mod instruction;
mod integer;
mod intrinsic;
mod memory;
mod primitive;
mod printf;
mod shape;
mod signature;
mod sources;
mod spaces;
mod subroutine;

pub use signature::is_block;

use crate::ir::{self, Builder, KernelInfo, Type, Value};
use cruller_gen::chip::Chip;
use cruller_gen::program::{Constant, Surface};
use llvm_sys::LLVMValueKind::*;
use rustc_hash::FxHashMap;

use super::float_modes;
use super::llvm::{self, Layout, Shape};
use data::DataBuilder;
pub use image::SAMPLER_INITIALIZER;
pub use memory::{CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE};
pub use primitive::HANDLE_CAST;
pub use primitive::is_pure as is_pure_primitive;
use subroutine::Subroutine;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this device does not support the type `{0}`")]
    Type(String),
    #[error("this device does not support `{0}`")]
    Operation(String),
    #[error("undefined variable '{0}'")]
    UndefinedVariable(String),
    #[error("the variables in {0} memory take more than 1 GiB")]
    TooLarge(&'static str),
    #[error("the argument '{0}' is too large to pass by value")]
    LargeArgument(String),
    #[error("a sub-group cannot have {0} work-items, but only 8 or 16")]
    SubGroupSize(u32),
    #[error("kernels cannot enqueue others on this GPU")]
    Enqueue,
    #[error("an image or a sampler cannot be traced to an argument or a declaration")]
    Unresolved,
    #[error("the program-scope sampler '{0}' can only be passed directly to a function")]
    SamplerInExpression(String),
}

type Result<T> = std::result::Result<T, Error>;

fn unsupported<T>(value: llvm::Value) -> Result<T> {
    Err(Error::Operation(value.to_string()))
}

/// Whether a function is one that needs no definition.
pub fn is_primitive(name: &str) -> bool {
    name.starts_with("llvm.")
        || name.starts_with(primitive::PREFIX)
        || [SAMPLER_INITIALIZER, printf::NAME].contains(&name)
}

/// Each kernel is followed by copies of its own of the functions that it calls.
pub fn lower(module: &llvm::Module, chip: Chip) -> std::result::Result<ir::Module, super::Error> {
    let (mut data, mut functions) = (DataBuilder::new(module.layout()), Vec::new());
    let kernels: Vec<_> =
        module.functions().filter(|f| f.is_kernel() && !f.is_declaration()).collect();
    for &kernel in &kernels {
        lower_kernel(kernel, chip, &kernels, module.layout(), &mut data, &mut functions)
            .map_err(|error| super::Error::Lowering(kernel.name(), error))?;
    }
    Ok(ir::Module { functions, data: data.finish() })
}

fn lower_kernel<'m>(
    source: llvm::Value<'m>,
    chip: Chip,
    kernels: &[llvm::Value<'m>],
    layout: Layout<'m>,
    data: &mut DataBuilder<'m>,
    functions: &mut Vec<ir::Function>,
) -> Result<()> {
    let position = functions.len();
    let mut kernel = KernelState {
        source,
        info: KernelInfo {
            signature: signature::of(source, layout)?,
            flushes_denormals: float_modes::flushes_denormals(source),
            ..KernelInfo::default()
        },
        values: FxHashMap::default(),
        group_scratch: None,
        subroutines: Vec::new(),
        first_subroutine: position + 1,
    };
    let mut subroutine: Option<Subroutine> = None;
    loop {
        let source = subroutine.map_or(source, |subroutine| subroutine.function);
        let mut lowering = Lowering {
            build: Builder::new(functions.push_mut(ir::Function::new(source.name()))),
            chip,
            kernels,
            layout,
            data,
            kernel: &mut kernel,
            exchange: None,
            blocks: FxHashMap::default(),
            argument_views: FxHashMap::default(),
        };
        match subroutine {
            Some(subroutine) => lowering.enter(subroutine)?,
            None => lowering.arguments(source)?,
        }
        lowering.body(source)?;
        subroutine = kernel.subroutines.get(functions.len() - kernel.first_subroutine).copied();
        if subroutine.is_none() {
            functions[position].kernel = Some(kernel.info);
            return Ok(());
        }
    }
}

/// What a kernel shares with the functions that it calls.
struct KernelState<'m> {
    source: llvm::Value<'m>,
    info: KernelInfo,
    /// The scalars of each argument, instruction and local variable met so far.
    values: FxHashMap<llvm::Value<'m>, Vec<Value>>,
    /// The local memory through which its sub-groups exchange values.
    group_scratch: Option<Value>,
    subroutines: Vec<Subroutine<'m>>,
    /// Where those start in the module.
    first_subroutine: usize,
}

/// The state of one function's translation.
struct Lowering<'a, 'm> {
    build: Builder<'a>,
    chip: Chip,
    /// All of the program's.
    kernels: &'a [llvm::Value<'m>],
    layout: Layout<'m>,
    data: &'a mut DataBuilder<'m>,
    kernel: &'a mut KernelState<'m>,
    /// Where a subroutine leaves its results.
    exchange: Option<memory::Place>,
    blocks: FxHashMap<llvm::Block<'m>, ir::BlockId>,
    /// Pointers into struct arguments that are only read: the argument, and the offset in it.
    argument_views: FxHashMap<llvm::Value<'m>, (u16, u64)>,
}

impl<'m> Lowering<'_, 'm> {
    /// The scalars of a value. A constant is computed anew in the current block.
    fn scalars(&mut self, value: llvm::Value<'m>) -> Result<Vec<Value>> {
        if let Some(known) = self.kernel.values.get(&value) {
            return Ok(known.clone());
        }
        let leaves = shape::leaves(self.layout, value.ty())?;
        if value.is_zero() {
            return Ok(leaves.iter().map(|leaf| Value::Const(leaf.ty, 0)).collect());
        }
        if value.is_undefined() {
            return Ok(leaves.iter().map(|leaf| leaf.undefined()).collect());
        }
        Ok(match value.kind() {
            LLVMConstantIntValueKind => match value.as_integer() {
                Some((_, bits)) => vec![Value::Const(leaves[0].ty, bits)],
                None => bits::wide_constant(value, &leaves),
            },
            LLVMConstantFPValueKind => vec![Value::Const(leaves[0].ty, value.float_bits())],
            LLVMGlobalVariableValueKind => vec![self.variable(value)?],
            // A kernel is enqueued by its position. No other function's address is ever followed.
            LLVMFunctionValueKind => {
                let position = self.kernels.iter().position(|&kernel| kernel == value);
                vec![Value::Const(Type::I64, position.unwrap_or(0) as u64)]
            }
            LLVMConstantExprValueKind => self.instruction(value)?,
            LLVMConstantArrayValueKind
            | LLVMConstantStructValueKind
            | LLVMConstantVectorValueKind
            | LLVMConstantDataArrayValueKind
            | LLVMConstantDataVectorValueKind => {
                let elements = (0..).map_while(|index| value.element(index));
                elements.map(|element| self.scalars(element)).collect::<Result<Vec<_>>>()?.concat()
            }
            _ => return unsupported(value),
        })
    }

    fn scalar(&mut self, value: llvm::Value<'m>) -> Result<Value> {
        match self.scalars(value)?[..] {
            [scalar] => Ok(scalar),
            _ => unsupported(value),
        }
    }

    /// The address of a variable that is not private.
    fn variable(&mut self, variable: llvm::Value<'m>) -> Result<Value> {
        if matches!(variable.ty().shape(), Shape::Pointer(memory::LOCAL)) {
            let offset = data::allocate_variable(
                self.layout,
                &mut self.kernel.info.local_bytes,
                variable,
                "local",
            )?;
            let pointer = ir::Space::Local.pointer(offset);
            self.kernel.values.insert(variable, vec![pointer]);
            return Ok(pointer);
        }
        // Clang keeps a sampler's bits only where it is an argument.
        if matches!(variable.stored_type().shape(), Shape::Sampler) {
            return Err(Error::SamplerInExpression(variable.name()));
        }
        let offset = self.data.place(variable)?;
        let base = self.build.wide_input(|half| Constant::Address(Surface::Data, half));
        Ok(self.offset_pointer(base, offset.into()))
    }

    /// Applies `operation` to each lane of the operands. A scalar among vectors is in every lane.
    fn by_lane(
        &mut self,
        operands: &[llvm::Value<'m>],
        mut operation: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Result<Vec<Value>> {
        let operands =
            operands.iter().map(|&operand| self.scalars(operand)).collect::<Result<Vec<_>>>()?;
        let lanes = 0..operands.iter().map(Vec::len).max().unwrap_or(0);
        let lane = |index| {
            operands.iter().map(|scalars| scalars[index % scalars.len()]).collect::<Vec<_>>()
        };
        Ok(lanes.map(|index| operation(&mut self.build, &lane(index))).collect())
    }
}
