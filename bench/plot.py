"""Draws each class of product beside its best peer, from a log of linear.py."""

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

Case = dict[str, Any]

FEW_ROWS = 128
TITLES = {
    "few": "bf16, M up to 128: cuBLAS or Triton",
    "dense": "bf16, larger M: cuBLAS",
    "odd": "Odd sizes: cuBLAS or Triton",
    "epilogue": "Bias and SiLU: PyTorch, unfused",
    "gated": "Gated SiLU: PyTorch, unfused",
    "int4": "4-bit weights: PyTorch's int4",
    "fp8": "fp8: cuBLASLt",
    "grouped": "Grouped: PyTorch",
}


def get_rows(case: Case) -> int:
    return int(case["shape"].split("x")[-3])


def get_class(case: Case) -> str:
    is_few = case["kind"] == "dense" and get_rows(case) <= FEW_ROWS
    return "few" if is_few else str(case["kind"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    cases = [json.loads(line) for line in options.log.read_text().splitlines()]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure, panels = plt.subplots(4, 2, figsize=(9, 10), layout="constrained")
    for panel, (kind, title) in zip(panels.flat, TITLES.items(), strict=True):
        own = [case for case in cases if get_class(case) == kind]
        if not own:
            continue
        ratios = [case["ratio"] for case in own]
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        panel.scatter(list(map(get_rows, own)), ratios, s=14, c=colours)
        panel.axhline(1, color="grey", linewidth=0.8)
        panel.set(xscale="log", xlabel="M", ylabel="peer's time over ours")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter("")
        mean = statistics.geometric_mean(ratios)
        summary = f"{len(own)} shapes, mean {mean:.2f}, worst {min(ratios):.2f}"
        panel.set_title(f"{title}\n{summary}")
        print(f"{title}: {summary}")
    figure.savefig(options.picture, metadata={"Date": None})
    return 0


if __name__ == "__main__":
    sys.exit(main())
