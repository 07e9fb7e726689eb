#include "Plan/Product.h"

#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace tilejit;

/// Without a ring a thread unpacks through f32, and has registers for this
/// many.
constexpr int64_t kWeightsEach = 32;
/// And for this many that it only loads.
constexpr int64_t kFactorsEach = 64;
/// With a ring it has room for this many sums, of all the loop's products.
constexpr int64_t kSumsEach = 192;
/// A larger workspace than this is asked for by name.
constexpr double kMostRealignedBytes = 256 << 20;

static bool isFp8(DataType type) {
  return type == DataType::F8E4M3 || type == DataType::F8E5M2;
}

static Engine chooseEngine(Target target, const ProductSummary &product) {
  bool isHalf = product.sumType == DataType::F32 &&
                (product.operandType == DataType::F16 ||
                 product.operandType == DataType::BF16 || isFp8(product.operandType));
  int packing = isFp8(product.operandType) ? 2 : 1;
  int64_t words = getByteWidth(product.sumType) / 4;
  if (isXe(target) && isHalf) {
    Engine dpas{"DPAS, on operands that pass through shared memory",
                {8, 16, 32, 64, 128},
                {32, 64, 128, 256},
                32,
                16384,
                1024,
                target == Target::XeHpc ? 2048.0 : 1024.0};
    dpas.isDpas = true;
    if (!product.suitsBlocks)
      return dpas;
    dpas.name = "DPAS, on operands that 2D blocks load";
    dpas.hasBlocks = true;
    dpas.depth = 64;
    dpas.rows.push_back(256);
    dpas.columns.push_back(512);
    // Addresses for each element leave no room for the largest sum.
    dpas.mostElements = product.isScattered ? 32768 : 65536;
    return dpas;
  }
  if (isSpirv(target) || target == Target::Reference)
    return {"FMAs", {8, 16, 32, 64}, {16, 32, 64}, 16, 4096 / words, 512, 128};
  if (!isHalf)
    return {"FMAs", {16, 32, 64, 128}, {32, 64, 128}, 16, 16384 / words, 1024,
            128};
  if (target == Target::Sm80)
    return {"mma.sync", {16, 32, 64, 128}, {32, 64, 128}, 32, 16384, 2048,
            1024};
  if (!product.isStreamed)
    return {"wgmma, on operands that threads load",
            {64, 128},
            {32, 64, 128},
            32,
            16384,
            2048,
            2048,
            64};
  return {"wgmma, on a ring of stages that TMA fills",
          {8, 16, 32, 48, 64, 96, 128, 192, 256},
          {32, 64, 96, 128, 160, 192, 256},
          64 * packing,
          32768,
          4096,
          2048.0 * packing,
          64,
          true};
}

ProductPlanner::ProductPlanner(const Problem &problem,
                               const ProductSummary &given, int64_t sharedBytes,
                               bool realigns)
    : problem(problem), product(given), sharedBytes(sharedBytes) {
  Target target = problem.device.target;
  // Otherwise threads load fp8, and widen it.
  if (isFp8(product.operandType) && product.sumType == DataType::F32 &&
      !(target == Target::Sm90a && product.isCoarse && product.isStreamed)) {
    product.operandType = DataType::F16;
    product.isStreamed = product.suitsBlocks = false;
  }
  operandBytes = getByteWidth(product.operandType);
  for (int index : product.copyable)
    if (realigns &&
        isWorthRealigning(
            problem.summary.signature.parameters[index].operandClass, target))
      realigned.push_back(index);
  if (!realigned.empty()) {
    product.isStreamed = true;
    product.suitsBlocks = product.packedBits == 0;
  }
  engine = chooseEngine(target, product);
}

Result<std::vector<TileShape>>
ProductPlanner::getTileShapes(const Lengths &pinned) const {
  std::array<const TileLength *, 3> lengths{&product.m, &product.n, &product.k};
  std::array<std::vector<int>, 3> choices{
      engine.rows, engine.columns, {engine.depth}};
  const std::optional<TileShape> &given = problem.options.tile;
  if (given)
    choices = {{{given->m}, {given->n}, {given->k}}};
  for (int axis = 0; axis < 3; ++axis) {
    if (lengths[axis]->isFree() && !pinned.contains(lengths[axis]->parameter))
      continue;
    int64_t fixed = lengths[axis]->get(pinned);
    if (given && choices[axis][0] != fixed)
      return invalidArgument("the tile shape has {} = {}, but the kernel fixes "
                             "it at {}",
                             "MNK"[axis], choices[axis][0], fixed);
    choices[axis] = {static_cast<int>(std::min(fixed, kMaxTileElements))};
  }

  // One parameter may be the length of several axes, and then the first
  // decides.
  std::vector<TileShape> tiles;
  for (int m : choices[0]) {
    for (int n : choices[1]) {
      std::array<int, 3> tile{m, n, choices[2][0]};
      // A small tile's step is too short to pay for its barrier.
      if (engine.hasRing && !given && product.k.isFree() &&
          !pinned.contains(product.k.parameter) &&
          (m % engine.groupRows != 0 || m * n <= 2048))
        tile[2] *= 2;
      for (int axis : {1, 2})
        for (int before = 0; before < axis; ++before)
          if (lengths[axis]->isFree() &&
              lengths[axis]->parameter == lengths[before]->parameter)
            tile[axis] = tile[before];
      tiles.push_back({tile[0], tile[1], tile[2]});
    }
  }
  if (given && tiles.front() != *given)
    return invalidArgument("the tile shape gives two values to one parameter "
                           "of the kernel");
  return tiles;
}

