//! Translates a kernel for each backend, and refuses what their compilers would get wrong.

use std::collections::HashSet;

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use wavefold::wgpu::Limits;

/// The first function that some HLSL defines twice, which no compiler takes.
fn repeated_definition(hlsl: &str) -> Option<&str> {
    let mut seen = HashSet::new();
    let opens_function =
        |line: &&str| !line.starts_with([' ', '[']) && line.trim_end_matches(" {").ends_with(')');
    // The result's type may be a name that is new each time.
    hlsl.lines().filter(opens_function).find(|line| !seen.insert(line.split_once(' ').map(|(_, rest)| rest)))
}

/// As WebGPU counts them against the limit.
fn workgroup_bytes(module: &naga::Module, entry: &naga::valid::FunctionInfo) -> u32 {
    let shared = module.global_variables.iter().filter(|(handle, variable)| {
        variable.space == naga::AddressSpace::WorkGroup && !entry[*handle].is_empty()
    });
    shared
        .map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx()).next_multiple_of(16))
        .sum()
}

/// Whether `&` or `|` of two `bool`s goes straight into a struct or an array. In C++ that is an `int`, and naga
/// writes braces, which may not narrow one.
fn narrows_in_braces(
    module: &naga::Module,
    function: &naga::Function,
    info: &naga::valid::FunctionInfo,
) -> bool {
    use naga::{BinaryOperator, Expression, TypeInner};
    let is_promoted = |&part: &naga::Handle<Expression>| {
        matches!(
            function.expressions[part],
            Expression::Binary { op: BinaryOperator::And | BinaryOperator::InclusiveOr, .. }
        ) && *info[part].ty.inner_with(&module.types) == TypeInner::Scalar(naga::Scalar::BOOL)
            && !function.named_expressions.contains_key(&part)
    };
    function.expressions.iter().any(|(_, expression)| match expression {
        Expression::Compose { ty, components } => {
            !matches!(module.types[*ty].inner, TypeInner::Vector { .. }) && components.iter().any(is_promoted)
        }
        _ => false,
    })
}

/// The kernel in Metal's language and in HLSL, where those backends could be given it.
#[derive(Debug, Default)]
pub(crate) struct Translations {
    pub(crate) msl: Option<String>,
    pub(crate) hlsl: Option<String>,
}

