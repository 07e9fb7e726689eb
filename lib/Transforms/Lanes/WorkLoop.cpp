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

#include "Transforms/KernelQueries.h"
#include "Transforms/Lanes/Distributor.h"
#include "Transforms/Lanes/Relay.h"
#include "Transforms/Slices.h"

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

void Distributor::setOrigins(ForTilesOp op, ValueRange tile) {
  for (auto [origin, place, first, step] :
       llvm::zip(op.getBody().getArguments(), tile, firstTiles,
                 getLengths(op.getSteps())))
    set(origin, {b.mul(b.resize(b.add(first, place), b.getIndexType()),
                       rowStep && origin.getArgNumber() == 0 ? rowStep
                                                             : b.index(step))});
}

/// In each lane, the sum of `value` over it and the lanes before.
static Value addUpLanes(LaneBuilder &b, Value value) {
  for (int64_t gap = 1; gap < b.plan.getSubgroupSize(); gap *= 2) {
    Value earlier = b.shuffle(value, b.max(b.sub(b.getLane(), gap), 0));
    value = b.add(value, b.select(b.less(b.getLane(), gap), b.i32(0), earlier));
  }
  return value;
}

/// The first lane whose `end` is above `number`. They rise with the lanes.
static Value findLane(LaneBuilder &b, Value end, Value number) {
  Value lane = b.i32(0);
  for (int64_t gap = b.plan.getSubgroupSize() / 2; gap > 0; gap /= 2)
    lane = b.select(b.greater(b.shuffle(end, b.add(lane, gap - 1)), number),
                    lane, b.add(lane, gap));
  return lane;
}

LogicalResult Distributor::lowerInputs(Value value, ForTilesOp op) {
  return success(llvm::all_of(getInputs(value, op), [&](Operation *input) {
    return succeeded(lower(input));
  }));
}

/// In each lane, how far the last axis runs in one of the rows from `firstRow`.
FailureOr<Value> Distributor::countRowTiles(RowExtentOp extent,
                                            Value firstRow) {
  ForTilesOp op = extent.getParentOp();
  Value row = b.add(firstRow, b.getLane());
  setOrigins(op, b.min(row, b.sub(tileCounts[0], 1)));
  if (failed(lowerInputs(extent.getCount(), op)))
    return failure();
  Value count =
      b.min(b.sub(b.max(b.clampToI32(getScalar(extent.getCount()), INT32_MAX),
                        firstTiles.back()),
                  firstTiles.back()),
            tileCounts.back());
  return b.select(b.less(row, tileCounts[0]), count, b.i32(0));
}

FailureOr<Value> Distributor::findLongestRow(RowExtentOp extent) {
  int64_t lanes = b.plan.getSubgroupSize();
  auto rows =
      scf::ForOp::create(b, b.i32(0), tileCounts[0], b.i32(lanes), b.i32(0));
  b.setInsertionPointToStart(rows.getBody());
  FailureOr<Value> count = countRowTiles(extent, rows.getInductionVar());
  if (failed(count))
    return failure();
  scf::YieldOp::create(b, b.max(rows.getRegionIterArg(0), *count));
  b.setInsertionPointAfter(rows);
  Value longest = rows.getResult(0);
  for (int64_t gap = 1; gap < lanes; gap *= 2)
    longest = b.max(longest, b.shuffle(longest, b.bitXor(b.getLane(), gap)));
  // The same in all lanes, but only this lets an assembler know.
  return b.shuffle(longest, b.i32(0));
}

/// Narrow bands share the work out best. In wide ones, which many waves can
/// afford, neighbours find what they share in the cache.
static Value chooseBandWidth(LaneBuilder &b, Value longest, Value rows) {
  constexpr int64_t kMostBands = 16;
  constexpr int64_t kEnoughSharers = 4;
  Value twoWaves = b.ceilDiv(b.mul(WorkgroupCountOp::create(b), 2), rows);
  return b.max(b.max(b.min(b.div(longest, twoWaves), kEnoughSharers), 1),
               b.ceilDiv(longest, b.i32(kMostBands)));
}

