//! WGSL types, as the scalars that they are made of.

use wavefold_core::naga::{
    self, AddressSpace, ArraySize, Handle, Scalar, ScalarKind, StorageAccess, Type, TypeInner,
};

use super::Source;
use crate::DType;
use crate::expr::Built;

/// The most scalars that may stand for one value.
const MAX_LEAVES: usize = 256;

/// One scalar of a value.
pub(crate) struct Leaf {
    pub(crate) dtype: DType,
    /// Its place in a buffer, in bytes.
    pub(crate) offset: usize,
    /// The code that takes it from the value.
    pub(super) path: String,
    /// The same for the scalar, vector or matrix that it is of, and the lengths of that one's indices.
    pub(super) part: String,
    pub(super) shape: Vec<usize>,
}

/// A buffer that the caller's kernel declares.
pub(crate) struct Binding {
    pub(crate) written: bool,
    /// The type of its scalars, unless they differ.
    pub(crate) dtype: Option<DType>,
    pub(crate) has_structs: bool,
    /// Whether it is made of several vectors of three, each of which takes the room of four.
    pub(crate) has_gaps: bool,
    /// Its least size in bytes, and whether it is an array of any number of parts of that size.
    pub(crate) bytes: usize,
    pub(crate) repeats: bool,
    ty: Handle<Type>,
}

fn dtype_of(scalar: Scalar) -> DType {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => DType::Bool,
        (ScalarKind::Uint, 2) => DType::U16,
        (ScalarKind::Uint, 8) => DType::U64,
        (ScalarKind::Uint, _) => DType::U32,
        (ScalarKind::Sint, 2) => DType::I16,
        (ScalarKind::Sint, 8) => DType::I64,
        (ScalarKind::Sint, _) => DType::I32,
        (_, 2) => DType::F16,
        (_, 8) => DType::F64,
        _ => DType::F32,
    }
}

impl Source {
    /// Appends the scalars of a value of `ty` that lies at `offset` and `path`. Returns the code that makes
    /// such a value, in which `@` stands for each scalar in turn.
    pub(super) fn flatten(
        &self,
        ty: Handle<Type>,
        offset: usize,
        path: &str,
        leaves: &mut Vec<Leaf>,
    ) -> Built<String> {
        if leaves.len() >= MAX_LEAVES {
            Err(format!("a value may have at most {MAX_LEAVES} scalars"))?;
        }
        let Type { name, inner } = &self.module.types[ty];
        let shape = match *inner {
            TypeInner::Vector { size, .. } => vec![size as usize],
            TypeInner::Matrix { columns, rows, .. } => vec![columns as usize, rows as usize],
            _ => Vec::new(),
        };
        let mut leaf = |scalar: Scalar, index: usize, step: String| {
            let dtype = dtype_of(scalar);
            leaves.push(Leaf {
                dtype,
                offset: offset + index * dtype.bytes(),
                path: format!("{path}{step}"),
                part: path.to_owned(),
                shape: shape.clone(),
            });
            "@".to_owned()
        };
        let (constructor, parts): (String, Vec<String>) = match *inner {
            TypeInner::Scalar(scalar) => return Ok(leaf(scalar, 0, String::new())),
            TypeInner::Vector { size, scalar } => {
                let parts = (0..size as usize).map(|index| leaf(scalar, index, format!("[{index}]")));
                (format!("vec{}", size as usize), parts.collect())
            }
            TypeInner::Matrix { columns, rows, scalar } => {
                let (columns, rows) = (columns as usize, rows as usize);
                let cells = (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row)));
                let part = |(column, row)| {
                    leaf(scalar, column * rows.next_power_of_two() + row, format!("[{column}][{row}]"))
                };
                (format!("mat{columns}x{rows}"), cells.map(part).collect())
            }
            TypeInner::Array { base, size: ArraySize::Constant(count), stride } => {
                let part = |index: usize| {
                    self.flatten(base, offset + index * stride as usize, &format!("{path}[{index}]"), leaves)
                };
                ("array".to_owned(), (0..count.get() as usize).map(part).collect::<Built<_>>()?)
            }
            TypeInner::Struct { ref members, .. } => {
                let part = |member: &naga::StructMember| {
                    let path = format!("{path}.{}", member.name.as_deref().unwrap_or_default());
                    self.flatten(member.ty, offset + member.offset as usize, &path, leaves)
                };
                (name.clone().unwrap_or_default(), members.iter().map(part).collect::<Built<_>>()?)
            }
            _ => Err("a value must be a scalar, a vector, a matrix, or a struct or fixed array of those"
                .to_owned())?,
        };
        Ok(format!("{constructor}({})", parts.join(", ")))
    }

    /// The scalars of a buffer that holds one value.
    pub(crate) fn leaves(&self, name: &str, binding: &Binding) -> Built<Vec<Leaf>> {
        let mut leaves = Vec::new();
        self.flatten(binding.ty, 0, name, &mut leaves)?;
        Ok(leaves)
    }

    pub(crate) fn binding(&self, name: &str) -> Built<Binding> {
        let buffers = || {
            let variables = self.module.global_variables.iter().map(|(_, variable)| variable);
            variables.filter(|variable| {
                matches!(variable.space, AddressSpace::Storage { .. } | AddressSpace::Uniform)
            })
        };
        if self.handle_named(name).is_some() {
            Err(format!("`{name}` is no buffer; give it with `texture` or `sampler`"))?;
        }
        let Some(variable) = buffers().find(|variable| variable.name.as_deref() == Some(name)) else {
            let names: Vec<&String> = buffers().flat_map(|variable| &variable.name).collect();
            return Err(
                format!("the WGSL has no storage or uniform variable {name:?}; it has {names:?}").into()
            );
        };
        let (mut pending, mut dtypes, mut has_structs) = (vec![variable.ty], Vec::new(), false);
        while let Some(ty) = pending.pop() {
            match &self.module.types[ty].inner {
                TypeInner::Array { base, .. } => pending.push(*base),
                TypeInner::Struct { members, .. } => {
                    has_structs = true;
                    pending.extend(members.iter().map(|member| member.ty));
                    pending.sort();
                    pending.dedup();
                }
                TypeInner::Atomic(scalar) => dtypes.push(dtype_of(*scalar)),
                inner => dtypes.extend(inner.scalar().map(dtype_of)),
            }
        }
        let inner = &self.module.types[variable.ty].inner;
        let bases = std::iter::successors(Some(inner), |inner| match inner {
            TypeInner::Array { base, .. } => Some(&self.module.types[*base].inner),
            _ => None,
        });
        let has_gaps = match bases.enumerate().last() {
            Some((1.., TypeInner::Vector { size, .. }) | (_, TypeInner::Matrix { rows: size, .. })) => {
                *size as usize == 3
            }
            _ => false,
        };
        Ok(Binding {
            written: matches!(variable.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE)),
            dtype: dtypes.first().copied().filter(|first| dtypes.iter().all(|dtype| dtype == first)),
            has_structs,
            has_gaps,
            bytes: inner.size(self.module.to_ctx()) as usize,
            repeats: matches!(inner, TypeInner::Array { size: ArraySize::Dynamic, .. }),
            ty: variable.ty,
        })
    }
}
