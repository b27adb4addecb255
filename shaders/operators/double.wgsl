// What the maths functions need at double precision, as in `single.wgsl`. `fit_double.py` gives the coefficients.

const LN_2_f64 = vec2<f64>(0.6931471805601177, -1.7239444525614835e-13);
const SHORT_LN_2_f64 = vec2<f64>(0.6931471824645996, -1.904654299957768e-09);
const LOG2_E_f64 = vec2<f64>(1.4426950514316559, -1.0542692476429138e-08);
const LOG10_2_f64 = vec2<f64>(0.3010299950838089, 5.801722962879576e-10);
const LOG10_E_f64 = vec2<f64>(0.4342944845557213, -2.6524694553078553e-09);
const TWO_THIRDS_LOG2_E_f64 = vec2<f64>(0.9617967009544373, -7.028461650952758e-09);
const HALF_PI_f64 = vec2<f64>(1.5707963267948966, 6.123233995736766e-17);
const HALF_PI_PARTS_f64 = vec3<f64>(1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21);
const ROUNDER_f64 = 6755399441055744lf;
const ROOT_HALF_BITS_f64 = 0x3fe6a09e667f3bcdlu;

const EXP_NORMAL_f64 = 707lf;
const EXP_LIMIT_f64 = 1000lf;
const ERF_LIMIT_f64 = 6lf;
const ROOT_WHOLE_f64 = 134217728lf;
const LARGE_ANGLE_f64 = 1048576lf;
const LEAST_REST_f64 = 5.421010862427522e-20lf;

// `atanh_tail` leaves out one more term than the others: it is (atanh(x) - x - x^3 / 3) / x^5.
fn exp_tail_f64(r: f64) -> f64 {
    var p: f64 = 2.5111198395100533e-08;
    p = 2.480150014991047e-05 + r * (2.7557238634316882e-06 + r * (2.7628019494041753e-07 + r * p));
    p = 0.008333333333320397 + r * (0.0013888888936034775 + r * (0.00019841269890730838 + r * p));
    return 0.5000000000000007 + r * (0.16666666666666677 + r * (0.04166666666656184 + r * p));
}

fn sinh_tail_f64(z: f64) -> f64 {
    var p: f64 = 7.765889930558875e-13;
    p = 2.7557319130390653e-06 + z * (2.5052126853640488e-08 + z * (1.605700074804304e-10 + z * p));
    return 0.16666666666666669 + z * (0.00833333333333297 + z * (0.00019841269841531183 + z * p));
}

fn tanh_tail_f64(z: f64) -> f64 {
    var p: f64 = -1.2401846018249126e-06;
    p = 9.199570156006443e-05 + z * (-3.2107146144118145e-05 + z * (8.576509059965372e-06 + z * p));
    p = -0.0014556258017761232 + z * (0.0005891884985336718 + z * (-0.00023672708118648183 + z * p));
    p = 0.021869488208541326 + z * (-0.008863231234719956 + z * (0.0035920917161179184 + z * p));
    return -0.33333333333333065 + z * (0.13333333333299688 + z * (-0.053968253953475376 + z * p));
}

fn erf_tail_f64(z: f64) -> f64 {
    var p: f64 = -1.620712880337143e-07 + z * (1.3714788917483028e-08 + z * -7.78695089033203e-10);
    p = 0.00012055293795991604 + z * (-1.4924718546047396e-05 + z * (1.6447225895416458e-06 + z * p));
    p = -0.02686617064306028 + z * (0.005223977605988208 + z * (-0.0008548325931345042 + z * p));
    return 0.12837916709551256 + z * (-0.37612638903183476 + z * (0.11283791670943444 + z * p));
}

fn log_erfc_f64(t: f64) -> f64 {
    var p: f64 = -1.0353608770994044e-09 + t * (8.845778347470274e-11 + t * -3.3616621638196375e-12);
    p = 4.409049033564226e-08 + t * (-2.783731440213168e-08 + t * (6.974005676360217e-09 + t * p));
    p = 9.702634517537084e-06 + t * (-2.1646865576739414e-06 + t * (2.2984640271710504e-07 + t * p));
    p = 0.00023731273264209035 + t * (2.6307047888721974e-05 + t * (-2.7220621148851084e-05 + t * p));
    p = -0.041561098014743295 + t * (0.010033825054181954 + t * (-0.0019779003589084896 + t * p));
    return -1.8496055099332482 + t * (-2.6389675142347726 + t * (-0.8431072563598058 + t * p));
}

fn atanh_tail_f64(z: f64) -> f64 {
    var p: f64 = 0.06599733863098521;
    p = 0.0909089204053448 + z * (0.07693385495543086 + z * (0.0662824462163865 + z * p));
    return 0.20000000000001145 + z * (0.1428571428504139 + z * (0.11111111261531109 + z * p));
}

fn sin_tail_f64(z: f64) -> f64 {
    var p: f64 = 2.7557313563286005e-06 + z * (-2.5050738452772396e-08 + z * 1.589567161773822e-10);
    return -0.1666666666666663 + z * (0.008333333333321896 + z * (-0.0001984126982942164 + z * p));
}

fn cos_tail_f64(z: f64) -> f64 {
    var p: f64 = -2.755731422759978e-07 + z * (2.0875706595807358e-09 + z * -1.1358793438945618e-11);
    return 0.041666666666666595 + z * (-0.0013888888888873387 + z * (2.480158728903946e-05 + z * p));
}

