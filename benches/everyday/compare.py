"""Holds an everyday run against its floors. A ratio is the faster of PyTorch's two times over wavefold's.

Usage: python3 compare.py OURS.tsv THEIRS.tsv, both from one run on one GPU.
Exits 1 if a case is missing or under its floor.
"""

import statistics
import sys
from pathlib import Path


def columns(path: Path) -> dict[str, list[str]]:
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {name: rest for name, *rest in rows if rest and rest[0][:1].isdigit()}


def everyday_ratios(ours: Path, theirs: Path) -> dict[str, float]:
    best = {case: min(float(time) for time in row if time != "-") for case, row in columns(theirs).items()}
    return {case: best[case] / float(row[0]) for case, row in columns(ours).items() if case in best}


def main() -> int:
    ours, ratios = columns(Path(sys.argv[1])), everyday_ratios(Path(sys.argv[1]), Path(sys.argv[2]))
    floors = {case: float(row[0]) for case, row in columns(Path(__file__).with_name("targets.tsv")).items()}
    for case in sorted(ratios, key=ratios.__getitem__):
        time, ratio = float(ours[case][0]), ratios[case]
        print(f"{case:24}{time:9.0f} us {time * ratio:9.0f} us {ratio:6.2f}x  floor {floors[case]}")
    short = [case for case, floor in floors.items() if ratios.get(case, 0) < floor]
    headline = [ratios[case] for case in list(floors)[:100] if case in ratios]
    print(f"geometric mean {statistics.geometric_mean(headline):.2f}x over {len(headline)} of the first 100 cases")
    print(f"{len(floors) - len(short)} of {len(floors)} at their floor", *short, sep="; ")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
