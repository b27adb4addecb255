//! Fits the caller's functions, operators and kernels to the way in which they are called.

use std::sync::Arc;

use wavefold_core::naga::{self, AddressSpace, StorageAccess};

use super::rename::{prune, stand_apart};
use super::{Leaf, Source, parse};
use crate::DType;
use crate::expr::Built;
use wavefold_ir::Code;

/// The most scalars in a value that an operator combines: a 4 x 4 matrix.
const MAX_OPERATOR_WORDS: usize = 16;

fn listed<T>(items: impl IntoIterator<Item = T>, show: impl Fn(usize, T) -> String) -> String {
    items.into_iter().enumerate().map(|(index, item)| show(index, item)).collect::<Vec<_>>().join(", ")
}

/// `constructor`, with the code that `scalar` gives for the number of each `@`.
fn filled(constructor: &str, scalar: impl Fn(usize) -> String) -> String {
    let piece = |(number, piece): (usize, &str)| {
        piece.replace('@', &if piece.ends_with('@') { scalar(number) } else { String::new() })
    };
    constructor.split_inclusive('@').enumerate().map(piece).collect()
}

/// Fails unless arrays of `given` types can stand for `leaves`.
pub(crate) fn check(what: &str, leaves: &[Leaf], given: &[DType]) -> Built<()> {
    let wanted: Vec<DType> = leaves.iter().map(|leaf| leaf.dtype).collect();
    let show = |dtypes: &[DType]| listed(dtypes, |_, dtype| dtype.to_string());
    if let Some(dtype) = wanted.iter().find(|dtype| dtype.bytes() != 4 && **dtype != DType::Bool) {
        Err(format!("{what} {dtype}, but only f32, i32, u32 and bool can pass between Rust and WGSL"))?;
    }
    if wanted != given {
        Err(format!(
            "{what} ({}) in WGSL, one for each scalar, but the Rust has ({})",
            show(&wanted),
            show(given)
        ))?;
    }
    Ok(())
}

impl Source {
    fn named(&self, name: &str) -> Built<&naga::Function> {
        let functions = || self.module.functions.iter().map(|(_, function)| function);
        functions().find(|function| function.name.as_deref() == Some(name)).ok_or_else(|| {
            let names =
                functions().flat_map(|function| &function.name).filter(|name| !name.starts_with("wavefold_"));
            format!("the WGSL has no function {name:?}; it has {:?}", names.collect::<Vec<_>>()).into()
        })
    }

    /// The caller's text with `glue`, less whatever the `statements` do not reach.
    fn functions(&self, title: &str, glue: &str, statements: &str) -> Built<Code> {
        let text = format!(
            "{}\n{glue}\n@compute @workgroup_size(1) fn wavefold_root() {{ {statements} }}",
            self.text
        );
        let mut module = parse(&text).map_err(|error| error.to_string())?;
        prune(&mut module, "wavefold_root", &text)?;
        if let Some(name) = module.global_variables.iter().find_map(|(_, variable)| variable.name.as_ref()) {
            Err(format!(
                "`{title}` uses the variable `{name}`, which only a kernel may; pass it as an argument"
            ))?;
        }
        module.entry_points.clear();
        stand_apart(module, title, &text, "")
    }

    /// Code with `wavefold_call`, of a flag and then the arguments. Its result has a field `r{n}_value` for each scalar.
    pub(crate) fn function(&self, name: &str, arguments: &[DType], results: &[DType]) -> Built<Arc<Code>> {
        self.cached(format!("call {name:?} {arguments:?} {results:?}"), |_| {
            let (function, mut taken, mut given) = (self.named(name)?, Vec::new(), Vec::new());
            let values =
                function.arguments.iter().map(|argument| self.flatten(argument.ty, 0, "", &mut taken));
            let values =
                filled(&values.collect::<Built<Vec<_>>>()?.join(", "), |number| format!("wavefold_{number}"));
            function
                .result
                .iter()
                .try_for_each(|result| self.flatten(result.ty, 0, "", &mut given).map(drop))?;
            check(&format!("`{name}` takes"), &taken, arguments)?;
            check(&format!("`{name}` returns"), &given, results)?;
            let parameters = listed(arguments, |number, dtype| format!("wavefold_{number}: {dtype}"));
            let zeros = listed(arguments, |_, dtype| format!("{dtype}()"));
            let fields = listed(results, |number, dtype| format!("r{number}_value: {dtype}"));
            let scalars = listed(&given, |_, leaf| format!("wavefold_value{}", leaf.path));
            let glue = format!(
                "struct wavefold_Results {{ {fields} }}\n\
                 fn wavefold_call(wavefold_valid: bool, {parameters}) -> wavefold_Results {{\n\
                 if !wavefold_valid {{ return wavefold_Results(); }}\n\
                 let wavefold_value = {name}({values});\nreturn wavefold_Results({scalars});\n}}"
            );
            self.functions(name, &glue, &format!("_ = wavefold_call(true, {zeros});"))
        })
    }

