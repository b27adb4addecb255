/// Digit `i` is worth 2^(i - 150): a half of the smallest subnormal comes first.
const DIGITS: usize = 320;

/// The true sum of `values` over `divisor`, rounded once to the nearest `f32`, ties to even.
///
/// It is schoolbook arithmetic on binary digits.
pub fn exact_quotient(values: impl IntoIterator<Item = f32>, divisor: u32) -> f32 {
    let (mut columns, mut not_finite) = ([0_i64; DIGITS], 0.0_f32);
    for value in values {
        if !value.is_finite() {
            not_finite += value;
            continue;
        }
        let column = (value.abs().to_bits() >> 23).max(1);
        columns[column as usize] += libm::ldexp(value.into(), 150 - column as i32) as i64;
    }
    if not_finite != 0.0 || divisor == 0 {
        return if divisor == 0 { f32::NAN } else { not_finite };
    }

    let carry_through = |sign: i64| {
        let mut carry = 0;
        let digits = columns.map(|column| {
            let total = carry + sign * column;
            carry = total.div_euclid(2);
            total.rem_euclid(2)
        });
        (digits, carry)
    };
    let sign = if carry_through(1).1 < 0 { -1 } else { 1 };
    let (mut digits, mut rest) = (carry_through(sign).0, 0);
    for digit in digits.iter_mut().rev() {
        rest = rest * 2 + *digit;
        (*digit, rest) = (rest / i64::from(divisor), rest % i64::from(divisor));
    }

    let last_kept = digits.iter().rposition(|&digit| digit == 1).unwrap_or(0).saturating_sub(23).max(1);
    let kept = digits[last_kept..].iter().rev().fold(0, |number, digit| number * 2 + digit);
    let more = rest != 0 || digits[..last_kept - 1].contains(&1);
    let up = digits[last_kept - 1] == 1 && (more || kept % 2 == 1);
    (libm::ldexp((kept + i64::from(up)) as f64, last_kept as i32 - 150) * sign as f64) as f32
}

#[cfg(test)]
mod tests {
    use super::exact_quotient;

    #[test]
    fn rounds_once_with_ties_to_even() {
        let big = 16_777_216.0;
        assert_eq!(exact_quotient([1e38, 1.0, -1e38], 1), 1.0);
        assert_eq!(exact_quotient([big, 1.0], 1), big);
        assert_eq!(exact_quotient([big, 1.0, 1e-40], 1), big + 2.0);
        assert_eq!(exact_quotient([-big, -3.0], 1), -big - 4.0);
        assert_eq!(exact_quotient([1.0], 3), 1.0 / 3.0);
        assert_eq!(exact_quotient([f32::MAX, f32::MAX], 2), f32::MAX);
        assert_eq!(exact_quotient([f32::MAX, f32::MAX], 1), f32::INFINITY);
    }
}
