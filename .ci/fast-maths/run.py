"""Compiles the maths functions with a compiler that reassociates and contracts, and holds each to its bound.

wgpu leaves fast maths on in Metal's compiler, which is a clang. So this gives naga's Metal text to
`clang -ffast-math`. Usage: python3 .ci/fast-maths/run.py, after the `variants::` tests, which write that text.
"""

import ctypes
import math
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
HERE = Path(__file__).parent
FOLDER = HERE.parent.parent / "target/tmp/msl"
COUNT = 1 << 20
SMALLEST = float(np.finfo(np.float32).smallest_normal)

# The references whose names are not NumPy's.
REFERENCES: dict[str, Callable[..., Doubles]] = {
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "erf": np.vectorize(math.erf),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
OTHER_FORMS = {"div": ["div_quad_f32_(metal::float4(y, 0, x, 1), metal::float4(x, y, y, 3), params).z"]}
# With x the rounded product of y and itself, each is 0 unless a product and a sum were made one instruction.
SQUARE = "mul_f32_(y, y, params)"
CONTRACTIONS = [
    f"sub_f32_(x, {SQUARE}, params)",
    f"sub_f32_({SQUARE}, x, params)",
    f"add_f32_(-x, {SQUARE}, params)",
    f"add_f32_({SQUARE}, -x, params)",
]


def evaluate(metal: str, expression: str, x: Singles, y: Singles) -> Singles:
    """The value of a C++ expression of `x`, `y` and `params`, among the functions of a kernel."""
    functions = metal[: metal.index("struct main_Input")].replace("#include <simd/simd.h>", "")
    # Metal has no doubles, so its literals need no suffix.
    functions = re.sub(r"(?<![\w.])\d+\.\d+(e-?\d+)?\b", r"\g<0>f", functions)
    entry = f"""extern "C" [[gnu::flatten]] void run(float *out, float *xs, float *ys, int count, Params &params) {{
        for (int i = 0; i < count; i++) {{ float x = xs[i], y = ys[i]; out[i] = {expression}; }} }}"""
    # A library is loaded once for each name.
    stem = FOLDER / str(len(list(FOLDER.glob("*.so"))))
    fused = ["-mfma"] if platform.machine() == "x86_64" else []
    compiler = ["clang", "-xc++", "-std=c++17", "-O2", "-ffast-math", "-fPIC", "-w", *fused, f"-I{HERE}"]
    subprocess.run([*compiler, "-c", "-", "-o", f"{stem}.o"], input=functions + entry, text=True, check=True)
    # Linked with fast maths, it would make this whole process flush subnormals.
    subprocess.run(["clang", "-shared", f"{stem}.o", "-o", f"{stem}.so"], check=True)
    out, zeros = np.empty_like(x), np.zeros(64, np.uint32)
    ctypes.CDLL(f"{stem}.so").run(out.ctypes, x.ctypes, y.ctypes, len(x), zeros.ctypes)
    return out


def arguments(name: str) -> tuple[Singles, Singles]:
    """Any bits but subnormals, which a GPU may flush. Most second arguments keep the result in range."""
    random = np.random.default_rng(1)
    x, anything = random.integers(0, 1 << 32, (2, COUNT), np.uint32).view(np.float32)
    spread = random.uniform(-1, 1, COUNT)
    near = spread * 130 / np.log2(np.abs(x)) if name == "pow" else spread * 4 * x
    y = np.where(random.integers(0, 8, COUNT) == 0, anything, near).astype(np.float32)
    normal = ~((np.abs(x) < SMALLEST) | (np.abs(y) < SMALLEST))
    return x[normal], y[normal]


def ulps(got: Singles, want: Doubles) -> Doubles:
    rounded = want.astype(np.float32)
    same = (got == rounded) | (np.isnan(got) & np.isnan(want))
    flushed = (np.abs(want) < SMALLEST) & (np.abs(got) <= SMALLEST)
    last_place = np.ldexp(1.0, np.frexp(want)[1] - 24)
    error = np.nan_to_num(np.abs(got - want) / last_place, nan=np.inf)
    return np.where(flushed | (same & ~np.isfinite(got)), 0.0, error)


def faults_of(path: Path) -> Iterator[str]:
    name, metal = path.stem, path.read_text()
    if name == "contraction":
        y = np.random.default_rng(1).uniform(1, 2, 1000).astype(np.float32)
        yield from (f"{text} is contracted" for text in CONTRACTIONS if evaluate(metal, text, y * y, y).any())
        return
    allowed = float(metal.splitlines()[0].removeprefix("// "))
    signature = metal.split(f"float {name}_f32_(")[1].split(")")[0]
    names = ["x", "y"][: signature.count("float ")]
    call = f"{name}_f32_({', '.join(names + ['params'] * ('params' in signature))})"
    x, y = arguments(name)
    reference = REFERENCES.get(name) or getattr(np, name)
    want = reference(*np.array([x, y][: len(names)], np.float64))
    errors = np.max([ulps(evaluate(metal, form, x, y), want) for form in [call, *OTHER_FORMS.get(name, [])]], axis=0)
    worst = errors.argmax()
    print(f"{name}: {errors[worst]:.2f} ULP of {allowed}")
    if errors[worst] > allowed:
        yield f"{name} is {errors[worst]:.2f} ULP off at {x[worst]!r}, {y[worst]!r}"


def main() -> int:
    kernels = sorted(FOLDER.glob("*.metal"))
    with np.errstate(all="ignore"):
        faults = [fault for path in kernels for fault in faults_of(path)]
    print(*faults, f"{len(kernels)} kernels, {len(faults)} faults", sep="\n")
    return 1 if faults or not kernels else 0


if __name__ == "__main__":
    sys.exit(main())
