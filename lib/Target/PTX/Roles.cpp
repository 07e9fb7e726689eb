#include "Target/PTX/Roles.h"

#include "Transforms/KernelQueries.h"
#include "Transforms/Scratch.h"
#include "Transforms/Slices.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

scf::ForOp tile::copyLoopNest(IndexBuilder &b, scf::ForOp loop,
                              IRMapping &mapping) {
  auto work = cast<ForTilesOp>(loop->getParentOp());
  auto tiles = cast<ForTilesOp>(b.cloneWithoutRegions(*work));
  Block *body = b.createBlock(&tiles.getBody());
  for (BlockArgument origin : work.getBody().getArguments())
    mapping.map(origin, body->addArgument(origin.getType(), origin.getLoc()));
  for (RowExtentOp extent : work.getOps<RowExtentOp>())
    RowExtentOp::create(b,
                        recompute(b, extent.getCount(), work, mapping).front());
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
