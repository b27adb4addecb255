//! Python's expression grammar, by precedence climbing.
//!
//! Nodes go into one list, each after its operands, so that a long chain needs no recursion to evaluate
//! or drop. Only nesting recurses, and that is limited.

use std::ops::Range;

use super::Value;
use super::token::{Complaint, Token, tokens};

/// How deep brackets, calls, powers and unary operators may nest.
const MAX_DEPTH: usize = 200;
/// A little under what Linux allows one argument.
const MAX_BYTES: usize = 100_000;

const COMPARISON: u8 = 1;
const UNARY: u8 = 8;

/// One whose functions are called with its name before theirs.
#[derive(Clone, Copy)]
pub(super) enum Module {
    Fft,
    Ndimage,
}

impl Module {
    /// An input may be called `fft`, and have methods.
    fn of(prefix: &str, function: &str) -> Option<Self> {
        match prefix {
            "ndimage" => Some(Self::Ndimage),
            "fft" if function.contains("fft") => Some(Self::Fft),
            _ => None,
        }
    }
}

pub(super) enum Syntax<'a> {
    Literal(Value),
    Name(&'a str),
    Unary(&'static str, usize),
    Binary(&'static str, usize, usize),
    Tuple(Vec<usize>),
    List(Vec<usize>),
    Slice([Option<usize>; 3]),
    Index(usize, usize),
    Attribute(usize, &'a str),
    /// A method's receiver is its first argument.
    Call {
        module: Option<Module>,
        name: &'a str,
        method: bool,
        arguments: Vec<(Option<&'a str>, usize)>,
    },
}

pub(super) struct Node<'a> {
    pub(super) syntax: Syntax<'a>,
    pub(super) span: Range<usize>,
}

type Parsed<T = usize> = Result<T, Complaint>;

fn precedence(symbol: &str) -> Option<u8> {
    Some(match symbol {
        "<" | "<=" | ">" | ">=" | "==" | "!=" => COMPARISON,
        "|" => 2,
        "^" => 3,
        "&" => 4,
        "<<" | ">>" => 5,
        "+" | "-" => 6,
        "*" | "/" | "//" | "%" | "@" => 7,
        "**" => UNARY + 1,
        _ => return None,
    })
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
    nodes: Vec<Node<'a>>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn at(&self, symbol: &str) -> bool {
        matches!(self.peek(0), Token::Symbol(next) if *next == symbol)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        self.next += usize::from(found);
        found
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let advice = match self.peek(0) {
            Token::Name("and" | "or" | "not") => {
                "; on arrays use &, | and ~, with each comparison in brackets"
            }
            Token::Name("if") => "; to choose, use where(condition, a, b)",
            Token::End => ", but the formula ends",
            _ => "",
        };
        Err((self.span(), format!("syntax error: expected {what}{advice}")))
    }

    fn push(&mut self, syntax: Syntax<'a>, span: Range<usize>) -> usize {
        self.nodes.push(Node { syntax, span });
        self.nodes.len() - 1
    }

    /// Items with commas between, up to and including `close`; and whether there was any comma.
    fn items<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<(Vec<T>, bool)> {
        let (mut items, mut comma) = (Vec::new(), false);
        let closed = |parser: &mut Self| {
            if close.is_empty() { matches!(parser.peek(0), Token::End) } else { parser.eat(close) }
        };
        while !closed(self) {
            items.push(item(self)?);
            if closed(self) {
                break;
            }
            if !self.eat(",") {
                return self.expected(&if close.is_empty() {
                    "an operator".to_owned()
                } else {
                    format!("an operator, a comma or {close}")
                });
            }
            comma = true;
        }
        Ok((items, comma))
    }

    /// One item as itself, or else a tuple.
    fn group(&mut self, close: &str, item: fn(&mut Self) -> Parsed) -> Parsed {
        let span = self.span();
        Ok(match self.items(close, item)? {
            (items, false) if items.len() == 1 => items[0],
            (items, _) => self.push(Syntax::Tuple(items), span),
        })
    }

    fn expression(&mut self) -> Parsed {
        self.depth_limited(|parser| parser.binary(0))
    }

    fn depth_limited(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth > MAX_DEPTH {
            return Err((self.span(), format!("the formula is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// An expression of operators that bind at least as tightly as `lowest`.
    fn binary(&mut self, lowest: u8) -> Parsed {
        let span = self.span();
        let mut left = match *self.peek(0) {
            Token::Symbol(symbol @ ("-" | "+" | "~")) => {
                self.next += 1;
                let operand = self.depth_limited(|parser| parser.binary(UNARY))?;
                self.push(Syntax::Unary(symbol, operand), span)
            }
            _ => self.postfix()?,
        };
        let mut compared = false;
        while let Token::Symbol(symbol) = *self.peek(0)
            && let Some(level) = precedence(symbol).filter(|&level| level >= lowest)
        {
            let span = self.span();
            if level == COMPARISON && std::mem::replace(&mut compared, true) {
                return Err((
                    span,
                    "comparisons of arrays cannot be chained; write (a < b) & (b < c)".to_owned(),
                ));
            }
            self.next += 1;
            let right = if symbol == "**" {
                self.depth_limited(|parser| parser.binary(UNARY))?
            } else {
                self.binary(level + 1)?
            };
            left = self.push(Syntax::Binary(symbol, left, right), span);
        }
        Ok(left)
    }

    fn postfix(&mut self) -> Parsed {
        let mut value = self.atom()?;
        loop {
            let span = self.span();
            if self.eat("[") {
                if self.at("]") {
                    return self.expected("an index");
                }
                let index = self.group("]", Self::subscript)?;
                value = self.push(Syntax::Index(value, index), span);
            } else if self.eat(".") {
                let Token::Name(name) = *self.peek(0) else { return self.expected("a name") };
                value = self.named(None, name, Some(value))?;
            } else {
                return Ok(value);
            }
        }
    }

    /// A name or an attribute, or a call if brackets follow.
    fn named(&mut self, module: Option<Module>, name: &'a str, receiver: Option<usize>) -> Parsed {
        let span = self.span();
        self.next += 1;
        if !self.eat("(") {
            return Ok(self.push(
                receiver.map_or(Syntax::Name(name), |receiver| Syntax::Attribute(receiver, name)),
                span,
            ));
        }
        let arguments: Vec<_> = receiver
            .map(|receiver| (None, receiver))
            .into_iter()
            .chain(self.items(")", Self::argument)?.0)
            .collect();
        if let Some(pair) = arguments.windows(2).find(|pair| pair[0].0.is_some() && pair[1].0.is_none()) {
            let complaint = "syntax error: an argument without a keyword follows one with a keyword";
            return Err((self.nodes[pair[1].1].span.clone(), complaint.to_owned()));
        }
        Ok(self.push(Syntax::Call { module, name, method: receiver.is_some(), arguments }, span))
    }

    fn argument(&mut self) -> Parsed<(Option<&'a str>, usize)> {
        let keyword = match (self.peek(0), self.peek(1)) {
            (&Token::Name(keyword), Token::Symbol("=")) => Some(keyword),
            _ => None,
        };
        self.next += keyword.map_or(0, |_| 2);
        Ok((keyword, self.expression()?))
    }

    fn subscript(&mut self) -> Parsed {
        let (span, mut bounds) = (self.span(), [None; 3]);
        for (position, bound) in bounds.iter_mut().enumerate() {
            if !self.at(":") && (position == 0 || !(self.at(",") || self.at("]"))) {
                *bound = Some(self.expression()?);
            }
            match (position, *bound) {
                (0 | 1, _) if self.eat(":") => {}
                (0, Some(plain)) => return Ok(plain),
                _ => break,
            }
        }
        Ok(self.push(Syntax::Slice(bounds), span))
    }

    fn atom(&mut self) -> Parsed {
        // Formulas pasted from Python often keep their prefix.
        while let (Token::Name("np" | "numpy" | "scipy" | "linalg"), Token::Symbol("."), Token::Name(_)) =
            (self.peek(0), self.peek(1), self.peek(2))
        {
            self.next += 2;
        }
        if let (&Token::Name(prefix), Token::Symbol("."), &Token::Name(name), Token::Symbol("(")) =
            (self.peek(0), self.peek(1), self.peek(2), self.peek(3))
            && let Some(module) = Module::of(prefix, name)
        {
            self.next += 2;
            return self.named(Some(module), name, None);
        }
        let span = self.span();
        let literal = match self.peek(0).clone() {
            Token::Name("and" | "or" | "not") => return self.expected("a value"),
            Token::Name(name) => return self.named(None, name, None),
            Token::Symbol("(") if self.eat("(") => return self.group(")", Self::expression),
            Token::Symbol("[") if self.eat("[") => {
                let items = self.items("]", Self::expression)?.0;
                return Ok(self.push(Syntax::List(items), span));
            }
            Token::Symbol("...") => Value::Ellipsis,
            Token::Literal(value) => value,
            _ => return self.expected("a value"),
        };
        self.next += 1;
        Ok(self.push(Syntax::Literal(literal), span))
    }
}

pub(super) fn parse(text: &str) -> Parsed<Vec<Node<'_>>> {
    if text.len() > MAX_BYTES {
        return Err((0..0, format!("the formula has {} bytes, and the most is {MAX_BYTES}", text.len())));
    }
    let mut parser = Parser { tokens: tokens(text)?, next: 0, depth: 0, nodes: Vec::new() };
    if matches!(parser.peek(0), Token::End) {
        return parser.expected("a value");
    }
    parser.group("", Parser::expression)?;
    Ok(parser.nodes)
}
