"""Makes a .npy file from a Python expression, or prints files.

arrays.py make OUT EXPRESSION
arrays.py show FILE...
"""

import sys

import ml_dtypes
import numpy as np


def make(path, expression):
    np.save(path, eval(expression, {"np": np, "ml_dtypes": ml_dtypes}))


def show(*paths):
    for array in map(np.load, paths):
        values = array.view(np.uint8) if array.dtype == "V1" else array
        print(array.dtype, values.tolist())


{"make": make, "show": show}[sys.argv[1]](*sys.argv[2:])
