#include "Transforms/IndexFacts.h"

#include "Plan/Plan.h"
#include "Transforms/KernelQueries.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Origins are short expressions; the limit bounds the work on long ones.
constexpr int kMaxDepth = 10;
/// No access or alignment needs a larger divisor.
constexpr int64_t kMaxDivisor = 1024;

/// The extent of the work axis whose origin `index` is, and a divisor of its
/// step.
static std::optional<std::pair<Attribute, int64_t>> getWorkAxis(Value index) {
  auto argument = dyn_cast<BlockArgument>(index);
  auto loop = argument
                  ? dyn_cast<ForTilesOp>(argument.getOwner()->getParentOp())
                  : nullptr;
  if (!loop)
    return std::nullopt;
  unsigned axis = argument.getArgNumber();
  PlanAttr plan = getPlan(loop);
  return {{loop.getExtents()[axis], axis == 0 && plan && plan.getLeastRows() > 0
                                        ? tilejit::kRowGrain
                                        : getLengths(loop.getSteps())[axis]}};
}

/// A view's line divides its contiguous axis. Launches do not check an empty
/// view, so it counts only if the work is then empty too.
static int64_t getSizeDivisor(SizeOp size) {
  auto kernel = size->getParentOfType<KernelOp>();
  ArrayAttr work = getWorkLoop(kernel).getExtents();
  int64_t divisor = 1;
  for (Type type : kernel.getBody().getArgumentTypes())
    if (auto view = dyn_cast<ViewType>(type);
        view && view.getLineSize() > divisor &&
        view.getDims()[view.getContiguousAxis()] == size.getLength() &&
        llvm::all_of(view.getDims(), [&](Attribute length) {
          return llvm::is_contained(work, length);
        }))
      divisor = view.getLineSize();
  return divisor;
}

static int64_t getDivisor(Value index, int depth) {
  if (std::optional<int64_t> value = getConstantIntValue(index))
    return std::gcd(*value % kMaxDivisor, kMaxDivisor);
  if (auto axis = getWorkAxis(index))
    return std::gcd(axis->second, kMaxDivisor);
  if (auto size = index.getDefiningOp<SizeOp>())
    return getSizeDivisor(size);
  Operation *op = index.getDefiningOp();
  if (depth == kMaxDepth ||
      !isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       arith::MinSIOp, arith::MaxSIOp>(op))
    return 1;
  int64_t left = getDivisor(op->getOperand(0), depth + 1);
  int64_t right = getDivisor(op->getOperand(1), depth + 1);
  return isa<arith::MulIOp>(op) ? std::min(left * right, kMaxDivisor)
                                : std::min(left, right);
}

static ConstantIntRanges makeRange(int64_t least, int64_t most) {
  return ConstantIntRanges::fromSigned(
      APInt(64, least, /*isSigned=*/true),
      APInt(64, std::max(least, most), /*isSigned=*/true));
}

/// The most that a run-time size can be, in the kernel that holds `index`.
static int64_t getLimit(Attribute size, Value index) {
  auto kernel = index.getParentRegion()->getParentOfType<KernelOp>();
  for (Type type : kernel.getBody().getArgumentTypes())
    if (auto view = dyn_cast<ViewType>(type);
        view && view.getSuitsBlocks() &&
        llvm::is_contained(view.getDims().getValue().take_back(2), size))
      return tilejit::kBlockExtentLimit;
  return tilejit::kMaxExtent;
}

static ConstantIntRanges getRange(Value index, int depth) {
  ConstantIntRanges range = ConstantIntRanges::maxRange(64);
  if (std::optional<int64_t> value = getConstantIntValue(index))
    return makeRange(*value, *value);
  if (auto axis = getWorkAxis(index)) {
    auto [extent, step] = *axis;
    auto fixed = dyn_cast<IntegerAttr>(extent);
    return makeRange(0, fixed ? (fixed.getInt() - 1) / step * step
                              : getLimit(extent, index));
  }
  if (auto size = index.getDefiningOp<SizeOp>())
    return makeRange(0, getLimit(size.getLength(), index));
  if (depth == kMaxDepth)
    return range;
  if (scf::ForOp loop = scf::getForInductionVarOwner(index)) {
    int64_t end =
        getRange(loop.getUpperBound(), depth + 1).smax().getSExtValue();
    return makeRange(
        getRange(loop.getLowerBound(), depth + 1).smin().getSExtValue(),
        std::max<int64_t>(end, 0) - 1);
  }
  Operation *op = index.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       arith::DivUIOp, arith::MinSIOp, arith::MaxSIOp>(op))
    return range;
  cast<InferIntRangeInterface>(op).inferResultRanges(
      {getRange(op->getOperand(0), depth + 1),
       getRange(op->getOperand(1), depth + 1)},
      [&](Value, const ConstantIntRanges &result) { range = result; });
  return range;
}

