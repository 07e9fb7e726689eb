#include "Plan/Product.h"
#include "Support/Arithmetic.h"

#include <cmath>

using namespace tilejit;

// These are an H100's figures. Only their ratios matter, and those are alike on
// other GPUs.
constexpr double kLoadBytesPerClock = 64;      // Into one compute unit.
constexpr double kMemoryBytesPerClock = 13;    // For each, from DRAM.
constexpr double kSharedBytesPerClock = 128;   // Out of shared memory.
constexpr double kStoredElementsPerClock = 16; // Out of one compute unit.
constexpr double kTileClocks = 600;            // To start and finish a tile.
constexpr double kStepClocks = 100;            // The least that a step takes.
// Threads load operands that TMA cannot take an element at a time.
constexpr double kNarrowLoadFactor = 2;
// Of the lesser of computing and reading, the share that the other cannot hide.
constexpr double kUnhiddenShare = 0.25;
// A merge's launch, of which a kernel that starts early hides most; each split
// of it; and the way out and back of partial sums, or of a realigned operand.
constexpr double kLaunchClocks = 4000;
constexpr double kEarlyLaunchClocks = 1900;
constexpr double kSplitClocks = 32;
constexpr double kPartialBytesPerClock = 9;
constexpr double kCopiedBytesPerClock = 6;
// A pool's barrier, and each sum that crosses to another compute unit.
constexpr double kPoolClocks = 350;
constexpr double kPooledSumClocks = 0.52;

double ProductPlanner::countWorkers(const Grid &grid,
                                    const Variant &variant) const {
  double workers = variant.splits;
  for (int axis = 0; axis < grid.rank; ++axis)
    workers *= static_cast<double>(
        roundUp(grid.axes[axis].count,
                axis == variant.clusterAxis ? variant.clusterSize : 1));
  return workers;
}

double ProductPlanner::getReadBytes(const Grid &grid) const {
  auto left = static_cast<double>(operandBytes * grid.tile.m * grid.tile.k);
  auto right = static_cast<double>(getRightBytes(grid.tile) * product.count);
  for (int axis = 0; axis < grid.rank; ++axis) {
    auto [extent, step, count] = grid.axes[axis];
    double tiles = static_cast<double>(extent) / static_cast<double>(step);
    left *= axis == product.sharedAlong[0] ? 1 : tiles;
    right *= axis == product.sharedAlong[1] ? 1 : tiles;
  }
  // A kernel that finds each tile's weights asks for tall tiles where many rows
  // share them, and then several tiles do.
  constexpr int kTallRows = 128;
  constexpr double kTilesInGroup = 3;
  if (product.sharedAlong[1] < 0 && grid.tile.m >= kTallRows)
    right /= kTilesInGroup;
  return (left + right) * static_cast<double>(grid.steps) /
         problem.device.wholeComputeUnits;
}

Estimate ProductPlanner::estimateWithoutRing(const Grid &grid,
                                             const Variant &variant) const {
  TileShape tile = grid.tile;
  double m = tile.m;
  double n = tile.n;
  auto rowBytes = static_cast<double>(tile.k * operandBytes);
  double multiply = m * n * tile.k / engine.productsPerClock;
  double load = (m + n) * rowBytes / kLoadBytesPerClock;
  double read = 0;
  if (engine.groupRows > 0) {
    auto [tall, wide] =
        isSwapped(grid.tiling) ? std::pair(n, m) : std::pair(m, n);
    read = std::ceil(tall / engine.groupRows) * (engine.groupRows + wide) *
           rowBytes / kSharedBytesPerClock;
    load *= kNarrowLoadFactor;
  }
  // Loads never hide entirely, and those through registers hardly at all.
  double step = (std::max({multiply, load, read, kStepClocks}) +
                 (engine.hasBlocks ? 0.1 : 1.0) * load) *
                static_cast<double>(product.count);
  double finish = kTileClocks + m * n / kStoredElementsPerClock;
  double waves =
      std::ceil(countWorkers(grid, variant) / problem.device.wholeComputeUnits);
  double busy =
      waves * (static_cast<double>(ceilDiv(grid.steps, variant.splits)) * step +
               finish);
  double memory = getReadBytes(grid) / kMemoryBytesPerClock;
  return {.total = std::max(busy, memory + finish) +
                   kUnhiddenShare * std::min(busy, memory),
          .computing = busy,
          .reading = memory};
}

Estimate ProductPlanner::estimate(Grid grid, const Variant &variant) const {
  int units = problem.device.wholeComputeUnits;
  if (grid.tiling.leastRows > 0 && (variant.splits == 1 || variant.pools)) {
    auto &[extent, step, count] = grid.axes[0];
    count = 1;
    int workers =
        variant.pools ? units / variant.splits : units * grid.tiling.residents;
    step = chooseRowStep(extent, countWorkers(grid, {}), workers,
                         grid.tiling.leastRows, step);
    count = std::max<int64_t>(ceilDiv(extent, step), 1);
    grid.tile.m = static_cast<int>(step);
  }
  Estimate estimate = engine.hasRing ? estimateRing(grid, variant)
                                     : estimateWithoutRing(grid, variant);
  // A head start also marks the weights as read once, which harms if they are
  // not.
  estimate.isUnfit = !grid.fits || variant.headStart > grid.headStart;

  double launch = problem.device.target == Target::Sm90a ? kEarlyLaunchClocks
                                                         : kLaunchClocks;
  auto sums =
      static_cast<double>(product.count * grid.tiling.tile.m * grid.tile.n);
  if (variant.pools)
    estimate.merging = kPoolClocks + sums * kPooledSumClocks *
                                         (variant.splits - 1) / variant.splits;
  else if (variant.splits > 1)
    estimate.merging =
        launch + variant.splits * kSplitClocks +
        countWorkers(grid, variant) * sums * 4 / units / kPartialBytesPerClock;
  estimate.realigning =
      static_cast<double>(realigned.size()) * (launch + kTileClocks) +
      grid.copiedBytes / units / kCopiedBytesPerClock;
  estimate.total += estimate.merging + estimate.realigning;
  return estimate;
}
