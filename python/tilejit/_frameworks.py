"""What DLPack leaves to each framework."""

import sys
from typing import Any

_CPU = 1
# DLPack's name for CUDA's default stream.
_DEFAULT_STREAM = 1
# DLPack's codes for the types of ml_dtypes, which NumPy exports only as their bits.
_TYPE_CODES = {"bfloat16": 4, "float8_e4m3fn": 10, "float8_e5m2": 12}


def _find(array: Any) -> Any:
    for name, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if (module := sys.modules.get(name)) and isinstance(
            array, getattr(module, kind)
        ):
            return module
    raise TypeError(
        f"expected a PyTorch or CuPy array on a GPU, not {type(array).__name__}"
    )


def get_stream(array: Any, _: int) -> int:
    kind, number = array.__dlpack_device__()
    if kind == _CPU:
        return 0
    framework = _find(array)
    if framework.__name__ == "torch":
        return int(framework.cuda.current_stream(number).cuda_stream)
    return int(framework.cuda.get_current_stream(number).ptr)


def get_type_code(array: Any, otherwise: int) -> int:
    scalar = getattr(getattr(array, "dtype", None), "type", None)
    is_foreign = getattr(scalar, "__module__", "") == "ml_dtypes"
    return _TYPE_CODES.get(array.dtype.name, otherwise) if is_foreign else otherwise


def export(array: Any, stream: int) -> object:
    if get_type_code(array, 0):
        array = array.view(f"u{array.itemsize}")
    on = None if array.__dlpack_device__()[0] == _CPU else stream or _DEFAULT_STREAM
    try:
        return array.__dlpack__(stream=on, max_version=(1, 0), copy=False)
    except TypeError:
        return array.__dlpack__(stream=on)


def allocate(array: Any, byte_count: int) -> object:
    framework = _find(array)
    if framework.__name__ == "torch":
        return array.new_empty(byte_count, dtype=framework.int8)
    with array.device:
        return framework.empty(byte_count, dtype=framework.int8)
