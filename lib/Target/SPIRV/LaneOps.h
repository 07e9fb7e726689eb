#ifndef TILEJIT_TARGET_SPIRV_LANEOPS_H
#define TILEJIT_TARGET_SPIRV_LANEOPS_H

#include "Transforms/Lanes/Function.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// Replaces the function's `tile` and `math` operations by `spirv` ones.
/// Declares the variables that they use in `module`, and adds those to
/// `interface`.
LogicalResult lowerLaneOpsToSPIRV(func::FuncOp function, LaunchShape shape,
                                  spirv::ModuleOp module,
                                  SetVector<Attribute> &interface);

/// Spells each sign flip of a float as a fused multiply-add.
void avoidNegations(func::FuncOp function);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_SPIRV_LANEOPS_H
