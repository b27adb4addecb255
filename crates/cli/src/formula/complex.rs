//! Complex numbers. A function that is linear works on each part, and one that is not listed here refuses them.

use anyhow::{Result, bail, ensure};
use wavefold::{AnyArray, Array, Complex, DType, Precision};

use super::{Arguments, Value, expand, promote};

/// These treat each part of their first argument alike.
const LINEAR: &str = "reshape ravel flatten transpose permute_dims swapaxes moveaxis expand_dims squeeze broadcast_to flip \
                      fliplr flipud roll diff pad take take_along_axis tile repeat tril triu atleast_1d atleast_2d \
                      concatenate concat stack hstack vstack column_stack sum mean cumsum negative positive round around \
                      array asarray astype copy zeros_like";
/// These are written in terms of what takes complex numbers.
const COMPOSED: &str = "add subtract multiply divide true_divide power pow equal not_equal isclose allclose array_equal \
                        outer shape size ndim";
/// NumPy multiplies out a whole power below this.
const LONGEST_POWER: i128 = 100;

/// A function of the real families.
type Call<'a> = &'a dyn Fn(&Arguments<'_>) -> Result<Value>;

/// The type of the parts of the complex numbers that values of `dtype` meet.
fn precision(dtype: DType) -> DType {
    if matches!(dtype, DType::F16 | DType::F32) { DType::F32 } else { DType::F64 }
}

impl Value {
    pub(super) fn from_complex<P: Precision>(array: Array<Complex<P>>) -> Self {
        Self::Complex(Box::new([array.re().into(), array.im().into()]))
    }

    /// The type of the parts, if it is a complex type or the name of one.
    fn complex_type(&self) -> Option<DType> {
        match self {
            Self::ComplexType(part) => Some(*part),
            Self::Text(name) => Self::named(name)?.complex_type(),
            _ => None,
        }
    }

    /// Whether it is complex or a complex type, or holds such a thing.
    pub(super) fn is_complex(&self) -> bool {
        matches!(self, Self::Complex(_))
            || self.complex_type().is_some()
            || self.items().is_some_and(|items| items.iter().any(Self::is_complex))
    }

    /// The real part for 0, and the imaginary one for 1, in the same structure.
    pub(super) fn part(&self, part: usize) -> Result<Self> {
        Ok(match self {
            Self::Complex(parts) => parts[part].clone(),
            Self::Tuple(_) | Self::List(_) => Self::List(self.each(|item| item.part(part))?),
            _ if part == 0 => self.clone(),
            Self::Bool(_) => Self::Bool(false),
            Self::Int(_) => Self::Int(0),
            Self::Float(_) => Self::Float(0.0),
            Self::Double(_) => Self::Double(0.0),
            _ => expand("zeros_like(x)", [("x", self.clone())])?,
        })
    }

    /// What `work` makes of each part of a complex number, or of a real one.
    pub(super) fn each_part(self, work: impl Fn(Self) -> Result<Self>) -> Result<Self> {
        match self {
            Self::Complex(parts) => {
                let [re, im] = parts.map(work);
                Ok(Self::Complex(Box::new([re?, im?])))
            }
            real => work(real),
        }
    }

    pub(super) fn complex_array<P: Precision>(&self) -> Result<Array<Complex<P>>> {
        let [re, im] = [0, 1].map(|part| self.part(part)?.array_of(P::DTYPE));
        Ok(Array::from_parts(re?.cast::<P>(), im?.cast::<P>()))
    }

    pub(super) fn precision(&self) -> Result<DType> {
        Ok(precision(promote::common(&[&self.part(0)?])?))
    }

    /// As an array with a last axis of pairs.
    pub(super) fn pairs(&self) -> Result<AnyArray> {
        Ok(match self.precision()? {
            DType::F32 => self.complex_array::<f32>()?.to_pairs().into(),
            _ => self.complex_array::<f64>()?.to_pairs().into(),
        })
    }

    fn known_complex(&self) -> Option<Complex<f64>> {
        let [re, im] = [0, 1].map(|part| self.part(part).ok()?.known());
        Some(Complex::new(re?.float(), im?.float()))
    }
}

/// The NumPy value that has what `work` gives for each part.
fn assembled(work: impl Fn(usize) -> Result<Value>) -> Result<Value> {
    let parts = [work(0)?.checked()?, work(1)?.checked()?];
    let dtype = precision(promote::common(&[&parts[0], &parts[1]])?);
    Value::Complex(Box::new(parts)).each_part(|part| part.converted(dtype))
}

fn of_arrays<P: Precision>(operator: &str, a: &Value, b: &Value) -> Result<Value> {
    let (a, b) = (a.complex_array::<P>()?, b.complex_array::<P>()?);
    Ok(Value::from_complex(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "@" => a.matmul(&b),
        "==" => return Ok(a.eq(b).into()),
        "!=" => return Ok(a.ne(b).into()),
        _ => bail!("{operator} is not defined for complex numbers"),
    }))
}

