// The scheduled level: shared memory, barriers, copy engines and roles.

include "Tile/Base.td"

def Tile_AllocSharedOp : Tile_Op<"alloc_shared"> {
  let summary = "Buffers in shared memory";
  let description = [{
    `count` buffers, of which the result is the first. They live until their
    last use. `tile-allocate-shared` gives them a `tile.offset`.

    ```mlir
    %stages = tile.alloc_shared 4 : !tile.shared<64x64xf16, <contiguous = 1, swizzle = 128>>
    ```
  }];
  let arguments = (ins
    ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<1024>]>:$count);
  let results = (outs Res<Tile_SharedType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$count attr-dict `:` qualified(type($result))";
}

def Tile_StageOp : Tile_Op<"stage", [
    Pure, AllTypesMatch<["buffers", "result"]>]> {
  let summary = "One of the buffers of a `tile.alloc_shared`";
  let arguments = (ins Tile_SharedType:$buffers, I32:$slot);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = [{
    $buffers `[` $slot `]` attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_StoreSharedOp : Tile_Op<"store_shared"> {
  let summary = "Writes a tile to a shared buffer of its shape";
  let arguments = (ins Tile_TileType:$value,
                       Arg<Tile_SharedType, "", [MemWrite]>:$buffer);
  let assemblyFormat = [{
    $value `,` $buffer attr-dict
    `:` qualified(type($value)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_LoadSharedOp : Tile_Op<"load_shared"> {
  let summary = "Reads a tile from a shared buffer of its shape";
  let arguments = (ins Arg<Tile_SharedType, "", [MemRead]>:$buffer);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $buffer attr-dict `:` qualified(type($buffer)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch"> {
  let summary = "Starts to bring a window of a view into the cache";
  let description = [{
    The shape has a length for each axis of the view. What lies outside the view
    is left alone.
  }];
  let arguments = (ins Tile_ViewType:$view, Variadic<Index>:$origin,
                       DenseI64ArrayAttr:$shape, UnitAttr:$by_blocks);
  let assemblyFormat = [{
    $view `[` $origin `]` `window` $shape attr-dict `:` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def Tile_BarrierOp : Tile_Op<"barrier"> {
  let summary = "Waits for all threads that compute";
  let description = [{
    Orders their accesses to shared memory, and with `global` to views too.
  }];
  let arguments = (ins UnitAttr:$global);
  let assemblyFormat = "(`global` $global^)? attr-dict";
}

def Tile_RolesOp : Tile_Op<"roles", [
    NoTerminator, NoRegionArguments, HasParent<"KernelOp">]> {
  let summary = "Runs a producer beside the threads that compute";
  let description = [{
    The plan's subgroups run `consumer`. The workgroup has `extra_subgroups`
    more, which run `producer`. That holds no tiles, and its `tile.for_tiles`,
    with all that follows, is run by one thread. With `{all_produce}` they are
    as many as the plan's and all run it; it may then hold tiles, but none that
    moves through shared memory.

    A lone producer may begin with one more `tile.for_tiles` that only
    prefetches. That runs without waiting for the kernel before.
  }];
  let arguments = (ins
    ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<16>]>:$extra_subgroups,
    UnitAttr:$all_produce);
  let regions = (region SizedRegion<1>:$producer, SizedRegion<1>:$consumer);
  let assemblyFormat = [{
    `extra_subgroups` $extra_subgroups `producer` $producer `consumer` $consumer
    attr-dict
  }];
}

def Tile_OwnsTileOp : Tile_Op<"owns_tile", [
    MemoryEffects<[MemRead]>, HasParent<"ForTilesOp">]> {
  let summary = "Whether this workgroup may write the work tile's results";
  let description = [{
    Workgroups in a cluster load for each other, so where an odd tile is left
    both run it. This is false in one of them.
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_RowStepOp : Tile_Op<"row_step", [Pure]> {
  let summary = "The step of the first work axis, where the launch chooses it";
  let description = [{
    With `least_rows` in the plan, it is a multiple of 8 from that up to the
    step that `tile.for_tiles` names. Tiles keep their shapes, and their further
    rows are never stored. Operations marked `{stretches}` leave those rows out.
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_RelayLegOp : Tile_Op<"relay_leg", [HasParent<"ForTilesOp">]> {
  let summary = "The steps of this work tile's loop that this workgroup runs";
  let description = [{
    Where a persistent loop's last wave is partly empty, some tiles run in two
    legs, on neighbouring workgroups, so that all end together. `%steps` is the
    same in every tile. A first leg ends in `tile.pass_baton`, and the second
    starts from `tile.take_baton`, so the sum keeps its order.
  }];
  let arguments = (ins Index:$steps);
  let results = (outs Index:$first, Index:$last);
  let assemblyFormat = "$steps attr-dict";
}

def Tile_PassBatonOp : Tile_Op<"pass_baton"> {
  let summary = "Leaves tiles of 32-bit elements for the next leg of a relay";
  let arguments = (ins Variadic<Tile_TileType>:$values);
  let assemblyFormat = "$values attr-dict `:` qualified(type($values))";
}

def Tile_TakeBatonOp : Tile_Op<"take_baton", [
    RangedTypesMatchWith<"results have the inits' types", "inits", "values",
                         "$_self">]> {
  let summary = "Waits for the tiles that the leg before has left";
  let description = "Where `%follows` is false, it gives `%inits` at once.";
  let arguments = (ins I1:$follows, Variadic<Tile_TileType>:$inits);
  let results = (outs Variadic<Tile_TileType>:$values);
  let assemblyFormat = [{
    `if` $follows `else` $inits attr-dict `:` qualified(type($inits))
  }];
}

def Tile_PoolOp : Tile_Op<"pool", [HasParent<"KernelOp">]> {
  let summary = "This workgroup's split, where the plan pools the splits";
  let description = [{
    The splits of a work tile then run at once, and reach each other's shared
    memory.
  }];
  let results = (outs Index:$split);
  let assemblyFormat = "attr-dict";
}

def Tile_PoolSendOp : Tile_Op<"pool_send", [HasParent<"ForTilesOp">]> {
  let summary = "Sends each subgroup's part of some tiles to where it is merged";
  let description = [{
    The splits share the merging, subgroup by subgroup. The result says whether
    this one merges its part; if so, all splits' parts have arrived. What follows
    must need no other subgroup. Elements have 32 bits.
  }];
  let arguments = (ins Index:$pool, Variadic<Tile_TileType>:$values);
  let results = (outs I1:$merges);
  let assemblyFormat = [{
    $values `to` $pool attr-dict `:` qualified(type($values))
  }];
}

def Tile_PoolReadOp : Tile_Op<"pool_read", [
    MemoryEffects<[MemRead]>, AllTypesMatch<["value", "result"]>]> {
  let summary = "What one split sent as `%value`";
  let arguments = (ins Tile_TileType:$value, Index:$split);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $value `of` $split attr-dict `:` qualified(type($value))
  }];
}

def Tile_TensorMapOp : Tile_Op<"tensor_map", [Pure, HasParent<"KernelOp">]> {
  let summary = "Describes a view to the copy engine";
  let description = [{
    One copy moves a box of the view's last two axes: `lines` lines of `width`
    elements along the contiguous one, with a swizzle as wide as a line, or none
    if that is over 128 bytes. Lines of the view are lines of the buffer,
    whichever of its axes they run along. The launch builds the map. With
    `{stretches}`, it has only `tile.row_step` lines; with `{remainder}` too,
    those that whole steps leave of the view.
  }];
  let arguments = (ins Tile_ViewType:$view, 
    ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<256>]>:$lines,
    I64Attr:$width, UnitAttr:$stretches, UnitAttr:$remainder);
  let results = (outs Tile_TensorMapType:$result);
  let assemblyFormat = [{
    $view `lines` $lines `width` $width attr-dict `:` qualified(type($view))
  }];
  let hasVerifier = 1;
}

def Tile_RingOp : Tile_Op<"ring", [HasParent<"KernelOp">]> {
  let summary = "A ring of slots between a producer and its consumers";
  let description = [{
    Each thread goes round the slots in order. A slot is free again when every
    subgroup that computes, in the whole cluster, has released it. With
    `{gathered}`, a slot is full when every producer's `tile.ring_fill` is done.
  }];
  let arguments = (ins
    ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<32>]>:$slots,
    UnitAttr:$gathered);
  let results = (outs Tile_RingType:$result);
  let assemblyFormat = "$slots attr-dict";
}

def Tile_RingAcquireOp : Tile_Op<"ring_acquire"> {
  let summary = "Waits for the next free slot, which `bytes` of copies will fill";
  let arguments = (ins Tile_RingType:$ring, I64Attr:$bytes,
                       Optional<I32>:$more);
  let results = (outs I32:$slot);
  let assemblyFormat = "$ring `bytes` $bytes (`plus` $more^)? attr-dict";
}

def Tile_RingFillOp : Tile_Op<"ring_fill"> {
  let summary = "Signals a slot once this thread's `tile.gather_async` are done";
  let arguments = (ins Tile_RingType:$ring, I32:$slot);
  let assemblyFormat = "$ring `[` $slot `]` attr-dict";
}

def Tile_RingWaitOp : Tile_Op<"ring_wait"> {
  let summary = "Waits for the next full slot";
  let arguments = (ins Tile_RingType:$ring);
  let results = (outs I32:$slot);
  let assemblyFormat = "$ring attr-dict";
}

def Tile_RingReleaseOp : Tile_Op<"ring_release"> {
  let summary = "Releases the oldest slot that this subgroup holds";
  let arguments = (ins Tile_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
}

def Tile_RingDrainOp : Tile_Op<"ring_drain"> {
  let summary = "Waits until all slots are free";
  let description = [{
    A workgroup must not end while its neighbour may still signal it.
  }];
  let arguments = (ins Tile_RingType:$ring);
  let assemblyFormat = "$ring attr-dict";
}

def Tile_CopyAsyncOp : Tile_Op<"copy_async", [AttrSizedOperandSegments]> {
  let summary = "Starts a copy of a window into a slot's buffer";
  let description = [{
    Elements outside the view arrive as 0. With `multicast`, both workgroups of
    a cluster name the same window, and each copies half of it to both. `{once}`
    is as for `tile.gather`.

    The engine makes zeros slowly. So with `edge`, a map of the same view with
    fewer lines, many lines past the view's end are copied from zeros in memory.
  }];
  let arguments = (ins Tile_TensorMapType:$map, Variadic<Index>:$origin,
                       Tile_SharedType:$buffer, Tile_RingType:$ring, I32:$slot,
                       Optional<Tile_TensorMapType>:$edge,
                       UnitAttr:$multicast, UnitAttr:$once);
  let assemblyFormat = [{
    $map `[` $origin `]` `to` $buffer `signal` $ring `[` $slot `]`
    (`edge` $edge^)? (`multicast` $multicast^)? attr-dict `:` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_ClearLinesOp : Tile_Op<"clear_lines"> {
  let summary = "Zeros a full slot's buffer from one line on";
  let description = [{
    Each four subgroups do so for themselves, and wait for no others.
  }];
  let arguments = (ins Arg<Tile_SharedType, "", [MemWrite]>:$buffer, I32:$first);
  let assemblyFormat = [{
    $buffer `from` $first attr-dict `:` qualified(type($buffer))
  }];
}

def Tile_PrefetchAsyncOp : Tile_Op<"prefetch_async"> {
  let summary = "Has the copy engine bring a window into the cache";
  let description = [{
    The window is the one that `tile.copy_async` would copy to `%buffer`, which
    is not touched.
  }];
  let arguments = (ins Tile_TensorMapType:$map, Variadic<Index>:$origin,
                       Tile_SharedType:$buffer);
  let assemblyFormat = [{
    $map `[` $origin `]` `for` $buffer attr-dict `:` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_GatherAsyncOp : Tile_Op<"gather_async"> {
  let summary = "Starts a gather of whole rows into a buffer";
  let description = [{
    Each thread's part of a row must be runs of 16 aligned bytes. Rows become
    lines of the buffer, whichever of its axes those run along. Elements outside
    the view arrive as 0.
  }];
  let arguments = (ins Tile_ViewType:$view, Tile_SharedType:$buffer,
                       Variadic<Tile_Value>:$coordinates);
  let assemblyFormat = [{
    $view `[` $coordinates `:` type($coordinates) `]` `to` $buffer attr-dict
    `:` qualified(type($view)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_StoreAsyncOp : Tile_Op<"store_async", [AttrSizedOperandSegments]> {
  let summary = "Stores a matrix result through shared memory";
  let description = [{
    Each subgroup, or each four where a box holds the rows of four, passes its
    part through its own equal share of `%buffers`, a box at a time. With `%map`
    the copy engine empties them, and the writes are done when the kernel ends.
    `until` is as for `tile.store`.
  }];
  let arguments = (ins Tile_TileType:$value,
                       Arg<Tile_ViewType, "", [MemWrite]>:$view,
                       Variadic<Index>:$origin, Optional<Index>:$end,
                       Optional<Tile_TensorMapType>:$map,
                       Arg<Tile_SharedType, "", [MemWrite]>:$buffers);
  let assemblyFormat = [{
    $value `,` $view `[` $origin `]` (`until` $end^)? (`by` $map^)?
    `through` $buffers attr-dict `:` qualified(type($value)) `,`
    qualified(type($view)) `,` qualified(type($buffers))
  }];
  let hasVerifier = 1;
}

def Tile_MmaWaitOp : Tile_Op<"mma_wait", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Waits until at most `pending` asynchronous products are running";
  let arguments = (ins Tile_TileType:$value,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$pending);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $value `pending` $pending attr-dict `:` qualified(type($value))
  }];
}
