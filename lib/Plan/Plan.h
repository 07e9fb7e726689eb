#ifndef TILEJIT_PLAN_PLAN_H
#define TILEJIT_PLAN_PLAN_H

#include "Plan/KernelSummary.h"
#include "tilejit/Kernel.h"

namespace tilejit {

inline constexpr int kMaxSplits = 1024;
inline constexpr int kMaxStages = 32;
/// The largest cluster that every sm_90a device can place.
inline constexpr int kMaxSpread = 8;
inline constexpr int64_t kMaxTileElements = int64_t{1} << 18;

/// Every choice that shapes the code. PlanOptions explains the fields.
struct Plan {
  std::optional<TileShape> tile;
  int splits = 1;
  int subgroups = 1;
  int stages = 1;
  int clusterSize = 1;
  int clusterAxis = 0;
  int groupRows = 1;
  int lookahead = 0;
  int spread = 1;
  int leastSplit = 0;
  int longSplit = 0;
  int headStart = 0;
  int realign = 0;
  int relay = 0;
  int pool = 0;
  int leastRows = 0;
  /// Values for all of the summary's free lengths.
  Lengths lengths;

  /// What parsePlanOptions reads.
  std::string str(const KernelSummary &summary) const;
};

Status checkPlanOptions(const PlanOptions &options);
/// What parsePlanOptions reads.
std::string toString(const PlanOptions &options);
/// With commas between them.
std::string listPlanKeys();
/// Whether `plan` has each choice that `pinned` makes.
bool obeys(const PlanOptions &plan, const PlanOptions &pinned);

/// A product's plan is one of this many, whatever its number of rows.
inline constexpr size_t kMostPlansForAnyRows = 12;
inline constexpr int kMostShrinks = 3;

/// The best plan. Each of `shrinks` leaves it a quarter less of shared memory,
/// for a kernel that turns out to need more than its summary shows.
Result<Plan> makePlan(const KernelSummary &summary, const Sizes &sizes,
                      const DeviceDescription &device,
                      const PlanOptions &options, int shrinks = 0);
/// That plan, and then its likeliest rivals; `count` at most.
Result<std::vector<Plan>> listPlans(const KernelSummary &summary,
                                    const Sizes &sizes,
                                    const DeviceDescription &device,
                                    const PlanOptions &options, size_t count);
/// The reasons for a plan that makePlan has made from the same arguments.
std::vector<std::string> explainPlan(const KernelSummary &summary,
                                     const Sizes &sizes,
                                     const DeviceDescription &device,
                                     const PlanOptions &options,
                                     const Plan &plan);

/// Whether a target's copy engine or 2D blocks refuse such an operand.
inline bool isWorthRealigning(const OperandClass &operand, Target target) {
  return isXe(target) ? !operand.suitsBlocks
                      : operand.alignBytes < kMaxAlignBytes;
}

/// A last wave that is fuller than this is not relayed, nor one that amounts to
/// more steps for each workgroup. Its tiles would start too far apart to share
/// their operands in the cache.
inline constexpr int64_t kMostRelayedPercent = 67;
inline constexpr int64_t kMostRelayedSteps = 128;

/// With `least-rows`, a tile's height is a multiple of this.
inline constexpr int64_t kRowGrain = 8;
/// The height, from `least` to `most`, at which `workers` finish soonest. There
/// are `across` tiles in each row of them.
int64_t chooseRowStep(int64_t rows, double across, int64_t workers,
                      int64_t least, int64_t most);

/// The 32-bit registers that a lane may use in a workgroup of `threads`.
int64_t getRegisterLimit(Target target, int64_t threads);

/// Large-register mode doubles an Xe thread's registers, and halves the threads
/// that an Xe-core holds.
inline constexpr int64_t kUsualXeRegisters = 128;
inline constexpr int64_t kMostLargeRegisterThreads = 512;

/// On sm_90a a result leaves through buffers of this size, 16 rows of 128
/// bytes, of which each subgroup fills one while the other drains.
inline constexpr int64_t kStoreBufferBytes = 2048;
inline constexpr int64_t kStoreBuffers = 2;
/// A transposed result with no more rows than this leaves from its registers.
inline constexpr int64_t kMostUnstagedRows = 64;

/// A window of `rows` with few enough inside its view is copied in boxes of
/// kEdgeRows, and the rest from zeros. With more, the boxes cost what they
/// save.
inline constexpr int64_t kEdgeRows = 16;
constexpr int64_t getMostEdgeRows(int64_t rows) {
  return rows >= 4 * kEdgeRows && rows % kEdgeRows == 0 ? rows * 5 / 8 : -1;
}

} // namespace tilejit

#endif // TILEJIT_PLAN_PLAN_H
