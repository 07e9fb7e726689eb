// The lane level: what one thread does, beside `arith`, `math` and `scf`.

include "Tile/Base.td"

class Tile_LaneQueryOp<string mnemonic, string text>
    : Tile_Op<"lane." # mnemonic, [Pure]> {
  let summary = text;
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_ThreadIdOp : Tile_LaneQueryOp<"thread_id",
    "The thread's number in its workgroup, subgroup by subgroup">;
def Tile_SubgroupIdOp : Tile_LaneQueryOp<"subgroup_id",
    "The subgroup's number, in a form that the target knows to be uniform">;
def Tile_WorkgroupIdOp : Tile_LaneQueryOp<"workgroup_id",
    "The workgroup's number in the grid">;
def Tile_WorkgroupCountOp : Tile_LaneQueryOp<"workgroup_count",
    "The length of the grid">;

def Tile_ElectOp : Tile_Op<"lane.elect"> {
  let summary = "True in one lane of the subgroup, always the same";
  let description = "All lanes of the subgroup must run it together.";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_SharedBaseOp : Tile_Op<"lane.shared_base", [Pure]> {
  let summary = "The start of the workgroup's shared memory";
  let results = (outs Tile_PointerType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Tile_ShuffleOp : Tile_Op<"lane.shuffle"> {
  let summary = "The value that another lane of the subgroup has";
  let description = "All lanes of the subgroup must run it together.";
  let arguments = (ins I32:$value, I32:$lane);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `from` $lane attr-dict";
}

def Tile_Offset : AnyTypeOf<[I32, Index]>;

def Tile_LaneLoadOp : Tile_Op<"lane.load", [AttrSizedOperandSegments]> {
  let summary = "Reads neighbouring elements in one access";
  let description = [{
    The offset counts bytes. The access is a power of two of at most 16 bytes,
    and aligned to that. Where `%mask` is false, each result is `%fill`.
    `{once}` is as for `tile.gather`.
  }];
  let arguments = (ins Arg<Tile_PointerType, "", [MemRead]>:$base,
                       Tile_Offset:$offset, Optional<I1>:$mask,
                       Optional<Tile_Scalar>:$fill, UnitAttr:$once);
  let results = (outs Variadic<Tile_Scalar>:$values);
  let assemblyFormat = [{
    $base `[` $offset `:` type($offset) `]`
    (`if` $mask^ `else` $fill `:` type($fill))? attr-dict
    `from` qualified(type($base)) `->` type($values)
  }];
  let hasVerifier = 1;
}

def Tile_LaneStoreOp : Tile_Op<"lane.store", [AttrSizedOperandSegments]> {
  let summary = "Writes neighbouring elements in one access, if `%mask` holds";
  let arguments = (ins Variadic<Tile_Scalar>:$values,
                       Arg<Tile_PointerType, "", [MemWrite]>:$base,
                       Tile_Offset:$offset, Optional<I1>:$mask);
  let assemblyFormat = [{
    $values `to` $base `[` $offset `:` type($offset) `]` (`if` $mask^)?
    attr-dict `:` type($values) `to` qualified(type($base))
  }];
  let hasVerifier = 1;
}

def Tile_LaneCopyOp : Tile_Op<"lane.copy"> {
  let summary = "Starts to copy 16 bytes from global to shared memory";
  let description = "Where `%mask` is false it writes zeros.";
  let arguments = (ins Tile_PointerType:$base, Index:$offset,
                       Tile_PointerType:$shared, I32:$shared_offset, I1:$mask);
  let assemblyFormat = [{
    $base `[` $offset `]` `to` $shared `[` $shared_offset `]` `if` $mask
    attr-dict `:` qualified(type($base)) `to` qualified(type($shared))
  }];
}

def Tile_LanePrefetchOp : Tile_Op<"lane.prefetch"> {
  let summary = "Starts to bring the line around a byte into the cache";
  let arguments = (ins Tile_PointerType:$base, Index:$offset);
  let assemblyFormat = [{
    $base `[` $offset `]` attr-dict `:` qualified(type($base))
  }];
}

def Tile_LaneAtomicOp : Tile_Op<"lane.atomic", [
    AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines a value into global memory, and gives the old one";
  let arguments = (ins Tile_Arithmetic:$kind, Tile_Scalar:$value,
                       Arg<Tile_PointerType, "", [MemRead, MemWrite]>:$base,
                       Index:$offset);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = [{
    $kind $value `to` $base `[` $offset `]` attr-dict
    `:` type($value) `to` qualified(type($base))
  }];
  let hasVerifier = 1;
}

def Tile_InstructionOp : Tile_Op<"lane.instruction", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One of the target's own instructions";
  let description = [{
    For PTX, `$n` in the text counts the results and then the operands, and with
    `in_place` the results replace the first operands in their registers. For
    SPIR-V, the text is the name of one of Intel's OpenCL built-in functions.
  }];
  let arguments = (ins StrAttr:$text, Variadic<AnyType>:$inputs,
                       UnitAttr:$in_place, UnitAttr:$pure);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = [{
    $text `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

def Tile_UnpackOp : Tile_Op<"lane.unpack", [Pure]> {
  let summary = "The registers in which this thread holds its part of a tile";
  let description = [{
    With `tile.lane.pack`, it lets a target lower its matrix instructions before
    the shared pass distributes the rest. Floats that the target carries as
    integers are integers here.
  }];
  let arguments = (ins Tile_TileType:$tile);
  let results = (outs Variadic<Tile_Scalar>:$registers);
  let assemblyFormat = [{
    $tile attr-dict `:` qualified(type($tile)) `->` type($registers)
  }];
  let hasVerifier = 1;
}

def Tile_PackOp : Tile_Op<"lane.pack", [Pure]> {
  let summary = "The tile of which this thread holds these registers";
  let arguments = (ins Variadic<Tile_Scalar>:$registers);
  let results = (outs Tile_TileType:$tile);
  let assemblyFormat = [{
    $registers attr-dict `:` type($registers) `->` qualified(type($tile))
  }];
  let hasVerifier = 1;
}

def Tile_UnpackViewOp : Tile_Op<"lane.unpack_view", [Pure]> {
  let summary = "The address of a view, and its strides in elements";
  let arguments = (ins Tile_ViewType:$view);
  let results = (outs Tile_PointerType:$pointer, Variadic<Index>:$strides);
  let assemblyFormat = [{
    $view attr-dict `:` qualified(type($view))
    `->` qualified(type($pointer)) `,` type($strides)
  }];
  let hasVerifier = 1;
}

def Tile_BatonsOp : Tile_Op<"lane.batons", [Pure]> {
  let summary = "A relay's part of the workspace, and the mark of a ready baton";
  let results = (outs Tile_PointerType:$pointer, I64:$mark);
  let assemblyFormat = "attr-dict `:` qualified(type($pointer))";
}

def Tile_Bundle : AnyTypeOf<[Tile_Scalar, FixedVectorOfRank<[1]>]>;

def Tile_JoinOp : Tile_Op<"lane.join", [Pure]> {
  let summary = "The bits of several registers as one value, the first lowest";
  let arguments = (ins Variadic<Tile_Scalar>:$parts);
  let results = (outs Tile_Bundle:$whole);
  let assemblyFormat = "$parts attr-dict `:` type($parts) `->` type($whole)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_SeparateOp : Tile_Op<"lane.separate", [Pure]> {
  let summary = "The reverse of `tile.lane.join`";
  let arguments = (ins Tile_Bundle:$whole);
  let results = (outs Variadic<Tile_Scalar>:$parts);
  let assemblyFormat = "$whole attr-dict `:` type($whole) `->` type($parts)";
  let hasVerifier = 1;
}
