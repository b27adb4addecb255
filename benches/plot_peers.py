"""Draws the README's chart: wavefold's time beside each peer's, from one run.

Usage: python3 plot_peers.py BENCH.json PEERS.txt OURS.tsv THEIRS.tsv PICTURE.png
The first two are as for peers/compare.py, and the next two as for everyday/compare.py. Needs matplotlib.
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from everyday.compare import everyday_ratios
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
}
# By panel: each everyday case's label, and its name.
EVERYDAY = {
    "PyTorch: grids and points": {
        "5 x 5 taps": "correlate_5x5",
        "transform points": "transform_xyz",
        "3 x 3 systems": "solve_batch_3x3",
        "n bodies": "n_body",
        "Laplacian": "laplace_2d",
        "scatter sums": "scatter_add_1m",
    },
    "PyTorch with cuFFT": {
        "spectrogram": "spectrogram",
        "rows of 1,009": "fft_rows_1009",
        "256 cubed": "fft_3d",
        "rows of 1,024": "fft_rows_1024",
        "2^24 points": "fft_long",
        "real, 4096 x 4096": "rfft_2d",
    },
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
    everyday = everyday_ratios(Path(paths[2]), Path(paths[3]))
    speeds = {title: ratios(cases, paths[0], paths[1]) for title, cases in PANELS.items()}
    speeds |= {title: {label: everyday[case] for label, case in cases.items()} for title, cases in EVERYDAY.items()}
    figure, panels = plt.subplots(2, 2, figsize=(10, 5), layout="constrained")
    for panel, (title, own) in zip(panels.flat, speeds.items(), strict=True):
        draw(panel, title, own)
    figure.suptitle("wavefold's speed, as a multiple of each peer's")
    figure.savefig(picture_path, dpi=90)


if __name__ == "__main__":
    main()
