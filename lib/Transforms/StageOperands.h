#ifndef TILEJIT_TRANSFORMS_STAGEOPERANDS_H
#define TILEJIT_TRANSFORMS_STAGEOPERANDS_H

#include "Tile/Dialect.h"

namespace mlir::tile {

/// A buffer for the matrix `tile`, with the widest swizzle that divides its
/// lines along `axis`; null if there is none.
SharedType getSwizzledBuffer(TileType tile, int64_t axis);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_STAGEOPERANDS_H
