#ifndef TILEJIT_TRANSFORMS_STRETCH_H
#define TILEJIT_TRANSFORMS_STRETCH_H

#include "Tile/Dialect.h"

namespace mlir::tile {

/// Whether the results stay the same if the first work axis takes shorter
/// steps, and each tile stores only its first rows. The step must still be an
/// open parameter.
bool mayStretchRows(KernelOp kernel);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_STRETCH_H
