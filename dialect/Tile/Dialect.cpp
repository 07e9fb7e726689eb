// The dialect, and the generated code of its operations.

#include "Tile/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;

#include "Tile/Dialect.cpp.inc"
#include "Tile/Interfaces.cpp.inc"

namespace {

struct TileAsmInterface : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    if (!isa<DistributionAttr>(attribute))
      return AliasResult::NoAlias;
    os << "dist";
    return AliasResult::FinalAlias;
  }
};

} // namespace

void TileDialect::initialize() {
  registerAttributes();
  registerTypes();
  addOperations<
#define GET_OP_LIST
#include "Tile/Ops.cpp.inc"
      >();
  addInterfaces<TileAsmInterface>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

namespace mlir::tile {
static void printLength(OpAsmPrinter &printer, Operation *, Attribute length) {
  printLength(printer, length);
}

static void printLengths(OpAsmPrinter &printer, Operation *,
                         ArrayAttr lengths) {
  printLengths(printer, lengths);
}
} // namespace mlir::tile

/// A fill value has its view's element type, so none is written.
static ParseResult
parseFillType(OpAsmParser &,
              const std::optional<OpAsmParser::UnresolvedOperand> &fill,
              Type view, Type &type) {
  if (fill)
    type = getElementType(view);
  return success();
}

static void printFillType(OpAsmPrinter &, Operation *, Value, Type, Type) {}

static ParseResult parseNumber(OpAsmParser &parser, Attribute &value) {
  Builder &builder = parser.getBuilder();
  SMLoc loc = parser.getCurrentLocation();
  bool isNegative = succeeded(parser.parseOptionalMinus());
  double real = 0;
  APInt integer;
  if (succeeded(parser.parseOptionalKeyword("inf"))) {
    real = INFINITY;
  } else if (succeeded(parser.parseOptionalKeyword("nan"))) {
    real = NAN;
  } else if (OptionalParseResult parsed = parser.parseOptionalInteger(integer);
             parsed.has_value()) {
    if (*parsed)
      return failure();
    if (StringRef exponent; succeeded(parser.parseOptionalKeyword(&exponent)))
      return parser.emitError(
          loc, "expected a point before an exponent, as in 1.0e-5");
    integer = integer.sext(std::max(integer.getBitWidth(), 64U) + 1);
    if (isNegative)
      integer.negate();
    if (!integer.isSignedIntN(64))
      return parser.emitError(loc, "expected an integer of at most 64 bits");
    value = builder.getI64IntegerAttr(integer.getSExtValue());
    return success();
  } else if (StringRef name;
             !isNegative && succeeded(parser.parseOptionalKeyword(&name))) {
    value =
        ParameterAttr::get(parser.getContext(), builder.getStringAttr(name));
    return success();
  } else if (parser.parseFloat(real)) {
    return failure();
  }
  value = builder.getF64FloatAttr(isNegative ? -real : real);
  return success();
}

static void printNumber(OpAsmPrinter &printer, Operation *, Attribute value) {
  auto real = dyn_cast<FloatAttr>(value);
  if (!real)
    return printLength(printer, value);
  const APFloat &number = real.getValue();
  if (!number.isFinite()) {
    printer << (number.isNaN() ? "nan" : number.isNegative() ? "-inf" : "inf");
    return;
  }
  // Seventeen digits always read back, and never look like an integer.
  printer.getStream() << llvm::format("%#.17g", number.convertToDouble());
}

#define GET_OP_CLASSES
#include "Tile/Ops.cpp.inc"