pub(crate) fn translate(source: &str) -> Result<Translations, Box<dyn std::error::Error>> {
    let mut translations = Translations::default();
    let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let validate = |capabilities| Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = validate(Capabilities::all()).map_err(|error| error.emit_to_string(source))?;
    let bytes = workgroup_bytes(&module, info.get_entry_point(0));
    if bytes > Limits::default().max_compute_workgroup_storage_size {
        return Err(format!("it takes {bytes} bytes of workgroup memory").into());
    }
    if source.contains("num_workgroups") {
        return Err("on DX12, `num_workgroups` may be zero in an indirect dispatch".into());
    }
    spv::write_vec(&module, &info, &spv::Options { lang_version: (1, 3), ..Default::default() }, None)?;
    let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let functions =
        Vec::from_iter(functions.chain([(&module.entry_points[0].function, info.get_entry_point(0))]));
    // wgpu has f64 only on Vulkan, and cooperative matrices not on DX12.
    let (doubles, matrices) =
        (source.contains("enable wgpu_f64"), source.contains("enable wgpu_cooperative_matrix"));
    if !doubles && !source.contains(wavefold_shaders::kernels::MATMUL_VECTORS.lines().next().unwrap()) {
        if let Some((function, _)) =
            functions.iter().find(|(function, info)| narrows_in_braces(&module, function, info))
        {
            return Err(format!("Metal would refuse a narrowed bool in {:?}", function.name).into());
        }
        let options = msl::Options {
            lang_version: (2, 4),
            fake_missing_bindings: true,
            force_loop_bounding: false,
            ..Default::default()
        };
        let (text, translated) = msl::write_string(
            &module,
            &validate(msl::supported_capabilities())?,
            &options,
            &Default::default(),
        )?;
        translated.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        translations.msl = Some(text);
    }
    if !doubles && !matrices {
        let immediates_target = Some(hlsl::BindTarget { space: 2, ..Default::default() });
        let options =
            hlsl::Options { shader_model: hlsl::ShaderModel::V6_2, immediates_target, ..Default::default() };
        let (mut text, pipeline) = (String::new(), Default::default());
        let translated = hlsl::Writer::new(&mut text, &options, &pipeline).write(
            &module,
            &validate(hlsl::supported_capabilities())?,
            None,
        )?;
        translated.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        if let Some(line) = repeated_definition(&text) {
            return Err(format!("its HLSL defines a function twice: {line}").into());
        }
        translations.hlsl = Some(text);
    }
    // FXC refuses to write to a vector at an index that is not constant. DXC takes a private variable with no
    // initialiser, that is assigned whole within a loop, to be still zero after it.
    for (function, types) in functions {
        let mut blocks = vec![&function.body];
        while let Some(block) = blocks.pop() {
            for statement in block {
                use naga::{Expression::Access, Statement::*, TypeInner};
                match statement {
                    Block(inner) => blocks.push(inner),
                    If { accept, reject, .. } => blocks.extend([accept, reject]),
                    Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                    Switch { cases, .. } => blocks.extend(cases.iter().map(|case| &case.body)),
                    Store { pointer, .. } => {
                        if let naga::Expression::GlobalVariable(variable) = function.expressions[*pointer]
                            && let naga::GlobalVariable {
                                space: naga::AddressSpace::Private,
                                ty,
                                ref name,
                                init: None,
                                ..
                            } = module.global_variables[variable]
                            && matches!(
                                module.types[ty].inner,
                                TypeInner::Array { .. } | TypeInner::Struct { .. }
                            )
                        {
                            return Err(
                                format!("DXC could lose an assignment to the whole of {name:?}").into()
                            );
                        }
                        let into_vector = matches!(
                            types[*pointer].ty.inner_with(&module.types),
                            TypeInner::ValuePointer { size: None, .. }
                        );
                        if into_vector && matches!(function.expressions[*pointer], Access { .. }) {
                            return Err(format!(
                                "{:?} writes to a vector at a run-time index",
                                function.name
                            )
                            .into());
                        }
                    }
                    _ => {}
                }
            }
        }
    }
    Ok(translations)
}

#[test]
fn a_write_that_fxc_refuses_is_found() {
    let source = "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { var v = vec4(0u); v[i] = 1u; }";
    assert!(translate(source).unwrap_err().to_string().contains("run-time index"));
}

#[test]
fn an_assignment_that_dxc_could_lose_is_found() {
    let source =
        "var<private> both: array<u32, 2>; @compute @workgroup_size(1) fn main() { both = array(1u, 2u); }";
    assert!(translate(source).unwrap_err().to_string().contains("DXC could lose"));
}

#[test]
fn a_bool_that_metal_would_narrow_is_found() {
    let source = "@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { var both = array((i > 0u) & (i < 3u)); }";
    assert!(translate(source).unwrap_err().to_string().contains("narrowed bool"));
}

#[test]
fn too_much_workgroup_memory_is_found() {
    let source = "var<workgroup> all: array<u32, 4096>; var<workgroup> more: u32;
        @compute @workgroup_size(1) fn main() { all[0] = more; }";
    assert!(translate(source).unwrap_err().to_string().contains("16400 bytes"));
}

#[test]
fn a_function_that_hlsl_defines_twice_is_found() {
    let source = "alias A = vec2<u32>; alias B = vec2<u32>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {
            let n = out[1];
            out[0] = array<A, 2>(A(n), A(n))[n].x + array<B, 2>(B(n), B(n))[n].y;
        }";
    assert!(translate(source).unwrap_err().to_string().contains("defines a function twice"));
}
