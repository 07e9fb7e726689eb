#ifndef TILEJIT_TRANSFORMS_LANES_INTERLEAVE_H
#define TILEJIT_TRANSFORMS_LANES_INTERLEAVE_H

#include "Tile/Dialect.h"

namespace mlir::tile {

/// Where a thread's code ends in many loads and the stores that they feed, does
/// them a strip at a time. The block has no terminator yet.
void interleaveLoads(Block &block);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_LANES_INTERLEAVE_H
