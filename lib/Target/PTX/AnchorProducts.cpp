#include "Layout/Arrangement.h"
#include "Layout/Packing.h"
#include "Support/Arithmetic.h"
#include "Target/PTX/Fragments.h"
#include "Target/PTX/PTX.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ANCHORPRODUCTSPASS
#include "Target/PTX/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool fitsWgmma(int64_t rows, int64_t columns, PlanAttr plan) {
  int64_t warps = plan.getSubgroups();
  return plan.getTarget() == tilejit::Target::Sm90a &&
         warps % kWarpsPerGroup == 0 && rows % (warps * kFragmentRows) == 0 &&
         columns >= kFragmentColumns && columns <= kMaxWgmmaColumns;
}

/// Higher for a shape that a faster instruction takes.
static int rate(int64_t rows, int64_t columns, PlanAttr plan) {
  if (!fillsFragments(rows, columns))
    return 0;
  return fitsWgmma(rows, columns, plan) ? 2 : 1;
}

static Value transpose(ImplicitLocOpBuilder &b, Value matrix) {
  if (auto done = matrix.getDefiningOp<TransposeOp>();
      done && done.getOrder()[0] == 1)
    return done.getSource();
  Indices shape = getShape(matrix.getType());
  b.setInsertionPointAfterValue(matrix);
  return TransposeOp::create(
      b,
      TileType::get(b.getContext(), b.getI64ArrayAttr({shape[1], shape[0]}),
                    getElementType(matrix.getType()), {}),
      matrix, ArrayRef<int64_t>{1, 0});
}

/// The instructions want many rows and take few columns, so a product of few
/// rows becomes (B^T A^T)^T. The transposes only rename registers.
static bool swapOperands(MmaOp mma) {
  Indices shape = mma.getType().getShape();
  PlanAttr plan = getPlan(mma);
  auto isOpen = [](Type type) {
    auto tile = dyn_cast<TileType>(type);
    return tile && !tile.getDistribution();
  };
  auto right = mma.getB().getDefiningOp<TransposeOp>();
  // Only the left operand can be dequantised in registers.
  bool isPacked = right && right.getSource().getDefiningOp<DequantizeOp>() &&
                  fitsWgmma(shape[1], shape[0], plan);
  // Only its columns can be as few as the launch asks for.
  auto rows = mma.getA().getDefiningOp<LoadOp>();
  bool stretches = plan.getLeastRows() > 0 && rows &&
                   fitsWgmma(shape[1], shape[0], plan) &&
                   rows.getOrigin().take_back(2).front() ==
                       getWorkLoop(mma->getParentOfType<KernelOp>())
                           .getBody()
                           .getArgument(0);
  if (!llvm::all_of(mma->getOperandTypes(), isOpen) ||
      !explainNoFactors(mma).empty() ||
      (!isPacked && !stretches &&
       rate(shape[1], shape[0], plan) <= rate(shape[0], shape[1], plan)))
    return false;
  ImplicitLocOpBuilder b(mma.getLoc(), mma);
  mma.setStretches(stretches);
  // A sum that a loop carries is turned outside the loop.
  OpOperand *first = &mma.getAccumulatorMutable();
  Value last = mma;
  if (OpResult sum = getCarriedSum(mma)) {
    first = cast<scf::ForOp>(sum.getOwner()).getTiedLoopInit(sum);
    last = sum;
  }
  Value left = transpose(b, mma.getB());
  mma.getBMutable().set(transpose(b, mma.getA()));
  mma.getAMutable().set(left);
  first->set(transpose(b, first->get()));
  for (Value sum : {Value(mma.getAccumulator()), Value(mma), last})
    sum.setType(first->get().getType());
  Value result = transpose(b, last);
  last.replaceAllUsesExcept(result, result.getDefiningOp());
  return true;
}

