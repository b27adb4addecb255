//! Fits the caller's functions, operators and kernels to the way in which they are called.

use std::sync::Arc;

use wavefold_core::naga::{self, AddressSpace, StorageAccess};

use super::rename::{prune, stand_apart};
use super::{Fit, Leaf, Source, parse};
use crate::DType;
use crate::expr::{Built, Expr};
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

    /// The code that makes a function's arguments, their scalars, and those of its result.
    fn signature(&self, name: &str) -> Built<(String, Vec<Leaf>, Vec<Leaf>)> {
        let (function, mut taken, mut given) = (self.named(name)?, Vec::new(), Vec::new());
        let argument = |argument: &naga::FunctionArgument| {
            self.flatten(argument.ty, 0, argument.name.as_deref().unwrap_or_default(), &mut taken)
        };
        let values = function.arguments.iter().map(argument).collect::<Built<Vec<_>>>()?.join(", ");
        function
            .result
            .iter()
            .try_for_each(|result| self.flatten(result.ty, 0, "result", &mut given).map(drop))?;
        Ok((values, taken, given))
    }

    /// The results, of the `wanted` types, of the function `name` for each element of `arguments`.
    pub(crate) fn call(&self, name: &str, arguments: &[Expr], wanted: &[DType]) -> Built<Vec<Expr>> {
        let signature = self.signature(name)?;
        let (_, scalars) = Fit::split(&format!("`{name}` takes"), &signature.1, arguments)?;
        let wanted = Vec::from_iter(wanted.iter().map(|&dtype| (dtype, None)));
        let fit = Fit::new(&format!("`{name}` returns"), &signature.2, &wanted)?;
        let dtypes = Vec::from_iter(signature.2.iter().map(|leaf| leaf.dtype));
        Ok(fit.join(&Expr::call(&self.function(name, &signature)?, &scalars, &dtypes)?))
    }

    /// Code with `wavefold_call`, of a flag and then the arguments. Its result has a field `r{n}_value` for each scalar.
    fn function(
        &self,
        name: &str,
        (values, taken, given): &(String, Vec<Leaf>, Vec<Leaf>),
    ) -> Built<Arc<Code>> {
        self.cached(format!("call {name:?}"), |_| {
            let values = filled(values, |number| format!("wavefold_{number}"));
            let parameters = listed(taken, |number, leaf| format!("wavefold_{number}: {}", leaf.dtype));
            let zeros = listed(taken, |_, leaf| format!("{}()", leaf.dtype));
            let fields = listed(given, |number, leaf| format!("r{number}_value: {}", leaf.dtype));
            let scalars = listed(given, |_, leaf| format!("wavefold_{}", leaf.path));
            let glue = format!(
                "struct wavefold_Results {{ {fields} }}\n\
                 fn wavefold_call(wavefold_valid: bool, {parameters}) -> wavefold_Results {{\n\
                 if !wavefold_valid {{ return wavefold_Results(); }}\n\
                 let wavefold_result = {name}({values});\nreturn wavefold_Results({scalars});\n}}"
            );
            self.functions(name, &glue, &format!("_ = wavefold_call(true, {zeros});"))
        })
    }

    /// What `total` makes of `values` with the operator, given an array for each of their scalars.
    pub(crate) fn with_operator(
        &self,
        values: &[Expr],
        total: impl FnOnce(&Arc<Code>, &[Expr]) -> Built<Vec<Expr>>,
    ) -> Built<Vec<Expr>> {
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
        let constructor = self.flatten(types[0], 0, "value", &mut leaves)?;
        if leaves.len() > MAX_OPERATOR_WORDS {
            Err(format!("an operator's value may have {MAX_OPERATOR_WORDS} scalars, not {}", leaves.len()))?;
        }
        let (fit, scalars) = Fit::split("`combine` works on", &leaves, values)?;
        Ok(fit.join(&total(&self.operator(&constructor, &leaves)?, &scalars)?))
    }

    /// Code with `wavefold_first` and `wavefold_join`, on arrays of words.
    fn operator(&self, constructor: &str, leaves: &[Leaf]) -> Built<Arc<Code>> {
        self.cached("operator".to_owned(), |_| {
            let convert = |from: DType, to: &str, code: String| match from {
                DType::Bool => format!("{to}({code})"),
                _ => format!("bitcast<{to}>({code})"),
            };
            let [a, b] = ["a", "b"].map(|name| {
                let scalar = |word: usize, dtype: DType| convert(dtype, &dtype.to_string(), format!("wavefold_{name}[{word}]"));
                filled(constructor, |word| scalar(word, leaves[word].dtype))
            });
            let words = listed(leaves, |_, leaf| convert(leaf.dtype, "u32", format!("wavefold_{}", leaf.path)));
            let ty = format!("array<u32, {}>", leaves.len());
            let glue = format!(
                "fn wavefold_first() -> {ty} {{\nlet wavefold_value = identity();\nreturn {ty}({words});\n}}\n\
                 fn wavefold_join(wavefold_a: {ty}, wavefold_b: {ty}) -> {ty} {{\n\
                 let wavefold_value = combine({a}, {b});\nreturn {ty}({words});\n}}"
            );
            self.functions("combine", &glue, "_ = wavefold_join(wavefold_first(), wavefold_first());")
        })
    }

    /// The threads along x in a workgroup of the entry point `name`, or 1 if there is none.
    pub(crate) fn threads(&self, name: &str) -> u32 {
        let entry = self.module.entry_points.iter().find(|entry| entry.name == name);
        entry.map_or(1, |entry| entry.workgroup_size[0].max(1))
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