/// The tiles that exist are numbered row by row, and dealt to the workgroups in
/// turn. Each subgroup finds its own, from one row's extent in each lane. Tiles
/// that grow go longest first: the last band of all rows, then the one before.
LogicalResult Distributor::lowerRagged(ForTilesOp op, RowExtentOp extent) {
  auto roles = dyn_cast<RolesOp>(op->getParentOp());
  if (!isRowExtent(extent.getCount(), op) || op.getClusterAxis())
    return emitError(extent.getLoc(),
                     "expected scalar arithmetic on the first of several work "
                     "axes, in a loop with no clusters");
  OpBuilder::InsertionGuard guard(b);
  int64_t lanes = b.plan.getSubgroupSize();
  Value workgroups = WorkgroupCountOp::create(b);
  SmallVector<Value> inner(ArrayRef(tileCounts).drop_front());
  Value mostTiles = inner.pop_back_val();
  Value width = multiplyAll(b, inner);
  Value workgroup = WorkgroupIdOp::create(b);
  Value firstStride = dealsBackAndForth(op)
                          ? b.sub(b.mul(b.sub(workgroups, workgroup), 2), 1)
                          : workgroups;
  SmallVector<Value> cursor{workgroup, firstStride};
  Value bandStart, bandWidth;
  if (extent.getGrows()) {
    FailureOr<Value> longest = findLongestRow(extent);
    if (failed(longest))
      return failure();
    bandWidth =
        chooseBandWidth(b, *longest, b.max(b.mul(tileCounts[0], width), 1));
    Value count = b.ceilDiv(*longest, bandWidth);
    auto bands = scf::ForOp::create(b, b.i32(0), count, b.i32(1), cursor);
    b.setInsertionPointToStart(bands.getBody());
    bandStart =
        b.mul(b.sub(b.sub(count, 1), bands.getInductionVar()), bandWidth);
    llvm::copy(bands.getRegionIterArgs(), cursor.begin());
  }
  auto rows =
      scf::ForOp::create(b, b.i32(0), tileCounts[0], b.i32(lanes), cursor);
  if (extent.getGrows())
    scf::YieldOp::create(b, rows.getResults());
  b.setInsertionPointToStart(rows.getBody());
  FailureOr<Value> whole = countRowTiles(extent, rows.getInductionVar());
  if (failed(whole))
    return failure();
  Value count = extent.getGrows()
                    ? b.min(b.max(b.sub(*whole, bandStart), 0), bandWidth)
                    : *whole;
  Value own = b.mul(count, width);
  Value end = addUpLanes(b, own);
  Value total = b.shuffle(end, b.i32(lanes - 1));

  SmallVector<Type> pair(2, b.getI32Type());
  SmallVector<Location> places(2, b.getLoc());
  auto tiles = scf::WhileOp::create(b, pair, rows.getRegionIterArgs());
  scf::YieldOp::create(
      b, ValueRange{b.sub(tiles.getResult(0), total), tiles.getResult(1)});
  Block *test = b.createBlock(&tiles.getBefore(), {}, pair, places);
  scf::ConditionOp::create(b, b.less(test->getArgument(0), total),
                           test->getArguments());
  Block *body = b.createBlock(&tiles.getAfter(), {}, pair, places);
  Value number = body->getArgument(0);
  Value stride = body->getArgument(1);
  Value lane = findLane(b, end, number);
  Value within = b.sub(number, b.shuffle(b.sub(end, own), lane));
  inner.insert(inner.begin(), mostTiles);
  SmallVector<Value> tile = findTile(b, within, inner, /*groupRows=*/1);
  tile.push_back(extent.getGrows()
                     ? b.sub(b.add(bandStart, b.shuffle(count, lane)),
                             b.add(tile.front(), 1))
                     : tile.front());
  tile.front() = b.add(rows.getInductionVar(), lane);
  setOrigins(op, tile);
  Value next = op.getPersistent() ? b.add(number, stride) : b.i32(INT32_MAX);
  b.setInsertionPoint(scf::YieldOp::create(
      b, ValueRange{next, b.sub(b.mul(workgroups, 2), stride)}));
  if (roles && !roles.getAllProduce() &&
      op->getParentRegion() == &roles.getProducer())
    b.setInsertionPointToStart(
        scf::IfOp::create(b, ElectOp::create(b)).thenBlock());
  return lowerBlock(op.getBlock());
}

LogicalResult Distributor::lower(ForTilesOp op) {
  if (op.getSteps().size() != tileCounts.size())
    return emitError(op.getLoc(), "expected the same work axes in both roles");
  ownsTile = b.constant(b.getI1Type(), 1);
  if (auto extents = op.getOps<RowExtentOp>(); !extents.empty())
    return lowerRagged(op, *extents.begin());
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
  Value number = b.div(workgroup, cluster * b.plan.getPoolSize());
  auto countWorkers = [&] {
    return b.div(WorkgroupCountOp::create(b), cluster);
  };
  if (auto legs = op.getOps<RelayLegOp>(); !legs.empty()) {
    RelayLegOp leg = *legs.begin();
    if (!op.getPersistent() || !llvm::hasSingleElement(legs) ||
        !isSameInEveryTile(leg.getSteps(), op))
      return emitError(leg.getLoc(),
                       "expected one leg in a persistent loop, of steps that "
                       "are the same in every tile");
    if (failed(lowerInputs(leg.getSteps(), op)))
      return failure();
    Leg own = enterRelay(b, number, countWorkers(), multiplyAll(b, counts),
                         getScalar(leg.getSteps()));
    number = own.tile;
    setAll(leg.getResults(), {own.first, own.last});
  } else if (op.getPersistent()) {
    auto loop =
        scf::ForOp::create(b, number, multiplyAll(b, counts), countWorkers());
    b.setInsertionPointToStart(loop.getBody());
    number = loop.getInductionVar();
  }

  SmallVector<Value> tile = findTile(b, number, counts, groupRows);
  if (clusterAxis) {
    Value &place = tile[*clusterAxis];
    place = b.add(b.mul(place, cluster), b.rem(workgroup, cluster));
    ownsTile = b.less(place, tileCounts[*clusterAxis]);
    place = b.min(place, b.sub(tileCounts[*clusterAxis], 1));
  }
  setOrigins(op, tile);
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
  if (op.getAllProduce()) {
    b.firstThread = b.plan.getThreadCount();
    return lowerBlock(op.getProducer().front());
  }
  for (Operation &inner : op.getProducer().front()) {
    auto enter = [&](Value condition) {
      b.setInsertionPointToStart(scf::IfOp::create(b, condition).thenBlock());
    };
    if (&inner == *op.getProducer().getOps<ForTilesOp>().begin()) {
      enter(b.equal(subgroup, b.plan.getSubgroups()));
      // All lanes help to find a ragged loop's tiles.
      if (cast<ForTilesOp>(inner).getOps<RowExtentOp>().empty())
        enter(ElectOp::create(b));
    }
    if (failed(lower(&inner)))
      return failure();
  }
  return success();
}
