#include "Target/PTX/Roles.h"

#include "Transforms/KernelQueries.h"
#include "Transforms/Scratch.h"
#include "Transforms/Slices.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

/// Builds empty copies of `loop` and the work loop around it, and leaves the
/// builder in the inner one, which it returns.
static scf::ForOp copyLoopNest(IndexBuilder &b, scf::ForOp loop,
                               IRMapping &mapping) {
  auto work = cast<ForTilesOp>(loop->getParentOp());
  auto tiles = cast<ForTilesOp>(b.cloneWithoutRegions(*work));
  Block *body = b.createBlock(&tiles.getBody());
  for (BlockArgument origin : work.getBody().getArguments())
    mapping.map(origin, body->addArgument(origin.getType(), origin.getLoc()));
  for (RowExtentOp extent : work.getOps<RowExtentOp>())
    RowExtentOp::create(b,
                        recompute(b, extent.getCount(), work, mapping).front(),
                        extent.getGrows());
  SmallVector<Value> bounds =
      recompute(b, {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()},
                work, mapping);
  auto steps = scf::ForOp::create(b, bounds[0], bounds[1], bounds[2]);
  mapping.map(loop.getInductionVar(), steps.getInductionVar());
  b.setInsertionPointToStart(steps.getBody());
  return steps;
}

RolesOp tile::splitRoles(IndexBuilder &b, scf::ForOp loop,
                         int64_t producerWarps, IRMapping &mapping) {
  auto work = cast<ForTilesOp>(loop->getParentOp());
  auto roles = RolesOp::create(b, producerWarps);
  work.setPersistent(getPlan(work).getPool() == 0);
  Block &consumer = roles.getConsumer().emplaceBlock();
  work->moveBefore(&consumer, consumer.end());
  b.createBlock(&roles.getProducer());
  copyLoopNest(b, loop, mapping);
  return roles;
}

void tile::enterHeadStart(IndexBuilder &b, RolesOp roles, scf::ForOp loop,
                          IRMapping &mapping) {
  b.setInsertionPointToStart(&roles.getProducer().front());
  scf::ForOp steps = copyLoopNest(b, loop, mapping);
  cast<ForTilesOp>(steps->getParentOp()).setPersistent(false);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(steps);
  steps.setUpperBound(
      b.min(steps.getUpperBound(),
            b.add(steps.getLowerBound(),
                  b.mul(steps.getStep(), getPlan(loop).getHeadStart()))));
}

SmallVector<Value> tile::getProducerInputs(scf::ForOp loop,
                                           ValueRange coordinates) {
  SmallVector<Value> inputs{loop.getLowerBound(), loop.getUpperBound(),
                            loop.getStep()};
  llvm::append_range(inputs, coordinates);
  return inputs;
}

bool tile::canProduce(ValueRange values, ForTilesOp work, bool hasTiles) {
  return llvm::none_of(getInputs(values, work), [&](Operation *input) {
    return input->getNumRegions() != 0 || writesViews(input) ||
           isa<MmaOp>(input) ||
           (isa<LoadOp, GatherOp>(input) && isWritten(input->getOperand(0))) ||
           (hasTiles ? getSharedBytes(input) != 0
                     : llvm::any_of(input->getResultTypes(),
                                    llvm::IsaPred<TileType>));
  });
}
