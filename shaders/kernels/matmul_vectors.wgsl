// Workgroup memory for cooperative matrices, where they may be loaded from vectors, as in Vulkan.

alias Unit = Cell;
const UNIT = 4u;

fn put_left(buffer: u32, at: u32, cell: Cell) { left[buffer][at / 4u] = cell; }
fn put_right(buffer: u32, at: u32, cell: Cell) { right[buffer][at / 4u] = cell; }
