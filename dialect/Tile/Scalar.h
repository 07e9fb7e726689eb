// The meaning of elementwise arithmetic, for folders and the interpreter.

#ifndef TILEJIT_DIALECT_TILE_SCALAR_H
#define TILEJIT_DIALECT_TILE_SCALAR_H

#include "Tile/Dialect.h"

namespace mlir::tile {

/// A value of an element type, which says which field holds it. Integers are
/// sign-extended, true is 1, and floats are already rounded to their type.
struct Scalar {
  int64_t integer = 0;
  double real = 0;

  static Scalar get(TypedAttr attribute);
  TypedAttr toAttribute(Type type) const;
  static Scalar load(tilejit::DataType type, const void *data, int64_t index);
  void store(tilejit::DataType type, void *data, int64_t index) const;
};

Scalar convertScalar(Scalar value, Type from, Type to);
/// For the kinds whose operands and result all have `type`.
Scalar evaluate(Arithmetic kind, Type type, ArrayRef<Scalar> operands);
/// One element of any elementwise operation.
Scalar evaluate(ElementwiseOpInterface op, ArrayRef<Scalar> operands);

/// The type in which arithmetic on `type` is done: `f32` for narrower floats.
Type getComputeType(Type type);

} // namespace mlir::tile

#endif // TILEJIT_DIALECT_TILE_SCALAR_H
