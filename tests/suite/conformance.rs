//! The conformance suite on the adapter's best features, and on the CPU. `.ci/conformance` runs the other profiles.

use std::num::NonZeroU32;

use wavefold::{Array, Engine};
use wavefold_validation::suite::{Check, Profile, checks};
use wavefold_validation::{accuracy, repeat};

use crate::ENGINE;

/// An adapter compiles kernels for each type, which is most of the tests' time. So there these wait for `.ci/run`,
/// unless one is the only type of its topic.
const RARER_TYPES: [&str; 7] = ["/bool", "/i8", "/u16", "/i16", "/i32", "/u64", "/f64"];

fn failures(engine: &Engine, prefix: &str) -> Vec<String> {
    let all = engine.device().is_none() || std::env::var_os("WAVEFOLD_ALL_TYPES").is_some();
    let mut chosen = checks();
    chosen.retain(|check| check.to_string().starts_with(prefix) && check.suits(engine));
    let is_usual = |check: &Check| !RARER_TYPES.iter().any(|end| check.to_string().ends_with(end));
    if !all && chosen.iter().any(is_usual) {
        chosen.retain(is_usual);
    }
    assert!(!chosen.is_empty(), "no check starts with {prefix}");
    chosen.iter().filter_map(|check| check.run(engine, 1).err()).map(|failure| failure.to_string()).collect()
}

macro_rules! topics {
    ($($topic:ident $sides:tt)*) => {
        const TOPICS: &[&str] = &[$(stringify!($topic)),*];
        $(mod $topic {
            topics!(@tests $topic $sides);
        })*
    };
    (@tests $topic:ident [$($side:ident)*]) => {$(
        #[test]
        fn $side() {
            assert_eq!(super::failures(&super::$side(), concat!(stringify!($topic), "/")), Vec::<String>::new());
        }
    )*};
}

fn adapter() -> Engine {
    crate::fresh()
}

fn cpu() -> Engine {
    Engine::cpu().unwrap()
}

topics! {
    pitfalls [adapter cpu] refusals [adapter cpu] marks [adapter cpu] map [adapter cpu] reduce [adapter cpu]
    rows [adapter cpu] rearrange [adapter cpu] reach [cramped cpu] random [adapter cpu] graphs [adapter cpu]
    scan [adapter cpu] filter [adapter cpu] sort [adapter cpu] select [adapter cpu] histogram [adapter cpu]
    segments [adapter cpu] matmul [adapter cpu] structs [adapter cpu] streaming [adapter cpu]
    grids [adapter cpu] loops [adapter cpu] solve [adapter cpu] ragged [adapter cpu] sets [adapter cpu]
    tally [adapter cpu] varying [adapter cpu] complex [adapter cpu] fft [adapter cpu] buffers [adapter] wgsl [adapter]
}

fn cramped() -> Engine {
    Profile::Cramped.apply(Engine::builder()).gpu().unwrap()
}

#[test]
fn scans_filters_and_sorts_finish_when_tiles_stall() {
    let engine = Profile::Stalled.apply(Engine::builder()).gpu().unwrap();
    for check in ["scan/tiles/u32", "filter/tiles/f32", "sort/tiles/u32"] {
        assert_eq!(failures(&engine, check), Vec::<String>::new());
    }
    // The fallback adds floats in the order that the late tile would have.
    let totals = Array::<f32>::random_normal([3_000_000], 1).cumsum().bitcast::<u32>();
    assert!(engine.read(&totals).unwrap() == ENGINE.read(&totals).unwrap());
}

#[test]
fn arrays_larger_than_the_budget_are_streamed() {
    let engine = Profile::Streamed.apply(Profile::Portable.apply(Engine::builder())).gpu().unwrap();
    assert_eq!(failures(&engine, "streaming/"), Vec::<String>::new());
    // Their arrays were larger than all that the device held at once.
    let stats = engine.stats();
    assert!(stats.peak_bytes <= 2 << 20 && stats.uploaded_bytes > 10 * stats.peak_bytes, "{stats:?}");
}

#[test]
fn the_topics_cover_every_check() {
    assert!(checks().iter().all(|check| TOPICS.contains(&check.to_string().split('/').next().unwrap())));
}

#[test]
fn the_maths_is_within_its_bounds_on_a_sample() {
    let engines = [ENGINE.clone(), Engine::cpu().unwrap()];
    for (engine, function) in
        engines.iter().flat_map(|engine| accuracy::functions().map(move |function| (engine, function)))
    {
        let worst = accuracy::sweep(engine, function, NonZeroU32::new(20_011).unwrap()).unwrap();
        assert!(worst.ulps > 0.0 && worst.ulps <= worst.allowed, "{function:?}: {worst:?}");
        let worst = accuracy::sweep_doubles(engine, function, NonZeroU32::new(20_011).unwrap()).unwrap();
        assert!(worst.ulps <= worst.allowed, "{function:?}: {worst:?}");
    }
}

#[test]
fn repeated_runs_agree() {
    for kind in repeat::Kind::ALL {
        repeat::run(&ENGINE, *kind, 100_003, 3, 1).unwrap();
    }
}

#[test]
fn the_suite_catches_a_planted_fault() {
    type Fault = fn(&str) -> String;
    let faults: [(Fault, &str); 2] = [
        // A reduction that takes in the padding after the last element.
        (|wgsl| wgsl.replace("LANES < vec4(min(end - index, TERMS))", "vec4(true)"), "reduce/whole/u32"),
        // Elementwise work that leaves its last quad unwritten.
        (
            |wgsl| wgsl.replace("return seat < params.seats", "return seat + 1u < params.seats"),
            "map/sizes/f32",
        ),
    ];
    for (fault, check) in faults {
        let engine = wavefold_ops::testing::rewrite_kernels(Engine::builder(), fault).gpu().unwrap();
        let found = failures(&engine, check);
        assert!(
            ["at index", "got", "want", "inputs", "seed 1"].iter().all(|part| found[0].contains(part)),
            "{found:?}"
        );
    }
}
