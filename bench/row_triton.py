"""Plain Triton kernels for the row benchmark. A tile holds whole rows."""

import functools
from collections.abc import Callable

import triton
import triton.language as tl
from row_cases import EPSILON, Case
from torch import Tensor

# Short rows share a tile, up to this many elements.
TILE_ELEMENTS = 4096
TRANSPOSE_BLOCK = 64
# Each gives a warp count to try.
THREAD_ELEMENTS = (8, 16, 32)


@triton.jit
def normalize(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    y: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    epsilon: tl.tensor,
    kind: tl.constexpr,
    bm: tl.constexpr,
    bn: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * bm + tl.arange(0, bm)[:, None]
    columns = tl.arange(0, bn)[None, :]
    inside = (rows < m) & (columns < n)
    offsets = rows * n + columns
    if kind == "softmax":
        values = tl.load(x + offsets, inside, -float("inf")).to(tl.float32)
        powers = tl.exp(values - tl.max(values, 1)[:, None])
        result = powers * (1 / tl.sum(powers, 1))[:, None]
    else:
        values = tl.load(x + offsets, inside, 0.0).to(tl.float32)
        if kind == "layer_norm":
            values = tl.where(inside, values - (tl.sum(values, 1) / n)[:, None], 0.0)
        scale = tl.rsqrt(tl.sum(values * values, 1) / n + epsilon)
        result = values * scale[:, None] * tl.load(weight + columns, columns < n)
        if kind == "layer_norm":
            result += tl.load(bias + columns, columns < n)
    tl.store(y + offsets, result, inside)


@triton.jit
def rope(
    x: tl.tensor,
    cos: tl.tensor,
    sin: tl.tensor,
    y: tl.tensor,
    count: tl.tensor,
    heads: tl.tensor,
    d: tl.constexpr,
    bh: tl.constexpr,
    bd: tl.constexpr,
) -> None:
    """Takes the `count` heads of all tokens as one list."""
    rows = tl.program_id(0) * bh + tl.arange(0, bh)[:, None]
    columns = tl.arange(0, bd)[None, :]
    inside = (rows < count) & (columns < d)
    low = rows * (2 * d) + columns
    angles = rows // heads * d + columns
    u = tl.load(x + low, inside).to(tl.float32)
    v = tl.load(x + low + d, inside).to(tl.float32)
    cosines = tl.load(cos + angles, inside)
    sines = tl.load(sin + angles, inside)
    tl.store(y + low, u * cosines - v * sines, inside)
    tl.store(y + low + d, v * cosines + u * sines, inside)


@triton.jit
def transpose(
    x: tl.tensor, y: tl.tensor, m: tl.tensor, n: tl.tensor, block: tl.constexpr
) -> None:
    across = tl.cdiv(n, block)
    rows = tl.program_id(0) // across * block + tl.arange(0, block)[:, None]
    columns = tl.program_id(0) % across * block + tl.arange(0, block)[None, :]
    inside = (rows < m) & (columns < n)
    tl.store(y + columns * m + rows, tl.load(x + rows * n + columns, inside), inside)


def choose_tile(case: Case) -> tuple[int, int]:
    if case.kernel == "transpose":
        return TRANSPOSE_BLOCK, TRANSPOSE_BLOCK
    width = triton.next_power_of_2(case.shape[-1])
    # rope holds two tiles.
    elements = TILE_ELEMENTS // 2 if case.kernel == "rope" else TILE_ELEMENTS
    return max(1, elements // width), width


def launch(case: Case, warps: int, x: Tensor, *others: Tensor) -> Tensor:
    height, width = choose_tile(case)
    m, n = case.shape[:2]
    y = x.new_empty((n, m) if case.kernel == "transpose" else case.shape)
    if case.kernel == "transpose":
        grid = (triton.cdiv(m, height) * triton.cdiv(n, width),)
        transpose[grid](x, y, m, n, width, num_warps=warps)
    elif case.kernel == "rope":
        grid = (triton.cdiv(m * n, height),)
        d = case.shape[-1]
        rope[grid](x, *others, y, m * n, n, d, height, width, num_warps=warps)
    else:
        grid = (triton.cdiv(m, height),)
        # x stands in for what a kind does not read.
        weight, bias = (*others, x, x)[:2]
        arguments = (x, weight, bias, y, m, n, EPSILON, case.kernel, height, width)
        normalize[grid](*arguments, num_warps=warps)
    return y


def list_kernels(case: Case) -> dict[str, Callable[..., Tensor]]:
    height, width = choose_tile(case)
    counts = {min(32, height * width // (32 * each)) for each in THREAD_ELEMENTS}
    return {
        f"triton/{warps}": functools.partial(launch, case, warps)
        for warps in sorted(counts)
    }
