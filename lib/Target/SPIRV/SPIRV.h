// The SPIR-V target: version 1.4, with the Kernel execution model.

#ifndef TILEJIT_TARGET_SPIRV_SPIRV_H
#define TILEJIT_TARGET_SPIRV_SPIRV_H

#include "Transforms/Passes.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Target/SPIRV/Passes.h.inc"

/// The words of the module's one `spirv.module`, validated.
FailureOr<std::string> emitSpirv(ModuleOp module);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_SPIRV_SPIRV_H
