// Math functions from PTX's own instructions and polynomials.
//
// Each function reduces its argument to a short interval, and evaluates there a
// polynomial that is fitted to the host's `long double` function at Chebyshev
// nodes. That is within a bit of the best fit, serves f32 and f64 alike, and
// leaves no table of coefficients to get wrong.

#include "Target/PTX/PTX.h"
#include "Transforms/IndexBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numbers>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using arith::CmpFPredicate;
using Exact = long double;

namespace {

/// A polynomial in a variable that runs from -1 to 1 over [least, most].
class Fit {
public:
  Fit(Exact (*function)(Exact), Exact least, Exact most);

  double scale;
  double shift;
  /// Lowest power first.
  std::vector<double> forSingle;
  std::vector<double> forDouble;
};

class MathBuilder : public IndexBuilder {
public:
  MathBuilder(Operation *op, Type type) : IndexBuilder(op), type(type) {}
  Value expand(Operation *op);

private:
  Value real(Exact value) {
    return arith::ConstantOp::create(
        *this, getFloatAttr(type, static_cast<double>(value)));
  }
  Value plus(Value a, Value b) { return binary<arith::AddFOp>(a, b); }
  Value minus(Value a, Value b) { return binary<arith::SubFOp>(a, b); }
  Value times(Value a, Value b) { return binary<arith::MulFOp>(a, b); }
  Value fma(Value a, Value b, Value c) {
    return math::FmaOp::create(*this, a, b, c);
  }
  Value test(CmpFPredicate predicate, Value a, Exact b) {
    return arith::CmpFOp::create(*this, predicate, a, real(b));
  }
  Value clamp(Value x, Exact limit) {
    Value above = select(test(CmpFPredicate::OLT, x, -limit), real(-limit), x);
    return select(test(CmpFPredicate::OGT, x, limit), real(limit), above);
  }
  Type getBitsType() { return getIntegerType(getBitWidth(type)); }
  Value instruction(StringRef name, ValueRange inputs);
  Value divide(Value a, Value b) {
    return instruction(type.isF32() ? "div.full" : "div.rn", {a, b});
  }
  Value evaluate(const Fit &fit, Value x);
  /// `x - count * period`, with the period in two parts.
  Value reduce(Value x, Value count, Exact period, double periodTail);

  Value exp2(Value x, bool isNatural, bool mayFlush = false);
  Value log2(Value x, bool isNatural);
  Value sin(Value x, int64_t quarterTurns);
  Value tanh(Value x);
  Value erf(Value x);

  Type type;
};

} // namespace

Fit::Fit(Exact (*function)(Exact), Exact least, Exact most)
    : scale(static_cast<double>(2 / (most - least))),
      shift(static_cast<double>((least + most) / (least - most))) {
  constexpr int kNodes = 40;
  constexpr Exact kPi = std::numbers::pi_v<Exact>;
  std::array<Exact, kNodes> weights{};
  for (int node = 0; node < kNodes; ++node) {
    Exact angle = kPi * (node + Exact{0.5}) / kNodes;
    Exact value = function((std::cos(angle) - shift) / scale);
    for (int order = 0; order < kNodes; ++order)
      weights[order] +=
          value * std::cos(order * angle) * (order == 0 ? 1 : 2) / kNodes;
  }
  // Sums Chebyshev polynomials until the next is below the type's precision.
  auto truncate = [&](int bits) {
    std::array<Exact, kNodes + 1> sum{};
    std::array<Exact, kNodes + 1> before{0, 1};
    std::array<Exact, kNodes + 1> current{1};
    int order = 0;
    for (; order < kNodes &&
           std::abs(weights[order]) > std::ldexp(weights[0], -bits);
         ++order) {
      for (int power = 0; power <= order + 1; ++power) {
        sum[power] += weights[order] * current[power];
        before[power] =
            (power > 0 ? 2 * current[power - 1] : 0) - before[power];
      }
      std::swap(before, current);
    }
    return std::vector<double>(sum.begin(), sum.begin() + order);
  };
  forSingle = truncate(24);
  forDouble = truncate(53);
}

