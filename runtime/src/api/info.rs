//! The answers to info queries.

use std::ffi::c_void;

use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_version};
use smallvec::SmallVec;

use super::argument::Out;
use crate::error::{Error, Result, require};
use crate::object::{Kind, Ref};

/// The bytes of an answer. A value's Rust type gives its C type.
#[derive(Default)]
pub struct Info(SmallVec<[u8; 32]>);

impl Info {
    /// The size protocol that every query follows.
    pub fn answer(&self, room: usize, value: &Out<c_void>, size: &Out<usize>) -> Result<()> {
        require(value.is_null() || room >= self.0.len(), Error::InvalidValue)?;
        value.set_bytes(&self.0);
        size.set(|| self.0.len());
        Ok(())
    }

    pub fn text(bytes: &[u8]) -> Self {
        Self(bytes.iter().copied().chain([0]).collect())
    }

    /// A `cl_name_version`.
    pub fn name_version(name: &str, version: cl_version) -> Self {
        let name = name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
        Self(version.to_ne_bytes().into_iter().chain(name).collect())
    }
}

macro_rules! from_integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Info {
            fn from(value: $type) -> Self {
                Self(SmallVec::from_slice(&value.to_ne_bytes()))
            }
        }
    )*};
}

from_integers!(u8, i32, u32, u64, isize, usize);

impl From<bool> for Info {
    fn from(value: bool) -> Self {
        cl_bool::from(value).into()
    }
}

impl From<&str> for Info {
    fn from(value: &str) -> Self {
        Self::text(value.as_bytes())
    }
}

impl From<String> for Info {
    fn from(value: String) -> Self {
        value.as_str().into()
    }
}

impl<T: Kind> From<Option<&Ref<T>>> for Info {
    fn from(object: Option<&Ref<T>>) -> Self {
        object.map_or(0, |object| object.handle().expose_provenance()).into()
    }
}

impl<T: Kind> From<&Ref<T>> for Info {
    fn from(object: &Ref<T>) -> Self {
        Some(object).into()
    }
}

impl<T: Into<Info>> FromIterator<T> for Info {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().flat_map(|value| value.into().0).collect())
    }
}
