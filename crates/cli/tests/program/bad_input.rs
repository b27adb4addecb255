//! Mistakes in formulas and calls.

use crate::folder::{Folder, npy};

#[test]
fn a_caret_points_at_the_mistake() {
    let folder = Folder::stocked();
    folder.eval(&["v + * 2"]).fails(2, "expected a value\n  v + * 2\n      ^\n");
    folder.eval(&["v + größe"]).fails(2, "\n  v + größe\n      ^^^^^\n");
    folder.eval(&["v + d"]).fails(1, "\n  v + d\n    ^\n");
}

#[test]
fn a_malformed_formula_is_a_bad_call() {
    let folder = Folder::stocked();
    for (formula, cause) in [
        ("", "the formula ends"),
        ("sum(v", "the formula ends"),
        ("v $ 2", "unexpected character '$'"),
        ("v.astype('int8)", "never closed"),
        ("0 < v < 2", "cannot be chained"),
        ("b and b", "use &, | and ~"),
        ("v if b else 0", "use where"),
        ("sum(axis=0, v)", "follows one with a keyword"),
        ("w", "unknown name w"),
        ("total(v)", "unknown function total"),
        ("v.sum", "a method needs brackets"),
        ("sum(v, axes=0)", "there is no argument axes"),
        ("pad([1, 2, 3], 4, mode=None)", "mode cannot be None"),
        ("minimum(v)", "x2 is missing"),
        (&"w".repeat(20_000), "unknown name www"),
    ] {
        folder.eval(&[formula]).fails(2, cause);
    }
}

#[test]
fn impossible_work_is_a_failure() {
    let folder = Folder::stocked();
    for (formula, cause) in [
        ("max(v[:0])", "max"),
        ("sum(m, 2)", "axis 2 is out of range"),
        ("flip(m, (0, -2))", "axis 0 is given twice"),
        ("m.reshape(4, -1)", "6 elements cannot be split"),
        ("m.reshape(7)", "has 6 elements"),
        ("zeros((2**32, 2**32))", "too many elements"),
        ("tile(m, (2**40, 2**40))", "too many elements"),
        ("arange(nan)", "no finite length"),
        ("v[3]", "index 3 is out of range"),
        ("v[::0]", "step cannot be 0"),
        ("v[0, 0]", "too many"),
        ("pad(v[:0], 1, 'edge')", "is empty"),
        ("linalg.inv(ones((2, 2)))", "singular"),
        ("linalg.det(eye(9))", "up to 8 x 8"),
        ("repeat(v, [1, -1, 1])", "must not be negative"),
        ("take_along_axis(v, [3], 0)", "index 3 is out of range"),
        ("sort(v * 1j)", "not defined for complex numbers"),
        ("(v * 1j).astype(float32)", "lose the imaginary parts"),
        ("(-8)**0.5", "is complex"),
        ("0j**-1", "not finite"),
        ("norm(v, 2j)", "order of a norm"),
        ("fft.fft(ones((1,) * 8))", "at most 7"),
        ("1 / 0j", "division by zero"),
        ("fft.fft(v, 0)", "at least 1"),
        ("fft.fft(v, axis=None)", "cannot be None"),
        ("fft.fft2(m, axes=(1, -1))", "axis 1 is given twice"),
        ("fft.rfft(v * 1j)", "takes real numbers"),
        ("convolve(m, v)", "one dimension"),
        ("ndimage.gaussian_filter(u, 1)", "use float32(input)"),
        ("ndimage.gaussian_filter(v, 1e9)", "a window must have"),
        ("ndimage.maximum_filter(u, 3, mode='constant', cval=-1)", "no value of uint8"),
        ("ndimage.median_filter(v, 3, origin=1)", "origin is not supported"),
        ("ndimage.map_coordinates(v, [[0.5]])", "give order=1"),
        ("u + 300", "300 is out of bounds for uint8"),
        ("m ** -1", "negative power"),
        ("0 ** -1", "negative power"),
        ("1 << -1", "cannot be negative"),
        ("9**9**9", "128 bits"),
        ("v & 1", "not defined for float32"),
        ("[1, 2] / 2", "not defined for a list"),
        ("((1,) * 1000,) * 1000", "at most 1024 items"),
        ("[[1], [2, 3]]", "cannot be stacked"),
        ("[[[[[[[[[1]]]]]]]]]", "9 dimensions"),
        ("()", "no result"),
    ] {
        folder.eval(&[formula]).fails(1, cause);
    }
}

