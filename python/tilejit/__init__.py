"""tilejit's kernels, and your own, on PyTorch, CuPy and NumPy arrays.

Arrays are used in place, and results are written to arrays that you give. On
CUDA a call is enqueued on its framework's current stream; on the host it returns
when it is done. `device` and `plan` are as for the `tilejit` command.
"""

import functools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from ._native import Error, count_compiles

__all__ = [
    "Error",
    "Kernel",
    "append",
    "configure",
    "count_compiles",
    "decode",
    "gemm",
    "grouped_gemm",
    "linear",
    "pack",
    "prefill",
    "scaled_gemm",
]

Array = Any

# Where pip puts what the CPU device needs.
if (_runtime := Path(sys.prefix, "lib/libintelocl.so")).exists():
    os.environ.setdefault("TILEJIT_OPENCL_RUNTIME", str(_runtime))

# The types of NumPy's that `pack` takes as their bytes, for each format.
_BYTES = {"q4_0": ["uint8"], "q8_0": ["uint8"], "fp8": ["uint8", "float8_e4m3fn"]}

_find = functools.cache(_native.make)


def configure(
    *,
    cache_dir: os.PathLike[str] | str | None = None,
    bundles: Iterable[os.PathLike[str] | str] | os.PathLike[str] | str = (),
    may_compile: bool = True,
    tuning: str = "recall",
) -> None:
    """Says where kernels are found from now on. An empty `cache_dir` means none.

    With `tuning="complete"`, the first call on each new shape times several plans,
    and keeps the best in the cache's folder. "recall" uses such records, "ignore"
    does not, and "redo" replaces them.
    """
    folder = "-" if cache_dir is None else cache_dir and os.path.abspath(cache_dir)
    if isinstance(bundles, str | os.PathLike):
        bundles = [bundles]
    paths = [os.fspath(bundle) for bundle in bundles]
    _native.configure("yes" if may_compile else "no", str(folder), tuning, *paths)


def gemm(
    a: Array,
    b: Array,
    c: Array,
    alpha: float = 1,
    beta: float = 0,
    *,
    plan: str = "",
    device: str = "",
) -> None:
    """c = alpha * a @ b + beta * c, for matrices, or batches, of any strides."""
    _find("gemm", device, plan)(a, b, c, alpha, beta)


def linear(
    x: Array,
    weights: Array | tuple[Array, ...],
    y: Array,
    *,
    bias: Array | None = None,
    residual: Array | None = None,
    activation: str = "none",
    gated: bool = False,
    plan: str = "",
    device: str = "",
) -> None:
    """y = activation(x @ weights.T + bias) + residual. The weights may be packed.

    The activation is none, relu, gelu, gelu-tanh or silu. If `gated`, that of the
    first half of the weights' rows multiplies the result of the second.
    """
    parts = tuple(weights) if isinstance(weights, tuple | list) else (weights,)
    parts += (None,) * (3 - len(parts))
    _find("linear", device, plan, activation)(x, *parts, y, bias, residual, gated)


def pack(
    kind: str,
    values: Array,
    scales: Array | None = None,
    zeros: Array | None = None,
    *,
    group_indices: Array | None = None,
    group_size: int | None = None,
) -> tuple[Array, ...]:
    """Packs gptq, awq, int8, q4_0, q8_0 or fp8 weights of the host for `linear`.

    Gives two or three NumPy arrays, to be copied to the device.
    """
    import numpy as np

    if isinstance(values, np.ndarray) and values.dtype.name in _BYTES.get(kind, ()):
        values = values.view(np.int8)
    if scales is not None and not getattr(scales, "shape", ()):
        scales = np.array([float(scales)], np.float32)
    given = kind, values, scales, zeros, group_indices, group_size
    shapes = _native.pack(*given, None, None, None)
    types = np.int32, np.float32 if kind == "fp8" else np.int32, np.int32
    words, groups, order = map(np.empty, shapes, types)
    _native.pack(*given, words, groups, order if order.size else None)
    return (words, groups, order) if order.size else (words, groups)


