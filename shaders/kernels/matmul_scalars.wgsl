// As `matmul_vectors.wgsl`, where they must be loaded from scalars, as in Metal.

alias Unit = f16;
const UNIT = 1u;

fn put_left(buffer: u32, at: u32, cell: Cell) {
    for (var i = 0u; i < 4u; i++) {
        left[buffer][at + i] = cell[i];
    }
}

fn put_right(buffer: u32, at: u32, cell: Cell) {
    for (var i = 0u; i < 4u; i++) {
        right[buffer][at + i] = cell[i];
    }
}
