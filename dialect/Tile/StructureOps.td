// Kernels and their loops.

include "Tile/Base.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"

def Tile_KernelOp : Tile_Op<"kernel", [
    IsolatedFromAbove, NoTerminator, Symbol, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "A kernel, with its parameters and arguments";
  let description = [{
    Arguments are views and scalars. The body holds one `tile.for_tiles`, which
    may follow operations that write nothing.

    | Parameter | Its value comes from |
    |---|---|
    | `T: type` | the caller, else the first view of that type, else its default (`T: type = f32`) |
    | `BM: int` | the caller, else its default (`BM: int = 64`), else the planner, for a loop's step or a product's length |
    | `BN: int covers N` | the caller, else the planner; launch refuses a larger `N` |
    | `N: size` | the views, which must agree, at each launch; or the caller, who then fixes it |

    ```mlir
    !Vector = !tile.view<N x T>
    !Part = !tile.tile<B x T>
    tile.kernel @copy<T: type = f32, B: int, N: size>(%in: !Vector, %out: !Vector) {
      tile.for_tiles (%i) over [N] step [B] {
        %part = tile.load %in[%i] : !Vector -> !Part
        tile.store %part, %out[%i] : !Part, !Vector
      }
    }
    ```
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    TypedArrayAttrBase<Tile_DeclarationAttr, "parameters">:$parameters,
    StrArrayAttr:$names,
    OptionalAttr<Tile_PlanAttr>:$plan,
    Arg<OptionalAttr<DenseI64ArrayAttr>,
        "For each of the last arguments, which lie in the workspace, its slots "
        "for one work tile">:$workspace_slots,
    Arg<OptionalAttr<DenseI64ArrayAttr>,
        "For each of the arguments just before those, which lie there too, the "
        "argument that it is a copy of">:$workspace_copies);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Block &getBlock() { return getBody().front(); }
    auto getDeclarations() { return getParameters().getAsRange<DeclarationAttr>(); }
    /// Null if there is none of that name.
    DeclarationAttr findDeclaration(StringAttr name);
    StringRef getArgumentName(unsigned index) {
      return cast<StringAttr>(getNames()[index]).getValue();
    }
  }];
}

def Tile_SizeOp : Tile_Op<"size", [Pure]> {
  let summary = "The value of a `size` parameter";
  let description = [{
    ```mlir
    %columns = tile.size N
    ```
  }];
  let arguments = (ins AnyAttr:$length);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Length>($length) attr-dict";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_ForTilesOp : Tile_Op<"for_tiles", [
    NoTerminator, ParentOneOf<["KernelOp", "RolesOp"]>]> {
  let summary = "The loop over work tiles";
  let description = [{
    Runs its body once for each origin `(i * step[0], j * step[1], ...)` below
    the extents, on any workgroup and in any order. There are at most three
    axes, and sub-devices share the first. One work tile must not write what
    another reads or writes, except through `tile.atomic`.

    Each work tile gets a workgroup. At the scheduled level, `persistent` has as
    many workgroups as fit the device take them in turn, and `cluster_axis` pairs neighbours along that axis.

    ```mlir
    tile.for_tiles (%row, %column) over [M, N] step [BM, 64] {
    }
    ```
  }];
  let arguments = (ins ArrayAttr:$extents, ArrayAttr:$steps,
                       UnitAttr:$persistent,
                       OptionalAttr<I64Attr>:$cluster_axis);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Block &getBlock() { return getBody().front(); }
  }];
}

def Tile_RowExtentOp : Tile_Op<"row_extent", [HasParent<"ForTilesOp">]> {
  let summary = "Ends the last work axis early, in this row of work tiles";
  let description = [{
    Only the first `%count` tiles along that axis run, and the workgroups take
    those in turn, so the others cost nothing. `%count` is scalar arithmetic on
    the origin of the first axis, and on views that are only read. A loop of
    two or more axes may have one, before any write. It is then not split.

    `{grows}` says that a row's later tiles take longer, as in causal attention.
    They then start first, so that the workgroups end together.

    ```mlir
    tile.for_tiles (%row, %column) over [M, N] step [1, 64] {
      tile.row_extent %row
    }
    ```
  }];
  let arguments = (ins Index:$count, UnitAttr:$grows);
  let assemblyFormat = "$count attr-dict";
  let hasVerifier = 1;
}

