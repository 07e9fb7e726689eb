// The time of a product that TMA feeds. The constants are a least-squares fit
// to about 3,000 timings of 200 shapes on an H100 and an H200, with an error of
// 4%. Its clock runs at 2 GHz, and the power limit is added as more clocks.

#include "Plan/Product.h"
#include "Support/Arithmetic.h"

#include <cmath>

using namespace tilejit;

constexpr double kLoadBytesPerClock = 80;     // Into one compute unit.
constexpr double kMemoryBytesPerClock = 11.9; // For each, from DRAM.
constexpr double kSharedBytesPerClock = 118;  // Out of shared memory.
constexpr double kLoadClocks = 1470;          // From a free slot to a full one.
constexpr double kStepClocks = 14;
constexpr double kTileClocks = 100;
constexpr double kStoredElementsPerClock = 14;
constexpr double kStartClocks = 3800;
constexpr double kHeadStartClocks = 1000; // What a head start saves.
constexpr double kRelayClocks = 13700;
constexpr double kRelayCodeFactor = 1.005; // Even where no baton passes.
// Work slows the clock. So idle compute units are not all loss, and bytes from
// the cache are not free.
constexpr double kPowerPerMultiplyClock = 0.376;
constexpr double kPowerPerLoadedByte = 1.0 / 490;
// Unpacking hides half of the multiplying. A lone warpgroup waits for both.
constexpr double kUnpackedPerClock = 27;
constexpr double kUnpackedAlonePerClock = 18;
constexpr double kUnpackedMultiplyShare = 0.5;
// The copy engine is slower over 128 bytes of a row that is out of bounds.
constexpr double kMissingRowClocks = 7;
constexpr int64_t kBoxMissingRows = 5;    // As dear as one more box.
constexpr int64_t kZerosMissingRows = 40; // And as the copy of zeros.
// The cache already serves neighbours' equal requests once, so a cluster saves
// only a little power. Where tiles are ragged, or waves few, its waiting wins.
constexpr double kClusterFactor = 0.991;
constexpr double kUnevenClusterFactor = 1.03;
constexpr double kLeastClusterWaves = 3;
// Larger clusters than pairs find no room on some compute units.
constexpr double kPooledUnitShare = 120.0 / 132;
// After two rounds, pools have drifted too far apart to share their operands.
constexpr double kManyRoundsFactor = 1.06;
// Memory is slower with few stages; if the kernel before has left its
// workgroups bunched on the units that it did not use; or if units have unequal
// numbers.
constexpr double kShallowRingShare = 0.07;
constexpr double kBunchedFactor = 1.07;
constexpr double kCrowdedFactor = 1.02;

/// A maximum that is rounded where several limits meet: the norm of order 2^n.
static double blend(int squarings, std::initializer_list<double> limits) {
  double sum = 0;
  for (double limit : limits) {
    for (int count = 0; count < squarings; ++count)
      limit *= limit;
    sum += limit;
  }
  for (int count = 0; count < squarings; ++count)
    sum = std::sqrt(sum);
  return sum;
}

double ProductPlanner::getRingStep(const Grid &grid, const Variant &variant,
                                   double waves) const {
  TileShape tile = grid.tile;
  auto products = static_cast<double>(product.count);
  double together = std::min<double>(waves, grid.tiling.residents);
  auto rowBytes = static_cast<double>(tile.k * operandBytes);
  bool unpacks = product.packedBits > 0;
  auto [tall, wide] = isSwapped(grid.tiling) ? std::pair(tile.n, tile.m)
                                             : std::pair(tile.m, tile.n);
  auto groups = static_cast<double>(ceilDiv(tall, engine.groupRows));
  double weights = products * tile.n * tile.k;
  double multiply = weights * tile.m / engine.productsPerClock;
  double read = products * groups * ((unpacks ? 0 : engine.groupRows) + wide) *
                rowBytes / kSharedBytesPerClock;
  double unpack = 0;
  if (unpacks)
    unpack = std::max(
        weights / kUnpackedPerClock + kUnpackedMultiplyShare * multiply,
        (weights / kUnpackedAlonePerClock + multiply) / groups / together);
  auto getStep = [&](double missingRows) {
    double load =
        static_cast<double>(getStageBytes(tile)) / kLoadBytesPerClock +
        missingRows * rowBytes / 128 * kMissingRowClocks;
    return blend(3, {std::max(multiply, unpack), read, load,
                     kLoadClocks / std::max(grid.stages - 1, 1) / together}) +
           kStepClocks / together;
  };

  double step = getStep(0);
  int axis = product.sharedAlong[1];
  if (axis < 0 || grid.tiling.leastRows > 0)
    return step;
  auto [extent, height, count] = grid.axes[axis];
  int64_t missing = count * height - extent;
  bool isMulticast = variant.clusterSize > 1 && variant.clusterAxis != axis;
  if (!isMulticast && height - missing <= getMostEdgeRows(height))
    missing = missing % kEdgeRows +
              ceilDiv(height - missing, kEdgeRows) * kBoxMissingRows +
              kZerosMissingRows;
  return std::lerp(step, getStep(static_cast<double>(missing)),
                   std::max(1 / waves, 1 / static_cast<double>(count)));
}