/// Gives each lane the words and the scales of its own part of `wgmma`'s left
/// operand. Packing.h has ordered the fields so that they then need not move.
static void anchorPacked(DequantizeOp op, const Distribution &sum,
                         PlanAttr plan) {
  Indices shape = op.getType().getShape();
  Indices words = op.getWords().getType().getShape();
  int64_t groups = op.getGroups().getType().getShape()[0];
  auto isOwnLoad = [](Value tile) {
    return tile.hasOneUse() && tile.getDefiningOp<LoadOp>() &&
           !cast<TileType>(tile.getType()).getDistribution();
  };
  Type element = op.getType().getElementType();
  if (!op->hasOneUse() || !fitsWgmma(shape[0], sum.getShape()[1], plan) ||
      !llvm::all_of(op->getOperands(), isOwnLoad) ||
      op.getType().getDistribution() || getBitWidth(element) != 16 ||
      shape[1] / groups % kFragmentColumns != 0)
    return;
  int64_t warps = plan.getSubgroups();
  Indices rows{shape[0] / warps / kFragmentRows, warps, 2, 8};
  using tilejit::kPackedLanes;
  auto fix = [&](Value tile, const tilejit::Encoding &encoding) {
    tile.setType(cast<TileType>(tile.getType())
                     .withDistribution(DistributionAttr::get(
                         op.getContext(), *Distribution::create(encoding))));
  };
  fix(op, {.axes = {rows, {shape[1] / kFragmentColumns, kPackedLanes, 2}},
           .partitions = {{{1, 1}}, {{1, 3}, {2, 1}}},
           .elements = {{1, 0}, {2, 0}, {1, 2}, {2, 2}}});
  fix(op.getWords(), {.axes = {rows, {kPackedLanes, words[1] / kPackedLanes}},
                      .partitions = {{{1, 1}}, {{1, 3}, {2, 0}}},
                      .elements = {{1, 0}, {1, 2}, {2, 1}}});
  fix(op.getGroups(), {.replicas = {kPackedLanes},
                       .axes = {{groups}, rows},
                       .partitions = {{{2, 1}}, {{2, 3}, {0, 0}}},
                       .elements = {{2, 0}, {2, 2}, {1, 0}}});
  op.setInFragments(true);
}

/// How many warps stand along each axis of a grid of fragments.
static Indices arrangeWarps(MmaOp mma, const Indices &grid) {
  PlanAttr plan = getPlan(mma);
  int64_t warps = plan.getSubgroups();
  if ((isChained(mma) && grid[0] % warps == 0) ||
      fitsWgmma(grid[0] * kFragmentRows, grid[1] * kFragmentColumns, plan))
    return {warps, 1};
  // Load the fewest operand fragments.
  return tilejit::arrangeSubgroups(
      grid, warps, [](int64_t rows, int64_t columns) {
        return rows * kFragmentRows + columns * kFragmentColumns;
      });
}

static void addAnchor(MmaOp mma) {
  if (!explainNoInstruction(mma).empty())
    return;
  PlanAttr plan = getPlan(mma);
  Indices shape = mma.getType().getShape();
  Indices grid{shape[0] / kFragmentRows,
               tilejit::ceilDiv(shape[1], kFragmentColumns)};
  Indices warps = arrangeWarps(mma, grid);
  auto fragments = Distribution::create(
      {.replicas = {plan.getSubgroups() / warps[0] / warps[1]},
       .axes = {{grid[0] / warps[0], warps[0]}, {grid[1] / warps[1], warps[1]}},
       .partitions = {{{0, 0}, {1, 1}, {2, 1}}},
       .elements = {{1, 0}, {2, 0}}});
  int64_t pairs = std::min(shape[1], kFragmentColumns) / 2;
  auto fragment = Distribution::create(
      pairs == 4 ? tilejit::Encoding{.axes = {{2, 8}, {4, 2}},
                                     .partitions = {{{1, 1}, {2, 0}}},
                                     .elements = {{1, 0}, {2, 1}}}
                 : tilejit::Encoding{.replicas = {4 / pairs},
                                     .axes = {{2, 8}, {pairs, 2}},
                                     .partitions = {{{1, 1}, {0, 0}, {2, 0}}},
                                     .elements = {{1, 0}, {2, 1}}});
  auto whole = fragments->embed(*fragment);
  if (!whole)
    return;
  mma.setAnchorAttr(DistributionAttr::get(mma.getContext(), *whole));
  if (auto packed = mma.getA().getDefiningOp<DequantizeOp>();
      packed && !mma.getType().getDistribution())
    anchorPacked(packed, *whole, plan);
}

namespace {

struct AnchorProductsPass
    : tile::impl::AnchorProductsPassBase<AnchorProductsPass> {
  void runOnOperation() override {
    if (failed(verifyPlanned(getOperation())))
      return signalPassFailure();
    bool hasSwapped = false;
    getOperation().walk([&](MmaOp mma) { hasSwapped |= swapOperands(mma); });
    if (hasSwapped)
      simplify(getOperation());
    getOperation().walk(addAnchor);
  }
};

} // namespace
