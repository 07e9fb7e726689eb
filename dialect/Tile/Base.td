// The dialect, its attributes and its types.

#ifndef TILE_BASE_TD
#define TILE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "GPU kernels written on tiles";
  let description = [{
    A kernel is written for one workgroup. Its values are scalars, which all
    threads agree on, and tiles, whose elements are spread over the threads.
    Kernels are written at the tile level. Passes bring them to the scheduled
    level, where shared memory, barriers and asynchronous copies are explicit,
    and then to the lane level, which is the program of one thread.

    | Element types | |
    |---|---|
    | Floats | `f64` (where the device has it), `f32`, `f16`, `bf16` |
    | Floats for storage, which only move and convert | `f8E4M3FN`, `f8E5M2` |
    | Signed integers | `i8`, `i16`, `i32`, `i64` |
    | Not in memory | `index` (64 bits), `i1` (true or false) |
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::scf::SCFDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
    void registerTypes();
  }];
}

//===----------------------------------------------------------------------===//
// Enumerations
//===----------------------------------------------------------------------===//

class Tile_Enum<string name, list<string> spellings>
    : I32EnumAttr<name, name, !foreach(index, !range(spellings),
          I32EnumAttrCase<!toupper(!substr(spellings[index], 0, 1)) #
                              !substr(spellings[index], 1),
                          index, spellings[index]>)> {
  let cppNamespace = "::mlir::tile";
}

def Tile_Arithmetic : Tile_Enum<"Arithmetic", [
  "add", "sub", "mul", "div", "rem", "min", "max", "and", "or", "xor", "shl",
  "shr", "neg", "abs", "fma", "floor", "ceil", "sqrt", "rsqrt", "exp", "exp2",
  "log", "log2", "sin", "cos", "tanh", "erf", "compare", "select", "convert",
  "bitcast"
]>;
def Tile_Predicate : Tile_Enum<"Predicate", ["eq", "ne", "lt", "le", "gt", "ge"]>;
def Tile_ParameterKind : Tile_Enum<"ParameterKind", ["type", "int", "size"]>;
def Tile_SweepIndex : Tile_Enum<"SweepIndex", [
  "coordinate", "span", "partition", "register"
]>;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

class Tile_Attr<string name, string attrMnemonic> : AttrDef<Tile_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Tile_ParameterAttr : Tile_Attr<"Parameter", "param"> {
  let summary = "The value of a kernel's `int` or `size` parameter";
  let description = [{
    In shapes, steps and constants it is written as the bare name.
  }];
  let parameters = (ins "::mlir::StringAttr":$name);
  let assemblyFormat = "`<` custom<Name>($name) `>`";
}

def Tile_DeclarationAttr : Tile_Attr<"Declaration", "declaration"> {
  let summary = "A parameter in a kernel's header";
  let description = [{
    `NAME: kind`, then `= default` or `covers SIZE`. See `tile.kernel`.
  }];
  let parameters = (ins "::mlir::StringAttr":$name, "ParameterKind":$kind,
                        OptionalParameter<"::mlir::Attribute">:$fallback,
                        OptionalParameter<"::mlir::Attribute">:$covers);
  let hasCustomAssemblyFormat = 1;
}

def Tile_DistributionAttr : Tile_Attr<"Distribution", "dist"> {
  let summary = "Which thread holds which element of a tile, in which register";
  let description = [{
    One list for each axis gives its digits, most significant first. A digit is
    a radix and an owner: `sub` (the subgroup), `lane` or `reg`, followed by its
    place in that owner's number, again from the most significant. Threads that
    differ only in `copies` digits hold the same elements.

    With `#tile.dist<[2 reg0, 2 lane0], [2 lane1, 2 reg1]>`, lane.register is:

        0.0 0.1 1.0 1.1
        2.0 2.1 3.0 3.1
        0.2 0.3 1.2 1.3
        2.2 2.3 3.2 3.3

    Threads are numbered subgroup by subgroup, so the lanes need not be as many
    as the device's. A workgroup with more threads holds further copies.

    | Other spellings | Meaning |
    |---|---|
    | `<"R=[] H=[[4]] P=[[1.0]] Y=[]">` | An encoding, or ck_tile's C++ type |
    | `<embed(#outer, #inner)>` | Each element of `#outer` becomes an `#inner` |
    | `<reduce(#d, [1])>` | What is left when axis 1 is reduced |
    | `<slice(#d, [0, 0], [4, 8])>` | That of a `tile.register_slice` |
  }];
  let parameters = (ins AttrOrTypeParameter<"::tilejit::Distribution", "">:$value);
  let genAccessors = 0;
  let extraClassDeclaration = [{
    const ::tilejit::Distribution &getValue() const;
  }];
  let hasCustomAssemblyFormat = 1;
}