def Tile_FoldOp : Tile_Op<"fold", [
    AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "The reduction loop";
  let description = [{
    Runs its body for each step of the first iterator, in order, advancing all
    iterators together and carrying values from `init` to the results.

    `merge` says how two partial results combine: it takes all the values of
    one, then all those of the other. It must be associative, and lets the
    planner split a fold that stands directly in `tile.for_tiles`. Each split
    then takes an equal run of steps, or of a paged iterator's positions; the
    results merge in the order of the splits, and what follows the fold runs
    once. Either each merged value is one `add`, `mul`, `min` or `max` of its two
    parts, or `init` is constant and merging it in again, after itself or any
    result, changes nothing.

    `steps %first to %last` runs only those steps.

    ```mlir
    %zero = tile.constant 0 : !tile.tile<1x64xf32>
    %parts = tile.iterator %x[%i, %i] along 1 : !tile.view<M x N x f32> -> !tile.iterator<1x64xf32>
    %sum = tile.fold (%part = %parts : !tile.iterator<1x64xf32>)
        init (%acc = %zero : !tile.tile<1x64xf32>) {
      %values = tile.load_window %part : !tile.tile<1x64xf32>
      %next = tile.add %acc, %values : !tile.tile<1x64xf32>
      tile.yield %next : !tile.tile<1x64xf32>
    } merge (%p, %q) {
      %both = tile.add %p, %q : !tile.tile<1x64xf32>
      tile.yield %both : !tile.tile<1x64xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_IteratorType>:$iterators,
                       Variadic<Tile_Value>:$inits,
                       Variadic<Index>:$range);
  let results = (outs Variadic<Tile_Value>:$results);
  let regions = (region SizedRegion<1>:$body, MaxSizedRegion<1>:$merge);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Block &getBlock() { return getBody().front(); }
  }];
}

def Tile_ForOp : Tile_Op<"for", [RecursiveMemoryEffects]> {
  let summary = "A counted loop";
  let description = [{
    Counts from `%from` up to, or with a negative step down to, `%to`, which it
    does not reach. A step of 0 runs nothing. It may carry iterators.

    ```mlir
    %one = tile.constant 1 : index
    %end = tile.size N
    %total = tile.for %k = %i to %end step %one init (%sum = %i : index) {
      %next = tile.add %sum, %k : index
      tile.yield %next : index
    }
    ```
  }];
  let arguments = (ins Index:$from, Index:$to, Index:$step,
      Variadic<AnyTypeOf<[Tile_Value, Tile_IteratorType]>>:$inits);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    Block &getBlock() { return getBody().front(); }
  }];
}

def Tile_SweepOp : Tile_Op<"sweep", [Pure]> {
  let summary = "Visits the elements that each thread holds";
  let description = [{
    Each thread runs the body for each of its elements of `%source`, whose type
    must have a distribution. The first axis's span varies slowest, and each
    span runs row-major over the thread's digits as written. The body holds
    scalar arithmetic and `tile.sweep_index`. It takes the element, then the
    values that the thread carries, and yields the same.

    ```mlir
    !Row = !tile.tile<64xi32, #tile.dist<[16 lane0, 4 reg0]>>
    %ones = tile.constant 1 : !Row
    %zero = tile.constant 0 : i32
    %counts = tile.sweep %ones carry (%zero : i32) : !Row -> !Row {
    ^bb0(%element: i32, %before: i32):
      %sum = tile.add %before, %element : i32
      tile.yield %sum, %sum : i32, i32
    }
    ```
  }];
  let arguments = (ins Tile_TileType:$source, Variadic<Tile_Scalar>:$inits);
  let results = (outs Tile_TileType:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $source (`carry` ` ` `(` $inits^ `:` type($inits) `)`)? attr-dict
    `:` qualified(type($source)) `->` qualified(type($result)) $body
  }];
  let hasRegionVerifier = 1;
}

def Tile_SweepIndexOp : Tile_Op<"sweep_index", [
    MemoryEffects<[MemRead]>, HasParent<"SweepOp">]> {
  let summary = "Where a sweep is";
  let description = [{
    | Kind | Result |
    |---|---|
    | `coordinate n` | the element's coordinate along axis `n` |
    | `span n` | its distributed index along axis `n`, as a row-major number |
    | `partition n` | the subgroup (0) or lane (1) of the first thread that holds it |
    | `register 0` | its register |

    ```mlir
    !Row = !tile.tile<64xindex, #tile.dist<[16 lane0, 4 reg0]>>
    %zeros = tile.constant 0 : !Row
    %lanes = tile.sweep %zeros : !Row -> !Row {
    ^bb0(%element: index):
      %lane = tile.sweep_index partition 1
      tile.yield %lane : index
    }
    ```
  }];
  let arguments = (ins Tile_SweepIndex:$kind, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$kind $axis attr-dict";
  let hasVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [
    Pure, Terminator, ParentOneOf<["FoldOp", "ForOp", "SweepOp"]>]> {
  let summary = "Ends the body of a loop or a merge";
  let description = "A loop that carries nothing may leave it out.";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
