"""Compiles the examples of the dialect's reference, in the working directory.

    compile_examples.py PAGE

The page's first example is the kernel in which the others stand. Those below
the tile level are only parsed and verified.
"""

import subprocess
import sys
from pathlib import Path

from blocks import read_blocks

TARGETS = {"spirv": "out.spv", "sm_80": "out.ptx", "sm_90a": "out.ptx"}
PLACE = "    // The example.\n"

page = sys.argv[1]
examples = [
    (line, text) for line, language, text in read_blocks(page) if language == "mlir"
]
frame = examples[0][1]
assert PLACE in frame
last_tile_line = Path(page).read_text().splitlines().index("## Scheduled level")


def complete(example):
    if "tile.kernel" in example:
        return example
    lines = example.splitlines(keepends=True)
    aliases = "".join(line for line in lines if line.startswith(("!", "#")))
    body = "".join(line for line in lines if not line.startswith(("!", "#")))
    if "tile.for_tiles" in body:
        return aliases + frame[: frame.index("tile.for_tiles")] + body + "}\n"
    return aliases + frame.replace(PLACE, body)


failures = 0
for line, example in examples:
    source = f"line{line}.mlir"
    Path(source).write_text(complete(example))
    commands = [["tile-opt", source, "-o", "out.mlir"]]
    if line < last_tile_line:
        commands += [
            ["tilejit", "compile", source, "--target", target, "-o", output]
            for target, output in TARGETS.items()
        ]
    if any(subprocess.run(command).returncode for command in commands):
        print(f"{page}:{line}: the example does not compile", flush=True)
        failures += 1
sys.exit(failures > 0)
