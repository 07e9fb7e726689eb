#ifndef TILEJIT_TRANSFORMS_PASSES_H
#define TILEJIT_TRANSFORMS_PASSES_H

#include "Tile/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_PASSES_H
