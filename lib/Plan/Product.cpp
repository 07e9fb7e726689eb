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
constexpr int64_t kMostSums = 49152;
constexpr int64_t kMostSwappedSums = 40960;
/// A larger workspace than this is asked for by name.
constexpr double kMostRealignedBytes = 256 << 20;

static bool isFp8(DataType type) {
  return type == DataType::F8E4M3 || type == DataType::F8E5M2;
}

static Engine chooseEngine(Target target, const ProductSummary &product) {
  bool isHalf =
      product.sumType == DataType::F32 &&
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
      (target != Target::Sm90a || !product.isCoarse || !product.isStreamed)) {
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
      if (engine.hasRing && isOpen(product.k, pinned) &&
          ((m % engine.groupRows != 0 && m < 2 * engine.groupRows) ||
           m * n <= 2048))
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

constexpr int kMiddleRows = 192;
/// Together they cover the heights that suit each width. Two residents let the
/// next kernel start beside this one.
constexpr std::array<Tiling, 12> kStretchedTilings{{
    {{64, 64, 128}, 8},
    {{64, 64, 64}, 8, 2},
    {{64, 128, 64}, 8, 2},
    {{128, 64, 128}, 56},
    {{128, 64, 64}, 56},
    {{192, 64, 64}, 72},
    {{128, 128, 64}, 56},
    {{192, 128, 64}, 104},
    {{256, 128, 64}, 152},
    {{200, 192, 64}, 104},
    {{128, 256, 64}, 72},
    {{160, 256, 64}, 104},
}};

Result<std::vector<Tiling>>
ProductPlanner::getTilings(const Lengths &pinned) const {
  TILEJIT_ASSIGN(tiles, getTileShapes(pinned));
  std::optional<int> leastRows = problem.options.leastRows;
  bool stretches = engine.hasRing && product.mayStretch && !leastRows &&
                   !isFp8(product.operandType) && isOpen(product.m, pinned) &&
                   isOpen(product.n, pinned) &&
                   product.n.parameter != product.k.parameter &&
                   problem.options.clusterSize != 2;
  // Unpacking needs the warps of several workgroups.
  auto countUnpackers = [&](TileShape tile) {
    return static_cast<int>(std::clamp<int64_t>(
        128 / tile.m / product.count, 1, tile.n > engine.groupRows ? 2 : 4));
  };
  bool unpacks = engine.hasRing && product.packedBits > 0;
  std::vector<Tiling> tilings;
  for (TileShape tile : tiles) {
    if (stretches && !(std::has_single_bit<unsigned>(tile.m) &&
                       std::has_single_bit<unsigned>(tile.n)))
      continue;
    int least = product.mayStretch && tile.m % kRowGrain == 0
                    ? std::min(leastRows.value_or(0), tile.m)
                    : 0;
    tilings.push_back({tile, least, unpacks ? countUnpackers(tile) : 1});
    if (engine.hasRing && !unpacks && tile.m <= 16 && !problem.options.stages)
      tilings.push_back({tile, least, 2});
  }
  for (Tiling tiling :
       stretches ? std::span(kStretchedTilings) : std::span<const Tiling>()) {
    if (!isOpen(product.k, pinned))
      tiling.tile.k = tiles.front().k;
    if (unpacks)
      tiling.residents = countUnpackers(tiling.tile);
    // Its steps are deep, and each height's would add to the assembler's time.
    if (unpacks && tiling.tile.m > kMiddleRows)
      tiling.leastRows = kMiddleRows + kRowGrain;
    tilings.push_back(tiling);
  }
  return tilings;
}

int ProductPlanner::chooseSubgroups(const Tiling &tiling) const {
  TileShape tile = tiling.tile;
  int64_t elements = int64_t{tile.m} * tile.n;
  auto [tall, wide] =
      isSwapped(tiling) ? std::pair(tile.n, tile.m) : std::pair(tile.m, tile.n);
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
               : subgroups < 8 && !engine.loadsTiles() &&
                     (!product.k.isFree() ||
                      problem.device.target == Target::Sm80) &&
                     int64_t{tile.m + tile.n} * tile.k > threads * kFactorsEach;
  };
  while (!multipliesInFours && subgroups < 16 && holdsTooMuch())
    subgroups *= 2;
  return problem.getSubgroups(subgroups);
}

