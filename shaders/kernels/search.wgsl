// Searches in a sorted table of `length` entries, which for bins is at least 2.
// Needs: Entry_T, entry_T, precedes_T, gap_T, ROUNDING_T, SLACK_T.

// How many entries come before the value; with `past_equal`, those equal to it count too.
fn search_T(value: Entry_T, length: u32, past_equal: bool) -> u32 {
    var low = 0u;
    var high = length;
    for (var turn = 0u; turn < 32u && low < high; turn++) {
        let middle = low + (high - low) / 2u;
        let entry = entry_T(middle);
        if select(precedes_T(entry, value), !precedes_T(value, entry), past_equal) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

fn left_T(value: Entry_T, length: u32) -> u32 { return search_T(value, length, false); }
fn right_T(value: Entry_T, length: u32) -> u32 { return search_T(value, length, true); }

// The last bin includes its top edge. A value outside every bin gets a number past the last.
fn bin_from_T(edges_passed: u32, value: Entry_T, length: u32) -> u32 {
    let on_top = edges_passed == length && !precedes_T(entry_T(length - 1u), value);
    return edges_passed - 1u - u32(on_top);
}

fn bin_T(value: Entry_T, length: u32) -> u32 { return bin_from_T(right_T(value, length), value, length); }

// For evenly spaced edges. Arithmetic finds the bin, unless the value is so near an edge that rounding
// could matter: then that edge decides.
fn even_bin_T(value: Entry_T, length: u32) -> u32 {
    let low = entry_T(0u);
    let high = entry_T(length - 1u);
    let bins = f32(length - 1u);
    let scale = bins / gap_T(high, low);
    let size = max(abs(gap_T(low, Entry_T())), abs(gap_T(high, Entry_T())));
    let doubt = (size * ROUNDING_T + SLACK_T) * scale + bins * 0x1p-20;
    let trusted = magnitude_f32(doubt) < bits_f32(0.25) && is_ordinary(scale);

    // A NaN or an infinity compares as far outside, by its bits.
    let place = gap_T(value, low) * scale + 1.0;
    let inside = bits_f32(place) < bits_f32(bins + 1.5);
    let nearest = round(place);
    if trusted && (!inside || abs(place - nearest) > doubt) {
        return select(length, u32(place) - 1u, inside);
    }
    if trusted {
        let edge = u32(max(nearest, 1.0)) - 1u;
        return bin_from_T(edge + u32(!precedes_T(value, entry_T(edge))), value, length);
    }
    return bin_T(value, length);
}
