// Which part of a matrix product a workgroup has: ROWS x COLUMNS results of one part of one batch.
// A line is a row of the left factor, or a column of the right one.
// Needs: matrix_left, matrix_right, finish, Quad, ROWS, COLUMNS.

struct Place {
    // The first line of each factor, and the index at which each one's matrix starts.
    lines: vec2<u32>,
    matrices: vec2<u32>,
    first_term: u32,
    end_term: u32,
    // The index at which the matrix of results starts.
    sheet: u32,
}

fn place_of(group: vec3<u32>) -> Place {
    let tile = tile_of(group);
    let batch = tile.z / params.parts;
    let first = tile.z % params.parts * params.part_length;
    return Place(
        tile.yx * vec2(ROWS, COLUMNS),
        vec2(matrix_left(batch) * params.rows, matrix_right(batch) * params.columns) * params.terms,
        first,
        min(params.terms, first + params.part_length),
        tile.z * params.rows * params.columns,
    );
}

// Where an element lies within its matrix, which has `lines` lines.
fn index_of(along_terms: bool, lines: u32, line: u32, term: u32) -> u32 {
    return select(term * lines + line, line * params.terms + term, along_terms);
}

// Takes the four results from a row and a column of the tile on, if they exist.
fn deliver(place: Place, within: vec2<u32>, sums: Quad) {
    let at = place.lines + within;
    if at.x < params.rows && at.y < params.columns {
        finish(place.sheet + at.x * params.columns + at.y, params.columns - at.y, sums);
    }
}
