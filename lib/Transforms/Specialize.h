#ifndef TILEJIT_TRANSFORMS_SPECIALIZE_H
#define TILEJIT_TRANSFORMS_SPECIALIZE_H

#include "Plan/KernelSummary.h"
#include "Tile/Dialect.h"

namespace mlir::tile {

/// The parameter that chooses among a file's kernels.
inline constexpr StringLiteral kKernelParameter = "kernel";

/// After inlining. Far above any real kernel, and low enough to refuse quickly.
inline constexpr int64_t kMaxOperations = 20000;
inline constexpr int kMaxNesting = 64;

/// Replaces each call in `kernel` by its function's body.
LogicalResult inlineCalls(KernelOp kernel);

/// Inlines, binds the parameters that `bindings` or defaults decide, and moves
/// all work into the loop over work tiles. Erases the module's functions.
LogicalResult specialize(ModuleOp module, const tilejit::Bindings &bindings);

/// Binds `lengths`, and verifies the kernel that results.
LogicalResult bindLengths(KernelOp kernel, const tilejit::Lengths &lengths);

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_SPECIALIZE_H
