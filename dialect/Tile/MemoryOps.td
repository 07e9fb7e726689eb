// Iterators, and reading and writing views.

include "Tile/Base.td"

def Tile_IteratorOp : Tile_Op<"iterator", [Pure, AttrSizedOperandSegments]> {
  let summary = "An iterator over windows of a view";
  let description = [{
    After `n` advances the window starts at `%origin`, moved by `n * step`
    along one axis. Without `along` it never moves. The step is the window's
    length unless one is given. A window may have fewer axes than its view; the
    leading ones then have length 1.

    Elements outside the view read as `%fill`, or as 0. `unchecked` promises
    that there are none. With `until %end`, the view ends there along the
    window's first axis, and so may the steps.

    ```mlir
    %rows = tile.iterator %x[%i, %i] along 0 : !tile.view<M x N x f32> -> !tile.iterator<8x32xf32>
    ```
  }];
  let arguments = (ins Tile_ViewType:$view, Variadic<Index>:$origin,
                       OptionalAttr<I64Attr>:$axis, Optional<Index>:$step,
                       Optional<Tile_Scalar>:$fill, Optional<Index>:$end,
                       UnitAttr:$unchecked);
  let results = (outs Tile_IteratorType:$result);
  let assemblyFormat = [{
    $view `[` $origin `]`
    oilist(`along` $axis | `step` $step | `until` $end | `fill` $fill
           | `unchecked` $unchecked)
    attr-dict `:` qualified(type($view)) `->` qualified(type($result))
    `` custom<FillType>(ref($fill), ref(type($view)), type($fill))
  }];
  let hasVerifier = 1;
}

def Tile_PagedIteratorOp : Tile_Op<"paged_iterator", [
    Pure, AttrSizedOperandSegments]> {
  let summary = "An iterator over rows that lie in the pages of a pool";
  let description = [{
    The pool's last three axes are pages, the rows of a page, and columns. The
    origin has one index for the first two of those: a position in a sequence
    of rows. With `S` rows in a page, position `p` is row `p % S` of the page
    whose number is `p / S` entries after `%entry`, along the table's last axis.

    Each step takes the window's rows, up to position `%end`. The first position
    and `%end` are held between 0 and 2^30. Rows from `%end` on read as 0, and so
    do those whose entry is outside the table or whose page is outside the pool.

    A fold whose iterators are all paged, with windows of one height, is split
    by positions: for `n` of them, each split takes `ceil(n / splits)`, but no
    fewer than the plan's `least-split`, or than the lesser of `ceil(n / 4)` and
    its `long-split`. A split's last window may so be partly empty;
    `tile.positions` tells.

    ```mlir
    %rows = tile.paged_iterator %pool[%i, %i] through %table[%i] until %i
        : !tile.view<M x 16 x N x f32>, !tile.view<M x i32> -> !tile.iterator<64x32xf32>
    ```
  }];
  let arguments = (ins Tile_ViewType:$view, Variadic<Index>:$origin,
                       Tile_ViewType:$table, Variadic<Index>:$entry,
                       Index:$end);
  let results = (outs Tile_IteratorType:$result);
  let assemblyFormat = [{
    $view `[` $origin `]` `through` $table `[` $entry `]` `until` $end attr-dict
    `:` qualified(type($view)) `,` qualified(type($table))
    `->` qualified(type($result))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kPositionLimit = int64_t{1} << 30;
    OpOperand &getBeginMutable() {
      return getOriginMutable()[getOrigin().size() - 2];
    }
    Value getBegin() { return getBeginMutable().get(); }
  }];
}

