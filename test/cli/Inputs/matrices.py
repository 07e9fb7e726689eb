"""Makes .npy operands, and checks a product of them.

matrices.py make OUT ROWSxCOLUMNS TYPE
matrices.py check A B C TYPE [--trans-a] [--trans-b]
"""

import sys

import ml_dtypes
import numpy as np

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
TOLERANCES = {"f16": 2e-3, "bf16": 1e-2, "f32": 1e-5}


def load(path):
    array = np.load(path)
    return array.view(ml_dtypes.bfloat16) if array.dtype == "V2" else array


def make(path, shape, name):
    shape = [int(extent) for extent in shape.split("x")]
    np.save(path, np.random.default_rng(shape).normal(size=shape).astype(TYPES[name]))


def check(path_a, path_b, path_c, name, *flags):
    a, b = (load(path).astype(np.float64) for path in (path_a, path_b))
    expected = (a.T if "--trans-a" in flags else a) @ (
        b.T if "--trans-b" in flags else b
    )
    c = load(path_c)
    assert (c.dtype, c.shape) == (TYPES[name], expected.shape), (c.dtype, c.shape)
    error = np.abs(c.astype(np.float64) - expected).max(initial=0)
    assert error <= TOLERANCES[name] * np.abs(expected).max(initial=0), error


{"make": make, "check": check}[sys.argv[1]](*sys.argv[2:])
