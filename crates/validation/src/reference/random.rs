use std::f64::consts::TAU;

/// Threefry-2x32 with 20 rounds.
pub(crate) fn threefry(counter: [u32; 2], key: [u32; 2]) -> [u32; 2] {
    let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1bd1_1bda];
    let [mut a, mut b] = [counter[0].wrapping_add(key[0]), counter[1].wrapping_add(key[1])];
    for round in 0..20 {
        a = a.wrapping_add(b);
        b = b.rotate_left([13, 15, 26, 6, 17, 29, 16, 24][round % 8]) ^ a;
        if round % 4 == 3 {
            let injection = round / 4 + 1;
            a = a.wrapping_add(keys[injection % 3]);
            b = b.wrapping_add(keys[(injection + 1) % 3]).wrapping_add(injection as u32);
        }
    }
    [a, b]
}

/// The bits behind element `index` of a random array. A uniform float is the top bits of draw 0.
pub(crate) fn random_bits(seed: u64, index: u32, draw: u32) -> u64 {
    let [low, high] = threefry([index, draw], [seed as u32, (seed >> 32) as u32]);
    u64::from(high) << 32 | u64::from(low)
}

/// Element `index` of `random_integers` over `0..span`, which is at most 2^64; `wide` for a 64-bit type.
pub(crate) fn random_integer(seed: u64, index: u32, span: u128, wide: bool) -> u128 {
    let [first, second] = [0, 1].map(|draw| u128::from(random_bits(seed, index, draw)));
    (first * span + if wide { (second * span) >> 64 } else { 0 }) >> 64
}

/// Element `index` of `random_normal`.
pub(crate) fn random_normal(seed: u64, index: u32) -> f64 {
    let bits = random_bits(seed, index, 0);
    let positive = (bits >> 32) as f32 / 2_f32.powi(32) + 2_f32.powi(-33);
    (-2.0 * f64::from(positive).ln()).sqrt() * (TAU * f64::from(bits as u32) / 2_f64.powi(32)).cos()
}

#[cfg(test)]
mod tests {
    use super::threefry;

    /// The known answers published with Random123.
    #[test]
    fn gives_the_published_answers() {
        assert_eq!(threefry([0; 2], [0; 2]), [0x6b20_0159, 0x99ba_4efe]);
        assert_eq!(threefry([u32::MAX; 2], [u32::MAX; 2]), [0x1cb9_96fc, 0xbb00_2be7]);
        assert_eq!(
            threefry([0x243f_6a88, 0x85a3_08d3], [0x1319_8a2e, 0x0370_7344]),
            [0xc492_3a9c, 0x483d_f7a0]
        );
    }
}