int64_t tile::getKnownDivisor(Value index) { return getDivisor(index, 0); }

bool tile::isKnownNonNegative(Value index) {
  return getRange(index, 0).smin().isNonNegative();
}

bool tile::isKnownWithin(Value index, int64_t limit) {
  ConstantIntRanges range = getRange(index, 0);
  return range.smin().sge(-limit) && range.smax().sle(limit);
}

bool tile::isKnownToEndWithin(Value index, int64_t length, Attribute extent) {
  if (auto axis = getWorkAxis(index);
      axis && length == 1 && axis->first == extent)
    return true;
  auto fixed = dyn_cast<IntegerAttr>(extent);
  return fixed && getRange(index, 0).smax().sle(fixed.getInt() - length);
}

int64_t tile::getLineSize(ViewType view, ValueRange origin) {
  int64_t line = view.getOperandClass().lineSize;
  return line == 1
             ? 1
             : std::min(line,
                        getKnownDivisor(origin[view.getContiguousAxis()]));
}

/// The source's axis that becomes `axis`, which is not the new one.
static int getSourceAxis(BroadcastOp broadcast, int axis) {
  return axis - (std::cmp_greater(axis, broadcast.getAxis()) ? 1 : 0);
}

static bool isConstantAlong(Value value, int axis, int depth) {
  Operation *op = value.getDefiningOp();
  if (!isa<TileType>(value.getType()) || isa_and_present<SplatOp>(op))
    return true;
  if (!op || depth == kMaxDepth)
    return false;
  if (auto iota = dyn_cast<IotaOp>(op))
    return std::cmp_not_equal(iota.getAxis(), axis);
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return std::cmp_equal(broadcast.getAxis(), axis) ||
           isConstantAlong(broadcast.getSource(),
                           getSourceAxis(broadcast, axis), depth + 1);
  return isa<ElementwiseOpInterface>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isConstantAlong(operand, axis, depth + 1);
         });
}

/// If `value` counts along `axis`, a divisor of where it starts; else 0.
static int64_t getCountingDivisor(Value value, int axis, int depth) {
  Operation *op = value.getDefiningOp();
  // A narrow counter could wrap within a line.
  Type element = getElementType(value.getType());
  if (!op || depth == kMaxDepth || !element.isIntOrIndex() ||
      getBitWidth(element) < 32)
    return 0;
  if (auto iota = dyn_cast<IotaOp>(op))
    return std::cmp_equal(iota.getAxis(), axis) ? kMaxDivisor : 0;
  if (isa<ConvertOp>(op))
    return getCountingDivisor(op->getOperand(0), axis, depth + 1);
  if (auto broadcast = dyn_cast<BroadcastOp>(op);
      broadcast && std::cmp_not_equal(broadcast.getAxis(), axis))
    return getCountingDivisor(broadcast.getSource(),
                              getSourceAxis(broadcast, axis), depth + 1);
  for (int side = 0; isa<AddOp>(op) && side < 2; ++side)
    if (auto splat = op->getOperand(side).getDefiningOp<SplatOp>())
      return std::min(
          getCountingDivisor(op->getOperand(1 - side), axis, depth + 1),
          getKnownDivisor(splat.getValue()));
  return 0;
}

Line tile::findLine(ViewType view, ValueRange coordinates, int rank) {
  int64_t contiguous = view.getContiguousAxis();
  for (int axis = 0; contiguous >= 0 && axis < rank; ++axis) {
    int64_t divisor = getCountingDivisor(coordinates[contiguous], axis, 0);
    if (divisor > 0 &&
        llvm::all_of(llvm::seq(view.getRank()), [&](int64_t other) {
          return other == contiguous ||
                 isConstantAlong(coordinates[other], axis, 0);
        }))
      return {axis, std::min(view.getOperandClass().lineSize, divisor)};
  }
  return {};
}
