//! Fits a kernel's files to its generated constants. They are valid without this; it only makes them fast.
//!
//! Loops such as `for (var k = 0u; k < N; k++)` are written out. WGSL cannot ask for unrolling, and a driver that
//! declines to do it keeps the arrays that such a loop indexes in memory instead of registers. Branches that a flag
//! rules out are dropped, since a driver inlines all that they call before it sees as much.

/// The counter and the bound of the loop that `line` opens.
fn counted(line: &str) -> Option<(&str, &str)> {
    let (counter, rest) = line.trim().strip_prefix("for (var ")?.split_once(" = 0u; ")?;
    Some((counter, rest.strip_prefix(&format!("{counter} < "))?.strip_suffix(&format!("; {counter}++) {{"))?))
}

/// `file` with those loops unrolled, unless they break.
pub(super) fn unroll(file: &str, constants: &[(String, usize)]) -> String {
    let (mut unrolled, mut lines) = (String::new(), file.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        let known = |(counter, bound)| Some((counter, constants.iter().find(|(name, _)| name == bound)?.1));
        let Some((counter, turns)) = counted(line).and_then(known) else {
            unrolled.push_str(line);
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        let closing = format!("{indent}}}\n");
        let body = unroll(&String::from_iter(lines.by_ref().take_while(|line| *line != closing)), constants);
        if body.contains("break;") {
            unrolled.extend([line, &body, &closing]);
        } else {
            let turn = |k| format!("{indent}{{\n{indent}    const {counter} = {k}u;\n{body}{closing}");
            unrolled.extend((0..turns).map(turn));
        }
    }
    unrolled
}

/// What `condition` always is, if `flags` tell.
fn decided(condition: &str, flags: &[(String, bool)]) -> Option<bool> {
    let known = |term: &str| {
        let flag = flags.iter().find(|(name, _)| name == term.trim_start_matches('!'))?;
        Some(flag.1 != term.starts_with('!'))
    };
    // One term settles a chain of `||` if it is true, and one of `&&` if it is false.
    let settled_by = |value: bool, own: &str, other: &str| {
        (!condition.contains(other) && condition.split(own).any(|term| known(term) == Some(value)))
            .then_some(value)
    };
    settled_by(true, " || ", "&&").or_else(|| settled_by(false, " && ", "||"))
}

/// `file` without the branches that cannot be taken.
pub(super) fn prune(file: &str, flags: &[(String, bool)]) -> String {
    let (mut kept, mut lines) = (String::new(), file.split_inclusive('\n').peekable());
    let mut rest_of_chain: Option<String> = None;
    while let Some(line) = rest_of_chain.take().or_else(|| lines.next().map(str::to_owned)) {
        let condition = line.trim().strip_prefix("if ").and_then(|rest| rest.strip_suffix(" {"));
        let Some(taken) = condition.and_then(|condition| decided(condition, flags)) else {
            kept.push_str(&line);
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        let closing = format!("{indent}}}");
        let body =
            String::from_iter(std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(&closing))));
        let otherwise = lines.next().and_then(|end| end[closing.len()..].strip_prefix(" else "));
        if taken {
            kept += &format!("{indent}{{\n{}{closing}\n", prune(&body, flags));
            otherwise.and_then(|_| lines.find(|line| line.trim_end() == closing));
        } else {
            rest_of_chain = otherwise.map(|rest| format!("{indent}{rest}"));
        }
    }
    kept
}

/// Makes `statement` the first of the entry point.
pub(super) fn open_with(source: &mut String, statement: &str) {
    if let Some(brace) = source.find("fn main(").and_then(|main| Some(main + source[main..].find('{')?)) {
        source.insert_str(brace + 1, &format!("\n    {statement}"));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn drops_only_the_branches_that_flags_rule_out() {
        let chain = |first: &str, second: &str| {
            format!("if {first} {{\n    a;\n}} else if {second} {{\n    b;\n}} else {{\n    c;\n}}\nd;\n")
        };
        let pruned = |first, second| super::prune(&chain(first, second), &[("ON".to_owned(), true)]);
        assert_eq!(pruned("x || ON", "x"), "{\n    a;\n}\nd;\n");
        assert_eq!(pruned("x && !ON", "ON"), "{\n    b;\n}\nd;\n");
        assert_eq!(pruned("!ON", "!ON"), "{\n    c;\n}\nd;\n");
        assert_eq!(pruned("!ON", "x"), "if x {\n    b;\n} else {\n    c;\n}\nd;\n");
        for open in ["ON && x", "!ON && x || y", "ONE"] {
            assert_eq!(pruned(open, "x"), chain(open, "x"));
        }
    }

    #[test]
    fn unrolls_only_loops_to_a_known_constant() {
        let looped =
            |bound: &str| format!("for (var k = 0u; k < {bound}; k++) {{\n    if a {{\n    }}\n}}\n");
        let turn = |k: u32| format!("{{\n    const k = {k}u;\n    if a {{\n    }}\n}}\n");
        assert_eq!(
            super::unroll(&(looped("N") + &looped("n")), &[("N".to_owned(), 2)]),
            turn(0) + &turn(1) + &looped("n")
        );
    }
}
