"""Cases of the library's other kernels, for the vendors' compilers to judge."""

CASES = (
    "linear --shape 4096x4096x4096,bias,gelu-tanh",
    "linear --shape 4096x4096x4096,bias,residual",
    "linear --shape 64x4096x4096,bias,gelu,residual",
    "linear --shape 4096x4096x4096,gated,silu",
    "linear --shape 4095x4097x4099,gated,silu",
    "linear --shape 1x4096x4096,int4",
    "linear --shape 16x4096x4096,int8/32",
    "linear --shape 16x4096x4096,fp8",
    "linear --shape 40x4096x4096,int4,gated",
    "linear --shape 4096x4096x4096,int4",
    "linear --shape 4096x4096x4096,fp8",
    "linear --shape 700x4096x4096,bias,residual",
    "linear --shape 1100x4096x4096,bias,silu",
    "linear --shape 300x4096x14336",
    "linear --shape 1500x5376x21504",
    "grouped --shape 256x4096x4096,groups=64",
    "grouped --shape 4096x4096x4096,groups=8",
    "prefill --shape 1x4096",
    "prefill --shape 1x4096,dim=64",
    "prefill --shape 1x4096,dim=256",
    "prefill --shape 1x4096,page=16",
)


def list_layers(root):
    """The arguments of `tilejit compile`."""
    for case in CASES:
        yield [*case.split(), "--dtype", "bf16"]
    for shape in ("16x4096x4096", "30x14336x4096", "4096x4096x4096"):
        yield ["scaled", "--shape", f"{shape},bias"]
        yield ["scaled", "--shape", f"{shape},blocks"]
    types = "-DT=bf16", "-DO=bf16"
    yield [root / "lib/Kernels/batched.mlir", *types]
    ordered = "-DPACKED=1 -DORDERED=1 -DBK=128 -DM=16"
    yield [root / "lib/Kernels/linear.mlir", *types, *ordered.split()]
