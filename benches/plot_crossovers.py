"""Draws the table that the example `cpu_or_gpu` prints.

Usage: python3 plot_crossovers.py TABLE.txt PICTURE.png
Needs matplotlib.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

SERIES = ("CPU", "GPU, data resident", "GPU, with transfers")


def main() -> None:
    table_path, picture_path = sys.argv[1:]
    caption, _, *lines = Path(table_path).read_text().splitlines()
    jobs: dict[str, list[list[float]]] = {}
    for name, *numbers, _ in map(str.split, lines):
        jobs.setdefault(name, []).append([float(number) for number in numbers])

    figure, panels = plt.subplots(1, len(jobs), figsize=(11, 3.8), sharey=True, layout="constrained")
    for panel, (name, rows) in zip(panels, jobs.items(), strict=True):
        sizes, *times = zip(*rows, strict=True)
        for label, series in zip(SERIES, times, strict=True):
            panel.loglog(sizes, series, marker=".", label=label)
        panel.set_xscale("log", base=2)
        panel.set(title=name, xlabel="elements")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("microseconds")
    panels[0].legend()
    figure.suptitle(caption.split(";")[0])
    figure.savefig(picture_path, dpi=90)


if __name__ == "__main__":
    main()
