#include "Tile/Scalar.h"
#include "Tile/Syntax.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

static bool isGeneric(Type type) {
  return isa<ParameterType>(getElementType(type));
}

LogicalResult ConstantOp::verify() {
  auto number = dyn_cast<TypedAttr>(getValue());
  if (!isa<ParameterAttr>(getValue()) &&
      !(isa<IntegerAttr, FloatAttr>(getValue()) &&
        (number.getType().isF64() || number.getType().isSignlessInteger(64))))
    return emitOpError("expects an i64, an f64 or a parameter");
  Type element = getElementType(getType());
  if (!number || !element.isIntOrIndex())
    return success();
  Scalar written = Scalar::get(number);
  Scalar back = convertScalar(convertScalar(written, number.getType(), element),
                              element, number.getType());
  if (back.integer != written.integer || back.real != written.real)
    return emitOpError() << "expects a value that " << element
                         << " holds, but found " << number;
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) {
  auto number = dyn_cast<TypedAttr>(getValue());
  if (!number || isa<TileType, ParameterType>(getType()))
    return {};
  return convertScalar(Scalar::get(number), number.getType(), getType())
      .toAttribute(getType());
}

LogicalResult ConstantOp::canonicalize(ConstantOp op,
                                       PatternRewriter &rewriter) {
  if (!isa<TileType>(op.getType()))
    return failure();
  Value scalar = ConstantOp::create(
      rewriter, op.getLoc(), getElementType(op.getType()), op.getValue());
  rewriter.replaceOpWithNewOp<SplatOp>(op, op.getType(), scalar);
  return success();
}

static LogicalResult verifyDomain(Operation *op, Arithmetic kind,
                                  Type element) {
  if (isa<ParameterType>(element))
    return success();
  bool isReal = isa<FloatType>(element) && getBitWidth(element) > 8;
  bool isInteger = element.isIntOrIndex() && !element.isInteger(1);
  auto expect = [&](bool isRight, StringRef wanted) -> LogicalResult {
    if (isRight)
      return success();
    return op->emitOpError() << "expects " << wanted << ", but found "
                             << element << "; use tile.convert first";
  };
  using enum Arithmetic;
  if (llvm::is_contained({And, Or, Xor}, kind))
    return expect(element.isIntOrIndex(), "integers or i1");
  if (llvm::is_contained({Rem, Shl, Shr}, kind))
    return expect(isInteger, "integers");
  if (llvm::is_contained({Add, Sub, Mul, Div, Min, Max, Neg, Abs, Compare},
                         kind))
    return expect(isReal || isInteger, "integers or floats of 16 bits or more");
  return expect(isReal || kind == Select, "floats of 16 bits or more");
}

LogicalResult tile::verifyCombiner(Operation *op, Arithmetic kind,
                                   Type element) {
  using enum Arithmetic;
  if (!llvm::is_contained({Add, Mul, Min, Max, And, Or, Xor}, kind))
    return op->emitOpError("expects add, mul, min, max, and, or or xor, but "
                           "found ")
           << stringifyArithmetic(kind);
  return verifyDomain(op, kind, element);
}

LogicalResult tile::verifyAtomic(Operation *op, Arithmetic kind, Type element) {
  if (kind == Arithmetic::Mul)
    return op->emitOpError("cannot multiply");
  if (!isa<ParameterType>(element) && getBitWidth(element) < 32)
    return op->emitOpError("expects i32, i64, f32 or f64, but found ")
           << element;
  return verifyCombiner(op, kind, element);
}

LogicalResult tile::verifyElementwise(ElementwiseOpInterface op) {
  Type from = op->getOperands().back().getType();
  Type to = op->getResult(0).getType();
  Arithmetic kind = op.getArithmetic();
  if (kind != Arithmetic::Convert && kind != Arithmetic::Bitcast)
    return verifyDomain(op, kind, getElementType(from));

  if (withElementType(from, getElementType(to)) != to)
    return op.emitOpError("changes the element type alone, but goes from ")
           << from << " to " << to;
  from = getElementType(from);
  to = getElementType(to);
  if (kind == Arithmetic::Bitcast && !isGeneric(from) && !isGeneric(to) &&
      (!getDataType(from) || !getDataType(to) ||
       getBitWidth(from) != getBitWidth(to)))
    return op.emitOpError("expects types of one width that memory can hold, "
                          "but found ")
           << from << " and " << to;
  return success();
}

OpFoldResult tile::foldElementwise(ElementwiseOpInterface op,
                                   ArrayRef<Attribute> operands) {
  Type type = op->getResult(0).getType();
  if (isa<ConvertOp, BitcastOp>(op.getOperation()) &&
      op->getOperand(0).getType() == type)
    return op->getOperand(0);
  // So that an `int` parameter can switch off what a condition guards.
  if (isa<AndOp>(op.getOperation()))
    for (Attribute operand : operands)
      if (auto bits = dyn_cast_if_present<IntegerAttr>(operand);
          bits && bits.getValue().isZero())
        return bits;
  // A double would not keep the bits of a NaN.
  if (isGeneric(type) || isa<BitcastOp>(op.getOperation()))
    return {};
  SmallVector<Scalar, 3> values;
  for (Attribute operand : operands) {
    if (!isa_and_present<IntegerAttr, FloatAttr>(operand))
      return {};
    values.push_back(Scalar::get(cast<TypedAttr>(operand)));
  }
  return evaluate(op, values).toAttribute(type);
}
