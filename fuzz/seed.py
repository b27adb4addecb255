"""Writes starting inputs for the fuzzers: the formulas in the program's tests, and files that NumPy saves.

Usage: python3 fuzz/seed.py
Needs NumPy.
"""

import itertools
import re
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def main() -> None:
    formulas, files = HERE / "corpus/formula", HERE / "corpus/npy"
    for folder in (formulas, files):
        folder.mkdir(parents=True, exist_ok=True)
    tests = "".join(path.read_text() for path in (HERE.parent / "crates/cli/tests/program").glob("*.rs"))
    for number, text in enumerate(re.findall(r'\(\s*"([^"]+)",', tests)):
        (formulas / f"seed{number}").write_text(text)
    types = ("?", "u1", ">i2", "<f2", ">f4", "<i8", "<c8", ">c16")
    layouts = itertools.product(types, ((), (0,), (5,), (2, 3, 2)), (False, True))
    for number, (dtype, shape, by_columns) in enumerate(layouts):
        array = np.ones(shape, dtype)
        np.save(files / f"seed{number}.npy", array.T if by_columns else array)


if __name__ == "__main__":
    main()
