// Each subgroup gets one rectangle of a product's result. Operands that blocks
// can load go straight into the registers of each subgroup that needs them: the
// L1 cache does the sharing that shared memory does elsewhere.

#include "Layout/Arrangement.h"
#include "Plan/Plan.h"
#include "Target/SPIRV/SPIRV.h"
#include "Target/SPIRV/Xe/Blocks.h"
#include "Transforms/IndexFacts.h"
#include "Transforms/KernelQueries.h"

namespace mlir::tile {
#define GEN_PASS_DEF_XEANCHORPRODUCTSPASS
#include "Target/SPIRV/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::xe;

/// Whether the operand's lines in memory run along its columns.
static bool isRowMajor(Value operand) {
  LoadOp load = findLoad(operand);
  if (!load)
    return true;
  auto transpose = operand.getDefiningOp<TransposeOp>();
  return getContiguousAxis(load.getView().getType(), 2) ==
         (transpose ? transpose.getOrder()[1] : 1);
}

static tilejit::Result<Distribution> distributeSum(MmaOp mma) {
  int64_t subgroups = getPlan(mma).getSubgroups();
  Indices shape = mma.getType().getShape();
  int64_t height = std::gcd(shape[0], kDpasRows);
  Indices grid{shape[0] / height, shape[1] / kLanes};
  // Load the fewest bytes, and then the least of an operand that is transposed,
  // which takes four times the instructions.
  Indices split = tilejit::arrangeSubgroups(
      grid, subgroups, [&](int64_t rows, int64_t columns) {
        rows *= height;
        columns *= kLanes;
        return std::pair(rows + columns,
                         (isRowMajor(mma.getA()) ? 0 : rows) +
                             (isRowMajor(mma.getB()) ? 0 : columns));
      });
  // With whole rows, one product's result is the next one's operand as it lies.
  if (isChained(mma) && grid[0] % subgroups == 0)
    split = {subgroups, 1};
  return Distribution::create(
      {.replicas = {subgroups / split[0] / split[1]},
       .axes = {{split[0], shape[0] / split[0]},
                {split[1], grid[1] / split[1], kLanes}},
       .partitions = {{{0, 0}, {1, 0}, {2, 0}}, {{2, 2}}},
       .elements = {{2, 1}, {1, 1}}});
}

static void addAnchors(MmaOp mma) {
  if (!explainNoDpas(mma).empty())
    return;
  auto sum = distributeSum(mma);
  if (!sum)
    return;
  mma.setAnchorAttr(DistributionAttr::get(mma.getContext(), *sum));
  PlanAttr plan = getPlan(mma);
  if (countWords(mma, *sum) + kSpareWords >
      getRegisterLimit(plan.getTarget(), plan.getThreadCount()))
    return;
  auto getAnchor = [&](unsigned index) {
    LoadOp load = findLoad(mma->getOperand(index));
    if (!load || !explainNoBlocks(load).empty())
      return DistributionAttr();
    return DistributionAttr::get(mma.getContext(),
                                 *getOperandDistribution(mma, *sum, index));
  };
  mma.setAAnchorAttr(getAnchor(0));
  mma.setBAnchorAttr(getAnchor(1));
}

namespace {

struct XeAnchorProductsPass
    : tile::impl::XeAnchorProductsPassBase<XeAnchorProductsPass> {
  void runOnOperation() override {
    if (failed(verifyPlannedForXe(getOperation())))
      return signalPassFailure();
    getOperation().walk(addAnchors);
  }
};

} // namespace
