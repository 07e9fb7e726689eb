#include "Target/PTX/LeaveRunning.h"

#include "Target/PTX/Fragments.h"
#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"

using namespace mlir;
using namespace mlir::tile;

/// Where the loop releases the slot that `operand` lies in, if it has another
/// to go on with.
static RingReleaseOp findRelease(scf::ForOp loop, Value operand) {
  auto stage = operand.getDefiningOp<StageOp>();
  auto wait = stage ? stage.getSlot().getDefiningOp<RingWaitOp>() : nullptr;
  if (wait && getPlan(loop).getStages() > 1)
    for (auto release : loop.getOps<RingReleaseOp>())
      if (release.getRing() == wait.getRing())
        return release;
  return {};
}

static void waitFor(IndexBuilder &b, Value sum, size_t pending) {
  auto done = MmaWaitOp::create(b, sum, pending);
  sum.replaceAllUsesExcept(done, done);
}

/// Makes `release` that of the step before, where `b` stands. The last step's
/// follows the loop and its `sums`.
static void delay(IndexBuilder &b, RingReleaseOp release, ValueRange sums) {
  auto loop = cast<scf::ForOp>(release->getParentOp());
  auto releaseIfPast = [&](Value step) {
    auto past = scf::IfOp::create(b, b.greater(step, loop.getLowerBound()));
    b.setInsertionPointToStart(past.thenBlock());
    b.clone(*release);
  };
  releaseIfPast(loop.getInductionVar());
  b.setInsertionPointAfter(loop);
  for (Value sum : sums)
    waitFor(b, sum, 0);
  releaseIfPast(loop.getUpperBound());
  release.erase();
}

void tile::leaveAllRunning(scf::ForOp loop) {
  auto products = llvm::to_vector(loop.getOps<MmaOp>());
  SmallVector<Value> sums;
  RingReleaseOp release;
  for (MmaOp mma : products) {
    sums.push_back(getCarriedSum(mma));
    if (!sums.back() || !isWgmma(mma) || sumsFp8InF32(mma) ||
        !mma.getA().getDefiningOp<StageOp>() ||
        !mma.getB().getDefiningOp<StageOp>())
      return;
    for (Value operand : {mma.getA(), mma.getB()})
      release = release ? release : findRelease(loop, operand);
  }
  if (!release)
    return;
  for (MmaOp mma : products)
    mma.setAsync(true);
  IndexBuilder b(release);
  waitFor(b, products.back(), products.size());
  delay(b, release, sums);
}

void tile::leaveLastRunning(scf::ForOp loop) {
  auto products = llvm::to_vector(loop.getOps<MmaOp>());
  if (products.size() != 2 || !llvm::all_of(products, isWgmma))
    return;
  MmaOp last = products.back();
  RingReleaseOp release = findRelease(loop, last.getB());
  if (!release || !last.getFromRegisters() || !last->hasOneUse() ||
      *last->user_begin() != loop.getBody()->getTerminator())
    return;
  unsigned place = last->use_begin()->getOperandNumber();
  BlockArgument carried = loop.getRegionIterArg(place);
  if (llvm::any_of(carried.getUsers(), [&](Operation *user) {
        return !products[0]->isBeforeInBlock(
            loop.getBody()->findAncestorOpInBlock(*user));
      }))
    return;
  last.setAsync(true);
  IndexBuilder b(products[0]->getNextNode());
  waitFor(b, carried, 0);
  delay(b, release, loop.getResult(place));
}
