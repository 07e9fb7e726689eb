// Which operations pass elements through shared memory, and how much they need.

#ifndef TILEJIT_TRANSFORMS_SCRATCH_H
#define TILEJIT_TRANSFORMS_SCRATCH_H

#include "Layout/Reduction.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

/// On an operation: where its shared memory starts. On a kernel: how much it
/// uses in all.
inline constexpr StringLiteral kOffsetAttrName = "tile.offset";
inline constexpr StringLiteral kSharedBytesAttrName = "tile.shared_bytes";

tilejit::Movement getMovement(RearrangeOpInterface op);
/// The strides, in elements, of the source's copy in shared memory.
Indices getScratchStrides(RearrangeOpInterface op);
tilejit::Reduction getReduction(ReduceOp op);

/// The bytes of an allocation, a ring's barriers, or an operation's scratch.
int64_t getSharedBytes(Operation *op);
/// Of one subgroup's part of `tiles`, in whole lines of 16 bytes for each lane.
int64_t getParcelBytes(ValueRange tiles);
/// A baton is a parcel, and a line of the cache for its flag.
inline int64_t getBatonBytes(ValueRange tiles) {
  return getParcelBytes(tiles) + 128;
}
/// How many subgroups' parts one split of a pool merges.
int64_t countMergers(PlanAttr plan);
int64_t getSharedOffset(Operation *op);
/// The allocation that a buffer is part of, or null if that is not plain to
/// see.
AllocSharedOp getAllocation(Value buffer);

/// Reports an error unless the kernel is ready for the lane level.
LogicalResult verifyAllocated(KernelOp kernel);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_SCRATCH_H
