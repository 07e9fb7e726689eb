// Operations that combine or move the elements of tiles.

include "Tile/Base.td"
include "Tile/Interfaces.td"

def Tile_SplatOp : Tile_Op<"splat", [
    Pure,
    TypesMatchWith<"the scalar is the tile's element", "result", "value",
                   "::mlir::tile::getElementType($_self)">]> {
  let summary = "A tile filled with a scalar";
  let description = [{
    ```mlir
    %rows = tile.splat %i : !tile.tile<8x32xindex>
    ```
  }];
  let arguments = (ins Tile_Scalar:$value);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "$value attr-dict `:` qualified(type($result))";
}

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "Each element's coordinate along an axis";
  let description = [{
    The coordinate is converted to the element type as by `tile.convert`.

    ```mlir
    %columns = tile.iota 1 : !tile.tile<8x32xi32>
    ```
  }];
  let arguments = (ins I64Attr:$axis);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "$axis attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_DequantizeOp : Tile_Op<"dequantize", [Pure]> {
  let summary = "Turns packed 4-bit or 8-bit weights into floats";
  let description = [{
    `result[r, k] = (field(r, k) - zero) * scale`, rounded once.

    | Tile | Shape | Holds |
    |---|---|---|
    | `words` | R x W of `i32` | The unsigned fields. W is a multiple of 4. |
    | `groups` | G x R of `i32` | For each run of K / G columns: an `f16` scale in the low half, which is first rounded to the result's type, and a zero as wide as a field from bit 16 |
    | `result` | R x K of `f16`, `bf16` or `f32` | K is 8 W for 4 bits, or 4 W for 8 |

    If `groups` holds `f32`, each is a scale, the fields are `f8E4M3FN`, and
    `result[r, k]` is their product in `f32`, converted.

    With P pairs in a word and j = k / 8, column k is in word
    `k % 8 / 2 * W / 4 + j / P`, from bit `k % 2 * 16 + j % P * bits`. That is
    where a lane of a matrix instruction needs it. At the scheduled level,
    `in_fragments` says that the distributions are that instruction's.

    ```mlir
    %words = tile.constant 0 : !tile.tile<64x16xi32>
    %groups = tile.constant 0 : !tile.tile<1x64xi32>
    %weights = tile.dequantize %words, %groups
        : !tile.tile<64x16xi32>, !tile.tile<1x64xi32> to !tile.tile<64x128xf16>
    ```
  }];
  let arguments = (ins Tile_TileType:$words, Tile_TileType:$groups,
                       UnitAttr:$in_fragments);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $words `,` $groups attr-dict `:` qualified(type($words)) `,`
    qualified(type($groups)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool hasFloats() { return getGroups().getType().getElementType().isF32(); }
    int64_t getBits() {
      return 32 * getWords().getType().getShape()[1] / getType().getShape()[1];
    }
  }];
}

def Tile_MmaOp : Tile_Op<"mma", [
    AllTypesMatch<["accumulator", "result"]>,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Matrix multiply and add";
  let description = [{
    `result[m, n] = accumulator[m, n] + sum over k of a[m, k] * b[k, n]`.
    The products are exact or fused, and sums have the accumulator's precision,
    in an order that the plan fixes. `f32` operands keep all their bits. With
    `{coarse}`, the sum of each 128 fp8 products may keep as few as 13
    bits before it joins the accumulator, which lets `sm_90a` multiply twice as
    fast.

    | `a` and `b` | Accumulator |
    |---|---|
    | `f16`, `bf16`, `f32`, fp8 | `f32` or `f64` |
    | `f64` | `f64` |
    | `i8`, `i16`, `i32`, `i64` | `i32` or `i64`, and no narrower |

    At the scheduled level the operands are shared buffers, `instruction` names
    the target's matrix instruction, if any, and `async` leaves the result
    unusable, except by the next `tile.mma`, until a `tile.mma_wait`. With
    `from_registers`, an operand that is a tile stays one; on NVIDIA, only `a`.
    With `stretches`, only the first `tile.row_step` columns of the result count.

    ```mlir
    %a = tile.constant 1 : !tile.tile<64x32xf16>
    %b = tile.constant 1 : !tile.tile<32x16xf16>
    %zero = tile.constant 0 : !tile.tile<64x16xf32>
    %c = tile.mma %a, %b, %zero
        : !tile.tile<64x32xf16>, !tile.tile<32x16xf16>, !tile.tile<64x16xf32>
    ```
  }];
  let arguments = (ins
    AnyTypeOf<[Tile_TileType, Tile_SharedType]>:$a,
    AnyTypeOf<[Tile_TileType, Tile_SharedType]>:$b,
    Tile_TileType:$accumulator,
    Arg<OptionalAttr<Tile_DistributionAttr>,
        "The distribution that the target would like the result to have">:$anchor,
    Arg<OptionalAttr<Tile_DistributionAttr>, "The same for `a`">:$a_anchor,
    Arg<OptionalAttr<Tile_DistributionAttr>, "The same for `b`">:$b_anchor,
    OptionalAttr<StrAttr>:$instruction, UnitAttr:$async,
    UnitAttr:$from_registers, UnitAttr:$coarse, UnitAttr:$stretches);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $accumulator attr-dict
    `:` type($a) `,` type($b) `,` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_ReduceOp : Tile_Op<"reduce", [Pure]> {
  let summary = "Combines the elements along an axis";
  let description = [{
    The kinds are `add`, `mul`, `min`, `max`, `and`, `or` and `xor`. The result
    lacks the axis, so that of a 1-D tile is a scalar. The order is fixed by the
    distribution: within threads, then across lanes, then across subgroups.
    16-bit floats are combined in `f32` and rounded once.

    ```mlir
    %ones = tile.constant 1 : !tile.tile<8x32xf32>
    %sums = tile.reduce add %ones along 1 : !tile.tile<8x32xf32> to !tile.tile<8xf32>
    ```
  }];
  let arguments = (ins Tile_Arithmetic:$kind, Tile_TileType:$source,
                       I64Attr:$axis);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $kind $source `along` $axis attr-dict
    `:` qualified(type($source)) `to` type($result)
  }];
  let hasVerifier = 1;
}

