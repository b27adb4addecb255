//! Writes out the loops `for (var k = 0u; k < N; k++)`, where `N` is a generated constant.
//!
//! WGSL cannot ask for unrolling, and a driver that declines to do it keeps the arrays that such a loop
//! indexes in memory instead of registers. The files stay valid without this; it only makes them fast.

const OPENING: &str = "for (var k = 0u; k < ";

/// `file` with those loops unrolled, unless they break. They must not nest.
pub(super) fn unroll(file: &str, constants: &[(&str, usize)]) -> String {
    let (mut unrolled, mut lines) = (String::new(), file.split_inclusive('\n'));
    while let Some(line) = lines.next() {
        let indent = &line[..line.len() - line.trim_start().len()];
        let bound = line.trim().strip_prefix(OPENING).and_then(|rest| rest.strip_suffix("; k++) {"));
        let Some(&(_, turns)) = constants.iter().find(|(name, _)| Some(*name) == bound) else {
            unrolled.push_str(line);
            continue;
        };
        let closing = format!("{indent}}}\n");
        let body: String = lines.by_ref().take_while(|line| *line != closing).collect();
        if body.contains("break;") {
            unrolled.extend([line, &body, &closing]);
        } else {
            unrolled.extend(
                (0..turns).map(|k| format!("{indent}{{\n{indent}    const k = {k}u;\n{body}{closing}")),
            );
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
