#include "Plan/Planner.h"

#include "Plan/ProductSearch.h"
#include "Support/Arithmetic.h"
#include "Support/Errors.h"

#include <algorithm>
#include <bit>
#include <set>

using namespace tilejit;

int64_t tilejit::getRegisterLimit(Target target, int64_t threads) {
  // An Xe thread has up to 256 registers of 16 lanes. An SM has 64K registers,
  // of which a thread can name 255.
  if (isXe(target) && threads > kMostLargeRegisterThreads)
    return kUsualXeRegisters;
  if (isSpirv(target))
    return 2 * kUsualXeRegisters;
  return std::min<int64_t>(255, 65536 / roundUp(threads, 128) / 8 * 8);
}

int64_t tilejit::countSteps(const LoopSummary &loop, const Sizes &sizes,
                            const Lengths &lengths) {
  return std::max<int64_t>(
      1, ceilDiv(loop.extent.get(sizes), loop.step.get(lengths)));
}

std::vector<int64_t> Problem::getTileCounts(const Lengths &lengths) const {
  std::vector<int64_t> counts;
  counts.reserve(summary.workAxes.size());
  for (const LoopSummary &axis : summary.workAxes)
    counts.push_back(countSteps(axis, sizes, lengths));
  return counts;
}

int64_t Problem::getStepCount(const Lengths &lengths) const {
  return summary.reduction ? countSteps(*summary.reduction, sizes, lengths) : 1;
}

void Problem::stepByOne(Lengths &lengths) const {
  for (const LoopSummary &axis : summary.workAxes)
    if (axis.step.isFree())
      lengths.try_emplace(axis.step.parameter, 1);
}

int Problem::getSubgroups(int64_t wanted) const {
  if (options.subgroups)
    return *options.subgroups;
  int64_t size = device.subgroupSize;
  if (summary.threadMultiple > 1)
    return static_cast<int>(std::lcm(summary.threadMultiple, size) / size);
  return static_cast<int>(
      std::clamp<int64_t>(wanted, 1, device.maxWorkgroupSize / size));
}

/// `extent`, rounded up so that nearby sizes share a kernel: by at most a
/// ninth, or a fifth where that gives each lane whole lines.
static int64_t getCoveringLength(int64_t extent, int64_t lineSize) {
  constexpr int64_t kLanes = 32;
  extent = std::max<int64_t>(extent, 1);
  auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(extent));
  return roundUp(extent,
                 std::max(std::clamp(kLanes * lineSize, power / 16, power / 8),
                          std::min(power, kLanes)));
}

static Result<Plan> pinLengths(const Problem &problem) {
  const auto &free = problem.summary.freeLengths;
  Plan plan{.lengths = problem.options.lengths};
  for (const auto &pinned : plan.lengths)
    if (std::none_of(free.begin(), free.end(), [&](const FreeLength &length) {
          return length.name == pinned.first;
        }))
      return invalidArgument(
          "a plan has {} and the kernel's open parameters, but no '{}'",
          listPlanKeys(), pinned.first);
  for (const FreeLength &length : free)
    if (length.covers)
      plan.lengths.try_emplace(
          length.name, getCoveringLength(length.covers->get(problem.sizes),
                                         problem.summary.getLineSize()));
  return plan;
}

static Status checkPlan(const Problem &problem, const Plan &plan) {
  for (const FreeLength &length : problem.summary.freeLengths)
    if (!plan.lengths.contains(length.name))
      return invalidArgument("parameter {} of kernel '{}' needs a value",
                             length.name, problem.summary.signature.kernelName);
  int64_t threads = int64_t{plan.subgroups} * problem.device.subgroupSize;
  if (threads / plan.spread > problem.device.maxWorkgroupSize)
    return makeError(ErrorCode::Unsupported,
                     "the kernel needs workgroups of {} threads, but the "
                     "device allows {}",
                     threads, problem.device.maxWorkgroupSize);
  if (threads % problem.summary.threadMultiple != 0)
    return invalidArgument("the kernel's distributions need a multiple of {} "
                           "threads, but the plan has {}",
                           problem.summary.threadMultiple, threads);
  return Success();
}

