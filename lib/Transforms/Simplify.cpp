#include "Transforms/Simplify.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/FoldUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult inlineDecidedIf(scf::IfOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> condition = getConstantIntValue(op.getCondition());
  if (!condition)
    return failure();
  Region &taken = *condition != 0 ? op.getThenRegion() : op.getElseRegion();
  if (taken.empty()) {
    rewriter.eraseOp(op);
    return success();
  }
  Operation *yield = taken.front().getTerminator();
  rewriter.inlineBlockBefore(&taken.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

/// The greedy driver looks through every enclosing loop again after each
/// change, so the bulk of the work is done first, in one walk each way.
static void foldAndSweep(KernelOp kernel) {
  OperationFolder folder(kernel.getContext());
  kernel.getBody().walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>())
      folder.insertKnownConstant(op);
    else
      (void)folder.tryToFold(op);
  });
  kernel.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
}

void tile::simplify(KernelOp kernel) {
  foldAndSweep(kernel);
  RewritePatternSet patterns(kernel.getContext());
  patterns.add(inlineDecidedIf);
  ConstantOp::getCanonicalizationPatterns(patterns, kernel.getContext());
  // Failure means only that more might have been folded.
  (void)applyPatternsGreedily(
      kernel, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}