def Tile_SharedLayoutAttr : Tile_Attr<"SharedLayout", "shared_layout"> {
  let summary = "Where the elements of a matrix lie in shared memory";
  let description = [{
    Lines run along axis `contiguous`, each followed by `pad` idle elements.
    With a `swizzle` of 32, 64 or 128 bytes, lines are cut to that length, the
    pieces of all lines form one panel after another, and the 16-byte chunks of
    a piece are permuted by XOR with bits 7 and up of their address.
  }];
  let parameters = (ins "int64_t":$contiguous,
                        DefaultValuedParameter<"int64_t", "0">:$swizzle,
                        DefaultValuedParameter<"int64_t", "0">:$pad);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tile_PlanAttr : Tile_Attr<"Plan", "plan"> {
  let summary = "The planner's choices, and the device's limits";
  let description = [{
    `tile-plan` attaches it to a kernel, and the later passes obey it.
  }];
  let parameters = (ins
    "::tilejit::Target":$target, "int64_t":$subgroups, "int64_t":$subgroup_size,
    "int64_t":$shared_limit,
    DefaultValuedParameter<"int64_t", "1">:$splits,
    DefaultValuedParameter<"int64_t", "1">:$stages,
    DefaultValuedParameter<"int64_t", "1">:$cluster,
    DefaultValuedParameter<"int64_t", "0">:$cluster_axis,
    DefaultValuedParameter<"int64_t", "1">:$group_rows,
    DefaultValuedParameter<"int64_t", "0">:$lookahead,
    DefaultValuedParameter<"int64_t", "1">:$spread,
    DefaultValuedParameter<"int64_t", "0">:$least_split,
    DefaultValuedParameter<"int64_t", "0">:$long_split,
    DefaultValuedParameter<"int64_t", "0">:$head_start,
    DefaultValuedParameter<"int64_t", "0">:$realign,
    DefaultValuedParameter<"int64_t", "0">:$relay,
    DefaultValuedParameter<"int64_t", "0">:$pool,
    DefaultValuedParameter<"int64_t", "0">:$least_rows);
  let assemblyFormat = [{
    `<` custom<Target>($target) `,`
    struct($subgroups, $subgroup_size, $shared_limit, $splits, $stages,
           $cluster, $cluster_axis, $group_rows, $lookahead, $spread,
           $least_split, $long_split, $head_start, $realign, $relay, $pool,
           $least_rows) `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::tilejit::Workgroup getWorkgroup() const {
      return {getSubgroups(), getSubgroupSize()};
    }
    int64_t getThreadCount() const { return getWorkgroup().getThreadCount(); }
    /// The workgroups that merge their splits among themselves.
    int64_t getPoolSize() const { return getPool() != 0 ? getSplits() : 1; }
    /// For a kernel that serves this plan's, and has no pipeline of its own.
    PlanAttr getPlain(int64_t subgroups, int64_t splits) const;
  }];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

class Tile_Type<string name, string typeMnemonic> : TypeDef<Tile_Dialect, name> {
  let mnemonic = typeMnemonic;
}

// `dims` holds integers, parameters and, for `?`, unit attributes.
class Tile_ShapedType<string name, string typeMnemonic, dag more = (ins),
                      code methods = ""> : Tile_Type<name, typeMnemonic> {
  let parameters = !con((ins "::mlir::ArrayAttr":$dims,
                             "::mlir::Type":$elementType), more);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = methods # [{
    int64_t getRank() const { return static_cast<int64_t>(getDims().size()); }
    /// Lengths that are not numbers are ShapedType::kDynamic.
    ::tilejit::Indices getShape() const { return getLengths(getDims()); }
  }];
}

def Tile_ParameterType : Tile_Type<"Parameter", "param"> {
  let summary = "scalar of a kernel's `type` parameter";
  let description = [{
    `!tile.param<T>`. After a shape it is written as the bare name.
  }];
  let parameters = (ins "::mlir::StringAttr":$name);
  let assemblyFormat = "`<` custom<Name>($name) `>`";
}

def Tile_TileType : Tile_ShapedType<"Tile", "tile",
    (ins OptionalParameter<"DistributionAttr">:$distribution), [{
    TileType withDistribution(DistributionAttr distribution) const {
      return get(getContext(), getDims(), getElementType(), distribution);
    }
  }]> {
  let summary = "tile";
  let description = [{
    An array of static shape in the registers of a workgroup:
    `!tile.tile<BM x 64 x f32>`. A distribution may follow the element type.
    The compiler obeys it, and chooses one where there is none.
  }];
}

def Tile_ViewType : Tile_ShapedType<"View", "view",
    (ins "int64_t":$contiguousAxis, "int64_t":$alignBytes,
         "int64_t":$lineSize, "bool":$suitsBlocks), [{
    ::tilejit::OperandClass getOperandClass() const;
    ViewType withOperandClass(::tilejit::OperandClass operandClass) const;
  }]> {
  let summary = "view";
  let description = [{
    A strided array in global memory: `!tile.view<M x 128 x f16>`. A length is
    a number, a parameter or `?`. Offsets have 64 bits.

    Prepare adds what it learns from the operands. Written in the source, the
    same words are demands, which launch checks:
    `contiguous 1` (that axis has stride 1), `align 16` (bytes; divides the
    address and the other strides), `line 8` (elements; the widest aligned
    access, which also divides the contiguous axis's length) and `blocks`. That
    is what Xe's 2D block instructions need of the last two axes: each matrix
    starts on 64 bytes and has at most 2^24 lines, of 64 bytes or more and a
    multiple of 4, which are at most 2^24 bytes apart.
  }];
}

def Tile_IteratorType : Tile_ShapedType<"Iterator", "iterator"> {
  let summary = "iterator";
  let description = [{
    A position in a view, with a window of static shape:
    `!tile.iterator<BM x BK x T>`.
  }];
}

def Tile_SharedType : Tile_ShapedType<"Shared", "shared",
    (ins "SharedLayoutAttr":$layout), [{
    /// Elements along the contiguous axis before the next line starts.
    int64_t getPanelWidth() const;
    int64_t getPitchBytes() const;
    int64_t getLineCount() const;
    int64_t getByteCount() const;
    /// What the swizzle pattern, the copy engine or else the widest access needs.
    int64_t getAlignBytes() const;
  }]> {
  let summary = "shared buffer";
  let description = [{
    A matrix in shared memory:
    `!tile.shared<128x64xf16, <contiguous = 1, swizzle = 128>>`.
  }];
}

def Tile_RingType : Tile_Type<"Ring", "ring"> {
  let summary = "ring";
  let description = "The barriers that pass a ring's slots back and forth.";
}

def Tile_TensorMapType : Tile_Type<"TensorMap", "tensor_map"> {
  let summary = "tensor map";
  let description = "A view as a copy engine sees it.";
}

def Tile_PointerType : Tile_Type<"Pointer", "pointer"> {
  let summary = "pointer";
  let description = [{
    The start of a view, or with `<shared>` of the workgroup's shared memory.
  }];
  let parameters = (ins "bool":$isShared);
  let hasCustomAssemblyFormat = 1;
}

def Tile_Scalar : Type<CPred<"::mlir::tile::isElementType($_self)">, "scalar">;
def Tile_Value : AnyTypeOf<[Tile_TileType, Tile_Scalar]>;

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

#endif // TILE_BASE_TD