class Tile_RearrangeOp<string mnemonic, dag more = (ins), string format = "">
    : Tile_Op<mnemonic, [
          Pure, DeclareOpInterfaceMethods<Tile_RearrangeOpInterface>]> {
  let arguments = !con((ins Tile_TileType:$source), more);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "$source " # format # [{
    attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_BroadcastOp : Tile_RearrangeOp<"broadcast", (ins I64Attr:$axis),
                                        "`along` $axis"> {
  let summary = "Repeats a tile along a new axis";
  let description = [{
    `along` names the new axis in the result, so this undoes the shape change of
    `tile.reduce`.

    ```mlir
    %rows = tile.iota 0 : !tile.tile<8xf32>
    %wide = tile.broadcast %rows along 1 : !tile.tile<8xf32> to !tile.tile<8x32xf32>
    ```
  }];
}

def Tile_TransposeOp : Tile_RearrangeOp<"transpose",
    (ins DenseI64ArrayAttr:$order), "$order"> {
  let summary = "Reorders the axes";
  let description = [{
    Axis `n` of the result is axis `order[n]` of the source.

    ```mlir
    %wide = tile.iota 1 : !tile.tile<8x32xf32>
    %tall = tile.transpose %wide [1, 0] : !tile.tile<8x32xf32> to !tile.tile<32x8xf32>
    ```
  }];
  let hasFolder = 1;
}

def Tile_ReshapeOp : Tile_RearrangeOp<"reshape"> {
  let summary = "The same row-major elements in another shape";
  let description = [{
    ```mlir
    %flat = tile.iota 0 : !tile.tile<96xf32>
    %grid = tile.reshape %flat : !tile.tile<96xf32> to !tile.tile<8x12xf32>
    ```
  }];
  let hasFolder = 1;
}

def Tile_SliceOp : Tile_RearrangeOp<"slice", (ins ArrayAttr:$origin),
                                    "custom<Lengths>($origin)"> {
  let summary = "A window of a tile";
  let description = [{
    `result[x] = source[origin + x]`. The window must lie within the source.
    Elements move between threads if they have to.

    ```mlir
    %whole = tile.iota 1 : !tile.tile<8x64xf32>
    %right = tile.slice %whole [0, 32] : !tile.tile<8x64xf32> to !tile.tile<8x32xf32>
    ```
  }];
}

def Tile_RedistributeOp : Tile_RearrangeOp<"redistribute"> {
  let summary = "The same tile under another distribution";
  let description = [{
    Either type may leave its distribution to the compiler. Elements move by
    renaming registers, by shuffles, or else through shared memory.

    ```mlir
    !Any = !tile.tile<64xf32>
    %values = tile.iota 0 : !Any
    %mine = tile.redistribute %values : !Any to !tile.tile<64xf32, #tile.dist<[4 reg0, 16 lane0]>>
    ```
  }];
  let hasFolder = 1;
}

def Tile_RegisterSliceOp : Tile_Op<"register_slice", [Pure]> {
  let summary = "The same chunk of each thread's registers";
  let description = [{
    ck_tile's slice. The range starts at `origin` and has the result's shape,
    and each thread keeps its share of that range's length, so nothing moves.
    That is not always the window that the range names; with `window` it must
    be. Both types need distributions, the result's being the `slice` of the
    source's.

    ```mlir
    #whole = #tile.dist<[4 reg0, 16 lane0]>
    !Half = !tile.tile<32xf32, #tile.dist<slice(#whole, [32], [64])>>
    %values = tile.iota 0 : !tile.tile<64xf32, #whole>
    %half = tile.register_slice %values [32] window : !tile.tile<64xf32, #whole> to !Half
    ```
  }];
  let arguments = (ins Tile_TileType:$source, DenseI64ArrayAttr:$origin,
                       UnitAttr:$window);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $source $origin (`window` $window^)? attr-dict
    `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::tilejit::Result<::tilejit::Slice> getSlice();
  }];
}
