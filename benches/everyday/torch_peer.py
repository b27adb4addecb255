"""PyTorch's side of the everyday benchmark. Each line has a case, and its microseconds eagerly and compiled.

Usage: python3 torch_peer.py [CASE...], or python3 torch_peer.py --fill PART PARTS to fill a share of the compiler's cache.
A line of `torch_cases.txt` is `name | inputs | expression`, with `| c` after it if `torch.compile` is timed too.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

DEVICE = "cuda"
WARM_UP_SECONDS = 0.3


def window(grid: torch.Tensor, corner: tuple[int, ...], less: int) -> torch.Tensor:
    return grid[tuple(slice(start, start + size - less) for start, size in zip(corner, grid.shape, strict=True))]


def n_body(points: torch.Tensor) -> torch.Tensor:
    gaps = points[None] - points[:, None]
    squares = (gaps * gaps).sum(2, keepdim=True) + 0.01
    return (gaps / (squares * squares.sqrt())).sum(1)


def turned(side: int) -> torch.Tensor:
    matrix = torch.tensor([[[0.9, 0.1, 0], [-0.1, 0.9, 0]]], device=DEVICE)
    return torch.nn.functional.affine_grid(matrix, [1, 1, side, side], align_corners=True)


def sparse(lengths: torch.Tensor, sort: bool) -> torch.Tensor:
    side, offsets = len(lengths), torch.nn.functional.pad(lengths.cumsum(0), (1, 0)).int()
    columns = torch.randint(side, (int(offsets[-1]),), device=DEVICE, dtype=torch.int32)
    if sort:
        columns = columns.view(side, -1).sort(1)[0].flatten()
    return torch.sparse_csr_tensor(offsets, columns, torch.rand(len(columns), device=DEVICE), (side, side))


def skewed(side: int) -> torch.Tensor:
    lengths = (3e6 / torch.arange(1, side + 1, device=DEVICE)).int().clamp(max=side)
    return sparse(lengths[torch.randperm(side, device=DEVICE)], sort=False)


# What the cases may name. The single letters make random inputs: floats, doubles, halves, ints, bytes and longs.
NAMES: dict[str, Any] = {
    "__name__": __name__,
    "torch": torch,
    "F": torch.nn.functional,
    "N": 1 << 26,
    "DEVICE": DEVICE,
    "window": window,
    "n_body": n_body,
    "turned": turned,
    "csr": lambda side, each: sparse(torch.full((side,), each, device=DEVICE), sort=True),
    "skewed": skewed,
    "f": lambda *shape: torch.rand(shape, device=DEVICE),
    "d": lambda *shape: torch.rand(shape, device=DEVICE).double(),
    "h": lambda *shape: torch.rand(shape, device=DEVICE).half(),
    "u": lambda end, *shape: torch.randint(end, shape, device=DEVICE, dtype=torch.int32),
    "b": lambda *shape: torch.randint(256, shape, device=DEVICE, dtype=torch.uint8),
    "l": lambda *shape: torch.randint(2**62, shape, device=DEVICE),
}


def measure(function: Callable[..., object], inputs: tuple[object, ...]) -> str:
    def microseconds(calls: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            function(*inputs)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls * 1e6

    microseconds(1)
    calls = int(min(10, max(1, 10_000 / microseconds(1))))
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        microseconds(calls)
    return f"{statistics.median(microseconds(calls) for _ in range(5)):.1f}"


def main(arguments: list[str]) -> None:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    cases = [line.split(" | ") for line in Path(__file__).with_name("torch_cases.txt").read_text().splitlines()]
    filling = arguments[:1] == ["--fill"]
    if filling:
        cases = [case for case in cases if len(case) > 3][int(arguments[1]) :: int(arguments[2])]
    elif arguments:
        cases = [case for case in cases if case[0] in arguments]
    for name, made, expression, *compiles in cases:
        inputs = eval(made, NAMES)
        function = eval(f"lambda {', '.join('abc'[: len(inputs)])}: {expression}", NAMES)
        # Past a few functions, the compiler would silently run the rest eagerly.
        torch.compiler.reset()
        compiled = torch.compile(function, dynamic=False) if compiles else None
        if compiled and filling:
            compiled(*inputs)
        else:
            print(name, measure(function, inputs), measure(compiled, inputs) if compiled else "-", sep="\t", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