Result<Plan> tilejit::makePlan(const KernelSummary &summary, const Sizes &sizes,
                               const DeviceDescription &device,
                               const PlanOptions &options, int shrinks) {
  TILEJIT_TRY(checkPlanOptions(options));
  if (std::min(device.wholeComputeUnits, device.subgroupSize) < 1 ||
      device.maxWorkgroupSize < device.subgroupSize ||
      !std::has_single_bit(static_cast<unsigned>(device.subgroupSize)))
    return invalidArgument("a device needs compute units, and workgroups that "
                           "hold a subgroup whose size is a power of two");
  if (options.tile && !summary.product)
    return invalidArgument("a tile shape was given, but kernel '{}' has no "
                           "matrix product",
                           summary.signature.kernelName);
  if (options.tile && summary.chain)
    return invalidArgument("kernel '{}' chains two products, so it takes no "
                           "tile shape; pin its lengths by name",
                           summary.signature.kernelName);
  if (options.tile && summary.paged)
    return invalidArgument("kernel '{}' walks pages, so it takes no tile "
                           "shape; pin its lengths by name",
                           summary.signature.kernelName);
  Problem problem{summary, sizes, device, options};
  TILEJIT_ASSIGN(plan, pinLengths(problem));
  int64_t sharedBytes = device.sharedBytes * (4 - shrinks) / 4;
  if (summary.chain && summary.product) {
    plan =
        planChain(problem, *summary.chain, *summary.product, plan, sharedBytes);
  } else if (summary.paged) {
    plan = planPaged(problem, *summary.paged, plan, sharedBytes);
  } else if (summary.product) {
    // Only the compiler can tell for sure that a pool is possible.
    ProductSummary product = *summary.product;
    product.mayPool &= shrinks == 0;
    ProductSearch search(problem);
    TILEJIT_TRY(search.start(product, plan, sharedBytes));
    plan = search.choose();
  } else {
    plan = planMemoryBound(problem, plan, kTileBytes >> shrinks);
  }
  TILEJIT_TRY(checkPlan(problem, plan));
  return plan;
}

/// With no model to rank them: other tiles, then one choice doubled or halved.
static std::vector<Plan> listNeighbours(const Problem &problem,
                                        const Plan &pinned, const Plan &best) {
  std::vector<Plan> plans;
  for (int64_t bytes : {kTileBytes * 2, kTileBytes / 2, kTileBytes * 4})
    plans.push_back(planMemoryBound(problem, pinned, bytes));
  auto vary = [&](std::optional<int> PlanOptions::*choice, int value) {
    for (int other : {value * 2, value / 2}) {
      PlanOptions options = problem.options;
      options.*choice = (options.*choice).value_or(other);
      if (checkPlanOptions(options))
        plans.push_back(planMemoryBound(
            {problem.summary, problem.sizes, problem.device, options}, pinned,
            kTileBytes));
    }
  };
  vary(&PlanOptions::subgroups, best.subgroups);
  if (problem.summary.reduction)
    vary(&PlanOptions::splits, best.splits);
  vary(&PlanOptions::lookahead, best.lookahead);
  return plans;
}

Result<std::vector<Plan>> tilejit::listPlans(const KernelSummary &summary,
                                             const Sizes &sizes,
                                             const DeviceDescription &device,
                                             const PlanOptions &options,
                                             size_t count) {
  TILEJIT_ASSIGN(best, makePlan(summary, sizes, device, options));
  std::vector plans{best};
  // Its plan must not depend on the batch, for the same bits in any.
  if (summary.paged || summary.chain)
    return plans;
  Problem problem{summary, sizes, device, options};
  TILEJIT_ASSIGN(pinned, pinLengths(problem));
  ProductSearch search(problem);
  if (summary.product)
    TILEJIT_TRY(search.start(*summary.product, pinned, device.sharedBytes));
  std::set<std::string> seen{best.str(summary)};
  for (Plan &plan : summary.product ? search.list(count)
                                    : listNeighbours(problem, pinned, best))
    if (plans.size() < count && checkPlan(problem, plan) &&
        seen.insert(plan.str(summary)).second)
      plans.push_back(std::move(plan));
  return plans;
}

std::vector<std::string> tilejit::explainPlan(const KernelSummary &summary,
                                              const Sizes &sizes,
                                              const DeviceDescription &device,
                                              const PlanOptions &options,
                                              const Plan &plan) {
  Problem problem{summary, sizes, device, options};
  double tiles = 1;
  for (int64_t count : problem.getTileCounts(plan.lengths))
    tiles *= static_cast<double>(count);
  std::vector reasons{
      fmt::format("work tiles: {:.0f}, splits of each: {}, compute units: {}",
                  tiles, plan.splits, device.wholeComputeUnits)};
  if (summary.chain) {
    reasons.emplace_back("it chains two products, so each subgroup holds whole "
                         "rows, and the sizes have no say in the plan");
  } else if (summary.paged) {
    reasons.emplace_back(
        "it walks pages, so the batch and the lengths have no say in the plan");
  } else if (!summary.product) {
    reasons.push_back(fmt::format(
        "memory sets its speed, so a tile has about {} bytes or whole lines, "
        "and "
        "splits grow until each compute unit has several workgroups",
        kTileBytes));
  } else if (ProductSearch search(problem); search.start(
                 *summary.product, *pinLengths(problem), device.sharedBytes)) {
    std::ranges::move(search.explain(plan), std::back_inserter(reasons));
  }
  return reasons;
}
