// Conversions between element types, by bit operations where the target has no
// instruction.

#include "Tile/Scalar.h"
#include "Transforms/Lanes/Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using arith::CmpFPredicate;

constexpr int kSingleFractionBits = 23;
constexpr int kSingleBias = 127;

static Value isNaN(LaneBuilder &b, Value value) {
  return arith::CmpFOp::create(b, CmpFPredicate::UNE, value, value);
}

static Value widen(LaneBuilder &b, Value value, Type from) {
  Type f32 = b.getF32Type();
  if (getComputeType(from) == from)
    return value;
  if (value.getType() == from)
    return b.createOrFold<arith::ExtFOp>(f32, value);
  if (from.isBF16())
    return b.bitcast(b.shl(b.resize(value, b.getI32Type()), 16), f32);

  // Both fp8 types fit in f16 by a shift, subnormals too.
  Value bits = b.resize(value, b.getI16Type());
  auto fromHalf = [&](Value half) {
    return widen(b, b.bitcast(half, b.getF16Type()), b.getF16Type());
  };
  if (isa<Float8E5M2Type>(from))
    return fromHalf(b.shl(bits, 8));
  // The sign was extended, so it also lands in the exponent's first bit.
  Value scaled = arith::MulFOp::create(
      b, fromHalf(b.bitAnd(b.shl(bits, 7), ~0x4000)), b.real(f32, 256));
  return b.select(b.equal(b.bitAnd(bits, 0x7f), 0x7f), b.real(f32, NAN),
                  scaled);
}

/// Drops the last `count` bits, rounding to the nearest even.
static Value roundOff(LaneBuilder &b, Value bits, int count) {
  Value isOdd = b.bitAnd(b.shr(bits, count), 1);
  return b.shr(b.add(b.add(bits, (1 << (count - 1)) - 1), isOdd), count);
}

static Value narrowToByte(LaneBuilder &b, Value value, FloatType to) {
  const llvm::fltSemantics &format = to.getFloatSemantics();
  int fractionBits = static_cast<int>(to.getFPMantissaWidth()) - 1;
  int leastExponent = APFloat::semanticsMinExponent(format);
  Type f32 = b.getF32Type();
  Type i32 = b.getI32Type();
  Value magnitude = arith::MinNumFOp::create(
      b, math::AbsFOp::create(b, value),
      b.real(f32, APFloat::getLargest(format).convertToDouble()));

  Value normal = b.sub(roundOff(b, b.bitcast(magnitude, i32),
                                kSingleFractionBits - fractionBits),
                       (kSingleBias - 1 + leastExponent) << fractionBits);
  // Adding a number whose last place is the least subnormal rounds to those.
  Value shifter = b.real(
      f32, std::ldexp(1, leastExponent - fractionBits + kSingleFractionBits));
  Value subnormal =
      b.sub(b.bitcast(arith::AddFOp::create(b, magnitude, shifter), i32),
            b.bitcast(shifter, i32));
  Value isSubnormal =
      arith::CmpFOp::create(b, CmpFPredicate::OLT, magnitude,
                            b.real(f32, std::ldexp(1, leastExponent)));
  Value bits = b.bitOr(b.select(isSubnormal, subnormal, normal),
                       b.bitAnd(b.shr(b.bitcast(value, i32), 24), 0x80));
  return b.resize(b.select(isNaN(b, value), b.i32(0x7f), bits), b.getI8Type());
}

static Value narrow(LaneBuilder &b, Value value, Type to) {
  if (value.getType() == to)
    return value;
  if (b.getLaneType(to) == to)
    return arith::TruncFOp::create(b, to, value);
  if (!to.isBF16())
    return narrowToByte(b, value, cast<FloatType>(to));
  Value bits = roundOff(b, b.bitcast(value, b.getI32Type()), 16);
  return b.resize(b.select(isNaN(b, value), b.i32(0x7fff), bits),
                  b.getI16Type());
}

static Value saturate(LaneBuilder &b, Value value, Type to) {
  unsigned width = getBitWidth(to);
  Type bitsType = b.getIntegerType(std::max(width, 32U));
  double bound = std::ldexp(1, static_cast<int>(width) - 1);
  Value isAbove = arith::CmpFOp::create(b, CmpFPredicate::OGE, value,
                                        b.real(value.getType(), bound));
  Value held =
      arith::MaxNumFOp::create(b, value, b.real(value.getType(), -bound));
  // Keeps the conversion itself within range.
  held = b.select(b.bitOr(isAbove, isNaN(b, value)), b.real(value.getType(), 0),
                  held);
  return b.resize(b.select(isAbove, b.constant(bitsType, llvm::maxIntN(width)),
                           arith::FPToSIOp::create(b, bitsType, held)),
                  to);
}

Value tile::emitConvert(LaneBuilder &b, Value value, Type from, Type to) {
  if (from == to)
    return value;
  bool isReal = isa<FloatType>(from);
  if (isReal)
    value = widen(b, value, from);
  if (to.isInteger(1))
    return isReal ? arith::CmpFOp::create(b, CmpFPredicate::UNE, value,
                                          b.real(value.getType(), 0))
                  : b.compare(arith::CmpIPredicate::ne, value, 0);
  if (!isa<FloatType>(to))
    return isReal ? saturate(b, value, to) : b.resize(value, to);

  Type compute = getComputeType(to);
  if (!isReal)
    value = b.createOrFold<arith::SIToFPOp>(
        compute,
        b.resize(value, b.getIntegerType(std::max(getBitWidth(from), 32U))));
  else if (value.getType() != compute)
    value = compute.isF64() ? Value(arith::ExtFOp::create(b, compute, value))
                            : arith::TruncFOp::create(b, compute, value);
  return narrow(b, value, to);
}