Value MathBuilder::instruction(StringRef name, ValueRange inputs) {
  std::string text = (name + (type.isF32() ? ".f32" : ".f64") +
                      (inputs.size() == 1 ? " $0, $1;" : " $0, $1, $2;"))
                         .str();
  return InstructionOp::create(*this, type, text, inputs, /*in_place=*/false,
                               /*pure=*/true)
      .getResult(0);
}

Value MathBuilder::evaluate(const Fit &fit, Value x) {
  Value variable = fma(x, real(fit.scale), real(fit.shift));
  Value sum;
  for (double factor :
       llvm::reverse(type.isF32() ? fit.forSingle : fit.forDouble))
    sum = sum ? fma(sum, variable, real(factor)) : real(factor);
  return sum;
}

Value MathBuilder::reduce(Value x, Value count, Exact period,
                          double periodTail) {
  return fma(count, real(-periodTail), fma(count, real(-period), x));
}

Value MathBuilder::exp2(Value x, bool isNatural, bool mayFlush) {
  using std::numbers::ln2;
  if (type.isF32() && mayFlush)
    return instruction("ex2.approx.ftz",
                       isNatural ? times(x, real(std::numbers::log2e)) : x);
  if (type.isF32()) {
    // Squaring reaches the subnormals, in fewer steps than the instruction's
    // own scaling takes.
    Value root =
        instruction("ex2.approx.ftz",
                    times(x, real(isNatural ? std::numbers::log2e / 2 : 0.5)));
    return times(root, root);
  }
  static const Fit fit([](Exact r) { return std::exp(r); }, -0.35, 0.35);
  constexpr double kLn2Tail = 2.3190468138462996e-17; // ln 2 less its double.
  x = clamp(x, 1200);
  Value whole = instruction(
      "cvt.rni.f64", isNatural ? times(x, real(std::numbers::log2e)) : x);
  Value result = evaluate(fit, isNatural ? reduce(x, whole, ln2, kLn2Tail)
                                         : times(minus(x, whole), real(ln2)));
  // In two halves, so that each power of two is a normal number.
  Value power = arith::FPToSIOp::create(
      *this, getI64Type(), binary<arith::MaxNumFOp>(whole, real(-2000)));
  Value half = binary<arith::ShRSIOp>(power, 1);
  for (Value part : {half, sub(power, half)})
    result = times(result, arith::BitcastOp::create(*this, type,
                                                    shl(add(part, 1023), 52)));
  return result;
}

/// With x = 2^e m and s = (m - 1) / (m + 1), ln m = 2 atanh s.
Value MathBuilder::log2(Value x, bool isNatural) {
  static const Fit fit(
      [](Exact square) {
        return 2 * std::atanh(std::sqrt(square)) / std::sqrt(square);
      },
      0, 0.03125);
  int fractionBits = type.isF32() ? 23 : 52;
  constexpr int kBoost = 64; // Makes any subnormal normal.
  auto getBits = [&](Value value) -> Value {
    return createOrFold<arith::BitcastOp>(getBitsType(), value);
  };
  Value isTiny = test(CmpFPredicate::OLT, x, std::ldexp(1, -kBoost));
  Value bits =
      getBits(select(isTiny, times(x, real(std::ldexp(1, kBoost))), x));
  Value power = binary<arith::ShRSIOp>(sub(bits, getBits(real(std::sqrt(0.5)))),
                                       fractionBits);
  Value m = arith::BitcastOp::create(*this, type,
                                     sub(bits, shl(power, fractionBits)));
  Value e = minus(arith::SIToFPOp::create(*this, type, power),
                  select(isTiny, real(kBoost), real(0)));
  Value s = divide(minus(m, real(1)), plus(m, real(1)));
  Value ln = times(s, evaluate(fit, times(s, s)));
  Value result = isNatural ? fma(e, real(std::numbers::ln2), ln)
                           : fma(ln, real(std::numbers::log2e), e);
  result = select(test(CmpFPredicate::OEQ, x, INFINITY), x, result);
  result = select(test(CmpFPredicate::OEQ, x, 0), real(-INFINITY), result);
  return select(test(CmpFPredicate::ULT, x, 0), real(NAN), result);
}

