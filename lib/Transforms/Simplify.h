#ifndef TILEJIT_TRANSFORMS_SIMPLIFY_H
#define TILEJIT_TRANSFORMS_SIMPLIFY_H

#include "Tile/Dialect.h"

namespace mlir::tile {

/// Folds constants and the conditions that they decide, and drops dead code.
/// The general canonicaliser would also put `arith` operations on tiles.
void simplify(KernelOp kernel);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_SIMPLIFY_H
