// Questions that several passes ask of a kernel.

#ifndef TILEJIT_TRANSFORMS_KERNELQUERIES_H
#define TILEJIT_TRANSFORMS_KERNELQUERIES_H

#include "Plan/LaunchArgument.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

/// Reports an error unless the kernel has a plan, no open parameters but sizes,
/// and, if `distributed`, a distribution of the plan's threads on every tile.
LogicalResult verifyPlanned(KernelOp kernel, bool distributed = false);
LogicalResult verifyNoIterators(KernelOp kernel);
/// The plan of the kernel around `op`.
PlanAttr getPlan(Operation *op);

/// The consumers' loop, where there are roles.
ForTilesOp getWorkLoop(KernelOp kernel);
/// Adds a last axis of `count` tiles, and gives the index along it.
Value appendWorkAxis(ForTilesOp work, int64_t count);
/// The kernel's name in a form that is safe in any target's code.
std::string getEntryName(KernelOp kernel);
/// With the producer's threads.
int64_t getWorkgroupSize(KernelOp kernel);
/// The arguments in the workspace that hold the splits' results. They are
/// packed.
ValueRange getPartials(KernelOp kernel);
/// Those that are copies of others. Their lines are padded with zeros.
ValueRange getCopies(KernelOp kernel);
/// The size that is the length of those lines, in a copy of argument `source`.
StringAttr getPitchName(MLIRContext *context, int64_t source);
/// Each goes after all the others.
ParameterAttr addSize(KernelOp kernel, StringAttr name);
BlockArgument addArgument(KernelOp kernel, Type type, const Twine &name,
                          Location loc);
/// Where a size parameter stands among the kernel's.
int getSizeIndex(KernelOp kernel, ParameterAttr size);
/// The calling convention of the kernel's entry point.
std::vector<tilejit::LaunchArgument> getLaunchArguments(KernelOp kernel);

/// Takes `blocks` from the type of each view that no access by blocks uses, so
/// that launch does not ask for it.
void dropIdleBlockRules(KernelOp kernel);

inline bool sumsFp8InF32(MmaOp mma) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(
             getElementType(mma.getA().getType())) &&
         mma.getType().getElementType().isF32();
}
/// Whether its result becomes the left operand of a later product in its block,
/// as attention's scores do.
bool feedsProduct(MmaOp mma);
/// Whether some product in its block does.
inline bool isChained(MmaOp mma) {
  return llvm::any_of(mma->getBlock()->getOps<MmaOp>(), feedsProduct);
}
/// Whether all are tiles of 32-bit elements, as batons and pools carry.
bool areWordTiles(TypeRange types);
/// Whether it is a load or a gather that may be issued steps early.
bool isAhead(Operation *op);
bool isWritten(Value view);
/// Whether it, or anything in it, writes to a view.
bool writesViews(Operation *op);

/// That of a scalar has no axes and a replica in every thread.
const Distribution &getDistribution(Value value, PlanAttr plan);
inline const Distribution &getDistribution(Value tile) {
  return cast<TileType>(tile.getType()).getDistribution().getValue();
}

/// An error about a kernel that is sound, but that this device cannot run.
InFlightDiagnostic emitBeyondDevice(Location loc);
bool isBeyondDevice(Diagnostic &diagnostic);

int64_t countElements(Value value);

/// Whether a ragged loop runs as one wave, whose workgroups take their tiles in
/// an order that turns round each time. That evens out tiles that slowly
/// shrink.
bool dealsBackAndForth(ForTilesOp work);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_KERNELQUERIES_H