#[test]
fn what_numpy_refuses_in_the_data_is_refused() {
    let folder = Folder::stocked().with("edges", &npy("<u8", "(3,)", &[1_u64, 3, 1]));
    for (formula, cause) in [
        ("v[[3]]", "index 3 is out of range for an axis of length 3"),
        ("v[[-1, 0, -4]]", "index -4 is out of range"),
        ("m[[0, 0], [3, 0]]", "index 3 is out of range"),
        ("v[uint64([2**64 - 1])]", "index 18446744073709551615 is out of range"),
        ("take(v, 7)", "index 7 is out of range"),
        ("put(v, [9], 1)", "index 9 is out of range"),
        ("nanargmax(array([nan, nan]))", "every value is NaN"),
        ("nanargmin([[1, nan], [2, nan]], 0)", "every value is NaN"),
        ("argmax(v[v > 9])", "argmax of nothing"),
        ("histogram(array([1, nan]))", "must be finite"),
        ("histogram([2], bins=edges)", "edges must not decrease"),
        ("histogram(float32([1, 1.0000001]), 9)", "cannot be cut into 9 bins"),
        ("2 ** (m - 2)", "negative power"),
        ("power(m, m - 2)", "negative power"),
        ("float(v)", "use float64"),
    ] {
        for device in ["cpu", "gpu"] {
            folder.eval(&[formula, "--device", device]).fails(1, cause);
        }
    }
}

/// These stay under the 32,767 characters of a Windows command line.
#[test]
fn depth_is_limited_and_length_is_not() {
    let folder = Folder::stocked();
    let nested = |open: &str, close: &str, depth| format!("{}v{}", open.repeat(depth), close.repeat(depth));
    for (open, close) in [("(", ")"), ("[", "]"), ("abs(", ")"), ("-", ""), ("v**", ""), ("v[", "]")] {
        folder.eval(&[&nested(open, close, 201)]).fails(2, "nested more than 200 deep");
        folder.eval(&[&nested(open, close, 6000)]).fails(2, "nested more than 200 deep");
    }
    folder.expect(&[
        (&nested("(", ")", 200), "float32 [3] [1.0,2.0,3.5]"),
        (&nested("", "+1", 3000), "float32 [3] [3001.0,3002.0,3003.5]"),
        (&nested("", ".T", 3000), "float32 [3] [1.0,2.0,3.5]"),
        (&format!("sum([{}])", "[1,2],".repeat(3000)), "int64 [] [9000]"),
    ]);
}

#[test]
fn mistaken_arguments_are_named() {
    let folder = Folder::stocked();
    folder.eval(&["v", "w.npy"]).fails(2, "is not NAME=FILE.npy");
    folder.eval(&["v", "gone=gone.npy", "w="]).fails(2, "is not NAME=FILE.npy");
    folder.eval(&["v", "v=m.npy"]).fails(2, "given twice");
    folder.eval(&["--explian", "v"]).fails(2, "\"--explian\" is not an option");
    folder.eval(&["v, v", "-o", "out.npy"]).fails(2, "holds one array");
    folder.eval(&["v", "gone=gone.npy"]).fails(1, "cannot read gone.npy");
    folder.eval(&["v", "-o", "out.CSV"]).fails(2, "writes a .npy file, not .csv");
    folder.eval(&["v", "-o", "out.npy.gz"]).fails(2, "not .gz");
    folder.eval(&["v", "-o", "."]).fails(1, "it is a directory");
    folder.eval(&["v", "-o", "new/"]).fails(1, "it names a directory");
    folder.eval(&["v", "-o", "gone/out.npy"]).fails(1, "cannot write gone/out.npy");
}