Plan ProductPlanner::fitTile(Plan plan, TileShape tile) const {
  plan.tile = tile;
  plan.realign = realigned.empty() ? 0 : 1;
  for (auto [length, value] :
       {std::pair(&product.m, tile.m), std::pair(&product.n, tile.n),
        std::pair(&product.k, tile.k)})
    if (length->isFree())
      plan.lengths[length->parameter] = value;
  // Other axes of the work loop, such as a batch, go one at a time.
  for (const LoopSummary &axis : problem.summary.workAxes)
    if (axis.step.isFree())
      plan.lengths.try_emplace(axis.step.parameter, 1);

  plan.leastRows = product.mayStretch && tile.m % kRowGrain == 0 ? std::min(problem.options.leastRows.value_or(0), tile.m) : 0;
  int64_t elements = int64_t{tile.m} * tile.n;
  auto [tall, wide] =
      isSwapped(tile) ? std::pair(tile.n, tile.m) : std::pair(tile.m, tile.n);
  bool multipliesInFours = engine.groupRows > 0 &&
                           tall % engine.groupRows == 0 && wide % 8 == 0 &&
                           tile.k % 16 == 0;
  int64_t subgroups = 1;
  if (multipliesInFours) {
    int64_t blocks = tall / engine.groupRows;
    subgroups = 4 * (blocks % 2 == 0 ? 2 : blocks == 3 ? 3 : 1);
  } else if (engine.isDpas) {
    // Two for each of an Xe-core's 8 engines, if each then has an instruction.
    constexpr int64_t kInstructionElements = 128;
    subgroups =
        static_cast<int64_t>(std::bit_floor<uint64_t>(std::clamp<int64_t>(
            elements / engine.elementsPerSubgroup,
            std::clamp<int64_t>(elements / kInstructionElements, 1, 16), 32)));
  } else {
    int64_t share = std::min<int64_t>(engine.elementsPerSubgroup, 2048);
    while (subgroups < 8 && elements > subgroups * share / 2)
      subgroups *= 2;
    while (elements > subgroups * share * 2)
      subgroups *= 2;
  }
  // A kernel may fix a deep step, of which each thread should hold little.
  auto holdsTooMuch = [&] {
    int64_t threads = subgroups * problem.device.subgroupSize;
    return product.packedBits > 0
               ? product.count * tile.n * tile.k > threads * kWeightsEach
               : subgroups < 8 && !engine.loadsTiles() && !product.k.isFree() &&
                     int64_t{tile.m + tile.n} * tile.k > threads * kFactorsEach;
  };
  while (!multipliesInFours && subgroups < 16 && holdsTooMuch())
    subgroups *= 2;
  plan.subgroups = problem.getSubgroups(subgroups);

  // Without a ring, a second stage is held in registers.
  int64_t stages = isSpirv(problem.device.target) && !engine.isDpas ? 1 : 2;
  if (engine.hasBlocks) {
    // What is prefetched must still be in the L1 cache when it is loaded.
    int64_t room =
        problem.device.target == Target::XeHpc ? 192 << 10 : 128 << 10;
    stages = std::clamp<int64_t>(room / getStageBytes(tile), 2, 4);
  }
  if (engine.hasRing) {
    constexpr int64_t kBarrierBytes = 1024;
    constexpr int64_t kMostUsefulStages = 12;
    // The driver takes as much again for each further workgroup.
    int64_t residents = countResidents(tile);
    int64_t room = sharedBytes / residents - std::min<int64_t>(residents, 2) * kBarrierBytes;
    int64_t storeBytes = isSwapped(tile) && tile.m <= kMostUnstagedRows ? 0 : plan.subgroups * kStoreBuffers * kStoreBufferBytes;
    stages = (room - storeBytes) / getStageBytes(tile);
    // Half of those bytes will do.
    if (stages < 4)
      stages = (room - storeBytes / 2) / getStageBytes(tile);
    stages = std::clamp<int64_t>(stages, 2, kMostUsefulStages);
  }
  plan.stages = problem.options.stages.value_or(stages);

  // Tiles that run together share most in the cache when they form a square.
  double together = problem.device.wholeComputeUnits;
  double rows =
      product.sharedAlong[1] == 0 ? std::sqrt(together * tile.n / tile.m) : 1;
  plan.groupRows = problem.options.groupRows.value_or(
      1 << std::clamp(std::ilogb(rows * std::sqrt(2)), 0, 5));
  plan.lookahead = problem.options.lookahead.value_or(0);
  plan.relay = engine.hasRing ? problem.options.relay.value_or(0) : 0;
  return plan;
}

