"""NumPy's side of the everyday cases that are loop nests. Each line has a case and its microseconds.

Usage: python3 numpy_peer.py [CASE...], beside `cargo bench --bench everyday -- --cpu`.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
N = 1 << 26


def windows(grid: Array, corners: list[tuple[int, ...]], less: int) -> Array:
    cuts = (zip(corner, grid.shape, strict=True) for corner in corners)
    return reduce(np.add, (grid[tuple(slice(at, at + size - less) for at, size in cut)] for cut in cuts))


def softmax(x: Array, axis: int) -> Any:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def n_body(points: Array) -> Any:
    gaps = points[None] - points[:, None]
    squares = (gaps * gaps).sum(2, keepdims=True) + 0.01
    return (gaps / (squares * np.sqrt(squares))).sum(1)


CROSS_2D: list[tuple[int, ...]] = [(0, 1), (2, 1), (1, 0), (1, 2)]
CROSS_3D: list[tuple[int, ...]] = [(0, 1, 1), (2, 1, 1), (1, 0, 1), (1, 2, 1), (1, 1, 0), (1, 1, 2)]
# The inputs' types and shapes, and the work. A result is made contiguous, as wavefold's is.
CASES: dict[str, tuple[str, list[tuple[int, ...]], Callable[..., Any]]] = {
    "hwc_to_chw_u8": ("b", [(4320, 7680, 3)], lambda a: a.transpose(2, 0, 1).astype(np.float32, order="C") * 0.5),
    "chw_to_hwc_u8": ("f", [(3, 4320, 7680)], lambda a: (a.transpose(1, 2, 0) * 255).astype(np.uint8, order="C")),
    "rgb_to_grey_u8": ("bf", [(4320, 7680, 3), (3,)], lambda a, w: (a.astype(np.float32) * w).sum(2)),
    "transpose_u8": ("b", [(16000, 16000)], lambda a: np.ascontiguousarray(a.T)),
    "concat_16": ("f" * 16, [(N // 16,)] * 16, lambda *parts: np.concatenate(parts)),
    "stack_xyz": ("fff", [(N // 4,)] * 3, lambda *parts: np.stack(parts, 1)),
    "pad_2d": ("f", [(8000, 8000)], lambda a: np.pad(a, 3)),
    "roll_2d": ("f", [(8000, 8000)], lambda a: np.roll(a, (5, 7), (0, 1))),
    "laplace_2d": ("f", [(8192, 8192)], lambda a: windows(a, CROSS_2D, 2) - a[1:-1, 1:-1] * 4),
    "laplace_periodic": (
        "f",
        [(8192, 8192)],
        lambda a: np.roll(a, 1, 0) + np.roll(a, -1, 0) + np.roll(a, 1, 1) + np.roll(a, -1, 1) - a * 4,
    ),
    "laplace_3d": ("f", [(400, 400, 400)], lambda a: windows(a, CROSS_3D, 2) - a[1:-1, 1:-1, 1:-1] * 6),
    "box_5x5": ("f", [(8192, 8192)], lambda a: windows(a, [divmod(k, 5) for k in range(25)], 4)),
    "pool_2x2": ("f", [(8192, 8192)], lambda a: a.reshape(4096, 2, 4096, 2).mean((1, 3))),
    "standardise_columns": ("f", [(600_000, 100)], lambda a: (a - a.mean(0)) / a.std(0)),
    "layer_norm_768": (
        "f",
        [(80_000, 768)],
        lambda a: (a - a.mean(1, keepdims=True)) / np.sqrt(a.var(1, keepdims=True) + 1e-5),
    ),
    "softmax_50257": ("f", [(1024, 50_257)], lambda a: softmax(a, 1)),
    "softmax_10": ("f", [(6_000_000, 10)], lambda a: softmax(a, 1)),
    "softmax_columns": ("f", [(1000, 60_000)], lambda a: softmax(a, 0)),
    "normalise_xyz": ("f", [(N // 4, 3)], lambda a: a / np.linalg.norm(a, axis=1, keepdims=True)),
    "nearest_centre": ("ff", [(1 << 20, 1, 3), (1, 64, 3)], lambda a, c: ((a - c) ** 2).sum(2).argmin(1)),
    "n_body": ("f", [(8192, 3)], n_body),
    "transform_xyz": ("ff", [(N // 4, 3), (3, 3)], lambda a, m: a @ m),
}


def main(names: list[str]) -> None:
    random = np.random.default_rng(1)
    for name in names or CASES:
        kinds, shapes, work = CASES[name]
        inputs = [
            random.random(shape, np.float32) if kind == "f" else random.integers(256, size=shape, dtype=np.uint8)
            for kind, shape in zip(kinds, shapes, strict=True)
        ]
        seconds = statistics.median(timeit.repeat(partial(work, *inputs), repeat=3, number=1))
        print(f"{name}\t{seconds * 1e6:.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
