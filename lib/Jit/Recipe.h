#ifndef TILEJIT_JIT_RECIPE_H
#define TILEJIT_JIT_RECIPE_H

#include "Artifact/Artifact.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

/// How to launch a scheduled kernel, or with no plan, an interpreted one.
FailureOr<tilejit::Entry> getEntry(KernelOp kernel);

} // namespace mlir::tile

#endif // TILEJIT_JIT_RECIPE_H
