"""Writes the f32 matrix of a .npy file again, in sound and in broken forms.

    npy_forms.py IN

The files land in the working directory.
"""

import struct
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

clean = Path(sys.argv[1]).read_bytes()
array = np.load(sys.argv[1])


def write(name, content):
    Path(name + ".npy").write_bytes(content)


def write_header(name, header, data=b""):
    text = header.encode()
    write(name, b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + data)


def write_shape(name, shape):
    write_header(name, f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


np.save("fortran", np.asfortranarray(array))
np.save("big-endian", array.astype(">f4"))
np.save("both", np.asfortranarray(array.astype(">f4")))
for major in (2, 3):
    with open(f"version{major}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(major, 0))
write_header(
    "respelt",
    '{"shape":(%dL,%dL),"fortran_order":False,"descr":"=f4"}' % array.shape,
    array.tobytes(),
)

write("empty", b"")
write("cut-header", clean[:40])
write("cut-data", clean[:-1])
write("version9", clean[:6] + b"\x09" + clean[7:])
write("long-header", b"\x93NUMPY\x02\x00\xff\xff\xff\xff")
write_shape("huge", (2**62, 2**62))
write_shape("overflow", (2**64, 1))
write_shape("negative", (-1, 4))
write_shape("many-axes", (1,) * 65)
write_shape("nested", "(" * 30000)
write_shape("tall", (2**40, 0))
write_shape("wide", (0, 2**40))
write_header("no-shape", "{'descr': '<f4', 'fortran_order': False}")
write_header("repeated", "{'descr': '<f4', 'descr': '<f2'}")
np.savez("archive", array)
np.save("complex", array.astype(np.complex64))
np.save("objects", array.astype(object))
np.save("records", np.zeros((2, 2), dtype="f4,f4"))
np.save("fp8", array.astype(ml_dtypes.float8_e4m3fn))
np.save("unsigned", np.array([[1, 200]], dtype=np.uint8))
np.save("vector", array[0])
