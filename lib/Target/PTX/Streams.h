// Which operands of a loop's products TMA can fetch.

#ifndef TILEJIT_TARGET_PTX_STREAMS_H
#define TILEJIT_TARGET_PTX_STREAMS_H

#include "Target/PTX/Fragments.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// An operand that the ring delivers.
struct Stream {
  /// The load's result, or its transpose.
  Value operand;
  LoadOp load;
  SharedType type;
  /// Whether it is loaded once for each work tile, before the loop.
  bool isStill = false;
  bool isMulticast = false;
  /// Whether it has only the rows that the launch asks for.
  bool stretches = false;
  Value map;
  Value edgeMap;
  Value buffers;
  Value ring;
  /// In a chain, what frees its slot.
  RingReleaseOp release;

  /// Whether it holds packed weights or their scales, which go to registers.
  bool isRead() const {
    return getBitWidth(getElementType(operand.getType())) == 32;
  }
};

/// A remark explains each operand that is left out.
SmallVector<Stream> findStreams(scf::ForOp loop);

/// Registers move between whole warpgroups, to two or more with large sums. A
/// lone warp leaves room for more workgroups.
int64_t countProducerWarps(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_STREAMS_H