fn power(base: &Value, exponent: &Value) -> Result<Value> {
    let names = |base: Value| [("x", base), ("n", exponent.clone())];
    match (base.number().map(|base| base.float()), exponent.number().filter(|n| n.float().fract() == 0.0)) {
        (Some(base), _) if base > 0.0 => expand("exp(n * x)", names(Value::Float(base.ln()))),
        (_, Some(whole)) if whole.float().abs() < LONGEST_POWER as f64 => match whole.float() as i128 {
            0 => assembled(|part| expand(["ones_like(x)", "zeros_like(x)"][part], names(base.part(0)?))),
            1 => Ok(base.clone()),
            times @ ..0 => operate("/", &Value::Int(1), &power(base, &Value::Int(-times))?),
            times => expand(
                ["x * x", "x * x * n"][times as usize % 2],
                [("x", power(base, &Value::Int(times / 2))?), ("n", base.clone())],
            ),
        },
        _ => bail!(
            "a complex power needs a plain number: a positive base, or a whole exponent under {LONGEST_POWER}"
        ),
    }
}

/// An operator with a complex number on either side.
pub(super) fn operate(operator: &str, a: &Value, b: &Value) -> Result<Value> {
    let reals = [a.part(0)?, b.part(0)?];
    let plain = reals.iter().all(|real| real.number().is_some());
    let known = a.known_complex().zip(b.known_complex()).and_then(|(a, b)| match operator {
        "+" => Some(a + b),
        "-" => Some(a - b),
        "*" => Some(a * b),
        "/" => Some(a.fdiv(b)).filter(|quotient| quotient.is_finite()),
        "**" if plain && b.im == 0.0 && b.re.fract() == 0.0 && b.re.abs() <= LONGEST_POWER as f64 => {
            Some(a.powi(b.re as i32))
        }
        "**" if plain => Some(a.powc(b)),
        _ => None,
    });
    ensure!(!(plain && operator == "/" && b.known_complex() == Some(Complex::ZERO)), "division by zero");
    ensure!(operator != "**" || known.is_none_or(Complex::is_finite), "this complex power is not finite");
    let number = if plain { Value::Float } else { Value::Double };
    match (known, precision(promote::common(&[&reals[0], &reals[1]])?)) {
        (Some(z), _) => Ok(Value::Complex(Box::new([z.re, z.im].map(number)))),
        _ if operator == "**" => power(a, b),
        (_, DType::F32) => of_arrays::<f32>(operator, a, b),
        _ => of_arrays::<f64>(operator, a, b),
    }
}

/// `real`, `imag`, `conj`, `angle` and the complex types, which take real numbers too.
pub(super) fn own(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(Some(match (arguments.function, Value::named(arguments.function)) {
        (name @ ("real" | "imag"), _) => {
            arguments.bind(["val"])?[0].part(usize::from(name == "imag"))?.operand()?
        }
        ("conj" | "conjugate", _) => match arguments.bind(["x"])? {
            [z] if z.is_complex() => {
                assembled(|part| expand(["x", "negative(x)"][part], [("x", z.part(part)?)]))?
            }
            [x] => x.converted(promote::counting(promote::common(&[&x])?))?,
        },
        ("angle", _) => {
            let [z, degrees] = arguments.bind(["z", "deg?"])?;
            let formula = if degrees.flag()? { "arctan2(y, x) * (180 / pi)" } else { "arctan2(y, x)" };
            let y = if z.is_complex() { z.part(1)? } else { Value::Int(0) };
            expand(formula, [("x", z.part(0)?), ("y", y)])?
        }
        ("complex", _) => {
            let [re, im] = arguments.bind(["real", "imag?"])?;
            Value::Complex(Box::new([re.float()?, im.or(Value::Int(0)).float()?].map(Value::Float)))
        }
        (_, Some(Value::ComplexType(dtype))) => {
            let [z] = arguments.bind(["x"])?;
            assembled(|part| z.part(part)?.converted(dtype))?
        }
        _ => return Ok(None),
    }))
}

