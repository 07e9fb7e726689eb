#ifndef TILEJIT_TARGET_PTX_WORKAROUNDS_H
#define TILEJIT_TARGET_PTX_WORKAROUNDS_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::tile {

/// The same program, without the instructions that `ptxas` is known to get
/// wrong.
std::string avoidAssemblerFaults(StringRef ptx);

} // namespace mlir::tile

#endif // TILEJIT_TARGET_PTX_WORKAROUNDS_H
