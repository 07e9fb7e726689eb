// Operations that need nothing but their operands' elements.

#ifndef TILEJIT_INTERPRETER_TILES_H
#define TILEJIT_INTERPRETER_TILES_H

#include "Tile/Scalar.h"

namespace mlir::tile {

/// A tile's elements, row-major. A scalar has one.
using Elements = std::vector<Scalar>;

/// Calls `visit(coordinates, rowMajorIndex)` for each element of `shape`.
template <typename Visit>
void forEachElement(const Indices &shape, Visit visit) {
  Indices at(shape.size());
  for (size_t index = 0;; ++index) {
    visit(std::as_const(at), index);
    size_t axis = shape.size();
    while (axis > 0 && ++at[axis - 1] == shape[axis - 1])
      at[--axis] = 0;
    if (axis == 0)
      return;
  }
}

/// The result of `op`, or none if it is not such an operation.
std::optional<Elements> computeTile(Operation *op,
                                    ArrayRef<const Elements *> operands);

} // namespace mlir::tile

#endif // TILEJIT_INTERPRETER_TILES_H