std::vector<Variant> ProductPlanner::getVariants(const Plan &plan,
                                                 TileShape tile) const {
  const PlanOptions &options = problem.options;
  constexpr int64_t kLeastSteps = 3;
  constexpr int kMostChosenSplits = 64;
  std::vector<int> splitCounts{options.splits.value_or(1)};
  int64_t steps = problem.getStepCount(plan.lengths);
  while (!options.splits && splitCounts.back() < kMostChosenSplits &&
         2 * kLeastSteps * splitCounts.back() <= steps)
    splitCounts.push_back(2 * splitCounts.back());
  if (splitCounts.size() > 2 && countResidents(tile) > 1)
    splitCounts.push_back(3);

  std::vector<std::pair<int, int>> clusters;
  // Few rows are cheap to load twice.
  if (engine.hasRing &&
      options.clusterSize.value_or(
          isSwapped(tile) && tile.m < 2 * engine.groupRows ? 1 : 2) != 1)
    for (int axis : product.sharedAlong)
      if (axis >= 0 && options.clusterAxis.value_or(axis) == axis)
        clusters.emplace_back(2, axis);
  if (options.clusterSize != 2 || clusters.empty())
    clusters.emplace(clusters.begin(), 1, 0);

  std::vector<Variant> variants;
  for (int splits : splitCounts)
    for (auto [size, axis] : clusters)
      variants.push_back({splits, size, axis, 0, options.pool == 1 && size == 1 && splits > 1 && splits <= kMaxSpread && product.mayPool && problem.device.target == Target::Sm90a});
  return variants;
}

/// It feeds only the instruction that takes 64 rows. Swapped, each warpgroup
/// takes one block of weights, and few rows are not worth cutting.
bool ProductPlanner::suitsRing(const Grid &grid) const {
  TileShape tile = grid.tile;
  // An uneven height is for rows that it covers at once.
  if (product.m.isFree() &&
      !std::has_single_bit(static_cast<unsigned>(tile.m)) && grid.rowTiles != 1)
    return false;
  if (!isSwapped(tile))
    return tile.m % engine.groupRows == 0 && product.packedBits == 0;
  if (tile.m % engine.groupRows == 0)
    return tile.n <= 2 * engine.groupRows;
  return tile.n == engine.groupRows &&
         (!product.m.isFree() || grid.rowTiles == 1);
}

Grid ProductPlanner::getGrid(const Plan &plan, TileShape tile,
                             const Sizes &sizes) const {
  const KernelSummary &summary = problem.summary;
  Grid grid{tile};
  for (const LoopSummary &axis : summary.workAxes)
    grid.axes[grid.rank++] = {axis.extent.get(sizes),
                              axis.step.get(plan.lengths),
                              countSteps(axis, sizes, plan.lengths)};
  if (summary.reduction)
    grid.steps = countSteps(*summary.reduction, sizes, plan.lengths);
  if (product.sharedAlong[1] >= 0)
    grid.rowTiles = grid.axes[product.sharedAlong[1]].count;
  for (int index : realigned) {
    auto bytes = static_cast<double>(operandBytes);
    for (const Extent &extent : summary.signature.parameters[index].shape)
      bytes *= static_cast<double>(extent.get(sizes));
    grid.copiedBytes += bytes;
  }
  // It pays where weights are read about once. What is fetched further ahead
  // tends to leave the cache before its turn.
  grid.headStart = problem.options.headStart.value_or(
      engine.hasRing && grid.rowTiles > 0 && grid.rowTiles <= 2 &&
              grid.rowTiles * tile.m <= 256
          ? 2
          : 0);
  int64_t threads = int64_t{plan.subgroups} * problem.device.subgroupSize;
  int64_t sums = product.count * tile.m * tile.n;
  bool fitsRegisters = sums <= engine.mostElements &&
                       (engine.hasRing ? sums <= kSumsEach * threads
                                       : product.packedBits == 0 ||
                                             product.count * tile.n * tile.k <=
                                                 kWeightsEach * threads);
  bool fitsShared =
      engine.hasBlocks ||
      getStageBytes(tile) * (engine.hasRing ? 3 : 1) <= sharedBytes;
  grid.fits =
      fitsRegisters && fitsShared && (!engine.hasRing || suitsRing(grid)) &&
      (problem.options.realign || grid.copiedBytes <= kMostRealignedBytes);
  return grid;
}
