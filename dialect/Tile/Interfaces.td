#ifndef TILE_INTERFACES_TD
#define TILE_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Tile_ElementwiseOpInterface : OpInterface<"ElementwiseOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = "Computes each element from the same one of each operand.";
  let methods = [
    InterfaceMethod<"", "::mlir::tile::Arithmetic", "getArithmetic">
  ];
}

def Tile_RearrangeOpInterface : OpInterface<"RearrangeOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = "Copies elements of its operand to static places.";
  let methods = [
    InterfaceMethod<"Where each element lies in a source of these strides.",
                    "::tilejit::SourceMap", "getSourceMap",
                    (ins "const ::tilejit::Indices &":$sourceStrides)>
  ];
}

#endif // TILE_INTERFACES_TD
