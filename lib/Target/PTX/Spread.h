#ifndef TILEJIT_TARGET_PTX_SPREAD_H
#define TILEJIT_TARGET_PTX_SPREAD_H

#include "Transforms/Lanes/Function.h"

namespace mlir::tile {

/// Rewrites the shared stores and the barriers of a workgroup that runs as a
/// cluster of blocks.
void spreadSharedMemory(func::FuncOp function, PlanAttr plan);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_SPREAD_H
