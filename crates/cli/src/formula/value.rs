//! What part of a formula evaluates to.

use std::f64::consts;

use anyhow::{Context, Result, bail};
use wavefold::dynamic::Value as Number;
use wavefold::{AnyArray, Array, DType};

use crate::npy::{TYPES, Type, type_name, type_named};

/// `Bool`, `Int` and `Float` are Python's own scalars, which take the type of the array that they meet.
#[derive(Clone, Debug)]
pub(super) enum Value {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
    Float(f64),
    /// A `float64` scalar that is known without a device, such as `sqrt(2)`. It keeps its type.
    Double(f64),
    Text(String),
    Type(DType),
    /// With the type of its parts.
    ComplexType(DType),
    Slice([Option<i128>; 3]),
    Tuple(Vec<Value>),
    List(Vec<Value>),
    Array(AnyArray),
    /// Its parts are of one kind: `Float`, `Double`, or arrays of one shape and of `float32` or `float64`.
    Complex(Box<[Value; 2]>),
}

/// Runs an expression on the typed form of an [`AnyArray`], or fails if its type is outside the class.
macro_rules! typed {
    ($class:tt $alias:ident = $dtype:expr, $what:expr => $body:expr) => {{
        let dtype = $dtype;
        anyhow::Context::with_context(
            wavefold::with_type!($class $alias = dtype => wavefold::AnyArray::from($body)),
            || format!("{} is not defined for {}", $what, crate::npy::type_name(dtype)),
        )
    }};
}

pub(super) use typed;

impl<T: wavefold::Element> From<Array<T>> for Value {
    fn from(array: Array<T>) -> Self {
        Self::Array(array.into())
    }
}

impl Value {
    /// The constant or the type with this name.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "True" => Self::Bool(true),
            "False" => Self::Bool(false),
            "None" | "newaxis" => Self::None,
            "pi" => Self::Float(consts::PI),
            "e" => Self::Float(consts::E),
            "inf" => Self::Float(f64::INFINITY),
            "nan" => Self::Float(f64::NAN),
            "float" | "double" => Self::Type(DType::F64),
            "complex64" => Self::ComplexType(DType::F32),
            "complex128" | "complex" => Self::ComplexType(DType::F64),
            "int" => Self::Type(DType::I64),
            "bool_" => Self::Type(DType::Bool),
            _ => Self::Type(TYPES.iter().find(|entry| entry.1 == name)?.0),
        })
    }

    /// Fails if it is an array that carries a mistake.
    pub(super) fn checked(self) -> Result<Self> {
        match &self {
            Self::Array(array) => array.shape().map(drop)?,
            Self::Complex(_) => self.shape().map(drop)?,
            _ => {}
        }
        Ok(self)
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::None => "None".to_owned(),
            Self::Ellipsis => "...".to_owned(),
            Self::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Self::Int(value) => value.to_string(),
            Self::Float(value) | Self::Double(value) => format!("{value:?}"),
            Self::Text(text) => format!("{text:?}"),
            Self::Type(dtype) => format!("the type {}", type_name(*dtype)),
            Self::ComplexType(part) => format!("the type {}", Type { part: *part, complex: true }.name()),
            Self::Complex(_) => "complex numbers".to_owned(),
            Self::Slice(_) => "a slice".to_owned(),
            Self::Tuple(_) => "a tuple".to_owned(),
            Self::List(_) => "a list".to_owned(),
            Self::Array(array) => format!("an array of {}", type_name(array.dtype())),
        }
    }

    /// The number, if it is a Python scalar.
    pub(super) fn number(&self) -> Option<Number> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(value) => Some(Number::Int(value)),
            Self::Float(value) => Some(Number::Float(value)),
            _ => None,
        }
    }

    /// The number, if no device is needed to find it.
    pub(super) fn known(&self) -> Option<Number> {
        if let Self::Double(value) = *self { Some(Number::Float(value)) } else { self.number() }
    }

    pub(super) fn sizes(sizes: &[usize]) -> Self {
        Self::Tuple(sizes.iter().map(|&size| Self::Int(size as i128)).collect())
    }

    /// Itself, or `default` if it is `None`.
    pub(super) fn or(self, default: Self) -> Self {
        if matches!(self, Self::None) { default } else { self }
    }

    pub(super) fn items(&self) -> Option<&[Self]> {
        match self {
            Self::Tuple(items) | Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// Nothing for `None`, and otherwise what `convert` makes of it.
    pub(super) fn optional<T>(&self, convert: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        if matches!(self, Self::None) { Ok(None) } else { convert(self).map(Some) }
    }

    pub(super) fn integer(&self) -> Result<i128> {
        match self.number() {
            Some(Number::Int(value)) => Ok(value),
            _ => bail!("expected a whole number, not {}", self.describe()),
        }
    }

    pub(super) fn float(&self) -> Result<f64> {
        Ok(self.known().with_context(|| format!("expected a plain number, not {}", self.describe()))?.float())
    }

    pub(super) fn text(&self) -> Result<String> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            _ => bail!("expected a string, not {}", self.describe()),
        }
    }

    pub(super) fn flag(&self) -> Result<bool> {
        Ok(self.optional(Self::integer)?.is_some_and(|value| value != 0))
    }

    /// An axis or a shift.
    pub(super) fn signed(&self) -> Result<isize> {
        self.integer()?.try_into().ok().with_context(|| format!("{} is too large", self.describe()))
    }

    pub(super) fn size(&self) -> Result<usize> {
        self.integer()?.try_into().ok().with_context(|| format!("{} cannot be a size", self.describe()))
    }

    /// Each item of a sequence, or the one value that stands for a sequence of one.
    pub(super) fn each<T>(&self, convert: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.items().unwrap_or(std::slice::from_ref(self)).iter().map(convert).collect()
    }

    pub(super) fn dtype(&self) -> Result<DType> {
        match self {
            Self::Type(dtype) => Some(*dtype),
            Self::Text(name) => match Value::named(name) {
                Some(Self::Type(dtype)) => Some(dtype),
                _ => type_named(name).filter(|_| !name.starts_with('>')),
            },
            _ => None,
        }
        .with_context(|| format!("expected a type such as float32, not {}", self.describe()))
    }

    pub(super) fn fit(&self, dtype: DType) -> Result<Number> {
        match self.known() {
            Some(number @ Number::Int(_))
                if dtype != DType::Bool && !dtype.is_float() && number.cast(dtype) != number =>
            {
                bail!("the integer {number} is out of bounds for {}", type_name(dtype))
            }
            Some(number) => Ok(number),
            None => bail!("expected an array or a number, not {}", self.describe()),
        }
    }
}