    /// Code with `wavefold_first` and `wavefold_join`, on arrays of words.
    pub(crate) fn operator(&self, dtypes: &[DType]) -> Built<Arc<Code>> {
        self.cached(format!("operator {dtypes:?}"), |_| {
            let (identity, combine) = (self.named("identity")?, self.named("combine")?);
            let types = identity.result.iter().chain(&combine.result).map(|result| result.ty);
            let types: Vec<_> = types.chain(combine.arguments.iter().map(|argument| argument.ty)).collect();
            let compared = |ty| [ty, types[0]].map(naga::proc::TypeResolution::Handle);
            let same = |[a, b]: [_; 2]| self.module.to_ctx().compare_types(&a, &b);
            let counts = (identity.arguments.len(), combine.arguments.len(), types.len());
            if counts != (0, 2, 4) || !types.iter().copied().map(compared).all(same) {
                let form = "`fn identity() -> T` and `fn combine(a: T, b: T) -> T`";
                Err(format!("an operator is {form}, for one type T"))?;
            }
            let mut leaves = Vec::new();
            let constructor = self.flatten(types[0], 0, "", &mut leaves)?;
            if leaves.len() > MAX_OPERATOR_WORDS {
                Err(format!("an operator's value may have {MAX_OPERATOR_WORDS} scalars, not {}", leaves.len()))?;
            }
            check("`combine` works on", &leaves, dtypes)?;
            let convert = |from: DType, to: &str, code: String| match from {
                DType::Bool => format!("{to}({code})"),
                _ => format!("bitcast<{to}>({code})"),
            };
            let [a, b] = ["a", "b"].map(|name| {
                filled(&constructor, |word| convert(dtypes[word], &dtypes[word].to_string(), format!("wavefold_{name}[{word}]")))
            });
            let words = listed(&leaves, |_, leaf| convert(leaf.dtype, "u32", format!("wavefold_value{}", leaf.path)));
            let ty = format!("array<u32, {}>", leaves.len());
            let glue = format!(
                "fn wavefold_first() -> {ty} {{\nlet wavefold_value = identity();\nreturn {ty}({words});\n}}\n\
                 fn wavefold_join(wavefold_a: {ty}, wavefold_b: {ty}) -> {ty} {{\n\
                 let wavefold_value = combine({a}, {b});\nreturn {ty}({words});\n}}"
            );
            self.functions("combine", &glue, "_ = wavefold_join(wavefold_first(), wavefold_first());")
        })
    }

    /// The compute entry point `name` as `main`, with `variables` bound in that order.
    pub(crate) fn kernel(&self, name: &str, variables: &[&str]) -> Built<Arc<Code>> {
        self.cached(format!("kernel {name:?} {variables:?}"), |purpose| {
            let mut module = self.module.clone();
            module.entry_points.retain(|entry| entry.stage == naga::ShaderStage::Compute);
            let names: Vec<&String> = module.entry_points.iter().map(|entry| &entry.name).collect();
            if !names.iter().any(|other| *other == name) {
                Err(format!("the WGSL has no compute entry point {name:?}; it has {names:?}"))?;
            }
            prune(&mut module, name, &self.text)?;
            for (_, variable) in module.global_variables.iter_mut() {
                let label = variable.name.as_deref().unwrap_or_default();
                match variables.iter().position(|given| *given == label) {
                    Some(binding) => {
                        variable.binding = Some(naga::ResourceBinding { group: 0, binding: binding as u32 })
                    }
                    None if matches!(variable.space, AddressSpace::Private | AddressSpace::WorkGroup) => {}
                    None if variable.space == AddressSpace::Handle => Err(format!(
                        "the kernel `{name}` uses `{label}`; give it with `texture` or `sampler`"
                    ))?,
                    None => Err(format!("the kernel `{name}` uses `{label}`, which was given no array"))?,
                }
                // Arrays are storage buffers, which any uniform's layout also suits.
                if variable.space == AddressSpace::Uniform {
                    variable.space = AddressSpace::Storage { access: StorageAccess::LOAD };
                }
            }
            module.entry_points[0].name = "main".to_owned();
            stand_apart(module, name, &self.text, purpose)
        })
    }
}
