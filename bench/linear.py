"""Times linear layers on a CUDA card, in bf16, beside PyTorch and the read floor.

It needs PyTorch, Triton and the tilejit wheel. A ratio is the best peer's time over
ours.
"""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tilejit
import torch
import triton_gemm
from graphs import CYCLE_BYTES, Peer, capture, replay
from read_floor import READERS
from torch import Tensor
from torch.nn import functional

GROUP = 128
TOLERANCE = 1e-2
FEW_ROWS = 128

# A function, and the large tensors that it takes.
Contestant = tuple[Peer, Sequence[Tensor]]


def draw(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def race(contestants: dict[str, Contestant], expected: Tensor) -> dict[str, float]:
    """The microseconds of each, after checking `ours`."""
    graphs, counts, held = {}, {}, []
    for name, (call, inputs) in contestants.items():
        result = call(*inputs)
        if name == "ours":
            error = (result - expected).abs().max() / expected.abs().max()
            if not error <= TOLERANCE:
                sys.exit(f"the error is {error}")
        counts[name] = min(math.ceil(CYCLE_BYTES / sum(x.nbytes for x in inputs)), 256)
        held.append([[x.clone() for x in inputs] for _ in range(counts[name])])
        torch.cuda.synchronize()
        graphs[name] = capture(call, held[-1])
    return {name: 1e3 * time / counts[name] for name, time in replay(graphs).items()}


def run_linear(x: Tensor, columns: int, *weights: Tensor, **options: Any) -> Tensor:
    y = x.new_empty(len(x), columns)
    tilejit.linear(x, weights if len(weights) == 2 else weights[0], y, **options)
    return y


def run_triton(tile: tuple[int, ...], x: Tensor, w: Tensor) -> Tensor:
    y = x.new_empty(len(x), len(w))
    triton_gemm.gemm(x, w, y, tile)
    return y


def time_dense(m: int, n: int, k: int) -> dict[str, float]:
    def multiply(x: Tensor, w: Tensor) -> Tensor:
        y = x.new_empty(m, n)
        tilejit.gemm(x, w.T, y)
        return y

    x, w = draw(m, k), draw(n, k)
    peers: dict[str, Peer] = {"ours": multiply, "peer": lambda x, w: x @ w.T}
    # Elsewhere it is far behind cuBLAS.
    tiles = [(128, 128, 64), (128, 256, 32)] if n % 8 or k % 8 else []
    if m <= FEW_ROWS:
        rows = 16 if m <= 16 else 64
        tiles = [(rows, 32, 256), (rows, 64, 128), (rows, 128, 128)]
    for tile in tiles:
        peers[f"peer-triton{tile[1]}"] = partial(run_triton, tile)
    # An x that is small stays in the cache, as it would in a model.
    contestants: dict[str, Contestant] = {
        name: (call, [x, w]) if 8 * m > n else (partial(call, x), [w])
        for name, call in peers.items()
    }
    if m <= FEW_ROWS or k > 16 * n:
        operands = torch.cat([x, w]) if 8 * m > n else w
        contestants |= {name: (read, [operands]) for name, read in READERS.items()}
    return race(contestants, torch.mm(x, w.T, out_dtype=torch.float32))


def time_epilogue(m: int, n: int, k: int) -> dict[str, float]:
    def unfused(x: Tensor, bias: Tensor, w: Tensor) -> Tensor:
        return functional.silu(functional.linear(x, w, bias))

    x, w, bias = draw(m, k), draw(n, k) / k**0.5, draw(n)
    return race(
        {
            "ours": (partial(run_linear, x, n, bias=bias, activation="silu"), [w]),
            "peer": (partial(unfused, x, bias), [w]),
            "bare": (partial(run_linear, x, n), [w]),
        },
        functional.silu(torch.mm(x, w.T, out_dtype=torch.float32) + bias),
    )


def time_int4(m: int, n: int, k: int) -> dict[str, float]:
    x, scales = draw(m, k), draw(k // GROUP, n) / 64
    fields = torch.randint(16, (k, n), device="cuda", dtype=torch.int32)
    shifts = torch.arange(0, 32, 4, device="cuda", dtype=torch.int32)
    words = (fields.view(-1, 8, n) << shifts[:, None]).sum(1, dtype=torch.int32)
    zeros = torch.full((k // GROUP, n // 8), 0x77777777, dtype=torch.int32)
    packed = tilejit.pack("gptq", words.cpu(), scales.cpu(), zeros)
    ours = [torch.from_numpy(array).cuda() for array in packed]

    pairs = (fields[::2] << 4 | fields[1::2]).T.contiguous().byte()
    theirs = [
        torch._convert_weight_to_int4pack(pairs, 8),
        torch.stack([scales, torch.zeros_like(scales)], 2),
    ]
    return race(
        {
            "ours": (partial(run_linear, x, n), ours),
            "peer": (lambda w, s: torch._weight_int4pack_mm(x, w, GROUP, s), theirs),
            **{name: (read, [words]) for name, read in READERS.items()},
        },
        x.float() @ ((fields - 8) * scales.float().repeat_interleave(GROUP, 0)),
    )


def time_fp8(m: int, n: int, k: int) -> dict[str, float]:
    def multiply(w: Tensor) -> Tensor:
        y = torch.empty(m, n, device="cuda", dtype=torch.bfloat16)
        tilejit.scaled_gemm(x, w, scale, scale, y)
        return y

    x, w = (draw(rows, k).to(torch.float8_e4m3fn) for rows in (m, n))
    scale = torch.ones(1, 1, device="cuda")
    options = {"scale_a": scale, "scale_b": scale, "out_dtype": torch.bfloat16}
    return race(
        {
            "ours": (multiply, [w]),
            "peer": (lambda w: torch._scaled_mm(x, w.T, **options), [w]),
        },
        x.float() @ w.float().T,
    )


def time_gated(m: int, n: int, k: int) -> dict[str, float]:
    def unfused(x: Tensor, w: Tensor) -> Tensor:
        gate, up = (x @ w.T).chunk(2, 1)
        return functional.silu(gate) * up

    x, w = draw(m, k), draw(n, k) / k**0.5
    fused = partial(run_linear, x, n // 2, activation="silu", gated=True)
    return race(
        {
            "ours": (fused, [w]),
            "peer": (partial(unfused, x), [w]),
            "bare": (partial(run_linear, x, n), [w]),
        },
        unfused(x.float(), w.float()),
    )


def time_invariant(m: int, n: int, k: int) -> dict[str, float]:
    x, w = draw(m, k), draw(n, k)
    return race(
        {
            "ours": (partial(run_linear, x, n, plan="splits=1"), [w]),
            "peer": (partial(run_linear, x, n), [w]),
        },
        x.float() @ w.float().T,
    )


def time_grouped(groups: int, m: int, n: int, k: int) -> dict[str, float]:
    def multiply(w: Tensor) -> Tensor:
        y = x.new_empty(m, n)
        tilejit.grouped_gemm(x, w, ends, y)
        return y

    x, w = draw(m, k), draw(groups, n, k)
    counts = torch.randint(groups, (m,)).bincount(minlength=groups)
    ends = counts.cumsum(0).int().cuda()
    parts = zip(x.split(counts.tolist()), w, strict=True)
    return race(
        {
            "ours": (multiply, [w]),
            "peer": (lambda w: torch._grouped_mm(x, w.mT, offs=ends), [w]),
        },
        torch.cat([rows.float() @ own.float().T for rows, own in parts]),
    )


def read_shapes(*names: str) -> str:
    texts = [Path(__file__).with_name(f"{name}.txt").read_text() for name in names]
    return " ".join(x for text in texts for x in text.splitlines() if x[0] != "#")


CLASSES: dict[str, tuple[Callable[..., dict[str, float]], str]] = {
    "dense": (time_dense, read_shapes("large", "small-m", "deep-k")),
    "odd": (time_dense, read_shapes("odd")),
    "epilogue": (time_epilogue, f"{read_shapes('large')} 16x4096x4096 4096x3072x768"),
    "int4": (
        time_int4,
        "1x4096x4096 16x4096x4096 1x4096x14336 16x4096x14336 64x4096x14336 "
        "16x28672x4096",
    ),
    "fp8": (time_fp8, "16x4096x14336 512x4096x14336 4096x4096x4096"),
    "gated": (time_gated, "1x28672x4096 32x9728x896 200x24576x4096 2048x28672x4096"),
    "invariant": (
        time_invariant,
        "1x4096x4096 16x4096x14336 4x896x4864 8x1024x8192 128x4096x4096",
    ),
    "grouped": (
        time_grouped,
        "128x256x1536x2048 128x4096x2048x768 128x32768x1536x2048 8x4096x4096x4096",
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=CLASSES)
    parser.add_argument("--shapes", nargs="+", help="MxNxK, or GxMxNxK for grouped")
    parser.add_argument("--log", type=Path, help="append the times here, for plot.py")
    options = parser.parse_args()
    for kind in options.kinds:
        time_case, shapes = CLASSES[kind]
        ratios = []
        for shape in options.shapes or shapes.split():
            times = time_case(*map(int, shape.split("x")))
            torch.cuda.empty_cache()
            best = min(time for name, time in times.items() if name.startswith("peer"))
            ratios.append(best / times["ours"])
            figures = "  ".join(f"{name} {time:.1f}" for name, time in times.items())
            print(f"{kind} {shape:<20} {ratios[-1]:5.2f}  {figures}")
            if options.log:
                case = {"kind": kind, "shape": shape, "ratio": ratios[-1], "us": times}
                with options.log.open("a") as log:
                    print(json.dumps(case), file=log)
        print(f"mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
