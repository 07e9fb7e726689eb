"""Writes kernel files at and beyond the limits on a source."""

from pathlib import Path

MOST_BYTES = 1 << 20
STORE = "tile.store %one, %x[%i] : !tile.param<T>, !tile.view<N x T>\n"


def kernel(body: str = STORE, name: str = "fill") -> str:
    return f"""// Stores ones.
tile.kernel @{name}<T: type = f32, B: int = 1, N: size>(%x: !tile.view<N x T>) {{
  tile.for_tiles (%i) over [N] step [B] {{
    %one = tile.constant 1 : !tile.param<T>
    %always = tile.compare eq %i, %i : index
    {body}
  }}
}}
"""


def nest(depth: int) -> str:
    return kernel("scf.if %always {\n" * depth + STORE + "}\n" * depth)


def functions(callees: list[list[int]]) -> str:
    """A kernel that calls function 0, where function n calls `callees[n]`."""
    text = kernel("func.call @f0() : () -> ()")
    for caller, called in enumerate(callees):
        calls = "".join(f"func.call @f{callee}() : () -> ()\n" for callee in called)
        text += f"func.func @f{caller}() {{\n{calls}return\n}}\n"
    return text


def long_sum(argument_count: int) -> str:
    """A kernel that is worth splitting."""
    scalars = "".join(f", %s{n}: f32" for n in range(argument_count - 1))
    return f"""!X = !tile.view<100000xf32>
!I = !tile.iterator<1xf32>
!T = !tile.tile<1xf32>
tile.kernel @sum(%x: !X{scalars}) {{
  tile.for_tiles (%i) over [1] step [1] {{
    %zero = tile.constant 0 : !T
    %it = tile.iterator %x[%i] along 0 : !X -> !I
    %sum = tile.fold (%at = %it : !I) init (%acc = %zero : !T) {{
      %term = tile.load_window %at : !T
      %next = tile.add %acc, %term : !T
      tile.yield %next : !T
    }} merge (%p, %q) {{
      %both = tile.add %p, %q : !T
      tile.yield %both : !T
    }}
    tile.store %sum, %x[%i] : !T, !X
  }}
}}
"""


SOURCES = {
    "clean": kernel(),
    "crlf": kernel().replace("\n", "\r\n"),
    "marked": "\ufeff" + kernel(),
    "largest": (kernel() + "//").ljust(MOST_BYTES, "x"),
    "too-large": (kernel() + "//").ljust(MOST_BYTES + 1, "x"),
    "commented-brackets": kernel() + "// " + "(" * 1000,
    "brackets": "\n#deep = " + "[" * 100_000,
    "aliases": "#a0 = [1]\n"
    + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60)),
    "wide-alias": f'#wide = "{"x" * 40_000}"\n#many = [{"#wide, " * 500}1]',
    "long-number": "#long = " + "9" * 401,
    "dense": "#many = dense<0> : tensor<1000000000000xi8>",
    "nested": nest(62),
    "too-nested": nest(63),
    "call-chain": functions([[n + 1] for n in range(100)] + [[]]),
    "call-tree": functions([[n + 1, n + 1] for n in range(40)] + [[]]),
    "recursion": functions([[1], [0]]),
    "many-strides": "tile.kernel @strides("
    + ", ".join(f"%x{n}: !tile.view<2x2x2x2x2x2xf32>" for n in range(32))
    + ") { tile.for_tiles (%i) over [1] step [1] {} }",
    "spare-argument": long_sum(31),
    "no-spare-argument": long_sum(32),
    "empty": "",
    "two": kernel() + kernel(name="again"),
}

for name, text in SOURCES.items():
    Path(f"{name}.mlir").write_bytes(text.encode())
Path("utf-16.mlir").write_bytes(kernel().encode("utf-16"))
