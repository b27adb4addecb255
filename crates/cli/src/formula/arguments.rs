//! Matching a call's arguments to a function's parameters.

use anyhow::{Result, bail};

use super::{Compute, Value};
use crate::BadCall;

/// The parameters for which NumPy takes `None`.
const MAY_BE_NONE: &str = "axis axes dtype range weights a_min a_max min max ord kind stable descending M posinf neginf \
                           start stop step copy output footprint left right";

pub(super) struct Arguments<'a> {
    pub(super) compute: &'a dyn Compute,
    pub(super) function: &'a str,
    given: Vec<(Option<&'a str>, Value)>,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(
        function: &'a str,
        method: bool,
        mut given: Vec<(Option<&'a str>, Value)>,
        compute: &'a dyn Compute,
    ) -> Self {
        // These methods take a shape as separate numbers too.
        if method
            && matches!(function, "reshape" | "transpose")
            && given.len() > 2
            && given.iter().all(|(keyword, _)| keyword.is_none())
        {
            let sizes = given.drain(1..).map(|(_, size)| size).collect();
            given.push((None, Value::Tuple(sizes)));
        }
        Self { compute, function, given }
    }

    /// The arguments without a keyword that follow the first `named`, as Python's `*rest` takes them; and the others.
    pub(super) fn without_rest(&self, named: usize) -> (Vec<Value>, Self) {
        let (mut given, end) =
            (self.given.clone(), self.given.iter().take_while(|given| given.0.is_none()).count());
        let rest = given.drain(named.min(end)..end).map(|given| given.1).collect();
        (rest, Self { given, ..*self })
    }

    /// The same call, with what `change` makes of each argument and its place.
    pub(super) fn changed(&self, change: impl Fn(usize, &Value) -> Result<Value>) -> Result<Self> {
        let each = self
            .given
            .iter()
            .enumerate()
            .map(|(place, (keyword, value))| Ok((*keyword, change(place, value)?)));
        Ok(Self { given: each.collect::<Result<_>>()?, ..*self })
    }

    pub(super) fn are_complex(&self) -> bool {
        self.given.iter().any(|given| given.1.is_complex())
    }

    /// Whether none of the arguments at `places` has a keyword.
    pub(super) fn has_positions(&self, places: &[usize]) -> bool {
        places.iter().filter_map(|&place| self.given.get(place)).all(|given| given.0.is_none())
    }

    /// Whether the parameter with this position and keyword has an argument, even `None`.
    pub(super) fn gives(&self, position: usize, keyword: &str) -> bool {
        self.given.get(position).is_some_and(|given| given.0.is_none())
            || self.given.iter().any(|given| given.0 == Some(keyword))
    }

    /// The value of the first parameter, which is called `name`.
    pub(super) fn first(&self, name: &str) -> Result<&Value> {
        match self.given.iter().find(|(keyword, _)| keyword.is_none_or(|keyword| keyword == name)) {
            Some((_, value)) => Ok(value),
            None => bail!(BadCall(format!("{} needs an array", self.function))),
        }
    }

    /// The value of each parameter. Those whose names end in `?` may be left out, and are then `None`.
    pub(super) fn bind<const N: usize>(&self, parameters: [&str; N]) -> Result<[Value; N]> {
        let names = parameters.map(|parameter| parameter.trim_end_matches('?'));
        let wrong =
            |what: String| BadCall(format!("{what}; the call is {}({})", self.function, names.join(", ")));
        let mut bound: [Option<Value>; N] = std::array::from_fn(|_| None);
        for (position, (keyword, value)) in self.given.iter().enumerate() {
            let slot = match keyword {
                Some(keyword) => names
                    .iter()
                    .position(|name| name == keyword)
                    .ok_or_else(|| wrong(format!("there is no argument {keyword}")))?,
                None if position < N => position,
                None => bail!(wrong("there are too many arguments".to_owned())),
            };
            let of_transform = self.function.contains("fft") && matches!(names[slot], "n" | "s" | "norm");
            if matches!(value, Value::None)
                && !of_transform
                && !MAY_BE_NONE.split(' ').any(|name| name == names[slot])
            {
                bail!(wrong(format!("the argument {} cannot be None", names[slot])));
            }
            if bound[slot].replace(value.clone()).is_some() {
                bail!(wrong(format!("the argument {} is given twice", names[slot])));
            }
        }
        if let Some(slot) = (0..N).find(|&slot| bound[slot].is_none() && !parameters[slot].ends_with('?')) {
            bail!(wrong(format!("the argument {} is missing", names[slot])));
        }
        Ok(bound.map(|value| value.unwrap_or(Value::None)))
    }
}
