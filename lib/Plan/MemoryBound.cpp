// Plans for kernels with no matrix product: enough bytes in flight in each
// workgroup, and enough workgroups.

#include "Plan/Planner.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

using namespace tilejit;

// A larger workgroup is spread in pieces, with a subgroup for each of a compute
// unit's four schedulers.
constexpr int kMostSubgroupsInOnePiece = 8;
constexpr int kSubgroupsInPiece = 4;

static int64_t getLargestTile(const KernelSummary &summary,
                              const Lengths &lengths) {
  int64_t largest = 1;
  for (const auto &shape : summary.tileShapes) {
    int64_t elements = 1;
    for (const TileLength &length : shape)
      elements = std::min(elements * length.get(lengths), kMaxTileElements);
    largest = std::max(largest, elements);
  }
  return largest;
}

/// Doubles the open steps of the loops in turn, innermost first.
static void growTiles(const Problem &problem, Lengths &lengths,
                      int64_t elements) {
  std::vector<LoopSummary> loops = problem.summary.workAxes;
  if (problem.summary.reduction)
    loops.push_back(*problem.summary.reduction);
  std::erase_if(loops, [&](const LoopSummary &loop) {
    return !loop.step.isFree() || lengths.contains(loop.step.parameter);
  });
  for (const LoopSummary &loop : loops)
    lengths[loop.step.parameter] = 1;
  // Ends because each round doubles a length, and lengths are bounded.
  for (bool grew = true; grew;) {
    grew = false;
    for (const LoopSummary &loop : std::views::reverse(loops)) {
      int64_t &length = lengths[loop.step.parameter];
      if (length >= std::min(elements, loop.extent.get(problem.sizes)))
        continue;
      length *= 2;
      if (getLargestTile(problem.summary, lengths) > elements)
        length /= 2;
      else
        grew = true;
    }
  }
}

/// The count that divides a tile evenly, and comes nearest to four 16-byte
/// loads for each thread.
static int64_t countSubgroups(const Problem &problem, const Lengths &lengths,
                              int64_t elementBytes) {
  int64_t elements = getLargestTile(problem.summary, lengths);
  // Among many rows, a subgroup that takes whole ones needs no exchange.
  constexpr int64_t kManyRows = 8;
  int64_t rows = problem.summary.workAxes.front().step.get(lengths);
  // Narrow accesses to short rows take more instructions for each byte.
  bool isNarrow = problem.summary.getLineSize() == 1 &&
                  elements * elementBytes <= kTileBytes;
  double bytesPerThread = isNarrow ? 48 : 64;
  int64_t lanes = problem.device.subgroupSize;
  int64_t round = std::gcd(elements, lanes * problem.summary.getLineSize());
  auto getMiss = [&](int64_t count) {
    return std::abs(std::log(static_cast<double>(elements * elementBytes) /
                             static_cast<double>(count * lanes) /
                             bytesPerThread));
  };
  constexpr int64_t kMostSubgroups = 64;
  int64_t most =
      std::min(problem.device.maxWorkgroupSize / lanes, kMostSubgroups);
  int64_t best = 1;
  for (int64_t count = 2; count <= most; ++count)
    if (elements / round % count == 0 &&
        (rows < kManyRows || rows % count == 0) &&
        (count <= kMostSubgroupsInOnePiece || count % kSubgroupsInPiece == 0) &&
        getMiss(count) < getMiss(best))
      best = count;
  return best;
}

/// A workgroup that fills its compute unit loads, computes and stores in turn.
/// Pieces of several workgroups overlap those phases.
static int chooseSpread(int subgroups) {
  return subgroups > kMostSubgroupsInOnePiece &&
                 subgroups % kSubgroupsInPiece == 0 &&
                 subgroups / kSubgroupsInPiece <= kMaxSpread
             ? subgroups / kSubgroupsInPiece
             : 1;
}

/// Far enough to cover the memory's latency, and near enough that the cache
/// still has the data. Small workgroups with wide loads keep enough in flight
/// anyway.
static int chooseLookahead(const Problem &problem, const Plan &plan,
                           int64_t tileBytes) {
  constexpr double kBytesPerUnit = 20000;
  std::vector<int64_t> counts = problem.getTileCounts(plan.lengths);
  if (problem.device.target != Target::Sm90a || counts.size() > 1 ||
      (problem.summary.getLineSize() > 1 &&
       plan.subgroups <= kMostSubgroupsInOnePiece))
    return 0;
  return static_cast<int>(
      std::min(kBytesPerUnit * problem.device.wholeComputeUnits /
                   static_cast<double>(tileBytes),
               4096.0));
}

Plan tilejit::planMemoryBound(const Problem &problem, Plan plan,
                              int64_t tileBytes) {
  const PlanOptions &options = problem.options;
  // A kernel that loads several windows holds them all at once.
  int64_t elementBytes =
      std::max<int64_t>(problem.summary.elementBytes *
                            std::min<int64_t>(problem.summary.windowCount, 2),
                        2);
  growTiles(problem, plan.lengths, tileBytes / elementBytes);

  int64_t elements = getLargestTile(problem.summary, plan.lengths);
  plan.subgroups =
      problem.getSubgroups(countSubgroups(problem, plan.lengths, elementBytes));

  // Split until every compute unit has a few workgroups, but leave each split
  // enough steps to pay for its partial result.
  constexpr int64_t kWorkgroupsPerUnit = 4;
  constexpr int64_t kLeastSteps = 4;
  int64_t wanted = kWorkgroupsPerUnit * problem.device.wholeComputeUnits;
  for (int64_t count : problem.getTileCounts(plan.lengths))
    wanted /= count;
  wanted = std::min(wanted, problem.getStepCount(plan.lengths) / kLeastSteps);
  plan.splits = options.splits.value_or(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(wanted, 1, kMaxSplits)));
  plan.stages = options.stages.value_or(1);
  plan.groupRows = options.groupRows.value_or(1);
  if (problem.device.target == Target::Sm90a)
    plan.spread = options.spread.value_or(chooseSpread(plan.subgroups));
  plan.lookahead = options.lookahead.value_or(
      chooseLookahead(problem, plan, elements * elementBytes));
  return plan;
}
