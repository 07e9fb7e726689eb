"""Times one matrix of weights at many M, and counts the kernels that this compiles.

An inversion is the time of some M over that of a larger one.
"""

import argparse
import sys
from functools import partial
from itertools import combinations

import tilejit
import torch
from linear import draw, race, run_linear


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="+", metavar="NxK")
    for shape in parser.parse_args().shapes:
        n, k = map(int, shape.split("x"))
        x, w = draw(8192, k), draw(n, k)
        tilejit.configure(cache_dir="")
        before = tilejit.count_compiles()
        times = {}
        for m in sorted({round(2 ** (step / 5)) for step in range(66)}):
            ours = partial(run_linear, x[:m], n)
            expected = torch.mm(x[:m], w.T, out_dtype=torch.float32)
            times[m] = race({"ours": (ours, [w])}, expected)["ours"]
        worst, few, many = max(
            (times[a] / times[b], a, b) for a, b in combinations(times, 2)
        )
        print(
            f"{shape}: {tilejit.count_compiles() - before} new kernels; the worst "
            f"inversion is {worst:.2f}, of {few} rows over {many}"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
