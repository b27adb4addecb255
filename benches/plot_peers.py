"""Draws the README's chart: wavefold's time beside each peer's, from one run.

Usage: python3 plot_peers.py BENCH.json PEERS.txt SMALL.json LAMPSHADE.txt PICTURE.png
The first two are as for peers/compare.py, and the next two are the same at 2^20 elements. Needs matplotlib.
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# By peer: each case's label, wavefold's name for it, and the peer's.
PANELS = {
    "CUB, 2^28 elements": [
        ("sum", "sum_f32", "cub.sum_f32"),
        ("scan", "scan_u32", "cub.scan_u32"),
        ("histogram", "histogram256_f32", "cub.histogram256_f32"),
        ("filter", "filter_half_f32", "cub.filter_half_f32"),
        ("sort", "sort_u32", "cub.sort_u32"),
        ("sort pairs", "sort_pairs_u32", "cub.sort_pairs_u32"),
    ],
    "PyTorch, 2^28 elements or 4096 x 4096": [
        ("median", "median_f32", "torch.median_f32"),
        ("top 100", "top100_f32", "torch.top100_f32"),
        ("five statistics", "five_stats_f32", "torch.five_stats_f32"),
        ("chain, compiled", "chain_f32", "torch_compile.chain_f32"),
        ("matmul f32", "matmul4096_f32", "torch.matmul4096_f32"),
        ("matmul f16", "matmul4096_f16", "torch.matmul4096_f16"),
    ],
    "lampshade, 2^20 elements": [
        ("filter", "filter_half_f32", "lampshade.filter_half_u32"),
        ("scan", "scan_u32", "lampshade.scan_u32"),
        ("sum", "sum_f32", "lampshade.sum_u32"),
        ("sort", "sort_u32", "lampshade.sort_u32"),
        ("histogram", "histogram256_f32", "lampshade.histogram256_u32"),
    ],
}


def ratios(cases: list[tuple[str, str, str]], bench_path: str, peers_path: str) -> dict[str, float]:
    ours = {row["case"]: row["microseconds"] for row in json.loads(Path(bench_path).read_text())}
    peers = dict(re.findall(r"^(\S+) ([\d.]+)$", Path(peers_path).read_text(), re.MULTILINE))
    return {label: float(peers[theirs]) / ours[own] for label, own, theirs in cases}


def draw(panel: Axes, title: str, speeds: dict[str, float]) -> None:
    colours = ["#2a7f62" if speed >= 1 else "#8d99ae" for speed in speeds.values()]
    bars = panel.barh(list(speeds), list(speeds.values()), color=colours)
    panel.bar_label(bars, fmt="%.2fx", padding=3, bbox={"color": "white", "pad": 0})
    panel.axvline(1, color="black", linewidth=0.8, zorder=0)
    panel.set(xlim=(0, 1.25 * max(1.0, *speeds.values())), xticks=[1], xticklabels=["as fast"])
    panel.set_title(title, fontsize=10)
    panel.invert_yaxis()
    panel.spines[["top", "right"]].set_visible(False)


def main() -> None:
    *paths, picture_path = sys.argv[1:]
    figure, panels = plt.subplots(1, len(PANELS), figsize=(11, 3), layout="constrained")
    for panel, (title, cases), run in zip(panels, PANELS.items(), (paths[:2], paths[:2], paths[2:]), strict=True):
        draw(panel, title, ratios(cases, *run))
    figure.suptitle("wavefold's speed, as a multiple of each peer's")
    figure.savefig(picture_path, dpi=90)


if __name__ == "__main__":
    main()