def scaled_gemm(
    x: Array,
    weights: Array,
    x_scales: Array,
    weight_scales: Array,
    y: Array,
    *,
    bias: Array | None = None,
    plan: str = "",
    device: str = "",
) -> None:
    """y = (x * x_scales) @ (weights * weight_scales).T + bias, for fp8 matrices.

    The scales are [M or 1, 1] and [N or 1, 1], or [M, K/128] and [N/128, K/128].
    """
    _find("scaled", device, plan)(x, weights, x_scales, weight_scales, y, bias)


def grouped_gemm(
    x: Array, weights: Array, ends: Array, y: Array, *, plan: str = "", device: str = ""
) -> None:
    """y[r] = x[r] @ weights[g].T, for r from ends[g - 1], or 0, up to ends[g]."""
    _find("grouped", device, plan)(x, weights, ends, y)


def decode(
    queries: Array,
    keys: Array,
    values: Array,
    pages: Array,
    lengths: Array,
    output: Array,
    *,
    starts: Array | None = None,
    sinks: Array | None = None,
    lse: Array | None = None,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
    key_scale: float = 1,
    value_scale: float = 1,
    splits: int | str = "",
    device: str = "",
) -> None:
    """Attends to a paged cache.

    With `starts`, `pages` is ragged and `lengths` are those of the last pages.
    """
    arrays = queries, keys, values, pages, lengths, output, starts, sinks, lse
    _find("decode", device, str(splits))(
        *arrays, scale, window, softcap, key_scale, value_scale
    )


def prefill(
    queries: Array,
    query_starts: Array,
    keys: Array,
    values: Array,
    output: Array,
    *,
    pages: Array | None = None,
    lengths: Array | None = None,
    starts: Array | None = None,
    causal: bool = True,
    sinks: Array | None = None,
    lse: Array | None = None,
    scale: float | None = None,
    window: int | None = None,
    softcap: float | None = None,
    key_scale: float = 1,
    value_scale: float = 1,
    plan: str = "",
    device: str = "",
) -> None:
    """Attends the tokens of sequence s, from query_starts[s] up to the next.

    With `pages`, the cache is as for `decode`. Without, keys and values are
    [rows, KV heads, dim], and sequences begin at `starts`, or else as the queries do.
    """
    if pages is None and lengths is not None:
        raise Error("lengths go with pages; without, give starts")
    arrays = queries, keys, values, pages, lengths, output, starts, sinks, lse
    numbers = scale, window, softcap, key_scale, value_scale
    _find("prefill", device, plan)(*arrays, *numbers, query_starts, causal)


def append(
    new_keys: Array,
    new_values: Array,
    slots: Array,
    keys: Array,
    values: Array,
    *,
    key_scale: float = 1,
    value_scale: float = 1,
    device: str = "",
) -> None:
    """Writes tokens to their slots in a paged cache."""
    _find("append", device)(
        new_keys, new_values, slots, keys, values, key_scale, value_scale
    )


class Kernel:
    """A kernel in the tile dialect: its text or its file, or its name in a bundle.

    Other keywords set its parameters. Call it with its arguments.
    """

    def __init__(
        self,
        source: os.PathLike[str] | str = "",
        /,
        *,
        name: str = "",
        plan: str = "",
        device: str = "",
        **parameters: int | str,
    ) -> None:
        if isinstance(source, str) and not re.fullmatch(r".*\.mlir", source):
            text, file_name = source, "kernel.mlir"
        else:
            text, file_name = Path(source).read_text("utf-8"), os.fspath(source)
        words = [str(word) for parameter in parameters.items() for word in parameter]
        self._launch = _native.make(
            "kernel", device, plan, text, file_name, name, *words
        )

    def __call__(self, *arguments: Array | float) -> None:
        self._launch(*arguments)
