"""Times causal prefill on a CUDA card, beside cuDNN and FlashAttention-2.

A case is sequences x heads x dim x length, or with `32/8` for grouped heads. A
ratio is the peer's time over ours.
"""

import argparse
import re

CASES = (
    "1x32x128x2048",
    "1x32x128x8192",
    "4x16x64x4096",
    "1x8x128x16384",
    "2x28/4x128x3008",
    "3x40/8x128x1504",
    "1x64/8x64x5008",
    "8x12x64x1024",
    "2x8x256x4096",
)
CASE = re.compile(r"(\d+)x(\d+)(?:/(\d+))?x(\d+)x(\d+)")
PAGE = 16


def parse_case(text: str) -> re.Match[str]:
    if case := CASE.fullmatch(text):
        return case
    raise argparse.ArgumentTypeError(f"expected such as 4x16x64x4096, not {text!r}")


def run(case: re.Match[str], plans: list[str]) -> None:
    # Here, so that --help needs no PyTorch.
    import tilejit
    import torch
    from graphs import Peer, time_calls
    from torch import Tensor
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.nn.functional import scaled_dot_product_attention

    count, heads, kv_heads, dim, length = (int(n or case[2]) for n in case.groups())
    inputs = [
        torch.randn(count * length, own, dim, dtype=torch.bfloat16, device="cuda")
        for own in (heads, kv_heads, kv_heads)
    ]
    starts = torch.arange(count + 1, dtype=torch.int32, device="cuda") * length
    pages = torch.arange(count * length // PAGE, dtype=torch.int32, device="cuda")

    def attend_with(backend: SDPBackend) -> Peer:
        def attend(*tensors: Tensor) -> Tensor:
            by_head = (x.unflatten(0, (count, -1)).transpose(1, 2) for x in tensors)
            with sdpa_kernel(backend):
                return scaled_dot_product_attention(
                    *by_head, is_causal=True, enable_gqa=True
                ).transpose(1, 2)

        return attend

    def prefill_with(plan: str, **table: Tensor) -> Peer:
        def attend(queries: Tensor, *cache: Tensor) -> Tensor:
            output = torch.empty_like(queries)
            keys, values = (x.unflatten(0, (-1, PAGE)) if table else x for x in cache)
            tilejit.prefill(queries, starts, keys, values, output, plan=plan, **table)
            return output

        return attend

    peers = {
        "cuDNN": attend_with(SDPBackend.CUDNN_ATTENTION),
        "FA2": attend_with(SDPBackend.FLASH_ATTENTION),
        **{f"ours {plan}": prefill_with(plan) for plan in plans},
    }
    if length % PAGE == 0:
        table = {"pages": pages.view(count, -1), "lengths": starts.diff()}
        peers["ours, paged"] = prefill_with("", **table)
    expected = peers["FA2"](*inputs).flatten()
    for peer in peers.values():
        found = peer(*inputs).flatten()
        torch.testing.assert_close(found, expected, atol=2**-7, rtol=2**-6)
    times = time_calls(peers, inputs, inputs[0])
    operations = 2 * count * heads * dim * length**2
    for name, time in times.items():
        print(
            f"{case[0]:<18} {name:<32} {time:8.1f} us",
            f"{operations / time / 1e6:4.0f} TFLOP/s",
            *(f"{times[peer] / time:5.2f}x {peer}" for peer in ("FA2", "cuDNN")),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", type=parse_case, default=list(map(parse_case, CASES)))
    add("--plan", action="append", default=[""], help="time this plan too")
    options = parser.parse_args()
    for case in options.cases:
        run(case, options.plan)


if __name__ == "__main__":
    main()
