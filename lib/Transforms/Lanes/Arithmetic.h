// Elementwise arithmetic on one register, with the meaning that Scalar.h gives.

#ifndef TILEJIT_TRANSFORMS_LANES_ARITHMETIC_H
#define TILEJIT_TRANSFORMS_LANES_ARITHMETIC_H

#include "Transforms/Lanes/LaneBuilder.h"

namespace mlir::tile {

/// Between element types. The values are in their lane types.
Value emitConvert(LaneBuilder &b, Value value, Type from, Type to);
/// On values of one compute type.
Value emitArithmetic(LaneBuilder &b, Arithmetic kind, ValueRange operands);
Value emitElementwise(LaneBuilder &b, ElementwiseOpInterface op,
                      ValueRange operands);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_LANES_ARITHMETIC_H