int ProductPlanner::chooseStages(const Tiling &tiling, int subgroups) const {
  int64_t stageBytes = getStageBytes(tiling.tile);
  if (engine.hasBlocks) {
    // What is prefetched must still be in the L1 cache when it is loaded.
    int64_t room =
        problem.device.target == Target::XeHpc ? 192 << 10 : 128 << 10;
    return static_cast<int>(std::clamp<int64_t>(room / stageBytes, 2, 4));
  }
  // Without a ring, a second stage is held in registers.
  if (!engine.hasRing)
    return isSpirv(problem.device.target) && !engine.isDpas ? 1 : 2;

  constexpr int64_t kMostUsefulStages = 12;
  // The driver takes as much again for each further workgroup.
  int64_t room = sharedBytes / tiling.residents -
                 std::min(tiling.residents, 2) * kRingSpareBytes;
  int64_t storeBytes = isSwapped(tiling) && tiling.tile.m <= kMostUnstagedRows
                           ? 0
                           : subgroups * kStoreBuffers * kStoreBufferBytes;
  int64_t stages = (room - storeBytes) / stageBytes;
  // Half of those bytes will do.
  if (stages < 5)
    stages = (room - storeBytes / 2) / stageBytes;
  return static_cast<int>(std::clamp<int64_t>(stages, 2, kMostUsefulStages));
}

Plan ProductPlanner::fitTile(Plan plan, const Tiling &tiling) const {
  TileShape tile = tiling.tile;
  plan.tile = tile;
  plan.leastRows = tiling.leastRows;
  plan.realign = realigned.empty() ? 0 : 1;
  for (auto [length, value] :
       {std::pair(&product.m, tile.m), std::pair(&product.n, tile.n),
        std::pair(&product.k, tile.k)})
    if (length->isFree())
      plan.lengths[length->parameter] = value;
  problem.stepByOne(plan.lengths);
  plan.subgroups = chooseSubgroups(tiling);
  plan.stages =
      problem.options.stages.value_or(chooseStages(tiling, plan.subgroups));

  // Tiles that run together share most in the cache when they form a square.
  double together = problem.device.wholeComputeUnits;
  double rows =
      product.sharedAlong[1] == 0 ? std::sqrt(together * tile.n / tile.m) : 1;
  plan.groupRows = problem.options.groupRows.value_or(
      1 << std::clamp(std::ilogb(rows * std::sqrt(2)), 0, 5));
  plan.lookahead = problem.options.lookahead.value_or(0);
  return plan;
}

std::vector<Variant> ProductPlanner::getVariants(const Plan &plan,
                                                 const Tiling &tiling) const {
  const PlanOptions &options = problem.options;
  constexpr int64_t kLeastSteps = 3;
  constexpr int kMostChosenSplits = 64;
  std::vector<int> splitCounts{options.splits.value_or(1)};
  int64_t steps = problem.getStepCount(plan.lengths);
  while (!options.splits && splitCounts.back() < kMostChosenSplits &&
         2 * kLeastSteps * splitCounts.back() <= steps)
    splitCounts.push_back(2 * splitCounts.back());
  if (splitCounts.size() > 2 && product.packedBits > 0 && tiling.residents > 1)
    splitCounts.push_back(3);

  std::vector<std::pair<int, int>> clusters;
  // A swapped tile gains nothing from them.
  if (engine.hasRing &&
      options.clusterSize.value_or(isSwapped(tiling) ? 1 : 2) != 1)
    for (int axis : product.sharedAlong)
      if (axis >= 0 && options.clusterAxis.value_or(axis) == axis)
        clusters.emplace_back(2, axis);
  if (options.clusterSize != 2 || clusters.empty())
    clusters.emplace(clusters.begin(), 1, 0);

  // Passing a baton takes about as long as this many steps.
  constexpr int kRelaySteps = 16;
  bool mayRelay = engine.hasRing && problem.summary.reduction &&
                  (tiling.residents == 1 || options.relay);
  std::vector<Variant> variants;
  for (int splits : splitCounts)
    for (auto [size, axis] : clusters) {
      bool pools = problem.device.target == Target::Sm90a && product.mayPool &&
                   size == 1 && splits > 1 && splits <= kMaxSpread &&
                   options.pool.value_or(engine.hasRing ? 1 : 0) == 1;
      if (pools)
        variants.push_back({splits, size, axis, 0, true});
      if (splits == 1 && mayRelay && options.relay != 0)
        variants.push_back({splits, size, axis, 0, false,
                            options.relay.value_or(kRelaySteps)});
      if (splits == 1 && mayRelay && options.relay > 0)
        continue;
      // A merge's launch needs tiles of one height.
      if ((!pools || !options.pool) &&
          (splits == 1 || tiling.leastRows == 0 || options.leastRows))
        variants.push_back({splits, size, axis});
    }
  return variants;
}