def Tile_PositionsOp : Tile_Op<"positions", [Pure]> {
  let summary = "The position of each row in a paged iterator's window";
  let description = [{
    It is -1 for a row at or past the iterator's end, or its split's.

    ```mlir
    %rows = tile.paged_iterator %pool[%i, %i] through %table[%i] until %i
        : !tile.view<M x 16 x N x f32>, !tile.view<M x i32> -> !tile.iterator<64x32xf32>
    %places = tile.positions %rows : !tile.iterator<64x32xf32> -> !tile.tile<64xi32>
    ```
  }];
  let arguments = (ins Tile_IteratorType:$iterator);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $iterator attr-dict `:` qualified(type($iterator)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_AdvanceOp : Tile_Op<"advance", [
    Pure, AllTypesMatch<["iterator", "result"]>]> {
  let summary = "The iterator one step further";
  let description = [{
    ```mlir
    %first = tile.iterator %x[%i, %i] along 0 : !tile.view<M x N x f32> -> !tile.iterator<8x32xf32>
    %second = tile.advance %first : !tile.iterator<8x32xf32>
    ```
  }];
  let arguments = (ins Tile_IteratorType:$iterator);
  let results = (outs Tile_IteratorType:$result);
  let assemblyFormat = "$iterator attr-dict `:` qualified(type($iterator))";
}

def Tile_LoadWindowOp : Tile_Op<"load_window", [
    MemoryEffects<[MemRead]>,
    TypesMatchWith<"the iterator's window is the tile", "result", "iterator",
                   "::mlir::tile::getIteratorType($_self)">]> {
  let summary = "Reads an iterator's current window";
  let description = [{
    ```mlir
    %rows = tile.iterator %x[%i, %i] along 0 : !tile.view<M x N x f32> -> !tile.iterator<8x32xf32>
    %window = tile.load_window %rows : !tile.tile<8x32xf32>
    ```
  }];
  let arguments = (ins Tile_IteratorType:$iterator);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = "$iterator attr-dict `:` qualified(type($result))";
}

class Tile_IteratorQueryOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins Tile_IteratorType:$iterator);
  let results = (outs Index:$result);
  let assemblyFormat = "$iterator attr-dict `:` qualified(type($iterator))";
}

def Tile_StepCountOp : Tile_IteratorQueryOp<"step_count"> {
  let summary = "The steps left before the window's origin leaves the view";
  let description = [{
    `ceil((length - origin) / step)` along the iterator's axis. It is 0 past the
    end or if the step is not positive, and 1 if the window never moves.

    ```mlir
    %rows = tile.iterator %x[%i, %i] along 0 : !tile.view<M x N x f32> -> !tile.iterator<8x32xf32>
    %count = tile.step_count %rows : !tile.iterator<8x32xf32>
    ```
  }];
}

