// Plans for kernels with no matrix product: enough bytes in flight in each
// workgroup, and enough workgroups.

#include "Plan/Planner.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <bit>

using namespace tilejit;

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
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      int64_t &length = lengths[loop->step.parameter];
      if (length >= std::min(elements, loop->extent.get(problem.sizes)))
        continue;
      length *= 2;
      if (getLargestTile(problem.summary, lengths) > elements)
        length /= 2;
      else
        grew = true;
    }
  }
}

Plan tilejit::planMemoryBound(const Problem &problem, Plan plan,
                              int64_t tileBytes) {
  const PlanOptions &options = problem.options;
  int64_t elementBytes = std::max<int64_t>(problem.summary.elementBytes, 2);
  growTiles(problem, plan.lengths, tileBytes / elementBytes);

  constexpr int64_t kBytesPerThread = 64;
  int64_t elements = getLargestTile(problem.summary, plan.lengths);
  auto threads = static_cast<int64_t>(
      std::bit_floor<uint64_t>(elements * elementBytes / kBytesPerThread));
  plan.subgroups = problem.getSubgroups(threads / problem.device.subgroupSize);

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
  return plan;
}
