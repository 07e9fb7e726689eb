#ifndef TILEJIT_TRANSFORMS_SPLIT_H
#define TILEJIT_TRANSFORMS_SPLIT_H

#include "Tile/Dialect.h"
#include "tilejit/Result.h"

namespace mlir::tile {

struct SplittableFold {
  FoldOp fold;
  /// For each carried value, the element that a split starts from.
  SmallVector<TypedAttr> starts;
};

/// The kernel's reduction loop, or why it has none that can be split.
tilejit::Result<SplittableFold> findSplittableFold(KernelOp kernel);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_SPLIT_H
