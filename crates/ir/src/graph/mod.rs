//! What is to be computed. Here an array is a flat run of elements: it has no shape, and no device.

mod border;
mod code;
mod detail;
mod function;
mod handle;
mod layout;
mod operation;
mod reducer;
mod transform;

pub use border::{Border, Margin};
pub use code::{Code, Dispatch, Slot};
pub use detail::{Digit, Factor, Order, Product, Search, SortPass, Split, Tally, WriteSite};
pub use function::{Accuracy, Function};
pub use handle::{Blends, Dimension, Handle, Texels};
pub use layout::{Dim, Layout, row_major};
pub use operation::{Body, Graph, Id, Op, Primitive, Vertex};
pub use reducer::Reducer;
pub use transform::{Form, Section, Transform, is_smooth, quick_length, rough_part};
