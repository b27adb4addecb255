//! What is to be computed. Here an array is a flat run of elements: it has no shape, and no device.

mod border;
mod code;
mod function;
mod layout;
mod operation;
mod reducer;
mod vertex;

pub use border::{Border, Margin};
pub use code::{Code, Dispatch, Slot};
pub use function::{Accuracy, Function};
pub use layout::{Dim, Layout, row_major};
pub use operation::{Digit, Factor, Op, Order, Primitive, Product, Search, SortPass, Split, WriteSite};
pub use reducer::Reducer;
pub use vertex::{Graph, Id, Vertex};
