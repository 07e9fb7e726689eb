"""Writes the fuzzer's first inputs, and a dictionary, into a folder."""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
TEXTS = (
    "R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]",
    "tile_distribution_encoding<sequence<>, tuple<sequence<2, 4>>, "
    "tuple<sequence<1>>, tuple<sequence<1>>, sequence<1>, sequence<0>>",
    "tile=128x256x64 splits=2 BM=4",
)


def list_kernels() -> Iterator[str]:
    for folder in ("lib", "examples", "test"):
        for path in sorted((ROOT / folder).rglob("*.mlir")):
            for part in path.read_text().split("// -----"):
                # The fuzzer binds no parameters, so types need defaults.
                code = re.sub(r"^\s*//.*\n", "", part, flags=re.MULTILINE)
                yield re.sub(r": type(?! =)", ": type = f16", code)


def list_arrays() -> Iterator[bytes]:
    for dtype in ("<f4", ">f2", "|u1", "|V2", "<i8"):
        array = np.arange(48, dtype="u1").view(dtype).reshape(3, -1)
        for ordered in (array, np.asfortranarray(array)):
            file = io.BytesIO()
            np.save(file, ordered)
            yield file.getvalue()


def main() -> None:
    folder = Path(sys.argv[1])
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    texts = [*TEXTS, *list_kernels()]
    for number, data in enumerate([*map(str.encode, texts), *list_arrays()]):
        (folder / f"corpus/seed-{number}").write_bytes(data)
    words = set(
        re.findall(r"[!#]?tile\.[a-z_.0-9]+|\b[a-z]\w{1,11}\b", " ".join(texts))
    )
    (folder / "words").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()