/// A function that has been given something complex. `real` calls it on real arguments.
pub(super) fn call(arguments: &Arguments<'_>, real: Call<'_>) -> Result<Value> {
    let name = arguments.function;
    let among = |names: &str| names.split(' ').any(|other| other == name);
    // The call on the given parts of the arguments at these places.
    let on = |parts: &[(usize, usize)]| {
        real(&arguments.changed(|place, value| match (parts.iter().find(|own| own.0 == place), value) {
            (Some(&(_, part)), _) => value.part(part),
            (None, Value::Type(_) | Value::Text(_)) if value.dtype().is_ok() && name != "pad" => {
                bail!("a real type would lose the imaginary parts; use real or abs")
            }
            (None, _) => Ok(value.complex_type().map_or_else(|| value.clone(), Value::Type)),
        })?)
    };
    let of_parts = |formula| {
        let [z] = arguments.bind(["x"])?;
        expand(formula, [("re", z.part(0)?), ("im", z.part(1)?), ("z", z.operand()?)])
    };
    if among(LINEAR) || among("append where full") {
        let places: &[usize] = match name {
            "append" => &[0, 1],
            "where" => &[1, 2],
            "full" => &[1],
            _ => &[0],
        };
        ensure!(arguments.has_positions(places), "give {name} its complex arrays by position");
        ensure!(
            name != "pad" || !arguments.gives(3, "constant_values"),
            "pad gives complex numbers only the constant 0"
        );
        return assembled(|part| on(&Vec::from_iter(places.iter().map(|&place| (place, part)))));
    }
    match name {
        _ if among(COMPOSED) => real(arguments),
        "zeros" | "ones" | "ones_like" | "eye" | "identity" | "arange" | "linspace" => {
            let made = on(if name == "ones_like" { &[(0, 0)] } else { &[] })?;
            assembled(|part| made.part(part))
        }
        "len" => on(&[(0, 0)]),
        "abs" | "absolute" => of_parts("hypot(re, im)"),
        "isnan" => of_parts("isnan(re) | isnan(im)"),
        "isinf" => of_parts("isinf(re) | isinf(im)"),
        "isfinite" => of_parts("isfinite(re) & isfinite(im)"),
        "square" | "reciprocal" => {
            let result = of_parts(if name == "square" { "z * z" } else { "1 / z" })?;
            assembled(|part| result.part(part))
        }
        "norm" => real(&arguments.changed(|place, value| {
            if place == 0 && value.is_complex() {
                expand("abs(z)", [("z", value.clone())])
            } else {
                Ok(value.clone())
            }
        })?),
        "exp" => {
            let [z] = arguments.bind(["x"])?;
            match (z.known_complex().map(Complex::exp).filter(|z| z.is_finite()), z.precision()?) {
                (Some(z), _) => Ok(Value::Complex(Box::new([z.re, z.im].map(Value::Double)))),
                (_, DType::F32) => Ok(Value::from_complex(z.complex_array::<f32>()?.exp())),
                _ => Ok(Value::from_complex(z.complex_array::<f64>()?.exp())),
            }
        }
        "matmul" | "dot" | "vdot" => {
            let product = |left: usize, right: usize| on(&[(0, left), (1, right)]);
            // `vdot` conjugates its first factor.
            let joins = if name == "vdot" { ["a + b", "a - b"] } else { ["a - b", "a + b"] };
            assembled(|part| expand(joins[part], [("a", product(0, part)?), ("b", product(1, 1 - part)?)]))
        }
        _ => bail!("{name} is not defined for complex numbers; use real, imag or abs"),
    }
}
