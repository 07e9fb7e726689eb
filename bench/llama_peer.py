"""A decode step of Llama-3 8B's shape in PyTorch, compiled and in a CUDA graph.

It has the easier job: a contiguous cache, and one length that never changes.
"""

from functools import partial

import torch
from graphs import capture, replay
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

HIDDEN, HEADS, KV_HEADS, DIM, MLP = 4096, 32, 8, 128, 14336
LAYERS, VOCABULARY, GROUP = 32, 128256, 128
MATRICES = (
    ((HEADS + 2 * KV_HEADS) * DIM, HIDDEN),
    (HIDDEN, HEADS * DIM),
    (2 * MLP, HIDDEN),
    (HIDDEN, MLP),
)

# One tensor in bf16; or the packed fields, then their scales and zeros.
Matrix = tuple[Tensor, ...]


def draw(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda") / 64


def draw_matrix(rows: int, columns: int, bits: int) -> Matrix:
    if bits == 16:
        return (draw(rows, columns),)
    pairs = torch.randint(256, (rows, columns // 2), dtype=torch.uint8, device="cuda")
    scales = draw(columns // GROUP, rows, 2) / 4
    return torch._convert_weight_to_int4pack(pairs, 8), scales


def multiply(x: Tensor, matrix: Matrix) -> Tensor:
    if len(matrix) == 1:
        return x @ matrix[0].T
    return torch._weight_int4pack_mm(x, matrix[0], GROUP, matrix[1])


@torch.compile(dynamic=False)
def project(x: Tensor, norm: Tensor, matrix: Matrix) -> Tensor:
    return multiply(rms_norm(x, [HIDDEN], norm), matrix)


@torch.compile(dynamic=False)
def rotate(projected: Tensor, turns: Tensor) -> tuple[Tensor, Tensor]:
    """The queries; and the new keys and values."""
    turned, values = projected.unflatten(1, (-1, DIM)).split(HEADS + KV_HEADS, 1)
    (low, high), (cos, sin) = turned.chunk(2, -1), turns
    turned = torch.cat([low * cos - high * sin, high * cos + low * sin], -1)
    return turned[:, :HEADS, None], torch.stack([turned[:, HEADS:], values])


@torch.compile(dynamic=False)
def finish(x: Tensor, mixed: Tensor, norm: Tensor, matrices: list[Matrix]) -> Tensor:
    x = x + multiply(mixed, matrices[1])
    gate, up = multiply(rms_norm(x, [HIDDEN], norm), matrices[2]).chunk(2, -1)
    return x + multiply(silu(gate) * up, matrices[3])


def time_step(batch: int, context: int, bits: int) -> tuple[float, int]:
    """Milliseconds with the better attention, and the bytes that a step reads."""
    layers = [[draw_matrix(*shape, bits) for shape in MATRICES] for _ in range(LAYERS)]
    caches = [draw(2, batch, KV_HEADS, context, DIM) for _ in layers]
    embeddings, head = draw(VOCABULARY, HIDDEN), draw_matrix(VOCABULARY, HIDDEN, bits)
    norm, turns = draw(HIDDEN), draw(2, DIM // 2)
    tokens = torch.zeros(batch, dtype=torch.int64, device="cuda")

    def step(backend: SDPBackend) -> Tensor:
        x = embeddings[tokens]
        for matrices, cache in zip(layers, caches, strict=True):
            queries, cache[..., -1, :] = rotate(project(x, norm, matrices[0]), turns)
            with sdpa_kernel(backend):
                mixed = scaled_dot_product_attention(queries, *cache, enable_gqa=True)
            x = finish(x, mixed.reshape(batch, -1), norm, matrices)
        return torch.argmax(project(x, norm, head), -1, out=tokens)

    graphs = {}
    for backend in (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION):
        step(backend)
        torch.cuda.synchronize()
        graphs[backend.name] = capture(partial(step, backend), [[]])
    weights = [part for layer in layers for matrix in layer for part in matrix]
    byte_count = sum(tensor.nbytes for tensor in (*weights, *head, *caches))
    return min(replay(graphs).values()), byte_count
