#include "Transforms/Lanes/Arithmetic.h"

#include "Tile/Scalar.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

template <typename Op>
constexpr StringLiteral kName = Op::getOperationName();

static StringLiteral getRealOpName(Arithmetic kind) {
  using enum Arithmetic;
  static constexpr std::pair<Arithmetic, StringLiteral> kOps[] = {
      {Add, kName<arith::AddFOp>},    {Sub, kName<arith::SubFOp>},
      {Mul, kName<arith::MulFOp>},    {Div, kName<arith::DivFOp>},
      {Min, kName<arith::MinNumFOp>}, {Max, kName<arith::MaxNumFOp>},
      {Neg, kName<arith::NegFOp>},    {Abs, kName<math::AbsFOp>},
      {Fma, kName<math::FmaOp>},      {Floor, kName<math::FloorOp>},
      {Ceil, kName<math::CeilOp>},    {Sqrt, kName<math::SqrtOp>},
      {Rsqrt, kName<math::RsqrtOp>},  {Exp, kName<math::ExpOp>},
      {Exp2, kName<math::Exp2Op>},    {Log, kName<math::LogOp>},
      {Log2, kName<math::Log2Op>},    {Sin, kName<math::SinOp>},
      {Cos, kName<math::CosOp>},      {Tanh, kName<math::TanhOp>},
      {Erf, kName<math::ErfOp>}};
  return llvm::find_if(kOps, [&](auto op) { return op.first == kind; })->second;
}

/// The hardware may trap on a divisor of 0, and of -1 with the least integer.
static Value emitDivision(LaneBuilder &b, Value left, Value right) {
  Value zero = b.constant(left.getType(), 0);
  Value isZero = b.equal(right, 0);
  Value isMinusOne = b.equal(right, -1);
  Value safe = b.select(b.bitOr(isZero, isMinusOne),
                        b.constant(left.getType(), 1), right);
  return b.select(isZero, zero,
                  b.select(isMinusOne, b.sub(zero, left),
                           b.binary<arith::DivSIOp>(left, safe)));
}

static Value emitInteger(LaneBuilder &b, Arithmetic kind, Value left,
                         Value right) {
  auto getShift = [&] {
    return b.bitAnd(right, getBitWidth(left.getType()) - 1);
  };
  auto negate = [&] { return b.sub(b.constant(left.getType(), 0), left); };
  switch (kind) {
  case Arithmetic::Add:
    return b.add(left, right);
  case Arithmetic::Sub:
    return b.sub(left, right);
  case Arithmetic::Mul:
    return b.mul(left, right);
  case Arithmetic::Div:
    return emitDivision(b, left, right);
  case Arithmetic::Rem:
    return b.sub(left, b.mul(emitDivision(b, left, right), right));
  case Arithmetic::Min:
    return b.min(left, right);
  case Arithmetic::Max:
    return b.max(left, right);
  case Arithmetic::And:
    return b.bitAnd(left, right);
  case Arithmetic::Or:
    return b.bitOr(left, right);
  case Arithmetic::Xor:
    return b.bitXor(left, right);
  case Arithmetic::Shl:
    return b.shl(left, getShift());
  case Arithmetic::Shr:
    return b.binary<arith::ShRSIOp>(left, getShift());
  case Arithmetic::Neg:
    return negate();
  case Arithmetic::Abs:
    return b.max(left, negate());
  default:
    llvm_unreachable("the verifier allows no other kind on integers");
  }
}

Value tile::emitArithmetic(LaneBuilder &b, Arithmetic kind,
                           ValueRange operands) {
  Type type = operands.front().getType();
  if (isa<FloatType>(type))
    return b
        .OpBuilder::create(b.getLoc(), b.getStringAttr(getRealOpName(kind)),
                           operands, type)
        ->getResult(0);
  if (kind == Arithmetic::Fma)
    return b.add(b.mul(operands[0], operands[1]), operands[2]);
  return emitInteger(b, kind, operands.front(), operands.back());
}

static Value emitCompare(LaneBuilder &b, Predicate predicate, Value left,
                         Value right) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  constexpr std::array kReal{F::OEQ, F::UNE, F::OLT, F::OLE, F::OGT, F::OGE};
  constexpr std::array kInteger{I::eq, I::ne, I::slt, I::sle, I::sgt, I::sge};
  auto index = static_cast<size_t>(predicate);
  if (isa<FloatType>(left.getType()))
    return arith::CmpFOp::create(b, kReal[index], left, right);
  return b.compare(kInteger[index], left, right);
}

Value tile::emitElementwise(LaneBuilder &b, ElementwiseOpInterface op,
                            ValueRange operands) {
  Type from = getElementType(op->getOperand(0).getType());
  Type to = getElementType(op->getResult(0).getType());
  Arithmetic kind = op.getArithmetic();
  if (kind == Arithmetic::Select)
    return b.select(operands[0], operands[1], operands[2]);
  if (kind == Arithmetic::Convert)
    return emitConvert(b, operands[0], from, to);
  if (kind == Arithmetic::Bitcast)
    return b.bitcast(operands[0], b.getLaneType(to));

  Type compute = getComputeType(from);
  auto wide = llvm::map_to_vector<3>(operands, [&](Value value) {
    return emitConvert(b, value, from, compute);
  });
  if (auto compare = dyn_cast<CompareOp>(op.getOperation()))
    return emitCompare(b, compare.getPredicate(), wide[0], wide[1]);
  Value result = emitArithmetic(b, kind, wide);
  if (op->hasAttr("flush"))
    if (auto power = result.getDefiningOp<arith::ArithFastMathInterface>();
        power && isa<math::ExpOp, math::Exp2Op>(power))
      power->setAttr(power.getFastMathAttrName(),
                     arith::FastMathFlagsAttr::get(b.getContext(),
                                                   arith::FastMathFlags::afn));
  return emitConvert(b, result, compute, to);
}