Estimate ProductPlanner::estimateRing(const Grid &grid,
                                      const Variant &variant) const {
  TileShape tile = grid.tile;
  double units = problem.device.wholeComputeUnits;
  double residents = grid.tiling.residents;
  double workers = countWorkers(grid, variant);
  double fill = workers / units;
  double waves = std::ceil(variant.pools && variant.splits > 2
                               ? fill / kPooledUnitShare - 1e-9
                               : fill);
  auto steps = static_cast<double>(ceilDiv(grid.steps, variant.splits));
  double loop = steps * getRingStep(grid, variant, waves);
  double stored = grid.tiling.tile.m * tile.n;
  double finish = (kTileClocks + stored / kStoredElementsPerClock /
                                     (variant.pools ? variant.splits : 1)) /
                  std::min(waves, residents);
  double spare = fill - std::floor(fill);
  bool relays = variant.relay > 0 && variant.splits == 1 && fill > residents &&
                spare > 0 && 100 * spare < kMostRelayedPercent &&
                spare * steps < kMostRelayedSteps &&
                (1 - spare) * steps >= variant.relay;
  double busy =
      (relays ? fill * loop + kRelayClocks : waves * loop) + waves * finish;
  // A pool is not persistent, and starts afresh in each round.
  if (variant.pools)
    busy += (std::ceil(waves / residents) - 1) * kStartClocks;
  double multiply = static_cast<double>(product.count * tile.m * tile.n) *
                    tile.k / engine.productsPerClock;
  busy += fill * steps *
          (multiply * kPowerPerMultiplyClock +
           static_cast<double>(getStageBytes(tile)) * kPowerPerLoadedByte);

  if (variant.pools && residents == 1 && waves > 2)
    busy *= kManyRoundsFactor;

  double written = 2 * fill / variant.splits * tile.m * tile.n;
  double memory = (getReadBytes(grid) + written) / kMemoryBytesPerClock *
                  (1 + kShallowRingShare / std::max(grid.stages - 1, 1));
  if (residents == 1 && fill > 0.5 && fill < 0.8 && tile.n <= engine.groupRows)
    memory *= kBunchedFactor;
  if (residents > 1 && fill > 1)
    memory =
        memory * kCrowdedFactor + (variant.splits == 1 ? kHeadStartClocks : 0);
  // A last wave of few tiles cannot keep the memory busy.
  if (!relays && waves > 1 && residents == 1)
    memory +=
        std::max(loop - memory * std::max(fill - waves + 1, 0.0) / fill, 0.0);

  double clocks = blend(2, {busy, memory}) + kStartClocks;
  if (variant.clusterSize > 1) {
    bool isEven = std::all_of(
        grid.axes.begin(), grid.axes.begin() + grid.rank,
        [](const Grid::Axis &axis) { return axis.extent % axis.step == 0; });
    clocks *= isEven && waves >= kLeastClusterWaves ? kClusterFactor
                                                    : kUnevenClusterFactor;
  }
  if (variant.relay > 0)
    clocks *= kRelayCodeFactor;
  if (variant.headStart < grid.headStart)
    clocks += kHeadStartClocks;
  return {.total = clocks, .computing = busy, .reading = memory};
}
