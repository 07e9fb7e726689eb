#ifndef TILEJIT_TRANSFORMS_INDEXBUILDER_H
#define TILEJIT_TRANSFORMS_INDEXBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile {

/// Builds integer arithmetic, folded as it goes. An operand given as a number
/// takes the other's type.
class IndexBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  explicit IndexBuilder(Operation *before)
      : ImplicitLocOpBuilder(before->getLoc(), before) {}

  Value constant(Type type, int64_t value) {
    return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
  }
  Value index(int64_t value) { return constant(getIndexType(), value); }
  Value i32(int64_t value) { return constant(getI32Type(), value); }

  template <typename Op>
  Value binary(Value a, Value b) {
    return createOrFold<Op>(a, b);
  }
  template <typename Op>
  Value binary(Value a, int64_t b) {
    return binary<Op>(a, constant(a.getType(), b));
  }
  Value add(Value a, auto b) { return binary<arith::AddIOp>(a, b); }
  Value sub(Value a, auto b) { return binary<arith::SubIOp>(a, b); }
  Value mul(Value a, auto b) { return binary<arith::MulIOp>(a, b); }
  Value min(Value a, auto b) { return binary<arith::MinSIOp>(a, b); }
  Value max(Value a, auto b) { return binary<arith::MaxSIOp>(a, b); }
  Value bitAnd(Value a, auto b) { return binary<arith::AndIOp>(a, b); }
  Value bitOr(Value a, auto b) { return binary<arith::OrIOp>(a, b); }
  Value bitXor(Value a, auto b) { return binary<arith::XOrIOp>(a, b); }
  Value shl(Value a, auto b) { return binary<arith::ShLIOp>(a, b); }
  // These are unsigned.
  Value shr(Value a, auto b) { return binary<arith::ShRUIOp>(a, b); }
  Value div(Value a, auto b) { return binary<arith::DivUIOp>(a, b); }
  Value rem(Value a, auto b) { return binary<arith::RemUIOp>(a, b); }
  Value ceilDiv(Value a, Value b) { return div(add(a, sub(b, 1)), b); }

  Value compare(arith::CmpIPredicate predicate, Value a, Value b) {
    return createOrFold<arith::CmpIOp>(predicate, a, b);
  }
  Value compare(arith::CmpIPredicate predicate, Value a, int64_t b) {
    return compare(predicate, a, constant(a.getType(), b));
  }
  Value equal(Value a, auto b) {
    return compare(arith::CmpIPredicate::eq, a, b);
  }
  Value less(Value a, auto b) {
    return compare(arith::CmpIPredicate::slt, a, b);
  }
  Value greater(Value a, auto b) {
    return compare(arith::CmpIPredicate::sgt, a, b);
  }
  /// A null mask is true.
  Value both(Value a, Value b) { return a && b ? bitAnd(a, b) : a ? a : b; }
  Value select(Value condition, Value a, Value b) {
    return createOrFold<arith::SelectOp>(condition, a, b);
  }

  /// Between integer types and `index`. Extends the sign, but that of `i1`.
  Value resize(Value value, Type type) {
    Type from = value.getType();
    if (from == type)
      return value;
    if (from.isInteger(1))
      return select(value, constant(type, 1), constant(type, 0));
    if (from.isIndex() || type.isIndex())
      return createOrFold<arith::IndexCastOp>(type, value);
    if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
      return createOrFold<arith::ExtSIOp>(type, value);
    return createOrFold<arith::TruncIOp>(type, value);
  }
  /// An index as an i32, held within `limit` of 0.
  Value clampToI32(Value value, int64_t limit) {
    return resize(max(min(value, limit), -limit), getI32Type());
  }
};

} // namespace mlir::tile

#endif // TILEJIT_TRANSFORMS_INDEXBUILDER_H
