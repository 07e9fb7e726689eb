// With P workers and R tiles left over, the last full wave and those R take
// 1 + R/P of a tile's time, not 2.
//
// Tile x of that wave is cut at x/P of its steps. The worker at place x runs
// the first leg of tile x, then tile P + x if x < R, and then the second leg of
// tile x - R, modulo P. With P = 3 and R = 1, in thirds of a tile:
//
//     place 1:  1  0  0  0
//     place 2:  2  2  1  1
//     place 0:  3  3  3  2
//
// Neighbouring tiles are at nearly the same step at all times, so they still
// share their operands in the cache.
//
// Each worker's place is R after that of the one before, so it waits only for
// one that the device has started sooner, and first legs never wait. Those
// places form gcd(R, P) chains. Cuts are rounded down to a multiple of that, so
// that each chain starts with an uncut tile.

#include "Transforms/Lanes/Relay.h"

#include "Plan/Plan.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// So that steps times workers fit 32 bits.
constexpr int64_t kMostSteps = 1 << 18;

static Value findCommonDivisor(LaneBuilder &b, Value left, Value right) {
  SmallVector<Value> pair{left, right};
  return scf::WhileOp::create(
             b, ValueRange(pair).getTypes(), pair,
             [](OpBuilder &builder, Location loc, ValueRange now) {
               IndexBuilder inner(loc, builder);
               scf::ConditionOp::create(inner, inner.greater(now[1], 0), now);
             },
             [](OpBuilder &builder, Location loc, ValueRange now) {
               IndexBuilder inner(loc, builder);
               scf::YieldOp::create(
                   inner, ValueRange{now[1], inner.rem(now[0], now[1])});
             })
      .getResult(0);
}

Leg tile::enterRelay(LaneBuilder &b, Value worker, Value workers, Value tiles,
                     Value steps) {
  Value length = b.clampToI32(steps, kMostSteps);
  Value waves = b.div(tiles, workers);
  Value spare = b.rem(tiles, workers);
  Value pays = b.greater(
      b.mul(b.sub(workers, spare), length),
      b.sub(b.mul(workers, std::max<int64_t>(b.plan.getRelay(), 1)), 1));
  Value isSparse = b.both(
      b.greater(spare, 0),
      b.less(b.mul(spare, 100), b.mul(workers, tilejit::kMostRelayedPercent)));
  isSparse =
      b.both(isSparse, b.less(b.mul(spare, length),
                              b.mul(workers, tilejit::kMostRelayedSteps)));
  Value isRelay = b.both(b.both(pays, isSparse), b.less(length, kMostSteps));
  Value count = b.add(waves, b.resize(b.less(worker, spare), b.getI32Type()));

  // The first leg that is part of the relay, the number of legs, and the place
  // and the cut of this worker's first and second legs.
  auto relay = scf::IfOp::create(b, SmallVector<Type>(6, b.getI32Type()),
                                 isRelay, /*withElseRegion=*/true);
  b.setInsertionPointToStart(relay.thenBlock());
  Value chains = findCommonDivisor(b, workers, spare);
  Value chainLength = b.div(workers, chains);
  Value before = b.rem(b.add(b.div(worker, chainLength),
                             b.mul(b.rem(worker, chainLength), spare)),
                       workers);
  Value place = b.rem(b.add(before, spare), workers);
  auto getCut = [&](Value at) {
    return b.div(b.mul(b.sub(at, b.rem(at, chains)), length), workers);
  };
  scf::YieldOp::create(
      b, ValueRange{
             b.sub(waves, 1),
             b.add(waves, b.select(b.less(place, spare), b.i32(2), b.i32(1))),
             place, getCut(place), before, getCut(before)});
  b.setInsertionPointToStart(relay.elseBlock());
  Value zero = b.i32(0);
  scf::YieldOp::create(b, ValueRange{count, count, zero, zero, zero, zero});

  b.setInsertionPointAfter(relay);
  ValueRange own = relay.getResults();
  auto legs = scf::ForOp::create(b, b.i32(0), own[1], b.i32(1));
  b.setInsertionPointToStart(legs.getBody());
  Value leg = legs.getInductionVar();
  Value isFirst = b.equal(leg, own[0]);
  Value isSecond = b.both(isRelay, b.equal(leg, b.sub(own[1], 1)));
  Value tile = b.select(isSecond, b.add(b.mul(own[0], workers), own[4]),
                        b.add(b.mul(leg, workers),
                              b.select(b.less(leg, own[0]), worker, own[2])));
  return {tile,
          b.resize(b.select(isSecond, own[5], b.i32(0)), b.getIndexType()),
          b.select(isFirst, b.resize(own[3], b.getIndexType()), steps)};
}