fn atan_tail_f64(z: f64) -> f64 {
    var p: f64 = -0.00015468053712097343 + z * 1.3477814754363518e-05;
    p = 0.0072602105874523485 + z * (-0.0029177574188459874 + z * (0.0008429363753538815 + z * p));
    p = -0.029981411303139097 + z * (0.022080187871352297 + z * (-0.013990433760807552 + z * p));
    p = 0.04723238216561 + z * (-0.04221579537240393 + z * (0.03669081559385151 + z * p));
    p = -0.06666414258732002 + z * (0.05880588470294435 + z * (-0.05253788448380836 + z * p));
    p = 0.11111111013031144 + z * (-0.09090907109775072 + z * (0.07692281087856344 + z * p));
    return -0.3333333333333309 + z * (0.1999999999995485 + z * (-0.14285714282776632 + z * p));
}

fn asin_tail_f64(z: f64) -> f64 {
    var p: f64 = 0.019573114643676552 + z * (-0.016292883985411906 + z * 0.03195818198620031);
    p = 0.013884610362839429 + z * (0.01217320551287825 + z * (0.006511156496505103 + z * p));
    p = 0.03038195932707699 + z * (0.022371753614772255 + z * (0.017359769824908115 + z * p));
    return 0.16666666666665383 + z * (0.07500000000342887 + z * (0.04464285682359616 + z * p));
}

// With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2 s is f - f^2 / 2 + s f^2 / 2.
fn log_bend_f64(f: f64) -> f64 {
    let s = f / (2.0 + f);
    let z = s * s;
    let half_square = mul_f64(0.5 * f, f);
    return opaque_f64(mul_f64(s, half_square + 2.0 * z * (1.0 / 3.0 + z * atanh_tail_f64(z))) - half_square);
}

fn small_root_f64(x: f64) -> f64 { return opaque_f64(sqrt(x)); }

fn small_ratio_f64(a: f64, b: f64) -> f64 { return div_f64(select(a, raise_f64(a), b < 1.0), select(b, raise_f64(b), b < 1.0)); }

// After two words of zeros.
fn two_over_pi_f64(index: u32) -> u32 {
    var words = array(
        0u, 0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u,
        0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu,
        0xb129a73eu, 0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u,
        0x9c845f8bu, 0xbdf9283bu, 0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu,
        0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du, 0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau,
        0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u, 0xfc7b6babu,
    );
    return words[index];
}

fn two_over_pi_pair(first: u32) -> u32x2 { return u32x2(two_over_pi_from_f64(first + 32u), two_over_pi_from_f64(first)); }

// Here 192 bits matter. No f64 comes within 2^-62 of a multiple of pi/2, so the fraction's first 64 are not all zero.
fn reduce_large_f64(x: f64) -> Angle_f64 {
    let mantissa = words_f64((bits_f64(x) & FRACTION_MASK_f64) | HIDDEN_f64);
    let first = u32(bits_f64(x) >> 52u) - 1013u;
    let middle = two_over_pi_pair(first + 64u);
    let partial = join_words(times_u32x2(mantissa, middle));
    let low = partial + join_words(high_product(mantissa, two_over_pi_pair(first + 128u)));
    let carried = join_words(high_product(mantissa, middle)) + u64(low < partial);
    let turns = join_words(times_u32x2(mantissa, two_over_pi_pair(first))) + carried;

    let negative = smear_f64(turns << 2u);
    let size = ((turns << 2u) | (low >> 62u)) ^ negative;
    let words = words_f64(size);
    let zeros = select(countLeadingZeros(words.y), 32u + countLeadingZeros(words.x), words.y == 0u);
    let leading = (size << zeros) | (((low << 2u) ^ negative) >> (64u - zeros));
    let radians = to_f64_u32x2(high_product(words_f64(leading), u32x2(0x2168c235u, 0xc90fdaa2u)));
    let rest = mul_f64(radians, two_to_the_f64(-63 - i32(zeros)));
    return Angle_f64(select(rest, -rest, negative != 0), u32(turns >> 62u) + u32(negative != 0));
}

// Unless y is in the hundreds, the error before the last rounding is under half a last place. So an exact result is met.
fn positive_pow_f64(x: f64, y: f64) -> f64 {
    let power = power_form_f64(x);
    // Three times atanh(s). The high part of s has 17 bits, so that its cube is exact.
    let parts = split_ratio_f64(power.fraction, 36u);
    let s = add_f64(parts.x, parts.y);
    let z = s * s;
    let small = opaque_f64(parts.y * (3.0 + z + parts.x * (s + parts.x)) + 3.0 * s * z * z * atanh_tail_f64(z));
    let thrice = split_sum_f64(mul_f64(3.0, parts.x), mul_f64(parts.x * parts.x, parts.x), small);
    let low = opaque_f64(thrice.y * (LOG2_E / 1.5) + thrice.x * TWO_THIRDS_LOG2_E_f64.y);
    let exponent = binary_exponent_f64(y, split_sum_f64(f64(power.exponent), mul_f64(thrice.x, TWO_THIRDS_LOG2_E_f64.x), low));

    let rest = split_sum_f64(exponent.high, exponent.low, 0.0);
    let r_high = mul_f64(rest.x, SHORT_LN_2_f64.x);
    let r_low = opaque_f64(rest.y * LN_2 + rest.x * SHORT_LN_2_f64.y);
    let r = add_f64(r_high, r_low);
    let lead = add_f64(1.0, r_high);
    let lost = add_f64(sub_f64(r_high, lead - 1.0), r_low);
    let general = doubled_f64(add_f64(lead, opaque_f64(lost + r * r * exp_tail_f64(r))), whole_in_f64(exponent.sum));
    return select(select(general, x * x, y == 2.0), sqrt_f64(x), y == 0.5);
}
