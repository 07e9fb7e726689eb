// Plans for kernels that walk pages. Their speed is that of memory, so the aim
// is bytes in flight: on sm_90a in a ring, and elsewhere in the registers of
// several workgroups.

#include "Plan/Planner.h"

#include <algorithm>
#include <bit>

using namespace tilejit;

/// What the lanes can hold of the next step: 16 loads each in four warps.
static int64_t countStepBytes(Target target) {
  return isSpirv(target) ? 16 << 10 : 32 << 10;
}

/// Half of a compute unit is best, since the next workgroup then starts while
/// this one ends.
static int64_t countStages(int64_t sharedBytes, int64_t stageBytes,
                           int64_t widenedBytes) {
  // For the queries, the weights and reductions.
  constexpr int64_t kOtherBytes = 16 << 10;
  auto count = [&](int64_t room) {
    return (room - kOtherBytes - widenedBytes) / stageBytes;
  };
  return std::clamp<int64_t>(count(sharedBytes / 2) >= 3
                                 ? count(sharedBytes / 2)
                                 : count(sharedBytes - kOtherBytes),
                             2, 8);
}

/// What depends on the batch, the first work axis, would change a row's bits.
static int countBalancedSplits(const Problem &problem, const Plan &plan) {
  std::vector<int64_t> counts = problem.getTileCounts(plan.lengths);
  int64_t rowTiles = 1;
  for (int64_t count : std::span(counts).subspan(1))
    rowTiles = std::min<int64_t>(rowTiles * std::min<int64_t>(count, INT32_MAX),
                                 INT32_MAX);
  return static_cast<int>(SplitPolicy::balanced().countSplits(
      {.units = static_cast<uint32_t>(problem.device.wholeComputeUnits),
       .kvHeads = static_cast<uint32_t>(rowTiles),
       .workgroupsPerUnit = countPagedWorkgroups(problem.device.target)}));
}

Plan tilejit::planPaged(const Problem &problem, const PagedSummary &paged,
                        Plan plan, int64_t sharedBytes) {
  const PlanOptions &options = problem.options;
  Target target = problem.device.target;
  problem.stepByOne(plan.lengths);

  // Narrower elements are widened into a buffer before they are multiplied.
  int64_t storedBytes = 0;
  int64_t rowBytes = 0;
  for (const auto &[length, type] : paged.columns) {
    storedBytes += length.get(plan.lengths) * getByteWidth(type);
    rowBytes +=
        length.get(plan.lengths) * std::max<int64_t>(getByteWidth(type), 2);
  }
  // Xe's lanes have few registers, for the sums of many rows.
  const std::optional<ProductSummary> &product = problem.summary.product;
  int64_t sumBytes = product ? product->m.get(plan.lengths) * rowBytes : 0;
  plan.subgroups = problem.getSubgroups(
      !isSpirv(target) ? 4
                       : std::clamp<int64_t>(
                             std::bit_floor<uint64_t>(sumBytes / 1024), 8, 32));

  // Each of four warps needs 16 positions for its matrix instruction.
  int64_t leastRows = target == Target::Sm90a ? 64 : 16;
  int64_t rows =
      std::min({std::max(countStepBytes(target) / rowBytes, leastRows),
                std::max<int64_t>(sharedBytes / 3 / rowBytes, 16),
                int64_t{SplitPolicy::kLeastPositions / 2}});
  if (paged.rows.isFree())
    plan.lengths.try_emplace(paged.rows.parameter,
                             std::bit_floor<uint64_t>(rows));

  rows = paged.rows.get(plan.lengths);
  plan.stages = options.stages.value_or(
      target != Target::Sm90a
          ? 2
          : countStages(sharedBytes, rows * storedBytes,
                        storedBytes < rowBytes ? rows * rowBytes : 0));
  plan.splits = options.splits.value_or(
      paged.maySplit ? countBalancedSplits(problem, plan) : 1);
  plan.leastSplit = options.leastSplit.value_or(SplitPolicy::kLeastPositions);
  plan.longSplit = options.longSplit.value_or(
      options.splits ? plan.leastSplit : 2 * SplitPolicy::kLeastPositions);
  return plan;
}
