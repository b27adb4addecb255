"""Prints the polynomial coefficients and split constants of the accurate maths in `operators/`.

Usage: python3 fit.py (needs numpy and scipy). Each fit is minimax by Lawson's reweighted least squares.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, erfc

Vector = NDArray[np.float64]
Curve = Callable[[Vector], Vector]


def fit(name: str, curve: Curve, low: float, high: float, terms: int, weight: Curve) -> None:
    """Print `terms` coefficients, lowest first, each rounded to f32 before the rest are refitted."""
    x = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)
    basis = np.vander(x, terms, increasing=True) * weight(x)[:, None]
    left = curve(x) * weight(x)
    rounded: list[np.float32] = []
    for done in range(terms):
        emphasis = np.ones_like(x)
        for _ in range(100):
            root = np.sqrt(emphasis)
            solution = np.linalg.lstsq(basis[:, done:] * root[:, None], left * root, rcond=None)[0]
            emphasis *= np.abs(basis[:, done:] @ solution - left) + 1e-30
            emphasis /= emphasis.mean()
        rounded.append(np.float32(solution[0]))
        left = left - basis[:, done] * float(rounded[-1])
    print(f"{name} (error {np.abs(left).max() * 2**24:.3f} x 2^-24):", ", ".join(map(str, rounded)))


def split(name: str, value: float, widths: list[int]) -> None:
    """Print `value` as a sum of parts with the given numbers of significant bits."""
    parts = []
    for width in widths:
        mantissa, exponent = math.frexp(value)
        parts.append(math.ldexp(round(mantissa * 2**width), exponent - width))
        value -= parts[-1]
    print(f"{name}:", ", ".join(map(repr, parts)))


def odd(curve: Curve) -> Curve:
    """P, where curve(x) = x + x^3 P(x^2)."""
    return lambda z: (curve(np.sqrt(z)) / np.sqrt(z) - 1) / z


def main() -> None:
    fit("expm1", lambda r: (np.expm1(r) - r) / r**2, -0.35, 0.35, 5, np.abs)
    fit("log1p", lambda f: (np.log1p(f) - f + f * f / 2) / f**3, -0.293, 0.415, 8, np.square)
    fit("tanh", odd(np.tanh), 0, 0.64, 6, np.abs)
    fit("sin", odd(np.sin), 0, 0.63, 3, np.abs)
    fit("cos", lambda z: (np.cos(np.sqrt(z)) - 1 + z / 2) / z**2, 1e-4, 0.63, 3, np.square)
    fit("atan", odd(np.arctan), 0, 1, 9, np.abs)
    fit("asin", odd(np.arcsin), 0, 0.25, 5, np.abs)
    fit("erf", lambda z: erf(np.sqrt(z)) / np.sqrt(z) - 1, 0, 1, 7, np.ones_like)
    fit("log erfc(1 + t)", lambda t: np.log(erfc(1 + t)), 0, 3, 7, lambda t: erfc(1 + t))
    split("ln 2", math.log(2), [15, 24])
    split("log10 2", math.log10(2), [12, 24])
    split("log10 e", math.log10(math.e), [12, 24])
    split("2 log2 e", 2 * math.log2(math.e), [12, 24])
    split("pi / 2", math.pi / 2, [12, 12, 24])


if __name__ == "__main__":
    main()
