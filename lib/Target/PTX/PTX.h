// The PTX target: sm_80 and sm_90a.

#ifndef TILEJIT_TARGET_PTX_PTX_H
#define TILEJIT_TARGET_PTX_PTX_H

#include "Transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/PTX/Passes.h.inc"

/// The PTX text of a module in the `llvm` dialect.
FailureOr<std::string> emitPtx(ModuleOp module, tilejit::Target target);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_PTX_H
