"""Times NumPy on the CPU cases of `wavefold bench --device cpu`.

Usage: python3 numpy_peer.py LOG2N
Prints one line for each case: its name and its microseconds.
"""

import statistics
import sys
import timeit
from collections.abc import Callable

import numpy as np


def main() -> None:
    count = 1 << int(sys.argv[1])
    random = np.random.default_rng(1)
    a, b, c = (random.random(count, dtype=np.float32) for _ in range(3))
    cases: dict[str, Callable[[], object]] = {
        "add_f32": lambda: a + b,
        "chain_f32": lambda: np.tanh(a * b + c) * np.float32(0.5),
        "sum_f32": a.sum,
    }
    for name, call in cases.items():
        call()
        rounds = timeit.repeat(call, repeat=7, number=10)
        print(f"numpy.{name} {statistics.median(rounds) * 1e5:.1f}")


if __name__ == "__main__":
    main()
