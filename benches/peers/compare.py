"""Holds wavefold's benchmark against the peers' figures from the same run on the same GPU.

Usage: python3 compare.py BENCH.json PEERS.txt [CASE...]
BENCH.json is from `wavefold bench --json`; PEERS.txt is what the peer programs printed.
Exits 1 if a case is missing or under its floor.
"""

import csv
import json
import re
import sys
from pathlib import Path


def main() -> int:
    bench_path, peers_path, *cases = sys.argv[1:]
    ours = {row["case"]: row["microseconds"] for row in json.loads(Path(bench_path).read_text())}
    peers = dict(re.findall(r"^(\S+) ([\d.]+)$", Path(peers_path).read_text(), re.MULTILINE))
    with Path(__file__).with_name("targets.tsv").open() as table:
        targets = [row for row in csv.DictReader(table, delimiter="\t") if not cases or row["case"] in cases]

    short = []
    for target in targets:
        case, peer = target["case"], target["peer"]
        if case not in ours or f"{peer}.{case}" not in peers:
            short.append(f"{case} (not measured)")
            continue
        speed = float(peers[f"{peer}.{case}"]) / ours[case]
        print(f"{case:22}{ours[case]:10.1f} us {speed:6.2f}x {peer:14} floor {target['floor']:5} goal {target['goal']}")
        if speed < float(target["floor"]):
            short.append(f"{case} {speed:.2f}x")
    print(f"{len(targets) - len(short)} of {len(targets)} at their floor", *short, sep="; ")
    return 1 if short or not targets else 0


if __name__ == "__main__":
    sys.exit(main())