/// The sine of `x` plus some quarter turns. The turns are counted in f64.
Value MathBuilder::sin(Value x, int64_t quarterTurns) {
  static const Fit sine(
      [](Exact square) {
        return std::sin(std::sqrt(square)) / std::sqrt(square);
      },
      0, 0.625);
  static const Fit cosine(
      [](Exact square) { return std::cos(std::sqrt(square)); }, 0, 0.625);
  constexpr double kQuarterTail =
      6.123233995736766e-17; // pi/2 less its double.
  Type narrow = std::exchange(type, getF64Type());
  Value wide = narrow.isF32() ? arith::ExtFOp::create(*this, type, x) : x;
  Value turns =
      instruction("cvt.rni.f64", times(wide, real(2 * std::numbers::inv_pi)));
  Value r =
      clamp(reduce(wide, turns, std::numbers::pi / 2, kQuarterTail), 0.79);
  Value quadrant =
      add(InstructionOp::create(*this, getI64Type(), "cvt.rzi.s64.f64 $0, $1;",
                                turns, /*in_place=*/false, /*pure=*/true)
              .getResult(0),
          quarterTurns);
  type = narrow;
  r = type.isF32() ? arith::TruncFOp::create(*this, type, r) : r;
  Value square = times(r, r);
  Value result =
      select(equal(bitAnd(quadrant, 1), 0), times(r, evaluate(sine, square)),
             evaluate(cosine, square));
  return select(equal(bitAnd(quadrant, 2), 0), result,
                arith::NegFOp::create(*this, result));
}

Value MathBuilder::tanh(Value x) {
  static const Fit fit(
      [](Exact square) {
        return std::tanh(std::sqrt(square)) / std::sqrt(square);
      },
      0, 0.5);
  Value square = times(x, x);
  Value grown =
      exp2(times(math::AbsFOp::create(*this, x), real(2)), /*isNatural=*/true);
  Value far = minus(real(1), divide(real(2), plus(grown, real(1))));
  return select(test(CmpFPredicate::OLT, square, 0.5),
                times(x, evaluate(fit, square)),
                math::CopySignOp::create(*this, far, x));
}

/// Far from 0, erfc x is exp(-x^2) times a smooth function of 1/x.
Value MathBuilder::erf(Value x) {
  static const Fit near(
      [](Exact square) {
        return std::erf(std::sqrt(square)) / std::sqrt(square);
      },
      0, 1);
  static const Fit tail(
      [](Exact inverse) {
        return std::erfc(1 / inverse) * std::exp(1 / inverse / inverse);
      },
      0.125, 1);
  Value square = times(x, x);
  Value rest =
      times(exp2(arith::NegFOp::create(*this, square), /*isNatural=*/true),
            evaluate(tail, divide(real(1), math::AbsFOp::create(*this, x))));
  return select(test(CmpFPredicate::OLT, square, 1),
                times(x, evaluate(near, square)),
                math::CopySignOp::create(*this, minus(real(1), rest), x));
}

Value MathBuilder::expand(Operation *op) {
  Value x = op->getOperand(0);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::DivFOp) { return divide(x, op->getOperand(1)); })
      .Case([&](math::SqrtOp) {
        return instruction(type.isF32() ? "sqrt.approx" : "sqrt.rn", x);
      })
      .Case([&](math::RsqrtOp) {
        return type.isF32() ? instruction("rsqrt.approx", x)
                            : divide(real(1), instruction("sqrt.rn", x));
      })
      .Case<math::ExpOp, math::Exp2Op>([&](auto power) {
        return exp2(x, isa<math::ExpOp>(op),
                    power.getFastmath() == arith::FastMathFlags::afn);
      })
      .Case<math::LogOp, math::Log2Op>(
          [&](auto) { return log2(x, isa<math::LogOp>(op)); })
      .Case([&](math::SinOp) { return sin(x, 0); })
      .Case([&](math::CosOp) { return sin(x, 1); })
      .Case([&](math::TanhOp) { return tanh(x); })
      .Case([&](math::ErfOp) { return erf(x); })
      .Default(Value());
}

namespace {

struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
          !isa<Float32Type, Float64Type>(op->getResult(0).getType()))
        return;
      if (Value result =
              MathBuilder(op, op->getResult(0).getType()).expand(op)) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    });
  }
};

} // namespace
