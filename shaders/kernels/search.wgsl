// Searches in a sorted table of `length` entries, which for bins is at least 2.
// Needs: Entry_T, entry_T, precedes_T, gap_T, ROUNDING_T, SLACK_T.

// How many entries come before the value; with `past_equal`, those equal to it count too. That is within `bounds`.
fn search_T(value: Entry_T, bounds: vec2<u32>, past_equal: bool) -> u32 {
    var low = bounds.x;
    var high = bounds.y;
    for (var turn = 0u; (turn < 32u) & (low < high); turn++) {
        let middle = low + (high - low) / 2u;
        let entry = entry_T(middle);
        let passed = select(precedes_T(entry, value), !precedes_T(value, entry), past_equal);
        low = select(low, middle + 1u, passed);
        high = select(middle, high, passed);
    }
    return low;
}

fn left_T(value: Entry_T, bounds: vec2<u32>) -> u32 { return search_T(value, bounds, false); }
fn right_T(value: Entry_T, bounds: vec2<u32>) -> u32 { return search_T(value, bounds, true); }

// The last bin includes its top edge. A value outside every bin gets a number past the last.
fn bin_from_T(edges_passed: u32, value: Entry_T, length: u32) -> u32 {
    let on_top = (edges_passed == length) & !precedes_T(entry_T(length - 1u), value);
    return edges_passed - 1u - u32(on_top);
}

fn bin_T(value: Entry_T, length: u32) -> u32 { return bin_from_T(right_T(value, vec2(0u, length)), value, length); }

// What the first and last of evenly spaced edges say about the rest.
struct Ruler_T {
    length: u32,
    low: Entry_T,
    scale: f32,
    // In bins: a value further than this from the nearest edge is in the bin that arithmetic says.
    doubt: f32,
    // Whether arithmetic is good even for finding that edge.
    trusted: bool,
}

fn ruler_T(length: u32) -> Ruler_T {
    let low = entry_T(0u);
    let high = entry_T(length - 1u);
    let bins = f32(length - 1u);
    let scale = bins / gap_T(high, low);
    let size = max(abs(gap_T(low, Entry_T())), abs(gap_T(high, Entry_T())));
    let doubt = (size * ROUNDING_T + SLACK_T) * scale + bins * 0x1p-20;
    let trusted = magnitude_f32(doubt) < bits_f32(0.25) && is_ordinary_f32(scale) && !negative_f32(scale);
    return Ruler_T(length, low, select(0.0, scale, trusted), select(1.0, doubt, trusted), trusted);
}

// Arithmetic finds the bin, unless the value is so near an edge that rounding could matter: then that
// edge decides.
fn even_bin_T(value: Entry_T, ruler: Ruler_T) -> u32 {
    // One more than the bin. By its bits, a negative number or a NaN is past the end too.
    let unbounded = gap_T(value, ruler.low) * ruler.scale + 1.0;
    let place = bitcast<f32>(min(bits_f32(unbounded), bits_f32(f32(ruler.length) + 0.5)));
    let bin = u32(place);
    let fraction = place - f32(bin);
    if abs(fraction - 0.5) < 0.5 - ruler.doubt {
        return bin - 1u;
    }
    if !ruler.trusted {
        return bin_T(value, ruler.length);
    }
    let edge = max(bin + u32(fraction > 0.5), 1u) - 1u;
    return bin_from_T(edge + u32(!precedes_T(value, entry_T(edge))), value, ruler.length);
}
