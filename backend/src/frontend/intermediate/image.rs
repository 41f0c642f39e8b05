//! The types of images, as SPIR-V, LLVM and libocl's symbols spell them.

use spirv::{AccessQualifier, Dim};

use super::symbols;

#[derive(Clone, Copy)]
pub struct Image {
    /// As in `image2d_array_t`, without the `_t`.
    pub name: &'static str,
    pub dimensions: Dim,
    pub is_array: bool,
    pub is_depth: bool,
    pub access: AccessQualifier,
}

const TYPES: [(&str, Dim); 8] = [
    ("image1d", Dim::Dim1D),
    ("image1d_array", Dim::Dim1D),
    ("image1d_buffer", Dim::DimBuffer),
    ("image2d", Dim::Dim2D),
    ("image2d_array", Dim::Dim2D),
    ("image2d_depth", Dim::Dim2D),
    ("image2d_array_depth", Dim::Dim2D),
    ("image3d", Dim::Dim3D),
];

impl Image {
    pub fn all(access: AccessQualifier) -> impl Iterator<Item = Self> {
        TYPES.into_iter().map(move |(name, dimensions)| {
            let (is_array, is_depth) = (name.contains("array"), name.contains("depth"));
            Self { name, dimensions, is_array, is_depth, access }
        })
    }

    /// How many coordinates it has, apart from the layer.
    pub fn axes(self) -> u32 {
        match self.dimensions {
            Dim::Dim3D => 3,
            Dim::Dim2D => 2,
            _ => 1,
        }
    }

    pub fn code(self) -> String {
        symbols::named(&format!("ocl_{}_{}", self.name, ["ro", "wo", "rw"][self.access as usize]))
    }

    pub fn llvm_type(self) -> String {
        let [depth, array] = [self.is_depth, self.is_array].map(u8::from);
        let (dimensions, access) = (self.dimensions as u32, self.access as u32);
        format!(r#"target("spirv.Image", void, {dimensions}, {depth}, {array}, 0, 0, 0, {access})"#)
    }
}
