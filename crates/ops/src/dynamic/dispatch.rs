/// Evaluates an expression with a type alias for a [`DType`](crate::DType) known only at run time.
///
/// The class is one of `Element`, `Number`, `Signed`, `Bitwise`, `Integer` and `Float`, or a list of
/// variants in brackets. The result is `None` for a type outside it.
///
/// ```
/// use wavefold::{DType, with_type};
///
/// assert_eq!(with_type!(Integer T = DType::I16 => T::MAX as u64), Some(32767));
/// assert_eq!(with_type!(Integer T = DType::F32 => T::MAX as u64), None);
/// ```
#[macro_export]
macro_rules! with_type {
    (Element $($rest:tt)*) => { $crate::with_type!([Bool U8 I8 U16 I16 U32 I32 U64 I64 F16 F32 F64] $($rest)*) };
    (Number $($rest:tt)*) => { $crate::with_type!([U8 I8 U16 I16 U32 I32 U64 I64 F16 F32 F64] $($rest)*) };
    (Signed $($rest:tt)*) => { $crate::with_type!([I8 I16 I32 I64 F16 F32 F64] $($rest)*) };
    (Bitwise $($rest:tt)*) => { $crate::with_type!([Bool U8 I8 U16 I16 U32 I32 U64 I64] $($rest)*) };
    (Integer $($rest:tt)*) => { $crate::with_type!([U8 I8 U16 I16 U32 I32 U64 I64] $($rest)*) };
    (Float $($rest:tt)*) => { $crate::with_type!([F16 F32 F64] $($rest)*) };
    ([$($variant:ident)*] $alias:ident = $dtype:expr => $body:expr) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $alias = $crate::with_type!(@$variant);
                Some($body)
            })*
            _ => None,
        }
    };
    (@Bool) => { bool };
    (@U8) => { u8 };
    (@I8) => { i8 };
    (@U16) => { u16 };
    (@I16) => { i16 };
    (@U32) => { u32 };
    (@I32) => { i32 };
    (@U64) => { u64 };
    (@I64) => { i64 };
    (@F16) => { $crate::f16 };
    (@F32) => { f32 };
    (@F64) => { f64 };
}
