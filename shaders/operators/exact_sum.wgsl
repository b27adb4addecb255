// The sum of f32 values in a 320-bit integer that counts units of 2^-149, rounded once at the end.
//
// Adding to ten words is slow, so values go into a 64-bit window that covers 30 exponents and follows
// the largest value seen. Only those outside it take the slow way.

const EXACT_WORDS = 10u;
const EXACT_WINDOW = 30u;
const SAW_NAN = 1u;
const SAW_POSITIVE_INF = 2u;
const SAW_NEGATIVE_INF = 4u;

alias ExactTotal = array<u32, EXACT_WORDS>;

struct exact_sum_State_f32 {
    // Takes values whose exponent field is from `base + 1` to `base + EXACT_WINDOW`. 256 of them fit.
    window: i32x2,
    base: u32,
    count: u32,
    saw: u32,
    total: ExactTotal,
}

fn exact_add(a: ExactTotal, b: ExactTotal) -> ExactTotal {
    var sum = a;
    var carry = 0u;
    for (var word = 0u; word < EXACT_WORDS; word++) {
        let partial = sum[word] + b[word];
        sum[word] = partial + carry;
        carry = u32(partial < b[word]) | u32(sum[word] < carry);
    }
    return sum;
}

// value * 2^position.
fn exact_widen(value: i32x2, position: u32) -> ExactTotal {
    let fill = u32(i32(value.y) >> 31u);
    let low = shift_left_wide(value, position % 32u);
    let high = shift_left_wide(u32x2(value.y, fill), position % 32u).y;
    var wide: ExactTotal;
    for (var word = 0u; word < EXACT_WORDS; word++) {
        let place = i32(word) - i32(position / 32u);
        wide[word] = select(select(select(0u, low.x, place == 0), low.y, place == 1), select(high, fill, place > 2), place > 1);
    }
    return wide;
}

fn exact_total(state: exact_sum_State_f32) -> ExactTotal {
    return exact_add(state.total, exact_widen(state.window, state.base));
}

fn exact_outside(bits: vec4<u32>, base: u32) -> vec4<bool> {
    let doubled = bits << vec4(1u);
    return ((doubled >> vec4(24u)) - (base + 1u) >= vec4(EXACT_WINDOW)) & (doubled != vec4(0u));
}

// Moves the window up if a value lies above it, and adds whatever is still outside it to the total.
fn exact_spill(before: exact_sum_State_f32, bits: vec4<u32>) -> exact_sum_State_f32 {
    var state = before;
    let exponents = (bits >> vec4(23u)) & vec4(0xffu);
    let top = max(max(exponents.x, exponents.y), max(exponents.z, exponents.w));
    if top > state.base + EXACT_WINDOW {
        state.total = exact_total(state);
        state.window = i32x2();
        state.base = min(top + 3u, 254u) - EXACT_WINDOW;
    }
    let outside = select(vec4(0u), bits, exact_outside(bits, state.base));
    for (var lane = 0u; lane < 4u; lane++) {
        let value = bitcast<f32>(outside[lane]);
        if magnitude_f32(value) >= INF_f32 {
            state.saw |= select(select(SAW_POSITIVE_INF, SAW_NEGATIVE_INF, negative_f32(value)), SAW_NAN, isnan_f32(value));
        } else if magnitude_f32(value) != 0u {
            let position = max(magnitude_f32(value) >> 23u, 1u) - 1u;
            let mantissa = i32(magnitude_f32(value) - (position << 23u));
            let term = to_i32x2_i32(select(mantissa, -mantissa, negative_f32(value)));
            state.total = exact_add(state.total, exact_widen(term, position));
        }
    }
    return state;
}

fn exact_sum_identity_f32() -> exact_sum_State_f32 { return exact_sum_State_f32(); }

