// The meaning of the tile level, as plainly as it can be written.

#ifndef TILEJIT_INTERPRETER_INTERPRETER_H
#define TILEJIT_INTERPRETER_INTERPRETER_H

#include "Tile/Scalar.h"

namespace mlir::tile {

/// What a kernel runs on. Views lie in host memory.
struct Invocation {
  /// Both by argument; only the one of its kind is read.
  ArrayRef<tilejit::View> views;
  SmallVector<Scalar> scalars;
  DenseMap<StringAttr, int64_t> sizes;
};

/// Runs a kernel with no open lengths, one work tile after another. Sums of
/// floats in a reduction or a product are made in f64 and rounded once. An
/// unchecked access outside its view is an error.
LogicalResult interpret(KernelOp kernel, const Invocation &invocation);

} // namespace mlir::tile

#endif // TILEJIT_INTERPRETER_INTERPRETER_H
