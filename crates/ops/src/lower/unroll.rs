//! Writes out loops such as `for (var k = 0u; k < N; k++)`, where `N` is a generated constant.
//!
//! WGSL cannot ask for unrolling, and a driver that declines to do it keeps the arrays that such a loop
//! indexes in memory instead of registers. The files stay valid without this; it only makes them fast.

/// The counter and the bound of the loop that `line` opens.
fn counted(line: &str) -> Option<(&str, &str)> {
    let (counter, rest) = line.trim().strip_prefix("for (var ")?.split_once(" = 0u; ")?;
    Some((counter, rest.strip_prefix(&format!("{counter} < "))?.strip_suffix(&format!("; {counter}++) {{"))?))
}

/// `file` with those loops unrolled, unless they break.
pub(super) fn unroll(file: &str, constants: &[(&str, usize)]) -> String {
    let (mut unrolled, mut lines) = (String::new(), file.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        let known = |(counter, bound)| Some((counter, constants.iter().find(|(name, _)| *name == bound)?.1));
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

#[cfg(test)]
mod tests {
    #[test]
    fn unrolls_only_loops_to_a_known_constant() {
        let looped =
            |bound: &str| format!("for (var k = 0u; k < {bound}; k++) {{\n    if a {{\n    }}\n}}\n");
        let turn = |k: u32| format!("{{\n    const k = {k}u;\n    if a {{\n    }}\n}}\n");
        assert_eq!(
            super::unroll(&(looped("N") + &looped("n")), &[("N", 2)]),
            turn(0) + &turn(1) + &looped("n")
        );
    }
}
