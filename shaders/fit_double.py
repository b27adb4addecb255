"""Prints the polynomials and split constants of `operators/double.wgsl`, and the bits of 2 / pi.

Usage: python3 fit_double.py (needs mpmath). Each fit is near minimax, by Lawson's reweighted least squares.
"""

from collections.abc import Callable

import mpmath as mp

Curve = Callable[[mp.mpf], mp.mpf]
NODES = 96
mp.mp.dps = 120


def fit(name: str, variable: str, curve: Curve, ends: tuple[float, float], terms: int, weight: Curve) -> None:
    """Print a WGSL function with `terms` coefficients. The first few are rounded before the rest are refitted."""
    low, high = map(mp.mpf, ends)
    nodes = [(low + high) / 2 + (high - low) / 2 * mp.cospi(mp.mpf(2 * at + 1) / (2 * NODES)) for at in range(NODES)]
    columns = [[weight(x) * x**power for x in nodes] for power in range(terms)]
    left, emphasis = [weight(x) * curve(x) for x in nodes], [mp.mpf(1)] * NODES
    rounded: list[float] = []
    for done in range(terms):
        free = columns[done:]
        for _ in range(20 if done == 0 else 1):
            weighted = [[value * more for value, more in zip(column, emphasis, strict=True)] for column in free]
            normal = mp.matrix([[mp.fdot(row, column) for column in free] for row in weighted])
            solution = list(mp.lu_solve(normal, mp.matrix([mp.fdot(row, left) for row in weighted])))
            errors = [abs(mp.fdot(solution, [column[at] for column in free]) - left[at]) for at in range(NODES)]
            emphasis = [more * error / max(errors) + 1e-30 for more, error in zip(emphasis, errors, strict=True)]
        rounded.append(float(solution[0]))
        left = [rest - value * rounded[-1] for rest, value in zip(left, columns[done], strict=True)]

    print(f"// Off by {float(max(map(abs, left)) * 2**53):.3f} x 2^-53.\nfn {name}_f64({variable}: f64) -> f64 {{")
    for start in reversed(range(0, terms, 3)):
        parts = [*map(repr, rounded[start : start + 3]), *["p"] * (start + 3 < terms)]
        text = parts.pop()
        for depth, part in enumerate(reversed(parts)):
            text = f"{part} + {variable} * " + (f"({text})" if depth else text)
        opening = "return" if start == 0 else "p =" if start + 3 < terms else "var p: f64 ="
        print(f"    {opening} {text};")
    print("}\n")


def split(name: str, value: mp.mpf, widths: list[int]) -> None:
    """Print `value` as a sum of parts with the given numbers of significant bits."""
    parts = []
    for width in widths:
        with mp.workprec(width):
            parts.append(float(+value))
        value -= parts[-1]
    print(f"const {name}_f64 = vec{len(parts)}<f64>({', '.join(map(repr, parts))});")


def odd(curve: Curve) -> Curve:
    """P, where curve(x) = x + x^3 P(x^2)."""
    return lambda z: (curve(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def square(x: mp.mpf) -> mp.mpf:
    return x * x


def main() -> None:
    split("LN_2", mp.log(2), [40, 53])
    split("SHORT_LN_2", mp.log(2), [26, 53])
    split("LOG2_E", 1 / mp.log(2), [26, 53])
    split("LOG10_2", mp.log10(2), [26, 53])
    split("LOG10_E", 1 / mp.log(10), [26, 53])
    split("TWO_THIRDS_LOG2_E", 2 / mp.log(8), [26, 53])
    split("HALF_PI", mp.pi / 2, [53, 53])
    split("HALF_PI_PARTS", mp.pi / 2, [33, 33, 53])
    print()
    fit("exp_tail", "r", lambda r: (mp.expm1(r) - r) / r**2, (-0.35, 0.35), 10, abs)
    fit("sinh_tail", "z", odd(mp.sinh), (0, 1), 7, abs)
    fit("tanh_tail", "z", odd(mp.tanh), (0, 0.64), 13, abs)
    fit("erf_tail", "z", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, (0, 1), 12, lambda _: mp.mpf(1))
    fit("log_erfc", "t", lambda t: mp.log(mp.erfc(1 + t)), (0, 5), 18, lambda t: mp.erfc(1 + t) + 1e-13)
    fit("atanh_tail", "z", lambda z: (odd(mp.atanh)(z) - mp.mpf(1) / 3) / z, (0, 0.0295), 7, square)
    fit("sin_tail", "z", odd(mp.sin), (0, 0.62), 6, abs)
    fit("cos_tail", "z", lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, (0, 0.62), 6, square)
    fit("atan_tail", "z", odd(mp.atan), (0, 1), 20, abs)
    fit("asin_tail", "z", odd(mp.asin), (0, 0.25), 12, abs)
    with mp.workprec(1400):
        bits = f"{int(mp.ldexp(2 / mp.pi, 38 * 32)):x}"
    print(", ".join(f"0x{bits[at : at + 8]}u" for at in range(0, len(bits), 8)))


if __name__ == "__main__":
    main()
