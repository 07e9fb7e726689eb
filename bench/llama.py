"""Times a decode step of examples/llama on a CUDA card, beside PyTorch.

The floor is the time to read the weights and the cache, at the rate of a kernel
that only reads.
"""

import argparse
import itertools
import re
import subprocess
from pathlib import Path

from ours import ROOT


def time_ours(program: Path, batch: int, context: int, bits: int) -> float:
    command = [str(program), "llama3-8b", "--device=cuda:0", f"--bits={bits}"]
    command += ["--tokens=65", "--random-prompts", *[str(context)] * batch]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    print("#", *report.splitlines(), sep="  ")
    if found := re.search(r"decode: (\S+) ms", report):
        return float(found[1])
    raise SystemExit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--batches", nargs="+", type=int, default=[1, 16])
    add("--bits", nargs="+", type=int, choices=[4, 16], default=[16, 4])
    add("--context", type=int, default=4096)
    add("--program", type=Path, default=ROOT / "build/bin/tilejit-llama")
    options = parser.parse_args()

    # Here, so that --help needs no PyTorch.
    import torch
    from graphs import time_calls
    from llama_peer import draw, time_step
    from read_floor import READERS

    data = draw(1 << 30)
    for read in READERS.values():
        read(data)
    bytes_per_ms = 1e3 * data.nbytes / min(time_calls(READERS, [data], data).values())
    for bits, batch in itertools.product(options.bits, options.batches):
        torch.cuda.empty_cache()
        ours = time_ours(options.program, batch, options.context, bits)
        peer, byte_count = time_step(batch, options.context, bits)
        print(
            f"{bits} bits, batch {batch}: {ours:.2f} ms; PyTorch {peer:.2f};",
            f"floor {byte_count / bytes_per_ms:.2f}; ratio {peer / ours:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
