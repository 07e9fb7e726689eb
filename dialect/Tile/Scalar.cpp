#include "Tile/Scalar.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;
using tilejit::DataType;

Type tile::getComputeType(Type type) {
  return isa<FloatType>(type) && getBitWidth(type) < 32
             ? Float32Type::get(type.getContext())
             : type;
}

Scalar Scalar::get(TypedAttr attribute) {
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return {.real = real.getValueAsDouble()};
  APInt value = cast<IntegerAttr>(attribute).getValue();
  return {value.getBitWidth() == 1 ? value.getBoolValue()
                                   : value.getSExtValue()};
}

TypedAttr Scalar::toAttribute(Type type) const {
  if (isa<FloatType>(type))
    return FloatAttr::get(type, real);
  return IntegerAttr::get(type, integer);
}

Scalar Scalar::load(DataType type, const void *data, int64_t index) {
  if (isFloat(type))
    return {.real = loadElement(type, data, index)};
  int64_t width = tilejit::getByteWidth(type);
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const char *>(data) + index * width, width);
  return {llvm::SignExtend64(bits, 8 * width)};
}

void Scalar::store(DataType type, void *data, int64_t index) const {
  if (isFloat(type))
    return storeElement(type, data, index, real);
  int64_t width = tilejit::getByteWidth(type);
  std::memcpy(static_cast<char *>(data) + index * width, &integer, width);
}

static DataType getStorage(Type type) {
  return getDataType(type).value_or(DataType::I64);
}

static Scalar makeReal(double value, Type type) {
  if (type.isF64())
    return {.real = value};
  Scalar single{.real = static_cast<float>(value)};
  if (type.isF32())
    return single;
  uint64_t bits = 0;
  single.store(getStorage(type), &bits, 0);
  return Scalar::load(getStorage(type), &bits, 0);
}

static Scalar makeInteger(uint64_t value, Type type) {
  unsigned width = getBitWidth(type);
  return {width == 1 ? static_cast<int64_t>(value & 1)
                     : llvm::SignExtend64(value, width)};
}

Scalar tile::convertScalar(Scalar value, Type from, Type to) {
  bool isReal = isa<FloatType>(from);
  if (from == to)
    return value;
  if (to.isInteger(1))
    return {isReal ? value.real != 0 : value.integer != 0};
  if (isa<FloatType>(to)) {
    if (!isReal)
      value.real = to.isF64() ? static_cast<double>(value.integer)
                              : static_cast<float>(value.integer);
    return makeReal(value.real, to);
  }
  if (!isReal)
    return makeInteger(value.integer, to);
  uint64_t bits = 0;
  storeElement(getStorage(to), &bits, 0, value.real);
  return makeInteger(bits, to);
}

static double evaluateReal(Arithmetic kind, double a, double b, double c,
                           bool isDouble) {
  switch (kind) {
  case Arithmetic::Add:
    return a + b;
  case Arithmetic::Sub:
    return a - b;
  case Arithmetic::Mul:
    return a * b;
  case Arithmetic::Div:
    return a / b;
  case Arithmetic::Min:
    return std::fmin(a, b);
  case Arithmetic::Max:
    return std::fmax(a, b);
  case Arithmetic::Neg:
    return -a;
  case Arithmetic::Abs:
    return std::abs(a);
  case Arithmetic::Fma:
    return isDouble ? std::fma(a, b, c)
                    : std::fmaf(static_cast<float>(a), static_cast<float>(b),
                                static_cast<float>(c));
  case Arithmetic::Floor:
    return std::floor(a);
  case Arithmetic::Ceil:
    return std::ceil(a);
  case Arithmetic::Sqrt:
    return std::sqrt(a);
  case Arithmetic::Rsqrt:
    return 1 / std::sqrt(a);
  case Arithmetic::Exp:
    return std::exp(a);
  case Arithmetic::Exp2:
    return std::exp2(a);
  case Arithmetic::Log:
    return std::log(a);
  case Arithmetic::Log2:
    return std::log2(a);
  case Arithmetic::Sin:
    return std::sin(a);
  case Arithmetic::Cos:
    return std::cos(a);
  case Arithmetic::Tanh:
    return std::tanh(a);
  case Arithmetic::Erf:
    return std::erf(a);
  default:
    llvm_unreachable("the verifier allows no other kind on floats");
  }
}

/// Unsigned where overflow must wrap.
static uint64_t evaluateInteger(Arithmetic kind, int64_t a, int64_t b,
                                unsigned width) {
  auto left = static_cast<uint64_t>(a);
  auto right = static_cast<uint64_t>(b);
  switch (kind) {
  case Arithmetic::Add:
    return left + right;
  case Arithmetic::Sub:
    return left - right;
  case Arithmetic::Mul:
    return left * right;
  case Arithmetic::Div:
    return b == 0 ? 0 : b == -1 ? -left : a / b;
  case Arithmetic::Rem:
    return b == 0 ? a : b == -1 ? 0 : a % b;
  case Arithmetic::Min:
    return std::min(a, b);
  case Arithmetic::Max:
    return std::max(a, b);
  case Arithmetic::And:
    return left & right;
  case Arithmetic::Or:
    return left | right;
  case Arithmetic::Xor:
    return left ^ right;
  case Arithmetic::Shl:
    return left << (right % width);
  case Arithmetic::Shr:
    return a >> (right % width);
  case Arithmetic::Neg:
    return -left;
  case Arithmetic::Abs:
    return a < 0 ? -left : left;
  default:
    llvm_unreachable("the verifier allows no other kind on integers");
  }
}

Scalar tile::evaluate(Arithmetic kind, Type type, ArrayRef<Scalar> operands) {
  Scalar a = operands.front();
  Scalar b = operands.size() > 1 ? operands[1] : a;
  if (isa<FloatType>(type))
    return makeReal(
        evaluateReal(kind, a.real, b.real, operands.back().real, type.isF64()),
        type);
  return makeInteger(
      evaluateInteger(kind, a.integer, b.integer, getBitWidth(type)), type);
}

static bool holds(Predicate predicate, std::partial_ordering order) {
  switch (predicate) {
  case Predicate::Eq:
    return order == 0;
  case Predicate::Ne:
    return order != 0;
  case Predicate::Lt:
    return order < 0;
  case Predicate::Le:
    return order <= 0;
  case Predicate::Gt:
    return order > 0;
  case Predicate::Ge:
    return order >= 0;
  }
  llvm_unreachable("unknown predicate");
}

Scalar tile::evaluate(ElementwiseOpInterface op, ArrayRef<Scalar> operands) {
  Type from = getElementType(op->getOperand(0).getType());
  Type to = getElementType(op->getResult(0).getType());
  switch (Arithmetic kind = op.getArithmetic()) {
  case Arithmetic::Compare:
    return {holds(cast<CompareOp>(op.getOperation()).getPredicate(),
                  isa<FloatType>(from)
                      ? operands[0].real <=> operands[1].real
                      : operands[0].integer <=> operands[1].integer)};
  case Arithmetic::Select:
    return operands[operands[0].integer != 0 ? 1 : 2];
  case Arithmetic::Convert:
    return convertScalar(operands[0], from, to);
  case Arithmetic::Bitcast: {
    uint64_t bits = 0;
    operands[0].store(getStorage(from), &bits, 0);
    return Scalar::load(getStorage(to), &bits, 0);
  }
  default:
    return evaluate(kind, to, operands);
  }
}