/// It feeds only the instruction that takes 64 rows. Swapped, each warpgroup
/// takes one block of weights, and few rows are not worth cutting.
bool ProductPlanner::suitsRing(const Grid &grid) const {
  TileShape tile = grid.tiling.tile;
  bool coversRows = !product.m.isFree() || countRowTiles(grid) == 1;
  if (product.packedBits > 0 &&
      tile.n > (tile.m > engine.groupRows ? 2 : 1) * engine.groupRows)
    return false;
  if (grid.tiling.leastRows > 0)
    return isSwapped(grid.tiling);
  // An uneven height is for rows that it covers at once.
  if (!coversRows && !std::has_single_bit(static_cast<unsigned>(tile.m)))
    return false;
  if (!isSwapped(grid.tiling))
    return tile.m % engine.groupRows == 0 && product.packedBits == 0;
  if (product.packedBits > 0 && tile.m >= engine.groupRows)
    return true;
  return coversRows &&
         (tile.n == engine.groupRows || tile.m > 2 * engine.groupRows);
}

Grid ProductPlanner::getGrid(const Plan &plan, const Tiling &tiling,
                             const Sizes &sizes) const {
  const KernelSummary &summary = problem.summary;
  TileShape tile = tiling.tile;
  Grid grid{tiling, tile, plan.stages};
  for (const LoopSummary &axis : summary.workAxes)
    grid.axes[grid.rank++] = {axis.extent.get(sizes),
                              axis.step.get(plan.lengths),
                              countSteps(axis, sizes, plan.lengths)};
  if (const auto &loop = summary.reduction ? summary.reduction : product.depth)
    grid.steps = countSteps(*loop, sizes, plan.lengths);
  for (int index : realigned) {
    auto bytes = static_cast<double>(operandBytes);
    for (const Extent &extent : summary.signature.parameters[index].shape)
      bytes *= static_cast<double>(extent.get(sizes));
    grid.copiedBytes += bytes;
  }
  // It pays where weights are read about once. What is fetched further ahead
  // tends to leave the cache before its turn.
  int64_t rowTiles = countRowTiles(grid);
  bool hasFewRows =
      rowTiles > 0 && rowTiles <= 2 &&
      (tiling.leastRows > 0 ? grid.axes[0].extent : rowTiles * tile.m) <= 256;
  grid.headStart =
      problem.options.headStart.value_or(engine.hasRing && hasFewRows ? 2 : 0);

  int64_t threads = int64_t{plan.subgroups} * problem.device.subgroupSize;
  int64_t sums = product.count * tile.m * tile.n;
  int64_t held = sums * (product.isFresh ? 2 : 1);
  bool fitsRegisters =
      engine.hasRing
          ? held <= std::min(kSumsEach * threads, kMostSums) &&
                (sums <= engine.mostElements ||
                 (isSwapped(tiling) && sums <= kMostSwappedSums))
          : sums <= engine.mostElements &&
                (product.packedBits == 0 ||
                 product.count * tile.n * tile.k <= kWeightsEach * threads);
  bool fitsShared =
      engine.hasBlocks ||
      getStageBytes(tile) * (engine.hasRing ? 3 * tiling.residents : 1) <=
          sharedBytes;
  grid.fits =
      fitsRegisters && fitsShared && (!engine.hasRing || suitsRing(grid)) &&
      (problem.options.realign || grid.copiedBytes <= kMostRealignedBytes);
  return grid;
}
