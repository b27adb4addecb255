//! Formulas: NumPy expressions, with NumPy 2's shapes, types and values.

mod arguments;
mod build;
mod call;
mod complex;
mod composed;
mod compute;
mod convert;
mod fft;
mod histogram;
mod index;
mod linalg;
mod maths;
mod matmul;
mod ndimage;
mod operators;
mod order;
mod parse;
mod promote;
mod rearrange;
mod reduce;
mod sequence;
mod sets;
mod signal;
mod tile;
mod token;
mod value;

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, anyhow, bail};
use arguments::Arguments;
pub(crate) use compute::Compute;
use parse::{Node, Syntax};
pub(crate) use token::is_name;
use value::Value;

use crate::BadCall;
use crate::npy::Contents;

/// How much of a long formula is shown on each side of a mistake.
const CONTEXT: usize = 50;
/// A complaint may quote a name or a list of any length.
const LONGEST_COMPLAINT: usize = 400;

/// A complaint about part of a formula, with a caret under that part.
fn point_at(text: &str, span: &Range<usize>, complaint: impl std::fmt::Display) -> String {
    let mut complaint = complaint.to_string();
    if let Some((cut, _)) = complaint.char_indices().nth(LONGEST_COMPLAINT) {
        complaint.replace_range(cut.., "...");
    }
    let printable = |character: char| if character.is_control() { ' ' } else { character };
    let mut before: Vec<char> = text[..span.start].chars().rev().take(CONTEXT).map(printable).collect();
    before.reverse();
    let after: String = text[span.start..].chars().take(CONTEXT).map(printable).collect();
    let carets = "^".repeat(text[span.clone()].chars().count().clamp(1, CONTEXT));
    format!("{complaint}\n  {}{after}\n  {}{carets}", String::from_iter(&before), " ".repeat(before.len()))
}

pub(crate) struct Formula<'a> {
    text: &'a str,
    /// Each after its operands, and the whole formula last.
    nodes: Vec<Node<'a>>,
}

impl<'a> Formula<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let nodes =
            parse::parse(text).map_err(|(span, complaint)| BadCall(point_at(text, &span, complaint)))?;
        Ok(Self { text, nodes })
    }

    /// Describes the result: one array, or each of a tuple. Only what that depends on runs yet.
    pub(crate) fn evaluate(
        &self,
        inputs: &HashMap<&str, Contents>,
        compute: &dyn Compute,
    ) -> Result<Vec<Contents>> {
        let names = inputs.iter().map(|(name, array)| (*name, array.into())).collect();
        let blame = |span: &Range<usize>, error: anyhow::Error| {
            // The library blames a line of this program, which means nothing to its user.
            let complaint = match error.downcast_ref() {
                Some(wavefold::Error::Invalid { reason, .. }) => point_at(self.text, span, reason),
                _ => point_at(self.text, span, &error),
            };
            if error.is::<BadCall>() { anyhow!(BadCall(complaint)) } else { anyhow!(complaint) }
        };
        match self.value(&names, compute, blame)? {
            Value::Tuple(items) if items.is_empty() => Err(anyhow!("an empty tuple has no result")),
            Value::Tuple(items) => items.iter().map(Value::contents).collect(),
            whole => whole.contents().map(|array| vec![array]),
        }
        .map_err(|error| blame(&(0..self.text.len()), error))
    }

    fn value(
        &self,
        names: &HashMap<&str, Value>,
        compute: &dyn Compute,
        blame: impl Fn(&Range<usize>, anyhow::Error) -> anyhow::Error,
    ) -> Result<Value> {
        let mut values: Vec<Value> = Vec::with_capacity(self.nodes.len());
        for (number, Node { syntax, span }) in (1..).zip(&self.nodes) {
            // Nothing is built on the last, so its length may stay on the device.
            let last = number == self.nodes.len();
            let value = step(syntax, &mut values, names, compute)
                .and_then(Value::checked)
                .and_then(|value| if last { Ok(value) } else { order::settled(value, compute) });
            values.push(value.map_err(|error| blame(span, error))?);
        }
        Ok(values.pop().unwrap_or(Value::None))
    }
}

/// Evaluates a function that is itself written as a formula. A mistake is blamed on the user's call.
fn expand<const N: usize>(text: &str, names: [(&str, Value); N]) -> Result<Value> {
    Formula::parse(text)?.value(&names.into(), &compute::Nothing, |_, error| error)
}

/// Each value has one user, which takes it.
fn step(
    syntax: &Syntax<'_>,
    values: &mut [Value],
    inputs: &HashMap<&str, Value>,
    compute: &dyn Compute,
) -> Result<Value> {
    let mut take = |node: &usize| std::mem::replace(&mut values[*node], Value::None);
    Ok(match syntax {
        Syntax::Literal(value) => value.clone(),
        Syntax::Name(name) => match (inputs.get(name), Value::named(name)) {
            (Some(value), _) => value.clone(),
            (None, Some(value)) => value,
            (None, None) => {
                let mut given: Vec<&str> = inputs.keys().copied().collect();
                given.sort_unstable();
                let given = if given.is_empty() { "none".to_owned() } else { given.join(", ") };
                bail!(BadCall(format!(
                    "unknown name {name}: add {name}=FILE.npy (the arrays given: {given})"
                )));
            }
        },
        Syntax::Unary(operator, operand) => operators::unary(operator, &take(operand))?,
        Syntax::Binary(operator, left, right) => {
            let (left, right) = (take(left), take(right));
            match sequence::operate(operator, &left, &right)? {
                Some(sequence) => sequence,
                None if *operator == "**" => operators::checked_power(&left, &right, compute)?,
                None => operators::binary(operator, &left, &right)?,
            }
        }
        Syntax::Tuple(items) => Value::Tuple(items.iter().map(take).collect()),
        Syntax::List(items) => Value::List(items.iter().map(take).collect()),
        Syntax::Slice(bounds) => {
            let [start, stop, step] =
                bounds.map(|bound| bound.map_or(Ok(None), |node| take(&node).optional(Value::integer)));
            Value::Slice([start?, stop?, step?])
        }
        Syntax::Index(array, index) => {
            let index = take(index);
            take(array).each_part(|part| order::index(part, index.clone(), compute))?
        }
        Syntax::Attribute(array, name) => call::attribute(&take(array), name)?,
        Syntax::Call { module, name, method, arguments } => {
            let arguments = arguments.iter().map(|(keyword, node)| (*keyword, take(node)));
            call::function(*module, Arguments::new(name, *method, arguments.collect(), compute))?
        }
    })
}
