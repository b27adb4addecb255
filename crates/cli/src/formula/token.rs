//! Python's tokens, as far as expressions need them.

use std::ops::Range;

use winnow::ascii::multispace0;
use winnow::combinator::{alt, delimited, opt};
use winnow::prelude::*;
use winnow::token::{one_of, take_till, take_while};

use super::Value;

/// Longer ones first.
const SYMBOLS: [&str; 29] = [
    "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "@", "&", "|", "^", "~",
    "<", ">", "(", ")", "[", "]", ",", ":", "=", ".",
];

/// What is wrong, and where.
pub(super) type Complaint = (Range<usize>, String);

#[derive(Clone)]
pub(super) enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

fn name<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    let rest = take_while(0.., |character: char| character.is_alphanumeric() || character == '_');
    (one_of(|character: char| character.is_alphabetic() || character == '_'), rest).take().parse_next(input)
}

pub(crate) fn is_name(text: &str) -> bool {
    name.parse(text).is_ok()
}

fn digits<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    (one_of('0'..='9'), take_while(0.., ('0'..='9', '_'))).take().parse_next(input)
}

/// Nothing if it is too large, or has a digit that its base lacks.
fn number(input: &mut &str) -> winnow::Result<Option<Value>> {
    let base = alt((alt(("0x", "0X")).value(16), alt(("0o", "0O")).value(8), alt(("0b", "0B")).value(2)));
    let based = (base, take_while(1.., |character: char| character.is_ascii_hexdigit() || character == '_'));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digits);
    let decimal =
        (alt(((digits, opt(('.', opt(digits)))).void(), ('.', digits).void())), opt(exponent)).take();
    let (base, text) = alt((based, decimal.map(|text| (10, text)))).parse_next(input)?;
    let text = text.replace('_', "");
    if base == 10 && opt(one_of(['j', 'J'])).parse_next(input)?.is_some() {
        return Ok(text.parse().ok().map(|im| Value::Complex(Box::new([0.0, im].map(Value::Float)))));
    }
    Ok(match base == 10 && text.contains(['.', 'e', 'E']) {
        true => text.parse().ok().map(Value::Float),
        false => i128::from_str_radix(&text, base).ok().map(Value::Int),
    })
}

fn token<'a>(input: &mut &'a str) -> winnow::Result<Option<Token<'a>>> {
    let quoted = |quote: char| delimited(quote, take_till(0.., quote), quote);
    let text =
        alt((quoted('\''), quoted('"'))).map(|text: &str| Some(Token::Literal(Value::Text(text.to_owned()))));
    let number = number.map(|number| number.map(Token::Literal));
    alt((
        number,
        text,
        name.map(|name| Some(Token::Name(name))),
        alt(SYMBOLS.map(|symbol| symbol.value(Some(Token::Symbol(symbol))))),
    ))
    .parse_next(input)
}

/// The tokens with their places, ending in [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Complaint> {
    let (mut rest, mut found) = (text, Vec::new());
    loop {
        let _: winnow::Result<_> = multispace0.parse_next(&mut rest);
        let start = text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            found.push((Token::End, start..start));
            return Ok(found);
        };
        match token(&mut rest) {
            Ok(Some(token)) => found.push((token, start..text.len() - rest.len())),
            Ok(None) => {
                return Err((
                    start..text.len() - rest.len(),
                    "syntax error: this number is too large, or malformed".to_owned(),
                ));
            }
            Err(_) if matches!(first, '"' | '\'') => {
                return Err((start..text.len(), "syntax error: this string is never closed".to_owned()));
            }
            Err(_) => {
                return Err((
                    start..start + first.len_utf8(),
                    format!("syntax error: unexpected character {first:?}"),
                ));
            }
        }
    }
}