fn exact_sum_absorb_f32(before: exact_sum_State_f32, values: Quad_f32, valid: vec4<bool>, index: vec4<u32>) -> exact_sum_State_f32 {
    var state = before;
    var bits = select(vec4(0u), bitcast<vec4<u32>>(vec4(values[0], values[1], values[2], values[3])), valid);
    if any(exact_outside(bits, state.base)) {
        state = exact_spill(state, bits);
        bits = select(bits, vec4(0u), exact_outside(bits, state.base));
    }
    let doubled = bits << vec4(1u);
    let mantissas = vec4<i32>((bits & vec4(0x7fffffu)) | min(doubled, vec4(0x800000u)));
    let terms = select(mantissas, -mantissas, vec4<i32>(bits) < vec4(0));
    let shifts = ((doubled >> vec4(24u)) - (state.base + 1u)) & vec4(31u);
    let low = vec4<u32>(terms) << shifts;
    let high = vec4<u32>((terms >> vec4(1u)) >> (vec4(31u) - shifts));
    let front = plus_i32x2(i32x2(low.x, high.x), i32x2(low.y, high.y));
    let back = plus_i32x2(i32x2(low.z, high.z), i32x2(low.w, high.w));
    state.window = plus_i32x2(state.window, plus_i32x2(front, back));
    state.count += u32(valid.x) + u32(valid.y) + u32(valid.z) + u32(valid.w);
    return state;
}

fn exact_flush(state: exact_sum_State_f32) -> ExactTotal {
    if all(state.window == i32x2()) {
        return state.total;
    }
    return exact_total(state);
}

fn exact_sum_combine_f32(a: exact_sum_State_f32, b: exact_sum_State_f32) -> exact_sum_State_f32 {
    return exact_sum_State_f32(i32x2(), 0u, a.count + b.count, a.saw | b.saw, exact_add(exact_flush(a), exact_flush(b)));
}

fn exact_sum_shuffle_f32(state: exact_sum_State_f32, lane: u32) -> exact_sum_State_f32 {
    var total = exact_flush(state);
    for (var word = 0u; word < EXACT_WORDS; word++) {
        total[word] = subgroupShuffle(total[word], lane);
    }
    return exact_sum_State_f32(i32x2(), 0u, subgroupShuffle(state.count, lane), subgroupShuffle(state.saw, lane), total);
}

// The total over `divisor`, to the nearest f32 with ties to even.
fn exact_round(state: exact_sum_State_f32, divisor: u32) -> f32 {
    var total = exact_flush(state);
    let fill = u32(i32(total[EXACT_WORDS - 1u]) >> 31u);
    var top = 0u;
    var carry = fill & 1u;
    for (var word = 0u; word < EXACT_WORDS; word++) {
        total[word] = (total[word] ^ fill) + carry;
        carry &= u32(total[word] == 0u);
        top = select(top, word * 32u + 32u - countLeadingZeros(total[word]), total[word] != 0u);
    }

    // Long division, until the quotient has 24 bits and one to round by. `place` counts halves of a unit.
    var quotient = 0u;
    var rest = 0u;
    var place = top + 1u;
    while place > 0u && quotient < 0x1000000u {
        place--;
        var bit = 0u;
        if place > 0u {
            bit = (total[(place - 1u) / 32u] >> ((place - 1u) % 32u)) & 1u;
            total[(place - 1u) / 32u] ^= bit << ((place - 1u) % 32u);
        }
        let fits = rest >= 0x80000000u || rest * 2u + bit >= divisor;
        rest = rest * 2u + bit - select(0u, divisor, fits);
        quotient = quotient * 2u + u32(fits);
    }
    for (var word = 0u; word < EXACT_WORDS; word++) {
        rest |= total[word];
    }
    let magnitude = min((place << 23u) + round_bits_away(quotient * 2u + u32(rest != 0u), 2u), INF_f32);

    var bits = magnitude | (fill & SIGN_f32);
    bits = select(bits, 0x7fc00000u, state.saw != 0u || divisor == 0u);
    bits = select(bits, INF_f32, state.saw == SAW_POSITIVE_INF);
    return bitcast<f32>(select(bits, INF_f32 | SIGN_f32, state.saw == SAW_NEGATIVE_INF));
}

fn exact_sum_finish_f32(state: exact_sum_State_f32) -> f32 { return exact_round(state, 1u); }
fn exact_mean_finish_f32(state: exact_sum_State_f32) -> f32 { return exact_round(state, state.count); }
