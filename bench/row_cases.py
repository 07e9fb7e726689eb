"""The cases of the row benchmark: a kernel, a type and sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

KERNELS = ("softmax", "rms_norm", "layer_norm", "rope", "transpose")
ELEMENT_BYTES = {"bf16": 2, "f32": 4}
INPUT_BYTES = 64 << 20
# What `tilejit bench` gives a float that its case leaves out.
EPSILON = 1e-5


@dataclass(frozen=True)
class Case:
    kernel: str
    dtype: str
    # Of the input: (M, N), or for rope (TOKENS, HEADS, 2, D).
    shape: tuple[int, ...]

    def __str__(self) -> str:
        """As `tilejit bench --kernel` takes it."""
        if self.kernel == "rope":
            return "TOKENS={0},HEADS={1},D={3}".format(*self.shape)
        return "M={},N={}".format(*self.shape)


def list_cases(
    kernel: str, dtype: str, lengths: Sequence[int], head_dims: Sequence[int]
) -> list[Case]:
    def count_rows(length: int) -> int:
        return max(1, INPUT_BYTES // (length * ELEMENT_BYTES[dtype]))

    def list_shapes(length: int) -> Iterator[tuple[int, ...]]:
        if kernel != "rope":
            yield count_rows(length), length
            return
        for dim in head_dims:
            heads = max(1, round(length / dim))
            yield count_rows(heads * dim), heads, 2, dim // 2

    shapes = [shape for length in lengths for shape in list_shapes(length)]
    return [Case(kernel, dtype, shape) for shape in dict.fromkeys(shapes)]
