use wavefold::{DType, f16};

use crate::{Sample, Tensor, Value};

/// A float type's least subnormal, least normal and largest values.
fn limits(dtype: DType) -> [f64; 3] {
    match dtype {
        DType::F16 => [f16::from_bits(1).into(), f16::MIN_POSITIVE.into(), f16::MAX.into()],
        DType::F32 => [f32::from_bits(1).into(), f32::MIN_POSITIVE.into(), f32::MAX.into()],
        _ => [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX],
    }
}

/// Seeded test data. The same seed gives the same data on every machine.
#[derive(Clone, Debug)]
pub struct Generator(u64);

impl Generator {
    /// A generator at the start of `seed`'s sequence.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits, by Steele, Lea and Flood's SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    }

    /// A number below `end`, or 0 if that is 0.
    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end.max(1) as u64) as usize
    }

    /// A number from 0 up to but not including 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// One of `choices`.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// Floats from -4 to 4, or integers from their whole range.
    pub fn ordinary(&mut self, dtype: DType, shape: &[usize]) -> Tensor {
        Tensor::from_fn(dtype, shape, |_| match dtype {
            DType::Bool => Value::from(self.bits() & 1 == 1),
            _ if dtype.is_float() => Value::Float(self.unit() * 8.0 - 4.0).cast(dtype),
            _ => Value::Int(self.bits().into()).cast(dtype),
        })
    }

    /// Values of every magnitude: floats with random bits, or integers of random width.
    pub fn wild(&mut self, dtype: DType, shape: &[usize]) -> Tensor {
        Tensor::from_fn(dtype, shape, |_| match dtype {
            DType::F16 => f16::from_bits(self.bits() as u16).value(),
            DType::F32 => f32::from_bits(self.bits() as u32).value(),
            DType::F64 => f64::from_bits(self.bits()).value(),
            _ => Value::Int((self.bits() as i64 >> self.below(64)).into()).cast(dtype),
        })
    }

    /// Floats just above the subnormals, and floats just below overflow, where a step on the way to a result
    /// may leave the range. Integers are [`wild`](Self::wild).
    pub(crate) fn extreme(&mut self, dtype: DType, shape: &[usize]) -> [Tensor; 2] {
        if !dtype.is_float() {
            return [(); 2].map(|()| self.wild(dtype, shape));
        }
        let [_, least, most] = limits(dtype);
        [(least, 1.0), (most, -1.0)].map(|(end, inwards)| {
            Tensor::from_fn(dtype, shape, |_| {
                let factor = libm::exp2(self.unit() * 16.0 * inwards);
                Value::Float(end * factor * self.pick(&[1.0, -1.0])).cast(dtype)
            })
        })
    }

    /// Keys in each of the arrangements that sorts and scans meet: random, sorted, reversed, all equal,
    /// and of few values.
    pub fn arrangements(&mut self, dtype: DType, count: usize) -> [Tensor; 5] {
        let (random, few) = (self.ordinary(dtype, &[count]), self.ordinary(dtype, &[3]).values);
        let order = crate::reference::argsort(&random.values, false);
        let sorted = Tensor::from_fn(dtype, &[count], |index| random.values[order[index]]);
        let reversed = Tensor::from_fn(dtype, &[count], |index| sorted.values[count - 1 - index]);
        let (equal, few) = (random.map(dtype, |_| few[0]), random.map(dtype, |_| self.pick(&few)));
        [random, sorted, reversed, equal, few]
    }

    /// Elements drawn from [`special`](Self::special).
    pub fn tricky(&mut self, dtype: DType, shape: &[usize]) -> Tensor {
        let special = Self::special(dtype);
        Tensor::from_fn(dtype, shape, |_| self.pick(&special))
    }

    /// Values of both signs round each power of two up to 2^64, where rounding and conversion change course:
    /// its neighbours, and the halves and ties of each width of float.
    pub(crate) fn boundaries(dtype: DType) -> Vec<Value> {
        let mut values = Vec::new();
        for exponent in -1..=64 {
            let power = 2_f64.powi(exponent);
            let ties = [11, 24, 53].map(|digits| power * 2_f64.powi(-digits));
            let steps = ties.into_iter().flat_map(|tie| [tie, 2.0 * tie, 3.0 * tie]);
            for step in steps.chain([0.0, 0.25, 0.5, 0.75, 1.5]).flat_map(|step| [step, -step]) {
                let whole = power as i128 + step as i128;
                match dtype.is_float() {
                    true => values.extend([power + step, -power - step].map(Value::Float)),
                    // One past a tie is what a conversion that rounds twice gets wrong.
                    false => values.extend([whole, whole + 1, -whole, -whole - 1].map(Value::Int)),
                }
            }
        }
        values.into_iter().map(|value| value.cast(dtype)).collect()
    }

    /// The values at which operations tend to break: zeros, limits, halves, subnormals, NaNs of both signs.
    pub fn special(dtype: DType) -> Vec<Value> {
        if !dtype.is_float() {
            let top = 1_i128 << (dtype.bytes() * 8 - 1);
            let values =
                [0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 768, 65_519, (1 << 24) + 1, 1 << 32, top - 1, top];
            return values
                .iter()
                .flat_map(|&value| [value, -value])
                .map(|value| Value::Int(value).cast(dtype))
                .collect();
        }
        let powers = [31, 32, 63, 64].map(|exponent| 2_f64.powi(exponent));
        let plain = [
            0.0,
            1e-6,
            0.1,
            0.5,
            1.0,
            1.5,
            2.0,
            2.5,
            3.0,
            44.0,
            88.5,
            255.9,
            65_520.0,
            1e5,
            f64::INFINITY,
            f64::NAN,
        ];
        let values = plain.into_iter().chain(limits(dtype)).chain(powers);
        values.flat_map(|value| [value, -value]).map(|value| Value::Float(value).cast(dtype)).collect()
    }
}
