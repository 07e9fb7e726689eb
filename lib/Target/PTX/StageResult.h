// A product's result on its way out through shared memory.

#ifndef TILEJIT_TARGET_PTX_STAGERESULT_H
#define TILEJIT_TARGET_PTX_STAGERESULT_H

#include "Target/PTX/Fragments.h"

namespace mlir::tile {

/// A 16-bit result's fragments, as they lie among the lines of its view.
struct StoredFragments {
  /// Turned, if need be, so that it has the fragments' own rows.
  Distribution layout;
  Fragments fragments;
  /// Whether those rows run across the lines.
  bool isAcross = false;

  static std::optional<StoredFragments> match(Value tile, ViewType view);
};

bool suitsCopyEngine(ViewType view, ValueRange origin);

/// Makes the first store that suits it a `tile.store_async`. Its buffers and
/// its map go before `declarations`.
void stageResult(ForTilesOp work, Operation *declarations);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_STAGERESULT_H
