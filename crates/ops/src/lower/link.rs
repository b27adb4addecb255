//! Adds to a kernel the declarations from `shaders/operators` that it mentions, and those that they do.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use wavefold_core::F64_EXTENSION;
use wavefold_shaders::{Native, OPERATORS};

const NATIVE: &str = "native_";

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The words of `text`, outside comments.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    code.flat_map(|line| line.split(|character| !is_word(character))).filter(|word| !word.is_empty())
}

/// All of `text`, as pairs of a word, which may be empty, and the character after it.
fn pieces(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let ends = |character| !is_word(character);
    text.split_inclusive(ends).map(move |piece| piece.split_at(piece.trim_end_matches(ends).len()))
}

/// `text` with the word `T`, and the ending `_T`, renamed to `name`.
pub(super) fn instantiate(text: &str, name: &str) -> String {
    let mut renamed = String::with_capacity(text.len() * 5 / 4);
    for (word, after) in pieces(text) {
        match word.strip_suffix('T').filter(|stem| stem.is_empty() || stem.ends_with('_')) {
            Some(stem) => renamed.extend([stem, name, after]),
            None => renamed.extend([word, after]),
        }
    }
    renamed
}

/// A file's declarations, without the comments between them.
fn declarations(file: &str) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for line in file.split_inclusive('\n').filter(|line| !line.starts_with("//") && !line.trim().is_empty()) {
        match found.last_mut() {
            Some(open) if line.starts_with([' ', '}']) => open.push_str(line),
            _ => found.push(line.to_owned()),
        }
    }
    found
}

#[derive(Clone, Copy)]
struct Declaration {
    text: &'static str,
    /// What to instantiate it for, if it is generic.
    ty: Option<&'static str>,
}

impl Declaration {
    fn written(self) -> String {
        self.ty.map_or_else(|| self.text.to_owned(), |ty| instantiate(self.text, ty))
    }
}

/// By name: each declaration, and any that takes its place on some devices.
type Library = HashMap<String, (Declaration, Option<(Native, Declaration)>)>;

fn library() -> &'static Library {
    static FILES: OnceLock<Vec<Vec<String>>> = OnceLock::new();
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let files = FILES.get_or_init(|| OPERATORS.iter().map(|file| declarations(file.source)).collect());
        let mut library = Library::default();
        for (file, declarations) in OPERATORS.iter().zip(files) {
            let types = file.types.iter().copied().map(Some).chain(file.types.is_empty().then_some(None));
            for (ty, text) in types.flat_map(|ty| declarations.iter().map(move |text| (ty, text))) {
                let name = Declaration { text: words(text).nth(1).unwrap_or_default(), ty }.written();
                let declaration = Declaration { text, ty };
                if let Some(twin) = name.strip_prefix(NATIVE).and_then(|name| library.get_mut(name)) {
                    twin.1 = file.native.map(|native| (native, declaration));
                }
                library.insert(name, (declaration, None));
            }
        }
        library
    })
}

/// `source` with each alias written out. naga takes an alias for a type of its own. So in HLSL it defines the
/// helper functions of both under one name, and in SPIR-V it mixes the two.
fn without_aliases(source: &str) -> String {
    fn write_out(text: &str, aliases: &HashMap<&str, &str>, out: &mut String) {
        for (word, after) in pieces(text) {
            match aliases.get(word) {
                Some(meaning) => write_out(meaning, aliases, out),
                None => out.push_str(word),
            }
            out.push_str(after);
        }
    }
    fn alias(line: &str) -> Option<(&str, &str)> {
        line.strip_prefix("alias ")?.trim_end().strip_suffix(';')?.split_once(" = ")
    }
    let (aliases, mut out) =
        (source.lines().filter_map(alias).collect(), String::with_capacity(source.len()));
    for line in source.split_inclusive('\n').filter(|line| alias(line).is_none()) {
        let (code, comment) = line.split_at(line.find("//").unwrap_or(line.len()));
        write_out(code, &aliases, &mut out);
        out.push_str(comment);
    }
    out
}

pub(super) fn link(mut source: String, natives: &[Native], in_browser: bool) -> String {
    let library = library();
    let mut linked: HashSet<&str> = HashSet::default();
    let mut scanned = 0;
    while scanned < source.len() {
        let mut added = String::new();
        for (name, &(portable, twin)) in
            words(&source[scanned..]).filter_map(|word| library.get_key_value(word))
        {
            if linked.insert(name) {
                added.push_str(&match twin.filter(|twin| natives.contains(&twin.0)) {
                    Some((_, native)) => native.written().replacen(NATIVE, "", 1),
                    None => portable.written(),
                });
            }
        }
        scanned = source.len();
        source.push_str(&added);
    }
    // Browsers need to be told of subgroups, and naga refuses to be.
    let subgroups = in_browser.then_some("subgroups");
    let extensions = [
        (&["f64"][..], F64_EXTENSION),
        (&["f16"], Some("f16")),
        (&["coopMultiplyAdd"], Some("wgpu_cooperative_matrix")),
        (&["subgroup_size", "subgroupShuffle"], subgroups),
    ];
    extensions
        .iter()
        .filter_map(|(signs, name)| name.filter(|_| words(&source).any(|word| signs.contains(&word))))
        .map(|name| format!("enable {name};\n"))
        .collect::<String>()
        + &without_aliases(&source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_only_the_type() {
        assert_eq!(
            instantiate("fn f_T(x: T) -> TOP_T { T(SORT) }", "i32"),
            "fn f_i32(x: i32) -> TOP_i32 { i32(SORT) }"
        );
    }

    #[test]
    fn writes_out_aliases_of_aliases() {
        let source = "alias A = array<B, 2>;\nalias B = vec2<u32>;\nlet a_B = A(B(), B()); // A\n";
        assert_eq!(
            without_aliases(source),
            "let a_B = array<vec2<u32>, 2>(vec2<u32>(), vec2<u32>()); // A\n"
        );
    }

    #[test]
    fn adds_what_is_mentioned_once_and_prefers_the_special_case() {
        let linked = link("// sin_f32\nlet x = div_f32(div_f32(a, b), c);\n".to_owned(), &[], false);
        assert_eq!(linked.matches("fn div_f32").count(), 1);
        assert!(linked.contains("fn parts_of") && !linked.contains("fn sin_f32"));
    }

    #[test]
    fn native_arithmetic_is_used_only_where_it_is_allowed() {
        let linked = |natives| link("let x = mul_i32x2(a, b);\n".to_owned(), natives, false);
        assert!(linked(&[Native::Wide]).contains("u64") && !linked(&[Native::Wide]).contains(NATIVE));
        assert!(!linked(&[Native::Half]).contains("u64"));
    }
}
