/// The text of a doctest in which some named arrays give a result: exactly, or to three places with `~`.
macro_rules! example {
    (@text $($name:ident = $values:tt),*; $check:expr) => {
        concat!(
            "\n```\n# use wavefold::*;\n# let engine = Engine::cpu()?;\n",
            $("let ", stringify!($name), " = Array::from_vec(vec!", stringify!($values), ");\n",)*
            $check,
            "\n# Ok::<(), Error>(())\n```",
        )
    };
    ($($name:ident = $values:tt),*; $call:expr => ~$want:tt) => {
        example!(@text $($name = $values),*; concat!(
            "let got = engine.read(&", stringify!($call), ")?;\nassert!(got.iter().zip(", stringify!($want),
            ").all(|(got, want)| (got - want).abs() < 1e-3));",
        ))
    };
    ($($name:ident = $values:tt),*; $call:expr => ($first:tt, $second:tt)) => {
        example!(@text $($name = $values),*; concat!(
            "let (first, second) = ", stringify!($call), ";\nassert_eq!(engine.read((&first, &second))?, (vec!",
            stringify!($first), ", vec!", stringify!($second), "));",
        ))
    };
    ($($name:ident = $values:tt),*; $call:expr => $want:tt) => {
        example!(@text $($name = $values),*; concat!(
            "assert_eq!(engine.read(&", stringify!($call), ")?, ", stringify!($want), ");",
        ))
    };
}
