// From workgroups to work tiles, and from subgroups to roles.
//
// Work tiles are numbered row-major, except that `group_rows` rows of the first
// axis go together. With 3 rows, 2 columns and groups of 2 the order is
//
//     0 2
//     1 3
//     4 5
//
// so tiles that run at one time are near each other, and share what they read
// in the cache. A cluster counts as one worker that takes two tiles.

#include "Transforms/Lanes/Distributor.h"

using namespace mlir;
using namespace mlir::tile;

static Value multiplyAll(LaneBuilder &b, ValueRange factors) {
  Value product = b.i32(1);
  for (Value factor : factors)
    product = b.mul(product, factor);
  return product;
}

static SmallVector<Value> findTile(LaneBuilder &b, Value number,
                                   ValueRange counts, int64_t groupRows) {
  SmallVector<Value> tile(counts.size());
  if (counts.size() == 1)
    return {number};
  // A group of no more rows than there are has a size that fits 32 bits.
  Value groupSize = multiplyAll(b, counts.drop_front());
  if (groupRows > 1)
    groupSize = b.mul(groupSize, b.min(counts[0], groupRows));
  tile[0] = b.mul(b.div(number, groupSize), groupRows);
  number = b.rem(number, groupSize);
  if (groupRows > 1) {
    Value rows = b.min(b.sub(counts[0], tile[0]), groupRows);
    tile[0] = b.add(tile[0], b.rem(number, rows));
    number = b.div(number, rows);
  }
  for (size_t axis = counts.size() - 1; axis > 1; --axis) {
    tile[axis] = b.rem(number, counts[axis]);
    number = b.div(number, counts[axis]);
  }
  tile[1] = number;
  return tile;
}

LogicalResult Distributor::lower(ForTilesOp op) {
  if (op.getSteps().size() != tileCounts.size())
    return emitError(op.getLoc(), "expected the same work axes in both roles");
  std::optional<uint64_t> clusterAxis = op.getClusterAxis();
  int64_t cluster = clusterAxis ? 2 : 1;
  SmallVector<Value> counts = tileCounts;
  if (clusterAxis)
    counts[*clusterAxis] = b.ceilDiv(counts[*clusterAxis], b.i32(cluster));
  int64_t groupRows = b.plan.getGroupRows();
  if (clusterAxis == 0)
    groupRows = std::max<int64_t>(groupRows / cluster, 1);

  OpBuilder::InsertionGuard guard(b);
  Value workgroup = WorkgroupIdOp::create(b);
  Value number = b.div(workgroup, cluster);
  if (op.getPersistent()) {
    auto loop = scf::ForOp::create(b, number, multiplyAll(b, counts),
                                   b.div(WorkgroupCountOp::create(b), cluster));
    b.setInsertionPointToStart(loop.getBody());
    number = loop.getInductionVar();
  }

  SmallVector<Value> tile = findTile(b, number, counts, groupRows);
  ownsTile = b.constant(b.getI1Type(), 1);
  if (clusterAxis) {
    Value &place = tile[*clusterAxis];
    place = b.add(b.mul(place, cluster), b.rem(workgroup, cluster));
    ownsTile = b.less(place, tileCounts[*clusterAxis]);
    place = b.min(place, b.sub(tileCounts[*clusterAxis], 1));
  }
  for (auto [origin, place, first, step] :
       llvm::zip(op.getBody().getArguments(), tile, firstTiles,
                 getLengths(op.getSteps())))
    set(origin, {b.mul(b.resize(b.add(first, place), b.getIndexType()), step)});
  return lowerBlock(op.getBlock());
}

LogicalResult Distributor::lower(RolesOp op) {
  Value subgroup = SubgroupIdOp::create(b);
  auto roles = scf::IfOp::create(b, b.less(subgroup, b.plan.getSubgroups()),
                                 /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(roles.thenBlock());
  if (failed(lowerBlock(op.getConsumer().front())))
    return failure();

  b.setInsertionPointToStart(roles.elseBlock());
  for (Operation &inner : op.getProducer().front()) {
    auto enter = [&](Value condition) {
      b.setInsertionPointToStart(scf::IfOp::create(b, condition).thenBlock());
    };
    if (isa<ForTilesOp>(inner)) {
      enter(b.equal(subgroup, b.plan.getSubgroups()));
      enter(ElectOp::create(b));
    }
    if (failed(lower(&inner)))
      return failure();
  }
  return success();
}
