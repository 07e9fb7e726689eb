// Between a kernel's IR and the planner, which sees none.

#ifndef TILEJIT_TRANSFORMS_PLANNING_H
#define TILEJIT_TRANSFORMS_PLANNING_H

#include "Plan/Plan.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

// The kernel must be specialised.
tilejit::Extent getExtent(KernelOp kernel, Attribute length);
tilejit::Signature getSignature(KernelOp kernel);
tilejit::KernelSummary summarize(KernelOp kernel);

/// Binds the plan's lengths, and attaches the rest of it.
LogicalResult applyPlan(KernelOp kernel, const tilejit::Plan &plan,
                        const tilejit::DeviceDescription &device);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_PLANNING_H