def Tile_LineSizeOp : Tile_IteratorQueryOp<"line_size"> {
  let summary = "The elements in the widest access that the view allows";
  let description = [{
    The largest power of two that fits 16 bytes and divides the view's address,
    the length of its contiguous axis and its other strides; otherwise 1. It is
    fixed when the kernel is prepared.

    ```mlir
    %rows = tile.iterator %x[%i, %i] along 0 : !tile.view<M x N x f32> -> !tile.iterator<8x32xf32>
    %width = tile.line_size %rows : !tile.iterator<8x32xf32>
    ```
  }];
}

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "Reads a window of a view, or one element";
  let description = [{
    `result[x] = view[origin + x]`, with `%fill`, `until` and `unchecked` as for
    `tile.iterator`.

    Within a work tile, accesses through one view take effect in order. Two
    views may overlap only if nothing is written there, or if they are the same
    array, as in place. Then a work tile must load each element before it stores
    over it, and not in an earlier step of the loop that stores.

    `{ahead}` marks a load in a loop that may be issued steps early. On Xe,
    `{by_blocks}` marks a load, store or prefetch for 2D block instructions.

    ```mlir
    %block = tile.load %x[%i, %i] : !tile.view<M x N x f32> -> !tile.tile<8x32xf32>
    %corner = tile.load %x[%i, %i] : !tile.view<M x N x f32> -> f32
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Variadic<Index>:$origin, Optional<Tile_Scalar>:$fill,
                       Optional<Index>:$end, UnitAttr:$unchecked, UnitAttr:$ahead,
                       UnitAttr:$by_blocks);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $view `[` $origin `]`
    oilist(`until` $end | `fill` $fill | `unchecked` $unchecked)
    attr-dict `:` qualified(type($view)) `->` type($result)
    `` custom<FillType>(ref($fill), ref(type($view)), type($fill))
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [AttrSizedOperandSegments]> {
  let summary = "Writes a window of a view, or one element";
  let description = [{
    `view[origin + x] = value[x]`. Elements outside the view are dropped;
    `unchecked` promises that there are none. With `until %end`, the view ends
    there along the tile's first axis, as for one sequence of a ragged batch.

    ```mlir
    %zeros = tile.constant 0 : !tile.tile<8x32xf32>
    tile.store %zeros, %x[%i, %i] : !tile.tile<8x32xf32>, !tile.view<M x N x f32>
    ```
  }];
  let arguments = (ins Tile_Value:$value,
                       Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<Index>:$origin, Optional<Index>:$end,
                       UnitAttr:$unchecked, UnitAttr:$by_blocks);
  let assemblyFormat = [{
    $value `,` $view `[` $origin `]` (`until` $end^)? (`unchecked` $unchecked^)?
    attr-dict `:` type($value) `,` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def Tile_GatherOp : Tile_Op<"gather", [AttrSizedOperandSegments]> {
  let summary = "Reads elements at any coordinates";
  let description = [{
    `result[x] = view[c0[x], c1[x], ...]`. Each coordinate is an integer scalar
    or a tile of the result's shape. Elements outside the view read as `%fill`,
    or as 0.

    Whole rows move in wide accesses: those where the coordinate on the view's
    contiguous axis is a `tile.iota`, perhaps plus an aligned scalar, and the
    others are broadcast along it. `{ahead}` is as for `tile.load`, and `{once}`
    tells the cache that the elements will not be read again soon.

    ```mlir
    %at = tile.iota 0 : !tile.tile<32xi32>
    %diagonal = tile.gather %x[%at, %at : !tile.tile<32xi32>, !tile.tile<32xi32>]
        : !tile.view<M x N x f32> -> !tile.tile<32xf32>
    ```
  }];
  let arguments = (ins Arg<Tile_ViewType, "", [MemRead]>:$view,
                       Variadic<Tile_Value>:$coordinates,
                       Optional<Tile_Scalar>:$fill, UnitAttr:$ahead,
                       UnitAttr:$once);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $view `[` $coordinates `:` type($coordinates) `]` (`fill` $fill^)?
    attr-dict `:` qualified(type($view)) `->` qualified(type($result))
    `` custom<FillType>(ref($fill), ref(type($view)), type($fill))
  }];
  let hasVerifier = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter"> {
  let summary = "Writes elements at any coordinates";
  let description = [{
    `view[c0[x], c1[x], ...] = value[x]`, with coordinates as for `tile.gather`.
    Elements outside the view are dropped, so a coordinate of -1 masks one. Of
    several elements at one place, any one is stored.

    ```mlir
    %at = tile.iota 0 : !tile.tile<32xi32>
    %ones = tile.constant 1 : !tile.tile<32xf32>
    tile.scatter %ones, %x[%i, %at : index, !tile.tile<32xi32>]
        : !tile.tile<32xf32>, !tile.view<M x N x f32>
    ```
  }];
  let arguments = (ins Tile_TileType:$value,
                       Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<Tile_Value>:$coordinates);
  let assemblyFormat = [{
    $value `,` $view `[` $coordinates `:` type($coordinates) `]` attr-dict
    `:` qualified(type($value)) `,` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def Tile_AtomicOp : Tile_Op<"atomic", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines values into memory atomically";
  let description = [{
    Like `tile.scatter`, for a tile or a scalar, but combines each element with
    what is there, and gives that old value, or 0 outside the view. The kinds
    are `add`, `min` and `max` on `i32`, `i64`, `f32` and `f64`, and `and`, `or`
    and `xor` on the integers. Their order is not fixed, so a sum of floats may
    differ from run to run. They order no other accesses.

    ```mlir
    %one = tile.constant 1 : f32
    %old = tile.atomic add %one, %x[%i, %i : index, index] : f32, !tile.view<M x N x f32>
    ```
  }];
  let arguments = (ins Tile_Arithmetic:$kind, Tile_Value:$value,
                       Arg<Tile_ViewType, "", [MemRead, MemWrite]>:$view,
                       Variadic<Tile_Value>:$coordinates);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $kind $value `,` $view `[` $coordinates `:` type($coordinates) `]` attr-dict
    `:` type($value) `,` qualified(type($view))
  }];
  let hasVerifier = 1;
}
