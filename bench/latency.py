"""Times compiles and launches on a CUDA card, beside Triton, with empty caches.

It needs PyTorch, Triton and the tilejit wheel. A ratio is Triton's time over ours.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ours import ROOT

# The first is also each side's first kernel in its process.
TILES = ("128x128x32", "64x64x64", "64x128x64", "128x64x64", "128x256x64", "128x128x64")
LAUNCHES = 200


def measure(call: Callable[[], object], count: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return 1e6 * (time.perf_counter() - start) / count


def time_python() -> dict[str, float]:
    import tilejit
    import torch
    import triton_gemm

    a, w, c = (
        torch.randn(512, 512, dtype=torch.float16, device="cuda") for _ in range(3)
    )
    shapes = [tuple(map(int, tile.split("x"))) for tile in TILES]

    def finish(shape: tuple[int, ...]) -> None:
        triton_gemm.gemm(a, w, c, shape)
        torch.cuda.synchronize()

    torch.cuda.synchronize()
    times = {
        tile: measure(partial(finish, shape))
        for tile, shape in zip(TILES, shapes, strict=True)
    }
    for name, call in (
        ("Triton", partial(triton_gemm.gemm, a, w, c, shapes[-1])),
        ("tilejit", partial(tilejit.gemm, a, w.T, c)),
        ("torch.mm", partial(torch.mm, a, w.T, out=c)),
    ):
        rounds = []
        for _ in range(51):
            rounds.append(measure(call, LAUNCHES))
            torch.cuda.synchronize()
        times[name] = statistics.median(rounds)
    return times


def time_program(program: Path) -> dict[str, list[float]]:
    samples = defaultdict(list)
    for line in subprocess.check_output([program, *TILES], text=True).splitlines():
        name, microseconds = json.loads(line)
        samples[name].append(microseconds)
    return samples


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--program", type=Path, default=ROOT / "build/bin/tilejit-latency"
    )
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as folder:
        # A hit needs the driver's cache too, which holds the native code.
        os.environ.update(
            TILEJIT_CACHE_DIR=f"{folder}/hits", CUDA_CACHE_PATH=f"{folder}/driver"
        )
        hits = time_program(program)["disk hit"]
        os.environ.update(
            CUDA_CACHE_DISABLE="1", TILEJIT_CACHE_DIR=folder, TRITON_CACHE_DIR=folder
        )
        ours = time_program(program) | {"disk hit": hits}
        python = time_python()

    ratios = []
    for tile in TILES:
        (own,) = ours.pop(tile)
        ratios.append(python[tile] / own)
        print(
            f"to a result, {tile:<11} {own / 1e3:7.1f} ms, "
            f"Triton {python[tile] / 1e3:7.1f}: {ratios[-1]:.2f}"
        )
    mean = statistics.geometric_mean(ratios[1:])
    print(f"first in a process {ratios[0]:.2f}; others' mean {mean:.2f}")
    for name, samples in ours.items():
        print(f"{name:<24} {statistics.median(samples):9.2f} us")
    for name in ("tilejit", "Triton", "torch.mm"):
        print(f"{name + ' from Python':<24} {python[name]:9.2f} us")
    return 0


if __name__ == "__main__":
    sys.exit(main())
