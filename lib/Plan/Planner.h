// What the parts of the planner share.

#ifndef TILEJIT_PLAN_PLANNER_H
#define TILEJIT_PLAN_PLANNER_H

#include "Plan/Plan.h"

namespace tilejit {

/// Four 16-byte loads in flight for each of 128 threads.
inline constexpr int64_t kTileBytes = 8192;
/// Of shared memory, for a ring's barriers and its buffers' alignment.
inline constexpr int64_t kRingSpareBytes = 1024;

/// At least 1.
int64_t countSteps(const LoopSummary &loop, const Sizes &sizes,
                   const Lengths &lengths);

struct Problem {
  const KernelSummary &summary;
  const Sizes &sizes;
  const DeviceDescription &device;
  const PlanOptions &options;

  /// The number of work tiles along each axis, at least 1.
  std::vector<int64_t> getTileCounts(const Lengths &lengths) const;
  /// The steps of the reduction loop; 1 if there is none.
  int64_t getStepCount(const Lengths &lengths) const;
  /// Work axes that have no step yet, such as a batch, go one at a time.
  void stepByOne(Lengths &lengths) const;
  /// `wanted`, unless the options or the source's distributions decide.
  int getSubgroups(int64_t wanted) const;
};

/// Completes `plan` for a kernel whose speed is that of memory, with tiles of
/// about `tileBytes`.
Plan planMemoryBound(const Problem &problem, Plan plan, int64_t tileBytes);

/// Completes `plan` for a kernel that walks pages, with steps of at most
/// `sharedBytes`. The length of the first work axis, the batch, has no say.
Plan planPaged(const Problem &problem, const PagedSummary &paged, Plan plan,
               int64_t sharedBytes);

/// Completes `plan` for a chain of products. No size has a say, so a row has
/// the same bits in any batch.
Plan planChain(const Problem &problem, const ChainSummary &chain,
               const ProductSummary &first, Plan plan, int64_t sharedBytes);

} // namespace tilejit

#endif // TILEJIT_PLAN_PLANNER_H
