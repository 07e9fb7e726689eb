// Intel's OpenCL CPU compiler (2026.2) takes the result of a float negation to
// be the same in every subgroup, so across a barrier they all get one
// subgroup's value. Its optimiser makes negations of the other sign flips too,
// but leaves a fused multiply-add alone.

#include "Target/SPIRV/LaneOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

static bool isExactly(Value value, double number) {
  FloatAttr constant;
  return matchPattern(value, m_Constant(&constant)) &&
         constant.getValue().isExactlyValue(number);
}

/// The value whose sign `op` flips, or null if it does something else.
static Value getNegated(Operation *op) {
  if (isa<arith::NegFOp>(op) || (isa<arith::MulFOp, arith::DivFOp>(op) &&
                                 isExactly(op->getOperand(1), -1)))
    return op->getOperand(0);
  if ((isa<arith::MulFOp>(op) && isExactly(op->getOperand(0), -1)) ||
      (isa<arith::SubFOp>(op) && isExactly(op->getOperand(0), -0.0)))
    return op->getOperand(1);
  return {};
}

void tile::avoidNegations(func::FuncOp function) {
  function.walk([](Operation *op) {
    Value negated = getNegated(op);
    if (!negated)
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    auto constant = [&](double number) -> Value {
      return arith::ConstantOp::create(
          b, b.getFloatAttr(negated.getType(), number));
    };
    Value minusOne = constant(-1);
    op->replaceAllUsesWith(
        math::FmaOp::create(b, negated, minusOne, constant(-0.0)));
    op->erase();
  });
}
