"""A plain Triton GEMM, C = A W^T, with masks and without TMA or split-K."""

import triton
import triton.language as tl
from torch import Tensor


@triton.jit
def multiply(
    a: tl.tensor,
    w: tl.tensor,
    c: tl.tensor,
    m: int,
    n: int,
    k: int,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for first in range(0, k, tile_k):
        at = first + tl.arange(0, tile_k)
        left = tl.load(a + rows * k + at[None, :], (rows < m) & (at[None, :] < k), 0.0)
        right = tl.load(
            w + columns * k + at[:, None], (columns < n) & (at[:, None] < k), 0.0
        )
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


def gemm(a: Tensor, w: Tensor, c: Tensor, tile: tuple[int, ...]) -> None:
    (m, k), n = a.shape, w.shape[0]
    grid = triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1])
    multiply[grid](a, w, c, m, n, k, *tile, num_warps=8 if tile[0] >= 128 else 4)
